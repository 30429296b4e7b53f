"""Types every command of the README, the guides and the reference, and looks for the output that they show."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy
import pytest
import yaml

from conftest import BUILD, PROGRAM, ROOT
from pages import PAGES, README, File, commands_in, name_of, prose_of, steps_in
from steered import SOURCE
from test_merging import SBATCH
from test_on_board import SSHD, board  # noqa: F401 (a fixture)
from test_torch_kernels import PROBLEM

GUIDES = [README, *(page for page in PAGES if page.parent.name == "guides")]
FOLLOWED = [page for page in GUIDES + [page for page in PAGES if page.parent.name == "reference"] if commands_in(page)]

# The board is an sshd of the test's own, on loopback.
ON_BOARD = "scripts/on-board.sh pi@board"

# These build the project, or install it into the system. Each is listed with the file that covers it instead.
COVERED_ELSEWHERE = {
    r"scripts/(run|test)\.sh ": ".ci/run",  # It runs test.sh, which installs and builds with run.sh's functions.
    r"cmake -S \. |cmake --install ": "scripts/maintenance/test-install.sh",
    r"scripts/build-arm64\.sh$": "scripts/maintenance/test-arm.sh",
    r"pip install ": "tests/e2e/test_torch_kernels.py",  # It installs a wheel, and runs the README's example.
    r"sudo apt install |\(cd build && cpack\)": "tests/e2e/test_install.py",  # dpkg installs under a scratch root.
}


def write_model(folder):
    builder = pytest.importorskip("onnx_builder")
    if not (BUILD / "modules" / "onnx-reader.so").exists():
        pytest.skip("built without ONNX")
    model = builder.Builder()
    image, filters, weights = model.normal(1, 3, 4, 4), model.normal(8, 3, 1, 1), model.normal(128, 5)
    model.inputs["image"] = image
    scores = (builder.Tensor(model, "image").Conv(filters).Relu().Flatten() @ weights).Softmax()
    scores.name = model.nodes[-1].output[0] = "logits"
    (folder / "model.onnx").write_bytes(model.model([scores]).SerializeToString())
    sums = numpy.einsum("nchw,ocij->nohw", image, filters).clip(0).reshape(1, -1) @ weights
    powers = numpy.exp(sums - sums.max())
    numpy.save(folder / "image.npy", image)
    numpy.save(folder / "logits.npy", powers / powers.sum())


def write_problem(folder):
    (folder / "problem.py").write_text(PROBLEM)
    (folder / "solution.py").write_text(PROBLEM.replace("class Model(", "class ModelNew("))


class Reader:
    """A folder that looks like the checkout, with stand-ins for the reader's own files and machines."""

    def __init__(self, folder, request):
        self.folder, self.request = folder, request
        for name in "configs", "examples", "scripts", "src":
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BUILD)
        (tools := folder / "tools").mkdir()
        for name, script in ("sbatch", SBATCH), ("python3", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'):
            (tools / name).write_text(script)
            (tools / name).chmod(0o755)
        self.env = {**os.environ, "PATH": f"{BUILD}:{tools}:{os.environ['PATH']}", "ACLBENCH": str(PROGRAM),
                    "PYTHONPATH": str(BUILD / "modules" / "python"), "PYTHONDONTWRITEBYTECODE": "1"}

    def prepare_for(self, line):
        if "model.onnx" in line:
            write_model(self.folder)
        if "problem.py" in line:
            write_problem(self.folder)
        if re.search(r"triton|problem\.py", line):
            self.env |= self.request.getfixturevalue("torch_python")
        if "cuda" in line:
            self.env |= self.request.getfixturevalue("mock_cuda")
        if "--oclgrind" in line and not shutil.which("oclgrind"):
            pytest.skip("Oclgrind is not installed")
        if "onednn" in line and not (BUILD / "modules" / "libaclbench-onednn.so").exists():
            pytest.skip("built without oneDNN")

    def type(self, line):
        self.prepare_for(line)
        if "on-board.sh" in line:
            assert line.startswith(ON_BOARD), "no other host may be named"
            if not os.path.exists(SSHD):
                pytest.skip("needs openssh-server")
            line = line.replace(ON_BOARD, shlex.join(map(str, self.request.getfixturevalue("board").command())))
        # No busy machine can fail so wide a gate.
        line = line.replace("--threshold 5%", "--threshold 100000%")
        return subprocess.run(["bash", "-ec", line], cwd=self.folder, env=self.env, text=True, timeout=600,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def follow(self, text):
        for step in steps_in(text):
            if isinstance(step, File):
                if not (path := self.folder / step.name).exists():
                    path.write_text(step.text)
                assert path.read_text() == step.text, f"{step.name} is not as shown"
            elif not any(re.match(pattern, step.line) for pattern in COVERED_ELSEWHERE):
                done = self.type(step.line)
                assert done.returncode == step.status, f"$ {step.line}\n{done.stdout}"
                assert step.is_borne_out_by(done.stdout), f"$ {step.line}\n{done.stdout}\nlacks\n{step.shown}"


@pytest.fixture
def reader(tmp_path, request):
    return Reader(tmp_path, request)


@pytest.mark.parametrize("page", FOLLOWED, ids=name_of)
def test_a_page_does_what_it_says(reader, page):
    reader.follow(page.read_text())


@pytest.mark.parametrize("text", [
    "```sh\ntrue\nfalse\n```", "```console\n$ echo one two\none\n```", "```console\n$ echo FAIL\nFAIL\n```",
    "```console\n$ seq 2\n2\n1\n```", "This is `configs/smoke.yaml`:\n\n```yaml\nop: softmax\n```",
], ids=["a command fails", "another output", "no failure", "another order", "another file"])
def test_a_page_that_is_wrong_is_caught(reader, text):
    with pytest.raises(AssertionError):
        reader.follow(text)


def test_no_command_of_a_guide_escapes():
    for page in GUIDES:
        assert commands_in(page), name_of(page)
        assert not re.findall(r"`aclbench \w+ [^`]+`|^    +aclbench .*", prose_of(page), re.M), name_of(page)
    lines = [command.line for page in FOLLOWED for command in commands_in(page)]
    for pattern, other in COVERED_ELSEWHERE.items():
        assert (ROOT / other).exists() and any(re.match(pattern, line) for line in lines), pattern


@pytest.mark.parametrize("change, failing_steps", [
    ("/* A comment. */", []),
    ("#define SLEEP_US 2000", ["Check both versions, and time them in turn"]),
    ("#define REFUSES_FROM 3", ["Check both versions, and time them in turn"]),
    ("#define WRONG_FROM 5", ["Hunt for faults"]),
], ids=["harmless", "slow", "refusing", "wrong beyond the sweep"])
def test_the_workflow_gates_a_change_to_a_plugin(aclbench, tmp_path, change, failing_steps):
    page = (ROOT / "docs/guides/gate-ci.md").read_text()
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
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
