"""`@aclbench.operator`: an operator whose reference is a NumPy or PyTorch function."""

import ast
import functools
import inspect
import math
import os
import re
import textwrap
from dataclasses import KW_ONLY, dataclass
from typing import Any, Callable, Mapping, Optional, Sequence, Union

from .schema import (BLOCK_TYPES, FLOAT_TYPES, DefinitionError, Keys, KeySchema, Reference, Schema, TensorSchema,
                     contraction_steps, greatest, loop_depth, mentions_maximum, type_name)

MAX_RANK = 6


@dataclass(frozen=True)
class Tensor:
    """One of an operator's tensors, where a shape alone does not say enough.

    `dtype` fixes its type in every case. `range`, as in "0..vocab-1", limits an input's values, both ends included. A
    `constant` input stays the same between calls, so a kernel may pack it beforehand.
    """

    shape: Union[str, Sequence[Union[str, int]]]
    dtype: Any = None
    _: KW_ONLY
    range: Union[None, str, tuple[Any, Any]] = None
    constant: bool = False


def _expression(text: Any) -> str:
    """Takes Python's spelling of an operator too."""
    for python, own in (("//", "/"), (r"\band\b", "&&"), (r"\bor\b", "||")):
        text = re.sub(python, own, str(text))
    return str(text).strip()


def _extents(shape: Union[str, Sequence[Union[str, int]]]) -> list[str]:
    """Spaces and commas divide extents, except inside brackets or next to an operator."""
    if not isinstance(shape, str):
        return [_expression(extent) for extent in shape]
    extents, depth = [""], 0
    for letter in re.sub(r"\s*([-+*/%<>=!&|?:^]+)\s*", r"\1", _expression(shape)):
        depth += (letter == "(") - (letter == ")")
        if depth == 0 and (letter.isspace() or letter == ","):
            extents.append("")
        else:
            extents[-1] += letter
    return [extent for extent in extents if extent]


def _names_in(expression: str) -> list[str]:
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", expression)
    words = re.findall(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()", unquoted)
    return [word for word in words if word not in ("true", "false")]


def _tensor_schema(name: str, given: Any, is_output: bool, has_maker: bool) -> TensorSchema:
    tensor = given if isinstance(given, Tensor) else Tensor(given)
    if not isinstance(tensor.shape, (str, list, tuple)):
        raise DefinitionError(f"{name} needs a shape such as \"rows n\", or an aclbench.Tensor, but has {given!r}")
    ends = [] if tensor.range is None else tensor.range.split("..") if isinstance(tensor.range, str) else tensor.range
    if tensor.range is not None and (len(ends) != 2 or is_output):
        raise DefinitionError(f"{name} has the range {tensor.range!r}; a range is an input's, as in \"0..n-1\"")
    schema = TensorSchema(name, "output" if is_output else "constant" if tensor.constant else "input",
                          _extents(tensor.shape), None if tensor.dtype is None else type_name(tensor.dtype),
                          [_expression(end) for end in ends])
    if schema.dtype in BLOCK_TYPES and (is_output or ends):
        raise DefinitionError(f"{name} is {schema.dtype}, which only an input without a range can be")
    if len(schema.shape) > MAX_RANK:
        raise DefinitionError(f"{name} has {len(schema.shape)} axes; ranks are 0 to {MAX_RANK}")
    schema.is_made = has_maker and not is_output and schema.dtype not in BLOCK_TYPES
    return schema


def _key_schema(name: str, given: Any, is_extent: bool) -> KeySchema:
    values = [value.item() if hasattr(value, "item") else value
              for value in (given if isinstance(given, (list, tuple)) else [given])]
    kinds = {type(value) for value in values}
    if kinds == {int, float}:
        values, kinds = [float(value) for value in values], {float}
    if kinds not in ({bool}, {int}, {float}, {str}) or (float in kinds and not all(map(math.isfinite, values))):
        raise DefinitionError(f"the key {name} has the default {given!r}; it needs a finite number, a boolean, a word, "
                              "or a list of one of those kinds")
    is_listed = isinstance(given, (list, tuple)) or str in kinds
    choices = values if is_listed else [given, not given] if bool in kinds else []
    return KeySchema(name, values[0], choices, is_extent and int in kinds and not is_listed)


def _takes(function: Callable[..., Any], keys: Keys) -> Keys:
    """Those of the keys that the function names."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in keys.items() if takes_all or name in parameters}


class Operator(Reference):
    """What `@aclbench.operator` makes of a function. Calling it calls the function."""

    def __init__(self, function: Callable[..., Any], schema: Schema, framework: str,
                 maker: Optional[Callable[..., Any]]) -> None:
        functools.update_wrapper(self, function)
        self.function, self.schema, self.framework, self.maker = function, schema, framework, maker
        self.name = schema.name
        # The value of `op` that names it from any folder.
        self.source = f"{os.path.abspath(inspect.unwrap(function).__code__.co_filename)}:{self.name}"
        self._inputs = [tensor.name for tensor in schema.tensors if tensor.role != "output"]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        defaults = {key.name: key.default for key in self.schema.keys if key.default is not None}
        given = inspect.signature(self.function).bind_partial(*arguments, **options).arguments
        missing = {name: value for name, value in _takes(self.function, defaults).items() if name not in given}
        return self.function(*arguments, **{**missing, **options})

    def _takes_inputs_by_name(self) -> bool:
        return set(self._inputs) <= set(inspect.signature(self.function).parameters)

    def bind(self, keys: Keys, dtype: str) -> Any:
        named = _takes(self.function, keys)
        if self._takes_inputs_by_name():
            return lambda inputs: self.function(**dict(zip(self._inputs, inputs)), **named)
        return lambda inputs: self.function(*inputs, **named)

    def make_inputs(self, seed: int, keys: Keys, shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
        import numpy as np
        assert self.maker is not None
        made = self.maker(np.random.default_rng(seed), **_takes(self.maker, keys))
        if isinstance(made, Mapping):
            return dict(made)
        arrays = made if isinstance(made, (tuple, list)) else [made]
        if len(arrays) != len(self._inputs):
            raise DefinitionError("make_inputs must return a dict of some inputs by name, or a tuple of all of them")
        return dict(zip(self._inputs, arrays))


def _steps(source: str, schema: Schema) -> str:
    steps = contraction_steps([tensor.shape for tensor in schema.tensors])
    extents = [key.name for key in schema.keys if key.is_extent]
    try:
        depth = loop_depth(ast.parse(textwrap.dedent(source)))
    except SyntaxError:
        depth = 0
    if depth == 0 or not extents:
        return steps
    # A turn of a Python loop costs as much as hundreds of elements.
    return f"{steps} + 300 * {greatest(extents) if depth == 1 else '*'.join(extents)}"


def operator(inputs: Mapping[str, Any], outputs: Mapping[str, Any], *, keys: Optional[Mapping[str, Any]] = None,
             require: Union[str, Sequence[str]] = (), framework: str = "numpy",
             make_inputs: Optional[Callable[..., Any]] = None, dtypes: Sequence[Any] = ("f32", "f16", "bf16"),
             flops: Union[str, int] = 0) -> Callable[[Callable[..., Any]], Operator]:
    """Makes a function the reference of an operator. See docs/reference/python-operators.md.

    `inputs` and `outputs` give each tensor's shape, as in {"x": "rows n"}, or an `aclbench.Tensor`. `keys` gives each
    further key's default, or a list of its choices. `require` lists rules over the axes and keys. `make_inputs(rng,
    **keys)` returns structured data for some inputs, by name. `dtypes` are the values that the case's `dtype` may have.
    `flops` is an expression for the operations of one call.
    """
    caller = inspect.currentframe()
    line = caller.f_back.f_lineno if caller is not None and caller.f_back is not None else 1
    if framework not in ("numpy", "torch"):
        raise DefinitionError(f"framework cannot be {framework!r}; expected one of: numpy, torch")
    for what, tensors in (("inputs", inputs), ("outputs", outputs)):
        if not isinstance(tensors, Mapping) or not tensors:
            raise DefinitionError(f"{what} needs a tensor or more, as in {{\"x\": \"rows n\"}}")
    schemas = [_tensor_schema(name, given, tensors is outputs, make_inputs is not None)
               for tensors in (inputs, outputs) for name, given in tensors.items()]
    keys = keys or {}
    axes = dict.fromkeys(name for tensor in schemas for text in tensor.shape + tensor.range for name in _names_in(text))
    input_extents = {extent for tensor in schemas if tensor.role != "output" for extent in tensor.shape}
    key_schemas = [KeySchema(name, is_extent=True) for name in axes if name not in keys]
    key_schemas += [_key_schema(name, given, name in input_extents) for name, given in keys.items()]
    names = [tensor.name for tensor in schemas] + [key.name for key in key_schemas]
    for name in names:
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise DefinitionError(f"{name!r} cannot name a tensor or a key; use letters, digits and _")
        if names.count(name) > 1:
            raise DefinitionError(f"{name} names two things; each tensor, axis and key needs a name of its own")
    types = [type_name(dtype) for dtype in ([dtypes] if isinstance(dtypes, str) else dtypes)]
    if not types or not set(types) <= set(FLOAT_TYPES) - {"f64"}:
        raise DefinitionError("dtypes lists float types of up to 32 bits; fix any other type with aclbench.Tensor")

    def decorate(function: Callable[..., Any]) -> Operator:
        schema = Schema(function.__name__, "function", key_schemas, schemas, line, dtypes=types,
                        flops=_expression(flops),
                        require=[_expression(rule) for rule in ([require] if isinstance(require, str) else require)])
        try:
            source = inspect.getsource(function)
        except OSError:
            source = ""
        schema.steps, schema.takes_maximum = _steps(source, schema), mentions_maximum(source)
        made = Operator(function, schema, framework, make_inputs)
        try:
            named = _takes(function, {key.name: None for key in key_schemas})
            if made._takes_inputs_by_name():
                inspect.signature(function).bind(**dict.fromkeys(inputs), **named)
            else:
                inspect.signature(function).bind(*inputs, **named)
        except TypeError as error:
            raise DefinitionError(f"{schema.name} cannot be called with the inputs {', '.join(inputs)} and its keys: "
                                  f"{error}") from None
        return made

    return decorate
