"""The water and the bottom along a path."""

from dataclasses import replace

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import Bathymetry, InternalWaves, Ocean, Section, SoundSpeed

_VERTICAL_MODES = 12
_BANDWIDTH = 3.0  # Garrett and Munk's j*
_INERTIAL = 0.01  # the inertial frequency over the buoyancy frequency
_WAVES = 96  # horizontal wavenumbers for each vertical mode
_LONGEST = 1000.0  # wavelength, in bottom depths; the shortest is one


def water_changes(ocean: Ocean) -> bool:
    """Whether the profile depends on range."""
    waves = ocean.internal_waves
    return isinstance(ocean.profile, Section) or bool(waves and waves.displacement)


def relief(ocean: Ocean, reach: float) -> tuple[Floats, Floats]:
    """The corners of the bottom from the source out to `reach`: their ranges and depths."""
    inside = ocean.bottom.range if isinstance(ocean.bottom, Bathymetry) else np.empty(0)
    ranges = np.concatenate(([0], inside[(inside > 0) & (inside < reach)], [reach]))
    return ranges, ocean.bottom_at(ranges)


def steepest_slope(ocean: Ocean, reach: float) -> float:
    """The largest slope of the bottom over half its mean depth."""
    ranges, depths = relief(ocean, reach)
    span = depths.mean() / 2
    rises = (ocean.bottom_at((ranges + shift).clip(0, reach)) - depths for shift in (-span, span))
    return float(max(np.abs(rise).max() for rise in rises) / min(span, reach))


def displacement(waves: InternalWaves, ocean: Ocean, ranges: Floats, depth: Floats) -> Floats:
    """How far the waves have sunk the water at (range, depth), in metres.

    It is a sum of sine modes over the local depth, with the Garrett–Munk shape of spectrum: power
    1/(j² + j*²) in mode j, spread over horizontal wavenumbers as 1/(κ² + κⱼ²).
    """
    random = np.random.default_rng(waves.seed)
    scale = float(ocean.bottom_at(0))
    j = np.arange(1, _VERTICAL_MODES + 1)[:, None]
    place = (np.arange(_WAVES) + random.random((_VERTICAL_MODES, _WAVES))) / _WAVES
    kappa = 2 * np.pi / scale * _LONGEST**-place
    power = kappa / (kappa**2 + (j * np.pi * _INERTIAL / scale) ** 2)
    power /= power.sum(axis=1, keepdims=True) * (j**2 + _BANDWIDTH**2)
    amplitude = 2 * waves.displacement * np.sqrt(power / power.sum())
    phase = random.uniform(0, 2 * np.pi, kappa.shape)
    angle = np.pi * np.minimum(depth / np.maximum(ocean.bottom_at(ranges), 1e-3)[:, None], 1)
    twice_cosine, sine, before = 2 * np.cos(angle), np.sin(angle), np.zeros(angle.shape)
    sunk = np.zeros(angle.shape)
    for mode in range(_VERTICAL_MODES):
        turns = (np.outer(ranges, kappa[mode]) + phase[mode]) * (0.5 / np.pi)
        cosine = np.cos(2 * np.pi * (turns - turns.round()), dtype=np.float32)  # ten times as quick
        sunk += (cosine @ amplitude[mode])[:, None] * sine
        sine, before = twice_cosine * sine - before, sine
    return sunk


def speed(ocean: Ocean, ranges: Floats, depth: Floats) -> Floats:
    """Sound speed over (range, depth). `depth` is one row for all ranges, or one for each."""
    depth = np.broadcast_to(depth, (ranges.size, depth.shape[-1]))
    if ocean.internal_waves:
        depth = depth - displacement(ocean.internal_waves, ocean, ranges, depth)
    if isinstance(ocean.profile, SoundSpeed):
        return ocean.profile.at(depth)
    profiles = ocean.profile.profiles
    place = np.interp(ranges, ocean.profile.range, np.arange(len(profiles)))
    result = np.zeros(depth.shape)
    for index in range(int(place.min()), int(np.ceil(place.max())) + 1):
        near = np.abs(place - index) < 1
        result[near] += (1 - np.abs(place[near, None] - index)) * profiles[index].at(depth[near])
    return result


def frozen(ocean: Ocean, reach: float) -> Ocean:
    """The ocean with its water replaced by the mean profile out to `reach`."""
    if not water_changes(ocean):
        return ocean
    depth = np.linspace(0, relief(ocean, reach)[1].max(), 61)
    mean = speed(ocean, (np.arange(16) + 0.5) * (reach / 16), depth).mean(axis=0)
    middle = ocean.profile_at(reach / 2)
    corners = np.union1d(depth, middle.depth)
    change = np.interp(corners, depth, mean - middle.at(depth))
    profile = SoundSpeed(corners, middle.at(corners) + change)
    return replace(ocean, profile=profile, internal_waves=None)
