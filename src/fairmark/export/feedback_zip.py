"""The class's feedback pages as a zip to upload."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.export.summary import SECOND_LOOK, ExportSummary, held_back, second_looks
from fairmark.gradebook.marks import ClassMarks, StudentMarks, load_marks
from fairmark.lms.archive import DAMAGE
from fairmark.lms.record import Record, read_records
from fairmark.lms.sheet import Sheet
from fairmark.lms.systems import sheet_of

_UNPLACED = "will not know whose these are. Collect with its sheet as --roster, or send them yourself"
_BY_TEAM = (
    "Each team has one page, under the name that its work came with. Check whom the LMS lists "
    "before you confirm, as older releases of Moodle read a group's number as a student's."
)

PageWriter = Callable[[Course, ClassMarks], dict[str, list[Path]]]


def export_feedback(course: Course, assignment: str, target: Path, write_pages: PageWriter) -> ExportSummary:
    """`write_pages` brings each page up to date, and returns them by student."""
    if target.is_dir() or _holds_other_files(target):
        raise FairmarkError(f"{target} holds more than feedback, and would be lost. Give --to another name.")
    marks = load_marks(course, assignment)
    pages = write_pages(course, marks)
    handed_in = [student for student in marks.students if not student.has("missing")]
    sent = {s.id: s for s in handed_in if s.id in pages and not s.has("flagged", "needs_review")}
    left_out = [f"{student.id}: {held_back(student)}" for student in handed_in if student.id not in sent]
    if not sent:
        causes = left_out[:10] or ["Nothing has been handed in."]
        raise FairmarkError("\n  ".join([f"{assignment} has no feedback that can be sent yet.", *causes]))

    record = read_records(course).get(assignment, Record())
    sheets = [sheet_of(name) for name in sorted({collected.system for collected in record.students.values()})]
    advice = [sheet.upload_advice for sheet in sheets if sheet.upload_advice]
    system = next((sheet for sheet in sheets if sheet.names_feedback_folders), Sheet)
    places = _places(record, sent.values())
    with (
        replacing_file(target) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped,
    ):
        for id, place in places.items():
            joint = "_" if place and not system.feedback_in_folders else "/"
            for page in pages[id]:
                zipped.write(page, f"{place or id}{joint}{page.name}")
    unplaced = [id for id, place in places.items() if system.system and not place]
    if record.team_folders:
        advice.append(_BY_TEAM)
    return ExportSummary(
        f"Wrote {target}, with feedback for {len(sent)} of the {len(handed_in)} students who handed in.",
        {
            "Left out": left_out,
            "Included, though the mark is not final": [
                f"{id}: {held_back(student)}" for id, student in sent.items() if not student.final
            ],
            f"{system.system} {_UNPLACED}": unplaced,
            SECOND_LOOK: second_looks(marks),
        },
        marks.warnings + advice,
    )


def _places(record: Record, students: Iterable[StudentMarks]) -> dict[str, str]:
    """Whose pages go in, each with the name under which the LMS takes them. Empty if it has none."""
    if not record.team_folders:
        return {student.id: record.feedback_folder(student.id) for student in students}
    places = {}
    served = set()
    for student in students:
        shared = record.team_folders.get(student.team)
        if student.adjustment or not shared:
            # A page with an adjustment is one member's own. A participant's number may be a group's too.
            is_own_file = not student.team and student.id not in record.moodle_folders
            places[student.id] = record.feedback_folder(student.id) if is_own_file else ""
        elif student.team not in served:
            places[student.id] = shared
            served.add(student.team)
    return places


def _holds_other_files(path: Path) -> bool:
    with suppress(*DAMAGE), zipfile.ZipFile(path) as archive:
        return any(not name.endswith(".html") for name in archive.namelist())
    return False
