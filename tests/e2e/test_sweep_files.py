"""Sweeps as people save and mistype them, and the limits on them."""

import itertools
import json
import os
import resource
import subprocess

import pytest
from conftest import PROGRAM
from made_up_runs import usage_of
from sweeps import cases_of, lines_of, refusal, write

CLEAN = """# é
op: conv2d
shape: [1, 4, 8, 8]
out_channels: 4
kernel: 3
layout: nhwc
dtype: [f32, f16]
bias: true
cases:
  - name: café
    pad: same
  - stride: 1x2
"""


@pytest.mark.parametrize("content", [
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.encode("utf-8-sig"),
    CLEAN.encode("utf-16"),
    CLEAN.replace("\n", "\r\n").encode("utf-16"),
    ("\ufeff" + CLEAN).encode("utf-16-be"),
    CLEAN.replace("\n", "\r").encode("utf-16-le"),
    CLEAN.encode("utf-32"),
    CLEAN.replace("\n", "\r", 3).replace("\n", "\r\n", 3),
    CLEAN.replace("same\n", "same # a comment\r"),
    CLEAN.replace("\n", "\r\r\n"),
    CLEAN.replace("cases:", "\ufeff# from a second file\ncases:"),
    CLEAN.encode().replace("# é".encode(), "# é".encode("latin-1")),
    CLEAN.replace("café", '"caf\\\n      \\u00e9"'),
    CLEAN + "defaults:\n  # dtype: f16\nexclude:\n",
    "x-common: &common {kernel: 3}\n" + CLEAN.replace("kernel: 3", "<<: *common"),
    "x-unused: [&spare 5]\n.size: &size 3\n" + CLEAN.replace("kernel: 3", "kernel: *size"),
    "anchors: [&size 3, &types [f32, f16]]\n" + CLEAN.replace(": 3", ": *size").replace("[f32, f16]", "*types"),
    CLEAN.rstrip(),
    CLEAN.replace("\n", " \t\n\n"),
    CLEAN.replace(": ", ":\t"),
    "%YAML 1.2\n---\nversion: 1\n" + CLEAN + "...\n",
    CLEAN.replace("conv2d", "Conv2D").replace("nhwc", "NHWC").replace("same", "SAME_UPPER").replace("1x2", "1X2"),
    CLEAN.replace("f32, f16", "FP32, float16").replace("true", "Yes").replace("kernel: 3", 'kernel: "3"'),
    CLEAN.replace("[1, 4, 8, 8]", "(1, 4, 8, 8)").replace("1x2", "1 × 2"),
    CLEAN.replace("[1, 4, 8, 8]", "1x4x08x8").replace("kernel: 3", "kernel: [3, 3]"),
    CLEAN.replace("[1, 4, 8, 8]", "\n  - 1\n  - 4\n  - 8\n  - 8"),
], ids=itertools.count())
def test_another_spelling_gives_the_same_cases(aclbench, content):
    expected = lines_of(aclbench, write(aclbench, CLEAN), "--details")
    assert len(expected) == 4
    assert lines_of(aclbench, write(aclbench, content, "mes données/un balayage.yaml"), "--details") == expected


@pytest.mark.parametrize("old, new, line, words", [
    ("kernel:", "kernal:", 5, ["'kernal'", "did you mean 'kernel'"]),
    ("kernel:", "Kernel:", 5, ["did you mean 'kernel'"]),
    ("op:", "opp:", 2, ["did you mean 'op'"]),
    ("stride:", "strides:", 12, ["did you mean 'stride'"]),
    ("pad:", "pads:", 11, ["did you mean 'pad'"]),
    ("pad:", "padding:", 11, ["did you mean 'pad'"]),
    ("bias: true", "kernel: 5", 8, ["repeated", "line 5"]),
    ("conv2d", "conv2", 2, ["did you mean 'conv2d'"]),
    ("conv2d", "Convolution", 2, ["did you mean 'conv2d'?"]),
    ("conv2d", "SGEMM", 2, ["did you mean 'matmul'?"]),
    ("conv2d", "MaxPool", 2, ["did you mean 'pool2d'?"]),
    ("conv2d", "LeakyRelu", 2, ["did you mean 'activation' with fn: leaky_relu?"]),
    ("conv2d", "min", 2, ["'binary' with fn: min, or 'reduce' with fn: min"]),
    ("[f32, f16]", "f32, f16", 7, ["go in [brackets]"]),
    ("- stride: 1x2", "- {stride:[1, 2]}", 12, ["a colon and a space"]),
    ("- stride: 1x2", "- stride: 2, pad: 1", 12, ["go in {braces}"]),
    ("nhwc", "nwhc", 6, ["did you mean"]),
    ("f16", "f17", 7, ["dtype", "did you mean"]),
    ("[f32, f16]", "{scr: f16}", 7, ["did you mean 'src'"]),
    ("[f32, f16]", "[]", 7, ["empty list"]),
    ("true", "maybe", 8, ["true or false"]),
    ("  - stride", "\t- stride", 12, ["tab"]),
    ("    pad", "\tpad", 11, ["tab"]),
    ("kernel: 3", "kernel:\u00a03", 5, ["no-break space"]),
    ("kernel: 3", "kernel:", 5, ["no value"]),
    ("kernel: 3", "kernel: 1.5", 5, ["whole number"]),
    ("kernel: 3", "kernel: 1/2", 5, ["whole number"]),
    ("kernel: 3", "kernel: 1-3", 5, ["1..4"]),
    ("kernel: 3", "kernel: 0", 5, ["at least 1"]),
    ("kernel: 3", "kernel: 3..1", 5, ["write 1..3"]),
    ("kernel: 3", "kernel: {h: 3}", 5, ["both h and w"]),
    ("kernel: 3", "kernel: !!int 3", 5, ["tag"]),
    ("kernel: 3\n", "", 9, ["needs the key 'kernel'"]),
    ("same", "[1, 1, 2, 2]", 11, ["{top: 1, left: 1, bottom: 2, right: 2}"]),
    ("same", "[1, 1, 1, 1]", 11, ["{top: 1, left: 1, bottom: 1, right: 1}"]),
    ("8, 8]", "8, -8]", 3, ["at least 0"]),
    ("8, 8]", "8, 99999999999999999999]", 3, ["too large"]),
    ("8, 8]", "4294967296, 4294967296]", 3, ["overflows"]),
    ("8, 8]", "8, [8, 9]]", 3, ["only ranges sweep"]),
    ("8, 8]", "8, 8, 1, 1, 1]", 3, ["ranks are 0 to 6"]),
    ("8, 8]", "8, 8", 4, ["']'"]),
    ("[1, 4, 8, 8]", "[1 4 8 8]", 3, ["whole number"]),
    ("bias: true", "count: [1, 2]", 8, ["does not sweep"]),
    ("bias: true", "version: 2", 8, ["version 1"]),
    ("bias: true", "padding: {wieghts: {left: 1}}", 8, ["did you mean 'weights'"]),
    ("bias: true", "padding: {left: 1, src: {left: 1}}", 8, ["both sides and tensors"]),
    ("bias: true", "padding: {left:1}", 8, ["a colon and a space"]),
    ("bias: true", "fill: {dst: {constant: 1}}", 8, ["expect"]),
    ("bias: true", "fill: {src: {range: [1, 0]}}", 8, ["lowest"]),
    ("bias: true", "tolerance: {abs: -1}", 8, ["at least 0"]),
    ("bias: true", "data: {src: absent.npy}", 8, ["absent.npy"]),
    ("bias: true", "exclude: [{layuot: nchw}]", 8, ["did you mean 'layout'"]),
    ("- stride: 1x2", "- {stride:2}", 12, ["a colon and a space"]),
    ("café", '"café', 10, ["never closed"]),
    ("café", "'café", 10, ["never closed"]),
    ("café", "&name 'café''", 10, ["never closed"]),
    ("café", '"café\\"', 10, ["never closed"]),
    ("1x2\n", '"1x2', 12, ["never closed"]),
    ("café\n    pad: same\n", '"café\n---\n', 10, ["never closed"]),
    ("café\n    pad: same", "'café\n    pad: same # the users'", 10, ["not closed before line 11"]),
    ("café\n    pad: same", '"café\n  - name: "other"', 10, ["not closed before line 11"]),
    ("- stride: 1x2", '- {name: "a}\n  - {name: b"}', 12, ["not closed before line 13"]),
    ("café", '"\\ud83d"', 10, ["surrogate pair"]),
    ("café", '"C:\\work"', 10, ["write it twice"]),
    ("[f32, f16]", "\n  - f32\n    - f16", 9, ["joins the two items"]),
    ("bias: true", "% bias: true", 8, ["'%'"]),
    ("bias: true", "# a\u2028bias: true", 8, ["U+2028"]),
    ("bias: true", "# a\u0085bias: true", 8, ["U+0085"]),
    ("bias: true", "# a\fbias: true", 8, ["U+000C"]),
    ("cases:", "\x04cases:", 9, ["U+0004"]),
    ("cases:", "\0cases:", 9, ["not text"]),
    ("bias: true", "x-bias: true", 8, ["no key 'x-bias'"]),
    ("bias: true", "common: &unused {bias: true}", 8, ["no key 'common'"]),
    ("bias: true", "bais: &b true\ntime: *b", 8, ["did you mean 'bias'"]),
    ("# é", "// a comment", 1, ["starts with '#'"]),
    ("# é", "```yaml", 1, ["Markdown fence"]),
    (CLEAN, "", 1, ["empty"]),
    (CLEAN, "# only a comment\n", 1, ["empty"]),
    (CLEAN, "sweeps: []\n", 1, ["empty"]),
    (CLEAN, "- 3\n", 1, ["mapping"]),
], ids=lambda value: value[:20] if isinstance(value, str) else "")
def test_a_slip_is_named_with_its_line(aclbench, old, new, line, words):
    message = refusal(aclbench, "list", write(aclbench, CLEAN.replace(old, new)))
    assert all(word in message for word in [f"sweep.yaml:{line}: ", *words]), message


@pytest.mark.parametrize("written, name", [
    (json.dumps("a \U0001f600 é/"), "a \U0001f600 é/"),
    ('"\\uD83D\\uDE00\\_"', "\U0001f600\u00a0"),
    (json.dumps("\\ud83d\\ude00"), "\\ud83d\\ude00"),
    ("'\\ud83d\\ude00'", "\\ud83d\\ude00"),
    ('"two\nlines"', "two lines"),
    ('"a\n\t\t\tnote: b"', "a note: b"),
    ('"a\u2028b"', "a\u2028b"),
])
def test_a_quoted_name_is_read_as_written(aclbench, written, name):
    text = '{\n\t"op": "softmax",\n\t"shape": [2],\n\t"name": ' + written + "\n}"
    folder = aclbench.check(write(aclbench, text, "sweep.json"), "--backend", "cpu").folder
    assert json.loads((folder / "results.jsonl").read_bytes().splitlines()[1])["name"] == name


def test_known_failures_and_tunings_with_an_open_quote_are_refused(aclbench):
    case = ["run", "--backend", "cpu", "--case", "{op: softmax, shape: [2]}"]
    known = write(aclbench, "- match: {op: softmax}\n  why: 'rare\n  backend: other\n", "known.yaml")
    assert "known.yaml:2: the quote" in refusal(aclbench, *case, "--known-failures", known)
    tuning = write(aclbench, 'version: 1\ndevices:\n  - kernels:\n    driver: a\n    device: "b\n  - {}\n', "t.yaml")
    assert "t.yaml:5: the quote" in refusal(aclbench, *case, "--tuning", tuning)


def test_a_manifest_may_hold_anchors_and_may_not_leave_a_quote_open(aclbench):
    write(aclbench, "kernel void copy(global uint* src, global uint* dst) { *dst = *src; }", "k.cl")
    manifest = "x-one: &one [1]\nop: permute\nsource: k.cl\nentry: copy\nargs: [src, dst]\nglobal: *one\nname: k\n"
    command = ["--backend", "k.yaml", "--case", "{op: permute, shape: [1], perm: [0]}"]
    write(aclbench, manifest, "k.yaml")
    assert aclbench.check(*command).statuses == {"pass"}
    write(aclbench, manifest.replace("name: k", 'name: "k\naccepts: {dtype: f16}'), "k.yaml")
    assert "k.yaml:7: the quote" in refusal(aclbench, "run", *command)


def test_a_known_failures_reason_may_have_capitals(aclbench):
    known = write(aclbench, "- {match: {op: softmax}, reason: Error}", "known.yaml")
    case = "{op: softmax, shape: [2], axis: 5, expect_status: unsupported}"
    assert aclbench.check("--backend", "cpu", "--case", case, "--known-failures", known).statuses == {"known_failure"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_list_of_descriptors_with_mixed_line_ends_is_read_whole(aclbench, encoding):
    text = "ic1ih8oc1kh3 # one\ric2ih8oc1kh3 # two\r\nic3ih8oc1kh3\n"
    imported = aclbench("import", write(aclbench, text.encode(encoding), "shapes"))
    assert len(lines_of(aclbench, write(aclbench, imported.out))) == 3


@pytest.mark.parametrize("expression, sizes", [
    ("(.*)*conv", []), ("(.*)*(.*)*22", [22]), ("^(?!(.*)*23)", [22]), (r"(\d)\1", [22]), ("(|){40}23", [23])])
def test_a_filter_takes_no_exponential_time(aclbench, expression, sizes):
    cases = cases_of(aclbench, "--case", "{op: softmax, shape: [22..23]}", "--filter", expression)
    assert [case["shape"][0] for case in cases] == sizes


def test_a_filter_that_needs_exponential_time_is_refused(aclbench):
    assert "too many steps" in refusal(aclbench, "list", write(aclbench, CLEAN), "--filter", r"(.*)*\1matmul")


@pytest.mark.parametrize("expression", ["t{4294967297}", "t{1,4294967297}", r"(t)\4294967297"])
def test_a_number_in_a_filter_does_not_wrap_around(aclbench, expression):
    assert "too large" in refusal(aclbench, "list", write(aclbench, CLEAN), "--filter", expression)


def test_a_filter_finds_a_long_number(aclbench):
    case = "{op: softmax, shape: [2], name: '{4294967297'}"
    assert len(lines_of(aclbench, "--case", case, "--filter", r"\{{1}4294967297|\{4294967297")) == 1


@pytest.mark.parametrize("separator", "\x85\u2028\u2029")
def test_a_comment_that_aclbench_prints_has_no_line_separator(aclbench, separator):
    imported = aclbench("import", write(aclbench, f'--a{separator}b ic1ih8oc1kh3n"c{separator}d"', "shapes"))
    [line] = lines_of(aclbench, "--details", write(aclbench, imported.out))
    assert len(lines_of(aclbench, "--case", line)) == 1


def test_a_filter_searches_a_very_long_name(aclbench):
    sweep = write(aclbench, "{op: softmax, shape: [2], name: " + "a" * 200_000 + "z}")
    assert len(lines_of(aclbench, sweep, "--filter", "a.*z")) == 1


def test_a_name_in_another_encoding_is_refused(aclbench):
    assert "UTF-8" in refusal(aclbench, "list", write(aclbench, CLEAN.encode("latin-1")))


@pytest.mark.parametrize("arguments, word", [
    ([], "--case"), (["absent.yaml"], "absent.yaml"), (["."], "directory"),
    (["sweep.yaml", "--shard", "0/2"], "I/N"), (["sweep.yaml", "--shard", "3/2"], "I/N"),
    (["sweep.yaml", "--filter", "["], "regular expression"), (["sweep.yaml", "--set", "dtype"], "KEY=YAML"),
    (["sweep.yaml", "--set", "dtpye=f16"], "did you mean 'dtype'")])
def test_a_bad_selection_is_refused(aclbench, arguments, word):
    write(aclbench, CLEAN)
    assert word in refusal(aclbench, "list", *arguments)


def test_a_filter_that_keeps_nothing_says_so(aclbench):
    outcome = aclbench.check(write(aclbench, CLEAN), "--backend", "cpu", "--filter", "matmul")
    assert outcome.code == 3 and "--filter: note: this matches no case" in outcome.err


def test_a_shape_in_memory_order_is_told_its_order(aclbench):
    [line] = lines_of(aclbench, "--details", "--case",
                      "{op: conv2d, shape: [1, 28, 28, 3], out_channels: 8, kernel: 5, layout: nhwc}")
    assert "N, C, H, W in any layout" in line


def test_a_late_slip_stops_the_run_before_its_first_case(aclbench):
    outcome = aclbench.check(write(aclbench, CLEAN + "---\n{op: matmul, m: 1, n: 1}"), "--backend", "cpu")
    assert outcome.code == 2 and "sweep.yaml:14: " in outcome.err and not outcome.folder.exists()


def doubling_aliases(first, form):
    return f"a0: &a0 {first}\n" + "".join(f"a{n}: &a{n} {form.replace('@', f'*a{n - 1}')}\n" for n in range(1, 60))


def every_perm_of_many_shapes(count, other_axes):
    return "{op: permute, perm: all, shape: [" + ",".join(f"{n + 1}{other_axes}" for n in range(count)) + "]}"


def tiny_cases(count):
    return f"{{op: permute, shape: [1..10, 1..10], perm: [1, 0], padding: {{offset: 1..{count // 100}}}}}"


PAST_A_LIMIT = {
    "comma": (lambda: ",", "stray"),
    "brackets": (lambda: "[" * 100_000, "nested"),
    "closed brackets": (lambda: "[" * 100 + "]" * 100, "nested"),
    "dashes": (lambda: "- " * 100_000, "nested"),
    "cyclic alias": (lambda: "op: softmax\nshape: &a [*a]", "its own anchor"),
    "exponential aliases": (lambda: doubling_aliases("[1, 1]", "[@, @]"), "aliases expand"),
    "exponential merges": (lambda: doubling_aliases("{k: 1}", "{<<: @, l: @, r: @}"), "aliases expand"),
    "10^17 cases": (lambda: "{op: matmul, m: 1..1000000, n: 1..1000000, k: 1..100000}", "10 million"),
    "10^54 cases": (lambda: "{op: matmul, m: &a 1..1000000000000000000, n: *a, k: *a}", "10 million"),
    "one case too many": (lambda: "{op: softmax, cases: [{shape: 1..10000000}, {shape: 1x1}]}", "10 million"),
    "edge and all": (lambda: "{op: permute, shape: 1..2000x2x2x2x2x2, perm: all, padding: edge}", "10 million"),
    "edge that grows": (lambda: "{op: softmax, shape: [[1], [2, 1..1500000]], padding: edge}", "10 million"),
    "all of many shapes": (lambda: every_perm_of_many_shapes(20_000, "x1" * 5), "10 million"),
    "file size": (lambda: "#" * (17 << 20), "16 MiB"),
    "values": (lambda: "[" + "[[[[[[[[]]]]]]]]," * 900_000 + "]", "1.5 million"),
    "ranges with repeats": (lambda: "{op: matmul, n: 1, k: 1, m: [" + "[1..9999, 1], " * 2000 + "]}", "10 million"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_needs_little_memory(aclbench, name):
    content, word = PAST_A_LIMIT[name]
    with subprocess.Popen([PROGRAM, "list", write(aclbench, content())], cwd=aclbench.folder, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (60, 60))
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2 and word in message, message
    assert usage.ru_maxrss < 1 << 20


def test_a_case_that_waits_its_turn_takes_little_more_memory_than_its_id():
    few, many = (usage_of("list", "--case", tiny_cases(count))[1] for count in (1000, 101_000))
    assert (many - few) / 100_000 < 64


def test_a_case_that_has_run_takes_far_less_memory_than_its_record(tmp_path):
    few, many = (usage_of("run", "--no-time", "--backend", "cpu", "--threads", "1", "--case", tiny_cases(count),
                          "--out", tmp_path / str(count))[1] for count in (1000, 11_000))
    assert (many - few) / 10_000 < 600


def test_a_case_too_big_for_the_host_is_skipped_and_one_that_overflows_is_invalid(aclbench):
    outcome = aclbench.check("--backend", "cpu", "--case", """{op: permute, perm: [1, 0], cases: [
        {shape: [10000000, 10000000]}, {shape: [2, 2], padding: {right: 4000000000000000000}}, {shape: [2, 2]}]}""")
    assert [case["status"] for case in outcome.cases] == ["skipped", "invalid", "pass"]
    assert "iB" in outcome.cases[0]["detail"] and "overflows" in outcome.cases[1]["detail"]
