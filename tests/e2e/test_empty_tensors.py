"""Tensors without elements, and tensors without axes."""

import numpy as np
import pytest

from sweeps import ids_of, refusal
from typed_cases import broken_rule, check, line_of, passes, placement, sweep_file

EXACTLY = {"tolerance": {"abs": 0}}


def reduction(fn, answer, **keys):
    return {"op": "reduce", "fn": fn, "shape": [2, 0], "axes": [1], "expect": np.full((2, 1), answer), **keys}


def test_a_product_of_no_terms_is_zero_or_the_bias(aclbench):
    bias = np.float32([1.5, -2, 7])
    product = {"op": "matmul", "m": 2, "n": 3, "k": 0, "padding": ["none", "random"], **EXACTLY}
    convolution = {"op": "conv2d", "shape": [1, 0, 2, 2], "out_channels": 3, "kernel": 1, "bias": True}
    passes(aclbench, [
        {**product, "dtype": ["f32", "f16", {"b": "bf16"}], "expect": np.zeros((1, 2, 3))},
        {**product, "dtype": {"b": "q4_0"}, "transpose_b": True, "expect": np.zeros((1, 2, 3))},
        {**product, "dtype": "qasymm8", "quant": {"dst": {"scale": 0.5, "zero_point": 9}},
         "expect": np.full((1, 2, 3), 9)},
        {**product, "bias": True, "data": {"bias": bias}, "expect": np.broadcast_to(bias, (1, 2, 3))},
        {**convolution, "activation": "relu6", "data": {"bias": bias},
         "expect": np.broadcast_to(np.clip(bias, 0, 6)[:, None, None], (1, 3, 2, 2))}])


@pytest.mark.parametrize("backend, dtypes", [("cpu", ["f32", "f16", "bf16", "f8e5m2"]), ("opencl", "f32")])
def test_a_reduction_of_nothing_is_its_neutral_value(aclbench, backend, dtypes):
    passes(aclbench, [reduction(fn, answer, dtype=dtypes, **EXACTLY)
                      for fn, answer in [("sum", 0.0), ("max", -np.inf), ("min", np.inf)]], backend)


def test_the_maximum_of_nothing_is_not_zero(aclbench):
    [result] = check(aclbench, [reduction("max", 0.0)])
    assert result["reason"] == "reference_mismatch" and "the reference -inf" in result["detail"]


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_concat_passes_over_an_empty_input(aclbench, backend):
    cases = []
    for widths in ([0, 2, 3], [2, 0, 3], [2, 3, 0], [0, 0, 1], [0, 0, 0]):
        parts = [np.arange(2 * width, dtype=np.float32).reshape(2, width) + 10 * number
                 for number, width in enumerate(widths)]
        cases.append({"op": "concat", "shapes": [part.shape for part in parts], "axis": 1,
                      "data": {f"src{number}": part for number, part in enumerate(parts)},
                      "expect": np.concatenate(parts, 1), "padding": ["none", "random"]})
    passes(aclbench, cases, backend)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_every_operator_can_have_an_empty_output(aclbench, backend):
    passes(aclbench, [{**case, "padding": ["none", "random"]} for case in [
        {"op": "permute", "shape": [2, 0, 3], "perm": [2, 0, 1]},
        {"op": "conv2d", "shape": [0, 2, 3, 3], "out_channels": [0, 2], "kernel": 3, "format": ["none", "aBcd4b"]},
        {"op": "matmul", "m": 0, "n": [0, 2], "k": [0, 2]},
        {"op": "pool2d", "shape": [1, 0, 3, 3], "mode": ["max", "avg"], "kernel": 2},
        {"op": "binary", "fn": "div", "shape": [1, 3], "shape_b": [0, 1]},
        {"op": "activation", "fn": "gelu", "shape": [0], "in_place": [False, True]},
        {"op": "softmax", "shape": [[2, 0], [0, 2]]},
        {"op": "reduce", "fn": "mean", "shape": [0, 2], "axes": [1]},
        {"op": "top_k", "shape": [[0, 3], [3, 0], [3, 3]], "k": 0}]], backend)


@pytest.mark.parametrize("case, rule", [
    ("op: reduce, fn: mean, shape: [2, 0], axes: [1]", "a mean over an empty axis has no value"),
    ("op: binary, fn: add, shape: [0, 3], shape_b: [2, 3]", "extents 0 and 2 differ"),
    ("op: conv2d, shape: [1, 2, 0, 2], out_channels: 2, kernel: 1, pad: 1", "a window needs at least one pixel"),
    ("op: pool2d, shape: [1, 2, 2, 0], mode: max, kernel: 1", "a window needs at least one pixel"),
    ("op: concat, shapes: [[0, 3], [2, 4]], axis: 0", "may differ only on axis 0"),
    ("op: concat, shapes: [[], []], axis: 0", "src0 is a scalar"),
    ("op: top_k, shape: [2, 0], k: 1", "k is 1, but axis 1 has an extent of 0"),
    ("op: softmax, shape: [], axis: 1", "there is no axis 1"),
])
def test_a_case_without_an_answer_is_invalid(aclbench, case, rule):
    assert rule in broken_rule(aclbench, f"{{{case}}}")


def test_a_negative_extent_is_a_located_error(aclbench):
    assert "--case:1: shape must be at least 0" in refusal(aclbench, "list", "--case", "{op: softmax, shape: [-1]}")


def test_an_empty_axis_leaves_the_other_strides_as_numpy_has_them(aclbench):
    [result] = passes(aclbench, [{"op": "activation", "fn": "relu", "shape": [2, 0, 3]}])
    assert placement(result, "src") == ([3, 3, 1], 0)


def test_a_case_with_an_empty_tensor_is_not_timed(aclbench):
    cases = [{"op": "matmul", "m": [0, 2], "n": 2, "k": [0, 2]}]
    outcome = aclbench.run(sweep_file(aclbench, cases), "--backend", "cpu", "--threads", 1, "--max-time", "5ms")
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err
    assert [(result["case"]["m"], result["case"]["k"]) for result in outcome.cases if result.get("time")] == [(2, 2)]


def test_a_scalar_is_not_a_vector_of_one(aclbench):
    assert line_of(aclbench, "{op: permute, shape: [], perm: all}") == "{op: permute, shape: [], perm: []}"
    assert len(set(ids_of(aclbench, "--case", "{op: softmax, shape: [[], [1], [0]]}"))) == 3


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_scalars_have_known_answers(aclbench, backend):
    three, matrix = np.array(3.0), np.arange(6.0).reshape(2, 3)
    subtract = {"op": "binary", "fn": "sub", "padding": ["none", "random"]}
    results = passes(aclbench, [
        {**subtract, "shape": [], "data": {"a": three, "b": np.array(5.0)}, "expect": np.array(-2.0)},
        {**subtract, "shape": [2, 3], "shape_b": [], "data": {"a": matrix, "b": three}, "expect": matrix - 3},
        {**subtract, "shape": [], "shape_b": [2, 3], "data": {"a": three, "b": matrix}, "expect": 3 - matrix},
        {"op": "permute", "shape": [], "perm": [], "data": {"src": three}, "expect": three},
        {"op": "softmax", "shape": [], "data": {"src": three}, "expect": np.array(1.0)},
        {"op": "reduce", "fn": "sum", "shape": [], "data": {"src": three}, "expect": three}], backend)
    assert all("scalar" in result["title"] for result in results)
