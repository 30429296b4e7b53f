"""Tests and times tensor operators. See docs/python-kernels.md."""

import importlib
from typing import TYPE_CHECKING, Any

# Each public name is imported when it is first used, so that the `aclbench` command starts without loading NumPy.
_HOMES = {
    "Results": "running",
    "Unsupported": "kernels.declaration",
    "hunt": "running",
    "kernel": "kernels.declaration",
    "run": "running",
}

if TYPE_CHECKING:
    from .kernels.declaration import Unsupported, kernel
    from .running import Results, hunt, run

__all__ = ["Results", "Unsupported", "hunt", "kernel", "run"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aclbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
