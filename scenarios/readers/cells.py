"""What the text of a cell means, as people and spreadsheets type it: a gap, a number or a time."""

import re
from collections.abc import Iterable

GAPS = frozenset(
    spelling
    for word in ("", "-", "--", "NaN", "NaT", "NA", "N/A", "#N/A", "Null", "None")
    for spelling in (word, word.lower(), word.upper())
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_SPACERS = "[ '’\u00a0\u202f\u2009]"
_SIGN = "[-+−]?"
_PLAIN = rf"{_SIGN}(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][-+]?\d+)?"
_GROUPED = {
    ".": re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?:(?:,|{_SPACERS})\d{{3}})+(?:\.\d*)?"),
    ",": re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?:(?:\.|{_SPACERS})\d{{3}})+(?:,\d*)?"),
}
_NUMBER = re.compile("|".join([_PLAIN, *(pattern.pattern for pattern in _GROUPED.values())]))
_TIME = re.compile(r"\d+([-/.])\w+\1\d+|.*\d:\d\d")
_MINUTES = r"""[\d.,\s'′"″]{2,20}"""
_ANGLE = re.compile(
    rf"[-+]?\d+°{_MINUTES}|[NSEW] ?\d{{1,3}}[ .°]{_MINUTES}|\d+°?{_MINUTES}°?[NSEW]"
)
_TO_PYTHON = str.maketrans("−dD,", "-ee.")


def is_number(cell: str) -> bool:
    """Whether the cell is a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_figure(cell: str) -> bool:
    """Whether the cell is a number, or a latitude or longitude such as 32°42.41'N."""
    return is_number(cell) or (len(cell) < 30 and _ANGLE.fullmatch(cell) is not None)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a date or a time."""
    return is_number(cell) or _TIME.match(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 1,5 proves the comma, and 1,500 proves nothing."""
    marks = set()
    for cell in cells:
        for mark, other in (".,", ",."):
            last = cell.rfind(mark) > cell.rfind(other)
            if last and mark not in marks and is_number(cell):
                marks |= set() if _GROUPED[other].fullmatch(cell) else {mark}
    return marks


def to_number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN for a gap. Raises ValueError for anything else."""
    if cell in GAPS:
        return float("nan")
    if _GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-−\d{decimal}]", "", cell)
    elif not is_number(cell):
        raise ValueError(cell)
    return float(cell.translate(_TO_PYTHON))
