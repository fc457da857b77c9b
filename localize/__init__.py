"""Find sources from what the hydrophones heard.

Each name is imported when it is first used, so that no command waits for another's kernels.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seaduct.localize.matched import Matcher, ambiguity, match
    from seaduct.localize.pair.locate import METHODS, locate
    from seaduct.localize.pair.planning import expected_error
    from seaduct.localize.picking.pick import pick
    from seaduct.localize.tracking.track import track

__all__ = ["METHODS", "Matcher", "ambiguity", "expected_error", "locate", "match", "pick", "track"]

_HOMES = {
    **dict.fromkeys(["Matcher", "ambiguity", "match"], "matched"),
    **dict.fromkeys(["METHODS", "locate"], "pair.locate"),
    "expected_error": "pair.planning",
    "pick": "picking.pick",
    "track": "tracking.track",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
