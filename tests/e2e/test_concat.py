import json

import numpy as np


def test_concat_agrees_with_numpy(aclbench):
    random = np.random.default_rng(3)
    sweeps = []
    for axis in (0, 1, -1):
        parts = [np.moveaxis(random.integers(0, 2**63, (extent, 3, 5), np.uint64), 0, axis) for extent in (2, 1, 19)]
        files = {f"src{index}": f"{axis}.{index}.npy" for index in range(len(parts))}
        for file, part in zip(files.values(), parts):
            np.save(aclbench.folder / file, part)
        np.save(aclbench.folder / f"{axis}.npy", np.concatenate(parts, axis))
        sweeps.append({"op": "concat", "shapes": [part.shape for part in parts], "axis": axis, "dtype": "u64",
                       "data": files, "expect": f"{axis}.npy", "padding": ["none", "random"]})
    (aclbench.folder / "sweep.yaml").write_text(json.dumps({"sweeps": sweeps}))
    outcome = aclbench.check("sweep.yaml", "--strict")
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err


def test_inputs_may_differ_only_along_the_axis(aclbench):
    [case] = aclbench.check("--case", "{op: concat, shapes: [[2, 3], [4, 5]], axis: 0}", "--backend", "cpu").cases
    assert case["status"] == "invalid"
    assert "may differ only on axis 0" in case["detail"]


def test_hunt_finds_nothing_on_cpu(aclbench):
    outcome = aclbench.hunt("--op", "concat", "--backend", "cpu", "--impl", "all", "--cases", 40)
    assert (outcome.code, outcome.statuses) == (0, {"pass"}), outcome.out + outcome.err
