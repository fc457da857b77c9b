"""Make the lost and corrupt chunks of a finished store again, and touch no other file.

Each chunk is written whole and ends in its checksum, so a run that is stopped leaves no chunk that
passes as whole before it is.
"""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import zarr

from seaduct.acoustics import InputError
from seaduct.generate.encoding import Encoder
from seaduct.generate.folder import Folder
from seaduct.generate.job import Block, Job
from seaduct.generate.manifest import Fault
from seaduct.generate.progress import reporting
from seaduct.generate.scheduling import map_blocks

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)


def mend(
    job: Job,
    folder: Folder,
    faults: Sequence[Fault],
    workers: int | None,
    scheduler: "str | Client | None",
    progress: bool,
) -> None:
    """Compute the blocks that the faulty chunks held. A chunk of labels holds many blocks."""
    stored: Any = zarr.open_group(folder.local or folder.name, mode="r")
    if (release := stored.attrs.get("seaduct_version")) != version("seaduct"):
        raise InputError(  # another release's samples may differ from their stored labels
            f"{folder.name} is damaged ({faults[0].cause}); mend it with Seaduct {release}, which "
            f"made it, or choose another output"
        )
    log.warning(f"Mending {folder.name}: {faults[0].cause}.")
    encoder, arrays = Encoder(job), {name: stored[name] for name in {f.name for f in faults}}

    def write(name: str, chunk: int, values: Any) -> None:
        rows, kind = arrays[name].chunks[0], arrays[name].dtype
        values = np.asarray(values, kind if kind.kind == "U" else None)
        folder.write(*encoder.chunk(name, chunk * rows, values, rows))

    wanted: dict[tuple[str, int], range] = {}  # each chunk, and the starts of its blocks
    for name, chunk, _ in faults:
        if name in job.coordinates:
            write(name, chunk, job.coordinates[name])
        else:
            rows = arrays[name].chunks[0]
            wanted[name, chunk] = range(chunk * rows, min((chunk + 1) * rows, job.size), job.block)
    starts = {start for blocks in wanted.values() for start in blocks}
    spans = {start: count for start, count in job.spans() if start in starts}
    parts: dict[tuple[str, int], dict[int, Any]] = {key: {} for key in wanted}
    with reporting(sum(spans.values()), 0, job.unit, progress) as advance:

        def keep(start: int, block: Block) -> None:
            for name, array in arrays.items():
                if (key := (name, start // array.chunks[0])) in parts:
                    parts[key][start] = block[name]
                    if len(parts[key]) == len(wanted[key]):
                        found = parts.pop(key)
                        write(*key, np.concatenate([found[at] for at in wanted[key]]))
            advance(spans[start])

        map_blocks(job.work, list(spans.items()), keep, workers, scheduler)
    log.info(f"Mended {len(faults):,} of the chunks of {folder.name}.")
