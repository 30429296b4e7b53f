"""Tests and times tensor operators. See docs/reference/python-kernels.md."""

import importlib
from typing import TYPE_CHECKING, Any

# Each public name is imported when it is first used, so that the `aclbench` command starts without loading NumPy.
_HOMES = {
    "Results": "running",
    "Tensor": "operators.function",
    "Unsupported": "kernels.declaration",
    "hunt": "running",
    "kernel": "kernels.declaration",
    "operator": "operators.function",
    "run": "running",
}

if TYPE_CHECKING:
    from .kernels.declaration import Unsupported, kernel
    from .operators.function import Tensor, operator
    from .running import Results, hunt, run

__all__ = ["Results", "Tensor", "Unsupported", "hunt", "kernel", "operator", "run"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aclbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
