"""Every command and every file gives one verdict on the same records."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest
from made_up_runs import result, timing, write_run
from steered import RELUS, steered

WORDS = {"OK": 0, "FAILED": 1, "INTERRUPTED": 1, "NOTHING RAN": 3, "UNDECIDED": 3}
# No busy machine makes a kernel this much slower than itself.
WIDE_GATE = ["--threshold", "100000%", "--threads", 1, "--max-time", "1ms"]


def headline_in(text):
    headline, = re.findall(rf"^(?:\*\*)?((?:{'|'.join(WORDS)}): .*?)(?:\*\*)?$", text, re.M)
    return headline


def assert_verdict(aclbench, outcome, word, *causes):
    """The command, `report --check` and the files all agree on it."""
    headline = headline_in(outcome.out)
    assert (headline.split(":")[0], outcome.code) == (word, WORDS[word]), outcome.out
    assert all(cause in headline for cause in causes), headline
    assert headline_in((outcome.folder / "summary.md").read_text()).startswith(word)
    assert f'"conclusion":{json.dumps(headline)}' in (outcome.folder / "report.html").read_text()
    suite = ElementTree.parse(outcome.folder / "junit.xml").find("testsuite")
    assert (int(suite.get("failures")) + int(suite.get("errors")) == 0) == (word == "OK")
    again = aclbench("report", outcome.folder, "--check")
    assert (again.code, headline_in(again.out)) == (outcome.code, headline)


@pytest.fixture
def check(aclbench, tmp_path):
    def made_up(results, **header):
        folder = write_run(tmp_path / f"made{next(aclbench.numbers)}", results, **header)
        return aclbench.into_new_folder("report", folder, "--check")
    return made_up


@pytest.mark.parametrize("macros", [{"REFUSES_FROM": 0}, {"SKIPS_FROM": 0}], ids=["refuses", "skips"])
def test_a_named_backend_that_checked_nothing_is_no_success(aclbench, tmp_path, macros):
    backends = ["--backend", "cpu", "--backend", steered(tmp_path / "idle.so", **macros)]
    for outcome in (aclbench.check(*RELUS, *backends), aclbench.hunt("--op", "activation", "--cases", 5, *backends)):
        assert_verdict(aclbench, outcome, "UNDECIDED", "idle.so checked nothing")
        assert "No fault found" not in outcome.out


def test_nor_is_one_that_lacks_the_operator_or_only_refused_as_expected(aclbench, tmp_path):
    relu = ["--backend", steered(tmp_path / "relu.so")]
    assert_verdict(aclbench, aclbench.hunt("--op", "permute", "--cases", 5, "--backend", "cpu", *relu), "UNDECIDED")
    expected = ["--case", "{op: permute, shape: [2, 3], perm: [0, 0], expect_status: invalid}"]
    assert_verdict(aclbench, aclbench.check(*expected, *relu), "OK")
    assert_verdict(aclbench, aclbench.check(*expected, "--case", "{op: softmax, shape: [2]}", *relu), "UNDECIDED")


def test_a_default_backend_or_one_device_of_several_may_check_nothing(aclbench, check):
    results = [result(1, backend="opencl", device="a"), result(1, backend="opencl", device="b", status="unsupported")]
    for names, word in [(["", ""], "OK"), (["opencl", "opencl"], "OK"), (["opencl:0", "opencl:1"], "UNDECIDED")]:
        devices = [{"backend": "opencl", "device": device, "named_as": name} for device, name in zip("ab", names)]
        assert_verdict(aclbench, check(results, devices=devices), word)


def test_strict_counts_skipped_cases(aclbench, tmp_path):
    arguments = [*RELUS, "--backend", steered(tmp_path / "small.so", SKIPS_FROM=2)]
    assert_verdict(aclbench, aclbench.check(*arguments), "OK", "1 passed, 3 skipped")
    assert_verdict(aclbench, aclbench.check(*arguments, "--strict"), "FAILED", "--strict")


@pytest.mark.parametrize("new, old, word, cause", [
    ({}, {}, "OK", "8 passed"),
    ({"REFUSES_FROM": 3}, {}, "FAILED", "2 results refused or skipped where the baseline passes"),
    ({"SKIPS_FROM": 4}, {}, "FAILED", "1 result refused or skipped where"),
    ({"REFUSES_FROM": 0}, {}, "FAILED", "4 results refused"),
    ({"REFUSES_FROM": 3}, {"REFUSES_FROM": 3}, "OK", "4 unsupported"),
    ({}, {"REFUSES_FROM": 3}, "OK", "2 unsupported"),
    ({}, {"REFUSES_FROM": 0}, "UNDECIDED", "old.so checked nothing"),
    ({"REFUSES_FROM": 0}, {"REFUSES_FROM": 0}, "NOTHING RAN", "new.so checked nothing"),
    ({"WRONG_FROM": 4}, {}, "FAILED", "1 failed"),
])
def test_both_gates_give_one_answer_on_a_change(aclbench, tmp_path, new, old, word, cause):
    new, old = steered(tmp_path / "new.so", **new), steered(tmp_path / "old.so", **old)
    assert_verdict(aclbench, aclbench.run(*RELUS, "--backend", new, "--baseline", old, *WIDE_GATE), word, cause)
    stored = [aclbench.check(*RELUS, "--backend", version).folder for version in (old, new)]
    compared = aclbench("compare", *stored, "--threshold", "5%")
    assert (compared.code, headline_in(compared.out).split(":")[0]) == (WORDS[word], word)


def test_a_baseline_without_a_threshold_is_no_gate(aclbench, tmp_path):
    run = aclbench.run(*RELUS, "--backend", steered(tmp_path / "new.so", REFUSES_FROM=3), "--baseline", "cpu",
                       *WIDE_GATE[2:])
    assert_verdict(aclbench, run, "OK")


def test_an_implementation_that_is_listed_twice_is_named(aclbench, tmp_path):
    run = aclbench.check(*RELUS, "--backend", steered(tmp_path / "twice.so", LISTED_TWICE=1), "--impl", "all")
    assert run.code == 2 and "twice" in run.err


def pair(number, median, baseline_median=1000, **versus):
    """A result of `new` and its baseline's, in the fields of release 0.1."""
    versus = {"baseline": "old", "ratio": 0.97, "ci_low": 0.96, "ci_high": 0.98, "regression": False, **versus}
    return [result(number, backend="new", time=timing(median, versus=versus)),
            result(number, baseline_median, backend="old")]


GATE = {"settings": {"baseline": "old", "threshold": 0.05}, "command": "aclbench run --backend new --baseline old"}


@pytest.mark.parametrize("more, word, cause", [
    (pair(2, 1040), "OK", "4 passed"),
    (pair(2, 1210), "UNDECIDED", "1 result looked slower"),
    (pair(2, 1210, regression=True), "FAILED", "1 result slower"),
    ([result(2, backend="new"), result(2, 1000, backend="old")], "UNDECIDED", "could not be timed"),
    ([result(2, backend="new"), result(2, backend="old")], "OK", "4 passed"),
    ([result(2, backend="new", status="unsupported"), result(2, 1000, backend="old")], "FAILED", "baseline passes"),
    ([result(2, backend="new", status="known_failure"), result(2, 1000, backend="old")], "OK", "1 known to fail"),
    ([*pair(2, 1000), result(2, backend="new", impl="other", status="unsupported")], "OK", "1 unsupported"),
])
def test_a_gate_is_judged_from_its_records_in_any_order(aclbench, check, more, word, cause):
    results = pair(1, 1000) + more
    for order in (results, sorted(results, key=lambda record: record["backend"], reverse=True)):
        assert_verdict(aclbench, check(order, **GATE), word, cause)


def test_every_ratio_agrees_with_the_times_beside_it(aclbench, check):
    report = check([*pair(1, 73400, 60700), *pair(2, 4, 100000), result(3, 9000, backend="new")])
    row = {line.split("  ")[0]: line for line in report.out.splitlines() if "us" in line}
    assert "1.21x (0.96 to 1.21)" in row["matmul m 1"] and "0.000040x" in row["matmul m 2"]
    assert "0.46x" in row["total of 2 cases timed on all"]
    assert not re.search(r"\dx", row["total of each one's own cases (3, 2)"])
    with open(report.folder / "results.csv") as file:
        assert float(next(csv.DictReader(file))["baseline_ratio"]) == 73400 / 60700
    assert f",{73400 / 60700},0.96," in (report.folder / "report.html").read_text()
    compared = aclbench("compare", f"{report.folder}@old", f"{report.folder}@new").out
    assert "1.21x" in compared and "0.000040x" in compared


def test_a_run_stores_the_ratio_of_its_times(aclbench, tmp_path):
    run = aclbench.run(*RELUS, "--backend", steered(tmp_path / "relu.so"), "--baseline", "cpu", *WIDE_GATE[2:])
    assert len(run.cases) == 8
    for new, old in zip(run.cases[::2], run.cases[1::2]):
        versus = new["time"]["versus"]
        assert versus["ci_low"] <= versus["ratio"] == new["time"]["median_ns"] / old["time"]["median_ns"]


def on_special_values(number, **fields):
    return result(number, **{"case": {"op": "matmul", "m": number, "values": "special"}, "status": "fail",
                             "reason": "mismatch", **fields})


@pytest.mark.parametrize("settings, fields, word", [
    ({"hunt": True}, {}, "OK"),
    ({"hunt": True}, {"shrunk": {"op": "matmul", "m": 1, "values": "special"}}, "OK"),
    ({"hunt": True}, {"shrunk": {"op": "matmul", "m": 1}}, "FAILED"),
    ({"hunt": True}, {"case": {"op": "matmul", "m": 2, "values": "wide"}}, "FAILED"),
    ({"hunt": True}, {"reason": "padding_write"}, "FAILED"),
    ({"hunt": True}, {"status": "crash", "reason": None}, "FAILED"),
    ({"hunt": True}, {"status": "timeout", "reason": None}, "FAILED"),
    ({"hunt": True, "values_pinned": True}, {}, "FAILED"),
    ({}, {}, "FAILED"),
])
def test_only_a_hunts_wrong_values_on_special_data_are_differences(aclbench, check, settings, fields, word):
    report = check([result(1), on_special_values(2, **fields)], settings=settings)
    assert_verdict(aclbench, report, word)
    assert ("DIFFERENCE matmul m 2" in report.out) == ("1 passed, 1 difference" in report.out) == (word == "OK")


@pytest.mark.parametrize("lenient, strict, records", [
    ({"hunt": True}, {}, [on_special_values(2)]),
    ({"strict": False}, {"strict": True}, [result(2, status="skipped")]),
])
def test_merging_excuses_nothing(aclbench, tmp_path, lenient, strict, records):
    parts = [write_run(tmp_path / "a", [result(1)], settings=lenient),
             write_run(tmp_path / "b", records, settings=strict)]
    assert_verdict(aclbench, aclbench.into_new_folder("report", *parts, "--check"), "FAILED")


def test_omitted_checks_are_kept_and_counted_by_case(check):
    audit, data = "the window audit, as the output is sparse", "one data set, as the case is large"
    report = check([result(1, omitted_checks=[audit, data]), result(1, backend="other", omitted_checks=[audit]),
                    result(2, omitted_checks=[audit]), result(3)])
    assert [case.get("omitted_checks") for case in report.cases] == [[audit, data], [audit], [audit], None]
    for text in (report.out, *((report.folder / name).read_text() for name in ("summary.md", "report.html"))):
        assert f"Left out in 2 cases: {audit}." in text and f"Left out in 1 case: {data}." in text


@pytest.mark.parametrize("base, new, headers, word, cause", [
    ([result(1, status="unsupported")], [result(1, status="unsupported")], {}, "NOTHING RAN", "nothing"),
    ([result(1, status="fail")], [result(1, status="fail")], {}, "FAILED", "1 result failed in the new run"),
    ([result(1), result(2, status="unsupported")], [result(1), result(2, status="crash")], {}, "FAILED", "failed"),
    ([result(1)], [result(1), result(2, status="timeout")], {}, "FAILED", "failed in the new run"),
    ([result(1)], [result(1), result(2)], {"base": {"complete": False}}, "UNDECIDED", "base was interrupted"),
    ([result(1)], [result(1)], {"new": {"complete": False}}, "INTERRUPTED", "missing"),
    ([result(1)], [result(1), result(2, status="skipped")], {"new": {"settings": {"strict": True}}},
     "FAILED", "strict"),
    ([result(1, 1000)], [result(1, time=timing(1200, noise=0.3))], {}, "UNDECIDED", "may have got slower"),
    ([result(1, 1000)], [result(1, time=timing(900, noise=0.3))], {}, "OK", "nothing looks slower"),
    ([result(1, 1000)], [result(1, time=timing(1000, probes=(0.8, 0.8)))], {}, "UNDECIDED", "may have got slower"),
    ([result(1, 1000)], [result(1)], {}, "UNDECIDED", "a time in only one run"),
    ([result(1)], [result(1)], {}, "OK", "no times were compared"),
])
def test_compare_passes_only_what_it_can_vouch_for(aclbench, tmp_path, base, new, headers, word, cause):
    gate = ["compare", write_run(tmp_path / "base", base, **headers.get("base", {})),
            write_run(tmp_path / "new", new, **headers.get("new", {})), "--threshold", "5%"]
    done = aclbench(*gate)
    assert done.code == WORDS[word] and re.match(f"{word}: .*{cause}", headline_in(done.out)), done.out
    assert json.loads(aclbench(*gate, "--json").out)["gate"] == {0: "pass", 1: "fail", 3: "undecided"}[done.code]


def test_compare_judges_only_the_columns_that_it_is_given(aclbench, tmp_path):
    write_run(tmp_path / "run", [result(1), result(1, backend="good"), result(1, backend="bad", status="fail")])
    for name, code in [("good", 0), ("bad", 1)]:
        assert aclbench("compare", "run@cpu", f"run@{name}", "--threshold", "5%").code == code
