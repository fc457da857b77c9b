"""From a model and a dataset to ranges."""

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.generate.progress import reporting
from seaduct.generate.results import OK, report
from seaduct.generate.samples import DatasetLike, open_samples
from seaduct.learn.examples import Examples
from seaduct.learn.layout import UNKNOWN
from seaduct.learn.method import AMBIGUOUS, NO_SIGNAL
from seaduct.learn.model import Model, load_model
from seaduct.learn.spread import spread_range
from seaduct.scenarios.readers import check_output, write_table
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def estimate_range(
    model: FilePath | Model,
    dataset: DatasetLike,
    out: FilePath | None = None,
    *,
    array: str | None = None,
    guess: bool = False,
    progress: bool = False,
) -> "pd.DataFrame":
    """A row for each sample, in order, which is also written to the CSV file `out`.

    `flat_range` is what one array measures. `range` and its 95% interval also allow for the
    chart, over all bearings. `array` names the mooring where the dataset doesn't. A row whose
    `status` is neither "ok" nor "ambiguous" is empty, unless `guess` keeps the best guess in it.
    """
    import pandas as pd

    model, samples = load_model(model), open_samples(dataset)
    inputs = model.path, samples.path
    if out is not None:
        check_output(out, inputs)
    examples = Examples(samples, model.layout, array)
    if model.layout.moorings and (examples.mooring == UNKNOWN).any():
        log.warning(
            "%s doesn't say which mooring it is from, so each of %s is tried; --array names it.",
            samples.name,
            ", ".join(model.layout.moorings),
        )
    with reporting(len(examples), 0, "samples", progress) as advance:
        found = model.predictor(examples, advance)

    empty = np.full(len(examples), np.nan)
    flat = [np.asarray(found.get(name, empty), float) for name in ("estimate", "low", "high")]
    ranges = spread_range(model.spread, found.get("mooring", examples.mooring), *flat)
    columns: dict[str, Any] = {}
    for name, values in ("range", ranges), ("flat_range", flat):
        known = name in ("range", model.target)
        for end, column in zip(("", "_low", "_high"), values, strict=True):
            columns[name + end] = column if known else empty
    columns |= {name: found.get(name, empty) for name in ("source_depth", "tilt")}
    status = np.asarray(found.get("status", np.where(np.isnan(flat[0]), NO_SIGNAL, OK)))
    if not guess:
        answered = np.isin(status, (OK, AMBIGUOUS))
        columns = {name: np.where(answered, v, np.nan) for name, v in columns.items()}
    only = next(iter(model.layout.moorings)) if len(model.layout.moorings) == 1 else ""
    names = samples.array if array is None and samples.array is not None else array or only
    time = pd.to_datetime(examples.time, utc=True)
    table = pd.DataFrame({"time": time, "array": names, **columns, "status": status})
    if out is not None:
        write_table(out, table, inputs)
        report("Ranged", status)
    return table
