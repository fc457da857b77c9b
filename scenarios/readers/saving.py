"""Write results so that nothing is lost: whole or not at all, and never over an input."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.cells import FORMULA_STARTS, is_number
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 50_000
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def check_output(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Path:
    """`path`, unless it is a folder, one of `inputs`, or inside one of them."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"the output {path} is a folder; name a file")
    for source in (Path(name) for name in inputs if name is not None and Path(name).exists()):
        if path.exists() and path.samefile(source):
            raise InputError(f"the output {path} is also an input; choose another name")
        if source.resolve() in path.resolve().parents:
            raise InputError(f"the output {path} is inside the input {source}; put it elsewhere")
    return path


def check_outputs(outputs: Iterable[FilePath | None], inputs: Sequence[FilePath | None]) -> None:
    """Raise if an output would be written over an input or over another output."""
    paths = [check_output(path, inputs).resolve() for path in outputs if path is not None]
    if len(set(paths)) < len(paths):
        raise InputError(f"two outputs are named {max(paths, key=paths.count).name}")


@contextmanager
def replacing(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Iterator[Path]:
    """A temporary path to write, which takes the place of `path` if the block succeeds."""
    path = check_output(path, inputs)
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"can't write in {path.parent}")
    temporary = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _text(value: object) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    cell = "" if value is None or value != value else str(value)
    if cell.lstrip(" ").startswith(FORMULA_STARTS) and not is_number(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _cells(values: NDArray[Any]) -> tuple[str, list[Any]]:
    """A format, and the values to put through it."""
    if values.dtype.kind in "iu":
        return "%d", values.tolist()
    if values.dtype.kind == "f":
        form = "%.7g" if values.dtype.itemsize < 8 else "%.10g"
        if values.dtype.itemsize == 8 and (np.abs(values) >= 1e8).any():
            form = "%.15g"
        if not np.isnan(values).any():
            return form, values.tolist()
        return "%s", [form % value if value == value else "" for value in values.tolist()]
    if values.dtype.kind == "M":
        text = np.datetime_as_string(values, timezone="UTC")
        return "%s", np.where(np.isnat(values), "", text).tolist()
    cells = values.tolist()
    safe = {(type(cell), cell): "" for cell in cells}
    safe = {key: _text(key[1]) for key in safe}
    return "%s", [safe[type(cell), cell] for cell in cells]


def _array(column: Any) -> NDArray[Any]:
    """A column as an array, with times in UTC and in the coarsest unit that holds them."""
    zoned = getattr(getattr(column, "dtype", None), "tz", None) is not None
    values = np.asarray(column, dtype="datetime64[ns]" if zoned else None)
    if values.dtype.kind == "M":
        for unit in "s", "ms", "us":
            coarse = values.astype(f"datetime64[{unit}]")
            if np.array_equal(coarse, values, equal_nan=True):
                return coarse
    return values


def write_table(
    path: FilePath,
    columns: "Mapping[str, Any] | pd.DataFrame",
    inputs: Iterable[FilePath | None] = (),
) -> None:
    """Write columns as a UTF-8 CSV file, never over one of `inputs`.

    NaN is an empty cell and times are ISO 8601. Text that a spreadsheet would run as a formula
    gets a leading apostrophe, which `read_table` takes off again.
    """
    arrays = [_array(column) for _, column in columns.items()]
    with replacing(path, inputs) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.write(",".join(map(_text, columns)) + "\n")
        for start in range(0, max(map(len, arrays), default=0), _BLOCK):
            forms, cells = zip(*(_cells(a[start : start + _BLOCK]) for a in arrays), strict=True)
            file.writelines(map((",".join(forms) + "\n").__mod__, zip(*cells, strict=True)))
