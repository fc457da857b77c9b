"""The engines for an ocean that is the same at every range."""

import numpy as np

from seaduct.acoustics.checks import Complexes
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.request import Request, bands
from seaduct.acoustics.waveguide.column import column, stops
from seaduct.acoustics.waveguide.integration import BAND, integrated_field
from seaduct.acoustics.waveguide.modal import modal_field
from seaduct.acoustics.waveguide.survey import survey


def level_field(
    ocean: Ocean, bottom: float, request: Request, engine: str
) -> tuple[Complexes, set[str]]:
    """The field at ascending ranges, by `modes`, `wavenumber` or `auto`, and which were used."""
    shift = np.abs(request.offset).max() / request.nearest
    if shift > 0.1 or shift > 1e-5 * request.frequency.min() * request.nearest:
        # The sums take an offset as small beside the range. Here each depth needs its own.
        answers = [level_field(ocean, bottom, one, engine) for one in request.by_depth()]
        fields, names = zip(*answers, strict=True)
        return np.concatenate(fields, axis=2), set().union(*names)
    water = column(ocean, ocean.profile_at(0), bottom, request.frequency, request.farthest)
    table = survey(water)
    depths = stops(np.concatenate(([request.source_depth], request.depth)))
    out = np.empty(request.shape, np.complex128)
    left = np.arange(len(out))
    used: set[str] = set()
    # Modes may fail near the source and hold farther out, so each band of ranges tries them anew.
    for band in bands(request.range, BAND):
        if engine != "wavenumber":
            rest = np.ascontiguousarray(out[left, band.start :]) if band.start else out
            some = water._replace(omega=water.omega[left], absorption=water.absorption[left])
            ranges = request.range[band.start :]
            failed = modal_field(some, table, depths, ranges, request.offset, rest)
            if band.start:
                out[left, band.start :] = rest
            left, used = left[failed], used if failed.all() else used | {"modes"}
        if not left.size:
            break
        if engine == "modes":
            raise UnsupportedError(
                f"modes can't give the field to 1% at {request.frequency[left[0]]:g} Hz and "
                f"{request.nearest:g} m in this ocean; use the engine auto or wavenumber"
            )
        integrated_field(
            water, table, left, depths, request.range[band], request.offset, out[:, band]
        )
        used.add("wavenumber")
    return out, used
