"""A submission's flag, as marking changes it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any

from fairmark.course.results import Result, read_result
from fairmark.course.submission import Fingerprint
from fairmark.gradebook import settling
from fairmark.gradebook import tables as book
from fairmark.gradebook.grades_table import STALE_MARKS
from fairmark.gradebook.hand_marks import read_hand_marks
from fairmark.gradebook.history import Edit
from fairmark.marking.assignment import OpenAssignment


def work_digest(opened: OpenAssignment, student: str) -> str:
    """Differs once there is other work to judge, or grading has something else to say of it."""
    answers = [summary.digest for summary in opened.answers.of(student).values()]
    result = _result(opened, student)
    return hashlib.sha256(ascii([answers, Fingerprint.of(result).work, result.notes]).encode()).hexdigest()[
        :12
    ]


def flag_step(opened: OpenAssignment, edit: Edit, student: str) -> dict[str, Any]:
    """The step of an undo that puts the flag back as it is now."""
    edit.gradebook.store.prepare(edit.store, settling.SCHEMA)
    return {
        "student": student,
        "flagged": any(row.flagged for row in book.work_rows(edit.db, opened.name, [student])),
        "note": settling.read_flag_notes(edit.store, opened.name).get(student),
        "work": work_digest(opened, student),
        "left": None,
    }


def clear_spent_flags(opened: OpenAssignment, edit: Edit, students: Iterable[str]) -> list[dict[str, Any]]:
    """Clear grading's flag where marking has removed its cause. Returns the steps that undo that.

    That is so of unreadable work once a person has scored all of it, and of a new attempt once each earlier
    mark has been looked at again. A flag stays if a marker set it, or grading noted anything else.
    """
    steps = []
    places = [question.place for question in opened.questions if not question.dropped]
    for student in students:
        result = _result(opened, student)
        unreadable = result.status == "unreadable"
        if not (unreadable or result.notes == [STALE_MARKS]):
            continue
        found = (read_hand_marks(edit.db, edit.store, opened.name, place, [student]) for place in places)
        marks = [mark for each in found for mark in each.values()]
        if any(mark.look_again or (unreadable and mark.score is None) for mark in marks):
            continue
        step = flag_step(opened, edit, student)
        if step["flagged"] and step["note"] is None:
            settling.restore_flag(edit, student, False, None)
            steps.append(step)
    return steps


def _result(opened: OpenAssignment, student: str) -> Result:
    return read_result(opened.course.autograded(student, opened.name)) or Result()
