"""Compare `green` with a plain, slow solver on random level oceans.

Run: python benchmarks/oceans.py [COUNT] [FIRST SEED]

The solver here shares no code with Seaduct. It crosses thin uniform slabs exactly, and integrates
over a line of wavenumbers above the real axis. Where the two differ by 1%, it refines itself.
"""

import cmath
import sys
from collections import Counter

import numba
import numpy as np
from scipy.special import hankel2

from seaduct.acoustics import Layer, Ocean, Seabed, SoundSpeed, green

LOSS = 1 / (40 * np.pi * np.log10(np.e))  # Im c / Re c for 1 dB per wavelength


@numba.njit
def depth_green(k, thickness, squared, density, source, receivers):
    """g at the nodes `receivers`. The last of `squared` and `density` are the half-space's."""
    n, out = thickness.size, np.empty((k.size, receivers.size), np.complex128)
    fade, ease = np.empty(n, np.complex128), np.empty(n, np.complex128)
    ratio, log = np.empty((2, n + 1), np.complex128), np.zeros((2, n + 1), np.complex128)
    for at in range(k.size):
        for j in range(n):
            gamma = cmath.sqrt(k[at] ** 2 - squared[j])
            fade[j], ease[j] = cmath.exp(-gamma * thickness[j]), gamma / density[j]
        # `ratio` is u over u′/ρ, measured along the march; `log` is u behind over u ahead.
        for up in range(2):
            z = density[n] / cmath.sqrt(k[at] ** 2 - squared[n]) if up else 0j
            for step in range(n):
                j = n - 1 - step if up else step
                even, odd = 1 + fade[j] ** 2, 1 - fade[j] ** 2
                u = even * z + odd / ease[j]
                log[up, j] = 2 * fade[j] * z / u
                z = u / (odd * ease[j] * z + even)
                ratio[up, j + 1 - up] = z
        for i, node in enumerate(receivers):
            value = 1 / (1 / ratio[0, source] + 1 / ratio[1, source])
            for j in range(min(node, source), max(node, source)):
                value *= log[int(node > source), j]
            out[at, i] = value
    return out


def plain(ocean, frequency, source, distance, depths, fineness):
    seabed, step = ocean.seabed, min(ocean.bottom / 100, 150 / frequency) / fineness
    nodes = np.unique([*np.arange(0, ocean.bottom, step), *ocean.profile.depth, source, *depths])
    thickness = np.diff(nodes)
    speed = np.interp(nodes[1:] - thickness / 2, ocean.profile.depth, ocean.profile.speed) + 0j
    density = np.ones(thickness.size)
    for layer in seabed.layers:
        count = int(4 * layer.thickness / step) + 4
        graded = np.interp((np.arange(count) + 0.5) / count, [0, 1], layer.speed)
        thickness = np.append(thickness, np.full(count, layer.thickness / count))
        speed = np.append(speed, graded * (1 + 1j * LOSS * layer.attenuation[0]))
        density = np.append(density, np.full(count, layer.density))
    speed = np.append(speed, seabed.speed * (1 + 1j * LOSS * seabed.attenuation))
    wavenumber = 2 * np.pi * frequency / speed
    spacing, top = 2 * np.pi / (3 * fineness * distance), wavenumber.real.max()
    skirt = 0.1 * top + 60 / distance
    real = np.arange(spacing, top + 2 * skirt, spacing)
    k = real + 1j * 3 / distance
    eased = np.interp(real, [0, min(skirt, top / 3), top + skirt, top + 2 * skirt], [0, 1, 1, 0])
    weight = np.sin(np.pi / 2 * np.sin(np.pi / 2 * eased) ** 2) ** 2 * k * spacing
    places = nodes.searchsorted(source), nodes.searchsorted(depths)
    g = depth_green(k, thickness, wavenumber**2, np.append(density, seabed.density), *places)
    return (weight * hankel2(0, k * distance)) @ g


def case(seed):
    rng = np.random.default_rng(seed)
    bottom = 10 ** rng.uniform(1.2, 2.8)
    depth = np.sort([0, *rng.uniform(0, bottom, rng.integers(0, 7)), bottom])
    speed = rng.uniform(1460, 1540) + rng.uniform(0, 10) * rng.standard_normal(depth.size).cumsum()
    layers = [
        Layer(10 ** rng.uniform(-0.5, 1.4), (top, top + rng.uniform(0, 100)), *properties)
        for top, *properties in rng.uniform(
            [1440, 1.2, 0.02], [1800, 2, 1], (rng.integers(0, 3), 3)
        )
    ]
    seabed = Seabed(*rng.uniform([1480, 1.3, 0.02], [2400, 2.5, 1.2]), layers)
    ocean = Ocean(SoundSpeed(depth, speed), bottom, seabed, absorption=False)
    frequency = 1500 / bottom * 10 ** rng.uniform(0.3, 1.6)
    source, *depths = rng.uniform(0.02, 0.98, 9) * bottom
    return ocean, frequency, source, bottom * 10 ** rng.uniform(0.7, 1.9), np.array(depths)


def within_a_band(seed):
    """`green` at the case's frequency, asked for among others that it may be foreseen from."""
    ocean, frequency, *place = case(seed)
    rng = np.random.default_rng([seed, 1])
    band = np.linspace(1, rng.uniform(1.1, 3), rng.choice([1, 21, 81]))
    index = rng.integers(band.size)
    return green(ocean, frequency * band / band[index], *place)[index]


def main(count=1000, first=0):
    errors, engines = [], Counter()
    for seed in range(first, first + count):
        ours = within_a_band(seed)
        engines[ours.engine] += 1
        for fineness in 1, 4:
            theirs = plain(*case(seed), fineness)
            error = np.linalg.norm(ours.values.ravel() - theirs) / np.linalg.norm(theirs)
            if error < 0.01:
                break
        else:
            print(f"seed {seed}: {error:.2%} off by {ours.engine}", flush=True)
        errors.append(error)
    print(dict(engines), f"median {np.median(errors):.3%}, worst {max(errors):.2%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
