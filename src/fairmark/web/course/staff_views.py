"""For the staff: who has handed in, and where the class is stuck."""

from __future__ import annotations

from flask import Blueprint, abort

from fairmark.gradebook import membership, regrades
from fairmark.gradebook.deadlines import Deadlines
from fairmark.gradebook.handins import Publication
from fairmark.gradebook.late import unused_settings
from fairmark.gradebook.marks import load_marks
from fairmark.gradebook.store import Store
from fairmark.marking.attention import FOR_GRADE
from fairmark.pages.templating import counted, heading
from fairmark.serving.class_progress import Progress, Tally, class_progress, tally_checks
from fairmark.web.course.attempt_views import check_counts
from fairmark.web.course.context import course_site, full_name, shown_time
from fairmark.web.marking.context import Data

_COMMON_MESSAGES = 3

api = Blueprint("staff", __name__)


@api.get("/assignments")
def list_assignments() -> Data:
    live = course_site().live
    publications = live.publications()
    listed = []
    for name, deadlines in live.term(publications).deadlines.items():
        rows = class_progress(live, name, deadlines)
        listed.append(_summary(name, publications.get(name), deadlines, rows))
    return {"assignments": listed, "troubles": live.troubles.all()}


@api.get("/assignments/<assignment>")
def describe(assignment: str) -> Data:
    live = course_site().live
    publications = live.publications()
    term = live.term(publications)
    if assignment not in term.deadlines:
        abort(404, f"{assignment} has not been released.")
    deadlines = term.deadlines[assignment]
    rows = class_progress(live, assignment, deadlines)
    checks = []
    if any(row.upload for row in rows):
        release = live.release(assignment)
        checks = [_check(tally, release.titles) for tally in tally_checks(release, rows)]
    return {
        **_summary(assignment, publications.get(assignment), deadlines, rows),
        "warnings": _warnings(assignment, publications.get(assignment), list(term.students)),
        "checks": checks,
        "rows": [_row(row, full_name(term.students, row.student), deadlines) for row in rows],
        "troubles": live.troubles.all(),
    }


def _warnings(assignment: str, publication: Publication | None, students: list[str]) -> list[str]:
    live = course_site().live
    if not (publication and publication.marks) or live.has_faulty_deadlines(assignment):
        with Store(live.course) as store, store.reading(membership.SCHEMA) as db:
            teams = membership.teams_in(db, assignment)
        return list(unused_settings(live.course, assignment, [*students, *teams]))
    marks = load_marks(live.course, assignment)
    if waiting := sum(student.has(*FOR_GRADE) for student in marks.students):
        who = counted(waiting, "student")
        return [f"Until `fairmark grade {assignment}` has run, {who} can see no marks.", *marks.warnings]
    return marks.warnings


def _summary(name: str, publication: Publication | None, deadlines: Deadlines, rows: list[Progress]) -> Data:
    with Store(course_site().live.course) as store, store.reading(regrades.SCHEMA) as db:
        requests = regrades.read_requests(db, name)
    return {
        "name": name,
        "isPublished": publication is not None,
        "hasMarksOut": bool(publication and publication.marks),
        "due": shown_time(deadlines.rules.due),
        "students": len(rows),
        "handedIn": sum(row.work is not None for row in rows),
        "regrades": sum(request.is_open for request in requests),
    }


def _check(tally: Tally, titles: dict[tuple[str, str], str]) -> Data:
    return {
        "cell": tally.cell,
        "titleHtml": heading(titles.get((tally.notebook, tally.cell), f"`{tally.cell}`")),
        "passed": tally.passed,
        "blank": tally.blank,
        "failing": tally.failures.total(),
        "messages": tally.failures.most_common(_COMMON_MESSAGES),
    }


def _row(row: Progress, name: str, deadlines: Deadlines) -> Data:
    described: Data = {"id": row.student, "name": name, "work": None}
    if row.work:
        days_late = deadlines.rules.lateness(row.work).days
        described["work"] = {"time": shown_time(row.work.timestamp), "daysLate": days_late}
    if row.upload:
        described["attempt"] = check_counts(row.upload)
    return described
