import json
import pickle
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.scenarios import Fixed, Normal, Uniform, load, presets
from seaduct.scenarios.keys import known_keys
from seaduct.scenarios.printing import scenario_text

FLAT = "ocean.bottom=100"


@pytest.mark.parametrize("name", presets())
@pytest.mark.parametrize("resolved", [False, True])
def test_a_printed_preset_is_the_same_scenario_in_any_folder(name, resolved, tmp_path):
    text = scenario_text(name, resolved=resolved)
    assert ("#" in text) != resolved
    (tmp_path / "copy.toml").write_text(text, "utf-8")
    assert load(tmp_path / "copy.toml").attrs() == load(name).attrs()


def test_printing_makes_the_changes_and_keeps_the_comments(capsys):
    with pytest.raises(SystemExit, match="0"):
        build()(["scenario", "savex", "--set", "array.tilt={normal=[0,2]}", "--set", FLAT])
    text = capsys.readouterr().out
    assert "# dB at one element" in text
    assert load(tomllib.loads(text)).array.tilt == Normal(0, 2)


@pytest.mark.parametrize("name", presets())
def test_the_recorded_scenario_and_a_pickle_draw_the_same(name):
    scenario = load(name)
    for copy in (
        load(json.loads(scenario.attrs()["scenario"])),
        pickle.loads(pickle.dumps(scenario)),
    ):
        assert list(copy.draws(3, seed=5)) == list(scenario.draws(3, seed=5))


def test_the_reference_scenarios_load(shared):
    cruise = load(shared / "reference/cruise/scenario.toml")
    assert (len(cruise.array.depths), len(cruise.signal.frequencies)) == (16, 81)
    assert load(shared / "reference/pair/scenario.toml").pair.separation == Normal(100, 3)


def test_overrides_reach_any_key():
    scenario = load(
        "savex",
        [
            FLAT,
            "ocean.seabed.layers=[{thickness=2, speed=[1520, 1580], density=1.7}]",
            "ocean.seabed.layers.0.speed.1={uniform=[1560, 1600]}",
            "array.depths.step=7.5",
            "array.tilt.normal=[0, 1]",
            "ocean.absorption=False",
            "signal.snr=none",
            "signal.noise=surface",
        ],
    )
    assert scenario.uncertain["ocean.seabed.layers.0.speed.1"] == Uniform(1560, 1600)
    assert scenario.ocean_at().seabed.layers[0].speed == (1520, 1580)
    assert scenario.array.depths[-1] == 76.5
    assert (scenario.array.tilt, scenario.signal.snr) == (Normal(0, 1), None)
    assert scenario.ocean_at().absorption == 0
    changed = load(scenario, {"array.tilt": Fixed(2), "array.depths": np.array([5, 10])})
    assert (changed.array.tilt, changed.array.depths) == (Fixed(2), (5, 10))


def test_a_list_includes_its_stop_despite_rounding():
    scenario = load("savex", [FLAT, "array.depths={start=0.1, stop=0.7, step=0.1}"])
    assert scenario.array.depths == (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("array.tlit=2", "array.tlit is not a key; did you mean array.tilt?"),
        ("tilt=2", "did you mean array.tilt?"),
        ("aray.tilt=2", "did you mean array?"),
        ("signal.snrr=none", "did you mean signal.snr?"),
        ("ocean.bottom={depth=100, releif=2}", "did you mean ocean.bottom.relief?"),
        ("array.tilt={unifrom=[0, 1]}", "array.tilt has the unknown distribution 'unifrom'; did"),
        ("array.tilt=[0, 1]", "array.tilt must be a number, or a distribution like"),
        ("array.tilt={uniform=[2, 1]}", "array.tilt needs uniform = [low, high]"),
        ("array.tilt={uniform=[1", "array.tilt: '{uniform=[1' is not a TOML value"),
        ("array.tilt=nan", "array.tilt must be finite"),
        ("array.tilt", "needs key=value"),
        ("ocean.seabed.density=1970", "ocean.seabed.density is 1970, but seabed density is in g/"),
        ("ocean.seabed.density={normal=[1.9, 0.5]}", "ocean.seabed.density can draw -0.1"),
        ("ocean.seabed=none", "ocean.seabed is missing"),
        ("source.depth=101", "source.depth reaches 101 m, which is in the seabed"),
        ("source.depth={normal=[5, 2]}", "source.depth can draw -3"),
        ("source.range=0", "source.range reaches 0 m, but must be above 0"),
        ("source.range={uniform=[3, 100]}", "above the 6.62 m that array.tilt and array.bow"),
        ("array.depths=[50, 100.5]", "array.depths reaches 100.5 m, which is in the seabed"),
        ("array.depth_offset=-30", "array.depth_offset can lift an element 6 m out"),
        ("ocean.bottom={normal=[100, 5]}", "ocean.bottom can be as shallow as 80 m"),
        ("ocean.bottom_offset=-25", "ocean.bottom with ocean.bottom_offset can be as shallow as"),
        ("ocean.bottom_slope={uniform=[-1, 1]}", "ocean.bottom_slope can leave no water"),
        ("ocean.bottom_relief=24", "source.depth reaches 7 m"),
        ("ocean.bottom=[[0, 100], [9000, 70]]", "array.depths reaches 80.25 m"),
        ("ocean.bottom=[[0, 100], [0, 90]]", "ocean.bottom must go by increasing range"),
        ("ocean.bottom=nowhere.nc", "ocean.bottom, around array.moorings: "),
        ("ocean.thermocline_shift={normal=[0, 10]}", "ocean.thermocline_shift can move water 40"),
        ("ocean.profile=[[0, 1500], [50, 15]]", "ocean.profile row 2: the speed is 15"),
        ("ocean.profile=[[50, 1500], [0, 1500]]", "ocean.profile must go by increasing depth"),
        ("ocean.profile=1748", "ocean.surface_warming can take the sound speed"),
        ("ocean.profile=nowhere.csv", "ocean.profile: "),
        (
            "signal.frequencies={start=1, stop=1e6, step=1e-9}",
            "signal.frequencies has 9.99999e+14 items",
        ),
        ("signal.frequencies=[200, 200]", "signal.frequencies lists 200 twice"),
        ("signal.snapshots=0", "signal.snapshots must be greater than or equal to 1"),
        ("engine=mdoes", "engine 'mdoes' is unknown; did you mean modes?"),
        ("version=2", "needs a newer Seaduct"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_key(setting, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load("savex", [FLAT, setting])
    assert "\n" not in str(caught.value)


def test_a_wrong_name_or_file_is_explained(tmp_path):
    with pytest.raises(InputError, match="did you mean savex"):
        load("savx")
    (tmp_path / "s.toml").write_text("[ocean]\nbottom = \n")
    with pytest.raises(InputError, match="line 2"):
        load(tmp_path / "s.toml")


_scalars = st.sampled_from([0, 1, -1, 2.5, 50, 1500, 1e9, float("inf"), True, "x", ""])
_names = st.sampled_from(["uniform", "normal", "log_uniform", "start", "depth", "range", "x"])
_values = st.recursive(
    _scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_names, inner, max_size=2)
)


@settings(max_examples=12)
@given(value=_values)
def test_any_value_at_any_key_is_refused_or_draws_possible_oceans(value):
    base = load("savex", FLAT)
    for key in known_keys():
        try:
            scenario = load(base, {key: value})
        except InputError as error:
            assert "\n" not in str(error)
        else:
            for draw in scenario.draws(2):
                assert draw.values["source.depth"] <= draw.ocean.bottom_at(0)


def test_the_manual_names_every_key():
    manual = "".join(
        page.read_text("utf-8") for page in Path(__file__).parents[2].glob("docs/*.md")
    )
    keys = [key for key in known_keys() if not key.startswith("pair.")]
    assert [key for key in keys if key.rpartition(".")[2] not in manual] == []


def test_an_error_stands_alone_and_a_good_scenario_tells_what_it_changed(caplog):
    with pytest.raises(InputError, match=r"source\.depth"):
        load("savex", ["ocean.bottom=300", "source.depth=400"])
    assert not caplog.messages
    load("savex", "ocean.bottom=300")
    assert "Extended the profile" in caplog.text


def test_a_misspelt_key_of_a_list_gets_a_suggestion():
    with pytest.raises(InputError, match=r"array\.depths .*'setp'; did you mean step"):
        load("savex", "array.depths={start=24,stop=80,setp=4}")


def test_a_source_anywhere_in_the_water_starts_just_under_the_surface():
    whole = load("savex", ["ocean.bottom=100", "source.depth={uniform=[0, 100]}"])
    assert whole.source.depth == Uniform(0.1, 100)
    with pytest.raises(InputError, match=r"source\.depth is 0"):
        load("savex", ["source.depth=0"])
