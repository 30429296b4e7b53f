"""Runs that are interrupted, killed, starved of disk or robbed of their device."""

import contextlib
import json
import os
import pathlib
import random
import resource
import signal
import subprocess
import time

import pytest
from conftest import PROGRAM, Outcome
from made_up_runs import STAND_IN

TABLES = {"results.csv", "summary.md", "junit.xml", "report.html"}
SWEEP = ["--case", "{op: permute, shape: [1..8], perm: [0]}"]
CHECK = ["run", *SWEEP, "--backend", STAND_IN, "--no-time", "--out", "out"]


def await_true(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def stalled_run(folder, *more):
    """A run whose kernel is stuck in the fifth case, in a process group of its own as under a shell."""
    process = subprocess.Popen([PROGRAM, *CHECK, "--timeout", "600", *more], cwd=folder, start_new_session=True,
                               env={**os.environ, "STAND_IN_STALL": "5"}, text=True, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    try:
        await_true(lambda: (folder / "stalled").exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        yield process
    finally:
        process.kill()
        process.communicate()


def workers_of(process):
    tasks = pathlib.Path(f"/proc/{process.pid}/task")
    return [child for task in tasks.iterdir() for child in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return "State:\tZ" not in pathlib.Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def on_disk(folder):
    return Outcome(0, "", "", folder / "out")


def sizes_on_disk(folder):
    return sorted(case["case"]["shape"][0] for case in on_disk(folder).cases)


def assert_whole(folder):
    lines = on_disk(folder).lines
    assert [line["type"] for line in lines] == ["run"] + ["case"] * 8 + ["end"]
    assert sizes_on_disk(folder) == [1, 2, 3, 4, 5, 6, 7, 8]
    assert lines[-1]["counts"]["pass"] == 8
    assert "OK: 8 passed" in (folder / "out" / "summary.md").read_text()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_finished_cases_and_writes_the_tables(aclbench, tmp_path, signal_number):
    with stalled_run(tmp_path) as process:
        workers = workers_of(process)
        os.killpg(process.pid, signal_number)
        out, err = process.communicate(timeout=120)
    assert process.returncode == 128 + signal_number
    assert "INTERRUPTED: 4 passed" in out and "--resume" in err
    assert sizes_on_disk(tmp_path) == [1, 2, 3, 4] and on_disk(tmp_path).lines[-1]["type"] == "case"
    assert {path.name for path in (tmp_path / "out").iterdir()} == TABLES | {"results.jsonl"}
    for name in TABLES - {"results.csv"}:
        assert "interrupted" in (tmp_path / "out" / name).read_text()
    assert workers and not any(map(is_running, workers))
    assert aclbench(*CHECK, "--resume").code == 0
    assert_whole(tmp_path)


def test_a_signal_that_is_delivered_twice_still_writes_the_tables(tmp_path):
    with stalled_run(tmp_path) as process:
        process.send_signal(signal.SIGSTOP)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        assert "INTERRUPTED" in process.communicate(timeout=120)[0]


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_after_kill_9_no_worker_lives_on_and_resume_runs_each_case_once(aclbench, tmp_path, jobs):
    with stalled_run(tmp_path, "--jobs", jobs) as process:
        workers = workers_of(process)
        process.kill()
    assert workers
    await_true(lambda: not any(map(is_running, workers)))
    kept = (tmp_path / "out" / "results.jsonl").read_bytes()
    assert aclbench("report", "out", "--check").code == 1
    assert aclbench(*CHECK, "--resume").code == 0
    assert (tmp_path / "out" / "results.jsonl").read_bytes().startswith(kept)
    assert_whole(tmp_path)


def test_resume_completes_a_file_that_was_cut_anywhere(aclbench, tmp_path):
    assert aclbench(*CHECK).code == 0
    file = tmp_path / "out" / "results.jsonl"
    whole = file.read_bytes()
    newlines = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    edges = [0, 5, newlines[0], newlines[0] + 1, newlines[3], newlines[-2] + 4, len(whole) - 1, len(whole)]
    for length in edges + random.Random(1).sample(range(len(whole)), 6):
        file.write_bytes(whole[:length])
        assert aclbench(*CHECK, "--resume").code == 0, length
        assert_whole(tmp_path)


def test_resume_drops_the_zeros_that_a_power_cut_leaves(aclbench, tmp_path):
    aclbench(*CHECK)
    file = tmp_path / "out" / "results.jsonl"
    file.write_bytes(file.read_bytes()[:-700] + bytes(4096))
    assert aclbench(*CHECK, "--resume").code == 0
    assert_whole(tmp_path)


def test_resume_fills_in_single_backends_and_implementations_and_remembers_failures(aclbench, tmp_path):
    command = [*CHECK, "--backend", "cpu", "--impl", "all"]
    faulty = {"STAND_IN_FAULTY": "1"}

    def records():
        return sorted((case["id"], case["backend"], case["impl"], case["status"]) for case in on_disk(tmp_path).cases)

    assert aclbench(*command, env=faulty).code == 1
    expected = records()
    file = tmp_path / "out" / "results.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    for missing in (2, 3):
        file.write_text("".join(lines[:-missing]))
        assert aclbench(*command, "--resume", env=faulty).code == 1
        assert records() == expected


def test_resuming_a_finished_gate_repeats_its_verdict(aclbench):
    command = ["run", "--case", "{op: permute, shape: [64], perm: [0]}", "--backend", "cpu", "--baseline", STAND_IN,
               "--threshold", "5000%", "--threads", "1", "--max-time", "1ms", "--out", "out", "--resume"]
    assert [aclbench(*command).code, aclbench(*command).code] == [0, 0]
    for other, cause in [(["--cache", "cold"], "cache warm, not cold"), (["--strict"], "strict false, not true")]:
        assert cause in aclbench(*command, *other).err
    command[command.index("--threads") + 1] = "2"
    assert "--threads 1, not 2" in aclbench(*command).err


@pytest.mark.parametrize("more, cause", [
    (["--case", "{op: permute, shape: [9], perm: [0]}"], "a different sweep"),
    (["--set", "dtype=u32"], "a different sweep"),
    (["--seed", "1"], "seed 0, not 1"),
    (["--backend", "cpu"], "the backends stand-in, not cpu and stand-in"),
    (["--shard", "1/2"], "shard 1/1, not 1/2"),
])
def test_resume_refuses_other_work_and_leaves_the_file_alone(aclbench, tmp_path, more, cause):
    aclbench(*CHECK)
    file = tmp_path / "out" / "results.jsonl"
    torn = file.read_bytes()[:-500]
    file.write_bytes(torn)
    refused = aclbench(*CHECK, "--resume", *more)
    assert refused.code == 2 and cause in refused.err
    assert file.read_bytes() == torn


def test_resume_refuses_damage_in_the_middle_and_a_file_that_is_not_its_own(aclbench, tmp_path):
    aclbench(*CHECK)
    file = tmp_path / "out" / "results.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    for text, cause in [("".join(lines[:3] + ["{oops\n"] + lines[3:]), "results.jsonl:4"),
                        ("my notes", "not a results file")]:
        file.write_text(text)
        refused = aclbench(*CHECK, "--resume")
        assert refused.code == 2 and cause in refused.err
        assert file.read_text() == text


def test_a_folder_holds_one_run(aclbench, tmp_path):
    with stalled_run(tmp_path):
        for second in (CHECK, [*CHECK, "--resume"], ["hunt", "--op", "permute", "--backend", "cpu", "--out", "out"]):
            refused = aclbench(*second)
            assert refused.code == 2 and "another run is writing to out" in refused.err
    refused = aclbench(*CHECK)
    assert refused.code == 2 and "already holds a run" in refused.err
    assert sizes_on_disk(tmp_path) == [1, 2, 3, 4]


def test_runs_started_together_get_folders_of_their_own(tmp_path):
    processes = [subprocess.Popen([PROGRAM, *CHECK[:-2]], cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(list(tmp_path.glob("results/*/report.html"))) == 4


def with_room_for(size, folder, *arguments):
    """A limit on the size of files fails a write just as a full disk does, and needs no privilege."""
    return subprocess.run([PROGRAM, *arguments], cwd=folder, text=True, capture_output=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))


def test_a_full_disk_is_an_error_and_the_run_can_be_resumed(aclbench, tmp_path):
    command = [*CHECK, "--case", "{op: permute, shape: [9..300], perm: [0]}"]
    done = with_room_for(100_000, tmp_path, *command)
    assert done.returncode == 2 and "cannot write out/results.jsonl" in done.stderr and "OK" not in done.stdout
    assert "INTERRUPTED" in aclbench("report", "out").out
    assert aclbench(*command, "--resume").code == 0
    assert sizes_on_disk(tmp_path) == list(range(1, 301))


def test_a_disk_that_fills_under_the_tables_leaves_no_short_one(aclbench, tmp_path):
    done = with_room_for(30_000, tmp_path, *CHECK)
    assert done.returncode == 2 and "cannot write out/report.html" in done.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} <= TABLES - {"report.html"} | {"results.jsonl"}
    assert aclbench("report", "out").code == 0
    assert_whole(tmp_path)


def test_a_full_device_behind_the_results_or_standard_output_is_an_error(aclbench, tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, *CHECK], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "results.jsonl").symlink_to("/dev/full")
    refused = aclbench(*CHECK[:-1], "full")
    assert refused.code == 2 and "No space left" in refused.err


def test_a_folder_that_cannot_be_written_is_an_error_before_any_case(aclbench, tmp_path):
    # Permissions do not stop root, but these do.
    (tmp_path / "file").touch()
    (tmp_path / "results").touch()
    (tmp_path / "taken" / "results.jsonl").mkdir(parents=True)
    for out, named in [(["--out", "file"], "file"), (["--out", "file/below"], "file/below"),
                       (["--out", "taken"], "taken/results.jsonl"), ([], "results/")]:
        refused = aclbench(*CHECK[:-2], *out, env={"STAND_IN_LOSE": "1"})
        assert refused.code == 2 and "cannot" in refused.err and named in refused.err
    assert not (tmp_path / "lost").exists()


def test_a_lost_device_ends_in_a_message_and_the_run_can_be_resumed(aclbench, tmp_path):
    lost = aclbench(*CHECK, env={"STAND_IN_LOSE": "5"})
    assert lost.code != 0 and "was lost" in lost.err and "fallen off the bus" in lost.err
    assert sizes_on_disk(tmp_path)[:4] == [1, 2, 3, 4]
    assert json.loads((tmp_path / "out" / "results.jsonl").read_text().splitlines()[-1])["type"] == "case"
    (tmp_path / "lost").unlink()
    aclbench(*CHECK, "--resume")
    assert sizes_on_disk(tmp_path) == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_device_that_stops_answering_costs_one_case(aclbench, tmp_path):
    assert aclbench(*CHECK, "--timeout", "0.5", env={"STAND_IN_STALL": "5"}).code == 1
    assert [case["status"] for case in on_disk(tmp_path).cases] == ["pass"] * 4 + ["timeout"] + ["pass"] * 3
