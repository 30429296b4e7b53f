"""A pass means something: bounds that zeros cannot meet, and checks that are kept or else reported as left out."""

import pytest
from quirky import Quirky


def long_product(more=""):
    return f"{{op: matmul, m: 4, n: 8, k: 4096, dtype: f16{more}}}"


@pytest.mark.parametrize("quirk", ["sums_nothing", "sums_first_half", "sums_every_other"])
def test_an_f16_accumulator_does_not_excuse_lost_terms_in_a_long_sum(aclbench, quirk):
    record = Quirky(aclbench, quirk, accumulator="f16").record_of(long_product())
    assert (record["status"], record["reason"]) == ("fail", "mismatch")


def test_a_long_sum_in_f16_passes_only_if_its_accumulator_is_declared(aclbench):
    assert Quirky(aclbench, "sums_in_f16", accumulator="f16").record_of(long_product())["status"] == "pass"
    assert Quirky(aclbench, "sums_in_f16").record_of(long_product())["status"] == "fail"


@pytest.mark.parametrize("keys, liberties, culprit", [
    (", tolerance: {abs: 1e9}", {}, "the case's tolerance"),
    (", tolerance: {rel: 1}", {}, "the case's tolerance"),
    ("", {"accumulator": "f16", "error_factor": 1024}, "the declared error_factor"),
    (", fill: {a: {range: [-1, 1]}, b: {range: [-1, 1]}}", {"accumulator": "f16"}, "the declared accumulator"),
])
def test_a_case_whose_bound_lets_zeros_through_is_skipped_with_the_reason(aclbench, keys, liberties, culprit):
    outcome = Quirky(aclbench, "sums_nothing", **liberties).check("--case", long_product(keys))
    assert (outcome.code, outcome.statuses) == (3, {"skipped"})
    assert f"{culprit} lets zeros" in outcome.cases[0]["detail"]
    assert "a pass would prove nothing" in outcome.out


@pytest.mark.parametrize("quirk, status", [("", "pass"), ("sums_nothing", "fail")])
def test_a_modest_tolerance_is_still_a_real_check(aclbench, quirk, status):
    assert Quirky(aclbench, quirk).record_of(long_product(", tolerance: {abs: 0.1, rel: 0.01}"))["status"] == status


def test_zeros_pass_where_zeros_are_the_answer(aclbench):
    assert Quirky(aclbench).record_of(long_product(", fill: {a: {constant: 0}}"))["status"] == "pass"


def test_the_bound_of_log_softmax_does_not_grow_with_its_inputs(aclbench):
    case = "{op: softmax, shape: [2], log: true, fill: {src: {constant: 1e8}}}"
    record = Quirky(aclbench, "adds_peak_to_log").record_of(case)
    assert record["status"] == "fail"
    assert "expected -0.693" in record["detail"] and "got 0" in record["detail"]
    assert Quirky(aclbench).record_of(case)["status"] == "pass"


def test_data_that_is_left_out_is_named_in_the_record_the_summary_and_a_later_report(aclbench):
    outcome = Quirky(aclbench, accumulator="f16").check("--case", "{op: matmul, m: 2, n: 2, k: [8, 4096], dtype: f16}")
    omission = "one-signed data, as the kernel declares accumulator: f16"
    assert outcome.code == 0
    assert [case.get("omitted_checks") for case in outcome.cases] == [None, [omission]]
    assert f"Left out in 1 case: {omission}." in outcome.out
    assert f"Left out in 1 case: {omission}." in aclbench("report", outcome.folder).out


def test_nothing_is_left_out_for_a_kernel_without_liberties(aclbench):
    outcome = Quirky(aclbench).check("--case", long_product())
    assert outcome.code == 0
    assert "omitted_checks" not in outcome.cases[0] and "Left out" not in outcome.out


def test_windows_are_audited_for_several_threads_even_in_a_case_with_one(aclbench):
    case = "{op: activation, fn: relu, shape: [4, 9], threads: 1}"
    record = Quirky(aclbench, "repeats_if_threaded").record_of(case)
    assert (record["status"], record["reason"]) == ("fail", "race")
    assert "for this audit it was configured for 3 threads" in record["detail"]
    assert Quirky(aclbench).record_of(case)["status"] == "pass"
