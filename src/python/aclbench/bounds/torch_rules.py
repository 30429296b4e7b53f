"""PyTorch's operators in terms of the rules. Each takes the call, then the operator's arguments with bounded arrays in
place of tensors. PyTorch decomposes all others into these."""

import functools
import math
from typing import TYPE_CHECKING, Any, Callable, Optional, Sequence

import numpy as np
import torch

from . import elementwise as each
from . import reductions
from .bounded import (F32_MAX, NARROW_TYPES, U, Bounded, Untraceable, constant, decided, gathered, moved, narrowed,
                      opened_along, real)
from .elementwise import Function, add, clip, divide, multiply, subtract

if TYPE_CHECKING:
    from .torch_front import Call

RULES: dict[str, Function] = {}


def rule(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def given(item: Any) -> Bounded:
    return item if isinstance(item, Bounded) else constant(item)


def optional(item: Any) -> Optional[Bounded]:
    return None if item is None else given(item)


def scaled(x: Any, factor: Any) -> Bounded:
    return given(x) if isinstance(factor, (int, float)) and factor == 1 else multiply(given(x), given(factor))


def reshaped(x: Bounded, shape: Sequence[int]) -> Bounded:
    return moved(lambda array: array.reshape(shape), x)


def _from_torch(function: Function) -> Function:
    return lambda array: function(torch.from_numpy(np.array(array))).numpy()


def _of_operands(function: Function) -> Function:
    return lambda call, *operands: function(*map(given, operands))


def _is_above(x: Bounded, limit: Any) -> Bounded:
    return each.compare(np.greater, x, given(limit))


# Elementwise

_NUMPY_NAMES = {
    "mul": "multiply", "neg": "negative", "abs": "absolute", "pow": "power", "asin": "arcsin", "acos": "arccos",
    "atan": "arctan", "atan2": "arctan2", "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh",
    "sigmoid": "expit", "sgn": "sign", "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal",
    "gt": "greater", "ge": "greater_equal", "bitwise_not": "invert", "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift", "lshift": "left_shift", "rshift": "right_shift", "ilshift": "left_shift",
    "irshift": "right_shift", "clamp_min": "maximum", "clamp_max": "minimum"}
RULES.update({name: _of_operands(each.RULES[_NUMPY_NAMES.get(name, name)])
              for name in [*each.RULES, *_NUMPY_NAMES] if name != "logit"})  # PyTorch's takes a limit too.


def _comparison(function: Function) -> Function:
    return lambda call, x, y: function(x, each.threshold(y, call.type_name) if isinstance(y, float) else given(y))


RULES.update({name: _comparison(each.RULES[long]) for name, long in _NUMPY_NAMES.items() if long in each.COMPARISONS})


def _erf(x: Bounded) -> Bounded:
    return each.erf(x, _from_torch(torch.erf))


def _softplus(x: Bounded) -> Bounded:
    return each.logaddexp(x, constant(0.0))


def _hardsigmoid(x: Bounded) -> Bounded:
    return clip(add(divide(x, constant(6)), constant(0.5)), constant(0.0), constant(1.0))


def _kinked(x: Bounded, above: Bounded, below: Bounded) -> Bounded:
    return each.where(_is_above(x, 0), above, below)


RULES.update({
    "add": lambda call, a, b, alpha=1: add(given(a), scaled(b, alpha)),
    "sub": lambda call, a, b, alpha=1: subtract(given(a), scaled(b, alpha)),
    "rsub": lambda call, a, b, alpha=1: subtract(given(b), scaled(a, alpha)),
    "erf": lambda call, x: _erf(x),
    "erfc": lambda call, x: each.erfc(x, _from_torch(torch.erfc)),
    "where": _of_operands(each.where),
    "masked_fill": lambda call, x, mask, number: each.where(mask, given(number), x),
    "clamp": lambda call, x, min=None, max=None: clip(x, optional(min), optional(max)),
    "hardtanh": lambda call, x, low=-1, high=1: clip(x, given(low), given(high)),
    "relu": lambda call, x: each.maximum(x, constant(0)),
    "leaky_relu": lambda call, x, slope=0.01: _kinked(x, x, scaled(x, slope)),
    "elu": lambda call, x, alpha=1, scale=1, input_scale=1: _kinked(
        x, scaled(x, scale), scaled(each.expm1(scaled(each.minimum(x, constant(0)), input_scale)), alpha * scale)),
    "silu": lambda call, x: multiply(x, each.sigmoid(x)),
    "mish": lambda call, x: multiply(x, each.tanh(_softplus(x))),
    "hardsigmoid": lambda call, x: _hardsigmoid(x),
    "hardswish": lambda call, x: multiply(x, _hardsigmoid(x)),
    "softplus": lambda call, x, beta=1, threshold=20: each.where(
        _is_above(scaled(x, beta), threshold), x, scaled(_softplus(scaled(x, beta)), 1 / beta)),
    "log_sigmoid_forward": lambda call, x: (each.negative(_softplus(each.negative(x))),),
    "round": lambda call, x, decimals=0: scaled(each.stepped(np.rint, scaled(x, 10.0 ** decimals)), 10.0 ** -decimals),
    "clone": lambda call, x, **options: x,
    "_to_copy": lambda call, x, **options: x,
    "lift_fresh_copy": lambda call, x: x,
    "copy": lambda call, x, source, non_blocking=False: source,
    "fill": lambda call, x, number: given(number),
    "zero": lambda call, x: constant(0),
    "scalar_tensor": lambda call, number, **options: given(number),
    "full": lambda call, shape, number, **options: given(number),
    "full_like": lambda call, x, number, **options: given(number),
    "new_full": lambda call, x, shape, number, **options: given(number),
})


@rule("div")
def _div(call: "Call", a: Any, b: Any, rounding_mode: Optional[str] = None) -> Bounded:
    a, b = given(a), given(b)
    if rounding_mode == "trunc":
        if a.is_float or b.is_float:
            return each.stepped(np.trunc, divide(a, b))
        return each.floor_divide(subtract(a, each.remainder(a, b, truncates=True)), b)
    return divide(a, b) if rounding_mode is None else each.floor_divide(a, b)


@rule("gelu")
def _gelu(call: "Call", x: Bounded, approximate: str = "none") -> Bounded:
    if approximate == "tanh":
        cubic = add(x, scaled(multiply(each.square(x), x), 0.044715))
        step = each.tanh(scaled(cubic, math.sqrt(2 / math.pi)))
    else:
        step = _erf(scaled(x, math.sqrt(0.5)))
    return multiply(scaled(x, 0.5), add(constant(1.0), step))


@rule("nan_to_num")
def _nan_to_num(call: "Call", x: Bounded, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Bounded:
    highest = NARROW_TYPES[call.type_name].highest if call.type_name in NARROW_TYPES else F32_MAX
    return each.nan_to_num(x, nan or 0, highest if posinf is None else posinf, -highest if neginf is None else neginf)


@rule("arange", "linspace")
def _sequence(call: "Call", *numbers: Any, **options: Any) -> Bounded:
    if call.name == "arange" and all(isinstance(number, int) for number in numbers):
        return Bounded(call.on_arrays(*numbers))
    value = call.on_arrays(*numbers, dtype=torch.float64)
    return Bounded(value, np.where(constant(value).is_exact, 0, 4 * U * abs(value).max(initial=0)))


# Moving data

SELECTORS = ("index", "indices", "mask", "repeats")
NUMBERS = ("value", "fill_value")


@rule("cat", "stack", "flip", "roll", "repeat", "tril", "triu", "constant_pad_nd", "diag_embed", "slice_scatter",
      "select_scatter", "diagonal_scatter", "pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "im2col", "rot90",
      "reflection_pad1d", "reflection_pad2d", "reflection_pad3d", "replication_pad1d", "replication_pad2d",
      "replication_pad3d", "upsample_nearest1d", "upsample_nearest2d", "upsample_nearest3d", "masked_select",
      "masked_scatter", "index_copy", "index_fill", "_upsample_nearest_exact2d")
def _move(call: "Call", *args: Any, **options: Any) -> Bounded:
    return _move_with(call, args, options, decided)


def _move_with(call: "Call", args: Sequence[Any], options: dict[str, Any], select: Function) -> Bounded:
    """Runs the operator on the values, and again on the errors."""
    data: list[Bounded] = []

    def slot(name: str, item: Any) -> Function:
        if isinstance(item, list):
            slots = [slot(name, part) for part in item]
            return lambda arrays: [part(arrays) for part in slots]
        if isinstance(item, Bounded) and name in SELECTORS:
            return lambda arrays: select(item)
        if isinstance(item, Bounded) or name in NUMBERS:
            place = len(data)
            data.append(given(item))
            return lambda arrays: arrays[place] if isinstance(item, Bounded) else arrays[place].item()
        return lambda arrays: item

    slots = [slot(name, item) for name, item in zip(call.argument_names, args)]
    return moved(lambda *arrays: call.on_arrays(*(part(arrays) for part in slots), **options), *data)


@rule("index")
def _index(call: "Call", x: Bounded, indices: list[Optional[Bounded]]) -> Bounded:
    def gather(array: Any, *chosen: Any) -> Any:
        rest = iter(chosen)
        return call.on_arrays(array, [None if index is None else next(rest) for index in indices])

    return gathered(gather, x, [index for index in indices if index is not None])


RULES.update({
    "gather": lambda call, x, axis, index, **options: gathered(lambda a, i: call.on_arrays(a, axis, i), x, [index]),
    "index_select": lambda call, x, axis, index: gathered(lambda a, i: call.on_arrays(a, axis, i), x, [index]),
    "embedding": lambda call, x, index, *options: gathered(call.on_arrays, x, [index]),
    "take": lambda call, x, index: gathered(call.on_arrays, x, [index]),
    "nonzero": lambda call, x: Bounded(call.on_arrays(decided(each.truth(x)))),
})


def _scattered_sum(function: Function, x: Bounded, source: Bounded) -> Bounded:
    return reductions.linear(function, [x, source], function(np.ones(x.shape), np.ones(source.shape)))


@rule("index_put", "_index_put_impl", "_unsafe_index_put")
def _index_put(call: "Call", x: Bounded, indices: list[Any], source: Bounded, accumulate: bool = False,
               unsafe: bool = False) -> Bounded:
    if accumulate:
        places = [None if index is None else decided(index) for index in indices]
        return _scattered_sum(lambda base, terms: call.on_arrays(base, places, terms, True), x, source)
    if len(indices) == 1 and indices[0].value.dtype == bool and indices[0].shape == x.shape and source.value.size == 1:
        return each.where(indices[0], reshaped(source, ()), x)
    return _move_with(call, (x, indices, source), {}, decided)


@rule("scatter")
def _scatter(call: "Call", x: Bounded, axis: int, index: Bounded, source: Any, **options: Any) -> Bounded:
    if options:
        raise Untraceable("scatter with reduce")
    return opened_along(_move_with(call, (x, axis, index, source), {}, lambda chosen: chosen.value), index, axis)


@rule("scatter_add", "index_add")
def _scatter_add(call: "Call", x: Bounded, axis: int, index: Bounded, source: Bounded, alpha: Any = 1) -> Bounded:
    places = index.value if call.name.startswith("scatter") else decided(index)
    result = _scattered_sum(lambda base, terms: call.on_arrays(base, axis, places, terms), x, scaled(source, alpha))
    return opened_along(result, index, axis) if call.name.startswith("scatter") else result


# Reductions

def _over(function: Function) -> Function:
    """An empty list of axes means all of them."""
    return lambda call, x, axes=None, keepdim=False, dtype=None: function(x, None if axes == [] else axes, keepdim)


def _logical(function: Function) -> Function:
    return _over(lambda x, axes, keepdim: each.logical(
        lambda array: function(array, axis=reductions.axes_of(axes, array.ndim), keepdims=keepdim), x))


def _variance(call: "Call", x: Bounded, axes: Any = None, correction: Any = 1, keepdim: bool = False) -> Bounded:
    return reductions.variance(x, axes or None, keepdim, 1 if correction is None else correction)


RULES.update({
    "sum": _over(reductions.total), "mean": _over(reductions.mean), "prod": _over(reductions.product_of_all),
    "amax": _over(functools.partial(reductions.extreme, np.max)),
    "amin": _over(functools.partial(reductions.extreme, np.min)),
    "argmax": _over(functools.partial(reductions.index_of_extreme, largest=True)),
    "argmin": _over(functools.partial(reductions.index_of_extreme, largest=False)),
    "any": _logical(np.any), "all": _logical(np.all), "logsumexp": _over(reductions.logsumexp), "var": _variance,
    "std": lambda *args, **options: each.sqrt(_variance(*args, **options)),
    "var_mean": lambda call, x, axes=None, **options: (_variance(call, x, axes, **options),
                                                       reductions.mean(x, axes or None)),
    "linalg_vector_norm": lambda call, x, order=2, axes=None, keepdim=False, dtype=None: reductions.vector_norm(
        x, order, axes or None, keepdim),
    "cumsum": lambda call, x, axis, dtype=None: reductions.running_total(x, axis),
    "cumprod": lambda call, x, axis, dtype=None: reductions.running_product(x, axis),
    "logcumsumexp": lambda call, x, axis: reductions.running_logsumexp(x, axis),
    "_softmax": lambda call, x, axis, widens: reductions.softmax(x, axis),
    "_safe_softmax": lambda call, x, axis, dtype=None: reductions.softmax(x, axis),
    "_log_softmax": lambda call, x, axis, widens: reductions.log_softmax(x, axis),
})


@rule("max", "min")
def _extreme(call: "Call", x: Bounded, axis: Any = None, keepdim: bool = False) -> Any:
    largest = call.name == "max"
    values = reductions.extreme(np.max if largest else np.min, x, axis, keepdim)
    return values if axis is None else (values, reductions.index_of_extreme(x, axis, keepdim, largest))


@rule("sort")
def _sort(call: "Call", x: Bounded, dim: int = -1, descending: bool = False, stable: Any = False) -> Any:
    return reductions.sort(x, dim, descending), reductions.sorting_order(x, dim, descending, bool(stable))


@rule("topk")
def _topk(call: "Call", x: Bounded, k: int, dim: int = -1, largest: bool = True, is_sorted: bool = True) -> Any:
    return tuple(moved(lambda array: array.take(np.arange(k), dim), part) for part in _sort(call, x, dim, largest))


@rule("max_pool2d_with_indices", "max_pool3d_with_indices", "adaptive_max_pool2d", "adaptive_max_pool3d", "cummax",
      "cummin", "median", "kthvalue")
def _choose(call: "Call", x: Bounded, *args: Any) -> Any:
    axis = dict(zip(call.argument_names[1:], args)).get("dim", -1 if call.name == "kthvalue" else None)
    axes = range(-3 if "3d" in call.name else -2, 0) if "pool" in call.name else axis
    values = reductions.selected(lambda array: call.on_arrays(array, *args), x, axes)
    return values, Bounded(np.zeros(values.shape, np.int64), np.inf)  # Ties are not followed, so any index is right.


@rule("avg_pool2d", "avg_pool3d", "_adaptive_avg_pool2d", "_adaptive_avg_pool3d", "col2im")
def _pool(call: "Call", x: Bounded, sizes: list[int], *args: Any) -> Bounded:
    rank = 3 if "3d" in call.name else 2
    window = args[0] if call.name == "col2im" else sizes * (rank // len(sizes))
    if "adaptive" in call.name:
        window = [extent // size + 2 for extent, size in zip(x.shape[-rank:], sizes)]
    return reductions.linear(lambda array: call.on_arrays(array, sizes, *args), [x], math.prod(window) + 5)


@rule("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d")
def _interpolate(call: "Call", x: Bounded, sizes: list[int], *args: Any) -> Bounded:
    result = reductions.linear(lambda array: call.on_arrays(array, sizes, *args), [x], 4 * 2 ** len(sizes))
    # A coordinate is computed in f32, so a weight is off by some roundings of the extent.
    axes = tuple(range(-len(sizes), 0))
    drift = 8 * U * sum(x.shape[-len(sizes):]) * x.size.max(axes, keepdims=True)
    return Bounded(result.value, result.error + drift)


# Products

def _with_bias(call: "Call", bias: Bounded, a: Bounded, b: Bounded, beta: Any = 1, alpha: Any = 1) -> Bounded:
    product = scaled(reductions.matmul(a, b), alpha)
    return product if beta == 0 else add(product, scaled(bias, beta))


RULES.update(dict.fromkeys(("mm", "bmm", "mv", "dot", "vdot", "_int_mm"), lambda call, a, b: reductions.matmul(
    *(x if x.is_float else Bounded(x.value.astype(np.int64), x.error) for x in (a, b)))))
RULES.update(dict.fromkeys(("addmm", "baddbmm", "addmv"), _with_bias))


def _for_each_channel(x: Bounded, rank: int) -> Bounded:
    return reshaped(x, (-1,) + (1,) * (rank - 2))


@rule("convolution")
def _convolution(call: "Call", x: Bounded, weights: Bounded, bias: Optional[Bounded], *args: Any) -> Bounded:
    is_transposed, groups = args[3], args[5]
    filters = weights.value.swapaxes(0, 1) if is_transposed else weights.value
    terms = math.prod(filters.shape[1:]) // (groups if is_transposed else 1)
    alike = reductions.alike_terms(filters.reshape(len(filters), -1).astype(float))
    result = reductions.products(lambda a, b: call.on_arrays(a, b, None, *args), (x, weights), terms, alike)
    return result if bias is None else add(result, _for_each_channel(bias, x.value.ndim))


@rule("_scaled_dot_product_flash_attention_for_cpu")
def _attention(call: "Call", q: Bounded, k: Bounded, v: Bounded, dropout: float = 0, is_causal: bool = False,
               attn_mask: Optional[Bounded] = None, scale: Optional[float] = None) -> Any:
    k, v = (moved(lambda array: array.repeat(q.shape[1] // x.shape[1], 1), x) for x in (k, v))
    scores = scaled(reductions.matmul(q, moved(lambda array: array.swapaxes(-1, -2), k)),
                    q.shape[-1] ** -0.5 if scale is None else scale)
    scores = scores if attn_mask is None else add(scores, attn_mask)
    if is_causal:
        scores = each.where(constant(np.tri(q.shape[-2], k.shape[-2]) > 0), scores, constant(-np.inf))
    # Fused kernels round the probabilities to the type of the values.
    return (reductions.matmul(narrowed(reductions.softmax(scores, -1), call.type_name), v),)


# Norms

def _affine(x: Bounded, weight: Optional[Bounded], bias: Optional[Bounded], by_channel: bool) -> Bounded:
    for operand, step in ((weight, multiply), (bias, add)):
        if operand is not None:
            x = step(x, _for_each_channel(operand, x.value.ndim) if by_channel else operand)
    return x


@rule("native_layer_norm")
def _layer_norm(call: "Call", x: Bounded, shape: list[int], weight: Any, bias: Any, epsilon: float) -> Any:
    result, *statistics = reductions.normalised(x, range(-len(shape), 0), epsilon)
    return (_affine(result, weight, bias, False), *statistics)


@rule("native_group_norm")
def _group_norm(call: "Call", x: Bounded, weight: Any, bias: Any, batch: int, channels: int, area: int, groups: int,
                epsilon: float) -> Any:
    result, *statistics = reductions.normalised(reshaped(x, (batch, groups, -1)), -1, epsilon)
    return (_affine(reshaped(result, x.shape), weight, bias, True), *statistics)


@rule("native_batch_norm")
def _batch_norm(call: "Call", x: Bounded, weight: Any, bias: Any, mean: Any, variance: Any, training: bool,
                momentum: float, epsilon: float) -> Any:
    rank = x.value.ndim
    if training:
        result, *statistics = reductions.normalised(x, [0, *range(2, rank)], epsilon)
        return (_affine(result, weight, bias, True), *statistics)
    factor = each.rsqrt(add(_for_each_channel(real(variance), rank), constant(epsilon)))
    return (_affine(multiply(subtract(x, _for_each_channel(mean, rank)), factor), weight, bias, True),)
