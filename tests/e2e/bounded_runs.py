"""Runs a reference with its bounds in this process, and measures a result against them as the checker does."""

import importlib
import sys

import numpy as np

from conftest import ROOT

sys.path.insert(0, str(ROOT / "src" / "python"))
bounded = importlib.import_module("aclbench.bounds.bounded")


def bounds_of(reference, *inputs, framework="numpy", output="f32", **conditions):
    front = importlib.import_module(f"aclbench.bounds.{framework}_front")
    names = {"float32": "f32", "float16": "f16", "int64": "s64", "int32": "s32", "uint8": "u8", "bool": "bool"}
    arrays = [(x.astype(float if x.dtype.kind == "f" else x.dtype), names[x.dtype.name]) for x in inputs]

    def run():
        result, = front.run(lambda traced: [reference(*traced)], [(x.copy(), name) for x, name in arrays])
        result = bounded.as_output(result, output) if result.is_float else result
        return bounded.Bounded(result.value, np.inf) if bounded.conditions().is_undecided else result

    return bounded.with_ties_decided(lambda: run, bounded.Conditions(**conditions))


def allowed(answer, dtype=np.float32):
    if not answer.is_float:
        return answer.error
    with np.errstate(all="ignore"):
        reach = np.minimum(abs(answer.value) + answer.error, np.finfo(dtype).max / 2)
        return answer.error + np.spacing(reach.astype(dtype)).astype(float) / 2


def bound_used(answer, actual):
    """The worst error over its bound. Above 1 fails."""
    actual = np.asarray(actual)
    assert actual.shape == answer.shape
    with np.errstate(all="ignore"):
        error = abs(actual.astype(float) - answer.value)
        used = error / allowed(answer, actual.dtype if actual.dtype == np.float16 else np.float32)
    is_right = (actual == answer.value) | (answer.error == np.inf)
    return np.where(is_right, 0, np.where(np.isnan(used), np.inf, used)).max(initial=0)


def data_sets(rng, shape, dtype=np.float32):
    """Like those that the program draws."""
    normal = rng.normal(size=shape)
    spread = np.sign(normal) * 2.0 ** rng.uniform(-14, 7, shape)
    for values in (normal, rng.uniform(0.05, 1, shape), normal * 2e-3, normal * 30, normal + 300, spread):
        yield values.astype(dtype)


def check_against_own_run(name, reference, shapes, framework="numpy", run=None):
    """The function run in f32 must pass on every data set. On normal data, results that are 0.1% off must fail."""
    rng = np.random.default_rng(1)
    for number, first in enumerate(data_sets(rng, shapes[0])):
        inputs = [first, *(rng.normal(size=shape).astype(np.float32) for shape in shapes[1:])]
        answer = bounds_of(reference, *inputs, framework=framework)
        with np.errstate(all="ignore"):
            actual = np.asarray((run or reference)(*(x.copy() for x in inputs)))
        assert bound_used(answer, actual) <= 1, (name, number, bound_used(answer, actual))
        if number == 0:
            assert bound_used(answer, actual * 1.001 if answer.is_float else actual + 1) > 1, name
