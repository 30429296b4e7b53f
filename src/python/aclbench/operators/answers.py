"""Runs a reference for one case, and holds what it gives to the operator's schema."""

import functools
import importlib
import time
from typing import Any, Mapping

import numpy as np

from ..bounds import elementwise
from ..bounds.bounded import Array, Bounded, Conditions, as_output, conditions, with_ties_decided
from .schema import INTEGRAL_TYPES, DefinitionError, Reference

Request = dict[str, Any]


def array_type(tensor: dict[str, Any]) -> Any:
    """Integers cross between the processes as they are stored, and floats as float64."""
    return np.dtype(INTEGRAL_TYPES.get(tensor["dtype"], "float64"))


def tensors_of(reference: Reference, request: Request, outputs: bool) -> list[dict[str, Any]]:
    return [tensor for tensor, schema in zip(request["tensors"], reference.schema.tensors)
            if (schema.role == "output") == outputs]


def _require_shape(tensor: dict[str, Any], shape: tuple[int, ...], giver: str) -> None:
    if list(shape) != tensor["shape"]:
        raise DefinitionError(f"{giver} gives {tensor['name']} the shape {list(shape)}, but it is declared as "
                              f"{tensor['shape']}")


def make_inputs(reference: Reference, request: Request) -> tuple[list[int], list[Array]]:
    """The positions of the inputs that it makes, and their elements."""
    inputs = tensors_of(reference, request, outputs=False)
    names = [tensor["name"] for tensor in inputs]
    made = reference.make_inputs(request["seed"], request["keys"], {x["name"]: tuple(x["shape"]) for x in inputs})
    arrays = []
    for name, data in made.items():
        if name not in names or not reference.schema.tensors[names.index(name)].is_made:
            raise DefinitionError(f"make_inputs gives {name!r}, but the inputs that it can make are {', '.join(names)}")
        tensor = inputs[names.index(name)]
        if hasattr(data, "is_floating_point"):
            data = (data.double() if data.is_floating_point() else data).detach().cpu().numpy()
        array = np.asarray(data)
        _require_shape(tensor, array.shape, "make_inputs")
        arrays.append(array.astype(array_type(tensor)))
        if tensor["dtype"] in INTEGRAL_TYPES and not np.array_equal(arrays[-1], array):
            raise DefinitionError(f"make_inputs gives {name} values that {tensor['dtype']} cannot hold")
    return [names.index(name) for name in made], arrays


def _listed(results: Any, outputs: list[dict[str, Any]], name: str) -> list[Any]:
    names = [tensor["name"] for tensor in outputs]
    if isinstance(results, Mapping) and set(results) == set(names):
        return [results[output] for output in names]
    is_several = isinstance(results, tuple) or (isinstance(results, list) and len(names) > 1)
    listed = list(results) if is_several else [results]
    if len(listed) != len(names) or isinstance(results, Mapping) or any(result is None for result in listed):
        count = "nothing" if results is None else f"{len(listed)} result{'s' * (len(listed) != 1)}"
        raise DefinitionError(f"{name} returns {count}, but its outputs are {', '.join(names)}")
    return listed


def _conditions(reference: Reference, request: Request, inputs: list[dict[str, Any]]) -> Conditions:
    under = Conditions(request["values"] == "special", request["random_inputs"], request["has_tolerance"],
                       request["input_rounding"], rounds_each_step=reference.is_foreign)
    narrow = [tensor["dtype"] for tensor in inputs if tensor["dtype"] in ("f16", "bf16")]
    under.may_truncate_sums = request["sums_in_f32"] and any(
        tensor["dtype"] in ("f16", "bf16", "f8e4m3", "f8e5m2") for tensor in inputs)
    if reference.is_foreign and narrow:
        # Such solutions cannot declare a liberty, and their matrix units take operands in the inputs' type.
        under.weight_rounding = narrow[0]
    return under


def _finished(result: Bounded, tensor: dict[str, Any], name: str) -> Bounded:
    _require_shape(tensor, result.shape, name)
    if tensor["dtype"] not in INTEGRAL_TYPES:
        return as_output(result, tensor["dtype"])
    if result.is_float and np.any(np.isfinite(result.value) & (result.value != np.rint(result.value))):
        raise DefinitionError(f"{name} gives {tensor['name']} fractions, but it is declared as {tensor['dtype']}")
    return elementwise.to_integer(result, array_type(tensor))


def _answers(reference: Reference, request: Request, arrays: list[Array]) -> list[Array]:
    inputs, outputs = (tensors_of(reference, request, which) for which in (False, True))
    name = reference.schema.name
    front = importlib.import_module(f"aclbench.bounds.{reference.framework}_front")
    has_masks = request["values"] == "wide" and any(np.isneginf(x).any() for x in arrays if x.dtype.kind == "f")

    def run(function: Any) -> list[Array]:
        # The function may write to its inputs, and they are needed again.
        results = front.run(lambda traced: _listed(function(traced), outputs, name),
                            [(array.copy(), tensor["dtype"]) for array, tensor in zip(arrays, inputs)])
        finished = [_finished(result, tensor, name) for result, tensor in zip(results, outputs)]
        # A mask means nothing in an input that reaches no maximum.
        is_unknown = conditions().is_undecided or (has_masks and not conditions().met_mask)
        answers = []
        for result in finished:
            error = np.where(is_unknown | np.isnan(result.error), np.inf, result.error)
            answers += [result.value, error.astype(np.float32)]
        return answers

    return with_ties_decided(lambda: functools.partial(run, reference.bind(request["keys"], request["dtype"])),
                             _conditions(reference, request, inputs))


@functools.cache
def _mentions_random(path: str) -> bool:
    with open(path, "rb") as file:
        return b"random" in file.read()


_repeated_cases: set[str] = set()


def _repeats(reference: Reference, request: Request, answers: list[Array]) -> int:
    """How many more calls must give the same answers. For most references it is one, on a case's first data set."""
    if not reference.is_foreign and _mentions_random(request["path"]):
        # A few elements often come out the same by chance, as they do under dropout.
        return min(max(256 // max(answers[0].size, 1), 1), 64)
    case = repr([request[field] for field in ("path", "function", "keys", "dtype")])
    is_new = case not in _repeated_cases
    _repeated_cases.add(case)
    return int(is_new)


def compute(reference: Reference, request: Request, arrays: list[Array]) -> list[Array]:
    """The values and the bounds of each output in turn."""
    start = time.monotonic()
    answers = _answers(reference, request, arrays)
    # Repeats must not make a slow reference outlast the timeout.
    affordable = int(request["seconds"] / 2 / max(time.monotonic() - start, 1e-6))
    for _ in range(min(_repeats(reference, request, answers), affordable)):
        again = _answers(reference, request, arrays)
        for tensor, first, second, error in zip(tensors_of(reference, request, True), answers[::2], again[::2],
                                                answers[1::2]):
            with np.errstate(all="ignore"):
                agrees = np.isclose(first, second, 1e-9, 0, True) | (abs(first * 1.0 - second) <= error)
            if not np.all(agrees | (error == np.inf)):
                raise DefinitionError(f"{reference.schema.name} gives a different {tensor['name']} from call to call "
                                      "on the same inputs, so no kernel can match it; make random numbers an input, "
                                      "or seed their generator inside the function")
    return answers
