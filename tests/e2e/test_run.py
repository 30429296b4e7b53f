"""`run`: statuses, exit codes and the options that change them."""

import shlex
import subprocess

import numpy
import pytest

from conftest import BUILD, ROOT

PLANTED = BUILD / "tests" / "faults" / "libplanted.so"
TAIL_STORE = {"PLANTED": "permute:tail_into_padding"}
PADDED_TAIL = "{op: permute, shape: [3, 5], perm: [0, 1], padding: {dst: {right: 16}}}"
ROUND = "{op: permute, shape: [4, 16], perm: [1, 0]}"


@pytest.mark.parametrize("backend, dtypes", [
    ("cpu", "u8, s8, qs8, qasymm8, u16, s16, qs16, f16, u32, s32, f32"),
    ("opencl", "u8, f16, f32"),
])
def test_every_permutation_of_rank_3_and_4_passes_with_every_edge_padding(aclbench, backend, dtypes):
    sweep = f"{{op: permute, shape: [[3, 5, 7], [2, 3, 5, 7]], perm: all, dtype: [{dtypes}], padding: [none, edge]}}"
    run = aclbench.check("--backend", backend, "--strict", "--case", sweep)
    assert (run.code, run.statuses) == (0, {"pass"}), run.out
    assert len({tuple(case["case"]["perm"]) for case in run.cases}) == 30


def test_the_smoke_sweep_passes_and_leaves_every_file(aclbench):
    run = aclbench.run(ROOT / "configs" / "smoke.yaml", "--backend", "cpu", "--strict", "--max-time", "2ms")
    assert run.code == 0, run.out
    assert {path.name for path in run.folder.iterdir()} >= {
        "results.jsonl", "results.csv", "summary.md", "junit.xml", "report.html"}


def test_an_invalid_case_has_a_reason_and_fails_only_a_strict_run(aclbench):
    cases = ["--backend", "cpu", "--case", "{op: permute, shape: [2, 3, 4], perm: [0, 0, 1]}"]
    alone = aclbench.check(*cases)
    assert (alone.code, alone.statuses) == (3, {"invalid"})
    assert "repeats axis 0" in alone.cases[0]["detail"]
    assert aclbench.check(*cases, "--case", ROUND).code == 0
    assert aclbench.check(*cases, "--case", ROUND, "--strict").code == 1


@pytest.mark.parametrize("command, code", [
    (["run", "--backend", "cpu", "--baseline", "cpu"], 0), (["run", "--backend", "cpu", "--jobs", 2], 0),
    (["tune", "--backend", "cpu"], 3)], ids=["baseline", "jobs", "tune"])
def test_an_invalid_case_does_not_upset_the_timing_of_others(aclbench, command, code):
    outcome = aclbench(*command, "--max-time", "2ms", "--case",
                       "{op: conv2d, shape: [1, 1, 3, 3], out_channels: 1, kernel: [5, 3, 7]}")
    assert outcome.code == code, outcome.err


def test_expect_status_passes_only_for_that_refusal(aclbench):
    run = aclbench.check("--backend", "cpu", "--case",
                         "{op: permute, shape: [2, 3], perm: [[0, 0], [1, 0]], expect_status: invalid}")
    assert [(case["status"], case.get("reason")) for case in run.cases] == [("pass", None), ("fail", "accepts_invalid")]


def test_a_failure_is_diagnosed_and_its_rerun_line_fails_again(aclbench):
    run = aclbench.check("--backend", PLANTED, "--case", PADDED_TAIL, "--seed", 5, "--dump", env=TAIL_STORE)
    [case] = run.cases
    assert (run.code, case["reason"]) == (1, "padding_write")
    for clause in ("dst's right padding", "all values are right", "passes with padding: none", case["repro"]):
        assert clause in run.out
    again = subprocess.run([*shlex.split(case["repro"]), "--no-time"], cwd=aclbench.folder, env=TAIL_STORE,
                           capture_output=True, text=True)
    assert again.returncode == 1 and "padding_write" in again.stdout
    assert numpy.load(next(run.folder.glob("dump/*/src.npy"))).shape == (3, 5)


def test_a_hang_costs_one_case(aclbench):
    run = aclbench.check("--backend", PLANTED, "--timeout", "1",
                         "--case", "{op: permute, shape: [2, 15], perm: [0, 1]}",
                         "--case", ROUND.replace("[1, 0]", "[0, 1]"), env={"PLANTED": "permute:endless_loop"})
    assert (run.code, [case["status"] for case in run.cases]) == (1, ["timeout", "pass"])


def test_a_crash_costs_one_case_and_names_the_signal_the_tensor_and_the_side(aclbench):
    run = aclbench.check("--backend", PLANTED, "--case", "{op: binary, fn: add, shape: [[2, 13], [2, 16]]}",
                         env={"PLANTED": "binary:read_past_end"})
    crashed, passed = run.cases
    assert (crashed["status"], crashed["reason"], passed["status"]) == ("crash", "out_of_bounds", "pass")
    assert "SIGSEGV in run, in the guard page past the end of" in crashed["detail"]


def test_a_known_failure_does_not_fail_the_run_and_is_reported_once_it_is_mended(aclbench, tmp_path):
    known = tmp_path / "known.yaml"
    known.write_text("- {match: {op: permute, shape: [3, 5]}, why: tail store}\n")
    arguments = ["--backend", PLANTED, "--case", PADDED_TAIL, "--known-failures", known]
    failing = aclbench.check(*arguments, env=TAIL_STORE)
    assert (failing.code, failing.statuses) == (0, {"known_failure"})
    assert "no longer fails" in aclbench.check(*arguments, env={"PLANTED": "permute:"}).err


@pytest.mark.parametrize("narrowing, code", [
    ("reason: [mismatch, padding_write], detail: [nonsense, right padding], when: src_count == 15", 0),
    (f"backend: [cpu, '{PLANTED}']", 0),
    ("backend: [cpu, opencl]", 1),
    ("impl: [one, another]", 1),
    ("reason: [mismatch, crash]", 1),
    ("detail: left padding", 1),
    ("when: dst_dense", 1),
])
def test_a_known_failure_excuses_only_what_all_its_keys_allow(aclbench, tmp_path, narrowing, code):
    known = tmp_path / "known.yaml"
    known.write_text(f"- {{match: {{op: permute}}, {narrowing}}}\n")
    run = aclbench.check("--backend", PLANTED, "--case", PADDED_TAIL, "--known-failures", known, env=TAIL_STORE)
    assert run.code == code, run.out


@pytest.mark.parametrize("slip, code, message", [
    ("when: ! src_dense", 2, "needs YAML quotes"),
    ("when: !src_dense", 2, "put it in quotes"),
    ("detail: ''", 2, "an empty detail fits everything"),
    ("version: ['2.', '']", 2, "an empty version fits everything"),
    ("reason: paddingwrite", 1, "known.yaml:1: a failure fits this entry but for its reason, which is 'padding_write'"),
    ("detail: left padding", 1, "but for its detail, which is '"),
])
def test_a_slip_in_a_known_failure_is_named(aclbench, tmp_path, slip, code, message):
    (tmp_path / "known.yaml").write_text(f"- match: {{op: permute}}\n  {slip}\n")
    run = aclbench.check("--backend", PLANTED, "--case", PADDED_TAIL, "--known-failures", "known.yaml", env=TAIL_STORE)
    assert run.code == code and message in run.err


def test_a_fault_of_the_baseline_alone_is_named_and_can_be_excused(aclbench, tmp_path):
    arguments = ["--backend", "cpu", "--baseline", PLANTED, "--case", PADDED_TAIL, "--max-time", "5ms"]
    run = aclbench.run(*arguments, env=TAIL_STORE)
    assert run.code == 1 and "only the baseline failed" in run.err
    (tmp_path / "known.yaml").write_text(f"- {{match: {{op: permute}}, backend: '{PLANTED}'}}\n")
    assert aclbench.run(*arguments, "--known-failures", "known.yaml", env=TAIL_STORE).code == 0


def test_an_empty_shard_says_so(aclbench):
    runs = [aclbench.check("--backend", "cpu", "--case", ROUND, "--shard", f"{shard}/2") for shard in (1, 2)]
    assert sorted((run.code, "/2 is empty" in run.err) for run in runs) == [(0, False), (3, True)]


def test_jobs_change_no_result(aclbench):
    sweep = "{op: conv2d, shape: [1, 1..6, 7, 9], out_channels: 5, kernel: 3, padding: [none, random]}"
    alone, together = (aclbench.check("--backend", "cpu", "--case", sweep, "--jobs", jobs) for jobs in (1, 3))
    assert len(alone.cases) == 12
    assert {case["id"]: case["accuracy"] for case in alone.cases} == {
        case["id"]: case["accuracy"] for case in together.cases}


def test_impl_all_runs_each_implementation_and_an_unknown_one_is_refused(aclbench):
    case = ["--backend", "cpu", "--case", "{op: conv2d, shape: [1, 8, 8, 8], out_channels: 8, kernel: 3, layout: nhwc}"]
    run = aclbench.check(*case, "--impl", "all")
    impls = [result["impl"] for result in run.cases]
    assert run.statuses == {"pass"} and {"direct", "winograd"} <= set(impls) and len(set(impls)) == len(impls)
    misspelt = aclbench.check(*case, "--impl", "winogrd")
    assert misspelt.code == 2 and "did you mean 'winograd'" in misspelt.err


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_a_case_too_big_for_memory_is_skipped_with_its_size(aclbench, backend):
    run = aclbench.check("--backend", backend, "--case", "{op: permute, shape: [1000000, 1000000], perm: [1, 0]}",
                         "--case", "{op: permute, shape: [2, 3], perm: [1, 0], padding: {bottom: 100000000000}}",
                         "--case", ROUND)
    assert run.code == 0
    assert run.cases[0]["status"] == "skipped" and "iB" in run.cases[0]["detail"]
    assert run.cases[2]["status"] == "pass"


def test_a_long_sum_of_equal_terms_is_no_false_alarm(aclbench):
    run = aclbench.check("--backend", "cpu", "--case", "{op: softmax, shape: [3405, 16], axis: 0}")
    assert run.statuses == {"pass"}


def test_rounding_twice_under_a_power_of_two_is_no_false_alarm(aclbench):
    case = ("{op: matmul, m: 24, n: 97, k: 1, batch: 4, bias: true, dtype: qasymm8_signed, quant: {"
            "b: {scale: 0.035988722, zero_point: 127}, dst: {scale: 0.0031600264, zero_point: 127}}}")
    run = aclbench.check("--backend", PLANTED, "--case", case, env={"PLANTED": "matmul:rounded_twice"})
    assert run.statuses == {"pass"}
