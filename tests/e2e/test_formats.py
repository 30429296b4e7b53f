"""Blocked layouts: how `format` is spelt, and where it puts each element."""

import math
import subprocess

import numpy as np
import pytest

from conftest import ROOT
from sweeps import lines_of, refusal, write
from typed_cases import broken_rule, check, line_of, passes, placement

RELU = "op: activation, fn: relu, shape: [1, 6, 2, 3]"
CONV = "op: conv2d, shape: [1, 6, 2, 3], out_channels: 5, kernel: 1, bias: true"
BOTH = ", format: {src: aBcd4b, dst: aBcd4b}"

# It finds each element through a table that NumPy made, and reads nothing of the descriptors but the count.
# `alpha` says where a case's part of the table starts.
TABLE_PLUGIN = """
#include <aclbench/plugin.h>

static const int64_t table[] = {TABLE};

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    const int64_t start = (int64_t)aclbench_real(pack->problem, "alpha");
    const aclbench_tensor* src = aclbench_find_tensor(pack->problem, "src");
    const aclbench_tensor* dst = aclbench_find_tensor(pack->problem, "dst");
    const float* from = (const float*)aclbench_data(pack, "src") - src->offset;
    float* to = (float*)aclbench_data(pack, "dst") - dst->offset;
    for (int64_t i = 0; i < dst->count; ++i) {
        const float x = from[table[start + i]];
        to[table[start + dst->count + i]] = x < 0 ? x * (float)start : x;
    }
    return ACLBENCH_OK;
}

static aclbench_status validate(const aclbench_problem* problem) {
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION, .size = sizeof plugin, .name = "table",
                                           .validate = validate, .run = run, .capabilities = ACLBENCH_TAKES_FORMATS};
    return &plugin;
}
"""


@pytest.mark.parametrize("case, written, spelt", [
    (RELU, "aBcd4b", BOTH),
    (RELU, "{dst: aBcd4b, src: aBcd4b}", BOTH),
    (RELU, "{src: aBcd4b, dst: none}", ", format: {src: aBcd4b}"),
    (RELU, "none", ""),
    (RELU, "abcd", ""),
    (RELU + ", in_place: true", "{src: aBcd4b}", BOTH),
    (CONV, "aBcd4b", BOTH),
    (CONV, "{weights: ABcd4b4a, bias: A8a}", ", format: {weights: ABcd4b4a, bias: A8a}"),
    (CONV + ", layout: nhwc", "acdb", ""),
    (CONV + ", layout: nhwc", "{dst: abcd}", ", format: {dst: abcd}"),
])
def test_format_has_one_spelling(aclbench, case, written, spelt):
    assert line_of(aclbench, f"{{{case}, format: {written}}}") == f"{{{case}{spelt}}}"


def test_lists_of_tags_sweep(aclbench):
    case = f"{{{RELU}, format: {{src: [none, aBcd4b, aBcd8b], dst: [none, acdb]}}}}"
    assert len(lines_of(aclbench, "--case", case)) == 6


@pytest.mark.parametrize("tag, rule", [
    ("abbd", "it repeats the letter b"),
    ("aBbd4b", "it repeats the letter b"),
    ("abde", "no letter c"),
    ("nChw8c", "the axes a to f"),
    ("nhwc", "write layout: nhwc, or the tag acdb"),
    ("4b", "starts with a letter for each axis"),
    ("aBcd", "the capital B marks a split axis"),
    ("abcd4b", "no capital"),
    ("aBcd4", "a size of at least 2 and then a small letter"),
    ("aBcd1b", "a size of at least 2"),
    ("aBcd4B", "a small letter"),
    ("aBcd2b2b2b2b2b", "4 blocks"),
    ("ABcd512a256b", "65536 elements"),
    ("aBcd99999999999999999999b", "format cannot be"),
    ("{weights: abcd}", "no tensor 'weights'"),
])
def test_a_bad_tag_is_a_located_error(aclbench, tag, rule):
    error = refusal(aclbench, "list", write(aclbench, f"op: activation\nfn: relu\nshape: 1x6x2x3\nformat: {tag}\n"))
    assert "sweep.yaml:4: " in error and rule in error


@pytest.mark.parametrize("keys, rule", [
    ("format: aBc4b", "src has rank 4, but its format aBc4b is for rank 3"),
    ("format: {dst: aBcde4b}", "dst has rank 4, but its format aBcde4b is for rank 5"),
    ("format: {src: aBcd4b}, padding: {src: {strides: [36, 6, 3, 1]}}", "excludes explicit strides"),
    ("format: {src: aBcd4b, dst: aBcd8b}, in_place: true", "in place, src and dst need one format"),
])
def test_a_format_that_does_not_suit_its_tensor_is_invalid(aclbench, keys, rule):
    assert rule in broken_rule(aclbench, f"{{{RELU}, {keys}}}")


@pytest.mark.parametrize("tag, padding, strides, offset", [
    ("aBcd4b", "none", [48, 24, 12, 4], 0),
    ("Bacd4b", "none", [24, 24, 12, 4], 0),
    ("ABcd4b2a", "none", [96, 48, 24, 8], 0),
    ("acdb", {"left": 1}, [42, 1, 21, 7], 1),
    ("aBcd4b", {"left": 1, "right": 2, "top": 1}, [144, 72, 24, 4], 28),
    ("aBcd4b", {"offset": 3}, [48, 24, 12, 4], 12),
    ("acdB4b", {"right": 1, "bottom": 1}, [96, 4, 48, 12], 0),
])
def test_padding_counts_whole_blocks(aclbench, tag, padding, strides, offset):
    [result] = passes(aclbench, [{"op": "activation", "fn": "relu", "shape": [1, 6, 2, 3], "format": {"src": tag},
                                  "padding": {"src": padding}}])
    assert placement(result, "src") == (strides, offset)
    assert result["tensors"]["src"]["format"] == tag and "format" not in result["tensors"]["dst"]


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_files_are_in_logical_order_whatever_the_format(aclbench, backend):
    random = np.random.default_rng(1)
    src, weights = random.integers(-9, 10, (2, 6, 2, 3)), random.integers(-9, 10, (5, 6, 1, 1))
    passes(aclbench, [{"op": "conv2d", "shape": src.shape, "out_channels": 5, "kernel": 1, "padding": "random",
                       "format": {"src": "aBcd4b", "weights": "ABcd4b4a", "dst": "Bacd8b"},
                       "data": {"src": src, "weights": weights},
                       "expect": np.einsum("nchw,oc->nohw", src, weights[:, :, 0, 0])}], backend)


def random_layout(random, shape):
    """A tag, a padding, and the index in the buffer of each element."""
    rank = len(shape)
    order = random.permutation(rank).tolist()
    blocks = [(int(random.integers(rank)), int(random.choice([2, 3, 4]))) for _ in range(random.integers(5))]
    sizes = [size for _, size in blocks]
    blocks_of = [[number for number, block in enumerate(blocks) if block[0] == axis] for axis in range(rank)]
    tag = "".join(("ABCDEF" if blocks_of[axis] else "abcdef")[axis] for axis in order)
    tag += "".join(f"{size}{'abcdef'[axis]}" for axis, size in blocks)
    padding = {side: int(random.integers(3)) for side in ("left", "right", "top", "bottom", "offset")}

    # The buffer as a row-major array: the outer axes in the tag's order, and then the blocks.
    outer = [math.ceil(shape[axis] / math.prod(sizes[number] for number in blocks_of[axis])) for axis in order]
    borders = ([(0, 0)] * rank + [(padding["top"], padding["bottom"]), (padding["left"], padding["right"])])[-rank:]
    padded = [extent + sum(border) for extent, border in zip(outer, borders)] + sizes
    buffer = padding["offset"] * math.prod(sizes) + np.arange(math.prod(padded)).reshape(padded)
    inside = buffer[tuple(slice(before, before + extent) for extent, (before, _) in zip(outer, borders))]

    # Join each axis with its blocks, and drop the tail lanes.
    groups = [[order.index(axis)] + [rank + number for number in blocks_of[axis]] for axis in range(rank)]
    joined = inside.transpose(sum(groups, [])).reshape([math.prod(inside.shape[i] for i in group) for group in groups])
    return tag, padding, joined[tuple(map(slice, shape))].ravel().tolist()


def test_random_formats_put_each_element_where_numpy_does(aclbench):
    random = np.random.default_rng(14)
    cases, table = [], [0]
    for _ in range(150):
        rank = random.integers(1, 7)
        shape = random.integers(1, [40, 12, 8, 6, 4, 4][rank - 1], rank).tolist()
        case = {"op": "activation", "fn": "leaky_relu", "alpha": len(table), "shape": shape, "threads": 1,
                "format": {}, "padding": {}}
        for tensor in ("src", "dst"):
            case["format"][tensor], case["padding"][tensor], indices = random_layout(random, shape)
            table += indices
        cases.append(case)
    # As a control, the last case reads two elements from each other's places.
    cases.append({**cases[0], "alpha": len(table), "shape": [3], "format": "A2a", "padding": "none"})
    table += [0, 2, 1, 0, 1, 2]

    source = write(aclbench, TABLE_PLUGIN.replace("TABLE", ",".join(map(str, table))), "table.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "src" / "include", source, "-o", "table.so"],
                   cwd=aclbench.folder, check=True)
    results = check(aclbench, cases, backend="./table.so")
    assert len(results) == len(cases)
    assert [(result["case"]["alpha"], result["status"]) for result in results if result["status"] != "pass"] == \
        [(cases[-1]["alpha"], "fail")]
    passes(aclbench, cases)
