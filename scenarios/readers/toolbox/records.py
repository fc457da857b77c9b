"""Fortran's list-directed input, as the Toolbox's files use it."""

import re

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.scenarios.readers.text import FilePath, read_text

MAX_COUNT = 10_000_000
_LARGEST = 1e100  # anything larger is no measurement, and would overflow as its unit changes

_TOKEN = re.compile(r"""\s*(?:(['"‘’])(.*?)['"‘’]|([^\s,/!]*))\s*(,?)""")
_NUMBER = re.compile(
    r"(?:(\d{1,6})\*)?([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?)", re.IGNORECASE
)


def _tokens(line: str) -> tuple[list[str], bool]:
    """A line's values, with "" for one left out between commas, and whether a slash ends them."""
    tokens, at = [], 0
    while (match := _TOKEN.match(line, at)) and (match[1] or match[3] or match[4]):
        tokens.append(match[2] if match[1] else match[3])
        at = match.end()
    return tokens, line[at:].lstrip().startswith("/")


def _numbers(tokens: list[str]) -> list[float]:
    """The numbers before the first word, with NaN for one left out. `3*0` is three zeros."""
    values = []
    for token in tokens:
        match = _NUMBER.fullmatch(token.replace("−", "-"))
        if token and not match:
            break
        value = float(match[2].lower().replace("d", "e")) if match else np.nan
        if abs(value) > _LARGEST:
            break
        values += [value] * (int(match[1] or 1) if match else 1)
        if len(values) > MAX_COUNT:
            raise UnsupportedError(f"a line repeats its values over {MAX_COUNT:,} times")
    return values


class Records:
    """A file, read a record at a time. Whatever follows a record's values is a comment."""

    def __init__(self, path: FilePath) -> None:
        self.source = str(path)
        lines = enumerate(read_text(path).split("\n"), 1)
        self._lines = [(at, line) for at, line in lines if line.strip()[:1] not in ("", "!")]
        self._next = 0

    @property
    def finished(self) -> bool:
        """Whether every line has been read."""
        return self._next >= len(self._lines)

    @property
    def where(self) -> str:
        """The file and the line last read, for a message."""
        return f"{self.source}, line {self._lines[self._next - 1][0]}"

    def peek(self, ahead: int = 0) -> list[float]:
        """The numbers that start a line not yet read."""
        lines = self._lines[self._next + ahead : self._next + ahead + 1]
        return _numbers(_tokens(lines[0][1])[0]) if lines else []

    def _line(self, what: str) -> str:
        if self.finished:
            raise InputError(f"{self.source} ends before {what}")
        self._next += 1
        return self._lines[self._next - 1][1]

    def _unexpected(self, what: str) -> InputError:
        found = self._lines[self._next - 1][1].strip()[:40]
        return InputError(f"{self.where}: expected {what}, but found {found!r}")

    def title(self) -> str:
        """A line of text."""
        line = self._line("the title").strip()
        while line.startswith("#") and not (self.finished or self.peek()):  # a note above it
            line = self._line("the title").strip()
        quoted = re.match(r"""(['"])((?:\1\1|(?!\1).)*)\1""", line)
        return quoted[2].replace(quoted[1] * 2, quoted[1]) if quoted else line.split("!")[0].strip()

    def options(self, what: str) -> tuple[str, list[float]]:
        """Option letters, padded with spaces, and the numbers after them."""
        tokens, _ = _tokens(self._line(what))
        if not tokens or not tokens[0][:1].isalpha():
            raise self._unexpected(what)
        return tokens[0].ljust(8), _numbers(tokens[1:])

    def numbers(self, what: str, least: int = 1) -> list[float]:
        """The numbers on a line, of which the first `least` must be there."""
        values = _numbers(_tokens(self._line(what))[0])
        if len(values) < least or not np.isfinite(values[:least]).all():
            raise self._unexpected(what)
        return values

    def count(self, what: str) -> int:
        """The number of things that follow."""
        count = self.numbers(f"the number of {what}")[0]
        if count < 1 or not count.is_integer():
            raise self._unexpected(f"the number of {what}")
        if count > MAX_COUNT:
            raise UnsupportedError(f"{self.where}: the limit is {MAX_COUNT:,} {what}")
        return int(count)

    def vector(self, what: str, count: int | None = None) -> Floats:
        """A count and that many values, over any lines. Two values and a slash are its ends."""
        count = count or self.count(what)
        values: list[float] = []
        while len(values) < count:
            tokens, slash = _tokens(self._line(f"all {count} {what}"))
            found = _numbers(tokens)[: count - len(values)]
            values += found
            if slash and 0 < len(values) < min(3, count):
                return np.linspace(values[0], values[-1], count)
            if (slash and len(values) < count) or not found or not np.isfinite(found).all():
                raise self._unexpected(f"{count} {what}")
        return np.array(values)
