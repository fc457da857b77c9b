"""The demo's report."""

import pandas as pd

from seaduct.app.figures.calibration import plot_held
from seaduct.app.figures.demo import plot_ship, plot_whale
from seaduct.app.figures.sound import plot_spectrogram
from seaduct.app.figures.truth import plot_against_truth
from seaduct.app.options import DEMO_DURATION, DEMO_SAMPLES
from seaduct.app.reports import coverage
from seaduct.app.reports.page import write_report
from seaduct.generate import open_dataset
from seaduct.generate.fieldlog import open_log
from seaduct.scenarios import load
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies import demo as story


def run_demo(
    out: FilePath, samples: int = DEMO_SAMPLES, duration: float = DEMO_DURATION, seed: int = 0
) -> story.Demo:
    """Run `seaduct.studies.demo.demo`, and write its report.html and results.csv in `out`."""
    study, site = story.demo(out, samples, duration, seed), load(story.ARRAY)
    audio = next(iter(open_log(study.folder / "ship").audio.values()))
    labels = open_dataset(study.folder / "test.zarr")[["range", "flat_range", "tilt"]]
    write_report(
        out,
        "demo.html",
        _results(study),
        title="Seaduct, from an ocean to a whale",
        finding=finding(study),
        scenario=site,
        seed=seed,
        figures={
            "ranges": plot_against_truth(study.ranges, labels),
            "spectrogram": plot_spectrogram(audio, band=(150, 1100)),
            "ship": plot_ship(study.ship, site),
            "whale": plot_whale(study.whale),
            "coverage": plot_held(study.coverage.results),
        },
        study=study,
        checked=coverage.finding(study.coverage),
    )
    return study


def _results(study: story.Demo) -> pd.DataFrame:
    whale, flat = study.whale.dropna(subset="depth"), study.scores.loc["flat_range"]
    rows = [
        ("model: flat range MAPE", flat["mape"], "%"),
        ("model: flat ranges inside their 95% intervals", 100 * flat["coverage"], "%"),
        ("model: fresh samples answered", 100 * flat["answered"] / flat["count"], "%"),
        ("ship: mean miss", study.ship["miss"].mean(), "m"),
        ("whale: clicks located", 100 * len(whale) / study.clicks, "%"),
        ("whale: mean miss", whale["miss"].mean(), "m"),
        ("whale: mean depth error", (whale["depth"] - whale["true_depth"]).abs().mean(), "m"),
    ]
    return pd.DataFrame(rows, columns=["measure", "value", "unit"]).round(2)


def finding(study: story.Demo) -> str:
    """The two results in a sentence."""
    return (
        f"A model trained on {study.samples:,} simulated oceans tracked a ship with a mean error "
        f"of {study.ship['miss'].mean():,.0f} m. Two hydrophones followed a whale "
        f"{study.whale['true_range'].mean():,.0f} m away, with a mean error of "
        f"{study.whale['miss'].mean():,.0f} m."
    )
