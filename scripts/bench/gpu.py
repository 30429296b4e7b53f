"""Holds the OpenCL kernels to their targets, and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import dataclasses
import functools
import importlib.util
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = pathlib.Path(os.environ.get("ACLBENCH_BUILD", ROOT / "build")).resolve() / "aclbench"
CONFIGS = ROOT / "configs"
BOTH_PADDINGS = ["--set", "padding=[none, random]"]
PADDED_TARGET = 0.6
HAS_TORCH = importlib.util.find_spec("torch") is not None
BEST = "best"
Record = dict[str, Any]


@dataclasses.dataclass
class Ratio:
    value: float
    target: float | None = None
    of: str = ""

    def is_missed(self) -> bool:
        return self.target is not None and self.value < self.target

    def __str__(self) -> str:
        return f"{self.value:.2f}{' x ' if self.of else ''}{self.of}{' MISSED' if self.is_missed() else ''}"


def nanoseconds(record: Record) -> float:
    return float(record["time"]["median_ns"])


def total_ms(records: list[Record], time: Callable[[Record], float] = nanoseconds) -> float:
    return float(sum(record["count"] * time(record) for record in records) / 1e6)


def mean_of(records: list[Record], figure: str) -> float:
    return statistics.geometric_mean(record["time"][figure] for record in records)


def by_padding(records: list[Record]) -> tuple[list[Record], list[Record]]:
    return ([record for record in records if "padding" not in record["case"]],
            [record for record in records if "padding" in record["case"]])


def work_of(record: Record) -> str:
    """The same for all layouts of a case."""
    return json.dumps({**record["case"], "layout": None}, sort_keys=True)


class Bench:
    def __init__(self, folder: pathlib.Path, device: str, jobs: int) -> None:
        self.folder = folder
        self.device = device
        self.jobs = jobs
        self.devices: set[str] = set()
        self.missed = False

    def show(self, work: str, measured: str, speed: Ratio | None, worst: Ratio | None, padded: Ratio | None) -> None:
        """None is for a figure that does not apply."""
        self.missed |= any(ratio.is_missed() for ratio in (speed, worst, padded) if ratio)
        target = f"{speed.target}" if speed and speed.target else None
        if worst and worst.target:
            target = f"{target + ', ' if target else ''}worst {worst.target}"
        print("|", " | ".join(str(cell or "-") for cell in (work, measured, speed, target, worst, padded)), "|",
              flush=True)

    def run(self, name: str, *arguments: str | pathlib.Path) -> list[Record]:
        """Checks and times. A run that the folder already holds is completed, not repeated."""
        results = self.folder / name / "results.jsonl"
        command: list[str | pathlib.Path] = [PROGRAM, "run", *arguments, "--out", results.parent]
        command += ["--max-time", "50ms", "--jobs", str(self.jobs)] + ["--resume"] * results.exists()
        if "--backend" not in arguments:
            command += ["--backend", f"opencl:{self.device}", "--strict"]
        if not results.exists() or '{"type":"end"' not in results.read_text():
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        if not results.exists():
            print(f"{name}: no case ran; --device chooses another device", file=sys.stderr)
            sys.exit(2)
        records = [json.loads(line) for line in results.read_text().splitlines()]
        cases = [record for record in records if record["type"] == "case"]
        ours = [case for case in cases if case["backend"] == "opencl"]
        if not ours or records[-1]["type"] != "end" or any(case["status"] != "pass" for case in ours):
            sys.exit(f"{name}: not every case passed; see {results.parent}")
        self.devices |= {case["device"] for case in ours}
        return [case for case in cases if "time" in case]

    def peer(self, name: str, records: list[Record]) -> Callable[[str, Record], float] | None:
        """PyTorch's time for a dense case of the run: in the layout of that name, or in its BEST variant."""
        path = self.folder / name / "torch.json"
        dense, _ = by_padding(records)
        if not path.exists():
            if not HAS_TORCH:
                return None
            cases = {work_of(record): record["case"] for record in dense}
            measured = subprocess.run([sys.executable, ROOT / "scripts" / "bench" / "torch_times.py"], check=True,
                                      input=json.dumps(list(cases.values())), text=True, stdout=subprocess.PIPE)
            path.write_text(json.dumps(dict(zip(cases, json.loads(measured.stdout)))))
        times: dict[str, dict[str, float]] = json.loads(path.read_text())
        return lambda layout, record: (min(times[work_of(record)].values()) if layout == BEST
                                       else times[work_of(record)][layout])

    def against_copy(self, work: str, records: list[Record], target: float, worst_target: float | None = None) -> None:
        dense, padded = by_padding(records)
        rate, copy_rate = mean_of(dense, "gbps"), mean_of(dense, "peak_gbps")
        worst = min(record["time"]["gbps"] / record["time"]["peak_gbps"] for record in dense)
        self.show(work, f"{rate:,.0f} GB/s", Ratio(rate / copy_rate, target, f"copy ({copy_rate:,.0f} GB/s)"),
                  Ratio(worst, worst_target), Ratio(mean_of(padded, "gbps") / rate, PADDED_TARGET) if padded else None)

    def transpositions(self, dtype: str) -> None:
        records = self.run(f"transpose-{dtype}", CONFIGS / "transpose57.yaml", "--set", f"dtype={dtype}",
                           *BOTH_PADDINGS)
        self.against_copy(f"`transpose57.yaml`, {dtype}", records, 0.85 if dtype == "f32" else 0.7, 0.6)

    def large_matmul(self) -> None:
        records = self.run("large-matmul", "--case", "{op: matmul, m: 4096, n: 4096, k: 4096}", *BOTH_PADDINGS)
        [dense], [padded] = by_padding(records)
        rate, speed = dense["time"]["gflops"] / 1e3, None
        if peer := self.peer("large-matmul", records):
            ratio = peer(BEST, dense) / nanoseconds(dense)
            speed = Ratio(ratio, 0.9, f"cuBLAS ({rate / ratio:.1f} TFLOP/s)")
        self.show("`matmul` 4096^3, f32", f"{rate:.1f} TFLOP/s", speed, None,
                  Ratio(nanoseconds(dense) / nanoseconds(padded), PADDED_TARGET))

    def against_clblast(self, work: str, sweep: str, target: float, *settings: str) -> None:
        """Against the quickest of CLBlast's routines, on the cases that it takes. All cases are timed padded."""
        path = CONFIGS / f"{sweep}.yaml"
        records = self.run(f"clblast-{sweep}", path, *settings, "--impl", "all",
                           "--backend", f"clblast:{self.device}", "--baseline", f"opencl:{self.device}")
        ratios: dict[str, float] = {}
        for record in records:
            if record["backend"] == "clblast":
                ratios[record["id"]] = min(record["time"]["versus"]["ratio"], ratios.get(record["id"], float("inf")))
        ours = [record for record in records if "versus" not in record["time"] and record["id"] in ratios]
        dense, padded = by_padding(self.run(sweep, path, *settings, *BOTH_PADDINGS))
        self.show(f"{work}, the {len(ratios)} cases that CLBlast takes", f"{mean_of(ours, 'gflops'):,.0f} GFLOP/s",
                  Ratio(statistics.geometric_mean(ratios.values()), target, "CLBlast"), Ratio(min(ratios.values())),
                  Ratio(mean_of(padded, "gflops") / mean_of(dense, "gflops"), PADDED_TARGET))

    def resnet(self, dtype: str, targets: dict[str, tuple[float | None, float | None]]) -> None:
        """For each layout, `targets` has the target of the total time and that of the worst layer."""
        name = f"resnet-{dtype}"
        records = self.run(name, CONFIGS / "resnet50.yaml", "--set", "batch=32", "--set", f"dtype={dtype}",
                           "--set", f"layout=[{', '.join(targets)}]", *BOTH_PADDINGS)
        peer = self.peer(name, records)
        totals = {}
        for layout, (target, worst_target) in targets.items():
            dense, padded = by_padding([record for record in records if record["case"].get("layout", "nchw") == layout])
            time, speed, worst = total_ms(dense), None, None
            totals[layout] = time
            rate = total_ms(dense, lambda record: float(record["time"]["gflops"] * nanoseconds(record))) / time / 1e3
            if peer:
                peer_time = total_ms(dense, functools.partial(peer, layout))
                speed = Ratio(peer_time / time, target, f"cuDNN ({peer_time:.2f} ms)")
                worst = Ratio(min(peer(layout, record) / nanoseconds(record) for record in dense), worst_target)
            self.show(f"`resnet50.yaml`, batch 32, {dtype}, {layout}", f"{time:.2f} ms, {rate:.1f} TFLOP/s", speed,
                      worst, Ratio(time / total_ms(padded), PADDED_TARGET))
        if peer:
            dense = [record for record in by_padding(records)[0] if record["case"].get("layout") == "nhwc"]
            time = min(totals.values())
            peer_time = min(total_ms(dense, functools.partial(peer, layout)) for layout in ("nchw", "nhwc"))
            self.show(f"`resnet50.yaml`, batch 32, {dtype}, each side's best layout", f"{time:.2f} ms",
                      Ratio(peer_time / time, of=f"cuDNN ({peer_time:.2f} ms)"), None, None)

    def against_torch(self, work: str, name: str, target: float, worst_target: float | None,
                      *arguments: str | pathlib.Path) -> None:
        records = self.run(name, *arguments)
        if peer := self.peer(name, records):
            ratios = [peer(BEST, record) / nanoseconds(record) for record in records]
            self.show(f"{work}, {len(records)} cases", f"{mean_of(records, 'gflops') / 1e3:.1f} TFLOP/s",
                      Ratio(statistics.geometric_mean(ratios), target, "PyTorch"), Ratio(min(ratios), worst_target),
                      None)

    def layers(self, dtype: str, target: float, worst_target: float) -> None:
        self.against_torch(f"The held-out layers, {dtype}", f"layers-{dtype}", target, worst_target,
                           CONFIGS / "layers-held-out.yaml", CONFIGS / "large-layers-held-out.yaml",
                           "--set", f"dtype={dtype}", "--set", "bias=false")

    def attention(self) -> None:
        self.against_torch("Attention, f16", "attention", 0.7, None, CONFIGS / "transformer.yaml",
                           "--filter", "attention-(causal|bert|vit)", "--set", "dtype=f16")

    def against_roofline(self, name: str, kind: Callable[[Record], str], *arguments: str | pathlib.Path) -> None:
        records = self.run(name, *arguments)
        for work in sorted({kind(record["case"]) for record in records}):
            self.against_copy(work, [record for record in records if kind(record["case"]) == work], 0.8)

    def one_row(self) -> None:
        self.against_roofline("one-row", lambda case: f"`one-row.yaml`, {case['dtype']['b']}", CONFIGS / "one-row.yaml")

    def norms(self) -> None:
        self.against_roofline("norms", lambda case: f"`transformer.yaml`, {case.get('dtype', 'f32')}, {case['op']}",
                              CONFIGS / "transformer.yaml", "--filter", "op: (norm|rope)", "--set", "dtype=[f32, f16]")

    def depthwise(self, dtype: str) -> None:
        records = self.run(f"depthwise-{dtype}", CONFIGS / "depthwise-large.yaml", "--set", f"dtype={dtype}",
                           *BOTH_PADDINGS)
        self.against_copy(f"`depthwise-large.yaml`, {dtype}", records, 0.8)

    def memory_bound(self, name: str, dtype: str) -> None:
        records = self.run(name, CONFIGS / "memory-bound.yaml", "--set", f"dtype={dtype}", *BOTH_PADDINGS)
        for op in sorted({record["case"]["op"] for record in records}):
            self.against_copy(f"`memory-bound.yaml`, {dtype}, {op}",
                              [record for record in records if record["case"]["op"] == op], 0.8)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    "transpose-f32": lambda bench: bench.transpositions("f32"),
    "transpose-f16": lambda bench: bench.transpositions("f16"),
    "transpose-u8": lambda bench: bench.transpositions("u8"),
    "large-matmul": Bench.large_matmul,
    "matmul": lambda bench: bench.against_clblast("`matmul.yaml`, f32", "matmul", 1.5),
    "resnet-f32": lambda bench: bench.resnet("f32", {"nhwc": (1.1, None), "nchw": (None, 0.85)}),
    "resnet-f16": lambda bench: bench.resnet("f16", {"nhwc": (0.9, None)}),
    "layers-f32": lambda bench: bench.layers("f32", 1.2, 0.85),
    "layers-f16": lambda bench: bench.layers("f16", 0.9, 0.7),
    "layers-bf16": lambda bench: bench.layers("bf16", 0.9, 0.7),
    "attention": Bench.attention,
    "one-row": Bench.one_row,
    "norms": Bench.norms,
    "resnet-clblast": lambda bench: bench.against_clblast("`resnet50.yaml`, batch 1, f32, nchw", "resnet50", 1,
                                                          "--set", "layout=nchw"),
    "depthwise-f32": lambda bench: bench.depthwise("f32"),
    "depthwise-f16": lambda bench: bench.depthwise("f16"),
    "memory-bound": lambda bench: bench.memory_bound("memory-bound", "f32"),
    "memory-bound-f16": lambda bench: bench.memory_bound("memory-bound-f16", "f16"),
}


def main() -> int:
    parser = argparse.ArgumentParser("bench-gpu.sh", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--device", default="gpu",
                        help="what follows 'opencl:' in --backend (default: gpu); it must match one device. "
                        "PyTorch takes the first GPU of CUDA_VISIBLE_DEVICES")
    parser.add_argument("--out", type=pathlib.Path, help="keep the runs here, and reuse those that are here already")
    parser.add_argument("--jobs", type=int, default=4, help="cases checked at once")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}; choose from {', '.join(SECTIONS)}")

    if not HAS_TORCH:
        print("PyTorch is not installed, so nothing new is compared with cuBLAS, cuDNN or PyTorch.", file=sys.stderr)
    bench = Bench(options.out or pathlib.Path(tempfile.mkdtemp(prefix="bench-gpu-")), options.device, options.jobs)
    print("| Work | Measured | Speed | Target | Worst case | Padded |\n|---|---|---|---|---|---|")
    for name in options.sections or SECTIONS:
        SECTIONS[name](bench)
    print(f"\nOn {', '.join(sorted(bench.devices))}. The runs are in {bench.folder}.")
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
