"""The decorator that makes a function a kernel."""

import dataclasses
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Unsupported(Exception):
    """A kernel raises this to refuse a case, which is then `unsupported` and no failure."""


@dataclasses.dataclass
class Declaration:
    function: Callable[..., Any]
    name: str
    # What a manifest would hold: `op`, `accepts`, `require` and `allow`.
    terms: dict[str, Any]
    framework: str
    device: str
    # Where the decorator stands.
    file: str
    line: int


# Every kernel that this process has declared, in order.
declarations: list[Declaration] = []


def kernel(op: object, *, accepts: Mapping[str, object] | None = None, require: str | Sequence[str] | None = None,
           allow: Mapping[str, object] | None = None, framework: Literal["numpy", "torch"] = "numpy",
           device: Literal["cpu", "cuda"] = "cpu", name: str | None = None) -> Callable[[Function], Function]:
    """Makes a function an implementation of `op`, and leaves it callable as before.

    `op` is a built-in operator's name, "ops.py:function", or a function with `@ab.operator`. The kernel gets the
    tensors and keys that its parameters name, and returns the outputs that it does not take. `accepts`, `require` and
    `allow` are those of a manifest. `name` replaces the function's own in results.
    """
    source = getattr(op, "source", op)
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError('@ab.kernel needs its operator, as in @ab.kernel("softmax") or @ab.kernel("ops.py:my_norm")')
    if framework not in ("numpy", "torch"):
        raise ValueError(f'framework is "numpy" or "torch", but this is {framework!r}; a Triton kernel takes "torch"')
    if device not in ("cpu", "cuda"):
        raise ValueError(f'device is "cpu" or "cuda", but this is {device!r}; `--backend FILE:N` picks a device')
    if device == "cuda" and framework != "torch":
        raise ValueError('device="cuda" needs framework="torch"')
    given = {"op": os.fspath(source), "accepts": accepts, "require": require, "allow": allow}
    terms = {key: value for key, value in given.items() if value is not None}
    caller = sys._getframe(1)
    file, line = caller.f_code.co_filename, caller.f_lineno
    # A notebook's cell has no folder for an operator's path to start at, so the working folder stands in.
    file = os.path.abspath(file if os.path.isfile(file) else os.path.basename(file))

    def declare(function: Function) -> Function:
        if hasattr(function, "arg_names") and hasattr(function, "run"):
            raise TypeError("@ab.kernel belongs on the function that launches a Triton kernel, not on the kernel")
        own_name = name or str(getattr(function, "__name__", type(function).__name__))
        declarations.append(Declaration(function, own_name, terms, framework, device, file, line))
        return function

    return declare
