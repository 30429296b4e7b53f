#!/usr/bin/env python3
"""Checks that `aclbench model` and ONNX Runtime give the same outputs for a model.

Weights whose external data is absent, and all inputs, are seeded. ONNX Runtime runs the nodes as they stand. Needs
the packages numpy, onnx and onnxruntime. Options that it does not know go to `aclbench model`.
"""

import argparse
import math
import os
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
import onnx
import onnxruntime

NORMS = {"BatchNormalization", "GroupNormalization", "InstanceNormalization", "LayerNormalization", "RMSNormalization"}
PASSING_ON = {"Cast", "DequantizeLinear", "Identity", "Reshape", "Transpose"}
BYTE_DEVIATION = 38


class Seeder:
    """Gives a tensor the values that its first use needs, at a size that keeps activations ordinary."""

    def __init__(self, graph: Any, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.shapes = {stored.name: list(stored.dims) for stored in graph.initializer}
        self.readers: dict[str, tuple[Any, int]] = {}
        for node in graph.node:
            for index, name in enumerate(node.input):
                if node.op_type != "Shape":
                    self.readers.setdefault(name, (node, index))

    def use_of(self, name: str) -> tuple[Any, int]:
        node, index = self.readers.get(name, (onnx.NodeProto(), 0))
        return self.use_of(node.output[0]) if node.op_type in PASSING_ON and index == 0 else (node, index)

    def deviation_of(self, name: str) -> float:
        node, index = self.use_of(name)
        shape = self.shapes.get(name, [])
        if node.op_type == "Gather":
            return 1 / math.sqrt(shape[-1]) if shape else 1
        if len(shape) < 2 or index != 1 or not any(word in node.op_type for word in ("Conv", "Gemm", "MatMul")):
            return 0.1
        transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
        return 1 / math.sqrt(math.prod(shape[1:]) if "Conv" in node.op_type or transposed else shape[-2])

    def weights(self, name: str, dtype: Any) -> Any:
        shape = self.shapes[name]
        node, index = self.use_of(name)
        about_one = self.random.uniform(0.8, 1.2, shape)
        if node.op_type.endswith("uantizeLinear") and index > 0:
            scale = self.deviation_of(node.input[0]) / BYTE_DEVIATION
            return (scale * about_one if index == 1 else np.full(shape, 128 if dtype == np.uint8 else 0)).astype(dtype)
        if node.op_type in ("Mul", "Div") or (node.op_type in NORMS and index in (1, 4)):
            return about_one.astype(dtype)
        normal = self.random.standard_normal(shape, np.float32)
        if np.issubdtype(dtype, np.integer):
            return np.rint(normal.clip(-3.3, 3.3) * BYTE_DEVIATION + (128 if dtype == np.uint8 else 0)).astype(dtype)
        return (normal * self.deviation_of(name)).astype(dtype)

    def input(self, name: str, shape: list[int], dtype: Any) -> Any:
        node, index = self.use_of(name)
        if node.op_type == "Gather" and index == 1:
            return self.random.integers(0, self.shapes.get(node.input[0], [1])[0], shape).astype(dtype)
        if dtype == np.bool_ or np.issubdtype(dtype, np.integer):
            mask = np.ones(shape, dtype)
            if len(shape) == 2 and shape[1] > 3:
                mask[-1, -2:] = 0  # The last sequence is padded.
            return mask
        return self.random.standard_normal(shape).astype(dtype)


def with_weights(path: pathlib.Path, seed: int) -> tuple[Any, Seeder]:
    model = onnx.load(str(path), load_external_data=False)
    seeder = Seeder(model.graph, seed)
    for stored in model.graph.initializer:
        if stored.data_location == onnx.TensorProto.EXTERNAL:
            location = next(entry.value for entry in stored.external_data if entry.key == "location")
            values = (onnx.numpy_helper.to_array(stored, str(path.parent)) if (path.parent / location).exists()
                      else seeder.weights(stored.name, onnx.helper.tensor_dtype_to_np_dtype(stored.data_type)))
            stored.CopyFrom(onnx.numpy_helper.from_array(values, stored.name))
    return model, seeder


def seeded_inputs(model: Any, seeder: Seeder, dimensions: dict[str, int]) -> dict[str, Any]:
    inputs = {}
    for value in model.graph.input:
        if value.name not in seeder.shapes:
            declared = value.type.tensor_type
            shape = [axis.dim_value or dimensions.get(axis.dim_param, 1) for axis in declared.shape.dim]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
            inputs[value.name] = seeder.input(value.name, shape, dtype)
    return inputs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=pathlib.Path)
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=N", help="others are 1")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=1e-4,
                        help="the largest difference, as a share of the output's largest magnitude")
    options, others = parser.parse_known_args()
    dimensions = {name: int(size) for name, size in (given.rsplit("=", 1) for given in options.dim)}
    model, seeder = with_weights(options.model, options.seed)
    inputs = seeded_inputs(model, seeder, dimensions)
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        onnx.save(model, str(folder / "model.onnx"))
        answers = onnxruntime.InferenceSession(folder / "model.onnx", settings).run(None, inputs)
        command = [str(pathlib.Path(os.environ.get("ACLBENCH_BUILD", "build")) / "aclbench"), "model",
                   str(folder / "model.onnx"), "--no-time", "--save-outputs", str(folder), "--out", str(folder / "run")]
        for index, (name, values) in enumerate(inputs.items()):
            np.save(folder / f"input{index}.npy", values)
            command += ["--input", f"{name}={folder}/input{index}.npy"]
        if status := subprocess.run(command + others).returncode:
            return status
        for index, (value, answer) in enumerate(zip(model.graph.output, answers)):
            answer = answer.astype(np.float64)
            got = np.load(folder / f"{index}.npy").reshape(answer.shape)
            largest = np.abs(answer).max(initial=1e-30)
            share = np.abs(got - answer).max(initial=0) / largest
            print(f"{value.name}: differs from ONNX Runtime by {share:.2g} of its largest magnitude, {largest:.3g}")
            status = status if share <= options.limit else 1
    return status


if __name__ == "__main__":
    sys.exit(main())
