"""Datasets: their schema, their store, and their simulation from a scenario.

Each name is imported when it is first used, so that no command waits for what it doesn't need.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seaduct.generate.dataset import open_dataset
    from seaduct.generate.ingestion.ingest import ingest, ingest_job
    from seaduct.generate.job import Block, Job, Variable
    from seaduct.generate.lacking import Gaps, gaps
    from seaduct.generate.rehearsal.cruise import record
    from seaduct.generate.rehearsal.detection import detection_chance
    from seaduct.generate.runner import run
    from seaduct.generate.samples import ArraySamples, Batch, open_samples
    from seaduct.generate.scheduling import map_blocks
    from seaduct.generate.simulation import dataset_job, generate
    from seaduct.generate.tabulation import table, table_job

__all__ = [
    "ArraySamples",
    "Batch",
    "Block",
    "Gaps",
    "Job",
    "Variable",
    "dataset_job",
    "detection_chance",
    "gaps",
    "generate",
    "ingest",
    "ingest_job",
    "map_blocks",
    "open_dataset",
    "open_samples",
    "record",
    "run",
    "table",
    "table_job",
]

_HOMES = {
    "dataset": ("open_dataset",),
    "lacking": ("Gaps", "gaps"),
    "ingestion.ingest": ("ingest", "ingest_job"),
    "job": ("Block", "Job", "Variable"),
    "rehearsal.cruise": ("record",),
    "rehearsal.detection": ("detection_chance",),
    "runner": ("run",),
    "samples": ("ArraySamples", "Batch", "open_samples"),
    "scheduling": ("map_blocks",),
    "simulation": ("dataset_job", "generate"),
    "tabulation": ("table", "table_job"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "audio":
            return import_module(f"{__name__}.audio")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
