import numpy as np
import pytest

from seaduct.acoustics import InputError
from seaduct.app.cli import main
from seaduct.app.figures.rays import plot_eigenrays, plot_rays
from seaduct.app.figures.separation import plot_separation

CONSTANT = ["ocean.profile=[[0, 1500], [1500, 1500]]"]


def drawn(axes):
    return {c.get_label(): c.get_segments() for c in axes.collections if hasattr(c, "get_segments")}


def test_rays_change_colour_where_they_meet_the_surface():
    paths = drawn(plot_rays("palaiochora", None, CONSTANT, 500, 3000, 45, 2).axes[1])
    assert set(paths) == {"direct", "off the surface"}
    np.testing.assert_allclose([p[-1] for p in paths["direct"]], [[0.5, 0], [1, 1500]], atol=1e-5)
    np.testing.assert_allclose(paths["off the surface"][0][0], [0.5, 0], atol=1e-5)


def test_every_eigenray_ends_at_the_receiver():
    paths = drawn(plot_eigenrays("heraklion", None, None, 120, 1000, 90).axes[0])
    assert len(paths) == 3
    for kind in paths.values():
        np.testing.assert_allclose([path[-1] for path in kind], [[1, 90]] * len(kind), atol=0.05)


def test_a_receiver_that_no_ray_reaches_is_named():
    with pytest.raises(InputError, match="no ray reaches"):
        plot_eigenrays("palaiochora", None, ["ocean.bottom=[[0,1500],[900,200]]"], 50, 1000, 900)


def test_the_map_of_loss_ends_where_the_echo_is_7_ms_late():
    figure = plot_separation("palaiochora", None, CONSTANT, 500, 4000, 200)
    loss = figure.axes[0].collections[0].get_array()
    r, z = (np.arange(500) + 0.5) * 8, np.arange(200)[:, None] + 0.5
    apart = np.hypot(r, 500 + z) - np.hypot(r, 500 - z) >= 0.007 * 1500
    np.testing.assert_array_equal(~loss.mask, apart)
    np.testing.assert_allclose(loss[apart], 20 * np.log10(np.hypot(r, 500 - z))[apart])


@pytest.mark.parametrize("figure", ["rays", "eigenrays", "separation"])
def test_each_command_writes_its_figure(tmp_path, figure):
    with pytest.raises(SystemExit, match="0"):
        main(["plot", figure, "palaiochora", "--range", "2000", "--out", str(tmp_path / "a.svg")])
    assert "<svg" in (tmp_path / "a.svg").read_text()
