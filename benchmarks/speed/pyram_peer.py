"""PyRAM's field in a Seaduct ocean that has a `Bathymetry` and no layers or absorption."""

import numpy as np
from pyram.PyRAM import PyRAM

from seaduct.acoustics import Section


def ram(ocean, frequencies, source, reach, depths, grid):
    """G over (frequency, depth), but for one phase at each frequency.

    `grid` is the steps in range and in depth, in wavelengths, and the number of Padé terms.
    """
    seabed, deepest = ocean.seabed, ocean.bottom.depth.max() + 1
    # PyRAM holds each profile until the next, so a section is cut finely and read between the cuts.
    cuts = np.linspace(0, reach, 200 if isinstance(ocean.profile, Section) else 1, endpoint=False)
    profiles = [ocean.profile_at(cut + reach / 400) for cut in cuts]
    water = np.append(profiles[0].depth[profiles[0].depth < deepest], deepest)
    speeds, rows = np.column_stack([profile.at(water) for profile in profiles]), []
    for frequency in frequencies:
        wavelength = 1500 / frequency
        steps = round(reach / (grid[0] * wavelength))
        result = PyRAM(
            frequency, source, depths[0], water, cuts, speeds,
            np.array([0, 5, 15]) * wavelength, np.zeros(1),
            np.full((3, 1), seabed.speed), np.full((3, 1), seabed.density),
            np.array([[seabed.attenuation], [seabed.attenuation], [10.0]]),
            np.column_stack([ocean.bottom.range, ocean.bottom.depth]),
            rmax=reach + 1e-6, dr=reach / steps, dz=grid[1] * wavelength, np=grid[2], ndr=steps,
            lyrw=1,
        ).run()  # fmt: skip
        rows.append(np.interp(depths, result["Depths"], result["CP Grid"][:, -1]).conj())
    return np.array(rows) / np.sqrt(reach)


def correlation(a, b):
    """The mean Bartlett correlation over the last axis."""
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return np.mean((np.abs(np.sum(a * b.conj(), axis=-1)) / norms) ** 2)
