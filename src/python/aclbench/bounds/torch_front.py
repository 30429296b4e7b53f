"""Applies the rules to PyTorch's operators.

A reference runs on ordinary CPU tensors, so PyTorch decides every shape, type and stride, and views need no rules. Each
storage has a shadow with the exact values and their bounds. An operator without a rule is decomposed by PyTorch.
"""

from typing import Any, Callable, Optional, Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.weak import WeakIdKeyDictionary

from . import elementwise as each
from .bounded import (NARROW_TYPES, Array, Bounded, Untraceable, conditions, constant, decided, give_up,
                      labels_to_store, narrowed, settled)
from .torch_device import InPlaceOfCuda
from .torch_rules import RULES

DTYPES = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16,
          "f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2, "bool": torch.bool,
          "s8": torch.int8, "s16": torch.int16, "s32": torch.int32, "s64": torch.int64, "u8": torch.uint8,
          "u16": torch.uint16, "u32": torch.uint32, "u64": torch.uint64}
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}

# Their results depend on their arguments' shapes alone.
FACTORIES = {"zeros", "ones", "eye", "zeros_like", "ones_like", "new_zeros", "new_ones", "tril_indices", "triu_indices"}
UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
# They do no arithmetic, so they are right on any values that are exact.
SELECTIONS = {"_local_scalar_dense", "bucketize", "searchsorted", "_unique2", "unique_consecutive", "unique_dim",
              "isin", "equal", "view", "_assert_async", "is_nonzero"}
CASTS = {"to", "type", "type_as", "half", "bfloat16"}


def _parts(number: Any) -> tuple[Any, Any]:
    if not isinstance(number, torch.Tensor):
        return number.real, number.imag
    if not number.is_complex():
        return number, torch.zeros_like(number)
    if number.is_conj():
        real, imaginary = _parts(number.conj())
        return real, -imaginary
    return torch.view_as_real(number)[..., 0], torch.view_as_real(number)[..., 1]


def _complex_product(a: Any, b: Any) -> tuple[Any, Any]:
    (p, q), (r, s) = _parts(a), _parts(b)
    return p * r - q * s, p * s + q * r


# What rotary embeddings do with complex numbers. Each gives the real and the imaginary part.
COMPLEX_STEPS: dict[str, Callable[..., Any]] = {
    "complex": lambda real, imaginary: (real, imaginary),
    "polar": lambda size, angle: (size * angle.cos(), size * angle.sin()),
    "mul": _complex_product, "clone": _parts,
    "add": lambda a, b: [one + other for one, other in zip(_parts(a), _parts(b))],
    "sub": lambda a, b: [one - other for one, other in zip(_parts(a), _parts(b))],
}


class Shadow:
    def __init__(self, value: Array, dtype: torch.dtype) -> None:
        self.value = value
        self.error = np.zeros(value.shape)
        self.dtype = dtype
        # See Bounded.
        self.rounding: Optional[str] = None
        self.terms = 1
        self.magnitude: Optional[Array] = None
        self.labels = np.zeros(value.shape) if dtype.is_floating_point and conditions().has_labels else None


def _whole_storage(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().as_strided((tensor.untyped_storage().nbytes() // tensor.element_size(),), (1,), 0)


def _view(array: Array, tensor: torch.Tensor) -> Array:
    strides = [step * array.itemsize for step in tensor.stride()]
    return as_strided(array[tensor.storage_offset():], tensor.shape, strides)


def _tensors_in(item: Any) -> list[torch.Tensor]:
    if isinstance(item, (list, tuple)):
        return [tensor for part in item for tensor in _tensors_in(part)]
    return [item] if isinstance(item, torch.Tensor) else []


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._shadows: Any = WeakIdKeyDictionary()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Nothing is compiled here, and importing the compiler takes seconds.

    def _shadow(self, tensor: torch.Tensor, is_new: bool = False) -> Shadow:
        """A tensor that no traced step has made, such as a parameter, is exact."""
        storage = tensor.untyped_storage()
        shadow: Optional[Shadow] = self._shadows.get(storage)
        if shadow is None or shadow.value.size * tensor.element_size() != storage.nbytes():
            if tensor.dtype not in TYPE_NAMES or tensor.device.type != "cpu":
                raise Untraceable(f"a tensor of {tensor.dtype} on the device {tensor.device}")
            whole = _whole_storage(tensor)
            if is_new and tensor.is_floating_point():
                shadow = Shadow(np.zeros(len(whole)), tensor.dtype)
            else:
                shadow = Shadow((whole.double() if tensor.is_floating_point() else whole).numpy().copy(), tensor.dtype)
                shadow.error = constant(shadow.value).error if tensor.dtype == torch.float64 else shadow.error
            self._shadows[storage] = shadow
        return shadow

    def read(self, item: Any) -> Any:
        if isinstance(item, (list, tuple)):
            return [self.read(part) for part in item]
        if not isinstance(item, torch.Tensor):
            return item
        shadow = self._shadow(item)
        return Bounded(_view(shadow.value, item), _view(shadow.error, item), shadow.rounding, shadow.terms,
                       None if shadow.magnitude is None else _view(shadow.magnitude, item),
                       None if shadow.labels is None else _view(shadow.labels, item))

    def write(self, tensor: torch.Tensor, content: Bounded, is_cast: bool = False, keeps_type: bool = False) -> None:
        """A step `keeps_type` if its float operands all have the tensor's type, so that it rounds no copy."""
        shadow = self._shadow(tensor, is_new=tensor.nbytes == tensor.untyped_storage().nbytes())
        name = TYPE_NAMES[tensor.dtype]
        if not tensor.is_floating_point():
            content = each.to_integer(content, shadow.value.dtype)
        else:
            labels = content.labels
            content = narrowed(content, name if is_cast or conditions().rounds_each_step else "f32")
            if keeps_type and not is_cast:
                content.labels = labels
        is_whole = tensor.numel() == shadow.value.size
        if is_whole or (content.rounding == name and shadow.rounding is None):
            shadow.rounding = content.rounding
        elif content.rounding != shadow.rounding:
            content = settled(content)

        def fitted(array: Array) -> Array:
            return array.reshape(tensor.shape) if array.size == tensor.numel() else array

        # A rule may give views of the shadow itself, which must be read before any is written.
        value, error = fitted(content.value), fitted(content.error)
        error = error.copy() if np.may_share_memory(error, shadow.error) else error
        _view(shadow.value, tensor)[...] = value
        _view(shadow.error, tensor)[...] = error
        if shadow.labels is not None:
            _view(shadow.labels, tensor)[...] = fitted(labels_to_store(content))
        shadow.terms, shadow.magnitude = 1, None
        if is_whole and content.magnitude is not None:
            shadow.terms, shadow.magnitude = content.terms, np.empty(shadow.value.size)
            _view(shadow.magnitude, tensor)[...] = fitted(content.magnitude)
        # Later steps must see the same indices and masks as the shadows have.
        tensor.detach().copy_(torch.from_numpy(_view(shadow.value, tensor)))

    def _adopt(self, results: Any) -> None:
        """Takes what PyTorch computed as exact."""
        for tensor in _tensors_in(results):
            plain = tensor = torch.view_as_real(tensor.detach()) if tensor.is_complex() else tensor.detach()
            self.write(tensor, Bounded((plain.double() if plain.is_floating_point() else plain).numpy().copy()))

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func.overloadpacket.__name__
        if name == "view" and func._overloadname == "dtype" and args[1] != args[0].dtype:
            return self._run_without_rule(name, lambda *given: func(*given).clone(), args, kwargs)
        if func.is_view or torch.Tag.inplace_view in func.tags or name == "_unsafe_view":
            return func(*args, **kwargs)
        if name in UNINITIALISED or name in FACTORIES:
            result = func(*args, **kwargs)
            return result.zero_() if name in UNINITIALISED else result
        if func.namespace == "prims":
            with self:
                return func.prim_impl(*args, **kwargs)
        tensors = _tensors_in([*args, *kwargs.values()])
        if name in ("polar", "complex") or any(tensor.is_complex() for tensor in tensors):
            if name not in COMPLEX_STEPS or kwargs.keys() - {"memory_format"}:
                return self._run_without_rule(name, func, args, kwargs)
            with self:
                return torch.view_as_complex(torch.stack(torch.broadcast_tensors(*COMPLEX_STEPS[name](*args)), -1))
        rule = RULES.get(name.strip("_") if name.startswith("__") else name.removesuffix("_"))
        if rule is not None:
            return self._apply(rule, func, args, kwargs)
        if torch.Tag.nondeterministic_seeded in func.tags and "attention" not in name:
            raise ValueError(f"the reference draws random numbers ({func}), so no kernel can match it")
        if name not in SELECTIONS and any(tensor.is_floating_point() for tensor in tensors):
            from torch._decomp import decomposition_table
            with self:
                result = decomposition_table.get(func, func.decompose)(*args, **kwargs)
            if result is not NotImplemented:
                return result
        return self._run_without_rule(name, func, args, kwargs)

    def _apply(self, rule: Callable[..., Any], func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        schema = func._schema
        outs = {argument.name for argument in schema.arguments if argument.is_out}
        operands = self.read(args)
        options = {name: self.read(item) for name, item in kwargs.items() if name not in outs}
        results = func(*args, **kwargs)
        try:
            contents = rule(Call(func, args), *operands, **options)
        except Untraceable as reason:
            give_up(str(reason))
            self._adopt(results)
            return results
        is_cast = func.overloadpacket.__name__ in ("_to_copy", "copy_", "copy") and \
            (func.overloadpacket.__name__ == "_to_copy" and kwargs.get("dtype") is not None
             or getattr(args[-1 if len(args) == 1 else 1], "dtype", None) != _tensors_in(results)[0].dtype)
        float_types = {tensor.dtype for tensor in _tensors_in(list(args)) if tensor.is_floating_point()}
        for tensor, content in zip(_tensors_in(results), contents if isinstance(contents, tuple) else (contents,)):
            if tensor.numel() > 0:
                self.write(tensor, content, is_cast, float_types == {tensor.dtype})
        return results

    def _run_without_rule(self, name: str, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        for tensor in _tensors_in([*args, *kwargs.values()]):
            content = settled(self.read(torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor))
            if not content.is_float:
                decided(content)
            elif not (name in SELECTIONS and content.is_exact):
                give_up({"_local_scalar_dense": "item() of a computed float (keep it a tensor)",
                         "view": "view() of the bits of a computed value"}.get(name, f"torch.ops.aten.{name}"))
        results = func(*args, **kwargs)
        self._adopt(results)
        return results


class Call:
    """The operator that a rule is applied for."""

    def __init__(self, func: Any, args: Sequence[Any]) -> None:
        self.name: str = func.overloadpacket.__name__
        self.overload: str = func._overloadname
        self.argument_names: list[str] = [argument.name for argument in func._schema.arguments]
        first = _tensors_in(list(args))
        self.type_name = TYPE_NAMES[first[0].dtype] if first else "f32"
        self._func = func

    def on_arrays(self, *args: Any, **kwargs: Any) -> Any:
        """Runs it on arrays in place of tensors, and leaves them as they are."""
        def tensor_of(item: Any) -> Any:
            if isinstance(item, list):
                return [tensor_of(part) for part in item]
            return torch.from_numpy(item if item.flags.writeable else item.copy()) if isinstance(item, np.ndarray) \
                else item

        tensors = tensor_of(list(args))
        if self._func._schema.is_mutable:
            tensors[0] = tensors[0].clone()
        results = self._func(*tensors, **{name: tensor_of(item) for name, item in kwargs.items()})
        return _tensors_in(results)[0].numpy()


class Boundary(TorchFunctionMode):  # type: ignore[misc]
    """Sees the calls that never reach the dispatcher."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name in ("tolist", "numpy", "__array__", "__repr__", "__format__"):
            with torch.utils._python_dispatch._disable_current_modes():
                content = settled(self._tracer.read(args[0]))
                if name in ("numpy", "__array__") and content.is_float or name == "tolist" and not content.is_exact:
                    give_up(f"Tensor.{name}()") if content.is_float else decided(content)
                return func(*args, **(kwargs or {}))
        result = func(*args, **(kwargs or {}))
        if name in CASTS and result is args[0] and TYPE_NAMES.get(result.dtype) in NARROW_TYPES and \
                (name != "to" or any(isinstance(item, (torch.dtype, torch.Tensor))
                                     for item in [*args[1:], *(kwargs or {}).values()])):
            # A cast marks a rounding even if the tensor has that type already.
            return result.to(result.dtype, copy=True)
        return result


def run(function: Callable[[list[Any]], list[Any]], inputs: Sequence[tuple[Any, str]]) -> list[Bounded]:
    """Each input is an array, of float64 if it holds floats, with the name of its type."""
    tracer = Tracer()
    tensors = [torch.from_numpy(array).to(DTYPES[name]) for array, name in inputs]
    for tensor, (array, _) in zip(tensors, inputs):
        tracer._shadows[tensor.untyped_storage()] = Shadow(array.reshape(-1).copy(), tensor.dtype)
    with torch.no_grad(), Boundary(tracer), InPlaceOfCuda(), tracer:
        results = function(tensors)
    return [tracer.read(result) if isinstance(result, torch.Tensor) else constant(result) for result in results]
