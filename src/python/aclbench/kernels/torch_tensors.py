"""Kernels that take PyTorch tensors."""

import ctypes
from collections.abc import Callable
from typing import Any

import torch

from .library import Library
from .tensors import TYPE_NAMES, Framework, Placement
from .torch_allocations import GuardedAllocations

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))
CAPSULE_NAME = b"dltensor"

# Saved before any kernel is loaded. Otherwise a kernel could replace them, and hide work in the untimed copy.
copy_into = torch.Tensor.copy_
detach = torch.Tensor.detach
data_ptr = torch.Tensor.data_ptr


def storage_of(managed_tensor: int) -> Any:
    """Takes over a DLPack tensor of bytes."""
    return torch.from_dlpack(new_capsule(managed_tensor, CAPSULE_NAME, None)).untyped_storage()


class TorchFramework(Framework):
    tensor_class = "torch.Tensor"

    def __init__(self, library: Library) -> None:
        self.library = library
        self.allocations = GuardedAllocations(self.allocate)

    def allocate(self, dtype: str, elements: int, cuda_device: int) -> Any:
        managed = self.library.allocate(dtype.encode(), elements, cuda_device)
        return storage_of(managed) if managed else None

    def missing_types(self) -> dict[str, str]:
        return {dtype: f"PyTorch {torch.__version__} has no {name}"
                for dtype, name in TYPE_NAMES.items() if not hasattr(torch, name)}

    def set_threads(self, threads: int) -> None:
        torch.set_num_threads(threads)

    def use_stream(self, cuda_device: int, stream: int) -> None:
        torch.cuda.set_device(cuda_device)
        torch.cuda.set_stream(torch.cuda.ExternalStream(stream, device=cuda_device))

    def view(self, placement: Placement, cuda_device: int) -> Any:
        dtype = getattr(torch, TYPE_NAMES[placement.dtype])
        device = torch.device("cpu") if cuda_device < 0 else torch.device("cuda", cuda_device)
        if 0 in placement.shape:
            return torch.empty(placement.shape, dtype=dtype, device=device)
        storage = storage_of(self.library.borrow(placement.address, placement.size, cuda_device))
        return torch.empty(0, dtype=dtype, device=device).set_(storage, placement.offset, placement.shape,
                                                               placement.strides)

    def alias(self, tensor: Any) -> Any:
        return detach(tensor)

    def as_plain(self, returned: Any) -> Any:
        if type(returned) not in (torch.Tensor, torch.nn.Parameter):
            return None
        tensor = detach(returned)
        return tensor.resolve_neg() if tensor.layout == torch.strided and not tensor.is_meta else None

    def address_of(self, tensor: Any) -> int:
        return int(data_ptr(tensor))

    def is_dense(self, tensor: Any, order: list[int]) -> bool:
        return bool(tensor.is_contiguous() if order == sorted(order) else tensor.permute(order).is_contiguous())

    def copy(self, source: Any, target: Any) -> None:
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            copy_into(target, source)

    def call_guarded(self, call: Callable[[], object], cuda_device: int) -> object:
        return self.allocations.call(call, cuda_device)

    def why_unguarded(self, tensor: Any) -> str | None:
        return None if self.allocations.holds(tensor) else "its allocation could not be intercepted"
