"""Tell whether a Zarr store is one that Seaduct finished, and whether it is still whole.

Such a store has an empty group whose attributes count the chunks of each array. Unlike the
dataset's own attributes, that group isn't carried into a copy or a part that a user saves.
"""

import json
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import google_crc32c

from seaduct.generate.folder import Folder

METADATA = "zarr.json"
MANIFEST = "manifest"


def _attrs(folder: Folder, key: str, *within: str) -> dict[str, Any]:
    try:
        return dict(reduce(getitem, within, json.loads(folder.read(key) or b""))["attributes"])
    except (ValueError, KeyError, TypeError):  # absent, cut short or someone else's
        return {}


def _chunk_counts(folder: Folder) -> dict[str, int]:
    """The root's consolidated metadata repeat them, so a copy that stopped short has them too."""
    repeated = _attrs(folder, METADATA, "consolidated_metadata", "metadata", MANIFEST)
    return dict((repeated or _attrs(folder, f"{MANIFEST}/{METADATA}")).get("chunks", {}))


def sealed_attrs(folder: Folder) -> dict[str, Any] | None:
    """The attributes of a store that Seaduct finished, or None for anything else."""
    attrs = _attrs(folder, METADATA)
    return attrs if "format_version" in attrs and _chunk_counts(folder) else None


def _intact(chunk: bytes) -> bool:
    """Whether a chunk ends in the CRC-32C of the rest, as Zarr's codec of that name has it."""
    return len(chunk) > 4 and google_crc32c.value(chunk[:-4]).to_bytes(4, "little") == chunk[-4:]


class Fault(NamedTuple):
    """A chunk that is lost or corrupt: its array, its place along the rows, and what is wrong."""

    name: str
    chunk: int
    cause: str


def faults(folder: Folder, thorough: bool = False) -> Iterator[Fault]:
    """The chunks that are lost, and on a disk those that are corrupt.

    The checksums of labels and coordinates are verified. Those of the large arrays are verified
    only if `thorough`, and otherwise by Zarr as it reads them.
    """
    for name, count in _chunk_counts(folder).items():
        found = (
            file.rpartition(f"/{name}/c/")[2] for file in folder.fs.find(folder.path(f"{name}/c"))
        )
        keys = {int(k.partition("/")[0]): k for k in found if k.replace("/", "").isdigit()}
        lost = [chunk for chunk in range(count) if chunk not in keys]
        for chunk in lost:
            yield Fault(name, chunk, f"{name} lacks {len(lost)} of its {count} chunks")
        if folder.local and b'"crc32c"' in (folder.read(f"{name}/{METADATA}") or b""):
            for chunk, key in keys.items():
                path = f"{name}/c/{key}"
                if (thorough or "/" not in key) and not _intact(folder.read(path) or b""):
                    yield Fault(name, chunk, f"{path} fails its checksum")
