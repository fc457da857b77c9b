"""Does filling cut the error in a gap threefold? Two simulated surveys, over level seabeds.

Each survey's ocean differs from the scenario that fills it, and the survey has only the labels
that a ship's track and a chart would give. Usage: augmentation.py [hole] [band] [--out DIR] [--all]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seaduct.app.reports import study_augmentation
from seaduct.generate import generate
from seaduct.studies.augmentation import ELSEWHERE, IN_GAPS, TRAININGS

SAMPLES = 3000
# Warmer, with a deeper thermocline, and over a seabed that is slower and lighter than any which
# the scenario draws. The array is bowed and hangs low, which the scenario doesn't know either.
TRUE_OCEAN = {
    "ocean.surface_warming": {"normal": [1.5, 0.3]},
    "ocean.thermocline_shift": {"normal": [3, 0.7]},
    "ocean.seabed": {"speed": 1730, "density": 1.8, "attenuation": 0.7},
    "array.tilt": {"uniform": [-3, 3]},
    "array.bow": 0.2,
    "array.depth_offset": 0.2,
}
LEVELS = {"uniform": [90, 110]}
CASES = {  # the scenario's bottom, the true one, and the gap
    "hole": (100, 100.3, {"range": (4000, 6000)}),
    "band": (LEVELS, LEVELS, {"mean_bottom_depth": (96, 104)}),
}


def run(name: str, folder: Path, trainings: tuple[str, ...]) -> None:
    bottom, true_bottom, gap = CASES[name]
    site = {"ocean.bottom": bottom, "array.moorings": None, "source.bearing": None}
    truth = site | TRUE_OCEAN | {"ocean.bottom": true_bottom}
    survey = generate(
        "savex", folder / f"{name}.zarr", SAMPLES, 11, overrides=truth, progress=False
    )
    survey = survey[["pressure", "range", "mean_bottom_depth"]].drop_attrs()
    survey["time"] = "sample", np.datetime64("2015-05-25", "ns") + np.arange(SAMPLES) * 10**10
    began = time.process_time()
    study = study_augmentation(
        "savex", survey, folder / name, withhold=gap, trainings=trainings, overrides=site
    )
    print(f"\n{name}: {study.gaps.finding()} ({time.process_time() - began:.0f} s of CPU)")
    shown = ["training", "where", "trained_on", "samples", "mape", "median", "bias", "doubted"]
    print(study.results.query("where != 'all'")[shown].round(2).to_string(index=False))
    mape = study.results.pivot(index="training", columns="where", values="mape")
    gain = mape.loc["recorded"] / mape.loc["filled"]
    print(f"Filling divides the error by {gain[IN_GAPS]:.1f} in the gap (target: 3), ", end="")
    print(f"and by {gain[ELSEWHERE]:.2f} elsewhere (target: 1).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--out", type=Path, help="keep the surveys and the reports here")
    parser.add_argument("--all", action="store_true", help="also resample, and fine-tune")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for case in arguments.cases:
            run(case, arguments.out or Path(scratch), TRAININGS if arguments.all else ("filled",))
