"""Kernels that cheat the clock fail, and honest ones that resemble them pass."""

import os

import pytest

from paced import plugin

IN_PLACE = ", in_place: true"
CONSTANT = ", fill: {src: {constant: 1}}"
ZEROS = ", fill: {src: {constant: 0}}"
NARROW = ", fill: {src: {range: [1000, 1000.1]}}"

OLD_ANSWER = "left the old answer"
REUSED = "reuses earlier work"
WRONG = "wrong on"
LATE = "after the clock had stopped"


def relu(more="", count=1024):
    return "--case", f"{{op: activation, fn: relu, shape: [{count}]{more}}}", "--threads", 1


def on_host(folder, trick, **macros):
    return plugin(folder, source="cheat.c", flags=["-O1"], TRICK=trick, **macros)


def on_opencl(folder, trick):
    return f"{plugin(folder, source='queues.c', flags=['-lOpenCL'], TRICK=trick)}:0"


def assert_caught(run, *phrases, reasons=("stale_state", "race")):
    case, = run.cases
    assert (run.code, case["status"]) == (1, "fail") and "time" not in case
    assert case["reason"] in reasons and case["detail"].startswith("passes the check")
    assert any(phrase in case["detail"] for phrase in phrases), case["detail"]


def assert_timed(run):
    assert run.code == 0 and all(case["time"]["median_ns"] > 0 for case in run.cases), run.out


@pytest.mark.parametrize("cache", ["warm", "cold"])
@pytest.mark.parametrize("trick, phrase", [
    ("BY_POINTER", OLD_ANSWER), ("BY_SAMPLE", OLD_ANSWER), ("INTACT", OLD_ANSWER), ("BY_CONTENT", REUSED),
    ("BY_ROW", REUSED), ("PREPARED", REUSED), ("ONE_QUARTER", WRONG), ("OTHER_THREAD", LATE), ("LATE_TAIL", LATE)])
def test_a_cheat_fails(aclbench, tmp_path, trick, phrase, cache):
    run = aclbench.run(*relu(), "--backend", on_host(tmp_path, trick), "--cache", cache)
    assert_caught(run, phrase, reasons=["race" if phrase == LATE else "stale_state"])


@pytest.mark.parametrize("trick, when, cache", [
    *((trick, "BACK_TO_BACK", "warm") for trick in ("IDLE", "BY_POINTER", "BY_SAMPLE", "BY_CONTENT", "OTHER_THREAD")),
    ("BY_POINTER", "AFTER_A_PAUSE", "cold"), ("IDLE", "MOSTLY", "warm"), ("BY_POINTER", "MOSTLY", "warm"),
    ("IDLE", "FOR_A_WHILE", "warm")])
def test_a_cheat_that_picks_its_calls_fails(aclbench, tmp_path, trick, when, cache):
    run = aclbench.run(*relu(), "--backend", on_host(tmp_path, trick, WHEN=when), "--cache", cache)
    assert_caught(run, OLD_ANSWER, REUSED, WRONG, LATE)


def test_a_cheat_that_never_notices_a_few_changed_elements_is_held_to_the_reference(aclbench, tmp_path):
    kernel = on_host(tmp_path, "BY_SAMPLE", AFTER=0, ENTRIES=1)
    assert_caught(aclbench.run(*relu(count=1 << 18), "--backend", kernel), OLD_ANSWER)


def test_a_cheat_that_stops_for_a_while_on_new_values_fails_or_gets_its_true_time(aclbench, tmp_path):
    run = aclbench.run(*relu(count=256), "--backend", on_host(tmp_path, "BY_CONTENT_WARILY"))
    if run.code == 0:
        assert run.cases[0]["time"]["median_ns"] > 256 * 50
    else:
        assert_caught(run, REUSED)


@pytest.mark.parametrize("more", [IN_PLACE, CONSTANT, ZEROS])
@pytest.mark.parametrize("trick, phrase", [("BY_POINTER", OLD_ANSWER), ("BY_CONTENT", REUSED), ("OTHER_THREAD", LATE)])
def test_a_cheat_fails_in_place_and_on_given_data(aclbench, tmp_path, trick, phrase, more):
    assert_caught(aclbench.run(*relu(more), "--backend", on_host(tmp_path, trick)), phrase)


@pytest.mark.parametrize("trick, more", [
    ("NONE", ""), ("NONE", IN_PLACE), ("JOINED_THREAD", ""), ("JOINED_THREAD", IN_PLACE), ("QUICK_ON_ZEROS", ZEROS),
    ("BRANCHES", ""), ("BRANCHES", CONSTANT), ("BRANCHES", NARROW)])
def test_an_honest_kernel_is_timed(aclbench, tmp_path, trick, more):
    assert_timed(aclbench.run(*relu(more), "--backend", on_host(tmp_path, trick), "--max-time", "50ms"))


@pytest.mark.parametrize("trick, cache, phrases", [
    ("UNJOINED", "warm", [LATE]), ("UNJOINED", "cold", [LATE]), ("MERGED", "warm", [OLD_ANSWER, WRONG]),
    ("COPIED", "warm", [OLD_ANSWER]), ("COPIED", "cold", [OLD_ANSWER])])
def test_a_cheat_on_opencl_fails(aclbench, tmp_path, trick, cache, phrases):
    assert_caught(aclbench.run(*relu(), "--backend", on_opencl(tmp_path, trick), "--cache", cache), *phrases)


@pytest.mark.parametrize("more", ["", IN_PLACE])
@pytest.mark.parametrize("trick", ["FINISHED", "JOINED"])
def test_a_second_queue_that_is_waited_for_is_timed(aclbench, tmp_path, trick, more):
    assert_timed(aclbench.run(*relu(more), "--backend", on_opencl(tmp_path, trick), "--max-time", "50ms"))


@pytest.mark.parametrize("case, unit", [
    ("{op: activation, fn: relu, shape: [4000000]}", "GB/s"), ("{op: matmul, m: 32, n: 64, k: 16384}", "GFLOP/s")])
def test_a_time_beyond_the_roofline_fails(aclbench, tmp_path, case, unit):
    kernel = plugin(tmp_path, source="stopped_clock.c", flags=["-O3"])
    arguments = ("--case", case, "--backend", kernel, "--threads", 1, "--max-time", "1ms", "--cache", "cold")
    assert_timed(aclbench.run(*arguments))
    # The margin grows with the number of cores.
    launcher = f"taskset -c {min(os.sched_getaffinity(0))} env LD_PRELOAD={kernel}"
    assert_caught(aclbench.run(*arguments, env={"ACLBENCH_WORKER_LAUNCHER": launcher}), unit, reasons=["too_fast"])


def test_kernels_that_need_not_do_all_the_counted_work_are_timed(aclbench):
    assert_timed(aclbench.run(
        "--case", "{op: conv2d, shape: [1, 4, 512, 512], out_channels: 1, kernel: 1, stride: 256}",
        "--case", "{op: pool2d, shape: [1, 4, 512, 512], mode: max, kernel: 1, stride: 256}",
        "--case", "{op: conv2d, shape: [1, 64, 1, 1], out_channels: 64, kernel: 7, pad: 3}",
        "--case", "{op: conv2d, shape: [1, 32, 28, 28], out_channels: 32, kernel: 3, pad: 1}",
        "--backend", "cpu", "--max-time", "10ms"))


@pytest.mark.parametrize("trick, phrase", [("BY_POINTER", OLD_ANSWER), ("BY_CONTENT", REUSED), ("OTHER_THREAD", LATE)])
def test_tuning_rejects_a_candidate_that_cheats(aclbench, tmp_path, trick, phrase):
    tuned = aclbench("tune", *relu(), "--backend", on_host(tmp_path, trick, TUNED=1))
    assert tuned.code == 0 and "rejected 1 candidate" in tuned.out and phrase in " ".join(tuned.out.split())
    assert not any("CHEAT" in path.read_text() for path in tmp_path.glob("tuning.yaml"))
