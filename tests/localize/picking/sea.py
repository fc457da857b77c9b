"""A small generator of pair recordings, which shares nothing with `record`: straight rays, image
sources, and pulses written as functions of time."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from seaduct.localize.picking import Picker, pick_table
from seaduct.scenarios import load

START = np.datetime64("2015-06-06T10:00:00", "ns")
SPEED = 1520.0
DELAYS = ["tau_1r1", "tau_21", "tau_2r2"]


def ping(frequency=11_200, duration=0.005, taper=0.0):
    """A tone under a Tukey window, with the RMS of 1 where it is level."""

    def wave(t):
        edge = np.minimum(t, duration - t) / max(taper * duration / 2, 1e-9)
        return 2**0.5 * np.sin(np.pi / 2 * edge.clip(0, 1)) ** 2 * np.sin(2 * np.pi * frequency * t)

    return wave


def click(frequency=12_000, width=1e-4, gap=0.004, pulses=(1, 0.4, 0.15), ringing=False):
    """A sperm whale's pulses, `gap` apart, with a peak of 1: Gaussian, or dying away."""

    def one(t):
        if ringing:
            return (t > 0) * np.exp(-np.abs(t) / width) * np.sin(2 * np.pi * frequency * t)
        return np.exp(-0.5 * (t / width) ** 2) * np.cos(2 * np.pi * frequency * t)

    return lambda t: sum(size * one(t - n * gap) for n, size in enumerate(pulses))


def burst(rng, width=2e-4):
    """A click of noise from 3 to 16 kHz, which is drawn afresh for each arrival."""

    def wave(t):
        pitches, phases = rng.uniform(3000, 16_000, 40), rng.uniform(0, 2 * np.pi, 40)

        def one(t):
            near, sound = np.abs(t) < 4 * width, np.zeros(len(t))
            tones = np.cos(2 * np.pi * pitches * t[near, None] + phases).sum(axis=1)
            sound[near] = np.exp(-0.5 * (t[near] / width) ** 2) * tones
            return sound / np.abs(sound).max()

        return one(t) + 0.4 * one(t - 0.005)

    return wave


@dataclass
class Sea:
    """Two channels of white noise with unit variance, to add things to."""

    seconds: float
    rate: int = 100_000
    depths: tuple = (60.0, 110.0)
    separation: float = 98.0
    seed: int = 0
    rows: list = field(default_factory=list)

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.audio = self.rng.standard_normal((round(self.seconds * self.rate), 2), np.float32)

    def in_band(self, snr):
        """The RMS that is `snr` dB over the noise in 2 kHz."""
        return (2000 / (self.rate / 2)) ** 0.5 * 10 ** (snr / 20)

    def add(self, channel, time, wave, size, length=0.03):
        first = max(int((time - 0.003) * self.rate), 0)
        at = np.arange(first, min(int((time + length) * self.rate), len(self.audio)))
        self.audio[at, channel] += size * wave(at / self.rate - time)

    def source(
        self,
        wave,
        size,
        place=(1000, 40, 500),
        interval=5.0,
        first=0.3,
        velocity=(0.3, 0.2, 0.0),
        echo=-0.7,
        waves=1e-4,
        smear=0.0,
        bottom=None,
        uneven=0.0,
        creak=None,
    ):
        """Add pulses from (range, bearing, depth). `bottom` is its depth and its reflection.

        From the time `creak`, each interval is a tenth shorter, down to 20 ms.
        """
        distance, bearing, depth = place
        start = distance * np.cos(np.radians(bearing)), distance * np.sin(np.radians(bearing))
        label, time = len({row["source"] for row in self.rows}), first
        while time < self.seconds - 0.25:
            x, y, z = np.array([*start, depth]) + time * np.array(velocity)

            def travel(channel, image, x=x, y=y):
                behind = channel * self.separation
                return np.linalg.norm([x + behind, y, image - self.depths[channel]]) / SPEED

            sent, arrivals = time - travel(0, z), []
            for channel in (0, 1):
                direct = sent + travel(channel, z)
                surface = sent + travel(channel, -z) + waves * self.rng.normal()
                arrivals += [direct, surface]
                self.add(channel, direct, wave, size)
                self.add(channel, surface, wave, size * echo * (0.8 if smear else 1))
                for _ in range(6 if smear else 0):
                    late = surface + self.rng.exponential(smear)
                    self.add(channel, late, wave, 0.2 * size * echo * self.rng.normal())
                if bottom:
                    floor, loss = bottom
                    for image, gain in ((2 * floor - z, loss), (2 * floor + z, loss * echo)):
                        self.add(channel, sent + travel(channel, image), wave, size * gain)
                        self.add(channel, sent + travel(channel, -image), wave, size * gain * echo)
            a, b, c, d = arrivals
            delays = dict(zip(DELAYS, (b - a, c - a, d - c), strict=True))
            self.rows.append({"seconds": time, "source": label, **delays})
            if creak and time > creak:
                interval = max(0.9 * interval, 0.02)
            time += interval * (1 + uneven * self.rng.normal())
        return self

    def knocks(self, per_second):
        """Add bangs and rings, on one channel or both, at once or a little apart."""
        rng = self.rng
        for time in rng.uniform(0, self.seconds, round(per_second * self.seconds)):
            decay, size = 10 ** rng.uniform(-4, -2), 10 ** rng.uniform(0.3, 2)
            pitch = rng.choice([rng.uniform(2000, 20_000), rng.normal(11_200, 200)], p=[0.7, 0.3])
            wave = click(pitch, decay, pulses=(1,), ringing=True)
            if rng.random() < 0.4:
                burst = rng.normal(size=8192)

                def wave(t, burst=burst, decay=decay):
                    return (t > 0) * np.exp(-np.abs(t) / decay) * np.resize(burst, len(t))

            lag = rng.choice([0, 0.02, rng.uniform(-0.07, 0.07)])
            for channel in [(0,), (1,), (0, 1), (0, 1)][rng.integers(4)]:
                gain = size * rng.uniform(0.5, 1) * rng.choice([-1, 1])
                self.add(channel, time + channel * lag, wave, gain, 0.07)
        return self

    @property
    def truth(self):
        return pd.DataFrame(self.rows).sort_values("seconds", ignore_index=True)

    def pick(self, scenario="palaiochora", settings=None, block=50_000, logged=True, **options):
        depths = (lambda time: self.depths) if logged else None
        picker = Picker(load(scenario), self.rate, settings, depths)
        picks = []
        for at in range(0, len(self.audio), block):
            time = START + np.timedelta64(round(at * 1e9 / self.rate), "ns")
            picks += picker.feed(time, self.audio[at : at + block])
        return pd.DataFrame(pick_table(picks + picker.flush(), **options))


def score(picks, truth, start=START, tolerance=0.001):
    """How the picks with status ok compare with the truth. One that is off by over `tolerance`
    seconds in a delay is mispaired, and one with no true pulse within 3 ms is false."""
    whole = picks[picks.status == "ok"]
    seconds = ((whole.time - start) / np.timedelta64(1, "s")).to_numpy()
    apart = np.abs(seconds[:, None] - truth.seconds.to_numpy())
    misses = whole[DELAYS].to_numpy()[:, None] - truth[DELAYS].to_numpy()
    nearest = (apart + np.abs(misses).max(axis=2)).argmin(axis=1)
    rows = np.arange(len(whole))
    misses, real = misses[rows, nearest], apart[rows, nearest] < 0.003
    right = real & (np.abs(misses).max(axis=1) < tolerance)
    errors = whole[[f"{name}_error" for name in DELAYS]].to_numpy()
    labels = pd.crosstab(truth.source.to_numpy()[nearest[right]], whole.source.to_numpy()[right])
    kept = min(labels.max(axis=0).sum(), labels.max(axis=1).sum()) if right.any() else 0
    count = max(right.sum(), 1)
    return {
        "found": len(set(nearest[right])) / len(truth),
        "mispaired": int((real & ~right).sum()),
        "false": int((~real).sum() + right.sum() - len(set(nearest[right]))),
        "partial": len(picks) - len(whole),
        "rms": float(np.sqrt((misses[right] ** 2).sum() / (3 * count))),
        "calibration": float(np.sqrt(((misses / errors)[right] ** 2).sum() / (3 * count))),
        "labelled": float(kept / count),
        "sources": whole.source.nunique(),
    }
