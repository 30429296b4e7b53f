"""`data` and `expect` files as NumPy writes them."""

import io

import numpy
import pytest
from sweeps import refusal, write

SHAPE = (2, 3, 4)
VALUES = numpy.arange(1, 25).reshape(SHAPE)
PERMUTE = "op: permute, shape: [2, 3, 4], perm: [2, 0, 1]"


def saved(array, version=None):
    stream = io.BytesIO()
    numpy.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def check_all(aclbench, cases):
    """Each case is its keys, its input file and its expected file."""
    entries = []
    for index, (keys, source, expected) in enumerate(cases):
        write(aclbench, source, f"mes données/{index} in.npy")
        write(aclbench, expected, f"mes données/{index} out.npy")
        entries.append(f"{{{keys}, data: {{src: {index} in.npy}}, expect: {index} out.npy}}")
    sweep = write(aclbench, f"sweeps: [{', '.join(entries)}]", "mes données/sweep.yaml")
    return aclbench.check(sweep, "--backend", "cpu", "--strict")


def test_every_version_order_and_type_gives_the_same_elements(aclbench):
    types = {"f2": "f16", "f4": "f32", "f8": "f64", "u1": "u8", "i1": "s8", "u2": "u16", "i2": "s16", "u4": "u32",
             "i4": "s32", "u8": "u64", "i8": "s64"}
    cases = {(f"{PERMUTE}, dtype: {dtype}", saved(numpy.array(VALUES, endian + code, order=order), (version, 0)),
              saved(numpy.ascontiguousarray(VALUES.transpose(2, 0, 1), code)))
             for code, own in types.items() for dtype in {own, "f32"} for endian in "<>" for order in "CF"
             for version in ((1, 2, 3) if code == "f4" else (1,))}
    outcome = check_all(aclbench, sorted(cases))
    assert (outcome.code, len(outcome.cases), outcome.statuses) == (0, len(cases), {"pass"})


def test_float64_is_rounded_once_to_the_nearest(aclbench):
    # The second would land on a tie if it were first rounded to float32.
    values = numpy.array([0.1, 1 + 2**-11 + 2**-40, 1 + 2**-11, 1e-7, -65504.0])
    bf16 = numpy.array([1 + 2**-8 + 2**-40, 1 + 2**-8, 1 + 3 * 2**-8, -3.0, 0.0])
    keys = "op: permute, shape: [5], perm: [0], dtype: "
    outcome = check_all(aclbench, [(keys + "f32", saved(values), saved(values.astype("f4"))),
                                   (keys + "f16", saved(values), saved(values.astype("f2"))),
                                   (keys + "bf16", saved(bf16), saved(numpy.array([1 + 2**-7, 1, 1 + 2**-6, -3, 0])))])
    assert [case["status"] for case in outcome.cases] == ["pass"] * 3


def test_files_are_in_logical_order_whatever_the_layout(aclbench):
    image = numpy.random.default_rng(0).normal(size=(1, 3, 4, 6)).astype("f4")
    pooled = image.reshape(1, 3, 2, 2, 3, 2).max(axis=(3, 5))
    keys = "op: pool2d, mode: max, shape: [1, 3, 4, 6], kernel: 2, stride: 2, layout: [nchw, nhwc], padding: auto"
    assert [case["status"] for case in check_all(aclbench, [(keys, saved(image), saved(pooled))]).cases] == ["pass"] * 2


def test_one_wrong_element_fails_the_case(aclbench):
    wrong = VALUES.transpose(2, 0, 1).astype("f4")
    wrong[3, 1, 2] = numpy.nextafter(wrong[3, 1, 2], numpy.float32(0))
    outcome = check_all(aclbench, [(PERMUTE, saved(VALUES.astype("f4")), saved(wrong))])
    assert (outcome.code, outcome.statuses) == (1, {"fail"})


def archive():
    stream = io.BytesIO()
    numpy.savez(stream, VALUES)
    return stream.getvalue()


@pytest.mark.parametrize("content, dtype, words", [
    (saved(VALUES.reshape(2, 4, 3)), "f32", "shape [2, 4, 3], but src has shape [2, 3, 4]"),
    (saved(VALUES)[:-1], "f32", "191 of its 192 bytes"),
    (saved(VALUES)[:40], "f32", "cut short"),
    (b"", "f32", "not a .npy file"),
    (archive(), "f32", ".npz"),
    (saved(VALUES.astype("c8")), "f32", "astype"),
    (saved(VALUES.astype(object)), "f32", "astype"),
    (saved(VALUES.astype([("x", "f4")])), "f32", "astype"),
    (saved(VALUES).replace(b"NUMPY\1", b"NUMPY\4"), "f32", "version 4"),
    (saved(VALUES * 11), "u8", "element [1, 2, 3] is 264"),
    (saved(-VALUES), "u64", "element [0, 0, 0] is -1"),
    (saved(VALUES / 2), "qasymm8", "is 0.5"),
    (saved(VALUES.astype("u2")), "bf16", "values or the bits"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_file_that_does_not_fit_is_refused(aclbench, content, dtype, words):
    write(aclbench, content, "x.npy")
    message = refusal(aclbench, "list", "--case", f"{{{PERMUTE}, dtype: {dtype}, data: {{src: x.npy}}}}")
    assert "x.npy" in message and words in message, message
