"""Writes ONNX models as Python expressions."""

import numpy
import pytest
from conftest import BUILD

onnx = pytest.importorskip("onnx")
numpy_helper = pytest.importorskip("onnx.numpy_helper")
needs_reader = pytest.mark.skipif(not (BUILD / "modules" / "onnx-reader.so").exists(), reason="built without ONNX")


class Tensor:
    """`x.Relu()` and `x.MatMul(y)` add a node. A float becomes a constant of the model's float type."""

    __array_ufunc__ = None

    def __init__(self, builder, name):
        self.builder, self.name = builder, name

    def __getattr__(self, kind):
        return lambda *inputs, **attributes: self.builder.node(kind, self, *inputs, **attributes)

    def __neg__(self):
        return self.Neg()

    def part(self, start, end, axis=-1, step=1):
        return self.Slice([start], [end], [axis], [step])


def add_operator(name, kind):
    setattr(Tensor, f"__{name}__", lambda a, b: a.builder.node(kind, a, b))
    setattr(Tensor, f"__r{name}__", lambda a, b: a.builder.node(kind, b, a))


for pair in dict(add="Add", sub="Sub", mul="Mul", truediv="Div", pow="Pow", matmul="MatMul").items():
    add_operator(*pair)


class Builder:
    """The name of each node and tensor begins with `prefix`."""

    def __init__(self):
        self.random = numpy.random.default_rng(0)
        self.prefix, self.float_type, self.count = "", "f4", 0
        self.nodes, self.constants, self.inputs = [], [], {}

    def new_name(self):
        self.count += 1
        return f"{self.prefix}:{self.count}"

    def normal(self, *shape):
        return self.random.standard_normal(shape).astype(self.float_type)

    def given(self, values):
        name = self.new_name()
        self.inputs[name] = numpy.asarray(values)
        return Tensor(self, name)

    def input(self, *shape):
        return self.given(self.normal(*shape))

    def constant(self, values):
        values = numpy.array(values, self.float_type) if isinstance(values, float) else numpy.asarray(values)
        self.constants.append(numpy_helper.from_array(values, self.new_name()))
        return Tensor(self, self.constants[-1].name)

    def node(self, kind, *inputs, outputs=1, **attributes):
        names = ["" if one is None else (one if isinstance(one, Tensor) else self.constant(one)).name for one in inputs]
        made = [Tensor(self, self.new_name()) for _ in range(outputs)]
        self.nodes.append(onnx.helper.make_node(kind, names, [one.name for one in made], made[0].name, **attributes))
        return made[0] if outputs == 1 else made

    def model(self, outputs, opset=17):
        inputs = [onnx.helper.make_tensor_value_info(name, numpy_helper.from_array(values).data_type, values.shape)
                  for name, values in self.inputs.items()]
        graph = onnx.helper.make_graph(self.nodes, "g", inputs, [onnx.ValueInfoProto(name=one.name) for one in outputs],
                                       self.constants)
        return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=8)

    def run(self, aclbench, outputs, *options):
        """Gives the outcome, and the values of the outputs."""
        (aclbench.folder / "model.onnx").write_bytes(self.model(outputs).SerializeToString())
        for index, (name, values) in enumerate(self.inputs.items()):
            numpy.save(aclbench.folder / f"input{index}.npy", values)
            options += ("--input", f"{name}=input{index}.npy")
        outcome = aclbench.into_new_folder("model", "model.onnx", "--no-time", "--save-outputs", "saved", *options)
        assert outcome.code == 0, outcome.out + outcome.err
        return outcome, [numpy.load(aclbench.folder / "saved" / f"{index}.npy") for index in range(len(outputs))]
