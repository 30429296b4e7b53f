"""Writes each target's first inputs and its dictionary. Usage: seeds.py PROGRAM FOLDER"""

import io
import json
import pathlib
import re
import struct
import subprocess
import sys
import tempfile

import numpy
import onnx
import yaml
from onnx import numpy_helper

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))
TESTS = [re.sub(r'"\n +"', "", path.read_text()) for path in sorted(ROOT.glob("tests/e2e/*.py"))]
CASES = sorted({f"{{{keys}}}" for source in TESTS for keys in re.findall(r'"\{?(op: [^"]*?)\}?"', source)})
NUMBERS = ["0", "-1", "2147483648", "4294967296", "4611686018427387904", "9223372036854775807", "-9223372036854775808",
           "1e308", "1e-320", ".nan", ".inf", "null", "\n====\n"]


def parts(*texts):
    return b"\n====\n".join(text if isinstance(text, bytes) else text.encode() for text in texts)


def sweep(program):
    yield from (("sweep", path.read_text()) for path in sorted(ROOT.glob("configs/*.yaml")))
    yield from (("sweep", case) for case in CASES)
    yield "options", parts("conv.*(a|b{2,3})?[^x]\\d", "1/1", "padding={src: {left: 1..2}}", "dtype=f16")
    yield "options", parts("", "2/3", "format={src: aBcd4b}")
    for pins in (["padding=edge", "dtype=[f16, qasymm8]"], ["shape=[1..3, 4, 5, 6]", "perm=all"], ["kernel=1..3"]):
        yield from (("pinned_keys", parts(*pins) + b" " * spaces) for spaces in range(4))


def manifest(program):
    paths = [*ROOT.glob("examples/*/*.yaml"), *ROOT.glob("tests/f*/*/*.yaml"), *ROOT.glob("tests/timing/*.yaml")]
    with tempfile.TemporaryDirectory() as folder:
        for op in sorted(path.parent.name for path in ROOT.glob("ops/*/schema.cpp")):
            for kind in ("opencl", "cuda"):
                subprocess.run([program, "new", kind, "--op", op, f"{folder}/{kind}-{op}"], capture_output=True)
        for path in sorted([*paths, *pathlib.Path(folder).glob("*/kernel.yaml")]):
            text = re.sub(r"[\w./-]+\.(cl|cu)\b", r"kernel.\1", re.sub(r"(?m)(^| +)#.*", "", path.read_text()))
            if "source:" in text and (op := re.search(r"(?m)^op: (\w+)", text)):
                for case in [case for case in CASES if re.fullmatch(rf"{{op: {op[1]},[^{{}}]*}}", case)][:3]:
                    yield "manifest", parts(text, '#include "kernel.cl"\nkernel void k() {}', case)
    for expression in ("src_shape0 * (kernel_h + 1) / 2 % 3 - -1", "min(1.5e3, 2) << 2 | 7 & ~3 ^ 1",
                       "layout == 'nchw' && !has_bias || group >= 2 ? ceil_div(9, 4) : round_up(3, 8)",
                       "-DN=${src_shape[1]} ${max(out_channels, 9223372036854775807) + 1}"):
        yield from (("expression", expression + " " * spaces) for spaces in range(4))
    yield "python_imports", "import os, kernel as k\nfrom ..package import (a, b)\n"


def settings(program):
    yield from (("backend_option", typed) for typed in ("opencl:1", "torch:cuda:0", "cpu:mali", "a/b.yaml:gpu"))
    yield "tuning_option", "TILE: 4, ROWS: 16}"
    entries = yaml.safe_load((ROOT / "configs" / "known-failures.yaml").read_text())
    for entry in entries:
        yield "known_failures", yaml.safe_dump([{**entry, "why": "x"}], default_flow_style=None)
    yield "tuning", (ROOT / "tests" / "fixtures" / "tuning-1.yaml").read_text()
    yield from (("descriptors", line) for source in TESTS for line in re.findall(r"""["'](\w*ic\d\w+)""", source))
    yield "descriptors", '--reset # note\ng2mb1_ic4oc4_ih9oh5kh3sh2dh0ph1_iw7kw1_n"name*3"\n'
    yield "descriptors", "2x3x4:2x4x5\n--batch=shapes\n"
    yield from (("format_tag", tag) for tag in ("abcd", "aBcd4b", "ABcd8b16a2b"))


def models(program):
    from fusion_patterns import PATTERNS
    from onnx_builder import Builder
    for _, build in PATTERNS.values():
        builder = Builder()
        yield "model", builder.model([build(builder)]).SerializeToString()
    # scripts/test.sh puts ONNX's node tests there. That release cannot be imported with Debian's other packages.
    for path in sorted(program.parent.glob("python-packages/onnx/backend/test/data/node/*/model.onnx")):
        # The other inputs decide shapes, which seeded data would only make invalid.
        model = onnx.load(path)
        for index, declared in list(enumerate(model.graph.input))[:0:-1]:
            if declared.type.HasField("tensor_type"):
                tensor = onnx.load_tensor(path.parent / "test_data_set_0" / f"input_{index}.pb")
                if numpy.prod(tensor.dims) <= 8:
                    model.graph.initializer.append(tensor)
                    del model.graph.input[index]
        yield "model", model.SerializeToString()


def data(program):
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", "n"]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Softmax", ["x"], ["y"])], "g", [x], [y])
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)])
    yield "dimensions", parts(model.SerializeToString(), "batch=2", "n=3")
    for code in ("<f2", ">f4", "<f4", "<f8", "u1", ">i2", "<u4", "<i8", "?"):
        for order in "CF":
            file, array = io.BytesIO(), numpy.array([[0, 1, 2], [3, 4, 5]], code, order=order)
            numpy.save(file, array)
            yield "npy", file.getvalue()
        if array.dtype.isnative:
            tensor = numpy_helper.from_array(array)
            yield "onnx_tensor", tensor.SerializeToString()
            typed = onnx.helper.make_tensor("x", tensor.data_type, [2, 3], array.flatten())
            yield "onnx_tensor", typed.SerializeToString()
    header = json.dumps({"x": {"dtype": "F32", "shape": [1, 3], "data_offsets": [0, 12]}}).encode()
    workload = {"uuid": "a", "axes": {"rows": 1}, "inputs": {
        "scale": {"type": "scalar", "value": 0.25},
        "x": {"type": "safetensors", "path": "blob.safetensors", "tensor_key": "x"}}}
    for line in (workload, {"workload": workload}):
        yield "workloads", parts(json.dumps(line), struct.pack(f"<Q{len(header)}s3f", len(header), header, 1, 2, 3))
    yield "definition", json.dumps({
        "name": "paged", "axes": {"n": {"type": "var"}, "m": {"type": "var"}, "d": {"type": "const", "value": 8},
                                  "e": {"type": "expr", "expression": "2 * d ** 2 - -n // 3"}},
        "inputs": {"q": {"shape": ["n", "e"], "dtype": "bfloat16"}, "kv_indptr": {"shape": ["m"], "dtype": "int32"},
                   "sm_scale": {"shape": None, "dtype": "float32"}},
        "outputs": {"y": {"shape": ["n", 4], "dtype": "float32"}},
        "constraints": ["n == kv_indptr[-1].item()", "m == q.shape[0] + 1 and not 0 < n % 2 <= 1"]})


def results(program):
    runs = [path.read_text() for path in sorted(ROOT.glob("tests/fixtures/*.jsonl"))]
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "model.onnx").write_bytes(next(models(program))[1])
        case = ["run", "--case", "{op: permute, shape: [2, 3..4], perm: [1, 0]}"]
        for index, command in enumerate([[*case, "--no-time", "--shard", "1/2"], [*case, "--no-time", "--shard", "2/2"],
                                         [*case, "--baseline", "cpu"], ["model", "model.onnx"],
                                         ["hunt", "--op", "cast", "--cases", "2"]]):
            subprocess.run([program, *command, "--backend", "cpu", "--threads", "1", "--out", str(index)], cwd=folder,
                           capture_output=True, check=True)
            runs.append(pathlib.Path(folder, str(index), "results.jsonl").read_text())
    for lines in (run.splitlines(keepends=True) for run in list(runs)):
        runs += ["".join([lines[0], line, lines[-1]]) for line in lines[1:-1]]
    for run, following in zip(runs, runs[1:] + runs):
        yield from (("results", run), ("comparison", parts(run, run)), ("comparison", parts(run, following)))


def logs(program):
    from test_cuda import REPORTS
    for _, report, *_ in REPORTS:
        yield "sanitizer_log", "".join(f"========= {line}\n" for line in report.split("\n"))
    entity = "Global(2,0,0) Local(2,0,0) Group(0,0,0)\n\t  %1 = load i32\n\tAt line 2 (column 8) of b.cl:\n\t  x\n"
    for log in (f"\nInvalid read of size 4 at global memory address 0x10\n\tKernel: k\n\tEntity: {entity}",
                f"\nRead-write data race at local memory address 0x10\n\tKernel: k\n\tFirst entity:  {entity}"
                f"\tSecond entity: {entity}"):
        yield "oclgrind_log", parts(log, '#line 1 "a.cl"\na1\n#line 1 "b.cl"\nb1\n  b2\r\n')
        yield "oclgrind_log", parts(log, "#line 9223372036854775807\na\nb\n")
    yield "cuda_source", parts(
        '#line 1 "k.cu"\n#include <torch/all.h>\nnamespace a { extern "C" {\nint main() { f(\'"\', R"(})", 1\'0); }\n'
        '/* x */ __global__ void __launch_bounds__(8) k(int n) {} // y\\\n}}\n', "k.cu(3): error: no f\n")
    yield "cuda_compilation", parts(
        "-I include -arch sm_80 -O3", "#include <other.h>\n#include <mine.h>\n", "include/mine.h(1): error: no f\n",
        "list<aclbench_parameter<8, float const*>, aclbench_parameter<4, pair<unsigned int> > >")
    yield "worker_message", struct.pack("<iQQ1siQiqid", 6, 1, 1, b"k", 5, 2, 2, 7, 3, 0.5)
    yield "ptx", ".target sm_90\n.entry k()\n{\n/*sm_90a .maxnreg 9 sm_90a*/\n/*sm_90a wgmma; sm_90a*/\n}"
    yield "refusal", "shape1 is 7 in 2x3x7, which is no multiple of 16"
    yield "linux_files", parts("processor: 0\nmodel name: x\nprocessor: 1\nCPU implementer: 0x41\nCPU part: 0xd03",
                               "4:cpu,memory:/job\n0::/job/step", "4096", f"anon {2**63 - 1}\nshmem 8", "150000 100000")


# For each target, the sources whose short strings are the words of its formats.
TARGETS = {
    "sweep": (sweep, ["src/sweep/*.cpp", "ops/*/schema.cpp", "src/tensor/dtype.cpp"]),
    "manifest": (manifest, ["src/backend/manifest/*.cpp", "src/expression/*.cpp"]),
    "settings": (settings, ["src/session/known_failures.cpp", "src/tune/tuning_file.cpp", "src/import/benchdnn*.cpp"]),
    "onnx": (models, ["src/import/*/*.cpp"]),
    "data": (data, ["src/tensor/npy.cpp", "src/import/workload_import.cpp", "src/python/aclbench/operators/def*.py"]),
    "results": (results, ["src/results/*", "src/check/verdict.cpp"]),
    "logs": (logs, ["src/device/*/*_log.cpp", "src/device/cuda/device_code.cpp", "src/device/cuda/compiler_text.cpp",
                    "src/device/opencl/hopper_ptx.cpp"]),
}


def main():
    program, folder = pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(sys.argv[2])
    for target, (seeds, patterns) in TARGETS.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for index, (parser, seed) in enumerate(seeds(program)):
            (folder / target / f"seed{index}").write_bytes(f"{parser}\n".encode() + parts(seed))
        sources = [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]
        words = {word for source in sources for word in re.findall(r'"([^"\\\n]*)"', source) if 1 < len(word) < 24}
        lines = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in [*sorted(words), *NUMBERS])
        (folder / f"{target}.dict").write_text("".join(f'"{line}"\n' for line in lines))


if __name__ == "__main__":
    main()
