"""Reads a backend's file."""

import dataclasses
import functools
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import pathlib
import sys
import types
from collections.abc import Callable
from typing import Any

from .. import running
from .call import Case, Invocation, invoke_by_name
from .declaration import Declaration, declarations
from .errors import Mistake, loading_error, shown_path


@dataclasses.dataclass
class Kernel:
    """A function with `@ab.kernel`, or another harness's solution."""

    name: str
    file: str
    line: int
    terms: dict[str, Any]
    framework: str
    # None for another harness's solution, which runs on CUDA if the machine has it.
    device: str | None
    invoke: Callable[[Case], Invocation]
    # For each parameter, whether it has a default.
    parameters: dict[str, bool] = dataclasses.field(default_factory=dict)
    # For a solution, the `kind` of operator that it solves, and perhaps its `name`.
    solves: dict[str, str] | None = None


def import_file(path: str) -> types.ModuleType:
    """Imports it under the name by which its neighbours would, so that it runs only once."""
    file = pathlib.Path(os.path.abspath(path))
    root, package = file.parent, ""
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, package = root.parent, f"{root.name}.{package}"
    sys.path[:0] = dict.fromkeys([str(file.parent), str(root)])
    name = package + file.stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(file):
            return sys.modules[name]
        name += "_"
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    specification = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert specification is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    try:
        # Cached bytecode would miss an edit that is made within the same second and keeps the file's size.
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    except BaseException as error:
        # A script may also hunt its own kernels. In a worker that gives no results, so the script may raise.
        if not running.was_called_in_worker:
            raise loading_error(path, error) from None
    return module


def kernel_of(declared: Declaration) -> Kernel:
    parameters = {name: parameter.default is not parameter.empty
                  for name, parameter in inspect.signature(declared.function).parameters.items()
                  if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)}
    return Kernel(declared.name, shown_path(declared.file), declared.line, declared.terms, declared.framework,
                  declared.device, functools.partial(invoke_by_name, declared.function), parameters)


def declared_kernels(module: types.ModuleType) -> list[Kernel]:
    """Those that the file declares, and those that it imports by name."""
    named = {id(value) for value in vars(module).values()}
    kernels: dict[tuple[str, str], Kernel] = {}
    own = [declared for declared in declarations if declared.file == module.__file__ or id(declared.function) in named]
    for kernel in map(kernel_of, getattr(module, "CHOSEN_KERNELS", own)):  # See selection.py.
        earlier = kernels.setdefault((kernel.name, kernel.terms["op"]), kernel)
        if earlier is not kernel:
            raise Mistake(f"{kernel.file}:{kernel.line}: line {earlier.line} has a kernel named {kernel.name} for the "
                          "same operator; rename one, or give it `name=`")
    return list(kernels.values())
