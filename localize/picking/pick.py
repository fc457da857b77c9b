"""`pick`: from sound files to a table of delays."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.audio import Recording
from seaduct.generate.fieldlog import DEPTHS, depth_log
from seaduct.generate.progress import reporting
from seaduct.generate.results import OK
from seaduct.localize.picking.picker import Depths, Picker
from seaduct.localize.picking.rows import Pick, pick_table
from seaduct.localize.picking.settings import Kind, Settings
from seaduct.localize.picking.swapping import SAMPLE, check_order
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers import check_output, read_depths, write_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import TimeLike
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 2**17
_log = logging.getLogger(__name__)


def pick(
    scenario: ScenarioLike,
    recordings: FilePath | Iterable[FilePath],
    out: FilePath | None = None,
    *,
    start: TimeLike | None = None,
    pattern: str | None = None,
    zone: str | None = None,
    depths: FilePath | None = None,
    kind: Kind = Settings.kind,
    threshold: float = Settings.threshold,
    band: tuple[float, float] = Settings.band,
    channels: tuple[int, int] | None = None,
    doubtful: bool = False,
    overrides: Overrides = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """The delays (s) of each ping or click in a recording, with their errors, ready for `locate`.

    `recordings` are sound files or folders of them; `start`, `pattern` and `zone` date them as in
    `Recording`. `depths` is a depth log, by default the one in a folder that is given, and without
    one the scenario's depths stand in. `kind`, `threshold`, `band` and `channels` are those of
    `Settings`; without `channels`, audio in which they seem swapped is refused. `doubtful` adds the
    rows that the picker rejected. The table is also written to `out`, if given.
    """
    import pandas as pd

    settings = Settings(kind, threshold, band, channels or Settings.channels)
    loaded, _, files = opened(scenario, overrides)
    paths = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    recording = Recording(paths, start, pattern, zone)
    if channels is None and recording.channels != 2:
        advice = "; name the front and the rear one with --channels" * (recording.channels > 2)
        raise InputError(
            f"a pair needs 2 channels, and {recording.paths[0]} has {recording.channels}{advice}"
        )
    if depths is None and len(paths) == 1 and Path(paths[0]).is_dir():
        depths = _log_in(Path(paths[0]))
    inputs = [*files, *recording.paths, depths]
    if out is not None:
        check_output(out, inputs)
    depths_at = _depths(depths, recording)
    picker = Picker(loaded, recording.rate, settings, depths_at)
    if depths is None:
        _warn_of_depths(loaded)

    latest: dict[int, Pick] = {}
    unchecked = channels is None
    for picks in _heard(picker, recording, progress):
        for one in picks:
            latest[one.id] = one
            if not (doubtful or one.accepted):
                del latest[one.id]
        news = unchecked and any(one.accepted for one in picks)
        if news and sum(one.accepted for one in latest.values()) >= SAMPLE:
            unchecked = False
            check_order(latest.values(), loaded, recording, settings, depths_at)
    if unchecked:
        check_order(latest.values(), loaded, recording, settings, depths_at)

    _report([one for one in latest.values() if one.accepted], recording)
    table = pick_table(latest.values(), doubtful)
    if out is not None:
        write_table(out, table, inputs)
    return pd.DataFrame(table)


def _heard(picker: Picker, recording: Recording, progress: bool) -> Iterator[list[Pick]]:
    """The picks of each block of the recording."""
    frames, silent = 0, set(picker.settings.channels)
    with reporting(int(recording.duration), 0, "seconds", progress) as advance:
        for time, samples in recording.blocks(_BLOCK):
            yield picker.feed(time, samples)
            silent = {channel for channel in silent if not np.ptp(samples[:, channel - 1])}
            advance((frames + len(samples)) // recording.rate - frames // recording.rate)
            frames += len(samples)
    yield picker.flush()
    for channel in sorted(silent):
        _log.warning("Channel %d is silent, and a pick needs both hydrophones.", channel)


def _log_in(folder: Path) -> Path | None:
    """A folder's depth log. One with another name than `depths.csv` may be of something else."""
    if (folder / DEPTHS).is_file():
        return folder / DEPTHS
    try:
        if path := depth_log(folder):
            read_depths(path)
            _log.info("The depths are from %s.", path)
    except InputError as error:
        _log.warning("%s. It is passed over.", error)
        return None
    return path


def _depths(path: FilePath | None, recording: Recording) -> Depths | None:
    if path is None:
        return None
    if not recording.dated:
        raise InputError("a depth log needs the recording's time; give it with --start")
    log = read_depths(path)
    overlaps = log.time[0] <= recording.end and recording.start <= log.time[-1]
    if not overlaps and np.isnan(log.at([recording.start, recording.end])).all():
        times = np.array([log.time[0], log.time[-1], recording.start, recording.end])
        first, last, begins, ends = np.datetime_as_string(times, "s", "UTC")
        raise InputError(
            f"{path} runs from {first} to {last}, but the audio from {begins} to {ends}; check "
            "--zone and --start"
        )
    return log.at


def _warn_of_depths(scenario: Scenario) -> None:
    assert scenario.pair
    _log.warning(
        "There is no depth log, so the picks get the scenario's pair.depths, %g and %g m. A range "
        "is only as right as those: if they are a guess, write each as {normal = [mean, sd]}.",
        *(depth.centre for depth in scenario.pair.depths),
    )


def _report(picks: list[Pick], recording: Recording) -> None:
    if not picks:
        _log.warning("Found no pinger or clicking animal in %.0f s of audio.", recording.duration)
        return
    for (source, kind), count in sorted(Counter((p.source, p.kind) for p in picks).items()):
        lacking = sum(p.source == source and p.status != OK for p in picks)
        note = f", {lacking:,} of them without both surface echoes" if lacking else ""
        _log.info("Source %d: %s %s%s%s", source, f"{count:,}", kind, "s" * (count > 1), note)
    if unknown := sum(np.isnan(p.depth_1 + p.depth_2) for p in picks):
        _log.warning("The depth log doesn't cover %s picks, so they can't be located.", unknown)
    if not recording.dated:
        _log.warning("The audio has no start time, so times count from 1970; set one with --start.")
