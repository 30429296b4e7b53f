"""The installed tree, the Debian package, and what every command tells a newcomer."""

import os
import pathlib
import pty
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, PROGRAM, ROOT

CASE = "{op: permute, shape: [2, 3], perm: [1, 0]}"


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def run_a_sweep(program, prefix, folder):
    """Both backends are named, so each must load."""
    output_of(program, "run", prefix / "share/aclbench/configs/reported.yaml", "--filter", "unit-axes", "--strict",
              "--backend", "cpu", "--backend", "opencl", "--out", "run", cwd=folder)
    assert (folder / "run/results.jsonl").read_text().count('"status":"pass"') >= 2


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree that has since been moved."""
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "déplacé ici")


def test_a_moved_tree_runs_through_a_link(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/aclbench")
    run_a_sweep(tmp_path / "link", prefix, tmp_path)
    built = {module.name for module in (BUILD / "modules").glob("*.so")}
    assert {module.name for module in prefix.glob("lib/aclbench/*.so")} == built
    for path in [prefix / "bin/aclbench", *prefix.glob("lib/aclbench/*.so")]:
        assert str(BUILD) not in output_of("readelf", "--dynamic", path)


def test_a_plugin_builds_against_the_cmake_package(prefix, tmp_path):
    program = prefix / "bin/aclbench"
    output_of(program, "new", "plugin", "--op", "permute", "mine", cwd=tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(mine C)
        find_package(aclbench 0.1 REQUIRED)
        file(GLOB sources mine/*.c)
        add_library(mine MODULE ${sources})
        target_link_libraries(mine PRIVATE aclbench::plugin)""")
    output_of("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    output_of("cmake", "--build", "build", cwd=tmp_path)
    output_of(program, "run", "--case", CASE, "--backend", "build/libmine.so", "--no-time", "--strict", cwd=tmp_path)


@pytest.mark.parametrize("typed, offered", [
    ("li", "list"), ("run --no-t", "--no-time"), ("run --backend op", "opencl"), ("run --cache co", "cold"),
    ("hunt --op conv", "conv2d conv3d conv_transpose"), ("run x.y", "")])
def test_completion(prefix, typed, offered):
    script = ('source "$1"; COMP_WORDS=("$2" $3); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _aclbench; '
              'echo "${COMPREPLY[*]}"')
    assert output_of("bash", "-c", script, "-", prefix / "share/bash-completion/completions/aclbench",
                     prefix / "bin/aclbench", typed).strip() == offered


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's packaging tools")
def test_the_package_installs_with_true_dependencies(tmp_path):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, "-D",
              "CPACK_DEBIAN_COMPRESSION_TYPE=none")
    [package] = tmp_path.glob("aclbench_*.deb")
    # dpkg checks the dependencies against a copy of this system's database, and changes nothing outside the folder.
    root, database = tmp_path / "root", tmp_path / "root/var/lib/dpkg"
    for folder in "info", "updates":
        (database / folder).mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    shutil.copy("/var/lib/dpkg/info/format", database / "info")
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-not-root,bad-path", "--no-triggers"]
    output_of(*dpkg, "--unpack", package)
    (database / "info/aclbench.postinst").unlink(missing_ok=True)  # CPack's call of ldconfig needs a whole system.
    output_of(*dpkg, "--configure", "aclbench")
    run_a_sweep(root / "usr/bin/aclbench", root / "usr", tmp_path)

    depends = re.findall(r"(?:^|[,|] )([^ ,\n]+)", output_of("dpkg-deb", "--field", package, "Depends"))
    listed = subprocess.run(["dpkg-query", "--listfiles", *depends], capture_output=True, text=True).stdout
    provided = {pathlib.Path(path).name for path in listed.splitlines()}
    for path in [root / "usr/bin/aclbench", *root.glob("usr/lib/aclbench/*.so")]:
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", path)))
        assert needed and needed <= provided


def test_version_is_the_projects(aclbench):
    version = re.search(r"project\(aclbench VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert aclbench("--version").out == f"aclbench {version}\n"


def test_each_help_has_examples_with_real_options(aclbench):
    commands = re.findall(r"^  ([a-z]+)  ", aclbench("--help").out, re.M)
    assert {"run", "list", "backends", "hunt", "compare", "report", "import", "new"} <= set(commands)
    for command in commands:
        options, examples = aclbench(command, "--help").out.split("Examples:")
        own = re.findall(f"aclbench {command}\\b([^|&\n]*)", examples)
        assert own and all(option in options for option in re.findall(r" (--[a-z-]+)", " ".join(own))), command


@pytest.mark.parametrize("typed, advice", [
    ("rn", "Did you mean 'run'?"), ("help", "Did you mean '--help'?"), ("run --notime", "Did you mean '--no-time'?"),
    ("hunt --case=9", "Did you mean '--cases'?"), ("layers.yaml", "A sweep goes after `run`"),
    ("list --backend cpu", "`aclbench list --help` lists"), ("new plugin --op gemm mine", "did you mean 'matmul'?")])
def test_a_slip_on_the_command_line_gets_advice(aclbench, typed, advice):
    outcome = aclbench(*typed.split())
    assert outcome.code == 2 and advice in outcome.err


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(tmp_path, no_color, coloured):
    reader, terminal = pty.openpty()
    with subprocess.Popen([PROGRAM, "run", "--case", CASE, "--backend", "cpu", "--no-time"], cwd=tmp_path,
                          stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color}):
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # The end of a terminal's output is an error.
            while True:
                shown += os.read(reader, 4096)
    os.close(reader)
    assert b"pass" in shown and bool(re.search(rb"\x1b\[[0-9;]*m", shown)) == coloured
