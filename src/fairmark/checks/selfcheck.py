"""The check that a student runs in the notebook, against public examples."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable
from typing import Any

from .answers import in_process
from .key import FunctionKey, PublicKey
from .mark_function import mark_function
from .mark_question import mark_question
from .proxy import Student
from .verdict import Verdict

_INPUT_WARNING = (
    "Warning: a cell that you ran calls input(). Nobody is there to type when your notebook is graded, "
    "so that cell will fail. Put the value in the code instead."
)


class SelfCheck:
    """`keys` gives the public keys by exercise. Each method reads the names of the notebook that calls it."""

    def __init__(self, keys: Callable[[], dict[str, PublicKey]]) -> None:
        self._keys = keys

    def check(self, name: str) -> None:
        """Try one answer, and say what passed and what did not."""
        names = sys._getframe(1).f_globals
        public = self._key(name)
        verdict = _mark(public, names)
        if not verdict.attempted:
            lines = [f"{name}: not yet attempted."]
        elif verdict.unknown_name == name:
            lines = [f"{name}: not yet attempted, or its cell has not been run."]
        elif verdict.passed:
            lines = [f"{name}: {_what_passed(public)}", "The hidden checks will also look at:"]
            lines += [f"- {title}" for title in public.hidden]
        else:
            lines = [f"{name}: not right yet.", *verdict.lines]
            if verdict.unknown_name:
                lines.append(f"Have you run the cell that defines `{verdict.unknown_name}`?")
        if verdict.attempted and not verdict.passed:
            lines += [
                f"It builds on `{used}`, which does not pass yet. Look at that first."
                for used in public.uses
                if used in self._keys() and not _mark(self._key(used), names).passed
            ]
        if _calls_input(names.get("In", [])[-2:]):
            lines.append(_INPUT_WARNING)
        # `nbgrader validate` counts a cell that writes to stderr as failed.
        failed = os.environ.get("NBGRADER_VALIDATING") and not verdict.passed
        print(*lines, sep="\n  ", file=sys.stderr if failed else sys.stdout)

    def ready(self, *exercises: str) -> bool:
        """Whether these answers pass, so that an experiment can use them."""
        names = sys._getframe(1).f_globals
        waiting = [name for name in exercises if not _mark(self._key(name), names).passed]
        if waiting:
            print(f"This cell will run once these pass their checks: {', '.join(waiting)}.")
        return not waiting

    def summary(self, *exercises: str) -> None:
        """Say which answers are unattempted or failing: the ones named, or else all in the assignment."""
        names = sys._getframe(1).f_globals
        states: dict[str, list[str]] = {}
        for name in exercises or self._keys():
            public = self._key(name)
            verdict = _mark(public, names)
            if verdict.passed:
                state = "Answered, but not checked here" if _form_only(public) else "Right on the examples"
            else:
                state = (
                    "Not right yet"
                    if verdict.attempted and verdict.unknown_name != name
                    else "Not yet attempted"
                )
            states.setdefault(state, []).append(name)
        for state in sorted(states):
            print(f"{state}: {', '.join(states[state])}")
        print("This is not your mark: hidden checks try other inputs, and a person reads any written answer.")
        if _calls_input(names.get("In", [])):
            print(_INPUT_WARNING)

    def _key(self, name: str) -> PublicKey:
        keys = self._keys()
        if name not in keys:
            raise ValueError(f"There is no exercise {name!r}. There are: {', '.join(keys)}.")
        return keys[name]


def _mark(public: PublicKey, names: dict[str, Any]) -> Verdict:
    student = Student(in_process(names))
    if isinstance(public.key, FunctionKey):
        return mark_function(public.key, student)
    return mark_question(public.key, student)


def _form_only(public: PublicKey) -> bool:
    if isinstance(public.key, FunctionKey):
        return not public.key.examples
    return any(part.expected is None for part in public.key.parts)


def _what_passed(public: PublicKey) -> str:
    if _form_only(public):
        return "your answer has the right form. Whether it is right is not checked here."
    if isinstance(public.key, FunctionKey):
        return f"passed all {len(public.key.examples)} public examples."
    return "passed at the public values of its symbols."


def _calls_input(cells: list[str]) -> bool:
    for source in cells:
        try:
            calls = [node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
        except (SyntaxError, ValueError, TypeError):
            continue
        if any(isinstance(function, ast.Name) and function.id == "input" for function in calls):
            return True
    return False
