import numpy as np
import pytest

from seaduct.localize.advice import Adviser
from seaduct.scenarios import load


@pytest.fixture(scope="module")
def adviser():
    uniform = {"ocean.profile": [[0, 1500], [1500, 1500]], "ocean.surface_warming": 0}
    return Adviser(load("palaiochora", uniform))


def test_the_depth_that_separates_the_echo_is_that_of_the_image_source(adviser):
    def delay(depth):
        return (np.hypot(2000, 400 + depth) - np.hypot(2000, 400 - depth)) / 1500

    found = adviser.too_shallow(2000, 400, 12)
    assert found.delay == pytest.approx(delay(12), rel=1e-6)
    assert delay(found.depth - 2) < found.needed == 0.007 <= delay(found.depth)
    assert adviser.too_shallow(2000, 400, found.depth) is None
    assert np.isnan(adviser.too_shallow(5000, 10, 60).depth)


def test_a_turn_is_advised_near_broadside_only(adviser):
    turn = adviser.turn(1200, 500, 95)
    assert turn.angle == 60 and turn.gain > 1.5
    assert adviser.turn(1200, 500, 30) is None and adviser.turn(1200, 500, 160) is None
