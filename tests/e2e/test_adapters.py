"""The adapters hand each library the right problem, and say so when the library cannot take it."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, PROGRAM, ROOT

CORES = len(os.sched_getaffinity(0))
CONVOLUTION = "op: conv2d, shape: [2, 8, 7, 9], out_channels: 16, kernel: 3x2, stride: 2x1"
UNEVEN_BORDER = "pad: {top: 1, left: 0, bottom: 2, right: 1}"
PRODUCT = "op: matmul, m: 5, n: 19, k: 33"
# oneDNN's 8-bit products saturate on larger weights, unless the CPU has VNNI.
SMALL_WEIGHTS = "fill: {weights: {range: [-64, 63]}}"
ROW_PADDING = "padding: {src: {left: 1, right: 2}, dst: {right: 5, offset: 3}}"

TAKEN = {
    "onednn": [
        "op: permute, shape: [3, 4, 5], perm: all, padding: [none, random], dtype: [u8, s8]",
        f"{CONVOLUTION}, {UNEVEN_BORDER}, layout: [nchw, nhwc], group: [1, 2], bias: true, activation: relu6",
        f"{CONVOLUTION}, layout: nhwc, dtype: qasymm8, per_channel: true, bias: true, activation: [none, relu6], "
        f"{SMALL_WEIGHTS}",
        f"{PRODUCT}, batch: [1, 3], transpose_a: [false, true], transpose_b: [false, true], bias: true",
        f"{PRODUCT}, constant_b: true, padding: {{right: 3}}, padding_applied: [before_configure, after_configure]",
        "op: pool2d, mode: [max, avg], shape: [1, 9, 8, 7], kernel: 3, stride: 2, pad: 1, ceil_mode: [false, true]",
        "op: binary, fn: [add, sub, div, min], shape: [2, 3, 17], shape_b: [3, 1]",
        "op: binary, fn: add, shape: [2, 3, 17], dtype: [qasymm8, qasymm8_signed]",
        "op: activation, fn: [relu6, leaky_relu, hard_swish], shape: [3, 37], in_place: [false, true]",
        "op: softmax, shape: [3, 4, 19], axis: [1, 2], log: [false, true]",
        "op: reduce, fn: [sum, mean], shape: [3, 4, 19], axes: [[0, 2], [1]], keepdims: [false, true]",
        "op: concat, shapes: [[2, 3, 5], [2, 1, 5]], axis: 1, dtype: u8",
    ],
    "xnnpack": [
        f"{CONVOLUTION}, {UNEVEN_BORDER}, layout: nhwc, group: [1, 8], bias: true, activation: relu6, {ROW_PADDING}, "
        "dtype: [f32, qasymm8], threads: [1, 2]",
        f"{CONVOLUTION}, layout: nhwc, dtype: qasymm8_signed, per_channel: true, bias: true",
        # With more threads it would meet the fault threaded-fully-connected.
        f"{PRODUCT}, constant_b: true, transpose_b: [false, true], bias: true, padding: {{a: {{right: 2}}}}, "
        "threads: 1",
        "op: pool2d, mode: [max, avg], shape: [1, 9, 8, 7], layout: nhwc, kernel: [3, global], ceil_mode: true",
        "op: binary, fn: [add, sub, div, min], shape: [2, 3, 17], shape_b: [3, 1]",
        f"op: activation, fn: [relu6, leaky_relu, sigmoid], shape: [3, 37], {ROW_PADDING}",
        f"op: softmax, shape: [3, 4, 19], {ROW_PADDING}",
        "op: reduce, fn: mean, shape: [3, 4, 19], axes: [[0, 1], [1]], keepdims: [false, true]",
        "op: concat, shapes: [[2, 3, 5], [2, 1, 5]], axis: 1",
    ],
    "clblast": [
        f"{CONVOLUTION}, pad: 1, dilation: 1x2, padding: {{offset: 3}}",
        f"{PRODUCT}, batch: [1, 3], transpose_b: true, padding: {{left: 1, right: 2, bottom: 1}}",
    ],
}


def formats(tag, *tensors):
    return "format: {" + ", ".join(f"{tensor}: {tag}" for tensor in tensors or ("src", "dst")) + "}"


BLOCKED = [
    "op: permute, shape: [2, 9, 3, 5], perm: [[0, 1, 2, 3], [1, 0, 3, 2]], format: {src: aBcd8b, dst: ABcd4b4a}",
    f"{CONVOLUTION}, bias: true, {formats('aBcd16b')}, padding: [none, {{right: 1}}]",
    f"{CONVOLUTION}, group: [1, 2], bias: true, format: {{src: aBcd8b, weights: ABcd8b8a, bias: A8a, dst: aBcd8b}}",
    "op: conv2d, shape: [1, 12, 5, 5], out_channels: 12, group: 12, kernel: 3, "
    "format: {src: aBcd8b, weights: Abcd8a, dst: aBcd8b}",
    f"{PRODUCT}, transpose_b: [false, true], constant_b: [false, true], format: [{{b: aCb8c}}, {{dst: Abc4a}}]",
    f"op: pool2d, mode: [max, avg], shape: [1, 9, 8, 7], kernel: 3, {formats('aBcd8b')}",
    f"op: binary, fn: div, shape: [2, 3, 17], {formats('aBc8b', 'a', 'b', 'dst')}",
    "op: binary, fn: add, shape: [2, 3, 17], shape_b: [3, 1], format: {b: Ab4a}",
    f"op: activation, fn: sigmoid, shape: [2, 3, 17], {formats('aBc8b')}",
    f"op: softmax, shape: [2, 3, 17], axis: [1, 2], {formats('aBc8b')}",
    "op: reduce, fn: sum, shape: [2, 9, 3], axes: [0], keepdims: false, format: {src: aBc8b, dst: Ab8a}",
    f"op: concat, shapes: [[2, 8, 5], [2, 3, 5]], axis: 1, {formats('aBc8b', 'src0', 'src1', 'dst')}",
]
MIXED = [
    f"{CONVOLUTION}, bias: true, dtype: {{src: u8, weights: s8, dst: s32}}, {SMALL_WEIGHTS}",
    f"{CONVOLUTION}, bias: true, per_channel: true, activation: relu6, dtype: {{src: qasymm8, dst: f32}}, "
    f"{SMALL_WEIGHTS}",
    f"{PRODUCT}, bias: true, fill: {{b: {{range: [-64, 63]}}}}, "
    "dtype: [{a: u8, b: s8, dst: f32}, {a: qasymm8, b: qasymm8_signed, dst: s32}]",
    "op: binary, fn: add, shape: [2, 3, 17], dtype: {a: qasymm8, b: qasymm8_signed}",
]
# A product would meet the fault empty-matmul.
EMPTY = [
    "op: permute, shape: [3, 0], perm: [0, 1]",
    "op: conv2d, shape: [0, 2, 3, 3], out_channels: 2, kernel: 1",
    "op: reduce, fn: sum, shape: [0, 2], axes: [0]",
    "op: concat, shapes: [[0, 3], [2, 3]], axis: 0",
]

REFUSED = [
    ("onednn", f"{PRODUCT}, dtype: {{a: f32, b: qasymm8_signed}}", "quantized inputs"),
    ("onednn", f"{CONVOLUTION}, group: 4, format: {{weights: Abcd8a}}", "next group"),
    ("onednn", "op: reduce, fn: max, shape: [0]", "no elements"),
    ("xnnpack", f"op: softmax, shape: [3, 8], {formats('aB4b')}", "opted in"),
    ("xnnpack", "op: softmax, shape: [0, 8]", "opted in"),
    ("clblast", f"{PRODUCT}, dtype: {{a: f32, b: f16}}", "opted in"),
    ("onednn", "op: permute, shape: [3, 4], perm: [1, 0], dtype: u64", "data type"),
    ("xnnpack", f"{CONVOLUTION}, layout: nhwc, padding: {{src: {{bottom: 1}}}}", "cannot describe src"),
    ("xnnpack", f"{CONVOLUTION}, layout: nhwc, padding: {{weights: {{right: 1}}}}", "dense weights"),
    ("clblast", f"{CONVOLUTION}, padding: {{dst: {{right: 1}}}}", "no strides"),
    ("clblast", f"{PRODUCT}, bias: true", "no bias"),
]


def backend(name):
    if not (BUILD / "modules" / f"libaclbench-{name}.so").exists():
        pytest.skip(f"the {name} adapter is not built")
    return ["--backend", name]


def cases(*mappings):
    return [argument for mapping in mappings for argument in ("--case", f"{{{mapping}}}")]


@pytest.mark.parametrize("name", TAKEN)
def test_every_operator_that_a_library_has_passes(aclbench, name):
    outcome = aclbench.check(*backend(name), "--strict", *cases(*TAKEN[name]))
    assert outcome.statuses == {"pass"}, outcome.out


@pytest.mark.parametrize("mappings", [BLOCKED, MIXED, EMPTY], ids=["blocked", "mixed", "empty"])
def test_onednn_takes_what_it_opts_in_to(aclbench, mappings):
    outcome = aclbench.check(*backend("onednn"), "--strict", "--threads", 1, *cases(*mappings))
    assert outcome.statuses == {"pass"}, outcome.out
    assert all(case.get("liberties", {}).get("zero_tail_lanes", False) == (mappings is BLOCKED)
               for case in outcome.cases)


@pytest.mark.parametrize("name, mapping, reason", REFUSED)
def test_what_a_library_cannot_take_is_unsupported_and_never_copied(aclbench, name, mapping, reason):
    [case] = aclbench.check(*backend(name), *cases(mapping)).cases
    assert case["status"] == "unsupported"
    assert reason in case["detail"]


def test_onednn_reorders_by_default_only_dense_nchw(aclbench):
    outcome = aclbench.check(*backend("onednn"), *cases(
        f"{CONVOLUTION}, name: nchw", f"{CONVOLUTION}, name: nhwc, layout: nhwc",
        f"{CONVOLUTION}, name: padded, padding: {{src: {{right: 1}}}}",
        f"{CONVOLUTION}, name: blocked, {formats('aBcd8b')}"))
    assert {case["name"]: case["impl"] for case in outcome.cases} == {
        "nchw": "reordered", "nhwc": "direct", "padded": "direct", "blocked": "direct"}


def test_xnnpack_pools_the_windows_that_ceil_mode_keeps(aclbench):
    outcome = aclbench.check(*backend("xnnpack"), "--impl", "all", *cases(
        "op: pool2d, mode: max, shape: [1, 1, 1, 1], layout: nhwc, kernel: 2x1, pad: {bottom: 2}, ceil_mode: true",
        "op: pool2d, mode: avg, shape: [1, 1, 1, 2], layout: nhwc, kernel: 1x2, stride: 1x2, dilation: 1x2, "
        "ceil_mode: true"))
    assert [case["status"] for case in outcome.cases] == ["pass", "unsupported"]


@pytest.mark.parametrize("name", ["onednn", "xnnpack"])
def test_the_documented_faults_are_found_and_known(aclbench, name):
    page = (ROOT / "docs/measurements/library-faults.md").read_text()
    rows = re.findall(rf"^\| `([\w-]+)` \|[^|]*`{name}`[^|]*\| ([^|]*) \|.*`{{(op: .*)}}`", page, re.MULTILINE)
    outcome = aclbench.check(*backend(name), "--known-failures", ROOT / "configs" / "known-failures.yaml",
                             *cases(*(f"{mapping}, name: {fault}" for fault, _, mapping in rows)))
    assert len(outcome.cases) == len(rows) > 0
    for case, (fault, seen_on, _) in zip(outcome.cases, rows):
        is_absent = seen_on != "Both" and case["status"] in ("pass", "unsupported")
        # With AVX-512, oneDNN divides by k before it can leave dst unwritten.
        names = f"{fault}:|empty-matmul:" if fault == "empty-sum" else f"{fault}:"
        assert is_absent or (case["status"] == "known_failure" and re.search(names, case["detail"]))


def test_an_adapter_that_is_not_built_names_its_package(tmp_path):
    bare = shutil.copy(PROGRAM, tmp_path)
    listing = subprocess.run([bare, "backends"], capture_output=True, text=True).stdout
    for package in ("libdnnl-dev", "libxnnpack-dev", "libclblast-dev", "libarm-compute-dev"):
        assert package in listing


def test_an_adapter_whose_library_is_too_new_says_so(tmp_path):
    headers = tmp_path / "include"
    (headers / "oneapi" / "dnnl").mkdir(parents=True)
    (headers / "oneapi" / "dnnl" / "dnnl_version.h").write_text(
        "#define DNNL_VERSION_MAJOR 4\n\n#define DNNL_VERSION_MINOR 1\n")
    (headers / "clblast.h").write_text("#define CLBLAST_VERSION_MAJOR 2\n#define CLBLAST_VERSION_MINOR 0\n")
    (headers / "xnnpack.h").write_text("typedef struct cache* xnn_weights_cache_t;\n")
    subprocess.run(["cmake", "-S", ROOT / "ops" / "adapters", "-B", tmp_path, "-DXNNPACK_LIBRARY=m",
                    "-DPTHREADPOOL_LIBRARY=m",
                    *(f"-D{name}_INCLUDE_DIR={headers}" for name in ("ONEDNN", "XNNPACK", "CLBLAST"))],
                   check=True, capture_output=True)
    listing = subprocess.run([shutil.copy(PROGRAM, tmp_path), "backends"], capture_output=True, text=True).stdout
    for library in ("oneDNN 4.1", "XNNPACK", "CLBlast 2.0"):
        assert f"{library} is too new" in listing
    assert "libxnnpack-dev" not in listing


@pytest.mark.parametrize("runtime, threads, words", [
    ("SEQ", 1, "OK: 1 passed"), ("SEQ", 2, "without threads, so it runs only with --threads 1"),
    ("TBB", CORES, "OK: 1 passed"), ("TBB", CORES + 1, f"on TBB, so it runs only with --threads {CORES}"),
    ("THREADPOOL", 1, "--threads cannot control"), ("OMP", CORES + 1, "OK: 1 passed")])
def test_onednn_obeys_the_thread_count_or_refuses(aclbench, tmp_path, runtime, threads, words):
    arguments = backend("onednn")
    other_build = f"""#include <dnnl.h>
        const dnnl_version_t* dnnl_version(void) {{
            static const dnnl_version_t version = {{.major = 2, .minor = 6, .cpu_runtime = DNNL_RUNTIME_{runtime}}};
            return &version;
        }}"""
    mock = tmp_path / "runtime.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", mock], input=other_build, text=True, check=True)
    run = aclbench.check(*arguments, *cases(PRODUCT), "--threads", threads,
                         env={"ACLBENCH_WORKER_LAUNCHER": f"env LD_PRELOAD={mock}"})
    assert words in run.out + run.err and (run.code == 0) == words.startswith("OK"), run.out + run.err


@pytest.mark.parametrize("liberty, written, reason", [
    ("padding_write", "src[3]", "padding_write"),
    ("input_padding_write", "src[3]", ""),
    ("input_padding_write", "dst[3]", "padding_write"),
    ("input_padding_write", "src[2]", "input_modified"),
])
def test_storing_a_border_in_an_input_is_a_liberty_of_its_own(aclbench, tmp_path, liberty, written, reason):
    plugin = tmp_path / "libborder.so"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", f"-DLIBERTY={liberty}", f"-DWRITTEN={written}",
                    ROOT / "tests" / "fixtures" / "border_plugin.c", "-o", plugin], check=True)
    [case] = aclbench.check("--backend", plugin, *cases("op: permute, shape: [3], perm: [0]")).cases
    assert (case["status"], case.get("reason", "")) == ("fail" if reason else "pass", reason)
    assert case["liberties"] == {liberty: True}


@pytest.mark.parametrize("allocation, status", [("malloc(SIZE)", "fail"), ("calloc(SIZE, 1)", "pass")])
def test_heap_memory_that_a_plugin_reads_unset_is_never_luckily_zero(aclbench, tmp_path, allocation, status):
    plugin = tmp_path / "libheap.so"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", f"-DALLOCATION={allocation}",
                    ROOT / "tests" / "fixtures" / "heap_plugin.c", "-o", plugin], check=True)
    assert aclbench.check("--backend", plugin, *cases("op: reduce, fn: sum, shape: [3]")).statuses == {status}


def test_a_declared_f16_accumulator_may_round_twice_among_its_subnormals(aclbench):
    run = aclbench.check("--backend", "xnnpack", "--threads", 1, "--case",
                         "{op: activation, fn: hard_swish, shape: [2, 9, 96, 34], dtype: f16}")
    if run.code == 3:
        pytest.skip("XNNPACK is absent, or has no f16 on this processor")
    assert run.statuses == {"pass"}
