"""The README and the pages under docs/ say what is so."""

import os
import re
import shlex
import subprocess

import pytest
import yaml

from conftest import BUILD, ROOT
from steered import SOURCE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*/*.md"))]
# The reader's own files.
PLACEHOLDERS = re.compile(r"libmine|laptop|\$")


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [line for block in blocks for line in block.splitlines() if line.startswith("aclbench ")]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["README.md", "docs/reference/commands.md", "docs/reference/hunting.md",
                                  "docs/guides/gate-ci.md", "docs/guides/compare-devices.md"])
def test_the_examples_run(name, tmp_path):
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    commands = [command for command in commands_in(ROOT / name) if not PLACEHOLDERS.search(command)]
    assert commands
    for command in commands:
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True,
                              env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
        # Whether a busy machine passes a gate on speed is not this test's business.
        assert done.returncode in ((0, 1, 3) if "--threshold" in command else (0,)), command + done.stdout + done.stderr


@pytest.mark.parametrize("change, failing_steps", [
    ("/* A comment. */", []),
    ("#define SLEEP_US 2000", ["Check both versions, and time them in turn"]),
    ("#define REFUSES_FROM 3", ["Check both versions, and time them in turn"]),
    ("#define WRONG_FROM 5", ["Hunt for faults"]),
], ids=["harmless", "slow", "refusing", "wrong beyond the sweep"])
def test_the_workflow_gates_a_change_to_a_plugin(aclbench, tmp_path, change, failing_steps):
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/guides/gate-ci.md").read_text(), re.S)[1])
    repository = tmp_path / "new"
    assert aclbench("new", "plugin", "--op", "matmul", repository).code == 0
    (repository / "sweep.yaml").write_text("{op: activation, fn: relu, shape: [[2], [4]]}\n")
    git = ["git", "-C", repository, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    for first_line in ("", change):
        (repository / "plugin.c").write_text(first_line + "\n" + SOURCE.read_text())
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "A version"], check=True)
    (tmp_path / "aclbench").mkdir()
    (tmp_path / "aclbench" / "build").symlink_to(BUILD)
    env = {**os.environ, **workflow["env"], "PATH": f"{BUILD}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "job.md"}
    failed = []
    for step in workflow["jobs"]["gate"]["steps"]:
        if "run" in step and step["name"] != "Build aclbench":
            # The threshold is widened so that no busy machine fails the harmless change.
            command = step["run"].replace("--threshold 5%", "--threshold 1000% --max-time 10ms")
            if subprocess.run(["bash", "-ec", command], cwd=tmp_path, env=env).returncode != 0:
                failed.append(step["name"])
    assert failed == failing_steps
    assert (tmp_path / "job.md").read_text().count("FAILED: ") == len(failing_steps)


def test_the_page_on_sweeps_shows_what_happens(aclbench):
    page = (ROOT / "docs/reference/sweeps.md").read_text()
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
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_readme_lists_every_package_that_the_scripts_install():
    script = 'source scripts/packages.sh; echo "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"'
    packages = subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True).stdout.split()
    listed = set(re.findall(r"[\w.+-]+", PAGES[0].read_text()))
    assert "cmake" in packages and [package for package in packages if package not in listed] == []
