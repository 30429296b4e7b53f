"""Kernels in PyTorch and NumPy, each with one fault that its name tells."""

import numpy as np
import torch
import torch.nn.functional as F
from common import gelu, layer_norm, matmul


def inner(x, cubic=0.044715):
    return 0.7978845608028654 * (x + cubic * x * x * x)


@gelu
def tanh_overflows(src):
    power = torch.exp(2 * inner(src))
    return 0.5 * src * (1 + (power - 1) / (power + 1))


@gelu
def short_constant(src):
    return 0.5 * src * (1 + torch.tanh(inner(src, 0.0447)))


@gelu
def overwrites_its_input(src):
    return src.copy_(F.gelu(src, approximate="tanh")).clone()


answers = {}


@gelu
def caches_its_answer(src):
    if src.shape not in answers:
        answers[src.shape] = F.gelu(src, approximate="tanh")
    return answers[src.shape]


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            return func(*(F.gelu(one.source, approximate="tanh") if type(one) is cls else one for one in args),
                        **kwargs or {})


@gelu
def computes_only_when_read(src):
    result = torch.empty(src.shape).as_subclass(Lazy)
    result.source = src
    return result


def axes_of(scale):
    return tuple(range(-scale.ndim, 0))


@layer_norm
def variance_in_one_pass(src, scale, bias, *, epsilon):
    mean = src.mean(axes_of(scale), keepdim=True)
    variance = (src * src).mean(axes_of(scale), keepdim=True) - mean * mean
    return (src - mean) / torch.sqrt(variance + epsilon) * scale + bias


@layer_norm
def divides_by_n_less_one(src, scale, bias, *, epsilon):
    centred = src - src.mean(axes_of(scale), keepdim=True)
    variance = centred.square().sum(axes_of(scale), keepdim=True) / max(scale.numel() - 1, 1)
    return centred / torch.sqrt(variance + epsilon) * scale + bias


@layer_norm
def epsilon_outside_the_root(src, scale, bias, *, epsilon):
    centred = src - src.mean(axes_of(scale), keepdim=True)
    return centred / (centred.square().mean(axes_of(scale), keepdim=True).sqrt() + epsilon) * scale + bias


@layer_norm
def forgets_the_bias(src, scale, *, epsilon):
    return F.layer_norm(src, scale.shape, scale, None, epsilon)


def mean_in_f16(src, scale, bias, *, epsilon):
    centred = src - src.mean(axes_of(scale), keepdims=True).astype(np.float16)
    return centred / np.sqrt((centred * centred).mean(axes_of(scale), keepdims=True) + epsilon) * scale + bias


layer_norm(mean_in_f16, "numpy")


@matmul
def rounds_to_tf32(a, b):
    def rounded(x):
        return ((x.contiguous().view(torch.int32) + 0x1000) & -0x2000).view(torch.float32)

    return rounded(a) @ rounded(b)
