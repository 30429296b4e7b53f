"""Each planted fault gives its reason on one known case. scripts/bench-faults.sh hunts for them without that hint."""

import json
import sys

import numpy
import pytest
from conftest import BUILD, ROOT

sys.path.insert(0, str(ROOT / "tests" / "faults"))
import planted  # noqa: E402

SUBJECTS = list(planted.load())
FILES = {name: values for one in SUBJECTS for name, values in one.files.items()}


@pytest.fixture
def check(aclbench, tmp_path, request):
    def run(subject, cases, *options):
        if subject.lacks_oclgrind:
            pytest.skip("Oclgrind is absent")
        if "--sanitize" in subject.options:
            pytest.skip("compute-sanitizer needs a GPU")
        backend, environment = subject.backend(BUILD, tmp_path)
        environment.update(request.getfixturevalue("mock_cuda") if subject.device == "cuda" else {})
        environment.update(request.getfixturevalue("intel_opencl") if subject.needs_intel else {})
        for name, values in FILES.items():
            numpy.save(tmp_path / name, numpy.float32(values))
        # One job keeps the cases in one process, which a cache across cases needs.
        return aclbench.check("--backend", backend, *(word for case in cases for word in ("--case", case)), *options,
                              "--threads", 2, "--jobs", 1, env=environment)
    return run


@pytest.mark.parametrize("fault", [one for one in SUBJECTS if one.reasons], ids=lambda one: one.name)
def test_a_fault_hides_from_an_ordinary_case_but_not_from_its_trigger(check, fault):
    options = [option for option in fault.options if option != "--sparse"]
    options += ["--timeout", "1"] if "timeout" in fault.reasons else []
    options += ["--tuning", fault.tuning] if fault.tuning else []
    # An ordinary case is too slow for a simulator, and for a short timeout where the first launch compiles.
    hides = fault.passes_ordinary and not fault.tuning and not {"--oclgrind", "--timeout"} & set(options)
    cases = check(fault, [json.dumps({**fault.ordinary, "name": "ordinary"})] * hides + [fault.trigger], *options).cases
    assert {case["status"] for case in cases if case.get("name") == "ordinary"} == ({"pass"} if hides else set())
    given = {planted.reason_of(case) for case in cases} - {None}
    assert given
    assert given <= set(fault.reasons)


@pytest.mark.parametrize("correct", [one for one in SUBJECTS if not one.reasons], ids=lambda one: one.name)
def test_a_correct_kernel_passes_the_triggers_of_its_faulty_twins(check, correct):
    triggers = [one.trigger for one in SUBJECTS if (one.device, one.kernel) == (correct.device, correct.kernel)]
    may_refuse = {"unsupported"} if correct.case else set()
    assert check(correct, filter(None, [correct.case, *triggers])).statuses - may_refuse == {"pass"}


def test_a_hunt_finds_and_shrinks_a_planted_fault(aclbench, tmp_path):
    fault = next(one for one in SUBJECTS if one.name == "cpu-permute-last_of_tile")
    backend, environment = fault.backend(BUILD, tmp_path)
    outcome = aclbench.hunt("--backend", backend, "--cases", 150, env=environment)
    assert [case["shrunk"] for case in outcome.cases if planted.reason_of(case)][0] == \
        {"op": "permute", "shape": [17], "perm": [0]}


def test_an_outside_answer_that_disagrees_with_the_reference_is_noticed(check, tmp_path):
    numpy.save(tmp_path / "x.npy", numpy.float32([1, 2]))
    numpy.save(tmp_path / "y.npy", numpy.float32([1, 3]))
    twin = next(one for one in SUBJECTS if one.name == "cpu-activation-twin")
    case, = check(twin, ["{op: activation, fn: relu, shape: [2], data: {src: x.npy}, expect: y.npy}"]).cases
    assert case["reason"] == "reference_mismatch"
