"""Tells the user's own code from that of libraries."""

import functools
import os
import sysconfig

_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_LIBRARIES = tuple(os.path.realpath(folder) + os.sep for folder in (_PACKAGE, sysconfig.get_path("stdlib")))


@functools.cache
def is_users_file(path: str) -> bool:
    if path.startswith("<"):
        return False
    path = os.path.realpath(path)
    return not path.startswith(_LIBRARIES) and not {"site-packages", "dist-packages"} & set(path.split(os.sep))
