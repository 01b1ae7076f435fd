"""Trying a course's graders from pytest, in the test's own process."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

from fairmark.checks.answers import in_process
from fairmark.checks.results import CellResult
from fairmark.judge.audit import Finding, audit_checks
from fairmark.judge.decide import decide
from fairmark.judge.graders import Graders, load_graders

__all__ = ["judge", "parametrize_with_checks"]


@cache
def _graders(course: Path) -> Graders:
    return load_graders(course)


def judge(course: str | PathLike[str], exercise: str, names: dict[str, Any]) -> CellResult:
    """Judge the answer in `names`, a dictionary like a notebook's globals. It is not sandboxed."""
    graders = _graders(Path(course).resolve())
    verdict, why = decide(graders.find(exercise), graders.key(exercise), lambda: in_process(names))
    return verdict.result(why)


def parametrize_with_checks(course: str | PathLike[str]) -> Any:
    """Decorate `def test_graders(check): check()` to run each step of the graders' audit as a test."""
    import pytest

    graders = _graders(Path(course).resolve())
    steps = [step for name in graders.exercises for step in audit_checks(graders, name, in_process)]
    return pytest.mark.parametrize("check", [pytest.param(partial(_require, s), id=id) for id, s in steps])


def _require(step: Callable[[], Finding]) -> None:
    if problems := step().problems:
        raise AssertionError("\n".join(problems))
