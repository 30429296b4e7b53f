"""`aclbench compare`, on runs whose times are chosen."""

import json
import math
import random

import pytest
from made_up_runs import STAND_IN, result, timing, write_run


@pytest.fixture
def compare(aclbench, tmp_path):
    def gate(base, new, **new_header):
        """The exit status and the JSON of a 5% gate."""
        number = next(aclbench.numbers)
        done = aclbench("compare", write_run(tmp_path / f"base{number}", base),
                        write_run(tmp_path / f"new{number}", new, **new_header), "--threshold", "5%", "--json")
        return done.code, json.loads(done.out)
    return gate


def verdicts(comparison):
    return [case["verdict"] for case in comparison["cases"]]


def test_each_case_gets_a_verdict_and_all_a_geometric_mean(compare):
    new = [result(1, 1200), result(2, 800), result(3, 1010), result(4, time=timing(1080, noise=0.2))]
    code, comparison = compare([result(number, 1000) for number in (1, 2, 3, 4)], new)
    assert verdicts(comparison) == ["slower", "faster", "unchanged", "inconclusive"]
    assert comparison["geometric_mean"] == pytest.approx((1.2 * 0.8 * 1.01 * 1.08) ** 0.25)
    assert (code, comparison["gate"]) == (1, "fail")


@pytest.mark.parametrize("base, new, untimed", [(None, 1000, "the base"), (1000, None, "the new run")])
def test_a_side_without_times_draws_a_warning(compare, base, new, untimed):
    _, comparison = compare([result(1, base)], [result(1, new)])
    assert any(warning.startswith(f"{untimed} has no time for 1 case") for warning in comparison["warnings"])


def test_only_a_threshold_makes_it_a_gate(aclbench, tmp_path):
    runs = write_run(tmp_path / "a", [result(1, 1000)]), write_run(tmp_path / "b", [result(1, 1500)])
    assert [aclbench("compare", *runs, *gate).code for gate in ([], ["--threshold", "5%"], ["--threshold", "80%"])] \
        == [0, 1, 0]


@pytest.mark.parametrize("median, probes, verdict, why", [
    (1300, (1.3, 1.3), "unchanged", "the machine was slower"),
    (1300, (1.0, 1.0), "slower", ""),
    (2000, (1.3, 1.3), "slower", ""),
    (700, (0.7, 0.7), "unchanged", "the machine was faster"),
])
def test_the_probes_tell_a_slower_machine_from_a_slower_kernel(compare, median, probes, verdict, why):
    code, comparison = compare([result(1, 1000)], [result(1, time=timing(median, probes=probes))])
    assert (comparison["cases"][0]["verdict"], comparison["cases"][0]["why"]) == (verdict, why)
    assert code == (verdict == "slower")


@pytest.mark.parametrize("gbps, gflops, verdict", [
    (5000, 0, "inconclusive"), (10, 0, "slower"), (2000, 95, "slower")], ids=["streams", "fits a cache", "computes"])
def test_slower_memory_excuses_only_a_kernel_that_may_wait_for_it(compare, gbps, gflops, verdict):
    rates = {"gbps": gbps, "gflops": gflops, "peak_gbps": 10000}
    new = result(1, time=timing(1300, probes=(1.0, 1.35), **rates))
    assert verdicts(compare([result(1, time=timing(1000, **rates))], [new])[1]) == [verdict]


def test_it_says_when_it_cannot_tell(compare):
    base = [result(1, 1000)]
    assert "cannot be told" in compare(base, [result(1, time=timing(1500, probes=None))])[1]["warnings"][0]
    for new, header, cause in [(result(1, 1500, device="other chip"), {}, "device"),
                               (result(1, 1500), {"threads": 4}, "threads"),
                               (result(1, 1500), {"cache": "cold"}, "cache")]:
        code, comparison = compare(base, [new], **header)
        assert (code, verdicts(comparison)) == (3, ["inconclusive"])
        assert f"differ in {cause}" in comparison["warnings"][0]


def test_noise_over_many_cases_raises_no_alarm_and_hides_no_slowdown(compare):
    dice = random.Random(1)

    def noisy_run(slow_case=None):
        return [result(number, 1000 * math.exp(dice.gauss(0, 0.025)) * (1.4 if number == slow_case else 1))
                for number in range(100)]

    assert 1 not in [compare(noisy_run(), noisy_run())[0] for _ in range(15)]
    slower = [case["case"]["m"] for case in compare(noisy_run(), noisy_run(17))[1]["cases"] if case["regression"]]
    assert slower == [17]


def test_a_slowdown_that_no_single_case_proves_fails_by_the_mean(compare):
    def run(median):
        return [result(number, time=timing(median, noise=0.08, seed=number)) for number in range(40)]

    code, comparison = compare(run(1000), run(1100))
    assert (code, comparison["counts"]["slower"], comparison["columns"][0]["verdict"]) == (1, 0, "slower")


@pytest.mark.parametrize("status", ["fail", "crash", "timeout", "invalid", "unsupported", "skipped", "known_failure"])
def test_a_pass_that_became_anything_else_fails_the_gate(compare, status):
    code, comparison = compare([result(1)], [result(1, status=status, impl="")])
    assert (code, verdicts(comparison)) == (1, ["status_changed"])
    assert compare([result(1, status=status), result(2)], [result(1), result(2)])[0] == 0


def test_a_missing_pass_fails_the_gate_and_an_added_case_does_not(compare):
    code, comparison = compare([result(1), result(2)], [result(1), result(3)])
    assert (code, verdicts(comparison)) == (1, ["untimed", "added", "missing"])
    assert compare([result(1)], [result(1), result(3)])[0] == 0
    assert "interrupted" in compare([result(1)], [result(1)], complete=False)[1]["warnings"][0]


def test_accuracy_that_got_worse_is_shown(compare):
    worse = {"max_abs": 1e-5, "max_rel": 1e-5, "max_ulp": 40, "bound_used": 0.9}
    code, comparison = compare([result(1), result(2)], [result(1, accuracy=worse), result(2)])
    assert (code, [case["less_accurate"] for case in comparison["cases"]]) == (0, [True, False])


def test_a_tighter_bound_is_no_loss_of_accuracy(compare):
    loose = {"max_abs": 2e-6, "max_rel": 1e-6, "max_ulp": 4, "bound_used": 0.005}
    base = [result(1, accuracy=loose, liberties={"error_factor": 32}), result(2, accuracy=loose)]
    assert [case["less_accurate"] for case in compare(base, [result(1), result(2)])[1]["cases"]] == [False, True]


def test_devices_and_implementations_join_only_where_they_repeat(compare):
    assert verdicts(compare([result(1, 1000, impl="old")], [result(1, 1500, impl="new")])[1]) == ["slower"]
    for field in ("impl", "device"):
        base = [result(1, 1000, **{field: "a"}), result(1, 3000, **{field: "b"})]
        assert verdicts(compare(base, base[::-1])[1]) == ["unchanged", "unchanged"]


def test_shards_that_swapped_machines_are_not_missing(compare):
    code, comparison = compare([result(1, 1000, device="a"), result(2, 2000, device="b")],
                               [result(1, 2000, device="b"), result(2, 1000, device="a")])
    assert (code, verdicts(comparison)) == (3, ["inconclusive", "inconclusive"])


def test_any_two_columns_can_be_compared(aclbench, tmp_path):
    write_run(tmp_path / "me@work", [result(1, 1000), result(1, 100, backend="opencl", device="Big GPU"),
                                     result(1, 4000, backend="opencl", device="PoCL")])
    for column, ratio in [("opencl:gpu", 0.1), ("opencl:Big GPU", 0.1), ("opencl:pocl", 4)]:
        done = aclbench("compare", "me@work@cpu", f"me@work@{column}", "--json")
        assert json.loads(done.out)["geometric_mean"] == pytest.approx(ratio)
    for column, cause in [("opencl", "several"), ("onednn", "none")]:
        refused = aclbench("compare", "me@work@cpu", f"me@work@{column}")
        assert refused.code == 2 and cause in refused.err and "me@work@opencl:PoCL" in refused.err


def test_runs_that_share_nothing_do_not_pass(aclbench, tmp_path):
    done = aclbench("compare", write_run(tmp_path / "a", [result(1)]), write_run(tmp_path / "b", [result(2)]))
    assert done.code == 3 and "share no case" in done.out


def test_the_terminal_markdown_and_files_agree(aclbench, tmp_path):
    runs = (write_run(tmp_path / "a", [result(1, 1000), result(2, 1000)]),
            write_run(tmp_path / "b", [result(1, 1500), result(2, status="fail", reason="race", detail="it varies")]))
    terminal = aclbench("compare", *runs, "--threshold", "5%", "--out", "saved").out
    markdown = aclbench("compare", *runs, "--threshold", "5%", "--format", "markdown").out
    for text in (terminal, markdown):
        for fact in ("1.50x", "fail (race)", "it varies", "FAILED: 1 result got slower"):
            assert fact in text
    assert (tmp_path / "saved" / "comparison.md").read_text() == markdown
    assert json.loads((tmp_path / "saved" / "comparison.json").read_text())["counts"]["lost_passes"] == 1


def test_real_runs_carry_probes_and_a_new_fault_fails_the_gate(aclbench):
    options = ["--case", "{op: permute, shape: [3..4], perm: [0]}", "--backend", STAND_IN, "--threads", "1",
               "--max-time", "1ms"]
    base, new = aclbench.run(*options), aclbench.run(*options, env={"STAND_IN_FAULTY": "1"})
    assert aclbench("compare", base.folder, base.folder, "--threshold", "5%").code == 0
    done = aclbench("compare", base.folder, new.folder, "--threshold", "5%", "--json")
    comparison = json.loads(done.out)
    assert (done.code, comparison["counts"]["lost_passes"]) == (1, 1)
    assert comparison["cases"][1]["machine_ratio"] != 1
