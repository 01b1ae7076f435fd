"""Checks your answers on public examples. Keep it, selfcheck.pyz and selfcheck.json beside the notebook."""

import json
import sys
from pathlib import Path

_code, _data = (Path(__file__).resolve().with_name(name) for name in ("selfcheck.pyz", "selfcheck.json"))
if not (_code.exists() and _data.exists()):
    raise ImportError("Put selfcheck.pyz and selfcheck.json from the assignment beside this notebook.")
sys.path.append(str(_code))

from _selfcheck.core.key import load
from _selfcheck.student.selfcheck import SelfCheck

_keys = {public.key.name: public for public in load(json.loads(_data.read_bytes()))}
_checker = SelfCheck(lambda: _keys)
check, ready, summary = _checker.check, _checker.ready, _checker.summary
