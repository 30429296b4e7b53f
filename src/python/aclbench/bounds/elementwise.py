"""The rules for steps that take one element of each operand. The limits for functions are OpenCL's."""

import math
from typing import Any, Callable, Optional

import numpy as np

from .bounded import F32_TINY, U, Array, Bounded, checked, conditions, constant, labels_from, narrowed, real, settled

DIVISION = 5 * U
ROOT = 6 * U
EXP_FLOOR = 2.0 ** -120  # Libraries' exp gives 0, or a constant, for results around the smallest normal f32.

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

Function = Callable[..., Any]


def sum_roundings(terms: Any) -> Any:
    """The error of a sum in any order, in roundings of the sum of its terms' absolute values."""
    return np.minimum(terms + 1, 4 * np.sqrt(terms + 1)) if conditions().random_inputs else terms + 1


def whole(function: Function, *operands: Bounded) -> Bounded:
    """A step on integers or booleans, which is open where an operand is in doubt."""
    doubt = sum(operand.error for operand in operands if not operand.is_exact)
    return Bounded(function(*(operand.value for operand in operands)), np.where(np.greater(doubt, 0), np.inf, 0))


def _is_position(value: Array) -> Array:
    """Whole numbers and halves from exact operands are exact, so that positions computed as floats stay certain."""
    doubled = 2 * value
    return np.asarray((doubled == np.rint(doubled)) & (abs(value) < 2 ** 23))


def _is_power_of_two(x: Bounded) -> bool:
    return x.value.size == 1 and x.is_exact and abs(math.frexp(x.value.item())[0]) == 0.5


def _underflow(size: Array) -> Any:
    return np.minimum(size, F32_TINY)


def negative(x: Bounded) -> Bounded:
    return Bounded(-x.value, x.error.copy(), x.rounding, x.terms, x.magnitude, labels_from(np.negative, x))


def absolute(x: Bounded) -> Bounded:
    labels = labels_from(lambda own: np.where(x.size > settled(x).error, own * np.sign(x.value), 0), x)
    return Bounded(x.size.copy(), x.error.copy(), x.rounding, labels=labels)


def add(a: Bounded, b: Bounded) -> Bounded:
    if not a.is_float and not b.is_float:
        return Bounded(a.value + b.value, a.error + b.error)
    a, b = real(a), real(b)
    value = np.asarray(a.value + b.value)
    magnitudes = [x.size if x.magnitude is None else x.magnitude for x in (a, b)]
    magnitude = np.asarray(magnitudes[0] + magnitudes[1])
    terms = a.terms + b.terms
    if terms > 2:
        # The operands' errors already cover the orders of their own terms.
        own = np.minimum(sum_roundings(terms), terms - 1) * magnitude
        for x, part in zip((a, b), magnitudes):
            own -= np.minimum(sum_roundings(x.terms), x.terms - 1) * part * (x.terms > 2)
        own = np.maximum(own, abs(value))
    elif a.is_exact and b.is_exact:
        own = np.where(_is_position(value), 0, abs(value))
    else:
        own = magnitude
    result = checked(value, a.error + b.error + U * own, (a, b), keeps_infinities=True)
    return Bounded(result.value, result.error, None, terms, magnitude)


def subtract(a: Bounded, b: Bounded) -> Bounded:
    if not a.is_float and not b.is_float:
        return Bounded(a.value - b.value, a.error + b.error)
    return add(a, negative(real(b)))


def _error_as_factor(x: Bounded) -> Any:
    """A kernel may multiply each term of a sum, as it does when it folds a norm into a scale and a shift."""
    return x.error if x.magnitude is None else x.error + 2 * U * x.magnitude


def multiply(a: Bounded, b: Bounded) -> Bounded:
    if not a.is_float and not b.is_float:
        return Bounded(a.value * b.value, np.nan_to_num(a.error * (b.size + b.error) + b.error * a.size, nan=np.inf,
                                                        posinf=np.inf))
    if a is b:
        return square(a)
    a, b = real(a), real(b)
    value = np.asarray(a.value * b.value)
    size = abs(value)
    error: Any = 0 if _is_power_of_two(a) or _is_power_of_two(b) else U * size
    if a.is_exact and b.is_exact and a.magnitude is None and b.magnitude is None:
        error = np.where(_is_position(value), 0, error)
    if not a.is_exact or a.magnitude is not None:
        error = error + _error_as_factor(a) * (b.size if b.is_exact else b.size + b.error)
    if not b.is_exact or b.magnitude is not None:
        error = error + _error_as_factor(b) * a.size
    is_scaling = a.value.ndim == 0 or b.value.ndim == 0
    return checked(value, error + np.where(size < F32_TINY, size, 0), (a, b), is_scaling)


def square(x: Bounded) -> Bounded:
    if not x.is_float:
        return multiply(x, Bounded(x.value, x.error))
    x = real(x)
    value = np.asarray(x.value * x.value)
    return checked(value, x.error * (2 * x.size + x.error) + U * value + _underflow(value), (x,))


def divide(a: Bounded, b: Bounded) -> Bounded:
    a, b = real(a), real(b)
    if _is_power_of_two(b):
        return multiply(a, Bounded(1 / b.value))
    value = np.asarray(a.value / b.value)
    size = abs(value)
    least = np.maximum(b.size - b.error, 0)
    error = (_error_as_factor(a) + size * b.error) / least + DIVISION * size + _underflow(size)
    if b.size.max(initial=0) > 2.0 ** 126:  # The reciprocal is subnormal, and quick divisions then give 0.
        error = np.where(b.size > 2.0 ** 126, error + size, error)
    return checked(value, error, (a, b), keeps_infinities=b.value.ndim == 0)


def reciprocal(x: Bounded) -> Bounded:
    return divide(constant(1.0), x)


def spread(function: Function, x: Bounded, value: Array, lowest: float = -np.inf) -> Any:
    """How far a monotonic function's value can move, for an argument that is at least `lowest` in any kernel."""
    if x.is_exact:
        return 0
    low = x.value - x.error
    ends = [function(end) for end in (low if lowest == -np.inf else np.maximum(low, lowest), x.value + x.error)]
    moves = [np.where(end == value, 0, abs(end - value)) for end in ends]
    return np.maximum(*moves)


def monotonic(function: Function, x: Bounded, relative: Any, floor: Any = 0, lowest: float = -np.inf) -> Bounded:
    """A kernel's function may be off by `relative` times its result, plus `floor`."""
    x = real(x)
    value = np.asarray(function(x.value), np.float64)
    return checked(value, spread(function, x, value, lowest) + relative * abs(value) + floor, (x,))


def exp_error(argument: Array) -> Any:
    """Three units in the last place, and the roundings of an argument that is first scaled to base 2."""
    return (6 + 2 * np.minimum(abs(argument), 1000)) * U


def exp(x: Bounded) -> Bounded:
    return monotonic(np.exp, x, exp_error(x.value), EXP_FLOOR)


def exp2(x: Bounded) -> Bounded:
    return monotonic(np.exp2, x, exp_error(x.value), EXP_FLOOR)


def expm1(x: Bounded) -> Bounded:
    # A kernel may compute exp(x) - 1, which keeps the whole error of exp(x).
    return monotonic(np.expm1, x, 6 * U, np.exp(x.value) * exp_error(x.value))


def log(x: Bounded) -> Bounded:
    return monotonic(np.log, x, 8 * U)


def sqrt(x: Bounded) -> Bounded:
    return monotonic(np.sqrt, x, ROOT, lowest=0)


def rsqrt(x: Bounded) -> Bounded:
    return monotonic(lambda value: 1 / np.sqrt(value), x, ROOT + DIVISION)


def tanh(x: Bounded) -> Bounded:
    # Near 0, (e^2x - 1) / (e^2x + 1) cancels.
    return monotonic(np.tanh, x, 10 * U, 6 * U)


def sigmoid(x: Bounded) -> Bounded:
    # The constant term admits 0.5 + 0.5 tanh(x / 2), whose error is absolute.
    x = real(x)
    return monotonic(lambda value: 1 / (1 + np.exp(-value)), x,
                     DIVISION + U + exp_error(x.value) / (1 + np.exp(x.value)), 4 * U)


def erf(x: Bounded, function: Function = np.vectorize(math.erf, otypes=[float])) -> Bounded:
    return monotonic(function, x, 16 * U, 4 * U)


def erfc(x: Bounded, function: Function = np.vectorize(math.erfc, otypes=[float])) -> Bounded:
    return monotonic(function, x, 2 * U, 20 * U)


def _wave(function: Function, x: Bounded) -> Bounded:
    x = real(x)
    value = np.asarray(function(x.value))
    return checked(value, np.where(x.error < np.inf, np.minimum(x.error, 2), np.inf) + 8 * U * abs(value) + 2 * U, (x,))


def sin(x: Bounded) -> Bounded:
    return _wave(np.sin, x)


def cos(x: Bounded) -> Bounded:
    return _wave(np.cos, x)


def logaddexp(a: Bounded, b: Bounded) -> Bounded:
    a, b = real(a), real(b)
    value = np.asarray(np.logaddexp(a.value, b.value))
    moves = np.logaddexp(a.value + a.error, b.value + b.error) - value
    return checked(value, moves + 8 * U * abs(value) + 8 * U, (a, b))


def xlogy(x: Bounded, y: Bounded) -> Bounded:
    return where(truth(x), multiply(x, log(y)), constant(0))


def normal_share(x: Bounded) -> Bounded:
    """The standard normal distribution's function."""
    return multiply(constant(0.5), add(constant(1.0), erf(multiply(x, constant(math.sqrt(0.5))))))


def arctan2(y: Bounded, x: Bounded) -> Bounded:
    y, x = real(y), real(x)
    value = np.asarray(np.arctan2(y.value, x.value))
    shift = np.hypot(y.error, x.error)
    turn = np.where(shift > 0, np.arcsin(shift / np.hypot(y.value, x.value)), 0)
    may_wrap = (x.value < 0) & (y.size <= y.error) & (y.error > 0)
    return checked(value, np.where(may_wrap, np.inf, turn) + 12 * U * abs(value), (y, x))


def power(base: Bounded, exponent: Bounded) -> Bounded:
    if not base.is_float and not exponent.is_float:
        return whole(np.power, base, exponent)
    base, exponent = real(base), real(exponent)
    number = exponent.value.item() if exponent.value.ndim == 0 and exponent.is_exact else None
    simple: dict[Optional[float], Function] = {2: square, 0.5: sqrt, -0.5: rsqrt, -1: reciprocal}
    if number in simple:
        result: Bounded = simple[number](base)
        return result
    value = np.asarray(np.power(base.value, exponent.value))
    size = abs(value)
    # It covers the library's pow, repeated products, and exp2(y * log2(x)).
    logarithm = np.where(base.size > 0, abs(np.log(base.size)), 0)
    own = (8 + exponent.size + 8 * exponent.size * logarithm) * U * size + _underflow(size)
    ends = (np.maximum(base.size - base.error, 0), base.size + base.error)
    moves = np.maximum(*(abs(np.power(end, exponent.value) - size) for end in ends))
    moves = moves * (1 + (base.error > base.size)) + (size + moves) * np.expm1(exponent.error * logarithm)
    may_be_nan = (base.error > base.size) & (exponent.value != np.rint(exponent.value))
    return checked(value, np.where(may_be_nan, np.inf, moves + own), (base, exponent))


def ordered(function: Function, *operands: Bounded) -> Bounded:
    """For a function that chooses among its operands' elements, and never falls when one of them rises."""
    if any(operand.is_float for operand in operands):
        operands = tuple(real(operand) for operand in operands)
    value = np.asarray(function(*(operand.value for operand in operands)))
    if all(operand.is_exact for operand in operands):
        return Bounded(value)
    # An element with an infinite bound could be anything, even if its own value is a NaN or an infinity.
    ends = [np.asarray(function(*(np.where(x.error < np.inf, x.value + sign * x.error, sign * np.inf)
                                  for x in operands))) for sign in (-1, 1)]
    moves = [np.where(end == value, 0, abs(end - value)) for end in ends]
    result = checked(value, np.maximum(*moves), keeps_infinities=True)
    return Bounded(value, np.where(np.isinf(ends[0] - ends[1]), np.inf, result.error))


def _one_of(function: Function, a: Bounded, b: Bounded) -> Bounded:
    result = ordered(function, a, b)
    if a.labels is not None or b.labels is not None:
        a, b = real(a), real(b)
        are_apart = abs(a.value - b.value) > a.error + b.error
        result.labels = labels_from(lambda p, q: np.where(result.value == a.value, p, q) * are_apart, a, b)
    return result


def maximum(a: Bounded, b: Bounded) -> Bounded:
    return _one_of(np.maximum, a, b)


def minimum(a: Bounded, b: Bounded) -> Bounded:
    return _one_of(np.minimum, a, b)


def clip(x: Bounded, low: Optional[Bounded], high: Optional[Bounded]) -> Bounded:
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def stepped(function: Function, x: Bounded) -> Bounded:
    """For floor, round, sign and the like. Near a step, the value on either side is right."""
    return ordered(function, x) if x.is_float or function is np.sign else Bounded(x.value.copy(), x.error.copy())


def floor_divide(a: Bounded, b: Bounded) -> Bounded:
    if a.is_float or b.is_float:
        return stepped(np.floor, divide(a, b))
    return _unless_zero(whole(np.floor_divide, a, b), b)


def _unless_zero(result: Bounded, divisor: Bounded) -> Bounded:
    return Bounded(result.value, np.where(divisor.value == 0, np.inf, result.error))


def remainder(a: Bounded, b: Bounded, truncates: bool = False) -> Bounded:
    if a.is_float or b.is_float:
        return subtract(a, multiply(stepped(np.trunc, divide(a, b)) if truncates else floor_divide(a, b), b))
    return _unless_zero(whole(np.fmod, a, b) if truncates else whole(np.remainder, a, b), b)


def compare(function: Function, a: Bounded, b: Bounded) -> Bounded:
    a, b = settled(a), settled(b)
    value = function(a.value, b.value)
    if a.is_exact and b.is_exact:
        return Bounded(value)
    margin = a.error + b.error
    distance = abs(a.value.astype(np.float64) - b.value)
    is_open = (margin > 0) & ((distance <= margin) | (margin == np.inf))
    is_tie = is_open & (distance == 0) & (margin < np.inf) & (a.error > 0) & (b.error > 0)
    if a.is_float and b.is_float and is_tie.any():
        conditions().met_tie = True
        if a.labels is not None and b.labels is not None:
            is_open = is_open & ~(is_tie & (a.labels == b.labels) & (a.labels != 0))
    return Bounded(value, is_open)


def threshold(number: float, type_name: str) -> Bounded:
    """NumPy and PyTorch round a number to the type of the array that it is compared with, and kernels may not."""
    rounded = settled(narrowed(constant(number), type_name))
    return rounded if rounded.error < np.inf else constant(number)


def classify(function: Function, x: Bounded) -> Bounded:
    """For isnan, isinf and isfinite."""
    return Bounded(function(x.value), settled(x).error == np.inf)


def truth(x: Bounded) -> Bounded:
    if x.value.dtype == bool:
        return Bounded(x.value, x.error > 0)
    return compare(np.not_equal, x, constant(0))


def logical(function: Function, *operands: Bounded) -> Bounded:
    """For and, or, any and all. The result is certain if it is the same for either value of each doubtful operand."""
    operands = tuple(truth(operand) for operand in operands)
    low = function(*(x.value & (x.error == 0) for x in operands))
    high = function(*(x.value | (x.error > 0) for x in operands))
    return Bounded(function(*(x.value for x in operands)), low != high)


def logical_not(x: Bounded) -> Bounded:
    x = truth(x)
    return Bounded(~x.value, x.error)


def bitwise(function: Function, *operands: Bounded) -> Bounded:
    if function in (np.bitwise_and, np.bitwise_or) and all(x.value.dtype == bool for x in operands):
        return logical(function, *operands)
    return whole(function, *operands)


def where(condition: Bounded, a: Bounded, b: Bounded) -> Bounded:
    condition = truth(condition)
    if a.is_float or b.is_float:
        a, b = real(a), real(b)
    error = np.where(condition.value, a.error, b.error)
    if not condition.is_exact:
        distance = np.where(a.value == b.value, 0, abs(a.value.astype(np.float64) - b.value))
        either = np.maximum(error, distance + np.where(condition.value, b.error, a.error))
        error = np.where(condition.error > 0, np.where(np.isnan(either), np.inf, either), error)
    labels = labels_from(lambda p, q: np.where(condition.value, p, q) * (condition.error == 0), a, b)
    return Bounded(np.where(condition.value, a.value, b.value), error, labels=labels)


def to_integer(x: Bounded, dtype: Any) -> Bounded:
    if np.dtype(dtype) == bool:
        return truth(x)
    if not x.is_float:
        value = x.value.astype(dtype)
        return Bounded(value, np.where((x.error > 0) & (value != x.value), np.inf, x.error))
    x = stepped(np.trunc, x)
    limits = np.iinfo(dtype)
    # Past the type's range, some conversions saturate and others wrap.
    fits = (x.value - x.error >= limits.min) & (x.value + x.error < limits.max + 1.0)
    return Bounded(np.clip(np.nan_to_num(x.value), limits.min, np.nextafter(limits.max + 1.0, 0)).astype(dtype),
                   np.where(fits, x.error, np.inf))


def nan_to_num(x: Bounded, nan: float, posinf: float, neginf: float) -> Bounded:
    return Bounded(np.nan_to_num(x.value, nan=nan, posinf=posinf, neginf=neginf), settled(x).error.copy())


def _from_library(function: Function, roundings: float, floor: float = 0) -> Function:
    return lambda x: monotonic(function, x, roundings * U, floor * U)


def _comparison(function: Function) -> Function:
    return lambda a, b: compare(function, a, b)


def _bit_operation(function: Function) -> Function:
    return lambda *operands: bitwise(function, *operands)


def _step(function: Function) -> Function:
    return lambda x: stepped(function, x)


# By the names of NumPy and SciPy.
RULES: dict[str, Function] = {
    "add": add, "subtract": subtract, "multiply": multiply, "divide": divide, "true_divide": divide,
    "floor_divide": floor_divide, "remainder": remainder, "fmod": lambda a, b: remainder(a, b, truncates=True),
    "negative": negative, "positive": lambda x: x, "conjugate": lambda x: x, "absolute": absolute, "fabs": absolute,
    "square": square, "reciprocal": reciprocal, "sqrt": sqrt, "rsqrt": rsqrt, "power": power, "float_power": power,
    "exp": exp, "exp2": exp2, "expm1": expm1, "log": log, "logaddexp": logaddexp,
    "log2": _from_library(np.log2, 10), "log10": _from_library(np.log10, 10), "log1p": _from_library(np.log1p, 8, 2),
    "cbrt": _from_library(np.cbrt, 12), "sin": sin, "cos": cos, "tan": lambda x: divide(sin(x), cos(x)),
    "arcsin": _from_library(np.arcsin, 8), "arccos": _from_library(np.arccos, 8, 2),
    "arctan": _from_library(np.arctan, 10), "arctan2": arctan2,
    "sinh": lambda x: monotonic(np.sinh, x, 2 * U + exp_error(x.value), 8 * U),
    "cosh": lambda x: monotonic(np.cosh, absolute(x), 2 * U + exp_error(x.value), lowest=0),
    "tanh": tanh, "arcsinh": _from_library(np.arcsinh, 10, 8), "arccosh": _from_library(np.arccosh, 10, 8),
    "arctanh": _from_library(np.arctanh, 10, 8), "erf": erf, "erfc": erfc, "expit": sigmoid, "xlogy": xlogy,
    "ndtr": normal_share, "log_expit": lambda x: negative(logaddexp(negative(real(x)), constant(0.0))),
    "logit": lambda x: log(divide(x, subtract(constant(1.0), x))),
    "heaviside": lambda x, at_zero: where(truth(x), real(compare(np.greater, x, constant(0))), at_zero),
    "deg2rad": lambda x: multiply(x, constant(math.pi / 180)),
    "rad2deg": lambda x: multiply(x, constant(180 / math.pi)),
    "hypot": lambda a, b: sqrt(add(square(real(a)), square(real(b)))),
    "maximum": maximum, "minimum": minimum, "clip": clip,
    "fmax": lambda a, b: _one_of(np.fmax, a, b), "fmin": lambda a, b: _one_of(np.fmin, a, b),
    "copysign": lambda a, b: where(compare(np.less, b, constant(0)), negative(absolute(a)), absolute(a)),
    "signbit": lambda x: Bounded(np.signbit(x.value), compare(np.less, x, constant(0)).error),
    "ldexp": lambda x, n: multiply(x, whole(np.exp2, real(n))),
    "logical_and": lambda a, b: logical(np.logical_and, a, b), "logical_or": lambda a, b: logical(np.logical_or, a, b),
    "logical_xor": lambda a, b: whole(np.logical_xor, truth(a), truth(b)), "logical_not": logical_not,
    "isnan": lambda x: classify(np.isnan, x), "isinf": lambda x: classify(np.isinf, x),
    "isfinite": lambda x: classify(np.isfinite, x),
    **{name: _step(getattr(np, name)) for name in ("floor", "ceil", "trunc", "rint", "sign")},
    **{name: _comparison(getattr(np, name)) for name in COMPARISONS},
    **{name: _bit_operation(getattr(np, name))
       for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift")},
}
