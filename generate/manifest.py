"""Tell whether a Zarr store is one that Seaduct finished, and whether it is still whole.

Such a store has an empty group whose attributes count the chunks of each array. Unlike the
dataset's own attributes, that group isn't carried into a copy or a part that a user saves.
"""

import json
from typing import Any

from seaduct.generate.folder import Folder

METADATA = "zarr.json"
MANIFEST = "manifest"


def _attrs(folder: Folder, key: str) -> dict[str, Any]:
    try:
        return dict(json.loads(folder.read(key) or b"")["attributes"])
    except (ValueError, KeyError, TypeError):  # absent, cut short or someone else's
        return {}


def _chunk_counts(folder: Folder) -> dict[str, int]:
    return dict(_attrs(folder, f"{MANIFEST}/{METADATA}").get("chunks", {}))


def sealed_attrs(folder: Folder) -> dict[str, Any] | None:
    """The attributes of a store that Seaduct finished, or None for anything else."""
    attrs = _attrs(folder, METADATA)
    return attrs if "format_version" in attrs and _chunk_counts(folder) else None


def missing_chunks(folder: Folder) -> str | None:
    """Says which array has lost chunks, if one has."""
    for name, count in _chunk_counts(folder).items():
        if (lost := count - len(folder.fs.find(folder.path(f"{name}/c")))) > 0:
            return f"{name} lacks {lost} of its {count} chunks"
    return None
