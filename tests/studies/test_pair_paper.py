import pandas as pd
import pytest

from seaduct.app.cli import build
from seaduct.studies.papers import pair


def test_the_report_sets_ours_beside_the_papers_and_resumes(tmp_path, capsys, monkeypatch):
    command = f"study pair-paper --out {tmp_path} --samples 6 --dives 1 --workers 1"
    build()(command.split(), result_action="return_value")
    page = (tmp_path / "report.html").read_text()
    assert "over 1,000 / 300" in page and "Ours are simulated" in page
    assert page.count('src="data:image/svg+xml') == 4
    assert "following a whale" in capsys.readouterr().out

    results = pd.read_csv(tmp_path / "results.csv").set_index(["method", "station", "pings"])
    stated = results["range_stated"].sort_index()["gauss-markov"]
    assert stated["B1", 1] == pytest.approx(150, rel=0.4)
    assert stated["A2", 1] / stated["A2", 20] == pytest.approx(20**0.5, rel=0.25)
    turn = pd.read_csv(tmp_path / "turn.csv").query("method == 'gauss-markov'").set_index("bearing")
    assert turn["range_error"][80] > 2 * turn["range_error"][10]
    assert turn["bearing_error"][80] < turn["bearing_error"][10]
    limits = pd.read_csv(tmp_path / "limits.csv")
    assert limits["ours"].to_numpy() == pytest.approx(limits["paper"].to_numpy(), rel=0.3)

    for name in "_held", "score_dives":
        monkeypatch.setattr(pair, name, lambda *_: pytest.fail("it was done again"))
    again = pair.pair_paper(6, 1, out=tmp_path, workers=1)
    assert again.stations["range_stated"].to_numpy() == pytest.approx(results["range_stated"])
