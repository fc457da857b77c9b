"""Datasets: their schema, their store, and their simulation from a scenario."""

from seaduct.generate.dataset import open_dataset
from seaduct.generate.gaps import Gaps, gaps
from seaduct.generate.ingestion.ingest import ingest, ingest_job
from seaduct.generate.job import Block, Job, Variable
from seaduct.generate.rehearsal.cruise import record
from seaduct.generate.rehearsal.detection import detection_chance
from seaduct.generate.runner import run
from seaduct.generate.samples import ArraySamples, Batch, open_samples
from seaduct.generate.scheduling import map_blocks
from seaduct.generate.simulation import dataset_job, generate
from seaduct.generate.table import table, table_job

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
