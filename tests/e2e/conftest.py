"""Runs the built program as a user would."""

import dataclasses
import itertools
import json
import os
import pathlib
import shutil
import subprocess
import sys

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("ACLBENCH_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "aclbench"
CACHES = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")

# Kernels and operators in Python run in this interpreter, which has NumPy, unless a test asks for `torch_python`.
os.environ["ACLBENCH_PYTHON"] = sys.executable


@dataclasses.dataclass
class Outcome:
    code: int
    out: str
    err: str
    folder: pathlib.Path | None = None

    @property
    def lines(self):
        return [json.loads(line) for line in (self.folder / "results.jsonl").read_text().splitlines()]

    @property
    def cases(self):
        return [line for line in self.lines if line["type"] == "case"]

    @property
    def statuses(self):
        return {case["status"] for case in self.cases}


class Aclbench:
    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count(1)

    def __call__(self, *arguments, env=None):
        launcher = (env or {}).get("ACLBENCH_WORKER_LAUNCHER", "")
        if ("--oclgrind" in arguments or launcher.startswith("oclgrind")) and not shutil.which("oclgrind"):
            pytest.skip("Oclgrind is not installed")
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, env={**os.environ, **(env or {})},
                              capture_output=True, text=True, errors="replace", timeout=600)
        return Outcome(done.returncode, done.stdout, done.stderr)

    def into_new_folder(self, *arguments, env=None):
        folder = self.folder / f"run{next(self.numbers)}"
        return dataclasses.replace(self(*arguments, "--out", folder, env=env), folder=folder)

    def run(self, *arguments, env=None):
        return self.into_new_folder("run", *arguments, env=env)

    def check(self, *arguments, env=None):
        return self.run("--no-time", *arguments, env=env)

    def hunt(self, *arguments, env=None):
        return self.into_new_folder("hunt", *arguments, env=env)


@pytest.fixture
def aclbench(tmp_path):
    return Aclbench(tmp_path)


@pytest.fixture
def shared():
    """Outside test files, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the outside test files are absent")
    return folder


@pytest.fixture(scope="session")
def torch_python():
    """The environment in which aclbench uses a Python that has PyTorch and Triton."""
    python = pathlib.Path(os.environ.get("ACLBENCH_TORCH_PREFIX") or CACHES / "aclbench" / "pytorch") / "bin" / "python"
    if not python.exists():
        pytest.skip("PyTorch is absent: scripts/install-pytorch.sh installs it")
    return {"ACLBENCH_PYTHON": str(python)}


@pytest.fixture
def intel_opencl():
    """The environment in which Intel's CPU runtime is the only OpenCL driver."""
    prefix = pathlib.Path(os.environ.get("ACLBENCH_INTEL_PREFIX") or CACHES / "aclbench" / "intel-opencl")
    vendors = prefix / "etc" / "OpenCL" / "vendors"
    if not (vendors / "intel-ocl-cpu.icd").exists():
        pytest.skip("Intel's OpenCL runtime is absent: scripts/install-intel-opencl.sh installs it")
    return {"OCL_ICD_VENDORS": str(vendors), "LD_LIBRARY_PATH": str(prefix / "lib")}


@pytest.fixture(scope="session")
def mock_cuda(tmp_path_factory):
    """The environment in which CUDA's driver, compiler and sanitizer are the stand-ins of tests/cuda."""
    mocks = BUILD / "tests" / "cuda"
    return {"LD_LIBRARY_PATH": f"{mocks / 'driver'}:{mocks / 'compiler'}", "CUDA_HOME": str(ROOT / "tests" / "cuda"),
            "ACLBENCH_CACHE_DIR": str(tmp_path_factory.mktemp("cuda-programs"))}
