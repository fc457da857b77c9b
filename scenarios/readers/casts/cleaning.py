"""From a file's samples to depths and speeds that can be trusted, with a record of what went."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaduct.acoustics import seawater
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import MAX_DEPTH, WATER_SPEEDS
from seaduct.scenarios.readers.casts.motion import jumps, one_pass
from seaduct.scenarios.readers.casts.samples import Samples

Equation = Literal["teos10", "chen-millero"]

LIMITS = {
    "depth": (-20.0, MAX_DEPTH, " m"),
    "temperature": (-3.0, 42.0, " °C"),
    "salinity": (0.0, 50.0, ""),
    "speed": (*WATER_SPEEDS, " m/s"),
}
MOST_IMPOSSIBLE = 0.2
"""An instrument with more than this share of impossible values is faulty."""
SKIN = 1.5
"""How far (m) from each end of a cast its cell may hold air or mud."""
SPIKE = 2.0
"""The least height of a spike (m/s), between samples that are a few metres apart."""
DEEP, DEEP_SPIKE = 1800.0, 1.0
"""Below this depth (m) speed has no real peaks, so a lower one (m/s) is a spike at any spacing."""


def _salinity(values: dict[str, Floats], pressure: Floats) -> Floats | None:
    """The measured salinity, if there is any."""
    if "salinity" in values or not {"conductivity", "temperature"} <= set(values):
        return values.get("salinity")
    import gsw

    conductivity = np.maximum(values["conductivity"], 0)
    return np.asarray(gsw.SP_from_C(conductivity, values["temperature"], pressure), dtype=float)


def _dry(samples: Samples, depth: Floats, salt: Floats | None) -> Mask:
    """The rows whose sensors are out of the water: they read no speed, or next to no salt."""
    dry = samples.values.get("speed", np.ones(depth.size)) == 0
    if samples.record and salt is not None and (salt > 5).any():
        dry |= (salt < 1) & (depth < np.nanmin(depth) + SKIN)
    return np.asarray(dry)


def _water(
    samples: Samples, salinity: float | None, latitude: float, equation: Equation, notes: list[str]
) -> tuple[dict[str, Floats], Floats | None, Mask]:
    """Depth, speed and what the speed rests on; any measured salinity; and the rows in air."""
    values, source = samples.values, samples.source
    if "depth" in values:
        depth = values["depth"]
    elif "pressure" in values:
        depth = seawater.depth_from_pressure(values["pressure"], latitude)
    else:
        raise InputError(f"{source} has no values of depth or of pressure")
    pressure = seawater.pressure_from_depth(np.clip(depth, -20, MAX_DEPTH), latitude)
    salt = _salinity(values, pressure)
    dry = _dry(samples, depth, salt)
    if samples.record and 8.5 < np.nanmin(depth) < 11.5 and dry[np.nanargmin(depth)]:
        offset = float(np.median(depth[dry & (depth < 11.5)]))
        depth, pressure = depth - offset, pressure - offset
        notes.append(f"took off {offset:.2f} m, which the pressure sensor reads in air")
    air = dry | (depth < 0)

    if "speed" in values and not (samples.assumed_salinity and salinity is not None):
        if salinity is not None:
            notes.append("used the file's sound speed, and not the given salinity")
        return {"depth": depth, "speed": values["speed"]}, salt, air
    if "temperature" not in values:
        raise InputError(f"{source} has no values of sound speed or of temperature")
    if salt is None and salinity is None:
        raise InputError(
            f"{source} has temperature but no salinity or sound speed; "
            "give a salinity, such as 35, with --salinity or ocean.salinity"
        )
    if salt is not None and salinity is not None:
        notes.append("used the file's salinity, and not the given one")
    water = {"depth": depth, "temperature": values["temperature"]}
    water["salinity"] = np.full(depth.size, salinity) if salt is None else salt
    law = seawater.teos10 if equation == "teos10" else seawater.chen_millero
    with np.errstate(all="ignore"):
        water["speed"] = law(water["temperature"], np.abs(water["salinity"]), pressure)
    notes.append(f"computed sound speed by {'TEOS-10' if equation == 'teos10' else 'Chen–Millero'}")
    return water, salt, air


def _fouled(depth: Floats, salt: Floats, from_air: bool) -> Mask:
    """Rows at either end where bubbles or mud in the cell make the water seem fresher than it is.

    Fresher water can't lie under saltier; it can lie on top, so there the loss must be a third.
    """
    top, end = depth < depth[0] + SKIN, depth > depth[-1] - SKIN
    inner = salt[~top & ~end & np.isfinite(salt)]
    if inner.size < 3:
        return np.zeros(depth.size, dtype=bool)
    bubbles = top & from_air & (salt < np.median(inner[:3]) * 2 / 3)
    return np.asarray(bubbles | (end & (salt < np.median(inner[-3:]) - 0.5)))


def _impossible(samples: Samples, water: dict[str, Floats], wet: Mask) -> Mask:
    """The rows with a value that no sea has. Too many, or any typed by hand, are an error."""
    wrong = np.zeros(wet.size, dtype=bool)
    for name, values in water.items():
        low, high, unit = LIMITS[name]
        rows = wet & ((values < low) | (values > high))
        label = "sound speed" if name == "speed" else name
        bounds = f"outside {max(low, 0) if name == 'depth' else low:g} to {high:g}{unit}"
        if rows.any() and samples.where:
            row = int(rows.argmax())
            raise InputError(f"{samples.where(row)}: {label} is {values[row]:g}, {bounds}")
        if rows.sum() > MOST_IMPOSSIBLE * wet.sum():
            worst = values[rows][np.abs(values[rows] - (low + high) / 2).argmax()]
            raise InputError(
                f"{samples.source} is faulty: its {label} reaches {worst:.0f}{unit}, and is "
                f"{bounds} in {rows.sum():,} of the {wet.sum():,} rows in water"
            )
        wrong |= rows
    return wrong


def _spikes(depth: Floats, speed: Floats) -> Mask:
    """Lone samples, or pairs, that stand out from both sides."""
    if depth.size < 8:
        return np.zeros(depth.size, dtype=bool)
    near = sliding_window_view(np.pad(speed, 2, "reflect"), 5)
    close = np.ptp(sliding_window_view(np.pad(depth, 2, "reflect"), 5), axis=1) < 6
    spikes = close & (np.abs(speed - np.median(near, axis=1)) > SPIKE)
    deep_peak = (depth > DEEP) & (speed - np.maximum(near[:, 1], near[:, 3]) > DEEP_SPIKE)
    deep_peak[-1] = False
    return np.asarray(spikes | deep_peak)


def clean(
    samples: Samples, salinity: float | None, latitude: float | None, equation: Equation
) -> tuple[Floats, Indices, list[str]]:
    """Every row's depth and speed, the good rows in order of depth, and what was done."""
    notes = list(samples.notes)
    if latitude is None:
        latitude = seawater.MID_LATITUDE
        if "depth" not in samples.values:
            notes.append(f"took latitude {latitude:g}° to turn pressure into depth")
    water, salt, air = _water(samples, salinity, latitude, equation, notes)
    depth, speed = water["depth"], water["speed"]
    rows = np.arange(depth.size)

    def drop(why: str, unwanted: Mask) -> None:
        nonlocal rows
        if count := int(unwanted.sum()):
            notes.append(f"removed {count:,} row{'s' * (count > 1)} {why}")
            rows = rows[~unwanted]

    impossible = _impossible(samples, water, ~air)
    for why, unwanted in (
        *samples.faults.items(),
        ("with a missing value", ~np.isfinite(depth + speed) & ~air & ~impossible),
        ("in air, or with a speed of 0", air),
        ("with an impossible value", impossible),
    ):
        drop(why, unwanted[rows])

    if samples.record and rows.size:
        if not np.ptp(depth[rows]):
            raise InputError(f"{samples.source} is not a cast: all of it is at one depth")
        drop("with a jump in depth", jumps(depth[rows]))
        logged = rows
        reasons, upward = one_pass(depth[logged])
        notes += ["used the upcast, since the file has no whole downcast"] * upward
        for why, unwanted in reasons.items():
            drop(why, np.isin(rows, logged[unwanted]))
    if rows.size and depth[rows[0]] > depth[rows[-1]]:
        rows = rows[::-1]
    rows = rows[np.argsort(depth[rows], kind="stable")]
    if samples.record and salt is not None and rows.size:
        drop("with air or mud in the cell", _fouled(depth[rows], salt[rows], bool(air.any())))
    if samples.where is None:
        drop("of spikes", _spikes(depth[rows], speed[rows]))
    drop("typed twice", np.append(False, np.diff(depth[rows] + 1j * speed[rows]) == 0)[: rows.size])

    if rows.size < min(2, max(depth.size, 1)) or (samples.record and rows.size < 3):
        why = "; ".join(note for note in notes if note.startswith("removed"))
        raise InputError(f"{samples.source} has too few good samples in water ({why or 'no rows'})")
    return np.column_stack([depth, speed]), rows, notes
