"""From labelled datasets to a model."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.samples import ArraySamples, Datasets, listed, open_samples
from seaduct.generate.simulation import whole
from seaduct.learn.examples import Examples
from seaduct.learn.layout import Layout
from seaduct.learn.method import DEFAULT, checked_options, find_method
from seaduct.learn.model import Model, load_model, model_output
from seaduct.learn.run import running
from seaduct.learn.spread import measure_spread
from seaduct.scenarios.readers import check_output
from seaduct.scenarios.readers.text import FilePath

log = logging.getLogger(__name__)

LEAST_SAMPLES = 20
TARGETS = "flat_range", "range"


def train(
    datasets: Datasets,
    out: FilePath | None = None,
    method: str | None = None,
    *,
    start: FilePath | Model | None = None,
    target: str | None = None,
    seed: int = 0,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Learn range from one or more datasets, simulated or recorded, and write the model to `out`.

    `start` is a model to fine-tune, whose method and options are then the defaults. `target` is
    the label to learn: `flat_range` where the datasets have it, or `range`. Other keywords are
    the method's options. Samples with no range are left out. With `out`, an interrupted call
    resumes when it is made again.
    """
    seed = whole("seed", seed, 0, 2**32 - 1)
    base = None if start is None else load_model(start)
    name = method or (base.method if base else DEFAULT)
    if base and name != base.method:
        raise InputError(f"the model to fine-tune is a {base.method}, not a {name}")
    settings = checked_options(name, (base.options.model_dump() if base else {}) | options)
    opened = [open_samples(dataset) for dataset in listed(datasets)]
    inputs: list[FilePath | None] = [base.path if base else None, *(s.path for s in opened)]
    path = None if out is None else model_output(check_output(out, inputs))

    target = _target(opened, target, base)
    layout = Layout.of(opened, base.layout if base else None)
    examples = _labelled(Examples(opened, layout, target=target))
    entry = {"datasets": [samples.name for samples in opened], "samples": len(examples)}
    history = [*(base.history if base else []), entry | {"seed": seed}]
    job = [version("seaduct"), name, settings.model_dump(mode="json"), history, examples.digest()]
    digest = hashlib.sha256(json.dumps(job).encode()).hexdigest()

    log.info("Training %s on %s samples.", name, f"{len(examples):,}")
    with running(path, digest, seed, progress) as run:
        weights = find_method(name).fit(examples, settings, run, base.weights if base else None)
        spread = measure_spread(examples, base.spread if base else None)
        model = Model(name, settings, layout, target, weights, spread, history)
        if path:
            model.save(path)
    return dataclasses.replace(model, path=path)


def _target(datasets: Sequence[ArraySamples], target: str | None, base: Model | None) -> str:
    if target not in (None, *TARGETS):
        raise InputError(f"target must be {' or '.join(TARGETS)}, not {target!r}")
    if base and target not in (None, base.target):
        raise InputError(f"the model to fine-tune learned {base.target}, not {target}")
    if base or target:
        return base.target if base else str(target)
    flat = any(np.isfinite(Examples(s).label("flat_range")).any() for s in datasets)
    return "flat_range" if flat else "range"


def _labelled(examples: Examples) -> Examples:
    """The examples that have a range."""
    distance, source = examples.target, examples.dataset
    for at, samples in enumerate(examples.datasets):
        own = distance[source == at]
        if np.isnan(own).all():
            raise InputError(f"{samples.name} has no range to learn; ingest it with --track")
        if (own <= 0).any():
            raise InputError(f"{samples.name} has a range of {np.nanmin(own):g} m")
        if np.nanmax(own) < np.ptp(samples.depth) / 2:
            raise InputError(
                f"{samples.name} has no range over {np.nanmax(own):g} m, which is under half the "
                f'array\'s length; give metres, or set the attribute units to "km"'
            )
        if missing := int(np.isnan(own).sum()):
            log.info("%s: left out %s samples with no range.", samples.name, f"{missing:,}")
    labelled = examples[np.isfinite(distance)]
    if len(labelled) < LEAST_SAMPLES:
        raise InputError(f"training needs {LEAST_SAMPLES} labelled samples, not {len(labelled)}")
    return labelled
