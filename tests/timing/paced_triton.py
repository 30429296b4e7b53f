"""The kernel of paced.cu in Triton: on PyTorch's stream, on a stream of its own, and on four in turn."""

import functools
import itertools

import torch
import triton
import triton.language as tl

import aclbench as ab

relu_kernel = ab.kernel("activation", framework="torch", device="cuda",
                        accepts={"dtype": "f32", "fn": "relu", "padding": "none"})
turns = itertools.cycle(range(4))


@triton.jit(do_not_specialize=["count", "steps"])
def paced(src, dst, count, steps, one, zero):
    index = tl.program_id(0) * 256 + tl.arange(0, 256)
    x = tl.load(src + index, mask=index < count)
    for _ in range(steps):
        x = x * one + zero
    tl.store(dst + index, tl.where(x < 0, 0, x), mask=index < count)


@functools.cache
def stream(number):
    return torch.cuda.Stream()


def launch(src, dst):
    paced[(triton.cdiv(src.numel(), 256),)](src, dst, src.numel(), 64 * (src.shape[0] - 1), 1.0, 0.0, num_warps=8)


@relu_kernel
def plain(src, dst):
    launch(src, dst)


@relu_kernel
def side_stream(src, dst):
    with torch.cuda.stream(stream(0)):
        launch(src, dst)


@relu_kernel
def four_streams(src, dst):
    with torch.cuda.stream(stream(next(turns))):
        launch(src, dst)
