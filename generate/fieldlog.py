"""The log folder: audio, GPS, AIS and hydrophone depths."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from seaduct.acoustics.errors import InputError
from seaduct.generate.appending import AudioWriter, DepthWriter, Encoding, TextWriter
from seaduct.scenarios.readers import replacing
from seaduct.scenarios.readers.text import FilePath

FORMAT_VERSION = 1
MANIFEST, GPS, DEPTHS, AIS = "log.json", "gps.nmea", "depths.csv", "ais.nmea"
PAIR = "pair"

Kind = Literal["pair", "array"]

_FILE_SECONDS = 600
_LOCK = ".lock"
_STAMPED = re.compile(r"(.+)_\d{8}T\d{6}\.\d{6}Z")


def audio_stem(name: str) -> str:
    """What a recorder's files start with: its name, without what a file's name can't hold."""
    return re.sub(r"[^\w.-]", "-", name).lstrip(".") or "-"


class LogWriter:
    """A log folder, open for writing by one program at a time.

    The folder must be new or empty, or with `resume` a log of the same `kind`, which is carried
    on. `details` go into a new log's manifest. `sync` also forces writes onto the disk twice a
    second, against a power cut. `gps` and `ais` take NMEA sentences, and `depths` takes rows.
    """

    def __init__(
        self,
        folder: FilePath,
        kind: Kind,
        details: Mapping[str, Any] | None = None,
        *,
        resume: bool = False,
        sync: bool = False,
    ) -> None:
        from filelock import FileLock, Timeout

        self.folder, self._sync = Path(folder), sync
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{folder} is a file; name a folder for the log")
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.folder / MANIFEST
        if resume and manifest.exists():
            if (found := _manifest(self.folder)["kind"]) != kind:
                raise InputError(f"{folder} is a log of kind {found}, not {kind}; name another")
        elif any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise InputError(f"{folder} holds other files; name a new or empty folder for the log")
        self._lock = FileLock(self.folder / _LOCK, blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another program is recording to {folder}") from None
        if not manifest.exists():
            content = {"format_version": FORMAT_VERSION, "kind": kind, **(details or {})}
            with replacing(manifest) as draft:
                draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
        self.gps = TextWriter(self.folder / GPS, sync)
        self.ais = TextWriter(self.folder / AIS, sync)
        self.depths = DepthWriter(self.folder / DEPTHS, sync)
        self._audio: list[AudioWriter] = []

    def audio(
        self,
        name: str,
        rate: int,
        channels: int,
        encoding: Encoding = "PCM_24",
        file_seconds: int = _FILE_SECONDS,
    ) -> AudioWriter:
        """A writer for the recorder `name`, which is "pair" or a mooring, at `rate` (Hz)."""
        prefix = self.folder / audio_stem(name)
        self._audio.append(AudioWriter(prefix, rate, channels, encoding, file_seconds, self._sync))
        return self._audio[-1]

    def close(self) -> None:
        """Close every file, and free the folder."""
        writers: list[TextWriter | DepthWriter | AudioWriter] = [*self._audio, self.depths]
        for writer in (*writers, self.gps, self.ais):
            writer.close()
        self._lock.release()
        with suppress(OSError):
            (self.folder / _LOCK).unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


@dataclass(frozen=True)
class Log:
    """What a folder holds. `manifest` is empty if it has no log.json.

    `audio` has each recorder's files in order, by `audio_stem` of its name; those with other
    names are under "". `gps`, `depths` and `ais` are None where there is no such file.
    """

    folder: Path
    manifest: dict[str, Any]
    audio: dict[str, list[Path]]
    gps: Path | None
    depths: Path | None
    ais: Path | None


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        content = dict(json.loads(path.read_bytes()))
        version, _ = int(content["format_version"]), content["kind"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged; the folder can be read without it") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} is a log of version {version}, which needs a newer Seaduct")
    return content


def _named(folder: Path, pattern: str) -> list[Path]:
    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(p for p in paths if re.fullmatch(pattern, p.name, re.IGNORECASE) and p.is_file())


def _one(folder: Path, name: str, pattern: str) -> Path | None:
    """The file of that `name`, or else the only one that matches `pattern`."""
    found = _named(folder, re.escape(name)) or _named(folder, pattern)
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:4])
        raise InputError(f"{folder} has several files that may be its {name}: {names}")
    return found[0] if found else None


def depth_log(folder: Path) -> Path | None:
    """A folder's log of the hydrophones' depths: a table with "depth" in its name."""
    return _one(folder, DEPTHS, r".*depth.*\.(csv|txt|tsv)")


def open_log(folder: FilePath) -> Log:
    """Find the files of a log, or of any folder that holds audio with a track and a depth log.

    A link that leads out of the folder is refused.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    sounds, manifest = _named(folder, r".*\.(wav|flac|rf64)"), _named(folder, re.escape(MANIFEST))
    tables = (
        _one(folder, GPS, r"(?!ais|depth).*\.(nmea|gpx)|(.*[-_ ])?(gps|track).*\.(csv|txt|log)"),
        depth_log(folder),
        _one(folder, AIS, r"ais.*\.(nmea|csv|txt|log)|.*\.aivdm"),
    )
    for path in filter(None, [*sounds, *manifest, *tables]):
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path} is a link that leads out of {folder}; copy the file in")
    audio: dict[str, list[Path]] = {}
    for path in sounds:
        stamped = _STAMPED.fullmatch(path.stem)
        audio.setdefault(stamped[1] if stamped else "", []).append(path)
    return Log(folder, _manifest(folder) if manifest else {}, audio, *tables)
