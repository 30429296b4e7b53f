"""Fusing finds each pattern, leaves each near miss alone, and changes no result beyond rounding."""

import numpy
import pytest
from conftest import Aclbench
from fusion_patterns import PATTERNS
from onnx_builder import Builder, needs_reader
from typed_cases import from_pypi

pytestmark = needs_reader


class AllPatterns:
    """One model holds them all, so that the program starts only twice."""

    def __init__(self, aclbench):
        self.builder, self.outputs = Builder(), []
        for name, (_, build) in PATTERNS.items():
            self.builder.prefix = name
            self.outputs.append(build(self.builder))
        fused, values = self.builder.run(aclbench, self.outputs)
        self.cases, self.values = fused.cases, dict(zip(PATTERNS, values))
        self.unfused_values = dict(zip(PATTERNS, self.builder.run(aclbench, self.outputs, "--no-fuse")[1]))

    def operators_of(self, name):
        cases = [case["case"] for case in self.cases if case["nodes"][0].startswith(name + ":")]
        if any("kernel" in case for case in cases):  # The choice of a layout adds these.
            cases = [case for case in cases if case["op"] != "permute"]
        return sorted("causal" if case.get("causal") else case.get("fn", case["op"]) for case in cases)


@pytest.fixture(scope="module")
def patterns(tmp_path_factory):
    return AllPatterns(Aclbench(tmp_path_factory.mktemp("fusion")))


def assert_agree(got, wanted, name):
    assert got.dtype == wanted.dtype and got.shape == wanted.shape, name
    steps = 1 if got.dtype.kind != "f" else 16 * numpy.finfo(got.dtype).eps * float(abs(wanted).max())
    assert abs(got.astype("f8") - wanted).max() <= steps, name
    assert got.dtype.kind == "f" or (got != wanted).mean() < 0.1, name


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_leaves_these_operators_and_the_same_result(patterns, name):
    assert patterns.operators_of(name) == sorted(PATTERNS[name][0])
    assert_agree(patterns.values[name], patterns.unfused_values[name], name)


def test_onnx_runtime_agrees(patterns):
    runtime = from_pypi("onnxruntime")
    settings = runtime.SessionOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = runtime.InferenceSession(patterns.builder.model(patterns.outputs).SerializeToString(), settings)
    for name, answer in zip(PATTERNS, session.run(None, patterns.builder.inputs)):
        assert_agree(patterns.values[name], answer, name)
