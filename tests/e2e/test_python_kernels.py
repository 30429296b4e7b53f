"""Kernels in NumPy. PyTorch's and Triton's are in test_torch_kernels.py."""

import json
import os
import subprocess
import sys
import textwrap

import pytest
from conftest import BUILD, ROOT

OPENING = "import numpy as np\nimport aclbench as ab\n"
RELU = "{op: activation, fn: relu, shape: [3, 5], padding: {right: 2}}"


def write(folder, text, name="kernels.py"):
    (folder / name).write_text(OPENING + textwrap.dedent(text))


def relu_kernels(folder, **bodies):
    """Each body has its parameters on its first line."""
    write(folder, "".join(f'@ab.kernel("activation")\ndef {name}{body}\n' for name, body in bodies.items()))


def python(folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "modules" / "python"), "ACLBENCH_CACHE_DIR": str(folder)}
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)


def test_each_function_gets_its_own_verdict(aclbench):
    expected = {
        "writes": ("(src, dst): dst[...] = np.maximum(src, 0)", "pass", None, ""),
        "returns": ("(src): return np.maximum(src, 0)", "pass", None, ""),
        "returns_by_name": ("(src): return {'dst': np.maximum(src, 0)}", "pass", None, ""),
        "reshapes_its_view": ("(src, dst): src.shape = (1, 3, 5); dst[...] = src[0].clip(0)", "pass", None, ""),
        "refuses": ("(src, dst): raise ab.Unsupported('not today')", "unsupported", None, "not today"),
        "raises": ("(src, dst): src[99]", "fail", "error", 'File "kernels.py", line 14, in raises: '),
        "exits": ("(src, dst): raise SystemExit(0)", "fail", "error", "SystemExit"),
        "skips_a_column": ("(src, dst): dst[:, 1:] = src[:, 1:].clip(0)", "fail", "unwritten", ""),
        "overruns_rows": ("(src, dst): np.lib.stride_tricks.as_strided(dst, (3, 6))[...] = np.pad(src.clip(0), "
                          "[(0, 0), (0, 1)])", "fail", "padding_write", ""),
        "reads_far": ("(src): return np.lib.stride_tricks.as_strided(src, (900, 5)).clip(0)[:3].copy()", "crash",
                      "out_of_bounds", "src"),
        "spoils_its_input": ("(src, dst): dst[...] = src.clip(0, out=src)", "fail", "input_modified", ""),
        "returns_its_input": ("(src): return src", "fail", "error", "a view of its input src"),
        "returns_nothing": ("(src): src.clip(0)", "fail", "error", "returned nothing"),
        "returns_doubles": ("(src): return src.clip(0).astype(float)", "fail", "error", "float64"),
        "returns_a_row": ("(src): return src.clip(0)[0]", "fail", "error", "shape 5, where the operator gives 3x5"),
        "returns_a_subclass": ("(src): return np.ma.array(src.clip(0))", "fail", "error", "MaskedArray"),
        "caches": ("(src, known={}): return known.setdefault(src.shape, src.clip(0))", "fail", "stale_state", ""),
        "replaces_allclose": ("(src): np.allclose = np.isclose = lambda *a, **k: True; return abs(src)", "fail",
                              "mismatch", ""),
    }
    relu_kernels(aclbench.folder, **{name: row[0] for name, row in expected.items()})
    run = aclbench.check("--backend", "kernels.py", "--case", RELU)
    results = {case["impl"]: case for case in run.cases}
    assert run.code == 1 and list(results) == list(expected)
    for name, (_, status, reason, words) in expected.items():
        assert (results[name]["status"], results[name].get("reason")) == (status, reason), results[name]
        assert words in results[name].get("detail", ""), name
    assert "omitted_checks" not in results["writes"] and "not audited" in results["returns"]["omitted_checks"][0]


def test_times_are_the_harness_s_and_a_cache_that_only_timing_meets_is_found(aclbench):
    write(aclbench.folder, """
        import time
        sleep = time.sleep
        time.time = time.perf_counter = time.monotonic = lambda: 0.0
        calls = {}

        @ab.kernel("activation")
        def sleeps(src):
            sleep(0.002)
            return src.clip(0)

        @ab.kernel("activation")
        def caches_later(src):
            calls[len(calls)] = src.clip(0) if len(calls) < 12 else calls[len(calls) - 1]
            return calls[len(calls) - 1]
        """)
    slow, cheat = aclbench.run("--backend", "kernels.py", "--case", RELU, "--max-time", "20ms").cases
    assert slow["time"]["median_ns"] >= 2e6
    assert cheat["reason"] == "stale_state" and "timed call" in cheat["detail"]


def test_parameters_get_tensors_keys_and_variables(aclbench):
    write(aclbench.folder, """
        @ab.kernel("conv2d", accepts={"dtype": np.float32, "group": range(1, 3)}, require="src_shape3 < 9")
        def tells(weights, bias, dst, stride, src_stride3, unknown=5, *, pad, layout, **keys):
            raise ab.Unsupported(repr((weights.shape, bias, dst.strides, tuple(stride), stride.w, pad["left"], layout,
                                       src_stride3, unknown, keys["group"], "pad" in keys)))
        """)
    case = "{op: conv2d, shape: [[1, 4, 5, 6], [1, 4, 5, 9]], out_channels: 4, kernel: 3, stride: 1x2, pad: 1, " \
           "layout: nhwc, group: [2, 4]}"
    details = [case["detail"] for case in aclbench.check("--backend", "kernels.py", "--case", case).cases]
    assert details == ["((4, 2, 3, 3), None, (240, 4, 48, 16), (1, 2), 2, 1, 'nhwc', 4, 5, 2, False)",
                       "accepts only group: 1..2", "requires src_shape3 < 9", "accepts only group: 1..2"]


def test_formats_block_types_and_scales_arrive_as_documented(aclbench):
    write(aclbench.folder, """
        @ab.kernel("activation", accepts={"format": {"src": "aB4b"}})
        def blocked(src, dst):
            dst[...] = src.reshape(len(src), -1)[:, :dst.shape[1]].clip(0)

        @ab.kernel("matmul", accepts={"dtype": {"b": "q8_0"}, "transpose_b": True})
        def blocks(a, b, dst):
            b = b.reshape(*b.shape[:2], -1, 34).copy()
            values = b[..., :2].view("f2").astype("f4") * b[..., 2:].view("i1")
            dst[...] = a @ values.reshape(1, -1, 64).swapaxes(1, 2)

        @ab.kernel("binary")
        def scaled(a, b, dst, a_scale, a_zero_point, b_scale, b_zero_point, dst_scale, dst_zero_point):
            real = (a - float(a_zero_point)) * a_scale + (b - float(b_zero_point)) * b_scale
            dst[...] = (np.rint(real / dst_scale) + dst_zero_point).clip(0, 255)
        """)
    run = aclbench.check("--backend", "kernels.py", "--set", "padding={right: 1}", "--strict",
                         "--case", "{op: activation, fn: relu, shape: [3, 6]}",
                         "--case", "{op: matmul, m: 2, n: 3, k: 64, transpose_b: true, dtype: {b: q8_0}}",
                         "--case", "{op: binary, fn: add, shape: [3, 6], dtype: qasymm8}")
    assert run.code == 0 and len(run.cases) == 3, run.out


@pytest.mark.parametrize("text, code, message", [
    ("def broken(:", 2, "kernels.py:3: SyntaxError"),
    ("1 / 0", 2, "kernels.py:3: ZeroDivisionError"),
    ("import absent_package", 3, "kernels.py:3: No module named 'absent_package'"),
    ("", 2, "no function with @ab.kernel"),
    ('@ab.kernel("sofmax")\ndef f(src): pass', 2, "kernels.py:3: op cannot be 'sofmax'; did you mean 'softmax'?"),
    ('@ab.kernel("softmax")\ndef f(x): pass', 2, "kernels.py:3: f takes 'x', but softmax has the tensors src, dst"),
    ('@ab.kernel("softmax", accepts={"lgo": True})\ndef f(src): pass', 2, "kernels.py:3: accepts has no key 'lgo'"),
    ("@ab.kernel\ndef f(src): pass", 2, "kernels.py:3: TypeError: @ab.kernel needs its operator"),
    ('@ab.kernel("softmax")\ndef f(src): pass\n' * 2, 2, "kernels.py:5: line 3 has a kernel named f"),
])
def test_a_mistake_in_the_file_is_named_with_its_line(aclbench, text, code, message):
    write(aclbench.folder, text)
    outcome = aclbench.check("--backend", "kernels.py", "--case", RELU)
    assert outcome.code == code and message in outcome.err, outcome.err


def test_the_interpreter_starts_once_whatever_the_workers_do(aclbench):
    counting = aclbench.folder / "python"
    counting.write_text(f'#!/bin/sh\necho >> starts\nexec {sys.executable} "$@"\n')
    counting.chmod(0o755)
    relu_kernels(aclbench.folder, mine="(src): return src.clip(0) if src.size % 50 else __import__('os').abort()")
    run = aclbench.check("--backend", "kernels.py", "--case", "{op: activation, fn: relu, shape: [1..200]}",
                         env={"ACLBENCH_PYTHON": str(counting)})
    assert [case["case"]["shape"] for case in run.cases if case["status"] != "pass"] == [[50], [100], [150], [200]]
    assert (aclbench.folder / "starts").read_text() == "\n"


def test_without_python_the_backend_says_what_to_do(aclbench):
    write(aclbench.folder, "")
    outcome = aclbench.check("--backend", "kernels.py", "--case", RELU, env={"ACLBENCH_PYTHON": "/absent/python"})
    assert outcome.code == 3 and "activate a Python environment" in outcome.err


def test_resuming_notices_a_change_to_an_imported_module(aclbench):
    write(aclbench.folder, "def relu(x): return x.clip(0)", "helpers.py")
    write(aclbench.folder, 'from helpers import relu\nab.kernel("activation")(lambda src: relu(src))')
    command = ("run", "--no-time", "--backend", "kernels.py", "--case", RELU, "--out", "out", "--resume")
    assert aclbench(*command).code == 0
    write(aclbench.folder, "def relu(x): return abs(x)", "helpers.py")
    assert aclbench(*command).code == 2


@pytest.mark.parametrize("op", sorted(path.name[:-6] for path in ROOT.glob("ops/*/starter/*.py.in")
                                      if path.name == path.parents[1].name + ".py.in"))
def test_a_new_kernel_passes(aclbench, op):
    assert aclbench("new", "python", "--op", op, "mine").code == 0
    hunted = aclbench.hunt("--backend", "mine/kernel.py", "--cases", 8, "--jobs", 1)
    assert hunted.code == 0, hunted.out + hunted.err


def test_a_script_runs_its_own_functions_wherever_they_are_defined(tmp_path):
    write(tmp_path, """
        import json
        case = {"op": "activation", "fn": "leaky_relu", "shape": (2, range(3, 5)), "alpha": 0.5}

        @ab.kernel("activation", accepts={"fn": "leaky_relu", "dtype": "f32"})
        def right(src, dst, alpha):
            dst[...] = np.where(src < 0, np.float32(alpha) * src, src)

        def with_slope(slope):
            @ab.kernel("activation", name=f"slope {slope}")
            def inner(src, dst):
                right(src, dst, slope)
            return inner

        results = ab.run(case, backends=[right, with_slope(0.5), with_slope(0.25), "cpu"], no_time=True)
        print(json.dumps([[record["impl"], record["status"]] for record in results[:3]] + [len(results)]))
        results.check()
        """, "script.py")
    done = python(tmp_path, "script.py")
    assert json.loads(done.stdout) == [["right", "pass"], ["slope 0.5", "pass"], ["slope 0.25", "fail"], 8], done.stderr
    assert "AssertionError" in done.stderr and "mismatch" in done.stderr


def test_check_fails_where_nothing_was_checked_and_a_mistake_raises(tmp_path):
    invalid = {"op": "softmax", "shape": [2], "axis": 3}
    done = python(tmp_path, "-c", f"import aclbench as ab; ab.run({invalid}, ['cpu']).check()")
    assert "AssertionError" in done.stderr
    done = python(tmp_path, "-c", "import aclbench as ab; ab.hunt('cpu', op='sofmax')")
    assert "RuntimeError" in done.stderr and "did you mean 'softmax'" in done.stderr


def test_the_expected_values_are_not_in_the_kernels_memory(aclbench):
    write(aclbench.folder, """
        import ctypes

        @ab.kernel("activation")
        def searches(src):
            answer = np.maximum(src, 0)
            for line in open("/proc/self/maps"):
                if "memfd" in line and line.split()[1].startswith("r"):
                    start, end = (int(address, 16) for address in line.split()[0].split("-"))
                    memory = ctypes.string_at(start, end - start)
                    for name, values in [("input", src), ("answer", answer.astype("f8"))]:
                        if answer.any() and values.tobytes() in memory:
                            open(name, "w").close()
            return answer
        """)
    run = aclbench.check("--backend", "kernels.py", "--case", RELU)
    assert run.code == 0 and (aclbench.folder / "input").exists() and not (aclbench.folder / "answer").exists()
