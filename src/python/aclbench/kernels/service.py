"""Answers the harness in a worker. The other end is src/backend/python."""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import pathlib
import re
import sys
from collections.abc import Iterable
from typing import Any

from . import devices, errors, solutions
from .call import BoundCall, Case, key_value
from .errors import Mistake, Unusable
from .library import Ask, Library, Step
from .loading import Kernel, declared_kernels, import_file
from .tensors import Framework, Placement

RUN, RUN_WITH_GUARDED_ALLOCATIONS, RUN_WITHOUT_COPY, COPY_RESULTS = range(4)


def as_json(value: Any) -> object:
    """Lets `accepts` hold NumPy's and PyTorch's types, ranges and sets."""
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, (range, set, frozenset)):
        return sorted(value, key=str)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    return value.__name__ if isinstance(value, type) else str(value).removeprefix("torch.")


def choose_device(path: str, suffix: str, kernels: list[Kernel]) -> str:
    """A suffix overrides what the kernels declare."""
    declared = {kernel.device for kernel in kernels}
    if devices.wants_host(suffix) or (not suffix and declared == {"cpu"}):
        return "cpu"
    if not suffix and declared == {None}:
        return "cuda" if devices.has_cuda() else "cpu"
    if any(kernel.framework != "torch" for kernel in kernels) and "cuda" not in declared:
        raise Mistake(f"{path}: NumPy kernels run on the host, so they take no device")
    if not suffix and len(declared) > 1:
        raise Mistake(f"{path}: it has kernels for both the CPU and CUDA; choose with {path}:cpu or {path}:cuda")
    if not devices.has_cuda():
        raise Unusable("PyTorch has no CUDA device here; the suffix :cpu runs the kernels on the host, and Triton's in "
                       "its interpreter")
    return "cuda"


def uses_triton(path: str) -> bool:
    """Whether the file, or a library that it imports, has a Triton kernel."""
    if devices.imports_triton(devices.source_text(path)):
        return True
    interpreter = sys.modules.get("triton.runtime.interpreter")
    return interpreter is not None and any(
        type(thing) is interpreter.InterpretedFunction and not thing.fn.__module__.startswith(("triton.", "torch."))
        for thing in gc.get_objects())


def mend_interpreter() -> None:
    with contextlib.suppress(ModuleNotFoundError):  # The kernel's own import then names what is missing.
        importlib.import_module("aclbench.kernels.triton_interpreter").mend_interpreter()


def versions_of(names: Iterable[str]) -> str:
    return ", ".join(f"{name} {sys.modules[name].__version__}" for name in sorted(set(names)) if name in sys.modules)


class Service:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.files: dict[tuple[str, str], dict[str, object]] = {}
        self.kernels: list[Kernel] = []
        self.frameworks: dict[str, Framework] = {}
        self.calls: dict[int, BoundCall] = {}
        self.threads: dict[Framework, int] = {}
        self.reply = ctypes.create_string_buffer(0)

    def serve(self, program: str) -> None:
        self.library.serve(os.fsencode(program), Ask(self.answer), Step(self.step))

    def send(self, reply: object) -> int:
        text = json.dumps(reply, default=as_json, ensure_ascii=False)
        self.reply = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self.reply)

    def answer(self, request: bytes) -> int:
        try:
            arguments = json.loads(request)
            return self.send({"result": getattr(self, arguments.pop("method"))(**arguments)})
        except BaseException as error:
            return self.send(errors.report(error))

    def step(self, number: int, step: int) -> int | None:
        try:
            call = self.calls[number]
            omitted = None
            if step != COPY_RESULTS:
                if self.threads.get(call.framework) != call.case.threads:
                    self.threads[call.framework] = call.case.threads
                    call.framework.set_threads(call.case.threads)
                omitted = call.call(step == RUN_WITH_GUARDED_ALLOCATIONS)
            if step != RUN_WITHOUT_COPY:
                call.copy_results()
            return self.send({"result": omitted}) if omitted else None
        except BaseException as error:
            return self.send(errors.report(error))

    def framework(self, name: str) -> Framework:
        if name not in self.frameworks:
            try:
                if name == "torch":
                    from .torch_tensors import TorchFramework
                    self.frameworks[name] = TorchFramework(self.library)
                else:
                    from .numpy_tensors import NumpyFramework
                    self.frameworks[name] = NumpyFramework()
            except ImportError as error:
                raise Unusable(f"{error}; install it with `{sys.executable} -m pip install {name}`") from None
        return self.frameworks[name]

    def load(self, path: str, suffix: str) -> dict[str, object]:
        """The harness asks again after it has learnt an operator that a kernel names."""
        if (path, suffix) not in self.files:
            self.files[path, suffix] = self.read(path, suffix)
        return self.files[path, suffix]

    def read(self, path: str, suffix: str) -> dict[str, object]:
        text = devices.source_text(path)
        is_interpreting = os.environ.get("TRITON_INTERPRET") == "1"
        if is_interpreting and "triton" in sys.modules:
            mend_interpreter()  # Before the file can import what it replaces.
        is_written_for_cuda = devices.is_solution(text) or devices.wants_host(suffix)
        if is_interpreting and is_written_for_cuda and "torch" in sys.modules and re.search("cuda|triton", text):
            importlib.import_module("aclbench.kernels.cuda_on_host").stand_in_for_cuda(text)
        name = pathlib.Path(path).stem
        if path.lower().endswith(".json"):
            name, kernels = solutions.read_solution_file(path)
        else:
            module = import_file(path)
            kernels = declared_kernels(module) or solutions.kernelbench_solution(path, module)
        if not kernels:
            raise Mistake(f"{path}: it has no function with @ab.kernel, and no class ModelNew")

        device = choose_device(path, suffix, kernels)
        if any(kernel.device == device for kernel in kernels):
            kernels = [kernel for kernel in kernels if kernel.device == device]
        has_triton = uses_triton(path)
        if has_triton and is_interpreting != (device == "cpu"):
            raise Mistake(f"{path}: Triton must know the device before it is imported; write {path}:{device}")
        if has_triton and is_interpreting:
            mend_interpreter()
        described = [self.describe(kernel) for kernel in kernels]
        libraries = [kernel.framework for kernel in kernels] + ["triton"] * has_triton
        return {"name": name, "device": device, "is_interpreted": has_triton and is_interpreting,
                "library_version": versions_of(libraries), "kernels": described}

    def describe(self, kernel: Kernel) -> dict[str, object]:
        self.kernels.append(kernel)
        # Other harnesses hand a solution tensors that PyTorch has just allocated.
        described = {"number": len(self.kernels) - 1, "name": kernel.name, "file": kernel.file, "line": kernel.line,
                     "terms": kernel.terms, "parameters": kernel.parameters, "alignment": 64 if kernel.solves else 1,
                     "missing_types": self.framework(kernel.framework).missing_types()}
        return described | ({"solves": kernel.solves} if kernel.solves else {})

    def bind(self, call: int, kernel: int, tensors: list[dict[str, Any]], keys: dict[str, Any], real_keys: list[str],
             **rest: Any) -> None:
        # JSON has infinities only as words.
        typed = {name: float(value) if name in real_keys and value is not None else key_value(value)
                 for name, value in keys.items()}
        case = Case(tensors=[Placement(**tensor) for tensor in tensors], keys=typed, **rest)
        bound = self.kernels[kernel]
        if case.cuda_device >= 0:
            self.framework(bound.framework).use_stream(case.cuda_device, case.cuda_stream)
        self.calls[call] = BoundCall(bound.invoke(case), case, self.framework(bound.framework))

    def unbind(self, call: int) -> None:
        self.calls.pop(call, None)
