import numpy as np

import aclbench as ab


@ab.operator(inputs={"x": "rows n", "w": "n"}, outputs={"y": "rows n"}, keys={"eps": 1e-5})
def my_norm(x, w, *, eps):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps) * w


@ab.kernel(my_norm, accepts={"dtype": "f32"})
def blocked(x, w, y, *, n, eps):
    squares = np.zeros((len(x), 1), np.float32)
    for start in range(0, n - 7, 8):  # The bug: a last block of fewer than 8 is dropped.
        squares += np.square(x[:, start:start + 8]).sum(axis=1, keepdims=True)
    y[...] = x / np.sqrt(squares / n + eps) * w


def test_blocked():
    ab.hunt(blocked).check()
