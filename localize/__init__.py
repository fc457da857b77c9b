"""Find sources from what the hydrophones heard."""

from seaduct.localize.pair.locate import METHODS, locate

__all__ = ["METHODS", "locate"]
