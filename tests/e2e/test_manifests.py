"""Manifests: what each key does, and what is said of each mistake."""

import random
import shutil

import pytest
import yaml
from conftest import ROOT

# One kernel serves most tests, so that it is compiled once.
COPY = "kernel void copy(global const uint* src, global uint* dst) { dst[get_global_id(0)] = src[get_global_id(0)]; }\n"
MANIFEST = "op: permute\nsource: copy.cl\nentry: copy\nargs: [src, dst]\nglobal: [src_count]\n"
VECTOR = "{op: permute, shape: [4], perm: [0]}"


@pytest.fixture
def check(aclbench, tmp_path):
    def run(manifest, case=VECTOR, *options, source=COPY, env=None):
        (tmp_path / "copy.cl").write_text(source)
        (tmp_path / "k.yaml").write_bytes(manifest if isinstance(manifest, bytes) else manifest.encode())
        return aclbench.check("--backend", "k.yaml", "--case", case, *options, env=env)
    return run


def test_a_manifest_of_version_1_still_works_from_a_folder_with_a_space_and_an_accent(aclbench, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "manifest-1", tmp_path / "noyaux \u00e0 moi")
    outcome = aclbench.check("--strict", "--backend", folder / "every-key.yaml", "--case",
                             "{op: matmul, m: 3, n: 9, k: 5, bias: [false, true], constant_b: [false, true],"
                             " padding: [none, random], padding_applied: [before_configure, after_configure]}")
    assert outcome.code == 0, outcome.out + outcome.err
    assert {case["backend"] for case in outcome.cases} == {"every-key"}
    assert outcome.cases[0]["tensors"]["dst"]["strides"] == [30, 10, 1]
    assert outcome.cases[0]["liberties"] == {"overread_bytes": 16, "padding_write": True, "error_factor": 2}


def test_the_outside_example_works_as_it_stands(aclbench, shared):
    outcome = aclbench.check("--strict", "--backend", shared / "example-kernel" / "transpose.yaml", "--case",
                             "{op: permute, shape: [9, 17], perm: [1, 0], padding: edge}")
    assert outcome.code == 0


def with_line(line):
    """The manifest with this as its sixth line, which replaces any earlier one of that key."""
    key = line.split(":")[0] + ":"
    return "".join("#\n" if old.startswith(key) else old for old in MANIFEST.splitlines(True)) + line + "\n"


@pytest.mark.parametrize("line, message", [
    ("gobal: [1]", "did you mean 'global'?"),
    ("\tlocal: [1]", "tab"),
    ("allow: {padding_write: true, padding_write: false}", "is repeated"),
    ("accepts: {shape: [1.5]}", "whole number"),
    ("accepts: {shape: [99999999999999999999]}", "too large"),
    ("accepts: {dtype: f32, f16}", "has no key 'f16'"),
    ("kernel: copy", "goes under 'entry'"),
    ("op: transpose", "did you mean 'permute'?"),
    ("version: 2", "reads manifests of version 1"),
    ("op: permut", "did you mean 'permute'?"),
    ("source: absent.cl", "absent.cl: cannot read it"),
    ("source: cpoy.cl", "did you mean 'copy.cl'?"),
    ("source: .\\copy.cl", "did you mean './copy.cl'?"),
    ("op: MUL_MAT", "did you mean 'matmul'?"),
    ("global: [ne00]", "ne0 is T_shape[-1]"),
    ("global: 4 * sizeof(float)", "there is no sizeof"),
    ("accepts: {layout: nchw}", "accepts has no key 'layout'"),
    ("accepts: {dtype: f33}", "did you mean 'f32'?"),
    ("accepts: {dtype: []}", "no case would be accepted"),
    ("accepts: {padding: auto}", "under 'require'"),
    ("require: [src_rnak == 2]", "did you mean 'src_rank'?"),
    ("require: [src_rank = 2]", "equality is =="),
    ("require: [src_rank == 2 and perm0 == 1]", "write && and ||"),
    ("require: [dtype == f32]", "dtype == 'f32'"),
    ("require: [dtype == 'f33']", "did you mean 'f32'?"),
    ("require: [dtype == 1]", "compares only with a word"),
    ("require: [dtype == \u2018f32\u2019]", "not ASCII"),
    ("require: [src_shape > 1]", "needs an axis"),
    ("require: !in_place", "needs YAML quotes"),
    ("require: ! in_place", "needs YAML quotes"),
    ("require: [! in_place]", "needs YAML quotes"),
    ("global: [src_rank > 1 ? 1 : 2]", "needs YAML quotes"),
    ("global: src_rank > 1 ? 1 : 2", "needs YAML quotes"),
    ("global: [src_shape[0]]", "needs YAML quotes"),
    ("global: src_count, 1", "go in [brackets]"),
    ("global: [src_count * 0.5]", "put it in int(...)"),
    ("global: [1, 1, 1, 1]", "one to three"),
    ("global: ['ceildiv(1, 2)']", "did you mean 'ceil_div'?"),
    ("global: ['min(1)']", "two or more arguments"),
    ("global: [99999999999999999999]", "out of range"),
    ("global: [1 +]", "it ends where"),
    ("global: '" + "(" * 99 + "1" + ")" * 99 + "'", "nested more than"),
    ("local: [1, 1]", "local has 2 sizes, but global has 1"),
    ("args: [src, dts]", "did you mean 'dst'?"),
    ("args: [src, dst, src_offset]", "{int: src_offset}"),
    ("args: [src, dst, workspace]", "no key 'workspace'"),
    ("args: [src, dst, {int4: [1, 2]}]", "int4 takes 4 values"),
    ("args: [src, dst, {flaot: 1}]", "did you mean 'float'?"),
    ("args: [src, dst, {int: 1, uint: 2}]", "its own '-'"),
    ("args: [src, dst, {image: src, width: 1}]", "needs its height"),
    ("defines: {T: float}", "{text: float}"),
    ("defines: {T: {text: '${src_ctype'}}", "never closed"),
    ("defines: [A=1]", "defines is a mapping"),
    ("tune: {TILE: [big]}", "whole number"),
    ("tune: {TILE: 1..99999999999}", "1 to 4096 values"),
    ("padding: {src: {rigth: 1}}", "did you mean 'right'?"),
    ("allow: {error_factor: 0.5}", "at least 1"),
    ("allow: {accumulator: u8}", "f32, f16"),
    ("entry: cpy", "did you mean 'copy'?"),
    ("args: [src]", "takes 2 arguments, but is given 1"),
    ("args: [src, {int: 0}]", "takes a buffer, but is given a value"),
], ids=lambda text: text[:40])
def test_a_mistake_is_reported_with_its_line(check, line, message):
    outcome = check(with_line(line))
    assert outcome.code == 2
    assert "k.yaml:6: " in outcome.err and message in outcome.err


@pytest.mark.parametrize("manifest, message", [
    ("", "is empty"),
    (VECTOR, "this is a sweep"),
    (MANIFEST.replace("entry: copy\n", ""), "the key 'entry' is missing"),
    (MANIFEST + "---\n" + MANIFEST, "one document"),
    (MANIFEST + "launches: [{entry: copy}]", "each launch gives its own 'entry'"),
], ids=["empty", "sweep", "missing", "two", "both"])
def test_a_wrong_kind_of_file_is_named(check, manifest, message):
    outcome = check(manifest)
    assert outcome.code == 2 and message in outcome.err


def test_an_argument_may_have_the_type_that_host_code_gives_it(check):
    source = COPY.replace("* dst", "* dst, ulong a, long b, uint c, ushort d").replace(
        "{ dst", "{ if (a == 1ul << 40 && b == -2 && c == 3000000000u && d == 4) dst")
    line = "args: [src, dst, size_t: 1099511627776, int64_t: -2, unsigned int: 3000000000, cl_ushort: 4]"
    assert check(with_line(line), source=source).statuses == {"pass"}


def test_a_misspelt_manifest_is_named(aclbench, tmp_path):
    (tmp_path / "kernel.yaml").write_text(MANIFEST)
    assert "did you mean 'kernel.yaml'?" in aclbench("hunt", "--backend", "kernel.yml").err
    assert "did you mean" not in aclbench("hunt", "--backend", "absent/kernel.yml").err


def test_an_integer_for_a_float_parameter_is_a_mistake_and_no_mismatch(check):
    outcome = check(with_line("args: [src, dst, {int: 1}]"), source=COPY.replace("* dst", "* dst, float scale"))
    assert outcome.code == 2 and "k.yaml:6: " in outcome.err and "'float scale'" in outcome.err


@pytest.mark.parametrize("saved", [
    ("\ufeff" + MANIFEST.replace("\n", "  \r\n")).encode(),
    MANIFEST.replace("permute", "Permute").replace("[src_count]", "ceil_div(src_count, 1)\nlocal:").encode("utf-16"),
], ids=["windows", "utf-16"])
def test_files_as_editors_save_them(check, saved):
    assert check(saved, source="\ufeff" + COPY.replace("\n", "\r\n")).statuses == {"pass"}


def test_a_compiler_log_is_shown_once_with_the_source_line(check):
    outcome = check(MANIFEST, "{op: permute, shape: [1..5], perm: [0]}", source="// C++\nR\"(\nkernel oops\n)\"\n")
    assert outcome.code == 1 and {case["reason"] for case in outcome.cases} == {"error"}
    assert outcome.err.count("does not build with options") == 1 and "copy.cl:3" in outcome.err


@pytest.mark.parametrize("line, detail", [
    ("require: [src_rank == 1, src_count % 8 == 0]", "requires src_count % 8 == 0"),
    ("accepts: {dtype: [f16, u8]}", "accepts only dtype: [f16, u8]"),
    ("args: [src, dst, {char: 32 * src_count}]", "32 * src_count is 128, which does not fit the type char"),
    ("args: [src, dst, {ulong: -1}]", "does not fit"),
    ("args: [src, dst, {half: 70000}]", "does not fit"),
    ("global: [1 / src_offset]", "divides by zero"),
    ("workspace: 1 << 62 << 1", "overflows"),
    ("local: [1 << 20]", "the device allows"),
])
def test_a_case_that_cannot_be_planned_is_unsupported(check, line, detail):
    case, = check(with_line(line)).cases
    assert case["status"] == "unsupported" and detail in case["detail"]


def holds(check, op, rules, case):
    """The first of the rules that fails, if one does. The kernel is never reached."""
    manifest = {"op": op, "source": "copy.cl", "entry": "copy", "args": [], "global": 1, "require": [*rules, "0"]}
    outcome = check(yaml.safe_dump(manifest), case)
    assert outcome.code == 3, outcome.err
    return outcome.cases[0]["detail"]


def test_variables(check):
    rules = """src_rank == 4; src_shape1 == 3 && src_shape4 == 1; src_count == 210; src_itemsize == 1
        src_stride0 == 175 && src_stride1 == 1 && src_stride2 == 35 && src_stride3 == 5 && src_stride5 == 0
        src_offset == 2; src_span == 350; !src_dense && dst_dense; src_ctype == 'uchar'; src_padding_left == 2
        src_shape[-1] == 7 && src_shape[-5] == 1 && src_stride[src_rank - 2] == 35
        src_scale == 0.5 && src_zero_point == 3; int(1 / src_scale * 3) == 6; dtype == 'QUInt8'
        requant_multiplier == 1 << 30 && requant_shift == 1
        bias_rank + bias_shape0 + bias_stride0 + bias_offset + bias_count + bias_span + bias_itemsize + bias_scale == 0
        kernel_h == 1 && kernel_w == 3; pad_left == 1 && pad_top == 0; !has_bias; group == 1; batch == 2
        layout == 'nhwc' && 'nchw' != layout; activation == "none"; 010 == 10 && 0x10 == 16 && 4u == 4
        -7 / 2 == -3 && -7 % 2 == -1; ceil_div(7, 2) == 4 && ceil_div(-7, 2) == -3; round_up(5, 4) == 8
        min(3, 1, 2) == 1 && max(1, 2.5) == 2.5; int(-7 / 2) == -3 && round(5 / 2) == 3; 1 || 1 / 0; !(0 && 1 / 0)"""
    case = ("{op: conv2d, shape: [2, 3, 5, 7], out_channels: 4, kernel: 1x3, pad: same, layout: nhwc, dtype: qasymm8,"
            " padding: {src: {left: 2}}, quant: {src: {scale: 0.5, zero_point: 3}, weights: {scale: 0.5},"
            " dst: {scale: 1}}}")
    assert holds(check, "conv2d", rules.replace("\n", ";").split(";"), case) == "requires 0"


def test_random_expressions_agree_with_the_c_preprocessor(check):
    dice = random.Random(1)

    def expression(depth):
        if depth == 0:
            return dice.choice(["", "", "-", "!", "~"]) + str(dice.randint(1, 9))
        symbol = dice.choice("+ - * / % < <= > >= == != && || & | ^ ? ()".split())
        if symbol in "/%":
            return f"{expression(depth - 1)} {symbol} {dice.randint(1, 9)}"
        if symbol == "?":
            return f"{expression(depth - 1)} ? {expression(depth - 1)} : {expression(depth - 1)}"
        return f"({expression(depth - 1)})" if symbol == "()" else \
            f"{expression(depth - 1)} {symbol} {expression(depth - 1)}"

    texts = [expression(3) for _ in range(300)]
    manifest = {**yaml.safe_load(MANIFEST), "defines": {f"E{index}": text for index, text in enumerate(texts)}}
    source = "".join(f"#if E{index} != ({text})\n#error {text}\n#endif\n" for index, text in enumerate(texts)) + COPY
    outcome = check(yaml.safe_dump(manifest), source=source)
    assert outcome.statuses == {"pass"}, outcome.err


CONV = "op: conv2d, shape: [1, 2, 8, 8], out_channels: 2, kernel: 3"
POOL = "op: pool2d, shape: [1, 1, 2, 3], kernel: 1x2"


@pytest.mark.parametrize("accepts, claimed, others", [
    ("kernel: [3, 1x5]", [f"{CONV}", f"{CONV[:-1]}1x5"], [f"{CONV[:-1]}5x1", f"{CONV[:-1]}3x1"]),
    ("stride: {h: 1..2}", [f"{CONV}, stride: 2x3"], [f"{CONV}, stride: 3x2"]),
    ("pad: same, dtype: qasymm8", [f"{CONV}, pad: 1, dtype: qasymm8"], [f"{CONV}, dtype: qasymm8", f"{CONV}, pad: 1"]),
    ("group: depthwise, bias: no, layout: NHWC", [f"{CONV}, group: 2, layout: nhwc"],
     [f"{CONV}, layout: nhwc", f"{CONV}, group: 2", f"{CONV}, group: 2, layout: nhwc, bias: true"]),
    ("padding: none", [CONV], [f"{CONV}, padding: {{dst: {{right: 1}}}}"]),
    ("perm: [[1, 0], [0, 2, 1]], shape: [2x1..4, [1, 2, 3]]", ["op: permute, shape: [2, 3], perm: [1, 0]"],
     ["op: permute, shape: [2, 3], perm: [0, 1]", "op: permute, shape: [2, 5], perm: [1, 0]"]),
    ("axis: -1", ["op: softmax, shape: [2, 3], axis: 1"],
     ["op: softmax, shape: [2, 3], axis: 0", "op: softmax, shape: [2, 3], in_place: true"]),
    ("in_place: true, alpha: 0.1", ["op: activation, fn: leaky_relu, shape: [2], alpha: 0.1, in_place: true"],
     ["op: activation, fn: leaky_relu, shape: [2], alpha: 0.1",
      "op: activation, fn: relu, shape: [2], in_place: true"]),
    ("axes: [-1]", ["op: reduce, fn: sum, shape: [2, 3], axes: [1]"], ["op: reduce, fn: sum, shape: [2, 3]"]),
    ("mode: Average, layout: channels_last, kernel: 1 \u00d7 2", [f"{POOL}, mode: avg, layout: nhwc"],
     [f"{POOL}, mode: max, layout: nhwc", f"{POOL}, mode: avg"]),
    ("kernel: global", ["op: pool2d, mode: avg, shape: [1, 1, 2, 3], kernel: 2x3"],
     ["op: pool2d, mode: avg, shape: [1, 1, 2, 3], kernel: 2"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_accepts_takes_case_keys_as_sweeps_spell_them(check, accepts, claimed, others):
    op = claimed[0].split(",")[0]
    manifest = f"{op}\nsource: copy.cl\nentry: copy\nargs: []\nglobal: 1\nrequire: 0\naccepts: {{{accepts}}}"
    outcome = check(manifest, "{sweeps: [{" + "}, {".join(claimed + others) + "}]}")
    assert [case["detail"].split()[0] for case in outcome.cases] == \
        ["requires"] * len(claimed) + ["accepts"] * len(others)


def test_a_kernel_may_refuse_padding_that_comes_after_configure(check):
    outcome = check(with_line("accepts: {padding_applied: before_configure}"),
                    "{op: permute, shape: [4], perm: [0], padding: {right: 1},"
                    " padding_applied: [before_configure, after_configure]}")
    assert [case["status"] for case in outcome.cases] == ["pass", "unsupported"]


def test_every_type_of_value_arrives_intact(check, intel_opencl):
    values = {"char": -128, "uchar": 255, "short": -32768, "ushort": 65535, "int": -2**31, "uint": 2**32 - 1,
              "long": -2**63 + 1, "ulong": 2**63 - 1, "half": 0.25, "float": -1.5, "double": 0.1}
    manifest = {**yaml.safe_load(MANIFEST), "args": ["src", "dst", *({kind: value} for kind, value in values.items()),
                                                     {"char16": list(range(16))}, {"half3": ["1 / 2", 2, 3]}]}
    parameters = "".join(f", {kind} a_{kind}" for kind in [*values, "char16", "half3"])
    tests = " && ".join(f"a_{kind} == {value}" for kind, value in values.items())
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + COPY.replace("* dst", "* dst" + parameters).replace(
        "{ ", f"{{ if ({tests} && a_char16.sf == 15 && a_half3.x == 0.5 && a_half3.z == 3) ")
    outcome = check(yaml.safe_dump(manifest), source=source, env=intel_opencl)
    assert outcome.statuses == {"pass"}, outcome.out + outcome.err


@pytest.mark.parametrize("skipped, place", [
    ("i >= 16", "the column tail (column 16 to 19 of 20)"),
    ("i > 0", "every column but the first"),
    ("i % 4 == 3", ""),
])
def test_only_errors_near_the_end_are_said_to_lie_in_a_tail(check, skipped, place):
    source = COPY.replace("{ dst", f"{{ size_t i = get_global_id(0); if (!({skipped})) dst")
    [case] = check(MANIFEST, "{op: permute, shape: [20], perm: [0]}", source=source).cases
    assert case["reason"] == "unwritten" and case["detail"].partition("they all lie in ")[2] == place
