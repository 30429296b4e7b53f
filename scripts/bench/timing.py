"""Holds aclbench's timing to its targets. Exits 1 if one is missed."""

import argparse
import contextlib
import itertools
import json
import math
import multiprocessing
import os
import pathlib
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = pathlib.Path(os.environ.get("ACLBENCH_BUILD", ROOT / "build")).resolve() / "aclbench"
KERNELS = ROOT / "tests" / "timing"
KINDS = ["plugin", "manifest"]
GATE_STATUSES = (0, 1, 3)  # OK, failed, undecided.
GATE_CASE = "{op: permute, shape: [240, 240], perm: [1, 0]}"
COLD_SWEEP = """
- {op: permute, shape: [[64, 64], [256, 256], [1000, 1000], [4000, 4000]], perm: all}
- {op: activation, fn: relu, shape: [[4096], [65536], [1000000], [16000000]], in_place: [false, true]}
- {op: binary, fn: add, shape: [[65536], [4000000]]}
- {op: binary, fn: add, shape: [2000, 1], shape_b: [1, 2000]}
- {op: reduce, fn: max, shape: [[64, 1024], [4000, 1024]], axes: [1]}
"""
# How far above the roofline a median may lie: the roofline is itself a measurement, taken at another moment.
ROOFLINE_NOISE = 1.1


def make_noise(seed: int) -> None:
    """A neighbour that computes, streams through memory and sleeps, in bursts of 1 to 300 ms."""
    dice = random.Random(seed)
    source, target = bytearray(1 << 25), bytearray(1 << 25)
    while True:
        activity = dice.choice(["compute", "stream", "sleep"])
        end = time.monotonic() + 0.001 * 300 ** dice.random()
        while time.monotonic() < end:
            if activity == "stream":
                target[:] = source
            elif activity == "sleep":
                time.sleep(0.001)


@contextlib.contextmanager
def neighbours(count: int) -> Iterator[None]:
    processes = [multiprocessing.Process(target=make_noise, args=(seed,), daemon=True) for seed in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()


class Bench:
    def __init__(self, folder: pathlib.Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.options = options
        self.numbers = itertools.count()
        self.missed = False

    def show(self, what: str, figure: str, target: str = "", met: bool = True) -> None:
        self.missed |= not met
        print(f"{what:<62}{figure:<26}{target}{'' if met else '  MISSED'}", flush=True)

    def plugin(self, macro: str) -> pathlib.Path:
        path = self.folder / f"{macro}.so".replace("=", "-")
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", f"-I{ROOT / 'src' / 'include'}",
                        f"-D{macro}", KERNELS / "paced.c", "-o", path], check=True)
        return path

    def manifest(self, passes: int) -> str:
        path = self.folder / f"passes-{passes}.yaml"
        text = (KERNELS / "paced.yaml").read_text().replace("[10, 11]", f"[{passes}]")
        path.write_text(text.replace("paced.cl", json.dumps(str(KERNELS / "paced.cl"))))
        return f"{path}:0"

    def kernels(self) -> list[tuple[str, object, object]]:
        """Each kind, with a kernel and one that does 10% more work."""
        pairs: dict[str, tuple[object, object]] = {"plugin": (self.plugin("PASSES=10"), self.plugin("PASSES=11")),
                                                   "manifest": (self.manifest(10), self.manifest(11))}
        return [(kind, *pairs[kind]) for kind in KINDS if self.options.kind in (None, kind)]

    def run(self, *arguments: object, cores: set[int] | None = None,
            program: pathlib.Path = PROGRAM) -> tuple[int, pathlib.Path]:
        """The exit status and the run's folder. Every case must pass, or a gate's 1 would mean something else."""
        out = self.folder / f"run{next(self.numbers)}"
        done = subprocess.run([program, "run", *map(str, arguments), "--out", out], capture_output=True, text=True,
                              preexec_fn=(lambda: os.sched_setaffinity(0, cores or ())) if cores else None)
        if done.returncode not in GATE_STATUSES or any(case["status"] != "pass" for case in cases_of(out)):
            sys.exit(done.stdout + done.stderr)
        return done.returncode, out

    def each_trial(self) -> Iterator[int]:
        """Counts from 1, until all are done or their time is up."""
        end = time.monotonic() + 60 * self.options.minutes
        for trial in range(1, self.options.trials + 1):
            yield trial
            if time.monotonic() > end:
                return

    def gate(self) -> None:
        def status(kernel: object, baseline: object) -> int:
            return self.run("--case", GATE_CASE, "--threads", 1, "--backend", kernel, "--baseline", baseline,
                            "--threshold", "5%")[0]

        for kind, same, slower in self.kernels():
            alarms = caught = undecided = 0
            for trials in self.each_trial():
                against_itself, against_slower = status(same, same), status(slower, same)
                alarms += against_itself == 1
                caught += against_slower == 1
                undecided += (against_itself == 3) + (against_slower == 3)
            self.show(f"Interleaved, {kind} against itself: fails", f"{alarms} of {trials}", "at most 1%",
                      alarms <= trials / 100)
            self.show(f"Interleaved, {kind} with 10% more work: caught", f"{caught} of {trials}", "at least 95%",
                      caught >= 0.95 * trials)
            self.show(f"Interleaved, {kind}, either: undecided", f"{undecided} of {2 * trials}")

    def separate(self) -> None:
        def alone(kernel: object) -> pathlib.Path:
            return self.run("--case", GATE_CASE, "--threads", 1, "--backend", kernel)[1]

        def fails(base: pathlib.Path, new: pathlib.Path) -> bool:
            done = subprocess.run([PROGRAM, "compare", base, new, "--threshold", "5%"], capture_output=True, text=True)
            if done.returncode not in GATE_STATUSES:
                sys.exit(done.stdout + done.stderr)
            return done.returncode == 1

        for kind, same, slower in self.kernels():
            alarms = caught = 0
            base = alone(same)
            for trials in self.each_trial():
                caught += fails(base, alone(slower))
                earlier, base = base, alone(same)
                alarms += fails(earlier, base)
            self.show(f"Separate runs, {kind} against itself: fails", f"{alarms} of {trials}")
            self.show(f"Separate runs, {kind} with 10% more work: caught", f"{caught} of {trials}")

    def other(self) -> None:
        """The same kernels under this program and another build of it, in turn."""
        def measure(kernel: object, program: pathlib.Path) -> tuple[float, float]:
            start = time.monotonic()
            _, out = self.run("--case", GATE_CASE, "--threads", 1, "--backend", kernel, program=program)
            return cases_of(out)[0]["time"]["median_ns"], time.monotonic() - start

        for kind, kernel, _ in self.kernels():
            pairs = [(measure(kernel, PROGRAM), measure(kernel, self.options.other)) for _ in self.each_trial()]
            reported, taken = (statistics.median(ours[part] / theirs[part] for ours, theirs in pairs)
                               for part in (0, 1))
            self.show(f"Against the other build, {kind}: reported time", f"{reported:.3f}x in {len(pairs)} pairs",
                      "within 2%", abs(reported - 1) <= 0.02)
            self.show(f"Against the other build, {kind}: length of the run", f"{taken:.2f}x")

    def spin(self) -> None:
        for label, spin_ns in [("10 us", 10_000), ("1 ms", 1_000_000), ("50 ms", 50_000_000)]:
            _, out = self.run("--case", "{op: permute, shape: [2, 2], perm: [1, 0]}", "--backend",
                              self.plugin(f"SPIN_NS={spin_ns}"))
            error = cases_of(out)[0]["time"]["median_ns"] / spin_ns - 1
            self.show(f"A spin of {label}: error of the median", f"{error:+.2%}", "within 3%", abs(error) <= 0.03)

    def cold(self) -> None:
        for backend in ["cpu", "opencl"]:
            _, out = self.run("--case", "sweeps:" + COLD_SWEEP, "--backend", backend, "--cache", "cold",
                              "--max-time", "50ms")
            shares = [case["time"]["gbps"] / case["time"]["peak_gbps"] for case in cases_of(out)]
            self.show(f"Cold cache on {backend}: highest share of the memory roofline",
                      f"{max(shares):.2f} in {len(shares)} results", f"at most {ROOFLINE_NOISE}",
                      max(shares) <= ROOFLINE_NOISE)

    def resnet(self) -> None:
        start = time.monotonic()
        _, out = self.run(ROOT / "configs" / "resnet50.yaml", "--backend", "cpu", cores={max(os.sched_getaffinity(0))})
        seconds = time.monotonic() - start
        timed = sum("time" in case for case in cases_of(out))
        self.show("resnet50.yaml checked and timed on one core", f"{seconds:.1f} s for {timed} cases", "at most 20 s",
                  seconds <= 20)


def cases_of(run: pathlib.Path) -> list[dict[str, Any]]:
    records = map(json.loads, (run / "results.jsonl").read_text().splitlines())
    return [record for record in records if record["type"] == "case"]


def main() -> int:
    parts = ["spin", "cold", "resnet", "gate", "separate"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--trials", type=int, default=100, help="runs behind each of the gate's rates")
    parser.add_argument("--no-noise", action="store_true", help="start no noisy neighbours during the gate's trials")
    parser.add_argument("--minutes", type=float, default=math.inf, help="end each kind's trials after this long")
    parser.add_argument("--kind", choices=KINDS, help="try the gate on this kind of kernel only")
    parser.add_argument("--other", type=pathlib.Path, metavar="PROGRAM",
                        help="compare an honest kernel's time with that under another aclbench, in place of the parts")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(pathlib.Path(folder), options)
        for part in ["other"] if options.other else options.parts or parts:
            noisy = part in ("gate", "separate") and not options.no_noise
            with neighbours(len(os.sched_getaffinity(0)) if noisy else 0):
                getattr(bench, part)()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
