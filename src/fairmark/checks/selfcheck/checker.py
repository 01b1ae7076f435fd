"""The check that a student runs in the notebook, against public examples."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..exercises.hints import AnswerCell, add_hints, is_mathematics
from ..exercises.key import FunctionKey, PublicKey
from ..exercises.verdict import Verdict
from . import live_notebook
from .live_marking import LiveMarking

_INPUT_WARNING = (
    "Warning: a cell that you ran calls input(). Nobody is there to type when your notebook is graded, "
    "so that cell will fail. Put the value in the code instead."
)
_RUN_ABOVE = (
    "After a restart, nothing is defined until its cell has run again.\n  "
    "Choose Run > Run All Above Selected Cell (in Colab, Runtime > Run before), then run this cell."
)
_LINES_OF_PRINTS = 30


@dataclass
class _State:
    """How one answer stands: a heading of the summary, and what its own check says."""

    heading: str
    headline: str
    lines: list[str] = field(default_factory=list)
    waits_for: list[str] = field(default_factory=list)  # earlier answers that it uses, and that fail


class SelfCheck:
    """`keys` gives the public keys by exercise. Each method reads the names of the notebook that calls it.

    `judged` gives, from those names, how each `%%judge` cell stands, for the summary.
    """

    def __init__(
        self,
        keys: Callable[[], dict[str, PublicKey]],
        judged: Callable[[dict[str, Any]], dict[str, str]] | None = None,
    ) -> None:
        self._keys, self._judged = keys, judged
        self._hung: dict[str, Any] = {}

    def check(self, name: str) -> None:
        """Try one answer on public examples, and say what passed and what did not.

        Parameters
        ----------
        name
            The exercise, which is usually the name of the function that you wrote.

        Example
        -------
        >>> selfcheck.check("sigmoid")
        sigmoid: passed all 7 public examples.
        """
        names = sys._getframe(1).f_globals
        self._hung.pop(name, None)
        marking = self._marking(names)
        state = self._state(name, marking, explain=True)
        lines = [f"{name}: {state.headline}", *state.lines]
        if live_notebook.calls_input(names, last=2):
            lines.append(_INPUT_WARNING)
        # `nbgrader validate` counts a cell that writes to stderr as failed.
        failed = os.environ.get("NBGRADER_VALIDATING") and not marking.verdict(name).passed
        print(*lines, sep="\n  ", file=sys.stderr if failed else sys.stdout)

    def ready(self, *exercises: str) -> bool:
        """Whether an experiment can run: these answers pass, and the cells that it needs have been run.

        If not, it prints what to do first.

        Parameters
        ----------
        exercises
            The answers that the experiment uses.

        Example
        -------
        >>> if selfcheck.ready("sigmoid"):
        ...     plt.plot(scores, sigmoid(scores))
        """
        caller = sys._getframe(1)
        names, marking = caller.f_globals, self._marking(caller.f_globals)
        verdicts = {name: marking.verdict(self._key(name).key.name) for name in exercises}
        if waiting := [name for name, verdict in verdicts.items() if not verdict.passed]:
            print(f"This cell will run once these pass their checks: {', '.join(waiting)}.")
            if unrun := [name for name in waiting if self._has_not_run(name, marking)]:
                print(f"Not run since the kernel started: {', '.join(unrun)}.\n  {_RUN_ABOVE}")
            return False
        if missing := live_notebook.missing_names(caller):
            cell = live_notebook.cell_that_makes(missing[0], names) or "a cell above"
            print(f"This cell needs `{missing[0]}`, which is made by {cell}. Run that first.\n  {_RUN_ABOVE}")
        return not missing

    def summary(self, *exercises: str) -> None:
        """Say which answers are unattempted or failing.

        Parameters
        ----------
        exercises
            The answers to list. With none, it lists all of the assignment's.

        Example
        -------
        >>> selfcheck.summary()
        Not yet attempted: softmax
        Right on the examples: sigmoid, gradient
        """
        names = sys._getframe(1).f_globals
        marking = self._marking(names)
        states = {name: self._state(name, marking, explain=False) for name in exercises or self._keys()}
        if self._judged and not exercises:
            states |= {name: _State(heading, heading) for name, heading in self._judged(names).items()}
        for heading in sorted({state.heading for state in states.values()}):
            print(f"{heading}: {', '.join(name for name in states if states[name].heading == heading)}")
        for name, state in states.items():
            if state.waits_for:
                print(f"{name} builds on {' and '.join(state.waits_for)}, so the fault may not be its own.")
        if any(state.heading == _NOT_RUN for state in states.values()):
            print(_RUN_ABOVE)
        print("This is not your mark: hidden checks try other inputs, and a person reads any written answer.")
        if live_notebook.calls_input(names):
            print(_INPUT_WARNING)

    def _marking(self, names: dict[str, Any]) -> LiveMarking:
        return LiveMarking(self._keys(), names, self._hung)

    def _key(self, name: str) -> PublicKey:
        keys = self._keys()
        if name not in keys:
            raise ValueError(f"There is no exercise {name!r}. There are: {', '.join(keys)}.")
        return keys[name]

    def _has_not_run(self, name: str, marking: LiveMarking) -> bool:
        bound = _bound_by(self._key(name))
        nothing = not any(each in marking.names for each in bound)
        return nothing and not live_notebook.answer_cell(bound, marking.names).source

    def _state(self, name: str, marking: LiveMarking, *, explain: bool) -> _State:
        public, names = self._key(name), marking.names
        if self._has_not_run(name, marking):
            return _State(_NOT_RUN, "not yet attempted, or its cell has not been run.", [_RUN_ABOVE])
        verdict, cell = marking.verdict(name), live_notebook.answer_cell(_bound_by(public), names)
        if verdict.passed:
            return _passed(public, cell, marking.first_prints(name) if explain else "")

        waits_for = marking.failing_helpers(name)
        if not waits_for and (clash := marking.clash(name)):
            lines = [clash, "It costs no marks, but change one of the two, so that the experiments can run."]
            return _State(
                "Right, but does not fit an earlier answer",
                "right in itself, but it does not fit an earlier answer.",
                lines,
            )
        if explain:
            verdict = marking.explained(name)
        add_hints(verdict, cell)
        if not verdict.attempted and not waits_for:
            return _State("Not yet attempted", "not yet attempted.")
        unknown = verdict.unknown_name
        if (
            not waits_for
            and unknown not in _bound_by(public)
            and (advice := _cell_to_run(unknown, name, names))
        ):
            return _State(_NOT_RUN, "cannot be checked yet.", [advice])
        if not waits_for:
            return _State("Not right yet", "not right yet.", report(name, verdict, names))
        lines = [f"It builds on `{used}`, which does not pass yet. Look at that first." for used in waits_for]
        return _State("Not right yet", "cannot be checked yet.", lines, waits_for)


_NOT_RUN = "Not yet attempted, or not run"


def report(name: str, verdict: Verdict, names: dict[str, Any]) -> list[str]:
    """What to tell a student, in their own notebook, of an answer that did not pass."""
    advice = {mistake.message for mistake in verdict.mistakes}
    # A blank line sets each further mistake, with its example, apart from the one before.
    lines = [
        f"\n  {line}" if number and line in advice else line for number, line in enumerate(verdict.lines)
    ]
    lines = [*lines, *([verdict.where.sentence()] if verdict.where else [])]
    unknown = verdict.unknown_name
    if unknown and unknown not in names and not is_mathematics(unknown):
        doubt = f"Is `{unknown}` spelt right? Have you run the cell that defines `{unknown}`?"
        lines.append(_cell_to_run(unknown, name, names) or doubt)
    return lines + quoted_prints("On that input, your code printed:", verdict.printed)


def _cell_to_run(unknown: str, answer: str, names: dict[str, Any]) -> str:
    cell = unknown and unknown not in names and live_notebook.cell_that_makes(unknown, names, above=answer)
    return f"`{unknown}` is made by {cell}. Run that first.\n  {_RUN_ABOVE}" if cell else ""


def _passed(public: PublicKey, cell: AnswerCell, printed: str) -> _State:
    key, heading = public.key, "Right on the examples"
    if isinstance(key, FunctionKey) and (count := sum(len(group.cases) for group in key.groups)):
        headline = f"passed all {count} public examples."
    elif not isinstance(key, FunctionKey) and all(part.expected is not None for part in key.parts):
        headline = "passed at the public values of its symbols."
    else:
        heading = "Answered, but not checked here"
        has_form = not isinstance(key, FunctionKey) and all(part.form for part in key.parts)
        what = "has the right form" if has_form else "is filled in"
        headline = f"your answer {what}. Whether it is right is not checked here."
    lines = ["The hidden checks will also look at:", *(f"- {title}" for title in public.hidden)]
    if cell.raised == "SyntaxError":
        lines.insert(
            0, "Warning: that was an earlier version. When you last ran its cell, it had a syntax error."
        )
    return _State(
        heading, headline, lines + quoted_prints("On the first example, your code printed:", printed)
    )


def quoted_prints(heading: str, printed: str) -> list[str]:
    lines = [f"| {line[:200]}" for line in printed.rstrip().splitlines()]
    if len(lines) > _LINES_OF_PRINTS:
        lines[_LINES_OF_PRINTS:] = ["| ... and more"]
    return [heading, *lines] if lines else []


def _bound_by(public: PublicKey) -> list[str]:
    key = public.key
    return [key.name] if isinstance(key, FunctionKey) else [name for part in key.parts for name in part.names]
