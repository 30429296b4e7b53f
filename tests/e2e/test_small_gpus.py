"""Devices with small limits, loose arithmetic or bad clocks, which tests/opencl/small_gpu.c imitates."""

import pathlib
import subprocess

import pytest
from conftest import ROOT

SOURCES = ROOT / "tests" / "opencl"
SIMULATOR = pathlib.Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
DENORM, INF_NAN, TO_NEAREST, TO_ZERO = 1, 2, 4, 8
RELU = "{op: activation, fn: relu, shape: [2048]}"


def build(source, library, *flags):
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", *flags, SOURCES / source, "-o", library,
                    "-Wl,--no-as-needed", "-lOpenCL", "-ldl"], check=True)
    return library


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    """Gives the environment of a GPU with some traits."""
    mock = build("small_gpu.c", tmp_path_factory.mktemp("mock") / "small_gpu.so")
    return lambda **traits: {"ACLBENCH_WORKER_LAUNCHER": f"env LD_PRELOAD={mock}",
                             **{f"GPU_{name.upper()}": str(value) for name, value in traits.items()}}


@pytest.fixture
def quick_compiler(tmp_path):
    """Oclgrind as the driver, since it builds a program in milliseconds."""
    if not SIMULATOR.exists():
        pytest.skip("Oclgrind is not installed")
    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors" / "oclgrind.icd").write_text(f"{SIMULATOR}\n")
    return {"OCL_ICD_VENDORS": str(tmp_path / "vendors")}


def cases(*mappings):
    return [word for mapping in mappings for word in ("--case", f"{{{mapping}}}")]


def manifest(folder, source, **keys):
    (folder / "kernel.cl").write_text(source)
    keys = {"source": "kernel.cl", "entry": "run", "global": "[dst_count]", **keys}
    (folder / "kernel.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return folder / "kernel.yaml"


def relu_manifest(folder, space="global", **keys):
    source = f"""kernel void run({space} const float* src, global float* dst) {{
        const float x = src[get_global_id(0)];
        dst[get_global_id(0)] = x < 0 ? 0 : x;
    }}"""
    return manifest(folder, source, op="activation", accepts="{fn: relu, dtype: f32, padding: none}",
                    args="[src, dst]", **keys)


# The kernels that depend on their work-group's size or on local memory, and one that does not.
COOPERATING = cases(
    "op: permute, shape: [32, 48], perm: [1, 0], dtype: [u8, f32]",
    "op: matmul, m: [2, 5], n: 9, k: 7, bias: true",
    "op: conv2d, shape: [1, 3, 3, 3], out_channels: 5, kernel: 2, dtype: qasymm8",
    "op: conv_transpose, shape: [1, 2, 2, 2], out_channels: 3, kernel: 2, stride: 2",
    "op: attention, batch: 1, heads: 2, q_len: 3, kv_len: 11, head_dim: 35, causal: true",
    "op: softmax, shape: [3, 300], axis: [0, 1]",
    "op: reduce, fn: sum, shape: [3, 300], axes: [[0], [1]]",
    "op: norm, fn: layer, shape: [2, 300]",
    "op: top_k, shape: [2, 70], k: 3",
    "op: activation, fn: relu, shape: [2, 3, 2, 2], format: {src: aBcd4b}")


@pytest.mark.parametrize("traits", [
    {"kernel_group": 64, "local": 4096}, {"kernel_group": 12}, {"group": 1, "local": 256}], ids=str)
def test_the_built_in_kernels_fit_any_limits(aclbench, gpu, quick_compiler, traits):
    run = aclbench.check(*COOPERATING, "--backend", "opencl", "--timeout", 300, env={**gpu(**traits), **quick_compiler})
    assert run.code == 0 and run.statuses == {"pass"}, run.out


def test_the_roofline_fits_a_small_gpu_without_64_bit_integers(aclbench, gpu, tmp_path):
    small = gpu(kernel_group=16, allocation=1 << 20, embedded=2)
    kernel = relu_manifest(tmp_path, local="[16]")
    run = aclbench.run("--case", RELU, "--backend", kernel, "--max-time", "5ms", env=small)
    assert run.code == 0 and run.cases[0]["time"]["peak_gbps"] > 0 and run.cases[0]["time"]["roofline"] > 0, run.out
    assert "need 64-bit integers" in aclbench("backends", "--backend", "opencl", env=small).out


@pytest.mark.parametrize("space, traits, status, words", [
    ("constant", {"constant": 8192}, "pass", ""),
    ("constant", {"constant": 8191}, "unsupported", "8192 bytes as the constant buffer 'src'; the device allows 8191"),
    ("global", {"constant": 8191}, "pass", ""),
    ("global", {"kernel_group": 32}, "unsupported", "as built, it allows 32"),
    ("global", {"launch_group": 32}, "unsupported", "no room to launch run"),
    ("global", {"allocation": 8191}, "skipped", "the device's largest buffer"),
    ("global", {"allocation": 8192}, "skipped", "cannot allocate"),
])
def test_a_limit_of_the_device_is_no_fault_of_the_kernel(aclbench, gpu, tmp_path, space, traits, status, words):
    run = aclbench.check("--case", RELU, "--backend", relu_manifest(tmp_path, space, local="[64]"), env=gpu(**traits))
    assert run.statuses == {status} and words in run.cases[0].get("detail", ""), run.out


@pytest.mark.parametrize("flags, reason, has_front_band", [
    (["-DSUB_BUFFERS"], None, False),
    (["-DSUB_BUFFERS", "-DSHIFT=1024"], "out_of_bounds", False),
    ([], None, True),
    (["-DSHIFT=-1"], "out_of_bounds", True),
])
def test_only_a_plugin_with_sub_buffers_loses_a_guard_band(aclbench, gpu, tmp_path, flags, reason, has_front_band):
    plugin = build("halves_plugin.c", tmp_path / "libhalves.so", *flags)
    run = aclbench.check("--case", RELU, "--backend", plugin, env=gpu())
    assert run.cases[0].get("reason") == reason and run.code == (1 if reason else 0), run.out
    assert ("the guard band before each buffer" not in run.out) == has_front_band


@pytest.mark.parametrize("traits", [{"early_markers": 1}, {"tick": 1000}], ids=str)
def test_a_time_that_the_host_contradicts_is_not_believed(aclbench, gpu, tmp_path, traits):
    plugin = build("halves_plugin.c", tmp_path / "libhalves.so", "-DSPINS=1000000")
    run = aclbench.run(*cases("op: activation, fn: relu, shape: [2]"), "--backend", plugin, "--cache", "cold",
                       "--max-time", "5ms", env=gpu(allocation=1 << 20, **traits))
    # Two million steps, each of which waits for the one before, take over 0.25 ms on any processor.
    assert run.code == 0 and run.cases[0]["time"]["median_ns"] > 250e3, run.out


# Half arithmetic as OpenCL allows it. STEPS moves each result by that many units in the last place.
HALF_ARITHMETIC = """
#ifndef DROPPED
#define DROPPED 0
#endif
float flushed(float x) { return FLUSH && fabs(x) < 0x1p-14f ? 0 : x; }
float load(global const half* from, int at) { return flushed(vload_half(at, from)); }
float rounded(float x) {
    ushort bits;
    if (TO_ZERO) vstore_half_rtz(x, 0, (half*)&bits); else vstore_half_rte(x, 0, (half*)&bits);
    return flushed(vload_half(0, (half*)&bits));
}
kernel void run(global const half* a, global const half* b, global half* dst) {
    const int at = get_global_id(0);
    vstore_half(rounded(load(a, at) * load(b, at) * (1 + STEPS * 0x1p-10f)), at, dst);
}
kernel void sum(global const half* a, global const half* b, global half* dst, int terms) {
    float total = 0;
    for (int at = 0; at < terms - DROPPED; ++at) {
        total = rounded(total + rounded(load(a, get_global_id(0) * terms + at) * load(b, at)));
    }
    vstore_half(total, get_global_id(0), dst);
}
"""
EXACT = DENORM | INF_NAN | TO_NEAREST


@pytest.mark.parametrize("flush, to_zero, steps, said, status", [
    (1, 0, 0, INF_NAN | TO_NEAREST, "pass"),
    (1, 0, 0, EXACT, "fail"),
    (1, 0, 0, DENORM | INF_NAN | TO_ZERO, "fail"),
    (0, 1, 0, DENORM | INF_NAN | TO_ZERO, "pass"),
    (0, 1, 0, EXACT | TO_ZERO, "fail"),
    (0, 1, 0, INF_NAN | TO_NEAREST, "fail"),
    (1, 1, 0, TO_ZERO, "pass"),
    (1, 1, 2, TO_ZERO, "fail"),
])
def test_half_arithmetic_is_judged_by_what_the_device_says(aclbench, gpu, quick_compiler, tmp_path, flush, to_zero,
                                                           steps, said, status):
    kernel = manifest(tmp_path, HALF_ARITHMETIC, op="binary", accepts="{fn: mul, dtype: f16, padding: none}",
                      args="[a, b, dst]", defines=f"{{FLUSH: {flush}, TO_ZERO: {to_zero}, STEPS: {steps}}}")
    product = "op: binary, fn: mul, dtype: f16, shape: [200]"
    run = aclbench.check(*cases(f"{product}, values: special", f"{product}, fill: {{a: {{range: [0, 0.0003]}}}}"),
                         "--backend", kernel, env={**gpu(half=said), **quick_compiler})
    assert run.statuses == {"pass"} if status == "pass" else "fail" in run.statuses, run.out
    assert ("as the device has no infinities" in run.out) == (not said & INF_NAN)
    assert run.cases[0].get("liberties", {}).get("device_flushes_f16", False) == (not said & DENORM)


@pytest.mark.parametrize("rival", ["--backend", "--baseline"])
def test_timed_calls_keep_their_own_bounds_beside_a_more_exact_backend(aclbench, gpu, tmp_path, rival):
    kernel = manifest(tmp_path, HALF_ARITHMETIC, op="binary", accepts="{fn: mul, dtype: f16, padding: none}",
                      args="[a, b, dst]", defines="{FLUSH: 1, TO_ZERO: 0, STEPS: 0}")
    run = aclbench.run(*cases("op: binary, fn: mul, dtype: f16, shape: [200], fill: {a: {range: [0, 0.0003]}}"),
                       "--backend", kernel, rival, "cpu", "--threads", 1, "--max-time", "1ms",
                       env=gpu(half=INF_NAN | TO_NEAREST, allocation=1 << 20))
    assert run.code == 0 and all("time" in case for case in run.cases), run.out
    assert "says that it flushes f16 subnormals" in run.out


def test_a_timed_sum_of_halves_keeps_its_bounds_beside_a_sum_of_floats(aclbench, gpu, tmp_path):
    kernel = manifest(tmp_path, HALF_ARITHMETIC, op="matmul", entry="sum", accepts="{dtype: f16, padding: none}",
                      args="[a, b, dst, {int: k}]", defines="{FLUSH: 1, TO_ZERO: 0, STEPS: 0, DROPPED: 0}",
                      allow="{accumulator: f16}")
    small = "{range: [0.001, 0.06]}"
    run = aclbench.run(*cases(f"op: matmul, m: 64, n: 1, k: 4, dtype: f16, fill: {{a: {small}, b: {small}}}"),
                       "--backend", kernel, "--baseline", "opencl", "--max-time", "1ms",
                       env=gpu(half=INF_NAN | TO_NEAREST, allocation=1 << 20))
    assert run.code == 0 and all("time" in case for case in run.cases), run.out


@pytest.mark.parametrize("dropped, said, status", [(0, TO_ZERO, "pass"), (0, EXACT, "fail"), (1, TO_ZERO, "fail")])
def test_a_sum_that_is_rounded_towards_zero(aclbench, gpu, tmp_path, dropped, said, status):
    kernel = manifest(tmp_path, HALF_ARITHMETIC, op="matmul", entry="sum", accepts="{dtype: f16, padding: none}",
                      args="[a, b, dst, {int: k}]", defines=f"{{FLUSH: 1, TO_ZERO: 1, STEPS: 0, DROPPED: {dropped}}}",
                      allow="{accumulator: f16}")
    run = aclbench.check(*cases("op: matmul, m: 512, n: 1, k: [2, 240], dtype: f16"), "--backend", kernel,
                         env=gpu(half=said))
    assert run.cases[1]["status"] == status and run.code == (0 if status == "pass" else 1), run.out


@pytest.mark.parametrize("units, embedded, status", [(3, 0, "fail"), (3, 1, "pass"), (5, 1, "fail")])
def test_the_embedded_profile_may_divide_less_exactly(aclbench, gpu, quick_compiler, tmp_path, units, embedded, status):
    source = f"""kernel void run(global const float* a, global const float* b, global float* dst) {{
        const size_t at = get_global_id(0);
        const float quotient = a[at] / b[at];
        dst[at] = isnormal(quotient) ? as_float(as_int(quotient) + {units}) : quotient;
    }}"""
    kernel = manifest(tmp_path, source, op="binary", accepts="{fn: div, dtype: f32, padding: none}", args="[a, b, dst]")
    run = aclbench.check(*cases("op: binary, fn: div, shape: [500]"), "--backend", kernel,
                         env={**gpu(embedded=embedded), **quick_compiler})
    assert run.statuses == {status}, run.out
