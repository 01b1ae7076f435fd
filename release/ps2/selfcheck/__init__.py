"""Checks your answers on public examples. Keep this folder beside the notebook, and do not edit it."""

import json
from functools import cache
from pathlib import Path

from .core.key import load
from .student.selfcheck import SelfCheck


@cache
def _keys():
    stored = json.loads(Path(__file__).with_name("examples.json").read_bytes())
    return {public.key.name: public for public in load(stored)}


_checker = SelfCheck(_keys)
check, ready, summary = _checker.check, _checker.ready, _checker.summary
