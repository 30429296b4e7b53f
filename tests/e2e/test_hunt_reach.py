"""What a default hunt reaches, how it says so, and how it counts what it finds there."""

import collections
import re

import yaml
from quirky import Quirky


def coverage(hunt, subject):
    """The counts on one line of the summary, and the words after its "never"."""
    met, _, missed = re.search(rf"^  {subject}: (.*)$", hunt.out, re.MULTILINE)[1].partition("never ")
    counts = {word: int(count) for word, count in re.findall(r"(\w[\w ]*) (\d+)(?:, |; |$)", met)}
    return counts, set(missed.split(", ")) - {""}


def found_cases(hunt):
    return yaml.safe_load((hunt.folder / "found.yaml").read_text())["sweeps"]


def test_a_default_hunt_reaches_related_sizes_all_values_history_and_odd_strides(aclbench):
    hunt = Quirky(aclbench).hunt("activation", 150)
    assert hunt.code == 0, hunt.out
    sizes, missed_sizes = coverage(hunt, "sizes")
    assert set(sizes) >= {"edge", "round", "equal", "long axis"} and sum(sizes.values()) == 150
    assert "large output" in missed_sizes, "the plugin refuses those"
    recorded = collections.Counter(case["case"].get("values", "usual") for case in hunt.cases)
    assert coverage(hunt, "values") == (recorded, set()) and set(recorded) == {"usual", "wide", "special"}
    history = coverage(hunt, "history")[0]
    assert history["new processes"] > 1 and history["siblings"] >= 150
    assert set(coverage(hunt, "strides")[0]) == {"zero", "arbitrary on a unit axis", "past 31 bits", "past 32 bits"}
    assert any(max(tensor["strides"]) >= 2**31 for case in hunt.cases for tensor in case["tensors"].values())


def test_the_coverage_says_what_pinned_keys_kept_out_of_reach(aclbench):
    hunt = Quirky(aclbench).hunt("activation", 10, "--set", "values=usual", "--set", "padding=none")
    assert coverage(hunt, "values") == ({"usual": 10}, {"wide", "special"})
    assert coverage(hunt, "strides") == ({}, {"zero", "arbitrary on a unit axis", "past 31 bits", "past 32 bits"})


def test_a_fault_that_needs_an_earlier_sibling_is_kept_with_it_and_reproduces(aclbench):
    kernel = Quirky(aclbench, "plans_by_shape")
    hunt = kernel.hunt("softmax", 20)
    assert hunt.code == 1 and "has run in the same process" in hunt.out
    earlier, later = found_cases(hunt)
    assert earlier["shape"] == later["shape"] and earlier.get("log", False) != later.get("log", False)
    again = kernel.check(hunt.folder / "found.yaml", "--jobs", 1)
    assert [(case["status"], case.get("reason")) for case in again.cases] == [("pass", None), ("fail", "stale_state")]
    assert kernel.record_of(yaml.safe_dump(later, default_flow_style=True))["status"] == "pass"
    assert Quirky(aclbench).check(hunt.folder / "found.yaml", "--jobs", 1).code == 0


def test_one_wrong_line_with_several_symptoms_is_one_fault(aclbench):
    hunt = Quirky(aclbench, "stores_with_src_strides").hunt("activation", 40)
    assert hunt.code == 1
    assert {"padding_write", "out_of_bounds"} <= {case.get("reason") for case in hunt.cases}
    assert "1 distinct fault," in hunt.out and len(re.findall(r"^(FAIL|CRASH) ", hunt.out, re.MULTILINE)) == 1
    assert "it also shows as out_of_bounds" in hunt.out
