"""Operators that move elements."""

import torch
import torch.nn.functional as F

from .common import ELEMENTS, Tensor, kernel


@kernel("permute", ELEMENTS)
def permute(src: Tensor, dst: Tensor, *, perm: tuple[int, ...]) -> None:
    dst.copy_(src.permute(perm))


@kernel("concat", ELEMENTS)
def cat(src: list[Tensor], *, axis: int) -> Tensor:
    return torch.cat(src, axis)


@kernel("tile", ELEMENTS)
def repeat(src: Tensor, *, repeats: tuple[int, ...]) -> Tensor:
    return src.repeat(repeats)


@kernel("trilu", ELEMENTS)
def trilu(src: Tensor, *, upper: bool, diagonal: int) -> Tensor:
    return (torch.triu if upper else torch.tril)(src, diagonal)


@kernel("slice", ELEMENTS)
def narrow(src: Tensor, dst: Tensor, *, start: tuple[int, ...], step: tuple[int, ...]) -> None:
    # PyTorch has no negative strides, so such an axis is taken forwards and flipped.
    ends = [(first, first + stride * (count - 1)) for first, stride, count in zip(start, step, dst.shape)]
    view = src[tuple(slice(min(pair), max(pair) + 1, abs(stride)) for pair, stride in zip(ends, step))]
    backwards = [axis for axis, stride in enumerate(step) if stride < 0]
    dst.copy_(view.flip(backwards) if backwards else view)


@kernel("pad", ELEMENTS, mode="constant", value=False)
def pad(src: Tensor, *, before: tuple[int, ...], after: tuple[int, ...]) -> Tensor:
    return F.pad(src, [amount for pair in zip(reversed(before), reversed(after)) for amount in pair])


def index_of(src: Tensor, indices: Tensor, mode: str, axis: int) -> tuple[object, ...]:
    """For PyTorch's indexing, which takes negative indices as the operators do."""
    if mode == "slices":
        return (*[slice(None)] * axis, indices[None] if indices.dim() == 0 else indices)
    shape = indices.shape if mode == "elements" else indices.shape[:-1]
    positions = [torch.arange(extent, device=src.device).view(-1, *[1] * (len(shape) - 1 - own))
                 for own, extent in enumerate(shape)]
    if mode == "elements":
        return (*positions[:axis], indices, *positions[axis + 1:])
    return (*positions[:axis], *(indices[None] if indices.dim() == 1 else indices).unbind(-1))


@kernel("gather", ELEMENTS)
def index(src: Tensor, indices: Tensor, dst_rank: int, *, mode: str, axis: int) -> Tensor:
    picked = src[index_of(src, indices, mode, axis)]
    return picked.squeeze(axis) if picked.dim() > dst_rank else picked


@kernel("scatter", ELEMENTS, reduction="none")
def index_put(src: Tensor, indices: Tensor, updates: Tensor, dst: Tensor, *, mode: str, axis: int) -> None:
    index = index_of(src, indices, mode, axis)
    has_one_index = indices.dim() == (mode == "tuples") and mode != "elements"
    dst.copy_(src)[index] = updates.unsqueeze(axis) if has_one_index and updates.dim() >= axis else updates


@kernel("nonzero", ELEMENTS)
def nonzero_static(src: Tensor, *, size: int) -> Tensor:
    return torch.nonzero_static(src, size=size).T
