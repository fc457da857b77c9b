"""From a vertical array's recordings to a stored dataset."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.audio import Recording
from seaduct.generate.covariance import is_covariance
from seaduct.generate.dataset import open_dataset
from seaduct.generate.folder import Location
from seaduct.generate.ingestion.covariances import covariance_job
from seaduct.generate.ingestion.inputs import by_mooring, check_mooring, logs_in
from seaduct.generate.ingestion.recorded import RecordedSamples
from seaduct.generate.ingestion.windows import Analyser, Channels, Taper, Windowing, channel_order
from seaduct.generate.job import Job
from seaduct.generate.runner import run
from seaduct.scenarios import Overrides, ScenarioLike, load
from seaduct.scenarios.readers import read_ais, read_track
from seaduct.scenarios.readers.text import FilePath, path_list
from seaduct.scenarios.readers.times import TimeLike, to_time

if TYPE_CHECKING:
    import xarray

log = logging.getLogger(__name__)

Paths = FilePath | Iterable[FilePath]


def ingest_job(
    scenario: ScenarioLike,
    recordings: Paths,
    *,
    array: str | None = None,
    start: TimeLike | None = None,
    pattern: str | None = None,
    zone: str | None = None,
    track: Paths | None = None,
    ais: Paths | None = None,
    date: TimeLike | None = None,
    mmsi: int | None = None,
    max_gap: float | None = None,
    keep_traffic: bool = False,
    window: float = 1.0,
    step: float = 10.0,
    taper: Taper = "rectangular",
    channels: Channels = None,
    overrides: Overrides = None,
) -> Job:
    """The job behind `ingest`. Its `work(start, count)` gives samples as arrays, in memory.

    `start`, `pattern` and `zone` are as for `Recording`, and `date`, `mmsi` and `max_gap` as for
    `read_track`. `channels` lists the file's channels from the shallowest element down, counting
    from 1, as in "16-1" or [2, 1, 3]. A folder's own GPS and AIS logs stand in for `track` and
    `ais`. `keep_traffic` keeps the samples at which AIS shows a nearer ship.
    """
    loaded, paths = load(scenario, overrides), path_list(recordings)
    if not loaded.array:
        raise InputError("the scenario has no [array]; for a pair's recordings, use pick")
    windowing = Windowing(window, step, loaded.signal.snapshots, taper)
    moorings = list(loaded.moorings)
    if any(map(is_covariance, paths)):
        if not all(map(is_covariance, paths)) or track or ais or channels:
            raise InputError("covariance files go without sound, a track, AIS or --channels")
        check_mooring(array, moorings)
        array = moorings[0] if len(moorings) == 1 else array
        first = None if start is None else to_time(start, "start", zone)
        return covariance_job(loaded, paths, array, first, step)
    if not loaded.signal.frequencies:
        raise InputError("signal.frequencies is missing; an array's dataset needs them")
    frequency, depth = np.array(loaded.signal.frequencies), np.array(loaded.array.depths)

    tracks, reports = path_list(track or []), path_list(ais or [])
    if not (tracks and (reports or keep_traffic)):
        beside = logs_in(paths)
        if not tracks and moorings:
            tracks = beside.gps
        if tracks and not reports:
            reports = beside.ais
    if reports and not tracks:
        raise InputError("AIS can show a nearer ship only beside a track; give --track too")

    analysers = {}
    for name, files in by_mooring(paths, moorings, array).items():
        recording = Recording(files, start, pattern, zone)
        order = channel_order(channels, recording.channels, depth, str(files[0]))
        analysers[name] = Analyser(recording, windowing, frequency, order)
    samples = RecordedSamples(loaded, analysers)
    if tracks:
        ship = read_track(tracks, date, mmsi, max_gap)
        samples.label(ship, ", ".join(map(str, tracks)))
        if reports and not keep_traffic:
            samples.exclude(read_ais(reports, date), ", ".join(map(str, reports)), ship, mmsi)
    return samples.job({"frequency": frequency, "depth": depth})


def ingest(
    scenario: ScenarioLike,
    recordings: Paths,
    out: Location,
    *,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> "xarray.Dataset":
    """Turn sound files, log folders or covariance files into the Zarr store `out`, and open it.

    By default a sample is a 1 s rectangular window every 10 s from the first frame, and the first
    channel is the shallowest. `options` are those of `ingest_job`. An interrupted call resumes
    when it is made again.
    """
    run(ingest_job(scenario, recordings, **options), out, workers, progress=progress)
    return open_dataset(out)
