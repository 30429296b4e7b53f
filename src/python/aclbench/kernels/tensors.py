"""What the frameworks have in common."""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any

# The names that NumPy and PyTorch give the harness's types. Quantized and block types arrive as their stored items.
TYPE_NAMES = {
    "f32": "float32", "f16": "float16", "bf16": "bfloat16", "f64": "float64", "bool": "bool",
    "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2",
    "u8": "uint8", "s8": "int8", "u16": "uint16", "s16": "int16",
    "u32": "uint32", "s32": "int32", "u64": "uint64", "s64": "int64",
    "qasymm8": "uint8", "qasymm8_signed": "int8", "qs8": "int8", "qs16": "int16", "q4_0": "uint8", "q8_0": "uint8",
}


@dataclasses.dataclass
class Placement:
    """Where a tensor lies. Strides and the offset count elements, and the size is the whole buffer's in bytes."""

    name: str
    is_output: bool
    dtype: str
    shape: list[int]
    strides: list[int]
    # The axes from outermost to innermost in memory.
    order: list[int]
    offset: int
    address: int
    size: int


class Framework(abc.ABC):
    """Makes a framework's tensors of the harness's buffers, and reads those that a kernel returns."""

    # What a returned tensor must be, for messages.
    tensor_class: str

    @abc.abstractmethod
    def missing_types(self) -> dict[str, str]:
        """The harness's types that it cannot hold, each with the reason."""

    @abc.abstractmethod
    def set_threads(self, threads: int) -> None: ...

    def use_stream(self, cuda_device: int, stream: int) -> None:
        """Makes the harness's stream the current one. While the timer holds it, any other takes longer for a launch."""

    @abc.abstractmethod
    def view(self, placement: Placement, cuda_device: int) -> Any: ...

    @abc.abstractmethod
    def alias(self, tensor: Any) -> Any:
        """Another object for the same elements, so that a kernel which reshapes it in place spoils no later call."""

    @abc.abstractmethod
    def as_plain(self, returned: object) -> Any:
        """None unless it is an ordinary tensor, whose elements are all in memory."""

    @abc.abstractmethod
    def address_of(self, tensor: Any) -> int: ...

    @abc.abstractmethod
    def is_dense(self, tensor: Any, order: list[int]) -> bool:
        """Whether its elements follow each other in this order of the axes."""

    @abc.abstractmethod
    def copy(self, source: Any, target: Any) -> None: ...

    @abc.abstractmethod
    def call_guarded(self, call: Callable[[], object], cuda_device: int) -> object:
        """Calls a kernel so that what it allocates is poisoned and guarded, as far as the framework allows."""

    @abc.abstractmethod
    def why_unguarded(self, tensor: Any) -> str | None:
        """None if it lies in guarded memory."""
