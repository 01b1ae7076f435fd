"""The part that earlier answers had in a mark: as data, and in words."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.results import CellResult, Reproach
from fairmark.checks.values.show import quoted
from fairmark.judge.side_by_side import side_by_side


class Cause(Enum):
    # The answer was forgiven, because of:
    WRONG_ANSWER = auto()  # `answers`, which have cost marks already
    OTHER_FORM = auto()  # `answers`, which are right in another form
    CLASH = auto()  # right answers whose form it does not count on, as `detail` says
    REUSED_NAME = auto()  # the student's own use of the `given` names
    RANDOM_NUMBERS = auto()
    CHANGED_GIVEN = auto()  # an earlier answer that changes what is `given`
    WRONG_FILE = auto()  # an earlier answer that should write the file in `given`
    WRONG_EFFECT = auto()  # anything else that an earlier answer does

    # It was not:
    OWN_FAULT = auto()  # it fails with right `answers` too
    CHARGED_HERE = auto()  # `answers` that passed are wrong for it, or an earlier one changes what is `given`


@dataclass
class Blame:
    cause: Cause
    answers: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    detail: str = ""


def result_of(verdict: Verdict, blame: Blame | None) -> CellResult:
    """The verdict as it is stored, with the blame at the end of its message."""
    result = verdict.result()
    if result.undecided and verdict.other_form:
        result.undecided.side_by_side = side_by_side(verdict.other_form.found)
    if blame is None:
        return result
    said = sentence(blame)
    result.message = f"{result.message}\n{said}"
    if blame.cause is Cause.WRONG_ANSWER:
        result.reproach = Reproach(sorted(blame.answers), said)
    return result


def sentence(blame: Blame) -> str:
    if blame.cause is Cause.CHARGED_HERE:
        return _charged_here(blame)
    return _WORDS[blame.cause].format(
        answers=quoted(blame.answers),
        given=quoted(blame.given),
        any_given=quoted(blame.given, "or"),
        detail=blame.detail,
    )


def without_reproach(result: CellResult) -> str:
    """The message for when a person has since given full marks to an answer that it blames."""
    assert result.reproach
    neutral = (
        f"This answer was marked with the course's own {quoted(result.reproach.answers)} in place of yours."
    )
    return result.message.replace(result.reproach.sentence, neutral)


def _charged_here(blame: Blame) -> str:
    causes = []
    if blame.answers:
        causes.append(_PASSED_BUT_WRONG.format(quoted(blame.answers, "or")))
    if blame.given:
        causes.append(
            _CHANGES.format(any_given=quoted(blame.given, "or")) + " Work on a copy, or use another name."
        )
    if not causes:
        causes.append("The fault lies in an earlier answer, which passed its own test.")
    return f"{' Or else: '.join(causes)} It is charged here, and only here."


_ONCE = "A mistake is charged only once, so it was marked with"
_CHANGES = "An earlier cell of yours changes {any_given}, which this answer needs as it was given."
_PASSED_BUT_WRONG = (
    "The fault lies in your {}, which passed its own test but is wrong on what this answer needs of it."
)
_WORDS = {
    Cause.WRONG_ANSWER: (
        "This answer depends on your {answers}, which lets it down. "
        + _ONCE
        + " a correct {answers} in place of yours."
    ),
    Cause.OTHER_FORM: (
        "Your {answers} has the right values, but differs from the solution's in order, layout, type or "
        "rounding. So this answer was marked with the solution's in its place."
    ),
    Cause.CLASH: "{detail} No marks were lost for that.",
    Cause.REUSED_NAME: "Your code gives {given} a new value, so the check used the one that was given.",
    Cause.RANDOM_NUMBERS: (
        "Your earlier cells left the random numbers at another point than the solution's did. So this "
        "answer was marked with the solution's numbers."
    ),
    Cause.CHANGED_GIVEN: f"{_CHANGES} {_ONCE} that as it was given.",
    Cause.WRONG_FILE: (
        "This answer depends on {given}, which an earlier one should write. "
        + _ONCE
        + " a correct earlier answer."
    ),
    Cause.WRONG_EFFECT: f"This answer depends on what an earlier one does. {_ONCE} a correct earlier answer.",
    Cause.OWN_FAULT: "It depends on your {answers}, but it goes wrong with a correct {answers} too.",
}
