"""Simulated picks of a hydrophone pair: exact delays, the scenario's errors, and the truth.

A station is `pair.pings` samples in a row. It has one draw of the scenario, which holds at its
middle time, and one bias for each depth sensor. A station whose picks couldn't be had (a path is
in shadow or blocked, or an echo is closer than `pair.resolution`) is drawn again.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.acoustics.rays.column import water_column
from seaduct.acoustics.rays.times import first_arrivals
from seaduct.generate.job import Block, Job, Variable
from seaduct.scenarios import Scenario, label
from seaduct.scenarios.pair import DELAYS, folded, roughness
from seaduct.scenarios.streams import generator

START = np.datetime64("2015-06-06T00:00:00", "ms")
_DEFAULT_INTERVAL = 5.0  # s between pings
_TOW_TIME = 500.0  # s between stations
_BLOCK = 4000
_BATCHES, _BATCH = 250, 8  # of further draws for a station

_UNITS = {
    "s": [*DELAYS, *(f"true_{name}" for name in DELAYS)],
    "m": ["depth_1", "depth_2", "true_depth_1", "true_depth_2"]
    + [f"true_{name}" for name in ("range", "depth", "separation")],
    "degrees": ["true_bearing"],
}


def pair_job(scenario: Scenario, samples: int, seed: int) -> Job:
    """The job that `generate` runs for a scenario with a `[pair]` table."""
    if scenario.pair is None or scenario.source is None:
        raise InputError("simulating picks needs a scenario with a [pair] and a [source] table")
    pings = scenario.pair.pings
    return Job(
        partial(simulate_pair, scenario, seed),
        samples,
        max(_BLOCK // pings, 1) * pings,
        {"kind": "pair", "samples": samples, "seed": seed, **scenario.attrs()},
        {
            name: Variable(("sample",), {"units": units})
            for units, names in _UNITS.items()
            for name in names
        },
        summarise=_redrawn_share,
    )


def _redrawn_share(blocks: Iterable[Block]) -> dict[str, float]:
    redraws, count = np.sum([(b["redraws"].sum(), b["redraws"].size) for b in blocks], axis=0)
    return {"redrawn_share": float(redraws / (redraws + count))}


def simulate_pair(
    scenario: Scenario,
    seed: int,
    start: int,
    count: int,
    candidates: Callable[[int], Iterable[dict[str, float]]] | None = None,
) -> Block:
    """`count` pings from index `start`, as columns. Each depends only on the seed and its index.

    `candidates(station)` gives the draws that a station tries, in place of the scenario's own.
    """
    assert scenario.pair is not None
    pings, pulse = scenario.pair.pings, scenario.signal.pulse
    first, last = start // pings, (start + count - 1) // pings
    period = pings * (pulse.interval.support[1] if pulse else _DEFAULT_INTERVAL)
    period += _TOW_TIME * (pings > 1)
    stations = []
    for index, values in enumerate(scenario.rows(last - first + 1, seed, first), first):
        rng = generator(seed, "pair station", index)
        draws = candidates(index) if candidates else chain([values], _further_draws(scenario, rng))
        station = _station(scenario, draws, rng)
        station["time"] += index * period
        stations.append(station | {"station": index})

    block, wanted = {}, slice(start - first * pings, start - first * pings + count)
    for name in stations[0]:
        column = np.array([station[name] for station in stations])
        block[name] = (column.repeat(pings) if column.ndim == 1 else column.ravel())[wanted]
    block["time"] = START + (1000 * block["time"]).round().astype("timedelta64[ms]")
    return block


def _further_draws(scenario: Scenario, rng: np.random.Generator) -> Iterator[dict[str, float]]:
    for _ in range(_BATCHES):
        columns = {key: item.draw(rng, _BATCH).tolist() for key, item in scenario.uncertain.items()}
        for row in range(_BATCH):
            yield scenario.values({key: column[row] for key, column in columns.items()})


def _station(
    scenario: Scenario, draws: Iterable[dict[str, float]], rng: np.random.Generator
) -> dict[str, Any]:
    """Columns over one station's pings, and the single numbers that they share."""
    assert scenario.pair is not None
    pings, cause = scenario.pair.pings, ""
    for redraws, values in enumerate(draws):
        seconds = np.arange(pings) * values.get("signal.pulse.interval", _DEFAULT_INTERVAL)
        try:
            truth, rear_range = _geometry(values, seconds - seconds[-1] / 2, rng)
            delays, steepness = _delays(scenario, values, truth, rear_range)
        except _UnheardError as error:
            cause = str(error)
            continue

        # Waves of RMS height σ move an echo that grazes at the angle ψ by 2 σ sin ψ / c.
        errors = np.full((3, pings), values["pair.direct_error"])
        waves = 2 * roughness(values["pair.sea_state"]) * steepness
        errors[::2] = np.hypot(values["pair.surface_error"], waves)
        noise = rng.standard_normal((7, pings))
        sensors = (
            values["pair.depth_error"] * noise[3:5] + values["pair.depth_bias"] * noise[5:, :1]
        )
        return {
            "time": seconds,
            **dict(zip(DELAYS, delays + errors * noise[:3], strict=True)),
            "depth_1": truth["true_depth_1"] + sensors[0],
            "depth_2": truth["true_depth_2"] + sensors[1],
            **truth,
            **{f"true_{name}": delay for name, delay in zip(DELAYS, delays, strict=True)},
            **{label(key): values[key] for key in scenario.uncertain},
            "redraws": redraws,
        }
    raise InputError(f"none of {redraws + 1:,} draws gave picks; in the last, {cause}")


class _UnheardError(Exception):
    """Why a draw gives no picks."""


def _geometry(
    values: dict[str, float], seconds: Floats, rng: np.random.Generator
) -> tuple[dict[str, Floats], Floats]:
    """The truth at `seconds` from the middle, and the range from the rear hydrophone.

    The source moves straight in a direction uniform on the sphere, and the boat drifts in a level
    one. Places in the plane are complex, with the real axis ahead.
    """
    course, drift, dip = rng.random(3) * [2 * math.pi, 2 * math.pi, 2] - [0, 0, 1]
    speed = values["source.speed"]
    velocity = speed * math.sqrt(1 - dip**2) * np.exp(1j * course)
    velocity -= values["pair.drift"] * np.exp(1j * drift)
    place = values["source.range"] + velocity * seconds
    bearing = values["source.bearing"] + np.angle(place, deg=True) + values["pair.turn"] * seconds
    depths = [values[f"pair.depths.{i}"] + values[f"pair.sink.{i}"] * seconds for i in range(2)]
    if "pair.cable" in values:
        square = values["pair.cable"] ** 2 - (depths[1] - depths[0]) ** 2
        if square.min() < 0:
            raise _UnheardError("the hydrophones' depths differ by more than pair.cable")
        separation = np.sqrt(square)
    else:
        separation = np.full(seconds.size, values["pair.separation"])
    actual = np.radians(bearing + values["pair.heading_error"] * rng.standard_normal())
    truth = {
        "true_range": np.abs(place),
        "true_depth": values["source.depth"] + speed * dip * seconds,
        "true_bearing": folded(bearing),
        "true_depth_1": depths[0],
        "true_depth_2": depths[1],
        "true_separation": separation,
    }
    return truth, np.abs(truth["true_range"] * np.exp(1j * actual) + separation)


def _delays(
    scenario: Scenario, values: dict[str, float], truth: dict[str, Floats], rear_range: Floats
) -> tuple[Floats, Floats]:
    """Exact delays (3, ping), and sin ψ / c of each hydrophone's echo at the surface (2, ping)."""
    path, source = scenario.open_path(values), truth["true_depth"]
    if path is None or not 0 < source.min() <= source.max() <= path.source_bottom_depth:
        raise _UnheardError("the source is out of the water")
    ocean = scenario.ocean_at(values)
    column = water_column(ocean)
    rays = np.empty((2, 2, 2, source.size))  # path, time or slowness, hydrophone, ping
    for phone, ranges in enumerate((truth["true_range"], rear_range)):
        depths = truth[f"true_depth_{phone + 1}"]
        if not 0 < depths.min() <= depths.max() <= column[-1, 0]:
            raise _UnheardError("a hydrophone is out of the water")
        for ping in range(source.size):
            at = source[ping], ranges[ping : ping + 1], depths[ping : ping + 1]
            for kind, name in enumerate(("direct", "surface")):
                rays[kind, :, phone, ping] = first_arrivals(ocean, column, name, *at, 2).ravel()
        if np.isnan(rays[:, 0, phone]).any():
            raise _UnheardError("a hydrophone lies in a shadow zone or behind the seabed")
    (direct, _), (surface, slowness) = rays
    echo = surface - direct
    if echo.min() < values["pair.resolution"]:
        raise _UnheardError(f"an echo trails by {echo.min():.2g} s, which is under pair.resolution")
    steepness = np.sqrt(np.maximum(column[0, 1] ** -2 - slowness**2, 0))
    return np.array([echo[0], direct[1] - direct[0], echo[1]]), steepness
