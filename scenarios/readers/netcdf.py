"""Open netCDF files, of any version."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.text import starts_with


def is_netcdf(path: Path) -> bool:
    """Whether the file starts as netCDF does."""
    return starts_with(path, b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


@contextmanager
def open_netcdf(path: Path) -> Iterator[Any]:
    """The file as a `netCDF4.Dataset`, which reads values, and so meets damage, only when asked."""
    import netCDF4

    try:
        with netCDF4.Dataset(path.resolve()) as file:
            # The classic format has no check of its own, and makes up the values past a file's end.
            if file.data_model.startswith("NETCDF3"):
                needed = sum(item.size * item.dtype.itemsize for item in file.variables.values())
                if (size := path.stat().st_size) < needed:
                    raise InputError(
                        f"{path} is cut short: it has {size:,} of over {needed:,} bytes"
                    )
            yield file
    except (OSError, RuntimeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} can't be read as netCDF: {cause}") from None
