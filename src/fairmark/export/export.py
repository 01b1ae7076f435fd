"""One assignment's marks, as a sheet to upload."""

from __future__ import annotations

from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.workbook import sheet_bytes
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.export.fill import fill
from fairmark.export.filled_copy import filled_copy, other_marks
from fairmark.export.summary import SECOND_LOOK, ExportSummary, held_back, second_looks
from fairmark.export.table import marks_table
from fairmark.export.target import require_ending, require_own_sheet
from fairmark.gradebook.excused import read_excused, save_excused
from fairmark.gradebook.marks import load_marks
from fairmark.lms.column import choose_column
from fairmark.lms.record import read_records
from fairmark.lms.register import Register
from fairmark.lms.sheet_file import read_sheet


def export_table(course: Course, assignment: str, target: Path) -> ExportSummary:
    require_own_sheet(target, "To fill it in, give it as --into, with another name for --to.")
    marks = load_marks(course, assignment)
    with replacing_file(target) as file:
        file.write(sheet_bytes(target, marks_table(course, marks)))
    waiting = [f"{student.id}: {held_back(student)}" for student in marks.students if not student.final]
    total = len(marks.students)
    return ExportSummary(
        f"Wrote {target}, with final marks for {total - len(waiting)} of {total} students.",
        {"No total": waiting, SECOND_LOOK: second_looks(marks)},
        marks.warnings,
    )


def export_into(
    course: Course,
    assignment: str,
    target: Path,
    source: Path,
    wanted: str | None = None,
    *,
    scale: bool | None = None,
    only_this: bool | None = None,
) -> ExportSummary:
    """`scale` and `only_this` are None where the user has not said."""
    sheet = read_sheet(source)
    if target.exists() and target.samefile(source):
        raise FairmarkError(
            f"--to and --into are both {source}. Give --to another name, to keep the download."
        )
    require_ending(target, *([] if sheet.workbook else [source.suffix.lower()]))
    column = choose_column(sheet, assignment, course.assignments(), wanted)
    records = read_records(course)
    marks = load_marks(course, assignment)
    register = Register(course, assignment, records)
    result = fill(sheet, column, marks, register, read_excused(course, assignment), scale=scale)
    save_excused(course, assignment, result.is_excused)
    if only_this is None:
        only_this = sheet.takes_every_column and other_marks(sheet, column)
        if only_this:
            result.notes.append(
                "Other assignments' columns are left out, so the upload cannot undo their marks."
            )
    with replacing_file(target) as file:
        file.write(filled_copy(sheet, column, result.numbers, target, only_this=only_this))
    if sheet.upload_advice:
        result.notes.append(sheet.upload_advice)
    if not only_this and other_marks(sheet, column):
        result.notes.append(
            f"{target} also has other assignments' marks, as they were when the sheet was downloaded. "
            "Uploading it undoes any change to them since. --only-this leaves them out."
        )
    return ExportSummary(
        f"Wrote {target}, with marks in {result.filled} of {result.filled + len(result.left)} rows "
        f"of the column {column.heading!r}.",
        {
            "Not filled in": result.left,
            "Marks in the sheet that were changed": result.changed,
            "Handed in, but not in the sheet": result.without_row,
            f"Above the maximum of {column.maximum}, so {sheet.system} will skip these rows": result.too_high,
            SECOND_LOOK: second_looks(marks),
        },
        marks.warnings + result.notes,
    )
