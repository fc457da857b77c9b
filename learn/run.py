"""One run of training: its seed, its progress, and the checkpoints that let it resume."""

import logging
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import filelock
import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.progress import reporting
from seaduct.learn.archive import Arrays, read_arrays, read_header, write_archive

log = logging.getLogger(__name__)

_LOCK = "lock"
_SUFFIX = ".checkpoint"
_LEAST_SECONDS = 5.0  # between checkpoints
_WORK_PER_SAVE = 20


class Run:
    """What a method needs while it trains. With no `folder`, nothing is kept."""

    def __init__(
        self, seed: int = 0, progress: bool = False, folder: Path | None = None, job: str = ""
    ) -> None:
        self.seed, self.progress = seed, progress
        self._folder, self._job = folder, job
        self._due = time.monotonic() + _LEAST_SECONDS

    def rng(self, stream: str, index: int = 0) -> np.random.Generator:
        """Random numbers that depend on nothing but the seed, a name and an index."""
        return np.random.default_rng([self.seed, zlib.crc32(stream.encode()), index])

    def reporting(
        self, total: int, unit: str, done: int = 0
    ) -> AbstractContextManager[Callable[[int], None]]:
        """Shows progress, and yields a function to call with each amount that is finished."""
        return reporting(total, done, unit, self.progress)

    def restore(self, stage: str) -> Arrays | None:
        """What this job last kept of a stage, if anything."""
        path = self._folder and self._folder / (stage + _SUFFIX)
        if not path or not path.exists() or read_header(path) != {"job": self._job}:
            return None
        try:
            arrays = read_arrays(path)
        except InputError:
            return None
        log.info("Resuming from the checkpoint of the %s.", stage)
        return arrays

    def keep(self, stage: str, state: Callable[[], Arrays], now: bool = False) -> None:
        """Write a checkpoint `now`, or else so seldom that writing takes under 5% of the time."""
        began = time.monotonic()
        if self._folder and (now or began >= self._due):
            write_archive(self._folder / (stage + _SUFFIX), {"job": self._job}, state())
            ended = time.monotonic()
            self._due = ended + max(_LEAST_SECONDS, _WORK_PER_SAVE * (ended - began))

    def once(self, stage: str, work: Callable[[], Arrays]) -> Arrays:
        """The result of `work`, which is kept, so that a resumed run doesn't repeat it."""
        if (kept := self.restore(stage)) is not None:
            return kept
        result = work()
        self.keep(stage, lambda: result, now=True)
        return result


@contextmanager
def running(out: Path | None, job: str, seed: int, progress: bool) -> Iterator[Run]:
    """A run whose checkpoints lie beside `out`, in OUT.unfinished, until it succeeds."""
    if out is None:
        yield Run(seed, progress)
        return
    folder = out.with_name(out.name + ".unfinished")
    folder.mkdir(parents=True, exist_ok=True)
    if any(path.name != _LOCK and path.suffix != _SUFFIX for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files than checkpoints; choose another output")
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another command is training {out}") from None
    finished = False
    try:
        yield Run(seed, progress, folder, job)
        finished = True
    finally:
        lock.release()
        if finished or not any(folder.glob("*" + _SUFFIX)):
            shutil.rmtree(folder, ignore_errors=True)
