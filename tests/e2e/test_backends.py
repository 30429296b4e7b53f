"""The program starts and the CPU cases run, whatever state OpenCL is in."""

import json
import subprocess

import pytest

CASE = "{op: permute, shape: [2, 3], perm: [1, 0]}"


def without_drivers(folder):
    return {"OCL_ICD_VENDORS": str(folder)}


def with_a_missing_driver(folder):
    (folder / "gone.icd").write_text("libgone.so\n")
    return without_drivers(folder)


def with_a_crashing_driver(folder):
    source = "#include <stdlib.h>\n__attribute__((constructor)) static void start(void) { abort(); }\n"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "crash.so"], input=source, text=True,
                   check=True)
    (folder / "crash.icd").write_text(f"{folder / 'crash.so'}\n")
    return without_drivers(folder)


def without_a_loader(folder):
    (folder / "libOpenCL.so.1").touch()
    return {"LD_LIBRARY_PATH": str(folder)}


@pytest.mark.parametrize("spoil", [without_drivers, with_a_missing_driver, with_a_crashing_driver, without_a_loader])
def test_unusable_opencl_is_reported_and_nothing_stands_in_for_it(aclbench, tmp_path, spoil):
    (tmp_path / "opencl").mkdir()
    env = spoil(tmp_path / "opencl")
    listed = {entry["backend"]: entry for entry in json.loads(aclbench("backends", "--json", env=env).out)}
    assert listed["cpu"]["available"] and not listed["opencl"]["available"] and listed["opencl"]["reason"]

    by_default = aclbench.check("--case", CASE, env=env)
    assert (by_default.code, [case["backend"] for case in by_default.cases]) == (0, ["cpu"])
    assert by_default.err.count("opencl cannot be used") == 1
    assert aclbench.check("--case", CASE, "--backend", "cpu", "--backend", "opencl", env=env).code == 3


def test_a_device_is_picked_by_index_kind_or_name(aclbench):
    [device, *_] = json.loads(aclbench("backends", "--json", "--backend", "opencl").out)
    for selector in ("0", device["kind"], device["device"][2:9].upper()):
        run = aclbench.check("--case", CASE, "--backend", f"opencl:{selector}")
        assert (run.cases[0]["backend"], run.cases[0]["device"]) == ("opencl", device["device"])
    missing = aclbench.check("--case", CASE, "--backend", "opencl:no such device")
    assert missing.code == 3 and device["device"] in missing.err


@pytest.mark.parametrize("typed, advice", [
    ("opncl", "did you mean 'opencl'"), ("gpu", "did you mean 'opencl:gpu'"), ("cpu,opencl", "once for each"),
    (".", "is a folder")])
def test_a_misspelt_backend_gets_a_suggestion(aclbench, typed, advice):
    run = aclbench.check("--case", CASE, "--backend", typed)
    assert run.code == 2 and advice in run.err
