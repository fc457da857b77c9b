from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.localize.tracking.banded import Rows, System
from seaduct.localize.tracking.circles import intersect
from seaduct.localize.tracking.curves import Curves
from seaduct.localize.tracking.ellipses import ellipses, outlines, reach
from seaduct.localize.tracking.mirrors import Guide, _chain


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 3))
def test_the_banded_system_agrees_with_dense_algebra(seed, width, count):
    rng, size = np.random.default_rng(seed), 15
    first = np.arange(80) % (size - width + 1)
    rows = Rows(first, *(rng.normal(size=shape) for shape in ((80, width), (80, count), 80)))
    dense = np.c_[np.zeros((80, size)), rows.shared]
    np.put_along_axis(dense, first[:, None] + np.arange(width), rows.local, axis=1)
    shared, prior = rng.normal(size=count), np.arange(size + count) >= size
    normal = dense.T @ dense + np.diag(prior)
    gradient = dense.T @ rows.misfit + np.r_[np.zeros(size), shared]

    system = System([rows], size, shared)
    assert system.step == pytest.approx(-np.linalg.solve(normal, gradient), abs=1e-7)
    assert system.log_determinant == pytest.approx(np.linalg.slogdet(normal)[1])
    assert system.covariance(rows) == pytest.approx(
        np.diag(dense @ np.linalg.inv(normal) @ dense.T)
    )


def test_splines_hold_a_cubic_and_its_derivatives():
    seconds, cubic = np.linspace(5, 100, 60), np.polynomial.Polynomial([3, -2, 0.1, 0.002])
    curves = Curves(seconds, 12, 1, 1)
    rows = curves.rows(curves.basis(seconds), np.ones((1, 1)), -cubic(seconds)[:, None])
    state = System([rows], curves.size, np.zeros(1)).step
    for order in range(3):
        found = curves.values(curves.basis(seconds, order), state)[:, 0]
        assert found == pytest.approx(cubic.deriv(order)(seconds), abs=1e-5)


@given(st.integers(0, 1000))
def test_the_chain_of_sides_agrees_with_listing_every_path(seed):
    links = np.random.default_rng(seed).normal(0, 2, (3, 2, 2))
    paths = np.array(list(product((0, 1), repeat=4)))
    weights = np.exp(0.7 * paths[:, 0] + links[range(3), paths[:, :-1], paths[:, 1:]].sum(axis=1))
    sides, probability = _chain(links, 0.7)
    assert list(sides) == list(paths[weights.argmax()])
    assert probability == pytest.approx(weights @ (paths == sides) / weights.sum())


def test_an_ellipse_holds_95_percent():
    covariance = np.array([[900.0, -500], [-500, 400]])
    ellipse = ellipses(covariance[None])
    offsets = np.random.default_rng(0).multivariate_normal([0, 0], covariance, 20_000) @ [1, 1j]
    assert (reach(ellipse, offsets) < 1).mean() == pytest.approx(0.95, abs=0.005)
    assert 90 < ellipse[2, 0] < 135
    assert reach(ellipse, outlines(*ellipse)[0]) == pytest.approx(1)


def test_circles_meet_on_either_side_or_else_come_closest():
    a, b = np.zeros(4, complex), np.full(4, 6 + 0j)
    radii = np.array([5.0, 2, 9, 1]), np.array([5.0, 2, 1, 9])
    assert intersect(a, b, *radii, 0) == pytest.approx([3 + 4j, 3, 8, -2])
    assert intersect(a, b, *radii, 1)[0] == pytest.approx(3 - 4j)


def test_two_dips_are_two_crossings_if_errors_cant_make_the_rise_between_them():
    clearance = np.interp(range(60), [0, 15, 30, 45, 59], [0.8, 0.02, 0.25, 0.03, 0.8])
    guide = Guide(np.arange(60.0), np.zeros((2, 60, 2)), np.ones(60), clearance, clearance < 0)
    assert list(np.flatnonzero(np.diff(guide.legs())) + 1) == [30]
    assert list(np.flatnonzero(np.diff(replace(guide, rise=0.15).legs())) + 1) == [15, 45]
