import numpy as np
import pytest

from seaduct.localize import expected_error, locate
from seaduct.localize.pair.coarsening import coarsened
from seaduct.localize.pair.gauss_markov import delays_and_jacobian
from seaduct.localize.pair.model import Model


@pytest.mark.parametrize("m", [(900, 970, 511, 60, 110, 0.5), (300, 240, 30, 65, 115, -1)])
def test_the_jacobian_matches_finite_differences(sea, m):
    column = Model(sea()).column(1500)

    def rows(change):
        out = np.zeros((3, 8))
        assert delays_and_jacobian(column, np.add(m, change, dtype=float), 0.0, out)
        return out

    slopes = [(rows(step) - rows(-step))[:, 6] / 0.02 for step in 0.01 * np.eye(6)]
    assert rows(0)[:, :6] == pytest.approx(np.transpose(slopes), rel=1e-4, abs=1e-9)


def test_a_shadow_at_either_hydrophone_is_reported(sea):
    for ranges in (500, 9000), (9000, 500):
        m = np.array([*ranges, 30, 60, 110, 0.0])
        assert not delays_and_jacobian(Model(sea()).column(1500), m, 0.0, np.zeros((3, 8)))


def test_a_noisy_cast_is_coarsened_with_the_same_delays(sea):
    depth, rng = np.linspace(0, 1500, 3000), np.random.default_rng(0)
    speed = sea().ocean_at().profile.at(depth) + 0.1 * rng.standard_normal(depth.size)
    full = np.column_stack([depth, speed + 0.3 * np.sin(depth / 3), np.zeros(depth.size)])
    coarse, rows = coarsened(full), np.zeros((2, 3, 8))
    assert len(coarse) <= 100
    for r, z in (300, 300), (1000, 250), (2500, 900):
        for column, out in zip((full, coarse), rows, strict=True):
            assert delays_and_jacobian(column, np.array([r, r + 70, z, 60, 110, 0.0]), 0.0, out)
        assert rows[1, :, 6] == pytest.approx(rows[0, :, 6], abs=2e-5)


@pytest.mark.parametrize(
    "source", [(1000, 511, 50), (3000, 511, 0), (1000, 100, 20), (200, 30, 160)]
)
def test_exact_picks_give_the_source(sea, exact, source):
    fix = locate(sea(), exact(sea(), *source), method="gauss-markov").iloc[0]
    found = fix[["range", "depth", "bearing"]].to_numpy(float)
    assert found == pytest.approx(source, rel=1e-3, abs=0.5)


def test_linear_errors_match_an_independent_calculation(sea):
    errors = expected_error(sea(), 511, [1000, 2000, 3000], [50, 0], method="gauss-markov")
    cells = [0, 1, 2], [0, 1, 1]
    assert errors["range_error"].to_numpy()[cells] == pytest.approx([141, 481, 1143], rel=0.01)
    assert errors["depth_error"].to_numpy()[cells] == pytest.approx([68, 119, 194], rel=0.01)


def test_the_average_shrinks_as_the_root_of_the_count(sea, exact):
    table = exact(sea(), 1000, 511, 50)
    one = locate(sea(), table, method="gauss-markov").iloc[0]
    many = locate(sea(), table.iloc[[0] * 16], method="gauss-markov", by="station").iloc[0]
    assert many["range_high"] - 1000 == pytest.approx((one["range_high"] - 1000) / 4, abs=0.2)


def test_without_echoes_the_bearing_is_the_plane_wave_formula(sea, exact):
    table = exact(sea(), 1000, 511, 50).assign(
        tau_21=100 * 0.5 / 1500, tau_1r1=np.nan, tau_2r2=np.nan
    )
    fix = locate(sea(), table, method="gauss-markov").iloc[0]
    error = np.degrees(1500 * 1e-4 / (100 * np.sin(np.pi / 3)))
    assert fix["bearing"] == fix["simple_bearing"] == pytest.approx(60, abs=0.01)
    assert fix["simple_bearing_high"] == pytest.approx(60 + 1.96 * error, abs=0.01)


def test_without_echoes_the_interval_allows_for_a_deep_source(sea, exact):
    table = exact(sea(), [900, 600, 2000], [1100, 1000, 1400], [20, 60, 30])
    fixes = locate(sea(), table.assign(tau_1r1=np.nan, tau_2r2=np.nan), method="gauss-markov")
    assert (abs(fixes["simple_bearing"] - [20, 60, 30]) > 3).all()
    assert ((fixes["bearing_low"] < [20, 60, 30]) & (fixes["bearing_high"] > [20, 60, 30])).all()


def test_delays_with_no_solution_do_not_converge(sea, exact):
    table = exact(sea(), 2500, 511, 0)
    table["tau_2r2"] += 0.003
    fix = locate(sea(), table, method="gauss-markov").iloc[0]
    assert fix["status"] == "no convergence"
    assert np.isnan(fix["range"])
