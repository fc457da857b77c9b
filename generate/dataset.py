"""Open a stored dataset."""

from typing import TYPE_CHECKING

from seaduct.acoustics import InputError
from seaduct.generate.folder import Folder, Location
from seaduct.generate.job import FORMAT_VERSION
from seaduct.generate.store import UNFINISHED, missing_chunks, root_attrs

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
    attrs = root_attrs(folder)
    ours = attrs is not None and "seaduct_version" in attrs
    if not folder.fs.exists(folder.root):
        raise InputError(f"{folder.name} does not exist")
    if not ours and UNFINISHED in folder.names():
        raise InputError(f"{folder.name} is unfinished; run the command that began it to resume")
    if attrs is None and folder.read(".zgroup") is None:
        raise InputError(f"{folder.name} is not a Zarr dataset")
    if attrs and ours:
        if attrs.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{folder.name} needs Seaduct {attrs['seaduct_version']} or newer")
        if damage := missing_chunks(folder):
            raise InputError(f"{folder.name} is damaged: {damage}")
    opened: xarray.Dataset = xarray.open_zarr(
        folder.local or folder.name, chunks=None, consolidated=ours, decode_timedelta=False
    )
    return opened
