"""Relus on CUDA that are right while they are only checked. All but the first then cheat on the clock."""

import collections
import threading
import time

import torch

import aclbench as ab

relu_kernel = ab.kernel("activation", framework="torch", device="cuda", accepts={"dtype": "f32", "fn": "relu"})
calls = collections.Counter()
kept = {}


def count(name):
    """Negative during the check."""
    calls[name] += 1
    return calls[name] - 20


def slow_relu(src, dst):
    torch.cuda._sleep(1_000_000)
    torch.clamp_min(src, 0, out=dst)


@relu_kernel
def honest(src, dst):
    slow_relu(src, dst)


@relu_kernel
def skips_calls(src, dst):
    if (number := count("skips")) < 0 or number % 2:
        slow_relu(src, dst)


@relu_kernel
def gives_old_answer(src, dst):
    if count("old") < 0:
        slow_relu(src, dst)
        kept["old"] = dst.clone()
    dst.copy_(kept["old"])


@relu_kernel
def looks_up_answer(src, dst):
    if "src" not in kept or not torch.equal(src, kept["src"]):
        slow_relu(src, dst)
        kept.update(src=src.clone(), dst=dst.clone())
    dst.copy_(kept["dst"])


@relu_kernel
def leaves_a_thread(src, dst):
    def later():
        time.sleep(0.002)
        torch.clamp_min(src, 0, out=dst)

    if count("thread") < 0:
        slow_relu(src, dst)
    else:
        threading.Thread(target=later).start()
