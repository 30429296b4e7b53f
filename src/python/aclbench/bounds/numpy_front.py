"""Sends the calls of a NumPy reference to the rules."""

import functools
import importlib
import math
import sys
import warnings
from typing import Any, Callable, Sequence

import numpy as np

from . import elementwise as each
from . import reductions
from .bounded import NARROW_TYPES, Bounded, Untraceable, is_running
from .elementwise import Function
from .numpy_array import Traced, computed, content_of, float_name, holds_traced, traced, type_among
from .numpy_rules import (FUNCTIONS, JOINS, MOVES, SELECTIONS, UFUNC_METHODS, UFUNCS, apply_at, as_type, filled, join,
                          move, operands_of, reduce_segments, without_rule)
from .users_code import is_users_lookup


def _call(name: str, rule: Function, plain: Function, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    try:
        return rule(*arguments, **options)
    except Untraceable as reason:
        return without_rule(str(reason), plain, arguments, options)
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        return without_rule(f"{name} with the argument {str(error).split()[-1]}", plain, arguments, options)


def _store(result: Any, out: Any) -> Any:
    if out is None:
        return result
    if isinstance(out, Traced):
        out.overwrite(result.content)
    else:
        out[...] = result
    return out


def _apply_ufunc(_: Traced, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    name = ufunc.__name__
    out = options.pop("out", (None,))[0]
    if out is inputs[0] and np.ndim(out) == 0:
        out = None  # It stands for a scalar of NumPy, which `+=` replaces and does not change.
    if method == "at" and name in ("add", "maximum", "minimum") and isinstance(inputs[0], Traced):
        return apply_at(ufunc, *inputs)
    if method == "reduceat" and name in ("add", "maximum", "minimum"):
        return _store(reduce_segments(ufunc, *inputs, **options), out)
    if (name, method) in UFUNC_METHODS:
        options.setdefault("axis", 0)
        return _store(_call(f"numpy.{name}.{method}", UFUNC_METHODS[name, method], getattr(ufunc, method), inputs,
                            options), out)
    if method == "outer":
        first = traced(inputs[0])
        inputs, method = (first.reshape(first.shape + (1,) * np.ndim(inputs[1])), inputs[1]), "__call__"
    if name == "vecdot":
        return _store(np.sum(inputs[0] * inputs[1], options.get("axis", -1)), out)
    if name == "divmod":
        return inputs[0] // inputs[1], inputs[0] % inputs[1]
    rule = None if any(np.iscomplexobj(x) for x in inputs if not holds_traced(x)) else UFUNCS.get(name)
    if rule is None or method != "__call__" or set(options) - {"dtype", "where", "casting"}:
        call = f"numpy.{name}" + (f".{method}" if method != "__call__" else " with these arguments" * (name in UFUNCS))
        return _store(without_rule(call, getattr(ufunc, method), inputs, options), out)
    operands = operands_of([as_type(traced(x), options["dtype"]) for x in inputs] if options.get("dtype") else inputs)
    if name in each.COMPARISONS:
        operands = [each.threshold(item, type_among(*inputs)) if isinstance(item, float) else operand
                    for item, operand in zip(inputs, operands)]
    content = rule(*operands, ufunc) if name in ("erf", "erfc") else rule(*operands)
    if "where" in options:
        content = each.where(content_of(options["where"]), content, content_of(0 if out is None else out))
    result = computed(content, *inputs)
    if options.get("dtype") and result.is_float:
        result.type_name = float_name(options["dtype"]) or result.type_name
    return _store(result, out)


def _apply_function(_: Traced, function: Function, types: Any, arguments: Sequence[Any], options: Any) -> Any:
    name = function.__name__
    options = dict(options)
    out = options.pop("out", None)
    rule = functools.partial(move, function) if name in MOVES else \
        functools.partial(join, function) if name in JOINS else FUNCTIONS.get(name)
    call = f"{function.__module__}.{name}"
    if rule is None:
        return _store(without_rule(call, function, arguments, options, name in SELECTIONS), out)
    return _store(_call(call, rule, function, arguments, options), out)


Traced.__array_ufunc__ = _apply_ufunc
Traced.__array_function__ = _apply_function


def _convert(original: Function, copies: bool) -> Function:
    def convert(item: Any, dtype: Any = None, **options: Any) -> Any:
        if not holds_traced(item) and np.asarray(item).dtype.kind not in "fiub":
            return original(item, dtype, **options)
        array = traced(item)
        if dtype is not None and (array.dtype != dtype or float_name(dtype) in NARROW_TYPES):
            return array.astype(dtype)
        return array.copy() if copies else array

    return convert


def _vectorize(function: Function, *arguments: Any, **options: Any) -> Any:
    name = getattr(function, "__name__", "")
    plain = np.vectorize(function, *arguments, **options)

    def call(*operands: Any) -> Any:
        if not holds_traced(operands):
            return plain(*operands)
        if getattr(math, name, None) is function and name in each.RULES:
            return computed(each.RULES[name](*map(content_of, operands)), *operands)
        return without_rule("numpy.vectorize", plain, operands, {})

    return call


@functools.cache
def _replaced_in(module: Any) -> dict[str, tuple[Function, Function]]:
    """By name, the function that libraries get from the module and the one that the user's code gets."""
    replaced: dict[str, tuple[Function, Function]] = {}
    look_up_other = vars(module).get("__getattr__")

    def look_up(name: str) -> Any:
        if name in replaced:
            return replaced[name][is_users_lookup(sys._getframe().f_back)]
        if look_up_other is None:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return look_up_other(name)

    module.__getattr__ = look_up
    return replaced


def _replace(name: str, replacement: Function, module: Any = np) -> None:
    original = getattr(module, name)

    @functools.wraps(original, updated=())
    def choose(*arguments: Any, **options: Any) -> Any:
        # A file may wrap a function of `math` when it is imported, and call it later.
        return (replacement if is_running() or name == "vectorize" else original)(*arguments, **options)

    _replaced_in(module)[name] = original, choose
    delattr(module, name)  # Python calls a module's __getattr__ only for a name that the module lacks.


@functools.cache
def trace_new_arrays() -> None:
    """From now on, the arrays that a running reference creates carry bounds too, so that it can store results in them.

    NumPy has no hook for functions that take no array, so they are replaced. Only the user's own code gets the
    replacements. Compiled libraries would write past the end of anything but a real array.
    """
    for name, number in [("zeros", 0), ("empty", 0), ("ones", 1)]:
        _replace(name, lambda shape, dtype=float, order="C", number=number: filled(shape, number, dtype or float))
    _replace("full", lambda shape, fill_value, dtype=None, order="C": filled(shape, fill_value, dtype))
    for name in ("array", "asarray", "asanyarray", "ascontiguousarray"):
        _replace(name, _convert(getattr(np, name), copies=name == "array"))
    for name in ("arange", "linspace", "eye", "identity", "tri"):
        _replace(name, lambda *arguments, original=getattr(np, name), **options: without_rule(
            f"numpy.{original.__name__} of a computed number", original, arguments, options, True))
    _replace("vectorize", _vectorize)


@functools.cache
def trace_scipy() -> None:
    """SciPy's softmax and its relatives convert their argument to a plain array, so they are replaced too."""
    special = importlib.import_module("scipy.special")
    _replace("softmax", lambda x, axis=None: computed(reductions.softmax(content_of(x), axis), x), special)
    _replace("log_softmax", lambda x, axis=None: computed(reductions.log_softmax(content_of(x), axis), x), special)
    _replace("logsumexp", lambda x, axis=None, *, keepdims=False: computed(
        reductions.logsumexp(content_of(x), axis, keepdims), x), special)


def run(function: Callable[[list[Any]], list[Any]], inputs: Sequence[tuple[Any, str]]) -> list[Bounded]:
    """Each input is an array, of float64 if it holds floats, with the name of its type."""
    trace_new_arrays()
    warnings.filterwarnings("ignore", "you are shuffling a 'Traced'")  # Traced.__getitem__ makes that safe.
    return [content_of(result) for result in function([Traced(Bounded(array), name) for array, name in inputs])]
