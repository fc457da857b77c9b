"""What a way of ranging must offer, and the ways by name."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

import pydantic

from seaduct.acoustics import InputError
from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Examples
from seaduct.learn.run import Run

DEFAULT = "replica-net"
_HOMES = {
    DEFAULT: "seaduct.learn.network.method",
    "scm-fnn": "seaduct.learn.paper",
    "gcc-fnn": "seaduct.learn.paper",
    "scm-svm": "seaduct.learn.paper",
    "gcc-svm": "seaduct.learn.paper",
}
"""Each method's module, whose `METHODS` has it by name."""
NAMES = tuple(_HOMES)

Predictor = Callable[[Examples, Callable[[int], None]], Arrays]
"""Takes examples, and a function to call with each number of them that is finished.

It returns columns: `estimate` of the target (m), and any of `low`, `high`, `source_depth`, `tilt`
and `status`. A row that is neither ok nor ambiguous may hold a best guess, which `estimate_range`
leaves out.
"""
AMBIGUOUS, NO_SIGNAL = "ambiguous", "no signal"


class Options(pydantic.BaseModel):
    """A method's settings. A subclass adds fields, each with a default."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Method(Protocol):
    """A way to learn range. All that it learns is plain arrays, which the model stores."""

    options: ClassVar[type[Options]]

    def fit(self, examples: Examples, options: Any, run: Run, start: Arrays | None) -> Arrays:
        """Learn `examples.target`, afresh or from the weights `start` of an earlier model."""

    def predictor(self, weights: Arrays, options: Any) -> Predictor:
        """Prepare to range with what `fit` returned."""


def find_method(name: str) -> Method:
    """The method of that name."""
    if name not in _HOMES:
        raise InputError(f"the method {name!r} is unknown; choose from {', '.join(NAMES)}")
    method: Method = importlib.import_module(_HOMES[name]).METHODS[name]
    return method


def checked_options(name: str, given: Mapping[str, Any]) -> Options:
    """A method's settings, from values or from the text of a command line."""
    kind = find_method(name).options
    try:
        return kind.model_validate({key.replace("-", "_"): value for key, value in given.items()})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields)
            raise InputError(f"{name} has no option {key}; it has {known}") from None
        raise InputError(f"the option {key}: {first['msg'].lower()}") from None
