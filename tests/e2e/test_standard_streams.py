"""Closed, full and abandoned standard streams, and control characters on their way to the terminal."""

import json
import os
import re
import subprocess

import pytest
from conftest import PROGRAM, Outcome
from made_up_runs import result, write_run
from steered import RELUS, steered

COMMANDS = {"run": ["run", *RELUS, "--no-time"], "hunt": ["hunt", "--cases", "20"]}
UNRULY = r'"a\033[2Jb\007\r\302\233c\233\342\200\256"'
SHOWN = r"a\x1b[2Jb\x07\x0d\u009bc"


def with_redirection(folder, redirection, *arguments):
    return subprocess.run(["bash", "-c", f'exec "$@" {redirection}', "bash", PROGRAM, *arguments], cwd=folder,
                          capture_output=True, text=True, timeout=600)


def into_closed_pipe(folder, *arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        return subprocess.run([PROGRAM, *arguments], cwd=folder, stdout=pipe, stderr=pipe, timeout=600)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("macros, code", [({}, 0), ({"WRONG_FROM": 2}, 1)], ids=["right", "wrong"])
def test_lost_output_changes_neither_the_files_nor_the_status(tmp_path, command, macros, code):
    arguments = [*COMMANDS[command], "--backend", steered(tmp_path / "relu.so", **macros), "--out"]
    for number, redirection in enumerate([">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full", None]):
        folder = tmp_path / str(number)
        done = (with_redirection(tmp_path, redirection, *arguments, folder) if redirection
                else into_closed_pipe(tmp_path, *arguments, folder))
        assert done.returncode == code, redirection
        assert Outcome(0, "", "", folder).lines[-1]["type"] == "end"
        assert ("FAILED: " if code else "OK: ") in (folder / "report.html").read_text()


def test_a_hunt_into_a_full_device_says_so_and_still_writes_its_files(tmp_path):
    done = with_redirection(tmp_path, ">/dev/full", *COMMANDS["hunt"], "--backend",
                            steered(tmp_path / "relu.so", WRONG_FROM=2), "--out", "out")
    assert done.returncode == 2 and "No space left" in done.stderr
    assert (tmp_path / "out" / "report.html").exists() and (tmp_path / "out" / "found.yaml").exists()


@pytest.mark.parametrize("arguments", [["run", "missing.yaml"], ["run", "--nonsense"], ["compare"], []])
def test_an_error_that_cannot_be_printed_keeps_its_status(tmp_path, arguments):
    assert [with_redirection(tmp_path, lost, *arguments).returncode for lost in ("2>/dev/full", "2>&-")] == [2, 2]


def test_compare_saves_its_files_after_its_reader_has_left(tmp_path):
    base = write_run(tmp_path / "base", [result(number, 1000) for number in range(200)])
    new = write_run(tmp_path / "new", [result(number, 2000) for number in range(200)])
    assert into_closed_pipe(tmp_path, "compare", base, new, "--threshold", "5%", "--json", "--out", ".").returncode == 1
    assert json.loads((tmp_path / "comparison.json").read_text())["gate"] == "fail"


def printed_by(folder, *arguments):
    done = subprocess.run([PROGRAM, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    text = done.stdout.decode()
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text), arguments
    return text


def test_a_plugins_control_characters_are_spelled_out(tmp_path):
    refusing = steered(tmp_path / "refusing.so", REFUSAL=UNRULY, REFUSES_FROM=0)
    named = steered(tmp_path / "named.so", NAME=UNRULY, WRONG_FROM=2)
    for command in COMMANDS.values():
        for backend in (refusing, named):
            assert SHOWN in printed_by(tmp_path, *command, "--backend", backend)
    for more in (["backends"], ["tune", *RELUS], ["run", *RELUS, "--impl", "none"], ["hunt", "--op", "permute"]):
        assert SHOWN in printed_by(tmp_path, *more, "--backend", named)


def test_a_users_control_characters_are_spelled_out(tmp_path):
    word = "x\x1b[2J"
    (tmp_path / "key.yaml").write_text('{op: softmax, shape: [2], "x\\e[2J": 1}\n')
    for arguments in (["list", "key.yaml"], ["list", word], ["run", "--backend", word, *RELUS], [word],
                      ["import", word], ["run", "--threads", word], ["report", word],
                      ["new", "plugin", "--op", "softmax", word]):
        assert "x\\x1b[2J" in printed_by(tmp_path, *arguments), arguments
    assert "\nOK" not in printed_by(tmp_path, "report", "x\nOK: 1 passed.", "--out", "out")


def test_long_output_keeps_its_characters_whole(aclbench, tmp_path):
    name = "\u65e5\u672c\x7f\u202e\U0001f600" * 5000
    run = write_run(tmp_path / "run", [result(1, name=name)])
    assert json.loads(aclbench("compare", run, run, "--json").out)["cases"][0]["name"] == name
