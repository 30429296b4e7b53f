"""benchdnn's shape lists as sweeps."""

import random

import pytest
import yaml
from sweeps import counts_of, refusal, write


def imported(aclbench, content):
    outcome = aclbench("import", write(aclbench, content, "shapes"))
    assert outcome.code == 0, outcome.err
    return outcome


@pytest.mark.parametrize("descriptor, keys", [
    ("mb1ic64ih56oc32oh56kh3ph1", "shape: [1, 64, 56, 56], out_channels: 32, kernel: 3, pad: 1"),
    ("ic3ih9oc4kh3", "shape: [2, 3, 9, 9], out_channels: 4, kernel: 3"),
    ("ic3ih9oc4oh9kh5", "shape: [2, 3, 9, 9], out_channels: 4, kernel: 5, pad: 2"),
    ("ic3ih224oc64oh112kh7sh2ph3", "shape: [2, 3, 224, 224], out_channels: 64, kernel: 7, stride: 2, pad: 3"),
    ("ic3ih8oc4oh4kh3sh2", "shape: [2, 3, 8, 8], out_channels: 4, kernel: 3, stride: 2, pad: same"),
    ("ic3ih56oc4oh28kh1sh2", "shape: [2, 3, 56, 56], out_channels: 4, kernel: 1, stride: 2"),
    ("ic3ih9oc4oh5kh3ph0", "shape: [2, 3, 7, 7], out_channels: 4, kernel: 3"),
    ("g4mb3_ic8oc12_ih9kh3dh1_iw7kw1sw2",
     "shape: [3, 8, 9, 7], out_channels: 12, group: 4, kernel: 3x1, dilation: 2x1, stride: 1x2"),
    ("ic3oc4_id1kd1od1sd1pd0dd0_ih9kh3_iw7kw1", "shape: [2, 3, 9, 7], out_channels: 4, kernel: 3x1"),
    ("--attr-post-ops=, \\\n  sum:0.5\nic3ih9\\\noc4kh3", "shape: [2, 3, 9, 9], out_channels: 4, kernel: 3"),
    ("IC3IW9OC4KW3PW1", "shape: [2, 3, 1, 9], out_channels: 4, kernel: 1x3, pad: 0x1"),
])
def test_a_descriptor_is_its_case(aclbench, descriptor, keys):
    sweep = write(aclbench, imported(aclbench, descriptor).out)
    assert counts_of(aclbench, sweep) == counts_of(aclbench, "--case", f"{{op: conv2d, {keys}}}")


@pytest.mark.parametrize("text, cases", [
    ('7x12:12x5 3x7x12:3x12x5:3x7x5_n"twice*2"',
     ["op: matmul, m: 7, n: 5, k: 12", "op: matmul, m: 7, n: 5, k: 12, batch: 3, count: 2"]),
    ("2x4x7x12:2x1x12x5", ["op: matmul, m: 28, n: 5, k: 12, batch: 2"]),
    ("mb3ic6ih5oc7", ["op: matmul, m: 3, n: 7, k: 150, transpose_b: true, constant_b: true"]),
    ("ic9_iw21ow7kw3sw3", ["op: pool2d, mode: max, shape: 2x9x1x21, kernel: 1x3, stride: 1x3"]),
    ("--alg=avg_np,AVG_P ic6ih13oh7kh3sh2ph1",
     ["op: pool2d, mode: avg, shape: 2x6x13x13, kernel: 3, stride: 2, pad: 1, count_include_pad: [false, true]"]),
    ("ic1id4oc2kd3pd1 --pool ic1id4kd2 --deconv ic1ih1oc1kh1",
     ["op: conv3d, shape: 2x1x4x4x4, out_channels: 2, kernel: 3, pad_before: 1, pad_after: 1",
      "op: pool3d, mode: max, shape: 2x1x4x4x4, kernel: 2"]),
])
def test_other_drivers_lists_are_read(aclbench, text, cases):
    sweep = write(aclbench, imported(aclbench, text).out)
    assert counts_of(aclbench, sweep) == counts_of(aclbench, *(f"--case={{{case}}}" for case in cases))


def test_random_descriptors_keep_their_output_size_and_leading_border(aclbench):
    dice = random.Random(0)
    sizes = [(dice.randint(9, 20), dice.randint(3, 12), dice.randint(1, 4), dice.randint(1, 3), dice.randint(0, 1),
              dice.randint(0, 2)) for _ in range(200)]
    text = "\n".join("ic1oc{}ih{}oh{}kh{}sh{}dh{}ph{}".format(index + 1, *size) for index, size in enumerate(sizes))
    for case, (_, outputs, kernel, stride, gap, border) in zip(
            yaml.safe_load(imported(aclbench, text).out)["sweeps"], sizes, strict=True):
        pad = case.get("pad", 0)
        top, bottom = (pad, pad) if isinstance(pad, int) else (pad.get("top", 0), pad.get("bottom", 0))
        assert top == border
        assert (case["shape"][2] + top + bottom - (kernel - 1) * (gap + 1) - 1) // stride + 1 == outputs


def test_names_counts_comments_options_and_included_lists(aclbench):
    write(aclbench, "ic1ih3oc2kh1nplain\n", "more")
    outcome = imported(aclbench, '\ufeff# layers\r\n--reset --dt=f32\r\n'
                                 'ic1ih3oc1kh1_n"res: #1 é*3" ic1ih3oc1kh1 # again'
                                 '\r\n--lnorm 3x4 --conv\r\n--batch=more')
    assert [(case["name"], case.get("count")) for case in yaml.safe_load(outcome.out)["sweeps"]] == [
        ("res: #1 é", 4), ("plain", None)]
    assert all(words in outcome.err for words in ("3 of 4 descriptors became 2 cases", "1 --lnorm", "--dt is not"))


@pytest.mark.parametrize("line, words", [
    ("ic3ih9oc4kx3", "'kx' is no field"), ("ic3ih9kh3", "both ic and oc"), ("ic3ih9oc4", "both ih and kh"),
    ("ic3ih9oc4kh3sh0", "sh needs a number"), ("ic3ih9oc4kh3kh1", "repeated"), ("g2ic3ih9oc4kh3", "does not divide"),
    ("ic3ih99999999999999999999oc4kh3", "ih needs a number"), ('ic3ih9oc4kh3n"x', "never closed"),
    ("7x12:11x5", "can be multiplied"), ("7x12:12y5", "MxK:KxN"), ("7x12", "MxK:KxN"), ("2x3:3x4:2x5", "shape 2x4"),
    ("--pool --alg=mean ic3ih9kh3", "avg_np"), ("--pool ic3ih9oc4kh3", "put --conv before"),
    ("--batch=absent", "no file"), ("--batch=shapes", "include itself")])
def test_a_slip_is_named_with_its_line(aclbench, line, words):
    message = refusal(aclbench, "import", write(aclbench, "ic1ih1oc1kh1\n" + line, "shapes"))
    assert "shapes:2: " in message and words in message, message


def test_a_list_with_no_case_is_refused(aclbench):
    assert "nothing in it" in refusal(aclbench, "import", write(aclbench, "# none\n", "shapes"))
