"""`aclbench new` writes something that works, for every operator."""

import shlex
import subprocess

import numpy
import pytest
from conftest import BUILD, ROOT

OPERATORS = sorted(path.parent.name for path in (ROOT / "ops").glob("*/schema.cpp"))


def is_derived(op):
    return (ROOT / "ops" / op / "starter" / f"{op}.formula").exists()


def expect_it_works(aclbench, op, backend, hunted_cases):
    hunted_cases = 6 if is_derived(op) else hunted_cases
    hunted = aclbench.hunt("--op", op, "--backend", backend, "--cases", hunted_cases)
    assert hunted.code == 0, hunted.out + hunted.err
    # Where updates share a place, any of them may win, so such a case can prove nothing.
    fine = ("pass", "skipped") if op == "scatter" else ("pass",)
    assert sum(case["status"] in fine for case in hunted.cases) == hunted_cases
    swept = aclbench.check("mine/sweep.yaml", "--backend", backend, "--strict", "--shard", "1/8")
    assert swept.code == 0, swept.out + swept.err


# A derived starter has one formula for both languages. These have each kind of argument between them.
@pytest.mark.parametrize("op", [op for op in OPERATORS if not is_derived(op) or op in ("quantize", "resize")])
def test_a_new_opencl_kernel_passes(aclbench, op):
    assert aclbench("new", "opencl", "--op", op, "mine").code == 0
    expect_it_works(aclbench, op, "mine/kernel.yaml", 12)


@pytest.mark.parametrize("op", OPERATORS)
def test_a_new_plugin_is_clean_c99_and_passes(aclbench, tmp_path, op):
    assert aclbench("new", "plugin", "--op", op, "mine").code == 0
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1", "-shared", "-fPIC", "-I",
                    ROOT / "src" / "include", "mine/plugin.c", "-lm", "-o", "libmine.so"], cwd=tmp_path, check=True)
    expect_it_works(aclbench, op, "./libmine.so", 30)


def test_nan_wins_in_a_new_pooling_kernel(aclbench, tmp_path):
    numpy.save(tmp_path / "src.npy", numpy.array([[[[1, numpy.nan, 2]]]], dtype="f4"))
    aclbench("new", "opencl", "--op", "pool2d", "mine")
    run = aclbench.check("--backend", "mine/kernel.yaml", "--case",
                         "{op: pool2d, mode: max, shape: [1, 1, 1, 3], kernel: 1x3, data: {src: src.npy}}")
    assert run.statuses == {"pass"}


def test_the_printed_steps_work_with_an_installed_aclbench_alone(tmp_path):
    prefix = tmp_path / "installed here"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)

    def shell(words):
        words = [prefix / "bin" / word if word == "aclbench" else word for word in words]
        return subprocess.run(words, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    configure, build, hunt, _ = shell(["aclbench", "new", "plugin", "--op", "permute", "my own"]).splitlines()[1:]
    shell(shlex.split(configure))
    shell(shlex.split(build))
    assert "No fault found" in shell([*shlex.split(hunt), "--cases", "30"])
    assert str(ROOT / "src") not in (tmp_path / "my own/build/CMakeFiles/my-permute.dir/flags.make").read_text()


def test_it_overwrites_nothing(aclbench, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "sweep.yaml").write_text("precious")
    outcome = aclbench("new", "opencl", "--op", "permute", "mine")
    assert outcome.code == 2 and "sweep.yaml exists" in outcome.err
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["precious"]


@pytest.mark.parametrize("arguments, message", [
    (("opencl", "--op", "conv", "mine"), "did you mean 'conv2d'?"),
    (("metal", "--op", "permute", "mine"), "opencl"),
    (("plugin", "mine"), "--op"),
])
def test_bad_usage_writes_nothing(aclbench, tmp_path, arguments, message):
    outcome = aclbench("new", *arguments)
    assert outcome.code == 2 and message in outcome.err
    assert not list(tmp_path.iterdir())
