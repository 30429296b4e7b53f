"""Reads faults.yaml, and switches a kernel's faults on."""

import dataclasses
import os
import pathlib
import shutil

import yaml

HERE = pathlib.Path(__file__).resolve().parent


@dataclasses.dataclass
class Planted:
    """A kernel with one switch on, or with none. It is correct if it has no reasons."""

    device: str
    kernel: str
    switch: str
    ordinary: dict
    needs_intel: bool
    does: str = ""
    kind: str = ""
    reasons: tuple = ()
    options: tuple = ()
    trigger: str = ""
    tuning: str = ""
    passes_ordinary: bool = True
    group: str = ""
    values: str = ""
    files: dict = dataclasses.field(default_factory=dict)
    case: str = ""

    @property
    def name(self):
        return f"{self.device}-{self.kernel}-{self.switch or 'twin'}" + (f"-{self.group}" if self.group else "")

    def backend(self, build, scratch):
        """The value for --backend, and the environment that it needs."""
        if self.device == "cpu":
            return build / "tests" / "faults" / "libplanted.so", {"PLANTED": f"{self.kernel}:{self.switch}"}
        text = (HERE / self.device / f"{self.kernel}.yaml").read_text()
        text = text.replace("\"'none'\"", f"\"'{self.switch or 'none'}'\"")
        manifest = scratch / f"{self.name}.yaml"
        manifest.write_text(text.replace("source: ", f"source: {HERE / self.device}{os.sep}"))
        return manifest, {}

    @property
    def hunt_options(self):
        return self.options + (("--set", f"values={self.values}") if self.values else ())

    @property
    def lacks_oclgrind(self):
        return "--oclgrind" in self.options and shutil.which("oclgrind") is None


def load():
    for device, kernels in yaml.safe_load((HERE / "faults.yaml").read_text()).items():
        for kernel, entry in kernels.items():
            twin = Planted(device, kernel, "", entry["ordinary"], entry.get("needs") == "intel", "No switch")
            yield twin
            for switch, way in entry.get("correct", {}).items():
                yield dataclasses.replace(twin, switch=switch, **(way if isinstance(way, dict) else {"does": way}))
            for switch, fault in entry["faults"].items():
                reasons = fault["reason"] if isinstance(fault["reason"], list) else [fault["reason"]]
                yield dataclasses.replace(twin, switch=switch, does=fault["does"], kind=fault["kind"],
                                          reasons=tuple(reasons), options=tuple(fault.get("options", ())),
                                          trigger=fault.get("trigger", ""), tuning=fault.get("tuning", ""),
                                          passes_ordinary=fault.get("ordinary") != "fails",
                                          group=fault.get("group", ""), values=fault.get("values", ""),
                                          files=fault.get("files", {}))


def reason_of(case):
    """Of a results line: None unless it failed."""
    return (case.get("reason") or case["status"]) if case["status"] in ("fail", "crash", "timeout") else None
