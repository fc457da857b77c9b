"""Spread blocks of work over this machine's cores, or over a Dask cluster.

Blocks come back to the caller, so workers need no shared disk and no credentials. Only a few are
in flight at once, so memory doesn't grow with the job.
"""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from importlib.metadata import version
from itertools import islice
from typing import TYPE_CHECKING, Any

from seaduct.acoustics import InputError
from seaduct.generate import worker
from seaduct.generate.job import Block, Work

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

Spans = Sequence[tuple[int, int]]
Consumer = Callable[[int, Block], None]

MAX_WORKERS = 1024
WORTH_PROCESSES = 3.0  # seconds of work below which starting workers gains nothing
_GRAPH_SIZE = 5000
_ATTEMPTS = 3
_CONNECT_SECONDS = 10
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def check_workers(workers: int | None, scheduler: "str | Client | None") -> None:
    """Raise unless these say one sensible thing about where to run."""
    if workers is not None and scheduler is not None:
        raise InputError("give workers or scheduler, not both")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")


def map_blocks(
    work: Work,
    spans: Spans,
    consume: Consumer,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
) -> None:
    """Call `consume(start, work(start, count))` for each span, in any order.

    `work` runs on the cluster at `scheduler`, or else in `workers` local processes: by default one
    a core. A job too short to repay their start runs here, as `consume` always does.
    """
    check_workers(workers, scheduler)
    if not spans:
        return
    if scheduler is not None:
        return _on_cluster(work, spans, consume, scheduler)
    left = dict(spans)
    if workers != 1 and len(left) > 2:
        workers = _worthwhile(work, left, consume, workers)
        if workers > 1:
            return _in_processes(work, left, consume, workers)
    for span in left.items():
        consume(*worker.compute(work, *span))


def _worthwhile(work: Work, left: dict[int, int], consume: Consumer, most: int | None) -> int:
    """How many processes the job gains by, judged by a few rows of each of two blocks.

    The first rows compile the kernels, once for all workers. The second are timed.
    """
    for start, count in list(islice(left.items(), 2)):
        rows = math.ceil(count / 25)
        began = time.perf_counter()
        block = worker.compute(work, start, rows)
        pace = (time.perf_counter() - began) / rows
        if rows == count:
            consume(*block)
            del left[start]
    gainful = 2 * pace * sum(left.values()) / WORTH_PROCESSES
    if gainful < 2:
        return 1
    from loky import cpu_count

    return int(min(most or min(cpu_count(), gainful), len(left)))


def _in_processes(work: Work, left: dict[int, int], consume: Consumer, workers: int) -> None:
    """Dask's local scheduler, which opens no port, over processes that don't import `__main__`."""
    from dask.local import get_async
    from loky import BrokenProcessPool, ProcessPoolExecutor

    def collect(key: Any, result: tuple[int, Block], *_: Any) -> None:
        start, block = result
        consume(start, dict(block))
        del left[start]
        block.clear()  # Dask would keep every result to the end

    for attempt in range(1, _ATTEMPTS + 1):
        pool = ProcessPoolExecutor(
            workers, initializer=worker.adopt, initargs=(work, os.getpid()), env=ONE_THREAD
        )
        try:
            while left:
                batch = islice(left.items(), _GRAPH_SIZE)
                graph = {f"block-{at:012}": (worker.compute_adopted, at, n) for at, n in batch}
                callbacks = [(None, None, None, collect, None)]
                get_async(pool.submit, 2 * workers, graph, list(graph), callbacks=callbacks)
            return
        except BrokenProcessPool:
            if attempt == _ATTEMPTS:
                raise ChildProcessError(
                    "workers keep dying, perhaps for lack of memory; resume with fewer of them"
                ) from None
            log.warning("A worker died. Its blocks will be made again.")
        finally:
            pool.shutdown(kill_workers=True)


class _Threads:
    """How many threads a cluster has, asked every two seconds, since workers may come and go."""

    def __init__(self, client: "Client") -> None:
        self._client, self._due, self._count = client, 0.0, 1

    def count(self) -> int:
        if time.monotonic() > self._due:
            try:
                found = sum(self._client.nthreads().values())
            except (OSError, AttributeError):  # a client that lost its scheduler has None for it
                raise CancelledError from None
            if self._count and not found:
                log.warning("Waiting for a worker to join the scheduler.")
            self._count, self._due = found, time.monotonic() + 2
        return self._count


def _on_cluster(work: Work, spans: Spans, consume: Consumer, scheduler: "str | Client") -> None:
    import cloudpickle
    from distributed import Client, KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.utils import silence_logging_cmgr

    with ExitStack() as stack:
        if isinstance(scheduler, str):
            # When its scheduler dies, a client logs pages of its own tracebacks.
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
            try:
                client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
            stack.enter_context(client)
        else:
            client = scheduler
        waiting = iter(spans)
        running = as_completed(loop=client.loop, with_results=True)  # fetching one may stall
        threads = _Threads(client)
        try:
            threads.count()
            sent = client.submit(worker.unpack, cloudpickle.dumps(work), version("seaduct"))
            # One row first: workers that share a cache then find the kernels compiled.
            client.submit(worker.compute, sent, spans[0][0], 1, pure=False).result()
            while True:
                for span in islice(waiting, max(2 * threads.count() + 1 - running.count(), 0)):
                    running.add(client.submit(worker.compute, sent, *span, pure=False))
                if running.is_empty():
                    return
                if not running.has_ready():
                    time.sleep(0.01)
                elif isinstance(result := next(running)[1], BaseException):
                    raise result
                else:
                    consume(*result)
        except (CancelledError, ClosedClientError, KilledWorker) as error:
            lost = "workers kept dying" if isinstance(error, KilledWorker) else "scheduler was lost"
            raise ConnectionError(f"the cluster's {lost}; run this again to resume") from None
