"""Takes chosen kernels from the process that calls `ab.run` or `ab.hunt` to the workers.

They may be in a notebook, or inside a test function. So the workers get a small backend file, which holds the source
of each function and the values that it uses. It stays in the user's cache, since a diagnosis names it.
"""

import ast
import base64
import contextlib
import hashlib
import importlib
import io
import linecache
import os
import pathlib
import pickle
import types
from typing import Any

from . import devices
from .declaration import Declaration


def cache_folder(kind: str) -> pathlib.Path:
    caches = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
    folder = pathlib.Path(os.environ.get("ACLBENCH_CACHE_DIR") or caches / "aclbench", kind).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def is_in_file(path: str) -> bool:
    """False for a notebook's cell, whose text only `linecache` has."""
    return os.path.isfile(path)


def is_at_top_level(path: str, line: int) -> bool:
    """Whether importing the file defines what starts on this line."""
    return is_in_file(path) and not linecache.getline(path, line)[:1].isspace()


def names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def pack(value: object) -> bytes:
    packed = io.BytesIO()
    Packer(packed).dump(value)
    return packed.getvalue()


class Packer(pickle.Pickler):
    """Also pickles modules, Triton's kernels, and functions that cannot be imported."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        if not isinstance(value, type) and type(value).__module__.startswith("aclbench.operators"):
            return top_level_value, tuple(value.source.rsplit(":", 1))
        function, is_jitted = value, False
        while type(function).__module__.startswith("triton.") and hasattr(function, "fn"):
            function, is_jitted = function.fn, True
        if not isinstance(function, types.FunctionType):
            return NotImplemented
        code = function.__code__
        path = code.co_filename
        if "-packages/" in path or str(function.__module__).startswith("aclbench."):
            return NotImplemented
        if is_at_top_level(path, code.co_firstlineno) and function.__globals__.get(code.co_name) is value:
            return top_level_value, (os.path.abspath(path), code.co_name)
        text = "".join(linecache.getlines(path))
        if not text:
            raise TypeError(f"Python has no source for {code.co_name}; put the kernel in a file or a notebook")
        values = {name: pack(cell.cell_contents) for name, cell in zip(code.co_freevars, function.__closure__ or ())
                  if cell.cell_contents is not value}
        for name in sorted(names_in(code) | ({"tl", "triton"} if is_jitted else set())):
            if function.__globals__.get(name, value) is not value:
                # If a file's global cannot be pickled, the worker gets it by importing the file.
                with contextlib.suppress(*[Exception] * is_in_file(path)):
                    values[name] = pack(function.__globals__[name])
        needs_import = is_in_file(path) and any(name not in values and name != code.co_name
                                                for name in names_in(code) & set(function.__globals__))
        return define_again, (path, text, code.co_name, code.co_firstlineno, values, is_jitted, needs_import,
                              (function.__defaults__, function.__kwdefaults__))


def globals_of(path: str) -> dict[str, Any]:
    from .loading import import_file  # It imports this module in turn.
    return vars(import_file(path))


def top_level_value(path: str, name: str) -> object:
    return globals_of(path)[name]


def define_again(path: str, text: str, name: str, line: int, values: dict[str, bytes], is_jitted: bool,
                 needs_import: bool, defaults: Any) -> object:
    """The values of the function's enclosing scopes become its globals. Only Triton's decorators run again."""
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    scope: dict[str, Any] = {"__name__": "__kernel__"} | (globals_of(path) if needs_import else {})
    scope |= {key: pickle.loads(value) for key, value in values.items()}
    node = next(node for node in ast.walk(ast.parse(text)) if isinstance(node, (ast.FunctionDef, ast.Lambda))
                and getattr(node, "name", "<lambda>") == name
                and min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) == line)
    if not is_jitted:
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kw_defaults)
        for part in (node, *ast.walk(node.args)):
            vars(part).update(decorator_list=[], returns=None, annotation=None)
    if isinstance(node, ast.Lambda):
        scope[name] = eval(compile(ast.Expression(node), path, "eval"), scope)
    else:
        exec(compile(ast.Module([node], []), path, "exec"), scope)
    if not is_jitted:
        scope[name].__defaults__, scope[name].__kwdefaults__ = defaults
    return scope[name]


def unpack(packed: str) -> list[Declaration]:
    return list(pickle.loads(base64.b64decode(packed)))


def write_backend(chosen: list[Declaration]) -> str:
    """Returns the path of a backend file with just these kernels, which is named after the first one's file."""
    first = chosen[0]
    sources = devices.source_text(first.file) or "".join(linecache.getlines(first.file))
    packed = pack(chosen)
    has_triton = devices.imports_triton(sources) or b"triton" in packed
    # The server reads these lines to learn what it should import, and for which device.
    lines = [f"# Written by aclbench for {', '.join(declared.name for declared in chosen)}, with the device "
             f'"{first.device}". Its sources have the hash {hashlib.sha256(sources.encode()).hexdigest()[:16]}.',
             *(["import torch"] * any(declared.framework == "torch" for declared in chosen)),
             *(["import triton"] * (first.framework == "torch" and has_triton)),
             "from aclbench.kernels.selection import unpack",
             f'CHOSEN_KERNELS = unpack("{base64.b64encode(packed).decode()}")', ""]
    text = "\n".join(lines)
    folder = cache_folder("kernels") / hashlib.sha256(text.encode()).hexdigest()[:16]
    folder.mkdir(exist_ok=True)
    path = folder / (pathlib.Path(first.file).name if is_in_file(first.file) else "notebook.py")
    draft = folder / str(os.getpid())
    draft.write_text(text)
    draft.replace(path)
    return str(path)
