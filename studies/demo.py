"""The whole story on the presets: a ship tracked by a trained model, a whale, and error bars.

Two halves run side by side, so that their kernels also compile side by side.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from seaduct import generate, learn, localize
from seaduct.acoustics.checks import number
from seaduct.generate.fieldlog import GPS
from seaduct.generate.rehearsal.cruise import TRUTH
from seaduct.generate.scheduling import ONE_THREAD
from seaduct.generate.simulation import whole
from seaduct.learn.scores import score
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.coverage import MAX_SAMPLES, Coverage, coverage
from seaduct.studies.runner import quietly, running

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

ARRAY, PAIR = "savex", "palaiochora"
TESTS = 0.1  # fresh samples that check the model, for each that trains it


@dataclass(frozen=True)
class Demo:
    """What the demo found, with the truth beside it in columns named `true_*`.

    `ship` and `whale` also have each position's `miss` (m). `ranges` are the model's for the
    `tests`, which `scores` sums up. The files behind them all are in `folder`.
    """

    folder: Path
    seed: int
    samples: int
    duration: float
    ship: "pd.DataFrame"
    whale: "pd.DataFrame"
    clicks: int
    ranges: "pd.DataFrame"
    scores: "pd.DataFrame"
    coverage: Coverage


def demo(out: FilePath, samples: int, duration: float, seed: int) -> Demo:
    """Run the story in the folder `out`, training on `samples` and recording `duration` seconds.

    An interrupted demo resumes when it is run again.
    """
    from loky import ProcessPoolExecutor

    samples, seed = whole("samples", samples, 100, MAX_SAMPLES), whole("seed", seed, 0, 2**32 - 2)
    duration = number("duration", duration, 30, 3600)
    folder, identity = Path(out), {"samples": samples, "duration": duration, "seed": seed}
    with running("demo", identity, folder):
        pool = ProcessPoolExecutor(1, env=ONE_THREAD)
        try:
            other = pool.submit(_recordings, folder.resolve(), samples, duration, seed)
            log.info("Simulating %s oceans. A whale and a ship are recorded meanwhile.", samples)
            data = generate.generate(ARRAY, folder / "train.zarr", samples, seed, workers=1)
            log.info("Training a model on them.")
            path = folder / "savex.model"
            model = learn.load_model(path) if path.exists() else learn.train(data, path, seed=seed)
            log.info("Tracking the ship and the whale, and checking the error bars.")
            whale, clicks, checked = other.result()
        finally:
            pool.shutdown(kill_workers=True)

        heard = learn.estimate_range(model, folder / "ship.zarr", folder / "ranges.csv")
        truth = _truth(folder / "ship").drop_duplicates("time")
        near = truth["latitude"].iloc[0].round(2), truth["longitude"].iloc[0].round(2)
        ship = _beside(localize.track(ARRAY, heard, folder / "track.csv", near=near), truth)
        tests = generate.open_dataset(folder / "test.zarr")
        ranges = learn.estimate_range(model, tests)
        scores = score(ranges, tests)
    return Demo(folder, seed, samples, duration, ship, whale, clicks, ranges, scores, checked)


@quietly()
def _recordings(
    folder: Path, samples: int, duration: float, seed: int
) -> tuple["pd.DataFrame", int, Coverage]:
    """The half that needs no model: the whale's fixes, its count of clicks, and their coverage."""
    if not (folder / "whale").exists():
        generate.record(PAIR, folder / "whale", duration, seed, whales=1)
    picks = localize.pick(PAIR, folder / "whale", folder / "picks.csv")
    fixes = localize.locate(
        PAIR, picks, folder / "fixes.csv", track=folder / "whale" / GPS, workers=1
    )
    checked = coverage(load(PAIR, {"pair.pings": 1}), samples, seed, workers=1)
    if not (folder / "ship").exists():
        generate.record(ARRAY, folder / "ship", duration, seed, traffic=0)
    generate.ingest(ARRAY, folder / "ship", folder / "ship.zarr", workers=1, progress=False)
    count = round(TESTS * samples)
    generate.generate(ARRAY, folder / "test.zarr", count, seed + 1, workers=1, progress=False)
    truth = _truth(folder / "whale")
    return _beside(fixes, truth), len(truth), checked


def _truth(log_folder: Path) -> "pd.DataFrame":
    import pandas as pd

    truth = pd.read_csv(log_folder / TRUTH, parse_dates=["time"])
    return truth.assign(time=truth["time"].dt.tz_localize(None).astype("datetime64[ns]"))


def _beside(found: "pd.DataFrame", truth: "pd.DataFrame") -> "pd.DataFrame":
    """Each row with the truth that is nearest in time, and how far apart their places are."""
    import pandas as pd

    true = truth.add_prefix("true_").rename(columns={"true_time": "time"})
    both = pd.merge_asof(
        found.astype({"time": "datetime64[ns]"}), true, "time", direction="nearest"
    )
    origin = Plane(both["true_latitude"], both["true_longitude"])
    return both.assign(miss=np.abs(origin.place(both["latitude"], both["longitude"])))
