"""Writing marks into the LMS's own sheet."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number, squashed, write_number
from fairmark.export.summary import held_back
from fairmark.gradebook.marks import ClassMarks
from fairmark.lms.excusals import is_excusal, says_excused
from fairmark.lms.grid import Row
from fairmark.lms.people import Person
from fairmark.lms.register import Register
from fairmark.lms.roster import listings
from fairmark.lms.sheet import Column, Sheet

_UNMARKED = {"", "needsgrading", "inprogress"}


@dataclass
class Filling:
    filled: int = 0
    left: list[str] = field(default_factory=list)  # each a student and the reason
    changed: list[str] = field(default_factory=list)
    without_row: list[str] = field(default_factory=list)
    too_high: list[str] = field(default_factory=list)
    numbers: dict[int, float] = field(default_factory=dict)  # what was written, by line
    notes: list[str] = field(default_factory=list)
    is_excused: dict[str, bool] = field(default_factory=dict)  # by student


def fill(
    sheet: Sheet,
    column: Column,
    marks: ClassMarks,
    register: Register,
    excused: set[str],
    *,
    scale: bool | None,
) -> Filling:
    """Change `sheet` in memory. `excused` are by earlier sheets. `scale` is None if the user has not said."""
    filled = []
    result = Filling()
    factor = _factor(column, marks, scale, result.notes)
    decimal_mark = _decimal_mark(sheet, column)
    highest = (sheet.refuses_high_marks and read_number(column.maximum)) or math.inf
    unplaced = {student.id: student for student in marks.students}
    listed = listings(sheet)
    result.notes += sheet.notes()
    for listing, known in zip(listed, register.find([each.person for each in listed]), strict=True):
        student = unplaced.pop(known.id, None) if known and _same_participant(listing.person, known) else None
        label = known.label if known and student else listing.person.label
        for row in listing.rows:
            old = row[column.index]
            reason = _protected(sheet, row, old)
            if student:
                if (stated := says_excused(old)) is not None:
                    result.is_excused[student.id] = stated
                if student.id in excused and student.id not in result.is_excused:
                    reason = "excused in another sheet. To count the work, put any mark in this cell"
            if reason or not (student and student.final):
                reason = reason or (held_back(student) if student else "missing")
                kept = f"; the sheet's {old} stays" if read_number(old) is not None else ""
                result.left.append(f"{label}: {reason}{kept}")
                continue
            new = write_number(student.total * factor, decimal_mark)
            result.filled += 1
            filled.append((label, row, student.total))
            if (number := round(student.total * factor, 4)) > highest:
                result.too_high.append(f"{label}: {new}")
            if read_number(old) != number:
                row.put(column.index, new)
                result.numbers[row.line] = number
                result.changed += [f"{label}: {old} to {new}"] if squashed(old) not in _UNMARKED else []

    handed_in = {student.id for student in marks.students if student.status != "missing"}
    if handed_in and handed_in <= unplaced.keys():
        raise FairmarkError(
            f"No row of {sheet.path} is a student who handed in {marks.assignment}. "
            "Check that it is this class's sheet, or this assignment's worksheet."
        )
    result.notes += sheet.fill_notes(filled)
    result.without_row = [register.students[id].label for id in sorted(handed_in & unplaced.keys())]
    return result


def _same_participant(row: Person, student: Person) -> bool:
    """Otherwise the worksheet is another assignment's, and the LMS would file the marks there."""
    return not (row.participant and student.participant) or row.participant == student.participant


def _protected(sheet: Sheet, row: Row, value: str) -> str:
    if is_excusal(value):
        return f"the sheet says {value}"
    return sheet.why_locked(row)


def _factor(column: Column, marks: ClassMarks, scale: bool | None, notes: list[str]) -> float:
    theirs, ours = read_number(column.maximum), marks.max_score
    if scale and not (theirs and ours):
        raise FairmarkError(
            f"--scale needs a maximum above 0 for both {column.heading!r} and the assignment."
        )
    if theirs is None or abs(theirs - ours) < 0.005:
        return 1
    differs = f"The sheet's maximum is {write_number(theirs)}, "
    differs += f"but {marks.assignment} is out of {write_number(ours)}."
    if scale is None:
        raise FairmarkError(
            f"{differs} Add --scale to convert the marks, or --no-scale to write them as they are."
        )
    notes.append(f"{differs} The marks are {'scaled to fit' if scale else 'not scaled'}.")
    return theirs / ours if scale else 1


def _decimal_mark(sheet: Sheet, column: Column) -> str:
    """That of the nearest number that shows one. Failing that, semicolons go with commas."""
    body = sheet.body
    identifying = sheet.headings.identifying
    own = [column.maximum, *(row[column.index] for row in body)]
    others = (
        value for row in body[:200] for index, value in enumerate(row.values()) if index not in identifying
    )
    for values in (own, others):
        for value in values:
            if match := re.fullmatch(r"-?[\d.,]*\d([.,])(?:\d{1,2}|\d{4,})", value):
                return match[1]
    return "," if sheet.header.separator == ";" else "."
