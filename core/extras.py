"""Optional dependencies."""

import importlib
from types import ModuleType


class MissingExtra(ImportError):
    """A feature needs a package that one of bytecite's extras installs."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or say in one line which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        advice = f'run pip install ".[{extra}]" in the bytecite checkout'
        raise MissingExtra(f"This needs the extra bytecite[{extra}]: {advice}.") from None
