"""The operators' meanings, held to answers from outside the program, and their memory-bound kernels."""

import json
import math

import numpy as np
import pytest

# Oclgrind builds a program in a fraction of a driver's time, and sees races and stray accesses. Its search for
# uninitialised values, which --oclgrind adds, crashes on some of these kernels.
SIMULATED = {"ACLBENCH_WORKER_LAUNCHER": "oclgrind --data-races"}
FLOATS = ["f32", "f16", "bf16"]
ODD_VALUES = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 2.5, -3, 6, 7, 100, -100, 60000, -60000, 2**-14])


def check_all(aclbench, sweeps, *options, backend="cpu"):
    """Requires every implementation that takes a case to pass it, and every case to be taken."""
    (aclbench.folder / "sweep.yaml").write_text(json.dumps({"sweeps": sweeps}))
    outcome = aclbench.check("sweep.yaml", "--backend", backend, "--strict", *options,
                             env=SIMULATED if backend == "opencl" else None)
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err
    return outcome


def saved(aclbench, array):
    name = f"array{next(aclbench.numbers)}.npy"
    np.save(aclbench.folder / name, np.asarray(array, np.float64))
    return name


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize("sweep", ["conformance/onnx.yaml", "workloads/reported.yaml"])
def test_outside_cases_pass(aclbench, shared, sweep, backend):
    outcome = aclbench.check(shared / sweep, "--backend", backend, "--strict")
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err


def pooled(x, mode, kernel, stride, dilation, pad, ceil_mode, count_include_pad):
    """The border is 0 or NaN, and what lies beyond it NaN, which NumPy then leaves out."""
    reach = (kernel - 1) * dilation + 1
    sizes = [(math.ceil if ceil_mode else math.floor)((n + sum(pad) - reach) / stride) + 1 for n in x.shape[2:]]
    sizes = [size - ((size - 1) * stride >= n + pad[0]) for size, n in zip(sizes, x.shape[2:])]
    x = np.pad(x, [(0, 0), (0, 0), pad, pad], constant_values=0 if count_include_pad else np.nan)
    x = np.pad(x, [(0, 0), (0, 0), (0, stride), (0, stride)], constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(x, (reach, reach), (2, 3))
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation][:, :, :sizes[0], :sizes[1]]
    return (np.nanmax if mode == "max" else np.nanmean)(windows, axis=(4, 5))


def numpy_cases():
    """Keys, inputs and NumPy's answer."""
    random = np.random.default_rng(5)
    x = (3 * random.standard_normal((2, 3, 7, 6))).astype(np.float32).astype(float)
    b = x[0, :, :1]
    activations = {"relu": np.maximum(x, 0), "relu6": np.clip(x, 0, 6), "leaky_relu": np.where(x < 0, x * -0.5, x),
                   "sigmoid": 1 / (1 + np.exp(-x)), "tanh": np.tanh(x), "hard_swish": x * np.clip(x + 3, 0, 6) / 6,
                   "gelu": x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2}
    for fn, y in activations.items():
        yield {"op": "activation", "fn": fn, "alpha": -0.5}, {"src": x}, y
    for fn, y in {"add": x + b, "sub": x - b, "mul": x * b, "div": x / b, "min": np.minimum(x, b),
                  "max": np.maximum(x, b)}.items():
        yield {"op": "binary", "fn": fn, "shape_b": b.shape}, {"a": x, "b": b}, y
    for axis in (0, -3, 3):
        y = np.exp(x) / np.exp(x).sum(axis, keepdims=True)
        yield {"op": "softmax", "axis": axis}, {"src": x}, y
        yield {"op": "softmax", "axis": axis, "log": True}, {"src": x}, np.log(y)
    for fn in ("sum", "mean", "max", "min"):
        for axes, keep in (((1,), True), ((-1, 0), False)):
            yield ({"op": "reduce", "fn": fn, "axes": axes, "keepdims": keep}, {"src": x},
                   getattr(x, fn)(axis=axes, keepdims=keep))
    for mode, counted in (("max", False), ("avg", False), ("avg", True)):
        for kernel, stride, dilation, pad in ((3, 2, 1, (1, 1)), (2, 3, 1, (0, 1)), (3, 4, 2, (2, 0))):
            for ceil_mode in (False, True):
                yield ({"op": "pool2d", "mode": mode, "kernel": kernel, "stride": stride, "dilation": dilation,
                        "pad": {"top": pad[0], "left": pad[0], "bottom": pad[1], "right": pad[1]},
                        "ceil_mode": ceil_mode, "count_include_pad": counted}, {"src": x},
                       pooled(x, mode, kernel, stride, dilation, pad, ceil_mode, counted))


def with_files(aclbench, keys, inputs, answer):
    return {**keys, "shape": next(iter(inputs.values())).shape, "expect": saved(aclbench, answer),
            "data": {name: saved(aclbench, values) for name, values in inputs.items()}}


def test_references_agree_with_numpy(aclbench):
    check_all(aclbench, [with_files(aclbench, *case) for case in numpy_cases()])


def test_one_wrong_expected_element_fails_every_operator(aclbench):
    sweeps = {}
    for keys, inputs, answer in numpy_cases():
        answer = answer.copy()
        answer.flat[-1] += 1e-3 * max(1, abs(answer.flat[-1]))
        sweeps[keys["op"]] = with_files(aclbench, keys, inputs, answer)
    (aclbench.folder / "wrong.yaml").write_text(json.dumps({"sweeps": list(sweeps.values())}))
    outcome = aclbench.check("wrong.yaml", "--backend", "cpu")
    assert outcome.code == 1
    assert [case["reason"] for case in outcome.cases] == ["reference_mismatch"] * len(sweeps)


def odd_value_sweeps(aclbench, dtypes):
    """Every pair of NaN, infinity, zero and limit meets in a function, a window and a line."""
    a, b = np.meshgrid(ODD_VALUES, ODD_VALUES)
    pairs = np.stack([a.ravel(), b.ravel()], axis=1)
    sweeps = [{"op": "binary", "fn": ["add", "sub", "mul", "div", "min", "max"], "shape": a.shape,
               "data": {"a": saved(aclbench, a), "b": saved(aclbench, b)}},
              {"op": "activation", "fn": ["relu", "relu6", "leaky_relu", "sigmoid", "tanh", "gelu", "hard_swish"],
               "shape": [16], "data": {"src": saved(aclbench, ODD_VALUES)}},
              {"op": "pool2d", "mode": ["max", "avg"], "shape": [1, 16, 16, 2], "kernel": {"h": 1, "w": 2},
               "layout": ["nchw", "nhwc"], "data": {"src": saved(aclbench, pairs.reshape(1, 16, 16, 2))}}]
    for axis, lines in ((1, pairs), (0, pairs.T)):
        given = {"shape": lines.shape, "data": {"src": saved(aclbench, lines)}}
        sweeps += [{"op": "softmax", "axis": axis, "log": [False, True], **given},
                   {"op": "reduce", "fn": ["sum", "max", "min"], "axes": [axis], **given}]
    return [{**sweep, "dtype": dtypes} for sweep in sweeps]


def test_cpu_kernels_keep_nan_and_infinity(aclbench):
    check_all(aclbench, odd_value_sweeps(aclbench, FLOATS), "--impl", "all")


def test_opencl_kernels_keep_nan_and_infinity(aclbench):
    check_all(aclbench, odd_value_sweeps(aclbench, "bf16"), backend="opencl")


def test_activations_of_every_16_bit_value(aclbench):
    patterns = np.arange(65536, dtype=np.uint32)
    with np.errstate(invalid="ignore"):
        files = {"f16": saved(aclbench, patterns.astype(np.uint16).view(np.float16)),
                 "bf16": saved(aclbench, (patterns << 16).view(np.float32))}
    check_all(aclbench, [{"op": "activation", "fn": ["leaky_relu", "sigmoid", "tanh", "gelu", "hard_swish"],
                          "alpha": 1.7, "shape": [65536], "dtype": dtype, "data": {"src": file}}
                         for dtype, file in files.items()], "--impl", "all")


@pytest.mark.parametrize("op", ["pool2d", "binary", "activation", "softmax", "reduce"])
def test_hunt_finds_nothing_on_cpu(aclbench, op):
    outcome = aclbench.hunt("--op", op, "--backend", "cpu", "--impl", "all", "--cases", 40)
    assert (outcome.code, "pass" in outcome.statuses) == (0, True), outcome.out + outcome.err


def test_opencl_kernels_on_unaligned_rows(aclbench):
    sweeps = [{"op": "activation", "fn": "leaky_relu", "shape": [3, 37], "dtype": "qasymm8", "in_place": [False, True]},
              {"op": "binary", "fn": "sub", "shape": [2, 3, 21], "shape_b": [3, 1], "dtype": "f16"},
              {"op": "softmax", "shape": [9, 37], "axis": [0, 1], "in_place": True},
              {"op": "reduce", "fn": ["mean", "min"], "shape": [3, 5, 19], "axes": [[0, 2], [1]], "dtype": "f16"},
              {"op": "pool2d", "mode": "avg", "shape": [1, 5, 5, 6], "kernel": 3, "stride": 2, "pad": 1,
               "ceil_mode": True, "dtype": "qasymm8_signed"}]
    outcome = check_all(aclbench, [{**sweep, "padding": "random"} for sweep in sweeps], "--impl", "all",
                        backend="opencl")
    assert {case["device"] for case in outcome.cases} == {"Oclgrind Simulator"}
    assert {case["impl"] for case in outcome.cases} == {"runs", "packets", "unrolled", "windows"}


def test_teams_of_any_size_pass_their_barriers_on_a_real_driver(aclbench):
    outcome = aclbench.check("--case", "{op: softmax, shape: [[1], [9, 37], [2, 3000]]}", "--backend", "opencl",
                             "--impl", "packets")
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err


def test_cpu_kernels_stream_and_split_large_tensors(aclbench):
    check_all(aclbench, [
        {"op": "activation", "fn": "relu", "shape": [2100, 1001], "padding": "random",
         "fill": {"src": {"range": [-1, 1]}}},
        {"op": "reduce", "fn": "sum", "shape": [70001, 3], "axes": [[0], [0, 1]], "threads": 3},
        # Past 2^24 an f32 can no longer count in odd steps.
        {"op": "pool2d", "mode": "avg", "shape": [1, 2, 900, 900], "kernel": "global", "layout": "nhwc",
         "dtype": "qasymm8", "fill": {"src": {"constant": 253}},
         "quant": {name: {"scale": 1, "zero_point": 0} for name in ("src", "dst")}}])


@pytest.mark.parametrize("case, reason", [
    ("op: softmax, shape: [4], dtype: qasymm8", "softmax is not defined for qasymm8"),
    ("op: softmax, shape: [4], axis: 1", "there is no axis 1"),
    ("op: activation, fn: gelu, shape: [4], dtype: qasymm8", "quantized types take relu, relu6 and leaky_relu"),
    ("op: binary, fn: div, shape: [4], dtype: qasymm8", "quantized types take add and mul"),
    ("op: binary, fn: add, shape: [4], shape_b: [3]", "do not broadcast"),
    ("op: binary, fn: add, shape: [1], shape_b: [3], in_place: true", "in place"),
    ("op: reduce, fn: sum, shape: [2, 3], axes: [1, -1]", "repeats axis 1"),
    ("op: pool2d, mode: avg, shape: [1, 1, 4, 4], kernel: 2, dtype: u8", "has no scale"),
    ("op: pool2d, mode: max, shape: [1, 1, 4, 4], kernel: 2, pad: 2", "holds only border"),
    ("op: pool2d, mode: max, shape: [1, 1, 1, 1], kernel: 2, dilation: 2, pad: 1", "holds only border"),
])
def test_invalid_cases_give_their_reason(aclbench, case, reason):
    [result] = aclbench.check("--case", "{" + case + "}", "--backend", "cpu").cases
    assert result["status"] == "invalid"
    assert reason in result["detail"]
