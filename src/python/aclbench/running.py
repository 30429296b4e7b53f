"""`run` and `hunt` for scripts and tests. They start the program, and read its results."""

import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .command import find_program
from .kernels.declaration import Declaration, declarations
from .kernels.selection import is_at_top_level, write_backend

# Whether a file that the program has imported, to reach its kernels or operators, has called `run` or `hunt`.
was_called_in_worker = False


class Results(list[dict[str, Any]]):
    """The `case` records of results.jsonl, as docs/reference/results.md describes them."""

    def __init__(self, records: Iterable[dict[str, Any]] = (), status: int = 0, output: str = "",
                 folder: pathlib.Path | None = None) -> None:
        super().__init__(records)
        #: The program's exit status: 0 if all is well, 1 for a failure, and 3 if there is no verdict.
        self.status = status
        #: What it printed.
        self.output = output
        #: Where report.html and the other files lie.
        self.folder = folder

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [record for record in self if record["status"] in ("fail", "crash", "timeout")]

    def check(self) -> "Results":
        """Raises AssertionError, with the diagnosis, unless the verdict is OK. A run that checked nothing is not."""
        __tracebackhide__ = True
        if self.status != 0:
            raise AssertionError(self.output)
        return self

    def __str__(self) -> str:
        return self.output


def plain(value: Any) -> Any:
    """The value as JSON can hold it. A tuple is one value, such as a shape, and a list is several."""
    if hasattr(value, "source"):
        return value.source
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, range) and value.step == 1 and value:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if value is None or isinstance(value, (str, int, float)) else str(value).removeprefix("torch.")


def spelled(value: object) -> str:
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def option_words(options: Mapping[str, object]) -> list[str]:
    """`no_time=True` is `--no-time`, `set={"n": 3}` is `--set n=3`, and a list repeats its option."""
    words = []
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, bool) or value is None:
            words += [option] * bool(value)
        elif name == "set" and isinstance(value, Mapping):
            words += [f"--set={key}={spelled(item)}" for key, item in value.items()]
        else:
            words += [f"{option}={spelled(item)}" for item in listed(value)]
    return words


def declarations_of(function: object) -> list[Declaration]:
    found = [declared for declared in declarations if declared.function is function]
    if not found:
        raise TypeError(f"{function!r} is no backend: give a name, a path, or a function with @ab.kernel")
    return found


def backend_words(backends: Sequence[object], option: str = "--backend") -> list[str]:
    """The functions from one file are the implementations of one backend."""
    named = [os.fspath(backend) for backend in backends if isinstance(backend, (str, os.PathLike))]
    by_file: dict[str, list[Declaration]] = {}
    for backend in backends:
        for declared in () if isinstance(backend, (str, os.PathLike)) else declarations_of(backend):
            by_file.setdefault(declared.file, []).append(declared)
    return [f"{option}={backend}" for backend in (*map(write_backend, by_file.values()), *named)]


def is_in_worker() -> bool:
    global was_called_in_worker
    was_called_in_worker = hasattr(sys.modules["aclbench"], "_serves_the_program")
    return was_called_in_worker


def start(words: list[str], options: dict[str, Any]) -> Results:
    __tracebackhide__ = True
    folder = pathlib.Path(options.pop("out", None) or tempfile.mkdtemp(prefix="aclbench-"))
    if (baseline := options.pop("baseline", None)) is not None:
        words += backend_words([baseline], "--baseline")
    # The workers find modules where this process does, which pytest may have arranged.
    environment = os.environ | {"ACLBENCH_PYTHON": sys.executable,
                                "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    # A diagnosis ends with a command. The one that pip installed also picks this interpreter.
    program, command = find_program(), os.path.join(os.path.dirname(sys.executable), "aclbench")
    name = command if os.path.isfile(command) and program.endswith("/native/bin/aclbench") else program
    done = subprocess.run([name, *words, f"--out={folder}", *option_words(options)], executable=program,
                          env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace").strip()
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(output or f"aclbench ended with the status {done.returncode}")
    file = folder / "results.jsonl"
    lines = map(json.loads, file.read_bytes().splitlines() if file.exists() else [])
    return Results((line for line in lines if line["type"] == "case"), done.returncode, output, folder)


def run(sweep: object, backends: Sequence[object] = (), **options: Any) -> Results:
    """Does `aclbench run`. Raises RuntimeError for a mistake in the arguments or the files.

    `sweep` is a file's path, a mapping of keys as a sweep has them, or a list of those. A backend is a name, a path or
    a function with `@ab.kernel`. The options are the command's: `no_time=True`, `threads=4`, `set={"dtype": "f16"}`.
    """
    __tracebackhide__ = True
    if is_in_worker():
        return Results()
    words = ["run"]
    for one in listed(sweep):
        if isinstance(one, Mapping) and ("sweeps" in one or "cases" in one):
            raise TypeError("give a list of sweeps, in place of a mapping with `sweeps` or `cases`")
        is_case = isinstance(one, Mapping) or (isinstance(one, str) and re.match(r"\s*(\{|op:)", one))
        words.append(f"--case={spelled(one)}" if is_case else os.path.abspath(spelled(one)))
    return start(words + backend_words(listed(backends)), options)


def hunt(kernel: object, cases: int | None = None, **options: Any) -> Results:
    """Does `aclbench hunt` on one backend, which is given as in `run`. By default it draws 200 cases.

    The options are the command's: `op="softmax"`, `seed=1`, `budget="30s"`, `set={"n": range(1, 100)}`.
    """
    __tracebackhide__ = True
    if is_in_worker():
        return Results()
    options["cases"] = 200 if cases is None and "budget" not in options else cases
    if callable(kernel) and "impl" not in options:
        # Where it can, the diagnosis names the user's own file, so that its commands see the next edit.
        declared = declarations_of(kernel)[0]
        others = {(one.device, one.framework) for one in declarations if one.file == declared.file}
        if is_at_top_level(declared.file, declared.line) and len(others) == 1:
            return start(["hunt", f"--backend={os.path.relpath(declared.file)}", f"--impl={declared.name}"], options)
    return start(["hunt", *backend_words(listed(kernel))], options)
