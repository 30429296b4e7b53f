"""Judges the faulty kernels as KernelBench does: on its problems' shapes and inputs, with its tolerance for f32.

Usage: python tests/faults/python/under_kernelbench.py FOLDER, which is level1 of a checkout of KernelBench.
"""

import importlib
import inspect
import os
import pathlib
import runpy
import sys

import torch

PROBLEMS = {"activation": "88_MinGPTNewGelu.py", "norm": "40_LayerNorm.py",
            "matmul": "1_Square_matrix_multiplication_.py"}
TOLERANCE = 1e-4
TRIALS = 2


def passes(declared, tensors, expected):
    names = inspect.signature(declared.function).parameters
    given = {name: value.clone() if torch.is_tensor(value) else value
             for name, value in tensors.items() if name in names}
    if declared.framework == "numpy":
        given = {name: value.numpy() if torch.is_tensor(value) else value for name, value in given.items()}
        return torch.allclose(expected, torch.from_numpy(declared.function(**given)), TOLERANCE, TOLERANCE)
    return torch.allclose(expected, declared.function(**given), TOLERANCE, TOLERANCE)


@torch.no_grad()
def main(folder):
    os.environ["TRITON_INTERPRET"] = "1"
    sys.path.append(str(pathlib.Path(__file__).parents[3] / "src" / "python"))
    for module in ("in_torch", "in_triton"):
        importlib.import_module(module)
    declarations = importlib.import_module("aclbench.kernels.declaration").declarations
    caught = set()
    for op, file in PROBLEMS.items():
        problem = runpy.run_path(os.path.join(folder, file))
        model = problem["Model"](*problem["get_init_inputs"]())
        for trial in range(TRIALS):
            torch.manual_seed(trial)
            inputs = problem["get_inputs"]()
            tensors = dict(zip(("a", "b") if op == "matmul" else ("src",), inputs))
            tensors |= dict(zip(("scale", "bias"), model.parameters()), epsilon=1e-5)
            expected = model(*inputs)
            caught |= {declared.name for declared in declarations
                       if declared.terms["op"] == op and not passes(declared, tensors, expected)}
    print(f"It passes {len(declarations) - len(caught)} of {len(declarations)}, and fails {', '.join(sorted(caught))}.")


if __name__ == "__main__":
    main(sys.argv[1])
