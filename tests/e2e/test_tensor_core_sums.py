"""Tensor cores cut off what they add, so a sum of terms of one sign comes out a little small."""

import pytest

MODEL = '''
import numpy as np
import aclbench as ab

def cut(values, step):
    return np.trunc(values / step) * step

def product_on_tensor_cores(a, b):
    """The terms of a block are aligned with the largest, and keep EXTRA bits more than an f32 has."""
    total = np.zeros((a.shape[0], b.shape[1]))
    for first in range(0, a.shape[1] - DROPPED, BLOCK):
        end = min(first + BLOCK, a.shape[1] - DROPPED)
        terms = np.concatenate([total[None], a.T[first:end, :, None].astype(float) * b[first:end, None, :]])
        total = cut(terms, np.ldexp(1.0, np.frexp(abs(terms).max(0))[1] - 24 - EXTRA)).sum(0)
        total = cut(total, np.ldexp(1.0, np.frexp(total)[1] - 24))
    return total

@ab.operator(inputs={"a": "l m k", "b": "l k n"}, outputs={"dst": "l m n"})
def product(a, b):
    return a @ b

@ab.kernel("matmul")
@ab.kernel(product)
def kernel(a, b, dst):
    dst[0] = product_on_tensor_cores(a[0], b[0])
'''
HOPPER = "BLOCK, EXTRA = 16, 2"
AMPERE = "BLOCK, EXTRA = 8, 1"


def statuses(aclbench, cores, dtype, dropped=0):
    (aclbench.folder / "cores.py").write_text(f"{cores}\nDROPPED = {dropped}\n{MODEL}")
    sizes = f"m: 1, n: 512, k: 2048, dtype: {dtype}"
    run = aclbench.check("--case", f"{{op: matmul, {sizes}}}", "--case", f"{{op: cores.py, l: 1, {sizes}}}",
                         "--backend", "cores.py")
    return [case["status"] for case in run.cases]


@pytest.mark.parametrize("cores", [HOPPER, AMPERE])
def test_a_long_sum_of_halves_passes(aclbench, cores):
    assert statuses(aclbench, cores, "f16") == ["pass", "pass"]


def test_a_dropped_term_still_fails(aclbench):
    assert statuses(aclbench, HOPPER, "f16", dropped=1) == ["fail", "fail"]


def test_f32_operands_get_no_such_allowance(aclbench):
    assert statuses(aclbench, AMPERE, "f32")[0] == "fail"
