"""`selfcheck` as an instructor's own notebook sees it.

Importing it makes `%%judge` available, with `same_as_solution`, `printed`, `plotted`, `rerun` and
`grader_file`, and `variant` too. Its functions check the exercises in graders/. A release imports a
self-contained copy instead, which knows only the public checks and has no `judge`.
"""

from __future__ import annotations

import math
import sys
from functools import cache
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.checks import variants
from fairmark.checks.cells.tools import grader_file, plotted, printed, rerun, same_as_solution
from fairmark.checks.exercises.key import PublicKey
from fairmark.checks.remote.responder import in_process
from fairmark.checks.selfcheck.checker import SelfCheck
from fairmark.checks.selfcheck.judged_cells import install
from fairmark.checks.variants import variant
from fairmark.judge.charge_once.exercises import decide
from fairmark.judge.graders import Graders, load_graders
from fairmark.judge.solution import in_source

__all__ = [
    "check",
    "grader_file",
    "judge",
    "plotted",
    "printed",
    "ready",
    "rerun",
    "same_as_solution",
    "summary",
    "variant",
]

install(in_source.judge, {})


@cache
def _graders() -> Graders:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "graders").is_dir():
            return load_graders(folder)
    raise FairmarkError("There is no graders/ folder above this notebook. Open it inside its course.")


def _variant() -> int:
    """It stands for the same variant of every exercise, however many each has."""
    counts = [len(_graders().variants_of(name)) for name in _graders().exercises]
    return variants.own_number(math.lcm(*counts))


@cache
def _keys_of(number: int) -> dict[str, PublicKey]:
    return {name: _graders().find(name, number)._public_key(0) for name in _graders().exercises}


_public = SelfCheck(lambda: _keys_of(_variant()))
check, ready = _public.check, _public.ready
_judged: dict[str, bool] = {}


def judge(name: str) -> None:
    """Run an exercise's hidden checks from graders/, and raise unless they all pass.

    In grading, the judge takes the place of a test cell that holds this line.

    Parameters
    ----------
    name
        The name of an `Exercise` or a `Question`.

    Examples
    --------
    >>> selfcheck.judge("variance")
    variance: 3 of 3 on the hidden checks.
    """
    names = sys._getframe(1).f_globals
    number = _variant()
    exercise, key = _graders().find(name, number), _graders().key(name, number)
    verdict, _ = decide(exercise, key, lambda: in_process(names), variant=number)
    _judged[name] = verdict.passed
    if not verdict.passed:
        raise AssertionError(verdict.result().message)
    print(f"{name}: {verdict.score:g} of {verdict.max_score:g} on the hidden checks.")


def summary(*exercises: str) -> None:
    """Say how the hidden checks run so far have gone. For students, it lists the answers that need work.

    Parameters
    ----------
    exercises
        The exercises to list. With none, it lists all that have been judged.

    Examples
    --------
    >>> selfcheck.summary()
    variance: passes
    """
    for name in exercises or _judged:
        print(f"{name}: {'passes' if _judged.get(name) else 'does not pass'}")
