"""Times PyTorch (cuBLAS, cuDNN) on the dense cases of an aclbench results file, and prints {case id: nanoseconds}."""

import json
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch

# Each is at its best: true f32, the quickest algorithm that cuDNN finds, and no launch cost from Python.
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
CALLS_IN_GRAPH = 10
REPLAYS = 7


def call_for(case: dict[str, Any]) -> Callable[[], object]:
    dtype = {"f32": torch.float32, "f16": torch.float16}[case.get("dtype", "f32")]

    def tensor(*shape: int) -> Any:
        return torch.randn(shape, dtype=dtype, device="cuda")

    if case["op"] == "permute":
        view = tensor(*case["shape"]).permute(case["perm"])
        out = tensor(*view.shape)
        return lambda: out.copy_(view)
    if case["op"] == "matmul":
        a, b = tensor(case["m"], case["k"]), tensor(case["k"], case["n"])
        return lambda: a @ b
    layout = torch.channels_last if case.get("layout") == "nhwc" else torch.contiguous_format
    src = tensor(*case["shape"]).contiguous(memory_format=layout)
    weights = tensor(case["out_channels"], case["shape"][1], case["kernel"], case["kernel"])
    weights = weights.contiguous(memory_format=layout)
    return lambda: torch.nn.functional.conv2d(src, weights, stride=case.get("stride", 1), padding=case.get("pad", 0))


def nanoseconds(call: Callable[[], object]) -> float:
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS_IN_GRAPH):
            call()
    samples = []
    for _ in range(REPLAYS):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        graph.replay()  # Keeps the device busy while the timed replay is launched.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end) * 1e6 / CALLS_IN_GRAPH)
    return float(statistics.median(samples))


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as results:
        cases = {line["id"]: line["case"] for line in map(json.loads, results) if line["type"] == "case"}
    json.dump({key: nanoseconds(call_for(case)) for key, case in cases.items() if "padding" not in case}, sys.stdout)


if __name__ == "__main__":
    main()
