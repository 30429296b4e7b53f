"""Keeps the support table of docs/operators.md true."""

import json
import re

from conftest import ROOT

SMALL_CASES = {
    "permute": {"shape": [2, 3], "perm": [1, 0]},
    "conv2d": {"shape": [1, 2, 2, 2], "out_channels": 2, "kernel": 1},
    "matmul": {"m": 2, "n": 2, "k": 2},
    "pool2d": {"shape": [1, 2, 2, 2], "kernel": 1},
    "concat": {"shapes": [[2], [1]], "axis": 0},
}


def quoted(cell):
    return re.findall(r"`(\w+)`", cell)


def claims():
    """Each case that the table speaks of, with the backends that it names."""
    section = (ROOT / "docs" / "operators.md").read_text().split("## Support")[1].split("##")[0]
    header, _, *rows = (line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|"))
    for op_cell, variants, *cells in rows:
        [op] = quoted(op_cell)
        for variant in quoted(variants) or [None]:
            case = {"op": op, **SMALL_CASES.get(op, {"shape": [2, 3]})}
            if variant:
                case["mode" if op == "pool2d" else "fn"] = variant
            for column, cell in zip(header[2:], cells):
                for word in quoted(column):
                    choice = {"in_place": True} if word == "in_place" else {"dtype": word}
                    yield {**case, **choice}, set(re.findall(r"\w+", cell))


def test_table_lists_every_operator(aclbench):
    [cpu] = json.loads(aclbench("backends", "--json", "--backend", "cpu").out)
    assert {case["op"] for case, _ in claims()} == set(cpu["implementations"])


def test_table_is_true(aclbench):
    """On Oclgrind, which builds these many programs in a fraction of a driver's time."""
    claimed = list(claims())
    sweeps = [{**case, "name": f"claim{index}"} for index, (case, _) in enumerate(claimed)]
    (aclbench.folder / "claims.yaml").write_text(json.dumps({"sweeps": sweeps}))
    outcome = aclbench.check("claims.yaml", "--backend", "cpu", "--backend", "opencl",
                             env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind"})
    found = {(case["name"], case["backend"]): case["status"] for case in outcome.cases}
    assert found == {(f"claim{index}", backend): "pass" if backend in backends else "invalid"
                     for index, (_, backends) in enumerate(claimed) for backend in ("cpu", "opencl")}
