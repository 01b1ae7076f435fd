"""How far a class has got with an assignment, by each student's latest attempt."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from fairmark.gradebook import handins
from fairmark.gradebook.deadlines import Deadlines, HandIn
from fairmark.gradebook.handins import Upload
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.release_folder import Release


@dataclass
class Progress:
    student: str
    work: HandIn | None  # what counts for them
    upload: Upload | None  # that work, if it came through the server


@dataclass
class Tally:
    """One public check's results. A team counts once."""

    notebook: str
    cell: str
    passed: int = 0
    blank: int = 0  # it fails as the answer has not been begun
    failures: Counter[str] = field(default_factory=Counter)  # the others, by message


def class_progress(live: LiveCourse, assignment: str, deadlines: Deadlines) -> list[Progress]:
    with live.handins.reading(handins.SCHEMA) as db:
        latest = {(each.student, each.received): each for each in handins.latest_accepted(db, assignment)}
    students = {*live.term(live.publications()).students, *(student for student, _ in latest)}
    rows = []
    for student in sorted(students - live.course.excluded_students):
        work = deadlines.work(student)
        upload = latest.get((work.student_id, work.timestamp)) if work and work.timestamp else None
        rows.append(Progress(student, work, upload))
    return rows


def tally_checks(release: Release, rows: list[Progress]) -> list[Tally]:
    """In the order of the notebooks."""
    answers = {}
    tallies = {}
    for blueprint in release.blueprints:
        for name in blueprint.points:
            answer = blueprint.answer_for(name)
            answers[blueprint.name, name] = [blueprint.name, answer and answer.name]
            tallies[blueprint.name, name] = Tally(blueprint.name, name)
    reports = {row.upload.id: row.upload.report for row in rows if row.upload and row.upload.report}
    for report in reports.values():
        for check in report.get("checks", []):
            key = check["notebook"], check["cell"]
            if key not in tallies:  # it is of an earlier release
                continue
            if check["passed"]:
                tallies[key].passed += 1
            elif answers[key] in report["blank"]:
                tallies[key].blank += 1
            else:
                tallies[key].failures[check["message"]] += 1
    return [tally for tally in tallies.values() if tally.passed or tally.blank or tally.failures]
