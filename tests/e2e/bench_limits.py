"""Measures refusals and large sweeps. Usage: /usr/bin/python3 tests/e2e/bench_limits.py [refusals] [list] [run]"""

import pathlib
import sys
import tempfile

from made_up_runs import usage_of
from test_sweep_files import PAST_A_LIMIT, doubling_aliases, every_perm_of_many_shapes, tiny_cases

TOO_MANY_CASES = "{op: matmul, m: 1..1000000, n: 1..1000000, k: 1..100000}"


def written_out(cases):
    return "sweeps:\n" + "".join(f"- {{op: matmul, m: {m + 1}, n: 1, k: 1}}\n" for m in range(cases))


# These pass a limit only at their end, so all of each is parsed. The later ones are as large as a file may be.
LATE = {
    "50,000 cases, then too many": lambda: written_out(50_000) + "- " + TOO_MANY_CASES,
    "165,000 cases, then too many": lambda: written_out(165_000) + "- " + TOO_MANY_CASES,
    "values, then aliases": lambda: "b: [" + "1," * 1_490_000 + "]\n" + doubling_aliases("[1, 1]", "[@, @]"),
    "keys, then a cycle": lambda: "".join(f"k{n}: 1\n" for n in range(1_490_000)) + "z: &a [*a]",
    "a list of sizes": lambda: TOO_MANY_CASES.replace("1..1000000", str(list(range(1, 1_490_000))), 1),
    "a list of shapes": lambda: every_perm_of_many_shapes(1_200_000, "x1x1x1"),
}


def show(name, *arguments, code=0):
    seconds, peak = usage_of(*arguments, code=code)
    print(f"{name:40} {seconds:7.2f} s of one core, {peak / 2**20:4.0f} MiB", flush=True)


parts = sys.argv[1:] or ["refusals", "list", "run"]
with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder) / "sweep.yaml"
    refused = {name: content for name, (content, _) in PAST_A_LIMIT.items()} | LATE
    for name in refused if "refusals" in parts else []:
        path.write_text(refused[name]())
        show(f"{name}, {path.stat().st_size / 2**20:.1f} MiB", "list", path, code=2)
    for cases in 100_000, 1_000_000:
        if "list" in parts:
            show(f"list {cases:,}", "list", "--case", tiny_cases(cases))
        if "run" in parts:
            show(f"run {cases:,}", "run", "--no-time", "--backend", "cpu", "--threads", "1", "--case",
                 tiny_cases(cases), "--out", f"{folder}/{cases}")
