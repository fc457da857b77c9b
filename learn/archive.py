"""Named arrays and a JSON header in one NumPy .npz file, which holds no pickle."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.scenarios.readers import replacing

Arrays = dict[str, NDArray[Any]]

_HEADER = "header.json"


def write_archive(path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the file whole, or not at all."""
    with replacing(path) as temporary:
        try:
            with temporary.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            with zipfile.ZipFile(temporary, "a") as archive:
                archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        except OSError as error:  # a full disk doesn't say where it is
            raise OSError(f"{path} can't be written: {error.strerror or error}") from error


def read_header(path: Path) -> dict[str, Any] | None:
    """The header, or None if the file is of another kind."""
    try:
        with zipfile.ZipFile(path) as archive:
            return dict(json.loads(archive.read(_HEADER)))
    except (zipfile.BadZipFile, IsADirectoryError, KeyError, TypeError, ValueError):
        return None


def read_arrays(path: Path) -> Arrays:
    """The arrays, checked against their checksums."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return {name: archive[name] for name in archive.files if name != _HEADER}
    except (zipfile.BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def stacked(parts: Sequence[Arrays]) -> Arrays:
    """Batches of the same arrays, joined end to end."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def nested(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays, with `prefix/` before their names."""
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `nested` put under `prefix`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): v for name, v in arrays.items() if name.startswith(start)}
