"""The data and actions of the pages about one student, and of the list of what needs a person."""

from __future__ import annotations

from pathlib import Path

from flask import Blueprint, Response, send_file

from fairmark.basics.errors import FairmarkError
from fairmark.course.results import Result, read_result
from fairmark.gradebook.marks import Concern, StudentMarks, load_marks
from fairmark.gradebook.regrades import Request
from fairmark.marking import attention
from fairmark.marking.scores import version
from fairmark.pages.templating import heading
from fairmark.web.marking import fragments
from fairmark.web.marking.context import (
    Data,
    argument,
    asked_question,
    asked_student,
    discreet,
    local_time,
    mark_data,
    marker,
    names_shown,
    person,
    rendered,
    request_id,
    site,
)
from fairmark.web.marking.form_views import listed_groups

MOST_FOUND = 50
MOST_FILES = 200

api = Blueprint("student", __name__)


@api.get("/attention")
def needing_a_person() -> Data:
    opened = site().opened
    marks = load_marks(opened.course, opened.name)
    authors = [student for student in marks.students if student.work_of == student.id]
    rows = [
        {**person(student.id), "concerns": [_concern(each, student) for each in concerns]}
        for student in authors
        if (concerns := attention.to_settle(opened, student))
    ]
    return {
        "students": sorted(rows, key=lambda row: row["label"]),
        "groups": listed_groups(),
        "toGrade": sum(student.has(*attention.FOR_GRADE) for student in authors),
        "assignment": opened.name,
        "warnings": marks.warnings,
    }


@api.get("/students")
def search() -> Data:
    """Typing a name is asking for it, so the matches are named."""
    names, text = site().names, argument("text", str, "")
    shown = names_shown() or bool(text.strip())
    found = names.search(text)
    rows = []
    for student in found[:MOST_FOUND]:
        by_pseudonym = names.handle(student)[:6] in text
        label = names.label(student, shown=names_shown() or (shown and not by_pseudonym))
        rows.append({"id": names.handle(student), "label": label})
    return {"students": rows if shown else sorted(rows, key=lambda row: row["label"]), "found": len(found)}


@api.get("/student")
def describe() -> Data:
    opened, id = site().opened, asked_student()
    student = attention.student_marks(opened, id)
    owner, questions = student.work_of, []
    summaries = opened.answers.of(owner)
    result = read_result(opened.course.autograded(owner, opened.name)) or Result()
    for question in opened.questions:
        if mark := opened.marks(question, [owner]).get(owner):
            questions.append(
                {
                    "key": question.key,
                    "titleHtml": heading(question.title),
                    "points": question.points,
                    "dropped": question.dropped,
                    "byHand": question.by_hand,
                    "takesComment": bool(question.place.comment_cell),
                    "mark": mark_data(mark),
                    "version": version(mark, question, summaries.get(question.key)),
                }
            )
    names = {question.place[:2]: question.name for question in opened.questions}
    files = list(attention.handed_in(opened, id).items())
    others = [
        concern for concern in student.concerns if concern.kind in ("missing", "late", *attention.FOR_GRADE)
    ]
    return {
        **person(id, team=False),
        "owner": person(owner)["id"],
        "team": [person(member, team=False) for member in opened.team_of(id)[1] if member != id],
        "total": student.total,
        "outOf": sum(question.points for question in opened.questions if not question.dropped),
        "final": student.final,
        "flagged": student.flagged,
        "hasNotebook": bool(summaries),
        "latePenalty": student.late_penalty,
        "variants": [variant.number for variant in result.variants.values()],
        "handedIn": local_time(student.submitted_at),
        "adjustment": student.adjustment,
        "adjustmentReason": student.adjustment_reason,
        "concerns": [_concern(each, student) for each in attention.to_settle(opened, student)],
        "regrades": [_regrade(each, id) for each in attention.regrade_requests(opened, id)],
        "waitingFor": [_concern(each, student) for each in others],
        "notes": [discreet(note, id) for note in student.notes],
        "work": attention.student_version(opened, student),
        "questions": questions,
        "files": [
            {"index": index, "name": discreet(_printable(name), id), "bytes": path.stat().st_size}
            for index, (name, path) in enumerate(files[:MOST_FILES])
        ],
        "moreFiles": max(0, len(files) - MOST_FILES),
        "history": [
            {
                "question": names.get((change.notebook, change.cell), change.cell),
                **{"old": change.old, "new": change.new, "who": change.who, "when": local_time(change.when)},
                "cause": discreet(change.cause, id),
            }
            for change in attention.history(opened, id)
        ],
    }


@api.get("/notebook")
def notebook() -> Data:
    opened = site().opened
    owner, question = (
        opened.owner(asked_student()),
        asked_question() if argument("question", str, "") else None,
    )
    return {"html": rendered(lambda: fragments.notebook_html(opened, owner, question))}


@api.get("/file")
def view_file() -> Data:
    opened, path = site().opened, _asked_file()
    return {"html": rendered(lambda: fragments.file_html(opened, path))}


@api.get("/download")
def download() -> Response:
    """Never as a type that a browser would open, and under a name that does not say whose it is."""
    path = _asked_file()
    suffix = path.suffix if path.suffix[1:].isascii() and path.suffix[1:].isalnum() else ""
    name = f"{site().names.handle(asked_student())[:6]}-{argument('index', str)}{suffix}"
    return send_file(path.open("rb"), "application/octet-stream", as_attachment=True, download_name=name)


@api.post("/settle")
def settle() -> Data:
    attention.settle(site().opened, _action())
    return {}


@api.post("/zeros")
def zeros() -> Data:
    attention.zero_the_rest(site().opened, _action())
    return {}


@api.post("/tests")
def use_the_tests() -> Data:
    attention.use_the_tests(site().opened, _action())
    return {}


@api.post("/flag")
def flag() -> Data:
    attention.flag(site().opened, _action())
    return {}


@api.post("/reply")
def reply() -> Data:
    attention.reply(site().opened, _action(), argument("regrade", str))
    return {}


@api.post("/adjust")
def adjust() -> Data:
    attention.adjust_total(site().opened, _action(note="reason"), argument("points", float))
    return {}


def _action(note: str = "note") -> attention.Action:
    text = argument(note, str, "").strip()
    return attention.Action(asked_student(), marker(), argument("work", str, ""), text, request_id())


def _concern(concern: Concern, student: StudentMarks) -> Data:
    question = f"{concern.notebook}/{concern.cell}" if concern.cell else ""
    return {"kind": concern.kind, "reason": discreet(concern.reason, student.id), "question": question}


def _regrade(request: Request, student: str) -> Data:
    return {
        "id": str(request.id),
        "question": f"{request.notebook}/{request.cell}",
        "asked": local_time(request.asked),
        "reason": discreet(request.reason, student),
        "reply": discreet(request.reply, student),
    }


def _asked_file() -> Path:
    """By its place in the submission's list, so that no request ever names a path."""
    files = attention.handed_in(site().opened, asked_student())
    path = {str(index): path for index, path in enumerate(files.values())}.get(argument("index", str))
    if path is None:
        raise FairmarkError("That file is no longer in the submission. Reload the page.")
    return path


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
