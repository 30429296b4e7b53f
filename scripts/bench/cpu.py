"""The runs and the tables of bench-cpu.sh."""

import argparse
import dataclasses
import json
import math
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

CONFIGS = pathlib.Path(__file__).resolve().parents[2] / "configs"
Record = dict[str, Any]


@dataclasses.dataclass
class Case:
    own: Record
    # The fastest peer's time over ours, from samples taken in turn. A peer that fails its check has no time.
    lead: float = math.inf

    @property
    def time(self) -> Record:
        return dict(self.own["time"])

    @property
    def total_ns(self) -> float:
        return float(self.own["count"] * self.time["median_ns"])


def raced(cases: list[Case]) -> list[Case]:
    return [case for case in cases if math.isfinite(case.lead)]


def weighted_by_time(cases: list[Case], figure: Callable[[Case], float]) -> float:
    return sum(case.total_ns * figure(case) for case in cases) / sum(case.total_ns for case in cases)


def total_lead(cases: list[Case]) -> float:
    return weighted_by_time(raced(cases), lambda case: case.lead)


def mean_lead(cases: list[Case]) -> float:
    return statistics.geometric_mean(case.lead for case in raced(cases))


def worst_lead(cases: list[Case]) -> float:
    return min(case.lead for case in cases)


def mean_roofline(cases: list[Case]) -> float:
    return statistics.geometric_mean(case.time["roofline"] for case in cases)


def peak_share(cases: list[Case]) -> float:
    return weighted_by_time(cases, lambda case: float(case.time["gflops"] / case.time["peak_gflops"]))


def memcpy_shares(cases: list[Case]) -> list[float]:
    """Against its best reading: the cases are of about one size, and a low reading would flatter them."""
    memcpy_gbps = max(case.time["memcpy_gbps"] for case in cases)
    return [case.time["gbps"] / memcpy_gbps for case in cases]


def is_near_roofline_or_ahead(case: Case) -> float:
    return float(case.time["roofline"] >= 0.8 or 1 <= case.lead < math.inf)


def padded_share(cases: list[Case]) -> float:
    """The geometric mean of each padded case's speed over that of its dense twin."""
    twins: dict[str, dict[bool, float]] = {}
    for case in cases:
        keys = {key: value for key, value in case.own["case"].items() if key != "padding"}
        twins.setdefault(json.dumps(keys), {})["padding" in case.own["case"]] = case.total_ns
    return statistics.geometric_mean(times[False] / times[True] for times in twins.values() if len(times) == 2)


@dataclasses.dataclass
class Figure:
    label: str
    target: float
    measure: Callable[[list[Case]], float]


@dataclasses.dataclass
class Work:
    name: str
    sweep: str
    figures: list[Figure]
    settings: tuple[str, ...] = ()
    threads: int = 1
    peers: tuple[str, ...] = ("onednn",)
    # What oneDNN runs only when asked for it by name.
    peer_impls: tuple[str, ...] = ()
    # The implementations that cpu chooses here, the more special one last. If empty, no AVX2 or padded run is made.
    impls: tuple[str, ...] = ()
    filter: str = ""


EVERY_ONEDNN_IMPL = ("reordered", "winograd", "inner_product")
WORKS = [
    Work("resnet50", "resnet50", [Figure("ResNet-50, f32, total time: x oneDNN", 1.15, total_lead)],
         peer_impls=("winograd",), impls=("direct", "winograd")),
    Work("resnet50-2-threads", "resnet50", [Figure("The same, 2 threads", 1.10, total_lead)], threads=2,
         peer_impls=("winograd",), impls=("direct", "winograd")),
    Work("resnet50-nchw", "resnet50", [Figure("The same, 1 thread, nchw", 1.0, total_lead)], ("layout=nchw",),
         peer_impls=("winograd",), impls=("direct", "winograd")),
    Work("resnet50-qasymm8", "resnet50", [Figure("The same, nhwc, qasymm8 per channel", 0.9, total_lead)],
         ("dtype=qasymm8", "per_channel=true"), impls=("direct",)),
    Work("resnet50-direct", "resnet50", [Figure("ResNet-50, f32, `direct` alone: share of FMA peak", 0.8, peak_share)],
         peers=(), impls=("direct",)),
    Work("depthwise", "mobilenet-depthwise",
         [Figure("MobileNet depthwise, total time: x oneDNN and XNNPACK", 1.0, total_lead)],
         peers=("onednn", "xnnpack"), impls=("depthwise",)),
    Work("matmul", "matmul", [Figure("Matrix products, geometric mean: x oneDNN", 1.0, mean_lead)],
         peer_impls=("inner_product",), impls=("tiled", "thin")),
    Work("transpose57", "transpose57",
         [Figure("57 transpositions, geometric mean: x `memcpy`", 1.0,
                 lambda cases: statistics.geometric_mean(memcpy_shares(cases))),
          Figure("The same, slowest case", 0.5, lambda cases: min(memcpy_shares(cases)))],
         peers=(), impls=("tiled",)),
    Work("odd-permutes", "odd-permutes", [Figure("Odd permutes, geometric mean: x oneDNN", 1.5, mean_lead)],
         impls=("tiled",)),
    Work("memory-bound", "memory-bound",
         [Figure("Other operators: share of the cases at 0.8 of the roofline or ahead of oneDNN", 1.0,
                 lambda cases: statistics.mean(map(is_near_roofline_or_ahead, cases)))],
         impls=("rows", "planes", "channels", "global")),
    *(Work(f"layers-{threads}", "layers-held-out",
           [Figure(f"Layers of other models, f32, {label}, geometric mean: x oneDNN", 1.35, mean_lead),
            Figure("The same, worst case", 0.95, worst_lead)], threads=threads, peer_impls=EVERY_ONEDNN_IMPL)
      for threads, label in ((1, "1 thread"), (2, "2 threads"))),
    Work("attention", "transformer", [Figure("Attention, f32, geometric mean: x PyTorch", 1.0, mean_lead)],
         ("batch=1",), peers=("torch",), filter="op: attention"),
    *(Work(f"one-row-{dtype}", "one-row",
           [Figure(f"One row by `{dtype}` weights: share of the roofline", 0.8, mean_roofline)], peers=(), filter=dtype)
      for dtype in ("q4_0", "q8_0", "f16")),
    *(Work(op, "transformer", [Figure(f"`{op}`, f32: share of the roofline", 0.8, mean_roofline)], peers=(),
           filter=f"op: {op}") for op in ("norm", "rope")),
]
# The cases that an implementation is the default for, where it would take others too.
CASES_OF_IMPL = {"rows": ["--filter=op: (binary|activation|softmax|reduce|concat)"],
                 "planes": ["--filter=op: pool2d", "--set=layout=nchw"],
                 "channels": ["--filter=op: pool2d", "--set=layout=nhwc"],
                 "global": ["--filter=avg-global"]}
VARIANTS = ("", "-avx2", "-padded")
PADDED_TARGET = 0.8


def runs_of(work: Work, variant: str, plugins: list[str]) -> list[list[str]]:
    """The arguments of each run that a column needs."""
    peers = [*work.peers, *(plugins if "onednn" in work.peers else [])]
    if variant and not work.impls:
        return []
    if variant == "-avx2":
        # XNNPACK's instruction set cannot be capped. A baseline that lacks `--impl` makes its own choice.
        baselines = [[f"--baseline={peer}"] for peer in peers if peer != "xnnpack"] or [[]]
        return [["--backend=cpu", f"--impl={impl}@avx2", *CASES_OF_IMPL.get(impl, []), *baseline]
                for impl in work.impls for baseline in baselines]
    alone = ["--backend=cpu", *(f"--impl={impl}" for impl in work.impls if not peers)]
    if variant == "-padded":
        return [[*alone, "--set=padding=[none, random]"]]
    race = ["--baseline=cpu", *(f"--backend={peer}" for peer in peers)]
    return [race, *([*race, f"--impl={impl}"] for impl in work.peer_impls)] if peers else [alone]


def finished_records(folder: pathlib.Path) -> list[Record] | None:
    path = folder / "results.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    return [line for line in lines if line["type"] == "case"] if lines and lines[-1]["type"] == "end" else None


def run(work: Work, variant: str, arguments: list[str], folder: pathlib.Path, options: argparse.Namespace) -> None:
    command = [options.build / "aclbench", "run", CONFIGS / f"{work.sweep}.yaml", f"--threads={work.threads}",
               f"--max-time={options.max_time}", f"--out={folder}", *arguments]
    command += [f"--set={setting}" for setting in work.settings]
    command += [f"--filter={work.filter}"] if work.filter else []
    command += ["--resume"] if folder.exists() else []
    environment = {**os.environ, **({"ONEDNN_MAX_CPU_ISA": "AVX2"} if variant == "-avx2" else {})}
    print(f"bench-cpu: {folder}", file=sys.stderr)
    # The status may be a peer's failure or refusal, which only takes that peer out of the race.
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL)
    if finished_records(folder) is None:
        sys.exit(f"bench-cpu: {folder} was not completed")


def cases_of(records: list[Record], last_counts: bool) -> list[Case]:
    """Joins several runs. If several built-in implementations ran a case, the first counts, unless `last_counts`."""
    cases: dict[str, Case] = {}
    impl_in_run = {(record["run"], record["id"]): record["impl"] for record in records if record["backend"] == "cpu"}
    for record in sorted(records, key=lambda record: bool(record["backend"] != "cpu")):
        is_own = record["backend"] == "cpu"
        if is_own and record["status"] not in ("pass", "unsupported"):
            sys.exit(f"bench-cpu: {record['title']}: {record['status']}: {record['detail']}")
        if "time" not in record:
            continue
        known = cases.get(record["id"])
        if is_own and (known is None or (last_counts and known.own["impl"] != record["impl"])):
            cases[record["id"]] = Case(record)
        if versus := record["time"].get("versus"):
            case = cases[record["id"]]
            # Naming a peer's implementation also picks ours of that name, which need not be the one that counts.
            if is_own or impl_in_run[record["run"], record["id"]] == case.own["impl"]:
                case.lead = min(case.lead, 1 / versus["ratio"] if is_own else versus["ratio"])
            else:
                case.lead = min(case.lead, record["time"]["median_ns"] / case.time["median_ns"])
    return list(cases.values())


def measure(work: Work, variant: str, options: argparse.Namespace) -> list[Case]:
    """Empty if its runs are neither wanted nor there."""
    records: list[Record] = []
    for number, arguments in enumerate(runs_of(work, variant, options.peer), 1):
        folder = options.out / f"{work.name}{variant}.{number}"
        if finished_records(folder) is None:
            if not re.search(options.runs, work.name + variant):
                return []
            run(work, variant, arguments, folder, options)
        records += [{**record, "run": number} for record in finished_records(folder) or []]
    return cases_of(records, last_counts=variant == "-avx2")


def cell(value: float | None, target: float = 0) -> str:
    return "" if value is None else f"{value:.2f}" + (" (short)" if value < target else "")


def figure_cell(work: Work, figure: Figure, cases: list[Case], target: float = 0) -> str:
    if cases and work.peers and not raced(cases):
        return "no peer passes"
    return cell(figure.measure(cases) if cases else None, target)


def table_rows(work: Work, options: argparse.Namespace) -> list[str]:
    plain, avx2, padded = (measure(work, variant, options) for variant in VARIANTS)
    rows = [[figure.label, f"{figure.target:.2f}", figure_cell(work, figure, plain, figure.target),
             figure_cell(work, figure, avx2),
             cell(padded_share(padded) if padded and figure is work.figures[0] else None, PADDED_TARGET)]
            for figure in work.figures]
    return [f"| {' | '.join(row)} |" for row in rows]


def plain_row(label: str, target: float, value: float | None) -> str:
    return f"| {label} | {target:.2f} | {cell(value, target)} |  |  |"


def bare_copies(cases: list[Case]) -> list[Record]:
    """For each case, a copy between two tensors that are padded like its src, and one between two like its dst."""
    copies = []
    for case in cases:
        shape, perm = case.own["case"]["shape"], case.own["case"]["perm"]
        for tensor, extents in (("src", shape), ("dst", [shape[axis] for axis in perm])):
            view = case.own["tensors"][tensor]
            copies.append({"name": f"{case.own['id']}-{tensor}", "shape": extents, "perm": sorted(perm),
                           "padding": {"src": view, "dst": view}})
    return copies


def padded_transpositions_row(options: argparse.Namespace) -> str:
    transpositions = next(work for work in WORKS if work.name == "transpose57")
    cases = measure(dataclasses.replace(transpositions, name="padded", settings=("padding=random",)), "", options)
    share = None
    if cases:
        (options.out / "copies.yaml").write_text(json.dumps({"op": "permute", "cases": bare_copies(cases)}))
        copies = measure(Work("padded-copies", str(options.out.resolve() / "copies"), [], peers=()), "", options)
        times = {copy.own["name"]: copy.total_ns for copy in copies}
        share = statistics.geometric_mean(
            statistics.mean(times[f"{case.own['id']}-{tensor}"] for tensor in ("src", "dst")) / case.total_ns
            for case in cases)
    return plain_row("57 padded transpositions, geometric mean: x a copy with the same padding", 0.9, share)


def model_rows(options: argparse.Namespace) -> list[str]:
    leads = []
    if options.models and re.search(options.runs, "models"):
        import whole_models  # Only these rows need ONNX Runtime.
        leads = [whole_models.lead(options.build / "aclbench", path) for path in options.models]
    return [plain_row("Whole models, geometric mean: x ONNX Runtime", 1.0,
                      statistics.geometric_mean(leads) if leads else None),
            plain_row("The same, worst model", 0.8, min(leads, default=None))]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench-cpu.sh")
    parser.add_argument("runs", nargs="?", default="", metavar="REGEX",
                        help="make only the runs whose names match, such as 'matmul$' or 'avx2'")
    parser.add_argument("--build", type=pathlib.Path, required=True)
    parser.add_argument("--peer", action="append", default=[], metavar="PLUGIN",
                        help="race this plugin too, such as the one from build-onednn3.sh")
    parser.add_argument("--models", nargs="+", type=pathlib.Path, metavar="ONNX", help="race ONNX Runtime on these")
    parser.add_argument("--out", type=pathlib.Path, metavar="DIR",
                        help="keep the runs here; those that it holds are completed and shown")
    parser.add_argument("--max-time", default="100ms", metavar="T", help="for each kernel and case")
    options = parser.parse_args()
    options.out = options.out or pathlib.Path(tempfile.mkdtemp(prefix="bench-cpu-"))
    rows = [row for work in WORKS for row in table_rows(work, options)]
    rows += [padded_transpositions_row(options), *model_rows(options)]
    print(f"| Work | Target | Measured | AVX2 | Padded over dense (target {PADDED_TARGET}) |", "|---|---|---|---|---|",
          *rows, sep="\n")
    return 1 if any("(short)" in row for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
