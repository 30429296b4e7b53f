"""The translations of ONNX's operators that move data, where ONNX's own tests do not reach."""

import numpy as np
import pytest
from onnx_builder import Builder, needs_reader

pytestmark = needs_reader


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 2, 2, 3, 2, 2, 4)], ids=["few axes", "many axes"])
def test_they_agree_with_numpy(aclbench, shape):
    g = Builder()
    values = g.normal(*shape)
    x, rank = g.given(values), len(shape)
    backwards = (slice(None, None, -1),) * rank
    rows, elements = np.array([[-1, 0], [2, 2]]), g.random.integers(-4, 4, shape[:-1] + (3,))
    tuples, updates = np.array([[1, -1], [0, 0], [1, 2]]), g.normal(3, *shape[2:])
    scattered = values.copy()
    np.maximum.at(scattered, tuple(tuples.T), updates)
    pairs = [(x.Transpose(), values.T),
             (x.Concat(x.part(0, 0, 1), x, axis=1), np.concatenate([values, values], 1)),
             (x.Slice([-1] * rank, [-2 ** 63] * rank, range(rank), [-1] * rank), values[backwards]),
             (x.Split([1, 3], axis=-1, outputs=2)[1], values[..., 1:]),
             (x.Pad([1] * rank + [0] * rank, 2.5), np.pad(values, (1, 0), constant_values=2.5)),
             (x.Tile([2] + [1] * (rank - 2) + [3]), np.tile(values, [2] + [1] * (rank - 2) + [3])),
             (x.part(1, 2).Expand((2,) + shape), np.broadcast_to(values[..., 1:2], (2,) + shape)),
             (x.Trilu(1), np.triu(values, 1)),
             (x.Gather(rows, axis=1), values[:, rows]),
             (x.GatherElements(elements, axis=-1), np.take_along_axis(values, elements, -1)),
             (x.GatherND(tuples), values[tuple(tuples.T)]),
             (x.ScatterND(tuples, updates, reduction="max"), scattered),
             (x.Relu().NonZero(), np.array(np.nonzero(values > 0))),
             (x.Resize(None, np.float32([1, 2] + [1] * (rank - 2))), values.repeat(2, 1))]
    _, outputs = g.run(aclbench, [tensor for tensor, _ in pairs])
    for output, (_, expected) in zip(outputs, pairs):
        np.testing.assert_array_equal(output, expected)
        assert output.shape == expected.shape


def test_an_index_out_of_range_is_an_error(aclbench):
    g = Builder()
    model = g.model([g.input(4, 2).Gather(np.array([1, 4]))])
    (aclbench.folder / "model.onnx").write_bytes(model.SerializeToString())
    outcome = aclbench.into_new_folder("model", "model.onnx", "--no-time")
    assert outcome.code == 2
    assert "indices[1] is 4, but its axis takes indices from -4 to 3" in outcome.err
