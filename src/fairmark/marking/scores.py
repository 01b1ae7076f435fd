"""What a score may be, and what makes two marks the same."""

from __future__ import annotations

import hashlib

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import write_number
from fairmark.gradebook.hand_marks import HandMark
from fairmark.marking.answers import Summary
from fairmark.marking.questions import Question

# A sheet shows four decimals, so a third of a point comes back slightly changed.
SAME_SCORE = 1e-4


def checked_score(score: float, question: Question) -> float:
    if not 0 <= score <= question.points + SAME_SCORE:
        raise FairmarkError(
            f"{score:g} is not between 0 and {write_number(question.points)}, the points for {question.name}."
        )
    return min(score, question.points) + 0.0


def decision(mark: HandMark) -> tuple[object, ...]:
    """What a person chose. It leaves out a rubric's score, which changes whenever the rubric does."""
    chosen: object = mark.score if mark.ticked is None else (sorted(mark.ticked), mark.adjustment)
    if mark.typed is not None:
        chosen = mark.typed, chosen
    return chosen, mark.comment, mark.look_again


def version(mark: HandMark, question: Question, summary: Summary | None) -> str:
    """Differs once the mark, or the answer that it is for, is no longer what a marker was shown."""
    shown = decision(mark), summary and summary.digest, None if question.by_hand else mark.automatic
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:12]


def is_offered(question: Question, mark: HandMark, summary: Summary) -> bool:
    """Whether a marker has reason to see it: any written answer, and code that has a wrong value."""
    if question.by_hand or mark.score is not None:
        return True
    return mark.automatic != question.points and not summary.has_right_values


def is_waiting(question: Question, mark: HandMark) -> bool:
    """Whether "next" may still lead to it. A comment is enough for a test that has its automatic score."""
    if mark.score is not None:
        return mark.look_again
    return (
        question.by_hand or mark.automatic is None or (mark.automatic < question.points and not mark.comment)
    )
