"""scripts/on-board.sh, against an sshd of the test's own on loopback. The board is sent the native program."""

import getpass
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import threading

import numpy
import pytest
from conftest import BUILD, ROOT, Outcome
from onnx_builder import Builder, needs_reader, onnx

CASE = "{op: permute, shape: [2, 3], perm: [1, 0]}"
SSHD = "/usr/sbin/sshd"
pytestmark = pytest.mark.skipif(not os.path.exists(SSHD), reason="needs openssh-server")


class Board:
    """Its user's login script prints a greeting, and its cache has a space in its name."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "the cache"
        for key in "host", "user":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known").write_text("board " + (folder / "host.pub").read_text())
        (folder / "sshd_config").write_text(
            f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPasswordAuthentication no\n"
            f'SetEnv "XDG_CACHE_HOME={self.cache}" HOME={folder} ACLBENCH_PYTHON={sys.executable}\n'
            'ForceCommand echo Welcome; eval "$SSH_ORIGINAL_COMMAND"\n')
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # It is otherwise made when the system's own sshd starts.
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()
        subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "installed"], check=True, capture_output=True)

    def serve(self):
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            with connection:
                subprocess.Popen([SSHD, "-iq", "-f", self.folder / "sshd_config"], stdin=connection, stdout=connection)

    def command(self, *arguments, options=(), key="user"):
        ssh = ["-F", "none", "-p", self.port, "-i", self.folder / key, "-oBatchMode=yes", "-oIdentitiesOnly=yes",
               "-oHostKeyAlias=board", f"-oUserKnownHostsFile={self.folder}/known"]
        return [ROOT / "scripts" / "on-board.sh", f"--ssh={shlex.join(map(str, ssh))}", "--folder",
                self.folder / "installed", *options, f"{getpass.getuser()}@127.0.0.1", *arguments]

    def __call__(self, cwd, *arguments, **settings):
        done = subprocess.run(self.command(*arguments, **settings), cwd=cwd, capture_output=True, text=True,
                              timeout=600)
        return Outcome(done.returncode, done.stdout, done.stderr, cwd / "out")


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    made = Board(tmp_path_factory.mktemp("board"))
    with made.listener:
        yield made
        made.listener.shutdown(socket.SHUT_RDWR)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_results_come_back_for_compare(board, aclbench, tmp_path):
    write(tmp_path / "it's $my; sweep.yaml", CASE)
    words = ["it's $my; sweep.yaml", "--backend", "cpu", "--no-time"]
    first, second = board(tmp_path, *words), board(tmp_path, "run", *words, f"--out={tmp_path}/out")
    assert (first.code, second.code, second.statuses) == (0, 0, {"pass"}), first.err
    assert "Copying" not in second.err and not list(board.cache.glob("aclbench/on-board/run-*"))
    [folder] = (tmp_path / "results").iterdir()
    assert (folder / "report.html").exists() and aclbench("compare", folder, "out").code == 0
    again = board(tmp_path, "run", *words, "--out", "out")
    assert again.code == 2 and "already holds a run" in again.err


def test_the_files_that_files_name_are_sent(board, aclbench, tmp_path):
    assert aclbench("new", "opencl", "--op", "activation", "my kernels").code == 0
    kernel, manifest = tmp_path / "my kernels/kernel.cl", tmp_path / "my kernels/kernel.yaml"
    write(tmp_path / "headers/body", kernel.read_text())
    write(tmp_path / "sources/first part.cl", '#include "second.h"\n')
    write(tmp_path / "sources/second.h", "#include <body>\n")
    kernel.unlink()
    write(manifest, manifest.read_text().replace("source: kernel.cl", "source: ../sources/first part.cl\n"
                                                 f"options: -I{tmp_path}/headers"))
    numpy.save(tmp_path / "my data.npy", numpy.ones((2, 3), "f4"))
    write(tmp_path / "work/sweep.yaml",
          f"{{op: activation, fn: relu, shape: [2, 3], data: {{src: {tmp_path}/my data.npy}}}}")
    write(tmp_path / "work/unnamed.yaml", "")
    # The board is this machine, so the test must show that the copies are read and not the originals.
    write(tmp_path / "hide.sh", f"""[ "$2" = --version ] ||
        (find .. >{tmp_path}/sent; cd {tmp_path} && rm -r headers sources "my kernels" "my data.npy" hide.sh)
        exec "$@" """)
    run = board(tmp_path / "work", "run", "sweep.yaml", "--backend", f"{manifest}:0", "--no-time", "--out", "out",
                options=["--prefix", f"sh {tmp_path}/hide.sh"])
    assert (run.code, run.statuses) == (0, {"pass"}), run.out + run.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sent", "work"]
    assert "sweep.yaml" in (tmp_path / "sent").read_text() and "unnamed" not in (tmp_path / "sent").read_text()


def test_a_kernel_in_python_brings_its_modules_and_fails_with_1(board, tmp_path):
    write(tmp_path / "parts/__init__.py", "")
    write(tmp_path / "parts/floor.py", "from .value import LEAST\n")
    write(tmp_path / "parts/value.py", "LEAST = 1\n")
    write(tmp_path / "relu.py", "import aclbench as ab\nfrom parts import floor\n\n@ab.kernel('activation')\n"
          "def relu(src, dst):\n    dst[...] = src.clip(floor.LEAST)\n")
    run = board(tmp_path, "--case", "{op: activation, fn: relu, shape: [9]}", "--backend", "relu.py", "--no-time",
                "--out", "out")
    assert (run.code, run.statuses) == (1, {"fail"}) and "mismatch" in run.out, run.err
    assert not list(tmp_path.rglob("__pycache__"))


@needs_reader
def test_a_model_brings_its_weights_and_its_inputs(board, tmp_path):
    builder = Builder()
    weights = builder.normal(4, 5)
    model = builder.model([builder.input(3, 4) @ weights])
    onnx.save(model, str(tmp_path / "net.onnx"), save_as_external_data=True, location="the weights", size_threshold=0)
    [(name, values)] = builder.inputs.items()
    numpy.save(tmp_path / "x.npy", values)
    run = board(tmp_path, "model", "net.onnx", "--input", f"{name}=x.npy", "--no-time", "--save-outputs", "saved")
    assert run.code == 0, run.err
    assert numpy.allclose(numpy.load(tmp_path / "saved/0.npy"), values @ weights, atol=1e-5)


def test_an_interrupted_run_comes_back(board, tmp_path):
    write(tmp_path / "waits.py", "import time\nimport aclbench as ab\n\n@ab.kernel('permute')\ndef waits(src, dst):\n"
          f"    open('{tmp_path}/started', 'w').close()\n    time.sleep(600)\n")
    os.mkfifo(tmp_path / "started")
    with subprocess.Popen(board.command("--case", CASE, "--backend", "waits.py", "--timeout", "300", "--out", "out"),
                          cwd=tmp_path) as run:
        subprocess.run(["cat", tmp_path / "started"], timeout=300)
        run.send_signal(signal.SIGTERM)
    assert run.returncode == 128 + signal.SIGTERM
    assert json.loads((tmp_path / "out/results.jsonl").read_text().splitlines()[0])["type"] == "run"


def test_each_failure_has_its_status(board, tmp_path):
    missing = board(tmp_path, "run", "absent.yaml")
    assert missing.code == 2 and "absent.yaml" in missing.err and not list(tmp_path.glob("results/*"))
    refused = board(tmp_path, "backends", key="host")
    assert refused.code == 3 and "cannot log in" in refused.err
    unusable = board(tmp_path, "backends", options=["--prefix", "false"])
    assert unusable.code == 3 and "cannot start aclbench" in unusable.err
