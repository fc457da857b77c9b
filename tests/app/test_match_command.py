import pandas as pd

from seaduct.app.cli import build
from seaduct.generate import generate

KEYS = ["ocean.bottom=100", "signal.frequencies={start=200,stop=400,step=10}"]


def test_match_writes_a_table_scores_it_and_draws_both_figures(tmp_path, capsys):
    data = generate("savex", tmp_path / "d.zarr", 3, overrides=KEYS, workers=1, progress=False)
    out, surface, plot = (tmp_path / name for name in ("m.csv", "surface.png", "truth.svg"))
    options = ["--out", out, "--surface", surface, "--plot", plot]
    options += [word for key in KEYS for word in ("--set", key)]
    words = ["match", "savex", tmp_path / "d.zarr", *options]
    build()(list(map(str, words)), result_action="return_value")
    table = pd.read_csv(out)
    assert list(table)[:6] == ["time", "array", "range", "range_low", "range_high", "flat_range"]
    assert list(table["array"]) == list(data["array"].values)
    assert (table["range"] / data["range"].values - 1).abs().max() < 0.005
    assert "range: MAPE 0.0" in capsys.readouterr().out
    assert surface.read_bytes().startswith(b"\x89PNG") and "<svg" in plot.read_text()
