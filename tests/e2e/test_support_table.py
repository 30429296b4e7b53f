"""Keeps the support table of docs/reference/operators.md true."""

import json
import re

import yaml
from conftest import ROOT


def quoted(cell):
    return re.findall(r"`(\w+)`", cell)


def table():
    """The columns of types and options, and for each row its operator, its variants and its cells."""
    section = (ROOT / "docs/reference/operators.md").read_text().split("## Support")[1].split("##")[0]
    header, _, *rows = (line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|"))
    return header[2:], [(op, quoted(variants), cells) for ops, variants, *cells in rows for op in quoted(ops)]


def small_case(aclbench, op):
    """The first case of the sweep that `new` writes."""
    assert aclbench("new", "plugin", "--op", op, op).code == 0
    return yaml.safe_load(aclbench("list", f"{op}/sweep.yaml").out.splitlines()[0])


def claims(aclbench):
    """Each case that the table speaks of, with the backends that it names."""
    columns, rows = table()
    small = {op: small_case(aclbench, op) for op in {row[0] for row in rows}}
    for op, variants, cells in rows:
        variant_key = "fn" if "fn" in small[op] else "mode"
        for variant in [{variant_key: word} for word in variants] or [{}]:
            taken = []
            for column, cell in zip(columns, cells):
                for word in quoted(column):
                    choice = {"in_place": True, "dtype": taken[0]} if word == "in_place" else {"dtype": word}
                    backends = set(re.findall(r"\w+", cell)) if word in (quoted(cell) or [word]) else set()
                    taken += [word] * bool(backends)
                    yield {**small[op], **variant, **choice}, backends


def test_table_lists_every_operator(aclbench):
    [cpu] = json.loads(aclbench("backends", "--json", "--backend", "cpu").out)
    assert {op for op, _, _ in table()[1]} == set(cpu["implementations"])


def test_table_is_true(aclbench):
    """On Oclgrind, which builds these many programs in a fraction of a driver's time."""
    claimed = list(claims(aclbench))
    sweeps = [{**case, "name": f"claim{index}"} for index, (case, _) in enumerate(claimed)]
    (aclbench.folder / "claims.yaml").write_text(json.dumps({"sweeps": sweeps}))
    outcome = aclbench.check("claims.yaml", "--backend", "cpu", "--backend", "opencl",
                             env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind"})
    found = {(case["name"], case["backend"]): case["status"] for case in outcome.cases}
    assert found == {(f"claim{index}", backend): "pass" if backend in backends else "invalid"
                     for index, (_, backends) in enumerate(claimed) for backend in ("cpu", "opencl")}
