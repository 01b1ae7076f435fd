"""A student's assignments: their deadlines, downloads, marks and regrade requests."""

from __future__ import annotations

from io import BytesIO

from flask import Blueprint, Response, send_file

from fairmark.basics.times import now
from fairmark.feedback.feedback import FeedbackWriter
from fairmark.pages.templating import heading
from fairmark.serving.receiving import LARGEST_UPLOAD_MB
from fairmark.serving.standing import Refused, Standing
from fairmark.web.course import attempt_views
from fairmark.web.course.context import course_site, full_name, own_standing, shown_time, visitor
from fairmark.web.marking.context import Data, argument

api = Blueprint("assignments", __name__)


@api.get("/assignments")
def list_assignments() -> Data:
    live, student = course_site().live, visitor().name
    publications = live.publications()
    term = live.term(publications)
    standings = [own_standing(name, publications) for name in publications if name in term.deadlines]
    return {
        "assignments": [_summary(standing) for standing in standings],
        "freeDays": live.course.settings.free_late_days,
        "freeDaysLeft": term.free_days.left(student),
    }


@api.get("/assignments/<assignment>")
def describe(assignment: str) -> Data:
    site, standing = course_site(), own_standing(assignment)
    if standing.is_open:
        site.checks.warm(assignment)
    student, term, settings = standing.student, standing.term, standing.course.settings
    counting_time = standing.counting_time()
    return {
        **_summary(standing),
        "team": [full_name(term.students, member) for member in standing.team if member != student],
        "freeDays": settings.free_late_days,
        "freeDaysLeft": term.free_days.left(student),
        "freeDaysSpent": term.free_days.spent(student).get(assignment, 0),
        "percentADay": settings.late_percent_per_day,
        "oneFile": list(site.live.release(assignment).one_file_versions),
        "largestMb": LARGEST_UPLOAD_MB,
        "attempts": [attempt_views.summary(standing, each, counting_time) for each in standing.uploads()],
    }


@api.get("/assignments/<assignment>/folder")
def download_folder(assignment: str) -> Response:
    release = own_standing(assignment).live.release(assignment)
    content = release.zipped(visitor().name)
    return send_file(content, "application/zip", as_attachment=True, download_name=f"{assignment}.zip")


@api.get("/assignments/<assignment>/one-file/<notebook>")
def download_one_file(assignment: str, notebook: str) -> Response:
    release = own_standing(assignment).live.release(assignment)
    if notebook not in release.one_file_versions:
        raise Refused(404, "There is no such one-file version.")
    content = BytesIO(release.for_student(notebook, release.one_file_versions[notebook], visitor().name))
    name = f"{notebook}.ipynb"
    return send_file(content, "application/octet-stream", as_attachment=True, download_name=name)


@api.get("/assignments/<assignment>/feedback")
def feedback(assignment: str) -> Data:
    standing = own_standing(assignment)
    marks = standing.marks
    if marks is None:
        raise Refused(404, "You have no marks for this assignment yet.")
    writer = FeedbackWriter(standing.course, standing.class_marks)

    def render() -> list[str]:
        return ["".join(parts) for _, parts in writer.render(marks, "bare.html")]

    titles = {key: heading(question.title) for key, question in standing.questions().items()}
    questions = [{"key": key, "titleHtml": title} for key, title in titles.items()]
    requests = []
    for each in standing.requests():
        title = titles.get(f"{each.notebook}/{each.cell}") or heading(f"`{each.cell}`")
        asked = shown_time(each.asked)
        requests.append({"titleHtml": title, "asked": asked, "reason": each.reason, "reply": each.reply})
    return {"pages": course_site().main_thread.call(render), "questions": questions, "regrades": requests}


@api.post("/assignments/<assignment>/regrades")
def ask_for_regrade(assignment: str) -> tuple[Data, int]:
    standing = own_standing(assignment)
    standing.ask_for_regrade(argument("question", str), argument("reason", str).strip())
    return {}, 201


def _summary(standing: Standing) -> Data:
    deadlines, student = standing.deadlines, standing.student
    due, work = deadlines.due(student), deadlines.work(student)
    has_marks = standing.marks is not None
    return {
        "name": standing.assignment,
        "due": shown_time(due),
        "isExtended": due != deadlines.rules.due,
        "daysLateNow": deadlines.days_late(student, now()),
        "isOpen": standing.is_open,
        "work": work
        and {"time": shown_time(work.timestamp), "daysLate": deadlines.rules.lateness(work).days},
        "hasMarks": has_marks,
        "total": standing.total,
        "outOf": standing.class_marks.max_score if has_marks else None,
    }
