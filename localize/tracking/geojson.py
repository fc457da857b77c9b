"""Tables of positions as GeoJSON (RFC 7946)."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.localize.tracking.ellipses import ELLIPSE, outlines
from seaduct.localize.tracking.mirrors import stretches, thinned
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import replacing
from seaduct.scenarios.readers.charts.chart import wrap
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import SECOND

if TYPE_CHECKING:
    import pandas as pd

PATHS = {"track": "", "mirror": "mirror_", "array": "array_"}
"""The kinds of line, and the prefix of each one's latitude and longitude."""
_GAP = 600.0  # s, across which a line isn't joined unless the rows are as sparse
_ELLIPSE_STEP = 60.0  # s


def runs(table: "pd.DataFrame", prefix: str = "") -> Iterator[tuple[Any, Indices]]:
    """Each source, with the rows of each unbroken run of its positions, in order of time."""
    import pandas as pd

    time = table["time"].to_numpy("datetime64[ns]")
    rows = np.flatnonzero(table[f"{prefix}latitude"].notna().to_numpy() & ~np.isnat(time))
    rows = rows[np.argsort(time[rows], kind="stable")]
    by_source = "source" in table and prefix != PATHS["array"]
    sources = table["source"].to_numpy()[rows] if by_source else np.full(len(rows), None)
    codes, names = pd.factorize(sources, use_na_sentinel=False)
    groups = np.split(rows[codes.argsort(kind="stable")], np.bincount(codes).cumsum())
    for name, members in zip(names.tolist(), groups, strict=False):
        seconds = (time[members] - time[members[0]]) / SECOND
        gap = max(_GAP, 3 * float(np.median(np.diff(seconds, prepend=0))))
        for run in stretches(seconds, gap):
            yield None if pd.isna(name) else name, members[run]


def rings(table: "pd.DataFrame", rows: Indices, prefix: str = "") -> tuple[Floats, Floats]:
    """Latitudes and longitudes (row, point) around the ellipses of some rows."""
    north, east, *ellipse = (
        table[prefix + name].to_numpy(float)[rows] for name in ("latitude", "longitude", *ELLIPSE)
    )
    latitude, longitude = Plane(north[:, None], east[:, None]).degrees(outlines(*ellipse))
    return latitude, east[:, None] + wrap(longitude - east[:, None], 0)


def _feature(kind: str, shape: str, coordinates: Any, properties: dict[str, Any]) -> str:
    geometry = {"type": shape, "coordinates": coordinates}
    feature = {"type": "Feature", "geometry": geometry, "properties": {"kind": kind} | properties}
    return json.dumps(feature, ensure_ascii=False, allow_nan=False)


def _features(table: "pd.DataFrame") -> Iterator[str]:
    time = table["time"].to_numpy("datetime64[ns]")
    records = json.loads(table.drop(columns="time").to_json(orient="records"))
    stamps = np.datetime_as_string(time, "ms", "UTC").tolist()
    for kind, prefix in PATHS.items():
        if f"{prefix}latitude" not in table:
            continue
        points = table[[f"{prefix}longitude", f"{prefix}latitude"]].to_numpy(float)
        for source, rows in runs(table, prefix):
            about = {} if source is None else {"source": source}
            for part in np.split(rows, np.flatnonzero(abs(np.diff(points[rows, 0])) > 180) + 1):
                if len(part) > 1:  # a line is cut where it crosses the antimeridian
                    span = {"start": stamps[part[0]], "end": stamps[part[-1]]}
                    yield _feature(kind, "LineString", points[part].tolist(), about | span)
            if prefix + ELLIPSE[0] in table:
                some = rows[thinned((time[rows] - time[rows[0]]) / SECOND, _ELLIPSE_STEP)]
                some = some[np.isfinite(table[prefix + ELLIPSE[0]].to_numpy(float)[some])]
                corners = np.stack(rings(table, some, prefix)[::-1], axis=-1).round(7)
                for row, ring in zip(some, corners.tolist(), strict=True):
                    when = {"time": stamps[row]}
                    yield _feature(f"{prefix}ellipse", "Polygon", [ring], about | when)
            for row in rows if not prefix else ():
                fix = {"time": stamps[row]} | records[row]
                yield _feature("fix", "Point", points[row].tolist(), fix)


def write_geojson(
    path: FilePath, table: "pd.DataFrame", inputs: Sequence[FilePath | None] = ()
) -> None:
    """Save the result of `track`, or of `locate` with a track, as a FeatureCollection.

    A feature's `kind` is `fix` (a point with its row's columns), `track`, `mirror` or `array`
    (lines), or `ellipse` or `mirror_ellipse` (polygons, at most one a minute).
    """
    with replacing(path, inputs) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for at, feature in enumerate(_features(table)):
            file.write(("," if at else "") + "\n" + feature)
        file.write("\n]}\n")
