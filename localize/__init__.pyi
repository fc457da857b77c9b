from .matched import Matcher, ambiguity, match
from .pair.locate import METHODS, locate
from .pair.planning import expected_error
from .picking.pick import pick
from .tracking.track import track

__all__ = ["METHODS", "Matcher", "ambiguity", "expected_error", "locate", "match", "pick", "track"]
