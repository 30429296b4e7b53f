"""Moves the tensors that a PyTorch kernel makes into poisoned and guarded memory."""

import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .tensors import TYPE_NAMES

OWN_TYPES = {getattr(torch, name): dtype for dtype, name in reversed(TYPE_NAMES.items()) if hasattr(torch, name)}
UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
FILLED = {"zeros", "zeros_like", "new_zeros", "ones", "ones_like", "new_ones", "full", "full_like", "new_full", "clone"}
# A kernel that loops in Python can compute a great many tensors, and moving each would take most of its check.
MOST_COMPUTED_TENSORS = 200


def tensors_in(value: object) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item)
    elif type(value) in (torch.Tensor, torch.nn.Parameter):
        tensor: Any = value
        if tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_quantized or tensor.is_meta):
            yield tensor


def place_on(tensor: Any, storage: Any) -> None:
    tensor.set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())


@functools.cache
def mode_class(has_compiler: bool) -> Any:
    """PyTorch hides a mode from its compiler by importing that, which takes seconds. So this does it only if needed."""

    class Interception(TorchDispatchMode):  # type: ignore[misc]
        def __init__(self, dispatch: Callable[..., object]) -> None:
            super().__init__()
            self.dispatch = dispatch

        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return has_compiler

        @classmethod
        def ignore_compile_internals(cls) -> bool:
            return True  # Otherwise torch.compile would fall back to eager code, and that would be checked instead.

        def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Any = None) -> object:
            return self.dispatch(func, args, kwargs or {})

    return Interception


class GuardedAllocations:
    def __init__(self, allocate: Callable[[str, int, int], Any]) -> None:
        self.allocate = allocate
        self.storages: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.cuda_device = -1
        self.computed_tensors = 0

    def call(self, call: Callable[[], object], cuda_device: int) -> object:
        self.cuda_device = cuda_device
        self.computed_tensors = 0
        with mode_class("torch._dynamo" in sys.modules)(self.dispatch):
            return call()

    def holds(self, tensor: Any) -> bool:
        return tensor.untyped_storage().data_ptr() in self.storages

    def dispatch(self, operator: Any, arguments: Any, keywords: Any) -> object:
        try:
            result = operator(*arguments, **keywords)
        except RuntimeError as error:
            if "not resizable" not in str(error):
                raise
            # Guarded memory cannot grow, so a resized tensor moves to PyTorch's memory. It already has its new shape.
            for tensor in filter(self.holds, tensors_in([*arguments, *keywords.values()])):
                reach = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride()))
                needed = (tensor.storage_offset() + reach + 1) * tensor.element_size()
                if needed > tensor.untyped_storage().nbytes():
                    place_on(tensor, tensor.untyped_storage().clone().resize_(needed))
            return operator(*arguments, **keywords)
        name = operator.__name__.partition(".")[0]
        is_computed = name not in UNINITIALISED and name not in FILLED
        if is_computed and self.computed_tensors >= MOST_COMPUTED_TENSORS:
            return result
        if self.cuda_device >= 0 and torch.cuda.is_current_stream_capturing():
            return result
        given = {tensor.untyped_storage().data_ptr() for tensor in tensors_in([*arguments, *keywords.values()])}
        made = list(tensors_in(result))
        addresses = [tensor.untyped_storage().data_ptr() for tensor in made]
        for tensor, address in zip(made, addresses):
            is_new = address not in given and addresses.count(address) == 1 and name != "set_"
            if is_new and tensor.get_device() == self.cuda_device and not tensor.requires_grad:
                self.computed_tensors += is_computed
                self.move(tensor, name not in UNINITIALISED)
        return result

    def move(self, tensor: Any, keeps_values: bool) -> None:
        old = tensor.untyped_storage()
        dtype = OWN_TYPES.get(tensor.dtype)
        if old.nbytes() == 0 or dtype is None or not old.resizable() or old.nbytes() % tensor.element_size():
            return
        storage = self.allocate(dtype, old.nbytes() // tensor.element_size(), self.cuda_device)
        if storage is not None:
            if keeps_values:
                storage.copy_(old)
            place_on(tensor, storage)
            self.storages[storage.data_ptr()] = storage
