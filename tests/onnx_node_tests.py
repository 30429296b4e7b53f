"""Runs the node tests of the installed `onnx` package through `aclbench model`, and prints those that fail.

A test counts if its tensors have the types that models run in, and aclbench knows all its operators. The program is
$ACLBENCH_BUILD/aclbench.
"""

import argparse
import collections
import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys
import tempfile

import onnx

TYPES = {getattr(onnx.TensorProto, name) for name in "FLOAT FLOAT16 BFLOAT16 UINT8 INT8 INT32 INT64 BOOL".split()}
BUILD = pathlib.Path(os.environ.get("ACLBENCH_BUILD", pathlib.Path(__file__).parents[1] / "build")).resolve()
# Debian's package has no tests, so scripts/test.sh installs PyPI's.
PACKAGES = [pathlib.Path(onnx.__file__).parent, BUILD / "python-packages" / "onnx"]
FOLDER = next((folder for package in PACKAGES if (folder := package / "backend/test/data/node").is_dir()), None)
# In ONNX 1.21 their expected outputs wrap around where the specification, and ONNX Runtime, saturate.
WRONG_ANSWERS = re.compile(r"test_qlinearmatmul_[23]D_int8_")


def element_types(graph):
    yield from (value.type.tensor_type.elem_type for value in [*graph.input, *graph.output])
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.name == "to":
            yield attribute.i
        elif attribute.HasField("t"):
            yield attribute.t.data_type


def candidates(pattern="", operators=()):
    """The folders of the tests that have ordinary types and do not train."""
    for folder in sorted(FOLDER.iterdir()):
        if re.search(pattern, folder.name) and "training" not in folder.name:
            graph = onnx.load(str(folder / "model.onnx")).graph
            if set(element_types(graph)) <= TYPES and (not operators or any(
                    node.op_type in operators for node in graph.node)):
                yield folder


def run_test(folder, backend):
    """Gives "passed", "failed", "disputed" or "outside", and what the program printed."""
    with tempfile.TemporaryDirectory() as results:
        done = subprocess.run([BUILD / "aclbench", "model", folder, "--no-time", "--backend", backend, "--out",
                               f"{results}/run"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode == 2 and "aclbench does not know" in done.stdout:
        return "outside", done.stdout
    if WRONG_ANSWERS.match(folder.name) and "every node passes" in done.stdout:
        return "disputed", done.stdout
    return "passed" if done.returncode == 0 else "failed", done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the tests' names")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--ops", default="", help="only the tests with one of these operators: Add,Mul")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print every test's outcome")
    options = parser.parse_args()
    if FOLDER is None:
        parser.error("the onnx package has no node tests; install it from PyPI")
    folders = list(candidates(options.pattern, set(filter(None, options.ops.split(",")))))
    counts = collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for folder, (outcome, printed) in zip(folders, pool.map(lambda one: run_test(one, options.backend), folders)):
            counts[outcome] += 1
            if outcome in ("failed", "disputed") or options.list:
                print(outcome, folder.name, flush=True)
            if outcome == "failed":
                print(*(f"    {line}" for line in printed.splitlines()[-12:] if line), sep="\n")
    print(f"{options.backend}: {counts['passed']} passed, {counts['failed']} failed, "
          f"{counts['disputed']} expect a wrong answer, {counts['outside']} have operators that aclbench lacks")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
