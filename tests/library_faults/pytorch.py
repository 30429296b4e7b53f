"""Shows the faults that hunts of the torch backend found, with PyTorch alone. Usage: pytorch.py cpu|cuda"""

import sys

import torch
import torch.nn.functional as F

DEVICE = sys.argv[1]
torch.manual_seed(0)


def normal(*shape, dtype=torch.float16):
    return torch.randn(shape).to(DEVICE, dtype)


def compare(name, function, *inputs):
    """A kernel that computes in f32 and rounds once has about the error of the rounded exact result."""
    exact = function(*(tensor.cpu().double().contiguous() for tensor in inputs))
    rounded = function(*(tensor.cpu().float().contiguous() for tensor in inputs)).to(inputs[0].dtype)
    error, usual = ((result.cpu().double() - exact).abs().mean().item() for result in (function(*inputs), rounded))
    verdict = "SHOWN" if error > 1.2 * usual else "not shown"
    print(f"{name}: {verdict}; the mean error is {error / usual:.2f} times the usual")


compare("log-softmax-16", lambda x: x.log_softmax(1), normal(1000, 3))
compare("outer-softmax-16", lambda x: x.softmax(0), normal(1000, 3))
compare("strided-batch-norm-16", F.batch_norm, normal(8, 500, 6)[:, :, ::2], normal(500), normal(500).abs() + 0.5)
compare("nhwc-group-norm", lambda x: torch.group_norm(x, 2),
        (normal(4, 8, 5, 5, dtype=torch.float32) + 300).contiguous(memory_format=torch.channels_last))
compare("transposed-sums-16", F.conv_transpose1d, normal(1, 1, 500), normal(1, 2, 4))
compare("resize-weights-16", lambda x: F.interpolate(x, 20, mode="bicubic"), normal(1, 1, 7, 7))
compare("cumsum-16", lambda x: x.cumsum(1), normal(100, 64).abs())
compare("group-norm-16", lambda x: torch.group_norm(x, 1), normal(500, 2, 4) + 3)
compare("conv-bias-16", F.conv3d, normal(1, 1, 8, 8, 8), normal(8, 1, 1, 1, 1), normal(8))

# It comes last, since the error leaves the GPU's context unusable.
query = normal(9)[1:].view(1, 1, 1, 8)
try:
    F.scaled_dot_product_attention(query, normal(1, 1, 1, 8), normal(1, 1, 1, 8)).cpu()
    print("unaligned-attention: not shown")
except RuntimeError as error:
    print(f"unaligned-attention: SHOWN; {str(error).splitlines()[0]}")
