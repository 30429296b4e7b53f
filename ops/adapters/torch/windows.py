"""Operators that slide a window over an image."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from .common import FLOATS, Tensor, kernel

Sizes = tuple[int, ...]


def bordered(src: Tensor, before: Sequence[int], after: Sequence[int]) -> tuple[Tensor, Sequence[int]]:
    """PyTorch's convolutions take one border for both sides, so an uneven one is added beforehand."""
    # Trying every algorithm pays only where the case is large enough to be worth timing.
    torch.backends.cudnn.benchmark = src.is_cuda and src.numel() >= 2**14
    if tuple(before) == tuple(after):
        return src, before
    return F.pad(src, [side for pair in zip(reversed(before), reversed(after)) for side in pair]), [0] * len(before)


@kernel("conv2d", FLOATS)
def conv2d(src: Tensor, weights: Tensor, bias: Tensor, *, stride: Sizes, dilation: Sizes, pad: Sizes,
           activation: str) -> Tensor:
    groups = src.shape[1] // weights.shape[1]
    src, border = bordered(src, pad[:2], pad[2:])
    dst = F.conv2d(src, weights, bias, tuple(stride), border, tuple(dilation), groups)
    return dst if activation == "none" else getattr(F, activation)(dst, inplace=True)


@kernel("pool2d", FLOATS, require="pad_top == pad_bottom && pad_left == pad_right && 2 * pad_top <= kernel_h && "
        '2 * pad_left <= kernel_w && (mode == "max" || dilation_h * dilation_w == 1)')
def pool2d(src: Tensor, *, mode: str, kernel: Sizes, stride: Sizes, dilation: Sizes, pad: Sizes, ceil_mode: bool,
           count_include_pad: bool) -> Tensor:
    if mode == "max":
        return F.max_pool2d(src, tuple(kernel), tuple(stride), pad[:2], tuple(dilation), ceil_mode)
    if kernel == src.shape[2:] and not any(pad) and not ceil_mode:
        return F.adaptive_avg_pool2d(src, 1)
    return F.avg_pool2d(src, tuple(kernel), tuple(stride), pad[:2], ceil_mode, count_include_pad)
