from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.learn import resample


@given(st.integers(0, 99), st.integers(1, 25))
def test_every_occupied_cell_gets_the_count_as_evenly_as_can_be(seed, count):
    rng = np.random.default_rng(seed)
    distance, depth = rng.normal(5000, 200, 300), rng.normal(100, 0.7, 300)
    cells = (distance // 100) * 1000 + depth // 0.5
    rows = resample(distance, depth, count, seed=seed)
    assert Counter(cells[rows]) == dict.fromkeys(cells, count)
    uses = np.bincount(rows, minlength=300)
    assert all(np.ptp(uses[cells == cell]) <= 1 for cell in set(cells))


def test_missing_labels():
    rows = resample([1000, np.nan, 1000], [100, 100, np.nan], 2)
    assert rows.tolist() == [0, 0, 2, 2]
    with pytest.raises(InputError, match="mean_bottom_depth"):
        resample([1000], [np.nan])
