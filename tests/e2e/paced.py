"""Builds the kernels of tests/timing, whose cost and faults a test chooses."""

import os
import subprocess

from conftest import ROOT

KERNELS = ROOT / "tests" / "timing"


def transposing(shape="[4, 6]", more=""):
    return "--case", f"{{op: permute, shape: {shape}, perm: [1, 0]{more}}}"


def plugin(folder, name="paced", source="paced.c", flags=(), **macros):
    path = folder / f"{name}.so"
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "-pthread", f"-I{ROOT / 'src' / 'include'}",
                    *(f"-D{macro}={value}" for macro, value in macros.items()), KERNELS / source, "-o", path,
                    *flags], check=True)
    return path


def manifest(folder, tune, passes):
    path = folder / "paced.yaml"
    (folder / "paced.cl").write_text((KERNELS / "paced.cl").read_text())
    text = (KERNELS / "paced.yaml").read_text()
    path.write_text(text.replace("{PASSES: [10, 11]}", tune).replace("PASSES]", f"'{passes}']"))
    return f"{path}:0"
