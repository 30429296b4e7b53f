"""The process in which references run. src/user/reference_process.cpp starts it, and is the other end.

A message is its length, then JSON, then the elements of some arrays.
"""

import importlib.util
import json
import os
import select
import signal
import socket
import struct
import sys
import threading
import traceback
from types import FrameType
from typing import Any, Optional, Sequence


class TimeIsUp(BaseException):
    pass


def _time_is_up(number: int, frame: Optional[FrameType]) -> None:
    raise TimeIsUp


def _receive_into(connection: socket.socket, memory: Any) -> None:
    rest = memoryview(memory)
    while len(rest) > 0:
        count = connection.recv_into(rest)
        if count == 0:
            os._exit(0)
        rest = rest[count:]


def _receive(connection: socket.socket, count: int) -> bytearray:
    received = bytearray(count)
    _receive_into(connection, received)
    return received


def _end_with(connection: socket.socket) -> None:
    """Ends the process when the program does, even in the middle of a reference."""
    watch = select.poll()
    watch.register(connection, select.POLLRDHUP)
    watch.poll()
    os._exit(0)


def _limit_memory() -> None:
    """A case that is too large then raises an error, and the system kills no process."""
    import resource
    with open("/proc/meminfo") as file:
        total = next(int(line.split()[1]) * 1024 for line in file if line.startswith("MemTotal"))
    _, most = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (total if most == resource.RLIM_INFINITY else min(total, most), most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Server:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._references: dict[tuple[str, str], Any] = {}

    def _answer(self, request: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        import numpy as np

        from . import answers, files
        path, task = request["path"], request["task"]
        arrays = []
        for tensor in request["tensors"][:request["input_count"]] if task == "compute" else ():
            arrays.append(np.empty(tensor["shape"], answers.array_type(tensor)))
            _receive_into(self._connection, arrays[-1].reshape(-1).view(np.uint8))
        if (path, request["function"]) not in self._references:
            with open(path, "rb") as file:
                if b"torch" in file.read() and importlib.util.find_spec("torch"):
                    import torch  # noqa: F401  Before the clock starts, since it takes seconds.
        signal.setitimer(signal.ITIMER_REAL, request["seconds"] + (10 if task != "compute" else 0), 0.5)
        try:
            if (path, request["function"]) not in self._references:
                self._references[path, request["function"]] = files.find(path, request["function"])
            reference = self._references[path, request["function"]]
            if task == "describe":
                description = files.describe(path, reference, request["reserved"])
                self._references[path, description["function"]] = reference
                return description, ()
            if task == "shapes":
                return reference.sizes(request["keys"]), ()
            if task == "made":
                names = [tensor.name for tensor in reference.schema.tensors]
                shapes = dict(zip(names, map(tuple, request["shapes"])))
                return {"names": list(map(str, reference.make_inputs(0, request["keys"], shapes)))}, ()
            if task == "inputs":
                positions, made = answers.make_inputs(reference, request)
                return {"made": positions}, made
            return {}, answers.compute(reference, request, arrays)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _location(self, request: dict[str, Any], error: BaseException) -> str:
        from ..bounds.users_code import is_users_file
        from ..kernels.errors import shown_path
        if isinstance(error, SyntaxError) and error.filename and os.path.exists(error.filename.partition(", ")[0]):
            return f"{shown_path(error.filename)}:{error.lineno}"
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)
                  and os.path.isabs(frame.filename)]
        reference = self._references.get((request["path"], request["function"]))
        if frames:
            return f"{shown_path(frames[-1].filename)}:{frames[-1].lineno}"
        if reference is None or reference.is_foreign:
            return shown_path(request["path"])
        return f"{shown_path(request['path'])}:{reference.schema.line}"

    def _failure(self, request: dict[str, Any], error: BaseException) -> dict[str, str]:
        if isinstance(error, ModuleNotFoundError) and error.name == "numpy":
            return {"failure": "mistake", "message": f"{request['path']} needs NumPy, which {sys.executable} lacks; "
                    "run `pip install numpy`, or activate an environment that has it"}
        from ..bounds.bounded import Untraceable
        from .schema import DefinitionError, InvalidKeys
        if isinstance(error, InvalidKeys):
            return {"failure": "invalid", "message": str(error)}
        if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
            return {"failure": "memory", "message": "the host has no memory for its reference; --set smaller sizes"}
        if isinstance(error, TimeIsUp):
            what = f"the reference was still here after {request['seconds']:.3g} s; --timeout sets that limit"
        elif isinstance(error, Untraceable):
            what = (f"no error bound can be carried through {error}; write it with other calls, or give the case a "
                    "tolerance, as in --set 'tolerance={abs: 1e-5, rel: 1e-4}'")
        elif isinstance(error, ModuleNotFoundError):
            what = f"{sys.executable} has no module {error.name}; install it there, or activate another environment"
        elif isinstance(error, DefinitionError):
            what = str(error)
        else:
            text = error.msg if isinstance(error, SyntaxError) else str(error)
            what = type(error).__name__ + (f": {text}" if text else "")
        case = ", ".join(f"{name}: {value}" for name, value in request.get("keys", {}).items())
        case += f", dtype: {request['dtype']}" if "dtype" in request else ""
        if case:
            what += f"\nThis is in the operator's reference, not in a kernel. The case is {{{case.lstrip(', ')}}}."
        return {"failure": "mistake", "message": f"{self._location(request, error)}: {what}"}

    def serve_one(self) -> None:
        length, = struct.unpack("=Q", _receive(self._connection, 8))
        request = json.loads(_receive(self._connection, length))
        arrays: Sequence[Any] = ()
        try:
            reply, arrays = self._answer(request)
        except BaseException as error:  # A reference may even call exit().
            if os.environ.get("ACLBENCH_TRACEBACK"):
                traceback.print_exc()
            reply = self._failure(request, error)
        sys.stdout.flush()
        text = json.dumps(reply).encode()
        self._connection.sendall(struct.pack("=I", len(text)) + text)
        for array in arrays:
            self._connection.sendall(array.tobytes())


def main(descriptor: str) -> None:
    connection = socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
    signal.signal(signal.SIGALRM, _time_is_up)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Printing from a background group must not stop it.
    # Idle threads of a library would spin while kernels are timed.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    _limit_memory()
    server = Server(connection)
    while True:
        server.serve_one()
