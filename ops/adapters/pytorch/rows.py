"""Operators that combine the elements along some axes."""

import torch
import torch.nn.functional as F

from .common import FLOATS, NUMBERS, Tensor, kernel


@kernel("matmul", FLOATS)
def matmul(a: Tensor, b: Tensor, bias: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    a, b = a.mT if transpose_a else a, b.mT if transpose_b else b
    if len(a) == 1:
        return (torch.mm(a[0], b[0]) if bias is None else torch.addmm(bias, a[0], b[0]))[None]
    return torch.bmm(a, b) if bias is None else torch.baddbmm(bias, a, b)


@kernel("softmax", FLOATS)
def softmax(src: Tensor, *, axis: int, log: bool) -> Tensor:
    return (torch.log_softmax if log else torch.softmax)(src, axis)


@kernel("reduce", FLOATS, fn=["sum", "mean", "max", "min"])
def reduce(src: Tensor, *, fn: str, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    return getattr(torch, {"max": "amax", "min": "amin"}.get(fn, fn))(src, axes, keepdims)


@kernel("arg_reduce", NUMBERS, select_last_index=False)
def arg_reduce(src: Tensor, *, fn: str, axis: int, keepdims: bool) -> Tensor:
    return (torch.argmax if fn == "max" else torch.argmin)(src, axis, keepdims)


@kernel("cumsum", [*FLOATS, "s32", "s64"], exclusive=False, reverse=False)
def cumsum(src: Tensor, *, axis: int) -> Tensor:
    return torch.cumsum(src, axis, dtype=src.dtype)


@kernel("top_k", NUMBERS)
def topk(src: Tensor, *, k: int, axis: int, largest: bool) -> Tensor:
    return torch.topk(src, k, axis, largest)


@kernel("norm", FLOATS, layout=["nchw", "nhwc"], require='fn != "rms" || !has_bias')
def norm(src: Tensor, scale: Tensor, bias: Tensor, *, fn: str, groups: int, epsilon: float) -> Tensor:
    if fn == "rms":
        return F.rms_norm(src, scale.shape, scale, epsilon)
    if fn == "layer":
        return F.layer_norm(src, scale.shape, scale, bias, epsilon)
    return torch.group_norm(src, groups, scale, bias, epsilon)  # F.group_norm refuses a set of one element.


@kernel("attention", FLOATS, v_head_dim="1..1000000", causal_offset="0..1000000000",
        mask_axes=["bqk", "qk", "bk", "k", "bhqk", "hqk", "bhk", "hk"])
def sdpa(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, *, causal: bool, causal_offset: int, scale: float) -> Tensor:
    if causal and (mask is not None or causal_offset):
        hidden = torch.full((q.shape[2], k.shape[2]), -torch.inf, dtype=q.dtype, device=q.device)
        hidden = hidden.triu(causal_offset + 1)
        mask, causal = hidden if mask is None else mask + hidden, False
    return F.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, scale=scale,
                                          enable_gqa=q.shape[1] != k.shape[1])
