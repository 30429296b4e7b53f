"""The program starts its Python processes as `python _start.py MODULE ARGUMENT...`, which runs that module's `main`.

The package is loaded from this folder, so it matches the program whether or not the environment has it installed.
"""

import sys

if __name__ == "__main__":
    if sys.path and __file__.rpartition("/")[0] == sys.path[0]:
        del sys.path[0]  # Or the package's modules would hide others of the same name.

    import importlib.util
    import os

    specification = importlib.util.spec_from_file_location("aclbench", f"{os.path.dirname(__file__)}/__init__.py")
    assert specification is not None and specification.loader is not None
    sys.modules["aclbench"] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(sys.modules["aclbench"])
    setattr(sys.modules["aclbench"], "_serves_the_program", True)
    importlib.import_module(f"aclbench.{sys.argv[1]}").main(*sys.argv[2:])
