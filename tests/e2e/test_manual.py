"""The manual's links lead somewhere, and its reference is complete. test_guides.py runs its commands."""

import json
import re
import subprocess

import pytest

from conftest import ROOT
from pages import PAGES, README, name_of, prose_of

OPTION = r"(?<![\w-])--[a-z][a-z-]*"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def reference(name):
    return (ROOT / "docs" / "reference" / name).read_text()


@pytest.fixture
def helps(aclbench):
    commands = re.findall(r"^  ([a-z]+)  ", aclbench("--help").out, re.M)
    assert "run" in commands
    return {command: aclbench(command, "--help").out for command in commands}


def test_every_link_leads_somewhere():
    assert [(name_of(page), str(target), anchor) for page in PAGES for target, anchor in links_in(page)
            if not target.exists() or (anchor and anchor not in anchors_of(target))] == []


def test_the_readme_links_every_page():
    assert set(PAGES) - {target for target, _ in links_in(README)} == {README}


def test_every_page_that_the_code_names_exists():
    names = {"summary.md", "comparison.md", "comment.md", *(page.name for page in PAGES), *map(name_of, PAGES)}
    files = [path for folder in ("src", "ops", "scripts", "configs", "examples", "cmake")
             for path in (ROOT / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    named = {name for path in files for name in re.findall(r"\w[\w/-]*\.md\b", path.read_text(errors="replace"))}
    assert "docs/reference/plugins.md" in named and named - names == set()


def test_every_script_and_sample_that_a_page_names_exists():
    named = {name for page in PAGES if page.name != "CHANGELOG.md"
             for name in re.findall(r"(?<![\w/])(?:scripts|configs|examples|tests)/[\w./*-]*[\w*]", page.read_text())}
    assert "scripts/run.sh" in named
    assert [name for name in named if not any(ROOT.glob(name)) and not any(ROOT.glob(name + ".*"))] == []


def test_every_option_in_an_example_exists(helps):
    for page in PAGES:
        for command, rest in re.findall(rf"aclbench ({'|'.join(helps)}) ([^`|\n]*)", page.read_text()):
            assert set(re.findall(OPTION, rest)) <= set(re.findall(OPTION, helps[command])), f"{page.name}: {rest}"


def test_the_reference_has_every_command_and_option_and_no_other(helps):
    page = reference("commands.md")
    assert set(helps) <= set(re.findall(r"^## (\w+)$", page, re.M))
    offered = {option for text in helps.values() for option in re.findall(OPTION, text)}
    assert set(re.findall(OPTION, page)) == offered | {"--version"}


def test_the_reference_has_every_key(aclbench):
    def undocumented(outcome, text):
        """The message about an unknown key lists the known ones."""
        keys = outcome.err.split("expected one of: ")[1].strip().split(", ")
        return [key for key in keys if f"`{key}`" not in text]

    [cpu] = json.loads(aclbench("backends", "--json", "--backend", "cpu").out)
    for op in cpu["implementations"]:
        table = re.search(rf"^\| `op` .*\n(\|.*\n)*?\| `{op}` .*", reference("operators.md"), re.M)[0]
        listed = aclbench("list", "--case", f"{{op: {op}, zzzzzzzz: 1}}")
        assert undocumented(listed, table + reference("sweeps.md")) == [], op
    (aclbench.folder / "kernel.yaml").write_text("op: softmax\nzzzzzzzz: 1\n")
    assert undocumented(aclbench("backends", "--backend", "kernel.yaml"), reference("manifests.md")) == []


def test_the_reference_has_every_environment_variable():
    sources = [path for pattern in ("*.cpp", "*.py") for path in (ROOT / "src").rglob(pattern)]
    read = {name for path in sources
            for name in re.findall(r'(?:getenv|environ\.get)\("(ACLBENCH_\w+)"', path.read_text())}
    assert "ACLBENCH_PYTHON" in read
    assert [name for name in read if name not in reference("commands.md")] == ["ACLBENCH_SANITIZER_LOG"]  # Internal.


def test_each_help_fits_a_terminal(aclbench, helps):
    for text in aclbench("--help").out, *helps.values():
        assert max(map(len, text.splitlines())) <= 100, text


def test_the_manual_lists_every_package_that_the_scripts_install():
    lists = " ".join(f"${{{kind}_packages[@]}}" for kind in ("build", "test", "optional_test", "lint"))
    script = f"source scripts/packages.sh; echo {lists}"
    packages = subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True).stdout.split()
    listed = set(re.findall(r"[\w+-]+(?:\.\w+)*", (ROOT / "docs" / "guides" / "install.md").read_text()))
    assert "cmake" in packages and [package for package in packages if package not in listed] == []
