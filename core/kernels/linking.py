"""Compiling a function only to link it into others.

numba would optimize each function and make its machine code, and do so again for all of it in every caller.
Leaving both to the kernel at the top cuts the time of a first run to a fraction.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkOnly(Compiler):
    """A `pipeline_class` for functions that Python never calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UnoptimizedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _UnoptimizedLibrary(JITCodeLibrary):
    # Only code that handles Python objects reads its environment, which has no address here.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
