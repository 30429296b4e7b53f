"""A reference runs without a GPU, whichever device its code names."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class InPlaceOfCuda(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, device: str = "cpu") -> None:
        super().__init__()
        self._device = device

    def _replaced(self, item: Any) -> Any:
        names_cuda = isinstance(item, (str, torch.device)) and str(item).partition(":")[0] == "cuda"
        return self._device if names_cuda else item

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.cuda:
            return args[0]
        return func(*map(self._replaced, args), **{name: self._replaced(item) for name, item in (kwargs or {}).items()})
