import shutil

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from seaduct.acoustics import (
    Absorption,
    Bathymetry,
    InputError,
    Layer,
    Ocean,
    Seabed,
    Section,
    SoundSpeed,
    UnsupportedError,
)
from seaduct.scenarios.readers import read_bty, read_env, write_env
from seaduct.scenarios.readers.toolbox.curves import straighten

ENV = """'It''s a test', ! title
1d2
2
'CVW'
0 0 100
0 1500 /
100, 1510, , , 2*0 /  the bottom
0 0 110
100 1600 0 1.5 0.2 /
110 /
'A', 0
110 1800 0 2 0.5 0
1400 1800
10
1
25 /
5
10 50 /
"""
OCEAN = Ocean(
    SoundSpeed([0, 100], [1500, 1510]),
    100,
    Seabed(1800, 2, 0.5, [Layer(10, 1600, 1.5, 0.2)]),
    False,
)


@pytest.fixture
def case(tmp_path):
    def read(text):
        (tmp_path / "a.env").write_text(text)
        return read_env(tmp_path / "a.env")

    return read


@pytest.mark.parametrize(("knee", "factor"), [(1000, 1), (25, 0.5)])
def test_a_power_law_of_loss_is_linear_past_its_knee(case, knee, factor):
    text = ENV.replace("CVW", "CVm").replace("'A', 0", f"'A' 0 1.5 {knee}")
    for end in 100, 110:
        text = text.replace(f"0 0 {end}\n", f"0 0 {end} 1.5 {knee}\n")
    seabed = case(text.replace("0.2 /", "0.02 /")).ocean.seabed
    assert seabed.attenuation == pytest.approx(0.5 * 18 * factor)
    assert seabed.layers[0].attenuation == pytest.approx((0.02 * 16 * factor,) * 2)


def test_bellhop_reads_ranges_before_frequencies_and_its_bty_per_wavelength(case, tmp_path):
    (tmp_path / "a.bty").write_text("'LL'\n2\n0 100 1700 0 1.8 0.5 0\n9 90 1700 0 1.8 0.5 0")
    water = "'t'\n100\n1\n'CVF  B'\n0 0 100\n0 1500 /\n100 /\n'A~' 0\n100 1600 0 1.5 0.2 /\n"
    found = case(water + "1\n5 /\n1\n50 /\n3\n1 3 /\n2\n100 200 /\n'C'")
    assert (found.ranges.tolist(), found.frequencies.tolist()) == ([1e3, 2e3, 3e3], [100, 200])
    assert found.ocean.seabed == Seabed(1700, 1.8, 0.5)


def test_the_tilt_in_a_flp_file_is_reported(case, tmp_path):
    (tmp_path / "a.flp").write_text("/\n'RA'\n99\n1\n0\n1\n5\n1\n25\n5\n10 50 /\n5\n0 2 /")
    assert "array.tilt of -2.9°" in case(ENV).notes[0]


def test_fortran_list_input(case):
    for text in (
        ENV,
        f"# Saved on 3 May\n{ENV}",
        ENV.replace("/", "").replace("10 50", "10 20\n30 40 50").replace("\n", "\r\n\n"),
    ):
        found = case(text)
        assert (found.title, found.ocean) == ("It's a test", OCEAN)
        assert found.frequencies == 100 and found.source_depths == 25 and found.ranges is None
        assert found.receiver_depths.tolist() == [10, 20, 30, 40, 50]


@pytest.mark.parametrize(
    ("unit", "loss"),
    [("F", 0.9), ("M", 9), ("N", 9 * 8.685889), ("L", 0.5 * 54.57505), ("Q", 27.28753 / 0.5)],
)
def test_units_of_loss(case, unit, loss):
    scale = 100 if unit == "Q" else 0.01
    text = ENV.replace("CVW", f"CV{unit}").replace(" 0.5 ", f" {0.5 * scale} ")
    found = case(text.replace(" 0.2 /", " 0 /"))
    assert found.ocean.seabed.attenuation == pytest.approx(loss / 100, rel=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CVW", "CRW", "line 4 has a rigid surface"),
        ("CVW", "AVW", "analytic profile"),
        ("CVW", "CVWB", "fish"),
        ("CVW", "CVW ~", "altimetry"),
        ("CVW", "CVX", "'X' is not an option for the attenuation unit"),
        ("CVW", "QVW", "a.ssp isn't beside it"),
        ("'A', 0", "'F' 0", "reflection coefficients"),
        ("'A', 0", "'A' 0.5", r"rough interface \(0.5 m"),
        ("1800 0 2", "1800 400 2", r"elastic half-space \(shear speed 400"),
        ("1800 0 2", "1800 0 2000", "a.env: .* density .* kg/m³"),
        ("0 0 110", "0 0 120", "line 11: expected a profile point"),
        ("0 1500 /", "0 1500 /\n150 1500 /", "line 7: depths must increase"),
        ("10 50 /", "", "ends before all 5 receiver depths"),
    ],
)
def test_refusals_name_their_cause(case, old, new, message):
    with pytest.raises(InputError, match=message):
        case(ENV.replace(old, new))


@pytest.mark.parametrize("letter", "NS")
def test_curves_are_followed_within_the_error_and_without_bias(letter):
    depth, speed = np.array([0, 30, 100, 400, 1000.0]), np.array([1540, 1535, 1500, 1485, 1490.0])
    z = np.linspace(0, 1000, 50_001)
    exact = (
        CubicSpline(depth, speed)(z) if letter == "S" else np.interp(z, depth, speed**-2) ** -0.5
    )
    lines = SoundSpeed(*straighten(depth, speed, letter, 0.002))
    assert np.abs(lines.at(z) - exact).max() < 0.002 and abs((lines.at(z) - exact).mean()) < 2e-5
    assert (lines.at(depth) == speed).all()


STEPPED = SoundSpeed([0, 20, 20, 100], [1520, 1520, 1500, 1510])
SAND, SLOPE = Seabed(1800, 2, 0.5), Bathymetry([0, 2000], [100, 60])


@pytest.mark.parametrize(
    ("ocean", "suffixes"),
    [
        (OCEAN, ".env.flp"),
        (Ocean(STEPPED, 100, Seabed.rigid(), Absorption(14, 38, 8.1), None, 1.03), ".env.flp"),
        (
            Ocean(STEPPED, 100, Seabed.vacuum([Layer(5, (1600, 1700), 2, (0, 1))]), 0.001),
            ".env.flp",
        ),
        (Ocean(OCEAN.profile, SLOPE, SAND), ".env.bty"),
        (
            Ocean(
                Section([0, 900], [OCEAN.profile, SoundSpeed([0, 100], [1490, 1500])]), 100, SAND
            ),
            ".env.ssp",
        ),
    ],
)
def test_what_is_written_is_read_back(tmp_path, ocean, suffixes):
    paths = write_env(tmp_path / "a.env", ocean, 100, 5, [500, 2000], [10, 20, 40], title="a'b\nc")
    found = read_env(paths[0])
    assert "".join(path.suffix for path in paths) == suffixes
    if isinstance(ocean.profile, Section):
        assert found.ocean.profile.profiles[:2] == ocean.profile.profiles
    else:
        assert found.ocean == ocean
    assert found.ranges.tolist() == [500, 2000] and found.receiver_depths.tolist() == [10, 20, 40]
    assert found.title == "a'b c"


def test_layers_under_a_slope_go_to_kraken_as_stairs(tmp_path):
    ocean = Ocean(OCEAN.profile, SLOPE, OCEAN.seabed)
    with pytest.raises(UnsupportedError, match="no sediment layers"):
        write_env(tmp_path / "a.env", ocean, 100, 5, 2000, 10, "bellhop")
    found = read_env(write_env(tmp_path / "a.env", ocean, 100, 5, 2000, 10)[0]).ocean
    assert found.seabed == ocean.seabed and found.bottom_at(1234) == pytest.approx(SLOPE.at(1234))


def test_no_file_is_written_if_one_would_replace_an_input(tmp_path):
    (tmp_path / "a.bty").write_text("mine")
    with pytest.raises(InputError, match="also an input"):
        ocean = Ocean(OCEAN.profile, SLOPE, SAND)
        write_env(tmp_path / "a.env", ocean, 100, 5, 2000, 10, inputs=[tmp_path / "a.bty"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


REFUSED = {
    "Munk_shearB": "elastic half-space",
    "scholte": "elastic half-space",
    "flused": "elastic half-space",
    "normal": "elastic half-space",
    "elsed": "elastic layer",
    "ice": "ice cover",
    "PekerisRDB": "range-dependent seabed",
}


def test_every_public_case_is_read_or_refused_by_name(shared):
    paths = sorted(shared.glob("data/*/*.env"))
    assert len(paths) >= 27
    for path in paths:
        if path.stem in REFUSED:
            with pytest.raises(UnsupportedError, match=REFUSED[path.stem]):
                read_env(path)
        else:
            assert read_env(path).source_depths.size


def test_public_cases_have_their_values(shared, tmp_path):
    def read(name):
        return read_env(shared / f"data/{name}.env")

    swellex = read("swellex96/swellex_388Hz").ocean
    assert swellex.bottom == 216.5 and swellex.seabed.speed == 5200
    assert [(x.thickness, x.density) for x in swellex.seabed.layers] == [(23.5, 1.76), (800, 2.06)]
    assert swellex.seabed.layers[0].attenuation[0] == pytest.approx(0.2 * 1.572368)

    down = read("toolbox/DownwdRef")
    assert down.frequencies.tolist() == [200, 400, 800]
    assert down.ocean.seabed == Seabed.rigid([Layer(20, 1520, 1.5, 0.5)])
    assert read("toolbox/double").ocean.profile.at([1000, 3000, 5000]).tolist() == [
        1550,
        1500,
        1550,
    ]
    assert read("toolbox/calibB").ocean == read("toolbox/calibK").ocean
    assert read("toolbox/framiv").ocean.water_density == 1.03
    assert read("toolbox/atten").ocean.absorption == pytest.approx(0.0015)
    assert read("toolbox/Gulf_ray_rd").ocean.profile.profiles[2].at(200) == 1511.5

    dickins = read_bty(shared / "data/toolbox/DickinsB.bty")
    assert read("toolbox/DickinsB").ocean.bottom == dickins and dickins.at(20_000) == 500
    for name in "wedge", "wedgeB":
        assert read(f"toolbox/{name}").ocean.bottom_at([0, 2000]) == pytest.approx([200, 100])
    alone = shutil.copyfile(shared / "data/toolbox/wedge.env", tmp_path / "wedge.env")
    assert read_env(alone, index=2).ocean.bottom == 196
    with pytest.raises(InputError, match="51 environments"):
        read_env(alone)
