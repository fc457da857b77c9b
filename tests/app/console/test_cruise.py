import io

import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.generate import record
from seaduct.scenarios import load

SMALL = {
    "ocean.bottom": 100,
    "ocean.surface_warming": 0,
    "ocean.thermocline_shift": 0,
    "ocean.seabed": {"speed": 1800, "density": 1.97, "attenuation": 0.94},
    "signal.frequencies": {"start": 200, "stop": 300, "step": 10},
    "signal.snr": 20,
}


def test_a_cruise_replays_as_ranges_tilts_and_the_ships_track(start, log, tmp_path):
    scenario, folder = load("savex", SMALL), tmp_path / "cruise"
    truth = record(scenario, folder, duration=42, traffic=0)
    client = start(folder, scenario)
    view = client.until(lambda view: view["now"] == view["end"] and view["sources"])
    assert view["count"] == 10
    for mooring in view["moorings"]:
        last = truth[truth.array == mooring["name"]].iloc[-1]
        assert mooring["range"] == pytest.approx(last.range, rel=0.03)
        assert mooring["tilt"] == pytest.approx(last.tilt, abs=1)
    place = view["sources"][0]["sides"][0]["place"]
    assert place == pytest.approx([last.latitude, last.longitude], abs=0.003)
    assert len(pd.read_csv(io.BytesIO(client.fetch("export/ranges.csv")))) == 10
    assert len(pd.read_csv(io.BytesIO(client.fetch("export/track.csv")))) == 5

    with pytest.raises(InputError, match="log of moored arrays"):
        start(folder)
    with pytest.raises(InputError, match="log of a hydrophone pair"):
        start(log, scenario)
