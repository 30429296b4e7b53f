"""The key `values`: what it does to a case's line, to `run` and to `hunt`."""

import pytest
from quirky import Quirky

SOFTMAX = "{op: softmax, shape: [16, 9]}"


def softmax_with(values):
    return f"{{op: softmax, shape: [16, 9], values: {values}}}"


def failed_values(outcome):
    return {case["case"].get("values", "usual") for case in outcome.cases if case["status"] != "pass"}


def test_usual_values_leave_the_line_and_the_id_as_they_were(aclbench):
    plain, usual = (Quirky(aclbench).record_of(case) for case in (SOFTMAX, softmax_with("usual")))
    assert "values" not in usual["case"]
    assert (usual["id"], usual["case"]) == (plain["id"], plain["case"])


def test_other_values_are_in_the_line_and_change_the_id(aclbench):
    cases = Quirky(aclbench).check("--case", softmax_with("[usual, wide, special]")).cases
    assert [case["case"].get("values") for case in cases] == [None, "wide", "special"]
    assert len({case["id"] for case in cases}) == 3


def test_an_unknown_kind_of_values_is_refused_with_the_choices(aclbench):
    outcome = aclbench("list", "--case", softmax_with("huge"))
    assert outcome.code == 2
    assert all(word in outcome.err for word in ("huge", "usual", "wide", "special"))


def test_a_fault_on_wide_data_passes_by_default_and_fails_with_wide_values(aclbench):
    kernel = Quirky(aclbench, "peak_from_minus_1e5")
    assert kernel.check("--case", SOFTMAX).code == 0
    wide = kernel.check("--case", softmax_with("wide"))
    assert (wide.code, wide.cases[0]["reason"]) == (1, "mismatch")
    assert "`values: wide`" in wide.out and "--set values=usual" in wide.out
    assert kernel.check("--case", softmax_with("wide"), "--set", "values=usual").code == 0
    assert Quirky(aclbench).check("--case", softmax_with("wide")).code == 0


def test_a_wide_case_that_fails_on_its_usual_data_does_not_blame_the_values(aclbench):
    record = Quirky(aclbench, "sums_nothing").record_of("{op: matmul, m: 2, n: 3, k: 4, dtype: f16, values: wide}")
    assert record["status"] == "fail"
    assert "values=usual" not in record["detail"]


def test_a_hunt_fails_on_wide_data_unless_it_is_kept_to_usual_values(aclbench):
    kernel = Quirky(aclbench, "peak_from_minus_1e5")
    hunt = kernel.hunt("softmax", 20)
    assert hunt.code == 1 and "wide" in failed_values(hunt) and "usual" not in failed_values(hunt)
    assert "--set values=usual" in hunt.out
    assert kernel.hunt("softmax", 20, "--set", "values=usual").code == 0


def test_a_hunt_lists_differences_on_special_values_apart_and_succeeds(aclbench):
    hunt = Quirky(aclbench, "loses_nan").hunt("activation", 120)
    assert hunt.code == 0, hunt.out
    assert failed_values(hunt) == {"special"}
    assert "no fault, 1 difference on special values" in hunt.out
    assert "DIFFERENCE activation relu" in hunt.out and "[ " not in hunt.out and "FAIL" not in hunt.out
    assert aclbench("report", "--check", hunt.folder).code == 0


@pytest.mark.parametrize("quirk, code", [("loses_nan", 1), ("", 0)])
def test_differences_are_faults_in_a_hunt_that_asks_for_special_values(aclbench, quirk, code):
    hunt = Quirky(aclbench, quirk).hunt("activation", 15, "--set", "values=special")
    assert hunt.code == code, hunt.out
    assert ("FAIL activation relu" in hunt.out) == bool(quirk)
    assert "DIFFERENCE" not in hunt.out


def test_a_run_that_asks_for_special_values_fails_on_a_difference(aclbench):
    outcome = Quirky(aclbench, "loses_nan").check(
        "--case", "{op: activation, fn: relu, shape: [40, 9], values: [usual, wide, special]}")
    assert (outcome.code, failed_values(outcome)) == (1, {"special"})
    assert "expected nan, got 0" in outcome.out and "--set values=usual" in outcome.out
