"""Write a job to a Zarr store, so that it can be resumed and never passes as whole before it is.

While a job runs, the store has no Zarr metadata, so no reader opens it. Its folder `unfinished`
holds the job's claim, and a receipt for each block: the block's one-dimensional variables, and the
checksums of the chunks that hold the others. Once every block has a receipt, those variables are
gathered into large chunks and the metadata are written, the root's last of all.
"""

import hashlib
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from seaduct.acoustics import InputError
from seaduct.generate.folder import Folder, Location
from seaduct.generate.job import Block, Job
from seaduct.generate.manifest import METADATA, sealed_attrs

if TYPE_CHECKING:
    from seaduct.generate.encoding import Encoder

UNFINISHED = "unfinished"
_CLAIM = re.compile(r"job-[0-9a-f]{32}\.json")
_RECEIPT = re.compile(r"\d+\.npz")
_LOCK = "lock"
_GATHERED_ROWS = 100_000


def differences(ours: Any, theirs: Any, key: str = "") -> Iterator[str]:
    """Says, key by key, how two jobs' attributes differ."""
    if key == "scenario" and isinstance(ours, str) and isinstance(theirs, str):
        yield from differences(json.loads(ours), json.loads(theirs))
    elif isinstance(ours, dict) and isinstance(theirs, dict):
        for name in ours | theirs:
            yield from differences(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        told = f"{key} is {json.dumps(theirs)} there and {json.dumps(ours)} here"
        yield told if len(told) < len(key) + 90 else f"{key} differs"


class Store:
    """The output of one job. Only the process that runs the job writes to it, never a worker."""

    def __init__(self, job: Job, out: Location) -> None:
        self.job = job
        self.folder = Folder(out)
        self._attrs = job.identity | {"seaduct_version": version("seaduct")}
        self._claim = json.dumps(self._attrs | {"block": job.block}, indent=1).encode()
        self._claim_name = f"job-{hashlib.sha256(self._claim).hexdigest()[:32]}.json"

    @cached_property
    def _encoder(self) -> "Encoder":
        from seaduct.generate.encoding import Encoder  # workers and finished reruns skip Zarr

        return Encoder(self.job)

    def _refusal(self, what: str) -> InputError:
        return InputError(f"{self.folder.name} {what}; choose another output, or delete that one")

    def finished(self) -> bool:
        """Whether this job is already there, though it may be damaged. Raises if another one is."""
        attrs = sealed_attrs(self.folder)
        if attrs is None:
            return False
        identity = self.job.identity
        if difference := next(differences(identity, {k: attrs.get(k) for k in identity}), None):
            raise self._refusal(f"holds a different dataset ({difference})")
        if self._claim_name in self._claims():
            self._tidy()
        return True

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the output for this job. One that fails before its first block leaves no trace."""
        folder = self.folder
        if folder.fs.isfile(folder.root):
            raise self._refusal("is a file")
        new = not folder.fs.exists(folder.root)
        # Asked in this order, since a job claims before it writes and finishes before it tidies.
        held = set(folder.names()) - {UNFINISHED} or set(folder.names(UNFINISHED)) - {_LOCK}
        if held and not self._claims() and not self.finished():
            raise self._refusal("already holds other files")
        with ExitStack() as stack:
            if folder.local:  # the system frees this lock however the process ends
                try:
                    stack.enter_context(FileLock(folder.path(f"{UNFINISHED}/{_LOCK}"), timeout=0))
                except Timeout:
                    raise InputError(f"another process is writing to {folder.name}") from None
            try:
                self._stake()
                yield
            except BaseException:
                staged = set(folder.names(UNFINISHED)) - {self._claim_name, _LOCK}
                if not staged and folder.names() == [UNFINISHED]:
                    self._tidy()
                    if new:
                        folder.prune()
                raise
        self._tidy()

    def _stake(self) -> None:
        """Write a claim, then look for others: of two jobs that race, at most one goes on."""
        key = f"{UNFINISHED}/{self._claim_name}"
        resumed = self._claim_name in self._claims()
        self.folder.write(key, self._claim)
        if rivals := sorted(self._claims() - {self._claim_name}):
            if not resumed:
                self.folder.remove(key)
            try:
                theirs = json.loads(self.folder.read(f"{UNFINISHED}/{rivals[0]}") or b"")
            except ValueError:
                theirs = {}
            difference = next(differences(json.loads(self._claim), theirs), "")
            raise self._refusal(f"holds a different job, unfinished ({difference})")

    def _claims(self) -> set[str]:
        return {name for name in self.folder.names(UNFINISHED) if _CLAIM.fullmatch(name)}

    def _tidy(self) -> None:
        receipts = filter(_RECEIPT.fullmatch, self.folder.names(UNFINISHED))
        for name in (*receipts, self._claim_name, _LOCK):
            self.folder.remove(f"{UNFINISHED}/{name}")
        self.folder.prune(UNFINISHED)

    def put(self, start: int, block: Block) -> None:
        """Store the rows from `start`: the chunks first, then their receipt."""
        labels, chunks = {}, {}
        for name, values in block.items():
            if values.ndim == 1:
                labels[name] = np.array(values.tolist()) if values.dtype.kind in "OT" else values
            else:
                key, content = self._encoder.chunk(name, start, values, self.job.block)
                self.folder.write(key, content)
                chunks[key] = [zlib.crc32(content), values.dtype.str, values.shape[1:]]
        file = io.BytesIO()
        count = min(self.job.block, self.job.size - start)
        table = np.empty(count, [(name, values.dtype) for name, values in labels.items()])
        for name, values in labels.items():
            table[name] = values
        np.savez(file, labels=table, chunks=json.dumps(chunks))
        self.folder.write(f"{UNFINISHED}/{start}.npz", file.getvalue())

    def _receipt(self, start: int) -> tuple[Block, dict[str, Any]]:
        content = self.folder.read(f"{UNFINISHED}/{start}.npz") or b""
        with np.load(io.BytesIO(content), max_header_size=len(content)) as file:
            table, chunks = file["labels"], json.loads(str(file["chunks"]))
        return {name: table[name] for name in table.dtype.names or ()}, chunks

    def _labels(self, start: int, stop: int) -> Iterator[Block]:
        return (self._receipt(at)[0] for at in range(start, stop, self.job.block))

    def pending(self) -> list[tuple[int, int]]:
        """The start and count of each block that isn't stored, or whose files were cut short."""
        names = set(self.folder.names(UNFINISHED))

        def stored(start: int) -> bool:
            try:
                _, chunks = self._receipt(start)
            except (BadZipFile, EOFError, KeyError, ValueError):
                return False
            return all(zlib.crc32(self.folder.read(k) or b"") == v[0] for k, v in chunks.items())

        return [s for s in self.job.spans() if not (f"{s[0]}.npz" in names and stored(s[0]))]

    def finish(self) -> None:
        """Gather the receipts and make the store readable."""
        try:
            self._seal()
        except EOFError:  # at a URL, which has no lock, a twin of this run may have got here first
            if not self.finished():
                raise InputError(f"{self.folder.name} lost files while it was written") from None

    def _seal(self) -> None:
        job, encoder, folder = self.job, self._encoder, self.folder
        rows = min(job.block * max(_GATHERED_ROWS // job.block, 1), job.size)
        kinds: dict[str, np.dtype[Any]] = {}  # text is as wide as its longest value in any block
        for block in self._labels(0, job.size):
            for name, values in block.items():
                kinds[name] = np.promote_types(kinds.get(name, values.dtype), values.dtype)
        for at in range(0, job.size, rows):
            blocks = list(self._labels(at, min(at + rows, job.size)))
            for name, kind in kinds.items():
                values = np.concatenate([block[name] for block in blocks], dtype=kind)
                folder.write(*encoder.chunk(name, at, values, rows))
        for key, (_, dtype, shape) in self._receipt(0)[1].items():
            encoder.declare(key.partition("/")[0], np.empty((0, *shape), dtype), job.block)
        for name, coordinate in job.coordinates.items():
            values = np.asarray(coordinate)
            folder.write(*encoder.chunk(name, 0, values, len(values)))
        summary = job.summarise(self._labels(0, job.size)) if job.summarise else {}
        files = encoder.metadata({**self._attrs, **summary})
        root = files.pop(METADATA)
        for key, content in files.items():
            folder.write(key, content)
        folder.write(METADATA, root)
