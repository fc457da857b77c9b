from pathlib import Path

import numpy as np
import pytest

from seaduct.acoustics import Bathymetry, Layer, Ocean, Seabed, SoundSpeed


@pytest.fixture(scope="session")
def reference():
    """Loads a reference case as its ocean, the other arguments of `green`, and the field."""

    def load(name):
        case = np.load(Path(__file__).parent / "reference" / f"{name}.npz")
        layers = [Layer(row[0], row[1:3], row[3], row[4]) for row in case["layers"]]
        ocean = Ocean(
            SoundSpeed(*case["profile"].T),
            Bathymetry(*case["bottom"].T) if len(case["bottom"]) > 1 else case["bottom"][0, 1],
            Seabed(*case["halfspace"], layers),
            absorption=False,
        )
        grid = {key: case[key] for key in ("frequency", "source_depth", "range", "depth")}
        return ocean, grid, case["green"]

    return load


@pytest.fixture(scope="session")
def error():
    """The relative error over depth, at each frequency and range."""
    return lambda ours, true: np.linalg.norm(ours - true, axis=-1) / np.linalg.norm(true, axis=-1)
