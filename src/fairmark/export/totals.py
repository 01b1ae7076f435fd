"""A term's marks: a row for each student, a column for each assignment, and the total."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from fairmark.basics import times
from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import write_number
from fairmark.basics.workbook import sheet_bytes
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.course.students import student_ids
from fairmark.export.summary import SECOND_LOOK, ExportSummary, held_back, second_looks
from fairmark.export.target import require_own_sheet
from fairmark.gradebook import handins
from fairmark.gradebook.deadlines import read_deadlines
from fairmark.gradebook.excused import read_excused
from fairmark.gradebook.marks import ClassMarks, NoMarks, load_marks
from fairmark.gradebook.students import read_students
from fairmark.lms.record import UNMATCHED, Record, read_records

EXCUSED = "excused"
_OWN_TITLES = ("student", "total", "missing", "not_final")


@dataclass
class _Assignment:
    """A student who is in neither `final` nor `held` has handed in nothing, and gets 0."""

    name: str
    counted: bool = True
    out_of: float | None = None
    final: dict[str, float] = field(default_factory=dict)
    held: dict[str, str] = field(default_factory=dict)  # why, by student
    excused: set[str] = field(default_factory=set)
    all_held: str = ""  # why nobody has a mark
    notes: list[str] = field(default_factory=list)
    second_looks: list[str] = field(default_factory=list)

    def mark(self, student: str) -> float | None:
        return None if self.all_held or student in self.held else round(self.final.get(student, 0.0), 4)


def export_totals(course: Course, target: Path) -> ExportSummary:
    require_own_sheet(target, "Give --to another name.")
    records = read_records(course)
    students = set(read_students(course))
    assignments = [
        _read(course, name, records.get(name, Record()), students) for name in course.assignments()
    ]
    for each in assignments:
        each.excused = read_excused(course, each.name)
        each.held = {id: why for id, why in each.held.items() if id not in each.excused}
    counted = [each for each in assignments if each.counted]
    if not counted:
        raise FairmarkError("No assignment has any work yet. Run `fairmark collect`, then `fairmark grade`.")

    titles = [f"{each.name} (assignment)" if each.name in _OWN_TITLES else each.name for each in assignments]
    rows: list[list[str | float | None]] = [["student", *titles, *_OWN_TITLES[1:]]]
    missing: dict[str, list[str]] = {}
    for id in sorted(students - course.excluded_students):
        owed = [each for each in counted if id not in each.excused]
        marks = {each.name: each.mark(id) for each in owed}
        blank = [name for name, mark in marks.items() if mark is None]
        absent = [each.name for each in owed if id not in each.final and each.name not in blank]
        total = None
        if owed and not blank:
            total = sum(mark or 0 for mark in marks.values())
        cells = [EXCUSED if id in each.excused else marks.get(each.name) for each in assignments]
        rows.append([id, *cells, total, " ".join(absent), " ".join(blank)])
        if absent:
            missing[id] = absent
    with replacing_file(target) as file:
        file.write(sheet_bytes(target, rows))

    with_total = sum(row[-3] is not None for row in rows[1:])
    out_of = [each.out_of for each in counted if each.out_of is not None]
    maximum = f", out of {write_number(sum(out_of))}" if len(out_of) == len(counted) else ""
    return ExportSummary(
        f"Wrote {target}, with totals for {with_total} of {len(rows) - 1} students{maximum}.",
        {
            "Missing, and counted as 0": [f"{id}: {', '.join(names)}" for id, names in missing.items()],
            "Excused in the LMS, so their total is out of less": [
                f"{id}: {each.name}" for each in counted for id in sorted(each.excused & students)
            ],
            "Not final, so the total is blank": [
                *(f"everyone, {each.name}: {each.all_held}" for each in counted if each.all_held),
                *(f"{id}, {each.name}: {why}" for each in counted for id, why in each.held.items()),
            ],
            SECOND_LOOK: [f"{each.name}, {line}" for each in counted for line in each.second_looks],
        },
        list(dict.fromkeys(note for each in assignments for note in each.notes)),
    )


def _read(course: Course, name: str, record: Record, students: set[str]) -> _Assignment:
    """Adds to `students` those who are known only by their work."""
    if _is_still_coming_in(course, name):
        return _Assignment(name, counted=False, notes=[f"{name} is not due yet, and is left out."])
    try:
        marks = load_marks(course, name)
    except NoMarks:
        if folders := course.submitters(name):
            students.update(student_ids(folders, list(students)).values())
            return _Assignment(name, all_held=f"It has not been graded. Run `fairmark grade {name}`.")
        return _not_counted(name)
    students.update(student.id for student in marks.students)
    absent = [student.id for student in marks.students if student.has("missing")]
    deadlines = read_deadlines(course, name)
    due = deadlines.rules.due
    now = times.now()
    if len(absent) == len(marks.students):
        if due is None or due > now:
            return _not_counted(name)
        why = f"It was due on {course.local_time(due)}, but nothing is collected. Run `fairmark collect`."
        return _Assignment(name, out_of=marks.max_score, all_held=why)

    found = _with_marks(marks)
    refused = {s.team or s.id for s in marks.students if s.id in record.refused}
    for student in (student for student in marks.students if student.has("missing")):
        own_due = deadlines.due(student.id)
        if (student.team or student.id) in refused:
            found.held[student.id] = "Work was handed in, but `fairmark collect` refused it."
        elif due and own_due and due <= now < own_due:
            found.held[student.id] = f"Their extension runs until {course.local_time(own_due)}."
    if absent and due and due > now:
        found.notes.append(f"{name} is not due until {course.local_time(due)}, so missing work may yet come.")
    if absent and any((course.root / UNMATCHED / name).glob("*")):
        found.notes.append(
            f"{UNMATCHED}/{name}/ has files that matched no student. They may be missing work."
        )
    return found


def _is_still_coming_in(course: Course, name: str) -> bool:
    """A download holds a whole class. Through the server, the first to hand in would give the others 0."""
    with handins.open_handins(course) as store, store.reading(handins.SCHEMA) as db:
        publication = handins.read_publications(db).get(name)
    if publication is None or publication.marks:
        return False
    due = read_deadlines(course, name).rules.due
    return due is not None and due > times.now()


def _with_marks(marks: ClassMarks) -> _Assignment:
    found = _Assignment(marks.assignment, out_of=marks.max_score, second_looks=second_looks(marks))
    found.notes += marks.warnings
    if dropped := sorted({cell for _, cell in marks.dropped}):
        found.notes.append(
            f"{marks.assignment} is out of {write_number(marks.max_score)}. Dropped: {', '.join(dropped)}."
        )
    for student in marks.students:
        if student.final:
            found.final[student.id] = student.total
        elif not student.has("missing"):
            found.held[student.id] = held_back(student)
    return found


def _not_counted(name: str) -> _Assignment:
    note = f"{name} has no work yet, so its column is empty and the totals leave it out."
    return _Assignment(name, counted=False, notes=[note])
