"""Types each command of the tutorial, and looks for the output that it shows."""

import os
import re
import subprocess

from conftest import BUILD, ROOT


def test_the_tutorial_does_what_it_says(tmp_path):
    page = (ROOT / "docs/guides/test-an-opencl-kernel.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S)
    assert {kind for kind, _ in blocks} == {"sh", "text"}
    codes, printed = [], ""
    for kind, text in blocks:
        if kind == "sh":
            done = subprocess.run(["bash", "-ec", text], cwd=tmp_path, capture_output=True, text=True,
                                  env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
            codes.append(done.returncode)
            printed = done.stdout + done.stderr
        else:
            assert re.search(".*".join(map(re.escape, text.strip().split("..."))), printed), printed
    assert codes == [0, 0, 0, 1, 0, 0]


def test_the_plugin_in_the_manual_passes_a_hunt(aclbench, tmp_path):
    source = re.search(r"^```c\n(.*?)^```", (ROOT / "docs/reference/plugins.md").read_text(), re.M | re.S)[1]
    subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "src" / "include", "-xc", "-",
                    "-o", tmp_path / "libmine.so"], input=source, text=True, check=True)
    outcome = aclbench.hunt("--op", "activation", "--backend", "./libmine.so", "--cases", 20)
    assert outcome.code == 0 and outcome.statuses == {"pass"}
