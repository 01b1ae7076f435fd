"""What needs a person besides marking, and the ways of settling it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE, student_ids
from fairmark.course.submission import read_submission
from fairmark.gradebook import settling
from fairmark.gradebook.hand_marks import read_hand_marks
from fairmark.gradebook.history import Change, read_history
from fairmark.gradebook.markers import push_action
from fairmark.gradebook.marks import Concern, StudentMarks, load_marks
from fairmark.gradebook.students import read_students
from fairmark.gradebook.teams import adjust
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.flags import clear_spent_flags, flag_step, work_digest
from fairmark.marking.saving import Entry, Score, entered, write_marks

FOR_A_PERSON = ("unreadable", "needs_review", "flagged", "override")
FOR_GRADE = ("ungraded", "stale")  # running `fairmark grade` settles these


def to_settle(opened: OpenAssignment, student: StudentMarks) -> list[Concern]:
    """A test that gave no score is here. Written answers and other forms are not, as they go by question."""
    tests = {question.place[:2] for question in opened.questions if not question.by_hand}
    tests -= {(name, cell) for name, notebook in student.notebooks.items() for cell in notebook.undecided}
    found = [concern for concern in student.concerns if concern.kind in FOR_A_PERSON]
    if student.has("unreadable", "needs_review"):
        return found
    return found + [c for c in student.concerns if c.kind == "pending" and (c.notebook, c.cell) in tests]


def student_marks(opened: OpenAssignment, student: str) -> StudentMarks:
    found = load_marks(opened.course, opened.name, [student]).students
    if not found:
        raise FairmarkError("That student is not in this course now.")
    return found[0]


def handed_in(opened: OpenAssignment, student: str) -> dict[str, Path]:
    """The files of the submission that counts for a student, by name."""
    course = opened.course
    ids = student_ids(course.submitters(opened.name), list(read_students(course)))
    folder = next((folder for folder, id in ids.items() if id == opened.owner(student)), None)
    files = read_submission(course, course.submitted(folder, opened.name)).files if folder else {}
    return {name: path for name, path in files.items() if name not in (TIMESTAMP_FILE, SECRET_FILE)}


def history(opened: OpenAssignment, student: str) -> list[Change]:
    """Newest first. A team's member has the history of the team's marks too."""
    changes = [
        change
        for id in dict.fromkeys([opened.owner(student), student])
        for change in read_history(opened.gradebook, opened.name, id)
        # A line with scores and no cell is an adjustment, which is one member's own.
        if id == student or change.cell or change.new is None
    ]
    return sorted(changes, key=lambda change: change.when)[::-1]


def settle(opened: OpenAssignment, student: str, marker: str, seen: str, note: str = "") -> None:
    """Accept the marks as they are shown, those from an earlier attempt included, and clear the flag."""
    marks = _as_seen(opened, student, seen)
    if marks.has("unreadable") and marks.pending:
        raise FairmarkError("Give every question a score first: there is no run to take the others from.")
    owner = marks.work_of
    with opened.editing([owner], marker, note) as edit:
        steps = [flag_step(opened, edit, marks.work_of)]
        for question in opened.questions:
            before = read_hand_marks(edit.db, edit.store, opened.name, question.place, [owner])
            if owner in before and before[owner].look_again:
                after = {owner: replace(before[owner], look_again=False)}
                steps.append(write_marks(opened, edit, question, before, after))
        settling.settle(edit, owner, note)
        push_action(edit.store, opened.name, marker, {"what": "settling a submission", "steps": steps})


def flag(opened: OpenAssignment, student: str, marker: str, note: str) -> None:
    marks = student_marks(opened, student)
    with opened.editing([marks.work_of], marker, note) as edit:
        steps = [flag_step(opened, edit, marks.work_of)]
        settling.set_flag(edit, marks.work_of, note)
        push_action(edit.store, opened.name, marker, {"what": "the flag", "steps": steps})


def zero_the_rest(opened: OpenAssignment, student: str, marker: str, seen: str, reason: str) -> None:
    """Give 0 to each question that has no score, as for a file in which there is nothing to mark."""
    owner = _as_seen(opened, student, seen).work_of
    with opened.editing([owner], marker, reason or "Given 0, with every question that had no score") as edit:
        steps = []
        for question in (question for question in opened.questions if not question.dropped):
            before = read_hand_marks(edit.db, edit.store, opened.name, question.place, [owner])
            if owner in before and before[owner].score is None and before[owner].automatic is None:
                zero = entered(before[owner], Entry(Score(0.0)), question, question.first_rubric, marker)
                steps.append(write_marks(opened, edit, question, before, {owner: zero}))
        if steps:
            steps += clear_spent_flags(opened, edit, [owner])
            push_action(edit.store, opened.name, marker, {"what": "the zeros", "steps": steps})


def adjust_total(opened: OpenAssignment, student: str, marker: str, points: float, reason: str) -> None:
    """For this student alone, even in a team."""
    marks = student_marks(opened, student)
    check_adjustment(opened, points)
    if points and not reason:
        raise FairmarkError("Give a reason for the adjustment. The student will see it.")
    with opened.editing([student], marker, reason) as edit:
        adjust(edit, student, points, reason)
        step = {"student": student, "adjustment": [marks.adjustment, marks.adjustment_reason, points]}
        push_action(edit.store, opened.name, marker, {"what": "the adjustment", "steps": [step]})


def check_adjustment(opened: OpenAssignment, points: float) -> None:
    worth = sum(question.points for question in opened.questions if not question.dropped)
    if not abs(points) <= worth:
        raise FairmarkError(
            f"An adjustment of {points:g} is more than the {worth:g} points of {opened.name}."
        )


def _as_seen(opened: OpenAssignment, student: str, seen: str) -> StudentMarks:
    marks = student_marks(opened, student)
    if work_digest(opened, marks.work_of) != seen:
        raise FairmarkError("This work has been graded again since you opened it. Look at it once more.")
    return marks
