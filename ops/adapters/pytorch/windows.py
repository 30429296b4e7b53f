"""Operators that slide a window over an image."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from .common import FLOATS, Tensor, kernel

Sizes = tuple[int, ...]
# From an input of this many elements on, cuDNN tries every algorithm.
WORTH_TIMING = 2**14


def bordered(src: Tensor, before: Sequence[int], after: Sequence[int]) -> tuple[Tensor, Sequence[int]]:
    """PyTorch's convolutions take one border for both sides, so an uneven one is added beforehand."""
    # Trying every algorithm pays only where the case is large enough to be worth timing.
    torch.backends.cudnn.benchmark = src.is_cuda and src.numel() >= WORTH_TIMING
    if tuple(before) == tuple(after):
        return src, before
    return F.pad(src, [side for pair in zip(reversed(before), reversed(after)) for side in pair]), [0] * len(before)


# Where cuDNN may try every algorithm, it often picks Winograd's.
MAY_TRANSFORM = ('device_compute_capability > 0 && dtype == "f32" && kernel_h * kernel_w > 1 && '
                 f"src_count >= {WORTH_TIMING}")


@kernel("conv2d", FLOATS, require=f"!({MAY_TRANSFORM})")
def conv2d(src: Tensor, weights: Tensor, bias: Tensor, *, stride: Sizes, dilation: Sizes, pad: Sizes,
           activation: str) -> Tensor:
    groups = src.shape[1] // weights.shape[1]
    src, border = bordered(src, pad[:2], pad[2:])
    dst = F.conv2d(src, weights, bias, tuple(stride), border, tuple(dilation), groups)
    return dst if activation == "none" else getattr(F, activation)(dst, inplace=True)


@kernel("conv2d", FLOATS, require=MAY_TRANSFORM, allow={"error_factor": 32})
def conv2d_any_algorithm(src: Tensor, weights: Tensor, bias: Tensor, *, stride: Sizes, dilation: Sizes, pad: Sizes,
                         activation: str) -> Tensor:
    return conv2d(src, weights, bias, stride=stride, dilation=dilation, pad=pad, activation=activation)


@kernel("conv3d", FLOATS)
def conv3d(src: Tensor, weights: Tensor, bias: Tensor, *, stride: Sizes, dilation: Sizes, pad_before: Sizes,
           pad_after: Sizes, group: int) -> Tensor:
    src, border = bordered(src, pad_before, pad_after)
    return F.conv3d(src, weights, bias, stride, border, dilation, group)


def on_each_axis(rule: str, axes: Sequence[object]) -> str:
    return " && ".join(f"({rule.replace('#', str(axis))})" for axis in axes)


@kernel("conv_transpose", FLOATS, require=on_each_axis(
    "pad_before# == pad_after# && output_padding# < max(stride#, dilation#)", range(3)))
def conv_transpose(src: Tensor, weights: Tensor, bias: Tensor, *, stride: Sizes, dilation: Sizes, pad_before: Sizes,
                   output_padding: Sizes, group: int) -> Tensor:
    return torch.convolution(src, weights, bias, stride, pad_before, dilation, True, output_padding, group)


@kernel("pool2d", FLOATS, require="pad_top == pad_bottom && pad_left == pad_right && 2 * pad_top <= kernel_h && "
        '2 * pad_left <= kernel_w && (mode == "max" || dilation_h * dilation_w == 1)')
def pool2d(src: Tensor, *, mode: str, kernel: Sizes, stride: Sizes, dilation: Sizes, pad: Sizes, ceil_mode: bool,
           count_include_pad: bool) -> Tensor:
    if mode == "max":
        return F.max_pool2d(src, tuple(kernel), tuple(stride), pad[:2], tuple(dilation), ceil_mode)
    if kernel == src.shape[2:] and not any(pad) and not ceil_mode:
        return F.adaptive_avg_pool2d(src, 1)
    return F.avg_pool2d(src, tuple(kernel), tuple(stride), pad[:2], ceil_mode, count_include_pad)


# PyTorch's averages of volumes have no 16-bit types on the CPU, and need a window that fits the bare input.
@kernel("pool3d", FLOATS, indices=False, require=on_each_axis(
    'pad_before# == pad_after# && 2 * pad_before# <= kernel# && '
    '(mode == "max" || (dtype == "f32" && dilation# == 1 && kernel# <= src_shape[2 + #]))', range(3)))
def pool3d(src: Tensor, *, mode: str, kernel: Sizes, stride: Sizes, dilation: Sizes, pad_before: Sizes, ceil_mode: bool,
           count_include_pad: bool) -> Tensor:
    if mode == "max":
        return F.max_pool3d(src, kernel, stride, pad_before, dilation, ceil_mode)
    return F.avg_pool3d(src, kernel, stride, pad_before, ceil_mode, count_include_pad)


# ONNX and PyTorch mean different things by a scale that gives no whole size.
@kernel("resize", FLOATS, antialias=False, exclude_outside=False, cubic_a=-0.75, require=(
    on_each_axis("src_rank <= 2 + # || src_shape[2 + #] * scale# - size# < 1e-6", range(3)) + " && " +
    on_each_axis("src_rank <= 2 + # || size# - src_shape[2 + #] * scale# < 1e-6", range(3)) + " && "
    'src_rank >= 3 && src_rank <= 5 && (mode == "nearest" ? coordinates == "asymmetric" && rounding == "floor" : '
    '(coordinates == "half_pixel" || coordinates == "align_corners") && (mode == "linear" || src_rank == 4))'))
def interpolate(src: Tensor, *, size: Sizes, scale: tuple[float, ...], mode: str, coordinates: str) -> Tensor:
    if mode == "nearest":
        return getattr(torch._C._nn, f"upsample_nearest{len(size)}d")(src, size, *scale)
    name = "bicubic2d" if mode == "cubic" else ("linear1d", "bilinear2d", "trilinear3d")[len(size) - 1]
    return getattr(torch._C._nn, f"upsample_{name}")(src, size, coordinates == "align_corners", *scale)
