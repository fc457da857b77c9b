"""Arrays to the files of a Zarr v3 store, as bytes: the caller decides when each appears."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import Crc32cCodec
from zarr.errors import UnstableSpecificationWarning, ZarrUserWarning
from zarr.storage import MemoryStore

from seaduct.generate.job import Job, Variable
from seaduct.generate.manifest import MANIFEST


@contextmanager
def _as_xarray_does() -> Iterator[None]:
    """Silence Zarr's notes that fixed-width text and consolidated metadata extend its standard."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ZarrUserWarning)
        warnings.simplefilter("ignore", UnstableSpecificationWarning)
        yield


class Encoder:
    """Lays out a job's arrays in memory, and hands over each file once.

    Chunks aren't compressed, which doesn't pay on spectra. Each ends in a checksum that Zarr
    verifies as it reads, and a lost one reads as NaN, not as zeros.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._files: dict[str, Any] = {}
        self._store = MemoryStore(self._files)
        self._group = zarr.create_group(self._store, zarr_format=3)
        self._arrays: dict[str, Any] = {}

    def chunk(self, name: str, start: int, values: NDArray[Any], rows: int) -> tuple[str, bytes]:
        """The file that holds `values` from row `start`, in an array of `rows` to a chunk."""
        self.declare(name, values, rows)
        if values.dtype.kind == "M":
            values = values.astype("datetime64[ns]").view(np.int64)
        self._arrays[name][start : start + len(values)] = values
        key = "/".join([name, "c", str(start // rows), *"0" * (values.ndim - 1)])
        return key, self._files.pop(key).to_bytes()

    @_as_xarray_does()
    def declare(self, name: str, like: NDArray[Any], rows: int) -> None:
        """Lay out an array whose rows are like those of `like`, unless that is done."""
        if name in self._arrays:
            return
        job = self._job
        whole = name in job.coordinates
        variable = job.variables.get(name, Variable((name if whole else job.dim,)))
        attrs = dict(variable.attrs)
        dtype: Any = like.dtype
        if dtype.kind == "M":
            dtype = np.int64
            attrs |= {"units": "nanoseconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        beside = [
            other
            for other in job.coordinates
            if other in job.variables
            and other not in job.variables[other].dims
            and set(job.variables[other].dims) <= set(variable.dims)
        ]
        if beside and not whole:
            attrs["coordinates"] = " ".join(beside)
        self._arrays[name] = self._group.create_array(
            name,
            shape=(len(like) if whole else job.size, *like.shape[1:]),
            chunks=(rows, *like.shape[1:]),
            dtype=dtype,
            fill_value=np.nan if like.dtype.kind in "fc" else None,
            compressors=Crc32cCodec(),
            dimension_names=variable.dims,
            attributes=attrs,
            config={"write_empty_chunks": True},
        )

    @_as_xarray_does()
    def metadata(self, attrs: dict[str, Any]) -> dict[str, bytes]:
        """The files that make the chunks readable, by name."""
        self._group.update_attributes(attrs)
        counts = {name: array.nchunks for name, array in sorted(self._arrays.items())}
        self._group.create_group(MANIFEST, attributes={"chunks": counts})
        zarr.consolidate_metadata(self._store)
        return {key: content.to_bytes() for key, content in self._files.items()}
