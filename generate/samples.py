"""Read the samples of a vertical array's dataset, stored or in memory, checked and in batches."""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Floats, Indices, Mask, vector
from seaduct.generate.conventions import DIMS, MAX_SAMPLE_VALUES, conformed
from seaduct.generate.dataset import decoding, open_dataset
from seaduct.generate.folder import Location
from seaduct.scenarios.readers.times import Times, to_times

if TYPE_CHECKING:
    import xarray

log = logging.getLogger(__name__)

DatasetLike: TypeAlias = "Location | xarray.Dataset | ArraySamples"
Datasets: TypeAlias = "DatasetLike | Sequence[DatasetLike]"

_BATCH_VALUES = 2_000_000
_LONG_CHUNK, _MOST_HELD = 1000, 1e9  # samples, and bytes
_SAME_DEPTH = 0.05  # metres
_SAME_FREQUENCY = 1e-3  # as a share of the frequency


class Batch(NamedTuple):
    """Some samples. `pressure` is finite, and zero at dead elements."""

    rows: Indices
    pressure: NDArray[np.complex64]  # (sample, snapshot, frequency, element)
    dead: Mask  # (sample, element)
    clipped: Mask  # (sample, element)


class ArraySamples:
    """An array's dataset, of which only `pressure`, `frequency` and `depth` are required.

    The dimensions of `pressure` may be in any order, and `sample` or `snapshot` may be absent.
    Frequencies and elements keep the dataset's order. Nothing large is read until asked for.
    """

    def __init__(self, dataset: "Location | xarray.Dataset") -> None:
        self.path: str | None = path_of(dataset)
        self.name = self.path or "the dataset"
        self.dataset = data = conformed(open_dataset(dataset), self.name)
        self._pressure = self._checked_pressure()
        self.size, self.snapshots = (int(data.sizes.get(dim, 1)) for dim in DIMS[:2])
        self.frequency = self._coordinate("frequency", "frequency", "Hz")
        self.depth = self._coordinate("depth", "element", "m")
        if np.unique(self.frequency).size < self.frequency.size:
            raise InputError(f"{self.name} has the same frequency twice")
        self.shape = self.snapshots, self.frequency.size, self.depth.size
        if (values := math.prod(self.shape)) > MAX_SAMPLE_VALUES:
            raise UnsupportedError(
                f"{self.name} has {values:,} values a sample, and the limit is "
                f"{MAX_SAMPLE_VALUES:,}"
            )

    def _checked_pressure(self) -> "xarray.Variable":
        if "pressure" not in self.dataset:
            held = ", ".join(map(str, list(self.dataset.variables)[:8])) or "nothing"
            what = (
                "is a pair's dataset"
                if "tau_21" in self.dataset
                else f"has no pressure, only {held}"
            )
            raise InputError(f"{self.name} {what}; a vertical array's spectra are needed")
        pressure = self.dataset["pressure"].variable
        if not set(DIMS[2:]) <= set(pressure.dims) <= set(DIMS):
            raise InputError(
                f"{self.name}: pressure has the dimensions ({', '.join(map(str, pressure.dims))}), "
                f"and needs ({', '.join(DIMS)})"
            )
        if pressure.dtype.kind != "c":
            raise InputError(f"{self.name}: pressure must be complex spectra, not {pressure.dtype}")
        if empty := [dim for dim, size in pressure.sizes.items() if not size]:
            raise InputError(f"{self.name} is empty: it has no {empty[0]}")
        return pressure

    @cached_property
    def _readable(self) -> "xarray.Variable":
        """The pressure. Long chunks would be decoded again for each batch, so it is then held."""
        rows = self._pressure.encoding.get("preferred_chunks", {}).get("sample", 0)
        if rows > _LONG_CHUNK and self._pressure.nbytes <= _MOST_HELD:
            with decoding(self.name):
                return self._pressure.compute()
        if rows > _LONG_CHUNK:
            log.warning(f"{self.name} has {rows:,} samples a chunk; 100 would read far faster.")
        return self._pressure

    def _coordinate(self, name: str, dim: str, unit: str) -> Floats:
        if name not in self.dataset.variables or self.dataset[name].dims != (dim,):
            raise InputError(f"{self.name} needs the coordinate {name}({dim}), in {unit}")
        with decoding(self.name):
            return vector(f"{self.name}: {name}", self.dataset[name].values, 0, unit=unit)

    def __len__(self) -> int:
        return self.size

    def misfit(self, frequency: ArrayLike, depth: ArrayLike, whose: str) -> str | None:
        """Says how the band or the elements differ from those of `whose`, if they do."""
        wanted = (
            ("frequencies", "Hz", self.frequency, frequency, _SAME_FREQUENCY, 0),
            ("elements", "m", self.depth, depth, 0, _SAME_DEPTH),
        )
        for what, unit, own, other, share, margin in wanted:
            own, other = np.sort(own), np.sort(other)
            if own.size != other.size:
                has, needs = (f"{v.size} {what} at {v[0]:g}–{v[-1]:g} {unit}" for v in (own, other))
            elif (same := np.isclose(own, other, share, margin)).all():
                continue
            else:
                at = int(same.argmin())
                has, needs = f"one of its {what} at {own[at]:g} {unit}", f"{other[at]:g} {unit}"
            return f"{self.name} has {has}, but {whose} is for {needs}"
        return None

    def label(self, name: str) -> NDArray[Any] | None:
        """A variable's value for each sample, or None. One value stands for all samples."""
        if name not in self.dataset.variables:
            return None
        if self.dataset[name].dims not in ((), ("sample",)):
            raise InputError(f"{self.name}: {name} must have one value a sample")
        with decoding(self.name):
            return np.array(np.broadcast_to(self.dataset[name].values, self.size))

    @cached_property
    def time(self) -> Times | None:
        """Each sample's time in UTC as datetime64[ns], or None."""
        values = self.label("time")
        if values is None or values.dtype.kind == "M":
            return None if values is None else values.astype("datetime64[ns]")
        return to_times(_text(values).astype(object), lambda row: f"{self.name}, sample {row}")

    @cached_property
    def array(self) -> NDArray[np.str_] | None:
        """The name of each sample's mooring, or None."""
        values = self.label("array")
        return None if values is None else _text(values)

    def mooring(self, names: Sequence[str], array: str | None = None) -> Indices:
        """Each sample's place in `names`. `array` names the mooring where the dataset doesn't.

        With no `names`, every sample is at 0.
        """
        given, known = self.array, ", ".join(names)
        if array is not None:
            if given is not None and (other := set(given.tolist()) - {array, ""}):
                raise InputError(f"--array is {array}, but {self.name} has samples of {min(other)}")
            given = np.full(self.size, array)
        if not names or (given is None and len(names) == 1):
            return np.zeros(self.size, np.intp)
        if given is None:
            raise InputError(
                f"{self.name} doesn't say which mooring it is from; give --array, one of {known}"
            )
        found, which = np.unique(given, return_inverse=True)
        places = {name.casefold(): at for at, name in enumerate(names)}
        places |= {name: at for at, name in enumerate(names)}
        keys = [name if name in places else name.strip().casefold() for name in found.tolist()]
        if unknown := [n for n, key in zip(found.tolist(), keys, strict=True) if key not in places]:
            raise InputError(f"the array {unknown[0]!r} is not one of the moorings: {known}")
        return np.array([places[key] for key in keys], np.intp)[which]

    def read(self, rows: slice | ArrayLike = slice(None)) -> Batch:
        """The samples in a slice or at some indices. A run of neighbours reads fastest.

        An element is dead where `dead` says so, or where it has nothing but zeros and NaN. Any
        other value that isn't finite reads as zero.
        """
        if isinstance(rows, slice):
            index = np.arange(*rows.indices(self.size))
        else:
            rows = index = np.asarray(rows, np.intp).reshape(-1)
        pressure = self._rows(self._readable, rows, DIMS, (index.size, *self.shape))
        pressure = np.array(pressure, np.complex64, order="C")
        if not np.isfinite(pressure.view(np.float32)).all():
            pressure[~np.isfinite(pressure)] = 0
        dead, clipped = (self._flags(name, rows, index.size) for name in ("dead", "clipped"))
        if dead.any():
            pressure *= ~dead[:, None, None, :]
        suspect = ~pressure[:, 0, 0].all(axis=1)
        dead[suspect] |= ~pressure[suspect].any(axis=(1, 2))
        return Batch(index, pressure, dead, clipped)

    def batches(self, size: int | None = None) -> Iterator[Batch]:
        """Every sample in order, `size` at a time. The default holds about 16 MB."""
        size = size or max(_BATCH_VALUES // math.prod(self.shape), 1)
        return (self.read(slice(at, at + size)) for at in range(0, self.size, size))

    def _flags(self, name: str, rows: Any, count: int) -> Mask:
        shape = count, self.depth.size
        if name not in self.dataset.variables:
            return np.zeros(shape, bool)
        flags = self.dataset[name].variable
        if not set(flags.dims) <= {"sample", "element"} or flags.dtype.kind not in "biuf":
            raise InputError(f"{self.name}: {name} must be true or false, by sample and element")
        return np.asarray(self._rows(flags, rows, ("sample", "element"), shape) > 0)

    def _rows(
        self, variable: "xarray.Variable", rows: Any, dims: Sequence[str], shape: Sequence[int]
    ) -> NDArray[Any]:
        with decoding(self.name):
            part = variable.isel(sample=rows, missing_dims="ignore").compute()
        absent = [at for at, dim in enumerate(dims) if dim not in part.dims]
        values = part.transpose(*dims, missing_dims="ignore").values
        return np.broadcast_to(np.expand_dims(values, absent), shape)


def _text(values: NDArray[Any]) -> NDArray[np.str_]:
    return np.array([v.decode() if isinstance(v, bytes) else str(v) for v in values.tolist()])


def path_of(dataset: DatasetLike) -> str | None:
    """Where a dataset is stored, or None for one in memory."""
    if isinstance(dataset, ArraySamples):
        return dataset.path
    return os.fspath(dataset) if isinstance(dataset, str | os.PathLike) else None


def listed(datasets: Datasets) -> list[DatasetLike]:
    """One dataset or several, as a list that isn't empty."""
    items: list[Any] = list(datasets) if isinstance(datasets, list | tuple) else [datasets]
    if not items:
        raise InputError("name at least one dataset")
    return items


def open_samples(dataset: DatasetLike) -> ArraySamples:
    """The samples of an array's dataset at a path, at a URL or in memory."""
    return dataset if isinstance(dataset, ArraySamples) else ArraySamples(dataset)
