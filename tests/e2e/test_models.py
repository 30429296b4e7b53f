"""`aclbench model`: placing nodes, blaming the right one, timing, and gates."""

import os
import shlex
import subprocess

import numpy
import pytest
from browser import CHROMIUM, Browser
from conftest import ROOT
from onnx_builder import Builder, needs_reader, numpy_helper
from steered import compile_library

pytestmark = needs_reader
QUICKLY = ("--threads", 1, "--max-time", "10ms")


class Perceptron:
    """Three products, of the depths 5, 6 and 7, with other nodes between them."""

    def __init__(self, aclbench):
        self.aclbench = aclbench
        builder = Builder()
        flowing = builder.input(4, 5)
        self.input_name, = builder.inputs
        self.input = self.answer = builder.inputs[self.input_name]
        self.products = []
        for depth in (5, 6, 7):
            weights = builder.normal(depth, depth + 1)
            flowing = flowing @ weights
            self.products.append(flowing.name)
            flowing = flowing.Tanh()
            self.answer = numpy.tanh(self.answer @ weights)
        self.output_name = flowing.name
        self.bytes = builder.model([flowing]).SerializeToString()
        (aclbench.folder / "net.onnx").write_bytes(self.bytes)
        numpy.save(aclbench.folder / "x.npy", self.input)

    def timed(self, *options, env=None):
        return self.aclbench.into_new_folder("model", "net.onnx", "--input", f"{self.input_name}=x.npy", *QUICKLY,
                                             *options, env=env)

    def check(self, *options, env=None):
        return self.timed("--no-time", *options, env=env)

    def plugin(self, fault="none", at=0):
        return compile_library(self.aclbench.folder / f"lib{fault}.so", f"-I{ROOT / 'src' / 'include'}",
                               ROOT / "tests" / "fixtures" / "model_matmul.c", f"-DFAULT={fault}", f"-DAT_K={at}")

    def with_plugin(self, fault="none", at=0):
        return "--backend", self.plugin(fault, at), "--fallback", "cpu"

    def saved(self):
        return numpy.load(self.aclbench.folder / "saved" / "0.npy")


@pytest.fixture
def net(aclbench):
    return Perceptron(aclbench)


def wholes(run):
    return [line for line in run.lines if line["type"] == "model"]


def blamed(run):
    return [(case["name"], case["status"]) for case in run.cases if case["status"] != "pass"]


def test_each_backend_gets_a_column_with_every_layer_timed(net):
    run = net.timed("--backend", "cpu", "--backend", "opencl", "--save-outputs", "saved")
    assert run.code == 0, run.out
    numpy.testing.assert_allclose(net.saved(), net.answer, atol=1e-5)
    on_cpu, on_device = wholes(run)
    assert (on_cpu["placement"], on_device["placement"]) == ({"cpu": 6}, {"opencl": 6})
    assert all(line["time"]["median_ns"] > 0 for line in run.cases + wholes(run))
    # Tensors stay on the device between nodes.
    assert on_cpu["transfers"] == []
    assert [transfer["tensor"] for transfer in on_device["transfers"]] == [net.input_name, net.output_name]
    assert on_cpu["buffer_bytes"] == on_cpu["live_bytes"] == 2 * 4 * 8 * 4
    assert all(title in run.out for title in ("Layers of net.onnx", "Totals by operator", "Transfers", "OK: 12 passed"))
    assert net.aclbench("report", run.folder, "--check").code == 0


@pytest.mark.parametrize("fault, status", [("wrong", "fail"), ("crashes", "crash"), ("hangs", "timeout")])
def test_only_the_faulty_node_is_blamed_and_its_line_reruns_it(net, fault, status):
    run = net.timed(*net.with_plugin(fault, 6), "--timeout", "0.5s" if fault == "hangs" else "30s")
    assert run.code == 1 and len(run.cases) == 6 and blamed(run) == [(net.products[1], status)]
    (whole,) = wholes(run)
    assert (whole["first_wrong"], whole["placement"]) == (net.products[1], {"mine": 3, "cpu": 3})
    assert "time" not in whole and "First wrong node" in run.out and ".npy" in whole["repro"]
    rerun = subprocess.run(shlex.split(whole["repro"]), cwd=net.aclbench.folder, capture_output=True)
    assert rerun.returncode == 1


def test_saved_outputs_are_what_a_wrong_kernel_really_gives(net):
    assert net.check(*net.with_plugin("wrong", 6), "--save-outputs", "saved").code == 1
    assert abs(net.saved() - net.answer).max() > 0.01


def test_a_crash_in_a_timed_inference_names_its_node(net):
    run = net.timed(*net.with_plugin("fails_beside_others", 7))
    assert run.code == 1 and blamed(run) == [(net.products[2], "crash")]


def test_a_kernel_that_skips_repeated_calls_gets_no_time(net):
    run = net.timed(*net.with_plugin("skips_repeats", 6))
    assert run.code == 1 and blamed(run) == [(net.products[1], "fail")] and "time" not in wholes(run)[0]


def test_without_a_fallback_every_refused_node_is_named(net):
    run = net.check("--backend", net.plugin("refuses", 6))
    assert run.code == 3 and run.statuses == {"unsupported"} and len(run.cases) == 4
    assert all(case["name"] in run.out for case in run.cases) and "--fallback" in run.out
    assert net.check("--backend", "cpu", "--backend", net.plugin()).code == 3


def test_a_fallback_that_cannot_be_used_is_passed_over_and_never_set_up(net, tmp_path):
    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors" / "broken.icd").write_text("libabsent.so\n")
    run = net.check("--backend", "cpu", "--fallback", "opencl", "--fallback", net.plugin("unusable"),
                    env={"OCL_ICD_VENDORS": str(tmp_path / "vendors")})
    assert run.code == 0 and run.err.count("is passed over") == 2 and not (tmp_path / "steps.log").exists()


def test_nodes_share_buffers_with_the_padding_that_either_side_asks_for(net):
    run = net.check(*net.with_plugin("pads"), "--save-outputs", "saved")
    assert run.code == 0 and wholes(run)[0]["transfers"] == []
    numpy.testing.assert_allclose(net.saved(), net.answer, atol=1e-5)
    between = run.cases[1]["tensors"]
    assert (between["src"]["offset"], between["dst"]["strides"][0]) == (2, 6 + 3)


@pytest.mark.parametrize("options", [("--set", "padding=random"), ("--set", "padding=edge", "--assign", "Tanh=opencl"),
                                     ("--set", "format=aB4b"), ("--assign", "^matmul$=opencl", "--no-fuse")])
def test_placing_and_padding_change_no_result(net, options):
    run = net.check(*options, "--save-outputs", "saved")
    assert run.code == 0, run.out + run.err
    numpy.testing.assert_allclose(net.saved(), net.answer, atol=1e-5)
    if "--assign" in options:
        assert wholes(run)[0]["placement"] == {"cpu": 3, "opencl": 3}
        assert sum(copy["from"] != copy["to"] for copy in wholes(run)[0]["transfers"]) == 6


def test_outputs_are_held_to_the_expected_files(net, tmp_path):
    numpy.save(tmp_path / "near.npy", net.answer)
    numpy.save(tmp_path / "far.npy", net.answer + numpy.eye(4, 8, dtype="f4") / 100)
    assert net.check("--expect", f"{net.output_name}=near.npy").code == 0
    far = net.check("--expect", f"{net.output_name}=far.npy")
    assert far.code == 1 and far.statuses == {"pass"} and "4 of 32 elements" in far.out
    assert net.check("--expect", f"{net.output_name}=far.npy", "--tolerance", "{abs: 0.02}").code == 0


def test_every_data_set_of_a_test_folder_is_run(net, tmp_path):
    for number, answer in enumerate([net.answer, net.answer, -net.answer]):
        folder = tmp_path / "case" / f"test_data_set_{number}"
        folder.mkdir(parents=True)
        (folder / "input_0.pb").write_bytes(numpy_helper.from_array(net.input).SerializeToString())
        (folder / "output_0.pb").write_bytes(numpy_helper.from_array(answer).SerializeToString())
    (tmp_path / "case" / "model.onnx").write_bytes(net.bytes)
    run = net.aclbench.into_new_folder("model", "case", "--no-time")
    assert run.code == 1 and [whole["status"] for whole in wholes(run)] == ["pass", "pass", "fail"]


@pytest.mark.parametrize("options, message", [
    (("--assign", "Conv=cpu"), "matches the name or the type of no node"), (("--assign", "(=cpu"), "--assign '('"),
    (("--assign", "cpu"), "REGEX=BACKEND"), (("--set", "k=3"), "--set k"), (("--expect", "y=x.npy"), "no output y"),
    (("--tolerance", "{abs: [1, 2]}"), "--tolerance takes one"), (("--impl", "all"), "--impl all")])
def test_a_bad_option_is_named(net, options, message):
    run = net.check(*options)
    assert run.code == 2 and message in run.err and not (run.folder / "results.jsonl").exists()


def test_a_model_that_is_too_large_to_check_is_refused_at_once(aclbench):
    builder = Builder()
    # The tensor takes a quarter of the memory, and a check needs several copies.
    huge = builder.input(1, 1).Expand([os.sysconf("SC_PHYS_PAGES"), os.sysconf("SC_PAGE_SIZE") // 16]).Tanh()
    (aclbench.folder / "huge.onnx").write_bytes(builder.model([huge]).SerializeToString())
    run = aclbench.into_new_folder("model", "huge.onnx")
    assert run.code == 2 and "too large" in run.err


def test_the_gate_and_compare_catch_a_slower_model_and_a_node_left_to_the_fallback(net):
    gate = ("--baseline", net.plugin(), "--threshold", "300%")
    assert net.timed(*net.with_plugin("pads"), *gate).code == 0
    slower = net.timed(*net.with_plugin("sleeps", 6), *gate)
    assert slower.code == 1 and wholes(slower)[0]["time"]["versus"]["regression"]
    refusing = net.timed(*net.with_plugin("refuses", 6), *gate)
    assert refusing.code == 1 and "leaves 1 node to a fallback" in refusing.out

    changes = net.aclbench("compare", refusing.folder, slower.folder).out
    assert net.products[0] in changes.split("The layers whose times changed most")[1]

    base = net.check(*net.with_plugin())
    for options, code in [(net.with_plugin("pads"), 0), (net.with_plugin("refuses", 6), 1),
                          (net.with_plugin("wrong", 7), 1)]:
        assert net.aclbench("compare", base.folder, net.check(*options).folder, "--threshold", "5%").code == code


def test_runs_on_two_backends_merge_into_two_columns(net):
    parts = [net.check("--backend", "cpu").folder, net.check(*net.with_plugin()).folder]
    merged = net.aclbench.into_new_folder("report", *parts)
    assert merged.code == 0 and [case["under_test"] for case in merged.cases] == [0] * 6 + [1] * 6


def test_images_keep_their_channels_last_from_the_first_convolution_to_the_last(aclbench):
    builder = Builder()
    first = builder.input(2, 3, 6, 5).Conv(builder.normal(4, 3, 3, 3), pads=[1, 1, 1, 1]).Tanh()
    gate = first.ReduceMean(axes=[2, 3]).Conv(builder.normal(4, 4, 1, 1)).Sigmoid()
    joined = (first * gate + builder.normal(4, 1, 5)).Concat(first, axis=1)
    outputs = [joined.MaxPool(kernel_shape=[2, 2]).Conv(builder.normal(3, 8, 1, 1)), first]
    _, plain = builder.run(aclbench, outputs, "--no-fuse")
    run, chosen = builder.run(aclbench, outputs)
    for one, other in zip(plain, chosen):
        numpy.testing.assert_allclose(one, other, atol=1e-4)
    assert {case["case"].get("layout") for case in run.cases if case["case"]["op"] == "conv2d"} == {"nhwc"}
    assert [case["case"]["op"] for case in run.cases].count("permute") == 3


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is absent")
def test_the_page_shows_layers_totals_transfers_and_the_first_wrong_node(net, tmp_path):
    run = net.timed("--backend", "opencl", *net.with_plugin("wrong", 6))
    page = Browser(tmp_path / "chromium")
    try:
        page.open(run.folder / "report.html")
        assert net.products[1] in page.texts("#first-wrong h3")[0]
        layers = page.table("results")
        assert [layer["backend"] for layer in layers] == ["opencl"] * 6 + ["mine", "cpu"] * 3
        shares = [float(row["share"][:-1]) for row in page.table("operators") if row["under test"] == "opencl"]
        assert sum(shares) == pytest.approx(100, abs=0.3) and len(page.table("transfers")) == 2
    finally:
        page.close()


def test_the_slowest_layer_comes_with_the_command_that_runs_it_alone(aclbench):
    run = Perceptron(aclbench).timed()
    slowest = max((case for case in run.cases if "nodes" in case), key=lambda case: case["time"]["median_ns"])
    command = run.out.split("SLOWEST ")[1].splitlines()[1].split("rerun: ")[1]
    alone, = aclbench.into_new_folder(*shlex.split(command)[1:], "--no-time").cases
    assert (alone["status"], alone["case"]) == ("pass", slowest["case"])
    assert "SLOWEST" not in Perceptron(aclbench).check().out
