"""Argo's profile files (netCDF), of one cycle or of a float's whole life."""

from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.samples import Samples
from seaduct.scenarios.readers.netcdf import open_netcdf

_VARIABLES = {"pressure": "PRES", "temperature": "TEMP", "salinity": "PSAL"}
_BAD_QUALITY = (b"3", b"4")


def _profile(file: Any, at: int, source: str) -> Samples:
    adjusted = "DATA_MODE" in file.variables and file["DATA_MODE"][:].data[at] in (b"A", b"D")
    values, flagged = {}, np.zeros(file["PRES"].shape[1], dtype=bool)
    for quantity, name in _VARIABLES.items():
        if adjusted and f"{name}_ADJUSTED" in file.variables:
            name += "_ADJUSTED"
        if name in file.variables:
            values[quantity] = np.ma.filled(file[name][at].astype(float), np.nan)
        if f"{name}_QC" in file.variables:
            flagged |= np.isin(np.ma.filled(file[f"{name}_QC"][at], b" "), _BAD_QUALITY)
    levels = np.isfinite(values["pressure"]) | flagged
    latitude = file["LATITUDE"][at] if "LATITUDE" in file.variables else np.ma.masked
    return Samples(
        source,
        "Argo",
        {name: column[levels] for name, column in values.items()},
        latitude=None if np.ma.is_masked(latitude) else float(latitude),
        faults={"flagged as bad": flagged[levels]},
    )


def read_argo(path: Path) -> list[Samples]:
    """The primary profile of each cycle, with adjusted values where its data mode has them."""
    with open_netcdf(path) as file:
        file.set_auto_chartostring(False)
        if not {"PRES", "TEMP"} <= set(file.variables) or file["PRES"].ndim != 2:
            raise InputError(
                f"{path} is netCDF, but not a core Argo profile with PRES and TEMP; "
                "save its depth and sound speed as a table"
            )
        profiles = list(range(len(file["PRES"])))
        if schemes := file.variables.get("VERTICAL_SAMPLING_SCHEME"):
            others = (b"Secondary", b"Near-surface", b"Bounce")
            primary = [at for at in profiles if not schemes[at].tobytes().startswith(others)]
            profiles = primary or profiles
        return [_profile(file, at, str(path)) for at in profiles]
