"""The source tree is laid out as the pages under docs/development say, and they show real files."""

import re

from conftest import ROOT

PAGE = (ROOT / "docs/development/architecture.md").read_text()
SOURCES = [path for path in sorted((ROOT / "src").rglob("*")) if path.suffix in (".h", ".cpp")]


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def test_each_folder_is_listed_and_uses_only_those_above_it():
    listed = re.findall(r"^\| `src/(\w+)/", PAGE, re.M)
    assert sorted(listed) == sorted({folder_of(path) for path in SOURCES})
    for path in SOURCES:
        allowed = listed[:listed.index(folder_of(path)) + 1] + ["aclbench"] + ["ops"] * (folder_of(path) == "cli")
        assert set(re.findall(r'^#include "(\w+)/', path.read_text(), re.M)) <= set(allowed), path


def test_only_the_importers_and_the_examples_name_an_operator():
    operators = "|".join(schema.parent.name for schema in ROOT.glob("ops/*/schema.cpp"))
    assert "conv2d" in operators
    for path in SOURCES:
        if folder_of(path) not in ("import", "include"):
            # One type of line in compare's JSON shares its name with an operator.
            assert not re.search(f'(?<!"type", )"({operators})"', path.read_text()), path


def test_the_files_that_the_page_names_exist():
    for name in re.findall(r"`([a-z_]+/[\w/.-]*)`", PAGE):
        stems = [f"{root}{name.replace('OPERATOR', 'permute')}" for root in ("", "src/", "src/backend/", "tests/")]
        assert any((ROOT / (stem + suffix)).exists() for stem in stems for suffix in ("", ".h")), name


def test_the_example_operator_is_shown_whole_and_is_short():
    page = (ROOT / "docs/development/adding-an-operator.md").read_text()
    shown = dict(re.findall(r"^`ops/([\w/.]+)`:\n\n```\w+\n(.*?)^```", page, re.M | re.S))
    example = ROOT / "tests" / "fixtures" / "new_operator"
    assert shown == {str(path.relative_to(example)): path.read_text() for path in example.glob("*/*")}
    assert 0 < sum(text.count("\n") for text in shown.values()) < 150
