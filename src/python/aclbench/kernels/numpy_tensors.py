"""Kernels that take NumPy arrays."""

import contextlib
import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .tensors import TYPE_NAMES, Framework, Placement

with contextlib.suppress(ImportError):
    import ml_dtypes  # noqa: F401 (It adds bf16 and the f8 types to NumPy.)

# The functions that set the number of threads in the BLAS libraries that NumPy is built with.
THREAD_SETTERS = ["scipy_openblas_set_num_threads64_", "scipy_openblas_set_num_threads", "openblas_set_num_threads64_",
                  "openblas_set_num_threads", "MKL_Set_Num_Threads"]

# Saved before any kernel is loaded. Otherwise a kernel could replace it, and hide work in the untimed copy.
copyto = np.copyto

np.seterr(all="ignore")  # Poison and special values overflow by design.


class NumpyFramework(Framework):
    tensor_class = "numpy.ndarray"

    def missing_types(self) -> dict[str, str]:
        lacking = () if "ml_dtypes" in sys.modules else ("bf16", "f8e4m3", "f8e5m2")
        return {dtype: f"NumPy has {dtype} only with the package ml_dtypes" for dtype in lacking}

    def set_threads(self, threads: int) -> None:
        core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules["numpy.core._multiarray_umath"]
        if str(core.__file__).endswith(".py"):  # NumPy 1.26 has a stub under the newer name.
            core = sys.modules["numpy.core._multiarray_umath"]
        library = ctypes.CDLL(core.__file__)
        for name in THREAD_SETTERS:
            if hasattr(library, name):
                getattr(library, name)(threads)

    def view(self, placement: Placement, cuda_device: int) -> Any:
        dtype = np.dtype(TYPE_NAMES[placement.dtype])
        if 0 in placement.shape:
            return np.empty(placement.shape, dtype)
        memory: Any = (ctypes.c_char * placement.size).from_address(placement.address)
        strides = [stride * dtype.itemsize for stride in placement.strides]
        return np.ndarray(placement.shape, dtype, memory, placement.offset * dtype.itemsize, strides)

    def alias(self, tensor: Any) -> Any:
        return tensor.view()

    def as_plain(self, returned: object) -> Any:
        if isinstance(returned, np.generic):
            return np.asarray(returned)
        return returned if type(returned) is np.ndarray else None

    def address_of(self, tensor: Any) -> int:
        return int(tensor.__array_interface__["data"][0])

    def is_dense(self, tensor: Any, order: list[int]) -> bool:
        return bool(tensor.transpose(order).flags.c_contiguous)

    def copy(self, source: Any, target: Any) -> None:
        copyto(target, source)

    def call_guarded(self, call: Callable[[], object], cuda_device: int) -> object:
        return call()

    def why_unguarded(self, tensor: Any) -> str | None:
        return "NumPy allocated it"
