"""The data and actions of the page on which answers in another form are decided."""

from __future__ import annotations

import base64

from flask import Blueprint

from fairmark.basics.errors import FairmarkError
from fairmark.checks.results import Shown
from fairmark.gradebook.decisions import FormGroup
from fairmark.marking import forms
from fairmark.pages.templating import heading
from fairmark.web.marking import fragments
from fairmark.web.marking.context import Data, argument, discreet, local_time, marker, person, rendered, site

api = Blueprint("forms", __name__)


def listed_groups() -> list[Data]:
    return [_summary(group) for group in forms.form_groups(site().opened)]


@api.get("/forms")
def groups() -> Data:
    return {"groups": listed_groups()}


@api.get("/form")
def describe() -> Data:
    """One group, with one member's value beside the solution's."""
    opened = site().opened
    group = forms.find_group(opened, argument("group", str))
    question = forms.question_of(opened, group)
    students = sorted(group.members, key=site().names.handle)
    position = argument("member", str, "0")
    member = int(position) % len(students) if position.isdecimal() else 0
    student = students[member]
    by_hand = opened.marks(question, [student]).get(student)
    return {
        **_summary(group),
        "questionHtml": rendered(lambda: fragments.question_html(opened, question)),
        "member": member,
        "student": person(student),
        "byHand": by_hand and by_hand.score,
        "sides": [_side(shown, student) for shown in forms.side_by_side(opened, group, student)],
    }


@api.post("/form")
def decide() -> Data:
    """With a `score`, or with none to take the decision back. `seen` is the outcome that the page showed."""
    opened = site().opened
    group = forms.find_group(opened, argument("group", str))
    if argument("seen", str) != _summary(group)["outcome"]:
        raise FairmarkError("Someone has decided this group since you opened it. Look at it once more.")
    share = None
    if not argument("reopen", bool, False):
        share = forms.share_for(opened, group, argument("score", float))
    forms.decide(opened, group, share, marker())
    return {}


def _summary(group: FormGroup) -> Data:
    opened = site().opened
    question = forms.question_of(opened, group)
    decision = group.decision
    return {
        "id": forms.full_name(group),
        "titleHtml": heading(question.title),
        "sentence": group.sentence(),
        "size": len(group.members),
        "points": question.points,
        "lowest": forms.score_for(opened, group, forms.REFUSE),
        "outcome": forms.outcome(opened, group, decision.share if decision else None),
        "by": f"{decision.who}, {local_time(decision.when)}" if decision else "",
    }


def _side(shown: Shown, student: str) -> Data:
    picture = base64.b64encode(shown.picture.encode()).decode()
    return {
        "text": discreet(shown.text, student),
        "picture": picture and f"data:image/svg+xml;base64,{picture}",
    }
