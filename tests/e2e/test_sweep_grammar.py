"""What sweeps expand to."""

import collections
import itertools
import random

import numpy
import pytest
import yaml
from conftest import ROOT
from sweeps import cases_of, counts_of, ids_of, lines_of, refusal, write

CONV = "op: conv2d, shape: [1, 4, 8, 8], out_channels: 4"
PERMUTE = "op: permute, shape: [2, 3], perm: [1, 0]"


@pytest.mark.parametrize("keys, key, values", [
    ("stride: [1, 2]", "stride", [None, 2]),
    ("stride: 2..4", "stride", [2, 3, 4]),
    ("stride: [5, [2..3, [7]]]", "stride", [5, 2, 3, 7]),
    ("stride: [3, 3, 2..3]", "stride", [3, 2]),
    ("stride: 1x2", "stride", [{"h": 1, "w": 2}]),
    ("stride: (1, 2)", "stride", [{"h": 1, "w": 2}]),
    ("stride: {w: 2}", "stride", [{"h": 1, "w": 2}]),
    ("stride: {h: [2, 3], w: 2}", "stride", [2, {"h": 3, "w": 2}]),
    ("stride: 010", "stride", [10]),
    ("pad: 0x3", "pad", [{"left": 3, "right": 3}]),
    ("pad: {h: 1..2}", "pad", [{"top": 1, "bottom": 1}, {"top": 2, "bottom": 2}]),
    ("pad: {left: 1, bottom: 2}", "pad", [{"left": 1, "bottom": 2}]),
    ("pad: [valid, same]", "pad", [None, 1]),
    ("stride: 2, pad: same", "pad", [{"bottom": 1, "right": 1}]),
    ("stride: 2, pad: same_lower", "pad", [{"top": 1, "left": 1}]),
    ("group: [1, 2, depthwise]", "group", [None, 2, 4]),
    ("batch: 2..3", "shape", [[2, 4, 8, 8], [3, 4, 8, 8]]),
    ("dtype: [FP32, Float16, bfloat16]", "dtype", [None, "f16", "bf16"]),
    ("layout: [NCHW, NHWC]", "layout", [None, "nhwc"]),
    ("bias: [No, TRUE]", "bias", [None, True]),
    ("threads: 1..2", "threads", [1, 2]),
    ("padding: [none, auto, random]", "padding", [None, {"left": 4, "right": 36, "top": 4, "bottom": 4}, "random"]),
    ("padding: {left: 0..1, offset: 2}", "padding", [{"offset": 2}, {"left": 1, "offset": 2}]),
    ("padding: {weights: {left: [0, 1]}}", "padding", [None, {"weights": {"left": 1}}]),
    ("padding: {bias: {left: 1}}", "padding", [None]),
    ("padding: {src: {strides: [300, 70, 8..9, 1], offset: 3}}", "padding",
     [{"src": {"strides": [300, 70, row, 1], "offset": 3}} for row in (8, 9)]),
    ("fill: {src: {range: [0, 1]}}", "fill", [{"src": {"range": [0, 1]}}]),
    ("fill: {src: {range: [[0, 1], [2, 2]]}}", "fill", [{"src": {"range": [0, 1]}}, {"src": {"constant": 2}}]),
    ("fill: {src: {constant: [1, 2.5]}}", "fill", [{"src": {"constant": 1}}, {"src": {"constant": 2.5}}]),
    ("tolerance: {rel: [0.5, 0.25]}", "tolerance", [{"abs": 0, "rel": 0.5}, {"abs": 0, "rel": 0.25}]),
    ("dtype: [f32, qasymm8], quant: {src: {scale: 0.5, zero_point: 3..4}}", "quant",
     [None] + [{"src": {"scale": 0.5, "zero_point": point}} for point in (3, 4)]),
    ("dtype: qasymm8, per_channel: true, quant: {weights: {scale: [1, 2, 3, 4]}}", "quant",
     [{"weights": {"scale": [1, 2, 3, 4], "zero_point": 0}}]),
])
def test_a_value_sweeps(aclbench, keys, key, values):
    assert [case.get(key) for case in cases_of(aclbench, "--case", f"{{{CONV}, kernel: 3, {keys}}}")] == values


@pytest.mark.parametrize("sweep, key, values", [
    ("op: softmax, shape: [2, 1..3]", "shape", [[2, 1], [2, 2], [2, 3]]),
    ("op: softmax, shape: [[2], [3, 4..5]]", "shape", [[2], [3, 4], [3, 5]]),
    ("op: softmax, shape: [2x3, (4, 5), (6,)]", "shape", [[2, 3], [4, 5], [6]]),
    ("op: softmax, shape: 1x3x8x8", "shape", [[1, 3, 8, 8]]),
    ("op: softmax, shape: 7", "shape", [[7]]),
    ("op: binary, fn: add, shape: [2, 3], shape_b: [[2, 3], [3]]", "shape_b", [None, [3]]),
    ("op: reduce, fn: sum, shape: [2, 3, 4], axes: [0, 1]", "axes", [[0, 1]]),
    ("op: reduce, fn: sum, shape: [2, 3, 4], axes: [[0], [-1]]", "axes", [[0], [2]]),
    ("op: concat, axis: 0, shapes: [[2, 3], [1..2, 3]]", "shapes", [[[2, 3], [1, 3]], [[2, 3], [2, 3]]]),
    ("op: concat, axis: 0, shapes: [[[1], [2]], [[3], [4], [5]]]", "shapes", [[[1], [2]], [[3], [4], [5]]]),
    ("op: permute, shape: [[2, 3], [4]], perm: all", "perm", [[0, 1], [1, 0], [0]]),
    ("op: [softmax, permute], shape: [2], perm: all", "op", ["softmax", "permute"]),
])
def test_inside_a_list_value_only_ranges_sweep(aclbench, sweep, key, values):
    assert [case.get(key) for case in cases_of(aclbench, "--case", f"{{{sweep}}}")] == values


@pytest.mark.parametrize("rank", range(1, 7))
def test_all_is_every_permutation(aclbench, rank):
    cases = cases_of(aclbench, "--case", f"{{op: permute, shape: {[2] * rank}, perm: all}}")
    assert [tuple(case["perm"]) for case in cases] == list(itertools.permutations(range(rank)))


def test_acl_order_gives_the_output_shape_that_the_arm_compute_library_does(aclbench):
    shape = [2, 3, 4, 5]
    perms = [list(perm) for length in (2, 3, 4) for perm in itertools.permutations(range(length))]
    for perm in perms[:8] + perms[8::5]:
        [case] = cases_of(aclbench, "--case", f"{{op: permute, dim_order: acl, shape: {shape}, perm: {perm}}}")
        innermost_first = [shape[axis] for axis in perm] + shape[len(perm):]
        assert numpy.empty(case["shape"]).transpose(case["perm"]).shape == tuple(innermost_first[::-1])


def test_edge_is_the_documented_set(aclbench):
    alone = {"left": 2, "right": 1, "top": 1, "bottom": 2}
    assert [case["padding"] for case in cases_of(aclbench, "--case", f"{{{PERMUTE}, padding: edge}}")] == [
        {"left": 1}, {"right": 3}, {"top": 1}, {"bottom": 2}, {"offset": 5}, {"src": alone}, {"dst": alone},
        {"src": {"left": 1, "right": 2, "top": 1, "bottom": 1, "offset": 1},
         "dst": {"left": 2, "right": 4, "top": 2, "bottom": 2, "offset": 3}}]


def placed(aclbench, keys, *options):
    outcome = aclbench.check("--backend", "cpu", "--case", f"{{{keys}}}", *options)
    assert outcome.statuses == {"pass"}, outcome.out
    return {name: (tensor["strides"], tensor["offset"]) for name, tensor in outcome.cases[0]["tensors"].items()}


def test_padding_surrounds_the_innermost_axes_in_memory(aclbench):
    keys = "op: pool2d, mode: max, kernel: 1, shape: [2, 3, 4, 5], " \
           "padding: {src: {left: 1, right: 2, top: 3, bottom: 4, offset: 5}}"
    assert placed(aclbench, keys) == {"src": ([264, 88, 8, 1], 30), "dst": ([60, 20, 5, 1], 0)}
    assert placed(aclbench, keys + ", layout: nhwc")["src"] == ([288, 1, 72, 6], 24)
    assert placed(aclbench, "op: permute, shape: [4], perm: [0], padding: {left: 1, top: 3}")["src"] == ([1], 1)


def test_random_padding_follows_the_seed(aclbench):
    drawn = [placed(aclbench, f"{PERMUTE}, padding: random", "--seed", seed) for seed in (0, 0, 1)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_set_beats_a_case_which_beats_its_sweep_which_beats_defaults(aclbench):
    sweep = write(aclbench, """
defaults: {m: 1, n: 1, k: 1, batch: 2, padding: {left: 1}}
sweeps:
  - {op: matmul, n: 2, k: 2, batch: 3, cases: [{k: 3, batch: 4, padding: {right: 1}}]}
  - {op: softmax, shape: [5]}
""")
    assert cases_of(aclbench, sweep, "--set", "batch=5") == [
        {"op": "matmul", "m": 1, "n": 2, "k": 3, "batch": 5, "padding": {"right": 1}},
        {"op": "softmax", "shape": [5], "padding": {"left": 1}}]
    assert "kernel" in refusal(aclbench, "list", sweep, "--set", "kernel=3")


def test_exclude_applies_last_and_sees_defaults(aclbench):
    sweep = f"{{{CONV}, kernel: 3, layout: [nchw, nhwc], exclude: [{{layout: NCHW, dtype: fp16}}, {{stride: 2..9}}]}}"
    cases = cases_of(aclbench, "--case", sweep, "--set", "dtype=[f32, f16]", "--set", "stride=1..3")
    assert [(case.get("dtype"), case.get("layout")) for case in cases] == [
        (None, None), (None, "nhwc"), ("f16", "nhwc")]


def test_exclude_reaches_into_edge_and_all(aclbench):
    sweep = "{op: permute, shape: [2, 3], perm: all, padding: edge, exclude: [{perm: [0, 1]}, {padding: {top: 1}}]}"
    assert len(lines_of(aclbench, "--case", sweep)) == 7


def test_equal_cases_run_once_and_their_counts_add(aclbench):
    sweep = f"{{{CONV}, kernel: [3, 3], cases: [{{pad: same, count: 2}}, {{pad: 1, count: 3}}, {{}}]}}"
    assert list(counts_of(aclbench, "--case", sweep).values()) == [5, 1]


def test_repeats_inside_one_entry_collapse(aclbench):
    sweep = "{op: permute, shape: [2x1..3, 2x2..4, 2x2], perm: [all, [1, 0]], threads: [1..2, 2], count: 3}"
    assert list(counts_of(aclbench, "--case", sweep).values()) == [3] * 16


def test_anchors_merges_and_documents(aclbench):
    sweep = write(aclbench, """
sweeps:
  - &first {op: matmul, m: &sizes [1, 2], n: 3, k: 4}
  - {<<: *first, m: 5, k: *sizes}
---
---
{op: softmax, shape: [6]}
""")
    assert [list(case.values()) for case in cases_of(aclbench, sweep)] == [
        ["matmul", 1, 3, 4], ["matmul", 2, 3, 4], ["matmul", 5, 3, 1], ["matmul", 5, 3, 2], ["softmax", [6]]]


@pytest.mark.parametrize("keys, noted", [
    ("kernel: [1, 3]", True), ("kernel: 3, pad: [0, 1]", True), ("kernel: [3, 3]", False), ("kernel: 1..2", False),
    ("kernel: 3, exclude: {stride: 2}", True)])
def test_what_may_be_a_slip_gets_a_note(aclbench, keys, noted):
    outcome = aclbench("list", "--case", f"{{{CONV}, {keys}}}")
    assert (outcome.code, outcome.err.count("note:"), outcome.err.count("\n")) == (0, noted, noted)


def test_filter_reads_lines_and_names_and_shards_partition(aclbench):
    sweep = ["--case", "{op: softmax, cases: [{shape: [1..10]}, {name: wide, shape: [99]}]}"]
    assert [case["shape"] for case in cases_of(aclbench, *sweep, "--filter", r"^wide$|\[1")] == [[1], [10], [99]]
    shards = [lines_of(aclbench, *sweep, "--shard", f"{index}/3") for index in (1, 2, 3)]
    assert [len(shard) for shard in shards] == [4, 4, 3]
    assert sorted(sum(shards, [])) == sorted(lines_of(aclbench, *sweep))
    assert lines_of(aclbench, *sweep, "--shard", "2/3", "--count") == ["4"]
    assert lines_of(aclbench, *sweep, "--shard", "12/12") == []


def random_layer(dice, keys):
    values = {"m": [1, 2, 3], "n": [1, 2, 3], "k": [1, 2, 3], "bias": [False, True], "dtype": ["f32", "f16", "bf16"]}
    return {key: dice.choices(values[key], k=dice.randint(1, 3)) for key in keys}


@pytest.mark.parametrize("seed", range(25))
def test_random_sweeps_expand_as_a_plain_model_does(aclbench, seed):
    dice = random.Random(seed)
    fallbacks = {"bias": [False], "dtype": ["f32"]}

    def some_keys(least=0):
        return random_layer(dice, dice.sample(["m", "n", "k", "bias", "dtype"], dice.randint(least, 2)))

    defaults, overrides, sweeps = random_layer(dice, "mnk"), some_keys(), []
    expected = collections.Counter()
    for _ in range(dice.randint(1, 3)):
        own, exclusions = some_keys(), [some_keys(1) for _ in range(dice.randint(0, 2))]
        entries = [{**some_keys(), "count": dice.randint(1, 4)} for _ in range(dice.randint(1, 3))]
        sweeps.append({"op": "matmul", **own, "cases": entries, "exclude": exclusions})
        for entry in entries:
            keys = {**fallbacks, **defaults, **own, **entry, **overrides}
            count = keys.pop("count")
            for values in itertools.product(*map(set, keys.values())):
                case = dict(zip(keys, values))
                if not any(all(case[key] in banned for key, banned in rule.items()) for rule in exclusions):
                    shown = {key: value for key, value in case.items() if [value] != fallbacks.get(key)}
                    expected[frozenset({"op": "matmul", **shown}.items())] += count
    text = yaml.safe_dump({"defaults": defaults, "sweeps": sweeps}, default_flow_style=dice.choice([True, False, None]))
    options = [f"--set={key}={values}" for key, values in overrides.items()]
    found = counts_of(aclbench, write(aclbench, text), *options)
    assert {frozenset(yaml.safe_load(line).items()): count for line, count in found.items()} == expected


@pytest.mark.parametrize("name, cases", [
    ("smoke", 10), ("resnet50", 23), ("transpose57", 57), ("small-convs", 1224), ("mobilenet-v1", 22),
    ("mobilenet-depthwise", 9), ("bert-base", 12), ("matmul", 9), ("reported", None), ("padding", None)])
def test_each_sample_sweep_is_valid_and_its_lines_read_back(aclbench, name, cases):
    path = ROOT / "configs" / f"{name}.yaml"
    outcome = aclbench("list", path, "--details")
    assert (outcome.code, outcome.err) == (0, "")
    assert cases is None or outcome.out.count("\n") == cases
    assert "invalid" not in outcome.out
    assert ids_of(aclbench, write(aclbench, outcome.out.replace("\n", "\n---\n"))) == ids_of(aclbench, path)
