"""The two-hydrophone paper's experiments, simulated in the presets that have its seas.

The paper's figures are from the sea, and are approximate. Its text gives no hydrophone depths, and
a bearing only for B1, so the depths are the presets' and the other bearings are assumed.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seaduct.acoustics import travel_times
from seaduct.generate import Block
from seaduct.generate.pair import simulate_pair
from seaduct.generate.results import Z_95
from seaduct.generate.simulation import whole
from seaduct.localize import METHODS, expected_error
from seaduct.localize.columns import Columns
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import read, stations
from seaduct.scenarios import Scenario, load
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.papers.pair_dives import located, score_dives, simulate_dive
from seaduct.studies.runner import running

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client


class Station(NamedTuple):
    """Where the pinger was (m and degrees), and the paper's errors in range / depth."""

    preset: str
    depth: float
    range: float
    bearing: float
    paper: str


STATIONS = {
    "A1": Station("heraklion", 160, 1500, 20, "500 / 50"),
    "A2": Station("heraklion", 160, 850, 20, "100 / 30"),
    "A3": Station("heraklion", 160, 750, 170, "under 50 / 20"),
    "B1": Station("palaiochora", 511, 1000, 50, "150 / 75"),
    "B2": Station("palaiochora", 511, 2000, 20, "500 / 200"),
    "B3": Station("palaiochora", 511, 3000, 20, "over 1,000 / 300"),
}
AVERAGED = "B2"
PINGS = (1, 2, 5, 10, 20)
TURN = Station("heraklion", 160, 750, 65, "")  # A5, which starts 25° from broadside
MAX_SAMPLES = 100_000
_LEAST_ECHO = 0.007  # s
_LIMITS = [  # a preset, the source's depth and range, and the paper's three limits
    ("heraklion", 160, 1500, (60, np.nan, np.nan)),
    ("palaiochora", 250, 2000, (50, 2000, 3000)),
    ("palaiochora", 500, 2000, (25, 4000, 4500)),
]


@dataclass(frozen=True)
class PairPaper:
    """The tables of `pair_paper`.

    `stations` has a row for each station, method and number of pings, and `averaging` is the part
    of it at one station for more numbers. `turn` is the stated errors against bearing, `limits` is
    where an echo can be picked, and `dives` has a row of scores for each dive. `example` is the
    `picks` of the dive with the median depth error, with its `followed` and `lone` fixes.
    """

    stations: "pd.DataFrame"
    averaging: "pd.DataFrame"
    turn: "pd.DataFrame"
    limits: "pd.DataFrame"
    dives: "pd.DataFrame"
    example: dict[str, "pd.DataFrame"]
    scenario: Scenario
    seed: int
    samples: int


def pair_paper(
    samples: int = 100,
    dives: int = 100,
    seed: int = 0,
    *,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> PairPaper:
    """Hold each of the paper's stations `samples` times, and follow that many whales' `dives`.

    With `out`, finished work is kept in that folder, and the same call resumes from it.
    """
    import pandas as pd

    samples = whole("samples", samples, 1, MAX_SAMPLES)
    dives, seed = whole("dives", dives, 1, MAX_SAMPLES), whole("seed", seed, 0, 2**64 - 1)
    scenario = load("palaiochora")
    identity = {"seed": seed, "samples": samples, "dives": dives}
    rows = []
    with running("pair-paper", identity, out, (), workers, scheduler, progress) as runner:
        for name in STATIONS:
            for pings in PINGS if name == AVERAGED else (PINGS[0], PINGS[-1]):
                work = partial(_held, name, pings, seed)
                block = runner.map(f"{name} {pings}", work, samples, 50, f"stations at {name}")
                rows += [_scores(name, pings, method, block[method]) for method in METHODS]
        scores = runner.map("dives", partial(score_dives, scenario, seed), dives, 5, "dives")
    typical = int(np.argsort(scores["followed_depth_error"])[dives // 2])
    table, dive = pd.DataFrame(rows), simulate_dive(scenario, seed, typical)
    followed, lone = located(scenario, dive)
    return PairPaper(
        table[table["pings"].isin([PINGS[0], PINGS[-1]])].reset_index(drop=True),
        table[table["station"] == AVERAGED].reset_index(drop=True),
        _turn(),
        pd.DataFrame([row for case in _LIMITS for row in _limits(*case)]),
        pd.DataFrame(scores),
        {"picks": dive.picks, "followed": followed, "lone": lone},
        scenario,
        seed,
        samples,
    )


def _held(name: str, pings: int, seed: int, start: int, count: int) -> Block:
    """Each method's errors (station, quantity, 3): of the estimate and of its interval's ends.

    The methods are told only the preset, and not where the pinger is.
    """
    station = STATIONS[name]
    truth = {f"source.{key}": getattr(station, key) for key in ("range", "depth", "bearing")}
    # The pinger at Heraklion lay on the seabed, so the simulated seabed is level.
    truth |= {"pair.pings": pings, "pair.turn": 0, "pair.resolution": 0, "ocean.bottom_relief": 0}
    truth |= {"source.depth": station.depth - 0.01}
    block = simulate_pair(load(station.preset, truth), seed, start * pings, count * pings)
    model = Model(load(station.preset))
    picks = read(model, Columns(block))
    groups = stations(picks, block["station"])[1]
    true = np.array([station.range, station.depth, station.bearing])[:, None]
    return {key: solve(model, picks, groups, None).values - true for key, solve in METHODS.items()}


def _scores(name: str, pings: int, method: str, errors: np.ndarray) -> dict[str, Any]:
    """Stated and actual errors. Tails are long, so both are medians scaled to a normal's RMS."""
    found = errors[np.isfinite(errors[:, 0, 0])]
    row = {"station": name, **STATIONS[name]._asdict(), "method": method, "pings": pings}
    row["located"] = len(found) / len(errors)
    for at, quantity in enumerate(("range", "depth")):
        error, low, high = found[:, at].T if len(found) else np.full((3, 1), np.nan)
        row[f"{quantity}_stated"] = np.median(high - low) / (2 * Z_95)
        row[f"{quantity}_actual"] = np.median(np.abs(error)) / 0.6745
        row[f"{quantity}_held"] = ((low <= 0) & (high >= 0)).sum() / len(errors)
    return row


def _turn() -> "pd.DataFrame":
    """Errors of one ping from endfire to broadside, and the paper's equation 12."""
    import pandas as pd

    bearings = np.r_[2.0, np.arange(5.0, 90.0, 5.0)]
    parts = [
        expected_error(TURN.preset, TURN.depth, TURN.range, bearings, method=method)
        .to_dataframe()
        .reset_index()
        .assign(method=method)
        for method in METHODS
    ]
    model = Model(load(TURN.preset))
    length = model.separation(np.diff([depth.centre for depth in model.pair.depths]))[0]
    table = pd.concat(parts, ignore_index=True).drop(columns="status")
    across = length * np.sin(np.radians(table["bearing"]))
    return table.assign(equation_12=np.degrees(1500 * model.errors[1] / across))


def _limits(
    preset: str, source_depth: float, distance: float, paper: tuple[float, ...]
) -> list[dict[str, Any]]:
    """The least hydrophone depth with a 7 ms echo at `distance`, and how far echoes reach."""
    ocean = load(preset, {"ocean.bottom_relief": 0, "source.depth": source_depth}).ocean_at()
    ranges, depths = (
        np.arange(10, 8000, 10),
        np.arange(0.5, min(200.0, float(ocean.bottom_at(0))), 0.5),
    )
    times = travel_times(ocean, source_depth, ranges, depths)
    apart = (times["surface"] - times["direct"]).to_numpy() > _LEAST_ECHO
    heard = np.isfinite(times["surface"].to_numpy())
    knees = ranges[:-1][(apart[:-1] & ~heard[1:]).any(axis=1)]
    ours = {
        f"least hydrophone depth for a 7 ms echo at {distance:,} m": depths[
            apart[ranges.searchsorted(distance)].argmax()
        ],
        "farthest ray that reaches the surface": ranges[heard[:, 0]].max(),
        "range past which the echo's shadow sets the limit": knees.min() if knees.size else np.nan,
    }
    case = {"preset": preset, "source_depth": source_depth}
    return [
        {"limit": limit, **case, "paper": theirs, "ours": value}
        for (limit, value), theirs in zip(ours.items(), paper, strict=True)
        if np.isfinite(theirs)
    ]
