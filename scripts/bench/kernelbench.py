#!/usr/bin/env python3
"""Hunts each KernelBench problem against its own model, and against one whose results are 0.1% too large.

    scripts/bench/kernelbench.py PROGRAM KernelBench/level1/*.py KernelBench/level2/*.py

It lists the problems for which the first hunt does not pass or the second does not fail.
"""

import collections
import json
import pathlib
import re
import subprocess
import sys
import tempfile

CASES = 5
PROBLEMS_IN_A_HUNT = 25  # They share the seconds that importing PyTorch takes.

# One solution serves every problem. It finds out which one from the function that builds it.
SOLUTION = """
import sys


def ModelNew(*settings):
    model = sys._getframe(1).f_locals["members"]["Model"](*settings)
    if {factor} != 1:
        model.register_forward_hook(lambda module, inputs, result: (result * {factor}).to(result.dtype))
    return model
"""


def hunt(program: str, problems: list[pathlib.Path], factor: float) -> dict[pathlib.Path, str]:
    """For each problem: "pass", "fail", or what happened instead."""
    outcomes: dict[pathlib.Path, str] = {}
    while rest := [problem for problem in problems if problem not in outcomes]:
        with tempfile.TemporaryDirectory() as folder:
            solution, results = pathlib.Path(folder, "solution.py"), pathlib.Path(folder, "out", "results.jsonl")
            solution.write_text(SOLUTION.format(factor=factor))
            # A failure that is known is not shrunk, which would take most of the time.
            known = pathlib.Path(folder, "known.yaml")
            known.write_text("- {match: {in_place: false}, reason: mismatch, why: it is counted here}")
            done = subprocess.run([program, "hunt", *(f"--op={problem}" for problem in rest), f"--backend={solution}",
                                   f"--cases={CASES}", "--threads=1", f"--out={results.parent}",
                                   f"--known-failures={known}", "--timeout=10m"], capture_output=True, text=True)
            print(done.stdout, done.stderr, file=sys.stderr, flush=True)
            statuses = collections.defaultdict(set)
            for record in map(json.loads, results.read_text().splitlines() if results.exists() else []):
                # As in any hunt, differences on special values do not count.
                if record["type"] == "case" and "`values: special`" not in (record.get("detail") or ""):
                    statuses[record["case"]["op"]].add(record["status"])
        for problem in rest:
            seen = statuses[re.sub(r"\W", "_", problem.stem)]
            if done.returncode == 2 and problem.name in done.stderr:
                outcomes[problem] = done.stderr[done.stderr.index(problem.name):].splitlines()[0]
            elif seen & {"fail", "crash", "timeout"}:
                outcomes[problem] = "a failure that is no mismatch"
            elif "known_failure" in seen:
                outcomes[problem] = "fail"
            elif seen:
                outcomes[problem] = "pass" if "pass" in seen else ", ".join(sorted(seen))
        if not any(problem in outcomes for problem in rest):
            sys.exit("the hunt gave no result")
    return outcomes


def main() -> None:
    problems = [pathlib.Path(word).resolve() for word in sys.argv[2:]]
    met = 0
    for first in range(0, len(problems), PROBLEMS_IN_A_HUNT):
        batch = problems[first:first + PROBLEMS_IN_A_HUNT]
        same = hunt(sys.argv[1], batch, 1)
        off = hunt(sys.argv[1], [problem for problem in batch if same[problem] == "pass"], 1.001)
        for problem in batch:
            if off.get(problem) == "fail":
                met += 1
            else:
                print(f"{problem.parent.name}/{problem.name}: own model: {same[problem]}; 0.1% off: {off.get(problem)}")
        print(f"{met} of {first + len(batch)} pass against their own model and fail against the other", flush=True)


if __name__ == "__main__":
    main()
