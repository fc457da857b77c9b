"""Find a table in a text: its separator, its header, and where its rows start and stop."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from seaduct.scenarios.readers.cells import GAPS, decimal_marks, is_figure, is_number, is_value

SPACES = " "
HEAD, TAIL = 400_000, 20_000
"""The characters looked at, from the start and from the end."""
MAX_LINE = 20_000

COMMENT = re.compile(r"[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|%|//|!)")
_QUOTED = re.compile(r'(?<![^,;\t\n])"[^"]{0,1000}"(?![^,;\t\n])')
_WORD = re.compile(r"(?!inf)[^\W\d]{3}", re.IGNORECASE)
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
            numeric = tuple(at for at, cell in enumerate(cells) if is_figure(cell))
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
    if separator == ",":  # a comma in brackets, as in "Temperature (ITS-90, deg C)"
        line = re.sub(r"[(\[][^()\[\]]*[)\]]", lambda part: part[0].replace(",", " "), line)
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


@dataclass(frozen=True)
class _Rows:
    """What the table's rows look like."""

    separator: str
    numeric: tuple[int, ...]
    examples: list[list[str]]

    @cached_property
    def width(self) -> int:
        return max(map(_used, self.examples))

    @cached_property
    def text_first(self) -> bool:
        return not is_value(self.examples[0][0]) and self.examples[0][0] not in GAPS

    def cells(self, line: str) -> list[str]:
        """The line's cells, if it is as wide as a row and is no comment."""
        cells = split(line, self.separator)
        comment = COMMENT.match(line) and (not self.text_first or re.match(r"\s*\W+\s", line))
        fits = len(cells) >= self.width and _used(cells) <= len(self.examples[0])
        return cells if fits and not comment else []

    def clean(self, line: str) -> bool:
        """Whether the line is a row with numbers, and nothing but gaps, where rows have them."""
        cells = self.cells(line)
        values = [cells[at] for at in self.numeric if cells[at] not in GAPS] if cells else []
        return bool(values) and all(map(is_figure, values))

    def mistyped(self, line: str) -> bool:
        """Whether the line has digits or gaps wherever rows have numbers."""
        cells = split(line, self.separator)
        return len(cells) >= self.width and all(
            cells[at] in GAPS or re.search(r"\d", cells[at]) for at in self.numeric
        )

    def possible(self, line: str) -> bool:
        """Whether the line would be a row, if there were a header above it."""
        cells = split(line, self.separator)
        if COMMENT.match(line) or not (any(map(is_value, cells)) or set(cells) <= GAPS):
            return False
        wide = self.width > 2 and self.separator != SPACES and bool(self.cells(line))
        return wide or self.mistyped(line) or (len(cells) > 1 and not _WORD.match(cells[0]))


def _rows(lines: list[str]) -> _Rows | None:
    """The separator that finds the most numbers in the last of these lines, and their rows."""
    lines = [line for line in lines if re.search(r"\d", line)]
    lines = ([line for line in lines if not COMMENT.match(line)] or lines)[-60:]
    found = {separator: _pattern(lines, separator) for separator in ("\t", ";", "|", ",", SPACES)}
    separator = max(found, key=lambda mark: found[mark][0] / (5 if mark == SPACES else 1))
    if separator == "\t" and _lined_up(lines):
        separator = SPACES
    score, numeric, examples = found[separator]
    return _Rows(separator, numeric, examples) if score else None


def _decimal(cells: list[str], separator: str) -> str | None:
    """The decimal mark: as the numbers prove it, or else as is usual with the separator."""
    if marks := decimal_marks(cells):
        return min(marks)
    if separator == ";":
        return None if "." in "".join(cells) else ","
    return "." if separator == "," else None


def _lines(text: str) -> list[str]:
    """The lines, with a space for each line break inside a quoted cell."""
    return _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text).split("\n")


def header_only(text: str) -> Layout | None:
    """The layout of a text that is one line of names, or else None."""
    lines = [line for line in text[:HEAD].split("\n") if re.search(r"\w", line)]
    if len(lines) != 1:
        return None
    separator = next((mark for mark in "\t;|," if mark in lines[0]), SPACES)
    header = _names(lines[0], separator, len(split(lines[0], separator)))
    if len(header) < 2:
        return None
    return Layout(separator, ".", _used(header), header, [], len(text), len(text), False, "")


def find_layout(text: str) -> Layout | None:
    """The layout of the table in `text`, or None if it has no row of numbers."""
    head = _lines(text[:HEAD])
    rows = _rows(_lines(text[-TAIL:])[len(text) > TAIL :]) or _rows(head[:200])
    first = next((at for at, line in enumerate(head) if rows and rows.clean(line)), None)
    if rows is None or first is None:
        return None

    # Rows just above the first clean one may be faulty, and must not pass for titles.
    above, doubtful = [at for at in range(first) if re.search(r"\w", head[at])], []
    while above and rows.possible(head[above[-1]]):
        doubtful.append(above.pop())
    header, units = _header([head[at] for at in above[:-30:-1]], rows.separator, rows.width)
    if not header:
        doubtful = [at for at in doubtful if rows.mistyped(head[at]) and not _WORD.match(head[at])]
    first = min([first, *doubtful])

    misfit = head[above[-1]].strip() if above and not header else ""
    start = sum(len(line) + 1 for line in head[:first])
    near = [*map(rows.cells, head[first : first + 200]), *rows.examples]
    return Layout(
        rows.separator,
        _decimal([cell for cells in near for cell in cells], rows.separator),
        max(rows.width, _used(header)),
        header,
        units,
        start,
        _stop(text, start, rows.separator),
        rows.text_first,
        misfit if re.fullmatch(r"\D+", misfit) and len(split(misfit, rows.separator)) > 1 else "",
    )
