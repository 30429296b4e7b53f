"""Hunts for each planted fault, and prints a table of what was found. scripts/bench-faults.sh runs it."""

import argparse
import dataclasses
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from multiprocessing.pool import ThreadPool

import yaml

import planted


@dataclasses.dataclass
class Hunt:
    cases: list
    seconds: float
    command: str

    @property
    def failures(self):
        """Differences on special values do not count, unless the hunt asked for those values."""
        def is_difference(case):
            return (case.get("shrunk") or case["case"]).get("values") == "special" and case.get("reason") == "mismatch"
        return [case for case in self.cases
                if planted.reason_of(case) and ("values=special" in self.command or not is_difference(case))]

    @property
    def reasons(self):
        return {planted.reason_of(case) for case in self.failures}

    def problem(self, subject):
        """Empty if the hunt ended as it should."""
        if not subject.reasons:
            return f"false alarm ({', '.join(self.reasons)})" if self.failures else ""
        if not self.failures:
            return "missed"
        if wrong := self.reasons - set(subject.reasons):
            return f"wrong reason ({', '.join(wrong)})"
        return "" if all(case.get("shrunk") for case in self.failures) else "not shrunk"


def intel_environment():
    caches = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
    prefix = pathlib.Path(os.environ.get("ACLBENCH_INTEL_PREFIX") or caches / "aclbench" / "intel-opencl")
    vendors = prefix / "etc" / "OpenCL" / "vendors"
    return {"OCL_ICD_VENDORS": str(vendors), "LD_LIBRARY_PATH": str(prefix / "lib")} if vendors.is_dir() else None


def hunt(subject, seed, cases, build, scratch):
    backend, environment = subject.backend(build, scratch)
    environment.update(intel_environment() if subject.needs_intel else {})
    command = [str(word) for word in (build / "aclbench", "hunt", "--backend", backend, "--cases", cases,
                                      "--seed", seed, *subject.hunt_options)]
    folder = scratch / f"{subject.name}-{seed}-{cases}"
    start = time.monotonic()
    if not (folder / "output.txt").exists():
        shutil.rmtree(folder, ignore_errors=True)
        done = subprocess.run([*command, "--out", folder], env={**os.environ, **environment}, capture_output=True,
                              text=True)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{subject.name}: {done.stderr}")
        (folder / "output.txt").write_text(done.stdout + done.stderr)
    lines = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return Hunt([line for line in lines if line["type"] == "case"], time.monotonic() - start,
                " ".join([f"{name}={value}" for name, value in environment.items()] + command))


def hunt_as_far_as_needed(subject, seed, arguments, scratch):
    """A hunt's cases do not depend on their number, so what a short one finds, a long one finds at the same case."""
    for cases in (10, 40, 150) if arguments.quick and subject.reasons else ():
        if cases < arguments.cases and (short := hunt(subject, seed, cases, arguments.build, scratch)).failures:
            return short
    return hunt(subject, seed, arguments.cases, arguments.build, scratch)


def smallest_case(hunts):
    shrunk = [case["shrunk"] for one in hunts for case in one.failures[:1] if case.get("shrunk")]
    lines = [yaml.safe_dump(case, default_flow_style=True, sort_keys=False, width=1000).strip() for case in shrunk]
    return re.sub(r"^{op: \w+, |}$", "", min(lines, key=len, default=""))


def fault_row(subject, hunts):
    firsts = [str(one.cases.index(one.failures[0]) + 1) if one.failures else "missed" for one in hunts]
    reasons = ", ".join(f"`{reason}`" for reason in sorted(set().union(*(one.reasons for one in hunts))))
    options = f" (`{' '.join(subject.hunt_options)}`)" if subject.hunt_options else ""
    return (f"| {subject.kind} | {subject.device} {subject.kernel} | {subject.does}{options} | {reasons} | "
            f"{', '.join(firsts)} | `{smallest_case(hunts)}` |")


def correct_row(subject, hunts):
    return f"| {subject.device} {subject.kernel} | {subject.does} | {sum(len(one.failures) for one in hunts)} |"


def has_cuda(build):
    return subprocess.run([build / "aclbench", "backends", "--backend", "cuda"], capture_output=True).returncode == 0


def runnable(arguments):
    lacks_cuda = not has_cuda(arguments.build)
    for subject in planted.load():
        kind = "faults" if subject.reasons else "correct"
        if not re.search(arguments.filter, subject.name) or arguments.only not in (None, kind):
            continue
        if (subject.lacks_oclgrind or (subject.needs_intel and not intel_environment())
                or (subject.device == "cuda" and lacks_cuda)):
            print(f"{subject.name}: skipped, as its runtime is absent", file=sys.stderr)
        else:
            yield subject


def hunt_all(arguments, scratch):
    def hunt_with_each_seed(subject):
        return subject, [hunt_as_far_as_needed(subject, seed, arguments, scratch) for seed in arguments.seeds]

    faults, correct, problems = [], [], 0
    for subject, hunts in ThreadPool(arguments.jobs).imap(hunt_with_each_seed, runnable(arguments)):
        print(f"{subject.name}: {sum(one.seconds for one in hunts):.1f} s", file=sys.stderr)
        for one in hunts:
            if problem := one.problem(subject):
                problems += 1
                print(f"  {problem}: {one.command}", file=sys.stderr)
        if subject.reasons:
            faults.append(fault_row(subject, hunts))
        else:
            correct.append(correct_row(subject, hunts))
    print("| Kind | Kernel | Fault | Reason given | First failing case, by seed | Shrunk to |")
    print("|---|---|---|---|---|---|")
    print("\n".join(sorted(faults)))
    print("\n| Kernel | What it does | Failures |\n|---|---|---|")
    print("\n".join(correct))
    print(f"{len(faults)} faults, {len(correct)} correct kernels, {problems} hunts that ended wrongly", file=sys.stderr)
    return 1 if problems else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression, such as '^cpu-matmul' or 'blind$'")
    parser.add_argument("--build", type=lambda path: pathlib.Path(path).resolve(), default="build")
    parser.add_argument("--only", choices=["faults", "correct"], help="leave out the kernels of the other kind")
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=1, help="hunts at once")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder for each hunt's results; those there are reused")
    parser.add_argument("--quick", action="store_true", help="end a hunt soon after it has found its fault")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
        return hunt_all(arguments, arguments.keep)
    with tempfile.TemporaryDirectory() as scratch:
        return hunt_all(arguments, pathlib.Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
