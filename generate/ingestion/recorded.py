"""The job that makes a dataset of recordings."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.generate.conventions import DIMS, MAX_SAMPLE_VALUES
from seaduct.generate.ingestion import labels, traffic
from seaduct.generate.ingestion.windows import Analyser
from seaduct.generate.job import Block, Job, Variable
from seaduct.scenarios import Scenario
from seaduct.scenarios.readers import Track, Traffic
from seaduct.scenarios.readers.times import SECOND, Times

log = logging.getLogger(__name__)

VARIABLES = {
    "pressure": Variable(DIMS),
    "dead": Variable(("sample", "element")),
    "clipped": Variable(("sample", "element")),
    "frequency": Variable(("frequency",), {"units": "Hz"}),
    "depth": Variable(("element",), {"units": "m"}),
    "elapsed": Variable(("sample",), {"units": "s"}),
    **labels.VARIABLES,
}
BLOCK_VALUES = 250_000
_BLOCK_SAMPLES = 100
_FAULTS = "dead", "clipped"


def _span(times: Times) -> str:
    return " to ".join(np.datetime_as_string([times.min(), times.max()], "s", "UTC"))


class RecordedSamples:
    """The samples of each mooring's recording in turn, which can be labelled and thinned."""

    def __init__(self, scenario: Scenario, analysers: Mapping[str | None, Analyser]) -> None:
        self._scenario, self._names = scenario, list(analysers)
        self._analysers = list(analysers.values())
        places = [analyser.places() for analyser in self._analysers]
        self._places = np.concatenate(places)
        self._which = np.repeat(np.arange(len(places)), [part.size for part in places])
        self._dated = all(analyser.recording.dated for analyser in self._analysers)
        self._positions: Block = {}
        self._bottom: labels.Bottom | None = None
        self._excluded = 0
        if not self._dated:
            log.warning("Nothing gives a start time, so the dataset has no time; see --start.")

    @property
    def _centres(self) -> Times:
        windowing = self._analysers[0].windowing
        half = round(windowing.window * windowing.snapshots / 2 * 1e9)
        return np.asarray(self._places["time"] + np.timedelta64(half, "ns"))

    def label(self, track: Track, source: str) -> None:
        """Give each sample the ship's place at the middle of its window."""
        moorings = self._scenario.moorings
        if not moorings:
            raise InputError(
                "a track gives ranges only from a known place; add array.moorings = "
                "{ name = [latitude, longitude] } to the scenario"
            )
        if None in self._names:
            raise InputError(f"ranges need the mooring; give --array, one of {', '.join(moorings)}")
        if not self._dated:
            raise InputError(
                "the recording has no start time in its name or metadata, and a track needs one; "
                "give --start or --pattern"
            )
        anchors = np.array([moorings[str(name)] for name in self._names])[self._which]
        self._positions = labels.positions(track, self._centres, anchors)
        ranges = self._positions["range"]
        if (unknown := np.isnan(ranges)).all():
            inside = (self._centres > track.time[0]) & (self._centres < track.time[-1])
            advice = "check the date (--date), and the recorder's time zone (--zone)"
            if inside.any():
                advice = f"it has a gap of over {track.max_gap:g} s there (--max-gap)"
            raise InputError(
                f"the track {source} ({_span(track.time)}) doesn't overlap the recording "
                f"({_span(self._places['time'])}); {advice}"
            )
        if unknown.any():
            log.warning(
                f"{unknown.sum():,} of {unknown.size:,} samples have no range: they lie outside "
                f"the track ({_span(track.time)}), or in a gap of over {track.max_gap:g} s in it."
            )
        if (nearest := np.nanmin(ranges)) > labels.FARTHEST_PATH:
            log.warning(f"The track is never within {nearest / 1e3:,.0f} km; check array.moorings.")
        self._bottom = labels.Bottom(self._scenario, ranges)

    def exclude(self, reports: Traffic, source: str, track: Track, own: int | None) -> None:
        """Leave out the labelled samples at which a ship other than `own` is nearer."""
        centres, timed = self._centres, reports.time[~np.isnat(reports.time)]
        if len(reports) and not timed.size:
            raise InputError(
                f"{source} has {len(reports):,} AIS position reports, but no times; it needs a "
                "logger's time on each line, or GPS sentences among them"
            )
        slack = int(traffic.MAX_GAP) * SECOND
        if not ((timed > centres.min() - slack) & (timed < centres.max() + slack)).any():
            has = f"its reports run from {_span(timed)}" if timed.size else "it has no reports"
            log.warning(f"{source} doesn't overlap the recording, so it excludes nothing: {has}.")
            return
        if own is None and (own := traffic.tracked_ship(reports, track)) is not None:
            log.info(f"MMSI {own} follows the track, so it is taken as the tracked ship.")
        nearer = np.zeros(centres.size, bool)
        for index, name in enumerate(self._names):
            rows, anchor = self._which == index, self._scenario.moorings[str(name)]
            ranges = self._positions["range"][rows]
            nearer[rows] = traffic.nearer_ships(reports, own, anchor, centres[rows], ranges)
        if nearer.all():
            raise InputError(
                f"{source} shows another ship nearer than the tracked one at all "
                f"{nearer.size:,} samples, so none is left; --keep-traffic keeps them"
            )
        log.info(f"Excluded {nearer.sum():,} of {nearer.size:,} samples: another ship was nearer.")
        self._excluded += int(nearer.sum())
        self._places, self._which = self._places[~nearer], self._which[~nearer]
        self._positions = {name: values[~nearer] for name, values in self._positions.items()}

    def __call__(self, start: int, count: int) -> Block:
        """The variables of `count` samples from index `start`."""
        rows = slice(start, start + count)
        places, which = self._places[rows], self._which[rows]
        parts = [self._analysers[at](places[which == at]) for at in np.unique(which)]
        block = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        starts = np.array([analyser.recording.start for analyser in self._analysers])
        block["elapsed"] = (places["time"] - starts[which]) / SECOND
        block["faults"] = np.array([self._faults(block, row) for row in range(count)])
        if self._dated:
            block["time"] = places["time"]
        if None not in self._names:
            block["array"] = np.array(self._names)[which]
        block |= {name: values[rows] for name, values in self._positions.items()}
        if self._bottom:
            moorings = list(self._scenario.moorings)
            mooring = np.array([moorings.index(str(name)) for name in self._names])[which]
            block |= self._bottom(mooring, block["range"], block["bearing"])
        return block

    def _faults(self, block: Block, row: int) -> str:
        """A sample's faulty channels by their numbers in the file, as in "dead 3 7, clipped 1"."""
        found = {fault: np.sort(self._analysers[0].order[block[fault][row]]) for fault in _FAULTS}
        return ", ".join(" ".join([k, *map(str, v + 1)]) for k, v in found.items() if v.size)

    def _digest(self) -> str:
        """Changes with the sound files, the places of the windows and the ship's positions."""
        digest = hashlib.sha256(repr(self._names).encode())
        for values in self._places, self._which, *self._positions.values():
            digest.update(values.tobytes())
        for path in (path for analyser in self._analysers for path in analyser.recording.paths):
            digest.update(repr((path.name, path.stat().st_size, path.stat().st_mtime_ns)).encode())
        return digest.hexdigest()

    def job(self, coordinates: Block) -> Job:
        """The job that stores these samples, over the coordinates `frequency` and `depth`."""
        windowing, size = self._analysers[0].windowing, self._places.size
        values = windowing.snapshots * math.prod(axis.size for axis in coordinates.values())
        if values > MAX_SAMPLE_VALUES:
            raise UnsupportedError(
                f"a sample has {values:,} values, and the limit is {MAX_SAMPLE_VALUES:,}"
            )
        attrs = {"kind": "array", "recorded": True}
        attrs |= {"window": float(windowing.window), "step": float(windowing.step)}
        attrs |= {"taper": windowing.taper, "channels": (self._analysers[0].order + 1).tolist()}
        attrs |= {"sample_rate": sorted({each.recording.rate for each in self._analysers})}
        attrs |= {"samples": size, "excluded": self._excluded}
        attrs |= {**self._scenario.attrs(), "inputs_sha256": self._digest()}
        block = min(_BLOCK_SAMPLES, max(BLOCK_VALUES // values, 1), size)
        return Job(self, size, block, attrs, VARIABLES, coordinates, summarise=_summary)


def _summary(blocks: Iterable[Block]) -> dict[str, Any]:
    """Tell the user of faulty channels, and of paths that the chart couldn't label."""
    samples: Counter[str] = Counter()
    faults: dict[tuple[str, str], Counter[int]] = {}
    uncharted = 0
    for block in blocks:
        arrays = block.get("array", np.full(block["faults"].size, "")).tolist()
        samples.update(arrays)
        for array, text in zip(arrays, block["faults"].tolist(), strict=True):
            for fault, *channels in (part.split() for part in text.split(", ") if part):
                faults.setdefault((array, fault), Counter()).update(map(int, channels))
        if "flat_range" in block:
            uncharted += int((np.isnan(block["flat_range"]) & np.isfinite(block["range"])).sum())
    for (array, fault), counts in faults.items():
        listed = ", ".join(f"{channel} (in {counts[channel]:,})" for channel in sorted(counts))
        whose = f"{samples[array]:,} samples" + f" of {array}" * bool(array)
        log.warning(f"{fault.capitalize()} channels, flagged among the {whose}: {listed}.")
    if uncharted:
        log.warning(f"{uncharted:,} paths leave the chart or meet land, and have no bottom labels.")
    return {}
