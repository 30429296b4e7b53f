"""How `aclbench model` reads a file: weights, functions, branches, seeded data and what it refuses."""

import sys

import numpy
import pytest
from conftest import ROOT
from onnx_builder import Builder, needs_reader, onnx
from sweeps import write

pytestmark = needs_reader
helper = onnx.helper


def run(aclbench, model, *options, name="model.onnx"):
    write(aclbench, model if isinstance(model, bytes) else model.SerializeToString(), name)
    return aclbench.into_new_folder("model", name, "--no-time", "--save-outputs", "saved", *options)


def output(aclbench, model, *options, **named):
    outcome = run(aclbench, model, *options, **named)
    assert outcome.code == 0, outcome.out + outcome.err
    return numpy.load(aclbench.folder / "saved" / "0.npy")


def error(aclbench, model, *options, **named):
    outcome = run(aclbench, model, *options, **named)
    assert outcome.code == 2, outcome.out + outcome.err
    return outcome.err


def make_external(stored, location, **entries):
    stored.ClearField("raw_data")
    stored.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        stored.external_data.add(key=key, value=str(value))


def with_external_addend(location, **entries):
    """Its output is the four floats in the file."""
    g = Builder()
    model = g.model([g.input(4) * 0.0 + numpy.zeros(4, "f4")])
    make_external(model.graph.initializer[1], str(location), **entries)
    return model


def test_external_weights_are_read_from_the_models_folder_only(aclbench):
    numbers = numpy.arange(6, dtype="f4").tobytes()
    write(aclbench, numbers, "inside/data/weights")
    write(aclbench, numbers, "outside")
    (aclbench.folder / "inside" / "link").symlink_to("../outside")
    (aclbench.folder / "inside" / "up").symlink_to("..")
    name = "inside/model.onnx"
    assert output(aclbench, with_external_addend("data/weights", offset=8), name=name).tolist() == [2, 3, 4, 5]
    for location in ("../outside", "data/../../outside", aclbench.folder / "outside", "link", "up/outside"):
        model = with_external_addend(location)
        assert "outside the model's folder" in error(aclbench, model, "--random-weights", name=name)
    assert "cut short" in error(aclbench, with_external_addend("data/weights", offset=12), name=name)
    assert "needs 16" in error(aclbench, with_external_addend("data/weights", length=24), name=name)
    assert "--random-weights" in error(aclbench, with_external_addend("absent"), name=name)


def test_a_file_that_is_cut_anywhere_is_refused(aclbench):
    g = Builder()
    whole = g.model([(g.input(2, 3) @ g.normal(3, 4)).Relu()]).SerializeToString()
    for length in [*range(0, len(whole), 29), len(whole) - 6, len(whole) - 1]:
        assert "cut short" in error(aclbench, whole[:length])


def test_a_broken_graph_is_refused(aclbench):
    g = Builder()
    model = g.model([g.input(2).Relu().Tanh()])
    first, second = model.graph.node
    first.input[0] = second.output[0]
    assert "cycle" in error(aclbench, model)
    first.input[0] = "nowhere"
    assert "nothing makes the tensor 'nowhere'" in error(aclbench, model)


def test_absurd_sizes_are_refused(aclbench):
    g = Builder()
    assert "of memory" in error(aclbench, g.model([g.input(1).Expand([2**22, 2**22]).Relu()]))
    g = Builder()
    assert "(Expand)" in error(aclbench, g.model([g.input(1).Expand([2**40, 2**40])]))
    g = Builder()
    total = g.node("ConstantOfShape", [2**29]).ReduceSum().Cast(to=7)
    assert "too large" in error(aclbench, g.model([g.input(1).Expand(total)]))
    g = Builder()
    model = g.model([g.input(1).Twice40(domain="mine")])
    for level in range(41):
        kind, domain = (f"Twice{level - 1}", "mine") if level else ("Relu", "")
        calls = [helper.make_node(kind, [source], [made], domain=domain) for source, made in ("ab", "bc")]
        model.functions.append(helper.make_function("mine", f"Twice{level}", ["a"], ["c"], calls, []))
    assert "500000 nodes" in error(aclbench, model)


def test_all_that_is_unknown_is_named_at_once(aclbench):
    g = Builder()
    x = g.input(2)
    model = g.model([x.Mystery(domain="mine").Det().Cast(to=onnx.TensorProto.STRING), x.Relu(leak=0.5),
                     x + numpy.zeros(2, "c8")])
    message = error(aclbench, model)
    for words in ("operators Det, mine.Mystery", "types complex64, string", "attribute leak is not supported"):
        assert words in message


def protobuf_field(number, content):
    """For the fields that older versions of the onnx package lack."""
    return bytes([number << 3 | 2, len(content)]) + content


def test_functions_have_defaults_and_overloads(aclbench):
    def function(kind, overload):
        body = helper.make_node(kind, ["in"], ["out"])
        body.attribute.add(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT)
        made = helper.make_function("mine", "Block", ["in"], ["out"], [body], [helper.make_opsetid("", 17)])
        made.MergeFromString(protobuf_field(11, helper.make_attribute("slope", 0.25).SerializeToString()) +
                             protobuf_field(13, overload))
        return made

    g = Builder()
    x = g.given(numpy.float32([-8]))
    model = g.model([x.Block(domain="mine").Block(domain="mine", slope=0.5).Block(domain="mine")])
    model.graph.node[2].MergeFromString(protobuf_field(8, b"other"))
    model.functions.extend([function("HardSigmoid", b"other"), function("LeakyRelu", b"")])
    numpy.save(aclbench.folder / "x.npy", g.inputs[x.name])
    assert output(aclbench, model, "--input", f"{x.name}=x.npy").tolist() == [0.25]


@pytest.mark.parametrize("rows, factor", [(1, 2), (3, -1)])
def test_a_branch_that_shapes_decide_is_taken(aclbench, rows, factor):
    g = Builder()
    x = g.input(rows)
    branches = {f"{side}_branch": helper.make_graph([helper.make_node(kind, inputs, ["made"])], side, [],
                                                    [onnx.ValueInfoProto(name="made")])
                for side, kind, inputs in (("then", "Add", [x.name] * 2), ("else", "Neg", [x.name]))}
    _, (got,) = g.run(aclbench, [x.Size().Equal(1).If(**branches)])
    assert got.tolist() == (g.inputs[x.name] * factor).tolist()


def test_seeded_weights_keep_a_deep_model_ordinary(aclbench):
    g = Builder()
    x = g.node("Gather", g.normal(5, 32), g.given(numpy.zeros(50, "i8")))
    for _ in range(30):
        x = (x @ g.normal(32, 32)).Relu()
        x = x + (x @ g.normal(32, 32))
    model = g.model([x])
    for stored in model.graph.initializer:
        make_external(stored, "absent")
    first = output(aclbench, model, "--random-weights")
    assert 0.01 < first.std() < 100 and len(numpy.unique(first, axis=0)) == 5
    assert (output(aclbench, model, "--random-weights", "--seed", 1) != first).any()


def test_products_agree_with_numpy(aclbench):
    g = Builder()
    made, wanted = [], []

    def check(tensor, answer):
        made.append(tensor)
        wanted.append(answer)

    def values(tensor):
        return g.inputs[tensor.name]

    def integers(dtype, *shape):
        return g.given(g.random.integers(0, 256, shape).astype(dtype))

    for left, right in [((3,), (2, 3, 4)), ((2, 5, 3), (3,)), ((2, 1, 5, 3), (4, 3, 2)), ((2, 3, 5, 3), (2, 1, 3, 4))]:
        a, b = g.input(*left), g.input(*right)
        check(a @ b, values(a) @ values(b))
    for equation, shapes in [("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]), ("...ij,kj", [(2, 3, 4), (5, 4)]),
                             ("iji,ja,ab->bi", [(3, 2, 3), (2, 4), (4, 5)])]:
        operands = [g.input(*shape) for shape in shapes]
        check(g.node("Einsum", *operands, equation=equation), numpy.einsum(equation, *map(values, operands)))
    a, b, row_zeros, column_zeros = integers("u1", 4, 7), integers("i1", 7, 3), integers("u1", 4), integers("i1", 3)
    sums = (values(a) - values(row_zeros)[:, None].astype("i4")) @ (values(b).astype("i4") - values(column_zeros))
    check(a.MatMulInteger(b, row_zeros, column_zeros), sums)
    check(a.Cast(to=7) @ b.Cast(to=7), values(a).astype("i8") @ values(b))
    scales = numpy.float32([2**-7, 2**-8, 2**-9])
    check(a.QLinearMatMul(numpy.ones(4, "f4"), row_zeros, b, scales, column_zeros, 4.0, numpy.uint8(128)),
          (numpy.rint(sums * scales / 4) + 128).clip(0, 255))
    image, filters, zeros = integers("u1", 1, 2, 5), integers("u1", 3, 2, 2), integers("u1", 3)
    centred = numpy.pad(values(image)[0].astype("i4") - 9, [(0, 0), (1, 0)])
    windows = numpy.stack([centred[:, :-1], centred[:, 1:]], 1)
    check(image.ConvInteger(filters, g.given(numpy.uint8([9])).Abs().Max(numpy.uint8(0)), zeros, pads=[1, 0]),
          numpy.einsum("fck,ckx->fx", values(filters).astype("i4") - values(zeros)[:, None, None], windows)[None])
    for got, answer in zip(g.run(aclbench, made)[1], wanted, strict=True):
        assert got.shape == answer.shape
        numpy.testing.assert_allclose(got, answer, atol=1e-5, rtol=1e-6)


@pytest.mark.parametrize("backend, step", [("cpu", 16), ("opencl", 160)])
def test_a_sample_of_onnxs_node_tests_passes(backend, step):
    sys.path.append(str(ROOT / "tests"))
    import onnx_node_tests
    if onnx_node_tests.FOLDER is None:
        pytest.skip("this onnx package has no node tests")
    outcomes = {folder.name: onnx_node_tests.run_test(folder, backend)
                for folder in list(onnx_node_tests.candidates())[::step]}
    assert {name: printed for name, (outcome, printed) in outcomes.items() if outcome == "failed"} == {}
    assert [outcome for outcome, _ in outcomes.values()].count("passed") > len(outcomes) / 3
