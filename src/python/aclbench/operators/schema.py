"""What the program is told of an operator, whatever kind of file defines it. src/user/definition.h reads it."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any, Optional, Sequence

Keys = dict[str, Any]

FLOAT_TYPES = ("f32", "f16", "bf16", "f8e4m3", "f8e5m2", "f64")
INTEGRAL_TYPES = {"bool": "bool", "s8": "int8", "s16": "int16", "s32": "int32", "s64": "int64", "u8": "uint8",
                  "u16": "uint16", "u32": "uint32", "u64": "uint64"}
BLOCK_TYPES = ("q4_0", "q8_0")
SYNONYMS = {"float32": "f32", "fp32": "f32", "float16": "f16", "fp16": "f16", "half": "f16", "bfloat16": "bf16",
            "float64": "f64", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2", "bool_": "bool", "i8": "s8",
            "i16": "s16", "i32": "s32", "i64": "s64", **{long: short for short, long in INTEGRAL_TYPES.items()}}


class DefinitionError(Exception):
    """A mistake in how an operator is defined."""


def type_name(dtype: Any) -> str:
    """From aclbench's name for a type, or from NumPy's or PyTorch's."""
    word = str(getattr(dtype, "__name__", dtype)).lower().removeprefix("torch.")
    word = SYNONYMS.get(word, word)
    if word not in (*FLOAT_TYPES, *INTEGRAL_TYPES, *BLOCK_TYPES):
        known = ", ".join((*FLOAT_TYPES, *INTEGRAL_TYPES, *BLOCK_TYPES))
        raise DefinitionError(f"dtype cannot be {dtype!r}; expected one of: {known}")
    return word


@dataclass
class KeySchema:
    name: str
    default: Any = None
    choices: list[Any] = field(default_factory=list)  # Empty if any value will do.
    is_extent: bool = False


@dataclass
class TensorSchema:
    name: str
    role: str  # "input", "constant" or "output".
    shape: list[str] = field(default_factory=list)
    dtype: Optional[str] = None  # None for the case's type.
    range: list[str] = field(default_factory=list)  # Empty, or the least and the greatest value.
    is_made: bool = False  # The operator supplies its data.


@dataclass
class Schema:
    """Shapes, ranges, rules and counts are expressions in the language of manifests."""

    name: str
    kind: str
    keys: list[KeySchema]
    tensors: list[TensorSchema]
    line: int = 1
    derived: dict[str, str] = field(default_factory=dict)  # Parameters that follow from the keys.
    require: list[str] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=lambda: ["f32", "f16", "bf16"])
    flops: str = "0"
    steps: str = "0"  # What the reference does besides reading and writing each element.
    takes_maximum: bool = False  # Masks are worth trying.

    def numbers(self) -> list[int]:
        """The whole numbers in its expressions, which are hints for finding valid sizes."""
        texts = [*self.require, *self.derived.values(), *(text for x in self.tensors for text in x.shape + x.range)]
        defaults = [key.default for key in self.keys if type(key.default) is int]
        return sorted({1, *defaults, *(int(digits) for digits in re.findall(r"\b\d{1,7}\b", " ".join(texts)))})


class Reference:
    """An operator, as its reference's process uses it."""

    schema: Schema
    framework = "torch"
    # The file is another harness's, where a kernel is right if it does what PyTorch does with the reference.
    is_foreign = False

    def sample(self) -> Optional[Keys]:
        """Valid small keys, if shapes are known only from `sizes`."""
        return None

    def sizes(self, keys: Keys) -> dict[str, Any]:
        """Raises InvalidKeys."""
        raise NotImplementedError

    def make_inputs(self, seed: int, keys: Keys, shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
        """Arrays or tensors, by name, for some of the inputs that are made."""
        return {}

    def bind(self, keys: Keys, dtype: str) -> Any:
        """Gives the function from a list of inputs to the outputs. Only that function is traced."""
        raise NotImplementedError


class InvalidKeys(Exception):
    """The operator does not take these keys."""


def contraction_steps(shapes: Sequence[Sequence[str]]) -> str:
    """The size of the largest product that two of the tensors can form."""
    unions = {frozenset([*one, *other]) for one in shapes for other in shapes}
    largest = [union for union in unions if not any(union < other for other in unions)]
    sizes = sorted("*".join(["0.5", *(f"({extent})" for extent in sorted(union))]) for union in largest)
    return greatest(sizes[:12])


def greatest(expressions: Sequence[str]) -> str:
    return expressions[0] if len(expressions) == 1 else f"max({expressions[0]}, {greatest(expressions[1:])})"


def loop_depth(code: ast.AST) -> int:
    """How deeply Python's loops are nested in it."""
    inner = max((loop_depth(child) for child in ast.iter_child_nodes(code)), default=0)
    return inner + (isinstance(code, (ast.For, ast.While)) or len(getattr(code, "generators", ())))


def mentions_maximum(source: str) -> bool:
    return re.search("max|logsumexp|attention|cross_entropy", source, re.IGNORECASE) is not None


def identifier(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)
