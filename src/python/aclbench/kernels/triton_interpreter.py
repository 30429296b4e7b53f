"""Brings Triton's interpreter nearer to a GPU, where it would otherwise fail a kernel that is right."""

import functools
import importlib
import inspect
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime import autotuner, interpreter

from .declaration import Unsupported

Handle = interpreter.TensorHandle
Builder = interpreter.InterpreterBuilder

# The interpreter holds these as unsigned integers. It computes on those, and its conversions round wrongly.
STORED_AS_BITS = {tl.bfloat16: torch.bfloat16, tl.float8e4nv: torch.float8_e4m3fn, tl.float8e5: torch.float8_e5m2}

# The functions of libdevice that PyTorch has under another name. The rest keep theirs.
LIBDEVICE_NAMES = {"fast_expf": "exp", "fast_logf": "log", "fast_log2f": "log2", "fast_tanhf": "tanh",
                   "fast_sinf": "sin", "fast_cosf": "cos", "fast_powf": "pow", "fast_dividef": "div", "div_rn": "div",
                   "rint": "round", "nearbyint": "round", "sqrt_rn": "sqrt", "rsqrt_rn": "rsqrt",
                   "rcp_rn": "reciprocal"}
LIBDEVICE_NAMES |= {name: name for name in (
    "abs floor ceil trunc sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh "
    "tanh asinh acosh atanh erf erfc erfinv lgamma pow fmod hypot copysign isnan isinf").split()}


def on_arrays(function: Callable[..., Any], *arrays: Any) -> Any:
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        return function(*(torch.from_numpy(np.array(array)) for array in arrays)).numpy()


def is_bits(value: object) -> bool:
    return isinstance(value, Handle) and value.dtype.scalar in STORED_AS_BITS and value.data.dtype.kind == "u"


def widen(value: Any) -> Any:
    if not is_bits(value):
        return value
    own = STORED_AS_BITS[value.dtype.scalar]
    signed = value.data.view(f"i{own.itemsize}")
    return Handle(on_arrays(lambda bits: bits.view(own).float(), signed), tl.float32)


def narrow(value: Any, dtype: Any, truncates: bool = False) -> Any:
    own = STORED_AS_BITS[dtype]
    floats = np.asarray(value.data, np.float32)
    if truncates:
        kept_bits = np.uint32(2**32 - 2**(23 - dtype.fp_mantissa_width))
        floats = (floats.view(np.uint32) & kept_bits).view(np.float32)
    if own.itemsize == 1:  # A GPU's conversions to 8 bits saturate.
        floats = np.clip(floats, torch.finfo(own).min, torch.finfo(own).max)
    signed = on_arrays(lambda wide: wide.to(own).view(torch.int16 if own.itemsize == 2 else torch.int8), floats)
    return Handle(signed.view(f"u{own.itemsize}"), dtype)


def compute_in_f32(name: str, keeps_f32: bool = False) -> None:
    original = getattr(Builder, name)

    def method(self: object, *arguments: Any, **keywords: Any) -> Any:
        stored = [argument.dtype.scalar for argument in arguments if is_bits(argument)]
        result = original(self, *map(widen, arguments), **keywords)
        return narrow(result, stored[0]) if stored and not keeps_f32 and result.data.dtype.kind == "f" else result

    setattr(Builder, name, method)


def convert_exactly(name: str) -> None:
    original = getattr(Builder, name)

    def method(self: Any, source: Any, dtype: Any, *rounding: Any) -> Any:
        if dtype.scalar in STORED_AS_BITS:
            return narrow(widen(source), dtype.scalar, any("RTZ" in str(mode) for mode in rounding))
        return self.cast_impl(widen(source), dtype) if is_bits(source) else original(self, source, dtype, *rounding)

    setattr(Builder, name, method)


def with_handle(tensor: Any, handle: Any) -> Any:
    return tl.tensor(handle, tl.block_type(handle.dtype, list(tensor.type.shape)) if tensor.shape else handle.dtype)


def reduce_in_f32() -> None:
    original = interpreter.ReduceScanOpInterface.apply

    def apply(self: object, given: Any) -> Any:
        inputs = given if isinstance(given, tuple) else (given,)
        if not any(is_bits(tensor.handle) for tensor in inputs):
            return original(self, given)
        results = original(self, tuple(with_handle(tensor, widen(tensor.handle)) for tensor in inputs))
        pairs = zip(results if isinstance(results, (tuple, list)) else (results,), inputs)
        narrowed = tuple(with_handle(result, narrow(result.handle, tensor.dtype)) if is_bits(tensor.handle) else result
                         for result, tensor in pairs)
        return narrowed if isinstance(given, tuple) and isinstance(results, (tuple, list)) else narrowed[0]

    interpreter.ReduceScanOpInterface.apply = apply


def refuse(what: str, *arguments: object, **keywords: object) -> None:
    raise Unsupported(f"Triton's interpreter cannot run {what}")


def call_libdevice(name: str, *arguments: Any) -> Any:
    tensors = [argument for argument in arguments if isinstance(argument, tl.tensor)]
    if not tensors:
        refuse(f"libdevice's {name} on constants")
    arrays = [argument.handle.data if isinstance(argument, tl.tensor) else getattr(argument, "value", argument)
              for argument in arguments]
    result = on_arrays(getattr(torch, LIBDEVICE_NAMES[name]), *(np.asarray(array, np.float64) for array in arrays))
    largest = max(tensors, key=lambda tensor: int(tensor.handle.data.size))
    if result.dtype == bool:
        return with_handle(largest, Handle(result, tl.int1))
    return with_handle(largest, Handle(result.astype(tensors[0].handle.data.dtype), tensors[0].dtype))


def supply_libdevice() -> None:
    for module_name in ("triton.language.extra.libdevice", "triton.language.extra.cuda.libdevice"):
        module = importlib.import_module(module_name)
        for name, _ in inspect.getmembers(module, inspect.isfunction):
            known = name in LIBDEVICE_NAMES
            setattr(module, name, functools.partial(call_libdevice, name) if known else
                    functools.partial(refuse, f"libdevice's {name}"))


def pretend_to_time(self: object, *arguments: object, config: object, **keywords: object) -> list[int]:
    """The winner depends on the sizes alone, so a hunt tries every configuration and a rerun gets the same one."""
    sizes = [value for value in (*arguments, *keywords.values()) if isinstance(value, int)]
    return [zlib.crc32(f"{config} {sizes}".encode()) * 2654435761 % 2**32] * 3


@functools.cache
def mend_interpreter() -> None:
    for name in ("binary_op", "unary_op", "create_fma", "create_clampf"):
        compute_in_f32(name)
    compute_in_f32("create_dot", keeps_f32=True)
    for name in ("cast_impl", "create_fp_to_fp"):
        convert_exactly(name)
    Builder.get_bf16 = lambda self, value: narrow(self.get_fp32(value), tl.bfloat16)
    reduce_in_f32()
    supply_libdevice()
    Builder.create_inline_asm = functools.partial(refuse, "inline assembly")
    Builder.create_extern_elementwise = functools.partial(refuse, "external functions")
    autotuner.Autotuner._bench = pretend_to_time
    autotuner.Autotuner.check_disk_cache = lambda self, key, configurations, choose: choose()
