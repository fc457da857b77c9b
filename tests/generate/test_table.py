import numpy as np
import pytest

from seaduct.acoustics import InputError, UnsupportedError, green, travel_times
from seaduct.app.cli import main
from seaduct.generate import open_dataset, run
from seaduct.generate.tabulation import table, table_job
from seaduct.scenarios import load

SMALL = {"range": "0:2000:500", "source_depth": "511,200", "depth": [60, 110], "progress": False}
ARRAY = ["ocean.bottom=100", "signal.frequencies=[300, 400]", "array.depths=[30, 70]"]


def test_a_pair_gets_its_delays(tmp_path):
    saved = table("palaiochora", tmp_path / "t.zarr", **SMALL)
    times = travel_times(load("palaiochora").ocean_at(), 511, np.arange(0, 2001, 500), [60, 110])
    assert saved.delay.dims == ("range", "source_depth", "depth")
    assert saved.attrs["format_version"] == 1
    np.testing.assert_allclose(saved.direct.sel(source_depth=511), times.direct, atol=1e-9)
    np.testing.assert_allclose(saved.delay.sel(source_depth=511), times.surface - times.direct)


def test_delays_follow_a_ridge_that_stays_put_beside_the_hydrophones():
    ridge = [
        "ocean.range_from=receiver",
        "ocean.bottom=[[0,1500],[900,1500],[1000,150],[1100,1500]]",
    ]
    rows = table_job("palaiochora", ridge, [500, 1000, 2000], [100, 511], [60]).work(0, 3)
    assert np.isfinite(rows["direct"][..., 0]).tolist() == [[1, 1], [1, 0], [1, 0]]


def test_bellhop_can_give_the_delays():
    pytest.importorskip("pelagic")
    ours, theirs = (
        table_job("palaiochora", [f"engine={engine}"], [400, 1500], [511], [60]).work(0, 2)["delay"]
        for engine in ("rays", "bellhop")
    )
    assert 0 < abs(ours - theirs).max() < 2e-5


@pytest.mark.parametrize("tilt", [0, 3])
def test_an_array_gets_its_green_functions(tmp_path, tilt):
    overrides = [*ARRAY, f"array.tilt={tilt}", "engine=rays"]
    arguments = [word for setting in overrides for word in ("--set", setting)]
    with pytest.raises(SystemExit, match="0"):
        main(["table", "savex", "--out", str(tmp_path / "t"), "--range", "900,300", *arguments])
    saved, scenario = open_dataset(tmp_path / "t"), load("savex", overrides)
    depth, offset = scenario.elements(scenario.values(), 100)
    expected = green(scenario.ocean_at(), [300, 400], 6, [300, 900], depth, offset, "rays")
    values = saved.green.sel(source_depth=6).transpose(*expected.dims)
    np.testing.assert_allclose(values, expected, rtol=1e-4)
    assert saved.engine.values.tolist() == ["rays", "rays"]


def test_the_default_grid_covers_the_scenario():
    spans = {"source.range": {"uniform": [50, 6000]}, "source.depth": {"uniform": [10, 1500]}}
    grid = table_job("palaiochora", spans).coordinates
    assert (grid["range"][0], grid["range"][1], grid["range"][-1]) == (50, 100, 6000)
    assert (grid["source_depth"][0], grid["source_depth"][-1]) == (10, 1500)
    assert {60, 110} <= set(grid["depth"])


def test_a_stopped_table_does_not_open_and_then_resumes(tmp_path):
    job, out = table_job("palaiochora", None, "0:2000:500", "511,200", [60, 110]), tmp_path / "t"

    def stops(start, count):
        if start == 3:
            raise KeyboardInterrupt
        return job.work(start, count)

    with pytest.raises(KeyboardInterrupt):
        run(type(job)(**vars(job) | {"work": stops}), out, workers=1, progress=False)
    with pytest.raises(InputError, match="unfinished"):
        open_dataset(out)
    whole = table("palaiochora", tmp_path / "whole", **SMALL)
    assert table("palaiochora", out, **SMALL).identical(whole)


@pytest.mark.parametrize("change", [{"depth": [60, 111]}, {"overrides": ["ocean.bottom=1600"]}])
def test_a_different_table_is_never_overwritten(tmp_path, change):
    before = table("palaiochora", tmp_path / "t", **SMALL).load()
    with pytest.raises(InputError, match="different"):
        table("palaiochora", tmp_path / "t", **SMALL | change)
    assert table("palaiochora", tmp_path / "t", **SMALL).identical(before)


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("palaiochora", {"range": "0:100"}, "range must be A,B"),
        ("palaiochora", {"range": "0:100:0"}, "range must be A,B"),
        ("palaiochora", {"range": "100:0:10"}, "must have from 1"),
        ("palaiochora", {"range": "-5,10"}, "range must be from 0"),
        ("palaiochora", {"source_depth": "2000"}, "source_depth 2000 m is in the seabed"),
        ("palaiochora", {"overrides": ["engine=modes"]}, "gives no delays"),
        ("savex", {"range": "0,100"}, "above 0"),
        ("savex", {"depth": "50"}, "array.depths"),
        ("savex", {"mooring": "vla3"}, "vla1, vla2"),
    ],
)
def test_bad_grids_are_named(scenario, options, message):
    with pytest.raises(InputError, match=message):
        table_job(scenario, **options)


def test_a_huge_table_is_refused_at_once():
    with pytest.raises(UnsupportedError, match="limits"):
        table_job("palaiochora", None, "0:5000:1", "0:1500:0.01", "0:200:0.1")
