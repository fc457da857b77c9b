"""Open a stored dataset."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.conventions import from_arrays
from seaduct.generate.folder import Folder, Location
from seaduct.generate.job import FORMAT_VERSION
from seaduct.generate.manifest import METADATA, faults, sealed_attrs
from seaduct.generate.store import UNFINISHED
from seaduct.scenarios.readers.netcdf import is_netcdf
from seaduct.scenarios.readers.text import starts_with

if TYPE_CHECKING:
    import xarray

_DAMAGE = ValueError, KeyError, TypeError, RuntimeError, EOFError, BadZipFile, zlib.error
"""What NumPy, xarray, Zarr and their codecs raise on files that they can't decode."""


def open_dataset(dataset: "Location | xarray.Dataset") -> "xarray.Dataset":
    """The dataset at a path or an fsspec URL. One that isn't whole is refused.

    It is a Zarr store or a netCDF file, which are read lazily, or a NumPy .npz file. A Dataset is
    returned as it is, so that a function can take either.
    """
    import xarray

    if isinstance(dataset, xarray.Dataset):
        return dataset
    folder = Folder(dataset)
    if not folder.fs.exists(folder.root):
        raise InputError(f"{folder.name} does not exist")
    with decoding(folder.name):
        if folder.local and folder.local.is_file():
            return _open_file(folder.local, folder.name)
        return _open_store(folder)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn a failure to decode a dataset, such as a wrong checksum, into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name} is damaged, or no dataset: {cause}") from None


def _open_file(path: Path, name: str) -> "xarray.Dataset":
    import xarray

    if is_netcdf(path):
        return xarray.open_dataset(
            path, engine="netcdf4", auto_complex=True, cache=False, decode_timedelta=False
        )
    if not starts_with(path, b"PK"):
        raise InputError(f"{name} is not a Zarr store, a netCDF file or a NumPy .npz file")
    with np.load(path, allow_pickle=False) as file:
        arrays = {key: value for key, value in file.items() if isinstance(value, np.ndarray)}
    return from_arrays(arrays, name)


def _open_store(folder: Folder) -> "xarray.Dataset":
    import xarray

    if (attrs := sealed_attrs(folder)) is None:
        if UNFINISHED in folder.names():
            raise InputError(f"{folder.name} is unfinished; run its command again to resume")
        if not (folder.read(METADATA) or folder.read(".zgroup")):
            raise InputError(f"{folder.name} is not a Zarr dataset")
    elif attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder.name} has format {attrs['format_version']}; upgrade Seaduct")
    elif fault := next(faults(folder), None):
        raise InputError(f"{folder.name} is damaged: {fault.cause}; its command mends it")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Failed to open Zarr store with consolidated metadata")
        opened: xarray.Dataset = xarray.open_zarr(
            folder.local or folder.name, chunks=None, decode_timedelta=False
        )
    return opened
