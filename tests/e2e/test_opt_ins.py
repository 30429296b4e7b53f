"""Mixed types, formats, empty tensors and several outputs: their faults are found, and nobody gets them unasked."""

import functools
import math

import numpy
import pytest
import yaml
from conftest import ROOT
from steered import compile_library

BLOCKED_RELU = "{op: activation, fn: relu, shape: [1, 3, 2, 2], format: {src: aBcd4b, dst: aBcd4b}}"
PLAIN_RELU = "{op: activation, fn: relu, shape: [1, 3, 2, 2]}"
TOP_K = "{op: top_k, shape: [4, 20], k: 5, padding: {right: 1}, threads: 2}"
# The constants of plugin.h.
NEW_TYPES = {"bool": 16, "f8e4m3": 17, "f8e5m2": 18, "q4_0": 19, "q8_0": 20}
FLAGS = {"mixed types": 1, "formats": 2, "empty tensors": 4,
         **{f"the type {name}": 1 << number for name, number in NEW_TYPES.items()}}
# For each thing to opt in to, a case that needs it. A block type is always mixed with another.
NEEDS = {
    "mixed types": "{op: matmul, m: 1, n: 1, k: 32, dtype: {b: f16}}",
    "formats": "{op: matmul, m: 1, n: 1, k: 32, format: {a: abC4c}}",
    "empty tensors": "{op: matmul, m: 0, n: 1, k: 32}",
    "the type bool": "{op: permute, shape: [2], perm: [0], dtype: bool}",
    **{f"the type {name}": f"{{op: permute, shape: [2], perm: [0], dtype: {name}}}" for name in ("f8e4m3", "f8e5m2")},
    **{f"the type {name}": f"{{op: matmul, m: 1, n: 1, k: 32, transpose_b: true, dtype: {{b: {name}}}}}"
       for name in ("q4_0", "q8_0")},
}


@functools.cache
def library(folder):
    return compile_library(folder / "libopt_in.so", "-O2", f"-I{ROOT / 'src' / 'include'}",
                           ROOT / "tests" / "fixtures" / "opt_in_plugin.c")


class Plugin:
    """tests/fixtures/opt_in_plugin.c, with the variables that its first comment lists."""

    def __init__(self, aclbench, quirk="", **variables):
        self.aclbench = aclbench
        self.backend = ("--backend", library(aclbench.folder.parent))
        self.env = {"QUIRK": quirk, **{name.upper(): str(value) for name, value in variables.items()}}

    def record_of(self, case, *arguments):
        (record,) = self.aclbench.check(*self.backend, "--case", case, *arguments, env=self.env).cases
        return record

    def hunt(self, op, cases, *arguments):
        return self.aclbench.hunt(*self.backend, "--op", op, "--cases", cases, "--threads", 2, *arguments, env=self.env)

    def smallest_failure(self, op, cases, *arguments):
        hunt = self.hunt(op, cases, *arguments)
        assert hunt.code == 1 and "1 distinct fault" in hunt.out, hunt.out
        return yaml.safe_load((hunt.folder / "found.yaml").read_text())["sweeps"][0]


def dumped(aclbench):
    return {path.stem: numpy.load(path) for path in aclbench.folder.glob("run*/dump/*/*.npy")}


def pictures(record):
    return {picture["tensor"]: picture["rows"] for picture in record["maps"]}


@pytest.mark.parametrize("op, cases, quirk, variables, reached", [
    ("binary", 100, "", {}, "mixed"),
    ("concat", 40, "", {}, "empty"),
    ("activation", 30, "", {}, "formats"),
    ("activation", 30, "", {"zero_tail_lanes": 1}, "formats"),
    ("activation", 30, "", {"format": "aBcd4b"}, "formats"),
    ("top_k", 20, "", {}, "formats"),
    ("top_k", 20, "prefers_last_tie", {}, "formats"),
])
def test_a_correct_twin_passes_a_hunt(aclbench, op, cases, quirk, variables, reached):
    hunt = Plugin(aclbench, quirk, **variables).hunt(op, cases)
    assert (hunt.code, hunt.statuses) == (0, {"pass"}), hunt.out
    assert any(f" {reached} {digit}" in hunt.out for digit in "123456789"), hunt.out


def test_a_hunt_finds_b_read_with_the_type_of_a(aclbench):
    case = Plugin(aclbench, "reads_b_with_a_type").smallest_failure("binary", 100)
    assert case["dtype"] == {"a": "f32", "b": "bf16"} and math.prod(case["shape"]) <= 2


def test_a_hunt_finds_a_division_by_the_width_of_an_empty_input(aclbench):
    assert Plugin(aclbench, "divides_by_width").smallest_failure("concat", 60)["shapes"] == [[0]]


def test_a_hunt_finds_a_written_tail_lane(aclbench):
    case = Plugin(aclbench, "writes_tail").smallest_failure("activation", 30)
    assert list(case["format"]) == ["dst"] and case["shape"] == [1]


@pytest.mark.parametrize("quirk, variables, reason, words, picture", [
    ("writes_tail", {}, "padding_write", "declare the liberty `zero_tail_lanes: true`", "...W...W"),
    ("reads_tail", {}, "padding_read", "declare the liberty `zero_tail_lanes: true`", "XXX-XXX-"),
    ("leaves_tail", {"zero_tail_lanes": 1}, "padding_write", "4 tail lanes of dst are not zero", "...W...W"),
])
def test_a_fault_in_the_tail_lanes_is_named_and_drawn(aclbench, quirk, variables, reason, words, picture):
    record = Plugin(aclbench, quirk, **variables).record_of(BLOCKED_RELU)
    assert (record["status"], record["reason"]) == ("fail", reason)
    assert words in record["detail"] and pictures(record) == {"dst": [picture] * 2}


@pytest.mark.parametrize("quirk", ["writes_tail", "reads_tail"])
def test_zero_tail_lanes_allows_reading_and_clearing_them(aclbench, quirk):
    assert Plugin(aclbench, quirk, zero_tail_lanes=1).record_of(BLOCKED_RELU)["status"] == "pass"


def test_a_format_function_lays_out_the_tensors_for_which_the_case_names_none(aclbench):
    record = Plugin(aclbench, format="aBcd4b").record_of(PLAIN_RELU, "--set", "format={src: aBcd2b}")
    assert record["status"] == "pass"
    assert {name: tensor["format"] for name, tensor in record["tensors"].items()} == {"src": "aBcd2b", "dst": "aBcd4b"}
    assert Plugin(aclbench, "writes_tail", format="aBcd4b").record_of(PLAIN_RELU)["reason"] == "padding_write"


def test_a_dump_has_a_format_in_logical_order_and_its_buffer_as_it_lies(aclbench):
    Plugin(aclbench, "writes_tail").record_of(BLOCKED_RELU, "--dump")
    files = dumped(aclbench)
    assert files["src"].shape == (1, 3, 2, 2)
    assert (files["dst"] == numpy.maximum(files["src"], 0)).all() and (files["dst"] == files["expected"]).all()
    lanes = files["dst_buffer"].reshape(2, 2, 4).transpose(2, 0, 1)
    assert (lanes[:3] == files["dst"][0]).all() and not lanes[3].any()


@pytest.mark.parametrize("quirk, reason, tensor, row", [
    ("repeats_index", "mismatch", "indices", None),
    ("index_of_another_value", "mismatch", "indices", "XXXXX-"),
    ("wrong_values", "mismatch", "values", "XXXXX-"),
    ("leaves_indices", "unwritten", "indices", "XXXXX-"),
    ("writes_indices_padding", "padding_write", "indices", ".....W"),
    ("clears_next_index", "race", "indices", None),
])
def test_a_fault_in_one_of_two_outputs_is_blamed_on_that_one(aclbench, quirk, reason, tensor, row):
    record = Plugin(aclbench, quirk).record_of(TOP_K)
    assert (record["status"], record["reason"], record["tensor"]) == ("fail", reason, tensor)
    assert row is None or pictures(record) == {tensor: [row] * 4}


def test_a_dump_has_both_outputs_with_what_was_expected_of_each(aclbench):
    Plugin(aclbench, "index_of_another_value").record_of(TOP_K, "--dump")
    files = dumped(aclbench)
    assert (numpy.take_along_axis(files["src"], files["expected_indices"].astype(int), 1) == files["values"]).all()
    assert (files["values"] == files["expected_values"]).all()
    assert (files["indices"] == (files["expected_indices"] + 1) % 20).all()


@pytest.mark.parametrize("thing", NEEDS)
def test_a_plugin_is_asked_about_a_thing_only_with_its_flag(aclbench, thing):
    asked = aclbench.folder / "asked"
    record = Plugin(aclbench, capabilities=sum(FLAGS.values()) - FLAGS[thing], asked=asked).record_of(NEEDS[thing])
    assert record["status"] == "unsupported" and f"not opted in to {thing}" in record["detail"]
    assert not asked.exists()
    flags = FLAGS[thing] | (FLAGS["mixed types"] if "_0" in thing else 0)
    Plugin(aclbench, capabilities=flags, asked=asked).record_of(NEEDS[thing])
    assert asked.exists()


@pytest.mark.parametrize("op", ["binary", "concat"])
def test_a_hunt_asks_nothing_new_of_a_plugin_without_flags(aclbench, op):
    asked = aclbench.folder / "asked"
    assert Plugin(aclbench, capabilities=0, asked=asked).hunt(op, 30).code == 0
    for line in asked.read_text().splitlines():
        types, counts, formats = zip(*(tensor.split(",") for tensor in line.split()))
        assert len(set(types)) == 1 and int(types[0]) not in NEW_TYPES.values(), line
        assert "0" not in counts and not any(formats), line


@pytest.mark.parametrize("op", ["matmul", "permute"])
def test_a_manifest_that_claims_everything_by_silence_gets_nothing_new(aclbench, op):
    (aclbench.folder / "idle.cl").write_text("kernel void idle(global uchar* dst) {}\n")
    (aclbench.folder / "idle.yaml").write_text(f"{{op: {op}, source: idle.cl, entry: idle, args: [dst], global: [1]}}")
    things = [thing for thing, case in NEEDS.items() if op in case]
    outcome = aclbench.check("--backend", "idle.yaml", *(word for thing in things for word in ("--case", NEEDS[thing])))
    assert outcome.statuses == {"unsupported"}
    assert sorted(case["detail"] for case in outcome.cases) == sorted(f"it has not opted in to {t}" for t in things)
