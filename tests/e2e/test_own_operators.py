"""An operator that a user's file defines gets all that a built-in one has."""

import json
import shutil
import struct
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from conftest import BUILD, ROOT

NORM = "{op: ops.py:my_norm, rows: 2, n: 63}"
OPENING = "import numpy as np\nimport aclbench as ab\n"


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.setenv("ACLBENCH_PYTHON", sys.executable)
    shutil.copytree(ROOT / "tests" / "fixtures" / "own_operator", tmp_path, dirs_exist_ok=True)


def write(aclbench, name, text):
    (aclbench.folder / name).write_text(OPENING + textwrap.dedent(text).lstrip("\n"))


def edit(aclbench, name, old, new):
    path = aclbench.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_manifest_is_checked_and_timed_with_any_padding(aclbench):
    (aclbench.folder / "sweeps").mkdir()
    (aclbench.folder / "sweeps" / "s.yaml").write_text("op: ../ops.py:my_norm\nrows: 3\nn: [1, 65]\npadding: edge\n")
    checked = aclbench.check("sweeps/s.yaml", "--backend", "norm.yaml")
    assert (checked.code, checked.statuses) == (0, {"pass"}) and len(checked.cases) > 4
    assert {case["case"]["op"] for case in checked.cases} == {"my_norm"}
    timed = aclbench.run("--case", NORM, "--backend", "norm.yaml")
    assert timed.code == 0 and timed.cases[0]["time"]["median_ns"] > 0


def test_a_hunt_shrinks_a_fault_to_a_case_that_reruns_from_anywhere(aclbench):
    edit(aclbench, "norm.yaml", 'text: "n"', 'text: "(n > 20 ? n - n % 4 : n)"')
    hunted = aclbench.hunt("--backend", "norm.yaml", "--cases", 25)
    assert hunted.code == 1 and "my_norm rows 1 n 21 f32" in hunted.out and "ops.py:my_norm" in hunted.out
    assert aclbench.check(hunted.folder / "found.yaml", "--backend", "norm.yaml").statuses == {"fail"}


def test_an_epsilon_outside_the_root_fails_a_plain_run(aclbench):
    edit(aclbench, "norm.cl", "* rsqrt(squares / n + eps)", "/ (sqrt(squares / n) + eps)")
    case, = aclbench.check("--case", "{op: ops.py:my_norm, rows: 2, n: 4096}", "--backend", "norm.yaml").cases
    assert (case["status"], case["reason"]) == ("fail", "mismatch")


def test_structured_inputs_stay_valid_in_every_run(aclbench):
    write(aclbench, "bags.py", """
        @ab.kernel("ops.py:bag_sums")
        def bags(ids, table, offsets, y, sizes):
            assert (np.diff(offsets) >= 0).all() and 0 <= ids.min() and ids.max() < len(table)
            for bag, (start, end) in enumerate(zip(offsets, offsets[1:])):
                y[bag], sizes[bag] = table[ids[start:end], ::2].astype(np.float32).sum(0), end - start
        """)
    case = "{op: ops.py:bag_sums, total: 9, vocab: 5, n: [6, 7], bags: 3, dtype: [f32, f16]}"
    run = aclbench.run("--case", case, "--backend", "bags.py")
    assert sorted(case["status"] for case in run.cases) == ["invalid", "invalid", "pass", "pass"]
    hunted = aclbench.hunt("--backend", "bags.py", "--cases", 20, "--set", "dtype=f32", "--set", "bags=1..4")
    assert (hunted.code, hunted.statuses) == (0, {"pass"})
    # The inputs that make_inputs leaves out still get every data set.
    edit(aclbench, "bags.py", "end - start", "end - start + (abs(table).max() < 0.1)")
    assert aclbench.check("--case", case, "--backend", "bags.py").code == 1


def test_a_kernel_whose_inputs_all_have_ranges_is_timed(aclbench):
    write(aclbench, "mine.py", """
        @ab.operator(inputs={"x": ab.Tensor("n", range="0.5..2")}, outputs={"y": "n"})
        def logarithm(x):
            return np.log(x)

        @ab.kernel(logarithm)
        def kernel(x):
            assert 0.5 <= x.min() and x.max() <= 2
            return np.log(x)
        """)
    run = aclbench.run("--case", "{op: mine.py, n: 500, values: special}", "--backend", "mine.py")
    assert (run.code, run.statuses) == (0, {"pass"}), run.err


def test_an_id_follows_the_signature_and_a_resumed_run_the_file(aclbench):
    def line():
        return aclbench("list", "--case", NORM, "--details").out

    first = line()
    assert first.startswith('{op: "ops.py:my_norm", rows: 2, n: 63}')
    run = aclbench.check("--case", NORM, "--backend", "norm.yaml")
    edit(aclbench, "ops.py", "x * x", "x ** 2")
    assert line() == first
    resumed = aclbench("run", "--no-time", "--case", NORM, "--backend", "norm.yaml", "--resume", "--out", run.folder)
    assert resumed.code == 2 and "fingerprint of my_norm" in resumed.err
    edit(aclbench, "ops.py", "1e-5", "1e-6")
    assert line() != first


def test_sizes_are_found_for_rules_that_tie_them(aclbench):
    write(aclbench, "tied.py", """
        @ab.operator(inputs={"x": "heads n", "k": "groups n", "scale": ""}, outputs={"y": "heads, n // 2", "top": ""},
                     keys={"fn": ["abs", "square"], "flip": False, "step": [2, 3]},
                     require=["heads % groups == 0 and heads > groups", "n % 96 == 0"])
        def tied(x, k, scale, *, fn, flip, heads, groups):
            y = getattr(np, fn)(x[:, ::2] + np.repeat(k, heads // groups, 0)[:, 1::2]) * scale
            return y[::-1] if flip else y, x.max()

        @ab.kernel(tied, accepts={"dtype": "f32"})
        def same(x, k, scale, *, fn, flip, heads, groups):
            return tied(x, k, scale, fn=fn, flip=flip, heads=heads, groups=groups)
        """)
    hunted = aclbench.hunt("--backend", "tied.py", "--cases", 30, "--set", "values=usual")
    assert (hunted.code, hunted.statuses) == (0, {"pass"})
    for key, least in (("heads", 3), ("groups", 2), ("n", 3), ("fn", 2), ("flip", 2), ("step", 2)):
        assert len({case["case"].get(key) for case in hunted.cases}) >= least, key


DEFINITION = """
    @ab.operator(inputs={{"x": "n"}}, outputs={{"y": "n"}}{more})
    def {name}(x):
        {body}

    @ab.kernel({name})
    def kernel(x):
        return np.fft.fft(x.astype(float)).real.astype(x.dtype)
    """


@pytest.mark.parametrize("parts, line, message", [
    ({"body": "return x[1:]"}, 3, "gives y the shape [3], but it is declared as [4]"),
    ({"body": "return x, x"}, 3, "returns 2 results, but its outputs are y"),
    ({"body": "return x / y"}, 5, "NameError"),
    ({"body": "import absent_package"}, 5, "has no module absent_package"),
    ({"body": "while True: pass"}, 5, "was still here after 1 s"),
    ({"body": "return x +"}, 5, "SyntaxError"),
    ({"body": "return np.fft.fft(x).real"}, 5, "numpy.fft.fft"),
    ({"body": "return x * np.random.rand(4)"}, 3, "gives a different y from call to call"),
    ({"body": "return x * (np.random.default_rng().random(4) > 0.1)"}, 3, "gives a different y from call to call"),
    ({"body": "ab.calls = getattr(ab, 'calls', 0) + 1; return x * ab.calls"}, 3, "from call to call"),
    ({"more": ", keys={'count': 3}"}, 3, "count is already a key of every case"),
    ({"more": ", require='m > 1'"}, 3, "'m'"),
    ({"more": ", require='n < 0'"}, 3, "no sizes were found"),
    ({"more": ", make_inputs=lambda rng: {'z': 1}"}, 3, "make_inputs gives 'z'"),
    ({"more": ", make_inputs=lambda rng: {'x': [1, 2]}"}, 3, "make_inputs gives x the shape [2]"),
    ({"name": "softmax"}, 3, "softmax is the name of a built-in operator"),
])
def test_a_mistake_is_reported_at_its_line_and_blamed_on_no_kernel(aclbench, parts, line, message):
    write(aclbench, "mine.py", DEFINITION.format(**{"more": "", "name": "mine", "body": "return x", **parts}))
    run = aclbench.check("--case", "{op: mine.py, n: 4}", "--backend", "mine.py", "--timeout",
                         1 if "still here" in message else 60)
    assert run.code == 2 and f"mine.py:{line}: " in run.err and message in run.err, run.err
    assert "FAIL" not in run.out


def test_a_gate_with_seeded_noise_passes_unless_it_drops_the_element_at_its_threshold(aclbench):
    write(aclbench, "mine.py", """
        from numpy import zeros

        def gate(x, keeps):
            np.random.seed(0)
            z = zeros(x.shape, np.float32)
            z[...] = x * 1.1 + np.random.rand(*x.shape)
            return np.where(keeps(z, np.sort(z)[:, -2:-1]), z, 0)

        @ab.operator(inputs={"x": "rows n"}, outputs={"y": "rows n"})
        def top_two(x):
            return gate(x, np.greater_equal)

        @ab.kernel(top_two)
        def kernel(x):
            return gate(x, np.greater_equal)
        """)
    arguments = "--case", "{op: mine.py, rows: 5, n: 37}", "--backend", "mine.py"
    assert aclbench.check(*arguments).statuses == {"pass"}
    edit(aclbench, "mine.py", "kernel(x):\n    return gate(x, np.greater_equal",
         "kernel(x):\n    return gate(x, np.greater")
    assert aclbench.check(*arguments).statuses == {"fail"}


def test_a_tolerance_gets_past_a_call_without_a_rule(aclbench):
    write(aclbench, "mine.py", DEFINITION.format(more="", name="mine", body="return np.fft.fft(x).real"))
    case = "{op: mine.py, n: 8, tolerance: {abs: 1e-5, rel: 1e-5}}"
    assert aclbench.check("--case", case, "--backend", "mine.py").statuses == {"pass"}
    edit(aclbench, "mine.py", ".real.astype", ".imag.astype")
    assert aclbench.check("--case", case, "--backend", "mine.py").statuses == {"fail"}


def test_a_bound_that_zeros_would_pass_gives_no_pass(aclbench):
    write(aclbench, "mine.py", """
        @ab.operator(inputs={"x": "n"}, outputs={"y": "n"})
        def lost(x):
            return x + 1e9 - 1e9

        @ab.kernel(lost)
        def zeros(x, y):
            y[:] = 0
        """)
    case, = aclbench.check("--case", "{op: mine.py, n: 64}", "--backend", "mine.py").cases
    assert case["status"] == "skipped" and "a pass would prove nothing" in case["detail"]


LIKE_BUILT_IN = {
    "softmax": ("shape: [40, 300]", {"src": "a b"}, "a b", "a: 40, b: 300",
                "(lambda e: e / e.sum(-1, keepdims=True))(np.exp(src - src.max(-1, keepdims=True)))"),
    "matmul": ("m: 40, n: 30, k: 300", {"a": "l m k", "b": "l k n"}, "l m n", "l: 1, m: 40, n: 30, k: 300", "a @ b"),
    "reduce": ("fn: mean, shape: [40, 300], axes: [1]", {"src": "a b"}, "a 1", "a: 40, b: 300",
               "src.mean(-1, keepdims=True)"),
    "activation": ("fn: tanh, shape: [40, 300]", {"src": "a b"}, "a b", "a: 40, b: 300", "np.tanh(src)"),
    "norm": ("fn: rms, shape: [40, 300]", {"src": "a b", "scale": "b"}, "a b", "a: 40, b: 300",
             "src / np.sqrt((src * src).mean(-1, keepdims=True) + 1e-5) * scale"),
}


@pytest.mark.parametrize("op", LIKE_BUILT_IN)
def test_the_bound_is_within_a_factor_of_4_of_a_built_in_one(aclbench, op):
    keys, inputs, output, own_keys, formula = LIKE_BUILT_IN[op]
    sizes = {"1": 1, **{name.strip(): int(size) for name, size in (pair.split(":") for pair in own_keys.split(","))}}
    for seed, (name, shape) in enumerate(inputs.items()):
        values = np.random.default_rng(seed).normal(size=[sizes[axis] for axis in shape.split()])
        np.save(aclbench.folder / f"{name}.npy", values.astype(np.float32))
    write(aclbench, "mine.py", f"""
        @ab.operator(inputs={inputs}, outputs={{"dst": "{output}"}})
        def mine({", ".join(inputs)}):
            return {formula}

        @ab.kernel("{op}")
        @ab.kernel(mine)
        def kernel({", ".join(inputs)}, dst):
            dst[...] = mine({", ".join(inputs)}).reshape(dst.shape)
        """)
    data = "data: {" + ", ".join(f"{name}: {name}.npy" for name in inputs) + "}"
    run = aclbench.check("--case", f"{{op: {op}, {keys}, {data}}}", "--case", f"{{op: mine.py, {own_keys}, {data}}}",
                         "--backend", "mine.py")
    assert run.statuses == {"pass"}, run.out + run.err
    built_in, own = (case["accuracy"]["bound_used"] for case in run.cases)
    assert 1 / 4 < own / built_in < 4


def test_a_plugin_sees_the_name_the_keys_and_the_tensors(aclbench):
    assert aclbench("new", "plugin", "--op", "ops.py:my_norm", "mine").code == 0
    source = next((aclbench.folder / "mine").glob("*.c"))
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", f"-I{BUILD}", source, "-o", "mine.so", "-lm"],
                   cwd=aclbench.folder, check=True)
    case, = aclbench.check("--case", NORM, "--backend", "./mine.so").cases
    assert (case["status"], case["reason"]) == ("fail", "mismatch")  # The starter writes zeros.


PROBLEM = """
    import torch
    import torch.nn as nn

    class Model(nn.Module):
        def __init__(self, channels, kernel_size, padding):
            super().__init__()
            self.conv = nn.Conv1d(channels, 2 * channels, kernel_size, padding=padding)
            self.norm = nn.GroupNorm(2, 2 * channels)

        def forward(self, x, mask, gain):
            return self.norm(self.conv(x * mask)).relu() * gain

    batch_size, channels = 4096, 32 * 32
    shape = (channels, 1 << 20)
    kernel_size = 3
    padding = 1

    def get_inputs():
        return [torch.rand(batch_size, *shape), torch.randint(0, 2, shape).float(), 1.5]

    def get_init_inputs():
        return [channels, kernel_size, padding]
    """


def test_a_kernelbench_problem_is_hunted_from_small_sizes(aclbench, torch_python):
    write(aclbench, "problem.py", PROBLEM)
    write(aclbench, "solution.py", PROBLEM.replace("class Model(", "class ModelNew(").replace(
        "* gain", "* gain * (1.001 if x.shape[-1] > 4 else 1)"))
    hunted = aclbench.hunt("--op", "problem.py", "--backend", "solution.py", "--cases", 12, env=torch_python)
    assert hunted.code == 1 and "pass" in hunted.statuses, hunted.err
    assert "FAIL problem batch_size 1 channels 1 shape1 5 f32" in hunted.out
    stock, empty = aclbench.check("--case", "{op: problem.py, channels: [1024, 0]}", "--backend", "solution.py",
                                  env=torch_python).cases
    assert empty["status"] == "invalid" and "sizes are at least 1" in empty["detail"]
    assert stock["status"] == "skipped" and "--set batch_size=N" in stock["detail"]


def paged_definition(last_key):
    def tensor(dtype, *shape):
        return {"shape": list(shape), "dtype": dtype}

    return {
        "name": "paged", "constraints": ["len_indptr == batch + 1", "entries == kv_indptr[-1].item()"],
        "axes": {**{name: {"type": "var"} for name in ("batch", "pages", "len_indptr", "entries")},
                 "head_dim": {"type": "const", "value": 8}, "both": {"type": "expr", "expression": "2 * head_dim"}},
        "inputs": {"q": tensor("bfloat16", "batch", "head_dim"), "kv_cache": tensor("bfloat16", "pages", "both"),
                   "kv_indptr": tensor("int32", "len_indptr"), "kv_indices": tensor("int32", "entries"),
                   "sm_scale": {"shape": None, "dtype": "float32"}},
        "outputs": {"output": tensor("bfloat16", "batch", "head_dim")},
        "reference": textwrap.dedent(f"""
            import torch
            def run(q, kv_cache, kv_indptr, kv_indices, sm_scale):
                output = torch.zeros_like(q)
                for b in range(len(q)):
                    k, v = kv_cache[kv_indices[kv_indptr[b].item():{last_key}].long()].float().chunk(2, -1)
                    output[b] = (k @ q[b].float() * sm_scale).softmax(0) @ v
                return output
            """)}


def test_a_definition_runs_its_imported_workloads(aclbench, torch_python):
    definition = paged_definition("kv_indptr[b + 1]")
    (aclbench.folder / "definition.json").write_text(json.dumps(definition))
    for name, code in (("right", definition), ("wrong", paged_definition("kv_indptr[b + 1] - 1"))):
        (aclbench.folder / f"{name}.json").write_text(json.dumps({
            "name": name, "definition": "paged", "spec": {"entry_point": "main.py::run"},
            "sources": [{"path": "main.py", "content": code["reference"]}]}))
    header = json.dumps({"offsets": {"dtype": "I32", "shape": [3], "data_offsets": [0, 12]}}).encode()
    (aclbench.folder / "blob.safetensors").write_bytes(struct.pack(f"<Q{len(header)}s3i", len(header), header, 0, 2, 9))
    workloads = [{"uuid": path, "axes": {"batch": 2, "pages": 12, "len_indptr": 3, "entries": 9},
                  "inputs": {"sm_scale": {"type": "scalar", "value": 0.25},
                             "kv_indptr": {"type": "safetensors", "path": path, "tensor_key": "offsets"}}}
                 for path in ("blob.safetensors", "absent.safetensors")]
    lines = [json.dumps(workloads[0]), json.dumps({"workload": workloads[1]})]
    (aclbench.folder / "workload.jsonl").write_text("\n".join(lines))
    imported = aclbench("import", "workload.jsonl", env=torch_python)
    assert "2 of 2 workloads" in imported.err and "sm_scale: 0.25" in imported.out
    assert np.load(aclbench.folder / "paged-data" / "workload-1-kv_indptr.npy").tolist() == [0, 2, 9]
    (aclbench.folder / "sweep.yaml").write_text(imported.out)
    run = aclbench.check("sweep.yaml", "--backend", "right.json", "--backend", "wrong.json", env=torch_python)
    verdicts = sorted((case["backend"], case["status"]) for case in run.cases)
    assert verdicts == [("right", "pass")] * 2 + [("wrong", "fail")] * 2


@pytest.mark.parametrize("rows, place", [(1, [-4, 0]), (1, [-2**63 + 1, 4]), (2**38, [0, 2**40])])
def test_a_tensor_that_lies_outside_its_safetensors_file_is_seeded(aclbench, rows, place):
    tensor = {"shape": ["rows"], "dtype": "float32"}
    (aclbench.folder / "definition.json").write_text(json.dumps({
        "name": "same", "axes": {"rows": {"type": "var"}}, "inputs": {"x": tensor}, "outputs": {"y": tensor},
        "reference": "def run(x): return x"}))
    header = json.dumps({"x": {"dtype": "F32", "data_offsets": place}}).encode()
    (aclbench.folder / "blob").write_bytes(struct.pack(f"<Q{len(header)}sf", len(header), header, 1))
    (aclbench.folder / "workload.jsonl").write_text(json.dumps({
        "axes": {"rows": rows}, "inputs": {"x": {"path": "blob", "tensor_key": "x"}}}))
    imported = aclbench("import", "workload.jsonl")
    assert imported.code == 0 and "Seeded data stands in" in imported.err
