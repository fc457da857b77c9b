"""The one place that sets Numba's options and its cache.

Kernels are serial and release the GIL; Dask spreads them over cores. Compiled code is kept in the
user's cache folder, so the install may be read-only. Its folder is named for the source of the
kernel's module and of all that it imports from Seaduct, because Numba itself doesn't notice when a
callee or a constant in another file changes.
"""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event
from numba.core.runtime.nrt import rtsys
from numba.core.types import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (seaduct[\w.]+) import", re.MULTILINE)
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # All of fast-math but the promise of no NaN or infinity, which kernels use as values.
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


@cache
def _source(module_name: str) -> bytes:
    return Path(str(sys.modules[module_name].__file__)).read_bytes()


@cache
def _fingerprint(module_name: str) -> str:
    names = [module_name]
    for name in names:
        imported = (found.decode() for found in _IMPORT.findall(_source(name)))
        names += sorted((set(imported) & sys.modules.keys()) - set(names))
    return hashlib.sha256(b"".join(map(_source, names))).hexdigest()[:16]


class Locator(caching.UserProvidedCacheLocator):
    """Leaves the install's path out of the cache's, so that installs of one release share it."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return f"numba-{numba.__version__}"


class _Cache(caching.FunctionCache):
    """Loads a kernel without Numba's compiler, whose imports take half a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(**_OPTIONS, **options)(function)
    # Numba would compile a callee again for each constant that another kernel passes to it.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    config: Any = numba.config
    chosen = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    root = Path(config.CACHE_DIR or platformdirs.user_cache_dir("seaduct"))
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,InTreeCacheLocator,UserWideCacheLocator"
    config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    try:
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        _Announcer.outlook = f"{root} isn't writable, so every run does this; set NUMBA_CACHE_DIR."
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = chosen
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    return _compile(function, _nrt=True)  # or it would take after a `hot` caller, and not allocate


def inline(function: Function) -> Function:
    """Compile a small helper that is always merged into its callers, so their loops vectorise."""
    return _compile(function, forceinline=True)


def hot(function: Function) -> Function:
    """Compile an inner loop that allocates nothing, so its arrays need no reference counts.

    It has no entry from Python: only other kernels may call it.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


class _Announcer(event.Listener):
    """Explains the pause, once a process, when a kernel is not in the cache."""

    told = False
    outlook = "This happens once and takes under a minute."

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].__module__.startswith("seaduct."):
            self.told = True
            logging.getLogger(__name__).warning("Compiling Seaduct's kernels. %s", self.outlook)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
