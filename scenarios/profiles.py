"""Put the casts that a scenario names in place as rows, and make every profile reach the bottom."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from seaduct.acoustics import InputError, SoundSpeed
from seaduct.scenarios.eofs import decompose
from seaduct.scenarios.messages import explained
from seaduct.scenarios.readers import extend_profile, read_cast, read_casts
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.schema import CastOptions
from seaduct.scenarios.water import Columns

log = logger(__name__)


@contextmanager
def reading(key: str) -> Iterator[None]:
    """Puts the key that names a file in front of what is wrong with the file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{key}: {error}") from None
    except OSError as error:
        raise InputError(f"{key}: {error.filename}: {error.strerror}") from None


def rows(first: Any, second: Any) -> list[list[float]]:
    """Two columns as the rows that a scenario states."""
    return list(np.column_stack((first, second)).tolist())


class Profiles:
    """Edits the `[ocean]` of a scenario that is being loaded, in two steps.

    Casts are read first, so that the scenario can be checked. They are extended once that has
    shown how deep its bottom can be.
    """

    def __init__(self, ocean: dict[str, Any], folder: Path) -> None:
        self._ocean = ocean
        given = {name: ocean.pop(name) for name in CastOptions.model_fields if name in ocean}
        if isinstance(given.get("casts"), str):
            given["casts"] = [given["casts"]]
        if isinstance(given.get("profile_columns"), str):
            given["profile_columns"] = given["profile_columns"].replace(",", " ").split()
        try:
            options = CastOptions.model_validate(given)
        except ValidationError as error:
            raise explained(error, "ocean") from None
        self._count = options.eof_count
        how: dict[str, Any] = {
            "columns": options.profile_columns,
            "salinity": options.salinity,
            "latitude": options.latitude,
        }
        with reading("ocean.casts"):
            self._set = [
                cast for path in _matches(options.casts, folder) for cast in read_casts(path, **how)
            ]
        if len(self._set) == 1:
            raise InputError("ocean.casts needs two casts or more; give one as ocean.profile")
        self._from_mean = bool(self._set) and "profile" not in ocean
        if self._from_mean:
            ocean["profile"] = 1500

        section = ocean.get("section")
        self._holders = {"ocean.profile": ocean} | {
            f"ocean.section.{index}.profile": item
            for index, item in enumerate(section if isinstance(section, list) else ())
            if isinstance(item, dict)
        }
        read = bool(self._set)
        for key, holder in self._holders.items():
            stated = holder.get("profile")
            if isinstance(stated, str):
                with reading(key):
                    path = folder / Path(stated).expanduser()
                    cast = read_cast(path, index=options.profile_index, **how)
                read = True
                holder["profile"] = rows(cast.profile.depth, cast.profile.speed)
            elif isinstance(stated, int | float | dict):
                holder["profile"] = [[0, stated]]
        if given and not read:
            log.warning(f"ocean.{next(iter(given))} has no effect, since no cast is read.")

    def complete(self, stated: list[Columns], bottom: float) -> None:
        """Extend each profile to the surface and to `bottom` (m), and add the casts' EOFs."""
        for columns in stated:
            holder = self._holders[columns.key]
            if columns.low.shape[1] > 1:  # a single speed holds at every depth
                profile = extend_profile(SoundSpeed(*(columns.low + columns.high) / 2), bottom)
                # Rows that are drawn keep their numbers, since those are their keys.
                above = profile.depth < (0 if columns.drawn else columns.low[0, 0])
                below = profile.depth > columns.high[0, -1]
                holder["profile"] = [
                    *rows(profile.depth[above], profile.speed[above]),
                    *holder["profile"],
                    *rows(profile.depth[below], profile.speed[below]),
                ]
        if self._set:
            whole = [extend_profile(cast.profile, bottom, quiet=True) for cast in self._set]
            ends = [end for cast in self._set if (end := cast.profile.depth[-1]) < bottom]
            if ends:
                log.warning(
                    f"ocean.casts: extended {len(ends)} down to {bottom:g} m at constant "
                    f"temperature and salinity, the shortest from {min(ends):g} m."
                )
            eofs = decompose(whole, bottom, self._count)
            log.info(
                f"ocean.casts: {len(eofs.shapes)} EOFs hold {eofs.explained:.1%} of the variance "
                f"of {len(self._set)} casts."
            )
            shapes = [{"shape": rows(eofs.depth, shape)} for shape in eofs.shapes]
            self._ocean["eofs"] = [*shapes, *self._ocean.get("eofs", ())]
            if self._from_mean:
                self._ocean["profile"] = rows(eofs.depth, eofs.mean)


def _matches(patterns: tuple[str, ...], folder: Path) -> Iterator[Path]:
    for pattern in patterns:
        path = folder / Path(pattern).expanduser()
        found = sorted(glob.glob(str(Path(pattern).expanduser()), root_dir=folder))  # noqa: PTH207
        if not (path.exists() or found):
            raise InputError(f"no file matches {path}")
        yield from [path] if path.exists() else (folder / name for name in found)
