"""Runs the built-in operators in PyTorch. Each kernel is the call that a user of PyTorch would make."""

import torch

from aclbench.kernels.declaration import declarations

first = len(declarations)
from . import elementwise, movement, rows, windows  # noqa: E402, F401

CHOSEN_KERNELS = declarations[first:]

# By default, PyTorch lets a GPU round f32 operands to TF32 and keep partial sums in 16 bits.
torch.backends.cudnn.allow_tf32 = False
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
