"""What runs in a worker. It imports little, so that a worker starts quickly."""

import os
import pickle
import signal
import threading
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from seaduct.acoustics import InputError
from seaduct.generate.job import Block, Work

_adopted: list[Work] = []


def compute(work: Work, start: int, count: int) -> tuple[int, Block]:
    """One block and its start. BLAS gets one thread, so sums run in the same order everywhere."""
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be limited)

    with threadpool_limits(1):
        return start, work(start, count)


def unpack(work: bytes, release: str) -> Work:
    """The work that a client of the given release of Seaduct sent."""
    if release != version("seaduct"):
        raise InputError(f"a worker has Seaduct {version('seaduct')}, but this is {release}")
    unpacked: Work = pickle.loads(work)
    return unpacked


def adopt(work: Work, parent: int) -> None:
    """Set up a local process: it keeps `work`, leaves Ctrl-C to its parent, and ends with it."""
    import psutil

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                threading.Event().wait(0.5)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    _adopted.append(work)


def compute_adopted(start: int, count: int) -> tuple[int, Block]:
    """One block of the work that this process adopted."""
    return compute(_adopted[0], start, count)
