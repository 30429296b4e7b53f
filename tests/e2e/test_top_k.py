"""top_k, and with it several outputs and `expect` as a mapping."""

import numpy as np
import pytest

from sweeps import refusal, write
from typed_cases import broken_rule, check, line_of, passes, sweep_file

TOP = "op: top_k, shape: [2, 3], k: 1"
TIED = {"op": "top_k", "shape": [6], "k": 3, "data": {"src": np.float32([5, 9, 5, 9, 1, 5])}}


def numpys_answer(src, k, axis=-1, largest=True, **keys):
    rising = np.argsort(src, axis)
    indices = np.take(np.flip(rising, axis) if largest else rising, range(k), axis)
    return {"op": "top_k", "shape": src.shape, "k": k, "axis": axis, "largest": largest, "data": {"src": src},
            "expect": {"values": np.take_along_axis(src, indices, axis), "indices": indices}, **keys}


@pytest.mark.parametrize("backend, dtypes", [
    ("cpu", ["f32", "bf16", "s8", "s32", {"indices": "s32"}]), ("opencl", "f32")])
def test_it_agrees_with_numpy(aclbench, backend, dtypes):
    src = np.random.default_rng(1).permutation(np.arange(-102, 102)).reshape(3, 4, 17)
    passes(aclbench, [numpys_answer(src, k, axis, largest, dtype=dtypes, padding="random")
                      for axis in (0, 1, -1) for k in (0, 1, src.shape[axis]) for largest in (True, False)], backend)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_a_nan_of_either_sign_is_larger_than_any_number(aclbench, backend):
    src = np.float32([0.0, np.nan, -np.inf, 1e-45, np.inf, -0.0, -np.nan, -3])
    passes(aclbench, [numpys_answer(src, k, largest=largest) for k in (3, 8) for largest in (True, False)], backend)


def test_each_output_has_its_own_format_and_padding(aclbench):
    src = np.random.default_rng(2).standard_normal((2, 6, 9), np.float32)
    [result] = passes(aclbench, [numpys_answer(src, 5, format={"src": "aBc4b", "indices": "abC4c"},
                                               padding={"values": {"right": 2}})])
    assert {name: tensor["strides"] for name, tensor in result["tensors"].items()} == \
        {"src": [72, 36, 4], "values": [42, 7, 1], "indices": [48, 8, 4]}


def test_among_ties_any_index_is_right_but_none_twice(aclbench):
    right = [[1, 3, 0], [3, 1, 2], [1, 3, 5]]
    wrong = [[1, 1, 0], [1, 3, 4], [0, 1, 3], [1, 3, 6], [1, 3, -1]]
    results = check(aclbench, [{**TIED, "expect": {"indices": np.array(indices)}} for indices in right + wrong])
    assert [result.get("reason") or result["status"] for result in results] == \
        ["pass"] * len(right) + ["reference_mismatch"] * len(wrong)


def test_a_tolerance_leaves_ties_free(aclbench):
    passes(aclbench, [{**TIED, "expect": {"values": np.float32([9, 9, 5]), "indices": np.array(indices)},
                       "tolerance": {"abs": 0.1}} for indices in ([1, 3, 0], [3, 1, 5])])


def test_each_file_is_checked_and_either_may_be_left_out(aclbench):
    values, indices, wrong = np.float32([9, 9, 5]), np.array([1, 3, 0]), np.array([4, 4, 4])
    results = check(aclbench, [{**TIED, "expect": files} for files in [
        {"values": values}, {"indices": indices},
        {"values": wrong, "indices": indices}, {"values": values, "indices": wrong}]])
    assert [result["status"] for result in results] == ["pass", "pass", "fail", "fail"]
    assert results[2]["case"]["expect"]["values"] in results[2]["detail"]
    assert results[3]["case"]["expect"]["indices"] in results[3]["detail"]


def test_expect_has_one_spelling(aclbench):
    folder = aclbench.folder.resolve()
    np.save(folder / "x.npy", np.zeros((2, 1)))
    assert line_of(aclbench, f"{{{TOP}, expect: {{indices: x.npy, values: x.npy}}}}") == \
        f"{{{TOP}, expect: {{values: {folder}/x.npy, indices: {folder}/x.npy}}}}"
    assert line_of(aclbench, "{op: softmax, shape: [2, 1], expect: {dst: x.npy}}") == \
        line_of(aclbench, "{op: softmax, shape: [2, 1], expect: x.npy}")


@pytest.mark.parametrize("expect, message", [
    ("x.npy", "as in expect: {values: ...}"),
    ("{dst: x.npy}", "top_k has no output 'dst'"),
    ("{src: x.npy}", "top_k has no output 'src'"),
    ("{indices: absent.npy}", "cannot read"),
])
def test_a_misspelt_expect_is_a_located_error(aclbench, expect, message):
    np.save(aclbench.folder / "x.npy", np.zeros((2, 1)))
    error = refusal(aclbench, "list", write(aclbench, f"op: top_k\nshape: 2x3\nk: 1\nexpect: {expect}\n"))
    assert "sweep.yaml:4: " in error and message in error


def test_a_file_must_have_its_outputs_shape(aclbench):
    sweep = sweep_file(aclbench, [{**TIED, "expect": {"indices": np.arange(6)}}])
    assert "it has shape [6], but indices has shape [3]" in refusal(aclbench, "run", sweep)


def test_defaults_are_left_out_of_the_line(aclbench):
    assert line_of(aclbench, f"{{{TOP}, axis: 1, largest: true, dtype: {{indices: s64}}}}") == f"{{{TOP}}}"
    assert line_of(aclbench, f"{{{TOP}, dtype: {{indices: int32}}}}") == f"{{{TOP}, dtype: {{src: f32, indices: s32}}}}"


@pytest.mark.parametrize("case, rule", [
    ("op: top_k, shape: [2, 3], k: 4", "k is 4, but axis 1 has an extent of 3"),
    (f"{TOP}, axis: 2", "there is no axis 2"),
    (f"{TOP}, dtype: {{indices: u8}}", "indices are s64 or s32"),
    (f"{TOP}, dtype: {{values: f16}}", "top_k does not convert between types"),
    (f"{TOP}, dtype: f64", "top_k is not defined for f64"),
    (f"{TOP}, in_place: true", "top_k cannot run in place"),
    (f"{TOP}, padding: {{indices: {{strides: [0, 1]}}}}", "indices overlaps itself"),
])
def test_a_case_that_breaks_a_rule_is_invalid(aclbench, case, rule):
    assert rule in broken_rule(aclbench, f"{{{case}}}")
