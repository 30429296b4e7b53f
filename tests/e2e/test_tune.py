"""`tune`, and `run --tuning`."""

import re
import shlex

import pytest

from conftest import ROOT
from paced import manifest, plugin, transposing

QUICK = ("--max-time", "30ms", "--threads", 1)
FORMAT_1 = ROOT / "tests" / "fixtures" / "tuning-1.yaml"


def tuning_of(aclbench, *arguments):
    run = aclbench.check(*transposing(), "--threads", 1, *arguments)
    return run, run.cases[0].get("tuning")


def for_this_machine(aclbench, text):
    device = aclbench.check(*transposing(), "--backend", "cpu").cases[0]["device"]
    path = aclbench.folder / "tuning.yaml"
    path.write_text(text.replace("AMD EPYC 9R14", device))
    return path


def test_the_fastest_candidate_that_is_right_wins(aclbench, tmp_path):
    kernel = plugin(tmp_path, TUNED="0,1,2,3,4,6,8,9,12,13,16")
    tuned = aclbench("tune", *transposing(), "--backend", kernel, *QUICK)
    assert tuned.code == 0 and "11 of 11" in tuned.out and "rejected 8 candidates" in tuned.out
    for reason in ("unwritten", "mismatch", "out_of_bounds", "CRASH", "worn out", "stale_state"):
        assert reason in tuned.out
    run, tuning = tuning_of(aclbench, "--backend", kernel, "--tuning", "tuning.yaml")
    assert run.code == 0 and tuning == {"MODE": 1}
    assert [path.name for path in tmp_path.glob("tuning*")] == ["tuning.yaml"]

    rerun = re.search(r"rerun: (.*MODE: 3.*)", tuned.out).group(1)
    assert "mismatch" in aclbench(*shlex.split(rerun)[1:]).out


def test_a_manifests_wrong_crashing_and_unbuildable_candidates_are_survived(aclbench, tmp_path):
    kernel = manifest(tmp_path, "{MODE: [0, 1, 2, 3, 4, 5]}", "MODE == 0 ? 200 : 5 / (5 - MODE)")
    case = transposing("[64, 64]")
    tuned = aclbench("tune", *case, "--backend", kernel, "--out", "found", *QUICK)
    assert tuned.code == 0 and "6 of 6" in tuned.out
    assert "unwritten" in tuned.out and "out_of_bounds" in tuned.out and "this mode is not implemented" in tuned.out
    run = aclbench.check(*case, "--backend", kernel, "--tuning", "found")
    assert run.code == 0 and run.cases[0]["tuning"] == {"MODE": 1}


def test_a_hang_is_survived(aclbench, tmp_path):
    tuned = aclbench("tune", *transposing(), "--backend", plugin(tmp_path, TUNED="0,7,1"), "--timeout", 0.3, *QUICK)
    assert tuned.code == 0 and "TIMEOUT" in tuned.out and "{MODE: 1}" in (tmp_path / "tuning.yaml").read_text()


def test_the_default_stays_unless_it_is_beaten_and_a_stale_entry_goes(aclbench, tmp_path):
    path = for_this_machine(aclbench, FORMAT_1.read_text().replace("MODE: 1", "MODE: 10"))
    tuned = aclbench("tune", *transposing(), "--backend", plugin(tmp_path, TUNED="1,0,10"), *QUICK)
    assert tuned.code == 0 and "the default" in tuned.out
    assert "MODE" not in path.read_text() and "tile_m: 64" in path.read_text()


@pytest.mark.parametrize("default, code", [(3, 1), (9, 0)])
def test_a_wrong_or_refused_default_is_replaced(aclbench, tmp_path, default, code):
    kernel = plugin(tmp_path, TUNED=f"{default},0")
    assert aclbench("tune", *transposing(), "--backend", kernel, *QUICK).code == code
    run, tuning = tuning_of(aclbench, "--backend", kernel, "--tuning", "tuning.yaml")
    assert run.code == 0 and tuning == {"MODE": 0}


def test_a_built_in_kernel_is_searched_within_the_budget(aclbench):
    tuned = aclbench("tune", *transposing("[64, 64..263]"), "--backend", "opencl:0", "--budget", "1ms", *QUICK)
    assert tuned.code == 0 and re.search(r" \d of \d\d ", tuned.out) and "199 cases not reached" in tuned.out


def test_nothing_to_tune_is_said(aclbench):
    tuned = aclbench("tune", *transposing(), "--backend", "cpu")
    assert tuned.code == 3 and "no parameters" in tuned.out


def test_the_fastest_implementation_is_preferred(aclbench, tmp_path):
    kernel = plugin(tmp_path, TUNED="0,10", TWO_IMPLS=1)
    assert aclbench("tune", *transposing(), "--backend", kernel, "--impl", "all", *QUICK).code == 0
    run, _ = tuning_of(aclbench, "--backend", kernel, "--tuning", "tuning.yaml")
    assert run.cases[0]["impl"] == "hasty"
    run, _ = tuning_of(aclbench, "--backend", kernel, "--tuning", "tuning.yaml", "--impl", "usual")
    assert run.cases[0]["impl"] == "usual"


def test_a_format_1_file_applies_and_shows_its_gain_over_the_defaults(aclbench, tmp_path):
    kernel = plugin(tmp_path, TUNED="0,1")
    path = for_this_machine(aclbench, FORMAT_1.read_text())
    run = aclbench.run(*transposing(), "--backend", kernel, "--baseline", kernel, "--tuning", path, *QUICK)
    assert [case.get("tuning") for case in run.cases] == [{"MODE": 1}, None]
    assert run.cases[0]["time"]["versus"]["ratio"] < 1
    assert "--tuning '{MODE: 1}'" in run.cases[0]["repro"]


@pytest.mark.parametrize("old, new, message", [
    ("driver: host", "driver: older", "under driver older"),
    ("threads: 1", "threads: 2", "applied to 0 results"),
    ("MODE: 1", "MODE: 5", "does not offer 5"),
    ("MODE: 1", "MOOD: 1", "no parameter 'MOOD'"),
    ("MODE: 1", "MODE: 9", "MODE 9 is not for this case")])
def test_what_no_longer_fits_leaves_the_defaults(aclbench, tmp_path, old, new, message):
    path = for_this_machine(aclbench, FORMAT_1.read_text().replace(old, new))
    run, tuning = tuning_of(aclbench, "--backend", plugin(tmp_path, TUNED="0,1,9"), "--tuning", path)
    assert run.code == 0 and tuning is None and message in run.err


@pytest.mark.parametrize("text, message", [
    (FORMAT_1.read_text().replace("version: 1", "version: 2"), "version 2"),
    (FORMAT_1.read_text().replace("MODE: 1", "MODE: fast"), "fast"),
    (FORMAT_1.read_text().replace("speedup", "speedy"), "speedy"),
    ("version: 1\nsweeps: []\n", "no tuning file")])
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(aclbench, tmp_path, text, message):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    for command in ("run", "tune"):
        done = aclbench(command, *transposing(), "--backend", "cpu", "--tuning", path)
        assert done.code == 2 and message in done.err and "mine.yaml:" in done.err
    assert path.read_text() == text
