"""What a worker tells the harness of an exception."""

import os
import sys
import traceback

from .declaration import Unsupported

PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Mistake(Exception):
    """The user's file is wrong, which ends the run. The message starts with the file's name."""


class Unusable(Exception):
    """The backend cannot be used on this machine."""


class WrongResult(Exception):
    """What a kernel returned cannot be its output."""


def causes_of(error: BaseException) -> list[BaseException]:
    """The exception, then each that it was raised from. Triton's interpreter wraps a kernel's own."""
    causes = [error]
    while causes[-1].__cause__ is not None and causes[-1].__cause__ not in causes:
        causes.append(causes[-1].__cause__)
    return causes


def shown_path(path: str) -> str:
    return os.path.relpath(path) if os.path.abspath(path).startswith(os.getcwd() + os.sep) else path


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """Outermost first, without those of aclbench and of the import system."""
    frames = [frame for cause in causes_of(error) for frame in traceback.extract_tb(cause.__traceback__)]
    return [frame for frame in frames if not frame.filename.startswith((PACKAGE + os.sep, "<frozen "))]


def summary_of(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text[:1000]}" if text else type(error).__name__


def describe(error: BaseException) -> str:
    """One line, as results hold it. The frames inside libraries are left out unless there are no others."""
    frames = frames_of(error)
    frames = [frame for frame in frames if "-packages/" not in frame.filename] or frames
    steps = [f'File "{shown_path(frame.filename)}", line {frame.lineno}, in {frame.name}: {frame.line}'
             for frame in frames[-6:]]
    heading = ["Traceback (most recent call last): " + steps[0]] if steps else []
    return "; ".join([summary_of(error), *heading, *steps[1:]])


def loading_error(path: str, error: BaseException) -> Exception:
    """What to raise for an exception from the top level of a backend's file."""
    if isinstance(error, SyntaxError):
        return Mistake(f"{shown_path(error.filename or path)}:{error.lineno}: SyntaxError: {error.msg}")
    own = [frame for frame in frames_of(error) if "-packages/" not in frame.filename]
    place = f"{shown_path(own[-1].filename)}:{own[-1].lineno}" if own else path
    if isinstance(error, ModuleNotFoundError):
        return Unusable(f"{place}: {error}; the interpreter is {sys.executable}")
    if isinstance(error, Unsupported):
        return Unusable(f"{place}: {error}")
    return Mistake(f"{place}: {summary_of(error)}")


def report(error: BaseException) -> dict[str, str]:
    """The reply that src/backend/python/interpreter.cpp turns into an exception."""
    for cause in causes_of(error):
        if isinstance(cause, Unsupported):
            return {"error": "unsupported", "message": str(cause) or "the kernel refuses the case"}
    for kind, word in ((Mistake, "input"), (Unusable, "unusable"), (WrongResult, "kernel")):
        if isinstance(error, kind):
            return {"error": word, "message": str(error)}
    is_shortage = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return {"error": "memory" if is_shortage else "kernel", "message": describe(error)}
