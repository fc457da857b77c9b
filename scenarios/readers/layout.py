"""Find a table in a text: its separator, its header, and where its rows start and stop."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from seaduct.scenarios.readers.cells import GAPS, decimal_marks, is_number, is_value

SPACES = " "
HEAD, TAIL = 400_000, 20_000
"""The characters looked at, from the start and from the end."""
MAX_LINE = 20_000

COMMENT = re.compile(r"[ \t]*(?:#(?!N/A)|%|//|!)")
_TWO_NUMBERS = re.compile(r"[-+\d.]*\d\s+[-+.]?\d[-+\d.eE\s]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?|[mkc]?m|met(er|re)s?|ft|feet|[mµu]?s|sec\w*|hz|d?b(ars?)?|decibars?|psu"
    r"|pp[tm]|pss.*|°.?|deg.*|[cf%-]|celsius|utc|ms-1|\w{1,6}/[\w^³]{1,4}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its text. `start` and `stop` count characters."""

    separator: str
    decimal: str | None
    """None where no number settles it."""
    width: int
    header: list[str]
    units: list[str]
    start: int
    stop: int
    text_first: bool
    """Whether the first column holds text, which may then begin as a comment does."""
    misfit: str
    """The line above the rows, where it could be a header but has another number of cells."""


def split(line: str, separator: str) -> list[str]:
    """The cells of a line."""
    line = line[:MAX_LINE]
    if separator == SPACES:
        line = " ".join(line.split())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _used(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _pattern(lines: list[str], separator: str) -> tuple[int, tuple[int, ...], list[list[str]]]:
    """The kind of row that holds the most numbers: its score, its numeric columns, its rows."""
    rows: dict[tuple[int, tuple[int, ...]], list[list[str]]] = {}
    for line in lines:
        cells = split(line, separator)
        crammed = separator in ",\t" and any(
            _TWO_NUMBERS.fullmatch(cell) and (separator == "," or not is_number(cell))
            for cell in cells
        )
        if not crammed and (separator == SPACES or _used(cells) > 1):
            numeric = tuple(at for at, cell in enumerate(cells) if is_number(cell))
            rows.setdefault((len(cells), numeric), []).append(cells)
    scores = Counter({kind: len(found) * len(kind[1]) ** 2 for kind, found in rows.items()})
    if not scores:
        return 0, (), []
    (width, numeric), _ = scores.most_common(1)[0]
    alike = [row for kind, found in rows.items() if kind[0] == width for row in found]
    return sum(scores.values()), numeric, rows[width, numeric] + alike


def _lined_up(lines: list[str]) -> bool:
    """Whether tabs only line the columns up: their number varies, and that of cells does not."""
    rows = [line for line in lines if all(map(is_number, line.split()))]
    tabs, cells = {line.rstrip().count("\t") for line in rows}, {len(line.split()) for line in rows}
    return len(tabs) > 1 and len(cells) == 1


def _names(line: str, separator: str, width: int) -> list[str]:
    """The line's cells, if they could be the names or the units of `width` columns."""
    line = line[mark.end() :].lstrip("#%! ") if (mark := COMMENT.match(line)) else line
    ways = [split(line, separator)]
    if separator == SPACES:
        phrase = r"(?i)(?:sound )?[^\s(\[]+(?: ?[(\[][^)\]]*[)\]])?"
        ways += [re.split(r"\s{2,}|\t", line.strip()), re.findall(phrase, " ".join(line.split()))]
    elif separator == "\t":
        ways.append(re.split(r" - |\s{2,}", line.strip()))
    for cells in ways:
        fits = len(cells) == width if separator == SPACES else len(cells) >= width
        if fits and any(cells) and not any(map(is_value, cells)):
            return cells
    return []


def _header(above: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    """The names and the units among the lines above the rows, which are given nearest first."""
    for lines in [line for line in above if not COMMENT.match(line)], above:
        last, before = (_names(line, separator, width) for line in [*lines, "", ""][:2])
        filled = [cell for cell in last if cell]
        units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled)
        if units and before:
            return before, last
        if len(filled) >= min(width, 2):
            return last, []
    return [], []


def _stop(text: str, start: int, separator: str) -> int:
    """Where the rows end: before closing notes, totals and empty lines."""
    stop = len(text)
    for line in reversed(text[max(start, stop - TAIL) :].split("\n")[1:]):
        cells = split(line, separator)
        total = cells and re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", cells[0])
        prose = not cells or (not is_value(cells[0]) and (separator == SPACES or _used(cells) < 2))
        numbers = sum(map(is_number, cells))
        if not total and not (prose and 2 * numbers <= max(len(cells) - 2, 0)):
            break
        stop -= len(line) + 1
    return stop


def find_layout(text: str) -> Layout | None:
    """The layout of the table in `text`, or None if it has no row of numbers."""
    head = text[:HEAD].split("\n")
    tail = text[-TAIL:].split("\n")[len(text) > TAIL :]
    with_digits = [line for line in tail if re.search(r"\d", line)]
    sample = ([line for line in with_digits if not COMMENT.match(line)] or with_digits)[-60:]

    found = {separator: _pattern(sample, separator) for separator in ("\t", ";", "|", ",", SPACES)}
    separator = max(found, key=lambda mark: found[mark][0] / (5 if mark == SPACES else 1))
    if separator == "\t" and _lined_up(sample):
        separator = SPACES
    _, numeric, rows = found[separator]
    if not numeric:
        return None
    width = max(map(_used, rows))
    text_first = not is_value(rows[0][0]) and rows[0][0] not in GAPS

    def row(line: str) -> list[str]:
        """The line's cells, if it is as wide as a row."""
        cells = split(line, separator)
        comment = COMMENT.match(line) and (not text_first or re.match(r"\s*\W+\s", line))
        return cells if not comment and len(cells) >= width >= _used(cells) else []

    def clean(cells: list[str]) -> bool:
        values = [cells[at] for at in numeric if cells[at] not in GAPS] if cells else []
        return bool(values) and all(map(is_number, values))

    first = next((at for at, line in enumerate(head) if clean(row(line))), None)
    if first is None:
        return None
    # Rows just above the first clean one may be faulty, and must not pass for titles.
    above = [at for at in range(first) if re.search(r"\w", head[at])]
    faulty = []
    while above and (cells := split(head[above[-1]], separator)) and any(map(is_value, cells)):
        typed = len(cells) >= width and all(re.search(r"\d|^$", cells[at]) for at in numeric)
        if COMMENT.match(head[above[-1]]) or not (is_value(cells[0]) or typed):
            break
        faulty.append((above.pop(), typed and bool(row(head[first]))))
    header, units = _header([head[at] for at in above[:-30:-1]], separator, width)
    first = min([first, *(at for at, typed in faulty if header or typed)])

    misfit = head[above[-1]].strip() if above and not header else ""
    start = sum(len(line) + 1 for line in head[:first])
    near = [cell for line in head[first : first + 200] for cell in row(line)]
    marks = decimal_marks([*near, *(cell for cells in rows for cell in cells)])
    if not marks and separator in ",;" and not (separator == ";" and "." in "".join(near)):
        marks = {"." if separator == "," else ","}
    return Layout(
        separator,
        min(marks, default=None),
        max(width, _used(header)),
        header,
        units,
        start,
        _stop(text, start, separator),
        text_first,
        misfit if re.fullmatch(r"[^\d]+", misfit) and len(split(misfit, separator)) > 1 else "",
    )
