"""Tells the user's own code from that of libraries."""

import dis
import functools
import os
import sysconfig
from types import FrameType
from typing import Optional

_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_LIBRARIES = tuple(os.path.realpath(folder) + os.sep for folder in (_PACKAGE, sysconfig.get_path("stdlib")))
# The instructions for `module.name` and `from module import ...`, in any version of Python.
_LOOKUPS = {code for name, code in dis.opmap.items()
            if name in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM", "IMPORT_STAR", "CALL_INTRINSIC_1")}
_CALLS = {code for name, code in dis.opmap.items() if "CALL" in name}


@functools.cache
def is_users_file(path: str) -> bool:
    if path.startswith("<"):
        return False
    path = os.path.realpath(path)
    return not path.startswith(_LIBRARIES) and not {"site-packages", "dist-packages"} & set(path.split(os.sep))


def is_users_lookup(frame: Optional[FrameType]) -> bool:
    """Whether the user's code itself is reading a name from a module, given the innermost frame.

    Compiled code has no frame. When it reads a name, the innermost frame may be the user's, in the middle of a call.
    """
    return frame is not None and is_users_file(frame.f_code.co_filename) and \
        frame.f_code.co_code[frame.f_lasti] in _LOOKUPS


def is_in_shuffle(frame: Optional[FrameType]) -> bool:
    """Whether the innermost frame is in the middle of a call, in a function that names `shuffle`."""
    return frame is not None and "shuffle" in frame.f_code.co_names and frame.f_code.co_code[frame.f_lasti] in _CALLS
