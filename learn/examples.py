"""Samples of one or more datasets as one list, which is split and streamed but never loaded."""

import copy
import hashlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.generate.samples import ArraySamples, Datasets, listed, open_samples
from seaduct.learn.layout import Layout

Spectra = NDArray[np.complex64]

_BATCH_VALUES = 1_000_000
_BUFFER_VALUES = 16_000_000  # what is shuffled at once
_RUN = 100  # neighbouring rows, which are read together
_LEAST_BLOCKS = 40
_BLOCK_SECONDS = 300


class Batch(NamedTuple):
    """Some examples. `rows` index the labels of the `Examples` that gave them."""

    rows: Indices
    pressure: Spectra  # (sample, snapshot, frequency, element); zero at dead elements


class Examples:
    """Samples in the layout's order of frequencies and elements, with their labels.

    `target` is the label to learn. `examples[rows]` is a selection, in which rows may repeat.
    Where datasets differ in snapshots, the shorter samples end in snapshots of zeros.
    """

    def __init__(
        self,
        datasets: Datasets,
        layout: Layout | None = None,
        array: str | None = None,
        target: str = "flat_range",
    ) -> None:
        self.datasets = datasets = [open_samples(dataset) for dataset in listed(datasets)]
        self.layout = layout or Layout.of(datasets)
        self._target = target
        self._orders = [self.layout.orders(samples) for samples in datasets]
        self._moorings = np.concatenate([self.layout.mooring(s, array) for s in datasets])
        self._starts = np.cumsum([0, *map(len, datasets)])
        self._rows = np.arange(self._starts[-1])
        self._labels: dict[str, Floats] = {}
        snapshots = max(samples.snapshots for samples in datasets)
        self.shape = snapshots, self.layout.frequency.size, self.layout.depth.size

    def __len__(self) -> int:
        return self._rows.size

    def __getitem__(self, rows: slice | ArrayLike) -> "Examples":
        chosen = copy.copy(self)
        chosen._rows = self._rows[rows if isinstance(rows, slice) else np.asarray(rows)]
        return chosen

    def label(self, name: str) -> Floats:
        """A numeric variable's value for each example; NaN where its dataset lacks it."""
        if name not in self._labels:
            self._labels[name] = np.concatenate([_numbers(s, name) for s in self.datasets])
        return self._labels[name][self._rows]

    @property
    def target(self) -> Floats:
        """The range to learn (m). `range` stands in where there is no `flat_range`."""
        values = self.label(self._target)
        return np.where(np.isnan(values), self.label("range"), values)

    @property
    def mooring(self) -> Indices:
        """Each example's place among the layout's moorings, or `UNKNOWN`."""
        return self._moorings[self._rows]

    @property
    def dataset(self) -> Indices:
        """Each example's place among `datasets`."""
        return np.searchsorted(self._starts, self._rows, "right") - 1

    @property
    def time(self) -> NDArray[np.datetime64]:
        """Each example's time, or NaT."""
        times = [
            np.full(len(samples), "NaT", "datetime64[ns]") if samples.time is None else samples.time
            for samples in self.datasets
        ]
        return np.concatenate(times)[self._rows]

    @property
    def array(self) -> NDArray[np.str_]:
        """Each example's array as its own dataset names it, or an empty name."""
        names = [np.full(len(s), "") if s.array is None else s.array for s in self.datasets]
        return np.concatenate(names)[self._rows]

    @property
    def recorded(self) -> Mask:
        """Whether each example is anything but an independent draw that `generate` made."""
        drawn = ["seed" in s.dataset.attrs and s.time is None for s in self.datasets]
        return ~np.array(drawn)[self.dataset]

    def blocks(self) -> Indices:
        """A number for each example, shared by those that are too alike to test each other.

        A block is up to five minutes of recording, on all arrays, or a run of rows with no times.
        """
        run = np.clip(np.bincount(self.dataset) // _LEAST_BLOCKS, 1, _RUN)[self.dataset]
        first = self._starts[self.dataset]
        blocks = first + (self._rows - first) // run
        time = self.time
        if (timed := ~np.isnat(time)).any():
            seconds = (time[timed] - time[timed].min()) / np.timedelta64(1, "s")
            steps = np.diff(np.unique(seconds))
            listened = np.median(steps) * steps.size if steps.size else 1.0
            blocks[timed] = -1 - seconds // min(listened / _LEAST_BLOCKS, _BLOCK_SECONDS)
        return np.asarray(np.unique(blocks, return_inverse=True)[1])

    def held_out(self, share: float, rng: np.random.Generator) -> Mask:
        """About `share` of the recorded examples and of the simulated ones, in whole blocks."""
        blocks, recorded, held = self.blocks(), self.recorded, np.zeros(len(self), bool)
        for kind in np.unique(recorded):
            found = rng.permutation(np.unique(blocks[recorded == kind]))
            count = min(max(round(share * found.size), 1), found.size - 1)
            held |= np.isin(blocks, found[:count])
        if not held.any():
            raise InputError("the samples are too few, or too close in time, to hold any out")
        return held

    def split(self, share: float, rng: np.random.Generator) -> tuple["Examples", "Examples"]:
        """The examples to train on, and those that are `held_out`."""
        held = self.held_out(share, rng)
        return self[~held], self[held]

    def read(self, rows: ArrayLike) -> Spectra:
        """The pressure of some examples, as (sample, snapshot, frequency, element)."""
        wanted = self._rows[np.asarray(rows, np.intp)]
        pressure = np.zeros((wanted.size, *self.shape), np.complex64)
        for samples, start, orders in zip(self.datasets, self._starts, self._orders, strict=False):
            places = np.flatnonzero((wanted >= start) & (wanted < start + len(samples)))
            if places.size:
                own, again = np.unique(wanted[places] - start, return_inverse=True)
                dense = own[-1] - own[0] == own.size - 1
                part = samples.read(slice(own[0], own[-1] + 1) if dense else own).pressure
                for axis, order in enumerate(orders, 2):
                    if (np.diff(order) < 0).any():
                        part = part.take(order, axis)
                pressure[places, : samples.snapshots] = part[again]
        return pressure

    def batches(
        self, size: int | None = None, rng: np.random.Generator | None = None, most: int = 1000
    ) -> Iterator[Batch]:
        """Every example once, `size` at a time: in order, or shuffled by `rng`.

        By default a batch holds 8 MB, in at `most` so many examples. Only the last is short.
        Shuffling mixes runs of neighbours in a buffer of 128 MB.
        """
        values = math.prod(self.shape)
        size = size or min(max(_BATCH_VALUES // values, 1), most)
        span = max((_BATCH_VALUES if rng is None else _BUFFER_VALUES) // values // size, 1) * size
        order = np.arange(len(self))
        if rng is not None:
            runs = self._rows // min(_RUN, max(span // _LEAST_BLOCKS, 1))
            order = np.argsort(rng.permutation(runs.max() + 1)[runs], kind="stable")
        for start in range(0, len(self), span):
            rows = order[start : start + span]
            rows = rows if rng is None else rng.permutation(rows)
            pressure = self.read(rows)
            for at in range(0, rows.size, size):
                yield Batch(rows[at : at + size], pressure[at : at + size])

    def digest(self) -> str:
        """A fingerprint of the labels, and of the spectra of a few examples."""
        some = self.read(np.linspace(0, len(self) - 1, 5).astype(int))
        parts = self.target, self.label("tilt"), self.mooring, self.time, some
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def _numbers(samples: ArraySamples, name: str) -> Floats:
    values = samples.label(name)
    if values is None:
        return np.full(len(samples), np.nan)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{samples.name}: {name} must be numbers, not {values.dtype}")
    return np.where(np.isfinite(values), values.astype(float), np.nan)
