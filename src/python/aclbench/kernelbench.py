"""A KernelBench problem as an operator: a file with `Model`, `get_inputs` and `get_init_inputs`.

Its top-level whole numbers are the keys. The tensors that `get_inputs` returns are the inputs. The model's parameters
are no tensors of the operator: the reference and a solution each build their model from the same seed.
"""

import ast
import functools
import inspect
import math
import os
import re
import warnings
from typing import Any, Callable, Iterator, Optional

import torch
from torch.overrides import TorchFunctionMode

from .bounds.torch_device import InPlaceOfCuda
from .operators.files import read_source
from .operators.schema import (DefinitionError, InvalidKeys, Keys, KeySchema, Reference, Schema, TensorSchema,
                               identifier, mentions_maximum, type_name)

SEED = 42
# A number this large is taken for a size, and a smaller one for an option, unless `get_inputs` uses it.
LEAST_SIZE = 12
OPTION_NAMES = re.compile("kernel|stride|padding|dilation")
# Every case has these keys, so a problem's variable of the same name gets the prefix `model_`.
TAKEN_NAMES = {"padding", "count", "name", "time", "threads", "values", "windows", "fill", "data", "format", "version"}


def _key_name(name: str) -> str:
    return "model_" + name if name in TAKEN_NAMES else name


def _whole_number(node: ast.expr) -> Optional[int]:
    if not all(isinstance(part, (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop))
               for part in ast.walk(node)):
        return None
    value = eval(compile(ast.Expression(node), "", "eval"), {})
    return value if type(value) is int else None


class Source:
    """A problem's file, rewritten so that its top-level whole numbers come from the keys."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.text = read_source(path)
        tree = ast.parse(self.text, path)
        self.defaults: dict[str, int] = {}
        self._variables: dict[str, str] = {}  # The variable that holds each key.
        self._uses = {node.name: self._names_in(node) for node in tree.body if isinstance(node, ast.FunctionDef)}
        body: list[ast.stmt] = []
        for node in tree.body:
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value is not None:
                targets: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else [node.target]
                for target in targets:
                    self._uses.update(dict.fromkeys(self._names_in(target), self._names_in(node.value)))
                values = [self._with_keys(target, node.value) for target in targets]
                if any(value is not node.value for value in values):
                    body += [ast.copy_location(ast.Assign([name], value), node)
                             for name, value in zip(targets, values)]
                    continue
            body.append(node)
        tree.body = body
        self._code = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)

    @staticmethod
    def _names_in(node: Any) -> set[str]:
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}

    def _read_key(self, name: str, variable: str, value: ast.expr) -> ast.expr:
        number = _whole_number(value)
        if number is None:
            return value
        self.defaults[_key_name(name)], self._variables[_key_name(name)] = number, variable
        return ast.copy_location(ast.Subscript(ast.Name("__keys__", ast.Load()), ast.Constant(_key_name(name)),
                                               ast.Load()), value)

    def _with_keys(self, target: Any, value: ast.expr) -> ast.expr:
        if isinstance(target, ast.Name) and not isinstance(value, (ast.Tuple, ast.List)):
            return self._read_key(target.id, target.id, value)
        if not isinstance(value, (ast.Tuple, ast.List)):
            return value
        if isinstance(target, ast.Name):  # The numbers in `shape = (2, 3)` are shape0 and shape1.
            is_broadcast = bool(self._names_in(value))  # The ones in `(channels, 1, 1)` are no keys.
            items = [item if is_broadcast and _whole_number(item) == 1 else
                     self._read_key(f"{target.id}{place}", target.id, item) for place, item in enumerate(value.elts)]
        elif len(getattr(target, "elts", ())) == len(value.elts):
            items = [self._with_keys(name, item) for name, item in zip(target.elts, value.elts)]
        else:
            return value
        return value if items == value.elts else ast.copy_location(type(value)(items, ast.Load()), value)

    def is_size(self, key: str) -> bool:
        if OPTION_NAMES.search(key):
            return False
        reached = {"get_inputs"}
        while more := set().union(*(self._uses.get(name, set()) for name in reached)) - reached:
            reached |= more
        return self.defaults[key] >= (1 if self._variables[key] in reached else LEAST_SIZE)

    def run(self, keys: Keys) -> dict[str, Any]:
        members = {"__name__": "aclbench_problem", "__file__": self.path, "__keys__": {**self.defaults, **keys}}
        exec(self._code, members)
        return members


_source = functools.cache(Source)


def build(path: str, keys: Keys, tensor_count: int,
          model_class: Optional[Callable[..., Any]] = None) -> tuple[Any, list[Any]]:
    """A seeded model for these keys, and the arguments of its `forward` with None in place of each input tensor."""
    members = _source(path).run(keys)
    torch.manual_seed(SEED)
    settings = members.get("get_init_inputs", list)()
    torch.manual_seed(SEED)
    model = (model_class or members["Model"])(*settings)
    parameters = list(inspect.signature(members["Model"].forward).parameters.values())
    if len(parameters) == tensor_count + 1 and all(one.kind is not one.VAR_POSITIONAL for one in parameters):
        return model, [None] * tensor_count
    # Tensors without elements spare the memory, but arithmetic on them imports modules for seconds.
    device = "cpu" if math.prod(max(abs(size), 1) for size in members["__keys__"].values()) < 1 << 22 else "meta"
    with torch.device(device), InPlaceOfCuda(device):
        return model, [None if isinstance(item, torch.Tensor) else item for item in members["get_inputs"]()]


class Recorder(TorchFunctionMode):  # type: ignore[misc]
    """Notes which tensors are plain random numbers, and how much work and memory the calls take."""

    def __init__(self) -> None:
        super().__init__()
        self.drawn: list[tuple[torch.Tensor, int]] = []
        self.elements = self.largest = self.flops = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if not isinstance(result, torch.Tensor):
            return result
        name = getattr(func, "__name__", "")
        if name in ("rand", "randn", "rand_like", "randn_like"):
            self.drawn.append((result, result._version))
        self.elements += result.numel()
        self.largest = max(self.largest, result.numel())
        if name in ("linear", "matmul", "bmm", "mm", "__matmul__"):
            self.flops += 2 * result.numel() * args[0].shape[-1]
        elif name.startswith("conv") and name.endswith("d"):
            self.flops += 2 * (args[0] if "transpose" in name else result).numel() * math.prod(args[1].shape[1:])
        elif name == "scaled_dot_product_attention":
            self.flops += 2 * args[1].shape[-2] * (args[0].numel() + result.numel())
            self.largest = max(self.largest, args[0].numel() // args[0].shape[-1] * args[1].shape[-2])
        elif name == "einsum":
            self.flops += 2 * int(math.sqrt(math.prod(x.numel() for x in _flat([args[1:], result]))))
        return result

    def is_plain(self, tensor: torch.Tensor) -> bool:
        return any(tensor is drawn and tensor._version == version for drawn, version in self.drawn)


def _flat(results: Any) -> list[torch.Tensor]:
    if isinstance(results, (tuple, list)):
        return [tensor for part in results for tensor in _flat(part)]
    return [results] if isinstance(results, torch.Tensor) else []


class Problem(Reference):
    is_foreign = True

    def __init__(self, path: str) -> None:
        self._source = source = _source(path)
        self._sizes = [key for key in source.defaults if source.is_size(key)]
        self._sample = self._smallest_keys()
        model, arguments, results, recorder = self._try(self._sample)
        names = list(inspect.signature(model.forward).parameters)
        tensors = [self._tensor_schema(names[place] if len(names) >= len(arguments) else f"input{place}", item, "input")
                   for place, item in enumerate(arguments) if isinstance(item, torch.Tensor)]
        if not tensors or not results:
            raise DefinitionError("a problem needs a tensor among its inputs, and one as its result")
        for schema, tensor in zip(tensors, _flat(arguments)):
            schema.is_made = not recorder.is_plain(tensor)
        tensors += [self._tensor_schema("output" + str(place) * (len(results) > 1), item, "output")
                    for place, item in enumerate(results)]
        keys = [KeySchema(name, value, is_extent=name in self._sizes) for name, value in source.defaults.items()]
        self.schema = Schema(identifier(os.path.splitext(os.path.basename(path))[0]), "kernelbench", keys, tensors,
                             takes_maximum=mentions_maximum(source.text))

    @staticmethod
    def _tensor_schema(name: str, tensor: torch.Tensor, role: str) -> TensorSchema:
        return TensorSchema(name, role, dtype=None if tensor.dtype == torch.float32 else type_name(tensor.dtype))

    def _try(self, keys: Keys, device: str = "meta") -> tuple[Any, list[Any], list[torch.Tensor], Recorder]:
        """Runs the problem. On the device "meta", tensors have shapes and no elements."""
        try:
            with warnings.catch_warnings(), torch.no_grad(), torch.device(device), InPlaceOfCuda(device):
                warnings.simplefilter("ignore")  # Most of these sizes are only tried.
                members = self._source.run(keys)
                model = members["Model"](*members.get("get_init_inputs", list)())
                with Recorder() as recorder:
                    arguments = list(members["get_inputs"]())
                    return model, arguments, _flat(model(*arguments)), recorder
        except (NotImplementedError, RuntimeError) as error:
            is_small = math.prod(keys[name] for name in self._sizes) < 1 << 24
            if device == "meta" and "meta" in str(error).lower() and is_small:  # Its course depends on the elements.
                return self._try(keys, "cpu")
            raise

    def _is_valid(self, keys: Keys) -> bool:
        try:
            sizes = self.sizes(keys)
        except InvalidKeys:
            return False
        return all(0 not in shape for shape in sizes["inputs"] + sizes["outputs"])

    def _smallest_keys(self) -> Keys:
        defaults = self._source.defaults

        def capped(limit: int) -> Keys:
            return {name: min(value, limit) if name in self._sizes else value for name, value in defaults.items()}

        keys = next((capped(limit) for limit in (2, 8, 16, 64) if self._is_valid(capped(limit))), defaults)
        if keys is defaults:
            self._try(keys)  # A mistake in the problem is then reported at its line.

        def smaller() -> Iterator[Keys]:
            for name in self._sizes:
                twins = [other for other in self._sizes if defaults[other] == defaults[name]]
                for size in (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256, 1024):
                    for changed in ([name], twins)[:len(twins)]:
                        if all(size < keys[other] for other in changed):
                            yield {**keys, **dict.fromkeys(changed, size)}

        for _ in range(2):
            for candidate in smaller():
                keys = candidate if self._is_valid(candidate) else keys
        return keys

    def sample(self) -> Keys:
        return self._sample

    def sizes(self, keys: Keys) -> dict[str, Any]:
        for name in self._sizes:  # A run without elements takes layers of no size, which a real one refuses.
            if keys[name] < 1:
                raise InvalidKeys(f"{name} is {keys[name]}, but a problem's sizes are at least 1")
        try:
            model, arguments, results, recorder = self._try(keys)
        except Exception as error:
            raise InvalidKeys(f"the problem raises {type(error).__name__}: {str(error).strip()[:200]}") from None
        parameters = sum(tensor.numel() for tensor in model.parameters())
        return {"inputs": [list(tensor.shape) for tensor in _flat(arguments)],
                "outputs": [list(tensor.shape) for tensor in results], "flops": recorder.flops,
                "steps": recorder.flops / 2 + 2 * recorder.elements + 4 * parameters,
                "working_bytes": 96 * recorder.largest + 48 * parameters}

    def make_inputs(self, seed: int, keys: Keys, shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
        with InPlaceOfCuda():
            get_inputs = self._source.run(keys)["get_inputs"]
            torch.manual_seed(seed)
            tensors = _flat(get_inputs())
        return {schema.name: tensor for schema, tensor in zip(self.schema.tensors, tensors) if schema.is_made}

    def bind(self, keys: Keys, dtype: str) -> Any:
        from .bounds.torch_front import DTYPES

        # Each run gets a new model, since a model in training mode changes its own buffers.
        with InPlaceOfCuda():
            model, arguments = build(self._source.path, keys, sum(x.role != "output" for x in self.schema.tensors))
        if DTYPES[dtype].is_floating_point:
            model.to(DTYPES[dtype])

        def forward(inputs: list[Any]) -> Any:
            rest = iter(inputs)
            return tuple(_flat(model(*(next(rest) if item is None else item for item in arguments))))

        return forward
