"""Judging one exercise, so that a mistake is charged once."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fairmark.authoring.exercise import Exercise
from fairmark.authoring.question import Question
from fairmark.checks.key import FunctionKey, QuestionKey
from fairmark.checks.mark_function import mark_function
from fairmark.checks.mark_question import mark_question
from fairmark.checks.proxy import Link, Stopped, Student
from fairmark.checks.verdict import Verdict
from fairmark.judge.deadline import with_deadline

_STAND_IN_SECONDS = 10


def decide(
    exercise: Exercise | Question, key: FunctionKey | QuestionKey, connect: Callable[[], Link]
) -> tuple[Verdict, str]:
    """The verdict, and a sentence on the stand-ins if they changed it.

    `connect` gives a link to a living student process, with a fresh allowance of time.
    """
    with warnings.catch_warnings(action="ignore"):
        own, _ = _attempt(key, connect, {}, rerun=False)
        if own.passed or not exercise._uses:
            return own, ""
        # A value was computed when its cell ran. So was a function whose cell failed before defining it.
        rerun = isinstance(key, QuestionKey) or own.unknown_name == key.name
        helped, stood_in = _attempt(key, connect, _stand_ins(exercise), rerun=rerun)
    if not stood_in or helped.score < own.score:
        return own, ""
    if helped.score == own.score:
        # Seen apart from the earlier fault, the answer's own is clearer.
        return (own if own.attempted and own.mistakes and not helped.mistakes else helped), ""
    names = " and ".join(f"`{name}`" for name in sorted(stood_in))
    return helped, (
        f"This answer depends on your {names}, which lets it down. A mistake is charged only once, "
        f"so it was marked with a correct {names} in place of yours."
    )


def _attempt(
    key: FunctionKey | QuestionKey,
    connect: Callable[[], Link],
    stand_ins: dict[str, Callable[..., Any]],
    *,
    rerun: bool,
) -> tuple[Verdict, set[str]]:
    student = Student(connect())
    try:
        if stand_ins:
            with suppress(Stopped):  # the marking below meets the same fault, and reports it
                student.stand_in(stand_ins, rerun=rerun)
        verdict = mark_function(key, student) if isinstance(key, FunctionKey) else mark_question(key, student)
    finally:
        with suppress(Stopped):
            student.finish()
    return verdict, student.stood_in


def _stand_ins(exercise: Exercise | Question) -> dict[str, Callable[..., Any]]:
    found = {}
    for used in exercise._uses:
        found.update(_stand_ins(used))
        found[used.name] = with_deadline(used._reference, _STAND_IN_SECONDS)
    return found
