"""CUDA kernels and plugins, on the mock driver of tests/cuda. scripts/bench-cuda.sh does the like on a GPU."""

import json
import pathlib
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT

MOCKS = BUILD / "tests" / "cuda"
PLUGIN = MOCKS / "plugin" / "libstreams.so"
RELU = "{op: activation, fn: relu, shape: [8]}"
TIMED = ["--case", RELU, "--max-time", "20ms"]
KERNEL = """
template <class T>
__global__ void relu(const T* src, T* dst, int count, int sleep) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index == 0)
        __nanosleep(sleep);
    if (index < count)
        dst[count == 13 ? 1 << 20 : index] = src[index] < 0 ? 0 : src[index];
}
"""
KEYS = {"language": "cuda", "op": "activation", "source": "relu.cu", "entry": '"relu<${src_ctype}>"',
        "accepts": "{dtype: f32, fn: relu}", "require": "src_rank == 1 && src_stride0 == 1 && dst_stride0 == 1",
        "args": "[pointer: src, pointer: dst, int: src_count, int: 3000]", "grid": '"ceil_div(src_count, 32)"',
        "block": 32}


def is_installed(library):
    return library in subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout


@pytest.fixture
def manifest(tmp_path):
    def write(name="relu", kernel=KERNEL, **keys):
        (tmp_path / "relu.cu").write_text(kernel)
        lines = [f"{key}: {value}\n" for key, value in {**KEYS, **keys}.items() if value is not None]
        (tmp_path / f"{name}.yaml").write_text("".join(lines))
        return f"{name}.yaml"
    return write


@pytest.fixture
def real_nvrtc(mock_cuda):
    """The mock driver loads what the real compiler builds, and its launches then do nothing."""
    if not is_installed("libnvrtc.so."):
        pytest.skip("NVRTC is absent")
    return {"LD_LIBRARY_PATH": str(MOCKS / "driver"), "ACLBENCH_CACHE_DIR": ""}


def only_case(outcome):
    assert len(outcome.cases) == 1, outcome.out + outcome.err
    return outcome.cases[0]


def microseconds(outcome):
    return only_case(outcome)["time"]["median_ns"] / 1e3


def test_backends_lists_each_device_or_says_why_there_is_none(aclbench, mock_cuda):
    def listed(count):
        outcome = aclbench("backends", "--json", "--backend", "cuda", env={**mock_cuda, "MOCK_CUDA_DEVICES": count})
        return [entry.get("device") or entry["reason"] for entry in json.loads(outcome.out)]

    assert listed("2") == ["Mock GPU 0", "Mock GPU 1"]
    assert listed("0") == ["the CUDA driver finds no device"]
    refused = aclbench.check("--backend", "cuda", "--case", RELU, env=mock_cuda)
    assert refused.code == 2 and "no CUDA kernels of its own" in refused.err


@pytest.mark.skipif(is_installed("libcuda.so.1"), reason="a CUDA driver is installed")
def test_without_a_driver_a_manifest_is_refused_with_the_cause(aclbench, manifest):
    outcome = aclbench.check("--backend", manifest(), "--case", RELU)
    assert outcome.code == 3 and "the CUDA driver cannot be loaded" in outcome.err
    assert "cuda: cannot be used: the CUDA driver" in aclbench("backends", "--backend", "cuda").out


def test_a_pointer_is_the_first_element_and_the_suffix_picks_the_device(aclbench, manifest, mock_cuda):
    case = only_case(aclbench.check("--backend", manifest() + ":1", "--case", RELU, "--set", "padding={left: 3}",
                                    env={**mock_cuda, "MOCK_CUDA_DEVICES": "2"}))
    assert (case["status"], case["device"]) == ("pass", "Mock GPU 1")


@pytest.mark.parametrize("keys, message", [
    ({"global": 32}, "relu.yaml:10: 'global' is for OpenCL"),
    ({"language": "opencl"}, "'grid' is for CUDA"),
    ({"block": None}, "the key 'block' is missing"),
    ({"args": "[src, dst, local: 4]"}, "give its bytes under the key 'shared'"),
    ({"args": "[src, dst, int: 1]"}, "relu.yaml:7: relu<float>(float const*, float*, int, int) takes 4 arguments"),
    ({"args": "[src, dst, long: 1, int: 1]"}, "argument 3 of relu<float>, 'int', does not take a value of 8 bytes"),
    ({"args": "[src, dst, float: 1, int: 1]"}, "the parameter 'int' is given a value of type float"),
    ({"args": "[src, long: 1, int: 1, int: 1]"}, "takes a buffer, but is given a value"),
])
def test_a_mistake_in_a_manifest_is_named(aclbench, manifest, mock_cuda, keys, message):
    outcome = aclbench.check("--backend", manifest(**keys), "--case", RELU, env=mock_cuda)
    assert outcome.code == 2 and message in outcome.err


@pytest.mark.parametrize("keys, detail", [
    ({"block": 2048}, "has a block size of 2048 on axis 0; the device allows 1 to 1024"),
    ({"block": "[64, 32]"}, "has blocks of 2048 threads; the device allows 1024"),
    ({"block": 1024}, "has blocks of 1024 threads; as built, it allows 512"),
    ({"grid": "[1, 65536]"}, "has 65536 blocks on axis 1; the device allows 0 to 65535"),
    ({"shared": 200000}, "needs 200000 bytes of shared memory; the device has 102400"),
    ({"shared": 100000}, ""),
])
def test_a_launch_over_a_limit_is_unsupported(aclbench, manifest, mock_cuda, keys, detail):
    case = only_case(aclbench.check("--backend", manifest(**keys), "--case", RELU, env=mock_cuda))
    assert case["status"] == ("unsupported" if detail else "pass") and detail in case.get("detail", "")


def test_a_compile_error_shows_its_log_once(aclbench, manifest, mock_cuda):
    outcome = aclbench.check("--backend", manifest(kernel=KERNEL.replace("< count", "< cuont")), "--case", RELU,
                             "--set", "shape=[[1], [2], [3]]", env=mock_cuda)
    assert [case["reason"] for case in outcome.cases] == ["error"] * 3
    assert outcome.err.count("does not build with options") == 1 and "cuont" in outcome.err


def test_a_ruined_context_costs_one_case_and_one_worker(aclbench, manifest, mock_cuda, tmp_path):
    def contexts_for(shapes):
        log = tmp_path / f"{len(shapes)}.log"
        outcome = aclbench.check("--backend", manifest(), "--case", f"{{op: activation, fn: relu, shape: {shapes}}}",
                                 env={**mock_cuda, "MOCK_CUDA_LOG": str(log)})
        return outcome.cases, log.read_text().count("context")

    cases, contexts = contexts_for([[12], [13], [14], [15]])
    assert [case["status"] for case in cases] == ["pass", "crash", "pass", "pass"]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in cases[1]["detail"] and "--sanitize" in cases[1]["detail"]
    assert contexts == contexts_for([[12], [14], [15]])[1] + 1


def test_tf32_is_recognised_and_passes_once_it_is_declared(aclbench, mock_cuda, tmp_path):
    folder = ROOT / "tests" / "faults" / "cuda"
    text = (folder / "matmul.yaml").read_text().replace("'none'", "'undeclared_tf32'")
    text = text.replace("source: ", f"source: {folder}/")
    (tmp_path / "silent.yaml").write_text(text)
    declared = text + "allow: {input_rounding: tf32}\n"
    (tmp_path / "declared.yaml").write_text(declared)
    (tmp_path / "wrong.yaml").write_text(declared.replace("fault == 'dropped_term'", "1"))

    def cases(name):
        return aclbench.check("--backend", name, "--case", "{op: matmul, m: 3, n: 3, k: [65, 1000], values: wide}",
                              env=mock_cuda).cases

    assert ["liberty `input_rounding: tf32`" in case["detail"] for case in cases("silent.yaml")] == [True] * 2
    assert [(case["status"], case["liberties"]) for case in cases("declared.yaml")] == \
        [("pass", {"input_rounding": "tf32"})] * 2
    assert [case["status"] for case in cases("wrong.yaml")] == ["pass", "fail"]


def test_a_users_operator_runs_on_cuda_and_tf32_is_recognised_there(aclbench, manifest, mock_cuda, tmp_path):
    (tmp_path / "ops.py").write_text("import aclbench as ab\n\n"
                                     "@ab.operator(inputs={'x': 'n', 'w': 'n'}, outputs={'y': ''})\n"
                                     "def dot(x, w):\n    return x @ w\n")
    kernel = """__global__ void dot(const float* x, const float* w, float* y, int n, unsigned kept_bits) {
        *y = 0;
        for (int i = 0; i < n; ++i)
            *y += __uint_as_float(__float_as_uint(x[i]) & kept_bits) * w[i];
    }"""
    backend = manifest(kernel=kernel, op="ops.py:dot", entry="dot", accepts="{dtype: f32, padding: none}", require=None,
                       args='[x, w, y, int: n, uint: "n == 5 ? 0xffffffff : 0xffffe000"]', grid=1, block=1)
    outcome = aclbench.check("--backend", backend, "--case", "{op: ops.py:dot, n: [5, 6]}", env=mock_cuda)
    exact, truncated = outcome.cases
    assert (exact["status"], truncated["status"]) == ("pass", "fail") and "input_rounding: tf32" in truncated["detail"]


def test_a_models_nodes_run_on_cuda_in_their_own_layouts(aclbench, mock_cuda, tmp_path):
    onnx = pytest.importorskip("onnx")
    make = onnx.helper
    image = [make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 3, 4, 5]) for name in "xy"]
    nodes = [make.make_node("Relu", ["x"], ["a"]), make.make_node("Softmax", ["a"], ["b"], axis=1),
             make.make_node("Sigmoid", ["b"], ["y"])]
    onnx.save(make.make_model(make.make_graph(nodes, "three", image[:1], image[1:])), tmp_path / "model.onnx")
    for op in ("activation", "softmax"):
        aclbench("new", "cuda", "--op", op, op)
    # Both want rows of their own length, so the tensor between them is copied on the device.
    (tmp_path / "softmax/kernel.yaml").open("a").write("padding: {src: {right: 2}}\n")
    relu = tmp_path / "activation/kernel.yaml"
    relu.write_text(relu.read_text().replace("{dtype: f32", "{padding: none, dtype: f32"))
    outcome = aclbench.into_new_folder("model", "model.onnx", "--backend", relu, "--fallback", "softmax/kernel.yaml",
                                       "--fallback", "cpu", "--no-time", env=mock_cuda)
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err
    assert [case["device"] == "Mock GPU 0" for case in outcome.cases] == [True, True, False]


@pytest.mark.parametrize("op", ["concat", "conv2d", "top_k", "pad"])
def test_a_starter_passes_a_hunt(aclbench, mock_cuda, op):
    assert aclbench("new", "cuda", "--op", op, "mine").code == 0
    hunted = aclbench.hunt("--backend", "mine/kernel.yaml", "--cases", 4, env=mock_cuda)
    assert (hunted.code, hunted.statuses) == (0, {"pass"}), hunted.out + hunted.err


REPORTS = [
    ("memcheck", """Invalid __global__ write of size 4 bytes
    at void relu<float>(const T1 *, T1 *, int, int)+0x70 in FILE:8
    by thread (8,0,0) in block (0,0,0)
    Address 0x7f6b1e000020 is out of bounds
    and is 1 bytes after the nearest allocation at 0x7f6b1e000000 of size 32 bytes
""", "out_of_bounds", "Invalid __global__ write of size 4 bytes (1 bytes after the nearest allocation) in kernel relu, "
     "thread (8,0,0) in block (0,0,0), at FILE:8 `dst[count"),
    ("memcheck", """Invalid __shared__ read of size 8 bytes
    at 0x70 in FILE:7:relu(float *)
    by thread (1,0,0) in block (0,0,0)
    Address 0x404 is misaligned
""", "out_of_bounds", "(misaligned) in kernel relu, thread (1,0,0) in block (0,0,0), at FILE:7 `if (index < count)`"),
    ("racecheck", """Error: Race reported between Write access at relu(float *)+0x90 in FILE:8
    and Read access at relu(float *)+0xb0 in FILE:7 [256 hazards]
""", "race", "a write access and a read access in shared memory in kernel relu, at FILE:8 `dst[count"),
    ("memcheck", "Internal Sanitizer Error: out of memory\n", None, "compute-sanitizer cannot check it"),
]


@pytest.mark.parametrize("tool, report, reason, detail", REPORTS)
def test_what_the_sanitizer_finds_fails_the_case(aclbench, manifest, mock_cuda, tmp_path, tool, report, reason, detail):
    source = str(tmp_path / "relu.cu")
    (tmp_path / tool).write_text("".join(f"========= {line}\n" for line in report.replace("FILE", source).split("\n")))
    outcome = aclbench.run("--backend", manifest(), "--case", RELU, "--sanitize",
                           env={**mock_cuda, "MOCK_REPORTS": str(tmp_path)})
    case = only_case(outcome)
    assert (case["status"], case.get("reason")) == ("fail" if reason else "skipped", reason)
    assert detail.replace("FILE", source) in case["detail"]
    assert not reason or "--sanitize" in outcome.out


def test_a_sanitized_case_passes_untimed_and_needs_cuda(aclbench, manifest, mock_cuda):
    case = only_case(aclbench.run("--backend", manifest(), "--case", RELU, "--sanitize", env=mock_cuda))
    assert case["status"] == "pass" and "time" not in case
    assert aclbench.run("--backend", "cpu", "--case", RELU, "--sanitize").code == 2


def test_the_clock_leaves_out_the_cost_of_a_launch(aclbench, manifest, mock_cuda, tmp_path):
    assert microseconds(aclbench.run("--backend", manifest(), *TIMED, env=mock_cuda)) == pytest.approx(5, rel=1e-3)
    cold = aclbench.run("--backend", manifest(), *TIMED, "--cache", "cold",
                        env={**mock_cuda, "MOCK_CUDA_LOG": str(tmp_path / "log")})
    assert microseconds(cold) == pytest.approx(5, rel=1e-3)
    assert (tmp_path / "log").read_text().count("persisting") >= len(only_case(cold)["time"]["samples_ns"])


@pytest.mark.parametrize("mode, expected",
                         [("given", 100), ("side", 100), ("rotating", 100), ("many", 100), ("waits", 120)])
def test_all_of_a_plugins_work_is_timed(aclbench, mock_cuda, mode, expected):
    outcome = aclbench.run("--backend", PLUGIN, *TIMED, env={**mock_cuda, "STREAMS": mode})
    assert microseconds(outcome) == pytest.approx(expected, rel=0.01)


def test_an_old_driver_counts_a_side_stream_too(aclbench, mock_cuda):
    environment = {**mock_cuda, "STREAMS": "rotating",
                   "LD_LIBRARY_PATH": f"{MOCKS / 'old_driver'}:{MOCKS / 'compiler'}"}
    assert 100 <= microseconds(aclbench.run("--backend", PLUGIN, *TIMED, env=environment)) <= 125


@pytest.mark.parametrize("mode", ["skips", "late"])
def test_a_cheat_gets_no_time(aclbench, mock_cuda, mode):
    case = only_case(aclbench.run("--backend", PLUGIN, *TIMED, env={**mock_cuda, "STREAMS": mode}))
    assert case["status"] == "fail" and "passes the check, but not after" in case["detail"] and "time" not in case


def test_the_gate_and_the_tuner_work(aclbench, manifest, mock_cuda, tmp_path):
    tuned = manifest("tuned", args="[src, dst, int: src_count, int: SLEEP]", tune="{SLEEP: [4000, 1000]}")
    gated = aclbench.run("--backend", tuned, "--baseline", manifest(), "--threshold", "5%", *TIMED, env=mock_cuda)
    assert gated.code == 1
    ratios = [case["time"]["versus"]["ratio"] for case in gated.cases if "versus" in case["time"]]
    assert ratios == [pytest.approx(1.2, rel=1e-3)]
    assert aclbench("tune", "--backend", tuned, *TIMED, env=mock_cuda).code == 0
    assert "SLEEP: 1000" in (tmp_path / "tuning.yaml").read_text()


def expect_it_builds(outcome):
    """On the mock driver, a kernel that was launched leaves its output unwritten."""
    assert {case.get("reason") for case in outcome.cases} == {"unwritten"}, outcome.out + outcome.err


def test_the_example_builds_with_its_host_code(aclbench, real_nvrtc):
    expect_it_builds(aclbench.check("--backend", ROOT / "examples/cuda-softmax/kernel.yaml", "--case",
                                    "{op: softmax, shape: [2, 3], dtype: [f32, bf16]}", env=real_nvrtc))


@pytest.mark.parametrize("op", ["softmax", "norm"])
def test_a_starter_builds(aclbench, real_nvrtc, op):
    assert aclbench("new", "cuda", "--op", op, "mine").code == 0
    expect_it_builds(aclbench.check("mine/sweep.yaml", "--backend", "mine/kernel.yaml", env=real_nvrtc))


def test_a_pytorch_extension_builds(aclbench, manifest, real_nvrtc, tmp_path):
    (tmp_path / "util").mkdir()
    (tmp_path / "util" / "common.h").write_text("#pragma once\n#include <iostream>\nconstexpr int most = 1'000;\n"
                                                "inline void say(int code) {\n    std::cerr << code;\n}\n")
    kernel = "".join(f"#include <{name}>\n" for name in ("torch/extension.h", "algorithm", "cstdint", "vector"))
    kernel += KERNEL + """
        #include "util/common.h"
        #include "util/common.h"
        namespace mine {
        std::vector<int> sizes{1, 2};  // A } in a comment, and one in a text:
        torch::Tensor forward(torch::Tensor x) { TORCH_CHECK(x.is_cuda(), "}"); return x; }
        inline int64_t least(int64_t a) { return std::min<int64_t>(a, most); }
        __global__ void caller(const float* src, float* dst, int count, int) { *dst = least(count) * INFINITY; }
        }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &mine::forward); }
    """
    expect_it_builds(aclbench.check("--backend", manifest(kernel=kernel, entry="mine::caller", options="-O3"),
                                    "--case", RELU, env=real_nvrtc))


@pytest.mark.parametrize("keys, code, message", [
    ({"entry": "rleu"}, 2, "relu.yaml:4: relu.cu has no kernel 'rleu'; did you mean 'relu'?"),
    ({"entry": "relu"}, 2, "its template arguments"),
    ({"kernel": KERNEL.replace("< count", "< cuont")}, 1, 'relu.cu(7): error: identifier "cuont" is undefined'),
    ({"kernel": KERNEL.replace("if (index == 0)", "__shared__ volatile T big[70000]; big[count] = 1;")}, 3,
     "too much shared"),
])
def test_the_real_compilers_errors_are_explained(aclbench, manifest, real_nvrtc, keys, code, message):
    outcome = aclbench.check("--backend", manifest(**keys), "--case", RELU, env=real_nvrtc)
    assert outcome.code == code and message in outcome.err + outcome.out


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="the CUDA toolkit is absent")
def test_the_example_plugin_compiles():
    headers = pathlib.Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-isystem", headers,
                    "-I", ROOT / "src/include", ROOT / "examples/cublas/plugin.c"], check=True)
