"""Faults of the simulator itself must not be charged to a kernel."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(shutil.which("oclgrind") is None, reason="Oclgrind is absent")

MANIFEST = """
name: copy
op: permute
source: copy.cl
entry: copy
args: [src, dst, {long4: [0, 1, 0, 1]}, {long4: [src_count, 1, 1, 1]}]
global: [src_count]
"""
# Oclgrind 21.10 gives up when it follows uninitialised values through this kernel's vectors.
KERNEL = """
long dot4(long4 a, long4 b) { long4 p = a * b; long2 q = p.lo + p.hi; return q.x + q.y; }
kernel void copy(global const uint* src, global uint* dst, long4 steps, long4 shape) {
    const long i = get_global_id(0);
    const long at = dot4((long4)(i / shape.x, i % shape.x, i / shape.y, i % shape.z), steps);
    dst[at + SLIP] = src[at];
}
"""


@pytest.mark.parametrize("slip, status, reason", [(0, "pass", None), (1, "fail", "out_of_bounds")])
def test_a_kernel_that_defeats_the_simulator_is_still_judged(aclbench, tmp_path, slip, status, reason):
    (tmp_path / "copy.yaml").write_text(MANIFEST)
    (tmp_path / "copy.cl").write_text(KERNEL.replace("SLIP", str(slip)))
    run = aclbench.run("--oclgrind", "--backend", "copy.yaml", "--case", "{op: permute, shape: [2], perm: [0]}")
    assert (run.cases[0]["status"], run.cases[0].get("reason")) == (status, reason)
