import logging
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError, Ocean, Seabed, SoundSpeed, green
from seaduct.acoustics.seawater import chen_millero, pressure_from_depth, teos10
from seaduct.scenarios.readers import extend_profile, read_cast, read_casts
from seaduct.scenarios.readers.thinning import thin

PROFILE = SoundSpeed([0, 10, 50], [1510, 1505, 1500])


@pytest.fixture
def saved(tmp_path):
    def save(text, *columns, separator=","):
        rows = [separator.join(f"{x:.4f}" for x in row) for row in zip(*columns, strict=True)]
        path = tmp_path / "cast.txt"
        path.write_text("\n".join([text, *rows]))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "depth,sound_speed\n0,1510\n10,1505\n50,1500",
        "0 1510\n10 1505\n50 1500",
        "Cast 5\n1500 50\n1505 10\n1510 0",
        "Station A\nSound velocity [m/s];Depth [m]\n1510,0;0\n-9999;5\n1505,0;10\n1500,0;50,0",
        "Tiefe;Schallgeschwindigkeit\n0;1510\n10;1505\n50;1500",
        "Profile 1, 2019\n0,1510\n10,1505\n50,1500",
        "depth,0,10,50\nspeed,1510,1505,1500",
        "Depth(m) Speed\n0 1510 # surface\n10 1505\n50 1500",
        "T (ITS-90, deg C),Depth,Speed (Wilson) [m/s]\n9,0,1510\n8,10,1505\n7,50,1500",
        "z,c\n-50,1500\n-10,1505\n0,1510",
        "depth_m,temp_c,sv_ms\n10,9,1505\n0,,1510\n50,8,1500\n10,9,1505\n-9999,-9999,-9999",
        "depth (km),c (km/s)\n0,1.51\n0.01,1.505\n0.05,1.5",
        "depth,svel,svel_qc\n0,1510,1\n5,1490,4\n10,1505,1\n50,1500,2",
    ],
)
def test_plain_tables(saved, text):
    profile = read_cast(saved(text)).profile
    assert profile.depth == pytest.approx(PROFILE.depth)
    assert profile.speed == pytest.approx(PROFILE.speed)


def test_a_designed_profile_is_kept_whole_with_its_steps(saved):
    depth, speed = [0, 10, 20, 20, 30], [1500, 1500.01, 1500, 1480, 1480]
    assert read_cast(saved("", depth, speed)).profile == SoundSpeed(depth, speed)
    upside_down = saved("", depth[::-1], speed[::-1])
    assert read_cast(upside_down).profile == SoundSpeed(depth, speed)


def test_a_shuffled_table_is_sorted_and_not_taken_for_a_log(saved):
    depth = np.random.default_rng(0).permutation(60) * 1.0
    profile = read_cast(saved("depth,speed", depth, 1500 + depth / 10)).profile
    assert profile.depth.tolist() == list(range(60))


def test_speed_from_temperature(saved):
    p, t = np.array([0, 1000.0]), np.array([20, 5.0])
    path = saved("", p, t, [35, 34])
    cast = read_cast(path, ["pressure", "temperature", "salinity"], latitude=30)
    assert cast.profile.depth[1] == pytest.approx(990.81, abs=0.01)
    assert cast.profile.speed == pytest.approx(teos10(t, [35, 34], p))
    path = saved("Pressure (bar),Temperature (°F)", p / 10, 32 + 1.8 * t)
    cast = read_cast(path, salinity=38, equation="chen-millero")
    assert cast.profile.speed == pytest.approx(chen_millero(t, 38, p))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth,temperature\n0,20\n10,19", "give a salinity"),
        ("0 20 35\n10 19 35", "name them with --columns"),
        ("depth,speed\n0,1500\n10,15000\n20,1500", "line 3: sound speed is 15000"),
        ("depth,temperature,salinity\n0,293,35\n10,290,35", "line 2: temperature is 293"),
        ("depth (cubits),speed\n0,1500\n10,1500", "unknown unit 'cubits'"),
        ("depth,speed\n0,-9999\n10,-9999", "no values of sound speed"),
        ("depth,speed\n-9999,1500\n-9999,1500", "depth is missing"),
        ("* Sea-Bird SBE 9 Data File:\n*END*\n0A53711BC7", "SBE Data Processing"),
    ],
)
def test_bad_casts_name_their_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_cast(saved(text))


def test_several_casts_in_one_table(saved, caplog):
    path = saved("depth,speed", [0, 10, 50] * 2, [1510, 1505, 1500, 1511, 1506, 1501])
    assert [cast.profile.speed[0] for cast in read_casts(path)] == [1510, 1511]
    assert read_cast(path).profile == PROFILE and "holds 2 profiles" in caplog.text
    with pytest.raises(InputError, match="from 1 to 2"):
        read_cast(path, index=3)


def test_only_the_downcast_of_a_log_is_kept(saved):
    legs = [(0, 10, 20), (10, 10, 60), (10, 1, 20), (1, 50, 99), (50, 48, 5), (48, 100, 99)]
    depth = np.concatenate([[-0.1] * 9, *(np.linspace(*leg) for leg in [*legs, (100, 0, 90)])])
    speed = 1500 + 10 * np.exp(-depth / 30)
    speed[:9], speed[9:108], speed[150], speed[-89:] = 0, 1490, 1530, 1520
    header = "MiniSVP: S/N 1\nLatitude: 38.5\nPressure units: m"
    path = saved(header, depth, 0 * depth + 15, speed, separator="\t")
    cast, finer = read_cast(path, tolerance=0.05), read_cast(path).profile
    z = np.linspace(1, 100, 300)
    assert np.abs(finer.at(z) - 1500 - 10 * np.exp(-z / 30)).max() < 0.012 and finer.depth.size < 40
    assert cast.profile.depth[[0, -1]].tolist() == [1, 100] and cast.profile.depth.size < 20
    assert cast.profile.at(z) == pytest.approx(1500 + 10 * np.exp(-z / 30), abs=0.051)
    for word in "in air", "soak", "upcast", "already passed", "spikes", "within 0.05 m/s":
        assert word in str(cast)


def test_a_soak_that_goes_straight_on_down(saved):
    heave = 2 + 0.1 * np.sin(np.arange(120))
    depth = np.r_[0.5, 1, 1.5, heave, np.arange(2.5, 40, 0.5)]
    speed = 1500 - 8 * np.exp(-np.arange(depth.size) / 15)
    profile = read_cast(saved("depth,speed", depth, speed)).profile
    assert profile.depth[0] == pytest.approx(2, abs=0.1) and profile.speed.min() > 1499.99


def test_a_sensor_that_was_not_zeroed(saved):
    pressure = 9.8 + np.r_[0, 0, 0, np.arange(1, 30)]
    speed = np.where(pressure > 10, 1500, 0)
    path = saved("RapidSV: S/N 1\nPressure units: dBar", pressure, speed, separator="\t")
    assert read_cast(path).profile.depth[[0, -1]] == pytest.approx([1, 28.8], abs=0.05)


def test_an_xbt_in_feet_ends_where_its_wire_broke(saved):
    feet = np.arange(0, 1000, 2.0)
    celsius = np.where(feet < 600, 20 - feet / 100, 35.5)
    header = "// MK21 EXPORT DATA FILE\nDepth (ft) - Temperature (°F) - Sound Velocity (ft/s)"
    path = saved(header, feet, 32 + 1.8 * celsius, (1460 + 3 * celsius) / 0.3048, separator="\t")
    profile = read_cast(path).profile
    assert 175 < profile.depth[-1] < 183 and profile.speed[0] == pytest.approx(1520)


def test_mud_in_the_cell_at_the_bottom(saved):
    depth = np.arange(0.5, 20, 0.25)
    names = [
        "depSM: Depth [salt water, m]",
        "t090C: Temperature [ITS-90, deg C]",
        "sal00: Salinity",
    ]
    header = "".join(f"# name {at} = {name}\n" for at, name in enumerate(names)) + "*END*"
    path = saved(header, depth, 0 * depth + 10, np.where(depth > 19, 20, 35), separator=" ")
    assert read_cast(path).profile.depth[-1] == 19


@pytest.mark.parametrize(
    ("head", "row"),
    [
        (
            "[MeasurementMetadata]\nColumns=Date,SV,Depth\nUnits=yyyy-mm-dd,m/s,m\n[MeasurementData]",
            "2020-06-23,{speed},{depth}",
        ),
        (
            "<END_OF_HEADER>\n\n Press, Depth, SV\n dbar, m, m/s\n"
            + "\n1, 1, 1505\n5, 5, 1510\n3, 3, 1507\n1, 1, 2\n\n" * 2,
            "{depth}, {depth}, {speed}",
        ),
        ("; Datasets Depth SOUND\n;  [   m] [ m/s]\n;", "{count} {depth} {speed}"),
        ("Depth (m),C (S/m),Sound Velocity (calc)", "{depth},4.2,{speed}"),
        (
            "# name 0 = depSM: Depth [salt water, m]\n"
            "# name 1 = svCM1: Sound Velocity, 2 [Chen-Millero, m/s]\n"
            "# name 2 = svCM: Sound Velocity [Chen-Millero, m/s]\n*END*",
            "{depth} 1400 {speed}",
        ),
    ],
)
def test_makers_headers(saved, head, row):
    depths = enumerate([1, 2, 3, 4, 5, 4, 3, 2], 1)
    rows = [row.format(count=at, depth=z, speed=1511 - z) for at, z in depths]
    profile = read_cast(saved("\n".join([head, *rows]))).profile
    assert profile.depth.tolist() == [1, 2, 3, 4, 5] == (1511 - profile.speed).tolist()


def test_a_latitude_of_zero_is_a_logger_without_a_fix(saved):
    head = "# latitude=0.0000\n# latitude=-21.85\npressure,sound_speed\n"
    assert read_cast(saved(head + "1,1510\n50,1505\n")).latitude == -21.85


def test_a_count_of_rows_is_not_taken_for_depth(saved):
    depth = np.r_[1:20, 20:0:-1] / 2
    with pytest.raises(InputError, match="can't tell which columns"):
        read_cast(saved("", np.arange(depth.size), depth, 1510 - depth))


@pytest.mark.parametrize("spike", [80, 500])
def test_a_spike_in_pressure_hides_none_of_the_cast(saved, spike):
    depth = np.r_[1:1000, 1000:0:-1] / 10
    speed, depth[100] = 1500 + np.cos(depth / 5), spike
    profile = read_cast(saved("depth,sound_speed", depth, speed)).profile
    assert profile.depth[-1] == 100
    assert profile.speed == pytest.approx(1500 + np.cos(profile.depth / 5), abs=1e-3)
    assert np.diff(profile.depth).max() < 10


def test_an_rbr_files_own_atmosphere_is_used_and_its_hidden_channels_are_not(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.rsk")) as database:
        database.executescript(
            """CREATE TABLE channels (channelID, longName, units);
            INSERT INTO channels VALUES
                (1, 'Pressure', 'dbar'), (2, 'Pressure', 'dbar'), (3, 'Speed of sound', 'm/s');
            CREATE TABLE instrumentChannels (channelID, channelOrder, channelStatus);
            INSERT INTO instrumentChannels VALUES (1, 1, 1), (2, 2, 0), (3, 3, 0);
            CREATE TABLE parameterKeys (key, value);
            INSERT INTO parameterKeys VALUES ('ATMOSPHERE', '9.5');
            CREATE TABLE data (tstamp, channel01, channel02, channel03);
            INSERT INTO data VALUES (1, 7, 10.5, 1510), (2, 7, 20.5, 1505), (3, 7, 30.5, 1500);"""
        )
    assert pressure_from_depth(read_cast(path).profile.depth) == pytest.approx([1, 11, 21])


def test_rbr_files_of_version_3(tmp_path):
    path = tmp_path / "a #1?.rsk"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """CREATE TABLE channel (id, longName, unit);
            INSERT INTO channel VALUES (7, 'Pressure', 'dbar'), (8, 'Speed of sound', 'm/s');
            CREATE TABLE instrumentChannel (channelId, channelOrder);
            INSERT INTO instrumentChannel VALUES (7, 2), (8, 1);
            CREATE TABLE data (timestamp, channel01, channel02);
            INSERT INTO data VALUES (1, 1510, 11.1325), (3, 1500, 31.1325), (2, 1505, 21.1325);"""
        )
    profile = read_cast(path).profile
    assert pressure_from_depth(profile.depth) == pytest.approx([1, 11, 21])


@given(st.integers(0, 1000), st.integers(2, 3000), st.floats(0.001, 1))
def test_thinning_keeps_its_error(seed, size, tolerance):
    rng = np.random.default_rng(seed)
    x, y = np.cumsum(rng.uniform(0.1, 1, size)), np.cumsum(rng.normal(0, 0.1, size))
    kept = thin(x, y, tolerance)
    assert np.abs(np.interp(x, x[kept], y[kept]) - y).max() <= tolerance


def test_extension_keeps_temperature_and_salinity(caplog):
    caplog.set_level(logging.INFO)
    depth = np.array([0, 20, 1000, 4000])
    exact = teos10(4, 35, pressure_from_depth(depth))
    extended = extend_profile(SoundSpeed(depth[1:3], exact[1:3]), 4000)
    assert extended.at(depth) == pytest.approx(exact, abs=0.6)
    assert extended.speed[0] == pytest.approx(exact[0], abs=0.01)
    assert "from 20 m up to the surface and from 1000 m down to 4000 m" in caplog.text
    assert extend_profile(extended, 3000) is extended


def test_a_smooth_cast_keeps_its_field_and_a_noisy_one_is_still_thinned(tmp_path):
    depth = np.linspace(0, 100, 2000)
    speed = 1507 - 6 * np.tanh((depth - 25) / 8) + 0.016 * depth
    noise = np.random.default_rng(0).uniform(-0.02, 0.02, depth.size)
    np.savetxt(tmp_path / "smooth.txt", np.c_[depth, speed])
    np.savetxt(tmp_path / "noisy.txt", np.c_[depth, speed + noise])
    assert read_cast(tmp_path / "noisy.txt").profile.depth.size < 150
    profiles = SoundSpeed(depth, speed), read_cast(tmp_path / "smooth.txt").profile
    whole, thinned = (
        green(Ocean(profile, 100, Seabed(1800, 1.97, 0.94)), 1000, 5, 9000, np.arange(24, 81, 4))
        for profile in profiles
    )
    assert np.linalg.norm(thinned - whole) < 0.03 * np.linalg.norm(whole)
