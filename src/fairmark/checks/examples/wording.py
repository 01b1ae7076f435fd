"""What a student is told of one call that went wrong."""

from __future__ import annotations

import builtins

from ..values.show import show
from ..values.wording import NO_RETURN, sentence, states
from .case import MOST_STEPS, STOPPED, Trial

_SECOND_CALL = "It is right the first time and wrong the second, so something is kept from call to call."


def why_wrong(trial: Trial) -> str:
    """For a trial whose input may be shown."""
    if trial.on_second_call:
        return f"{_SECOND_CALL} {_what_happened(trial)}"
    return _what_happened(trial)


def _what_happened(trial: Trial) -> str:
    assert trial.fault
    case, outcome = trial.case, trial.outcome
    if outcome.raised == STOPPED:
        if outcome.text:
            return f"It was stopped there: {outcome.text}"
        return f"It was still running after {MOST_STEPS:,} lines of Python. Does every loop end?"
    if case.raises:
        did = f"raised {outcome.error}" if outcome.raised else f"returned {show(outcome.value)}"
        return f"It should raise {case.raises}, but {did}"
    if outcome.raised:
        return f"It raised {outcome.error}"
    if outcome.no_return:
        return f"{sentence(trial.fault)} {NO_RETURN}"
    return sentence(trial.fault)


def right_result(trial: Trial) -> str:
    """A sentence with the right result. Empty if `why_wrong` has given it, or if it is too large to type."""
    assert trial.fault
    expected = show(trial.case.expected)
    if trial.case.raises or expected.startswith("<") or states(trial.fault, trial.case.expected):
        return ""
    return f"The right result is `{expected}`."


def in_general(name: str, trial: Trial) -> str:
    """With no word of the student's own choosing, as that could spell out a scored input."""
    raised = trial.outcome.raised
    if trial.case.raises:
        what = f"did not raise {trial.case.raises}"
    elif raised == STOPPED:
        what = "did not finish"
    elif hasattr(builtins, raised):
        what = f"raised {raised}"
    elif raised:
        what = "raised an exception"
    elif trial.outcome.value is None:
        what = "returned None"
    else:
        what = "returned a wrong value"
    return f"`{name}` {what} on a hidden input."
