"""A folder of files at a path or an fsspec URL."""

import os
from contextlib import suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from seaduct.acoustics import InputError

Location = str | os.PathLike[str]


class Folder:
    """Files by their names under one root. Credentials come from fsspec's own configuration."""

    def __init__(self, location: Location) -> None:
        self.name = os.fspath(location)
        if not self.name:
            raise InputError("the dataset's path is empty")
        try:
            self.fs, root = fsspec.url_to_fs(self.name)
        except (ImportError, ValueError) as error:
            raise InputError(f"{self.name} can't be opened: {error}") from None
        self.root: str = root.rstrip("/")
        self.local = Path(root) if isinstance(self.fs, LocalFileSystem) else None
        # Object stores have none, and there the calls on folders make and delete buckets.
        self._has_folders = not self.fs.async_impl

    def path(self, key: str) -> str:
        """The full name of a file."""
        return f"{self.root}/{key}"

    def read(self, key: str) -> bytes | None:
        """A file's content, or None where there is no such file."""
        try:
            return bytes(self.fs.cat_file(self.path(key)))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, key: str, content: bytes) -> None:
        """Make or replace a file."""
        if self._has_folders:
            self.fs.makedirs(self.path(key).rpartition("/")[0], exist_ok=True)
        try:
            self.fs.pipe_file(self.path(key), content)
        except OSError as error:  # a full disk doesn't say where it is
            raise OSError(f"{self.name} can't be written: {error.strerror or error}") from error

    def names(self, key: str = "") -> list[str]:
        """What a folder holds now; nothing where there is no such folder."""
        self.fs.invalidate_cache()
        try:
            found = self.fs.ls(self.path(key).rstrip("/") or "/", detail=False)
        except FileNotFoundError:
            return []
        return sorted(name.rstrip("/").rpartition("/")[2] for name in found)

    def remove(self, key: str) -> None:
        """Delete a file, if it is there."""
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is locked
            self.fs.rm_file(self.path(key))

    def prune(self, key: str = "") -> None:
        """Delete a folder, if it is there and empty."""
        with suppress(OSError):
            if self.local:
                (self.local / key).rmdir()
            elif key and self._has_folders:
                self.fs.rmdir(self.path(key))
