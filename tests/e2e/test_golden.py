"""Ids, records and messages stay as they are: scripts and known-failures files depend on them.

After a deliberate change, run with ACLBENCH_REWRITE_GOLDEN=1 and read the difference in tests/golden.
"""

import json
import os
import re
import sys

from conftest import BUILD, ROOT

sys.path.insert(0, str(ROOT / "tests" / "faults"))
import planted  # noqa: E402

GOLDEN = ROOT / "tests" / "golden"
# Races, crashes and hangs are told with what chance decides.
REPEATABLE = {"mismatch", "unwritten", "padding_write", "padding_read", "input_modified", "stale_state"}


def expect_lines(name, lines):
    if os.environ.get("ACLBENCH_REWRITE_GOLDEN"):
        (GOLDEN / name).write_text("".join(f"{line}\n" for line in lines))
    assert lines == (GOLDEN / name).read_text().splitlines()


def test_ids_titles_placements_and_rules(aclbench):
    cases = aclbench.check(GOLDEN / "sweep.yaml", "--backend", "cpu", "--jobs", 1).cases
    fields = ("id", "title", "case", "status", "detail", "tensors")
    expect_lines("records.txt", [json.dumps([case.get(field) for field in fields]) for case in cases])


def test_the_details_of_planted_faults(aclbench, tmp_path):
    lines = []
    for fault in planted.load():
        if fault.device == "cpu" and fault.reasons and set(fault.reasons) <= REPEATABLE and not fault.files:
            backend, environment = fault.backend(BUILD, tmp_path)
            cases = aclbench.check("--backend", backend, "--case", fault.trigger, "--threads", 2, env=environment).cases
            failure = next((case for case in cases if case["status"] != "pass"), {"reason": "none", "detail": ""})
            # The last digits of a real number depend on the C library.
            detail = re.sub(r"\d+\.\d+(e[-+]\d+)?", "#", failure["detail"])
            lines.append(f"{fault.name}: {failure['reason']}: {detail}")
    expect_lines("details.txt", lines)
