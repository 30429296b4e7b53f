"""An array of exact values, each with the most by which a correct f32 kernel's value may differ from it."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Callable, Iterator, Optional, Sequence, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Result = TypeVar("Result")

U = 2.0 ** -24  # The relative error of one rounding in f32.
F32_MAX = float(np.finfo(np.float32).max)
F32_TINY = 2.0 ** -126  # Devices may flush anything smaller to zero.


@dataclass(frozen=True)
class NarrowType:
    bits: int  # Of the significand, the hidden one included.
    smallest_normal: float
    highest: float
    truncates: bool = False

    @property
    def relative_error(self) -> float:
        return 2.0 ** (self.truncates - self.bits)

    def holds_all_of(self, other: "NarrowType") -> bool:
        return self.bits >= other.bits and self.highest >= other.highest


NARROW_TYPES = {
    "tf32": NarrowType(11, F32_TINY, F32_MAX, truncates=True),
    "f16": NarrowType(11, 2.0 ** -14, 65504.0),
    "bf16": NarrowType(8, F32_TINY, 2.0 ** 128 - 2.0 ** 120),
    "f8e4m3": NarrowType(4, 2.0 ** -6, 448.0),
    "f8e5m2": NarrowType(3, 2.0 ** -14, 57344.0),
}


class Untraceable(Exception):
    """A call through which no bound can be carried. The message names it."""


@dataclass
class Conditions:
    """What holds for one run of a reference, and what the run has met."""

    # The data has infinities and NaNs on purpose. On other data, kernels may give anything where one arises.
    special_values: bool = False
    # The inputs are drawn independently, so rounding errors do not line up.
    random_inputs: bool = True
    # The case has a tolerance, so a call without a rule may run on the values alone.
    has_tolerance: bool = False
    # The type to which a product may round its operands.
    input_rounding: str = "f32"
    # The type to which a product may round computed weights that are never negative, as attention's probabilities are.
    weight_rounding: str = "f32"
    # The result of every step in a narrow type may be rounded to it, as it is when PyTorch runs the reference.
    rounds_each_step: bool = False
    # An input is narrower than f32, so products may run on tensor cores.
    may_truncate_sums: bool = False
    # Floats carry labels. That takes time and memory, so it is done only once a run has met a tie.
    has_labels: bool = False

    # A branch, or a choice of elements, could have gone either way, so no result is known.
    is_undecided: bool = False
    # A maximum was taken over elements of which some were -inf.
    met_mask: bool = False
    # Two equal values with errors were compared. One may be a copy of the other.
    met_tie: bool = False


_running: list[Conditions] = []


def conditions() -> Conditions:
    return _running[-1]


def is_running() -> bool:
    return bool(_running)


@contextmanager
def running(under: Conditions) -> Iterator[None]:
    _running.append(under)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        _running.pop()


def with_ties_decided(prepare: Callable[[], Callable[[], Result]], under: Conditions) -> Result:
    """Runs a reference, and runs it again with labels if it compares values that may be copies of each other.

    `prepare` gives a new function for each run, since a model may change its own state.
    """
    run = prepare()
    with running(replace(under)):
        result = run()
        if not conditions().met_tie:
            return result
    run = prepare()
    with running(replace(under, has_labels=True)):
        return run()


def give_up(call: str) -> None:
    """Returns only if the case has a tolerance. The caller then goes on with the values alone."""
    if not conditions().has_tolerance:
        raise Untraceable(call)


class Bounded:
    """Floats are float64, and integers and booleans keep their types. An error of infinity allows any value.

    `rounding` names a narrow type to which kernels may have rounded the values. `error` leaves that out, since the
    checker allows for the rounding of an output itself, and since a product can bound it more tightly.

    If the values are sums of `terms` terms, `magnitude` is the sum of the terms' absolute values. Kernels may add the
    terms of a later sum among them.

    `labels` tell a copy from a value that is merely equal. Each float that a step computes gets a number of its own,
    and its copies keep that number, so they are equal in any kernel. Negation negates the label. 0 is no label.
    """

    def __init__(self, value: Any, error: Any = None, rounding: Optional[str] = None, terms: int = 1,
                 magnitude: Optional[Array] = None, labels: Optional[Array] = None) -> None:
        self.value: Array = np.asarray(value)
        self.error: Array = np.zeros(self.value.shape) if error is None else np.asarray(error, np.float64)
        if self.error.shape != self.value.shape:
            self.error = np.broadcast_to(self.error, self.value.shape).copy()
        self.rounding = rounding
        self.terms = terms
        self.magnitude = magnitude
        self.labels = None if labels is None else np.asarray(labels)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def is_float(self) -> bool:
        return self.value.dtype.kind == "f"

    @cached_property
    def is_exact(self) -> bool:
        return not self.error.any()

    @cached_property
    def size(self) -> Array:
        return np.asarray(np.abs(self.value))


_labels_used = 0


def labels_to_store(x: Bounded) -> Array:
    """A new array of its labels, in which each element that had none gets an unused one."""
    global _labels_used
    first, _labels_used = _labels_used + 1, _labels_used + x.value.size
    labels = np.arange(first, _labels_used + 1, dtype=np.float64).reshape(x.shape)
    if x.labels is not None:
        np.copyto(labels, x.labels, where=x.labels != 0)
    return labels


def labels_from(function: Callable[..., Any], *operands: Bounded) -> Optional[Array]:
    """Applies a function to the operands' labels, if any has some."""
    if all(x.labels is None for x in operands):
        return None
    return np.asarray(function(*(np.zeros(x.shape) if x.labels is None else x.labels for x in operands)))


def constant(numbers: Any) -> Bounded:
    """Numbers that the reference wrote or computed itself. A kernel has them as f32, perhaps from a step or two."""
    value = np.asarray(numbers)
    if value.dtype.kind in "iub":
        return Bounded(value)
    if value.dtype.kind in "cOSUMm":
        raise Untraceable("complex numbers" if value.dtype.kind == "c" else f"a value of type {type(numbers).__name__}")
    value = value.astype(np.float64)
    nearest = value.astype(np.float32)
    is_finite = np.isfinite(nearest)
    return Bounded(np.where(is_finite, value, nearest), np.where(is_finite & (nearest != value), 2 * U * abs(value), 0))


def rounding_error(x: Bounded, type_name: str) -> Array:
    """The most that rounding to a narrow type changes each element. It holds for any multiple of them too."""
    narrow = NARROW_TYPES[type_name]
    size = x.size + x.error
    error = np.minimum(narrow.relative_error * np.maximum(size, narrow.smallest_normal), size)
    step = np.ldexp(1.0, np.frexp(np.maximum(x.size, narrow.smallest_normal))[1] - narrow.bits)
    steps = x.value / step
    error = np.where((x.error == 0) & (steps == np.rint(steps)), 0, error)
    # Past the type's range, some conversions saturate and others do not.
    return np.where(np.isfinite(x.value), np.where(size > narrow.highest, np.inf, error), 0)


def settled(x: Bounded) -> Bounded:
    """With the rounding to a narrow type included in the error."""
    return x if x.rounding is None else Bounded(x.value, x.error + rounding_error(x, x.rounding), labels=x.labels)


def real(x: Bounded) -> Bounded:
    """As an operand of floating-point arithmetic."""
    if x.is_float:
        return settled(x)
    converted = constant(x.value.astype(np.float64))
    return Bounded(converted.value, converted.error + x.error)


def narrowed(x: Bounded, type_name: str) -> Bounded:
    """Converted to a float type."""
    x = x if x.is_float else real(x)
    if type_name not in NARROW_TYPES:
        return x
    if x.rounding is not None and NARROW_TYPES[type_name].holds_all_of(NARROW_TYPES[x.rounding]):
        return x
    return Bounded(x.value, settled(x).error, type_name)


def checked(value: Any, error: Any, operands: Sequence[Bounded] = (), keeps_infinities: bool = False) -> Bounded:
    """The result of a step, open wherever correct kernels overflow or meet a NaN in different ways.

    `operands` are those that broadcast to the result. Masks pass through a step that `keeps_infinities`.
    """
    result = Bounded(value, error)
    if result.value.size == 0 or (result.size.max() <= F32_MAX and not np.isnan(result.error.max())):
        return result
    is_certain = np.isinf(result.value) & keeps_infinities
    is_certain = is_certain | (~np.isfinite(result.value) & conditions().special_values)
    for operand in operands:
        is_certain = is_certain & (operand.error < np.inf)
    is_open = ~(result.size <= F32_MAX) | np.isnan(result.error)
    return Bounded(result.value, np.where(is_certain, 0, np.where(is_open, np.inf, result.error)))


def moved(move: Callable[..., Any], *operands: Bounded) -> Bounded:
    """For a function that only copies elements, or supplies zeros."""
    if any(operand.is_float for operand in operands):
        operands = tuple(operand if operand.is_float else real(operand) for operand in operands)
    if len({operand.rounding for operand in operands}) > 1:
        operands = tuple(settled(operand) for operand in operands)
    first = operands[0]
    magnitude = np.asarray(move(first.magnitude)) if len(operands) == 1 and first.magnitude is not None else None
    return Bounded(move(*(operand.value for operand in operands)), move(*(operand.error for operand in operands)),
                   first.rounding, 1 if magnitude is None else first.terms, magnitude, labels_from(move, *operands))


def gathered(gather: Callable[..., Any], source: Bounded, indices: Sequence[Bounded]) -> Bounded:
    """For `gather(array, *indices)`. An element is open if its index could have been another."""
    result = moved(lambda array: gather(array, *(index.value for index in indices)), source)
    if all(index.is_exact for index in indices):
        return result
    if any(index.value.dtype == bool and not index.is_exact for index in indices):
        conditions().is_undecided = True
        return result
    places = np.arange(source.value.size).reshape(source.shape)
    others = [index.value if index.is_exact else np.where(index.error > 0, index.value == 0, index.value)
              for index in indices]
    try:
        is_open = np.asarray(gather(places, *others)) != np.asarray(gather(places, *(each.value for each in indices)))
    except (IndexError, RuntimeError):  # The axis has one element, so any other index is out of range.
        return result
    return Bounded(result.value, np.where(is_open, np.inf, result.error), result.rounding, labels=result.labels)


def decided(x: Bounded) -> Array:
    """The values of integers or booleans on which the course of the reference depends."""
    if not x.is_exact:
        conditions().is_undecided = True
    return x.value


def opened_along(result: Bounded, index: Bounded, axis: int) -> Bounded:
    """For the result of a scatter along an axis. A line is open if one of its indices could have been another."""
    if index.is_exact:
        return result
    is_open = (index.error > 0).any(axis, keepdims=True)
    if is_open.shape != result.error.sum(axis, keepdims=True).shape:
        is_open = np.asarray(True)
    return Bounded(result.value, np.where(is_open, np.inf, result.error), result.rounding, labels=result.labels)


def as_output(x: Bounded, type_name: str) -> Bounded:
    """What a kernel's output of that float type is held to, before the checker allows for its rounding."""
    x = Bounded(x.value, x.error) if x.rounding == type_name else real(x)
    if conditions().special_values:
        return x
    return Bounded(x.value, np.where(np.isnan(x.value), np.inf, x.error))
