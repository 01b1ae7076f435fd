"""Which of the solution's calls in a test can stand by themselves as examples."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from fairmark.checks.cells.key import CellKey, SolutionCall
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.student import Student
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.grading.judged.solution import JudgedCell
from fairmark.runner.session import Session

# For one cell's calls that are tried again by themselves.
_MOST_EXAMPLES = 40
_EXAMPLE_SECONDS = 1


def keep_true_examples(cell: JudgedCell, session: Session) -> None:
    """A result may depend on more than the arguments, such as a seed. The call is then no example."""
    _answer_sequences(cell, session)
    # By identity, as the two keys share some calls.
    calls = {id(call): call for call in (*cell.key.calls, *cell.public.calls) if call.tree}
    if not calls:
        return
    untrue = dict(calls)
    with session.forked() as copy, suppress(Stopped):
        if copy:
            student = Student(copy.link())
            for identity, call in islice(calls.items(), _MOST_EXAMPLES):
                if copy.seconds_used < _EXAMPLE_SECONDS and _gives_the_same(student, call, cell.key):
                    del untrue[identity]
    for call in untrue.values():
        call.tree = None


def _answer_sequences(cell: JudgedCell, session: Session) -> None:
    """Give each sequence the solution's result, and drop those that have none."""
    sequences = {id(call): call for call in (*cell.key.sequences, *cell.public.sequences)}
    if not sequences:
        return
    answered: dict[int, SolutionCall] = {}
    with session.forked() as copy, suppress(Stopped):
        if copy:
            student = Student(copy.link())
            for identity, call in sequences.items():
                if len(answered) >= _MOST_EXAMPLES or copy.seconds_used > _EXAMPLE_SECONDS:
                    break
                with_result = _with_result(student, call)
                if with_result and _gives_the_same(student, with_result, cell.key):
                    answered[identity] = with_result
    for key in (cell.key, cell.public):
        key.sequences = [answered[id(call)] for call in key.sequences if id(call) in answered]


def _with_result(student: Student, call: SolutionCall) -> SolutionCall | None:
    outcome = student.call(call.name, call.case.args, {}, as_data=True)
    if outcome.raised or outcome.value is None:
        return None
    try:
        return replace(call, tree=wire.encode([list(call.case.args), {}, outcome.value]))
    except wire.WireError:  # it is a method, say
        return None


def _gives_the_same(student: Student, call: SolutionCall, key: CellKey) -> bool:
    case = call.case
    for _ in range(2):  # twice, as a function may have a memory
        outcome = student.call(call.name, case.args, case.kwargs, as_data=True)
        if outcome.raised or difference(outcome.value, case.expected, key.tolerance):
            return False
    return True
