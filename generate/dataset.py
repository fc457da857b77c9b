"""Open a stored dataset."""

import warnings
from typing import TYPE_CHECKING

from seaduct.acoustics import InputError
from seaduct.generate.folder import Folder, Location
from seaduct.generate.job import FORMAT_VERSION
from seaduct.generate.manifest import METADATA, damage, sealed_attrs
from seaduct.generate.store import UNFINISHED

if TYPE_CHECKING:
    import xarray


def open_dataset(dataset: "Location | xarray.Dataset") -> "xarray.Dataset":
    """The dataset at a path or an fsspec URL, read lazily. One that isn't whole is refused.

    A Dataset is returned as it is, so that a function can take either.
    """
    import xarray

    if isinstance(dataset, xarray.Dataset):
        return dataset
    folder = Folder(dataset)
    if not folder.fs.exists(folder.root):
        raise InputError(f"{folder.name} does not exist")
    if (attrs := sealed_attrs(folder)) is None:
        if UNFINISHED in folder.names():
            raise InputError(f"{folder.name} is unfinished; run its command again to resume")
        if not (folder.read(METADATA) or folder.read(".zgroup")):
            raise InputError(f"{folder.name} is not a Zarr dataset")
    elif attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder.name} has format {attrs['format_version']}; upgrade Seaduct")
    elif fault := damage(folder):
        raise InputError(f"{folder.name} is damaged: {fault}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Failed to open Zarr store with consolidated metadata")
        try:
            opened: xarray.Dataset = xarray.open_zarr(
                folder.local or folder.name, chunks=None, decode_timedelta=False
            )
        except (ValueError, KeyError, TypeError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(f"{folder.name} is damaged, or no xarray dataset: {cause}") from None
    return opened
