import pickle

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.scenarios.readers import Chart, read_chart

LAT, LON = np.linspace(32, 33, 21), np.linspace(-118, -116, 41)
GEBCO = "gebco_2022_n33.7802_s32.3273_w-119.5189_e-116.992.asc"


def plane(lat, lon):
    return 100 + 200 * (lat - 32) + 50 * (lon + 118)


DEPTH = xr.DataArray(plane(LAT[:, None], LON), {"lat": LAT, "lon": LON}, name="depth")


def esri(values, corner="xllcorner -118.025\nyllcorner 31.975", end="\n"):
    rows = end.join(" ".join(f"{x:g}" for x in row) for row in np.asarray(values)[::-1])
    return f"ncols 41\nnrows 21\n{corner}\ncellsize 0.05\nNODATA_value -1\n{rows}\n"


def check(path):
    whole, window = read_chart(path), read_chart(path, [(32.52, -117.13)], 9000)
    lat, lon = np.array([32.44, 32.52, 32.6]), np.array([-117.04, -117.13, -117.22])
    for chart in whole, window:
        assert chart.at(lat, lon) == pytest.approx(plane(lat, lon), abs=1e-2)
    assert window.depth.size < 60


def test_a_grid_about_a_rotated_pole_is_refused(tmp_path):
    rotated = DEPTH.copy()
    rotated.lat.attrs["standard_name"] = "grid_latitude"
    rotated.to_netcdf(tmp_path / "a.nc")
    with pytest.raises(InputError, match="projection"):
        read_chart(tmp_path / "a.nc")


@given(st.floats(32, 33), st.floats(-118, -116), st.sampled_from([0, 360]))
def test_look_up_is_exact_on_a_plane(lat, lon, turn):
    chart = pickle.loads(pickle.dumps(Chart(LAT, LON, DEPTH)))
    assert chart.at(lat, lon + turn) == pytest.approx(plane(lat, lon))
    assert np.isnan(chart.at([31.99, lat, np.nan], [lon, -115.99, lon])).all()


@pytest.mark.parametrize(
    "grid",
    [
        DEPTH,
        -DEPTH,
        -DEPTH.rename("elevation").isel(lat=slice(None, None, -1)),
        DEPTH.rename("Band1").isel(lon=slice(None, None, -1)).T,
        -DEPTH.rename("z").rename(lat="y", lon="x").expand_dims("time"),
        DEPTH.assign_coords(lon=LON + 360).rename(lat="Latitude", lon="Longitude"),
        (DEPTH / 0.3048).assign_attrs(units="feet").to_dataset().assign(depth_error=DEPTH * 0),
    ],
)
def test_netcdf_any_way_round(tmp_path, grid):
    grid.to_netcdf(tmp_path / "chart.nc")
    check(tmp_path / "chart.nc")


@pytest.mark.parametrize(
    "text",
    [
        esri(DEPTH),
        "\ufeff" + esri(-DEPTH).upper().replace("\n", "\r\n\r\n"),
        esri(-DEPTH, "xllcenter -118\nyllcenter 32", end=" "),
        esri(-DEPTH).replace(".", ",").replace(" ", "\t"),
    ],
)
def test_esri_any_way_round(tmp_path, text):
    (tmp_path / "chart.asc").write_text(text, encoding="utf-8")
    check(tmp_path / "chart.asc")


def test_a_download_that_was_cut_short(tmp_path):
    path = tmp_path / "chart.nc"
    DEPTH.to_netcdf(path, format="NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes()[:4000])
    with pytest.raises(InputError, match="cut short"):
        read_chart(path)


def test_land_and_gaps_in_an_unlabelled_grid(tmp_path):
    path, elevation = tmp_path / "chart.asc", -DEPTH.to_numpy() + 200.5
    elevation[10, 20] = -1
    path.write_text(esri(elevation))
    assert read_chart(path, [(32.05, -117.9)], 1000).at(32.05, -117.9) < 0
    assert np.isnan(read_chart(path).at(32.51, -117.01))
    path.write_text(esri(-DEPTH + 260))
    with pytest.raises(InputError, match="chart_positive"):
        read_chart(path)
    assert read_chart(path, [(32.9, -116.1)], 1000).at(32.9, -116.1) == pytest.approx(115)
    assert read_chart(path, positive="down").at(32.9, -116.1) == pytest.approx(-115)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth,speed\n0,1500\n", "neither netCDF nor"),
        (esri(DEPTH)[:2000], "row 1. of 21: .* but ncols is 41"),
        (esri(DEPTH).replace(" 250 ", " deep "), "'deep' is not a number"),
        (esri(DEPTH).replace("cellsize", "size"), "no usable cellsize"),
        (esri(DEPTH, "xllcorner 500000\nyllcorner 3600000"), "reproject"),
        (esri(DEPTH, "xllcorner 10\nyllcorner 32"), "off the chart .* longitude 10.025 to 12.025"),
    ],
)
def test_bad_charts_name_their_cause(tmp_path, text, message):
    (tmp_path / "chart.asc").write_text(text)
    with pytest.raises(InputError, match=message):
        read_chart(tmp_path / "chart.asc", [(32.5, -117)])


@pytest.mark.parametrize(
    ("name", "shape", "span"),
    [
        (f"data/bathymetry/{GEBCO}", (348, 607), (-1640, 3221)),
        ("data/bathymetry/bornholm.nc", (48, 84), (-159, 100)),
        ("data/bathymetry/topo_180W_180E_90S_90N_30min_netcdf.nc", (360, 722), (-6147, 10471)),
        ("reference/cruise/chart.nc", (201, 221), (96.44, 105.72)),
    ],
)
def test_public_charts(shared, name, shape, span):
    depth = read_chart(shared / name).depth
    assert depth.shape == shape and (depth.min(), depth.max()) == pytest.approx(span, abs=0.01)


def test_known_places(shared):
    site = 32 + 40.25 / 60, -117 - 21.635 / 60
    chart = read_chart(shared / "data/bathymetry" / GEBCO, [site], 1000)
    row, column = np.abs(chart.latitude - site[0]), np.abs(chart.longitude - site[1])
    assert chart.depth[row.argmin(), column.argmin()] == 229

    mooring = 32.543579, 126.071721
    cruise = read_chart(shared / "reference/cruise/chart.nc", [mooring], 9000)
    assert cruise.at(*mooring) == pytest.approx(104.79, abs=0.005)

    world = shared / "data/bathymetry/topo_180W_180E_90S_90N_30min_netcdf.nc"
    assert read_chart(world).at(32, 88) < -4000
    across = read_chart(world, [(0, 179.9), (0, -179.9)], 100_000)
    east, west, middle = across.at(0.25, [179.75, -179.75, 180])
    assert across.depth.size < 60 and middle == pytest.approx((east + west) / 2) and east > 4000


def test_a_geotiff_is_refused_with_the_way_to_convert_it(tmp_path):
    (path := tmp_path / "gebco.tif").write_bytes(b"II*\0" + bytes(100))
    with pytest.raises(InputError, match=r"GeoTIFF.*gdalwarp"):
        read_chart(path)
