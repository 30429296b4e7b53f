"""Kernels in PyTorch and Triton, and other harnesses' solutions. Importing PyTorch is slow, so each run does much."""

import json
import os
import re
import subprocess
import textwrap

from conftest import BUILD, ROOT

FAULTS = ROOT / "tests" / "faults" / "python"
OPENING = "import torch\nimport triton\nimport triton.language as tl\nimport aclbench as ab\n"


def cases(*mappings):
    return [word for mapping in mappings for word in ("--case", "{" + mapping + "}")]


def test_each_planted_fault_is_found(aclbench, torch_python):
    (aclbench.folder / "all.py").write_text(
        f"import sys, torch, triton\nsys.path.append({str(FAULTS)!r})\n"
        "from in_torch import *\nfrom in_triton import *\n"
        "right_gelu = gelu(lambda src: launch_gelu(src))\n"
        "right_norm = layer_norm(lambda src, scale, bias, epsilon: launch_norm(src, scale, bias, epsilon))\n"
        "right_matmul = matmul(lambda a, b: launch_matmul(a, b))\n")
    run = aclbench.check("--backend", "all.py", *cases(
        "op: activation, fn: gelu_tanh, shape: [2, 24], padding: {right: 1}",
        "op: activation, fn: gelu_tanh, shape: [3]",
        "op: norm, fn: layer, bias: true, shape: [2, 19], values: wide", "op: matmul, m: 2, n: 5, k: 3"), "--jobs", 1,
        env=torch_python)
    assert {case["status"] for case in run.cases if case["impl"] == "<lambda>"} == {"pass"}, run.out + run.err
    found = {case["impl"]: case["reason"] for case in run.cases if "reason" in case}
    assert len(found) == len({case["impl"] for case in run.cases}) - 1 == 20
    assert found["store_has_no_mask"] == found["load_mask_is_off_by_one"] == "out_of_bounds"
    assert found["grid_is_rounded_down"] == "unwritten" and found["caches_its_answer"] == "stale_state"


def test_a_short_hunt_in_the_interpreter_reaches_rows_longer_than_a_block(aclbench, torch_python):
    (aclbench.folder / "one_block.py").write_text(OPENING + textwrap.dedent("""
        @triton.jit
        def negate(src, dst, n):
            column = tl.arange(0, 1024)  # The fault: there is no loop over further blocks.
            index = tl.program_id(0) * n + column
            tl.store(dst + index, -tl.load(src + index, column < n), column < n)

        @ab.kernel("unary", framework="torch", accepts={"dtype": "f32", "fn": "neg", "padding": "none"})
        def one_block(src, dst):
            negate[(src.numel() // src.shape[-1],)](src, dst, src.shape[-1])
        """))
    hunt = aclbench.hunt("--backend", "one_block.py", "--cases", 3, "--jobs", 1, env=torch_python)
    assert [case["shrunk"]["shape"][-1] > 1024 for case in hunt.cases if "shrunk" in case] == [True], hunt.out


def test_right_kernels_pass_whatever_they_ask_of_pytorch_and_the_interpreter(aclbench, torch_python):
    (aclbench.folder / "kernels.py").write_text(OPENING + textwrap.dedent("""
        from triton.language.extra.cuda import libdevice

        @triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["n"])
        @triton.jit
        def tanh(src, dst, n, BLOCK: tl.constexpr):
            index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            x = tl.load(src + index, index < n, other=1.0)
            x = tl.where(x < tl.max(x) + 1, x * 2 - x, x)
            tl.store(dst + index, libdevice.tanh(x.to(tl.float32)), index < n)

        kernel = ab.kernel("activation", framework="torch", device="cuda")

        @kernel
        def in_triton(src):
            assert src.is_cuda and src.device.type == "cuda"
            with torch.cuda.device(src.device):
                dst = torch.empty(src.shape, dtype=src.dtype, device="cuda")
                tanh[lambda meta: (triton.cdiv(src.numel(), meta["BLOCK"]),)](src.cuda(), dst, src.numel())
            return dst

        @kernel
        def grows_a_tensor(src):
            return torch.tanh(src, out=src.new_empty(1).resize_(src.shape))

        @kernel
        def uses_autograd(src):
            x = torch.zeros_like(src, requires_grad=True)
            return torch.autograd.grad((x * src.tanh()).sum(), x)

        @kernel
        def through_numpy(src):
            return torch.from_numpy(src.tanh().view(torch.uint8).numpy().copy()).view(src.dtype)
        """))
    sweep = cases("op: activation, fn: tanh, shape: [19], dtype: [f32, bf16]")
    run = aclbench.run("--backend", "kernels.py:cpu", "--strict", "--jobs", 1, *sweep, env=torch_python)
    assert run.code == 0 and len(run.cases) == 8, run.out + run.err
    assert {case["impl"] for case in run.cases if "omitted_checks" in case} == {"grows_a_tensor", "through_numpy"}
    assert not any("time" in case for case in run.cases) and "not timed" in run.out + run.err


def test_the_new_triton_kernels_pass(aclbench, torch_python):
    ops = sorted({path.parents[1].name for path in ROOT.glob("ops/*/starter/*-triton.py.in")} - {"spec"})
    for op in ops:
        assert aclbench("new", "triton", "--op", op, op).code == 0
    (aclbench.folder / "all.py").write_text(OPENING + "".join(f"from {op}.kernel import my_{op}\n" for op in ops))
    run = aclbench.check(*(f"{op}/sweep.yaml" for op in ops), "--backend", "all.py", "--strict", "--jobs", 1,
                         "--shard", "1/12", env=torch_python)
    assert run.code == 0 and {case["case"]["op"] for case in run.cases} == set(ops), run.out + run.err


PROBLEM = """
import torch
rows = 3
n = 5

class Model(torch.nn.Module):
    def __init__(self, n):
        super().__init__()
        self.linear = torch.nn.Linear(n, n)

    def forward(self, x, factor):
        return self.linear(x) * factor

def get_inputs():
    return [torch.rand(rows, n), 0.5]

def get_init_inputs():
    return [n]
"""

SOLUTION = OPENING + """
@triton.jit
def scale(x, n, factor):
    index = tl.arange(0, 16)
    tl.store(x + index, tl.load(x + index, index < n) * factor, index < n)

class ModelNew(torch.nn.Module):
    def __init__(self, n):
        super().__init__()
        self.renamed = torch.nn.Linear(n, n)

    def forward(self, x, factor):
        y = self.renamed(x)
        if not x.is_cuda:
            return y * factor
        scale[(1,)](y, y.numel(), factor)
        return y
"""


def test_a_kernelbench_solution_runs_its_triton_path_with_the_problem_s_parameters(aclbench, torch_python):
    (aclbench.folder / "problem.py").write_text(PROBLEM)
    (aclbench.folder / "solution.py").write_text(SOLUTION)
    run = aclbench.check("--backend", "solution.py", "--jobs", 1, *cases("op: problem.py, rows: [3, 4]"),
                         *cases("op: problem.py, padding: {right: 1}"), env=torch_python)
    assert [case["status"] for case in run.cases] == ["pass", "fail", "unsupported"], run.out + run.err


def test_a_solution_file_runs_against_its_definition(aclbench, torch_python):
    vector = {"shape": ["n"], "dtype": "bfloat16"}
    (aclbench.folder / "definition.json").write_text(json.dumps({
        "name": "scale-it", "op_type": "elementwise", "axes": {"n": {"type": "var"}},
        "inputs": {"factor": {"shape": None, "dtype": "float32"}, "x": vector}, "outputs": {"y": vector},
        "reference": "import torch\ndef run(factor, x):\n    return (x.float() * factor).to(x.dtype)\n"}))
    (aclbench.folder / "solution.json").write_text(json.dumps({
        "name": "mine", "definition": "scale-it", "author": "a",
        "spec": {"language": "python", "entry_point": "src/main.py::run", "destination_passing_style": True},
        "sources": [{"path": "src/limit.py", "content": "LIMIT = 4"},
                    {"path": "src/main.py", "content": "import torch\nfrom .limit import LIMIT\n"
                     "def run(a, b, out):\n    out[:LIMIT] = b[:LIMIT].float() * a\n"}]}))
    run = aclbench.check("--backend", "solution.json", *cases("op: definition.json, n: [4, 5], factor: 0.3"),
                         env=torch_python | {"ACLBENCH_CACHE_DIR": str(aclbench.folder)})
    assert run.code == 1, run.out + run.err
    assert [(case["backend"], case.get("reason")) for case in run.cases] == [("mine", None), ("mine", "unwritten")]


def test_the_torch_backend_passes_but_for_its_known_faults(aclbench, torch_python):
    page = (ROOT / "docs/measurements/library-faults.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \| `torch` \|.*`{(op: .*)}`", page, re.M)
    run = aclbench.check(ROOT / "configs" / "smoke.yaml", "--backend", "torch", "--jobs", 1, "--known-failures",
                         ROOT / "configs" / "known-failures.yaml",
                         *cases(*(f"{mapping}, name: {fault}" for fault, mapping in rows)), env=torch_python)
    assert run.code == 0 and sum(case["status"] == "pass" for case in run.cases) >= 8, run.out + run.err
    known = [case for case in run.cases if case["status"] == "known_failure"]
    assert known and all(f"{case['name']}:" in case["detail"] for case in known)


def test_a_wheel_takes_the_readme_s_example_from_install_to_a_shrunk_failure(tmp_path, torch_python):
    """The wheel is packed from the existing build, so that nothing is compiled twice."""
    def run(*command, **options):
        clean = {name: value for name, value in os.environ.items() if name != "ACLBENCH_PYTHON"}
        return subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True, **options)

    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.22)\nproject(built NONE)\ninstall(SCRIPT "{BUILD}/cmake_install.cmake")\n')
    python = torch_python["ACLBENCH_PYTHON"]
    run(python, "-m", "venv", "--system-site-packages", "--without-pip", "env", check=True)
    done = run("env/bin/python", "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-compile",
               f"-Ccmake.source-dir={tmp_path}", ROOT)
    assert done.returncode == 0, done.stdout + done.stderr

    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    (tmp_path / "norm.py").write_text(example)
    hunted = run("env/bin/aclbench", "hunt", "--backend", "norm.py", "--cases", "10")
    assert hunted.returncode == 1 and "rows: 1, n: 1}" in hunted.stdout, hunted.stdout + hunted.stderr
    (tmp_path / "norm.py").write_text(example + "def test_blocked():\n    ab.hunt(blocked, cases=10).check()\n")
    tested = run("env/bin/python", "-m", "pytest", "norm.py")
    assert tested.returncode == 1 and "rows: 1, n: 1}" in tested.stdout, tested.stdout
