"""The array that a NumPy reference computes with. It looks like an ndarray, and carries a bound for each element."""

import sys
from dataclasses import dataclass
from typing import Any, Callable, Iterator, Optional

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import elementwise as each
from .bounded import (NARROW_TYPES, Array, Bounded, conditions, constant, decided, gathered, give_up, labels_to_store,
                      narrowed, settled)
from .users_code import is_in_shuffle

FLOAT_NAMES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16", "float8_e4m3fn": "f8e4m3",
               "float8_e5m2": "f8e5m2"}


@dataclass(frozen=True)
class MissingDType:
    """Stands for a type that NumPy has only with the package ml_dtypes."""

    name: str


def float_name(dtype: Any) -> Optional[str]:
    """aclbench's name for a float type, however it is spelt. None for any other type."""
    name = dtype if isinstance(dtype, str) else dtype.name if isinstance(dtype, MissingDType) else np.dtype(dtype).name
    if name in NARROW_TYPES or name in ("f32", "f64"):
        return name
    return FLOAT_NAMES.get(name) or FLOAT_NAMES.get(np.dtype(name).name)


def float_dtype(name: str) -> Any:
    spelling = next(long for long, short in FLOAT_NAMES.items() if short == name)
    try:
        return np.dtype(spelling)
    except TypeError:
        return MissingDType(spelling)


def widest(names: list[str]) -> str:
    distinct = set(names)
    return "f64" if "f64" in distinct or not distinct else distinct.pop() if len(distinct) == 1 else "f32"


@dataclass
class Memory:
    """What all views of one array share."""

    rounding: Optional[str]
    writes: int = 0


class Traced(NDArrayOperatorsMixin):
    # numpy_front supplies these, and the methods that have a function of the same name.
    __array_ufunc__: Any
    __array_function__: Any

    def __init__(self, content: Bounded, type_name: str = "f32", viewed: Optional["Traced"] = None) -> None:
        """`type_name` is the float type that the reference takes it to have. It shares the memory of `viewed`."""
        self._value, self._error, self._labels = content.value, content.error, content.labels
        if viewed is None:
            # The arrays get C order, so that NumPy makes views of all or copies of all.
            self._value, self._error = (np.require(x, None, ["C", "W"]) for x in (self._value, self._error))
            self._labels = labels_to_store(content) if content.is_float and conditions().has_labels else None
        self.type_name = type_name
        self._memory: Memory = Memory(content.rounding) if viewed is None else viewed._memory
        self._note_terms(content)

    def _note_terms(self, content: Bounded) -> None:
        self._terms, self._magnitude, self._terms_date = content.terms, content.magnitude, self._memory.writes

    @property
    def content(self) -> Bounded:
        if self._terms_date != self._memory.writes:
            return Bounded(self._value, self._error, self._memory.rounding, labels=self._labels)
        return Bounded(self._value, self._error, self._memory.rounding, self._terms, self._magnitude, self._labels)

    def rearranged(self, content: Bounded) -> "Traced":
        """For the result of moving its elements, which may be a view."""
        is_view = np.may_share_memory(content.value, self._value) and np.may_share_memory(content.error, self._error)
        if not is_view and np.may_share_memory(content.value, self._value):
            content.value = content.value.copy()
        if not is_view and np.may_share_memory(content.error, self._error):
            content.error = content.error.copy()
        return Traced(content, self.type_name, self if is_view else None)

    @property
    def is_float(self) -> bool:
        return self._value.dtype.kind == "f"

    @property
    def dtype(self) -> Any:
        return float_dtype(self.type_name) if self.is_float else self._value.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._value.shape

    @property
    def ndim(self) -> int:
        return self._value.ndim

    @property
    def size(self) -> int:
        return self._value.size

    @property
    def T(self) -> Any:
        return np.transpose(self)

    @property
    def mT(self) -> Any:
        return np.swapaxes(self, -1, -2)

    def __len__(self) -> int:
        return len(self._value)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return repr(self._value)

    def __format__(self, form: str) -> str:
        return format(self._value, form)

    def __getitem__(self, key: Any) -> "Traced":
        parts = key if isinstance(key, tuple) else (key,)
        # An integer makes a view, where an array of one integer makes a copy.
        parts = tuple(int(part) if isinstance(part, Traced) and part.ndim == 0 and part.content.is_exact
                      and part._value.dtype.kind in "iu" else part for part in parts)
        places = [place for place, part in enumerate(parts) if isinstance(part, Traced)]

        def gather(array: Array, *indices: Array) -> Any:
            given = dict(zip(places, indices))
            return array[tuple(given.get(place, part) for place, part in enumerate(parts))]

        chosen = self.rearranged(gathered(gather, self.content, [parts[place].content for place in places]))
        # NumPy's shuffle swaps the rows of anything but a real array as if they were copies.
        return chosen.copy() if type(key) is int and is_in_shuffle(sys._getframe().f_back) else chosen

    def __setitem__(self, key: Any, source: Any) -> None:
        parts = key if isinstance(key, tuple) else (key,)
        masks = [part for part in parts if isinstance(part, Traced) and part.dtype == bool]
        if len(parts) == 1 and masks and masks[0].shape == self.shape and np.ndim(source) == 0:
            self.overwrite(each.where(masks[0].content, self._converted(source), self.content))
        else:
            self._store(tuple(decided(part.content) if isinstance(part, Traced) else part for part in parts),
                        self._converted(source))

    def _converted(self, source: Any) -> Bounded:
        content = content_of(source)
        if not self.is_float:
            return each.to_integer(content, self.dtype)
        is_same_type = isinstance(source, Traced) and source.is_float and source.type_name == self.type_name
        return content if is_same_type else narrowed(content, self.type_name)

    def _store(self, key: Any, content: Bounded) -> None:
        if content.rounding == self.type_name and self._memory.rounding is None:
            self._memory.rounding = content.rounding
        elif content.rounding != self._memory.rounding:
            content = settled(content)
        self._value[key], self._error[key] = content.value, content.error
        if self._labels is not None:
            self._labels[key] = labels_to_store(content)
        self._memory.writes += 1

    def overwrite(self, content: Bounded) -> None:
        if content.is_float and not self.is_float:
            raise TypeError(f"a float result cannot be stored in an array of {self.dtype}")
        self._store(..., content)
        if content.shape == self.shape:
            self._note_terms(content)

    def fill(self, number: Any) -> None:
        self[...] = number

    def astype(self, dtype: Any, *_: Any, **__: Any) -> "Traced":
        name = float_name(dtype)
        content = narrowed(self.content, name) if name else each.to_integer(self.content, dtype)
        return Traced(content, name or self.type_name).copy()

    def copy(self, order: str = "C") -> "Traced":
        content = self.content
        content.value, content.error = content.value.copy(), content.error.copy()
        return Traced(content, self.type_name)

    def view(self, dtype: Any = None) -> "Traced":
        """With another type, it is a copy."""
        if dtype is None:
            return self[...]
        name = float_name(dtype)
        if not settled(self.content).is_exact:
            give_up("view() of the bits of a computed value")
        if any(isinstance(kind, MissingDType) for kind in (self.dtype, float_dtype(name or "f32"))):
            raise TypeError("a view to or from this type needs the package ml_dtypes")
        bits = np.ascontiguousarray(self._value.astype(self.dtype)).view(float_dtype(name) if name else dtype)
        return Traced(Bounded(bits.astype(np.float64) if name else bits), name or "f32")

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return np.reshape(self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: Any) -> Any:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self) -> Any:
        return np.ravel(self.copy())

    def sort(self, axis: int = -1, **options: Any) -> None:
        self[...] = np.sort(self, axis, **options)

    def _plain(self, call: str, exact_floats_will_do: bool = False) -> Array:
        content = settled(self.content)
        if not self.is_float:
            return decided(content)
        if not (exact_floats_will_do and content.is_exact):
            give_up(call)
        return content.value

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        plain = self._plain("a conversion to a plain NumPy array or scalar (for a cast, write .astype)")
        return plain if dtype is None else plain.astype(dtype)

    def __bool__(self) -> bool:
        return bool(decided(each.truth(self.content)))

    def __index__(self) -> int:
        return self._plain("a float as an index", True).__index__()

    def __int__(self) -> int:
        return int(decided(each.to_integer(self.content, np.int64)).item())

    def __round__(self, digits: Optional[int] = None) -> Any:
        return int(np.rint(self)) if digits is None else np.round(self, digits)

    def __hash__(self) -> int:
        return hash(self._plain("a float as a key", True).item())

    def __float__(self) -> float:
        return float(self._plain("a conversion to a Python float (use NumPy's functions, not those of math)").item())

    def item(self, *place: Any) -> Any:
        """A float stays in an array without axes, to keep its bound."""
        chosen = np.ravel(self)[place[0]] if len(place) == 1 else self[place] if place else self.reshape(())
        return chosen if self.is_float else chosen._plain("item()").item()

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.is_float and self.ndim else \
            self if self.is_float else self._plain("tolist()").tolist()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute '{name}'")
        if name in METHODS:
            return lambda *arguments, **options: getattr(np, name)(self, *arguments, **options)
        give_up(f"ndarray.{name}")
        method: Callable[..., Any] = getattr(self._value, name)
        return method


METHODS = {"all", "any", "argmax", "argmin", "argsort", "argpartition", "clip", "cumprod", "cumsum", "diagonal", "dot",
           "max", "mean", "min", "nonzero", "prod", "ravel", "repeat", "round", "searchsorted", "squeeze", "std", "sum",
           "swapaxes", "take", "trace", "var"}


def holds_traced(item: Any) -> bool:
    return isinstance(item, Traced) or (isinstance(item, (list, tuple)) and any(map(holds_traced, item)))


def traced(item: Any) -> Traced:
    if isinstance(item, Traced):
        return item
    if holds_traced(item):
        stacked: Any = np.stack([traced(part) for part in item])
        return traced(stacked)
    plain = np.asarray(item)
    return Traced(constant(plain), FLOAT_NAMES.get(plain.dtype.name, "f64")).copy()


def content_of(item: Any) -> Bounded:
    return traced(item).content if holds_traced(item) else constant(item)


def type_among(*items: Any) -> str:
    """The float type of a result. As in NumPy, Python's numbers take the type of the arrays."""
    arrays = [traced(item) for item in items if holds_traced(item) or isinstance(item, np.ndarray)]
    return widest([array.type_name for array in arrays if array.is_float])


def computed(content: Bounded, *operands: Any) -> Traced:
    """A result that shares no memory with its operands."""
    for operand in operands:
        if isinstance(operand, Traced) and (np.may_share_memory(content.value, operand._value)
                                            or np.may_share_memory(content.error, operand._error)):
            return Traced(content, type_among(*operands)).copy()
    return Traced(content, type_among(*operands))
