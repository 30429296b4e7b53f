"""Ids join the results of different releases, so nothing in this file may ever change."""

import numpy
import pytest
from sweeps import ids_of, lines_of

# Each gives every key at its default once, and then at another value.
PINNED = [
    ("op: permute, shape: [2, 3], perm: [1, 0], dtype: f32, dim_order: numpy, padding: none, in_place: false, "
     "padding_applied: before_configure, schedule: static, name: x, count: 3, time: false",
     "{op: permute, shape: [2, 3], perm: [1, 0]}"),
    ("expect_status: invalid, windows: 3, schedule: dynamic, threads: 2, padding_applied: after_configure, "
     "padding: {offset: 5, bottom: 4, top: 3, right: 2, left: 1}, in_place: true, tolerance: {rel: 1e-5, abs: 0.50}, "
     "fill: {src: {range: [0, 9]}}, quant: {src: {zero_point: 3, scale: 0.019999999552965164}}, dtype: qasymm8, "
     "perm: [1, 0], shape: [2, 3], op: permute",
     "{op: permute, shape: [2, 3], perm: [1, 0], dtype: qasymm8, quant: {src: {scale: 0.02, zero_point: 3}}, "
     "fill: {src: {range: [0, 9]}}, tolerance: {abs: 0.5, rel: 1e-05}, in_place: true, "
     "padding: {left: 1, right: 2, top: 3, bottom: 4, offset: 5}, padding_applied: after_configure, threads: 2, "
     "schedule: dynamic, windows: 3, expect_status: invalid}"),
    ("op: permute, dim_order: acl, shape: [7, 7, 5, 3], perm: [2, 0, 1], padding: {dst: random, src: {left: 1}}",
     "{op: permute, shape: [3, 5, 7, 7], perm: [0, 2, 3, 1], padding: {src: {left: 1}, dst: random}}"),
    ("op: conv2d, shape: [1, 4, 8, 8], out_channels: 4, kernel: 3x3, stride: 1, dilation: 1, pad: 0, group: 1, "
     "bias: false, activation: none, per_channel: false, layout: nchw",
     "{op: conv2d, shape: [1, 4, 8, 8], out_channels: 4, kernel: 3}"),
    ("batch: 2, layout: nhwc, per_channel: true, activation: relu6, bias: true, group: depthwise, pad: same, "
     "dilation: 1x2, stride: 2, kernel: 3, shape: [1, 4, 8, 8], op: conv2d, dtype: qasymm8_signed",
     "{op: conv2d, shape: [2, 4, 8, 8], out_channels: 4, kernel: 3, stride: 2, dilation: {h: 1, w: 2}, "
     "pad: {left: 1, bottom: 1, right: 2}, group: 4, bias: true, activation: relu6, per_channel: true, layout: nhwc, "
     "dtype: qasymm8_signed}"),
    ("op: pool2d, mode: avg, shape: [1, 2, 5, 6], kernel: global, stride: 1, dilation: 1, pad: valid, "
     "ceil_mode: false, count_include_pad: false, layout: nchw",
     "{op: pool2d, shape: [1, 2, 5, 6], mode: avg, kernel: {h: 5, w: 6}}"),
    ("layout: nhwc, count_include_pad: true, ceil_mode: true, pad: 1, dilation: 2, stride: 2, kernel: 2, mode: avg, "
     "shape: [1, 2, 6, 6], op: pool2d",
     "{op: pool2d, shape: [1, 2, 6, 6], mode: avg, kernel: 2, stride: 2, dilation: 2, pad: 1, ceil_mode: true, "
     "count_include_pad: true, layout: nhwc}"),
    ("op: matmul, m: 2, n: 3, k: 4, batch: 1, transpose_a: false, transpose_b: false, bias: false, constant_b: false",
     "{op: matmul, m: 2, n: 3, k: 4}"),
    ("constant_b: true, bias: true, transpose_b: true, transpose_a: true, batch: 5, k: 4, n: 3, m: 2, op: matmul",
     "{op: matmul, m: 2, n: 3, k: 4, batch: 5, transpose_a: true, transpose_b: true, bias: true, constant_b: true}"),
    ("op: binary, fn: add, shape: [2, 3], shape_b: [2, 3]", "{op: binary, fn: add, shape: [2, 3]}"),
    ("shape_b: [3], shape: [2, 3], fn: div, op: binary", "{op: binary, fn: div, shape: [2, 3], shape_b: [3]}"),
    ("op: activation, fn: leaky_relu, shape: [5], alpha: 0.01", "{op: activation, fn: leaky_relu, shape: [5]}"),
    ("alpha: .20, shape: [5], fn: leaky_relu, op: activation",
     "{op: activation, fn: leaky_relu, shape: [5], alpha: 0.2}"),
    ("op: softmax, shape: [2, 3], axis: 1, log: false", "{op: softmax, shape: [2, 3]}"),
    ("log: true, axis: -2, shape: [2, 3], op: softmax", "{op: softmax, shape: [2, 3], axis: 0, log: true}"),
    ("op: reduce, fn: sum, shape: [2, 3], axes: [1, 0], keepdims: true", "{op: reduce, fn: sum, shape: [2, 3]}"),
    ("keepdims: false, axes: [-1, 0], shape: [2, 3, 4], fn: mean, op: reduce",
     "{op: reduce, fn: mean, shape: [2, 3, 4], axes: [0, 2], keepdims: false}"),
    ("axis: -1, shapes: [2x3, 2x4], op: concat", "{op: concat, shapes: [[2, 3], [2, 4]], axis: 1}"),
]


def fnv1a(content):
    state = 0xcbf29ce484222325
    for byte in content:
        state = (state ^ byte) * 0x100000001b3 % 2**64
    return f"{state:016x}"


def test_the_hash_here_is_fnv1a():
    assert fnv1a(b"foobar") == "85944171f73967e8"


@pytest.mark.parametrize("keys, line", PINNED)
def test_an_id_is_the_hash_of_the_canonical_line(aclbench, keys, line):
    assert lines_of(aclbench, "--case", f"{{{keys}}}") == [line]
    assert ids_of(aclbench, "--case", f"{{{keys}}}", "--case", line, "--seed", 5) == [fnv1a(line.encode())]


def test_files_count_by_content(aclbench, tmp_path):
    for name, value in ("a", 1), ("copy", 1), ("other", 2):
        numpy.save(tmp_path / name, numpy.full(3, value, "f4"))
    line = "{op: softmax, shape: [3], data: {src: %s}, expect: %s}"
    content = "fnv" + fnv1a((tmp_path / "a.npy").read_bytes())
    ids = ids_of(aclbench, "--case", line % ("[a.npy, copy.npy, other.npy]", "a.npy"))
    assert len(ids) == 2 and ids[0] == fnv1a((line % (content, content)).encode())
