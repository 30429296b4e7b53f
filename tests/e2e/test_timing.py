"""Timing, as `run` does it. Times are only held to bounds that no busy machine can break."""

import json
import shlex
import statistics

import pytest

from paced import manifest, plugin, transposing

QUICK = ("--max-time", "10ms", "--threads", 1)


def test_a_pass_gets_every_figure(aclbench):
    run = aclbench.run("--case", "{op: matmul, m: 8, n: 16, k: 32}", "--backend", "cpu", *QUICK)
    time = run.cases[0]["time"]
    assert run.code == 0
    assert 0 < time["min_ns"] <= time["ci_low_ns"] <= time["median_ns"] <= time["ci_high_ns"]
    assert time["median_ns"] == pytest.approx(statistics.median(time["samples_ns"]), rel=1e-3)
    assert time["gflops"] == pytest.approx(2 * 8 * 16 * 32 / time["median_ns"], rel=1e-3)
    assert time["gbps"] == pytest.approx(4 * (8 * 32 + 32 * 16 + 8 * 16) / time["median_ns"], rel=1e-3)
    limits = time["gflops"] / time["peak_gflops"], time["gbps"] / time["peak_gbps"]
    assert time["roofline"] == pytest.approx(max(limits), rel=1e-3)
    assert time["compute_probe_ns"] > 0 and time["memory_probe_ns"] > 0
    assert {"cpu", "cores", "load", "emulated"} <= set(run.lines[0]["machine"])


def test_only_what_should_be_timed_is(aclbench):
    untimed = aclbench.run(*transposing(more=", time: false"), *transposing("[3, 3]"), "--backend", "cpu", *QUICK)
    assert ["time" in case for case in untimed.cases] == [False, True]
    assert "time" not in aclbench.check(*transposing(), "--backend", "cpu").cases[0]


def test_set_up_is_reported_apart(aclbench, tmp_path):
    kernel = plugin(tmp_path, SPIN_NS=20_000, FIRST_NS=50_000_000)
    time = aclbench.run(*transposing(), "--backend", kernel, *QUICK).cases[0]["time"]
    assert time["configure_ns"] >= 50e6 and time["first_run_ns"] >= 50e6
    assert 20e3 <= time["min_ns"] < 25e6


@pytest.mark.parametrize("fault, status, reason", [
    ("IDLE", "fail", "stale_state"), ("WRONG", "fail", "stale_state"), ("OVERRUN", "fail", "padding_write"),
    ("OVERRUN_ONCE", "fail", "padding_write"), ("REFUSE", "fail", "error"), ("CRASH", "crash", None),
    ("HANG", "timeout", None)])
def test_a_fault_that_shows_only_in_timed_runs_is_caught(aclbench, tmp_path, fault, status, reason):
    arguments = (*transposing(more=", padding: {right: 1}"), "--backend", plugin(tmp_path, FAULT=fault, AFTER=12))
    assert aclbench.check(*arguments).code == 0
    run = aclbench.run(*arguments, *QUICK, *(("--timeout", 0.3) if fault == "HANG" else ()))
    case = run.cases[0]
    assert (run.code, case["status"], case.get("reason")) == (1, status, reason)
    assert "timed" in case["detail"] and "time" not in case


def test_a_rival_and_later_cases_outlive_a_crash_in_timing(aclbench, tmp_path):
    run = aclbench.run(*transposing("[4, 6..7]"), "--backend", "cpu", "--baseline",
                       plugin(tmp_path, FAULT="CRASH", AFTER=12), "--threshold", "5%", *QUICK)
    assert [case["status"] for case in run.cases] == ["pass", "crash"] * 2
    assert all("versus" not in case["time"] for case in run.cases[::2])
    assert "nothing was timed against the baseline" in run.err


@pytest.mark.parametrize("backend", ["cpu", "opencl:0"])
def test_a_kernel_in_place_gets_its_input_back_for_each_call(aclbench, backend):
    run = aclbench.run("--case", "{op: activation, fn: sigmoid, shape: [1001], in_place: true}", "--backend", backend,
                       *QUICK)
    assert run.code == 0 and len(run.cases[0]["time"]["samples_ns"]) >= 3


def test_a_cold_cache_is_slower_than_a_warm_one(aclbench):
    copy = ("--case", "{op: permute, shape: [4096], perm: [0]}", "--backend", "cpu", *QUICK)
    runs = {cache: aclbench.run(*copy, "--cache", cache) for cache in ("warm", "cold")}
    assert runs["cold"].lines[0]["cache"] == "cold"
    assert runs["cold"].cases[0]["time"]["min_ns"] > 2 * runs["warm"].cases[0]["time"]["min_ns"]


def test_only_a_threshold_makes_a_slowdown_fail(aclbench, tmp_path):
    quick, slow = plugin(tmp_path, "quick", SPIN_NS=20_000), plugin(tmp_path, "slow", SPIN_NS=60_000)
    shown = aclbench.run(*transposing(), "--backend", slow, "--baseline", quick, *QUICK)
    versus = shown.cases[0]["time"]["versus"]
    assert shown.code == 0 and versus["baseline"] == "paced #2" and not versus["regression"]
    assert versus["ci_low"] <= versus["ratio"] <= versus["ci_high"]

    gate = ("--threshold", "50%", "--max-time", "30ms")
    failed = aclbench.run(*transposing(), "--backend", slow, "--baseline", quick, *gate)
    assert failed.code == 1 and failed.cases[0]["time"]["versus"]["regression"] and "SLOWER" in failed.out
    assert aclbench(*shlex.split(failed.cases[0]["repro"])[1:], "--max-time", "30ms").code == 1
    assert aclbench.run(*transposing(), "--backend", quick, "--baseline", slow, *gate).code == 0


def test_the_only_backend_is_timed_against_itself(aclbench, tmp_path):
    kernel = manifest(tmp_path, "{MODE: [1]}", "1")
    run = aclbench.run(*transposing(), "--backend", kernel, "--baseline", kernel, *QUICK)
    assert [case["backend"] for case in run.cases] == ["paced", "paced #2"]
    assert ["versus" in case["time"] for case in run.cases] == [True, False]


def test_a_baseline_among_the_backends_runs_once_and_implementations_meet_the_default(aclbench, tmp_path):
    run = aclbench.run(*transposing(), "--backend", "cpu", "--backend", plugin(tmp_path), "--baseline", "cpu", *QUICK)
    assert [case["backend"] for case in run.cases] == ["cpu", "paced"]
    every = aclbench.run(*transposing(), "--backend", "cpu", "--baseline", "cpu", "--impl", "all", *QUICK)
    assert [case["impl"] for case in every.cases if "versus" not in case["time"]] == [run.cases[0]["impl"]]


def test_a_resumed_gate_times_the_baseline_again_without_recording_it_twice(aclbench, tmp_path):
    arguments = (*transposing(), "--backend", "cpu", "--backend", plugin(tmp_path, SPIN_NS=100_000),
                 "--baseline", "cpu", "--threshold", "5%", *QUICK)
    run = aclbench.run(*arguments)
    (run.folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in run.lines[:2]))
    assert aclbench("run", *arguments, "--out", run.folder, "--resume").code == 1
    assert [case["backend"] for case in run.cases] == ["cpu", "paced"]


@pytest.mark.parametrize("arguments, code, message", [
    (("--threshold", "5%"), 2, "needs --baseline"),
    (("--baseline", "cpu", "--no-time"), 2, "compares times"),
    (("--baseline", "cpux"), 2, "cpux"),
    (("--cache", "hot"), 2, "hot"),
    (("--baseline", "opencl:99"), 3, "cannot be used"),
    (("--baseline", "cpu", "--threshold", "5%", "--set", "time=false"), 3, "nothing was timed")])
def test_a_gate_that_cannot_judge_does_not_pass(aclbench, arguments, code, message):
    run = aclbench.run(*transposing(), "--backend", "cpu", *arguments)
    assert run.code == code and message in run.err


def stretches(journal):
    """Each run of one process's calls that no other's interrupts: their number, first start and last end."""
    found = []
    for start, end, process in sorted(tuple(map(int, line.split())) for line in journal.read_text().splitlines()):
        if not found or found[-1]["process"] != process:
            found.append({"process": process, "calls": 0, "start": start, "end": end})
        found[-1].update(calls=found[-1]["calls"] + 1, end=max(end, found[-1]["end"]))
    return found


def test_timing_has_the_machine_alone_under_jobs(aclbench, tmp_path):
    journal = tmp_path / "journal"
    kernel = plugin(tmp_path, SPIN_NS=500_000, JOURNAL=json.dumps(str(journal)))
    run = aclbench.run(*transposing("[4, 2..7]"), "--backend", kernel, "--jobs", 3, "--max-time", "60ms",
                       "--threads", 1)
    # Each case's samples come in one piece.
    samples = sorted(len(case["time"]["samples_ns"]) for case in run.cases)
    pieces = sorted(piece["calls"] for piece in stretches(journal))
    assert sum(pieces[-len(samples):]) >= sum(samples) and len({piece["process"] for piece in stretches(journal)}) > 1
    assert len(pieces) <= 6 * len(samples)


def test_a_rival_waits_for_spinning_threads(aclbench, tmp_path):
    journal = tmp_path / "journal"
    kernel = plugin(tmp_path, BUSY_NS=3_000_000, SPIN_NS=100_000, JOURNAL=json.dumps(str(journal)))
    assert aclbench.run(*transposing(), "--backend", kernel, "--baseline", kernel, *QUICK).code == 0
    pieces = stretches(journal)
    assert len(pieces) > 4 and all(first["end"] <= second["start"] for first, second in zip(pieces, pieces[1:]))


def test_doubtful_conditions_are_recorded_and_shown(aclbench):
    run = aclbench.run(*transposing(), "--backend", "cpu", "--threads", 1024, "--max-time", "1ms",
                       "--set", "time=false", env={"ACLBENCH_WORKER_LAUNCHER": "env"})
    warnings = " ".join(run.lines[0]["warnings"])
    assert "1024 threads share" in warnings and "under 'env'" in warnings and "1024 threads share" in run.out


def test_variables_meant_for_google_benchmark_change_nothing(aclbench):
    run = aclbench.run(*transposing(), "--backend", "cpu", *QUICK,
                       env={"BENCHMARK_FILTER": "none", "BENCHMARK_LIST_TESTS": "1", "BENCHMARK_OUT": "stray.json"})
    assert run.cases[0]["time"]["median_ns"] > 0 and not (aclbench.folder / "stray.json").exists()
