"""Our .env files, run through the Fortran programs in the folder that TOOLBOX_BIN names."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from seaduct.acoustics import Absorption, Bathymetry, Layer, Ocean, Seabed, Section, SoundSpeed
from seaduct.acoustics.seawater import water_attenuation
from seaduct.scenarios.readers import read_env, write_env

pytestmark = pytest.mark.skipif("TOOLBOX_BIN" not in os.environ, reason="TOOLBOX_BIN is not set")


def run(path, *programs):
    for program in programs:
        command = [Path(os.environ["TOOLBOX_BIN"]) / f"{program}.exe", path.stem]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, timeout=100)
        assert "Fatal" not in done.stdout + done.stderr + path.with_suffix(".prt").read_text()


def field(path):
    """The pressure in the .shd file, as (frequency, range, depth)."""
    words = np.fromfile(path.with_suffix(".shd"), np.int32)
    records = words.reshape(-1, words[0])
    frequencies, depths, ranges = records[2, [0, 5, 6]]
    values = records[10:, : 2 * ranges].copy().view(np.complex64)
    return values.reshape(frequencies, depths, ranges).transpose(0, 2, 1)


def reference(shared, name):
    case = np.load(shared / f"reference/green/{name}.npz")
    bottom = case["bottom"]
    layers = [Layer(row[0], row[1:3], *row[3:]) for row in case["layers"]]
    ocean = Ocean(
        SoundSpeed(*case["profile"].T),
        Bathymetry(*bottom.T) if len(bottom) > 1 else bottom[0, 1],
        Seabed(*case["halfspace"], layers),
        absorption=False,
    )
    return case, ocean, (float(case["source_depth"]), case["range"], case["depth"])


def correlation(a, b):
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return (np.abs((a * b.conj()).sum(axis=-1)) / norms) ** 2


@pytest.mark.parametrize("name", ["savex", "elba"])
def test_kraken_gives_the_reference_field(shared, tmp_path, name):
    case, ocean, geometry = reference(shared, name)
    path = write_env(tmp_path / "a.env", ocean, case["frequency"], *geometry)[0]
    run(path, "kraken", "field")
    theirs, exact = -field(path)[:, -1], case["green"][:, -1]
    assert (np.linalg.norm(theirs - exact, axis=1) < 0.05 * np.linalg.norm(exact, axis=1)).all()


@pytest.mark.parametrize(
    ("program", "runs"), [("kraken", ["kraken", "field"]), (None, ["bellhop"])]
)
def test_both_follow_a_slope(shared, tmp_path, program, runs):
    case, ocean, geometry = reference(shared, "gentle_slope")
    at = 0 if program else -1
    path = write_env(tmp_path / "a.env", ocean, case["frequency"][at], *geometry, program)[0]
    run(path, *runs)
    assert correlation(field(path)[0], case["green"][at]).mean() > 0.95


def test_bellhop_takes_a_section_with_a_step_in_speed(tmp_path):
    near = SoundSpeed([0, 30, 30, 100], [1510, 1510, 1500, 1500])
    ocean = Ocean(Section([0, 2000], [near, SoundSpeed(0, 1500)]), 100, Seabed(1800, 2, 0.5))
    path = write_env(tmp_path / "a.env", ocean, 500, 20, [1000, 3000], [10, 50, 90])[0]
    run(path, "bellhop")
    assert 45 < -20 * np.log10(np.abs(field(path)).mean()) < 60


def test_kraken_has_our_absorption(tmp_path):
    ocean = Ocean(SoundSpeed(0, 1500), 1, Seabed.vacuum(), Absorption(14, 38.5, 8.1))
    path = write_env(tmp_path / "a.env", ocean, 20_000, 0.3, 100, 0.6)[0]
    run(path, "kraken")
    first = path.with_suffix(".prt").read_text().split("Group Speed")[1].splitlines()[2].split()
    assert -float(first[2]) == pytest.approx(water_attenuation(ocean, 20_000, 0.5).item(), rel=0.03)


@pytest.mark.parametrize("letter", "NSP")
def test_resampled_profiles_give_krakens_own_wavenumbers(shared, tmp_path, letter):
    def wavenumbers(path):
        run(path, "kraken")
        lines = path.with_suffix(".prt").read_text().split("Group Speed")[1].splitlines()[2:22]
        return np.array([line.split()[:2] for line in lines], dtype=float)

    theirs = tmp_path / "theirs.env"
    text = (shared / "data/toolbox/MunkK.env").read_text().replace("'NVW'", f"'{letter}VW'")
    theirs.write_text(text)
    ours = tmp_path / "ours.env"
    write_env(ours, read_env(theirs).ocean, 50, 100, 1000, 100)
    lines = [line for line in text.splitlines() if line.strip()]
    speeds = lines[next(at for at, line in enumerate(lines) if "RMAX" in line) - 1]
    written = [speeds if "phase" in line else line for line in ours.read_text().splitlines()]
    ours.write_text("\n".join("0" if "longest" in line else line for line in written) + "\n")
    assert wavenumbers(ours) == pytest.approx(wavenumbers(theirs), rel=3e-7)
