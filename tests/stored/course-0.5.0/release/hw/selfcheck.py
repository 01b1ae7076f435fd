"""Checks your answers on public examples. Keep it, selfcheck.pyz and selfcheck.json beside the notebook."""

import sys
from pathlib import Path

_code, _data = (Path(__file__).resolve().with_name(name) for name in ("selfcheck.pyz", "selfcheck.json"))
if not (_code.exists() and _data.exists()):
    raise ImportError("Put selfcheck.pyz and selfcheck.json from the assignment beside this notebook.")
sys.path.append(str(_code))

from _selfcheck.cells.tools import grader_file, plotted, printed, rerun, same_as_solution
from _selfcheck.variants import variant
from _selfcheck.selfcheck.start import start

_checker = start(_data.read_bytes())
check, ready, summary = _checker.check, _checker.ready, _checker.summary
