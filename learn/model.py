"""A trained model, and its file."""

from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.learn.archive import Arrays, nested, read_arrays, read_header, under, write_archive
from seaduct.learn.layout import Layout
from seaduct.learn.method import DEFAULT, Options, Predictor, checked_options, find_method
from seaduct.scenarios.readers.text import FilePath

FORMAT_VERSION = 2
_KIND = "seaduct model"


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` learned, and for which array, band and moorings.

    `target` is `flat_range`, or `range` for a model that learned that. `history` has an entry for
    the first training and one for each fine-tuning.
    """

    method: str
    options: Options
    layout: Layout
    target: str
    weights: Arrays = field(repr=False)
    spread: Floats = field(repr=False)
    history: list[dict[str, Any]]
    path: Path | None = None

    @cached_property
    def predictor(self) -> Predictor:
        """The method, ready to range."""
        return find_method(self.method).predictor(self.weights, self.options)

    def __getstate__(self) -> dict[str, Any]:
        """What travels to a worker, which prepares its own predictor."""
        return {name: value for name, value in vars(self).items() if name != "predictor"}

    def save(self, path: FilePath) -> None:
        """Write the model as one file. It replaces an earlier model, but no other file."""
        header = {
            "kind": _KIND,
            "format_version": FORMAT_VERSION,
            "seaduct_version": version("seaduct"),
            "method": self.method,
            "options": self.options.model_dump(mode="json"),
            "target": self.target,
            "moorings": self.layout.moorings,
            "history": self.history,
        }
        arrays = {"frequency": self.layout.frequency, "depth": self.layout.depth}
        arrays |= {"spread": self.spread, **nested("weights", self.weights)}
        write_archive(model_output(path), header, arrays)


def _header(path: Path) -> dict[str, Any] | None:
    header = read_header(path)
    return header if header and header.get("kind") == _KIND else None


def model_output(path: FilePath) -> Path:
    """`path`, unless something other than a model is there."""
    path = Path(path)
    if path.exists() and (path.is_dir() or path.stat().st_size) and not _header(path):
        raise InputError(f"the output {path} exists and is not a model; choose another name")
    return path


def _from_format_1(weights: Arrays) -> Arrays:
    """The default method's weights had one correction for all replicas, and only `tail` was
    calibrated. These stand-ins leave its estimates and intervals as they were."""
    added = {"widening": 0.0, "doubt": 0.5, "displacement": np.inf}
    weights = weights | {name: np.array(value) for name, value in added.items()}
    return weights | {"recorded_correction": weights["correction"]}


def load_model(model: "FilePath | Model") -> Model:
    """The model in a file. A Model is returned as it is, so that a function can take either."""
    if isinstance(model, Model):
        return model
    path = Path(model)
    if not path.exists():
        if path.with_name(path.name + ".unfinished").exists():
            raise InputError(f"{path} is unfinished; run its command again to resume")
        raise InputError(f"{path} does not exist")
    if not (header := _header(path)):
        raise InputError(f"{path} is not a Seaduct model, or is cut short")
    try:
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {header['format_version']}; upgrade Seaduct")
        arrays = read_arrays(path)
        weights = under("weights", arrays)
        if (header["format_version"], header["method"]) == (1, DEFAULT):
            weights = _from_format_1(weights)
        moorings = {name: at and (at[0], at[1]) for name, at in header["moorings"].items()}
        return Model(
            header["method"],
            checked_options(header["method"], header["options"]),
            Layout(arrays["frequency"], arrays["depth"], moorings),
            header["target"],
            weights,
            arrays["spread"],
            header["history"],
            path,
        )
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}") from None
