"""NumPy's functions in terms of the rules."""

import functools
import math
from typing import Any, Callable, Optional, Sequence

import numpy as np

from . import elementwise as each
from . import reductions
from .bounded import (F32_MAX, NARROW_TYPES, U, Bounded, Untraceable, constant, decided, gathered, give_up, moved,
                      opened_along, real, settled)
from .elementwise import Function
from .numpy_array import Traced, computed, content_of, float_name, holds_traced, traced, type_among

# These only copy the elements of their first argument, or supply zeros.
MOVES = set("""array_split broadcast_to copy delete diag diagflat diagonal dsplit expand_dims flip fliplr flipud hsplit
    matrix_transpose moveaxis permute_dims ravel repeat reshape resize roll rollaxis rot90 sliding_window_view split
    squeeze swapaxes tile transpose tril triu unstack vsplit atleast_1d atleast_2d atleast_3d real""".split())
JOINS = {"concatenate", "concat", "stack", "vstack", "hstack", "dstack", "column_stack"}
# These do no arithmetic, so they are right on any values that are exact.
SELECTIONS = {"argwhere", "array_equal", "digitize", "flatnonzero", "isin", "lexsort", "searchsorted", "unique"}


def _plain(item: Any) -> Any:
    """For an argument that decides shapes or places."""
    if isinstance(item, (list, tuple)):
        return type(item)(map(_plain, item))
    return decided(settled(item.content)) if isinstance(item, Traced) else item


def _wrapped(result: Any) -> Any:
    if isinstance(result, (list, tuple)):
        return tuple(map(_wrapped, result))
    return traced(result) if isinstance(result, (np.ndarray, np.generic)) and result.dtype.kind != "c" else result


def without_rule(call: str, function: Function, arguments: Sequence[Any], options: dict[str, Any],
                 exact_floats_will_do: bool = False) -> Any:
    def plain(item: Any) -> Any:
        if isinstance(item, (list, tuple)):
            return type(item)(map(plain, item))
        if not isinstance(item, Traced):
            return item
        if item.is_float and not (exact_floats_will_do and settled(item.content).is_exact):
            give_up(call)
        return item.content.value if item.is_float else decided(item.content)

    return _wrapped(function(*map(plain, arguments), **{name: plain(item) for name, item in options.items()}))


def move(function: Function, source: Any, *arguments: Any, **options: Any) -> Any:
    source = traced(source)
    arguments, options = _plain(arguments), {name: _plain(item) for name, item in options.items()}
    content = source.content
    values = function(content.value, *arguments, **options)
    if isinstance(values, (list, tuple)):
        errors = function(content.error, *arguments, **options)
        labels = [None] * len(values) if content.labels is None else function(content.labels, *arguments, **options)
        return [source.rearranged(Bounded(value, error, content.rounding, labels=own))
                for value, error, own in zip(values, errors, labels)]
    return source.rearranged(moved(lambda array: function(array, *arguments, **options), content))


def join(function: Function, parts: Sequence[Any], *arguments: Any, dtype: Any = None, **options: Any) -> Traced:
    parts = list(parts)
    joined = moved(lambda *arrays: function(arrays, *arguments, **options), *map(content_of, parts))
    return as_type(computed(joined, *parts), dtype)


def as_type(array: Traced, dtype: Any) -> Traced:
    return array if dtype is None else array.astype(dtype)


def _reduction(rule: Callable[[Bounded, Any, bool], Bounded], takes_dtype: bool = True) -> Function:
    def reduce(x: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Traced:
        x = traced(x) if dtype is None else traced(x).astype(dtype)
        result = computed(rule(x.content, axis, keepdims), x)
        return result if dtype is None or x.is_float else result.astype(dtype)

    if takes_dtype:
        return reduce
    return lambda x, axis=None, out=None, keepdims=False: reduce(x, axis, None, out, keepdims)


def _extreme(function: Function, pair: Function) -> Function:
    def reduce(x: Any, axis: Any = None, out: None = None, keepdims: bool = False, initial: Any = None) -> Traced:
        if initial is None:
            return computed(reductions.extreme(function, content_of(x), axis, keepdims), x)
        some = reductions.extreme(functools.partial(function, initial=_plain(initial)), content_of(x), axis, keepdims)
        return computed(pair(some, content_of(initial)), x)

    return reduce


def _scan(rule: Callable[[Bounded, int], Bounded]) -> Function:
    def scan(x: Any, axis: Optional[int] = None, dtype: Any = None) -> Traced:
        x = as_type(traced(np.ravel(x) if axis is None else x), dtype)
        result = computed(rule(x.content, axis or 0), x)
        return result if dtype is None or x.is_float else result.astype(dtype)

    return scan


def _running_extreme(ufunc: Any) -> Function:
    return _scan(lambda x, axis: reductions.selected(lambda array: ufunc.accumulate(array, axis), x, axis))


def _variance(x: Any, axis: Any = None, dtype: Any = None, out: None = None, ddof: int = 0,
              keepdims: bool = False) -> Traced:
    x = as_type(traced(x), dtype)
    return computed(reductions.variance(x.content, axis, keepdims, ddof), x)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Traced:
    if ord not in (None, "fro") and len(reductions.axes_of(axis, np.ndim(x))) > 1:
        raise Untraceable(f"the matrix norm {ord}")
    return computed(reductions.vector_norm(content_of(x), 2 if ord in (None, "fro") else ord, axis, keepdims), x)


def _einsum(subscripts: Any, *operands: Any, optimize: Any = None, dtype: Any = None) -> Traced:
    if not isinstance(subscripts, str):
        raise Untraceable("numpy.einsum with lists of axes")
    return as_type(computed(reductions.einsum(subscripts, [content_of(x) for x in operands]), *operands), dtype)


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Traced:
    a, b = traced(a), traced(b)
    left, right = (list(range(-axes, 0)), list(range(axes))) if isinstance(axes, int) else \
        ([int(axis) for axis in np.atleast_1d(side)] for side in axes)
    a, b = np.moveaxis(a, left, range(-len(left), 0)), np.moveaxis(b, right, range(len(right)))
    rows, columns = a.shape[:a.ndim - len(left)], b.shape[len(right):]
    product: Traced = (a.reshape(math.prod(rows), -1) @ b.reshape(-1, math.prod(columns))).reshape(rows + columns)
    return product


def _dot(a: Any, b: Any) -> Any:
    return np.multiply(a, b) if 0 in (np.ndim(a), np.ndim(b)) else _tensordot(a, b, (-1, -2 if np.ndim(b) > 1 else 0))


def _sliding_product(function: Function) -> Function:
    def slide(a: Any, v: Any, mode: str = "full" if function is np.convolve else "valid") -> Traced:
        operands = [content_of(a), content_of(v)]
        alike = min(reductions.alike_terms(x.value.astype(float)) for x in operands)
        return computed(reductions.products(lambda x, y: function(x, y, mode), operands,
                                            min(x.value.size for x in operands), alike), a, v)

    return slide


def _pad(x: Any, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise Untraceable(f"numpy.pad with the mode {mode}")
    pad: Function = np.pad
    if mode != "constant":
        return move(pad, x, pad_width, mode)
    content = content_of(x)
    border = constant(_plain(constant_values))
    return computed(Bounded(pad(content.value, _plain(pad_width), constant_values=border.value),
                            pad(content.error, _plain(pad_width), constant_values=border.error), content.rounding), x)


def _take(function: Function) -> Function:
    def take(x: Any, indices: Any, *arguments: Any, **options: Any) -> Traced:
        return computed(gathered(lambda array, index: function(array, index, *arguments, **options), content_of(x),
                                 [content_of(indices)]), x)

    return take


def _put_along_axis(x: Traced, indices: Any, values: Any, axis: int) -> None:
    index = content_of(indices)

    def put(array: Any, source: Any) -> Any:
        array = array.copy()
        np.put_along_axis(array, index.value, source, axis)
        return array

    x.overwrite(opened_along(moved(put, x.content, content_of(values)), index, axis))


def apply_at(ufunc: Any, x: Traced, indices: Any, values: Any) -> None:
    def applied(array: Any, source: Any) -> Any:
        array = array.copy()
        ufunc.at(array, _plain(indices), source)
        return array

    operands = [x.content, content_of(values)]
    x.overwrite(reductions.linear(applied, operands, applied(np.ones(x.shape), 1.0)) if ufunc is np.add else
                each.ordered(applied, *operands))


def reduce_segments(ufunc: Any, x: Any, starts: Any, axis: int = 0) -> Traced:
    def reduced(array: Any) -> Any:
        return ufunc.reduceat(array, _plain(starts), axis)

    return computed(reductions.linear(reduced, [content_of(x)], reduced(np.ones(np.shape(x)))) if ufunc is np.add else
                    reductions.selected(reduced, content_of(x), axis), x)


def _average(x: Any, axis: Any = None, weights: Any = None, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(x, axis, keepdims=keepdims)
    if np.shape(weights) != np.shape(x):
        weights = np.moveaxis(np.reshape(weights, (1,) * (np.ndim(x) - 1) + (-1,)), -1, axis)
    return np.sum(x * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


def _select(conditions: Sequence[Any], choices: Sequence[Any], default: Any = 0) -> Any:
    return _where(conditions[0], choices[0], _select(conditions[1:], choices[1:], default)) if conditions else default


def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Traced:
    counts = np.bincount(_plain(x), minlength=_plain(minlength))
    if weights is None:
        return traced(counts)
    return computed(reductions.linear(lambda array: np.bincount(_plain(x), array, len(counts)),
                                      [real(content_of(weights))], counts), weights)


def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(condition)
    return computed(each.where(content_of(condition), *operands_of(choices)), *choices)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _round(x: Any, decimals: int = 0) -> Any:
    return np.rint(x) if decimals == 0 else np.rint(x * 10.0 ** decimals) / 10.0 ** decimals


def _sort(x: Any, axis: Optional[int] = -1, kind: Any = None, stable: Any = None) -> Traced:
    return computed(reductions.sort(content_of(np.ravel(x) if axis is None else x), -1 if axis is None else axis), x)


def _argsort(x: Any, axis: Optional[int] = -1, kind: Any = None, stable: bool = False) -> Traced:
    x, axis = (np.ravel(x), -1) if axis is None else (x, axis)
    return computed(reductions.sorting_order(content_of(x), axis, stable=stable or kind in ("stable", "mergesort")))


def _median(x: Any, axis: Any = None, keepdims: bool = False) -> Traced:
    middle = reductions.extreme(np.median, real(content_of(x)), axis, keepdims)
    error = middle.error + 2 * U * middle.size  # Two may be averaged.
    return computed(Bounded(middle.value, error, labels=middle.labels), x)


def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    x = np.moveaxis(x, axis, -1)
    for _ in range(n):
        x = x[..., 1:] - x[..., :-1]
    return np.moveaxis(x, -1, axis)


def _nan_to_num(x: Any, copy: bool = True, nan: float = 0, posinf: Any = None, neginf: Any = None) -> Traced:
    name = type_among(x)
    highest = NARROW_TYPES[name].highest if name in NARROW_TYPES else F32_MAX
    return computed(each.nan_to_num(content_of(x), nan, highest if posinf is None else posinf,
                                    -highest if neginf is None else neginf), x)


def _filled_like(number: Any) -> Function:
    return lambda x, dtype=None, shape=None: filled(np.shape(x) if shape is None else shape, number,
                                                    traced(x).dtype if dtype is None else dtype)


def filled(shape: Any, number: Any, dtype: Any) -> Traced:
    name = float_name(traced(number).dtype if dtype is None else dtype)
    array = Traced(Bounded(np.zeros(_plain(shape), float if name else dtype or traced(number).dtype)), name or "f32")
    if holds_traced(number) or np.any(number):
        array[...] = number
    return array


def _index_of(largest: bool) -> Function:
    return lambda x, axis=None, out=None, keepdims=False: computed(
        reductions.index_of_extreme(content_of(x), axis, keepdims, largest))


def _logical(function: Function) -> Function:
    return _reduction(lambda x, axis, keepdims: each.logical(lambda a: function(a, axis=axis, keepdims=keepdims), x),
                      takes_dtype=False)


FUNCTIONS: dict[str, Function] = {
    "shape": lambda x: x.shape, "ndim": lambda x: x.ndim,
    "size": lambda x, axis=None: x.size if axis is None else x.shape[axis],
    "result_type": lambda *items: np.result_type(*(x.dtype if isinstance(x, Traced) else x for x in items)),
    "astype": Traced.astype, "copyto": lambda x, source: x.__setitem__(..., source),
    "sum": _reduction(reductions.total), "mean": _reduction(reductions.mean),
    "prod": _reduction(reductions.product_of_all), "var": _variance,
    "std": lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)),
    "average": _average, "select": _select,
    "ptp": lambda x, axis=None, keepdims=False: x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims),
    "polyval": lambda factors, x: functools.reduce(lambda total, factor: total * x + factor, factors),
    "meshgrid": lambda *lines, **options: [
        traced(line)[places] for line, places in zip(lines, np.meshgrid(*(range(len(x)) for x in lines), **options))],
    "max": _extreme(np.max, each.maximum), "amax": _extreme(np.max, each.maximum),
    "min": _extreme(np.min, each.minimum), "amin": _extreme(np.min, each.minimum), "median": _median,
    "argmax": _index_of(True), "argmin": _index_of(False), "any": _logical(np.any), "all": _logical(np.all),
    "count_nonzero": lambda x, axis=None, keepdims=False: np.sum(x != 0, axis, keepdims=keepdims),
    "nonzero": lambda x: _wrapped(np.nonzero(decided(each.truth(content_of(x))))),
    "cumsum": _scan(reductions.running_total), "cumprod": _scan(reductions.running_product), "diff": _diff,
    "norm": _norm, "trace": lambda x, *arguments, **options: np.diagonal(x, *arguments, **options).sum(-1),
    "einsum": _einsum, "tensordot": _tensordot, "dot": _dot, "inner": lambda a, b: _tensordot(a, b, (-1, -1)),
    "vdot": lambda a, b: np.ravel(a) @ np.ravel(b), "outer": lambda a, b: np.ravel(a)[:, None] * np.ravel(b),
    "convolve": _sliding_product(np.convolve), "correlate": _sliding_product(np.correlate),
    "pad": _pad, "take": _take(np.take), "take_along_axis": _take(np.take_along_axis),
    "put_along_axis": _put_along_axis, "bincount": _bincount,
    "append": lambda a, b, axis=None: join(np.concatenate, (a, b), axis),
    "broadcast_arrays": lambda *arrays: [np.broadcast_to(x, np.broadcast_shapes(*map(np.shape, arrays)))
                                         for x in arrays],
    "where": _where, "clip": _clip, "round": _round, "around": _round, "round_": _round, "nan_to_num": _nan_to_num,
    "isneginf": lambda x: np.isinf(x) & (x < 0), "isposinf": lambda x: np.isinf(x) & (x > 0),
    "sort": _sort, "argsort": _argsort, "partition": lambda x, kth, axis=-1: _sort(x, axis),
    "argpartition": lambda x, kth, axis=-1: _argsort(x, axis),
    "zeros_like": _filled_like(0), "empty_like": _filled_like(0), "ones_like": _filled_like(1),
    "full_like": lambda x, fill_value, **options: _filled_like(fill_value)(x, **options),
}

UFUNCS: dict[str, Function] = {**each.RULES, "matmul": reductions.matmul}

UFUNC_METHODS: dict[tuple[str, str], Function] = {
    **{(name, "reduce"): FUNCTIONS[function] for name, function in [
        ("add", "sum"), ("multiply", "prod"), ("maximum", "max"), ("minimum", "min"), ("logical_or", "any"),
        ("logical_and", "all")]},
    ("logaddexp", "reduce"): _reduction(reductions.logsumexp),
    ("logaddexp", "accumulate"): _scan(reductions.running_logsumexp),
    ("add", "accumulate"): FUNCTIONS["cumsum"], ("multiply", "accumulate"): FUNCTIONS["cumprod"],
    ("maximum", "accumulate"): _running_extreme(np.maximum), ("minimum", "accumulate"): _running_extreme(np.minimum),
}


def operands_of(items: Sequence[Any]) -> list[Bounded]:
    """A Python integer takes the type of an array of integers if it fits, as it does in NumPy 2."""
    contents = {id(item): content_of(item) for item in items}
    types = [contents[id(item)].value.dtype for item in items if type(item) is not int]
    for item in items:
        if type(item) is int and types and types[0].kind in "iu" and \
                np.iinfo(types[0]).min <= item <= np.iinfo(types[0]).max:
            contents[id(item)] = Bounded(np.asarray(item, types[0]))
    return [contents[id(item)] for item in items]
