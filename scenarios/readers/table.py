"""Delimited text tables, as people and spreadsheets save them."""

import difflib
import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.scenarios.readers.cells import FORMULA_STARTS, GAPS, decimal_marks, to_number
from seaduct.scenarios.readers.layout import COMMENT, HEAD, SPACES, find_layout, header_only, split
from seaduct.scenarios.readers.text import FilePath, read_text
from seaduct.scenarios.readers.times import Times, to_times

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 2000
_LONGEST_LABEL = 200
_NAME_AND_UNIT = re.compile(r"(.*?)\s*(?:(?:[(\[].*)?[(\[]([^)\]]*)[)\]].*|;(.*))?", re.DOTALL)
_DATE_SPACE_TIME = re.compile(r'(?<!\S)(\d+[-/.]\w+[-/.]\d+) +(\d\d?:\d\d[^\s"]*)(?!\S)')


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def name_and_unit(label: str) -> tuple[str, str]:
    """`Depth (m)` as `Depth` and `m`."""
    match = _NAME_AND_UNIT.fullmatch(label.strip()[:_LONGEST_LABEL])
    assert match
    return match[1], (match[2] or match[3] or "").strip()


class Table:
    """The columns of a text table. A name matches in any letter case, spacing or unit.

    `names` are the columns' names without their units, and are empty where there is no header.
    `preamble` is the text above the rows.
    """

    def __init__(
        self,
        text: str,
        source: str,
        names: Sequence[str] | None = None,
        first_line: int = 1,
        empty: bool = False,
    ) -> None:
        layout = (header_only(text) if empty else None) or find_layout(text)
        if layout and layout.separator == SPACES and _DATE_SPACE_TIME.search(text[:HEAD]):
            joined = _DATE_SPACE_TIME.sub(r'"\1 \2"', text)
            named = layout.header or len(names or ()) == layout.width
            if not named and (other := find_layout(joined)):
                text, layout = joined, other
        if layout is None:
            raise InputError(f"{source} has no rows of numbers")
        if layout.width > MAX_COLUMNS:
            raise UnsupportedError(f"{source} has over the limit of {MAX_COLUMNS:,} columns")
        self.source, self.width, self._layout = source, layout.width, layout
        self.preamble = text[: layout.start]
        self._first_line = first_line + self.preamble.count("\n")
        self._body = self._without_notes(text[layout.start : layout.stop])

        if names is not None and len(names) > self.width:
            raise InputError(f"{source} has {self.width} columns, but {len(names)} were named")
        labels = [name_and_unit(label) for label in (layout.header if names is None else names)]
        labels = labels[: self.width]
        below = [cell.strip("()[] ") for cell in layout.units] + [""] * self.width
        self.names = [name for name, _ in labels]
        self.units = [unit or below[at] for at, (_, unit) in enumerate(labels)]

        frame = self._parse(na_values=list(GAPS), decimal=layout.decimal or ".")
        filled = frame.notna().to_numpy()
        self._rows = np.flatnonzero(filled.any(axis=1))
        self._frame = frame
        self._check_widths(filled[self._rows])

    def __len__(self) -> int:
        return self._rows.size

    def __contains__(self, name: str) -> bool:
        return _key(name) in map(_key, self.names)

    def where(self, row: int) -> str:
        """The file and line of a row, for a message."""
        return f"{self.source}, line {self._first_line + self._rows[row]}"

    def require(self, *names: str) -> None:
        """Raise one error that lists the columns that are missing."""
        missing = [name for name in names if name not in self]
        if not missing:
            return
        if self.names:
            spare = {_key(name): name for name in self.names if _key(name) not in map(_key, names)}
            near = difflib.get_close_matches(_key(missing[0]), spare, 1, 0.75)
            listed = textwrap.shorten(", ".join(self.names), 400, placeholder=" …")
            hint = f"is {spare[near[0]][:40]!r} misspelt?" if near else f"it has {listed}"
        else:
            hint = self.no_header
        raise InputError(f"{self.source} has no column {', '.join(missing)}; {hint}")

    @property
    def no_header(self) -> str:
        """Why the columns have no names."""
        if misfit := self._layout.misfit:
            return f"its rows have {self.width} cells, which doesn't fit the line {misfit[:60]!r}"
        return "it has no header"

    def unit(self, column: str | int) -> str:
        """The unit that the header gives a column, or an empty string."""
        return self.units[self._index(column)]

    def numbers(self, column: str | int, faulty: Mask | None = None) -> Floats:
        """A column as floats, with NaN for gaps.

        A cell that is no number is an error, unless `faulty` is given: then it is NaN, and its row
        is set there.
        """
        at = self._index(column)
        if self._frame[at].dtype.kind in "if":
            values = self._frame[at].to_numpy(np.float64)[self._rows]
            if not np.isinf(values).any():
                return values
        cells = self.text(at)
        label = self.names[at][:40] if at < len(self.names) else f"column {at + 1}"
        decimal = min(decimal_marks(cells), default=self._layout.decimal)
        values = np.empty(cells.size)
        for row, cell in enumerate(cells):
            try:
                values[row] = to_number(cell, decimal or ".")
            except ValueError:
                if faulty is not None:
                    values[row], faulty[row] = np.nan, True
                    continue
                raise InputError(
                    f"{self.where(row)}: {label} is {cell[:40]!r}, which is not a number"
                ) from None
            if decimal is None and "," in cell:
                raise InputError(
                    f"{self.where(row)}: the comma in {cell[:40]!r} may mark decimals or "
                    "thousands; write it with a decimal point"
                )
        return values

    def text(self, column: str | int) -> NDArray[np.object_]:
        """A column as it was typed, less the spaces around each cell."""
        at = self._index(column)
        cells = self._frame[at].to_numpy(object)[self._rows]
        if set(map(type, cells)) != {str}:
            cells = self._typed[at].to_numpy(object)[self._rows]
        if "'" not in self._body:
            return np.fromiter(map(str.strip, cells), object, cells.size)
        guards = tuple("'" + start for start in FORMULA_STARTS)
        return np.array([c[1:] if c.startswith(guards) else c.strip() for c in cells], dtype=object)

    def times(
        self, column: str | int, day_first: bool = False, faulty: Mask | None = None
    ) -> Times:
        """A column as UTC datetime64[ns], with NaT for gaps. Clock times use the `date` column.

        `day_first` and `faulty` are as for `to_times`.
        """
        cells = self.text(column)
        if "date" in self and re.match(r"\d\d?:", next(filter(None, cells), "")):
            cells = np.where(cells == "", "", self.text("date") + " " + cells)
        return to_times(cells, self.where, day_first, faulty)

    def _index(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        self.require(column)
        found = [at for at, name in enumerate(self.names) if _key(name) == _key(column)]
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {column}")
        return found[0]

    def _without_notes(self, body: str) -> str:
        """The rows, with comments and repeats of the header made empty lines."""
        layout = self._layout
        if any(mark in body for mark in "#%/!"):
            spaced = r"[ \t]" if layout.text_first else ""
            body = re.sub(rf"(?m)^{COMMENT.pattern}{spaced}.*$", "", body)
            if layout.separator == SPACES:
                body = re.sub(r"(?m)(?<=\d)[ \t]+[#%!] .*$", "", body)
        for line in self.preamble.split("\n"):
            if line and split(line, layout.separator) in (layout.header, layout.units):
                body = body.replace(f"\n{line}\n", "\n\n")
        return body

    @cached_property
    def _typed(self) -> "pd.DataFrame":
        return self._parse(dtype=object, na_filter=False)

    def _parse(self, **options: Any) -> "pd.DataFrame":
        """Every line as a row, with one more column that catches a cell too many."""
        import pandas as pd

        separator = self._layout.separator
        try:
            with warnings.catch_warnings(action="ignore"):
                frame: pd.DataFrame = pd.read_csv(
                    io.BytesIO(self._body.encode()),
                    sep=r"\s+" if separator == SPACES else separator,
                    names=range(self.width + self._spare),
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    **options,
                )
        except pd.errors.ParserError as error:
            number = re.search(r"(line|row) (\d+)", str(error))
            line = self._first_line + (int(number[2]) - (number[1] == "line") if number else 0)
            cause = "a quote is never closed" if "EOF" in str(error) else self._too_many
            raise InputError(f"{self.source}, line {line}: {cause}") from None
        return frame

    @property
    def _spare(self) -> int:
        first = split(self._body[:HEAD].partition("\n")[0], self._layout.separator)
        return min(max(len(first) - self.width, 1), MAX_COLUMNS)

    @property
    def _too_many(self) -> str:
        hint = " (a decimal comma needs quotes)" if self._layout.separator == "," else ""
        return f"the row has more cells than the table's {self.width}{hint}"

    def _check_widths(self, filled: Mask) -> None:
        """Refuse a row whose cells may have slid into the wrong columns."""
        for row in np.flatnonzero(filled[:, self.width :].any(axis=1)).tolist():
            raise InputError(f"{self.where(row)}: {self._too_many}")
        short = np.flatnonzero(~filled[:-1, self.width - 1])
        if self._layout.separator == SPACES and self.width > 2 and short.size:
            for row in short[self._typed[self.width - 1].to_numpy()[self._rows[short]] == ""]:
                raise InputError(
                    f"{self.where(row)}: the row has fewer than {self.width} cells, and spaces "
                    "don't show which is missing; write NaN for it"
                )


def read_table(path: FilePath, names: Sequence[str] | None = None, empty: bool = False) -> Table:
    """Read a table separated by commas, semicolons, tabs, bars or spaces.

    It may have title lines, comments, empty rows, a row of units and decimal commas. `names`
    names the first columns, in place of any header. With `empty`, a header alone is a table of no
    rows.
    """
    return Table(read_text(path), str(path), names, empty=empty)
