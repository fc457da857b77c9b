"""The depth Green's function g(k) at wavenumbers that are not modes."""

import cmath
import math

import numpy as np

from seaduct.acoustics.checks import Complexes
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import total, travel, travel_root
from seaduct.acoustics.simd import WIDTH, Lanes, load, square, store
from seaduct.acoustics.waveguide.mesh import Mesh
from seaduct.acoustics.waveguide.shoot import inverse_wronskian, response, shoot

BRANCH_ROOM = 256  # the most waves that `branch_line` makes

_DOWNWARD = cmath.exp(-0.25j * math.pi)
_ALTERNATE = np.array([1.0, -1.0] * (WIDTH // 2))


@hot
def add_spectrum(grid: Mesh, gamma: Lanes, weight: Lanes, at: int, amplitude: Complexes) -> None:
    """Add weight · g to eight columns of `amplitude` (receiver, wave), from column `at`."""
    x = gamma * gamma + grid.base
    shoot(grid, x, gamma, False)
    factor = weight * inverse_wronskian(grid, grid.nodes[0], x)
    for z in range(len(amplitude)):
        index = z * amplitude.shape[1] + at
        value = response(grid, grid.nodes[0], grid.nodes[z + 1], factor)
        store(amplitude, index, load(amplitude, index) + value)


@kernel
def branch_line(
    grid: Mesh,
    near: float,
    far: float,
    tolerance: float,
    level: float,
    first: int,
    k: Complexes,
    amplitude: Complexes,
) -> int:
    """Append the lateral wave, which no sum of modes holds, as waves from column `first` on.

    It is the jump in g across the cut x = base − is², by the trapezoid rule in log s. The step is
    halved until odd and even nodes agree. Returns the number of waves, or −1 if they never do.
    """
    twice = 2 * math.sqrt(abs(grid.base))
    reach = 6 - math.log(tolerance)
    highest = 0.5 * math.log(twice * reach / near + 2 * (reach / near) ** 2)
    lowest = 0.5 * math.log(twice / far) + math.log(tolerance)
    nodes = math.ceil((highest - lowest) / (0.4 * WIDTH)) * WIDTH
    s = np.empty(BRANCH_ROOM)
    while nodes <= BRANCH_ROOM:
        step = (highest - lowest) / nodes
        for n in range(nodes):
            s[n] = math.exp(lowest + (n + 0.5) * step)
            for z in range(len(amplitude)):
                amplitude[z, first + n] = 0
        for n in range(0, nodes, WIDTH):
            gamma, weight = load(s, n) * _DOWNWARD, square(load(s, n)) * (-1j * step)
            add_spectrum(grid, gamma, weight, first + n, amplitude)
            add_spectrum(grid, -gamma, -weight, first + n, amplitude)
            store(k, first + n, travel_root(gamma * gamma + grid.base))
        lateral = discord = 0.0
        for z in range(len(amplitude)):
            summed = difference = 0j
            for n in range(first, first + nodes, WIDTH):
                term = load(amplitude, z * amplitude.shape[1] + n) * travel(load(k, n) * near)
                summed += total(term)
                difference += total(term * load(_ALTERNATE, 0))
            lateral += abs(summed) ** 2
            discord += abs(difference) ** 2
        if discord <= tolerance**2 * (lateral + level * len(amplitude) * math.pi**2 * twice / 2):
            return nodes
        nodes *= 2
    return -1
