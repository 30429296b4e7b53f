"""The three operators that the faulty kernels implement. Each matches one of KernelBench's problems."""

import aclbench as ab


def gelu(function, framework="torch"):
    return ab.kernel("activation", framework=framework, accepts={"dtype": "f32", "fn": "gelu_tanh"})(function)


def layer_norm(function, framework="torch"):
    return ab.kernel("norm", framework=framework, accepts={"dtype": "f32", "fn": "layer", "bias": True})(function)


def matmul(function):
    accepts = {"dtype": "f32", "batch": 1, "bias": False, "transpose_a": False, "transpose_b": False}
    return ab.kernel("matmul", framework="torch", accepts=accepts)(function)
