"""The CPU kernels of conv2d, matmul, norm and permute, on the paths that few cases reach. Hunts cover the rest."""

import json

import numpy as np
import pytest
from steered import compile_library

TYPES = ["f32", "f16", "bf16", "qasymm8", "qasymm8_signed"]
THREE = {"op": "conv2d", "kernel": 3, "pad": 1, "bias": True, "activation": "relu6"}

PATHS = {
    "long sums in slices": {**THREE, "shape": [1, 901, 3, 3], "out_channels": 67, "dtype": TYPES, "layout": "nhwc"},
    "blocks of rows across images": {**THREE, "shape": [5, 3, 13, 14], "out_channels": 17, "layout": ["nchw", "nhwc"],
                                     "dtype": ["f32", "bf16", "qasymm8"], "padding": "random"},
    "filters times planes": {**THREE, "kernel": 1, "pad": 0, "shape": [[2, 5, 21, 23], [1, 900, 4, 4]],
                             "out_channels": [7, 400]},
    "rows too wide for a band": {**THREE, "shape": [1, 2, 3, 15000], "out_channels": 2},
    "windows far apart": {**THREE, "shape": [1, 4, 5, 5], "out_channels": 4, "pad": 10**9, "stride": 10**9,
                          "group": [1, 4], "dtype": ["f32", "qasymm8"]},
    "per-channel scales in groups": {**THREE, "shape": [1, 36, 6, 6], "out_channels": 72, "group": [2, 36],
                                     "dtype": "qasymm8_signed", "per_channel": True},
    "both winograd tiles": {**THREE, "shape": [[1, 32, 4, 4], [1, 19, 30, 30]], "out_channels": 81,
                            "layout": ["nchw", "nhwc"]},
    "depthwise in place and in bands": {**THREE, "shape": [1, 70, 40, 37], "group": "depthwise", "stride": 2,
                                        "layout": ["nchw", "nhwc"], "padding": "random"},
    "weights packed in each call": {"op": "matmul", "m": 400, "n": 70, "k": 9, "dtype": TYPES, "transpose_b": True},
    "weights packed in chunks": {"op": "matmul", "m": 130, "n": 530, "k": 2000, "threads": 1,
                                 "transpose_b": [False, True]},
    "weights read in place": {"op": "matmul", "m": [1, 12], "n": 150, "k": 1000, "padding": "random"},
    "weights packed a slice at a time": {"op": "matmul", "m": [13, 128], "n": [35, 1051], "k": [101, 2900],
                                         "bias": True, "transpose_a": [False, True], "padding": "random",
                                         "windows": [1, 3]},
    "planes packed a slice at a time": {**THREE, "kernel": 1, "pad": 0, "shape": [2, 301, 21, 23], "out_channels": 19},
    "taps that are listed, and left out on the border": {
        **THREE, "shape": [2, 128, 9, 13], "out_channels": 40, "dilation": 4, "pad": 4, "group": [1, 8],
        "layout": "nhwc", "dtype": ["f32", "bf16", "qasymm8"], "windows": 3, "padding": "random"},
    "few filters, four steps at a time": {**THREE, "shape": [1, 1004, 6, 6], "out_channels": [3, 13, 22],
                                          "layout": "nhwc", "padding": "random"},
    "depthwise rows that share their loads": {**THREE, "shape": [1, 19, 9, 37], "group": "depthwise", "kernel": [5, 7],
                                              "stride": [1, 2], "dilation": {"h": 2, "w": 1}, "pad": 4,
                                              "layout": "nhwc"},
    "operands that change places": {"op": "matmul", "m": 17, "n": 130, "k": 4100, "transpose_b": True,
                                    "bias": [False, True], "dtype": ["f32", "bf16"]},
    "thin products of stored weights": {"op": "matmul", "m": [1, 7], "n": 96, "k": 160, "batch": 2, "bias": True,
                                        "transpose_b": [False, True], "padding": "random",
                                        "dtype": [{"b": "q4_0"}, {"b": "q8_0"}, {"b": "bf16"}, "f16"]},
    "thin products of short rows, with terms left over": {"op": "matmul", "m": [1, 3], "n": [33, 300], "k": [3, 64, 71],
                                                          "dtype": ["f32", "f16"], "padding": "random"},
    "one block with a huge stride": {"op": "matmul", "m": 1, "n": 40, "k": 32, "transpose_b": True,
                                     "dtype": {"b": "q4_0"}, "padding": {"b": {"strides": [100, 2, 10**18]}}},
    "thin products in chunks": {"op": "matmul", "m": 2101, "n": 16, "k": 35, "bias": True, "threads": 1,
                                "transpose_a": [False, True]},
    "groups in nhwc, with pixels left over": {"op": "norm", "fn": "group", "groups": 3, "shape": [2, 27, 7, 9],
                                              "layout": "nhwc", "padding": ["none", "random"]},
    "streamed lines": {"op": "permute", "shape": [48, 9, 77, 48], "perm": [[3, 2, 1, 0], [2, 1, 0, 3]]},
    "streamed lines, several to a row": {"op": "permute", "shape": [[384, 1, 4163], [80, 8, 2467]], "windows": 3,
                                         "perm": [2, 1, 0], "dtype": ["f32", "f64"]},
    "streamed lines of doubles": {"op": "permute", "shape": [24, 32999], "perm": [1, 0], "dtype": "f64"},
    "long rows, cut by windows": {"op": "permute", "shape": [2, 787, 1031], "perm": [0, 2, 1], "padding": "random",
                                  "windows": [1, 7]},
    "the shortest rows that are streamed": {"op": "permute", "shape": [[83, 5, 7603], [301, 127, 83]],
                                            "perm": [[2, 1, 0], [1, 0, 2]], "padding": "random", "windows": 5},
    "long rows of doubles": {"op": "permute", "shape": [131, 6101], "perm": [1, 0], "dtype": "f64"},
    "long units": {"op": "permute", "shape": [61, 51, 1031], "perm": [1, 0, 2], "dtype": "f16", "padding": "random"},
    "pixels that lie apart": {"op": "permute", "shape": [[3, 300, 2], [3, 300, 3], [4, 3, 261]], "dtype": ["u8", "f32"],
                              "perm": [[0, 2, 1], [2, 1, 0], [1, 2, 0]], "padding": "random"},
    "prefetched tiles across padding": {"op": "permute", "shape": [33, 35, 37, 39], "padding": "random",
                                        "perm": [[3, 2, 1, 0], [2, 0, 1, 3]], "threads": 1},
}


@pytest.mark.parametrize("path", PATHS)
def test_every_implementation_is_right(aclbench, path):
    run = aclbench.check("--backend", "cpu", "--impl", "all", "--case", json.dumps(PATHS[path]))
    assert run.code == 0, run.out
    assert {case["id"] for case in run.cases if case["status"] == "pass"} == {case["id"] for case in run.cases}


@pytest.mark.parametrize("keys, impl, error_factor", [
    ({"shape": [1, 32, 24, 24], "out_channels": 32}, "winograd", 32),
    ({"shape": [1, 32, 24, 24], "out_channels": 32, "dtype": "f16"}, "direct", None),
    ({"shape": [1, 3, 24, 24], "out_channels": 32}, "direct", None),
    ({"shape": [1, 32, 24, 24], "group": "depthwise"}, "depthwise", None),
])
def test_the_default_implementation_and_its_declared_error(aclbench, keys, impl, error_factor):
    [case] = aclbench.check("--backend", "cpu", "--case", json.dumps({**THREE, **keys})).cases
    assert (case["status"], case["impl"]) == ("pass", impl)
    assert case.get("liberties", {}).get("error_factor") == error_factor


@pytest.mark.parametrize("rows, weights, impl", [(1, "f32", "thin"), (16, "q4_0", "thin"), (16, "f32", "tiled"),
                                                 (17, "q8_0", "tiled")])
def test_few_rows_get_the_thin_product(aclbench, rows, weights, impl):
    keys = {"op": "matmul", "m": rows, "n": 64, "k": 64, "transpose_b": True, "dtype": {"b": weights}}
    [case] = aclbench.check("--backend", "cpu", "--case", json.dumps(keys)).cases
    assert (case["status"], case["impl"]) == ("pass", impl)


@pytest.mark.parametrize("impl, keys, reason", [
    ("winograd", {"stride": 2}, "stride and dilation 1"),
    ("winograd", {"dtype": "qasymm8"}, "takes floats"),
    ("depthwise", {}, "one input channel in each group"),
    ("depthwise", {"group": 4, "kernel": 17, "dtype": "qasymm8"}, "exact for 256 taps"),
])
def test_a_special_implementation_says_what_it_lacks(aclbench, impl, keys, reason):
    case = {**THREE, "shape": [1, 4, 20, 20], "out_channels": 4, **keys}
    [result] = aclbench.check("--backend", "cpu", "--impl", impl, "--case", json.dumps(case)).cases
    assert result["status"] == "unsupported"
    assert reason in result["detail"]


def test_8_bit_sums_do_not_saturate_at_16_bits(aclbench):
    # Each pair of products is -65,280, and the whole sum is -100 steps of the output.
    case = {"op": "matmul", "m": 7, "n": 17, "k": 200, "dtype": "qasymm8",
            "fill": {"a": {"constant": 255}, "b": {"constant": 0}},
            "quant": {"a": {"scale": 1, "zero_point": 0}, "b": {"scale": 1, "zero_point": 128},
                      "dst": {"scale": 65280, "zero_point": 200}}}
    run = aclbench.check("--backend", "cpu", "--impl", "all", "--case", json.dumps(case))
    assert run.statuses == {"pass"}
    assert {case["accuracy"]["max_abs"] for case in run.cases} == {0}


@pytest.mark.parametrize("dtype, block_bytes", [("q4_0", 18), ("q8_0", 34)])
def test_block_sums_that_overflow_until_they_are_scaled(aclbench, tmp_path, dtype, block_bytes):
    blocks = np.full((1, 9, 2, block_bytes), 0x11, np.uint8)
    blocks[..., :2] = np.array([2**-12], np.float16).view(np.uint8)
    np.save(tmp_path / "b.npy", blocks.reshape(1, 9, -1))
    case = {"op": "matmul", "m": [1, 2], "n": 9, "k": 64, "transpose_b": True, "dtype": {"b": dtype},
            "fill": {"a": {"range": [1e38, 2e38]}}, "data": {"b": str(tmp_path / "b.npy")}}
    run = aclbench.check("--backend", "cpu", "--impl", "all", "--case", json.dumps(case))
    assert run.statuses == {"pass"}, run.out


def test_kernels_run_where_highway_recognises_no_target(aclbench, tmp_path):
    """That is what it says of an Arm core without the AES extension."""
    (tmp_path / "none.c").write_text("long _ZN3hwy16SupportedTargetsEv(void) { return 3L << 61; }\n")
    library = compile_library(tmp_path / "libnone.so", tmp_path / "none.c")
    run = aclbench.run("--backend", "cpu", "--max-time", "1ms", "--case", "{op: matmul, m: 5, n: 9, k: 7}",
                       env={"LD_PRELOAD": str(library)})
    assert run.code == 0 and run.statuses == {"pass"}
