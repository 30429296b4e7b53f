"""Keeps the support table of docs/reference/operators.md true."""

import json
import re

import yaml
from conftest import ROOT

FURTHER_KEYS = {"group": {"groups": 1}}


def quoted(cell):
    return re.findall(r"`(\w+)`", cell)


def rows_of(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()[2:]]


def table():
    """Every type, and for each row its operator, its variants, its types, and whether it runs in place."""
    section = (ROOT / "docs/reference/operators.md").read_text().split("## Support")[1].split("##")[0]
    words, rows = map(rows_of, re.findall(r"(?:^\|.*\n)+", section, re.M))
    groups = {word: quoted(types) for word, types in words}
    groups["any"] = sum(groups.values(), [])

    def types_in(cell):
        return [dtype for word in re.findall(r"\w+", cell) for dtype in groups.get(word, [word])]

    return groups["any"], [(op, quoted(variants), types_in(types), in_place == "Yes")
                           for ops, variants, types, in_place in rows for op in quoted(ops)]


def small_case(aclbench, op):
    """The first case of the sweep that `new` writes."""
    assert aclbench("new", "plugin", "--op", op, op).code == 0
    return yaml.safe_load(aclbench("list", f"{op}/sweep.yaml").out.splitlines()[0])


def claims(aclbench):
    """Each case that the table speaks of, and whether it is said to run."""
    every_type, rows = table()
    small = {op: small_case(aclbench, op) for op in {row[0] for row in rows}}
    for op, variants, types, in_place in rows:
        variant_key = "fn" if "fn" in small[op] else "mode"
        for variant in [{variant_key: word, **FURTHER_KEYS.get(word, {})} for word in variants] or [{}]:
            for dtype in every_type:
                yield {**small[op], **variant, "dtype": dtype}, dtype in types
            yield {**small[op], **variant, "dtype": types[0], "in_place": True}, in_place


def test_table_lists_every_operator(aclbench):
    [cpu] = json.loads(aclbench("backends", "--json", "--backend", "cpu").out)
    assert {row[0] for row in table()[1]} == set(cpu["implementations"])


def test_table_is_true(aclbench):
    """On Oclgrind, which builds these many programs in a fraction of a driver's time."""
    claimed = list(claims(aclbench))
    sweeps = [{**case, "name": f"claim{index}"} for index, (case, _) in enumerate(claimed)]
    (aclbench.folder / "claims.yaml").write_text(json.dumps({"sweeps": sweeps}))
    outcome = aclbench.check("claims.yaml", "--backend", "cpu", "--backend", "opencl",
                             env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind"})
    found = {(case["name"], case["backend"]): case["status"] for case in outcome.cases}
    assert found == {(f"claim{index}", backend): "pass" if runs else "invalid"
                     for index, (_, runs) in enumerate(claimed) for backend in ("cpu", "opencl")}
