"""The built-in kernels are right on infinities and on 8-bit sums past 32 bits, or refuse the case."""

import numpy as np
import pytest

BACKENDS = ["cpu", "opencl"]


def product_of_255s(folder, k, bias=None):
    """A case with its answer in a file. A step of the output is 2^24, so a sum that wraps gives 0 for 128."""
    np.save(folder / "answer.npy", np.full((1, 1, 1), round((255 * 255 * k + (bias or 0)) / 2**24), np.uint8))
    bias_keys = ("", "") if bias is None else ("bias: true, ", f", bias: {{constant: {bias}}}")
    return (f"{{op: matmul, m: 1, n: 1, k: {k}, dtype: qasymm8, expect: answer.npy, {bias_keys[0]}"
            f"fill: {{a: {{constant: 255}}, b: {{constant: 255}}{bias_keys[1]}}}, "
            f"quant: {{a: {{scale: 1}}, b: {{scale: 1}}, dst: {{scale: {2**24}}}}}}}")


@pytest.mark.parametrize("backend", BACKENDS)
def test_winograd_keeps_an_infinity_to_the_outputs_whose_windows_hold_it(aclbench, tmp_path, backend):
    random = np.random.default_rng(13)
    src = random.normal(size=(1, 16, 12, 12)).astype(np.float32)
    weights = random.normal(size=(16, 16, 3, 3)).astype(np.float32)
    src[0, 5, 4, 7] = np.inf
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(src[0], [(0, 0), (1, 1), (1, 1)]), (3, 3), axis=(1, 2))
    answer = np.einsum("chwij,ocij->ohw", windows.astype(float), weights.astype(float))[np.newaxis]
    assert np.isinf(answer).sum() == 16 * 9
    for name, array in {"src": src, "weights": weights, "answer": answer}.items():
        np.save(tmp_path / f"{name}.npy", array)
    outcome = aclbench.check("--backend", backend, "--impl", "winograd", "--case",
                             "{op: conv2d, shape: [1, 16, 12, 12], out_channels: 16, kernel: 3, pad: 1,"
                             " data: {src: src.npy, weights: weights.npy}, expect: answer.npy}")
    assert [(case["impl"], case["status"]) for case in outcome.cases] == [("winograd", "pass")], outcome.out


def test_the_cpu_takes_the_longest_8_bit_sum_that_fits_32_bits_and_refuses_a_longer_one(aclbench, tmp_path):
    longest = (2**31 - 1) // (255 * 255)
    assert aclbench.check("--backend", "cpu", "--case", product_of_255s(tmp_path, longest)).statuses == {"pass"}
    refused = aclbench.check("--backend", "cpu", "--case", product_of_255s(tmp_path, 33100))
    assert (refused.code, refused.statuses) == (3, {"unsupported"})
    assert "sums in 32 bits" in refused.out and "not 33100" in refused.out


def test_opencl_is_right_on_an_8_bit_sum_past_32_bits(aclbench, tmp_path):
    outcome = aclbench.check("--backend", "opencl", "--case", product_of_255s(tmp_path, 33100))
    assert outcome.statuses == {"pass"}, outcome.out


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_bias_that_takes_an_8_bit_sum_past_32_bits_does_not_wrap(aclbench, tmp_path, backend):
    outcome = aclbench.check("--backend", backend, "--case", product_of_255s(tmp_path, 300, bias=2**31 - 1000))
    assert outcome.statuses == {"pass"}, outcome.out
