"""A word or a type that an operator gained after its release reaches only the kernels that ask for it."""

import pytest
from conftest import ROOT
from steered import compile_library

RELEASED = {"binary": ("add sub mul div min max", 5), "reduce": ("sum mean max min", 3),
            "activation": ("relu relu6 leaky_relu sigmoid tanh gelu hard_swish", 5)}
ADDITIONS = {"fn: silu": "{op: activation, fn: silu, shape: [2]}",
             "fn: pow": "{op: binary, fn: pow, shape: [2]}",
             "fn: prod": "{op: reduce, fn: prod, shape: [2]}",
             "binary on s64": "{op: binary, fn: add, shape: [2], dtype: s64}",
             "reduce on u8": "{op: reduce, fn: max, shape: [2], dtype: u8}"}
# It notes each question, and takes every case. No element is ever written.
PLUGIN = r"""
#include <aclbench/plugin.h>
#include <stdlib.h>
static aclbench_status validate(const aclbench_problem* problem) {
    FILE* asked = fopen("asked", "a");
    fprintf(asked, "%s %d\n", aclbench_text(problem, "fn"), problem->tensors[0]->dtype);
    fclose(asked);
    return getenv("REFUSE") ? "only listens" : ACLBENCH_OK;
}
static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    return ACLBENCH_OK;
}
const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {ACLBENCH_PLUGIN_VERSION, sizeof plugin, "idle", .validate = validate,
                                           .run = run, .capabilities = CAPABILITIES};
    return &plugin;
}
"""


def plugin(aclbench, capabilities):
    (aclbench.folder / "idle.c").write_text(PLUGIN)
    return compile_library(aclbench.folder / "libidle.so", f"-DCAPABILITIES={capabilities}",
                           f"-I{ROOT / 'src' / 'include'}", aclbench.folder / "idle.c")


def manifest(aclbench, op, accepts):
    (aclbench.folder / "idle.cl").write_text("kernel void idle(global uchar* dst) {}\n")
    (aclbench.folder / "idle.yaml").write_text(
        f"{{op: {op}, source: idle.cl, entry: idle, accepts: {accepts}, args: [dst], global: [1]}}")
    return "idle.yaml"


def statuses(aclbench, backend, cases):
    outcome = aclbench.check("--backend", backend, *(word for case in cases for word in ("--case", case)),
                             env={"ACLBENCH_WORKER_LAUNCHER": "oclgrind"} if backend == "idle.yaml" else None)
    return [(case["status"], case["detail"]) for case in outcome.cases]


def questions(aclbench):
    words, types = zip(*map(str.split, (aclbench.folder / "asked").read_text().splitlines()))
    return set(words), set(map(int, types))


def test_a_plugin_is_asked_about_an_addition_only_with_the_flag(aclbench):
    assert statuses(aclbench, plugin(aclbench, 0), ADDITIONS.values()) == \
        [("unsupported", f"it has not opted in to {thing}") for thing in ADDITIONS]
    assert not (aclbench.folder / "asked").exists()
    found = statuses(aclbench, plugin(aclbench, "ACLBENCH_TAKES_ADDITIONS"), ADDITIONS.values())
    assert [status for status, _ in found] == ["fail"] * len(ADDITIONS)


@pytest.mark.parametrize("op", RELEASED)
def test_a_hunt_draws_additions_only_for_a_plugin_with_the_flag(aclbench, op):
    words, types = RELEASED[op]
    aclbench.hunt("--backend", plugin(aclbench, 0), "--op", op, "--cases", 5, env={"REFUSE": "1"})
    assert questions(aclbench) == (set(words.split()), set(range(types)))
    aclbench.hunt("--backend", plugin(aclbench, "ACLBENCH_TAKES_ADDITIONS"), "--op", op, "--cases", 5,
                  env={"REFUSE": "1"})
    assert questions(aclbench)[0] > set(words.split())
    assert (questions(aclbench)[1] > set(range(types))) == (op != "activation")


@pytest.mark.parametrize("accepts, offered", [
    ("{}", []), ("{fn: [add, pow]}", ["pow f32"]), ("{dtype: [f32, s64]}", ["add s64"]),
    ("{fn: [pow, add], dtype: [s64, f32]}", ["pow f32", "add s64", "pow s64"])])
def test_a_manifest_gets_the_additions_that_it_names(aclbench, accepts, offered):
    tried = ["add f32", "pow f32", "fmod f32", "add s64", "pow s64", "add s32"]
    cases = ["{{op: binary, fn: {}, shape: [2], dtype: {}}}".format(*one.split()) for one in tried]
    found = statuses(aclbench, manifest(aclbench, "binary", accepts), cases)
    assert [one for one, (status, _) in zip(tried, found) if status != "unsupported"] == ["add f32", *offered]
