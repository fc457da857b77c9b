"""Real instruments' files, against the values listed beside them in ORIGIN.md."""

import shutil

import netCDF4
import numpy as np
import pytest

from seaduct.acoustics import InputError
from seaduct.acoustics.seawater import chen_millero, depth_from_pressure
from seaduct.scenarios.readers import read_cast, read_casts
from seaduct.scenarios.readers.casts.cast import read_samples

# The file and its profile, its rows, its deepest good sample, and two speeds at their depths.
# A negative depth is a pressure.
STORED = [
    (
        "007_201605262145_CTD-SB_CON_BIN_DER.cnv",
        1,
        4583,
        2401.04,
        1495.09,
        481.43,
        1499.44,
        1921.04,
    ),
    ("tan1802_094_ctd_converted.cnv", 1, 705, 800.32, 1446.28, 167.08, 1461.47, 643.97),
    ("SBE19Plus_PCTSDSv_2013_192_183432.cnv", 1, 261, -8.64, 1515.81, -1.77, 1515.11, -6.95),
    ("sta0860.cnv", 1, 88, -90, 1528.16, -21, 1528.48, -73),
    ("11E101663_20120821_122817.csv", 1, 75, 22.36, 1511.435, 4.64, 1493.028, 18.09),
    ("castaway_data.csv", 1, 141, 41.9, 1511.4, 8.5, 1511.686, 33.56),
    ("EX1105_XBT40_110902.EDF", 1, 1184, 760.1, 1512.01, 152.7, 1485.43, 608.4),
    ("T7_09102018_newsippicansoft.edf", 1, 1756, 1142.26, 1506.87, 228.71, 1517.36, 913.93),
    ("20120321_224205.asvp", 1, 35, 5500, 1483.11, 1100, 1532.66, 4500),
    ("ssp1_051017.asvp", 1, 49, 8.39, 1522.15, 1.82, 1524.92, 6.76),
    ("V000056.TXT", 1, 629, 40.6, 1522.071, 8.12, 1514.665, 32.66),
    ("VL_68630_190312155825.vp2", 1, 33, 3.67, 1438.873, 1.2, 1437.003, 3.08),
    ("FILE2.000", 1, 155, -5.93, 1422.901, -1.43, 1418.358, -4.88),
    ("test.svp", 1, 449, 48.91, 1465.284, 17.64, 1474.967, 41.18),
    ("test.svp", 2, 2693, 460.1, 1474.78, 92.1, 1466.54, 368.1),
    ("test.svp", 3, 1475, 937.97, 1508.359, 188.21, 1486.337, 750.81),
    ("test.svp", 4, 35, 5500, 1483.11, 1100, 1532.66, 4500),
    ("test.svp", 5, 32, 5000, 1492.857, 1000, 1527.736, 4000),
    ("test.svp", 6, 98, 5100, 1492.383, 1050, 1529.525, 4100),
    ("test.svp", 7, 31, 4500, 1495.286, 900, 1527.563, 4000),
    ("test.svp", 8, 1226, 760.4, 1528.88, 152.2, 1482.91, 608.7),
    ("../swellex96/i9601.prn", 1, 394, 196.5, 1519.489, 0, 1488.282, 196.5),
    ("../swellex96/i9602.prn", 1, 336, 167.5, 1520.006, 0, 1488.584, 167.5),
    ("../swellex96/i9605.prn", 1, 329, 164, 1521.95, 0, 1488.901, 164),
    ("../swellex96/i9608.prn", 1, 397, 198, 1520.235, 0, 1489.357, 198),
    ("../swellex96/i9621.prn", 1, 367, 183, 1521.898, 0, 1488.62, 183),
    ("../swellex96/swellex_148Hz.env", 1, 336, 217, 1522.02, 0, 1488.09, 217),
    ("../north_elba_1993/profile.csv", 1, 11, 127, 1525.5, 0, 1526.35, 56.46),
    ("../asiaex_2001/profile.csv", 1, 50, 105.35, 1527.6875, 0, 1527.4942, 4.306),
]


@pytest.mark.parametrize("case", STORED, ids=lambda case: f"{case[0]}-{case[1]}")
def test_stored_speeds(shared, case):
    name, index, rows, deepest, *samples = case
    cast = read_cast(shared / "data/profiles" / name, index=index)
    z = np.array([deepest, *samples[1::2]])
    z = np.where(z < 0, depth_from_pressure(-z, cast.latitude or 45), z)
    assert cast.samples.values["speed"].size == rows
    assert cast.profile.depth[-1] == pytest.approx(z[0], abs=0.011)
    assert cast.profile.at(z[1:]) == pytest.approx(samples[::2], abs=0.06)
    assert (np.diff(cast.profile.depth) > 0).all()


def test_speed_from_temperature_and_salinity_with_bad_flags(shared):
    cast = read_cast(shared / "data/profiles/dPIRX003.cnv")
    expected = chen_millero([12.943, 9.966], [35.571, 35.123], [232, 441])
    assert cast.profile.at(depth_from_pressure([232, 441])) == pytest.approx(expected, abs=0.25)
    assert "removed 22 rows flagged as bad" in cast.notes
    assert "removed 1 row with a missing value" in cast.notes


def test_rbr_pressure_is_absolute_and_salinity_is_derived(shared):
    import gsw

    cast = read_cast(shared / "data/profiles/060130_20150904_1159.rsk")
    pressure, temperature = np.array([101.03, 373.2]) - 10.13, [0.968, 2.281]
    salinity = gsw.SP_from_C([28.89, 30.704], temperature, pressure)
    expected = chen_millero(temperature, salinity, pressure)
    assert cast.profile.at(depth_from_pressure(pressure)) == pytest.approx(expected, abs=0.2)
    assert cast.profile.depth[-1] == pytest.approx(depth_from_pressure(463.85 - 10.13), abs=0.01)
    assert cast.profile.depth[0] < 0.5 and cast.profile.speed.min() > 1450


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("profiles/missing_whitespace.cnv", "faulty: its sound speed reaches 9083 m/s"),
        ("profiles/T7_00070.EDF", "faulty drop: its temperature is stuck at 27"),
        ("bathymetry/bornholm.nc", "not a core Argo profile"),
        ("swellex96/SproulToVLA.S5.txt", "can't tell which columns"),
    ],
)
def test_faulty_files_are_refused_with_the_cause(shared, name, message):
    with pytest.raises(InputError, match=message):
        read_cast(shared / "data" / name)


def test_numbers_that_run_together_are_cut_apart(shared):
    values = read_samples(shared / "data/profiles/missing_whitespace.cnv")[0].values
    assert values["speed"].size == 2072 and values["speed"][1349] == 9070.78


@pytest.mark.parametrize(
    ("cycle", "day", "levels"),
    [("064", "06-03", 200), ("066", "06-13", 201), ("101", "12-05", 203), ("103", "12-15", 201)],
)
def test_argo_gives_its_primary_profile(shared, cycle, day, levels):
    folder = shared / "data/argo_crete"
    (cast,) = read_casts(folder / f"R6903247_{cycle}.nc", tolerance=0)
    plain = read_cast(folder / f"6903247_2019-{day}.csv", latitude=cast.latitude, tolerance=0)
    assert cast.profile.depth.size == levels and 34.4 < cast.latitude < 34.8
    assert cast.profile.depth == pytest.approx(plain.profile.depth, abs=1e-3)
    assert cast.profile.speed == pytest.approx(plain.profile.speed, abs=1e-3)


def test_argo_in_delayed_mode_uses_adjusted_values_and_their_flags(shared, tmp_path):
    path = shutil.copyfile(shared / "data/argo_crete/R6903247_064.nc", tmp_path / "D.nc")
    before = read_cast(path, tolerance=0).profile
    with netCDF4.Dataset(path, "a") as file:
        file["DATA_MODE"][0] = b"D"
        for name in "PRES", "TEMP", "PSAL":
            file[f"{name}_ADJUSTED"][0] = file[name][0] + (name == "TEMP")
        file["PSAL_ADJUSTED_QC"][0, :3] = [b"4"] * 3
    after = read_cast(path, tolerance=0).profile
    assert after.speed - before.speed[3:] == pytest.approx(2.95, abs=0.35)


def test_a_given_salinity_replaces_that_of_an_xbt(shared):
    path = shared / "data/profiles/EX1105_XBT40_110902.EDF"
    stored = read_cast(path).profile.at([10, 500])
    assert read_cast(path, salinity=32.2).profile.at([10, 500]) == pytest.approx(stored, abs=0.3)
    assert read_cast(path, salinity=36.2).profile.at([10, 500]) - stored == pytest.approx(
        4.5, abs=0.6
    )
