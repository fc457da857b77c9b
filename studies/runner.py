"""Run a study in stages, in a folder of its own, so that a killed one resumes.

The folder has `study.json`, which says what the study is, and `work/`, with a file for each
finished block of each stage. A file appears whole or not at all, and has its own checksum.
"""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from seaduct.acoustics import InputError
from seaduct.generate import Block, map_blocks
from seaduct.generate.job import Work
from seaduct.generate.progress import reporting
from seaduct.generate.scheduling import check_workers
from seaduct.generate.store import differences
from seaduct.scenarios.readers import check_output, replacing
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
CLAIM, WORK = "study.json", "work"
_LOCK = ".lock"
_QUIETING = threading.Lock()
_levels: list[int] = []


@dataclass(frozen=True)
class Runner:
    """Computes the stages of one study, each at most once. Get one from `running`.

    A stage gives arrays by name. Text comes back as NumPy strings.
    """

    folder: Path
    workers: int | None
    scheduler: "str | Client | None"
    progress: bool

    def path(self, name: str) -> Path:
        """Where to keep something that resumes by itself, such as a dataset or a model."""
        return self.folder / quote(name, safe=" +=,")

    def map(self, stage: str, work: Work, size: int, block: int, unit: str = "samples") -> Block:
        """`work(start, count)` over `size` items, `block` at a time on Dask, joined in order.

        `work` must pickle, and what it gives for an item must depend only on the item's index.
        """
        spans = {start: min(block, size - start) for start in range(0, size, block)}
        files = {start: self.path(f"{stage}-{start}+{count}.npz") for start, count in spans.items()}
        blocks = {start: found for start in spans if (found := _read(files[start])) is not None}
        done = sum(spans[start] for start in blocks)
        if 0 < done < size:
            log.info(f"Resuming with {done:,} of {size:,} {unit} done.")
        with reporting(size, done, unit, self.progress and done < size) as advance:

            def keep(start: int, computed: Block) -> None:
                blocks[start] = _write(files[start], computed)
                advance(spans[start])

            left = [span for span in spans.items() if span[0] not in blocks]
            map_blocks(work, left, keep, self.workers, self.scheduler)
        return {name: np.concatenate([blocks[at][name] for at in spans]) for name in blocks[0]}

    def once(self, stage: str, work: Callable[[], Mapping[str, Any]]) -> Block:
        """The arrays of `work()`, which runs in this process unless an earlier run kept them."""
        file = self.path(f"{stage}.npz")
        found = _read(file)
        return _write(file, work()) if found is None else found


def _read(file: Path) -> Block | None:
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            return dict(stored)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None


def _write(file: Path, columns: Mapping[str, Any]) -> Block:
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    arrays = {name: a.astype(str) if a.dtype.kind == "O" else a for name, a in arrays.items()}
    with replacing(file) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)
    return arrays


@contextmanager
def running(
    kind: str,
    identity: Mapping[str, Any],
    out: FilePath | None,
    inputs: Iterable[FilePath | None] = (),
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
    writes: Sequence[str] = ("[!.]*",),
) -> Iterator[Runner]:
    """Hold the folder `out` for one study. With no `out`, nothing is kept.

    `identity` is everything that the results depend on, as JSON values: the seed, the counts and
    `scenario.attrs()`. A folder with another study in it, or with other files, is refused;
    `writes` narrows those to the names that the study would replace.
    """
    check_workers(workers, scheduler)
    claim = {"study": kind, "format_version": FORMAT_VERSION, **identity}
    with ExitStack() as stack:
        if out is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="seaduct-")))
        else:
            check_output(Path(out, CLAIM), inputs)
            claim["seaduct_version"] = version("seaduct")
            folder = stack.enter_context(_claimed(Path(out), json.dumps(claim, indent=1), writes))
        yield Runner(folder, workers, scheduler, progress)


def _check_claim(out: Path, claim: str, writes: Sequence[str]) -> None:
    """Raise unless `out` is new, empty, or this very study's."""
    advice = "choose another output, or delete that one"
    if out.is_file():
        raise InputError(f"the output {out} is a file; name a folder")
    try:
        theirs = json.loads((out / CLAIM).read_bytes())
    except (FileNotFoundError, ValueError):
        if other := next((path for name in writes for path in out.glob(name)), None):
            raise InputError(f"{out} holds other files, such as {other.name}; {advice}") from None
        return
    if difference := next(differences(json.loads(claim), theirs), None):
        raise InputError(f"{out} holds a different study ({difference.strip()}); {advice}")


@contextmanager
def _claimed(out: Path, claim: str, writes: Sequence[str]) -> Iterator[Path]:
    """The folder for the work. A study that fails before it keeps anything leaves no trace."""
    _check_claim(out, claim, writes)
    new, work = not out.exists(), out / WORK
    try:
        lock = FileLock(out / _LOCK, timeout=0).acquire()  # freed however the process ends
    except Timeout:
        raise InputError(f"another process is writing to {out}") from None
    with lock:
        _check_claim(out, claim, writes)  # another study may have come and gone since
        resumed, before = (out / CLAIM).exists(), {*out.iterdir(), out / CLAIM}
        try:
            with replacing(out / CLAIM) as temporary:
                temporary.write_text(claim, encoding="utf-8")
            work.mkdir(exist_ok=True)
            try:
                yield work
            finally:
                with suppress(OSError):
                    work.rmdir()  # if nothing was kept there
        except BaseException as error:
            if not resumed and before.issuperset(out.iterdir()):
                with suppress(OSError):
                    (out / CLAIM).unlink(missing_ok=True)
                    (out / _LOCK).unlink()
                    if new:
                        out.rmdir()
            elif isinstance(error, KeyboardInterrupt):
                log.warning("Interrupted. Run the same command again to resume it.")
            raise


@contextmanager
def quietly() -> Iterator[None]:
    """Keep a step from telling of its own counts and failures, which the study sums up."""
    ours = logging.getLogger("seaduct")
    with _QUIETING:  # a worker's threads come and go in any order, and the last restores the level
        _levels.append(_levels[0] if _levels else ours.level)
        ours.setLevel(logging.ERROR)
    try:
        yield
    finally:
        with _QUIETING:
            level = _levels.pop()
            if not _levels:
                ours.setLevel(level)
