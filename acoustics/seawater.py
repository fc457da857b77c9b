"""Properties of seawater: sound speed, pressure against depth, and absorption.

Temperature is in situ, in °C (ITS-90); salinity is practical salinity; pressure is sea pressure in
decibars, which is 0 at the surface. Arguments broadcast against each other.
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval, polyval2d
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import Absorption, Ocean, Section

DB_PER_NEPER = 20 / math.log(10)
# Speeds are complex, c(1 + iη), as in the Acoustics Toolbox. This is η for 1 dB per wavelength.
LOSS_PER_DB = 1 / (2 * math.pi * DB_PER_NEPER)
T68_PER_T90 = 1.00024
MID_LATITUDE = 45.0
"""The latitude assumed where none is known. It costs at most 0.27% in depth."""

# Chen and Millero's coefficients of P^row T^column (bars, IPTS-68), for each power of salinity.
_CHEN_MILLERO = {
    0.0: [
        [1402.388, 5.03711, -5.80852e-2, 3.3420e-4, -1.47800e-6, 3.1464e-9],
        [0.153563, 6.8982e-4, -8.1788e-6, 1.3621e-7, -6.1185e-10, 0],
        [3.1260e-5, -1.7107e-6, 2.5974e-8, -2.5335e-10, 1.0405e-12, 0],
        [-9.7729e-9, 3.8504e-10, -2.3643e-12, 0, 0, 0],
    ],
    1.0: [
        [1.389, -1.262e-2, 7.164e-5, 2.006e-6, -3.21e-8],
        [9.4742e-5, -1.2580e-5, -6.4885e-8, 1.0507e-8, -2.0122e-10],
        [-3.9064e-7, 9.1041e-9, -1.6002e-10, 7.988e-12, 0],
        [1.100e-10, 6.649e-12, -3.389e-13, 0, 0],
    ],
    1.5: [[-1.922e-2, -4.42e-5], [7.3637e-5, 1.7945e-7]],
    2.0: [[1.727e-3], [-7.9836e-6]],
}
_METRES_BY_GRAVITY = [0, 9.72659, -2.2512e-5, 2.279e-10, -1.82e-15]


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def chen_millero(temperature: ArrayLike, salinity: ArrayLike, pressure: ArrayLike) -> Floats:
    """Sound speed (m/s) by Chen and Millero (1977), the UNESCO equation that CTD software uses.

    c = C(T, P) + A(T, P) S + B(T, P) S^1.5 + D(P) S², fitted over 0–40 °C, salinity 0–40 and
    0–10,000 dbar.
    """
    bars, t68 = np.broadcast_arrays(_floats(pressure) / 10, _floats(temperature) * T68_PER_T90)
    terms = (
        polyval2d(bars, t68, table) * _floats(salinity) ** power
        for power, table in _CHEN_MILLERO.items()
    )
    return _floats(sum(terms))


def teos10(
    temperature: ArrayLike,
    salinity: ArrayLike,
    pressure: ArrayLike,
    latitude: float | None = None,
    longitude: float | None = None,
) -> Floats:
    """Sound speed (m/s) from the Gibbs function of TEOS-10.

    With a position, absolute salinity includes the local anomaly; without one, the water has the
    reference composition, which changes the speed by less than 0.04 m/s in the open ocean.
    """
    import gsw

    absolute = gsw.SR_from_SP(salinity)
    if latitude is not None and longitude is not None:
        local = gsw.SA_from_SP(salinity, pressure, longitude, latitude)
        absolute = np.where(np.isfinite(local), local, absolute)
    return _floats(gsw.sound_speed_t_exact(absolute, temperature, pressure))


def depth_from_pressure(pressure: ArrayLike, latitude: ArrayLike = MID_LATITUDE) -> Floats:
    """Depth (m) in the standard ocean, by Saunders and Fofonoff (UNESCO 1983).

    z = (c₁p + c₂p² + c₃p³ + c₄p⁴) / (g(latitude) + ½ γ p), where γ is gravity's gain with depth.
    """
    pressure = _floats(pressure)
    sine2 = np.sin(np.radians(latitude)) ** 2
    gravity = 9.780318 * (1 + 5.2788e-3 * sine2 + 2.36e-5 * sine2**2) + 1.092e-6 * pressure
    return _floats(polyval(pressure, _METRES_BY_GRAVITY) / gravity)


def pressure_from_depth(depth: ArrayLike, latitude: ArrayLike = MID_LATITUDE) -> Floats:
    """Sea pressure (dbar) at a depth (m): the inverse of `depth_from_pressure`, to 0.1 mm."""
    depth = _floats(depth)
    pressure = 1.01 * depth
    for _ in range(4):
        error = depth - depth_from_pressure(pressure, latitude)
        pressure = pressure + error * (1.008 + 4.6e-6 * pressure)
    return pressure


def francois_garrison(
    frequency: ArrayLike,
    depth: ArrayLike = 0.0,
    temperature: float = 10.0,
    salinity: float = 35.0,
    ph: float = 8.0,
) -> Floats:
    """Absorption (dB/km) at a frequency (Hz) and depth (m), by Francois and Garrison (1982).

    α = A₁ f₁ f² / (f₁² + f²) + A₂ P₂ f₂ f² / (f₂² + f²) + A₃ P₃ f², for the relaxation of boric
    acid, that of magnesium sulphate, and viscosity. It is good to about 5%.
    """
    t, z = temperature, _floats(depth)
    f2 = (_floats(frequency) / 1000) ** 2
    speed = 1412 + 3.21 * t + 1.19 * salinity + 0.0167 * z

    relaxes = 2.8 * math.sqrt(salinity / 35) * 10 ** (4 - 1245 / (t + 273))
    boric = 8.86 * 10 ** (0.78 * ph - 5) * relaxes * f2 / (relaxes**2 + f2)

    relaxes = 8.17 * 10 ** (8 - 1990 / (t + 273)) / (1 + 0.0018 * (salinity - 35))
    sulphate = 21.44 * salinity * (1 + 0.025 * t) * relaxes * f2 / (relaxes**2 + f2)

    if t <= 20:
        viscous = 4.937e-4 + t * (-2.59e-5 + t * (9.11e-7 - 1.5e-8 * t))
    else:
        viscous = 3.964e-4 + t * (-1.146e-5 + t * (1.45e-7 - 6.5e-10 * t))

    relaxation = (boric + sulphate * (1 + z * (-1.37e-4 + 6.2e-9 * z))) / speed
    return _floats(relaxation + viscous * f2 * (1 + z * (-3.83e-5 + 4.9e-10 * z)))


def water_attenuation(ocean: Ocean, frequency: ArrayLike, depth: ArrayLike) -> Floats:
    """The water's attenuation in nepers per metre, as an array (frequency, depth).

    A loss in dB per wavelength takes the wavelength from the profile at the source.
    """
    frequency, depth = _floats(frequency).reshape(-1, 1), _floats(depth).reshape(-1)
    water = ocean.absorption
    if isinstance(water, Absorption):
        loss = francois_garrison(frequency, depth, water.temperature, water.salinity, water.ph)
        return loss * (1e-3 / DB_PER_NEPER)
    if water == 0:
        return np.zeros((frequency.size, depth.size))
    profile = ocean.profile.profiles[0] if isinstance(ocean.profile, Section) else ocean.profile
    return frequency * (water / DB_PER_NEPER / profile.at(depth))
