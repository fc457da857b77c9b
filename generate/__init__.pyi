from . import audio
from .dataset import open_dataset
from .ingestion.ingest import ingest, ingest_job
from .job import Block, Job, Variable
from .lacking import Gaps, gaps
from .rehearsal.cruise import record
from .rehearsal.detection import detection_chance
from .runner import run
from .samples import ArraySamples, Batch, open_samples
from .scheduling import map_blocks
from .simulation import dataset_job, generate
from .tabulation import table, table_job

__all__ = [
    "ArraySamples",
    "Batch",
    "Block",
    "Gaps",
    "Job",
    "Variable",
    "audio",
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
