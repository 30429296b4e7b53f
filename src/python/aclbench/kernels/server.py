"""Imports the frameworks that a backend needs once, and forks a worker whenever the supervisor asks for one."""

import contextlib
import gc
import importlib
import io
import os
import socket
import struct
import sys
import warnings

from . import devices
from .library import Library
from .service import Service

# The first of a worker's three descriptors: see src/worker/protocol.h. The server's own socket arrives there too.
FIRST_DESCRIPTOR = 200


def import_frameworks(path: str, suffix: str) -> None:
    """A framework that fails here fails again in the worker, which reports it."""
    # A fork does not copy threads, so no library may start any yet. Each case later sets its own number.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    text = devices.source_text(path)
    with contextlib.suppress(Exception):
        importlib.import_module("aclbench.kernels.numpy_tensors")
        if "torch" in text:
            importlib.import_module("aclbench.kernels.torch_tensors")
    if not devices.will_use_cuda(text, suffix):
        os.environ["TRITON_INTERPRET"] = "1"  # Triton reads this as it is imported.
    with contextlib.suppress(Exception):
        if devices.imports_triton(text):
            importlib.import_module("triton.language")
            importlib.import_module("triton.runtime.interpreter")


def await_fork() -> None:
    """Returns in each new worker, with its descriptors in place. The server itself ends when the supervisor does."""
    supervisor = socket.socket(fileno=os.dup(FIRST_DESCRIPTOR))
    while True:
        _, descriptors, _, _ = socket.recv_fds(supervisor, 1, 3)
        if not descriptors:
            os._exit(0)
        reader, writer = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of any fork after a library has started a thread.
            middle = os.fork()
        if middle == 0:
            if worker := os.fork():
                os.setpgid(worker, worker)
                os.write(writer, struct.pack("i", worker))
                os._exit(0)
            os.setpgid(0, 0)
            supervisor.close()
            for number, descriptor in enumerate(descriptors, FIRST_DESCRIPTOR):
                os.dup2(descriptor, number)
        else:
            os.waitpid(middle, 0)  # Only now is the worker the supervisor's child.
        for descriptor in (*descriptors, writer):
            os.close(descriptor)
        if middle == 0:
            return os.close(reader)
        supervisor.send(os.read(reader, 4))
        os.close(reader)


def main(role: str, program: str, library_path: str, path: str, suffix: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # What a kernel prints must not be lost if it then crashes.
    import_frameworks(path, suffix)
    # After the frameworks, since conda's need their own C++ library and not the system's older one.
    service = Service(Library(library_path))
    gc.freeze()  # A collection in a worker would otherwise copy every page that the imports filled.
    if role == "fork":
        await_fork()
    service.serve(program)
