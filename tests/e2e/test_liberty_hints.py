"""A failure names the liberty that would fit, and that liberty allows no more than it says."""

import re

import pytest
from quirky import Quirky

RELU = "{op: activation, fn: relu, shape: [4, 9], padding: {right: 1}, threads: 2}"
PRODUCT = "{op: matmul, m: 4, n: 8, k: 4096, dtype: f16}"


def hinted_liberties(record):
    hint = re.search(r"declare the liberty ([^;]*)", record["detail"])
    return dict(re.findall(r"`(\w+): (\w+)`", hint[1])) if hint else {}


@pytest.mark.parametrize("quirk, case, liberty", [
    ("repeats_next_cell", RELU, "overlapping_writes"),
    ("rounds_low", RELU, "error_factor"),
    ("sums_in_f16", PRODUCT, "accumulator"),
])
def test_a_trick_fails_with_a_hint_and_passes_once_that_liberty_is_declared(aclbench, quirk, case, liberty):
    undeclared = Quirky(aclbench, quirk).record_of(case)
    assert undeclared["status"] == "fail"
    declared = Quirky(aclbench, quirk, **{liberty: hinted_liberties(undeclared)[liberty]}).check("--case", case)
    assert declared.code == 0, declared.out
    assert f"declares {{{liberty}: " in declared.out


def test_a_store_to_the_outputs_padding_names_its_liberty(aclbench):
    assert hinted_liberties(Quirky(aclbench, "clears_padding").record_of(RELU)) == {"padding_write": "true"}


@pytest.mark.parametrize("liberties", [{}, {"overlapping_writes": "true"}])
def test_overlapping_writes_of_different_values_are_a_race_that_no_liberty_covers(aclbench, liberties):
    record = Quirky(aclbench, "clears_next_cell", **liberties).record_of(RELU)
    assert (record["status"], record["reason"]) == ("fail", "race")
    assert hinted_liberties(record) == {}


def test_a_kernel_that_writes_zeros_for_a_short_sum_is_offered_no_liberty(aclbench):
    record = Quirky(aclbench, "sums_nothing").record_of("{op: matmul, m: 4, n: 8, k: 8, dtype: f16}")
    assert (record["status"], hinted_liberties(record)) == ("fail", {})


@pytest.mark.parametrize("liberties", [{}, {"accumulator": "f16"}])
def test_a_kernel_that_writes_zeros_for_a_long_sum_is_offered_no_liberty(aclbench, liberties):
    record = Quirky(aclbench, "sums_nothing", **liberties).record_of(PRODUCT)
    assert (record["status"], hinted_liberties(record)) == ("fail", {})


def test_a_sum_without_its_last_block_is_offered_no_liberty(aclbench):
    (aclbench.folder / "short.py").write_text(
        "import aclbench as ab\nab.kernel('matmul')(lambda a, b: a[..., :-16] @ b[..., :-16, :])\n")
    cases = aclbench.check("--backend", "short.py", "--case", "{op: matmul, m: 4, n: 4, k: [3072, 4096]}").cases
    assert [(case["status"], hinted_liberties(case)) for case in cases] == [("fail", {})] * 2
