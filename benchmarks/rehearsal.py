"""Track a ship through audio files, beside the same cruise as generated spectra.

Run: python benchmarks/rehearsal.py [SCENARIO MODEL [CRUISES]]

Each cruise lasts five minutes. Its generated twin has the same ocean, places and tilts, at the
scenario's SNR, with no window and no traffic. With no arguments, this gives only the Bartlett
correlation of a noiseless SAVEX window with the true field.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seaduct.acoustics import green_values
from seaduct.generate import ingest, record
from seaduct.generate.spectra import gaussian, source_spectrum
from seaduct.learn import estimate_range, load_model
from seaduct.localize import track
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane, azimuth_of


def twin(scenario, seed, recorded, truth):
    rng, values = np.random.default_rng(seed), next(scenario.rows(1, seed))
    frequency, spectra = recorded.frequency.values, []
    keys = zip(recorded.array.values, recorded.time.values, strict=True)
    for row in truth.set_index(["array", "time"]).loc[list(keys)].reset_index().itertuples():
        place = Plane(*scenario.moorings[row.array]).place(row.latitude, row.longitude)
        values |= {"array.mooring": list(scenario.moorings).index(row.array)}
        values |= {"source.range": row.range, "source.bearing": float(azimuth_of(place))}
        depth, offset = scenario.elements(values | {"array.tilt": row.tilt}, row.array_bottom_depth)
        ocean = scenario.ocean_at(values)
        field, _ = green_values(ocean, frequency, row.source_depth, row.range, depth, offset)
        heard = source_spectrum(rng, scenario.source, values, frequency, 1)[..., None] * field[:, 0]
        noise = np.sqrt(np.mean(abs(heard) ** 2) / 10 ** (values["signal.snr"] / 10))
        spectra.append(heard + noise * gaussian(rng, *heard.shape))
    return recorded.assign(pressure=recorded.pressure.copy(data=np.complex64(spectra)))


def errors(scenario, model, data, truth):
    """The mean miss of the track (m), the flat ranges' MAPE, and the share of them answered."""
    ranges = estimate_range(model, data)
    places = truth.drop_duplicates("time").set_index("time")
    found = track(scenario, ranges, near=places[["latitude", "longitude"]].iloc[0].tolist())
    true = places.loc[found.time]
    miss = abs(Plane(true.latitude, true.longitude).place(found.latitude, found.longitude))
    error = abs(ranges.flat_range / data.flat_range.values - 1)
    return np.nanmean(miss), 100 * error.mean(), 100 * error.notna().mean()


def cruise(scenario, seed, **options):
    with TemporaryDirectory() as folder:
        log = Path(folder, "log")
        truth = record(scenario, log, seed=seed, **options)
        return ingest(scenario, log, Path(folder, "d.zarr"), workers=1).load(), truth


def correlation(distance):
    near = {"uniform": [distance - 300, distance + 300]}
    changes = {
        "ocean.bottom": 100,
        "source.range": near,
        "signal.snr": 200,
        "array.moorings.vla2": None,
    }
    scenario = load("savex", changes)
    recorded, truth = cruise(scenario, 0, duration=100, traffic=0)
    heard, true = (data.pressure.values for data in (recorded, twin(scenario, 0, recorded, truth)))
    heard, true = (x / np.linalg.norm(x, axis=-1, keepdims=True) for x in (heard, true))
    return np.mean(abs((heard * true.conj()).sum(-1)) ** 2)


def compare(scenario, model, cruises=4):
    scenario, model, results = load(scenario), load_model(model), []
    for seed in range(int(cruises)):
        recorded, truth = cruise(scenario, seed)
        both = recorded, twin(scenario, seed, recorded, truth)
        results.append([errors(scenario, model, data, truth) for data in both])
        print(seed, np.round(results[-1], 2).tolist(), flush=True)
    for name, (miss, mape, answered) in zip(("audio", "spectra"), np.mean(results, 0), strict=True):
        print(f"{name}: {miss:.1f} m; flat_range MAPE {mape:.3f}%; {answered:.0f}% answered")


if __name__ == "__main__":
    if sys.argv[1:]:
        compare(*sys.argv[1:])
    else:
        for distance in 3000, 8600:
            print(f"{distance} m: correlation {correlation(distance):.2f}")
