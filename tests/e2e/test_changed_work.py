"""`--resume` and merging notice changed kernels and files, and repeated lines."""

import json
import shutil
import subprocess

import numpy
import pytest
from conftest import PROGRAM, ROOT
from made_up_runs import result, write_run
from steered import RELUS, compile_library, steered


def assert_noticed(aclbench, arguments, change, cause):
    """Shards merge and a run resumes before the change, and neither does after it."""
    def shard(index):
        return aclbench.check(*arguments, "--shard", f"{index}/2").folder

    def resume():
        return aclbench("run", "--no-time", *arguments, "--shard", "1/2", "--out", first, "--resume")

    first = shard(1)
    stored = (first / "results.jsonl").read_bytes()
    assert resume().code != 2 and aclbench.into_new_folder("report", first, shard(2), "--check").code == 0
    change()
    for refused in (resume(), aclbench.into_new_folder("report", first, shard(2), "--check")):
        assert refused.code == 2 and cause in refused.err and "OK" not in refused.out
    assert (first / "results.jsonl").read_bytes() == stored


def test_a_rebuilt_plugin_is_noticed(aclbench, tmp_path):
    path = steered(tmp_path / "relu.so")
    assert_noticed(aclbench, [*RELUS, "--backend", path], lambda: steered(path, WRONG_FROM=1), "a different kernel")


def test_a_rebuilt_library_behind_a_plugin_is_noticed(aclbench, tmp_path):
    folder = tmp_path / "it's (0x1) here"
    folder.mkdir()

    def build_library(floor):
        (folder / "inner.c").write_text(f"float linked_relu(float x) {{ return x < 0 ? {floor} : x; }}\n")
        compile_library(folder / "libinner.so", folder / "inner.c")

    build_library(0)
    path = steered(folder / "relu.so", f"-L{folder}", "-linner", "-Wl,-rpath,$ORIGIN", LINKED=1)
    assert_noticed(aclbench, [*RELUS, "--backend", path], lambda: build_library(1), "a different kernel")


MANIFEST_FILES = {
    "relu.yaml": """
op: activation
source: src/relu.cl
entry: relu
options: [-I headers, "-Ivariants/${dtype}"]
defines: {CHOSEN: {text: '"chosen.h"'}}
accepts: {dtype: f32, fn: relu, padding: none}
args: [src, dst]
global: [dst_count]
""",
    "src/relu.cl": """#include "beside.h"
#  include <far.h>
#include CHOSEN
#include "variant.h"
#define STAR "*"
kernel void relu(global const float* src, global float* dst) {
    dst[get_global_id(0)] = fmax(src[get_global_id(0)], 0.0f);
}
""",
    "src/beside.h": '#ifndef BESIDE\n#define BESIDE\n#include "../nested.h"\n#include "beside.h"\n#endif\n',
    "src/chosen.h": "", "nested.h": "", "headers/far.h": "", "variants/f32/variant.h": "",
}


def write_manifest(folder):
    for name, text in MANIFEST_FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "relu.yaml"


def test_each_file_of_a_manifest_is_noticed_and_no_other(aclbench, tmp_path):
    def resume(folder):
        return aclbench("run", *RELUS, "--no-time", "--backend", f"{folder}/relu.yaml:0", "--out", "out", "--resume")

    write_manifest(tmp_path / "first")
    assert resume("first").code == 0
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    (moved / "notes.txt").write_text("unrelated")
    for name, text in MANIFEST_FILES.items():
        (moved / name).write_text(text + "\n")
        assert "a different kernel" in resume("moved").err, name
        (moved / name).write_text(text)
    assert resume("moved").code == 0


def test_another_program_is_another_built_in_kernel(tmp_path):
    copy = shutil.copy(PROGRAM, tmp_path)
    command = [copy, "run", *RELUS, "--backend", "cpu", "--no-time", "--out", tmp_path / "out", "--resume"]
    assert [subprocess.run([program, *command[1:]], capture_output=True).returncode for program in (PROGRAM, copy)] \
        == [0, 0]
    with open(copy, "ab") as file:
        file.write(b"\0")
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2 and "the code of cpu has changed" in refused.stderr


def test_changed_known_failures_are_noticed(aclbench, tmp_path):
    known = tmp_path / "known.yaml"
    known.write_text("- {match: {op: activation}, why: all of them}\n")
    arguments = [*RELUS, "--backend", steered(tmp_path / "relu.so", WRONG_FROM=1), "--known-failures", known]
    assert_noticed(aclbench, arguments, lambda: known.write_text("- {match: {op: permute}}\n"), "known failures")
    excused = aclbench.check(*arguments)
    assert "known failures" in aclbench("run", "--no-time", *arguments[:-2], "--out", excused.folder, "--resume").err


def test_a_changed_data_file_is_noticed(aclbench, tmp_path):
    def save(value):
        numpy.save(tmp_path / "src.npy", numpy.full(3, value, dtype="f4"))

    save(1)
    arguments = [*RELUS, "--case", "{op: activation, fn: relu, shape: [3], data: {src: src.npy}}", "--backend", "cpu"]
    assert_noticed(aclbench, arguments, lambda: save(2), "different data files")


def test_a_changed_tuning_file_is_noticed(aclbench, tmp_path):
    tuning = tmp_path / "tuning.yaml"
    shutil.copy(ROOT / "tests" / "fixtures" / "tuning-1.yaml", tuning)
    assert_noticed(aclbench, [*RELUS, "--backend", "cpu", "--tuning", tuning],
                   lambda: tuning.write_text(tuning.read_text() + "\n"), "tuning")


def test_whole_runs_merge_with_other_kernels_only_in_other_columns(aclbench, tmp_path):
    def run(number, device, fingerprint):
        return write_run(tmp_path / str(number), [result(number, device=device)],
                         devices=[{"backend": "cpu", "device": device, "fingerprint": fingerprint}])

    first = run(1, "a", "1")
    assert aclbench.into_new_folder("report", first, run(2, "a", "2")).code == 2
    merged = aclbench.into_new_folder("report", first, run(3, "b", "2"))
    assert merged.code == 0 and "a different kernel" in merged.out


def test_a_run_without_fingerprints_resumes_with_a_warning(aclbench):
    run = aclbench.check(*RELUS, "--backend", "cpu")
    header, *cases = run.lines[:3]
    del header["known_failures"], header["devices"][0]["fingerprint"], header["devices"][0]["named_as"]
    (run.folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in [header, *cases]))
    resumed = aclbench("run", "--no-time", *RELUS, "--backend", "cpu", "--out", run.folder, "--resume")
    assert resumed.code == 0 and "OK: 4 passed" in resumed.out and "no fingerprints" in resumed.err


def test_a_resumed_gate_times_both_sides_of_a_torn_case_again(aclbench, tmp_path):
    arguments = [*RELUS, "--backend", steered(tmp_path / "relu.so"), "--baseline", "cpu", "--max-time", "1ms"]
    run = aclbench.run(*arguments)
    (run.folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in run.lines[:4]))
    assert aclbench("run", *arguments, "--out", run.folder, "--resume").code == 0
    new, old = run.cases[2:4]
    assert len(run.cases) == 8 and new["time"]["versus"]["ratio"] == new["time"]["median_ns"] / old["time"]["median_ns"]


@pytest.fixture
def readers(aclbench):
    """Gives the outcome of each command that reads a run of four passes, once its lines are edited."""
    def outcomes(edit):
        run = aclbench.check(*RELUS, "--backend", "cpu")
        clean = shutil.copytree(run.folder, aclbench.folder / "clean")
        file = run.folder / "results.jsonl"
        file.write_text("".join(edit(file.read_text().splitlines(keepends=True))))
        return [aclbench("report", run.folder, "--check"), aclbench.into_new_folder("report", file, "--check"),
                aclbench("compare", clean, run.folder, "--threshold", "5%"),
                aclbench("run", "--no-time", *RELUS, "--backend", "cpu", "--out", run.folder, "--resume")]
    return outcomes


@pytest.mark.parametrize("place", [2, 4, 6], ids=["next", "later", "after the end"])
def test_a_repeated_line_counts_once(readers, place):
    report, merged, compared, resumed = readers(lambda lines: lines[:place] + [lines[1]] + lines[place:])
    for outcome in (report, merged, resumed):
        assert outcome.code == 0 and "OK: 4 passed." in outcome.out
    assert all("1 repeated line" in outcome.out for outcome in (report, merged, compared)) and len(merged.cases) == 4
    assert compared.code == 0 and "4 results in both runs, 0 added" in compared.out


def test_a_repeated_line_does_not_stand_in_for_a_lost_one(readers):
    outcomes = readers(lambda lines: lines[:2] + [lines[1]] + lines[3:])
    assert [outcome.code for outcome in outcomes] == [1, 1, 1, 0] and "OK: 4 passed." in outcomes[-1].out


@pytest.mark.parametrize("place", [1, 3])
def test_two_results_for_one_case_are_refused(readers, place):
    for outcome in readers(lambda lines: lines[:place] + [lines[1].replace('"pass"', '"unsupported"')] + lines[place:]):
        assert outcome.code == 2 and "repeated from line 2" in outcome.err and "OK" not in outcome.out
