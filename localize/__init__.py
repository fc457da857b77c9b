"""Find sources from what the hydrophones heard."""

from seaduct.localize.matched import Matcher, ambiguity, match
from seaduct.localize.pair.locate import METHODS, locate
from seaduct.localize.pair.planning import expected_error
from seaduct.localize.picking.pick import pick
from seaduct.localize.tracking.track import track

__all__ = ["METHODS", "Matcher", "ambiguity", "expected_error", "locate", "match", "pick", "track"]
