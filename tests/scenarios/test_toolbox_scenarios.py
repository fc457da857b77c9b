import tomllib

import pytest

from seaduct.acoustics import InputError
from seaduct.scenarios import load
from seaduct.scenarios.printing import scenario_text
from seaduct.scenarios.readers import read_env

CASE = """'Pekeris with a layer'
100.0
2
'CVW'
0 0.0 100.0
0.0 1500.0 /
100.0 1490.0 /
0 0.0 110.0
100.0 1600.0 0.0 1.5 0.2 0.0 /
110.0 1650.0 0.0 1.5 0.2 0.0 /
'A' 0.0
110.0 1800.0 0.0 2.0 0.5 0.0 /
0 2000.0
10.0
1
25.0 /
4
0.0 40.0 80.0 105.0 /
"""


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case.env").write_text(CASE)
    return tmp_path / "case.env"


def test_a_case_is_a_scenario(case):
    scenario = load(case, "source.range=2000")
    assert scenario.ocean_at() == read_env(case).ocean
    assert (scenario.array.depths, scenario.signal.frequencies) == ((40, 80), (100,))
    assert scenario.source.depth.centre == 25
    assert load(case).source is None


@pytest.mark.parametrize("more", [{}, {"source.range": 2000, "array.depths": [5, 6, 7, 8, 9]}])
def test_a_printed_case_is_short_and_is_the_same_scenario(case, more):
    text = scenario_text(case, more)
    assert load(tomllib.loads(text)).attrs() == load(case, more).attrs()
    assert "thermocline" not in text
    assert ("step = 1.0" if more else "# depth = 25") in text


@pytest.mark.parametrize("text", ['ocean = "case.env"', '[ocean]\nfile = "case.env"'])
def test_a_scenario_names_a_case_beside_it(case, text):
    case.with_name("s.toml").write_text(text)
    assert load(case.with_name("s.toml")).ocean_at() == read_env(case).ocean


def test_keys_beside_a_case_change_it(case):
    ocean = load({"ocean": {"file": case, "seabed": {"speed": 1900}}}).ocean_at()
    assert (ocean.seabed.speed, ocean.seabed.layers) == (1900, read_env(case).ocean.seabed.layers)


def test_a_case_goes_into_a_preset_with_or_without_its_variations(case):
    varied, plain = load("savex", {"ocean.file": case}), load("savex", {"ocean": case})
    assert varied.ocean_at() == plain.ocean_at() == read_env(case).ocean
    assert set(varied.uncertain) - set(plain.uncertain) == {
        "ocean.surface_warming",
        "ocean.thermocline_shift",
    }


def test_a_bty_file_is_a_bottom(tmp_path):
    (tmp_path / "b.bty").write_text("'L'\n2\n0 120\n10 100\n")
    ocean = load("savex", {"ocean.bottom": tmp_path / "b.bty"}).ocean_at()
    assert ocean.bottom_at([0, 5000]).tolist() == [120, 110]


def test_every_public_case_that_can_be_read_is_a_scenario_of_the_same_ocean(shared):
    loaded = 0
    for path in sorted(shared.glob("data/**/*.env")):
        try:
            ocean = read_env(path).ocean
        except InputError:
            continue
        found = load(path).ocean_at()
        assert (found.bottom, found.seabed) == (ocean.bottom, ocean.seabed)
        assert (found.profile, found.absorption) == (ocean.profile, ocean.absorption)
        loaded += 1
    assert loaded > 5


def test_a_bathymetry_is_no_profile_and_its_shore_limits_the_range(tmp_path):
    path = tmp_path / "wedge.bty"
    path.write_text("'LL'\n2\n0 200 1700 0 1.5 0.5 0\n4 0 1700 0 1.5 0.5 0\n")
    with pytest.raises(InputError, match=r"ocean\.profile: .* not a cast"):
        load("savex", {"ocean.profile": str(path)})
    with pytest.raises(InputError, match=r"no water within the 9000 m of source\.range"):
        load("savex", {"ocean.bottom": str(path)})
