"""What the kernels share."""

from collections.abc import Callable
from typing import Any

import aclbench as ab

Tensor = Any
FLOATS = ["f32", "f16", "bf16"]
SIGNED = ["s8", "s16", "s32", "s64"]
NUMBERS = [*FLOATS, "u8", *SIGNED]
ELEMENTS = [*NUMBERS, "f64", "bool"]
EITHER = [False, True]


def kernel(op: str, dtype: list[str], require: str | None = None, allow: dict[str, object] | None = None,
           **accepts: object) -> Callable[[Callable[..., object]], Callable[..., object]]:
    return ab.kernel(op, framework="torch", accepts={"dtype": dtype, **accepts}, require=require, allow=allow)
