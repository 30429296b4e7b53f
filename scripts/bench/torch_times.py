"""Times PyTorch at its best on a GPU. Reads a JSON list of cases, and prints the nanoseconds of each variant of each.

Calls are replayed from a CUDA graph, which leaves out the cost of launching them. Their results are not checked.
"""

import functools
import json
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

Case = dict[str, Any]
Variants = dict[str, Callable[[], Any]]
TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
# A case with any other key would be timed as different work.
KNOWN_KEYS = {"op", "dtype", "layout", "shape", "out_channels", "kernel", "stride", "dilation", "pad", "group", "batch",
              "m", "n", "k", "transpose_a", "transpose_b", "constant_b", "heads", "q_len", "kv_len", "head_dim",
              "causal"}
CALLS_IN_GRAPH = 10
REPLAYS = 7
# They are all kept, because freeing one between captures can stall for minutes.
graphs = []


def random(case: Case, *shape: int) -> Any:
    return torch.empty(shape, dtype=TYPES[case.get("dtype", "f32")], device="cuda").uniform_(-1, 1)


def pair(value: int | dict[str, int], first: str = "h", second: str = "w") -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value.get(first, 0), value.get(second, 0))


def conv2d(case: Case) -> Variants:
    """The border must be the same on both sides. There is no bias, which PyTorch would add in a second kernel."""
    groups = case.get("group", 1)
    src = random(case, *case["shape"])
    weights = random(case, case["out_channels"], case["shape"][1] // groups, *pair(case["kernel"]))
    window = pair(case.get("stride", 1)), pair(case.get("pad", 0), "top", "left"), pair(case.get("dilation", 1))
    return {name: functools.partial(F.conv2d, src.to(memory_format=layout), weights.to(memory_format=layout), None,
                                    *window, groups)
            for name, layout in (("nchw", torch.contiguous_format), ("nhwc", torch.channels_last))}


def matmul(case: Case) -> Variants:
    def operand(rows: int, columns: int, transposed: bool) -> Any:
        batch = [case["batch"]] if "batch" in case else []
        return random(case, *batch, columns, rows).mT if transposed else random(case, *batch, rows, columns)

    a = operand(case["m"], case["k"], case.get("transpose_a", False))
    b = operand(case["k"], case["n"], case.get("transpose_b", False))
    return {"cublas": lambda: a @ b}


def attention(case: Case) -> Variants:
    q, k, v = (random(case, case.get("batch", 1), case["heads"], case[length], case["head_dim"])
               for length in ("q_len", "kv_len", "kv_len"))

    def run_on(backend: Any) -> Any:
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(q, k, v, is_causal=case.get("causal", False))

    return {backend.name: functools.partial(run_on, backend)
            for backend in (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION)}


def nanoseconds(call: Callable[[], Any]) -> float:
    call()  # cuDNN tries its algorithms now.
    graph = torch.cuda.CUDAGraph()
    graphs.append(graph)
    graph.capture_begin()
    for _ in range(CALLS_IN_GRAPH):
        call()
    graph.capture_end()
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in zip(marks, marks[1:])) * 1e6 / CALLS_IN_GRAPH)


def main() -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    cases = json.load(sys.stdin)
    if unknown := {key for case in cases for key in case} - KNOWN_KEYS:
        sys.exit(f"cases with {', '.join(sorted(unknown))} cannot be timed")
    operators = {"conv2d": conv2d, "matmul": matmul, "attention": attention}
    with torch.cuda.stream(torch.cuda.Stream()):  # The default stream cannot be captured.
        json.dump([{name: nanoseconds(call) for name, call in operators[case["op"]](case).items()}
                   for case in cases], sys.stdout)


if __name__ == "__main__":
    main()
