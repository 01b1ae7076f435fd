"""Marking a student's function against a key."""

from __future__ import annotations

from collections.abc import Iterator

from .compare import difference
from .diagnosis import Trial, behaviour, diagnose, label
from .key import Case, FunctionKey, Mistake
from .proxy import Handle, Outcome, Stopped, Student
from .results import Check
from .show import describe, show, show_call
from .solve_constant import diagnose_constants
from .verdict import NOT_ATTEMPTED, Verdict

# The large input is 60 longer than the small one, so any loop over it adds far more lines than this.
_LOOP_SLACK = 25


def mark_function(key: FunctionKey, student: Student) -> Verdict:
    verdict = Verdict([Check(group.title, 0.0, group.points) for group in key.groups])
    try:
        _mark(key, student, verdict)
    except Stopped as stopped:
        verdict.details.append(f"`{key.name}` was stopped: {stopped}")
        verdict.behaviour = label(str(stopped))
        if verdict.score == verdict.max_score:  # else a crash would be a way round the side conditions
            verdict.kept = 1 - max(key.costs.values())
    return verdict


def _mark(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    found = student.read(key.name)
    if not isinstance(found.value, Handle):
        verdict.unknown_name = found.unknown_name
        what = "not defined" if found.raised else f"{describe(found.value)}, but should be a function"
        verdict.details.append(f"`{key.name}` is {what}.")
        verdict.behaviour = label(what)
        return

    trials: list[Trial] = []
    for number, (group, check) in enumerate(zip(key.groups, verdict.checks, strict=True)):
        batch = [_try(key, student, case, number) for case in group.cases]
        check.score = 0.0 if any(trial.fault for trial in batch) else group.points
        trials += batch
    if trials and all(trial.outcome.raised == "NotImplementedError" for trial in trials):
        verdict.kept = 0
        message = f"Not attempted: `{key.name}` is empty, or reaches a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return

    if failures := [trial for trial in trials if trial.fault]:
        verdict.mistakes = diagnose(key, trials) or diagnose_constants(key, trials)
        verdict.unknown_name = next((t.outcome.unknown_name for t in failures if t.outcome.unknown_name), "")
        if not verdict.mistakes:
            verdict.behaviour = behaviour(trial.outcome if trial.fault else None for trial in trials)
        verdict.details += _explain(key, student, failures[0])
    for broken in _broken_conditions(key, student, trials):
        verdict.mistakes.append(broken)
        verdict.kept *= 1 - key.costs[broken.id]


def _try(key: FunctionKey, student: Student, case: Case, group: int) -> Trial:
    outcome = student.call(key.name, case.args, case.kwargs, as_data=True)
    if case.raises:
        did = f"raised {outcome.error}" if outcome.raised else f"returned {show(outcome.value)}"
        fault = "" if case.raises in outcome.bases.split() else f"It should raise {case.raises}, but {did}"
        return Trial(case, outcome, fault, group)
    if outcome.raised:
        return Trial(case, outcome, f"It raised {outcome.error}", group)
    return Trial(case, outcome, difference(outcome.value, case.expected, key.tolerance), group)


def _explain(key: FunctionKey, student: Student, failure: Trial) -> list[str]:
    """Show the fault on an input that is not scored."""
    group = key.groups[failure.group]
    for case in [*key.examples, *sorted(group.spares, key=lambda case: len(repr(case.args)))]:
        trial = _try(key, student, case, failure.group)
        if trial.fault:
            lines = [f"It goes wrong on `{show_call(key.name, case.args, case.kwargs)}`.", trial.fault]
            expected = show(case.expected)
            if not (case.raises or trial.fault.endswith(f" {expected}.") or expected.startswith("<")):
                lines.append(f"The right result is `{expected}`.")
            return lines
    if failure.case.raises:
        what = f"did not raise {failure.case.raises}"
    elif failure.outcome.raised:
        what = f"raised {failure.outcome.raised}"
    elif describe(failure.outcome.value) != describe(failure.case.expected):
        what = f"returned {describe(failure.outcome.value)}"
    else:
        what = "returned a wrong value"
    return [f"`{key.name}` {what} in the check “{group.title}”."]


def _broken_conditions(key: FunctionKey, student: Student, trials: list[Trial]) -> Iterator[Mistake]:
    def watched(case: Case) -> Outcome:
        return student.call(key.name, case.args, case.kwargs, as_data=True, watch=key.forbid)

    working = {trial.group: trial.case for trial in trials if not trial.outcome.raised}
    if key.costs["mutates-input"] and any(trial.outcome.mutated for trial in trials):
        yield Mistake(
            "mutates-input",
            f"`{key.name}` changes an argument that belongs to its caller. Operators such as `-=`, and "
            "assignment to an element, work in place: build a new value instead.",
        )
    if key.forbid and key.costs["library-call"]:
        library = next(filter(None, (watched(case).library for case in working.values())), "")
        if library:
            yield Mistake(
                "library-call",
                f"`{key.name}` has {library} do the work. The exercise is to write it yourself.",
            )
    if key.growth and working and key.costs["loop"]:
        small, large = (watched(case) for case in key.growth)
        # A negative count means a loop in disguise, or that the counter was switched off.
        if large.steps - small.steps > _LOOP_SLACK or large.steps < 0:
            yield Mistake(
                "loop",
                f"`{key.name}` runs more Python as its input grows: a loop, a comprehension, or a helper "
                "such as `np.vectorize` that hides one. Work on whole arrays at once.",
            )
