"""Sort what a user names into each mooring's sound files, a track and an AIS log."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seaduct.acoustics import InputError
from seaduct.generate.audio import audio_files
from seaduct.generate.fieldlog import audio_stem, open_log

log = logging.getLogger(__name__)


def _mooring_of(path: Path, moorings: Sequence[str]) -> str | None:
    """The mooring at the start of a file's name, or else within it, or else in its folder's."""
    stems = {audio_stem(name).casefold(): name for name in sorted(moorings, key=len, reverse=True)}
    for before in "^", r"(?<![^\W_])":
        for stem, name in stems.items():
            telling = before == "^" or (len(stem) > 2 and not stem.isdigit())
            if telling and re.search(rf"{before}{re.escape(stem)}(?![^\W_])", path.stem.casefold()):
                return name
    return stems.get(audio_stem(path.absolute().parent.name).casefold())


def check_mooring(array: str | None, moorings: Sequence[str]) -> None:
    """Raise if the scenario has moorings, and `array` is none of them."""
    if array is not None and moorings and array not in moorings:
        raise InputError(f"--array must be one of {', '.join(moorings)}, not {array!r}")


def by_mooring(
    paths: Sequence[Path], moorings: Sequence[str], array: str | None
) -> dict[str | None, list[Path]]:
    """Each mooring's files, in the scenario's order; under None if nothing says whose they are."""
    check_mooring(array, moorings)
    files = audio_files(paths)
    groups: dict[str | None, list[Path]] = {name: [] for name in (*moorings, None)}
    for file in files:
        groups[_mooring_of(file, moorings)].append(file)
    unnamed = groups.pop(None)
    named = {name: group for name, group in groups.items() if group}
    if array is None and len(moorings) > 1:
        if named and unnamed:
            raise InputError(
                f"{unnamed[0]} is named for none of the moorings {', '.join(moorings)}, though "
                "other files are; ingest it by itself with --array"
            )
        return named or {None: unnamed}
    array = array or next(iter(moorings), None)
    others = [file for name, group in named.items() if name != array for file in group]
    if len(others) == len(files):
        theirs = ", ".join(map(str, named))
        if len(named) > 1 or any(path.is_dir() for path in paths):
            raise InputError(f"--array is {array}, but the files are named for {theirs}")
        log.warning(f"{files[0]} is named for {theirs}, but is taken as {array}, as --array says.")
        return {array: files}
    left_out = set(others)
    return {array: [file for file in files if file not in left_out]}


def one_recorder(paths: Sequence[Path], name: str | None = None) -> list[Path]:
    """The sound files of the recorder `name`; by default of the first, in a log of several."""
    names = sorted({n for path in paths if path.is_dir() for n in open_log(path).audio if n})
    if name is not None and not names:
        names = [name]
    return next(iter(by_mooring(paths, names, name or next(iter(names), None)).values()))


@dataclass
class Logs:
    """The GPS and AIS logs that lie beside the sound in folders."""

    gps: list[Path] = field(default_factory=list)
    ais: list[Path] = field(default_factory=list)


def logs_in(paths: Sequence[Path]) -> Logs:
    """The logs of the folders among `paths`, less those with nothing in them."""
    logs = Logs()
    for found in (open_log(path) for path in paths if path.is_dir()):
        if found.manifest.get("kind") == "pair":
            raise InputError(f"{found.folder} is the log of a hydrophone pair; use pick for it")
        for files, file in (logs.gps, found.gps), (logs.ais, found.ais):
            if file and file.stat().st_size:
                files.append(file)
    return logs
