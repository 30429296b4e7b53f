"""Elementwise operators, conversions and scans, held to NumPy's answers."""

import math

import numpy as np
import pytest

from typed_cases import broken_rule, check, line_of, sweep_file

RANDOM = np.random.default_rng(3)
X = (3 * RANDOM.standard_normal((2, 3, 19))).astype(np.float32).astype(float)
B = X[1, :, :1]
# Neighbours that a double cannot tell apart.
HUGE = 2**61 + RANDOM.integers(-3, 4, (3, 19))
SMALL = RANDOM.choice([-7, -2, -1, 1, 3], (3, 1))
ERF = np.vectorize(math.erf)


def case(op, data, answer, **keys):
    first, *others = data.values()
    if op in ("binary", "comparison", "where"):
        keys.update(zip(["shape_b", "shape_condition"], (other.shape for other in others)))
    return {"op": op, "shape": first.shape, **keys, "data": data, "expect": answer}


def functions_of_one():
    softplus = np.logaddexp(0, X)
    elu = np.where(X < 0, 0.5 * np.expm1(X), X)
    for fn, y in {"abs": abs(X), "neg": -X, "sign": np.sign(X), "floor": np.floor(X), "ceil": np.ceil(X),
                  "square": X * X, "reciprocal": 1 / X, "exp": np.exp(X), "sin": np.sin(X), "cos": np.cos(X),
                  "erf": ERF(X), "softplus": softplus, "mish": X * np.tanh(softplus), "elu": elu, "selu": 2 * elu,
                  "swish": X / (1 + np.exp(-X / 2)), "hard_sigmoid": np.clip(X / 2 + 2, 0, 1),
                  "clip": np.clip(X, 0.5, 2)}.items():
        yield case("unary", {"src": X}, y, fn=fn, alpha=0.5, beta=2)
    for fn, x in {"sqrt": abs(X), "log": abs(X), "round": np.arange(-9, 9) / 2}.items():
        yield case("unary", {"src": x}, getattr(np, fn)(x), fn=fn)
    for fn, y in {"abs": HUGE, "neg": HUGE, "sign": -np.ones_like(HUGE)}.items():
        yield case("unary", {"src": -HUGE}, y, fn=fn, dtype="s64")
    yield case("activation", {"src": X}, X / (1 + np.exp(-X)), fn="silu")
    yield case("activation", {"src": X}, X / (1 + np.exp(-2 * math.sqrt(2 / math.pi) * (X + 0.044715 * X**3))),
               fn="gelu_tanh")


def functions_of_two():
    for fn, (a, y) in {"pow": (abs(X), abs(X)**B), "prelu": (X, np.where(X < 0, X * B, X)),
                       "fmod": (X, np.fmod(X, B))}.items():
        yield case("binary", {"a": a, "b": B}, y, fn=fn)
    a, b = HUGE * RANDOM.choice([-1, 1], HUGE.shape), SMALL
    for fn, y in {"add": a + b, "sub": a - b, "mul": a * b, "div": (a - np.fmod(a, b)) // b, "min": np.minimum(a, b),
                  "max": np.maximum(a, b), "fmod": np.fmod(a, b), "mod": a % b, "and": a & b, "or": a | b,
                  "xor": a ^ b, "prelu": np.where(a < 0, a * b, a)}.items():
        yield case("binary", {"a": a, "b": b}, y, fn=fn, dtype="s64")
    yield case("binary", {"a": np.array([-3, 3, -1, 2]), "b": np.array([39, 0, -3, -1])},
               np.array([(-3)**39, 1, -1, 0]), fn="pow", dtype="s64")
    yield case("binary", {"a": np.array([-2**63]), "b": np.array([-1])}, np.array([0]), fn="mod", dtype="s64")
    top = np.uint64([2**64 - 1, 2**63, 5])
    yield case("binary", {"a": top, "b": top[::-1]}, top // top[::-1], fn="div", dtype="u64")
    odd = np.array([np.nan, -np.inf, -0.0, 0.0, 1, np.nan])
    for fn in ("equal", "not_equal", "less", "less_or_equal", "greater", "greater_or_equal"):
        for dtype, (a, b) in {"f16": (odd, odd[:, None]), "s64": (HUGE, HUGE[:1]), "u64": (top, top[:, None])}.items():
            yield case("comparison", {"a": a, "b": b}, getattr(np, fn.replace("_or_", "_"))(a, b), fn=fn, dtype=dtype)
    yield case("where", {"a": HUGE, "b": SMALL, "condition": X[0, 0] > 0}, np.where(X[0, 0] > 0, HUGE, SMALL),
               dtype="s64")


def conversions():
    for source, x, to, y in [("f32", X, "s8", np.int8(X)), ("f32", X, "f16", np.float16(X)),
                             ("f32", np.array([0.25, -0.0, np.nan]), "bool", np.array([True, False, True])),
                             ("s64", HUGE, "s8", HUGE.astype(np.int8)), ("s64", HUGE, "u64", np.uint64(HUGE)),
                             ("s64", HUGE, "f32", np.float32(HUGE)), ("f64", X / 7, "f32", np.float32(X / 7)),
                             ("f32", np.array([1e9, -np.inf, 17, 19]), "f8e4m3", np.array([448.0, -448, 16, 20]))]:
        yield case("cast", {"src": x}, y, dtype=source, to=to)
    yield case("cast", {"src": np.array([1e9, -9])}, np.array([np.inf, -8]), to="f8e5m2", saturate=False)
    x = RANDOM.integers(-600, 600, (3, 7)) / 4
    for keys, shape, spread in [({}, [1], lambda v: v), ({"axis": 0}, [3], lambda v: v[:, None]),
                                ({"axis": 1, "block_size": 3}, [3, 3], lambda v: v.repeat(3, 1)[:, :7])]:
        scale, zero = RANDOM.choice([0.5, 2.0], shape), RANDOM.integers(-9, 9, shape)
        stored = np.clip(np.rint(x / spread(scale)) + spread(zero), -128, 127)
        rest = {"scale": scale, "zero_point": zero}
        yield case("quantize", {"src": x, **rest}, stored, to="s8", zero_point=True, **keys)
        yield case("dequantize", {"src": stored, **rest}, (stored - spread(zero)) * spread(scale), dtype="s8",
                   zero_point=True, **keys)
    scale, bias, mean, variance = abs(X[0].T[:4, :, None])
    yield case("batch_norm", {"src": X, "scale": scale[:, 0], "bias": bias[:, 0], "mean": mean[:, 0],
                              "variance": variance[:, 0]},
               (X - mean) / np.sqrt(variance + 0.5) * scale + bias, epsilon=0.5, layout=["nchw", "nhwc"])


def scans():
    for fn, y in {"sum": HUGE.sum(0), "mean": HUGE.sum(0) // 3, "max": HUGE.max(0), "min": HUGE.min(0)}.items():
        yield case("reduce", {"src": HUGE}, y, fn=fn, axes=[0], keepdims=False, dtype="s64")
    yield case("reduce", {"src": X}, X.prod(1, keepdims=True), fn="prod", axes=[1])
    yield case("reduce", {"src": np.zeros((2, 0), np.int64)}, np.full((2, 1), 2**63 - 1), fn="min", axes=[1],
               dtype="s64")
    long = np.float32(RANDOM.integers(0, 9, (1, 700)))
    for dtype, x in {"s64": HUGE, "f32": long, "f16": np.array([[1, np.nan, np.inf, np.nan]])}.items():
        for fn, find in {"max": np.argmax, "min": np.argmin}.items():
            keys = {"fn": fn, "keepdims": False, "dtype": dtype}
            yield case("arg_reduce", {"src": x}, find(x, 1), **keys)
            yield case("arg_reduce", {"src": x}, x.shape[1] - 1 - find(x[:, ::-1], 1), select_last_index=True, **keys)
    for dtype, x, axis in [("s64", HUGE, 0), ("f32", long, 1)]:
        yield case("cumsum", {"src": x}, x.cumsum(axis), axis=axis, dtype=dtype)
        yield case("cumsum", {"src": x}, x.sum(axis, keepdims=True) - x.cumsum(axis), axis=axis, dtype=dtype,
                   exclusive=True, reverse=True)
    yield case("top_k", {"src": HUGE}, {"values": np.sort(HUGE)[:, :5]}, k=5, largest=False, dtype="s64")


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_references_and_kernels_agree_with_numpy(aclbench, backend):
    cases = [{**one, "padding": "random"} for group in (functions_of_one, functions_of_two, conversions, scans)
             for one in group()]
    outcome = aclbench.check(sweep_file(aclbench, cases), "--backend", backend, "--strict",
                             env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind --data-races"} if backend == "opencl" else None)
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err
    assert len(outcome.cases) >= len(cases)


def test_an_exact_output_may_not_be_off_by_one(aclbench):
    off = HUGE + SMALL
    off[2, 18] += 1
    [result] = check(aclbench, [case("binary", {"a": HUGE, "b": SMALL}, off, fn="add", dtype="s64")])
    assert result["reason"] == "reference_mismatch" and str(off[2, 18]) in result["detail"]


def test_quantizing_may_round_either_way_only_where_a_division_is_in_doubt(aclbench):
    def quantized(x, scale, y):
        data = {"src": np.float32([x] + [0] * 7), "scale": np.float32([scale])}
        return case("quantize", data, np.uint8([y] + [0] * 7))
    results = check(aclbench, [quantized(7.5, 3, 2), quantized(7.5, 3, 3), quantized(5, 2, 2), quantized(5, 2, 3),
                               quantized(7.4, 3, 3)])
    assert [result["status"] for result in results] == ["pass", "pass", "pass", "fail", "fail"]


def test_a_coefficient_is_left_out_of_the_line_where_it_is_the_default_or_unused(aclbench):
    assert line_of(aclbench, "{op: unary, fn: hard_sigmoid, shape: [2], alpha: 0.2, beta: 1}") == \
        "{op: unary, fn: hard_sigmoid, shape: [2], beta: 1}"
    assert line_of(aclbench, "{op: unary, fn: abs, shape: [2], alpha: 3}") == "{op: unary, fn: abs, shape: [2]}"


@pytest.mark.parametrize("keys, rule", [
    ("op: binary, fn: mod, shape: [2]", "fn mod is not defined for f32"),
    ("op: binary, fn: add, shape: [2], dtype: bool", "that type takes and, or, xor"),
    ("op: reduce, fn: sum, shape: [2], dtype: u8", "take max and min"),
    ("op: quantize, shape: [2, 3], block_size: 2", "there is no axis for the blocks"),
    ("op: quantize, shape: [2, 3], axis: 2", "there is no axis 2"),
    ("op: arg_reduce, fn: max, shape: [2, 0]", "axis 1 is empty"),
    ("op: batch_norm, shape: [4]", "needs a batch and channels"),
    ("op: where, shape: [2], shape_condition: [3]", "do not broadcast"),
])
def test_a_case_that_breaks_a_rule_is_invalid(aclbench, keys, rule):
    assert rule in broken_rule(aclbench, f"{{{keys}}}")
