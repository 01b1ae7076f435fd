"""Learning what each test asks of an answer, and what is right on fresh inputs of the same sort.

An Exercise or Question says so itself. For any other test, the notebook's solution is run in a sandboxed
process of its own, which no student's code ever enters, and the test's calls to it are recorded.
"""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from fairmark.checks.examples.allowed import Allowed
from fairmark.checks.examples.case import Case
from fairmark.checks.examples.variations import answered, fresh_cases, renamed, smaller
from fairmark.checks.exercises.key import FunctionKey
from fairmark.checks.values import wire
from fairmark.checks.values.tolerance import Tolerance
from fairmark.explain.copies import Copies
from fairmark.explain.probes import Outcome, Probe, decoded
from fairmark.explain.problems import names_used
from fairmark.explain.recorder import Recorder
from fairmark.explain.screen import CopyLost, ask
from fairmark.grading.job import Job, Step
from fairmark.grading.notebook_runner import NotebookRunner, RunningNotebook
from fairmark.judge.graders import Graders
from fairmark.notebook import code_text

log = logging.getLogger(__name__)

_FRESH = 36  # for each function, besides those made from each scored case
_MOST_SCORED, _LARGEST = 30, 40_000  # calls of one function in one test, and the characters of each
_SECONDS = 30
# Loose, as the test's own tolerance is not known. The test itself has the last word.
_TOLERANCE = Tolerance(rtol=1e-4, atol=1e-7)
_IGNORES_ORDER = {"sorted", "set", "Counter", "assertCountEqual", "assert_count_equal", "order"}


@dataclass
class Reference:
    """For each test of a notebook, by grade id: its probes with fresh ones, and its time on the solution."""

    probes: dict[str, list[Probe]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    scored: set[str] = field(default_factory=set)  # every test's inputs, as by `Probe.identity`


_references: WeakKeyDictionary[NotebookRunner, dict[str, Reference]] = WeakKeyDictionary()
_learning = threading.Lock()


def references(runner: NotebookRunner, solution: Job) -> dict[str, Reference]:
    """By notebook. A worker learns them once."""
    with _learning:
        if runner not in _references:
            with closing(runner.notebooks(solution)) as notebooks:
                _references[runner] = {notebook.name: _learn(notebook) for notebook in notebooks}
        return _references[runner]


def _learn(notebook: RunningNotebook) -> Reference:
    notebook.marking = None  # only the notebook's state is wanted
    reference = Reference()
    answers: set[str] = set()
    steps = notebook.steps
    last = max((step.position for step in steps if step.role == "test" and not step.exercise), default=-1)
    for step in steps:
        if step.role == "answer":
            answers |= code_text.names_bound(step.source)
        elif step.exercise and notebook.runner.graders:
            reference.probes[step.name] = list(_of_key(notebook.runner.graders, step.exercise, step.name))
        elif step.role == "test":
            try:
                _record(notebook, step, sorted(answers & names_used(step.source)), reference)
            except CopyLost:
                log.info("The solution's calls in %s could not be recorded", step.name)
        if step.position < last and not step.exercise:
            notebook.run(step)
    for probes in reference.probes.values():
        probes[:] = [probe for probe in probes if probe.test or probe.identity not in reference.scored]
    return reference


def _of_key(graders: Graders, exercise: str, test: str) -> Iterator[Probe]:
    key = graders.key(exercise)
    if not isinstance(key, FunctionKey):
        for part in key.parts:
            if part.kind == "value":
                wanted = {"value": wire.encode(part.expected)}
                yield Probe("read", part.names[0], None, wanted, part.tolerance, test)
        return
    for group in key.groups:
        for cases, scored_by in ((group.cases, test), (group.spares, "")):
            probes = (Probe.of_case(key.name, case, key.tolerance, scored_by) for case in cases)
            yield from islice((probe for probe in probes if probe.size <= _LARGEST), _MOST_SCORED)
    yield from (Probe.of_case(key.name, case, key.tolerance) for case in key.examples)


def _record(notebook: RunningNotebook, test: Step, names: list[str], reference: Reference) -> None:
    with Copies(notebook, 3 * _SECONDS) as copies:
        copy = copies.open(helper=Recorder).session
        ask(copies.send, "record", names=names)
        if not names or not copies.passes(test, watch=False):
            return  # there is no solution to go by, or the source has changed since it was released
        reference.seconds[test.name] = copy.seconds_used
        order = _IGNORES_ORDER.isdisjoint(code_text.words(test.source))
        tolerance = replace(_TOLERANCE, order=order)
        calls = [
            Probe("call", name, tree, {}, tolerance, test.name) for name, tree in ask(copies.send, "recorded")
        ]
        reference.scored |= {probe.identity for probe in calls}
        calls = list({probe.identity: probe for probe in calls if probe.size <= _LARGEST}.values())

        copies.open(seconds=_SECONDS)
        probes = reference.probes[test.name] = []
        for name in names:
            own = [probe for probe in calls if probe.name == name]
            read = Probe("read", name, None, {}, tolerance, test.name)
            answered_own = _answered(
                copies, sorted(own, key=lambda probe: probe.size)[:_MOST_SCORED] or [read]
            )
            probes += answered_own
            if own and answered_own:
                probes += _answered(copies, list(_fresh(copies, answered_own)))


def _answered(copies: Copies, probes: list[Probe]) -> list[Probe]:
    """The probes to which the solution gives an answer that is data, and is the same each time."""
    first, second = (_outcomes(copies, probes) for _ in range(2))
    return [
        replace(probe, wanted={part: tree for part, tree in outcome.items() if part != "reached"})
        for probe, outcome, again in zip(probes, first, second, strict=True)
        if outcome == again
        and ("value" in outcome or (probe.test and probe.kind == "call" and "raised" in outcome))
        and len(json.dumps(outcome)) <= 10 * _LARGEST
    ]


def _outcomes(copies: Copies, probes: list[Probe]) -> list[Outcome]:
    ask(copies.send, "load", probes=[probe.request() for probe in probes])
    outcomes: list[Outcome] = []
    seen: list[int] = []
    while len(seen) < len(probes):  # a probe that is stopped ends a request
        limits = [(number, 200_000) for number in range(len(seen), len(probes))]
        reply = ask(copies.send, "try", text="", edits=[(0, 0, "")], limits=limits, seconds=2, detail=False)
        outcomes += reply["outcomes"]
        if not reply["trials"][0][0]:
            raise CopyLost
        seen += reply["trials"][0][0]
    return [outcomes[number] for number in seen]


def _fresh(copies: Copies, scored: list[Probe]) -> Iterator[Probe]:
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
    yield from made.values()


def _relatives(known: list[Case], solution: Callable[..., Any]) -> Iterator[Case]:
    """Inputs of the same pattern as a scored one, so that what fails there is likely to fail here."""
    allowed = Allowed([case for case in known if not case.raises])
    for case in [case for case in known if not case.raises][:12]:
        shorter = list(islice(filter(allowed, islice(smaller(case, allowed), 30)), 3))
        for source in (case, *shorter):
            for relative in islice(filter(allowed, renamed(source, allowed)), 2 if source is case else 1):
                if answered(relative, solution, allowed):
                    yield relative
