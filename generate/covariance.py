"""Covariance matrices of a vertical array, from NumPy's or SAGA's files, as dataset samples.

A matrix C[i, j] = ⟨pᵢ pⱼ*⟩ of rank K becomes K snapshots: its eigenvectors, strongest first,
scaled by √(K λ). Their mean outer product is C again.
"""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Complexes, Floats, vector
from seaduct.acoustics.request import FREQUENCIES
from seaduct.generate.conventions import DIMS
from seaduct.scenarios.readers.text import FilePath, existing, read_text

if TYPE_CHECKING:
    import xarray

SUFFIXES = ".npz", ".in", ".cov"
MAX_VALUES = 50_000_000  # in the matrices of one file

_ROUNDING = 1e-3  # of the trace: how far printed digits may leave a matrix from a covariance
_NEGLIGIBLE = 1e-6  # of the trace
_LARGEST = 1e60  # whose root single precision still holds
_NUMBER = r"[-+]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[ed][-+]?\d{1,4})?|nan"
_ENTRY = re.compile(
    rf"(\d{{1,6}})[\s,]+(\d{{1,6}})[\s,]*\(\s*({_NUMBER})\s*,\s*({_NUMBER})\s*\)", re.I
)
_LEADING = re.compile(rf"({_NUMBER})(?:\s|,(?!\d)|$)", re.I)


class _Matrices(NamedTuple):
    frequency: Floats
    depth: Floats
    covariance: Complexes  # (sample, frequency, element, element)


def is_covariance(path: FilePath) -> bool:
    """Whether a file's name says that it holds covariance matrices."""
    return Path(path).suffix.lower() in SUFFIXES


def read_covariances(paths: FilePath | Sequence[FilePath]) -> "xarray.Dataset":
    """The matrices in one or more files as a dataset, by rising frequency and depth.

    A `.npz` file has `frequency` (Hz), `depth` (m) and `covariance` over (frequency, element,
    element), or with samples first. Any other file is read as SAGA's text. An element whose
    power is zero or NaN at every frequency is `dead`.
    """
    import xarray

    names = [paths] if isinstance(paths, str) or not isinstance(paths, Sequence) else paths
    if not names:
        raise InputError("no covariance file was given")
    files = [_checked(name) for name in names]
    frequency, depth, _ = files[0]
    for name, file in zip(names, files, strict=True):
        for what, ours, theirs in zip(("frequencies", "depths"), files[0], file, strict=False):
            if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-5):
                raise InputError(f"{name} and {names[0]} have different {what}; ingest them apart")
    covariance = np.concatenate([file.covariance for file in files])
    dead = ~np.einsum("sfnn->sfn", covariance).any(axis=1)
    power, vectors = np.linalg.eigh(covariance)
    power[power < _NEGLIGIBLE * power.sum(axis=-1, keepdims=True)] = 0
    rank = int(np.count_nonzero(power, axis=-1).max())
    snapshots = (vectors * np.sqrt(rank * power)[:, :, None])[..., ::-1][..., :rank]
    pressure = snapshots.transpose(0, 3, 1, 2) * ~dead[:, None, None]
    return xarray.Dataset(
        {"pressure": (DIMS, pressure.astype(np.complex64)), "dead": (("sample", "element"), dead)},
        {
            "frequency": ("frequency", frequency, {"units": "Hz"}),
            "depth": ("element", depth, {"units": "m"}),
        },
    )


def _checked(name: FilePath) -> _Matrices:
    path = existing(name)
    frequency, depth, matrices = _numpy(path) if path.suffix.lower() == ".npz" else _saga(path)
    frequency = vector(f"{path}: frequency", frequency, *FREQUENCIES, "Hz")
    depth = vector(f"{path}: depth", depth, 0, unit="m")
    if np.unique(frequency).size < frequency.size:
        raise InputError(f"{path} has the same frequency twice")
    shape = frequency.size, depth.size, depth.size
    if matrices.shape[-3:] != shape[3 - min(matrices.ndim, 3) :] or matrices.ndim not in (2, 3, 4):
        raise InputError(
            f"{path}: covariance has the shape {matrices.shape}, but its frequencies and depths "
            f"need {shape}"
        )
    if not matrices.size or matrices.size % math.prod(shape):
        raise InputError(f"{path}: covariance needs a matrix for each of {shape[0]} frequencies")
    rising, down = frequency.argsort(), depth.argsort(kind="stable")
    matrices = matrices.reshape(-1, *shape)[:, rising][:, :, down][..., down]
    matrices = np.ascontiguousarray(matrices)
    missing = np.isnan(np.einsum("sfnn->sfn", matrices))
    matrices[missing[..., None] | missing[..., None, :]] = 0
    if not (np.abs(matrices.view(float)) < _LARGEST).all():
        raise InputError(f"{path}: covariance has values that aren't finite, or are over 1e60")
    if not matrices.any():
        raise InputError(f"{path}: covariance is all zero")
    mirrored = matrices.conj().swapaxes(2, 3)
    slack = _ROUNDING * np.abs(np.einsum("sfnn->sf", matrices))
    for fault, wrong in (
        ("isn't Hermitian", np.abs(matrices - mirrored).max(axis=(2, 3)) > slack),
        ("has a negative eigenvalue", np.linalg.eigvalsh(matrices)[..., 0] < -slack),
    ):
        if wrong.any():
            at = frequency[rising][wrong.any(axis=0)][0]
            raise InputError(f"{path}: the matrix at {at:g} Hz {fault}, so it is no covariance")
    return _Matrices(frequency[rising], depth[down], (matrices + mirrored) / 2)


def _numpy(path: Path) -> _Matrices:
    try:
        with ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > 16 * MAX_VALUES:
            raise UnsupportedError(f"{path} is over the limit of {MAX_VALUES:,} values")
        with np.load(path, allow_pickle=False) as file:
            keys = {key.lower(): key for key in file.files}
            if lacking := [name for name in _Matrices._fields if name not in keys]:
                raise InputError(
                    f"{path} has no {lacking[0]}; a covariance file needs frequency, depth and "
                    f"covariance, and this has {', '.join(file.files) or 'nothing'}"
                )
            frequency, depth, covariance = (file[keys[name]] for name in _Matrices._fields)
        return _Matrices(frequency.squeeze(), depth.squeeze(), covariance.astype(complex))
    except InputError:
        raise
    except (BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is not a NumPy archive of numbers: {error}") from None


def _float(text: str) -> float:
    return float(text.lower().replace("d", "e"))  # Fortran's exponent of a double


def _blocks(path: Path) -> Iterator[tuple[float, list[float], Complexes]]:
    """SAGA's blocks: a title, the frequency, N, N depths, and N² of `row column (real,imag)`."""
    lines = ((at, line.strip()) for at, line in enumerate(read_text(path).split("\n"), 1))
    rows = ((at, line, _ENTRY.match(line)) for at, line in lines if line and line[0] != "!")
    head: list[tuple[int, str]] = []
    for is_matrix, run in itertools.groupby(rows, lambda row: bool(row[2])):
        if not is_matrix:
            head = [(at, line) for at, line, _ in run]
            continue
        found = [(at, entry.groups()) for at, _, entry in run if entry]
        cells = np.array([[_float(cell) for cell in groups] for _, groups in found])
        count, where = int(cells[:, :2].max()), f"{path}, line {found[0][0]}"
        place = (cells[:, 0] - 1) * count + cells[:, 1] - 1
        if len(cells) != count**2 or not np.array_equal(np.sort(place), np.arange(len(cells))):
            raise InputError(
                f"{where}: this matrix of {count} elements needs each of {count**2:,} entries "
                f"once, and {len(cells):,} lines up to line {found[-1][0]} can be read"
            )
        numbers = [_LEADING.match(line) for _, line in head[-count - 2 :]]
        values = [_float(number[1]) for number in numbers if number]
        if len(values) != count + 2 or values[1] != count:
            raise InputError(
                f"{where}: this matrix must follow its frequency, the number {count} and "
                f"{count} depths, each on its own line"
            )
        matrix = cells[:, 2:].copy().view(complex)[place.argsort()].reshape(count, count)
        yield values[0], values[2:], matrix
        head = []
    if any(_LEADING.match(line) for _, line in head):
        raise InputError(
            f"{path}, line {head[0][0]}: no lines of `row column (real,imag)` follow, so this is "
            "cut short or isn't SAGA's covariance text"
        )


def _saga(path: Path) -> _Matrices:
    """A frequency that comes again starts the next sample."""
    blocks = list(_blocks(path))
    if not blocks:
        raise InputError(f"{path} has no covariance matrix in SAGA's format")
    frequency, depths, matrices = zip(*blocks, strict=True)
    if any(depth != depths[0] for depth in depths):
        raise InputError(f"{path} has different depths at different frequencies")
    tones = list(dict.fromkeys(frequency))
    if list(frequency) != tones * (len(frequency) // len(tones)):
        raise InputError(f"{path} repeats some frequencies, but not as whole samples in one order")
    shape = -1, len(tones), *matrices[0].shape
    return _Matrices(np.array(tones), np.array(depths[0]), np.reshape(matrices, shape))
