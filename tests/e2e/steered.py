"""Builds tests/report/steered_relu.c, whose refusals and faults a test chooses."""

import os
import subprocess

from conftest import ROOT

SOURCE = ROOT / "tests" / "report" / "steered_relu.c"
RELUS = ["--case", "{op: activation, fn: relu, shape: [1..4]}"]


def compile_library(path, *arguments):
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", *arguments, "-o", path], check=True)
    return path


def steered(path, *linker_options, **macros):
    return compile_library(path, f"-I{ROOT / 'src' / 'include'}", SOURCE, *linker_options,
                           *(f"-D{macro}={value}" for macro, value in macros.items()))
