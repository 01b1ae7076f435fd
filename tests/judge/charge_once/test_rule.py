"""The rule by itself, on marks that are given rather than earned."""

from dataclasses import dataclass

import pytest

from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.results import Check
from fairmark.judge.charge_once import blame
from fairmark.judge.charge_once.blame import Blame, Cause
from fairmark.judge.charge_once.rule import charge_once


@dataclass
class Mark:
    verdict: Verdict
    held: str = ""


def out_of_2(score, held=""):
    details = [] if score == 2 else ["Wrong."]
    return None if score is None else Mark(Verdict([Check("all", score, 2)], details=details), held)


@dataclass
class Earlier:
    forgiving: Mark | None
    probing: Mark | None = None
    was_charged: bool = False

    def charged(self):
        return ["mean"] if self.forgiving else []

    def mark_forgiving(self):
        return self.forgiving

    def mark_probing(self):
        return self.probing

    def is_clearer(self, helped, first):
        return False

    def why_forgiven(self):
        return Blame(Cause.WRONG_ANSWER, ["mean"])

    def charge(self, mark, probed):
        self.was_charged = True
        return Blame(Cause.CHARGED_HERE, ["size"])


@pytest.mark.parametrize(
    ("first", "forgiving", "probing", "score", "cause"),
    [
        (0, None, None, 0, None),
        (0, 2, 2, 2, Cause.WRONG_ANSWER),
        (0, 1, 1, 1, Cause.WRONG_ANSWER),
        (1, 0, None, 1, Cause.OWN_FAULT),
        (0, 0, 0, 0, Cause.OWN_FAULT),
        (0, None, 2, 0, Cause.CHARGED_HERE),
        (0, 1, 2, 1, Cause.CHARGED_HERE),
    ],
)
def test_the_mark_that_counts(first, forgiving, probing, score, cause):
    earlier = Earlier(out_of_2(forgiving), out_of_2(probing))
    mark, why = charge_once(out_of_2(first), earlier)
    assert (mark.verdict.score, why and why.cause) == (score, cause)
    assert earlier.was_charged == (cause is Cause.CHARGED_HERE)


def test_an_answer_that_may_be_right_once_forgiven_waits_for_a_person():
    mark, _ = charge_once(out_of_2(0), Earlier(out_of_2(0, held="It misses by very little.")))
    assert mark.held


@pytest.mark.parametrize("cause", Cause)
def test_every_cause_has_its_words(cause):
    said = blame.sentence(Blame(cause, ["mean"], ["raw"], "They do not fit."))
    assert said.endswith(".") and "{" not in said
