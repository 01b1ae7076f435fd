"""Which mark counts, for an answer that failed and that builds on earlier ones.

An earlier answer is forgiven if it has cost marks already, or if it is right in another form. The answer is
marked again with those put right, and the better mark counts. If it still fails, the earlier answers that
passed their own tests are put right too. Should that help, one of them is at fault and has cost nothing yet.
So the lower mark stands, and that answer is forgiven from here on.
"""

from __future__ import annotations

from typing import Protocol, TypeVar

from fairmark.checks.exercises.verdict import Verdict
from fairmark.judge.charge_once.blame import Blame, Cause


class Scored(Protocol):
    verdict: Verdict
    held: str  # why a person must decide, if so


Mark = TypeVar("Mark", bound=Scored)


class Earlier(Protocol[Mark]):
    """The earlier answers that may have spoilt one answer."""

    def charged(self) -> list[str]:
        """The names of those that it is known to use, and that have cost marks already."""

    def mark_forgiving(self) -> Mark | None:
        """The answer's mark with the forgiven ones put right. None if there are none."""

    def mark_probing(self) -> Mark | None:
        """The same with those that passed put right too. None if none of them can be at fault."""

    def is_clearer(self, helped: Mark, first: Mark) -> bool:
        """Of two equal marks, whether the helped one says more about the answer's own fault."""

    def why_forgiven(self) -> Blame: ...

    def charge(self, mark: Mark, probed: Mark) -> Blame:
        """Note that those which passed have now cost marks."""


def charge_once(first: Mark, earlier: Earlier[Mark]) -> tuple[Mark, Blame | None]:
    """The mark that counts, and the part that earlier answers had in it."""
    mark, blame = _forgiving(first, earlier)
    if mark.verdict.is_right or mark.held:
        return mark, blame
    probed = earlier.mark_probing()
    if probed and probed.verdict.score > mark.verdict.score:
        blame = earlier.charge(mark, probed)
    return mark, blame


def _forgiving(first: Mark, earlier: Earlier[Mark]) -> tuple[Mark, Blame | None]:
    helped = earlier.mark_forgiving()
    if helped is None:
        return first, None
    if helped.verdict.score > first.verdict.score or helped.verdict.passed or helped.held:
        return helped, earlier.why_forgiven()
    if first.verdict.is_right:
        # Its form is in doubt. Some of that may come from an earlier answer, and be decided there.
        is_plainer = helped.verdict.is_right and _forms(helped) < _forms(first)
        return (helped, earlier.why_forgiven()) if is_plainer else (first, None)

    is_tied = helped.verdict.score == first.verdict.score
    mark = helped if is_tied and earlier.is_clearer(helped, first) else first
    if mark.verdict.attempted and earlier.charged():
        return mark, Blame(Cause.OWN_FAULT, earlier.charged())
    return mark, None


def _forms(mark: Scored) -> set[str]:
    undecided = mark.verdict.undecided
    return set(undecided.forms) if undecided else set()
