"""The data and actions of the page on which one question is marked."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict

from flask import Blueprint

from fairmark.gradebook.hand_marks import HandMark
from fairmark.gradebook.rubrics import Item
from fairmark.marking import saving, turns
from fairmark.marking.alike import Group
from fairmark.marking.progress import progress
from fairmark.marking.questions import Question
from fairmark.marking.scores import is_waiting, version
from fairmark.pages.prose import typed_comment
from fairmark.pages.templating import heading, with_code
from fairmark.web.marking import fragments
from fairmark.web.marking.context import (
    Data,
    argument,
    asked_question,
    asked_student,
    asked_students,
    holder,
    mark_data,
    marker,
    person,
    rendered,
    request_id,
    site,
)

EXCERPT = 140

api = Blueprint("question", __name__)


@api.get("/question")
def describe() -> Data:
    opened, question = site().opened, asked_question()
    peers = [each for each in opened.questions if each.by_hand == question.by_hand and not each.dropped]
    later = [each for each in opened.questions[opened.questions.index(question) + 1 :] if each in peers]
    return {
        "key": question.key,
        "titleHtml": heading(question.title),
        "points": question.points,
        "byHand": question.by_hand,
        "dropped": question.dropped,
        "takesComment": bool(question.place.comment_cell),
        "following": later[0].key if later else None,
        "html": rendered(lambda: fragments.question_html(opened, question)),
    }


@api.post("/next")
def next_answer() -> Data:
    after = next(iter(asked_students("after")), "")
    skipped, still_open = asked_students("skipped"), set(asked_students("stillOpen"))
    standing, group = turns.take_next(site().opened, asked_question(), holder(), after, skipped, still_open)
    return _turn(standing, group, still_open)


@api.post("/open")
def open_answer() -> Data:
    opened, alone = site().opened, argument("alone", bool, False)
    return _turn(*turns.take(opened, asked_question(), holder(), opened.owner(asked_student()), alone=alone))


@api.get("/answer")
def answer() -> Data:
    opened, question, student = site().opened, asked_question(), asked_student()
    fix = opened.fixes(question).get(student)
    return {"html": rendered(lambda: fragments.answer_html(opened, question, student, fix))}


@api.post("/hold")
def hold() -> Data:
    """A page sends this every few seconds, and learns what other markers have done."""
    opened, question, students = site().opened, asked_question(), asked_students("students")
    turns.hold(opened, question, holder(), students + asked_students("upcoming"))
    if not students:
        return {}
    standing = turns.read_standing(opened, question, holder())
    return _shared(standing) | _marks(
        question, {id: standing.marks[id] for id in students if id in standing.marks}
    )


@api.get("/answers")
def all_answers() -> Data:
    standing = turns.read_standing(site().opened, asked_question(), holder())
    rows = []
    for group in standing.groups(standing.offered()):
        first = group.students[0]
        mark = standing.marks[first]
        rows.append(
            {
                **person(first),
                **_kind(group),
                "size": len(group.students),
                "excerpt": " ".join(standing.summaries[first].text.split())[:EXCERPT],
                "mark": mark_data(mark),
                "waiting": is_waiting(standing.question, mark),
                "heldBy": standing.held.get(first),
            }
        )
    return {"groups": rows}


@api.post("/save")
def save() -> Data | tuple[Data, int]:
    opened, question = site().opened, asked_question()
    seen = {site().names.student(handle): str(each) for handle, each in argument("seen", dict).items()}
    reason = argument("reason", str, "").strip()
    try:
        versions = saving.save_marks(opened, question, marker(), seen, _entry(), reason, request_id())
    except saving.Conflict as conflict:
        now = opened.marks(question, conflict.students)
        theirs = [
            member | {"mark": mark_data(mark)}
            for member, mark in zip(_marks(question, now)["members"], now.values(), strict=True)
        ]
        return {"conflict": theirs}, 409
    marks = opened.marks(question, seen)
    reply = _marks(question, marks)
    # If someone has changed a mark since, this page has not seen that, and its next save must conflict.
    for student, member in zip(marks, reply["members"], strict=True):
        if member["version"] != versions[student]:
            member["version"] = versions[student]
            reply["mark"] = None
    return reply


@api.post("/rubric")
def change_rubric() -> Data:
    opened, question = site().opened, asked_question()
    if start := argument("start", str, ""):
        changed = saving.change_start(opened, question, marker(), start)
    else:
        changed = saving.change_item(opened, question, marker(), _item("old"), _item("new"))
    return {"changed": changed, "rubric": _rubric(question)}


@api.post("/preview")
def preview() -> Data:
    text = argument("text", str)[: saving.LONGEST_COMMENT]
    return {"html": rendered(lambda: typed_comment(text))}


def _entry() -> saving.Entry:
    score = None
    if data := argument("score", dict, {}):
        given = None if data.get("given") is None else argument("given", float, within=data)
        ticked = (
            None if data.get("ticked") is None else tuple(map(str, argument("ticked", list, within=data)))
        )
        adjustment = argument("adjustment", float, 0.0, within=data)
        score = saving.Score(given, ticked, adjustment, argument("keepsItems", bool, False, within=data))
    comment = argument("comment", dict, {})
    text = argument("text", str, within=comment) if comment else None
    return saving.Entry(score, text, argument("outOf", float, asked_question().points))


def _item(name: str) -> Item | None:
    if not (data := argument(name, dict, {})):
        return None
    text, points = argument("text", str, within=data), argument("points", float, within=data)
    return Item(argument("id", str, "", within=data), text, points)


def _turn(standing: turns.Standing, group: Group | None, still_open: Collection[str] = ()) -> Data:
    opened, question = site().opened, standing.question
    if group is None:
        waiting = standing.waiting()
        holders = sorted({name for id, name in standing.held.items() if id in waiting})
        return _shared(standing) | {"members": [], "heldBy": ", ".join(holders)}
    first, similar = group.students[0], turns.similar_to(opened, standing, group, still_open)
    html, *briefs = rendered(
        lambda: [
            fragments.answer_html(opened, question, first, standing.fixes.get(first)),
            *(fragments.answer_html(opened, question, id, brief=True) for id in similar),
        ]
    )
    whole = getattr(standing.summaries.get(first), "whole", None)
    return {
        **_shared(standing),
        **_kind(group),
        # The versions are those of the answers as they were before the HTML was made, never of later ones.
        **_marks(question, {id: standing.marks[id] for id in group.students}, standing),
        "html": html,
        "heldBy": standing.held.get(first),
        "similar": [
            {
                **person(id),
                "html": brief,
                "mark": mark_data(standing.marks[id]),
                "identical": standing.summaries[id].whole == whole,
            }
            for id, brief in zip(similar, briefs, strict=True)
        ],
    }


def _kind(group: Group) -> Data:
    return {"kind": group.kind, "fixHtml": with_code(group.fix)}


def _marks(question: Question, marks: Mapping[str, HandMark], standing: turns.Standing | None = None) -> Data:
    summaries = standing.summaries if standing else site().opened.answers.summaries(question, marks)
    members = [
        {
            **person(id),
            "version": version(mark, question, summaries.get(id)),
            "answer": getattr(summaries.get(id), "digest", ""),
        }
        for id, mark in marks.items()
    ]
    return {"members": members, "mark": mark_data(next(iter(marks.values()), HandMark()))}


def _shared(standing: turns.Standing) -> Data:
    """What other markers can change at any time."""
    return {
        "rubric": _rubric(standing.question),
        "progress": asdict(progress(standing)),
        "comments": standing.comments(),
    }


def _rubric(question: Question) -> Data:
    rubric = site().opened.rubric(question)
    items = rendered(lambda: [asdict(item) | {"html": typed_comment(item.text)} for item in rubric.items])
    return {"start": rubric.start, "items": items}
