"""Time `green` beside Fortran KRAKEN and FIELD on fresh SAVEX oceans, on one core.

Run: TOOLBOX_BIN=<folder with kraken.exe and field.exe> python benchmarks/kraken.py

KRAKEN makes one broadband run of the trapped modes, with its default mesh and RMAX 9 km. Each
side's error is against wavenumber integration, the worst over frequency and range.
"""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seaduct.acoustics import Layer, Ocean, Seabed, SoundSpeed, green

TOOLBOX = Path(os.environ["TOOLBOX_BIN"])
FREQUENCY, ARRAY, SOURCE = np.arange(200, 1001, 10.0), np.linspace(24, 80.25, 16), 5.0
DEPTH = np.array([0, 10, 20, 30, 40, 50, 60, 80, 100.0])
SPEED = np.array([1513, 1512.5, 1508, 1502, 1499.5, 1499.5, 1501, 1503, 1503.5])
OCEANS = 7


def fresh(random, layers):
    speed = SPEED + random.normal() * np.maximum(1 - DEPTH / 40, 0)
    seabed = Seabed(*random.uniform([1750, 1.85, 0.7], [1850, 2.05, 1.1]), layers)
    return Ocean(SoundSpeed(DEPTH, speed), 100, seabed, absorption=False)


def listed(values):
    return [np.size(values), " ".join(map(str, np.ravel(values))) + " /"]


def kraken(ocean, ranges, folder):
    """The seconds that KRAKEN and FIELD take, and their field."""
    seabed, base = ocean.seabed, 100.0
    env = ["'savex'", FREQUENCY[0], 1 + len(seabed.layers), "'CVW  B'", "0 0 100"]
    env += [f"{z} {c} 0 1 0 /" for z, c in zip(DEPTH, ocean.profile.speed, strict=True)]
    for layer in seabed.layers:
        ends = zip((base, base := base + layer.thickness), layer.speed, strict=True)
        env += [
            f"0 0 {base}",
            *(f"{z} {c} 0 {layer.density} {layer.attenuation[0]} /" for z, c in ends),
        ]
    env += ["'A' 0", f"{base} {seabed.speed} 0 {seabed.density} {seabed.attenuation} /"]
    env += [f"1400 {seabed.speed}", 9, *listed(SOURCE), *listed(ARRAY), *listed(FREQUENCY)]
    flp = ["/", "'RA'", 9999, *listed(0), *listed(ranges / 1000), *listed(SOURCE)]
    flp += [*listed(ARRAY), *listed(0 * ARRAY)]
    for suffix, lines in ((".env", env), (".flp", flp)):
        (folder / f"case{suffix}").write_text("".join(f"{line}\n" for line in lines))
    start = time.perf_counter()
    for program in ("kraken.exe", "field.exe"):
        subprocess.run([TOOLBOX / program, "case"], cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    words = np.fromfile(folder / "case.shd", np.int32)
    rows = words.reshape(-1, words[0])[10:, : 2 * ranges.size].copy().view(np.complex64)
    return seconds, -rows.reshape(FREQUENCY.size, ARRAY.size, -1).transpose(0, 2, 1)


def compare(name, draw_ranges, layers=()):
    random, rows = np.random.default_rng(0), []
    for index in range(OCEANS + 1):
        ocean, ranges = fresh(random, layers), np.atleast_1d(draw_ranges(random))
        with TemporaryDirectory() as folder:
            peer, theirs = kraken(ocean, ranges, Path(folder))
        start = time.perf_counter()
        for _ in range(10):
            green(fresh(random, layers), FREQUENCY, SOURCE, ranges, ARRAY)
        mine = (time.perf_counter() - start) / 10
        some = slice(None, None, 50)
        true = green(ocean, FREQUENCY, SOURCE, ranges[some], ARRAY, engine="wavenumber").values
        ours = green(ocean, FREQUENCY, SOURCE, ranges, ARRAY).values
        errors = [
            (np.linalg.norm(field[:, some] - true, axis=2) / np.linalg.norm(true, axis=2)).max()
            for field in (ours, theirs)
        ]
        rows += [(mine, peer, *errors)] * (index > 0)  # the first one warms up
    mine, peer = np.median(rows, axis=0)[:2]
    ours, theirs = np.max(rows, axis=0)[2:]
    print(
        f"{name}: {1e3 * mine:.2f} ms, error {ours:.2%}; "
        f"KRAKEN {1e3 * peer:.0f} ms, error {theirs:.1%}; {peer / mine:.0f}×"
    )


if __name__ == "__main__":
    compare("one range in 1–9 km", lambda random: random.uniform(1000, 9000))
    compare("one range, 1 km", lambda _: 1000.0)
    compare("801 ranges", lambda _: np.linspace(1000, 9000, 801))
    silt = [Layer(2.5, (1520, 1580), 1.75, 0.13)]
    compare("one range, with a silt layer", lambda random: random.uniform(1000, 9000), silt)
