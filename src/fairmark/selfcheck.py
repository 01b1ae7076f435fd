"""`selfcheck` as an instructor's own notebook sees it, straight from graders/.

A release imports a self-contained copy instead, which has public examples and no `judge`.
"""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.checks.answers import in_process
from fairmark.checks.key import PublicKey
from fairmark.checks.selfcheck import SelfCheck
from fairmark.judge.decide import decide
from fairmark.judge.graders import Graders, load_graders

__all__ = ["check", "judge", "ready", "summary"]


@cache
def _graders() -> Graders:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "graders").is_dir():
            return load_graders(folder)
    raise FairmarkError("There is no graders/ folder above this notebook. Open it inside its course.")


@cache
def _keys() -> dict[str, PublicKey]:
    return {name: exercise._public_key(0) for name, exercise in _graders().exercises.items()}


_public = SelfCheck(_keys)
check, ready = _public.check, _public.ready
_judged: dict[str, bool] = {}


def judge(name: str) -> None:
    """Run the hidden checks, and raise unless they all pass."""
    names = sys._getframe(1).f_globals
    verdict, _ = decide(_graders().find(name), _graders().key(name), lambda: in_process(names))
    _judged[name] = verdict.passed
    if not verdict.passed:
        raise AssertionError(verdict.result().message)
    print(f"{name}: {verdict.score:g} of {verdict.max_score:g} on the hidden checks.")


def summary(*exercises: str) -> None:
    """Say how the hidden checks run so far have gone."""
    for name in exercises or _judged:
        print(f"{name}: {'passes' if _judged.get(name) else 'does not pass'}")
