"""Learning what each test asks of an answer, and what is right on fresh inputs of the same sort.

An Exercise or Question says so itself. For any other test, the notebook's solution is run in a sandboxed
process of its own, which no student's code ever enters, and the test's calls to it are recorded.
"""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from fairmark.checks.examples.allowed import Allowed
from fairmark.checks.examples.case import Case
from fairmark.checks.examples.variations import answered, fresh_cases, renamed, smaller
from fairmark.checks.exercises.key import FunctionKey, QuestionKey
from fairmark.checks.values import wire
from fairmark.checks.values.tolerance import Tolerance
from fairmark.explain.copies import Copies
from fairmark.explain.probes import Outcome, Probe, decoded
from fairmark.explain.problems import names_used
from fairmark.explain.recorder import Recorder
from fairmark.explain.screen import CopyLost, ask
from fairmark.grading.job import Job, Step
from fairmark.grading.notebook_runner import NotebookRunner, RunningNotebook
from fairmark.notebook import code_text

log = logging.getLogger(__name__)

_FRESH = 36  # for each function, besides those made from each scored case
_MOST_SCORED = 30  # calls of one function in one test
_LARGEST = 40_000  # characters of one call's arguments
_LARGEST_OUTCOME = 10 * _LARGEST
_MOST_WITH_RELATIVES = 12  # scored cases of one function
_MOST_CUT_DOWN = 4  # calls in one test
_FEW_ROWS = 8  # the first proposals of `smaller`, which keep up to 16 rows
_SECONDS = 30
LEAST_BUDGET, _MOST_BUDGET = 4, 60  # seconds of the student's code, for one answer
_BUDGET_IN_SOLUTIONS = 100
_STEPS_OF_A_PROBE = 200_000
_SECONDS_OF_A_PROBE = 2
# Loose, as the test's own tolerance is not known. The test itself has the last word.
_TOLERANCE = Tolerance(rtol=1e-4, atol=1e-7)
_IGNORES_ORDER = {"sorted", "set", "Counter", "assertCountEqual", "assert_count_equal", "order"}


@dataclass
class Reference:
    """By grade id: each test's probes with fresh ones, and the time that each cell takes in the solution."""

    probes: dict[str, list[Probe]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    scored: set[str] = field(default_factory=set)  # every test's inputs, as by `Probe.identity`

    def allowance(self, cells: Iterable[str]) -> float:
        """How many times the least budget the search of one answer gets. `cells` are it and its tests."""
        own = sum(self.seconds.get(name, 0) for name in cells)
        return min(LEAST_BUDGET + _BUDGET_IN_SOLUTIONS * own, _MOST_BUDGET) / LEAST_BUDGET


_references: WeakKeyDictionary[NotebookRunner, dict[str, dict[str, Reference]]] = WeakKeyDictionary()
_learning = threading.Lock()


def references(runner: NotebookRunner, solution: Job) -> dict[str, Reference]:
    """By notebook. A worker learns them once for each variant of the solution."""
    with _learning:
        known, text = _references.setdefault(runner, {}), repr(solution.notebooks)
        if text not in known:
            with closing(runner.notebooks(solution)) as notebooks:
                known[text] = {notebook.name: _learn(notebook) for notebook in notebooks}
        return known[text]


def _learn(notebook: RunningNotebook) -> Reference:
    notebook.marking = None  # only the notebook's state is wanted
    reference = Reference()
    answers: set[str] = set()
    tests = [step for step in notebook.steps if step.role == "test"]
    last_recorded = max((test.position for test in tests if not test.exercise), default=-1)
    for step in notebook.steps:
        if step.role == "answer":
            answers |= code_text.names_bound(step.source)
        elif step.exercise and notebook.runner.graders:
            key = notebook.runner.graders.key(step.exercise, notebook.variant)
            reference.probes[step.name] = list(_of_key(key, step.name))
        elif step.role == "test":
            try:
                _record(notebook, step, sorted(answers & names_used(step.source)), reference)
            except CopyLost:
                log.info("The solution's calls in %s could not be recorded", step.name)
        if step.position < last_recorded and not step.exercise:
            began = notebook.session.seconds_used
            notebook.run(step)
            reference.seconds.setdefault(step.name, notebook.session.seconds_used - began)
    for test, probes in reference.probes.items():
        reference.probes[test] = [probe for probe in probes if not _falsely_fresh(probe, reference)]
    return reference


def _falsely_fresh(probe: Probe, reference: Reference) -> bool:
    """Whether it was made as a fresh case, but is the input of some test."""
    return not probe.test and probe.identity in reference.scored


def _of_key(key: FunctionKey | QuestionKey, test: str) -> Iterator[Probe]:
    if not isinstance(key, FunctionKey):
        for part in key.parts:
            if part.kind == "value":
                wanted = {"value": wire.encode(part.expected)}
                yield Probe("read", part.names[0], None, wanted, part.tolerance, test)
        return
    for group in key.groups:
        yield from _of_cases(key, group.cases, test)
        yield from _of_cases(key, group.spares, test="")
    for case in key.examples:
        yield Probe.of_case(key.name, case, key.tolerance)


def _of_cases(key: FunctionKey, cases: Iterable[Case], test: str) -> Iterator[Probe]:
    probes = (Probe.of_case(key.name, case, key.tolerance, test) for case in cases)
    small = (probe for probe in probes if probe.size <= _LARGEST)
    return islice(small, _MOST_SCORED)


def _record(notebook: RunningNotebook, test: Step, names: list[str], reference: Reference) -> None:
    """Add one test's probes to the reference. `names` are those of the answers that the test uses."""
    with Copies(notebook, 3 * _SECONDS) as copies:
        copy = copies.open(helper=Recorder).session
        ask(copies.send, "record", names=names)
        if not names or not copies.passes(test, watch=False):
            return  # there is no solution to go by, or the source has changed since it was released
        reference.seconds[test.name] = copy.seconds_used
        order_matters = _IGNORES_ORDER.isdisjoint(code_text.words(test.source))
        tolerance = replace(_TOLERANCE, order=order_matters)
        recorded = ask(copies.send, "recorded")
        calls = [Probe("call", name, arguments, {}, tolerance, test.name) for name, arguments in recorded]
        calls += _sequences(notebook, test, tolerance)
        reference.scored |= {probe.identity for probe in calls}
        names = sorted({*names, *(probe.name for probe in calls)})
        distinct = {probe.identity: probe for probe in _small_enough(calls)}

        copies.open(seconds=_SECONDS)
        probes = reference.probes[test.name] = []  # what it has so far is kept if the copy is lost
        for name in names:
            own_calls = [probe for probe in distinct.values() if probe.name == name]
            if not own_calls:
                probes += _answered(copies, [Probe("read", name, None, {}, tolerance, test.name)])
                continue
            own_calls.sort(key=lambda probe: probe.size)
            scored = _answered(copies, own_calls[:_MOST_SCORED])
            probes += scored
            if scored:
                probes += _answered(copies, _fresh(copies, scored))


def _small_enough(calls: list[Probe]) -> Iterator[Probe]:
    """A call on large data would slow every trial, so some of its rows stand in for it."""
    yield from (probe for probe in calls if probe.size <= _LARGEST)
    for probe in [probe for probe in calls if probe.size > _LARGEST][:_MOST_CUT_DOWN]:
        allowed = Allowed([other.case() for other in calls[:_MOST_SCORED] if other.name == probe.name])
        cuts = filter(allowed, islice(smaller(probe.case(), allowed), _FEW_ROWS))
        fitting = [replace(probe, arguments=wire.encode([cut.args, cut.kwargs])) for cut in cuts]
        yield from [cut for cut in fitting if cut.size <= _LARGEST][-2:]


def _sequences(notebook: RunningNotebook, test: Step, tolerance: Tolerance) -> list[Probe]:
    """What a judged cell does with objects of the answer's classes."""
    if not (test.judged and notebook.judged):
        return []
    key = notebook.judged.solution.cells[test.name].key
    return [Probe.of_case(call.name, call.case, tolerance, test.name) for call in key.sequences]


def _answered(copies: Copies, probes: list[Probe]) -> list[Probe]:
    """The probes to which the solution gives an answer that is data, and is the same each time."""
    first = _outcomes(copies, probes)
    second = _outcomes(copies, probes)
    kept = []
    for probe, outcome, again in zip(probes, first, second, strict=True):
        if (
            outcome == again
            and _is_an_answer(probe, outcome)
            and len(json.dumps(outcome)) <= _LARGEST_OUTCOME
        ):
            wanted = {part: tree for part, tree in outcome.items() if part != "reached"}
            kept.append(replace(probe, wanted=wanted))
    return kept


def _is_an_answer(probe: Probe, outcome: Outcome) -> bool:
    """An error counts only on a call that a test makes."""
    if "value" in outcome:
        return True
    return bool(probe.test) and probe.kind == "call" and "raised" in outcome


def _outcomes(copies: Copies, probes: list[Probe]) -> list[Outcome]:
    """What the solution gives on each probe."""
    ask(copies.send, "load", probes=[probe.request() for probe in probes])
    distinct: list[Outcome] = []
    seen: list[int] = []  # for each probe so far, its outcome's place in `distinct`
    while len(seen) < len(probes):  # a probe that is stopped ends a request
        limits = [(number, _STEPS_OF_A_PROBE) for number in range(len(seen), len(probes))]
        reply = ask(
            copies.send,
            "try",
            text="",
            edits=[(0, 0, "")],
            limits=limits,
            seconds=_SECONDS_OF_A_PROBE,
            detail=False,
        )
        distinct += reply["outcomes"]
        trial = reply["trials"][0]
        numbers = trial[0]
        if not numbers:
            raise CopyLost
        seen += numbers
    return [distinct[number] for number in seen]


def _fresh(copies: Copies, scored: list[Probe]) -> list[Probe]:
    """Further calls of the same function, which do not yet have their right results."""
    first = scored[0]

    def solution(*args: Any, **kwargs: Any) -> Any:
        (outcome,) = _outcomes(copies, [replace(first, arguments=wire.encode([args, kwargs]), wanted={})])
        return decoded(outcome)["value"]  # a KeyError says that the solution does not take this input

    known = [probe.case() for probe in scored]
    made = {}
    for case in [*_relatives(known, solution), *fresh_cases(known, solution, _FRESH)]:
        with suppress(wire.WireError):
            probe = replace(first, arguments=wire.encode([case.args, case.kwargs]), wanted={}, test="")
            made[probe.identity] = probe
    return list(made.values())


def _relatives(known: list[Case], solution: Callable[..., Any]) -> Iterator[Case]:
    """Inputs of the same pattern as a scored one, so that what fails there is likely to fail here."""
    returning = [case for case in known if not case.raises]
    allowed = Allowed(returning)
    for case in returning[:_MOST_WITH_RELATIVES]:
        cuts = islice(smaller(case, allowed), 30)
        shorter = list(islice(filter(allowed, cuts), 3))
        for source in (case, *shorter):
            most = 2 if source is case else 1
            renamings = filter(allowed, renamed(source, allowed))
            for relative in islice(renamings, most):
                if answered(relative, solution, allowed):
                    yield relative
