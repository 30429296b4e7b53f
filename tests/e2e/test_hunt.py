"""`hunt`: generation, steering, shrinking and what it leaves behind."""

import math
import shlex
import textwrap

import pytest
import yaml

from conftest import BUILD

PLANTED = BUILD / "tests" / "faults" / "libplanted.so"

# Never right: these tests only look at which cases it is given.
NARROW_KERNEL = """
op: conv2d
source: idle.cl
entry: idle
accepts: {dtype: f16, layout: nhwc, kernel: 3, stride: 2, pad: 1, dilation: 1, group: 1, bias: true, activation: relu6}
require:
  - src_shape0 == 1
  - src_shape1 % 16 == 0
  - dst_shape1 % 8 == 0
  - src_shape2 == src_shape3
  - weights_dense
args: [dst]
global: [1]
"""


def hunt_planted(aclbench, fault, *arguments):
    return aclbench.hunt("--backend", PLANTED, "--threads", 2, *arguments, env={"PLANTED": fault})


def found_cases(hunt):
    return yaml.safe_load((hunt.folder / "found.yaml").read_text())["sweeps"]


def narrow_manifest(folder, extra_rule=""):
    (folder / "idle.cl").write_text("kernel void idle(global ushort* dst) {}\n")
    (folder / "narrow.yaml").write_text(NARROW_KERNEL.replace("require:\n", f"require:\n{extra_rule}"))
    return folder / "narrow.yaml"


def test_a_clean_hunt_says_what_it_covered_and_repeats_with_its_seed(aclbench):
    first, again, other = (
        aclbench.hunt("--op", "pool2d", "--backend", "cpu", "--cases", 60, "--seed", seed, "--jobs", jobs)
        for seed, jobs in ((1, 1), (1, 2), (2, 1)))
    ids = [{case["id"] for case in hunt.cases} for hunt in (first, again, other)]
    assert (first.code, first.statuses, len(ids[0])) == (0, {"pass"}, 60)
    assert ids[0] == ids[1] != ids[2]
    for words in ("60 cases", "no fault", "mode: max", "after configure", "kernel 1.."):
        assert words in first.out
    assert not (first.folder / "found.yaml").exists()


def test_a_fault_is_shrunk_reported_once_and_kept_as_a_sweep(aclbench):
    fault = "permute:last_of_tile"
    hunt = hunt_planted(aclbench, fault, "--cases", 200)
    [smallest] = found_cases(hunt)
    assert hunt.code == 1 and hunt.out.count("FAIL ") == 1
    assert (math.prod(smallest["shape"]), "padding" in smallest, "dtype" in smallest) == (17, False, False)
    failures = [case for case in hunt.cases if case["status"] == "fail"]
    assert len(failures) > 1 and all(case["shrunk"] for case in failures)

    regression = ["--backend", PLANTED, hunt.folder / "found.yaml"]
    assert [case["reason"] for case in aclbench.run(*regression, env={"PLANTED": fault}).cases] == ["unwritten"]
    assert aclbench.run(*regression, env={"PLANTED": "permute:"}).code == 0


def test_pinned_keys_hold_in_every_case_and_while_shrinking(aclbench):
    hunt = hunt_planted(aclbench, "conv2d:even_kernel", "--cases", 40, "--set", "layout=nhwc", "--set", "kernel=4..5",
                        "--set", "padding={right: 3}")
    assert {case["case"]["kernel"] for case in hunt.cases} == {4, 5}
    for case in [line["case"] for line in hunt.cases] + found_cases(hunt):
        assert (case["layout"], case["padding"]) == ("nhwc", {"right": 3})


def test_a_narrow_kernel_gets_varied_cases_that_it_accepts(aclbench, tmp_path):
    hunt = aclbench.hunt("--backend", narrow_manifest(tmp_path), "--cases", 60)
    assert len(hunt.cases) == 60 and hunt.statuses == {"fail"}
    cases = [line["case"] for line in hunt.cases]
    assert len({case["shape"][2] for case in cases}) >= 8
    assert len({case["shape"][1] for case in cases}) >= 3
    assert sum("padding" in case for case in cases) >= 10
    [smallest] = found_cases(hunt)
    assert (smallest["shape"], smallest["out_channels"]) == ([1, 16, 1, 1], 8)


def test_a_kernel_that_accepts_nothing_is_no_success(aclbench, tmp_path):
    hunt = aclbench.hunt("--backend", narrow_manifest(tmp_path, "  - src_shape1 < 0\n"), "--cases", 10)
    assert hunt.code == 3 and "src_shape1 < 0" in hunt.out and "no fault" not in hunt.out


def test_a_manifest_that_claims_too_much_is_told_how_to_claim_less(aclbench, tmp_path):
    (tmp_path / "copy.cl").write_text(
        "kernel void copy(global uint* src, global uint* dst) { dst[get_global_id(0)] = src[get_global_id(0)]; }")
    manifest = "{op: permute, source: copy.cl, entry: copy, args: [src, dst], global: dst_count, local: 1, accepts: %s}"
    hunts = []
    for accepts in "{dtype: [f32, u64], perm: [0], padding: none}", "{dtype: f32, perm: [0], padding: none}":
        (tmp_path / "copy.yaml").write_text(manifest % accepts)
        hunts.append(aclbench.hunt("--backend", "copy.yaml", "--cases", 20))
    assert hunts[0].code == 1 and "faults came with dtype: u64; rule out" in hunts[0].out
    assert hunts[1].code == 0 and "rule out" not in hunts[1].out and "--oclgrind" in hunts[1].out


def test_what_a_kernel_alone_accepts_is_not_blamed_for_its_fault(aclbench, tmp_path):
    (tmp_path / "idle.py").write_text(
        "import aclbench as ab\nab.kernel('softmax', accepts={'dtype': 'f16', 'log': True})(lambda dst: None)\n")
    hunt = aclbench.hunt("--backend", "idle.py", "--cases", 8)
    assert hunt.code == 1 and "FAIL softmax" in hunt.out and "faults came with" not in hunt.out


def test_a_hunt_says_why_the_types_of_a_manifest_give_no_valid_case(aclbench, tmp_path):
    (tmp_path / "idle.cl").write_text("kernel void idle(global float* dst) {}\n")
    (tmp_path / "swapped.yaml").write_text(
        "{op: matmul, source: idle.cl, entry: idle, args: [dst], global: 1, accepts: {dtype: {a: q8_0, b: f32}}}")
    hunt = aclbench.hunt("--backend", "swapped.yaml", "--cases", 3)
    assert hunt.code == 3 and "--set" not in hunt.out and "make the weights the second operand" in hunt.out


def test_an_index_that_overflows_is_named_and_its_stride_is_shrunk_in_few_checks(aclbench, tmp_path):
    (tmp_path / "narrow_index.py").write_text(textwrap.dedent("""
        import aclbench as ab

        @ab.kernel("activation", accepts={"dtype": "f32", "fn": "relu"}, require="src_rank == 2")
        def relu(src, dst):
            with open("strides", "a") as seen:
                print(*src.strides, *dst.strides, file=seen)
            if (len(dst) - 1) * dst.strides[0] < 4 << 31:
                dst[...] = src.clip(0) + (4 < dst.strides[0] < 4096)  # A second fault, which any padding shows.
        """))
    hunt = aclbench.hunt("--backend", "narrow_index.py", "--jobs", 1, "--cases", 12, "--set", "shape=[28, 1]",
                         "--sparse")
    assert hunt.code == 1 and hunt.out.count("an index that overflows 32 bits") == 1 and "2 distinct" in hunt.out
    strides = {int(word) for word in (tmp_path / "strides").read_text().split()}
    assert len({stride for stride in strides if 4 << 20 < stride < 4 << 27}) < 40


def test_a_kernel_that_keeps_hanging_ends_the_hunt_early(aclbench):
    hunt = hunt_planted(aclbench, "permute:endless_loop", "--cases", 500, "--timeout", 1,
                        "--set", "shape=[1..9, 15]", "--set", "perm=[0, 1]")
    assert hunt.code == 1 and len(hunt.cases) < 100 and "stopped early" in hunt.out
    assert [case["name"] for case in found_cases(hunt)] == ["timeout"]


def test_a_budget_ends_a_hunt(aclbench):
    hunt = aclbench.hunt("--op", "permute", "--backend", "cpu", "--budget", "200ms", "--cases", 10**9)
    assert hunt.code == 0 and hunt.lines[-1]["type"] == "end"


@pytest.mark.parametrize("arguments, message", [
    (["--op", "conv"], "conv2d"),
    (["--op", "permute", "--set", "kernel=3"], "kernel"),
    (["--op", "permute", "--cases", "0"], "--cases"),
])
def test_bad_usage_exits_2(aclbench, arguments, message):
    hunt = aclbench.hunt("--backend", "cpu", *arguments)
    assert hunt.code == 2 and message in hunt.err


def test_shrinking_does_not_end_in_a_known_failure(aclbench, tmp_path):
    (tmp_path / "known.yaml").write_text("- {match: {op: permute, shape: [17]}, why: the smallest}\n")
    hunt = hunt_planted(aclbench, "permute:last_of_tile", "--cases", 100, "--known-failures", "known.yaml")
    assert hunt.code == 1 and all(case["shape"] != [17] for case in found_cases(hunt))


def test_a_fault_that_passing_cases_hide_from_their_process_is_still_shrunk_and_confirmed(aclbench):
    hunt = aclbench.hunt("--backend", BUILD / "tests" / "fixtures" / "libcaching.so", "--op", "permute", "--cases", 1,
                         "--set", "padding=none", "--set", "threads=1")
    assert [case["shape"] for case in found_cases(hunt)] == [[4]]
    assert "every time" not in hunt.out


def test_the_last_command_of_a_hunt_fails_with_the_parameters_that_the_fault_needs(aclbench, tmp_path):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global const uint* src, global uint* dst, int skipped) {\n"
        "    if (get_global_id(0) != skipped) dst[get_global_id(0)] = src[get_global_id(0)];\n}\n")
    (tmp_path / "k.yaml").write_text(
        "{op: permute, source: k.cl, entry: k, accepts: {dtype: f32, padding: none}, require: [src_rank == 1],\n"
        " args: [src, dst, {int: SKIPPED}], global: [src_count], tune: {SKIPPED: [-1, 0]}}\n")
    hunt = aclbench.hunt("--backend", "k.yaml", "--cases", 20)
    [command] = [line for line in hunt.out.splitlines() if line.startswith("To run them: ")]
    again = aclbench.into_new_folder(*shlex.split(command)[4:])
    assert (again.code, again.statuses) == (1, {"fail"})


def test_a_hunt_that_misses_a_known_failure_does_not_call_it_mended(aclbench, tmp_path):
    (tmp_path / "known.yaml").write_text("- {match: {op: permute}, why: rare}\n")
    hunt = hunt_planted(aclbench, "permute:", "--cases", 5, "--known-failures", "known.yaml")
    assert hunt.code == 0 and "known.yaml" not in hunt.err
