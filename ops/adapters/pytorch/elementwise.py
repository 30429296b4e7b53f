"""Operators that take each element by itself."""

from collections.abc import Callable

import torch
import torch.nn.functional as F

from .common import EITHER, ELEMENTS, FLOATS, NUMBERS, SIGNED, Tensor, kernel

ACTIVATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "relu": lambda x, alpha: F.relu(x),
    "relu6": lambda x, alpha: F.relu6(x),
    "leaky_relu": F.leaky_relu,
    "sigmoid": lambda x, alpha: torch.sigmoid(x),
    "tanh": lambda x, alpha: torch.tanh(x),
    "gelu": lambda x, alpha: F.gelu(x),
    "hard_swish": lambda x, alpha: F.hardswish(x),
    "silu": lambda x, alpha: F.silu(x),
    "gelu_tanh": lambda x, alpha: F.gelu(x, approximate="tanh"),
}
UNARY = {name: getattr(torch, name) for name in
         "abs neg sign floor ceil round square reciprocal sqrt exp log sin cos erf".split()}
UNARY |= {"softplus": F.softplus, "mish": F.mish}
BINARY = {"add": torch.add, "sub": torch.sub, "mul": torch.mul, "div": torch.div, "min": torch.minimum,
          "max": torch.maximum, "pow": torch.pow, "fmod": torch.fmod, "mod": torch.remainder, "and": torch.bitwise_and,
          "or": torch.bitwise_or, "xor": torch.bitwise_xor}
COMPARISONS = {"equal": torch.eq, "not_equal": torch.ne, "less": torch.lt, "less_or_equal": torch.le,
               "greater": torch.gt, "greater_or_equal": torch.ge}


@kernel("activation", FLOATS, fn=list(ACTIVATIONS))
def activation(src: Tensor, *, fn: str, alpha: float) -> Tensor:
    return ACTIVATIONS[fn](src, alpha)


@kernel("unary", [*FLOATS, *SIGNED], fn=[*UNARY, "elu", "selu", "clip"])
def unary(src: Tensor, *, fn: str, alpha: float, beta: float) -> Tensor:
    if fn == "clip":
        limit = torch.finfo(src.dtype).max  # PyTorch refuses a limit that the type cannot hold.
        return src.clamp(alpha if abs(alpha) <= limit else -torch.inf, beta if abs(beta) <= limit else torch.inf)
    if fn in ("elu", "selu"):
        return torch.ops.aten.elu(src, alpha, beta if fn == "selu" else 1)
    return UNARY[fn](src)


@kernel("binary", [*NUMBERS, "bool"], fn=list(BINARY), in_place=EITHER)
def binary(a: Tensor, b: Tensor, dst: Tensor, *, fn: str) -> None:
    if fn == "div" and not a.is_floating_point():
        torch.div(a, b, rounding_mode="trunc", out=dst)
    else:
        BINARY[fn](a, b, out=dst)


@kernel("comparison", [*NUMBERS, "bool"])
def comparison(a: Tensor, b: Tensor, dst: Tensor, *, fn: str) -> None:
    COMPARISONS[fn](a, b, out=dst)


@kernel("where", ELEMENTS, in_place=EITHER)
def where(a: Tensor, b: Tensor, condition: Tensor, dst: Tensor) -> None:
    torch.where(condition, a, b, out=dst)


@kernel("cast", ELEMENTS, to=ELEMENTS)
def copy(src: Tensor, dst: Tensor) -> None:
    dst.copy_(src)


@kernel("batch_norm", FLOATS)
def batch_norm(src: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, *, epsilon: float) -> Tensor:
    return F.batch_norm(src, mean, variance, scale, bias, eps=epsilon)
