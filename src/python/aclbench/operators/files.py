"""Finds the operator that a file defines, and describes it to the program."""

import ast
import dataclasses
import hashlib
import importlib.util
import json
import os
import sys
import tokenize
from typing import Any

from ..bounds.numpy_front import trace_new_arrays, trace_scipy
from ..bounds.users_code import is_users_file
from ..kernels.errors import Mistake, Unusable, shown_path
from ..kernels.loading import import_file
from .function import Operator
from .schema import FLOAT_TYPES, DefinitionError, Reference


def read_source(path: str) -> str:
    with tokenize.open(path) as file:
        return file.read()


def _import(path: str) -> Any:
    try:
        return import_file(path)
    except (Mistake, Unusable) as error:  # These are worded for a backend.
        raise error.__context__ or error from None


def _is_kernelbench_problem(path: str) -> bool:
    names = {getattr(node, "name", None) for node in ast.parse(read_source(path), path).body}
    return {"Model", "get_inputs"} <= names


def find(path: str, function: str) -> Reference:
    trace_new_arrays()  # Before the file can import one of those functions by name.
    folder = os.path.dirname(path)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if path.lower().endswith(".json"):
        from .definition_json import Definition
        return Definition(path)
    if function in ("", "Model") and _is_kernelbench_problem(path):
        from ..kernelbench import Problem
        return Problem(path)
    if "scipy" in read_source(path) and importlib.util.find_spec("scipy"):
        trace_scipy()
    members = vars(_import(path))
    operators = {member.name: member for member in members.values() if isinstance(member, Operator)}
    if isinstance(members.get(function), Operator):
        found: Operator = members[function]
        return found
    if function in operators or (not function and len(operators) == 1):
        return operators[function or next(iter(operators))]
    if function in members:
        raise DefinitionError(f"{function} is no operator; put @aclbench.operator(inputs=..., outputs=...) above it")
    if not operators:
        raise DefinitionError("it has no function with @aclbench.operator, and is no KernelBench problem")
    choices = ", ".join(f"{shown_path(path)}:{name}" for name in operators)
    raise DefinitionError(f"it has no operator {function}; it has {choices}" if function else
                          f"it has several operators; name one: {choices}")


def _fingerprint(path: str, seen: set[str]) -> bytes:
    """Covers the file, and the modules of the user's own that it imports."""
    seen.add(path)
    with open(path, "rb") as file:
        digest = hashlib.sha256(file.read())
    for node in ast.walk(ast.parse(read_source(path))) if path.lower().endswith(".py") else ():
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            package = getattr(node, "module", None) or ""
            for name in [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)]:
                imported = getattr(sys.modules.get(name), "__file__", None) or ""
                if imported.endswith(".py") and imported not in seen and is_users_file(imported):
                    digest.update(_fingerprint(imported, seen))
    return digest.digest()


def describe(path: str, reference: Reference, reserved: dict[str, list[str]]) -> dict[str, Any]:
    schema = reference.schema
    if schema.name.lower() in (*reserved["operators"], "all"):
        if not reference.is_foreign:
            raise DefinitionError(f"{schema.name} is the name of a built-in operator; rename the function")
        schema.name += "_definition" if schema.kind == "definition" else "_problem"
    for key in schema.keys:
        if key.name in reserved["keys"]:
            raise DefinitionError(f"{key.name} is already a key of every case; give the axis or key another name")
    if all(tensor.dtype for tensor in schema.tensors):
        types = [str(tensor.dtype) for tensor in schema.tensors]
        schema.dtypes = [next((name for name in types if name in FLOAT_TYPES), types[0])]
    description = dataclasses.asdict(schema)
    signature = [[[key.name, key.default] for key in schema.keys], schema.derived,
                 [[tensor.name, tensor.role, tensor.shape, tensor.dtype, tensor.range] for tensor in schema.tensors]]
    description.update(path=path, shown_path=shown_path(path), function="" if reference.is_foreign else schema.name,
                       fingerprint=_fingerprint(path, set()).hex()[:16], signature=json.dumps(signature),
                       numbers=schema.numbers())
    sample = reference.sample()
    if sample is not None:
        description["sample"] = {"keys": sample, **reference.sizes(sample)}
    return description
