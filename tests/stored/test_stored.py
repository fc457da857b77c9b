"""Files that a release wrote. A folder here is named for the format version, and never changes."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from seaduct.generate import generate, open_dataset
from seaduct.localize import locate
from seaduct.scenarios import load

FIRST = Path(__file__).parent / "1"
SMALL = {"ocean.bottom": 100, "signal.frequencies": [200, 300]}


def unpacked(name, folder):
    with ZipFile(FIRST / f"{name}.zip") as archive:
        archive.extractall(folder)
    return folder / f"{name}.zarr"


@pytest.mark.parametrize(
    ("name", "scenario", "overrides", "variable"),
    [("array", "savex", SMALL, "pressure"), ("pair", "palaiochora", {}, "tau_1r1")],
)
def test_a_stored_scenario_and_seed_still_give_the_stored_dataset(
    tmp_path, name, scenario, overrides, variable
):
    path, scenario = unpacked(name, tmp_path), FIRST / f"{scenario}.toml"
    old = open_dataset(path).load()
    count = old.sizes["sample"]
    new = generate(scenario, tmp_path / "new.zarr", count, overrides=overrides)
    assert load(json.loads(old.scenario)).to_dict() == load(scenario, overrides).to_dict()
    assert np.linalg.norm(new[variable] - old[variable]) < 2e-3 * np.linalg.norm(old[variable])
    assert generate(scenario, path, count, overrides=overrides).identical(old)  # it is finished


def test_stored_picks_are_located(tmp_path):
    path = unpacked("pair", tmp_path)
    fixes, truth = locate(FIRST / "palaiochora.toml", path), open_dataset(path).true_range.values
    assert ((fixes.range_low <= truth) & (truth <= fixes.range_high)).mean() >= 0.75


def test_a_stored_table_opens(tmp_path):
    table = open_dataset(unpacked("table", tmp_path))
    assert table.range.values.tolist() == [1000, 2000]
    assert 40 < -10 * np.log10((abs(table.green.values) ** 2).mean()) < 60
