"""The tables and keys of a scenario, as they stand once the files that it names are read."""

from dataclasses import dataclass
from reprlib import repr as brief
from typing import Annotated, Any, Literal

from pydantic import Field

from seaduct.acoustics import ENGINES, Absorption, InternalWaves, Seabed
from seaduct.acoustics.ocean import MAX_DEPTH, WATER_SPEEDS
from seaduct.acoustics.request import FREQUENCIES, MAX_RANGE
from seaduct.scenarios.distributions import Distribution, Fixed, Normal, Uniform
from seaduct.scenarios.fields import Graded, Grid, Kind, Known, Number, Points, Table, hint
from seaduct.scenarios.pair import PairTable, PulseTable
from seaduct.scenarios.synthetic import SyntheticChart

VERSION = 1
ZERO = Fixed(0.0)

Rows = tuple[tuple[float | Distribution, ...], ...]
OneOrTwo = Distribution | tuple[Distribution, Distribution]

_DEPTH = Number(0, MAX_DEPTH, "m")
_WATER_DEPTH = Number(0.1, MAX_DEPTH, "m")
_Metres = Annotated[Distribution, Number(-MAX_DEPTH, MAX_DEPTH, "m")]
_Density = Annotated[Distribution, Number(unit="g/cm³", check=lambda value: Seabed(1500, value))]
_Profile = Annotated[Rows, Points(("depth", "speed"), (_DEPTH, Number(*WATER_SPEEDS, "m/s")))]


def _seabed_speed(value: float) -> Seabed:
    return Seabed(value, 1)


def _attenuation(value: float) -> Seabed:
    return Seabed(1500, 1, value)


def _count(low: int, high: int) -> Any:
    return Field(ge=low, le=high, strict=True)


class LayerTable(Table):
    """One item of `ocean.seabed.layers`."""

    thickness: Annotated[Distribution, _DEPTH]
    speed: Annotated[OneOrTwo, Graded(unit="m/s", check=_seabed_speed)]
    density: _Density
    attenuation: Annotated[OneOrTwo, Graded(unit="dB per wavelength", check=_attenuation)] = ZERO


class SeabedTable(Table):
    """`[ocean.seabed]`: a half-space, under layers listed from the top down."""

    speed: Annotated[Distribution, Number(unit="m/s", check=_seabed_speed)]
    density: _Density
    attenuation: Annotated[Distribution, Number(unit="dB per wavelength", check=_attenuation)] = (
        ZERO
    )
    layers: Annotated[tuple[LayerTable, ...], Field(max_length=1000)] = ()


class SeawaterTable(Table):
    """`[ocean.seawater]`: the water that absorbs."""

    temperature: Annotated[Distribution, Number(unit="°C", check=Absorption)] = Fixed(
        Absorption().temperature
    )
    salinity: Annotated[Distribution, Number(check=lambda value: Absorption(salinity=value))] = (
        Fixed(Absorption().salinity)
    )
    ph: Annotated[Distribution, Number(check=lambda value: Absorption(ph=value))] = Fixed(
        Absorption().ph
    )


class EofTable(Table):
    """One item of `ocean.eofs`: a change to the profile (m/s against depth), and its weight."""

    shape: Annotated[
        Rows, Points(("depth", "change"), (Known(0, MAX_DEPTH, "m"), Known(-200, 200, "m/s")))
    ]
    weight: Annotated[Distribution, Number()] = Normal(0.0, 1.0)


class SectionTable(Table):
    """One item of `ocean.section`: the profile at a range."""

    range: Annotated[float, Known(0, MAX_RANGE, "m", above=True)]
    profile: _Profile


class CastOptions(Table):
    """The keys of `[ocean]` that say how to read its casts. They are spent once those are read."""

    profile_columns: tuple[str, ...] | None = None
    salinity: Annotated[float, Known(0, 45)] | None = None
    latitude: Annotated[float, Known(-90, 90, "degrees")] | None = None
    profile_index: Annotated[int, _count(1, 1_000_000)] | None = None
    casts: Annotated[tuple[str, ...], Field(max_length=10_000)] = ()
    eof_count: Annotated[int, _count(1, 100)] | None = None


@dataclass(frozen=True)
class _Bottom(Number):
    def __call__(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, dict) and not value.keys().isdisjoint(SyntheticChart.model_fields):
            return SyntheticChart.model_validate(value)
        if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple):
            along = Number(-MAX_RANGE, MAX_RANGE, "m")
            return Points(("range", "depth"), (along, _DEPTH))(value)
        return super().__call__(value)


@dataclass(frozen=True)
class _Absorbs(Number):
    def __call__(self, value: Any) -> Any:
        return value if isinstance(value, bool) else super().__call__(value)


class OceanTable(Table):
    """`[ocean]`."""

    profile: _Profile
    eofs: Annotated[tuple[EofTable, ...], Field(max_length=100)] = ()
    surface_warming: Annotated[Distribution, Number(-200, 200, "m/s")] = ZERO
    warming_depth: Annotated[Distribution, _WATER_DEPTH] = Fixed(40.0)
    thermocline_shift: _Metres = ZERO
    thermocline_scale: Annotated[Distribution, _WATER_DEPTH] = Fixed(100.0)
    thermocline_slope: Annotated[Distribution, Number(-1000, 1000, "m/km")] = ZERO
    section: Annotated[tuple[SectionTable, ...], Field(max_length=10_000)] = ()
    internal_waves: Annotated[Distribution, Number(unit="m", check=InternalWaves)] = ZERO
    bottom: Annotated[Distribution | Rows | SyntheticChart | str, _Bottom(0.1, MAX_DEPTH, "m")]
    chart_positive: Literal["up", "down"] | None = None
    bottom_offset: _Metres = ZERO
    bottom_slope: Annotated[Distribution, Number(-45, 45, "degrees")] = ZERO
    bottom_relief: Annotated[Distribution, _DEPTH] = ZERO
    relief_length: Annotated[Distribution, Number(10, MAX_RANGE, "m")] = Fixed(1000.0)
    range_from: Literal["source", "receiver"] = "source"
    absorption: Annotated[bool | Distribution, _Absorbs(0, 0.1, "dB per wavelength")] = True
    seawater: SeawaterTable = Field(default_factory=SeawaterTable)
    water_density: _Density = Fixed(1.0)
    seabed: SeabedTable = Field(
        default_factory=lambda: SeabedTable.model_validate(
            {"speed": 1650, "density": 1.9, "attenuation": 0.8}
        )
    )


Position = tuple[
    Annotated[float, Known(-89, 89, "degrees north")],
    Annotated[float, Known(-180, 360, "degrees east")],
]


class ArrayTable(Table):
    """`[array]`: a vertical line array on an anchor."""

    depths: Annotated[tuple[float, ...], Grid(0, MAX_DEPTH, "m", above=True)]
    depth_offset: _Metres = ZERO
    tilt: Annotated[Distribution, Number(-60, 60, "degrees")] = ZERO
    bow: _Metres = ZERO
    moorings: Annotated[dict[str, Position], Field(max_length=1000, default_factory=dict)]


@dataclass(frozen=True)
class _Submerged(Number):
    """A source is silent at the surface, so "from the surface down" starts just under it."""

    def __call__(self, value: Any) -> Any:
        number = Number()(value)
        if isinstance(number, Uniform) and number.low == 0 < number.high <= self.high:
            return Uniform(min(0.1, number.high / 100), number.high)
        return super().__call__(value)


class SourceTable(Table):
    """`[source]`."""

    range: Annotated[Distribution, Number(0, MAX_RANGE, "m")]
    depth: Annotated[Distribution, _Submerged(0, MAX_DEPTH, "m", above=True)]
    bearing: Annotated[Distribution, Number(-720, 720, "degrees")] | None = None
    speed: Annotated[Distribution, Number(0, 50, "m/s")] = ZERO
    spectrum: Literal["ship", "white", "flat"] = "ship"
    spectral_slope: Annotated[Distribution, Number(-24, 24, "dB per octave")] = Fixed(-3.0)
    tonals: Annotated[int, _count(0, 1000)] = 3
    level: Annotated[Distribution, Number(-100, 250, "dB")] = ZERO


class SignalTable(Table):
    """`[signal]`."""

    frequencies: Annotated[tuple[float, ...], Grid(*FREQUENCIES, "Hz")] | None = None
    snapshots: Annotated[int, _count(1, 100_000)] = 1
    snr: Annotated[Distribution, Number(-100, 200, "dB")] | None = None
    noise: Literal["white", "surface"] = "white"
    pulse: PulseTable | None = None


class _Engine(Kind):
    def __call__(self, value: Any) -> Any:
        if value not in list(ENGINES):
            raise ValueError(f"{brief(value)} is unknown; {hint(str(value), list(ENGINES))}")
        return value


class Tables(Table):
    """A whole scenario."""

    version: Annotated[int, _count(1, VERSION)] = VERSION
    engine: Annotated[str, _Engine()] = "auto"
    ocean: OceanTable
    array: ArrayTable | None = None
    pair: PairTable | None = None
    source: SourceTable | None = None
    signal: SignalTable = Field(default_factory=SignalTable)
