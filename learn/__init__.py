"""Learn ranges from vertical arrays: features, tilt, models and scores."""

from seaduct.learn import scores
from seaduct.learn.examples import Examples
from seaduct.learn.features import gcc, scm
from seaduct.learn.invariant import array_invariant
from seaduct.learn.invariant_fit import correct_tilt
from seaduct.learn.model import Model, load_model
from seaduct.learn.ranging import estimate_range
from seaduct.learn.resampling import resample
from seaduct.learn.training import train

__all__ = [
    "Examples",
    "Model",
    "array_invariant",
    "correct_tilt",
    "estimate_range",
    "gcc",
    "load_model",
    "resample",
    "scm",
    "scores",
    "train",
]
