"""The paths of the built-in OpenCL kernels that small random cases seldom take.

Those shaped for GPUs run under Oclgrind, which builds a program in milliseconds and also finds races. `--tuning`
gives them the tiles that a large GPU would get.
"""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

ALL_TYPES = "[f32, f16, bf16, qasymm8, qasymm8_signed]"
IMAGE_CONV = "op: conv2d, layout: nhwc, out_channels: 5, kernel: 3, pad: 1, bias: true"
needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")


def check(aclbench, impl, *cases, options=(), backend="opencl", env=None):
    sweeps = [word for case in cases for word in ("--case", f"{{{case}}}")]
    return aclbench.check(*sweeps, "--backend", backend, "--impl", impl, *options, env=env)


def assert_passes(outcome):
    assert outcome.code == 0 and outcome.statuses == {"pass"}, outcome.out + outcome.err


def assert_refused(outcome, words):
    assert outcome.statuses == {"unsupported"}, outcome.out
    assert all(words in case["detail"] for case in outcome.cases), outcome.out


def simulate(aclbench, impl, *cases, tuning=None):
    options = ["--oclgrind", "--timeout", "300", *(["--tuning", tuning] if tuning else [])]
    assert_passes(check(aclbench, impl, *cases, options=options))


@needs_oclgrind
def test_tiled_permute_in_packets_and_single_words(aclbench):
    simulate(aclbench, "tiled", "op: permute, shape: [16, 144], perm: [1, 0], dtype: [u8, f16, f32, f64]",
             "op: permute, shape: [5, 3, 67], perm: [2, 1, 0], dtype: [u8, f16, f32, f64], padding: random",
             "op: permute, shape: [9, 2, 33], perm: [1, 0, 2], dtype: u8, padding: random")


@needs_oclgrind
def test_tiled_permute_reads_narrow_rows_by_words_but_not_past_the_buffer(aclbench):
    simulate(aclbench, "tiled", "op: permute, shape: [3, 36], perm: [1, 0], dtype: [u8, f16], "
             "padding: [{left: 1, right: 2}, {left: 1}, {left: 2, bottom: 1}]",
             tuning="{tile_read: 32, tile_write: 16, group: 32}")


@needs_oclgrind
def test_packets_that_are_stored_in_part(aclbench):
    # A pitch that is odd gives the 16 rows every start and end within a packet.
    simulate(aclbench, "packets", "op: permute, shape: [[8, 2, 5], [8, 2, 35]], perm: [1, 0, 2], dtype: [u8, f16], "
             "padding: {src: {left: 1}, dst: {right: 2}}")


@needs_oclgrind
def test_late_padding_may_break_up_the_rows_that_packets_were_chosen_for(aclbench):
    simulate(aclbench, "packets", "op: permute, shape: [67, 1], perm: [1, 0], dtype: u8, padding: {left: 1}, "
             "padding_applied: after_configure")


@needs_oclgrind
def test_whole_cut_and_spread_packets(aclbench):
    layouts = "shape: [3, 16], dtype: f16, padding: [none, {left: 3}, {src: {strides: [40, 2]}}]"
    simulate(aclbench, "packets", f"op: softmax, {layouts}, axis: [0, 1]",
             f"op: reduce, fn: sum, {layouts}, axes: [[0], [1]]", f"op: activation, fn: relu, {layouts}",
             "op: binary, fn: add, shape: [3, 16], shape_b: [[3, 1], [16]], dtype: qasymm8")


@needs_oclgrind
def test_softmax_in_several_rounds(aclbench):
    simulate(aclbench, "packets", "op: softmax, shape: [[1, 70], [9, 4]], axis: [0, 1], log: [false, true]",
             tuning="{held: 2, group: 4}")


@needs_oclgrind
def test_pooling_along_rows(aclbench):
    simulate(aclbench, "unrolled",
             "op: pool2d, shape: [1, 2, 3, 16], mode: [avg, max], dtype: [f16, qasymm8], cases: [{kernel: 3, pad: 1}, "
             "{kernel: 3, pad: 1, stride: 2}, {kernel: 2, stride: 2}, {kernel: 3, pad: {right: 2}}]")


@pytest.mark.parametrize("impl", ["direct", "blocked"])
def test_permute_on_a_cpu(aclbench, impl):
    assert_passes(check(aclbench, impl, "op: permute, shape: [3, 67, 2, 65], perm: all, padding: [none, random]"))


@needs_oclgrind
def test_tiled_product_in_every_type(aclbench):
    simulate(aclbench, "tiled",
             f"op: conv2d, shape: [1, 3, 4, 5], out_channels: 5, kernel: 2, pad: 1, bias: true, activation: relu6, "
             f"padding: random, dtype: {ALL_TYPES}",
             "op: conv2d, shape: [1, 4, 3, 3], out_channels: 8, kernel: 2, layout: nhwc, dtype: [f16, qasymm8]")


@needs_oclgrind
@pytest.mark.parametrize("tuning", ["{tile_m: 64, tile_n: 64, tile_k: 8, part_m: 8, part_n: 8, splits: 2}",
                                    "{tile_m: 128, tile_n: 128, tile_k: 8, part_m: 8, part_n: 16, splits: 1}"])
def test_the_tiles_of_a_large_gpu(aclbench, tuning):
    simulate(aclbench, "tiled", "op: matmul, m: 67, n: 36, k: 16, padding: {dst: {left: 1}}", tuning=tuning)


@needs_oclgrind
@pytest.mark.parametrize("tuning", ["{}", "{tile_m: 16, tile_n: 64, tile_k: 16, part_m: 4, part_n: 4, splits: 2}",
                                    "{tile_m: 32, tile_n: 32, tile_k: 16, part_m: 8, part_n: 4, teams: 4}"])
def test_tiles_read_their_operands_as_they_lie(aclbench, tuning):
    simulate(aclbench, "tiled",
             "op: matmul, m: 12, cases: [{n: 36, k: 32}, {n: 7, k: 13}], transpose_a: [false, true], "
             "transpose_b: [false, true]",
             "op: conv2d, shape: [1, 3, 4, 9], out_channels: 5, kernel: {h: 2, w: 4}, stride: 2, layout: nhwc",
             "op: conv2d, shape: [2, 16, 2, 6], out_channels: 5, kernel: 1, bias: true, layout: nchw", tuning=tuning)


@needs_oclgrind
@pytest.mark.parametrize("splits", [1, 2])
def test_thin_product(aclbench, splits):
    simulate(aclbench, "thin",
             "op: matmul, cases: [{m: 2, n: 9}, {m: 11, n: 3}], k: 37, bias: true, transpose_b: [false, true], "
             "dtype: [f32, f16, qasymm8_signed]",
             "op: matmul, m: 1, n: 32, k: 96, transpose_b: [false, true], dtype: [{b: q4_0}, {b: q8_0}, {b: f16}]",
             "op: conv2d, shape: [1, 5, 2, 2], out_channels: 6, kernel: 3, pad: 1, bias: true",
             tuning=f"{{group: 16, splits: {splits}}}")


@needs_oclgrind
def test_depthwise_in_vectors_of_channels_of_pixels_and_in_neither(aclbench):
    layer = "op: conv2d, group: depthwise, bias: true, layout: [nchw, nhwc]"
    simulate(aclbench, "depthwise",
             f"{layer}, shape: [1, 4, 5, 8], kernel: 3, pad: same, stride: [1, 2], dtype: f16",
             f"{layer}, shape: [1, 4, 3, 4], kernel: 3, pad: 1, dtype: qasymm8, per_channel: true, activation: relu",
             f"{layer}, shape: [1, 2, 5, 4], out_channels: 6, kernel: 2, dilation: 2, padding: random",
             f"{layer}, shape: [1, 4, 3, 9], cases: [{{kernel: 5, stride: 2}}, {{kernel: 7}}], pad: same")


@needs_oclgrind
def test_winograd_with_partial_tiles(aclbench):
    simulate(aclbench, "winograd", "op: conv2d, shape: [1, 9, 3, 5], out_channels: 3, kernel: 3, pad: 1, bias: true, "
             "layout: [nchw, nhwc]")


def test_blocked_product_across_its_blocks(aclbench):
    assert_passes(check(aclbench, "blocked",
                        "op: conv2d, shape: [2, 34, 5, 7], out_channels: 262, kernel: 3, pad: 1, group: 2, bias: true, "
                        "layout: [nchw, nhwc], padding: [none, random], dtype: [f32, qasymm8]",
                        "op: conv2d, shape: [1, 5, 8, 9], out_channels: 3, kernel: 1, stride: [2, 3], pad: [0, 1]",
                        "op: matmul, batch: 2, m: 25, n: 33, k: 129, transpose_a: [false, true], "
                        "transpose_b: [false, true]"))


def test_a_quantized_sum_beyond_32_bits_is_split(aclbench):
    assert_passes(check(aclbench, "blocked",
                        "op: matmul, m: 1, n: 2, k: 40000, dtype: qasymm8, fill: {a: {constant: 255}, "
                        "b: {constant: 255}}, quant: {a: {scale: 1, zero_point: 0}, b: {scale: 1, zero_point: 0}, "
                        "dst: {scale: 20000000, zero_point: 0}}"))


def test_small_cases_share_their_programs(aclbench, tmp_path):
    cache = tmp_path / "pocl"
    outcome = aclbench.check(ROOT / "configs" / "small-convs.yaml", "--shard", "1/8", "--backend", "opencl",
                             env={"POCL_CACHE_DIR": str(cache)})
    assert_passes(outcome)
    if not cache.exists():
        pytest.skip("the OpenCL driver is not PoCL")
    assert len(outcome.cases) > 100 and 1 <= len(list(cache.rglob("program.bc"))) <= 3


def test_image_weights_under_any_padding(aclbench, intel_opencl):
    outcome = check(aclbench, "image",
                    f"{IMAGE_CONV}, shape: [1, 3..4, 4, 5], dtype: [f32, f16], "
                    "padding: {weights: {left: [0, 1, 4, 255], right: [0, 3, 253]}}",
                    f"{IMAGE_CONV}, shape: [2, 9, 3, 3], padding: [edge, random, auto]", env=intel_opencl)
    assert_passes(outcome)
    # Intel's pitch is a multiple of 64 pixels, and padding that is already there counts towards it.
    for case in outcome.cases:
        sides = case["case"].get("padding", {})
        if "weights" in sides:
            row = case["case"]["shape"][1] + sides["weights"].get("left", 0) + sides["weights"].get("right", 0)
            assert row <= case["tensors"]["weights"]["strides"][3] < row + 256


def test_image_weights_say_why_they_are_refused(aclbench, intel_opencl):
    conv = f"{IMAGE_CONV}, shape: [1, 4, 4, 4]"
    late = f"{conv}, padding: {{weights: {{right: 300}}}}, padding_applied: after_configure"
    assert_refused(check(aclbench, "image", late, env=intel_opencl), "can no longer grow")
    assert_refused(check(aclbench, "image", conv.replace("nhwc", "nchw"), env=intel_opencl), "nhwc")


@needs_oclgrind
def test_a_device_without_the_feature_is_refused(aclbench):
    conv = f"{IMAGE_CONV}, shape: [1, 8, 4, 4], dtype: f16"
    assert_refused(check(aclbench, "image", conv, options=["--oclgrind"]), "image over a buffer")
    for impl, words in [("tensor", "tensor cores"), ("hopper", "H100"), ("merged", "H100")]:
        assert_refused(check(aclbench, impl, conv, options=["--oclgrind"]), words)
    row = "op: matmul, m: 1, n: 32, k: 256, transpose_b: true, constant_b: true"
    assert_refused(check(aclbench, "bf16x6", row, options=["--oclgrind"]), "H100")
    assert_refused(check(aclbench, "thin_tensor", f"{row}, dtype: {{b: q4_0}}", options=["--oclgrind"]), "tensor cores")


ON_TENSOR_CORES = (
    "op: conv2d, shape: [[2, 64, 9, 9], [2, 3, 9, 9]], out_channels: [72, 131], bias: true, "
    "cases: [{kernel: 1}, {kernel: 3, pad: 1}], layout: [nchw, nhwc], padding: [none, random], dtype: [f16, bf16]",
    "op: conv2d, shape: [32, 3, 2, 2], out_channels: 16, kernel: 2, layout: nhwc, dtype: f16",
    "op: matmul, m: [8, 300], n: [200, 203], k: [200, 77], transpose_a: [false, true], transpose_b: [false, true], "
    "dtype: f16")
SMALL_GROUPS = ("op: conv2d, shape: [2, 128, 9, 9], out_channels: 128, group: [16, 32], kernel: 3, pad: 1, bias: true, "
                "layout: nhwc, dtype: [f16, f32], values: [wide, special]",
                "op: conv2d, shape: [2, 64, 30, 30], out_channels: 64, group: 8, kernel: 2, layout: nhwc, "
                "fill: {src: {range: [0, 1]}, weights: {range: [0, 1]}}")
IN_PARTS = (
    "op: conv2d, shape: [[2, 132, 5, 6], [2, 129, 9, 9]], out_channels: [72, 131], bias: true, activation: relu6, "
    "cases: [{kernel: 1}, {kernel: 3, pad: 1}], layout: [nchw, nhwc], padding: [none, random], values: special",
    "op: matmul, batch: 2, m: [9, 300], n: [200, 203], k: 131, bias: true, transpose_a: [false, true], "
    "transpose_b: [false, true], values: [wide, special]",
    "op: matmul, m: 32, n: 32, k: 4096, fill: [{a: {range: [0, 1]}, b: {range: [0, 1]}}, "
    "{a: {range: [1e-42, 1e-39]}, b: {range: [1e10, 1e20]}}, {a: {range: [1e33, 1e35]}, b: {range: [0, 1e-9]}}]")
BY_BLOCKS = ("op: matmul, batch: [1, 2], m: [1, 3], n: 70, k: [96, 2336], bias: true, transpose_b: true, "
             "constant_b: true, dtype: [{b: q4_0}, {b: q8_0}], padding: [none, random], values: [wide, special]",)


@pytest.mark.parametrize("impl, sweeps, options", [
    ("tensor", ON_TENSOR_CORES, []),
    ("hopper", ON_TENSOR_CORES, ["--tuning", "{boxes: 0}"]),
    ("hopper", ON_TENSOR_CORES, ["--tuning", "{boxes: 2}"]),
    ("merged", SMALL_GROUPS, []),
    ("bf16x6", IN_PARTS, ["--tuning", "{tile_n: 128, splits: 1, swaps: 0}"]),
    ("bf16x6", IN_PARTS, ["--tuning", "{tile_n: 32, splits: 2, swaps: 1}"]),
    ("thin_tensor", BY_BLOCKS, []),
])
def test_tensor_cores(aclbench, impl, sweeps, options):
    outcome = check(aclbench, impl, *sweeps, backend="opencl:NVIDIA", options=options)
    if outcome.code == 3:
        pytest.skip(f"there is no NVIDIA GPU that can run {impl}")
    assert_passes(outcome)


@pytest.mark.parametrize("padded_gbps, status, code", [(700, "pass", 0), (500, "pass", 1), (700, "fail", 1)])
def test_the_benchmark_holds_a_run_to_its_targets(tmp_path, padded_gbps, status, code):
    def record(gbps, **keys):
        return {"type": "case", "backend": "opencl", "device": "a card", "status": status, "case": keys,
                "time": {"gbps": gbps, "peak_gbps": 1000}}

    lines = [record(900), record(padded_gbps, padding="random"), {"type": "end"}]
    (tmp_path / "transpose-u8").mkdir()
    (tmp_path / "transpose-u8" / "results.jsonl").write_text(
        "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    done = subprocess.run([sys.executable, ROOT / "scripts" / "bench" / "gpu.py", "transpose-u8", "--out", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    assert ("0.90 x copy" in done.stdout) == (status == "pass")
    assert ("MISSED" in done.stdout) == (padded_gbps < 540)


@pytest.mark.parametrize("peer_ns, words", [([1900, 1000], "1.38 x PyTorch |"), ([1900, 800], "0.80 MISSED")])
def test_the_benchmark_counts_the_quickest_variant_of_its_peer(tmp_path, peer_ns, words):
    cases = [{"op": "conv2d", "out_channels": filters, "layout": "nhwc"} for filters in (8, 16)]
    lines = [{"type": "case", "backend": "opencl", "device": "a card", "status": "pass", "case": case,
              "time": {"median_ns": 1000, "gflops": 1000}} for case in cases] + [{"type": "end"}]
    folder = tmp_path / "layers-f32"
    folder.mkdir()
    (folder / "results.jsonl").write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    (folder / "torch.json").write_text(json.dumps({
        json.dumps({**case, "layout": None}, sort_keys=True): {"nhwc": 5000, "nchw": time}
        for case, time in zip(cases, peer_ns)}))
    done = subprocess.run([sys.executable, ROOT / "scripts" / "bench" / "gpu.py", "layers-f32", "--out", tmp_path],
                          capture_output=True, text=True)
    assert words in done.stdout and done.returncode == ("MISSED" in words), done.stdout + done.stderr


def test_the_benchmark_tells_a_missing_device_from_a_missed_target(tmp_path):
    done = subprocess.run([ROOT / "scripts" / "bench-gpu.sh", "large-matmul", "--device", "nosuch", "--out", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == 2 and "no case ran" in done.stderr, done.stderr
