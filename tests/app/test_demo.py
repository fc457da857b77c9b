import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.app.reports import run_demo


def test_the_demo_tracks_a_ship_and_a_whale_and_reports_them(tmp_path):
    study = run_demo(tmp_path / "demo", samples=300, duration=40)
    page = (tmp_path / "demo" / "report.html").read_text()
    results = pd.read_csv(tmp_path / "demo" / "results.csv", index_col="measure").value
    assert page.count("<img") == 5
    assert f"a ship with a mean error of {study.ship.miss.mean():,.0f} m" in page
    assert study.scores.loc["flat_range", "median"] < 1  # so few samples leave some wild misses
    assert results["model: flat ranges inside their 95% intervals"] >= 80
    assert results["ship: mean miss"] < 300
    assert results["whale: clicks located"] >= 95
    assert results["whale: mean depth error"] < 150


def test_the_demo_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        run_demo(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"
