"""The bound that is derived from a user's function: correct kernels pass, and mistakes fail."""

import math
import pathlib
import subprocess

import numpy as np
import pytest

from bounded_runs import bound_used, bounded, bounds_of, check_against_own_run, data_sets

F = np.float32


def in_turn(x):
    return np.cumsum(x, -1, dtype=F)[..., -1:]


def in_lanes(x, lanes=8):
    return in_turn(np.concatenate([in_turn(x[..., lane::lanes]) for lane in range(min(lanes, x.shape[-1]))], -1))


SUMS = [in_turn, in_lanes, lambda x: in_turn(x[..., ::-1]), lambda x: x.sum(-1, keepdims=True, dtype=F)]


def rms_norm(x, w):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-5) * w


def layer_norm(x, w, b):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w + b


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def attention(q, k, v):
    return softmax(q @ k.T / math.sqrt(q.shape[-1])) @ v


def marked_attention(q, k, v):
    return softmax(q @ k.T / math.sqrt(q.shape[-1])).astype(v.dtype) @ v


def online_attention(q, k, v, block=64, probabilities=F):
    dtype = q.dtype
    q, k, v = (x.astype(F) for x in (q, k, v))
    top, total, sums = np.full((len(q), 1), -np.inf, F), F(0), F(0)
    for start in range(0, len(k), block):
        scores = q @ k[start:start + block].T * F(q.shape[-1] ** -0.5)
        old, top = top, np.maximum(top, scores.max(-1, keepdims=True))
        p, rescale = np.exp(scores - top), np.exp(old - top)
        total = total * rescale + p.sum(-1, keepdims=True)
        sums = sums * rescale + p.astype(probabilities).astype(F) @ v[start:start + block]
    return (sums / total).astype(dtype)


def tf32(x):
    return ((x.view(np.uint32) + np.uint32(0x1000)) & np.uint32(0xffffe000)).view(F)


def normal(seed, *shapes, dtype=F):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


@pytest.mark.parametrize("n", [1, 2, 3, 17, 300, 4096, 70000])
@pytest.mark.parametrize("dtype", [F, np.float16])
def test_norms_and_softmax_pass_in_any_order(n, dtype):
    shape, name = (max(4000 // n, 1), n), "f32" if dtype == F else "f16"
    w, b = normal(n, n, n, dtype=dtype)
    for stored in data_sets(np.random.default_rng(n), shape, dtype):
        answers = [bounds_of(rms_norm, stored, w, output=name), bounds_of(layer_norm, stored, w, b, output=name),
                   bounds_of(softmax, stored, output=name)]
        x = stored.astype(F)
        for total in SUMS:
            mean = total(x) / F(n)
            scale = w / np.sqrt(total((x - mean) ** 2) / F(n) + F(1e-5))
            e = np.exp2((x - x.max(-1, keepdims=True)) * F(math.log2(math.e)))
            results = [x * w * (1 / np.sqrt(total(x * x) * F(1 / n) + F(1e-5))), x * scale + (b - mean * scale),
                       e * (1 / total(e))]
            for answer, result in zip(answers, results):
                assert bound_used(answer, result.astype(dtype)) <= 1


def test_terms_that_round_the_same_way_pass():
    for spread in (0, 1e-6, 1e-5, 1e-4, 1e-3):
        x = (0.1 + spread * normal(1, (8, 6000))[0]).astype(F)
        assert bound_used(bounds_of(lambda x: x.sum(-1, keepdims=True), x), in_turn(x)) <= 1
        assert bound_used(bounds_of(lambda x: x[:1] @ x.T, x), in_turn(x[:1] * x).T) <= 1


def test_a_running_mean_of_whole_numbers_passes():
    x = np.rint(300 + normal(9, (50, 64))[0])
    mean = np.zeros(50, F)
    for count, column in enumerate(x.T, 1):
        mean += (column - mean) / F(count)
    assert bound_used(bounds_of(lambda x: x.mean(-1), x), mean) <= 1


def test_sums_pass_however_they_are_grouped():
    a, b, c, m, w = normal(2, (99, 99), (99, 99), 99, (99, 40), (40, 99))
    assert bound_used(bounds_of(lambda a, b, c: a + b + c, a, b, c), a + (b + c)) <= 1
    assert bound_used(bounds_of(lambda a, b, c: (a - b) * c, a, b, c), a * c - b * c) <= 1
    from_bias = in_turn(np.concatenate([1000 * a[..., None], m[:, None] * w.T], -1))[..., 0]
    assert bound_used(bounds_of(lambda m, w, a: m @ w + a, m, w, 1000 * a), from_bias) <= 1


def test_norms_with_small_mistakes_fail():
    x, w, b = normal(3, (16, 4096), 4096, 4096)
    dropped = x / np.sqrt((x * x)[:, :-1].sum(-1, keepdims=True) / F(4096) + F(1e-5)) * w
    assert bound_used(bounds_of(rms_norm, x, w), dropped) > 10
    small = x * F(1e-3)
    outside = small / (np.sqrt((small * small).mean(-1, keepdims=True)) + F(1e-5)) * w
    assert bound_used(bounds_of(rms_norm, small, w), outside) > 1000
    unbiased = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True, ddof=1) + F(1e-5)) * w + b
    assert bound_used(bounds_of(layer_norm, x, w, b), unbiased) > 3


def test_attention_in_f32():
    q, k, v = normal(4, (32, 64), (2048, 64), (2048, 64))
    answer = bounds_of(attention, q, k, v)
    assert bound_used(answer, online_attention(q, k, v)) < 0.2
    assert bound_used(answer, online_attention(q, k[:-1], v[:-1])) > 50
    assert bound_used(answer, online_attention(tf32(q), tf32(k), tf32(v))) > 1
    q, k, v = normal(4, (32, 64), (64, 64), (64, 64))
    rounded = online_attention(tf32(q), tf32(k), tf32(v))
    assert bound_used(bounds_of(attention, q, k, v), rounded) > 1
    assert bound_used(bounds_of(attention, q, k, v, input_rounding="f16"), rounded) < 1


def test_attention_in_f16_may_round_its_probabilities_only_where_the_reference_does():
    for keys in (3, 64, 2048):
        _, k, v = normal(keys, 1, (keys, 64), (keys, 64), dtype=np.float16)
        for q in data_sets(np.random.default_rng(5), (16, 64), np.float16):
            result = online_attention(q, k, v, probabilities=np.float16)
            assert bound_used(bounds_of(marked_attention, q, k, v, output="f16"), result) <= 1
    q, = normal(6, (32, 64), dtype=np.float16)
    assert bound_used(bounds_of(marked_attention, q, k, v, output="f16"), online_attention(q, k[:-1], v[:-1])) > 10
    result = online_attention(q, k[:64], v[:64], probabilities=np.float16)
    assert bound_used(bounds_of(attention, q, k[:64], v[:64], output="f16"), result) > 1


def test_a_cast_of_the_result_allows_one_rounding_only():
    x, = normal(7, 1000, dtype=np.float16)

    def stored(x):
        y = np.zeros(len(x), x.dtype)
        y[:] = x.astype(F) * 1.7
        return y

    nearest = (x.astype(F) * F(1.7)).astype(np.float16)
    truncated = ((x.astype(F) * F(1.7)).view(np.uint32) & np.uint32(0xffffe000)).view(F).astype(np.float16)
    for reference in (stored, lambda x: (x.astype(F) * 1.7).astype(x.dtype)):
        answer = bounds_of(reference, x, output="f16")
        assert bound_used(answer, nearest) <= 1 < bound_used(answer, truncated)


def test_a_choice_within_the_bound_may_go_either_way():
    x = np.array([[0.1, 0.2, 0.3], [0.1, 0.2, 0.4]], F)
    assert bounds_of(lambda x: x[:, 0] + x[:, 1] > x[:, 2], x).error.tolist() == [1, 0]
    assert bounds_of(lambda x: np.stack([x[:, 0] + x[:, 1], x[:, 0], x[:, 2]]).argmax(0), x).error.tolist() == [2, 0]
    assert bounds_of(lambda x: np.rint(x[0] * 5).astype(np.int8), x).error.tolist() == [1, 0, 1]
    assert bounds_of(lambda x: x[0][np.rint(x[0] * 5).astype(int)], x).error.tolist() == [np.inf, 0, np.inf]
    assert bounds_of(lambda x: x if x[0, 0] + x[0, 1] > x[0, 2] else -x, x).error.min() == np.inf


def stored_by_row(z):
    top = np.zeros((len(z), 1), z.dtype)
    for row, place in zip(z, np.split(top, len(z))):
        place[0] = row.max()
    return top


SELECTIONS = {
    "max": lambda z: z.max(-1, keepdims=True), "min": lambda z: z.T.min(0)[:, None], "whole": np.max,
    "sort": lambda z: np.sort(z)[:, -2:-1], "negated": lambda z: -np.sort(-z)[:, 1:2],
    "median": lambda z: np.median(z, 1, keepdims=True), "running": lambda z: np.maximum.accumulate(z, 1),
    "index": lambda z: np.take_along_axis(z, z.argsort()[:, 3:4], 1), "view": lambda z: z[:, 2, None],
    "broadcast": lambda z: np.broadcast_to(z[0], z.shape).copy(), "pair": lambda z: np.maximum(z, z[::-1]),
    "where": lambda z: np.where(z > 0, z, -np.inf).max(1, keepdims=True), "size": abs, "stored": stored_by_row,
}


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_comparison_with_a_selection_of_the_same_element_is_certain(name):
    def gate(x, compare=np.greater_equal):
        z = x * 1.1
        return np.where(compare(z, SELECTIONS[name](z)), z, 7)

    x, = normal(10, (6, 9))
    answer = bounds_of(gate, x)
    assert bound_used(answer, gate(x)) <= 1 < bound_used(answer, gate(x, np.greater)) and answer.error.max() < 1e-5


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_selection_among_near_elements_may_go_either_way(name):
    def is_selected(z):
        return z == SELECTIONS[name](z)

    rng = np.random.default_rng(11)
    # Rows have elements that are equal, a last place apart, and far apart.
    x = (rng.integers(-6, 7, (300, 9)) * (1 + rng.integers(0, 2, (300, 9)) * 2.0 ** -23)).astype(F)
    answer, z = bounds_of(lambda x: is_selected(x * 1.1), x), bounds_of(lambda x: x * 1.1, x)
    for _ in range(20):
        assert bound_used(answer, is_selected(z.value + z.error * rng.uniform(-1, 1, x.shape))) <= 1


def test_equal_values_that_are_no_copies_may_compare_either_way():
    def overwritten(x):
        z = x * 1.1
        kept = z.copy()
        z[:1][...] = x[:1] * 1.1
        return z == kept

    def rounded(x):
        z = x * 1.1
        return z == z.astype(np.float16)

    x = np.array([3, 3, 1], F)
    assert bounds_of(lambda x: x * 1.1 == x * 1.1, x).error.tolist() == [1, 1, 1]
    assert bounds_of(lambda x: (lambda z: z == z[0])(x * 1.1), x).error.tolist() == [0, 1, 0]
    assert bounds_of(lambda x: (lambda z: z == z.max())(x * 1.1), x).error.tolist() == [1, 1, 0]
    assert bounds_of(overwritten, x).error.tolist() == [1, 0, 0]
    assert bounds_of(rounded, x).error.tolist() == [1, 1, 1]


def test_masks_pass_and_overflow_is_open():
    x = np.array([[1, -np.inf, 2], [-np.inf] * 3, [100, 0, 0]], F)
    assert np.isfinite(bounds_of(softmax, x).error).all(-1).tolist() == [True, False, True]
    assert bounds_of(softmax, x).error[0].max() < 1e-5
    assert bounds_of(lambda x: np.exp(x) / np.exp(x).sum(), x[2]).error.min() == np.inf


def in_place(x, w):
    y = np.zeros_like(x)
    for row in range(len(x)):
        view = y[row]
        view += x[row] * w
        view[view < 0] = 0.1
    return y


def scattered(x):
    y = np.zeros((3, x.shape[1]), x.dtype)
    np.add.at(y, np.arange(len(x)) % 3, x)
    return y


def rotated(x):
    angles = np.arange(len(x), dtype=x.dtype)[:, None] * F(1e4) ** (-np.arange(0, 20, 2, dtype=x.dtype) / 20)
    a, b = np.split(x, 2, -1)
    return np.concatenate([a * np.cos(angles) - b * np.sin(angles), a * np.sin(angles) + b * np.cos(angles)], -1)


def top_three(x):
    y = np.zeros_like(x)
    chosen = np.argsort(-x, -1)[:, :3]
    np.put_along_axis(y, chosen, softmax(np.take_along_axis(x, chosen, -1)), -1)
    return y


def packed(x):
    nibbles = np.clip(np.rint(x * 2) + 8, 0, 15).astype(np.uint8)
    return nibbles[:, ::2] | nibbles[:, 1::2] << 4


def shuffled(x):
    order, y = np.arange(20), x * 1.1
    np.random.default_rng(0).shuffle(order)
    np.random.RandomState(0).shuffle(y)
    y[0][1] = 5
    return y[:, order]


def windows(x):
    return np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, constant_values=0.1), (3, 3))


CALLS = {
    "functions": lambda x: np.tanh(x) + np.log1p(abs(x)) * np.arctan(x) - np.expm1(-x * x) + np.logaddexp(x, 0),
    "powers": lambda x: x ** 3 + abs(x) ** 1.5 + 2 ** np.minimum(x, 9) + (x * x + 1) ** -0.5,
    "erf": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
    "selection": lambda x: np.where(x > 0.5, x, np.clip(x, -1, None) * 0.1) + np.sign(x) + np.triu(x) + x % 0.7,
    "statistics": lambda x: np.stack([x.std(1), np.linalg.norm(x, axis=1), x.min(1), np.median(x, 1), x.prod(1)]),
    "scans": lambda x: np.array([x.cumsum(1), np.tanh(x).cumprod(1), np.maximum.accumulate(x, 1), np.sort(x)]),
    "einsum": lambda x: np.einsum("ij,kj,k->i", x, x[::-1], x[:, 0]) + np.einsum("...j->...", x) + x.dot(x[0]),
    "tensordot": lambda x: np.tensordot(windows(x), x[:3, :3]) + windows(x).max((2, 3)) + np.outer(x[:, 0], x[0]),
    "convolve": lambda x: np.convolve(x[0], x[1, :5], "same") + np.diff(x, axis=0)[0] + np.roll(x, 1).T.flatten()[:20],
    "indices": lambda x: x.argmax(1) + np.count_nonzero(x > 0, axis=1) + (x > 1).any(1) + x.argsort()[:, 0],
    "masks": lambda x: x[x > 0].sum() + np.tile(x, 2).reshape(2, -1).repeat(2, 0) / len(np.nonzero(x)[0]),
    "segments": lambda x: np.add.reduceat(x, [0, 5, 6], 1) + np.maximum.reduceat(x, [1, 2, 9], 1) + np.ptp(x),
    "others": lambda x: np.select([x < 0, x < 1], [np.polyval([2, 0.5, 1], x), np.heaviside(x, 0)], x)
    + np.average(x, 0, abs(x[:, 0])) + np.meshgrid(x[0], x[:, 0])[1],
    "seeded": lambda x: x[:, np.random.default_rng(0).permutation(20)] * np.random.default_rng(1).random(x.shape)
    + np.random.RandomState(0).rand(20) + x[np.random.default_rng(2).permutation(np.arange(12))]
    + np.random.default_rng(3).normal(size=20) * np.random.default_rng(4).choice(5, 20),
    "bits": lambda x: (x.view(np.int32) & -65536).view(F),
    "scattered": scattered, "rotated": rotated, "top_three": top_three, "packed": packed, "shuffled": shuffled,
    "in_place": lambda x: in_place(x, x[0]),
}


@pytest.mark.parametrize("name", CALLS)
def test_numpy_calls(name):
    check_against_own_run(name, CALLS[name], [(12, 20)])


@pytest.mark.parametrize("reference, call", [(np.fft.fft, "fft"), (lambda x: math.sqrt(x[0] * 3), "Python float"),
                                             (lambda x: np.linalg.inv(x.reshape(2, 2)), "inv")])
def test_a_call_without_a_rule_is_named(reference, call):
    with pytest.raises(bounded.Untraceable, match=call):
        bounds_of(reference, *normal(8, 4))


def test_pytorch_calls(torch_python):
    script = pathlib.Path(__file__).with_name("torch_bounds.py")
    done = subprocess.run([torch_python["ACLBENCH_PYTHON"], script], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
