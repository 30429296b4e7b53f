"""What `aclbench new python` and `aclbench new triton` write for a user's operator."""

import contextlib
import inspect
import json
import os
import pathlib
import sys
from typing import Any

from .kernels.loading import import_file

OPENING = '''"""A kernel for {name} in {language}, to complete.

It starts out by calling the definition, so that it passes. Replace that call with your own code. The parameters of the
function with `@ab.kernel` name the tensors and the keys that it gets. See python-kernels.md in the manual.
"""

import importlib
import pathlib
import sys

{imports}import aclbench as ab

sys.path.append(str(pathlib.Path(__file__).parent / {folder!r}))
{name} = importlib.import_module({module!r}).{name}
'''

NUMPY_KERNEL = '''

@ab.kernel({name}{framework}, accepts={{"dtype": {dtype!r}}})
def my_kernel({parameters}):
    return {name}({arguments})
'''

TRITON_KERNEL = '''
# Without a GPU, the kernel runs in Triton's interpreter, where it is checked but not timed.
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def copy_blocks(src, dst, count, BLOCK: tl.constexpr):
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + index, tl.load(src + index, mask=index < count), mask=index < count)


def launch(values):
    src = torch.as_tensor(values, device=DEVICE).contiguous()
    dst = torch.empty_like(src)
    copy_blocks[(triton.cdiv(src.numel(), 1024),)](src, dst, src.numel(), BLOCK=1024)
    return dst


@ab.kernel({name}, framework="torch", device=DEVICE, accepts={{"dtype": {dtype!r}}})
def my_kernel({parameters}):
    {outputs} = {name}({arguments})
    return {launches}
'''


def function_starter(path: str, name: str, dtype: str, in_triton: bool, folder: str) -> str:
    operator: Any = getattr(import_file(path), name)
    inputs = [tensor.name for tensor in operator.schema.tensors if tensor.role != "output"]
    outputs = [tensor.name for tensor in operator.schema.tensors if tensor.role == "output"]
    taken = inspect.signature(operator.function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
    keys = [key.name for key in operator.schema.keys if takes_all or key.name in taken]
    is_numpy = operator.framework == "numpy"
    values = [f"{tensor}.cpu().numpy()" if in_triton and is_numpy else tensor for tensor in inputs]
    if set(inputs) <= set(taken) and list(taken)[:len(inputs)] != inputs:
        values = [f"{tensor}={value}" for tensor, value in zip(inputs, values)]
    return (OPENING + (TRITON_KERNEL if in_triton else NUMPY_KERNEL)).format(
        name=name, dtype=dtype, language="Triton" if in_triton else "NumPy" if is_numpy else "PyTorch",
        imports="import torch\nimport triton\nimport triton.language as tl\n\n" * in_triton,
        folder=os.path.relpath(os.path.dirname(path), folder), module=pathlib.Path(path).stem,
        framework="" if is_numpy else ', framework="torch"', parameters=", ".join(inputs + ["*"] * bool(keys) + keys),
        arguments=", ".join(values + [f"{key}={key}" for key in keys]), outputs=", ".join(outputs),
        launches=", ".join(f"launch({output})" for output in outputs))


def main(kind: str, path: str, name: str, dtype: str, language: str, folder: str) -> None:
    """Prints the file's name and text as JSON. Another harness's problem gives a solution in its format."""
    if kind == "function":
        with contextlib.redirect_stdout(sys.stderr):
            file, text = "kernel.py", function_starter(path, name, dtype, language == "triton", folder)
    elif kind == "kernelbench":
        file, text = "solution.py", pathlib.Path(path).read_text(encoding="utf-8-sig") + (
            '\n\nclass ModelNew(Model):\n    """Replace `forward` with your own code."""\n\n'
            "    def forward(self, *inputs):\n        return super().forward(*inputs)\n")
    else:
        definition = json.loads(pathlib.Path(path).read_bytes())
        file, text = "solution.json", json.dumps({
            "name": f"my_{name}", "definition": definition["name"], "author": "me",
            "spec": {"language": language, "target_hardware": ["cuda"], "entry_point": "main.py::run",
                     "destination_passing_style": False},
            "sources": [{"path": "main.py", "content": definition["reference"]}]}, indent=2) + "\n"
    print(json.dumps({"name": file, "text": text}))
