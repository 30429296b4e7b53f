"""Times whole models on one core, in aclbench and in ONNX Runtime with all its optimisations."""

import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import onnx
import onnxruntime
from compare_with_onnxruntime import seeded_inputs, with_weights

# The two take turns, and each counts its best median, since noise only adds time.
ROUNDS = 4
SECONDS = 0.3
SEQUENCE_LENGTH = 64


def runtime_ns(session: Any, inputs: dict[str, Any]) -> float:
    times: list[int] = []
    while len(times) < 5 or sum(times) < SECONDS * 1e9:
        start = time.perf_counter_ns()
        session.run(None, inputs)
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times)


def own_ns(command: list[str], folder: pathlib.Path) -> float:
    done = subprocess.run([*command, f"--out={folder}"], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"bench-cpu: {done.stdout}{done.stderr}")
    records = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return float(next(record["time"]["median_ns"] for record in records if record["type"] == "model"))


def lead(program: pathlib.Path, path: pathlib.Path) -> float:
    """ONNX Runtime's time over aclbench's. Both get the same weights, which are seeded if they are absent."""
    model, seeder = with_weights(path, 0)
    dimensions = {axis.dim_param: SEQUENCE_LENGTH if index > 0 else 1 for value in model.graph.input
                  for index, axis in enumerate(value.type.tensor_type.shape.dim) if axis.dim_param}
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    settings.intra_op_num_threads = 1
    for name, size in dimensions.items():
        settings.add_free_dimension_override_by_name(name, size)
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        onnx.save(model, str(folder / path.name))
        session = onnxruntime.InferenceSession(folder / path.name, settings)
        inputs = seeded_inputs(model, seeder, dimensions)
        command = [str(program), "model", str(folder / path.name), "--threads=1", f"--max-time={SECONDS}",
                   *(f"--dim={name}={size}" for name, size in dimensions.items())]
        theirs, ours = zip(*((runtime_ns(session, inputs), own_ns(command, folder / str(turn)))
                             for turn in range(ROUNDS)))
    print(f"bench-cpu: {path.name}: {min(ours) / 1e6:.2f} ms, ONNX Runtime {min(theirs) / 1e6:.2f} ms", file=sys.stderr)
    return float(min(theirs) / min(ours))
