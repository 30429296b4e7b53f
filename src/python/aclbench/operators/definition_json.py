"""A FlashInfer-Bench or SOL-ExecBench definition as an operator."""

import ast
import json
import re
from typing import Any, Optional

import numpy as np

from .schema import (FLOAT_TYPES, DefinitionError, Keys, KeySchema, Reference, Schema, TensorSchema, contraction_steps,
                     identifier, loop_depth, mentions_maximum, type_name)

SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "/", ast.Mod: "%",
                            ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
                            ast.And: "&&", ast.Or: "||", ast.USub: "-", ast.UAdd: "+", ast.Not: "!"}

# A definition does not say what its integers mean, so they are recognised by the names that FlashInfer gives them.
OFFSETS = re.compile(r"indptr|cu_seqlens|offsets$")
LAST_PAGE = re.compile(r"last_page_len")


def _translated(node: ast.expr, shapes: dict[str, list[str]]) -> str:
    """A Python expression over axes, in the language of manifests. Raises KeyError for any other."""
    def part(child: ast.expr) -> str:
        text = _translated(child, shapes)
        return text if text.isidentifier() or text.isdigit() else f"({text})"

    if isinstance(node, ast.Name) and node.id not in shapes:
        return node.id
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return str(node.value)
    if isinstance(node, ast.UnaryOp):
        return SYMBOLS[type(node.op)] + part(node.operand)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and part(node.right).isdigit():
        return " * ".join([part(node.left)] * int(part(node.right))) or "1"
    if isinstance(node, ast.BinOp):
        return f"{part(node.left)} {SYMBOLS[type(node.op)]} {part(node.right)}"
    if isinstance(node, ast.BoolOp):
        return f" {SYMBOLS[type(node.op)]} ".join(map(part, node.values))
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        return " && ".join(f"{part(left)} {SYMBOLS[type(symbol)]} {part(right)}"
                           for left, symbol, right in zip(sides, node.ops, sides[1:]))
    extent = re.fullmatch(r"(\w+)\.shape\[(-?\d)\]", ast.unparse(node))
    if extent is None:
        raise KeyError(ast.unparse(node))
    return shapes[extent[1]][int(extent[2])]


def _scalar_default(name: str, dtype: str, constants: dict[str, int]) -> Any:
    """A definition gives no values for its scalars. Its workloads do."""
    if dtype not in FLOAT_TYPES:
        return False if dtype == "bool" else 0 if "offset" in name else 1
    head = next((size for axis, size in constants.items() if axis.startswith(("head_dim", "head_size"))), 0)
    return 1e-6 if "eps" in name else head ** -0.5 if "scale" in name and head else 0.5


class Definition(Reference):
    is_foreign = True

    def __init__(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                self._read(path, json.load(file))
        except json.JSONDecodeError as error:
            raise DefinitionError(f"line {error.lineno} is no JSON: {error.msg}") from None
        except (KeyError, TypeError, AttributeError) as error:
            if self.__dict__.get("_members") is not None:
                raise
            lack = f"it lacks the field {error}" if isinstance(error, KeyError) else "a field has the wrong form"
            raise DefinitionError(f"this is no definition of FlashInfer-Bench or SOL-ExecBench: {lack}") from None

    def _read(self, path: str, given: dict[str, Any]) -> None:
        axes, self._order = given["axes"], list(given["inputs"])
        constants = {name: axis["value"] for name, axis in axes.items() if axis["type"] == "const"}
        self._shapes = {name: [str(extent) for extent in tensor["shape"]]
                        for name, tensor in {**given["inputs"], **given["outputs"]}.items()
                        if tensor["shape"] is not None}
        derived = {name: str(value) for name, value in constants.items()}
        derived.update({name: _translated(ast.parse(axis["expression"], mode="eval").body, {})
                        for name, axis in axes.items() if axis["type"] == "expr"})
        keys = [KeySchema(name, is_extent=True) for name in axes if name not in derived]
        self._maker: Optional[str] = given.get("custom_inputs_entrypoint")
        tensors = []
        for name, tensor in given["inputs"].items():
            dtype = type_name(tensor["dtype"])
            if tensor["shape"] is None:
                keys.append(KeySchema(name, _scalar_default(name, dtype, constants)))
            else:
                is_made = bool(self._maker) or dtype in ("s32", "s64")
                tensors.append(TensorSchema(name, "input", self._shapes[name], dtype, is_made=is_made))
        tensors += [TensorSchema(name, "output", self._shapes.get(name, []), type_name(tensor["dtype"]))
                    for name, tensor in given["outputs"].items()]

        rules = []
        self._totals: dict[str, str] = {}  # The axis that each tensor of offsets ends at.
        for constraint in given.get("constraints") or []:
            if total := re.fullmatch(r"(\w+) == (\w+)\[-1\](\.item\(\))?", constraint.strip()):
                self._totals[total[2]] = total[1]
                continue
            try:
                rules.append(_translated(ast.parse(constraint.strip(), mode="eval").body, self._shapes))
            except (KeyError, SyntaxError):
                pass  # It speaks of elements, or is prose. The reference asserts what it needs.
        rules += [f"{shape[0]} >= 2" for name, shape in self._shapes.items() if OFFSETS.search(name) and shape]

        source = given["reference"]
        code = ast.parse(source, f"{path}, reference")
        turns = "*".join(self._shapes[tensors[0].name][:loop_depth(code)]) or "0"
        self.schema = Schema(identifier(given["name"]), "definition", keys, tensors, derived=derived, require=rules,
                             steps=f"{contraction_steps([x.shape for x in tensors if x.dtype in FLOAT_TYPES] or [[]])}"
                             f" / 8 + 3000.0 * {turns}", takes_maximum=mentions_maximum(source))
        self._members: dict[str, Any] = {"__name__": "aclbench_definition"}
        exec(compile(code, f"{path}, reference", "exec", dont_inherit=True), self._members)
        for function in filter(None, ("run", self._maker)):
            if function not in self._members:
                raise DefinitionError(f"its reference defines no function {function}")

    def bind(self, keys: Keys, dtype: str) -> Any:
        def run(inputs: list[Any]) -> Any:
            rest = iter(inputs)
            return self._members["run"](*(next(rest) if name in self._shapes else keys[name] for name in self._order))

        return run

    def _table_length(self, name: str, keys: Keys, shapes: dict[str, tuple[int, ...]]) -> int:
        """The least length of the tensors that these integers may index: those whose first axis they lack."""
        totals = {*self._shapes[name], *self._totals.values()}
        floats = [x for x in self.schema.tensors if x.dtype in FLOAT_TYPES and x.shape and x.role != "output"]
        outputs = {x.shape[0] for x in self.schema.tensors if x.role == "output" and x.shape}
        tables = [x for x in floats if x.shape[0] not in totals | outputs]
        caches = [x for x in tables if "cache" in x.name]
        others = [x for x in floats if x.shape[0] not in totals]
        return min((shapes[x.name][0] for x in caches or tables or others or floats), default=2)

    def make_inputs(self, seed: int, keys: Keys, shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
        import torch
        made: dict[str, Any] = {}
        if self._maker:
            torch.manual_seed(seed)
            made = {name: tensor for name, tensor in self._members[self._maker](dict(keys), torch.device("cpu")).items()
                    if name in shapes}
        rng = np.random.default_rng(seed)
        # Sequences of queries and of keys are cut at the same shares, so that their lengths are in proportion.
        shares = np.sort(rng.random(max((shape[0] for shape in shapes.values() if shape), default=0)))
        for tensor in self.schema.tensors:
            if tensor.name in made or tensor.role == "output" or tensor.dtype not in ("s32", "s64"):
                continue
            name, shape = tensor.name, shapes[tensor.name]
            if OFFSETS.search(name) and len(shape) == 1:
                total = keys[self._totals[name]] if name in self._totals else self._table_length(name, keys, shapes)
                sequences = shape[0] - 1
                least = int(total >= sequences)
                cuts = shares[np.linspace(0, len(shares) - 1, sequences + 1).astype(int)[1:-1]]
                inner = (cuts * (total - least * sequences + 1)).astype(int) + least * np.arange(1, sequences)
                made[name] = np.concatenate([[0], inner, [total]])
            elif LAST_PAGE.search(name):
                made[name] = rng.integers(1, keys.get("page_size", 1), shape, endpoint=True)
            else:
                length, count = max(self._table_length(name, keys, shapes), 1), int(np.prod(shape))
                made[name] = rng.choice(length, shape, replace=count > length)
        return made
