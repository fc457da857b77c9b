import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.app.reports.sensitivity import finding
from seaduct.generate import dataset_job
from seaduct.scenarios import load
from seaduct.studies import sensitivity
from seaduct.studies.errors import mean_and_band, range_scores
from seaduct.studies.sensitivity.sobol import lost_beyond, ranked
from seaduct.studies.sensitivity.sweep import Sweep
from seaduct.studies.sensitivity.variants import factors, variants

BAND = {"signal.frequencies": {"start": 200, "stop": 500, "step": 20}}
NEAR = BAND | {"source.range": {"uniform": [2000, 4000]}}
LEVEL = NEAR | {"ocean.bottom": 100, "array.moorings": None, "source.bearing": None}


def points(vary, overrides=LEVEL, assume="centre"):
    return variants("savex", overrides, load("savex", overrides), factors(vary), assume)


@pytest.mark.parametrize("overrides", [LEVEL, NEAR], ids=["level", "chart"])
def test_a_bottom_2_percent_deeper_shortens_range_by_4_percent(overrides):
    study = sensitivity("savex", "ocean.bottom=-2%,0,2%", 10, overrides=overrides, workers=1)
    assert list(study.results)[:4] == ["key", "value", "mape", "bias"]
    waveguide = [100 * (depth**-2 - 1) for depth in (0.98, 1, 1.02)]
    assert list(study.results["flat_range_bias"]) == pytest.approx(waveguide, abs=0.7)
    assert (study.trials.groupby("sample")["true_range"].nunique() == 1).all()


def test_the_finding_says_how_far_the_array_may_lean():
    study = sensitivity("savex", "array.tilt=-12,-1,0,1,12", 4, overrides=LEVEL, workers=1)
    assert "% from -1° to 1°." in finding(study)


def test_a_shared_solve_gives_what_generate_does():
    vary = {"array.tilt": [-4, 3], "array.elements": [5, 16]}
    heard = []

    def keep(_, block):
        heard.extend(np.split(block["pressure"], 2))
        return {}

    sweep = Sweep(factors(vary), found := points(vary), keep, 3, 7)
    sweep(0, 6)
    order = [at for group in sweep.groups for at in group]
    for at, pressure in zip(order, heard, strict=True):
        alone = dataset_job(found[at].truth, 3, 7).work(0, 3)["pressure"]
        assert np.linalg.norm(pressure - alone) < 2e-3 * np.linalg.norm(alone)


def test_what_the_estimator_assumes():
    tilts = {
        assume: [
            point.assumed.array.tilt.support for point in points("array.tilt=1,2", LEVEL, assume)
        ]
        for assume in ("centre", "prior", "truth")
    }
    assert tilts == {"centre": [(0, 0)] * 2, "prior": [(-5, 5)] * 2, "truth": [(1, 1), (2, 2)]}
    assert not points("source.range=3000", assume="truth")[0].assumed.source.range.fixed
    seabed = points("ocean.seabed={speed=1600,density=1.5}")[0].assumed.ocean.seabed
    assert seabed.speed.support == (1800, 1800)
    assert points("array.elements=4")[0].assumed.array.depths == (24, 42.75, 61.5, 80.25)
    assert set(np.diff(points("array.spacing=2")[0].truth.array.depths)) == {2}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("signal.snapshots=1:5:2", (1, 3, 5)),
        ("array.tilt = -1, 0.5,", (-1, 0.5)),
        ("ocean.bottom=-1%:1%:1%", (-1, 0, 1)),
        ("signal.snr=0,none", (0, None)),
        ("ocean.profile=a.cnv,b.cnv", ("a.cnv", "b.cnv")),
        ("array.tilt={normal=[0,1]},2", ({"normal": [0, 1]}, 2)),
    ],
)
def test_values_are_read(text, values):
    assert factors(text)[0].values == values


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("array.tilt", "needs KEY="),
        ("array.tlit=1,2", "tilt"),
        ("array.tilt=1,1", "none twice"),
        ("array.tilt=1%,2%", "no centre"),
        ("ocean.bottom=1%,100", "every value in per cent"),
        ("ocean.bottom=100,50", "at ocean.bottom = 50.*in the seabed"),
        ("array.tilt=0:60:0.1", "the limit is 500"),
        (["array.tilt=1", "array.bow=1", "signal.snr=1"], "grid of two"),
    ],
)
def test_bad_values_are_refused(vary, cause):
    with pytest.raises(InputError, match=cause):
        sensitivity("savex", vary, overrides=LEVEL)


def test_a_failure_counts_as_wholly_wrong():
    trials = pd.DataFrame({"range": [110, np.nan, 100, 96], "true_range": 100})
    scores = range_scores(trials.assign(status=["ok", "no fit", "ok", "poor"]))
    assert [scores[name] for name in ("mape", "bias", "failed", "doubted")] == pytest.approx(
        [28.5, 2, 1, 1]
    )


def test_bands_hold_the_mean_when_blocks_are_alike():
    rng, blocks = np.random.default_rng(0), np.arange(12).repeat(10)
    bands = [mean_and_band("x", rng.normal(size=12)[blocks], blocks) for _ in range(1000)]
    assert 0.93 < np.mean([band["x_low"] < 0 < band["x_high"] for band in bands]) < 0.97


def test_sobol_indices_of_a_sum():
    a, b = np.random.default_rng(0).normal(size=(2, 2048, 1, 3))
    draws = np.concatenate([a, b, np.where(np.eye(3, dtype=bool), b, a)], axis=1)
    trials = pd.DataFrame({"range": 100 + (draws @ [1, 2, 0]).ravel(), "true_range": 100})
    results = ranked(trials, ["one", "two", "none"], 0, 100)
    assert list(results["key"]) == ["two", "one", "none"]
    assert list(results["total"]) == pytest.approx([0.8, 0.2, 0], abs=0.04)
    assert list(results["rms"]) == pytest.approx([2, 1, 0], abs=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_the_key_that_loses_the_source_outranks_those_that_only_stir_where_it_falls(seed):
    a, b = np.random.default_rng(seed).uniform(-1, 1, size=(2, 128, 1, 3))
    draws = np.concatenate([a, b, np.where(np.eye(3, dtype=bool), b, a)], axis=1)
    tilt, place, noise = draws.reshape(-1, 3).T
    true, sidelobe = 5000 + 4000 * place, 5000 + 4000 * np.sin(1e4 * (tilt + place + noise))
    found = np.where(np.abs(tilt) > 0.7, sidelobe, true * (1 + 0.001 * noise))
    trials = pd.DataFrame({"range": found, "true_range": true})
    results = ranked(trials, ["tilt", "r", "n"], 0, lost_beyond(load("savex", LEVEL), trials))
    assert results["key"][0] == "tilt" and results["total"][0] > 2 * results["total"][1]


def test_the_ranking_finds_the_bottom():
    known = {"array.tilt": 0, "ocean.surface_warming": 0, "ocean.thermocline_shift": 0}
    overrides = LEVEL | known | {"ocean.bottom": {"uniform": [98, 102]}}
    results = sensitivity("savex", samples=8, overrides=overrides, workers=1).results
    assert results["key"][0] == "ocean.bottom"
    assert results["share"][0] > 80


def test_the_command_on_a_pair(tmp_path, capsys):
    def study(out, *more):
        words = "study", "sensitivity", "heraklion", "--set", "pair.pings=1", "--workers", 1
        build()([*map(str, (*words, "--out", tmp_path / out, *more))], result_action="return_value")
        return pd.read_csv(tmp_path / out / "results.csv")

    grid = "--vary", "pair.surface_error=0.00005,0.002", "--vary", "source.range=500,1000"
    results = study("grid", *grid, "--samples", 20)
    assert list(results["value_2"]) == [500, 1000, 500, 1000]
    assert (results["mape"][2:].to_numpy() > results["mape"][:2].to_numpy()).all()
    page = (tmp_path / "grid" / "report.html").read_text()
    assert capsys.readouterr().out.splitlines()[0] in page
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 2
    with pytest.raises(InputError, match="samples is 20 there and 21 here"):
        study("grid", *grid, "--samples", 21)
    assert study("ranking", "--samples", 8)["share"].sum() == pytest.approx(100, abs=0.01)
