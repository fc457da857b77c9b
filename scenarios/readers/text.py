"""A user's file as text."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from seaduct.acoustics.errors import InputError, UnsupportedError

FilePath = str | os.PathLike[str]

MAX_BYTES = 2_000_000_000
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "latin_1"]
_read: ContextVar[list[Path]] = ContextVar("read")


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """A list that gains every file that is read in the block, so that none is overwritten."""
    token = _read.set([])
    try:
        yield _read.get()
    finally:
        _read.reset(token)


def path_list(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def existing(path: FilePath) -> Path:
    """`path`, if it is a file with something in it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not path.exists():
        raise InputError(f"{path} doesn't exist")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    _read.get([]).append(path)
    return path


def starts_with(path: Path, *signatures: bytes) -> bool:
    """Whether the file starts with one of `signatures`. A pipe is left unread, and doesn't."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16).startswith(signatures)


def read_text(path: FilePath, among_binary: re.Pattern[str] | None = None) -> str:
    """The file's text, with every kind of line end as a newline.

    A file of other bytes is refused, unless the pattern `among_binary` is found in it.
    """
    from charset_normalizer import from_bytes

    path = existing(path)
    if path.stat().st_size > MAX_BYTES:
        raise UnsupportedError(f"{path} is over the limit of {MAX_BYTES / 1e9:g} GB for text")
    text = str(from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=100).best())
    if text.rstrip("\0").count("\0") > max(len(text) / 500, 1) and not (
        among_binary and among_binary.search(text)
    ):
        raise InputError(f"{path} is not a text file; save a spreadsheet as CSV")
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
