"""Starts the solution's process in the kernel's Python, where fairmark may not be installed."""

import importlib.util
import os
import sys

if __name__ == "__main__":
    del sys.path[0]  # this folder, whose modules would hide any of the same name
    package = os.path.normpath(os.path.join(__file__, "..", "..", "..", "__init__.py"))
    spec = importlib.util.spec_from_file_location("fairmark", package)
    assert spec and spec.loader
    spec.loader.exec_module(sys.modules.setdefault("fairmark", importlib.util.module_from_spec(spec)))

    from fairmark.judge.cells.server import main

    main()
