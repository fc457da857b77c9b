"""Small symmetric systems A x = b, solved in place by A = L D Lᵀ.

A system is one array: the upper triangle of A, with right-hand sides as further columns. After
`eliminate`, the diagonal holds D and each further column holds L⁻¹ b, so that
aᵀ A⁻¹ b = Σ ãₖ b̃ₖ / Dₖ. Stopping that sum early integrates out only the first unknowns.
"""

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot


@hot
def add_row(system: Floats, row: Floats, weight: float) -> None:
    """Add one measurement to normal equations. `row` is its derivatives, then its residual."""
    size = len(system)
    for i in range(size):
        scaled = weight * row[i]
        for j in range(i, size + 1):
            system[i, j] += scaled * row[j]


@hot
def eliminate(system: Floats) -> None:
    """Gaussian elimination, with no pivoting since A is positive definite."""
    size, width = system.shape
    for k in range(size):
        inverse = 1 / system[k, k]
        for i in range(k + 1, size):
            factor = system[k, i] * inverse
            for j in range(i, width):
                system[i, j] -= factor * system[k, j]


@hot
def product(system: Floats, a: int, b: int, count: int) -> float:
    """aᵀ A⁻¹ b over the first `count` unknowns, for the right-hand sides in columns `a` and `b`."""
    total = 0.0
    for k in range(count):
        total += system[k, a] * system[k, b] / system[k, k]
    return total


@hot
def substitute(system: Floats, x: Floats, count: int) -> None:
    """Solve for the first `count` unknowns of the first right-hand side, given the rest of `x`."""
    size = len(system)
    for k in range(count - 1, -1, -1):
        total = system[k, size]
        for j in range(k + 1, size):
            total -= system[k, j] * x[j]
        x[k] = total / system[k, k]
