"""Solutions in the formats of KernelBench, FlashInfer-Bench and SOL-ExecBench."""

import functools
import hashlib
import importlib
import inspect
import json
import os
import pathlib
import re
import shutil
import sys
import tempfile
import types
from collections.abc import Callable
from typing import Any

from .call import Case, Invocation
from .errors import Mistake, Unusable, shown_path
from .loading import Kernel, import_file
from .selection import cache_folder
from .tensors import TYPE_NAMES

# Those harnesses promise contiguous tensors, so a solution that relies on that is right.
TERMS = {"accepts": {"padding": "none", "padding_applied": "before_configure"}}


def without_gradients(function: Callable[..., object]) -> Callable[..., object]:
    torch = importlib.import_module("torch")

    def call(*arguments: object) -> object:
        with torch.no_grad():
            return function(*arguments)

    return call


def kernelbench_solution(path: str, module: types.ModuleType) -> list[Kernel]:
    """Empty if the file has no class `ModelNew`."""
    model_class = getattr(module, "ModelNew", None)
    if model_class is None:
        return []
    torch = importlib.import_module("torch")
    kernelbench = importlib.import_module("aclbench.kernelbench")

    @functools.lru_cache(maxsize=1)
    def build(problem: str, keys: str, input_count: int, dtype: str | None, cuda_device: int) -> Any:
        model, arguments = kernelbench.build(problem, json.loads(keys), input_count, model_class)
        device = "cpu" if cuda_device < 0 else f"cuda:{cuda_device}"
        return model.to(device=device, dtype=getattr(torch, dtype) if dtype else None), arguments

    def invoke(case: Case) -> Invocation:
        floats = (TYPE_NAMES[tensor.dtype] for tensor in case.tensors if "float" in TYPE_NAMES[tensor.dtype])
        keys = {name: value for name, value in case.keys.items() if value is not None}
        model, arguments = build(case.operator_file, json.dumps(keys), len(case.inputs), next(floats, None),
                                 case.cuda_device)
        inputs = iter(case.inputs)
        return Invocation(without_gradients(model), [next(inputs) if value is None else value for value in arguments])

    return [Kernel("ModelNew", shown_path(path), 1, TERMS, "torch", None, invoke, solves={"kind": "kernelbench"})]


def unpack_sources(path: str, sources: dict[str, str]) -> pathlib.Path:
    """Writes them to the user's cache, since Triton reads a kernel's text from its file. Returns the folder."""
    for name in sources:
        if os.path.isabs(name) or ".." in pathlib.PurePath(name).parts:
            raise Mistake(f"{path}: the source {name} lies outside the solution's folder")
    caches = cache_folder("solutions")
    folder = caches / f"solution_{hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]}"
    if not folder.is_dir():
        draft = pathlib.Path(tempfile.mkdtemp(dir=caches))
        # Each folder is a package, so that the sources can import each other by relative names.
        packages = {str(parent / "__init__.py"): "" for name in sources for parent in pathlib.PurePath(name).parents}
        for name, text in (packages | sources).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, encoding="utf-8")
        try:
            draft.rename(folder)
        except OSError:  # Another worker was quicker.
            shutil.rmtree(draft)
    return folder


def invoke_solution(function: Callable[..., object], takes_outputs: bool | None, case: Case) -> Invocation:
    """The arguments are the definition's inputs in its order, where a scalar is a number."""
    definition = json.loads(pathlib.Path(case.operator_file).read_bytes())
    values = case.variables | case.keys | {tensor.name: tensor for tensor in case.inputs}
    arguments = [values[name] for name in definition["inputs"]]
    if takes_outputs is None:  # Files from before that field was added return their outputs.
        parameters = inspect.signature(function).parameters.values()
        needed = [one for one in parameters if one.default is one.empty and one.kind != one.VAR_KEYWORD]
        takes_outputs = len(needed) > len(arguments)
    return Invocation(without_gradients(function), [*arguments, *(case.outputs if takes_outputs else [])])


def read_solution_file(path: str) -> tuple[str, list[Kernel]]:
    """Gives the solution's name too."""
    try:
        solution = json.loads(pathlib.Path(path).read_bytes())
    except json.JSONDecodeError as error:
        raise Mistake(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    if isinstance(solution, dict) and "reference" in solution and "spec" not in solution:
        raise Mistake(f"{path}: this is a definition, which --op takes; --backend takes a solution")
    try:
        spec, definition = solution["spec"], str(solution["definition"])
        entry_file, _, entry_name = spec["entry_point"].partition("::")
        # SOL-ExecBench lets a source lie beside the solution, in place of its content.
        sources = {source["path"]: source.get("content") or (pathlib.Path(path).parent / source["path"]).read_text()
                   for source in solution["sources"]}
    except (KeyError, TypeError, AttributeError, OSError) as error:
        raise Mistake(f"{path}: a solution needs `definition`, `spec.entry_point` and `sources`, each of which has a "
                      f"`path` and a `content` ({type(error).__name__}: {error})") from None
    if not entry_file.endswith(".py"):
        raise Unusable(f"{path}: its entry point is in {entry_file}, and only solutions in Python or Triton can be run")
    if entry_file not in sources:
        raise Mistake(f"{path}: its entry point is in {entry_file}, which is none of its sources")
    folder = unpack_sources(path, sources)
    sys.path.insert(0, str(folder))
    function = getattr(import_file(str(folder / entry_file)), entry_name, None)
    if not callable(function):
        raise Mistake(f"{path}: {entry_file} has no function '{entry_name}'")
    invoke = functools.partial(invoke_solution, function, spec.get("destination_passing_style"))
    solves = {"kind": "definition", "name": re.sub(r"\W", "_", definition)}
    kernel = Kernel(entry_name, shown_path(path), 1, TERMS, "torch", None, invoke, solves=solves)
    return str(solution.get("name") or pathlib.Path(path).stem), [kernel]
