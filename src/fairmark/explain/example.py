"""A failing input for a test whose own inputs are hidden, chosen from the fresh cases."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fairmark.checks.examples.case import STOPPED, Trial
from fairmark.checks.examples.pasting import call_text, can_be_pasted
from fairmark.checks.examples.search import Explanation, Run, Subject, explain_failure
from fairmark.checks.observe.outcome import Outcome
from fairmark.checks.values import wire
from fairmark.checks.values.fault import Fault, Problem
from fairmark.explain.probes import EXACT, RIGHT, Probe, decoded
from fairmark.explain.screen import Tried

_LONGEST_SHARED = 24  # characters of an encoded argument that an example may share with a scored input
_MOST_OFFERED = 3  # failing inputs that are put forward as the example


def failing_example(
    test: str,
    probes: list[Probe],
    tried: Tried,
    fresh: Callable[[str], Run],
    parameters: dict[str, list[str]],
) -> Explanation:
    """`fresh` gives a function of the student's in a new copy, which has been given nothing secret."""
    calls = [number for number in tried.outcomes if probes[number].kind == "call"]
    scored = [number for number in calls if probes[number].test == test]
    # If every value is right, the test must have objected to a type.
    has_wrong_value = any(tried.scores[number] < RIGHT for number in scored)
    passing = RIGHT if has_wrong_value else EXACT
    failures = [number for number in scored if tried.scores[number] < passing]
    if not failures:
        return Explanation()
    first = probes[failures[0]]

    secrets = _secrets(probes)
    showable = []
    for number in calls:
        probe = probes[number]
        if probe.test or probe.name != first.name:
            continue
        if tried.scores[number] < passing and secrets.isdisjoint(_telltales(probe)):
            showable.append(number)
    # First those that fail in the same way as a scored input, and of those the smallest.
    ways = {_way(tried.outcomes[number]) for number in failures}
    showable.sort(key=lambda number: (_way(tried.outcomes[number]) not in ways, probes[number].size))
    if first.wanted.keys() & {"changed", "printed"}:
        return _by_its_effect([probes[number] for number in showable])

    tolerance = replace(first.tolerance, exact_type=passing == EXACT)
    subject = Subject(
        first.name,
        lambda: fresh(first.name),
        tolerance=tolerance,
        parameters=parameters.get(first.name, ()),
    )
    trials = []
    for number in scored:
        if probes[number].name == first.name:
            fault = Fault(Problem.CALL) if number in failures else None
            trials.append(Trial(probes[number].case(), _outcome(tried.outcomes[number]), fault))
    unscored = [probes[number].case() for number in showable[:_MOST_OFFERED]]
    return explain_failure(subject, trials, unscored=unscored)


def _by_its_effect(failing: list[Probe]) -> Explanation:
    if not failing:
        return Explanation()
    case = failing[0].case()
    example = call_text(failing[0].name, case)
    if not can_be_pasted(example):
        return Explanation()
    effect = "prints" if "printed" in failing[0].wanted else "leaves in its arguments"
    return Explanation(
        [f"It goes wrong on `{example}`. Check what it {effect}, and what it returns."], example
    )


def _secrets(probes: list[Probe]) -> set[str]:
    """The telltales of every scored call."""
    secrets: set[str] = set()
    for probe in probes:
        if probe.test and probe.kind == "call":
            secrets |= _telltales(probe)
    return secrets


def _telltales(probe: Probe) -> set[str]:
    """Those of its arguments, encoded, that are long enough to give it away."""
    case = probe.case()
    texts = (json.dumps(wire.encode(argument)) for argument in (*case.args, *case.kwargs.values()))
    return {text for text in texts if len(text) > _LONGEST_SHARED}


def _way(outcome: dict[str, Any]) -> str:
    """Equal for calls that fail alike: with the same error, or by returning None, say."""
    return repr([sorted(outcome), outcome.get("raised"), outcome.get("value") is None])


def _outcome(reported: dict[str, Any]) -> Outcome:
    try:
        got = decoded(reported)
        raised = STOPPED if "stopped" in got else str(got.get("raised", [""])[0])
        return Outcome(got.get("value"), raised)
    except (wire.WireError, TypeError, LookupError):
        return Outcome()
