"""`record`: from a scenario to a log folder with its truth."""

import logging
import math
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Singles, number
from seaduct.generate.fieldlog import PAIR, LogWriter
from seaduct.generate.progress import reporting
from seaduct.generate.rehearsal import moored, ships, towed
from seaduct.generate.rehearsal.instruments import ais_sentences, gps_sentences
from seaduct.scenarios import Overrides, Scenario, ScenarioLike, load
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import Track, read_track, write_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import to_time
from seaduct.scenarios.streams import generator

if TYPE_CHECKING:
    import pandas as pd

DURATION, MAX_DURATION = 300.0, 7 * 86_400.0
MAX_RATE, MAX_WHALES, MAX_TRAFFIC = 1_000_000, 20, 100
ARRAY_START, PAIR_START = "2015-05-25T22:03:00Z", "2015-06-06T08:00:00Z"
OFF_CRETE = 35.15, 23.6
TRUTH = "truth.csv"
_PAIR_COLUMNS = ["time", "source", *DELAYS, "range", "depth", "bearing", "side"]
_PAIR_COLUMNS += ["latitude", "longitude", "snr"]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Clock:
    start: np.datetime64

    def __call__(self, seconds: Floats | float) -> Any:
        return self.start + np.round(np.asarray(seconds, float) * 1e6).astype("timedelta64[us]")


def record(
    scenario: ScenarioLike,
    out: FilePath,
    duration: float | None = None,
    seed: int = 0,
    *,
    whales: int = 0,
    traffic: int | None = None,
    track: FilePath | None = None,
    near: tuple[float, float] | None = None,
    start: str | datetime | np.datetime64 | None = None,
    rate: int | None = None,
    overrides: Overrides = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """Simulate `duration` seconds of a cruise into the new log folder `out`, and return its truth.

    Moored arrays hear a ship, on `track` or on one of its own, and `traffic` other vessels (1 by
    default). A towed pair, which starts `near` a latitude and longitude, hears the scenario's
    pinger, or else that many `whales`. `start` is the first sample's time, and `rate` is in hertz.
    The folder gets its name only when it is whole.
    """
    import pandas as pd

    loaded, folder = load(scenario, overrides), Path(out)
    if not loaded.source or not (loaded.pair or loaded.array):
        raise InputError("a recording needs a scenario with [source], and [array] or [pair]")
    alien = (
        {"traffic": traffic, "track": track} if loaded.pair else {"whales": whales, "near": near}
    )
    if name := next((name for name, given in alien.items() if given), None):
        raise InputError(f"{name} is for a scenario with {'[array]' if loaded.pair else '[pair]'}")
    _check_unused(folder)
    planned = None if track is None else read_track(track)
    if start is None:
        start = planned.time[0] if planned else PAIR_START if loaded.pair else ARRAY_START
    clock = _Clock(to_time(start, "start"))
    if duration is None and planned:
        duration = float((planned.time[-1] - clock.start) / np.timedelta64(1, "s"))
    duration = number("duration", DURATION if duration is None else duration, 1, MAX_DURATION, "s")
    usual, recorders, channels = _recorders(loaded)
    rate = usual if rate is None else int(number("rate", rate, 100, MAX_RATE, "Hz"))
    disk = next(filter(Path.exists, folder.absolute().parents))
    if (size := round(3 * recorders * channels * rate * duration)) > shutil.disk_usage(disk).free:
        raise InputError(f"the audio takes {size / 1e9:,.1f} GB, and the disk has less room")

    details = {"simulated": True, "seed": seed, **loaded.attrs()}
    if loaded.pair:
        north, east = near or OFF_CRETE
        plane = Plane(number("latitude", north, -89, 89), number("longitude", east, -180, 360))
        count = int(number("whales", whales, 0, MAX_WHALES))
        pair = towed.TowedCruise(loaded, plane, duration, rate, count, seed)
        details["full_scale_db"] = round(20 * math.log10(pair.full_scale()), 2)
    else:
        count = int(number("traffic", 1 if traffic is None else traffic, 0, MAX_TRAFFIC))
        array = _moored(loaded, duration, rate, count, seed, planned, clock)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch,
        reporting(recorders * math.ceil(duration), 0, "seconds", progress) as advance,
    ):
        draft = Path(scratch) / "log"
        with LogWriter(draft, "pair" if loaded.pair else "array", details) as log:
            if loaded.pair:
                truth = pd.DataFrame(_save_pair(log, pair, clock, advance), columns=_PAIR_COLUMNS)
            else:
                truth = pd.DataFrame(_save_arrays(log, array, clock, advance))
        truth["time"] = clock(truth["time"].to_numpy())
        write_table(draft / TRUTH, truth)
        _check_unused(folder)  # another job may have filled it meanwhile
        if folder.exists():  # it may be the working folder, so it is filled and not replaced
            for path in draft.iterdir():
                shutil.move(path, folder)
        else:
            draft.rename(folder)
    _log.info(
        "Wrote %g s of audio (%.0f MB), its logs and %s to %s.", duration, size / 1e6, TRUTH, out
    )
    return truth


def _check_unused(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} exists already; name a new or empty folder")


def _recorders(scenario: Scenario) -> tuple[int, int, int]:
    """The usual sample rate, the number of recorders, and the channels of each."""
    if not scenario.array:
        return towed.RATE, 1, 2
    if not scenario.moorings:
        raise InputError(
            "array.moorings is missing; a cruise needs the arrays' places, as in "
            "--set 'array.moorings={vla = [32.54, 126.07]}'"
        )
    if not scenario.signal.frequencies:
        raise InputError("signal.frequencies is missing; a recording takes its band from them")
    rate = moored.default_rate(np.array(scenario.signal.frequencies))
    return rate, len(scenario.moorings), len(scenario.array.depths)


def _moored(
    scenario: Scenario,
    duration: float,
    rate: int,
    traffic: int,
    seed: int,
    planned: Track | None,
    clock: _Clock,
) -> moored.MooredCruise:
    site, rng = ships.Site(scenario, next(scenario.rows(1, seed))), generator(seed, "cruise")
    if planned:
        seconds = np.arange(math.floor(duration) + 1.0)
        places = site.plane.place(*planned.at(clock(seconds)))
        if (lacking := np.isnan(places)).any():
            raise InputError(f"the track has no position at {clock(seconds[lacking][0])}")
        ship = ships.Course(seconds, places)
    else:
        ship = ships.planned(site, duration, seed, rng)
    passes = (duration * (at + 0.85) / traffic for at in range(traffic))
    others = [ships.passing(site, ship, second, rng) for second in passes]
    return moored.MooredCruise(site, ship, others, duration, rate, seed, rng.random())


def _save_audio(
    log: LogWriter,
    name: str,
    rate: int,
    blocks: Iterable[Singles],
    clock: _Clock,
    advance: Callable[[int], None],
) -> None:
    writer, frames = None, 0
    for block in blocks:
        writer = writer or log.audio(name, rate, block.shape[1])
        writer.write(clock(frames / rate), block)
        frames += len(block)
        advance(math.ceil(len(block) / rate))


def _save_pair(
    log: LogWriter, cruise: towed.TowedCruise, clock: _Clock, advance: Callable[[int], None]
) -> list[dict[str, Any]]:
    times, rng = clock(cruise.voyage.seconds), generator(cruise.seed, "gps")
    log.gps.write(gps_sentences(times, cruise.plane, cruise.voyage.boat, rng))
    log.depths.write(times, *cruise.depth_log())
    _save_audio(log, PAIR, cruise.rate, cruise.audio(), clock, advance)
    return sorted(cruise.rows, key=lambda row: row["time"])


def _save_arrays(
    log: LogWriter, cruise: moored.MooredCruise, clock: _Clock, advance: Callable[[int], None]
) -> list[dict[str, Any]]:
    seconds, plane = np.arange(math.ceil(cruise.duration) + 1.0), cruise.site.plane
    places = [vessel.course.at(seconds) for vessel in cruise.vessels]
    log.gps.write(gps_sentences(clock(seconds), plane, places[0], generator(cruise.seed, "gps")))
    log.ais.write(ais_sentences(clock(seconds), plane, places))
    for mooring, name in enumerate(cruise.site.names):
        _save_audio(log, name, cruise.rate, cruise.audio(mooring), clock, advance)
    return cruise.truth
