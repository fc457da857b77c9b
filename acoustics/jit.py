"""The one place that sets Numba's options and its cache.

Kernels are serial and release the GIL; Dask spreads them over cores. Compiled code is kept in the
user's cache folder, so the install may be read-only. Its folder is named for the source of the
kernel's module and of every module whose kernels that one imports, because Numba itself doesn't
notice when a callee in another file changes.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # All of fast-math but the promise of no NaN or infinity, which kernels use as values.
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


@cache
def _fingerprint(module_name: str) -> str:
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
    imported = {item.__module__ for item in vars(module).values() if isinstance(item, Dispatcher)}
    for name in sorted(imported - {module_name}):
        digest.update(_fingerprint(name).encode())
    return digest.hexdigest()[:16]


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(**_OPTIONS, **options)(function)
    config: Any = numba.config
    chosen = config.CACHE_DIR
    root = Path(chosen or platformdirs.user_cache_dir("seaduct"))
    config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    try:
        compiled.enable_caching()
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        pass
    finally:
        config.CACHE_DIR = chosen
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    return _compile(function)


def inline(function: Function) -> Function:
    """Compile a small helper that is always merged into its callers, so their loops vectorise."""
    return _compile(function, forceinline=True)


class _Announcer(event.Listener):
    """Explains the pause, once a process, when a kernel is not in the cache."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].__module__.startswith("seaduct."):
            self.told = True
            logging.getLogger(__name__).warning(
                "Compiling Seaduct's kernels. This happens once and takes under a minute."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
