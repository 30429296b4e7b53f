"""The rules for steps that combine many elements: sums, products, orderings, and what is built from them."""

import math
from typing import Any, Optional, Sequence, Union

import numpy as np

from . import elementwise as each
from .bounded import (F32_MAX, F32_TINY, NARROW_TYPES, U, Array, Bounded, checked, conditions, constant, moved, real,
                      rounding_error, settled)
from .elementwise import Function

Axes = Union[None, int, Sequence[int]]

# Up to this many terms, the bound of a sum is the worst case.
FEW_TERMS = 15


def axes_of(axes: Axes, rank: int) -> tuple[int, ...]:
    listed = range(rank) if axes is None else np.atleast_1d(axes).tolist()
    if any(not -max(rank, 1) <= axis < max(rank, 1) for axis in listed):
        raise ValueError(f"axis {axes} is out of bounds for an array of {rank} dimensions")
    return tuple(axis % rank for axis in listed) if rank else ()


def _lines(x: Bounded, axes: Axes, keepdims: bool) -> Bounded:
    """With the reduced axes joined into a last one."""
    chosen = axes_of(axes, x.value.ndim)
    kept = [1 if axis in chosen else size for axis, size in enumerate(x.shape) if keepdims or axis not in chosen]
    shape = (*kept, math.prod(x.shape[axis] for axis in chosen))
    return moved(lambda array: np.moveaxis(array, chosen, range(-len(chosen), 0)).reshape(shape),
                 Bounded(x.value, x.error, x.rounding))


def _alike_neighbours(lines: Array) -> Array:
    """Whether each term but the first is so close to the one before that a running sum rounds both the same way."""
    last_place = 2 * U * abs(lines).sum(-1, keepdims=True)
    return np.asarray((abs(np.diff(lines)) <= last_place) & (lines[..., 1:] != 0))


def alike_terms(lines: Array) -> int:
    """The most of those in any line along the last axis."""
    return int(_alike_neighbours(lines).sum(-1).max(initial=0)) if lines.shape[-1] > FEW_TERMS else 0


def _sum_error(value: Array, magnitude: Array, terms: Any, alike: Any) -> Any:
    """The error of an f32 sum in any order. Roundings mostly cancel, but those of `alike` terms add up."""
    roundings = np.minimum(each.sum_roundings(terms) + alike, terms + 1)
    # Once a running sum's last place nears the size of the terms, it drifts one way.
    drift = np.minimum(terms * U, 16 * (terms * U) ** 2)
    # No partial sum is larger than that of all the terms of one sign.
    largest = (magnitude + abs(value)) / 2
    error = np.maximum(roundings * U * largest, drift * abs(value)) + np.minimum(magnitude, terms * F32_TINY)
    return np.where(magnitude > F32_MAX, np.inf, error)


def _finished_sum(value: Array, error: Array, is_open: Any, magnitude: Array, terms: Any) -> Bounded:
    result = checked(value, error, [Bounded(is_open, np.where(is_open, np.inf, 0))])
    return Bounded(result.value, result.error, None, max(int(np.max(terms, initial=1)), 1), np.asarray(magnitude))


def total(x: Bounded, axes: Axes = None, keepdims: bool = False) -> Bounded:
    x = _lines(settled(x), axes, keepdims)
    value, carried = np.asarray(x.value.sum(-1)), x.error.sum(-1)
    if not x.is_float:
        return Bounded(value, carried)
    terms = x.shape[-1]
    magnitude = x.size.sum(-1)
    alike = _alike_neighbours(x.value).sum(-1) if terms > FEW_TERMS else 0
    own = _sum_error(value, magnitude, terms, alike)
    if x.is_exact:  # A count is exact in any order.
        own = np.where((terms < 2 ** 24) & ((x.value == 0) | (x.value == 1)).all(-1), 0, own)
    return _finished_sum(value, carried + own, carried == np.inf, magnitude, terms)


def running_total(x: Bounded, axis: int) -> Bounded:
    x = moved(lambda array: np.moveaxis(np.atleast_1d(array), axis, -1), settled(x))
    value, carried = x.value.cumsum(-1), x.error.cumsum(-1)
    result = Bounded(value, carried)
    if x.is_float:
        terms = np.arange(1, x.shape[-1] + 1)
        alike = np.zeros(x.shape)
        alike[..., 1:] = _alike_neighbours(x.value).cumsum(-1)
        magnitude = x.size.cumsum(-1)
        result = _finished_sum(value, carried + _sum_error(value, magnitude, terms, alike), carried == np.inf,
                               magnitude, terms)
    return moved(lambda array: np.moveaxis(array, -1, axis), result)


def count_of(x: Bounded, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes_of(axes, x.value.ndim))


def mean(x: Bounded, axes: Axes = None, keepdims: bool = False) -> Bounded:
    return each.divide(total(real(x), axes, keepdims), constant(count_of(x, axes)))


def variance(x: Bounded, axes: Axes = None, keepdims: bool = False, correction: float = 0) -> Bounded:
    squares = each.square(each.subtract(real(x), mean(x, axes, True)))
    return each.divide(total(squares, axes, keepdims), constant(max(count_of(x, axes) - correction, 0)))


def normalised(x: Bounded, axes: Axes, epsilon: float) -> tuple[Bounded, Bounded, Bounded]:
    """With a mean of 0 and a variance of 1. Then the mean, and the factor."""
    centre = mean(x, axes, True)
    deviations = each.subtract(real(x), centre)
    factor = each.rsqrt(each.add(mean(each.square(deviations), axes, True), constant(epsilon)))
    return each.multiply(deviations, factor), centre, factor


def vector_norm(x: Bounded, order: float, axes: Axes, keepdims: bool) -> Bounded:
    x = each.absolute(real(x))
    if math.isinf(order):
        return extreme(np.max if order > 0 else np.min, x, axes, keepdims)
    if order in (0, 1):
        return total(x if order == 1 else real(each.truth(x)), axes, keepdims)
    return each.power(total(each.power(x, constant(order)), axes, keepdims), constant(1 / order))


def _multiplied(function: Function, x: Bounded) -> Bounded:
    """`function` is a product or a running product along the last axis."""
    if not x.is_float:
        return Bounded(function(x.value), np.where(function(1 + x.error) > 1, np.inf, 0))
    value = np.asarray(function(x.value))
    size = function(x.size + x.error)
    # In some order, the large factors come first, or the small ones.
    growth = function(np.maximum(x.size + x.error, 1))
    underflow = np.where(function(np.minimum(x.size, 1)) < F32_TINY, F32_TINY * growth, 0)
    error = size - abs(value) + size * (function(np.full(x.shape, 1 + U)) - 1) + underflow
    return checked(value, np.where(growth > F32_MAX, np.inf, error))


def product_of_all(x: Bounded, axes: Axes = None, keepdims: bool = False) -> Bounded:
    return _multiplied(lambda array: array.prod(-1), _lines(settled(x), axes, keepdims))


def running_product(x: Bounded, axis: int) -> Bounded:
    return _multiplied(lambda array: np.atleast_1d(array).cumprod(axis), settled(x))


def _note_masks(x: Bounded) -> None:
    if x.is_float and not conditions().met_mask and x.value.size and np.fmin.reduce(x.value, None) == -np.inf:
        conditions().met_mask = True


def selected(function: Function, x: Bounded, axes: Axes) -> Bounded:
    """For a function that picks each result by its rank among elements along the axes, as max, sort and median do.

    A result is a copy of the picked element, unless another along those axes is near enough to take its place.
    """
    result = each.ordered(function, x)
    if x.labels is None or x.value.size == 0:
        return result
    lines = _lines(settled(x), axes, False)
    order = sorting_order(lines, -1)
    places = _lines(Bounded(np.arange(x.value.size).reshape(x.shape)), axes, False).value
    places = np.take_along_axis(places, order.value, -1).ravel()
    ranks = np.empty(x.value.size)
    ranks[places] = np.arange(x.value.size)
    # Given the ranks in place of the values, the function tells which elements it picks.
    picked = np.asarray(function(ranks.reshape(x.shape)))
    rank = np.clip(picked, 0, x.value.size - 1).astype(np.int64)
    is_copy = (rank == picked) & (order.error.ravel()[rank] == 0) & (x.value.ravel()[places[rank]] == result.value)
    result.labels = np.where(is_copy, x.labels.ravel()[places[rank]], 0)
    return result


def extreme(function: Function, x: Bounded, axes: Axes = None, keepdims: bool = False) -> Bounded:
    """`function` is np.max, np.min or the like."""
    _note_masks(x)
    return selected(lambda array: function(array, axis=axes_of(axes, array.ndim), keepdims=keepdims), x, axes)


def index_of_extreme(x: Bounded, axis: Optional[int], keepdims: bool, largest: bool) -> Bounded:
    """Any index from which the extreme could have come is right. Among equal integers it is the first."""
    x = _lines(settled(x), axis, keepdims)
    index = np.asarray(x.value.argmax(-1) if largest else x.value.argmin(-1))
    if not x.is_float and x.is_exact:
        return Bounded(index)
    signed = x.value * (1.0 if largest else -1.0)
    floor = np.fmax.reduce(signed - x.error, -1, keepdims=True)
    is_candidate = ~(signed + x.error < floor)
    return Bounded(index, (abs(np.arange(x.shape[-1]) - index[..., None]) * is_candidate).max(-1))


def sort(x: Bounded, axis: int, descending: bool = False) -> Bounded:
    return selected(lambda array: np.flip(np.sort(array, axis), axis) if descending else np.sort(array, axis), x, axis)


def sorting_order(x: Bounded, axis: int, descending: bool = False, stable: bool = False) -> Bounded:
    """An index is open if its element could change places with another."""
    x = moved(lambda array: np.moveaxis(array, axis, -1), settled(x))
    last = x.shape[-1] - 1
    order = last - x.value[..., ::-1].argsort(-1, "stable")[..., ::-1] if descending else x.value.argsort(-1, "stable")
    value = np.take_along_axis(x.value, order, -1) * (-1.0 if descending else 1.0)
    error = np.take_along_axis(x.error, order, -1)
    highest_before = np.maximum.accumulate(value + error, -1)[..., :-1]
    lowest_after = np.minimum.accumulate((value - error)[..., ::-1], -1)[..., ::-1][..., 1:]
    overlaps = ~(highest_before < lowest_after) & (not (stable and x.is_exact))
    is_open = np.zeros(x.shape, bool)
    is_open[..., 1:] |= overlaps
    is_open[..., :-1] |= overlaps
    return moved(lambda array: np.moveaxis(array, -1, axis), Bounded(order, is_open * float(last)))


def _shifted_exponentials(x: Bounded, axes: Axes) -> tuple[Bounded, Bounded, Bounded, Bounded]:
    """The largest value, the differences from it, their exponentials and the sum of those."""
    x = real(x)
    _note_masks(x)
    # The results do not depend on the shift, so its own error does not count.
    largest = Bounded(x.value.max(axes_of(axes, x.value.ndim), keepdims=True, initial=-np.inf))
    differences = x.value - largest.value
    shifted = checked(differences, x.error + U * abs(differences), (x,), keeps_infinities=True)
    terms = each.exp(shifted)
    summed = total(terms, axes, True)
    # A kernel may rescale its sum as it meets larger values.
    rescaling = U * summed.value * (8 + 7 * np.log(np.maximum(summed.value, 1)))
    return largest, shifted, terms, Bounded(summed.value, summed.error + rescaling)


def softmax(x: Bounded, axes: Axes) -> Bounded:
    _, _, terms, summed = _shifted_exponentials(x, axes)
    return each.divide(terms, summed)


def log_softmax(x: Bounded, axes: Axes) -> Bounded:
    _, shifted, _, summed = _shifted_exponentials(x, axes)
    return each.subtract(shifted, each.log(summed))


def logsumexp(x: Bounded, axes: Axes, keepdims: bool) -> Bounded:
    largest, _, _, summed = _shifted_exponentials(x, axes)
    result = each.add(largest, each.log(summed))
    return result if keepdims else moved(lambda array: array.squeeze(axes_of(axes, x.value.ndim)), result)


def running_logsumexp(x: Bounded, axis: int) -> Bounded:
    result = each.ordered(lambda array: np.logaddexp.accumulate(array, axis), real(x))
    # Each step of the scan may round the running result.
    steps = np.ones(x.shape).cumsum(axis)
    return checked(result.value, result.error + U * (steps + 8) * (4 + np.maximum.accumulate(result.size, axis)))


def linear(function: Function, operands: Sequence[Bounded], terms: Any) -> Bounded:
    """For a function whose results are sums of its operands' elements with positive weights, as in pooling."""
    if not any(x.is_float for x in operands):
        return moved(function, *operands)
    operands = [real(x) for x in operands]
    value = np.asarray(function(*(x.value for x in operands)))
    magnitude = np.asarray(function(*(x.size for x in operands)))
    carried = np.asarray(function(*(x.error for x in operands)))
    return _finished_sum(value, carried + _sum_error(value, magnitude, terms, terms), carried == np.inf, magnitude,
                         terms)


def _operand_rounding(x: Bounded) -> tuple[Array, float]:
    """The most that roundings to narrow types change a product's operand, and the largest relative change."""
    error, relative = np.zeros(x.shape), 0.0
    declared = conditions().input_rounding
    are_weights = conditions().weight_rounding != "f32" and not x.is_exact and not (x.value < 0).any()
    for name in {x.rounding, declared, conditions().weight_rounding if are_weights else None}:
        if name is not None and name in NARROW_TYPES:
            error = error + rounding_error(x, name)
            relative += NARROW_TYPES[name].relative_error
    if declared == "q8_0":
        error = error + x.size.max(initial=0) / 254 + 2.0 ** -11 * x.size
    return error, relative if error.any() else 0.0


def products(function: Function, operands: Sequence[Bounded], terms: int, alike: int) -> Bounded:
    """For a function whose results are sums of `terms` products, each of one element of every operand.

    That covers matrix products, einsum and convolutions. At most `alike` terms of a sum are nearly equal.
    """
    if not any(x.is_float for x in operands):
        value = np.asarray(function(*(x.value for x in operands)))
        return Bounded(value, None if all(x.is_exact for x in operands) else np.inf)
    operands = [x if x.is_float else real(x) for x in operands]
    value = np.asarray(function(*(x.value for x in operands)))
    sizes = [x.size if x.is_exact else x.size + x.error for x in operands]
    magnitude = reach = np.asarray(function(*(x.size for x in operands)))
    if not all(x.is_exact for x in operands):
        reach = np.asarray(function(*sizes))
    error = _sum_error(value, reach, terms + len(operands) - 2, alike)
    if conditions().may_truncate_sums:
        # Tensor cores cut each term off near the running sum's last place, and those errors do not cancel.
        error = np.maximum(error, terms * U / 2 * abs(value))
    error = error + abs(reach - magnitude)
    if {conditions().input_rounding, conditions().weight_rounding} != {"f32"} or any(x.rounding for x in operands):
        for index, x in enumerate(operands):
            change, relative = _operand_rounding(x)
            if not change.any():
                continue
            factors = [*sizes[:index], change, *sizes[index + 1:]]
            worst = np.asarray(function(*factors))
            if conditions().random_inputs and terms > FEW_TERMS and conditions().input_rounding != "tf32":
                # Independent roundings stay within seven deviations. Nearly equal elements are rounded alike.
                deviations = np.sqrt(abs(np.asarray(function(*(factor * factor for factor in factors)))))
                worst = np.minimum(worst, 4 * deviations + relative * abs(value) + worst * alike / terms)
            error = error + worst
            sizes[index] = sizes[index] + change
    is_open = not all(x.is_exact or x.error.max() < np.inf for x in operands)
    return _finished_sum(value, error, is_open & ~np.isfinite(reach), magnitude, terms)


def matmul(a: Bounded, b: Bounded) -> Bounded:
    terms = a.shape[-1] if a.shape else 1
    # Terms are alike only where both factors are. The smaller operand mostly settles that.
    lines = sorted([a.value, np.swapaxes(b.value, -1, -2) if b.value.ndim > 1 else b.value], key=np.size)
    alike = alike_terms(lines[0].astype(np.float64, copy=False)) if a.shape and b.shape else 0
    if alike * alike > terms:
        alike = min(alike, alike_terms(lines[1].astype(np.float64, copy=False)))
    return products(np.matmul, (a, b), terms, alike)


def einsum(subscripts: str, operands: Sequence[Bounded]) -> Bounded:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "".join(letter for letter in inputs if inputs.count(letter) == 1)
    extents: dict[str, int] = {}
    alike = []
    for letters, x in zip(inputs.split(","), operands):
        before, _, after = letters.partition("...")
        places = [*enumerate(before), *enumerate(after, x.value.ndim - len(after))]
        summed = [(axis, letter) for axis, letter in places if letter not in output and axis < x.value.ndim]
        extents.update({letter: max(x.shape[axis], extents.get(letter, 0)) for axis, letter in summed})
        lines = _lines(Bounded(x.value.astype(np.float64, copy=False)), [axis for axis, _ in summed], False).value
        alike.append((alike_terms(lines) + 1) / lines.shape[-1] if lines.shape[-1] > FEW_TERMS else 1)
    terms = math.prod(extents.values())
    return products(lambda *arrays: np.einsum(subscripts, *arrays, optimize=arrays[0].size > 1000), operands, terms,
                    int(terms * min(alike)))
