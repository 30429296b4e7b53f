"""The runs and the tables of bench-cpu.sh."""

import argparse
import dataclasses
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

CONFIGS = pathlib.Path(__file__).resolve().parents[1] / "configs"
Record = dict[str, Any]
Case = list[Record]


def is_own(record: Record) -> bool:
    return bool(record["backend"] == "cpu")


def own(case: Case, suffix: str = "") -> Record:
    """The implementation that the cpu backend chooses, on the instruction set that `suffix` names."""
    chosen = next(record for record in case if is_own(record) and "versus" not in record["time"])
    return next((record for record in case if suffix and record["impl"] == chosen["impl"] + suffix), chosen)


def lead(case: Case, suffix: str = "") -> float:
    """The fastest peer's time over ours. A peer that fails its check has no time."""
    def relative(record: Record) -> float:
        return float(record["time"].get("versus", {"ratio": 1})["ratio"])
    return min(relative(record) for record in case if not is_own(record)) / relative(own(case, suffix))


def total_ns(record: Record) -> float:
    return float(record["count"] * record["time"]["median_ns"])


def raced(cases: list[Case]) -> list[Case]:
    return [case for case in cases if not all(map(is_own, case))]


def total_lead(cases: list[Case], suffix: str) -> float:
    times = [(total_ns(own(case, suffix)), lead(case, suffix)) for case in raced(cases)]
    return sum(time * ratio for time, ratio in times) / sum(time for time, _ in times)


def mean_lead(cases: list[Case], suffix: str) -> float:
    return statistics.geometric_mean(lead(case, suffix) for case in raced(cases))


def memcpy_shares(cases: list[Case]) -> list[float]:
    return [own(case)["time"]["gbps"] / own(case)["time"]["memcpy_gbps"] for case in cases]


def mean_memcpy_share(cases: list[Case], _suffix: str) -> float:
    return statistics.geometric_mean(memcpy_shares(cases))


def least_memcpy_share(cases: list[Case], _suffix: str) -> float:
    return min(memcpy_shares(cases))


def least_roofline(cases: list[Case], _suffix: str) -> float:
    return float(min(own(case)["time"]["roofline"] for case in cases))


def mean_roofline(cases: list[Case], _suffix: str) -> float:
    return statistics.geometric_mean(own(case)["time"]["roofline"] for case in cases)


def peak_share(cases: list[Case], _suffix: str) -> float:
    records = [own(case) for case in cases]
    at_peak = sum(total_ns(record) * record["time"]["gflops"] / record["time"]["peak_gflops"] for record in records)
    return float(at_peak / sum(map(total_ns, records)))


def padded_share(cases: list[Case]) -> float:
    """The geometric mean of each padded case's speed over that of its dense twin."""
    twins: dict[str, dict[bool, float]] = {}
    for record in map(own, cases):
        keys = {key: value for key, value in record["case"].items() if key != "padding"}
        twins.setdefault(json.dumps(keys), {})["padding" in record["case"]] = record["time"]["median_ns"]
    return statistics.geometric_mean(times[False] / times[True] for times in twins.values() if len(times) == 2)


@dataclasses.dataclass
class Figure:
    label: str
    target: float
    measure: Callable[[list[Case], str], float]


@dataclasses.dataclass
class Work:
    name: str
    sweep: str
    figures: list[Figure]
    settings: tuple[str, ...] = ()
    peers: tuple[str, ...] = ("onednn",)
    threads: int = 1
    impl: str = ""


WORKS = [
    Work("resnet50", "resnet50", [Figure("ResNet-50, f32, total time: x oneDNN", 1.15, total_lead)]),
    Work("resnet50-2-threads", "resnet50", [Figure("The same, 2 threads", 1.10, total_lead)], threads=2),
    Work("resnet50-nchw", "resnet50", [Figure("The same, nchw, 1 thread", 1.0, total_lead)], ("layout=nchw",)),
    Work("resnet50-qasymm8", "resnet50", [Figure("The same, nhwc, qasymm8 per channel", 0.9, total_lead)],
         ("dtype=qasymm8", "per_channel=true")),
    Work("resnet50-direct", "resnet50", [Figure("ResNet-50, f32, `direct` alone: share of FMA peak", 0.8, peak_share)],
         peers=(), impl="direct"),
    Work("depthwise", "mobilenet-depthwise",
         [Figure("MobileNet depthwise, total time: x oneDNN and XNNPACK", 1.0, total_lead)],
         peers=("onednn", "xnnpack")),
    Work("matmul", "matmul", [Figure("Matrix products, geometric mean: x oneDNN", 1.0, mean_lead)]),
    Work("transpose57", "transpose57",
         [Figure("57 transpositions, geometric mean: x `memcpy`", 1.0, mean_memcpy_share),
          Figure("The same, slowest case", 0.5, least_memcpy_share)], peers=(), impl="tiled"),
    Work("odd-permutes", "odd-permutes", [Figure("Odd permutes, geometric mean: x oneDNN", 1.5, mean_lead)]),
    Work("memory-bound", "memory-bound",
         [Figure("Other operators, geometric mean: share of the memory roofline", 0.8, mean_roofline),
          Figure("The same, slowest case", 0.8, least_roofline)], peers=()),
]
PADDED_TARGET = 0.8


def variants_of(work: Work) -> list[str]:
    return ["", "-padded"] + (["-avx2"] if work.peers or work.impl else [])


def run(work: Work, variant: str, options: argparse.Namespace) -> None:
    folder = options.out / (work.name + variant)
    command = [options.build / "aclbench", "run", CONFIGS / f"{work.sweep}.yaml", "--threads", str(work.threads),
               "--max-time", options.max_time, "--out", folder]
    command += ["--resume"] if folder.exists() else []
    command += ["--shard", options.shard] if options.shard else []
    for setting in work.settings + (("padding=[none, random]",) if variant == "-padded" else ()):
        command += ["--set", setting]
    environment = dict(os.environ)
    if work.peers and variant != "-padded":
        peers = [*work.peers, *options.peer]
        if variant == "-avx2":
            # XNNPACK's instruction set cannot be capped.
            peers = [peer for peer in peers if peer != "xnnpack"] + ["cpu"]
            environment["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        command += ["--baseline", "cpu", "--impl", "all", *(f"--backend={peer}" for peer in peers)]
    else:
        command += ["--backend", "cpu"]
        command += ["--impl", work.impl + ("@avx2" if variant == "-avx2" else "")] if work.impl else []
    print(f"bench-cpu: {folder}", file=sys.stderr)
    # Status 1 may be a peer's failure, which only takes that peer out of the race.
    if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode not in (0, 1):
        sys.exit(f"bench-cpu: {work.name}{variant} could not be run")


def load(folder: pathlib.Path) -> list[Case]:
    """The timed records of a finished run, by case."""
    path = folder / "results.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    if not lines or lines[-1]["type"] != "end":
        return []
    cases: dict[str, Case] = {}
    for record in (line for line in lines if line["type"] == "case"):
        if "time" in record:
            cases.setdefault(record["id"], []).append(record)
        elif is_own(record) and record["status"] != "unsupported":
            sys.exit(f"bench-cpu: {record['title']}: {record['status']}: {record['detail']}")
    return list(cases.values())


def print_table(out: pathlib.Path) -> bool:
    """Returns whether every figure that was measured meets its target."""
    missed = []

    def cell(value: float | None, target: float | None = None) -> str:
        if value is not None and target is not None and value < target:
            missed.append(value)
            return f"**{value:.2f}** (short)"
        return "" if value is None else f"{value:.2f}"

    print(f"| Work | Target | Measured | AVX2 | Padded over dense (target {PADDED_TARGET}) |\n|---|---|---|---|---|")
    for work in WORKS:
        plain, padded, avx2 = (load(out / (work.name + variant)) for variant in ("", "-padded", "-avx2"))
        for figure in work.figures:
            cells = [figure.label, f"{figure.target}",
                     cell(figure.measure(plain, "") if plain else None, figure.target),
                     cell(figure.measure(avx2, "@avx2") if avx2 else None),
                     cell(padded_share(padded) if padded and figure is work.figures[0] else None, PADDED_TARGET)]
            print(f"| {' | '.join(cells)} |")
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench-cpu.sh")
    parser.add_argument("runs", nargs="?", default="", metavar="REGEX",
                        help="make only the runs whose names match, such as 'matmul$' or 'avx2'")
    parser.add_argument("--build", type=pathlib.Path, required=True)
    parser.add_argument("--peer", action="append", default=[], metavar="PLUGIN",
                        help="race this plugin too, such as the one from build-onednn3.sh")
    parser.add_argument("--out", type=pathlib.Path, metavar="DIR",
                        help="keep the runs here; those that it holds are completed and shown")
    parser.add_argument("--max-time", default="100ms", metavar="T", help="for each kernel and case")
    parser.add_argument("--shard", metavar="I/N", help="take only this share of each sweep")
    options = parser.parse_args()
    options.out = options.out or pathlib.Path(tempfile.mkdtemp(prefix="bench-cpu-"))
    for work in WORKS:
        for variant in variants_of(work):
            if re.search(options.runs, work.name + variant) and not load(options.out / (work.name + variant)):
                run(work, variant, options)
    return 0 if print_table(options.out) else 1


if __name__ == "__main__":
    sys.exit(main())
