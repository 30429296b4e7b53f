"""Tests the CUDA device on a GPU: its clock against Nsight Compute's, hunts of correct kernels, and their rate."""

import argparse
import csv
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = pathlib.Path(os.environ.get("ACLBENCH_BUILD", ROOT / "build")).resolve() / "aclbench"
EXAMPLE = ROOT / "examples" / "cuda-softmax" / "kernel.yaml"
# With the shapes for which each takes about 5 us, and last 500 us.
PACED = {"manifest": (ROOT / "tests/timing/paced-cuda.yaml", [[21, 8], [22, 8], [23, 8], [24, 8], [2900, 8]]),
         "Triton": (ROOT / "tests/timing/paced_triton.py", [[14, 8], [15, 8], [16, 8], [2050, 8]])}
Record = dict[str, Any]
Word = str | int | pathlib.Path


def run(folder: pathlib.Path, *words: Word, under: tuple[Word, ...] = ()) -> list[Record]:
    command = [str(word) for word in (*under, PROGRAM, *words, "--out", folder)]
    done = subprocess.run(command, capture_output=True, text=True)
    if not (folder / "results.jsonl").exists():
        sys.exit(done.stdout + done.stderr)
    (folder / "output.txt").write_text(done.stdout + done.stderr)
    lines = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return [line for line in lines if line["type"] == "case"]


def profiled_ns(folder: pathlib.Path, *words: Word) -> list[float]:
    """For each case, the median of its check's launches. Caches stay warm and clocks free, as they do in `run`."""
    log = folder.with_suffix(".csv")
    cases = run(folder, "run", "--no-time", *words, under=(
        "ncu", "--target-processes", "all", "--clock-control", "none", "--cache-control", "none",
        "--kernel-name", "paced", "--metrics", "gpu__time_duration.sum", "--print-units", "base", "--csv",
        "--log-file", log))
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    times = [float(row["Metric Value"].replace(",", "")) for row in rows]
    each = len(times) // len(cases)
    return [statistics.median(times[first:first + each]) for first in range(0, len(times), each)]


def clock(folder: pathlib.Path) -> bool:
    print("| Kernel | Nsight Compute | aclbench | Ratio |\n|---|--:|--:|--:|")
    met = True
    for name, (backend, shapes) in PACED.items():
        words = ("--backend", backend, "--case", f"{{op: activation, fn: relu, shape: {shapes}}}")
        timed = run(folder / f"timed-{name}", "run", *words, "--max-time", "40ms")
        profiled = profiled_ns(folder / f"profiled-{name}", *words, "--impl", timed[0]["impl"])
        for case in timed:
            theirs = profiled[shapes.index(case["case"]["shape"])]
            ours = case.get("time", {}).get("median_ns", 0)
            met &= ours >= 0.95 * theirs and (ours <= 1.05 * theirs or "stream" in case["impl"])
            print(f"| {name}, {case['impl']} | {theirs / 1e3:.2f} us | {ours / 1e3:.2f} us | {ours / theirs:.3f} |")
    return met


def cheats(folder: pathlib.Path) -> bool:
    cases = run(folder / "cheats", "run", "--backend", ROOT / "tests/timing/cheats_cuda.py", "--max-time", "30ms",
                "--case", "{op: activation, fn: relu, shape: [64, 64]}")
    for case in cases:
        print(f"{case['impl']}: {case.get('reason', case['status'])}")
    return len(cases) > 1 and all(("time" in case) == (case["impl"] == "honest") for case in cases)


def rate(folder: pathlib.Path) -> bool:
    start = time.monotonic()
    cases = run(folder / "rate", "hunt", "--backend", EXAMPLE, "--cases", 1000, "--set", "dtype=f32",
                "--set", "shape=[1..16, 1..200]")
    each_second: float = sum(case["status"] == "pass" for case in cases) / (time.monotonic() - start)
    print(f"A hunt of small cases checks {each_second:.0f} a second, start-up included.")
    return each_second >= 100


def hunt(folder: pathlib.Path, name: str, backend: pathlib.Path) -> bool:
    # The Triton kernel refuses the longest rows only once it runs.
    cases = run(folder / f"hunt-{name}", "hunt", "--backend", backend, "--cases", 2150, "--jobs", 6)
    passed = sum(case["status"] == "pass" for case in cases)
    print(f"The {name} kernel passes {passed} of {len(cases)} hunted cases.")
    return passed >= 2000 and "No fault found" in (folder / f"hunt-{name}" / "output.txt").read_text()


def hunt_triton(folder: pathlib.Path) -> bool:
    subprocess.run([PROGRAM, "new", "triton", "--op", "softmax", folder / "triton"], check=True, capture_output=True)
    return hunt(folder, "Triton", folder / "triton" / "kernel.py")


SECTIONS: dict[str, Callable[[pathlib.Path], bool]] = {
    "clock": clock, "cheats": cheats, "rate": rate, "hunt-cuda": lambda folder: hunt(folder, "CUDA", EXAMPLE),
    "hunt-triton": hunt_triton}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--out", type=pathlib.Path, help="keep the runs here")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    folder = options.out or pathlib.Path(tempfile.mkdtemp(prefix="bench-cuda-"))
    folder.mkdir(parents=True, exist_ok=True)
    missed = [name for name in options.sections or SECTIONS if not SECTIONS[name](folder)]
    print(f"Missed: {', '.join(missed) or 'nothing'}. The runs are in {folder}.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
