"""The check that a student runs in the notebook, against public examples."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .. import variants
from ..exercises.hints import AnswerCell, add_hints, is_mathematics
from ..exercises.key import FunctionKey, PublicKey, QuestionKey
from ..exercises.verdict import Verdict
from ..values.show import shorten
from . import live_notebook
from .live_marking import Hung, LiveMarking

_INPUT_WARNING = (
    "Warning: a cell that you ran calls input(). Nobody is there to type when your notebook is graded, "
    "so that cell will fail. Put the value in the code instead."
)
_RUN_ABOVE = (
    "After a restart, nothing is defined until its cell has run again.\n  "
    "Choose Run > Run All Above Selected Cell (in Colab, Runtime > Run before), then run this cell."
)
OTHER_FORM = "right values, in another form."
SAFEST_TO_MATCH = "A person will decide whether that costs marks. It is safest to match the solution's form."
CELL_FAILED = "its cell failed when you last ran it."
_NOT_RUN = "Not yet attempted, or not run"
_LINES_OF_PRINTS = 30
_LONGEST_PRINTED_LINE = 200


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
        self._keys = keys
        self._judged = judged
        self._hung: dict[str, Hung] = {}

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
        names = caller.f_globals
        marking = self._marking(names)
        verdicts = {name: marking.verdict(self._key(name).key.name) for name in exercises}
        waiting = [name for name, verdict in verdicts.items() if not verdict.is_right]
        if waiting:
            print(f"This cell will run once these pass their checks: {', '.join(waiting)}.")
            unrun = [name for name in waiting if self._has_not_run(name, marking)]
            if unrun:
                print(f"Not run since the kernel started: {', '.join(unrun)}.\n  {_RUN_ABOVE}")
            return False
        missing = live_notebook.missing_names(caller)
        if missing:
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
        listed = exercises or self._keys()
        states = {name: self._state(name, marking, explain=False) for name in listed}
        if self._judged and not exercises:
            states |= {name: _State(heading, heading) for name, heading in self._judged(names).items()}
        for heading in sorted({state.heading for state in states.values()}):
            under_it = [name for name, state in states.items() if state.heading == heading]
            print(f"{heading}: {', '.join(under_it)}")
        for name, state in states.items():
            if state.waits_for:
                print(f"{name} builds on {' and '.join(state.waits_for)}, so the fault may not be its own.")
        if any(state.heading == _NOT_RUN for state in states.values()):
            print(_RUN_ABOVE)
        print("This is not your mark: hidden checks try other inputs, and a person reads any written answer.")
        if variants.last_id is not None and not variants.plain_id(variants.last_id):
            print(variants.BLANK_ID)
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
        if any(variable in marking.names for variable in bound):
            return False
        return not live_notebook.answer_cell(bound, marking.names).source

    def _state(self, name: str, marking: LiveMarking, *, explain: bool) -> _State:
        public = self._key(name)
        if self._has_not_run(name, marking):
            return _State(_NOT_RUN, "not yet attempted, or its cell has not been run.", [_RUN_ABOVE])
        verdict = marking.verdict(name)
        cell = live_notebook.answer_cell(_bound_by(public), marking.names)
        if verdict.is_right and cell.raised:
            return _State("Not right yet", CELL_FAILED, cell_failure(cell))
        if verdict.passed:
            printed = marking.first_prints(name) if explain else ""
            return _passed(public, printed)
        if verdict.is_right:
            return _State("Right, in another form", OTHER_FORM, [*verdict.lines, SAFEST_TO_MATCH])

        waits_for = marking.failing_helpers(name)
        if not waits_for:
            clash = marking.clash(name)
            if clash:
                return _clashing(clash)
        if explain:
            verdict = marking.explained(name)
        add_hints(verdict, cell)
        if waits_for:
            return _waiting(waits_for)
        return _failed(name, public, verdict, marking.names)


def report(name: str, verdict: Verdict, names: dict[str, Any]) -> list[str]:
    """What to tell a student, in their own notebook, of an answer that did not pass."""
    advice = {mistake.message for mistake in verdict.mistakes}
    lines: list[str] = []
    for line in verdict.lines:
        if lines and line in advice:
            # A blank line sets each further mistake, with its example, apart from the one before.
            lines.append(f"\n  {line}")
        else:
            lines.append(line)
    if verdict.where:
        lines.append(verdict.where.sentence())
    unknown = verdict.unknown_name
    if unknown and unknown not in names and not is_mathematics(unknown):
        doubt = f"Is `{unknown}` spelt right? Have you run the cell that defines `{unknown}`?"
        lines.append(_cell_to_run(unknown, name, names) or doubt)
    return lines + quoted_prints("On that input, your code printed:", verdict.printed)


def cell_failure(cell: AnswerCell) -> list[str]:
    """For an answer that passes, though its cell did not run to the end."""
    lines = [f"{cell.raised}: {shorten(' '.join(cell.text.split()))}".removesuffix(": ")]
    if cell.where:
        lines.append(cell.where.sentence())
    return [*lines, "What passes here may be an earlier version. Mend the cell, and run it again."]


def _cell_to_run(unknown: str, answer: str, names: dict[str, Any]) -> str:
    """Advice to run the cell above an answer that defines an unknown name, or ""."""
    if not unknown or unknown in names:
        return ""
    cell = live_notebook.cell_that_makes(unknown, names, above=answer)
    if not cell:
        return ""
    return f"`{unknown}` is made by {cell}. Run that first.\n  {_RUN_ABOVE}"


def _clashing(clash: str) -> _State:
    lines = [clash, "It costs no marks, but change one of the two, so that the experiments can run."]
    return _State(
        "Right, but does not fit an earlier answer",
        "right in itself, but it does not fit an earlier answer.",
        lines,
    )


def _waiting(waits_for: list[str]) -> _State:
    lines = [f"It builds on `{used}`, which does not pass yet. Look at that first." for used in waits_for]
    return _State("Not right yet", "cannot be checked yet.", lines, waits_for)


def _failed(name: str, public: PublicKey, verdict: Verdict, names: dict[str, Any]) -> _State:
    """For an answer whose failure is not down to an earlier one."""
    if not verdict.attempted:
        return _State("Not yet attempted", "not yet attempted.")
    if verdict.unknown_name not in _bound_by(public):
        advice = _cell_to_run(verdict.unknown_name, name, names)
        if advice:
            return _State(_NOT_RUN, "cannot be checked yet.", [advice])
    return _State("Not right yet", "not right yet.", report(name, verdict, names))


def _passed(public: PublicKey, printed: str) -> _State:
    state = _what_passed(public.key)
    state.lines.append("The hidden checks will also look at:")
    state.lines += [f"- {title}" for title in public.hidden]
    state.lines += quoted_prints("On the first example, your code printed:", printed)
    return state


def _what_passed(key: FunctionKey | QuestionKey) -> _State:
    """How much it means to pass, which depends on what the public key holds."""
    right = "Right on the examples"
    what = "is filled in"
    if isinstance(key, FunctionKey):
        count = sum(len(group.cases) for group in key.groups)
        if count:
            return _State(right, f"passed all {count} public examples.")
    elif all(part.expected is not None for part in key.parts):
        return _State(right, "passed at the public values of its symbols.")
    elif all(part.form for part in key.parts):
        what = "has the right form"
    headline = f"your answer {what}. Whether it is right is not checked here."
    return _State("Answered, but not checked here", headline)


def quoted_prints(heading: str, printed: str) -> list[str]:
    lines = [f"| {line[:_LONGEST_PRINTED_LINE]}" for line in printed.rstrip().splitlines()]
    if len(lines) > _LINES_OF_PRINTS:
        lines[_LINES_OF_PRINTS:] = ["| ... and more"]
    return [heading, *lines] if lines else []


def _bound_by(public: PublicKey) -> list[str]:
    key = public.key
    if isinstance(key, FunctionKey):
        return [key.name]
    return [name for part in key.parts for name in part.names]
