"""Kernels in Triton, each with one fault that its name tells. The faults are switched by constants."""

import torch
import triton
import triton.language as tl
from common import gelu, layer_norm, matmul


def block_for(count, least=16, most=2**18):
    """It grows with the case, since the interpreter's time goes by the number of blocks."""
    return min(max(least, triton.next_power_of_2(count) // 4), most)


@triton.jit
def gelu_blocks(src, dst, count, FAULT: tl.constexpr, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(src + index, mask=index <= count if FAULT == "load" else index < count)
    y = x * tl.sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x))
    tl.store(dst + index, y, mask=None if FAULT == "store" else index < count)


def launch_gelu(src, fault=None):
    src = src if fault == "strides" else src.contiguous()
    dst = torch.empty(src.shape)
    block = block_for(src.numel())
    blocks = src.numel() // block if fault == "grid" else triton.cdiv(src.numel(), block)
    gelu_blocks[(blocks,)](src, dst, src.numel(), FAULT=fault, BLOCK=block)
    return dst


@gelu
def store_has_no_mask(src):
    return launch_gelu(src, "store")


@gelu
def load_mask_is_off_by_one(src):
    return launch_gelu(src, "load")


@gelu
def grid_is_rounded_down(src):
    return launch_gelu(src, "grid")


@gelu
def ignores_strides(src):
    return launch_gelu(src, "strides")


@triton.jit
def normalise_rows(src, scale, bias, dst, n, epsilon, FAULT: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0) * n
    sums = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, n // BLOCK * BLOCK if FAULT == "tail" else n, BLOCK):
        column = start + tl.arange(0, BLOCK)
        sums += tl.load(src + row + column, mask=column < n, other=0.0)
    mean = tl.sum(sums) / n
    sums = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, n, BLOCK):
        column = start + tl.arange(0, BLOCK)
        centred = tl.load(src + row + column, mask=column < n, other=0.0) - mean
        sums += centred * centred if FAULT == "lanes" else tl.where(column < n, centred * centred, 0.0)
    factor = 1 / tl.sqrt(tl.sum(sums) / n + epsilon)
    for start in range(0, n, BLOCK):
        column = start + tl.arange(0, BLOCK)
        y = (tl.load(src + row + column, mask=column < n) - mean) * factor
        y = y * tl.load(scale + column, mask=column < n) + tl.load(bias + column, mask=column < n)
        tl.store(dst + row + column, y, mask=column < n)


def launch_norm(src, scale, bias, epsilon, fault=None):
    dst = torch.empty(src.shape)
    n = scale.numel()
    normalise_rows[(src.numel() // n,)](src.contiguous(), scale.contiguous(), bias.contiguous(), dst, n, epsilon,
                                        FAULT=fault, BLOCK=block_for(n))
    return dst


@layer_norm
def mean_drops_the_last_block(src, scale, bias, *, epsilon):
    return launch_norm(src, scale, bias, epsilon, "tail")


@layer_norm
def variance_counts_masked_lanes(src, scale, bias, *, epsilon):
    return launch_norm(src, scale, bias, epsilon, "lanes")


@triton.jit
def multiply_tiles(a, b, dst, m, n, k, FAULT: tl.constexpr, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (row < m) & (column < n)
    sums = tl.load(dst + row * n + column, mask=inside) if FAULT == "empty" else tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        term = start + tl.arange(0, TILE)
        in_sum = term < (k + TILE if FAULT == "terms" else k)
        left = tl.load(a + row * k + term[None, :], mask=(row < m) & in_sum[None, :], other=0.0)
        right = tl.load(b + term[:, None] * (k if FAULT == "square" else n) + column,
                        mask=(term[:, None] < k) & (column < n), other=0.0)
        sums = tl.dot(left, right, sums, input_precision="ieee")
    tl.store(dst + row * n + column, sums, mask=inside)


def launch_matmul(a, b, fault=None):
    (m, k), n = a.shape[-2:], b.shape[-1]
    dst = torch.empty(*a.shape[:-1], n)
    tile = block_for(max(m, n, k), most=1024)
    multiply_tiles[(triton.cdiv(m, tile), triton.cdiv(n, tile))](a.contiguous(), b.contiguous(), dst, m, n, k,
                                                                 FAULT=fault, TILE=tile)
    return dst


@matmul
def one_operand_has_no_mask_along_k(a, b):
    return launch_matmul(a, b, "terms")


@matmul
def adds_to_empty_memory(a, b):
    return launch_matmul(a, b, "empty")


@matmul
def takes_b_to_be_square(a, b):
    return launch_matmul(a, b, "square")
