"""The operators that move data, resize, and the windows with 1 to 3 axes, against NumPy's answers."""

import itertools

import numpy as np
import pytest

from sweeps import refusal
from typed_cases import broken_rule, check, passes, sweep_file

RANDOM = np.random.default_rng(7)
SRC = RANDOM.standard_normal((3, 5, 7), np.float32)
VOLUMES = RANDOM.integers(-3, 4, (2, 4, 3, 4, 5)).astype(np.float32)
OPERATORS = "slice pad tile trilu gather scatter nonzero resize conv_transpose conv3d pool3d".split()


def case(op, src, answer, data=None, **keys):
    return {"op": op, "shape": src.shape, **keys, "data": {"src": src, **(data or {})}, "expect": answer,
            "padding": "random"}


def copies():
    yield case("slice", SRC, SRC[1:, ::-2, 2:-1:3], start=[1, -1, 2], end=[9, -9, -1], step=[1, -2, 3])
    yield case("slice", SRC, SRC[:, ::-1, ::2], step=[1, -1, 2])
    yield case("tile", SRC, np.tile(SRC, (2, 1, 3)), repeats=[2, 1, 3])
    yield case("trilu", SRC, np.tril(SRC, -1), diagonal=-1, upper=False)
    # NumPy before 1.25 wraps wrongly where a border is wider than its axis.
    for mode, wide in [("constant", 9), ("edge", 9), ("wrap", 5), ("reflect", 9)]:
        yield case("pad", SRC, np.pad(SRC[1:], [(0, 0), (wide, 2), (1, wide)], mode), before=[-1, wide, 1],
                   after=[0, 2, wide], mode=mode)
    found = np.array(np.nonzero(SRC > 1))
    yield case("nonzero", SRC * (SRC > 1), np.pad(found, [(0, 0), (0, 2)], constant_values=-1), size=found.shape[1] + 2)


def lookups():
    rows, elements = RANDOM.integers(-5, 5, (2, 4)), RANDOM.integers(-5, 5, (3, 6, 7))
    tuples = np.stack([RANDOM.integers(-3, 3, 9), RANDOM.integers(-5, 5, 9)], 1)
    for mode, axis, indices, picked in [
            ("slices", 1, rows, (slice(None), rows)), ("tuples", 0, tuples, tuple(tuples.T)),
            ("elements", 1, elements, (np.arange(3)[:, None, None], elements, np.arange(7)))]:
        keys = {"mode": mode, "axis": axis, "indices_shape": indices.shape}
        yield case("gather", SRC, SRC[picked], {"indices": indices}, **keys)
        updates = RANDOM.standard_normal(SRC[picked].shape, np.float32)
        for reduction, function in [("add", np.add), ("mul", np.multiply), ("max", np.maximum), ("min", np.minimum)]:
            answer = SRC.astype(np.float64)
            function.at(answer, picked, updates)
            yield case("scatter", SRC, np.float32(answer), {"indices": indices, "updates": updates},
                       reduction=reduction, **keys)


def resizings():
    yield case("resize", VOLUMES, VOLUMES.repeat(2, 3).repeat(3, 4), scale=[1, 2, 3], layout=["nchw", "nhwc"])
    for coordinates, at in [("half_pixel", (np.arange(11) + 0.5) * 7 / 11 - 0.5),
                            ("align_corners", np.linspace(0, 6, 11))]:
        answer = np.apply_along_axis(lambda row, at=at: np.interp(at, np.arange(7), row), 2, SRC)
        yield case("resize", SRC, np.float32(answer), size=11, mode="linear", coordinates=coordinates)


def windows():
    weights = RANDOM.integers(-3, 4, (4, 3, 2, 3, 2)).astype(np.float32)
    spread = np.zeros((2, 3, 6, 8, 15), np.float32)
    for z, y, x in itertools.product(range(2), range(3), range(2)):
        terms = np.einsum("nczyx,cm->nmzyx", VOLUMES, weights[..., z, y, x])
        spread[:, :, z:z + 5:2, 2 * y:2 * y + 4, x:x + 13:3] += terms
    layouts = ["nchw", "nhwc"]
    yield case("conv_transpose", VOLUMES, spread[:, :, 1:, :-2], {"weights": weights}, out_channels=3, kernel=[2, 3, 2],
               stride=[2, 1, 3], dilation=[1, 2, 1], pad_before=[1, 0, 0], pad_after=[0, 2, 0],
               output_padding=[0, 0, 1], layout=layouts)
    taps = np.lib.stride_tricks.sliding_window_view(VOLUMES, (2, 3, 2), (2, 3, 4))[:, :, :, :, ::2]
    keys = {"kernel": [2, 3, 2], "stride": [1, 1, 2], "layout": layouts}
    filters = np.ascontiguousarray(weights.swapaxes(0, 1))
    yield case("conv3d", VOLUMES, np.einsum("nczyxijk,mcijk->nmzyx", taps, filters), {"weights": filters},
               out_channels=3, **keys)
    yield case("pool3d", VOLUMES, {"dst": taps.mean((5, 6, 7))}, mode="avg", **keys)
    places = np.arange(VOLUMES.size).reshape(VOLUMES.shape)
    places = np.lib.stride_tricks.sliding_window_view(places, (2, 3, 2), (2, 3, 4))[:, :, :, :, ::2]
    largest = taps.max((5, 6, 7), keepdims=True)
    first = np.where(taps == largest, places, VOLUMES.size).min((5, 6, 7))
    yield case("pool3d", VOLUMES, {"dst": largest[..., 0, 0, 0], "indices": first}, mode="max", indices=True, **keys)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_they_agree_with_numpy(aclbench, backend):
    passes(aclbench, [*copies(), *lookups(), *resizings(), *windows()], backend)


@pytest.mark.parametrize("op", OPERATORS)
def test_a_short_hunt_of_the_cpu_is_clean(aclbench, op):
    outcome = aclbench.hunt("--op", op, "--backend", "cpu", "--cases", 24, "--jobs", 1)
    assert outcome.code == 0, outcome.out


def test_updates_of_one_place_do_not_race_in_the_plan_for_gpus(aclbench):
    outcome = aclbench.check("--case", "{op: scatter, shape: [5, 3], indices_shape: [4, 3], mode: [slices, elements]}",
                             "--backend", "opencl", "--impl", "claims", "--oclgrind")
    assert outcome.statuses == {"pass"}, outcome.out


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_an_index_out_of_range_is_an_error(aclbench, op):
    given = {"op": op, "shape": [4], "indices_shape": [2], "data": {"indices": np.array([0, -5])}}
    outcome = aclbench.check(sweep_file(aclbench, [given]))
    assert outcome.code == 2
    assert "indices[1] is -5, but its axis takes indices from -4 to 3" in outcome.err


def test_any_update_of_a_repeated_place_may_win(aclbench):
    data = {"src": np.float32([1, 2]), "indices": np.array([1, 1]), "updates": np.float32([5, 6])}
    results = check(aclbench, [{"op": "scatter", "shape": [2], "indices_shape": [2], "data": data,
                                "expect": np.float32([1, last])} for last in (5, 6, 2)])
    assert [result["status"] for result in results] == ["pass", "pass", "fail"]


@pytest.mark.parametrize("keys, reason", [
    ("op: slice, shape: [4], step: 0", "step is 0"),
    ("op: pad, shape: [2], before: -2, after: 1, mode: edge", "none is left"),
    ("op: gather, shape: [2, 2], indices_shape: [3], mode: tuples", "the tuples have 3 indices"),
    ("op: resize, shape: [1, 1, 4], scale: 2, size: 9", "size 9 is not 4 times scale 2"),
    ("op: resize, shape: [1, 1, 4], scale: 2, mode: linear, dtype: s64", "not defined for s64"),
    ("op: conv_transpose, shape: [1, 1, 2], out_channels: 1, kernel: 1, pad_before: 2", "leave nothing"),
    ("op: pool3d, shape: [1, 1, 2, 2], mode: max, kernel: 1", "needs N, C and D, H, W")])
def test_an_invalid_case_names_its_rule(aclbench, keys, reason):
    assert reason in broken_rule(aclbench, f"{{{keys}}}")


def test_resize_needs_a_size_or_a_scale(aclbench):
    assert "'size' or 'scale'" in refusal(aclbench, "list", "--case", "{op: resize, shape: [1, 1, 4]}")


def test_special_values_raise_no_false_alarm(aclbench):
    """Infinities under weights of both signs, and huge terms that cancel in an f16 output."""
    passes(aclbench, [{"op": "resize", "shape": [1, 1, 1], "scale": 2, "mode": "cubic", "values": "special"},
                      {"op": "resize", "shape": [1, 3, 2, 4, 1], "scale": [2.45, 0.6, 1], "mode": "cubic",
                       "values": "special"},
                      {"op": "conv_transpose", "shape": [1, 4, 2, 2, 4], "out_channels": 4, "kernel": 3,
                       "stride": [1, 2, 1], "dilation": 2, "pad_after": 1, "values": "special",
                       "dtype": {"src": "f32", "weights": "f8e5m2", "dst": "f16"}}])
