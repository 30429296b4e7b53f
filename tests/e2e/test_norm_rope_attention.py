"""The references of norm, rope and attention against NumPy, and their kernels on shapes that reach each path."""

import numpy as np
import pytest

from typed_cases import broken_rule, check, line_of, passes, sweep_file

RANDOM = np.random.default_rng(5)
HEADS = "op: attention, heads: 4, q_len: 3, kv_len: 5, head_dim: 8"


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def norm_case(fn, shape, sets, weight_shape, broadcast, **keys):
    src, scale, bias = normal(*shape) + 3, normal(*weight_shape), normal(*weight_shape)
    rows = np.float64(src).reshape(sets, -1)
    if fn != "rms":
        rows = rows - rows.mean(1, keepdims=True)
    rows = rows / np.sqrt((rows * rows).mean(1, keepdims=True) + 0.25)
    return {"op": "norm", "fn": fn, "shape": shape, "epsilon": 0.25, "bias": True, **keys,
            "data": {"src": src, "scale": scale, "bias": bias},
            "expect": rows.reshape(shape) * scale.reshape(broadcast) + bias.reshape(broadcast)}


def rope_case(interleaved, rotary_dim, sequences):
    src = normal(2, 3, 5, 12)
    cos, sin = normal(2, sequences, 5, rotary_dim // 2)
    real = slice(0, rotary_dim, 2) if interleaved else slice(0, rotary_dim // 2)
    imaginary = slice(1, rotary_dim, 2) if interleaved else slice(rotary_dim // 2, rotary_dim)
    dst = np.float64(src)
    turned = (dst[..., real] + 1j * dst[..., imaginary]) * (cos + 1j * sin)[:, None]
    dst[..., real], dst[..., imaginary] = turned.real, turned.imag
    return {"op": "rope", "shape": src.shape, "interleaved": interleaved, "rotary_dim": rotary_dim,
            "shared_angles": sequences == 1, "data": {"src": src, "cos": cos, "sin": sin}, "expect": dst}


def attention_case(mask_axes, offset):
    q, k, v = normal(2, 4, 5, 8), normal(2, 2, 9, 8), normal(2, 2, 9, 3)
    mask = normal(*(extent if axis in mask_axes else 1 for axis, extent in zip("bhqk", (2, 4, 5, 9))))
    mask[..., 1] = -np.inf
    scores = np.float64(q) @ np.repeat(k, 2, 1).swapaxes(2, 3) / np.sqrt(8) + mask
    weights = np.exp(scores) * np.tri(5, 9, 9 if offset is None else offset)
    return {"op": "attention", "batch": 2, "heads": 4, "kv_heads": 2, "q_len": 5, "kv_len": 9, "head_dim": 8,
            "v_head_dim": 3, "mask": True, "mask_axes": mask_axes, "causal": offset is not None,
            "causal_offset": offset or 0, "data": {"q": q, "k": k, "v": v, "mask": mask},
            "expect": weights / weights.sum(3, keepdims=True) @ np.repeat(v, 2, 1)}


def test_the_references_agree_with_numpy(aclbench):
    shape = (2, 6, 3, 5)
    passes(aclbench, [
        norm_case("layer", shape, 12, (3, 5), (3, 5), axis=2), norm_case("rms", shape, 36, (5,), (5,)),
        norm_case("group", shape, 6, (6,), (6, 1, 1), groups=3, layout=["nchw", "nhwc"]),
        norm_case("instance", shape, 12, (6,), (6, 1, 1)),
        *(rope_case(interleaved, *rest) for interleaved in (False, True) for rest in [(12, 2), (8, 1)]),
        attention_case("bqk", None), attention_case("hk", 0), attention_case("bhqk", 4), attention_case("k", None)])


def attention(q_len, kv_len, head_dim, **keys):
    return {"op": "attention", "heads": 2, "q_len": q_len, "kv_len": kv_len, "head_dim": head_dim, **keys}


PADDED = {"padding": ["none", "random"]}
NORMS = [{"op": "norm", "fn": ["layer", "rms"], "shape": [5, 3, 40], "axis": [1, 2], "bias": True, **PADDED},
         {"op": "norm", "fn": "group", "groups": 2, "shape": [2, 20, 3, 4], "layout": ["nchw", "nhwc"], **PADDED},
         {"op": "norm", "fn": "layer", "shape": [2, 37], "in_place": True, "values": "wide"}]
ROPES = [{"op": "rope", "shape": [2, 3, 2, 48], "rotary_dim": [32, 38], "interleaved": [False, True],
          "in_place": [False, True]}]


def test_each_cpu_kernel_passes(aclbench):
    cases = NORMS + ROPES + [attention([1, 3, 70], 101, 20, kv_heads=1, causal=[False, True], causal_offset=40,
                                       mask=True, mask_axes=["bqk", "k"], padding="random")]
    cases = [{**case, "dtype": ["f32", "f16"]} for case in cases]
    results = check(aclbench, cases, "--impl", "all")
    assert {result["status"] for result in results} == {"pass"}
    assert {result["impl"] for result in results} >= {"rows", "tiles", "thin"}


def one_data_set(*tensors):
    return {"fill": {name: {"range": [-2, 2]} for name in tensors}}


ROWS = {"op": "norm", "fn": "layer", "shape": [1, 2, 9], "axis": 1, "bias": True,
        "padding": {"right": 1}, **one_data_set("src", "scale", "bias")}
GROUPS = {"op": "norm", "fn": "group", "groups": 2, "shape": [1, 6, 2, 3], "layout": "nhwc",
          **one_data_set("src", "scale")}
ROPE = {"op": "rope", "shape": [1, 3, 2, 12], "rotary_dim": [8, 10], "interleaved": True,
        **one_data_set("src", "cos", "sin")}
HIDING = {"kv_heads": 1, "causal": True, "causal_offset": 63, "mask": True, **one_data_set("q", "k", "v", "mask")}


@pytest.mark.parametrize("impl, cases, options", [
    ("packets", [ROWS, GROUPS, ROPE], ("--tuning", "{held: 1, group: 64}")),
    ("runs", [GROUPS, ROPE, attention(3, 5, 4, **HIDING), {**ROPE, "shape": [1, 1, 2, 48], "rotary_dim": 32},
              {**ROWS, "shape": [2, 32], "padding": "none"}], ()),
])
def test_the_opencl_kernels_pass_on_a_simulator(aclbench, impl, cases, options):
    outcome = aclbench.check(sweep_file(aclbench, cases), "--backend", "opencl", "--impl", impl, "--oclgrind", *options)
    assert outcome.statuses == {"pass"}, outcome.out


def test_a_gpus_kernel_may_split_the_keys(aclbench):
    """Without the search for uninitialised values, which takes several times as long."""
    outcome = aclbench.check(sweep_file(aclbench, [attention(2, 66, 2, **HIDING, heads=1)]), "--backend", "opencl",
                             "--impl", "tiles", "--tuning", "{splits: 2}", env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind"})
    assert outcome.statuses == {"pass"}, outcome.out


def test_a_query_whose_keys_are_all_hidden_gets_zeros(aclbench):
    case = attention(1, 3, 2, mask=True, tolerance={"abs": 0}, data={"mask": np.full((1, 1, 1, 3), -np.inf, "f4")})
    passes(aclbench, [{**case, "expect": np.zeros((1, 2, 1, 2))}])


def test_equal_cases_have_one_line(aclbench):
    assert line_of(aclbench, f"{{{HEADS}, kv_heads: 4, v_head_dim: 8, causal_offset: 2}}") == f"{{{HEADS}}}"
    assert line_of(aclbench, "{op: norm, fn: rms, shape: [2, 4], axis: 1, groups: 2}") == \
        "{op: norm, fn: rms, shape: [2, 4]}"


@pytest.mark.parametrize("case, rule", [
    ("op: norm, fn: group, shape: [1, 6, 2], groups: 4", "groups is 4, which does not divide the 6 channels"),
    ("op: norm, fn: instance, shape: [6]", "needs an axis of images and one of channels"),
    ("op: norm, fn: rms, shape: [6], epsilon: -1", "must be a finite f32 that is not negative"),
    ("op: rope, shape: [1, 1, 2, 7]", "they go in pairs"),
    ("op: rope, shape: [1, 1, 2, 8], rotary_dim: 10", "rotary_dim is 10, but the head size is 8"),
    (f"{HEADS}, kv_heads: 3", "kv_heads is 3, which does not divide the 4 heads"),
])
def test_a_case_that_breaks_a_rule_is_invalid(aclbench, case, rule):
    assert rule in broken_rule(aclbench, f"{{{case}}}")
