"""The table in which both searches for eigenrays list what they find, and where they give up."""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import inline
from seaduct.acoustics.rays.tracing import first_from

# One row a ray. Angles are in radians, positive downward. SPREAD is 1 / amplitude² from spreading
# alone. SHARE is the ray's count of bounces or turns over the most that are followed.
RECEIVER, TIME, LAUNCH, ARRIVAL, SPREAD, LENGTH, MEAN_DEPTH = range(7)
CAUSTICS, SURFACES, BOTTOMS, SHARE = range(7, 11)
# Over a level seabed, FIRST_HIT is −1 and GRAZING is the sine of the angle at every bounce.
# Otherwise the bounces are rows of a table of hits from FIRST_HIT on. Each row has a sine and a
# contrast for the two sides of the ray's tube, and GRAZING is the ray's place between the sides.
GRAZING, FIRST_HIT = 11, 12
COLUMNS = 13
_MOST = 32_000.0  # so that counts fit in 16 bits

# The steepest launch in radians, the most nepers lost to the seabed, and the most bounces in all.
Limits = tuple[float, float, float]


@inline
def most_bounces(distance: float, depth: float) -> float:
    """A seabed without loss returns rays without end. This many cuts none flatter than 87°."""
    return min(1000 + 10 * distance / depth, _MOST)


@inline
def most_cycles(distance: float) -> float:
    """Rays wind ever tighter on an axis. This many cuts none with a cycle longer than 100 m."""
    return min(50 + distance / 100, _MOST / 2)


@inline
def bounce_loss(angles: Floats, sine: float) -> float:
    """Nepers that a bounce costs at least. `angles` has rows of sine and size of reflection."""
    row = min(max(first_from(angles, sine), 1), len(angles) - 1)
    return -math.log(max(angles[row - 1, 1], angles[row, 1], 1e-300))
