"""`--shard`, `aclbench report` on several runs, and the Slurm script on a stand-in for sbatch."""

import os
import shutil
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT, Aclbench, Outcome
from made_up_runs import STAND_IN, result, write_run

SWEEP = ["--case", "{op: permute, shape: [2, 1..6], perm: all}"]
ON_CPU = [*SWEEP, "--backend", "cpu"]


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    aclbench = Aclbench(tmp_path_factory.mktemp("shards"))
    return [aclbench.check(*ON_CPU, "--shard", f"{index}/3").folder for index in (1, 2, 3)]


def records(run):
    return sorted((case["id"], case["backend"], case["status"]) for case in run.cases)


def assert_refused(merged, cause):
    assert merged.code == 2 and cause in merged.err
    assert not merged.folder.exists()


def test_shards_merge_into_the_whole_run(aclbench, shards):
    merged = aclbench.into_new_folder("report", *shards[::-1], "--check")
    assert merged.code == 0 and "OK: 12 passed" in merged.out
    assert records(merged) == records(aclbench.check(*ON_CPU))
    assert (merged.folder / "report.html").exists()


def test_a_missing_shard_is_named_and_never_looks_whole(aclbench, shards):
    assert_refused(aclbench.into_new_folder("report", shards[0], shards[2]), "missing shard 2/3")
    partial = aclbench.into_new_folder("report", shards[0], shards[2], "--partial", "--check")
    assert partial.code == 1 and "missing shard 2/3" in partial.out and partial.lines[-1]["type"] == "case"


def test_a_repeated_shard_is_refused(aclbench, shards):
    assert_refused(aclbench.into_new_folder("report", *shards, shards[1]), "shard 2/3 is repeated")


@pytest.mark.parametrize("options, cause", [
    (["--shard", "3/3", "--seed", "1"], "seed 1, not 0"),
    (["--shard", "3/3", "--set", "dtype=u8"], "a different sweep"),
    (["--shard", "3/3", "--impl", "all"], "impl all"),
    (["--shard", "3/4"], "4 shards in all, not 3"),
])
def test_a_foreign_shard_is_refused(aclbench, shards, options, cause):
    merged = aclbench.into_new_folder("report", *shards[:2], aclbench.check(*ON_CPU, *options).folder)
    assert_refused(merged, cause)
    assert "foreign shard" in merged.err


@pytest.mark.parametrize("lost_line", [-1, 2])
def test_a_shard_that_lacks_a_line_is_refused(aclbench, shards, tmp_path, lost_line):
    file = shutil.copytree(shards[2], tmp_path / "short") / "results.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    del lines[lost_line]
    file.write_text("".join(lines))
    assert_refused(aclbench.into_new_folder("report", *shards[:2], file), "was interrupted")


def test_each_backend_needs_all_of_its_shards(aclbench, shards):
    others = [aclbench.check(*SWEEP, "--backend", STAND_IN, "--shard", f"{index}/2").folder for index in (1, 2)]
    assert_refused(aclbench.into_new_folder("report", *shards, others[0]), "missing shard 2/2 of stand-in")
    assert len(aclbench.into_new_folder("report", *shards, *others).cases) == 24


def test_a_shard_with_no_case_still_counts(aclbench):
    one = ["--case", "{op: permute, shape: [2], perm: [0]}", "--backend", "cpu"]
    parts = [aclbench.check(*one, "--shard", f"{index}/2").folder for index in (1, 2)]
    assert "OK: 1 passed" in aclbench.into_new_folder("report", *parts).out


def test_devices_merge_side_by_side_but_not_one_device_twice(aclbench, tmp_path):
    laptop = write_run(tmp_path / "laptop", [result(1, 2000, device="small")])
    server = write_run(tmp_path / "server", [result(1, 1000, device="large")], threads=8)
    merged = aclbench.into_new_folder("report", laptop, server)
    assert "cpu on small" in merged.out and "cpu on large" in merged.out and "8 threads, not 1" in merged.out
    assert_refused(aclbench.into_new_folder("report", laptop, laptop), "aclbench compare")


def test_the_ci_sweep_passes_in_shards(aclbench):
    parts = [aclbench.check(ROOT / "configs" / "ci.yaml", "--backend", "cpu", "--strict", "--threads", "1",
                            "--shard", f"{index}/2").folder for index in (1, 2)]
    merged = aclbench.into_new_folder("report", *parts, "--check")
    assert merged.code == 0
    assert {case["case"]["op"] for case in merged.cases} == set(merged.lines[0]["defaults"])
    assert merged.lines[0]["defaults"]["conv2d"]["stride"] == 1


SBATCH = """#!/bin/bash
tasks=1
for (( ; $# > 0; )); do
    case $1 in --array=*) tasks=${1##*-} ;; --output=*) log=${1#*=} ;; --*) ;; *) break ;; esac
    shift
done
echo 42
for SLURM_ARRAY_TASK_ID in $(seq "$tasks"); do
    export SLURM_ARRAY_TASK_ID
    "$@" >"${log//%a/$SLURM_ARRAY_TASK_ID}" 2>&1
    status=$?
done
[[ $tasks != 1 ]] || exit $status
"""


def test_the_slurm_script_runs_the_shards_and_exits_as_the_merge_does(tmp_path):
    (tmp_path / "sbatch").write_text(SBATCH)
    (tmp_path / "sbatch").chmod(0o755)
    done = subprocess.run([ROOT / "scripts" / "slurm-sweep.sh", "--shards=3", "--out", "my sweep", "--wait", "--",
                           *SWEEP, "--backend", STAND_IN, "--no-time"], cwd=tmp_path, text=True, capture_output=True,
                          env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "ACLBENCH": str(PROGRAM),
                               "STAND_IN_FAULTY": "1"})
    assert done.returncode == 1 and "FAILED: 11 passed, 1 failed" in done.stdout
    assert len(Outcome(0, "", "", tmp_path / "my sweep" / "merged").cases) == 12


@pytest.mark.parametrize("sbatch", ["echo 42", "exit 1"], ids=["cancelled while pending", "refused"])
def test_the_slurm_script_claims_no_verdict_without_a_merge(tmp_path, sbatch):
    (tmp_path / "sbatch").write_text(f"#!/bin/sh\n{sbatch}\n")
    (tmp_path / "sbatch").chmod(0o755)
    done = subprocess.run([ROOT / "scripts" / "slurm-sweep.sh", "--shards=3", "--out", "sweep", "--wait", "--", *SWEEP],
                          cwd=tmp_path, text=True, capture_output=True,
                          env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "ACLBENCH": str(PROGRAM)})
    assert done.returncode == 2 and "OK" not in done.stdout


def test_an_untimed_shard_resumes_on_another_kind_of_node(aclbench):
    options = (*SWEEP, "--backend", "cpu", "--no-time")
    first = aclbench.run(*options)
    lines = (first.folder / "results.jsonl").read_text().splitlines(keepends=True)
    (first.folder / "results.jsonl").write_text("".join(lines[:4]).replace(first.cases[0]["device"], "Another CPU"))
    assert aclbench("run", *options, "--out", first.folder, "--resume").code == 0
    assert [case["device"] == "Another CPU" for case in first.cases] == [True] * 3 + [False] * 9
    assert set(re.findall('classname="(.*?)"', (first.folder / "junit.xml").read_text())) == {"cpu"}
