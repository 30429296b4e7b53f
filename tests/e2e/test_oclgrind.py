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


def check_plain_copy(aclbench, slip, sizes, *options, env=None):
    (aclbench.folder / "copy.yaml").write_text(
        "{op: permute, source: copy.cl, entry: copy, args: [src, dst], global: [src_count], tune: {BACK: [0, 5000]}}")
    (aclbench.folder / "copy.cl").write_text(
        "kernel void copy(global const uint* src, global uint* dst) {\n"
        f"    dst[get_global_id(0)] = src[get_global_id(0) + {slip}];\n}}\n")
    return aclbench.check("--backend", "copy.yaml", "--case", f"{{op: permute, shape: {sizes}, perm: [0]}}",
                          *options, env=env)


def test_the_first_small_crashes_are_given_their_source_line(aclbench):
    large, *small = check_plain_copy(aclbench, -5000, "[[1000000], [1..6]]").cases
    assert {case["status"] for case in [large, *small]} == {"crash"} and "Oclgrind" not in large["detail"]
    assert ["under Oclgrind: Invalid read" in case["detail"] for case in small] == [True] * 5 + [False]
    assert "copy.cl:2 `dst[get_global_id(0)] =" in small[0]["detail"]


def test_a_crash_is_simulated_with_its_own_tuning(aclbench):
    [case] = check_plain_copy(aclbench, "-BACK", "[4]", "--tuning", "{BACK: 5000}").cases
    assert case["status"] == "crash" and "under Oclgrind: Invalid read" in case["detail"]


def test_a_crash_that_oclgrind_does_not_share_is_laid_to_the_driver(aclbench):
    # Only a real driver's compiler makes machine code, and so defines these.
    wild = "\n#if defined(__x86_64__) || defined(__aarch64__)\n-5000\n#else\n0\n#endif\n"
    [case] = check_plain_copy(aclbench, wild, "[4]").cases
    assert case["status"] == "crash" and "the driver is the likelier culprit" in case["detail"]


def test_without_oclgrind_a_crash_is_reported_as_it_is(aclbench, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "ld").symlink_to(shutil.which("ld"))  # PoCL needs it.
    run = check_plain_copy(aclbench, -5000, "[4]", env={"PATH": str(tmp_path / "bin")})
    assert (run.code, run.statuses) == (1, {"crash"}) and "Oclgrind" not in run.cases[0]["detail"]
