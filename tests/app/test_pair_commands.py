import pandas as pd

from seaduct.app.cli import build


def seaduct(*arguments):
    build()([str(argument) for argument in arguments], result_action="return_value")


def test_generate_locate_and_plot(tmp_path):
    data, fixes = tmp_path / "d.zarr", tmp_path / "fixes.csv"
    seaduct("generate", "heraklion", "--out", data, "--samples", 50, "--workers", 1)
    seaduct(
        "locate", "heraklion", data, "--out", fixes, "--by", "station", "--set", "pair.drift=0.6"
    )
    table = pd.read_csv(fixes)
    ends = [name + end for name in ("range", "depth", "bearing") for end in ("", "_low", "_high")]
    assert list(table)[:12] == ["time", *ends, "status", "station"]
    assert list(table["pings"]) == [20, 20, 10]
    assert set(table["status"]) == {"ok"}
    assert table["time"][0] == "2015-06-06T00:00:47.500Z"

    seaduct("plot", "fixes", fixes, "--out", tmp_path / "fixes.svg")
    seaduct(
        "plot", "error", "heraklion", "--method", "gauss-markov", "--out", tmp_path / "error.svg"
    )
    assert "Fixes and their 95% intervals" in (tmp_path / "fixes.svg").read_text()
    assert "Range error" in (tmp_path / "error.svg").read_text()


def test_study_coverage_writes_a_page_and_a_table(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path /= "palaiochora"  # a folder may have a preset's name
    seaduct("study", "coverage", "palaiochora", "--out", tmp_path, "--samples", 100, "--workers", 1)
    results, page = pd.read_csv(tmp_path / "results.csv"), (tmp_path / "report.html").read_text()
    assert set(results["fit"]) == {"ping", "station"}
    assert set(results["by"]) == {"all", "range", "depth", "bearing"}
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 6
    assert "The posterior intervals hold" in page
    assert "The gauss-markov intervals" in capsys.readouterr().out
