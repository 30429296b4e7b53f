"""What the tests of types, formats, empty tensors and top_k share."""

import importlib
import json
import re
import sys

import numpy as np
import pytest

from conftest import BUILD, ROOT
from sweeps import lines_of, write


def from_pypi(name):
    """A package that scripts/test.sh has installed with pip."""
    for build in (BUILD, ROOT / "build"):
        if (folder := str(build / "python-packages")) not in sys.path:
            sys.path.append(folder)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        pytest.skip(f"{name} is absent: scripts/test.sh installs it")


def sweep_file(aclbench, cases):
    """Writes a sweep of the cases. Each NumPy array in them becomes a file."""
    def save(array):
        name = f"{next(aclbench.numbers)}.npy"
        np.save(aclbench.folder / name, array)
        return name
    return write(aclbench, json.dumps({"sweeps": cases}, default=save))


def check(aclbench, cases, *options, backend="cpu"):
    """The results of checking the cases."""
    outcome = aclbench.check(sweep_file(aclbench, cases), "--backend", backend, *options)
    assert outcome.code in (0, 1), outcome.out + outcome.err
    return outcome.cases


def passes(aclbench, cases, backend="cpu"):
    """The results, all of which must be passes."""
    results = check(aclbench, cases, backend=backend)
    assert len(results) >= len(cases)
    for result in results:
        assert result["status"] == "pass", f"{result['title']}: {result['status']}: {result.get('detail')}"
    return results


def line_of(aclbench, case):
    """The line of one case, which must read back as itself."""
    [line] = lines_of(aclbench, "--case", case)
    assert lines_of(aclbench, "--case", line) == [line]
    return line


def broken_rule(aclbench, case):
    """Why a case is invalid."""
    [line] = lines_of(aclbench, "--details", "--case", case)
    found = re.search(r", invalid: (.*)", line)
    assert found, line
    return found[1]


def placement(result, tensor):
    return result["tensors"][tensor]["strides"], result["tensors"][tensor]["offset"]
