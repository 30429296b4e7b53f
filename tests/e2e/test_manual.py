"""The README and the pages under docs/ say what is so."""

import os
import re
import shlex
import subprocess

import pytest

from conftest import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The reader's own files.
PLACEHOLDERS = re.compile(r"libmine|laptop|\$")


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [line for block in blocks for line in block.splitlines() if line.startswith("aclbench ")]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["README.md", "docs/running.md", "docs/hunting.md", "docs/gate-ci.md",
                                  "docs/compare-devices.md"])
def test_the_examples_run(name, tmp_path):
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    commands = [command for command in commands_in(ROOT / name) if not PLACEHOLDERS.search(command)]
    assert commands
    for command in commands:
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True,
                              env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
        # Whether a busy machine passes a gate on speed is not this test's business.
        assert done.returncode in ((0, 1) if "--threshold" in command else (0,)), command + done.stdout + done.stderr


def test_the_page_on_sweeps_shows_what_happens(aclbench):
    page = (ROOT / "docs" / "sweeps.md").read_text()
    (aclbench.folder / "example.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    listed = aclbench("list", "example.yaml", "--details")
    assert listed.code == 0 and "name stem" in listed.out and "invalid" not in listed.out
    command, shown = re.search(r"```console\n\$ aclbench (.*)\n(.*\n)", page).groups()
    assert aclbench(*shlex.split(command)).out == shown


def test_every_option_in_an_example_exists(aclbench):
    commands = re.findall(r"^  ([a-z]+)  ", aclbench("--help").out, re.M)
    helps = {command: aclbench(command, "--help").out for command in commands}
    for page in PAGES:
        for command, rest in re.findall(rf"aclbench ({'|'.join(commands)}) ([^`|\n]*)", page.read_text()):
            for option in re.findall(r"(?:^| )(--[a-z-]+)", rest):
                assert re.search(rf"{option}\b", helps[command]), f"{page.name}: {command} {option}"


def test_every_link_leads_somewhere_and_the_readme_links_every_page():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{page.name}: {path}#{anchor}"
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readme_lists_every_package_that_the_scripts_install():
    script = 'source scripts/packages.sh; echo "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"'
    packages = subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True).stdout.split()
    listed = set(re.findall(r"[\w.+-]+", PAGES[0].read_text()))
    assert "cmake" in packages and [package for package in packages if package not in listed] == []
