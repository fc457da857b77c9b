"""One-way coupled modes, and adiabatic modes, which are the same without the coupling."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Mask
from seaduct.acoustics.ocean import WATER_SPEEDS, Ocean
from seaduct.acoustics.paths.ladder import ZONE, Ladder, Site, build, modes_at
from seaduct.acoustics.paths.march import Route, march
from seaduct.acoustics.paths.medium import relief, speed, steepest_slope, water_changes
from seaduct.acoustics.paths.receivers import received
from seaduct.acoustics.request import Request
from seaduct.acoustics.simd import WIDTH

MAX_SLOPE = 0.1
MAX_LAYERED_SLOPE = 0.02  # the coupling leaves out what the layers' own tilt does
MAX_DEPTH_RATIO = 3.0

_REACH = 20.0  # in depths: modes that survive this far take part in the coupling
_GROUP = 3e7  # the most shape values or amplitudes that are held at once


def _strides(site: Site, ladder: Ladder) -> Floats:
    """Each frequency's longest step that follows its modes' beat, the bottom and the water."""
    ocean = site.ocean
    f = int(ladder.counts[:, -1].argmax())
    modes = ladder.k[f, -1, : ladder.counts[f, -1]]
    k = modes[0].real
    squares = np.average(k**2 - modes.real**2, weights=np.exp(2 * modes.imag * site.near) + 1e-99)
    vertical = max(1.6 * math.sqrt(abs(squares)), 0.1 * k)  # of the steep modes that matter
    tangent = vertical / math.sqrt(max(k**2 - vertical**2, 0.1 * k**2))
    ranges, depths = relief(ocean, site.far)
    stride = depths.min() * min(0.35 / tangent, 0.2 if water_changes(ocean) else 0.6)
    stride = min(stride, 0.7 / (vertical * steepest_slope(ocean, site.far) + 1e-12))
    if water_changes(ocean):  # or the steps themselves would couple the modes that beat with them
        stride = min(stride, 5 / (k - modes[-1].real + 1e-12))
    strides = np.zeros(site.frequency.size)
    pitch = 1.0 if water_changes(ocean) else site.frequency / site.frequency[f]
    while not strides.all():
        edges = np.linspace(0, ranges[-1], math.ceil(ranges[-1] / stride) + 1)
        missed = depths - np.interp(ranges, edges, ocean.bottom_at(edges))
        roughness = np.trapezoid(missed**2, ranges) * (2 * vertical * pitch) ** 2
        scattered = roughness * tangent / (2 * depths.mean())  # summed over bounces
        strides[(strides == 0) & ((scattered < 0.005) | (stride * k < 2))] = edges[1]
        stride /= 2
    return strides


def _route(site: Site, stride: float, request: Request, points: int, couple: bool) -> Route:
    ocean = site.ocean
    before = (request.range / stride - 1e-9).astype(np.int64)
    whole = np.arange(before[-1])
    start = np.concatenate((before, whole)) * stride
    end = np.concatenate((request.range, (whole + 1) * stride))
    receiver = np.concatenate((np.arange(before.size), np.full(whole.size, -1)))
    order = start.argsort(kind="stable")
    start, end, middle = start[order], end[order], (start + end)[order] / 2
    first, last = ocean.bottom_at(start), ocean.bottom_at(end)
    depth = (first + 4 * ocean.bottom_at(middle) + last) / 6
    low, high = depth.min(), depth.max()
    zones = int(math.log(high / low) / ZONE) + 1
    width = math.log(high / low) / zones + 1e-12
    zone = (np.log(depth / low) / width).astype(np.int64)
    zone_depth = low * np.exp((np.arange(zones) + 0.5) * width)
    grid = np.outer(zone_depth[zone], (np.arange(points) + 0.5) / max(points, 1))
    screen = np.empty(grid.shape)
    if points:
        usual = 1 / site.profile.at(grid)
        screen = (1 / speed(ocean, middle, grid) - usual) * usual * (2 * grid[:, :1])
    drop = (last - first) * couple
    return Route(stride, end - start, depth, drop, zone, receiver[order], zone_depth, screen)


def _zones(site: Site, ladder: Ladder, route: Route) -> tuple[Complexes, Complexes]:
    """k and ψ on the screen's grid in each zone; none if the water doesn't change."""
    points = route.screen.shape[1]
    if not points:
        return np.empty((0, 0, 0), complex), np.empty((0, 0, 0, 0), complex)
    grid = (np.arange(points) + 0.5) / points
    k, psi = zip(*(modes_at(site, ladder, at, at * grid) for at in route.zone_depth), strict=True)
    return np.array(k), np.array(psi)


def _missed_phase(site: Site, route: Route) -> Floats:
    """The screen is first order in the change of speed. This is what it misses, in radians."""
    speed, points = site.profile.speed[0], route.screen.shape[1]
    change = np.abs(route.screen).max(axis=1) * points / route.depth * speed**2
    missed = 0.3 * np.sum(change**2 * route.length * (route.receiver < 0))
    return np.asarray(missed * 2 * math.pi * site.frequency / speed)


def _group(site: Site, request: Request, couple: bool) -> tuple[Complexes, Mask]:
    ocean = site.ocean
    _, bottoms = relief(ocean, request.farthest)
    ladder = build(site, bottoms.min(), bottoms.max())
    valid = np.asarray(ladder.counts.all(axis=1))
    if not valid.any():
        return np.zeros((valid.size, *request.shape[1:]), complex), valid
    ladder.counts[~valid] = 0
    points = (3 * int(ladder.counts.max()) // (2 * WIDTH) + 5) * WIDTH * water_changes(ocean)
    source = modes_at(site, ladder, bottoms[0], np.array([request.source_depth]))[1][:, 0]
    amplitude = np.zeros((valid.size, request.range.size, source.shape[1]), complex)
    strides, omega = _strides(site, ladder), 2 * math.pi * site.frequency
    for stride in np.unique(strides):
        route = _route(site, stride, request, points, couple)
        if points:
            valid &= _missed_phase(site, route) < 0.1
        chosen = np.flatnonzero(valid & (strides == stride))
        march(ladder, omega, chosen, route, _zones(site, ladder, route), source, amplitude)
    return received(site, ladder, amplitude, request), valid


def coupled_field(ocean: Ocean, request: Request, couple: bool = True) -> tuple[Complexes, Mask]:
    """The field over (frequency, range, depth), and the frequencies at which the method holds."""
    ranges, bottoms = relief(ocean, request.farthest)
    slope = steepest_slope(ocean, request.farthest)
    # An offset only advances each mode's phase, as if the bottom were level across it. This is
    # the share of the power that meets the bottom there and comes back out of phase.
    lean, k = np.abs(request.offset).max(), request.frequency.max() * 2 * math.pi / WATER_SPEEDS[0]
    skipped = lean / bottoms.mean() / 2 * min(1, (slope * lean * k / 2) ** 2)
    limit = MAX_LAYERED_SLOPE if ocean.seabed.layers else MAX_SLOPE
    if slope > limit or skipped > 0.02 or not bottoms.max() < MAX_DEPTH_RATIO * bottoms.min():
        return np.zeros(request.shape, complex), np.zeros(request.frequency.size, bool)
    rough = math.sqrt(np.sum(np.diff(bottoms) ** 2 / np.diff(ranges)) / ranges[-1])  # RMS slope
    near = min(request.nearest, bottoms.min() * min(_REACH, 0.2 / (rough + 1e-12)))
    near *= (bottoms.min() / bottoms.max()) ** 3  # a mode's loss falls as the cube of the depth
    profile = ocean.profile_at(request.farthest / 2)
    modes = 2 * request.frequency.max() * bottoms.max() / profile.speed.min() + 30
    size = int(_GROUP / (modes * max(request.shape[1:]))) + 1
    if water_changes(ocean):
        zones = 1 + math.log(bottoms.max() / bottoms.min()) / ZONE
        size = min(size, int(_GROUP / (modes**2 * zones)) + 1, 16)
    bands = np.split(request.frequency, range(size, request.frequency.size, size))
    sites = (Site(ocean, profile, band, near, request.farthest) for band in bands)
    groups = [_group(site, request, couple) for site in sites]
    fields, valid = zip(*groups, strict=True)
    return np.concatenate(fields), np.concatenate(valid)
