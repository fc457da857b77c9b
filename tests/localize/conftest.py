import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import travel_times
from seaduct.scenarios import load

SUMMER = [[0, 1532], [10, 1531], [25, 1524], [50, 1517.5], [100, 1515], [200, 1514], [450, 1513.5]]
SUMMER += [[700, 1516.5], [1000, 1521], [1500, 1529.3]]


@pytest.fixture
def sea():
    """A deep summer sea, with the paper's errors. Call it with any overrides."""
    tables = {
        "ocean": {"profile": SUMMER, "bottom": 1500, "surface_warming": {"normal": [0, 0.5]}},
        "pair": {"depths": [60, 110], "separation": {"normal": [100, 3]}, "depth_error": 0.2},
        "source": {"range": {"log_uniform": [50, 6000]}, "depth": {"uniform": [10, 1500]}},
    }
    return lambda overrides=None: load(tables, overrides)


@pytest.fixture
def exact():
    """Picks with no error, 5 s apart, from sources and hydrophones that broadcast together."""

    def picks(scenario, distance, depth, bearing, depth_1=60, depth_2=110, separation=100):
        ocean, rows = scenario.ocean_at(), []
        for r, z, angle, h1, h2 in np.broadcast(distance, depth, bearing, depth_1, depth_2):
            rear = abs(r * np.exp(1j * np.radians(angle)) + separation)
            times = travel_times(ocean, z, [r, rear], [h1, h2])
            direct, surface = (times[path].to_numpy().diagonal() for path in ("direct", "surface"))
            rows.append(
                [surface[0] - direct[0], direct[1] - direct[0], surface[1] - direct[1], h1, h2]
            )
        columns = ["tau_1r1", "tau_21", "tau_2r2", "depth_1", "depth_2"]
        table = pd.DataFrame(rows, columns=columns, dtype=float)
        table.insert(0, "time", pd.date_range("2015-06-06", periods=len(table), freq="5s"))
        return table.assign(station="A")

    return picks


@pytest.fixture
def holds():
    """Whether a fix's intervals hold a range, a depth and a bearing."""

    def check(fix, *truth):
        names = ("range", "depth", "bearing")
        return all(
            fix[f"{n}_low"] <= t <= fix[f"{n}_high"] for n, t in zip(names, truth, strict=False)
        )

    return check
