"""The ocean as immutable data. Every class checks its values, compares by them and hashes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import InputError

MAX_DEPTH = 12_000.0
WATER_SPEEDS = (1300.0, 1750.0)
SEABED_SPEEDS = (100.0, math.inf)
MAX_ATTENUATION = 10.0

Graded = float | tuple[float, float] | Sequence[float]


class _Value:
    """Equality and hashing by content, for frozen dataclasses that hold arrays."""

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    def _content(self) -> tuple[Any, ...]:
        values = (getattr(self, item.name) for item in fields(self))  # type: ignore[arg-type]
        return tuple(v.tobytes() if isinstance(v, np.ndarray) else v for v in values)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())


def _table(name: str, axis: str, x: Floats, other: str, size: int, *, repeats: bool) -> None:
    if x.size != size:
        raise InputError(f"{name} has {x.size} values of {axis} but {size} of {other}")
    wrong = x[1:] < x[:-1] if repeats else x[1:] <= x[:-1]
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(f"{name} {axis} must increase, but {x[at + 1]:g} follows {x[at]:g}")


def _density(name: str, value: float) -> float:
    density = number(name, value, 0)
    if 20 < density < 9000:
        raise InputError(f"{name} is in g/cm³, and {density:g} looks like kg/m³")
    if density == 0:
        raise InputError(f"{name} must be above 0")
    return density


def _graded(name: str, value: Graded, low: float, high: float, unit: str) -> tuple[float, float]:
    values = vector(name, value, low, high, unit)
    if values.size > 2:
        raise InputError(f"{name} must be one number, or two for the top and the bottom")
    return float(values[0]), float(values[-1])


@dataclass(frozen=True, eq=False, init=False)
class SoundSpeed(_Value):
    """Sound speed (m/s) against depth (m), linear between the points.

    A repeated depth is a step in speed. Above the first point and below the last, the speed stays
    at that point's value.
    """

    depth: Floats
    speed: Floats

    def __init__(self, depth: ArrayLike, speed: ArrayLike) -> None:
        depth = vector("profile depth", depth, 0, MAX_DEPTH, "m")
        speed = vector("profile speed", speed, *WATER_SPEEDS, "m/s")
        _table("profile", "depth", depth, "speed", speed.size, repeats=True)
        self._set(depth=depth, speed=speed)

    def at(self, depth: ArrayLike) -> Floats:
        """The speed at each depth; at a step, the speed just below it."""
        return np.asarray(np.interp(np.asarray(depth, dtype=float), self.depth, self.speed))

    def column(self, bottom: float) -> tuple[Floats, Floats]:
        """Depths and speeds from exactly 0 to exactly `bottom`."""
        first = int(self.depth.searchsorted(0, "right"))
        last = int(self.depth.searchsorted(bottom, "left"))
        depth = np.empty(last - first + 2)
        speed = np.empty(depth.size)
        depth[0], depth[1:-1], depth[-1] = 0, self.depth[first:last], bottom
        speed[0], speed[1:-1] = self.speed[max(first - 1, 0)], self.speed[first:last]
        speed[-1] = np.interp(np.nextafter(bottom, 0), self.depth, self.speed)
        return depth, speed


@dataclass(frozen=True, eq=False, init=False)
class Section(_Value):
    """Profiles at ranges (m) from the source; linear between them, and constant past the ends."""

    range: Floats
    profiles: tuple[SoundSpeed, ...]

    def __init__(self, range: ArrayLike, profiles: Sequence[SoundSpeed]) -> None:
        range = vector("section range", range, 0, unit="m")
        _table("section", "range", range, "profiles", len(profiles), repeats=False)
        if not all(isinstance(profile, SoundSpeed) for profile in profiles):
            raise InputError("section profiles must each be a SoundSpeed")
        self._set(range=range, profiles=tuple(profiles))

    def at(self, range: float) -> SoundSpeed:
        """The profile at one range."""
        place = float(np.interp(range, self.range, np.arange(self.range.size)))
        before, after = self.profiles[math.floor(place)], self.profiles[math.ceil(place)]
        if before == after:
            return before
        depth = np.union1d(before.depth, after.depth)
        steps = [item.depth[1:][np.diff(item.depth) == 0] for item in (before, after)]
        depth = np.union1d(depth, np.nextafter(np.concatenate(steps), 0))
        return SoundSpeed(
            depth, before.at(depth) + place % 1 * (after.at(depth) - before.at(depth))
        )


@dataclass(frozen=True, eq=False, init=False)
class Bathymetry(_Value):
    """Bottom depth (m) at ranges (m) from the source; linear between them, level past the ends."""

    range: Floats
    depth: Floats

    def __init__(self, range: ArrayLike, depth: ArrayLike) -> None:
        range = vector("bottom range", range)
        depth = vector("bottom depth", depth, 0, MAX_DEPTH, "m")
        _table("bottom", "range", range, "depth", depth.size, repeats=False)
        self._set(range=range, depth=depth)

    def at(self, range: ArrayLike) -> Floats:
        """The bottom depth at each range."""
        return np.asarray(np.interp(np.asarray(range, dtype=float), self.range, self.depth))


@dataclass(frozen=True, eq=False, init=False)
class Layer(_Value):
    """A fluid sediment layer, which follows the bottom at a constant thickness (m).

    `speed` (m/s) and `attenuation` (dB per wavelength) are each one number, or the values at the
    top and the bottom, linear between them. `density` is in g/cm³.
    """

    thickness: float
    speed: tuple[float, float]
    density: float
    attenuation: tuple[float, float]

    def __init__(
        self, thickness: float, speed: Graded, density: float, attenuation: Graded = 0.0
    ) -> None:
        self._set(
            thickness=number("layer thickness", thickness, 0, MAX_DEPTH, "m"),
            speed=_graded("layer speed", speed, *SEABED_SPEEDS, "m/s"),
            density=_density("layer density", density),
            attenuation=_graded(
                "layer attenuation", attenuation, 0, MAX_ATTENUATION, "dB per wavelength"
            ),
        )


@dataclass(frozen=True, eq=False, init=False)
class Seabed(_Value):
    """A fluid half-space under `layers`, which are listed from the top down.

    `speed` is in m/s, `density` in g/cm³ and `attenuation` in dB per wavelength.
    """

    speed: float
    density: float
    attenuation: float
    layers: tuple[Layer, ...]

    def __init__(
        self, speed: float, density: float, attenuation: float = 0.0, layers: Sequence[Layer] = ()
    ) -> None:
        if not all(isinstance(layer, Layer) for layer in layers):
            raise InputError("seabed layers must each be a Layer")
        self._set(
            speed=number("seabed speed", speed, *SEABED_SPEEDS, "m/s"),
            density=_density("seabed density", density),
            attenuation=number(
                "seabed attenuation", attenuation, 0, MAX_ATTENUATION, "dB per wavelength"
            ),
            layers=tuple(layer for layer in layers if layer.thickness > 0),
        )

    @classmethod
    def rigid(cls, layers: Sequence[Layer] = ()) -> Self:
        """A base that doesn't move, as a half-space so fast and dense that none can tell."""
        return cls(1e9, 1e15, 0, layers)

    @classmethod
    def vacuum(cls, layers: Sequence[Layer] = ()) -> Self:
        """A pressure-release base, as a half-space so fast and light that none can tell."""
        return cls(1e9, 1e-24, 0, layers)


@dataclass(frozen=True, eq=False, init=False)
class Absorption(_Value):
    """The water for Francois–Garrison absorption: °C, practical salinity and pH."""

    temperature: float
    salinity: float
    ph: float

    def __init__(self, temperature: float = 10.0, salinity: float = 35.0, ph: float = 8.0) -> None:
        self._set(
            temperature=number("absorption temperature", temperature, -3, 40, "°C"),
            salinity=number("absorption salinity", salinity, 0, 45),
            ph=number("absorption ph", ph, 6, 9.5),
        )


@dataclass(frozen=True, eq=False, init=False)
class InternalWaves(_Value):
    """One frozen draw of random internal waves, which lift and sink the profile along the path.

    `displacement` is their RMS height (m) over depth and range; `seed` picks the draw.
    """

    displacement: float
    seed: int

    def __init__(self, displacement: float, seed: int = 0) -> None:
        self._set(
            displacement=number("internal wave displacement", displacement, 0, 100, "m"),
            seed=int(seed),
        )


@dataclass(frozen=True, eq=False, init=False)
class Ocean(_Value):
    """Water under a pressure-release surface, over a seabed.

    `bottom` is a depth (m) or a `Bathymetry`. `absorption` is True for typical seawater, False
    for none, an `Absorption` for stated water, or a number in dB per wavelength. Only ratios of
    density matter, so `water_density` (g/cm³) is 1 unless the seabed's values assume another.
    """

    profile: SoundSpeed | Section
    bottom: float | Bathymetry
    seabed: Seabed
    absorption: Absorption | float
    internal_waves: InternalWaves | None
    water_density: float

    def __init__(
        self,
        profile: SoundSpeed | Section,
        bottom: float | Bathymetry,
        seabed: Seabed,
        absorption: bool | float | Absorption = True,
        internal_waves: InternalWaves | None = None,
        water_density: float = 1.0,
    ) -> None:
        if not isinstance(profile, SoundSpeed | Section):
            raise InputError("profile must be a SoundSpeed or a Section")
        if not isinstance(seabed, Seabed):
            raise InputError("seabed must be a Seabed")
        if not isinstance(bottom, Bathymetry):
            bottom = number("bottom", bottom, 0.1, MAX_DEPTH, "m")
        if isinstance(absorption, bool | np.bool_):
            absorption = Absorption() if absorption else 0.0
        elif not isinstance(absorption, Absorption):
            absorption = number("absorption", absorption, 0, 0.1, "dB per wavelength")
        self._set(
            profile=profile,
            bottom=bottom,
            seabed=seabed,
            absorption=absorption,
            internal_waves=internal_waves,
            water_density=_density("water density", water_density),
        )

    def bottom_at(self, range: ArrayLike) -> Floats:
        """The bottom depth at each range from the source."""
        if isinstance(self.bottom, Bathymetry):
            return self.bottom.at(range)
        return np.full(np.shape(range), self.bottom)

    def profile_at(self, range: float) -> SoundSpeed:
        """The profile at one range from the source, before internal waves move it."""
        return self.profile.at(range) if isinstance(self.profile, Section) else self.profile

    def is_level(self, reach: float) -> bool:
        """Whether nothing changes between the source and a range of `reach`."""
        if self.internal_waves and self.internal_waves.displacement:
            return False
        if isinstance(self.bottom, Bathymetry):
            inside = self.bottom.range.clip(0, reach)
            if np.ptp(self.bottom.at(np.append(inside, (0, reach)))):
                return False
        if isinstance(self.profile, Section):
            used = self.profile.profiles[: int(self.profile.range.searchsorted(reach)) + 1]
            return len(set(used)) == 1
        return True
