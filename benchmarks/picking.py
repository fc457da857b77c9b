"""How well `pick` works.

    python benchmarks/picking.py [pings] [clicks] [whales] [knocks] [record] [--scale 1]

All but `record` use the tests' generator, which shares no code with `record`. Each run has its own
geometry, pulse and echo. A pick is mispaired if a delay is off by over 1 ms.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from seaduct.generate import record
from seaduct.localize import pick

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/localize/picking"))
from sea import Sea, burst, click, ping, score

CLICK = 10 ** (15 / 20)  # the peak, over the RMS of the noise from 0 to 50 kHz


def place(rng):
    return rng.uniform(300, 2500), rng.uniform(0, 180), rng.uniform(300, 1000)


def pinger(seed, snr, taper):
    sea = Sea(50, seed=seed)
    rng = sea.rng
    wave = ping(11_200 + rng.uniform(-150, 150), taper=taper)
    echo, bottom = -rng.uniform(0.6, 1.2), (1500, rng.uniform(0, 0.4))
    return sea.source(wave, sea.in_band(snr), place(rng), echo=echo, waves=2e-4, bottom=bottom)


def whales(seed, count):
    sea = Sea(20, seed=seed)
    rng = sea.rng
    for _ in range(count):
        ringing = rng.random() < 0.5
        width = rng.uniform(2e-4, 5e-4) if ringing else rng.uniform(6e-5, 2e-4)
        wave = click(rng.uniform(7000, 15_000), width, rng.uniform(0.003, 0.007), ringing=ringing)
        sea.source(
            wave,
            CLICK * rng.uniform(1, 1.5),
            place(rng),
            interval=rng.uniform(0.5, 1.3),
            first=rng.uniform(0.1, 1),
            velocity=rng.normal(0, 0.9, 3),
            echo=-rng.uniform(0.5, 1.2),
            waves=2e-4,
            bottom=(1500, rng.uniform(0, 0.4)),
            uneven=0.05,
        )
    return sea


def creaking(seed):
    sea = Sea(12, seed=seed)
    rng = sea.rng
    wave = click(rng.uniform(7000, 15_000), rng.uniform(6e-5, 2e-4), rng.uniform(0.003, 0.007))
    size, echo = CLICK * rng.uniform(1, 3), -rng.uniform(0.5, 1.2)
    return sea.source(wave, size, place(rng), 0.6, echo=echo, waves=2e-4, uneven=0.03, creak=3)


def bursts(seed):
    sea = Sea(10, seed=seed)
    wave = burst(sea.rng, sea.rng.uniform(1e-4, 4e-4))
    return sea.source(wave, 2 * CLICK, place(sea.rng), interval=0.8, waves=2e-4, uneven=0.05)


def report(name, runs):
    """One line for the scores of several (picks, truth, start)."""
    scores = pd.DataFrame([score(*run) for run in runs])
    count = np.array([len(run[1]) for run in runs])
    right = scores.found * count

    def rms(column):
        return np.sqrt(np.average(scores[column] ** 2, weights=right))

    print(
        f"{name:38} {count.sum():5} pulses, {right.sum() / count.sum():6.1%} found, "
        f"{scores.mispaired.sum()} mispaired, {scores['false'].sum()} false, "
        f"{scores.partial.sum()} partial, {1e3 * rms('rms'):.3f} ms RMS, "
        f"{rms('calibration'):.2f} of the stated error, "
        f"{np.average(scores.labelled, weights=right):.1%} to the right source",
        flush=True,
    )


def synthetic(name, make, runs, *arguments):
    seas = (make(seed, *arguments) for seed in range(runs))
    report(name, [(sea.pick(), sea.truth) for sea in seas])


def pings(scale):
    for snr, taper in (20, 0), (20, 0.25), (20, 1), (24.3, 1):
        synthetic(f"pinger, {snr} dB, taper {taper}", pinger, round(10 * scale), snr, taper)
    synthetic("pinger, 6 dB, taper 0", pinger, round(100 * scale), 6, 0)


def clicks(scale):
    synthetic("one whale, 15 dB", whales, round(10 * scale), 1)
    synthetic("a new burst at each arrival, 21 dB", bursts, round(10 * scale))
    synthetic("a whale that creaks", creaking, round(10 * scale))


def several(scale):
    for count in 2, 3:
        synthetic(f"{count} whales, 15 dB", whales, round(10 * scale), count)


def knocks(scale):
    minutes = round(60 * scale)
    rows = sum(len(Sea(120, seed=seed).knocks(1).pick()) for seed in range(minutes // 2))
    print(f"{minutes} minutes of noise with a knock a second: {rows} picks", flush=True)


def recorded(scale):
    deep = {"source.range": 1200, "source.depth": 400}
    shallow = {"source.range": 700, "source.depth": 100}
    for preset, where, snr, count, seconds in (
        ("palaiochora", deep, 20, 0, 100),
        ("palaiochora", deep, 6, 0, 100),
        ("heraklion", shallow, 20, 0, 100),
        ("palaiochora", deep, 15, 2, 40),
        ("heraklion", shallow, 15, 1, 40),
    ):
        with tempfile.TemporaryDirectory() as folder:
            log, overrides = Path(folder, "log"), where | {"signal.snr": snr}
            truth = record(preset, log, duration=seconds * scale, whales=count, overrides=overrides)
            truth = truth.dropna()
            start = truth.time.to_numpy()[0]
            truth["seconds"] = (truth.time - start).dt.total_seconds()
            name = f"record {preset}, {('pinger', 'a whale', 'two whales')[count]}, {snr} dB"
            report(name, [(pick(preset, log), truth, start)])


PARTS = {
    "pings": pings,
    "clicks": clicks,
    "whales": several,
    "knocks": knocks,
    "record": recorded,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in options.parts:
        PARTS[part](options.scale)
