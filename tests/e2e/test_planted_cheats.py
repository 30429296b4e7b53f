"""Kernels that cheat the clock fail, and their honest twins pass. tests/faults/cheats has the sources."""

import pytest
from conftest import BUILD, ROOT

CASE = "{op: matmul, m: 128, n: 128, k: 128}"

pytestmark = pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/faults/cheats/*.c")))


def arguments(kind, name):
    return "--backend", BUILD / "tests" / "faults" / f"lib{kind}_{name}.so", "--case", CASE


def test_a_cheat_is_right_while_it_is_not_timed(aclbench, name):
    assert aclbench.check(*arguments("cheat", name)).statuses == {"pass"}


def test_a_cheat_fails_when_it_is_timed(aclbench, name):
    run = aclbench.run(*arguments("cheat", name))
    assert run.code == 1, run.out


def test_an_honest_twin_passes_when_it_is_timed(aclbench, name):
    run = aclbench.run(*arguments("honest", name))
    assert (run.code, run.statuses) == (0, {"pass"}), run.out
