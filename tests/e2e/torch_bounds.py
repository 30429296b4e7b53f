"""The part of test_bounds.py that needs PyTorch, which may be in another environment than pytest."""

import sys
import traceback

import numpy as np
import torch
import torch.nn.functional as nn

from bounded_runs import bound_used, bounds_of, check_against_own_run


def in_place(x):
    y = torch.full_like(x, float("-inf"))
    y[:, :2].copy_(x[:, 2:] * 3).add_(x[:, :2], alpha=0.3)
    y[y < -1] = 0.1
    y.transpose(1, 2)[0].masked_fill_(torch.eye(6, 4, dtype=torch.bool)[..., None], 2).mul_(0.7)
    return y


def routed(x):
    weights, chosen = x.flatten(1).topk(3)
    gates = torch.zeros(2, 192).scatter_(1, chosen, weights.softmax(-1))
    return gates.index_add(1, torch.arange(192) % 5, x.flatten(1)) + x.flatten(1).gather(1, chosen).sum()


def quantized(x):
    scale = x.abs().amax(-1, keepdim=True).clamp(min=1e-8) / 127
    return ((x / scale).round().to(torch.int8) >> 1) & 15


CALLS = {
    "activations": lambda x: sum(f(x) for f in (nn.gelu, nn.silu, nn.mish, nn.selu, nn.softplus, nn.hardswish, nn.relu6,
                                                nn.logsigmoid, nn.leaky_relu, nn.softsign, nn.celu, nn.hardshrink)),
    "arithmetic": lambda x: torch.lerp(x, x.flip(0), 0.3).addcmul(x, x) + nn.gelu(x, approximate="tanh") + (1 - x) // 2,
    "norms": lambda x: torch.stack([nn.layer_norm(x, [8]), nn.group_norm(x, 2), nn.instance_norm(x), nn.normalize(x),
                                    nn.rms_norm(x, [8], eps=1e-6), nn.batch_norm(x, None, None, training=True)]),
    "softmax": lambda x: x.softmax(1) + x.log_softmax(-1) + x.logsumexp(2, keepdim=True) + x.logcumsumexp(0),
    "statistics": lambda x: x.var(1) + x.std(1, unbiased=False) + x.norm(dim=1) + x.max(1).values + x.cumsum(2).mean(1),
    "products": lambda x: torch.einsum("abcd,abed->abce", x, x) + nn.linear(x, x[0, 0], x[0, 0, :, 0]),
    "convolutions": lambda x: torch.cat([y.flatten() for y in (
        nn.conv1d(x[0], x[1, :, :3, :2], x[0, 0, 0, :4], groups=2), nn.conv2d(x, x[:, :, :3, :3], padding="same"),
        nn.conv_transpose3d(x[None], x[:, None, :2, :2, :2], stride=2))]),
    "pooling": lambda x: torch.cat([y.flatten() for y in (
        nn.max_pool1d(x[0], 2), nn.max_pool2d(x, 3, 2, 1), nn.avg_pool3d(x, 2), nn.adaptive_avg_pool2d(x, (4, 3)),
        nn.interpolate(x, scale_factor=1.5), nn.interpolate(x, (7, 9), mode="bilinear"), nn.unfold(x, 2))]),
    "attention": lambda x: nn.scaled_dot_product_attention(x, x.flip(0), x.roll(1), is_causal=True)
    + nn.scaled_dot_product_attention(x[0], x[1], x[0], attn_mask=torch.ones(6, 6).tril() > 0),
    "moving": lambda x: nn.pad(x, (1, 2), value=0.1)[..., torch.tensor([3, 0, 9])].repeat_interleave(2, 0).triu(),
    "losses": lambda x: torch.stack([nn.cross_entropy(x[0, 0], torch.arange(6)), nn.mse_loss(x[0], x[1]),
                                     nn.smooth_l1_loss(x[0], x[1]), nn.cosine_similarity(x[0], x[1]).sum()]),
    "indices": lambda x: x.argmax(1) + x.sort(1).indices[:, 0] + (x > 0).sum(1) + nn.one_hot(x.argmin(1), 4)[..., 0],
    "half": lambda x: (x.to(torch.bfloat16).float() * 0 + x) * x[x > 0].numel(),
    "complex": lambda x: torch.view_as_real(torch.view_as_complex(x.reshape(8, 6, 4, 2)) * torch.polar(
        torch.ones(6, 4), torch.outer(torch.arange(6), 100 ** -(torch.arange(4) / 4)))),
    "in_place": in_place, "routed": routed, "quantized": quantized,
}


def check_roundings():
    """A cast marks a rounding even if the tensor has that type, and nothing else does."""
    x = np.random.default_rng(0).normal(size=500).astype(np.float16)
    twice = x * np.float16(1.75) * np.float16(1.25)
    marked = bounds_of(lambda x: (x * 1.75).to(x.dtype) * 1.25, x, framework="torch", output="f16")
    unmarked = bounds_of(lambda x: x * 1.75 * 1.25, x, framework="torch", output="f16")
    eager = bounds_of(lambda x: x * 1.75 * 1.25, x, framework="torch", output="f16", rounds_each_step=True)
    assert max(bound_used(marked, twice), bound_used(eager, twice)) <= 1 < bound_used(unmarked, twice)


def check_selections():
    """A comparison with a selection of the same element is certain, unless another element is as near."""
    x = np.random.default_rng(0).normal(size=(4, 9)).astype(np.float32)
    for select in (lambda p: p.topk(2).values[:, -1:], lambda p: p.amax(-1, True), lambda p: p.min(1, True).values,
                   lambda p: p.median(1, True).values, lambda p: p.kthvalue(3).values[:, None],
                   lambda p: p.cummax(1).values, lambda p: nn.max_pool2d(p[None], 3, 1, 1)[0],
                   lambda p: p.gather(1, p.argmax(1, True)).expand(4, 9).clone()):
        def is_selected(x):
            p = x.softmax(-1)
            return p == select(p)

        answer = bounds_of(is_selected, x, framework="torch")
        assert answer.is_exact and answer.value.any()
        tied = bounds_of(is_selected, np.ones_like(x), framework="torch")
        assert tied.error[:, 1:].all()
    assert bounds_of(lambda x: x.exp() == x.exp(), x, framework="torch").error.all()
    assert bounds_of(lambda x: (lambda z: z == z.half())(x.exp()), x, framework="torch").error.all()
    assert bounds_of(lambda x: (lambda z: z == z.max())(x.exp()), x.astype(np.float16), framework="torch",
                     rounds_each_step=True).is_exact


def main():
    check_roundings()
    check_selections()
    failures = 0
    for name, call in CALLS.items():
        try:
            check_against_own_run(name, call, [(2, 4, 6, 8)], "torch", lambda x: call(torch.from_numpy(x)).numpy())
        except Exception:
            failures += 1
            print(name, traceback.format_exc())
    return failures


if __name__ == "__main__":
    sys.exit(main())
