"""What a plugin does to its process, and what becomes of the terminal, must change no verdict."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import termios
import time

import pytest
from conftest import BUILD, PROGRAM, Outcome
from test_nothing_lost import await_true, is_running

UNRULY = ["--backend", BUILD / "tests" / "fixtures" / "libunruly.so"]


def vectors(sizes, more=""):
    return ["--case", f"{{op: permute, shape: [{sizes}], perm: [0]{more}}}"]


def check(aclbench, behaviour, *arguments):
    return aclbench.check(*UNRULY, *arguments, env={"UNRULY": behaviour})


def statuses_of(outcome):
    return [case["status"] for case in outcome.cases]


@contextlib.contextmanager
def started(folder, behaviour, *more, **options):
    command = [PROGRAM, "run", "--no-time", "--out", "out", *UNRULY, *vectors("2..4"), *more]
    process = subprocess.Popen(command, cwd=folder, env={**os.environ, "UNRULY": behaviour},
                               **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def stored(folder):
    return statuses_of(Outcome(0, "", "", folder / "out"))


def helpers_in(folder):
    return (folder / "helpers").read_text().split() if (folder / "helpers").exists() else []


@pytest.mark.parametrize("step", ["set_up", "validate", "configure", "run", "destroy"])
def test_a_plugin_that_returns_twice_gets_each_cases_own_verdict(aclbench, step):
    outcome = check(aclbench, f"{step}:returns_twice,wrong_at_four", *vectors("2..6"))
    assert statuses_of(outcome) == ["pass", "pass", "fail", "pass", "pass"]


@pytest.mark.parametrize("ending, status", [("", "pass"), ("run:aborts", "crash"), ("run:hangs", "timeout")])
def test_helper_processes_hide_no_crash_and_end_with_their_worker(aclbench, tmp_path, ending, status):
    limit = ["--timeout", "1"] if status == "timeout" else []
    outcome = check(aclbench, f"set_up:starts_helpers,{ending}", *vectors("2..4"), *limit)
    assert statuses_of(outcome) == ["pass", status, "pass"]
    assert helpers_in(tmp_path) and not any(map(is_running, helpers_in(tmp_path)))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("state", ["run:hangs", "run:stops", "run:closes_all,run:hangs"])
def test_helper_processes_end_when_aclbench_is_ended(tmp_path, signal_number, state):
    with started(tmp_path, f"run:starts_helpers,{state}", "--timeout", "600") as process:
        await_true(lambda: len(helpers_in(tmp_path)) == 2)
        assert all(map(is_running, helpers_in(tmp_path)))
        process.send_signal(signal_number)
        process.wait(120)
    await_true(lambda: not any(map(is_running, helpers_in(tmp_path))))


def test_a_stray_write_reaches_no_file_of_the_caller(tmp_path):
    with open(tmp_path / "log", "w") as log:
        with started(tmp_path, "run:writes_to_some", pass_fds=[log.fileno()]) as process:
            assert process.wait(120) == 0
    assert (tmp_path / "log").read_text() == ""


def test_a_closed_pipe_is_not_the_plugins_fault(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with started(tmp_path, "prints", stderr=writer) as process:
        os.close(writer)
        process.wait(120)
    assert stored(tmp_path) == ["pass"] * 3


def test_a_full_pipe_is_not_the_plugins_fault(tmp_path):
    with started(tmp_path, "run:floods", "--timeout", "2", stderr=subprocess.PIPE) as process:
        while process.stderr.read(1) not in (b".", b""):
            pass
        time.sleep(4)
        process.communicate(timeout=120)
    assert stored(tmp_path) == ["pass"] * 3


def test_a_terminal_that_stops_background_jobs_is_not_the_plugins_fault(tmp_path):
    screen, terminal = pty.openpty()
    modes = termios.tcgetattr(terminal)
    modes[3] |= termios.TOSTOP
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    with started(tmp_path, "prints", stderr=terminal, start_new_session=True,
                 preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Reading fails once every process has closed the terminal.
            while text := os.read(screen, 4096):
                shown += text
        process.wait(120)
    os.close(screen)
    assert stored(tmp_path) == ["pass"] * 3 and b"chatter" in shown


def test_dumps_stay_in_place_when_a_plugin_changes_folder(aclbench, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    aclbench("run", *UNRULY, *vectors(4), "--dump", "--out", "out",
             env={"UNRULY": "set_up:changes_folder,always_wrong"})
    assert list((tmp_path / "out" / "dump").glob("*/dst.npy")) and not list((tmp_path / "elsewhere").iterdir())


def test_compiling_has_a_time_limit_and_other_backends_results_are_kept(aclbench, tmp_path):
    os.mkfifo(tmp_path / "endless.h")
    (tmp_path / "k.cl").write_text('#include "endless.h"\nkernel void copy(global uint* src, global uint* dst) {}\n')
    (tmp_path / "k.yaml").write_text("{op: permute, source: k.cl, entry: copy, args: [src, dst], global: [1]}")
    outcome = aclbench.check("--backend", "cpu", "--backend", "k.yaml", *vectors(2), "--timeout", "1")
    assert statuses_of(outcome) == ["pass", "timeout"]
    assert "within 25 s, which includes the time allowed for compiling" in outcome.cases[1]["detail"]


@pytest.mark.parametrize("padding", ["none", "{right: 2}", "{right: 2}, padding_applied: after_configure"])
def test_many_failures_of_one_kind_take_few_processes(aclbench, padding):
    outcome = check(aclbench, "always_wrong", *vectors("1..400", f", padding: {padding}"))
    assert {(case["reason"], "fails with padding: none too" in case["detail"]) for case in outcome.cases} == {
        ("mismatch", padding != "none")}
    assert len(outcome.cases) == 400 and outcome.err.count("set_up was called") < 80
    assert ["not rerun" in outcome.cases[index]["detail"] for index in (0, 1, 2, 300)] == [False, False, False, True]


def test_a_stray_write_always_costs_its_worker(aclbench):
    outcome = check(aclbench, "writes_one_more", *vectors("1..20"))
    assert {case["reason"] for case in outcome.cases} == {"out_of_bounds"}
    assert outcome.err.count("set_up was called") > 20


def test_a_failure_that_spoils_its_process_fails_no_other_case(aclbench):
    outcome = check(aclbench, "spoilt_by_tens", *vectors("1..70"))
    assert statuses_of(outcome) == (["pass"] * 9 + ["fail"]) * 7


def test_a_failure_that_blocks_its_process_times_out_no_other_case(aclbench):
    outcome = check(aclbench, "wrong_at_four,hangs_after_four", *vectors("4..6"), "--timeout", "1")
    assert statuses_of(outcome) == ["fail", "pass", "pass"]


def test_failures_that_depend_on_earlier_cases_are_always_told_so(aclbench):
    first, *later = check(aclbench, "keeps_first_size", *vectors("1..20")).cases
    assert first["status"] == "pass"
    assert {(case["reason"], "passes alone" in case["detail"]) for case in later} == {("stale_state", True)}


@pytest.mark.skipif(os.uname().machine != "x86_64" or not os.path.exists("/proc/sys/kernel/arch"),
                    reason="the worker cannot be made to look emulated")
def test_an_emulated_worker_skips_a_buffer_whose_addresses_would_fill_the_memory(aclbench):
    # Under setarch, as under qemu-user, `uname` disagrees with the kernel.
    case = "{op: activation, fn: relu, shape: [4096, 1], padding: {src: {strides: [4294967296, 1]}}}"
    [outcome] = aclbench.check("--backend", "cpu", "--case", case,
                               env={"ACLBENCH_WORKER_LAUNCHER": "setarch linux32"}).cases
    assert outcome["status"] == "skipped" and "an emulator may run out of memory" in outcome["detail"]
