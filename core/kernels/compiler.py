"""The two decorators that turn Python into machine code."""

import functools
import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from bytecite.kernels.linking import LinkOnly

Function = TypeVar("Function", bound=Callable[..., Any])

# Reference counting on array arguments would cost more than the work.
_LINKED = {"_nrt": False, "error_model": "numpy", "pipeline_class": LinkOnly}

# glibc keeps freed memory up to twice the largest block that it has seen freed, and heeds none over 32 MiB.
# Without this one, each batch's buffers would go back to the system and be faulted in again.
np.empty(31 << 20, np.uint8)


def kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL and is cached on disk.

    numba compiles once for each mix of argument types, and a read-only array is a type of its own.
    So each argument should be always read-only or always writable.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        dispatcher._cache = _KernelCache(function)
    return dispatcher  # type: ignore[no-any-return]


def step(function: Function) -> Function:
    """Let kernels inline a function. It may not allocate, slice-assign or return an array."""
    register_jitable(forceinline=True, **_LINKED)(function)
    return function


def subroutine(function: Function) -> Function:
    """Like `step`, but called and not inlined: for rare paths, and large ones with several callers."""
    register_jitable(**_LINKED)(function)
    return function


class _KernelCache(FunctionCache):
    """numba watches only a kernel's own file. This also watches the steps and constants that it imports."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        sources = sorted(map(_module_digest, _imported(self._py_func.__module__, set())))
        return super()._index_key(signature, codegen), tuple(sources), bool(numba.config.BOUNDSCHECK)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = None
        rtsys.initialize(context)  # numba would also import all that it can compile, which takes 0.2 s
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run its head start, and no more
            super().save_overload(signature, compiled)


def _imported(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        home = getattr(value, "__module__", None) if callable(value) else None
        if isinstance(home, str) and home.startswith("bytecite.") and home not in found:
            _imported(home, found)
    return found


@functools.cache
def _module_digest(name: str) -> bytes:
    module = sys.modules[name]
    constants = [item for item in vars(module).items() if item[0].isupper() and isinstance(item[1], int)]
    return hashlib.sha256(Path(str(module.__file__)).read_bytes() + repr(constants).encode()).digest()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("bytecite").warning(
        "bytecite: compiling kernels for this machine; later runs reuse them"
    )
