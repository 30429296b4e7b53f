"""Runs tests/fixtures/quirky_plugin.c, which is compiled once for the whole session."""

import functools

from conftest import ROOT
from steered import compile_library


@functools.cache
def library(folder):
    return compile_library(folder / "libquirky.so", "-O1", f"-I{ROOT / 'src' / 'include'}",
                           ROOT / "tests" / "fixtures" / "quirky_plugin.c", "-lm")


class Quirky:
    """The plugin with one quirk or with none, declaring the given liberties."""

    def __init__(self, aclbench, quirk="", **liberties):
        self.aclbench = aclbench
        self.backend = ("--backend", library(aclbench.folder.parent))
        self.env = {"QUIRK": quirk, **{name.upper(): str(value) for name, value in liberties.items()}}

    def check(self, *arguments):
        return self.aclbench.check(*self.backend, *arguments, env=self.env)

    def record_of(self, case):
        (record,) = self.check("--case", case).cases
        return record

    def hunt(self, op, cases, *arguments):
        return self.aclbench.hunt(*self.backend, "--op", op, "--cases", cases, "--threads", 2, *arguments, env=self.env)
