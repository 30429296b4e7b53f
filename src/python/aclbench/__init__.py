"""Tests and times tensor operators. See docs/python-kernels.md."""

import importlib
from typing import TYPE_CHECKING, Any

# Each public name is imported when it is first used, so that the `aclbench` command starts without loading NumPy.
_HOMES: dict[str, str] = {
}

if TYPE_CHECKING:
    pass

__all__: list[str] = []


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aclbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
