import numpy as np
import pytest
import xarray as xr

from seaduct.acoustics import InputError, green
from seaduct.app.cli import main
from seaduct.app.figures.chart import plot_chart
from seaduct.app.figures.dataset import plot_coverage
from seaduct.app.figures.loss import plot_loss
from seaduct.app.figures.modes import plot_modes
from seaduct.app.figures.profile import plot_profile
from seaduct.app.figures.style import figure_svg
from seaduct.scenarios import load

FLAT = ["ocean.bottom=100"]


def test_the_profile_has_the_scenarios_spread():
    (axes,) = plot_profile("savex", overrides=FLAT).axes
    band = axes.collections[0].get_paths()[0].vertices
    at_surface = band[band[:, 1] == 0, 0]
    assert [at_surface.min(), at_surface.max()] == pytest.approx([1511.04, 1514.96], abs=0.4)


def test_a_cast_is_drawn_over_its_rows(tmp_path):
    path = tmp_path / "a$b_$.csv"
    path.write_text("depth,speed\n0,1510\n5,-9999\n10,1500\n")
    figure = plot_profile(path, tmp_path / "a.PDF")
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    assert [line.get_ydata().tolist() for line in figure.axes[0].lines] == [[0, 10], [0, 5, 10]]
    assert figure_svg(figure).startswith("<svg")


def test_mode_n_crosses_zero_n_minus_1_times():
    figure = plot_modes("savex", overrides=FLAT, count=4)
    assert "200 Hz: 15 trapped modes" in figure.get_suptitle()
    for mode, line in enumerate(figure.axes[1].lines, 1):
        shape = line.get_xdata()[1:860] - mode
        assert np.count_nonzero(shape[1:] * shape[:-1] < 0) == mode - 1
    with pytest.raises(InputError, match="below the first cut-off"):
        plot_modes("savex", overrides=FLAT, frequency=2)


def test_the_loss_is_that_of_green():
    figure = plot_loss("savex", overrides=FLAT, frequency=100, depth=30, range=3000)
    km, loss = figure.axes[1].lines[0].get_data()
    field = green(load("savex", FLAT).ocean_at(), 100, 5, 1000 * km[-1], 30)
    assert km[-1] == 3 and loss[-1] == pytest.approx(-20 * np.log10(abs(field).item()), abs=0.2)


def test_the_loss_over_a_wedge_is_drawn_where_an_engine_holds():
    wedge = {
        "ocean": {"profile": 1500, "bottom": [[0, 200], [4000, 5]]},
        "source": {"range": 3000, "depth": 100},
    }
    km, loss = plot_loss(wedge, frequency=25, depth=30).axes[1].lines[0].get_data()
    assert ((loss > 30) & (loss < 100))[km > 0.4].all()


def test_a_chart_shows_its_moorings():
    (axes,) = plot_chart("savex").axes
    assert [text.get_text()[:4] for text in axes.texts] == ["vla1", "vla2"]
    ring = axes.lines[1].get_ydata()
    assert np.ptp(ring) == pytest.approx(18_000 / 110_900, rel=1e-3)
    with pytest.raises(InputError, match="has no chart"):
        plot_chart("savex", overrides=FLAT)


def test_coverage_counts_every_labelled_sample():
    ranges = np.r_[np.linspace(1000, 3000, 50), np.linspace(7000, 9000, 50), np.nan]
    data = xr.Dataset({"range": ("sample", ranges), "mean_bottom_depth": ("sample", [100.0] * 101)})
    counts = plot_coverage(data).axes[2].collections[0].get_array()
    assert counts.sum() == 100 and counts.mask[:, 3:5].all()
    with pytest.raises(InputError, match="no tilt for each sample; it has range"):
        plot_coverage(data, x="tilt")


def test_a_figure_needs_a_known_format(tmp_path):
    with pytest.raises(SystemExit, match=r"must end in \.png"):
        main(["plot", "profile", "savex", "--out", str(tmp_path / "a.csv")])
