"""The `aclbench` command of a pip installation, which starts the program that the package carries."""

import os
import re
import shutil
import signal
import subprocess
import sys

PACKAGE = os.path.dirname(os.path.abspath(__file__))

# The Debian and Ubuntu packages that bring the program's libraries, whatever their versions.
SYSTEM_PACKAGES = {"libfmt": "libfmt-dev", "libyaml-cpp": "libyaml-cpp-dev", "libbenchmark": "libbenchmark-dev",
                   "libhwy": "libhwy-dev"}


def require_libraries(program: str) -> str:
    """A wheel may have been built on another machine, and the loader's own message names no package."""
    listing = subprocess.run([program], env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True)
    if missing := re.findall(r"(\S+) => not found", listing.stdout.decode(errors="replace")):
        packages = " ".join(SYSTEM_PACKAGES.get(name.partition(".so")[0], name) for name in missing)
        raise OSError(f"the program needs {', '.join(missing)}; on the release of Debian or Ubuntu that built it: "
                      f"sudo apt install {packages}")
    return program


def find_program() -> str:
    # A wheel holds the program. Otherwise the package lies among the modules of an installed tree or a build tree.
    for place in ("native/bin/aclbench", "../../../../bin/aclbench", "../../../aclbench"):
        if os.path.isfile(path := os.path.normpath(os.path.join(PACKAGE, place))):
            return require_libraries(path)
    if found := shutil.which("aclbench"):
        return found
    raise FileNotFoundError(f"the program aclbench is neither beside {PACKAGE} nor on the PATH")


def main() -> None:
    # pipx and uv give a tool an environment of its own, and the user's packages are then in the active one.
    is_tool = any(os.path.exists(os.path.join(sys.prefix, name)) for name in ("pipx_metadata.json", "uv-receipt.toml"))
    if not (is_tool and (os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"))):
        os.environ.setdefault("ACLBENCH_PYTHON", sys.executable)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    # The program repeats its name in the commands that it prints.
    name = "aclbench" if shutil.which("aclbench") == sys.argv[0] or sys.argv[0].endswith(".py") else sys.argv[0]
    try:
        os.execv(find_program(), [name, *sys.argv[1:]])
    except OSError as error:
        print(f"aclbench: {error}", file=sys.stderr)
        sys.exit(2)
