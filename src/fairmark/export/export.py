"""Marks and feedback, as files to upload."""

from __future__ import annotations

import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.export.column import choose_column
from fairmark.export.fill import fill
from fairmark.export.status import export_status, graded_at
from fairmark.export.table import marks_table
from fairmark.gradebook.marks import load_marks
from fairmark.lms.archive import DAMAGE
from fairmark.lms.headings import PLAIN
from fairmark.lms.record import Record, read_records
from fairmark.lms.register import Register
from fairmark.lms.sheet import read_sheet


@dataclass
class ExportSummary:
    summary: str
    lists: dict[str, list[str]] = field(default_factory=dict)  # by heading
    notes: list[str] = field(default_factory=list)


def export_table(course: Course, assignment: str, target: Path) -> ExportSummary:
    _require_ending(target, ".csv", ".tsv", ".txt")
    if _is_lms_sheet(target):
        raise FairmarkError(
            f"{target} is a sheet from an LMS, and would be lost. To fill it in, give it as --into, "
            "with another name for --to."
        )
    marks = load_marks(course, assignment)
    with replacing_file(target) as file:
        file.write(marks_table(course, marks, "\t" if target.suffix.lower() == ".tsv" else ","))
    waiting = [f"{student.id}: {export_status(student)}" for student in marks.students if not student.final]
    total = len(marks.students)
    return ExportSummary(
        f"Wrote {target}, with final marks for {total - len(waiting)} of {total} students.",
        {"No total": waiting},
    )


def export_into(
    course: Course,
    assignment: str,
    target: Path,
    source: Path,
    wanted: str | None = None,
    *,
    scale: bool = False,
) -> ExportSummary:
    sheet = read_sheet(source)
    if target.exists() and target.samefile(source):
        raise FairmarkError(
            f"--to and --into are both {source}. Give --to another name, to keep the download."
        )
    _require_ending(target, *dict.fromkeys([".csv", ".tsv", ".txt", source.suffix.lower()]))
    # A column for ps1_resit also mentions ps1, which must not rule it out.
    others = [other for other in course.assignments() if other not in assignment]
    column = choose_column(sheet, assignment, others, wanted)
    records = read_records(course)
    marks = load_marks(course, assignment)
    result = fill(sheet, column, marks, Register(course, assignment, records), scale=scale)
    with replacing_file(target) as file:
        file.write(sheet.to_bytes())
    return ExportSummary(
        f"Wrote {target}, with marks in {result.filled} of {result.filled + len(result.left)} rows "
        f"of the column {column.heading!r}.",
        {
            "Not filled in": result.left,
            "Marks in the sheet that were changed": result.changed,
            "Handed in, but not in the sheet": result.without_row,
        },
        result.notes,
    )


def export_feedback(course: Course, assignment: str, target: Path) -> ExportSummary:
    if _holds_other_files(target):
        raise FairmarkError(f"{target} holds more than feedback, and would be lost. Give --to another name.")
    record = read_records(course).get(assignment, Record())
    pages: dict[str, list[Path]] = {}
    left_out, provisional = [], []
    for student in load_marks(course, assignment).students:
        own = sorted(course.feedback(student.id, assignment).glob("*.html"))
        if student.status == "missing":
            continue
        if student.status == "ungraded":
            left_out.append(f"{student.id}: ungraded")
        elif not own:
            left_out.append(f"{student.id}: no feedback yet")
        elif max(page.stat().st_mtime_ns for page in own) < graded_at(course, student.id, assignment):
            left_out.append(f"{student.id}: graded again since the feedback was written")
        else:
            moodle_folder = student.id in record.students and record.students[student.id].moodle_folder
            pages[moodle_folder or student.id] = own
            provisional += [] if student.final else [f"{student.id}: {export_status(student)}"]
    if not pages:
        raise FairmarkError(f"{assignment} has no current feedback. Run `fairmark feedback {assignment}`.")
    with (
        replacing_file(target) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped,
    ):
        for folder, own in pages.items():
            for page in own:
                zipped.write(page, f"{folder}/{page.name}")
    return ExportSummary(
        f"Wrote {target}, with feedback for {len(pages)} of {len(pages) + len(left_out)} submissions.",
        {"Left out": left_out, "Included, though the mark is not final": provisional},
    )


def _require_ending(target: Path, *endings: str) -> None:
    if target.is_dir() or target.suffix.lower() not in endings:
        raise FairmarkError(f"Marks cannot be written to {target}. Give --to a file name that ends in .csv.")


def _is_lms_sheet(path: Path) -> bool:
    with suppress(FairmarkError):
        return read_sheet(path).headings.system != PLAIN
    return False


def _holds_other_files(path: Path) -> bool:
    with suppress(*DAMAGE), zipfile.ZipFile(path) as archive:
        return any(not name.endswith(".html") for name in archive.namelist())
    return False
