"""The adviser's answers, in the words of the deck."""

import math
from functools import lru_cache

from seaduct.localize.advice import Adviser
from seaduct.scenarios import Scenario

_SURE = 0.8
_TELLING = 20  # degrees of turn that part a source from its mirror


def _coarse(length: float) -> float:
    """A length to within 10%, so that the advice is steady and is seldom worked out again."""
    return float(1.2 ** round(math.log(max(length, 1), 1.2)))


class Advice:
    """Sentences for the crew, or none when all is well."""

    def __init__(self, scenario: Scenario) -> None:
        adviser = Adviser(scenario)
        self._distant = adviser.distant
        self._shallow, self._turn = (
            lru_cache(256)(adviser.too_shallow),
            lru_cache(256)(adviser.turn),
        )

    def on_depth(self, hydrophone: float, fix: dict[str, float] | None = None) -> list[str]:
        """On the shallower hydrophone's depth (m), for a source or else for a distant one."""
        known = fix is not None and math.isfinite(fix["range"] + fix["depth"])
        place = (_coarse(fix["range"]), _coarse(fix["depth"])) if fix and known else self._distant
        if math.isnan(hydrophone) or not (found := self._shallow(*place, round(hydrophone))):
            return []
        whose = "" if known else f" of a source {place[0] / 1000:.1f} km off"
        if math.isnan(found.depth):
            return [f"No depth separates the surface echo{whose} at this range. Get closer."]
        delay = "in shadow" if math.isnan(found.delay) else f"{1000 * found.delay:.1f} ms"
        return [
            f"Hydrophones too shallow to separate the echo{whose} ({delay}; needs "
            f"{1000 * found.needed:g} ms). Slow down until both are below {found.depth:.0f} m."
        ]

    def on_course(self, fix: dict[str, float], course: float | None = None) -> list[str]:
        """On the turn that would sharpen a source's range, or tell its side.

        The array follows the boat's `course` only slowly, so a turn that is made already counts.
        """
        if math.isnan(fix["bearing"]):
            return []
        starboard = fix["starboard_probability"]
        side, sure = "port" if starboard < 0.5 else "starboard", abs(starboard - 0.5) > _SURE - 0.5
        swing = math.remainder(course - fix["heading"], 360) if course is not None else math.nan
        swing = 0.0 if math.isnan(swing) else swing
        turned = abs(swing) if not sure else -swing if side == "port" else swing
        known = math.isfinite(fix["range"] + fix["depth"])
        place = (_coarse(fix["range"]), _coarse(fix["depth"])) if known else self._distant
        if turn := self._turn(*place, 5 * round(fix["bearing"] / 5)):
            gain = f": the range gets {turn.gain:.1f}× sharper" if turn.gain < 100 else ""
            if (left := 5 * round((turn.angle - turned) / 5)) <= 5:
                return [f"Source near broadside. Hold this course as the array comes round{gain}."]
            way = f"to {side}" if sure else "either way, which also tells the side"
            if not sure and turned > _TELLING / 2:
                way = f"further to {'port' if swing < 0 else 'starboard'}"
            return [f"Source near broadside. Turn {left}° {way}{gain}."]
        if not sure and math.isfinite(fix["heading"]):
            how = (
                f"Turn {_TELLING}° or more either way" if turned < _TELLING else "Hold this course"
            )
            return [f"Port or starboard isn't known yet. {how} to tell."]
        return []
