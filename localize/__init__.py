"""Find sources from what the hydrophones heard."""

from seaduct.localize.pair.locate import METHODS, locate
from seaduct.localize.pair.planning import expected_error
from seaduct.localize.picking.pick import pick

__all__ = ["METHODS", "expected_error", "locate", "pick"]
