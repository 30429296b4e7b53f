"""A type for each tensor, and the f8 and block types against ml_dtypes and gguf."""

import csv

import numpy as np
import pytest

from sweeps import ids_of, lines_of, refusal, write
from typed_cases import broken_rule, check, from_pypi, line_of, passes, placement, sweep_file

MATMUL = "op: matmul, m: 2, n: 3, k: 64"
ADD = "op: binary, fn: add, shape: [2, 3]"
F8_TYPES = {"f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}
BLOCK_BYTES = {"q4_0": 18, "q8_0": 34}
BACKENDS = ["cpu", "opencl"]
# With a tolerance, the backend is compared with the `expect` file itself, and not only with the reference.
EXACTLY = {"tolerance": {"abs": 0}}


@pytest.mark.parametrize("written, spelt", [
    ("{b: f16}", "{a: f32, b: f16}"),
    ("{dst: FP32, b: half, a: bfloat16}", "{a: bf16, b: f16, dst: f32}"),
    ("{a: f16}", "f16"),
    ("{a: f16, b: f16, dst: f16}", "f16"),
    ("{a: f16, b: f16, dst: f32}", "{a: f16, dst: f32}"),
    ("{a: qasymm8, bias: s32}", "qasymm8"),
    ("{a: u8, b: s8, dst: s32}", "{a: u8, b: s8, dst: s32}"),
    ("float8_e4m3fn", "f8e4m3"),
    ("{b: Q4_0}", "{a: f32, b: q4_0}"),
])
def test_dtype_has_one_spelling(aclbench, written, spelt):
    assert line_of(aclbench, f"{{{MATMUL}, bias: true, dtype: {written}}}") == \
        f"{{{MATMUL}, bias: true, dtype: {spelt}}}"


@pytest.mark.parametrize("dtype", ["{}", "{a: f32, b: f32}", "{bias: f16}"])
def test_a_mapping_that_changes_no_tensor_keeps_the_id(aclbench, dtype):
    assert ids_of(aclbench, "--case", f"{{{MATMUL}, dtype: {dtype}}}") == ids_of(aclbench, "--case", f"{{{MATMUL}}}")


def test_lists_sweep_inside_the_mapping(aclbench):
    assert sorted(lines_of(aclbench, "--case", f"{{{ADD}, dtype: {{a: [f32, f16], b: [f32, f16]}}}}")) == sorted(
        f"{{{ADD}{dtype}}}" for dtype in ("", ", dtype: f16", ", dtype: {a: f32, b: f16}", ", dtype: {a: f16, b: f32}"))


@pytest.mark.parametrize("case, rule", [
    (f"{MATMUL}, dtype: {{b: q4_0}}", "b is q4_0, whose blocks of 32 run along its innermost axis in memory"),
    ("op: matmul, m: 2, n: 3, k: 48, dtype: {a: q8_0, b: f32, dst: f32}", "with an extent of 48"),
    (f"{MATMUL}, dtype: {{b: q4_0}}, format: {{b: acB2b}}", "has blocks of its own"),
    ("op: matmul, m: 2, n: 32, k: 2, dtype: {dst: q8_0}", "dst is q8_0, but a product of floats is a float"),
    (f"{MATMUL}, dtype: q4_0", "works only beside others, so give dtype a mapping with each tensor's type"),
    (f"{MATMUL}, dtype: {{a: q4_0}}", "works only beside others, so give dtype a mapping with each tensor's type"),
    (f"{MATMUL}, dtype: {{a: u8, b: s8}}", "their product is s32 or f32"),
    (f"{MATMUL}, dtype: {{a: u8, b: f32, dst: f32}}", "u8 and s8 multiply only each other"),
    (f"{MATMUL}, dtype: {{a: qasymm8, b: f32}}", "needs a quantized second one"),
    (f"{MATMUL}, dtype: {{b: f64}}", "b is f64, but floats multiply floats of up to 32 bits"),
    (f"{MATMUL}, bias: true, dtype: {{bias: s32}}", "the bias of a product of floats is a float"),
    (f"{MATMUL}, bias: true, dtype: {{a: qasymm8, bias: f32}}", "the bias of an 8-bit product is s32"),
    (f"{ADD}, dtype: {{b: qasymm8}}", "b is qasymm8, but a is f32"),
    (f"{ADD}, dtype: bool", "fn add is not defined for bool"),
    (f"{ADD}, dtype: {{dst: f16}}, in_place: true", "in place, a and dst need one type"),
    ("op: permute, shape: [2, 32], perm: [1, 0], dtype: {dst: f16}", "permute does not convert between types"),
    ("op: permute, shape: [2, 32], perm: [0, 1], dtype: q8_0", "permute is not defined for q8_0"),
])
def test_types_that_make_no_sense_are_invalid(aclbench, case, rule):
    assert rule in broken_rule(aclbench, f"{{{case}}}")


@pytest.mark.parametrize("dtype, message", [
    ("{weights: f16}", "matmul has no tensor 'weights'"),
    ("{b: q4_7}", "dtype cannot be 'q4_7'"),
    ("{b: {a: f16}}", "dtype"),
])
def test_a_misspelt_dtype_is_a_located_error(aclbench, dtype, message):
    error = refusal(aclbench, "list", write(aclbench, f"op: matmul\nm: 1\nn: 1\nk: 1\ndtype: {dtype}\n"))
    assert "sweep.yaml:5: " in error and message in error


def test_mixed_products_agree_with_numpy(aclbench):
    random = np.random.default_rng(1)
    unsigned, signed = random.integers(0, 256, (1, 3, 70)), random.integers(-128, 128, (1, 70, 5))
    small = random.integers(-8, 9, (1, 3, 70))
    product = {"op": "matmul", "m": 3, "n": 5, "k": 70, "padding": ["none", "random"], **EXACTLY}
    passes(aclbench, [
        {**product, "dtype": {"a": "u8", "b": "s8", "dst": ["s32", "f32"]}, "data": {"a": unsigned, "b": signed},
         "expect": unsigned @ signed},
        {**product, "dtype": {"a": ["f32", "f16", "f8e4m3"], "b": ["f16", "bf16"], "dst": "f32"},
         "data": {"a": small, "b": signed}, "expect": {"dst": small @ signed}}])


def test_bool_tensors_take_numpys_bool(aclbench):
    mask = np.random.default_rng(2).random((5, 7)) < 0.5
    case = {"op": "permute", "shape": [5, 7], "perm": [1, 0], "dtype": "bool"}
    passes(aclbench, [case, {**case, "data": {"src": mask}, "expect": mask.T}])
    twos = sweep_file(aclbench, [{**case, "data": {"src": np.full((5, 7), 2, np.uint8)}}])
    assert "whole numbers from 0 to 1" in refusal(aclbench, "run", twos)


def test_titles_and_the_csv_tell_mixed_types_apart(aclbench):
    outcome = aclbench.check("--case", f"{{{MATMUL}, dtype: {{b: [f32, f16]}}}}", "--backend", "cpu")
    with open(outcome.folder / "results.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["dtype"] for row in rows] == ["f32", "{a: f32, b: f16}"]
    assert rows[1]["title"].endswith("f32 with b f16")


def f8_type(name):
    return getattr(from_pypi("ml_dtypes"), F8_TYPES[name])


def all_codes(name):
    return np.arange(256, dtype=np.uint8).view(f8_type(name))


def rounded(values, name):
    with np.errstate(all="ignore"):
        return values.astype(f8_type(name)).astype(np.float32)


def rounding_points(name):
    """Each value of the type, each midpoint up to the one that overflows, and the f32 on either side of them all."""
    values = all_codes(name)[:128].astype(np.float32)
    values = values[np.isfinite(values)]
    values = np.append(values, np.float32(2 * values[-1] - values[-2]))
    points = np.concatenate([values, (values[:-1] + values[1:]) / 2])
    points = np.concatenate([points, np.nextafter(points, np.float32(0)), np.nextafter(points, np.float32(np.inf)),
                             np.float32([1e-30, 1e6, 3e38, np.inf, np.nan])])
    return np.concatenate([points, -points])


def conversion(values, source, target, expected):
    """The maximum of one element is that element in the output's type."""
    return {"op": "reduce", "fn": "max", "shape": [len(values), 1], "axes": [1], **EXACTLY,
            "dtype": {"src": source, "dst": target}, "data": {"src": values[:, None]}, "expect": expected[:, None]}


def dumped_output(aclbench, case, backend):
    """What the backend wrote in a case that is meant to fail, since only those are dumped."""
    outcome = aclbench.check(sweep_file(aclbench, [case]), "--backend", backend, "--dump")
    assert {result.get("reason") for result in outcome.cases} == {"mismatch"}, outcome.out + outcome.err
    return np.load(next(outcome.folder.glob("dump/**/dst.npy"))).ravel()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", F8_TYPES)
def test_every_f8_code_is_decoded_as_ml_dtypes_does(aclbench, name, backend):
    codes = all_codes(name)
    passes(aclbench, [conversion(codes, name, "f32", codes.astype(np.float32))], backend)


@pytest.mark.parametrize("name", F8_TYPES)
def test_files_are_rounded_to_f8_as_ml_dtypes_does(aclbench, name):
    points = rounding_points(name)
    passes(aclbench, [conversion(points, name, "f32", rounded(points, name))])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", F8_TYPES)
def test_results_are_rounded_to_f8_as_ml_dtypes_does(aclbench, name, backend):
    points = rounding_points(name)
    expected = rounded(points, name)
    passes(aclbench, [conversion(points, "f32", name, expected)], backend)

    # The checker lets a tie go either way and a subnormal be flushed, so compare the output itself too. To have it
    # dumped, the file breaks one more tie upwards, which the reference allows and the backend does not do.
    step = float(from_pypi("ml_dtypes").finfo(f8_type(name)).eps)
    failing = conversion(np.append(points, np.float32(1 + step / 2)), "f32", name, np.append(expected, 1 + step))
    actual = dumped_output(aclbench, failing, backend)[:-1]
    largest = float(from_pypi("ml_dtypes").finfo(f8_type(name)).max)
    saturated = ~np.isfinite(expected) & (actual == np.clip(points, -largest, largest))
    np.testing.assert_array_equal(actual[~saturated], expected[~saturated])


@pytest.mark.parametrize("name", F8_TYPES)
def test_an_f8_result_past_the_range_may_saturate_or_overflow(aclbench, name):
    largest = float(from_pypi("ml_dtypes").finfo(f8_type(name)).max)
    huge = np.float32([1e6, -1e6])
    answers = {"saturated": np.float32([largest, -largest]), "overflowed": rounded(huge, name),
               "too small": np.float32([largest / 2, -largest / 2]), "other sign": np.float32([-largest, largest])}
    cases = [{**conversion(huge, "f32", name, answer), "name": key} for key, answer in answers.items()]
    for case in cases:
        del case["tolerance"]
    assert [result["name"] for result in check(aclbench, cases) if result["status"] == "pass"] == \
        ["saturated", "overflowed"]


def test_uint8_is_refused_for_f8_as_it_could_mean_two_things(aclbench):
    case = conversion(np.uint8([1, 2]), "f8e4m3", "f32", np.float32([1, 2]))
    assert "may mean the values or the bits" in refusal(aclbench, "run", sweep_file(aclbench, [case]))


def gguf_type(name):
    return from_pypi("gguf").GGMLQuantizationType[name.upper()]


def dequantized(blocks, name):
    with np.errstate(all="ignore"):
        return from_pypi("gguf").quants.dequantize(blocks, gguf_type(name))


def blocks_of(scales, quants):
    """One block for each scale with each row of quant bytes."""
    scale_bytes = np.asarray(scales, np.float16).view(np.uint8).reshape(-1, 2)
    return np.hstack([np.repeat(scale_bytes, len(quants), 0), np.tile(quants, (len(scale_bytes), 1))]).astype(np.uint8)


def product_with_blocks(a, blocks, name):
    """a times the transpose of the blocks' matrix."""
    with np.errstate(all="ignore"):
        expected = (a[:, None, :].astype(np.float64) * dequantized(blocks, name)).sum(-1)
    return {"op": "matmul", "m": len(a), "n": len(blocks), "k": a.shape[1], "transpose_b": True, "dtype": {"b": name},
            "data": {"a": a[None], "b": blocks[None]}, "expect": expected[None]}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", BLOCK_BYTES)
def test_blocks_are_decoded_as_gguf_does(aclbench, name, backend):
    width = BLOCK_BYTES[name] - 2
    every_byte_in_every_place = (np.arange(256)[:, None] + 37 * np.arange(width)) % 256
    finite_scales = [1, -1, 0.0, -0.0, 0.1, -1 / 3, 2**-24, -1023 * 2**-24, 2**-14, 65504, -65504]
    # The identity picks out single elements. It would turn an infinity into a NaN, so the other cases sum a block.
    identity, ones = np.eye(32, dtype=np.float32), np.ones((1, 32), np.float32)
    every_byte_alone = np.repeat(np.arange(256)[:, None], width, 1)
    every_scale = np.arange(65536, dtype=np.uint16).view(np.float16)
    passes(aclbench, [{**product_with_blocks(a, blocks, name), **EXACTLY} for a, blocks in [
        (identity, blocks_of(finite_scales, every_byte_in_every_place)),
        (ones, blocks_of([np.inf, -np.inf, np.nan], every_byte_alone)),
        (ones, blocks_of(every_scale, every_byte_alone[0xdd:0xde]))]], backend)


@pytest.mark.parametrize("name", BLOCK_BYTES)
def test_weights_that_gguf_quantized_work_in_any_placement(aclbench, name):
    random = np.random.default_rng(3)
    blocks = from_pypi("gguf").quants.quantize(random.standard_normal((5, 96), np.float32), gguf_type(name))
    a = random.standard_normal((3, 96), np.float32)
    case = {**product_with_blocks(a, blocks, name), "padding": ["none", "random"]}
    passes(aclbench, [
        case,
        # The file's axes are in memory order, so it serves the untransposed matrix too.
        {**case, "transpose_b": False, "format": {"b": "acb"}},
        {**case, "m": 5, "n": 3, "dtype": {"a": name, "b": "f32", "dst": "f32"},
         "data": {"a": blocks[None], "b": a[None]}, "expect": case["expect"].transpose(0, 2, 1)}])


def test_one_wrong_nibble_is_a_reference_mismatch(aclbench):
    blocks = blocks_of([1], np.arange(16)[None])
    case = product_with_blocks(np.eye(32, dtype=np.float32), blocks, "q4_0")
    blocks[0, 2] ^= 0x10
    [result] = check(aclbench, [case])
    assert result["reason"] == "reference_mismatch" and "1 element, the first at [0,16,0]" in result["detail"]


@pytest.mark.parametrize("content, message", [
    (np.zeros((1, 3, 64), np.float32), "holds the blocks' bytes as uint8"),
    (np.zeros((1, 3, 64), np.uint8), "the blocks of b are [1, 3, 36]"),
])
def test_a_block_types_file_must_hold_its_bytes(aclbench, content, message):
    case = {"op": "matmul", "m": 2, "n": 3, "k": 64, "transpose_b": True, "dtype": {"b": "q4_0"},
            "data": {"b": content}}
    assert message in refusal(aclbench, "run", sweep_file(aclbench, [case]))


@pytest.mark.parametrize("padding, strides, offset", [
    ("none", [6, 2, 1], 0),
    ({"b": {"left": 1, "right": 2, "top": 1, "offset": 3}}, [20, 5, 1], 9),
    ({"b": {"strides": [0, 7, 2], "offset": 1}}, [0, 7, 2], 1),
])
def test_strides_offset_and_padding_count_blocks(aclbench, padding, strides, offset):
    results = passes(aclbench, [{"op": "matmul", "m": 2, "n": 3, "k": 64, "transpose_b": True,
                                 "dtype": {"b": list(BLOCK_BYTES)}, "padding": padding}])
    assert [placement(result, "b") for result in results] == [(strides, offset)] * 2
