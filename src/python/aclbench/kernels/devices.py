"""Whether a backend runs on the host or on CUDA. Triton must know before the backend's file is imported."""

import os
import pathlib
import re
import sys

USER_ASKS_FOR_INTERPRETER = os.environ.get("TRITON_INTERPRET") == "1"


def source_text(path: str, seen: set[pathlib.Path] | None = None) -> str:
    """The text of a file, and of the modules beside it that it imports."""
    seen = set() if seen is None else seen
    file = pathlib.Path(path)
    if file in seen or not os.path.isfile(file):
        return ""
    seen.add(file)
    text = file.read_text(errors="replace")
    names = {name for line in re.findall(r"^\s*(?:from|import)\s.*", text, re.M) for name in re.findall(r"\w+", line)}
    return "\n".join([text, *(source_text(str(file.parent / f"{name}.py"), seen) for name in sorted(names))])


def imports_triton(text: str) -> bool:
    return re.search(r"(import|from) +triton", text) is not None


def is_solution(text: str) -> bool:
    """Whether it is in another harness's format."""
    return re.search(r'class ModelNew|ModelNew *=|"entry_point"', text) is not None


def has_cuda() -> bool:
    """It does not start the driver, which a forked process could then no longer use."""
    torch = sys.modules.get("torch")
    has_driver = os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")
    return (has_driver and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")
            and (torch is None or torch.version.cuda is not None))


def wants_host(suffix: str) -> bool:
    return suffix.lower() == "cpu" or (not suffix and USER_ASKS_FOR_INTERPRETER)


def will_use_cuda(text: str, suffix: str) -> bool:
    """A guess from the text of the file. Loading it reports an error if the kernels turn out to differ."""
    may_ask = suffix or is_solution(text) or re.search("[\"']cuda", text)
    return has_cuda() and not wants_host(suffix) and bool(may_ask)
