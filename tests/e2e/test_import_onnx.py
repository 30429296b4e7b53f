"""ONNX models as sweeps."""

import shutil
import subprocess
import sys

import numpy
import pytest
import yaml
from conftest import BUILD, PROGRAM
from sweeps import counts_of, refusal, write

onnx = pytest.importorskip("onnx")
numpy_helper = pytest.importorskip("onnx.numpy_helper")
pytestmark = pytest.mark.skipif(not (BUILD / "modules" / "onnx-reader.so").exists(), reason="built without ONNX")


def node(kind, inputs, outputs="y", **attributes):
    return onnx.helper.make_node(kind, [name.strip("_") for name in inputs.split()], outputs.split(), **attributes)


def model(nodes, inputs, constants=None, opset=13, dtype="f4", **fields):
    element = onnx.mapping.NP_TYPE_TO_TENSOR_TYPE[numpy.dtype(dtype)]
    graph = onnx.helper.make_graph(
        nodes, "g", [onnx.helper.make_tensor_value_info(name, element, shape) for name, shape in inputs.items()], [],
        [numpy_helper.from_array(numpy.asarray(value), name) for name, value in (constants or {}).items()])
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], **fields)


def imported(aclbench, made, *options):
    outcome = aclbench("import", write(aclbench, made.SerializeToString(), "model.onnx"), *options)
    assert outcome.code == 0, outcome.err
    return outcome


def assert_cases(aclbench, outcome, *cases):
    expected = [f"--case={{{case}}}" for case in cases]
    assert counts_of(aclbench, write(aclbench, outcome.out)) == counts_of(aclbench, *expected)


def ones(*shape, dtype="f4"):
    return numpy.ones(shape, dtype)


IMAGE = {"x": [1, 4, 9, 8]}
CONV = "op: conv2d, shape: [1, 4, 9, 8], out_channels: 6"
RELU = "op: activation, fn: relu, shape: "
QUANTIZED = {"s": numpy.float32(1), "z": numpy.uint8(0)}


@pytest.mark.parametrize("made, cases", [
    (model([node("Conv", "x w b", group=2, strides=[2, 1], dilations=[1, 2], pads=[0, 1, 2, 3])], IMAGE,
           {"w": ones(6, 2, 3, 2), "b": ones(6)}),
     [f"{CONV}, kernel: 3x2, group: 2, stride: 2x1, dilation: 1x2, pad: {{left: 1, bottom: 2, right: 3}}, bias: true"]),
    (model([node("Conv", "x w", auto_pad="SAME_LOWER")], {**IMAGE, "w": [6, 4, 2, 2]}, dtype="f2"),
     [f"{CONV}, kernel: 2, pad: same_lower, dtype: f16"]),
    (model([node("ConstantOfShape", "s", "w"), node("Conv", "x w"), node("Relu", "y", "z")], IMAGE,
           {"s": [6, 4, 3, 3]}, opset=9), [f"{CONV}, kernel: 3", RELU + "1x6x7x6"]),
    (model([node("Conv", "x w", pads=[1, 2], strides=[2])], {"x": [1, 4, 9], "w": [6, 4, 3]}),
     ["op: conv2d, shape: 1x4x1x9, out_channels: 6, kernel: 1x3, stride: 1x2, pad: {left: 1, right: 2}"]),
    (model([node("QLinearConv", "x s z w t i s z")], IMAGE,
           {**QUANTIZED, "w": ones(6, 4, 1, 1, dtype="i1"), "t": ones(6), "i": numpy.int8(0)}, dtype="u1"),
     [f"{CONV}, kernel: 1, dtype: qasymm8, per_channel: true"]),
    (model([node("QLinearConv", "x s z w s i s z")], IMAGE,
           {**QUANTIZED, "w": ones(6, 4, 1, 1, dtype="i1"), "i": numpy.int8(0)}, dtype="u1"),
     [f"{CONV}, kernel: 1, dtype: {{src: qasymm8, weights: qasymm8_signed}}"]),
    (model([node("ConvInteger", "x w z")], {**IMAGE, "w": [6, 4, 1, 1]}, {"z": numpy.int8(3)}, dtype="i1"),
     [f"{CONV}, kernel: 1, dtype: {{src: qasymm8_signed, dst: s32}}"]),
    (model([node("MatMulInteger", "a a")], {"a": [3, 3]}, dtype="u1"),
     ["op: matmul, m: 3, n: 3, k: 3, dtype: {a: qasymm8, dst: s32}"]),
    (model([node("MaxPool", "x", kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1, pads=[0, 0, 0, 1]),
            node("Relu", "y", "z")], IMAGE),
     ["op: pool2d, mode: max, shape: 1x4x9x8, kernel: 2, stride: 2, ceil_mode: true, pad: {right: 1}",
      RELU + "1x4x5x4"]),
    (model([node("AveragePool", "x", kernel_shape=[3], dilations=[2], count_include_pad=1, pads=[1, 1]),
            node("GlobalAveragePool", "y", "z")], {"x": [1, 4, 9]}, opset=19),
     ["op: pool2d, mode: avg, shape: 1x4x1x9, kernel: 1x3, dilation: 1x2, pad: 0x1, count_include_pad: true",
      "op: pool2d, mode: avg, shape: 1x4x1x7, kernel: global"]),
    (model([node("Gemm", "a b c", transB=1)], {"a": [2, 3]}, {"b": ones(5, 3), "c": ones(5)}),
     ["op: matmul, m: 2, n: 5, k: 3, transpose_b: true, bias: true, constant_b: true"]),
    (model([node("Gemm", "a b c", transA=1, alpha=2.0)], {"a": [3, 2], "b": [3, 5], "c": [2, 1]}),
     ["op: matmul, m: 2, n: 5, k: 3, transpose_a: true", "op: binary, fn: mul, shape: 2x5, shape_b: 1",
      "op: binary, fn: add, shape: 2x5, shape_b: 2x1"]),
    (model([node("MatMul", "a b")], {"a": [2, 7, 3]}, {"b": ones(3, 5)}),
     ["op: matmul, m: 14, n: 5, k: 3, constant_b: true"]),
    (model([node("MatMul", "a b")], {"a": [2, 1, 7, 3], "b": [4, 3, 5]}),
     ["op: tile, shape: 2x1x7x3, repeats: [1, 4, 1, 1]", "op: tile, shape: 1x4x3x5, repeats: [2, 1, 1, 1]",
      "op: matmul, batch: 8, m: 7, n: 5, k: 3"]),
    (model([node("MatMul", "a b")], {"a": [2, 4, 7, 3], "b": [2, 1, 3, 5]}),
     ["op: matmul, batch: 2, m: 28, n: 5, k: 3"]),
    (model([node("Gather", "table i"), node("LayerNormalization", "y g", "z")], {"i": [2, 3]},
           {"table": ones(9, 5), "g": ones(5)}, 17, "i8"),
     ["op: gather, shape: 9x5, indices_shape: 2x3", "op: norm, fn: layer, shape: 2x3x5"]),
    (model([node("Squeeze", "x"), node("LpPool", "y", "p", kernel_shape=[2]), node("Relu", "p", "z")], IMAGE, opset=11),
     [RELU + "4x9x7"]),
    (model([node("MatMul", "a a")], {"a": [3]}), ["op: matmul, m: 1, n: 1, k: 3"]),
    (model([node("Sum", "a b a")], {"a": [], "b": [2, 3]}),
     ["op: binary, fn: add, shape: 1, shape_b: 2x3", "op: binary, fn: add, shape: 2x3, shape_b: 1"]),
    (model([node("Mul", "x b", broadcast=1, axis=1)], {**IMAGE, "b": [4]}, opset=6),
     ["op: binary, fn: mul, shape: 1x4x9x8, shape_b: 4x1x1"]),
    (model([node("LeakyRelu", "x", alpha=0.2), node("Clip", "y", "z", min=0.0, max=6.0)], {"x": [5]}, opset=6),
     ["op: activation, fn: leaky_relu, shape: 5, alpha: 0.2", "op: activation, fn: relu6, shape: 5"]),
    (model([node("Constant", "", "low", value_float=0.0), node("Clip", "x low _")], {"x": [5]}), [RELU + "5"]),
    (model([node("Softmax", "x")], IMAGE, opset=11), ["op: softmax, shape: 1x288"]),
    (model([node("LogSoftmax", "x", axis=1)], IMAGE), ["op: softmax, shape: 1x4x9x8, axis: 1, log: true"]),
    (model([node("ReduceMax", "x", axes=[-1, 1], keepdims=0)], IMAGE),
     ["op: reduce, fn: max, shape: 1x4x9x8, axes: [1, 3], keepdims: false"]),
    (model([node("ReduceMean", "x axes"), node("Gelu", "y", "z"), node("Tanh", "z", "t")], IMAGE, {"axes": [2]}, 22),
     ["op: reduce, fn: mean, shape: 1x4x9x8, axes: [2]", "op: activation, fn: [gelu, tanh], shape: 1x4x1x8"]),
    (model([node("Split", "x", "a b", axis=2, num_outputs=2), node("Concat", "b a", axis=-2),
            node("Transpose", "y", "z")], IMAGE, opset=18),
     ["op: slice, shape: 1x4x9x8, start: 0, end: [9, 9, 5, 9]",
      "op: slice, shape: 1x4x9x8, start: [0, 0, 5, 0], end: 9",
      "op: concat, shapes: [1x4x4x8, 1x4x5x8], axis: 2", "op: permute, shape: 1x4x9x8, perm: [3, 2, 1, 0]"]),
    (model([node("Pad", "x pads _ axes"), node("Relu", "y", "z")], IMAGE, {"pads": [1, 2], "axes": [-1]}, opset=19),
     ["op: pad, shape: 1x4x9x8, before: [0, 0, 0, 1], after: [0, 0, 0, 2]", RELU + "1x4x9x11"]),
], ids=lambda value: "-".join(one.op_type for one in value.graph.node) if hasattr(value, "graph") else "")
def test_nodes_become_their_cases(aclbench, made, cases):
    assert_cases(aclbench, imported(aclbench, made), *cases)


def attention():
    """Splits the last axis into heads as PyTorch's exporter does, with a shape computed in the graph."""
    return model([
        node("Shape", "x", "shape"), node("Gather", "shape two", "width"), node("Div", "width two", "head"),
        node("Unsqueeze", "head zeros", "heads"), node("Slice", "shape zeros twos", "outer"),
        node("Concat", "outer twos heads", "split", axis=0), node("Reshape", "x split", "q"),
        node("Transpose", "q", perm=[0, 2, 1, 3])],
        {"x": ["batch", "tokens", 10]}, {"two": 2, "twos": [2], "zeros": [0]})


def test_symbolic_dimensions_reach_computed_shapes(aclbench):
    case = "op: permute, perm: [0, 2, 1, 3], shape: "
    assert_cases(aclbench, imported(aclbench, attention(), "--dim", "tokens=7", "--dim", "batch=3"), case + "3x7x2x5")
    assumed = imported(aclbench, attention(), "--dim", "tokens=7")
    assert_cases(aclbench, assumed, case + "1x7x2x5")
    assert "batch is 1; --dim batch=N" in assumed.err
    assert "give --dim tokens=N" in refusal(aclbench, "import", "model.onnx")
    assert "did you mean 'tokens'" in refusal(aclbench, "import", "model.onnx", "--dim", "token=7")
    assert "NAME=N" in refusal(aclbench, "import", "model.onnx", "--dim", "tokens=")
    unnamed = model([node("Relu", "x")], {"x": [None, -1]})
    assert_cases(aclbench, imported(aclbench, unnamed, "--dim", "x.1=5"), RELU + "1x5")


@pytest.mark.parametrize("nodes, shape", [
    ([node("Slice", "s last far zero last", "t")], "8x9x4x1"),
    ([node("Equal", "s one", "e"), node("Not", "e", "n"), node("Or", "e e", "o"), node("And", "n o", "a"),
      node("Where", "a one s", "w"), node("Where", "e two w", "t")], "2x4x9x8"),
    ([node("Reshape", "s square", "r"), node("Transpose", "r", "p"), node("Reshape", "p last", "t")], "1x9x4x8"),
    ([node("Gather", "s last", "g"), node("Squeeze", "g", "w"), node("Range", "three w three", "t")], "3x6"),
    ([node("Cast", "s", "f", to=1), node("Sqrt", "f", "r"), node("Cast", "r", "t", to=7)], "1x2x3x2"),
    ([node("Mod", "s three", "m"), node("Max", "m one", "t")], "1x1x1x2"),
    ([node("ReduceProd", "s", "t")], "288"),
    ([node("Shape", "x", "t", start=-2)], "9x8"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_shape_arithmetic_is_folded(aclbench, nodes, shape):
    constants = {"zero": [0], "one": [1], "two": [2], "three": 3, "last": [-1], "far": [-2**63], "square": [2, 2]}
    made = model([node("Shape", "x", "s"), *nodes, node("Expand", "v t"), node("Relu", "y", "z")],
                 {**IMAGE, "v": [1]}, constants, opset=15)
    assert yaml.safe_load(imported(aclbench, made).out)["sweeps"][-1]["shape"] == [int(one) for one in shape.split("x")]


def test_repeats_fold_and_every_node_is_accounted_for(aclbench):
    outcome = imported(aclbench, model([
        node("Conv", "x w", "a", name="first\n- {op: x}"), node("LRN", "a", "b", size=3), node("Conv", "b w", "c"),
        node("Mystery", "c", "d", domain="mine"), node("Conv", "d w", "e"), node("Conv", "cube v", "f"),
        node("Conv", "x w", "g", strides=[0, 0]), node("Conv", "x v", "h")],
        {**IMAGE, "cube": [1, 1, 2, 2, 2, 2]}, {"w": ones(4, 4, 1, 1), "v": ones(1, 1, 1, 1, 1, 1)}))
    assert [(case["name"], case["count"]) for case in yaml.safe_load(outcome.out)["sweeps"]] == [("first?- {op: x}", 2)]
    for words in ("2 of 8 nodes became 1 case: 2 Conv", "no such operator: 1 LRN, 1 mine.Mystery",
                  "unknown after mine.Mystery: 1 Conv", "window has 4 axes", "strides must be at least 1",
                  "weights do not suit its input: 1 Conv"):
        assert words in outcome.err and words in outcome.out
    assert aclbench.check(write(aclbench, outcome.out), "--backend", "cpu", "--strict").statuses == {"pass"}


@pytest.mark.parametrize("broken", [
    node("MaxPool", "huge", kernel_shape=[2], strides=[2], auto_pad="SAME_UPPER"),
    node("MaxUnpool", "x scalar", kernel_shape=[2, 2]), node("Relu", "absent"), node("Softmax", "x", axis="last"),
    node("Conv", "x _"), node("ReduceSum", "x", axes=[9])], ids=lambda broken: broken.op_type)
def test_a_broken_node_is_left_out(aclbench, broken):
    made = model([broken, node("Relu", "x", "z")], {**IMAGE, "huge": [1, 1, 2**61], "scalar": []})
    assert_cases(aclbench, imported(aclbench, made), RELU + "1x4x9x8")


def test_a_declared_shape_bridges_an_unknown_node(aclbench):
    made = model([node("Mystery", "x", domain="mine"), node("Relu", "y", "z")], {"x": ["n", 3]})
    made.graph.value_info.append(onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["n", 7]))
    assert_cases(aclbench, imported(aclbench, made, "--dim", "n=2"), RELU + "2x7")
    made.graph.value_info[0].CopyFrom(onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, 7]))
    assert_cases(aclbench, imported(aclbench, made), RELU + "1x7")
    write(aclbench, made.SerializeToString(), "model.onnx")
    assert "unknown after mine.Mystery" in refusal(aclbench, "import", "model.onnx", "--dim", "n=2")


def test_what_no_case_shows_is_said(aclbench):
    made = model([node("Gemm", "a b c", beta=2.0), node("Relu", "y", "z", leak=0.5), node("Tanh", "a", "t")],
                 {"a": [2, 3]}, {"b": ones(3, 5), "c": ones(5)})
    summary = imported(aclbench, made).err
    assert "beta of a Gemm" in summary and "attribute leak is not supported: 1 Relu" in summary


def test_functions_are_inlined(aclbench):
    turn = node("Transpose", "t", "out")
    turn.attribute.add(name="perm", ref_attr_name="order", type=onnx.AttributeProto.INTS)
    block = onnx.helper.make_function("mine", "Block", ["in"], ["out"], [node("Relu", "in", "t"), turn], [], ["order"])
    calls = [node("Block", source, result, domain="mine", order=[0, 2, 1]) for source, result in ("xy", "yz")]
    assert_cases(aclbench, imported(aclbench, model(calls, {"x": [2, 3, 3]}, functions=[block])),
                 RELU + "2x3x3, count: 2", "op: permute, shape: 2x3x3, perm: [0, 2, 1], count: 2")
    block.node.append(calls[0])
    write(aclbench, model(calls, {"x": [2, 3, 3]}, functions=[block]).SerializeToString(), "model.onnx")
    assert "limit" in refusal(aclbench, "import", "model.onnx")


@pytest.mark.parametrize("content", [b"", attention().SerializeToString()[:60], b"version https://git-lfs.github.com"],
                         ids=["empty", "short", "pointer"])
def test_what_is_no_model_is_refused(aclbench, content):
    assert "not an ONNX model" in refusal(aclbench, "import", write(aclbench, content, "model.onnx"))


def test_the_program_starts_without_the_reader(aclbench, tmp_path):
    assert "protobuf" not in subprocess.check_output(["ldd", PROGRAM], text=True)
    alone = shutil.copy(PROGRAM, tmp_path)
    done = subprocess.run([alone, "import", "model.onnx"], capture_output=True, text=True)
    assert done.returncode == 2 and "libonnx-dev" in done.stderr


@pytest.mark.parametrize("kind, inputs", [("Expand", "x shape"), ("ConstantOfShape", "shape")])
def test_a_shape_of_very_many_axes_does_not_fill_the_memory(aclbench, kind, inputs):
    made = model([node(kind, inputs), node("Relu", "x", "z")], IMAGE)
    made.graph.input.append(onnx.helper.make_tensor_value_info("shape", onnx.TensorProto.INT64, [2**24]))
    # A small process starts it, since a child's peak includes that of its parent.
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    command = [sys.executable, "-c", measure, PROGRAM, "import", write(aclbench, made.SerializeToString(), "m.onnx")]
    *sweep, peak_kib = subprocess.check_output(command, cwd=aclbench.folder, text=True).splitlines()
    assert "fn: relu" in sweep[-1] and int(peak_kib) < 400 << 10
