"""The kernels in examples/ pass as they are, and fail once a fault is planted in a copy.

The tutorial's faulty ReLU is the exception, and test_guides.py runs it.
"""

import shutil

import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples"
MANIFESTS = sorted(str(path.relative_to(EXAMPLES)) for path in EXAMPLES.glob("*/*.yaml")
                   if path.name not in ("sweep.yaml", "relu.yaml") and "language: cuda" not in path.read_text())
LONG_PRODUCT = "{op: matmul, m: 2, n: 16, k: 4096, transpose_b: true, dtype: {b: q4_0}}"
# These keep the hunts short.
PINS = {"acl-add": [], "ggml-q4_0": ["--set", "m=1..4", "--set", "n=1..20", "--set", "batch=1..2"], "mnn-pool": []}


def edited(aclbench, manifest, name, old, new):
    """The manifest in a copy of its folder, with one piece of text replaced in the file `name`."""
    folder = shutil.copytree((EXAMPLES / manifest).parent, aclbench.folder / "copy")
    text = (folder / name).read_text()
    assert text.count(old) == 1
    (folder / name).write_text(text.replace(old, new))
    return folder / (EXAMPLES / manifest).name


def sweep(aclbench, manifest, *arguments):
    return aclbench.check(manifest.parent / "sweep.yaml", "--backend", manifest, "--strict", *arguments)


def reasons(outcome):
    return {case["reason"] for case in outcome.cases if case["status"] != "pass"}


@pytest.mark.parametrize("name", MANIFESTS)
def test_an_example_passes_its_sweep_and_a_hunt(aclbench, name):
    manifest = EXAMPLES / name
    swept = sweep(aclbench, manifest)
    assert (swept.code, swept.statuses) == (0, {"pass"}), swept.out + swept.err
    hunted = aclbench.hunt("--backend", manifest, "--cases", 12, *PINS[manifest.parent.name])
    assert (hunted.code, hunted.statuses) == (0, {"pass"}), hunted.out + hunted.err


def test_a_hunt_grows_only_the_axis_that_must_hold_whole_blocks(aclbench):
    hunted = aclbench.hunt("--backend", EXAMPLES / "ggml-q4_0/kernel.yaml", "--cases", 20)
    cases = [record["case"] for record in hunted.cases]
    assert hunted.code == 0 and not any(case["m"] == case["k"] == case.get("batch") == 32 for case in cases)


def test_a_hunt_keeps_to_the_time_of_padding_that_a_manifest_accepts(aclbench):
    manifest = edited(aclbench, "acl-add/kernel.yaml", "kernel.yaml", "accepts: {",
                      "accepts: {padding_applied: before_configure, ")
    assert aclbench.hunt("--backend", manifest, "--cases", 20).statuses == {"pass"}


def test_a_block_type_for_all_tensors_is_refused_with_the_way_to_write_it(aclbench):
    manifest = edited(aclbench, "ggml-q4_0/kernel.yaml", "kernel.yaml", "dtype: {a: f32, b: q4_0}", "dtype: q4_0")
    outcome = aclbench.check("--backend", manifest, "--case", LONG_PRODUCT)
    assert outcome.code == 2 and "as in {b: q4_0}" in outcome.err


@pytest.mark.parametrize("name, old, new, reason", [
    ("acl-add/kernel.yaml", "name##_offset_first_element_in_bytes + x", "x", "unwritten"),
    ("ggml-q4_0/kernel.yaml", "* y[j + QK / 2]", "* y[j]", "mismatch"),
    ("ggml-q4_0/quantizing.yaml", "(src1 + offset1 + i1 * nb11 + i2 * nb12) + i0 * QK",
     "(src1 + offset1 + i1 * nb11 + i2 * nb12)", "mismatch"),
    ("mnn-pool/kernel.yaml", "input_shape.x + y) * input_shape.y", "input_shape.x + y) * input_shape.x", "mismatch"),
], ids=["offset ignored", "wrong half of a block", "one block quantized", "height for width"])
def test_a_planted_fault_fails_the_sweep(aclbench, name, old, new, reason):
    outcome = sweep(aclbench, edited(aclbench, name, "kernel.cl", old, new), "--filter", "edges", "--shard", "2/5")
    assert outcome.code == 1 and reason in reasons(outcome), outcome.out + outcome.err


@pytest.mark.parametrize("name, liberty", [
    ("acl-add/kernel.yaml", "padding_write: true"),
    ("ggml-q4_0/quantizing.yaml", "input_rounding: q8_0"),
    ("mnn-pool/kernel.yaml", "zero_tail_lanes: true"),
])
def test_without_its_liberty_an_example_fails_and_is_told_which_to_declare(aclbench, name, liberty):
    manifest = edited(aclbench, name, name.split("/")[1], f"allow: {{{liberty}}}", "")
    outcome = sweep(aclbench, manifest, "--shard", "1/8")
    failures = [case for case in outcome.cases if case["status"] == "fail"]
    assert outcome.code == 1 and failures
    assert all(f"`{liberty}`" in case["detail"] for case in failures), outcome.out


def test_input_rounding_does_not_excuse_one_dropped_term_of_a_long_sum(aclbench):
    term = "dot += ((x[block].qs[j] & 15) - 8) * y[block].qs[j];"
    manifest = edited(aclbench, "ggml-q4_0/quantizing.yaml", "kernel.cl", term, f"if (block != 1 || j != 3) {term}")
    outcome = aclbench.check("--backend", manifest, "--case", LONG_PRODUCT)
    assert outcome.code == 1 and reasons(outcome) == {"mismatch"}, outcome.out
