"""Trying a course's graders from pytest, in the test's own process."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

from fairmark.checks.remote.responder import in_process
from fairmark.checks.results import CellResult
from fairmark.checks.selfcheck.live_notebook import answer_cell
from fairmark.judge.audit.exercises import Finding, audit_checks
from fairmark.judge.charge_once.blame import result_of
from fairmark.judge.charge_once.exercises import decide
from fairmark.judge.graders import Graders, load_graders

__all__ = ["judge", "parametrize_with_checks"]


@cache
def _graders(course: Path) -> Graders:
    return load_graders(course)


def judge(course: str | PathLike[str], exercise: str, names: dict[str, Any], variant: int = 0) -> CellResult:
    """Judge one answer as grading would, but in this process: there is no sandbox and no time limit.

    Parameters
    ----------
    course
        The folder that holds graders/.
    exercise
        The name of an `Exercise` or a `Question`.
    names
        The answer, in a dictionary like a notebook's globals.
    variant
        The student's, if the exercise has several.

    Returns
    -------
    A result with `score`, `max_score`, `mistakes` (their ids), `message`, `example` and `where`.

    Example
    -------
    >>> judge(".", "variance", {"variance": lambda x: x.var()}).mistakes
    ['population']
    """
    graders = _graders(Path(course).resolve())
    cell = answer_cell([exercise], names)
    found, key = graders.find(exercise, variant), graders.key(exercise, variant)
    verdict, blame = decide(found, key, lambda: in_process(names), cell=cell, variant=variant)
    result = result_of(verdict, blame)
    if result.where and result.where.text:
        result.message += f"\n{result.where.sentence()}"
    return result


def parametrize_with_checks(course: str | PathLike[str]) -> Any:
    """Run each step of the graders' audit as a test of its own.

    Parameters
    ----------
    course
        The folder that holds graders/.

    Example
    -------
    >>> @parametrize_with_checks(".")
    ... def test_graders(check):
    ...     check()
    """
    import pytest

    graders = _graders(Path(course).resolve())
    steps = [step for name in graders.exercises for step in audit_checks(graders, name, in_process)]
    return pytest.mark.parametrize("check", [pytest.param(partial(_require, s), id=id) for id, s in steps])


def _require(step: Callable[[], Finding]) -> None:
    if problems := step().problems:
        raise AssertionError("\n".join(problems))
