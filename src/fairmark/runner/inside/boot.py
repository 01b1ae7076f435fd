"""Starts the fork server in any Python, whether or not fairmark is installed there.

It is run as a script, and makes this one package importable without exposing its neighbours.
"""

import importlib.util
import os
import sys

if __name__ == "__main__":
    if sys.hexversion < 0x030A0000:
        sys.exit('its Python is older than 3.10. Use a newer one, or set c.Fairmark.runner = "kernel".')
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = os.path.join(os.path.dirname(os.path.dirname(here)), "__init__.py")
    spec = importlib.util.spec_from_file_location("fairmark", package)
    assert spec and spec.loader
    sys.modules["fairmark"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fairmark"])

    from fairmark.runner.inside.fork_server import main

    main()
