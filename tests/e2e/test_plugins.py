"""Plugins that are old, broken or badly behaved, and the CPU backend as one."""

import json
import re

import pytest
from conftest import BUILD, ROOT
from steered import compile_library

FIXTURES = BUILD / "tests" / "fixtures"
THREE_VECTORS = ("--case", "{op: permute, shape: [2..4], perm: [0]}")


def check_unruly(aclbench, behaviour, *options):
    return aclbench.check("--backend", FIXTURES / "libunruly.so", *THREE_VECTORS, *options, env={"UNRULY": behaviour})


def test_a_plugin_built_against_version_1_still_works(aclbench):
    outcome = aclbench.check("--strict", "--backend", FIXTURES / "libevery_step.so", "--case",
                             "{op: binary, fn: add, shape: [[5, 3], [5, 9]], padding: [none, random], threads: 2,"
                             " padding_applied: [before_configure, after_configure]}")
    assert outcome.code == 0, outcome.out
    assert {(case["backend"], case["case"]["shape"][1], case["impl"]) for case in outcome.cases} == {
        ("every-step", 3, "narrow"), ("every-step", 9, "wide")}
    assert outcome.cases[0]["tensors"]["dst"]["strides"] == [4, 1]


def test_the_librarys_version_is_listed_recorded_and_compared(aclbench):
    backend = ["--backend", BUILD / "modules" / "libaclbench-cpu-plugin.so"]
    version = aclbench("--version").out.split()[1]
    assert f"library {version})" in aclbench("backends", *backend).out
    assert json.loads(aclbench("backends", "--json", *backend).out)[0]["library_version"] == version
    run = aclbench.run(*backend, *THREE_VECTORS, "--max-time", "2ms")
    assert run.lines[0]["devices"][0]["library_version"] == version
    older = (run.folder / "results.jsonl").read_text().replace(f'y_version":"{version}"', 'y_version":"0.0"')
    (aclbench.folder / "older.jsonl").write_text(older)
    assert f"differ in library: 0.0 in the base, {version}" in aclbench("compare", "older.jsonl", run.folder).out


@pytest.mark.parametrize("behaviour, message", [
    ("future_version", "built for version 2 of the plugin interface"),
    ("no_version", "gives no version"),
    ("no_size", "sizeof(aclbench_plugin)"),
    ("no_run", "has no `run` function"),
    ("no_table", "returned null"),
    ("aclbench_get_plugin:throws", "aclbench_get_plugin threw"),
    ("aclbench_get_plugin:aborts", "SIGABRT"),
    ("supported:refuses", "not today"),
    ("supported:throws", "supported threw"),
    ("supported:exits", "exit"),
])
def test_an_unusable_plugin_is_refused_and_never_set_up(aclbench, behaviour, message):
    outcome = check_unruly(aclbench, behaviour)
    assert outcome.code == 3
    assert message in outcome.err
    assert "was called" not in outcome.err


def test_a_plugin_whose_set_up_fails_is_not_released(aclbench):
    outcome = check_unruly(aclbench, "set_up:refuses")
    assert outcome.code == 3
    assert "set_up failed: not today" in outcome.err and "release was called" not in outcome.err


def test_a_file_that_is_no_plugin_is_refused(aclbench, tmp_path):
    outcome = aclbench.check("--backend", FIXTURES / "libno_entry_point.so", *THREE_VECTORS)
    assert outcome.code == 3 and "does not export aclbench_get_plugin" in outcome.err
    (tmp_path / "libtext.so").write_text("not a library")
    outcome = aclbench.check("--backend", "libtext.so", *THREE_VECTORS)
    assert outcome.code == 3 and "cannot load the plugin" in outcome.err
    (tmp_path / "plugin.c").touch()
    outcome = aclbench.check("--backend", "plugin.c", *THREE_VECTORS)
    assert outcome.code == 2 and "give the .so file" in outcome.err
    outcome = aclbench.check("--backend", "./libabsent.so", *THREE_VECTORS)
    assert outcome.code == 2 and "no such" in outcome.err


@pytest.mark.parametrize("behaviour, status, words", [
    ("validate:refuses", "unsupported", "not today"),
    ("validate:throws", "fail", "validate threw"),
    ("validate:exits", "crash", "exit"),
    ("configure:refuses", "fail", "not today"),
    ("configure:throws", "fail", "configure threw"),
    ("empty_grid", "fail", "at least one cell"),
    ("prepare:throws", "fail", "prepare threw"),
    ("run:refuses", "fail", "not today"),
    ("run:throws", "fail", "run threw"),
    ("run:exits", "crash", "exit"),
    ("run:aborts", "crash", "SIGABRT"),
    ("run:is_killed", "crash", "SIGKILL in run; usually the system sends this because memory has run out"),
    ("run:hangs", "timeout", "did not return"),
    ("run:stops", "timeout", "did not return"),
    ("run:closes_all", "crash", "closed file descriptor"),
    ("run:writes_to_all", "crash", "wrote to file descriptor"),
    ("run:writes_to_all,run:hangs", "timeout", "run did not return"),
    ("destroy:aborts", "crash", "SIGABRT in destroy"),
    ("destroy:hangs", "timeout", "destroy did not return"),
])
def test_misbehaviour_costs_only_its_own_case(aclbench, behaviour, status, words):
    outcome = check_unruly(aclbench, behaviour, *(("--timeout", "1") if status == "timeout" else ()))
    assert [case["status"] for case in outcome.cases] == ["pass", status, "pass"]
    assert words in outcome.cases[1]["detail"]
    assert outcome.lines[-1]["type"] == "end"
    assert outcome.code == (0 if status == "unsupported" else 1)


def test_what_a_plugin_prints_stays_out_of_the_tables_and_results(aclbench):
    outcome = check_unruly(aclbench, "prints")
    assert outcome.code == 0 and outcome.statuses == {"pass"}
    assert "chatter\"} in run" in outcome.err and "release was called" in outcome.err
    assert "chatter" not in outcome.out + (outcome.folder / "results.jsonl").read_text()


@pytest.mark.parametrize("behaviour", ["release:throws", "run:reads_input", "run:writes_to_some"])
def test_misbehaviour_outside_the_cases_spoils_none(aclbench, behaviour):
    outcome = check_unruly(aclbench, behaviour)
    assert outcome.code == 0 and len(outcome.cases) == 3 and outcome.statuses == {"pass"}


@pytest.mark.parametrize("behaviour, status, words", [
    ("release:aborts", "crash", "SIGABRT in release"),
    ("release:exits", "crash", "exited with status 0 in release"),
    ("release:hangs", "timeout", "release did not return"),
])
def test_a_fault_in_release_fails_a_case(aclbench, behaviour, status, words):
    outcome = aclbench.check("--backend", FIXTURES / "libunruly.so", "--case", "{op: permute, shape: [2], perm: [0]}",
                             *(("--timeout", "1") if status == "timeout" else ()), env={"UNRULY": behaviour})
    assert (outcome.code, outcome.statuses) == (1, {status}) and words in outcome.cases[0]["detail"]


def test_a_fault_in_release_that_only_a_later_case_causes_is_no_ok(aclbench):
    outcome = check_unruly(aclbench, "release_after_three:aborts")
    assert outcome.code != 0 and "SIGABRT in release" in outcome.err and "OK" not in outcome.out
    assert len(outcome.cases) == 3


def ask(aclbench, behaviour, name, case="{op: permute, shape: [3], perm: [0]}"):
    return aclbench.check("--backend", FIXTURES / "libunruly.so", "--case", case,
                          env={"UNRULY": behaviour, "ASK": name}).cases[0]


@pytest.mark.parametrize("step", ["validate", "configure", "run"])
def test_a_parameter_that_no_operator_has_fails_the_case(aclbench, step):
    case = ask(aclbench, f"{step}:asks_int", "prem0")
    assert (case["status"], case["reason"]) == ("fail", "error")
    assert "'prem0', which permute does not have (did you mean 'perm0'?)" in case["detail"]
    assert "perm4, perm5" in case["detail"]


@pytest.mark.parametrize("reader, name, words", [
    ("int", "alpha", "read it with aclbench_real"),
    ("real", "fn", "read it with aclbench_text"),
    ("text", "alpha", "as text, but it is a real number"),
])
def test_a_parameter_that_is_read_as_another_kind_fails_the_case(aclbench, reader, name, words):
    case = ask(aclbench, f"run:asks_{reader}", name, "{op: activation, fn: leaky_relu, shape: [3]}")
    assert case["reason"] == "error" and words in case["detail"]


def test_a_crash_names_the_parameter_that_was_misread_before_it(aclbench):
    case = ask(aclbench, "run:asks_int,run:aborts", "strid")
    assert case["status"] == "crash" and "SIGABRT in run" in case["detail"] and "'strid'" in case["detail"]


@pytest.mark.parametrize("behaviour, name, is_noted", [
    ("run:probes", "anything", False),
    ("run:asks_real", "perm0", False),
    ("run:asks_int", "perm7", False),
    ("run:asks_int", "has_bias", True),
    ("validate:asks_text", "fn", True),
])
def test_a_plugin_may_probe_and_may_read_another_operators_parameter(aclbench, behaviour, name, is_noted):
    case = ask(aclbench, behaviour, name)
    assert case["status"] == "pass" and (name in case.get("detail", "")) == is_noted


def test_a_hunt_finds_out_which_operators_a_plugin_has(aclbench):
    assert aclbench("new", "plugin", "--op", "permute", "mine").code == 0
    library = compile_library(aclbench.folder / "libmine.so", f"-I{ROOT / 'src' / 'include'}",
                              aclbench.folder / "mine" / "plugin.c")
    hunted = aclbench.hunt("--backend", library, "--cases", 10)
    assert hunted.code == 0 and {case["case"]["op"] for case in hunted.cases} == {"permute"}
    assert re.search(r"accepted no case of conv2d, matmul, .*: takes only permute", hunted.out), hunted.out
    assert "nothing checked" not in hunted.out


def test_the_cpu_backend_as_a_plugin_answers_as_the_built_in_one(aclbench):
    def answers(outcome):
        assert outcome.code == 0, outcome.out + outcome.err
        return {case["id"]: (case["impl"], case["status"], case.get("accuracy")) for case in outcome.cases}

    hunted = aclbench.hunt("--backend", BUILD / "modules" / "libaclbench-cpu-plugin.so", "--cases", 12, "--jobs", 1)
    assert {case["case"]["op"] for case in hunted.cases} == set(hunted.lines[0]["defaults"])
    (aclbench.folder / "hunted.yaml").write_text(json.dumps({"sweeps": [case["case"] for case in hunted.cases]}))
    assert answers(aclbench.check("hunted.yaml", "--backend", "cpu")) == answers(hunted)
