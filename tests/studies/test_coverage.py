from pathlib import Path

import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.app.reports.coverage import finding, study_coverage
from seaduct.localize import METHODS, Matcher
from seaduct.scenarios import load
from seaduct.studies import coverage


def rescaled(factor):
    def solve(*arguments):
        fixes = METHODS["posterior"](*arguments)
        fixes.values = fixes.values[..., :1] + factor * (fixes.values - fixes.values[..., :1])
        return fixes

    return solve


def test_it_passes_right_intervals_and_fails_narrow_and_wide_ones():
    methods = {"right": METHODS["posterior"], "narrow": rescaled(0.6), "wide": rescaled(9)}
    study = coverage("palaiochora", 500, overrides={"pair.pings": 1}, methods=methods, workers=1)
    overall = study.results.query("by == 'all' and quantity == 'range'")
    assert list(overall["verdict"]) == ["holds", "too narrow", "too wide"]
    bands = study.results.query("method == 'right' and quantity == 'range'").groupby("by")
    assert set(bands["count"].sum()) == {500}
    ranks = study.fixes.query("method == 'right'")["range_rank"]
    assert pd.cut(ranks, 4).value_counts().between(95, 155).all()
    assert "The right intervals hold:" in finding(study)
    study.results.loc[1, "verdict"] = "too narrow"
    assert "The right intervals hold over all, but not in every band:" in finding(study)


ARRAY = {
    "ocean.bottom": 100,
    "array.moorings": None,
    "signal.frequencies": {"start": 200, "stop": 400, "step": 10},
    "source.range": {"uniform": [1000, 4000]},
    "ocean.thermocline_shift": 0,
    "ocean.seabed": {"speed": 1800, "density": 1.9, "attenuation": 0.9},
}


def verdicts(study, quantity="range"):
    return list(study.results.query("by == 'all' and quantity == @quantity")["verdict"])


def test_matched_field_holds_and_the_same_with_narrow_intervals_fails(tmp_path):
    matcher, last = Matcher(load("savex", ARRAY)), {}

    def right(data):
        assert set(data.data_vars) == {"pressure"}
        last.update(matcher.estimate(data.pressure.values))
        return dict(last)

    def narrow(data):
        ends = "range_low", "range_high"
        return {"range": last["range"]} | {n: (last[n] + 2 * last["range"]) / 3 for n in ends}

    methods = {"right": right, "narrow": narrow, "bare": lambda _: {"range": last["range"]}}
    study = study_coverage("savex", tmp_path, 160, overrides=ARRAY, methods=methods, workers=1)
    assert verdicts(study) == ["holds", "too narrow", "no intervals"]
    assert verdicts(study, "tilt")[0] == verdicts(study, "source_depth")[0] == "holds"
    assert set(study.results["by"]) == {"all", "range", "source_depth", "tilt"}
    page = (tmp_path / "report.html").read_text()
    assert "The right intervals hold" in page and "narrow intervals fail, being too narrow" in page
    assert "The bare method states no intervals" in page


def test_the_command_checks_a_stored_model(tmp_path):
    changes = [
        "ocean.bottom=100",
        "source.range={uniform=[2000,2500]}",
        "signal.frequencies=[200,215,240,260,290,305,330,360,375,410,430,455,480,500]",
        "array.depths={start=20,stop=75,step=5}",
    ]
    model = Path(__file__).parents[1] / "stored" / "1" / "replica-net.model"
    command = ["study", "coverage", "savex", "--model", str(model), "--out", str(tmp_path)]
    command += ["--samples", "80", "--workers", "1", *(f"--set={change}" for change in changes)]
    build()(command, result_action="return_value")
    rows = pd.read_csv(tmp_path / "results.csv").query("by == 'all' and quantity == 'range'")
    assert list(rows["method"]) == ["replica-net"] and list(rows["count"]) == [80]
    assert list(rows["verdict"]) == ["holds"]
    assert "replica-net intervals hold" in (tmp_path / "report.html").read_text()


def test_a_wrong_bottom_depth_biases_matched_field_and_fails_it():
    study = coverage("savex", 24, overrides=ARRAY, truth_overrides={"ocean.bottom": 101}, workers=1)
    assert verdicts(study) == ["too narrow"]
    assert (study.fixes["range"] / study.fixes["true_range"]).median() == pytest.approx(0.98, 0.003)
    assert study.changes == ("ocean.bottom is 101.0 in truth, and taken as 100.0",)
    assert "where right assumptions give" in finding(study)


def test_noisier_picks_than_assumed_fail_a_pair():
    truth = load("palaiochora", {"pair.pings": 1, "pair.surface_error": 0.002})
    study = coverage("palaiochora", 100, truth=truth, methods="posterior", workers=1)
    assert verdicts(study) == ["too narrow"] and set(study.results["fit"]) == {"ping"}
    assert study.baseline["verdict"][0] == "holds"
    with pytest.raises(InputError, match="both have a pair"):
        coverage("palaiochora", truth="savex")


def test_it_resumes_and_never_replaces_another_studys_results(tmp_path):
    options = {"overrides": {"pair.pings": 1}, "methods": "gauss-markov", "workers": 1}
    first = coverage("palaiochora", 520, out=tmp_path, **options)
    kept, lost = sorted(tmp_path.rglob("*.npz"))
    lost.unlink()
    stamp = kept.stat().st_mtime_ns
    pd.testing.assert_frame_equal(
        coverage("palaiochora", 520, out=tmp_path, **options).fixes, first.fixes
    )
    assert kept.stat().st_mtime_ns == stamp and lost.exists()
    with pytest.raises(InputError, match="samples is 520 there and 30 here"):
        coverage("palaiochora", 30, out=tmp_path, **options)


def test_it_writes_beside_a_users_files_but_not_over_them(tmp_path):
    options = {"overrides": {"pair.pings": 1}, "methods": "gauss-markov", "workers": 1}
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match=r"such as results\.csv"):
        coverage("palaiochora", 30, out=tmp_path, **options)
    (tmp_path / "results.csv").rename(tmp_path / "mine.csv")
    assert len(coverage("palaiochora", 30, out=tmp_path, **options).fixes) == 30
