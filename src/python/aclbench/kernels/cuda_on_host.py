"""Lets code that was written for a GPU run on the host: to that code, the host's tensors are CUDA tensors.

Without this, `assert x.is_cuda` would fail a kernel that is right. Worse, a file that falls back to PyTorch for tensors
on the CPU would pass without its Triton kernel having run.
"""

import contextlib
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .declaration import Unsupported

CUDA = torch.device("cuda", 0)
# Kernels choose their grids and tiles by these. They are an A100's, but with few multiprocessors.
PROPERTIES = types.SimpleNamespace(name="Triton's interpreter", major=8, minor=0, multi_processor_count=4, warp_size=32,
                                   total_memory=2**35, max_threads_per_multi_processor=2048)


class IdleStream:
    """Stands for a stream or an event. On the host, all work has ended when its call returns."""

    cuda_stream = 0

    def __getattr__(self, name: str) -> Callable[..., "IdleStream"]:
        return lambda *arguments, **keywords: self


def is_called_by_user() -> bool:
    """PyTorch, Triton and aclbench must still see the truth."""
    return sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] not in ("torch", "triton", "aclbench")


def answer_users(original: Callable[..., object], answer: Callable[..., object]) -> Callable[..., object]:
    def choose(*arguments: object, **keywords: object) -> object:
        return (answer if is_called_by_user() else original)(*arguments, **keywords)

    return choose


def always(value: object) -> Callable[..., object]:
    return lambda *arguments, **keywords: value


def on_host(value: object) -> object:
    names_cuda = isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "cuda"
    return "cpu" if names_cuda else value


class HostForCuda(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Any, kinds: object, args: Any = (), kwargs: Any = None) -> object:
        if func is torch.device:
            return func(*args, **kwargs or {})
        keywords = {name: on_host(value) for name, value in (kwargs or {}).items() if name != "pin_memory"}
        return func(*map(on_host, args), **keywords)


def refuse_cuda_extensions() -> None:
    from torch.utils import cpp_extension

    def without_cuda(build: Callable[..., object], *arguments: Any, **keywords: Any) -> object:
        sources = keywords.get("sources") or (arguments[1] if len(arguments) > 1 else "")
        files = [sources] if isinstance(sources, str) else sources
        inline = keywords.get("cuda_sources") or (build.__name__ == "load_inline" and any(arguments[2:3]))
        if inline or any(str(file).endswith(".cu") for file in files):
            raise Unsupported("it builds a CUDA extension, which runs only on a CUDA device")
        return build(*arguments, **keywords)

    for name in ("load", "load_inline"):
        setattr(cpp_extension, name, functools.partial(without_cuda, getattr(cpp_extension, name)))


def stand_in_for_cuda(source_text: str) -> None:
    if "cpp_extension" in source_text:
        refuse_cuda_extensions()
    for name, value in (("is_cuda", True), ("is_cpu", False), ("device", CUDA)):
        setattr(torch.Tensor, name, property(answer_users(getattr(torch.Tensor, name).__get__, always(value))))
    for name in ("cuda", "pin_memory"):
        setattr(torch.Tensor, name, lambda tensor, *arguments, **keywords: tensor)
    answers = {"is_available": True, "is_bf16_supported": True, "device_count": 1, "current_device": 0,
               "get_device_properties": PROPERTIES, "get_device_name": PROPERTIES.name,
               "get_device_capability": (PROPERTIES.major, PROPERTIES.minor), "set_device": None, "synchronize": None,
               "current_stream": IdleStream(), "default_stream": IdleStream(), "stream": contextlib.nullcontext()}
    for name, answer in answers.items():
        setattr(torch.cuda, name, answer_users(getattr(torch.cuda, name), always(answer)))
    # These are classes, which PyTorch also names in annotations and in isinstance.
    for name, instance in (("device", contextlib.nullcontext()), ("device_of", contextlib.nullcontext()),
                           ("Stream", IdleStream()), ("Event", IdleStream())):
        real = getattr(torch.cuda, name)
        setattr(torch.cuda, name, type(name, (real,), {"__new__": always(instance)}))
    HostForCuda().__enter__()
