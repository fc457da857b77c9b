"""Open netCDF files, of any version."""

from pathlib import Path
from typing import Any

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.text import starts_with


def is_netcdf(path: Path) -> bool:
    """Whether the file starts as netCDF does."""
    return starts_with(path, b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def open_netcdf(path: Path) -> Any:
    """The file as a `netCDF4.Dataset`, which reads values only as they are asked for."""
    import netCDF4

    try:
        return netCDF4.Dataset(path.resolve())
    except OSError as error:
        raise InputError(f"{path} can't be read as netCDF: {error.strerror}") from None
