"""The front page's data: progress, and the list of markers."""

from __future__ import annotations

from dataclasses import asdict

from flask import Blueprint, abort

from fairmark.marking.progress import all_standings, progress
from fairmark.marking.undo import undo
from fairmark.pages.templating import heading
from fairmark.web.marking.context import Data, argument, marker, site
from fairmark.web.marking.form_views import listed_groups

api = Blueprint("overview", __name__)


@api.get("/overview")
def overview() -> Data:
    opened, access = site().opened, site().access
    several = len({question.place.notebook for question in opened.questions}) > 1
    questions = [
        {
            "key": standing.question.key,
            "titleHtml": heading(standing.question.title),
            "notebook": standing.question.place.notebook if several else "",
            "points": standing.question.points,
            "byHand": standing.question.by_hand,
            "dropped": standing.question.dropped,
            "graded": len(standing.marks),
            "steps": len(standing.groups(standing.waiting())),
            **asdict(progress(standing)),
        }
        for standing in all_standings(opened)
    ]
    return {
        "assignment": opened.name,
        "questions": questions,
        "groups": listed_groups(),
        "owner": access.owner,
        "tokens": access.tokens() if marker() == access.owner else None,
    }


@api.get("/marker")
def own_name() -> Data:
    return {"name": marker()}


@api.post("/markers")
def change_markers() -> Data:
    access = site().access
    if marker() != access.owner:
        abort(403, f"Only {access.owner}, who started these pages, can add or remove a marker.")
    (access.remove if argument("remove", bool, False) else access.invite)(argument("name", str))
    return {}


@api.post("/undo")
def undo_last() -> Data:
    undone = undo(site().opened, marker())
    student = undone.student and site().names.handle(undone.student)
    return {"message": undone.message, "question": undone.question, "student": student}
