"""Learn ranges from vertical arrays: features, tilt, models and scores."""

from seaduct.learn.examples import Examples
from seaduct.learn.model import Model, load_model
from seaduct.learn.ranging import estimate_range
from seaduct.learn.training import train

__all__ = ["Examples", "Model", "estimate_range", "load_model", "train"]
