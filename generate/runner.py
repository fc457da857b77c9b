"""Run a job into its store."""

import logging
import time
from typing import TYPE_CHECKING

from seaduct.generate.folder import Location
from seaduct.generate.job import Block, Job
from seaduct.generate.manifest import faults
from seaduct.generate.progress import reporting
from seaduct.generate.scheduling import check_workers, map_blocks
from seaduct.generate.store import Store

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)


def run(
    job: Job,
    out: Location,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = True,
) -> None:
    """Compute whatever `out` lacks or has lost of `job`. Nothing else is ever overwritten."""
    check_workers(workers, scheduler)
    store = Store(job, out)
    if not store.finished():
        with store.claimed():
            if not store.finished():  # a run of the same job may have ended just now
                return _complete(store, workers, scheduler, progress)
    if found := list(faults(store.folder, thorough=True)):
        from seaduct.generate.mending import mend  # which imports Zarr

        return mend(job, store.folder, found, workers, scheduler, progress)
    log.info(f"{store.folder.name} is already complete.")


def _complete(
    store: Store, workers: int | None, scheduler: "str | Client | None", progress: bool
) -> None:
    job, began = store.job, time.monotonic()
    unit = job.unit
    spans = dict(store.pending())
    if done := job.size - sum(spans.values()):
        log.info(f"Resuming with {done:,} of {job.size:,} {unit} done.")
    try:
        with reporting(job.size, done, unit, progress) as advance:

            def keep(start: int, block: Block) -> None:
                store.put(start, block)
                advance(spans[start])

            map_blocks(job.work, list(spans.items()), keep, workers, scheduler)
        store.finish()
    except KeyboardInterrupt:
        log.warning("Interrupted. Run the same job again to resume it.")
        raise
    seconds = time.monotonic() - began
    log.info(f"Wrote {job.size:,} {unit} to {store.folder.name} in {seconds:.1f} s.")
