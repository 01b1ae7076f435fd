"""What needs a person besides marking, and the ways of settling it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE, student_ids
from fairmark.course.submission import read_submission
from fairmark.gradebook import regrades, settling
from fairmark.gradebook.hand_marks import HandMark, read_hand_marks
from fairmark.gradebook.history import Change, Edit, read_history
from fairmark.gradebook.markers import push_action
from fairmark.gradebook.marks import Concern, StudentMarks, load_marks
from fairmark.gradebook.students import read_students
from fairmark.gradebook.teams import adjust
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.flags import clear_spent_flags, flag_step, work_digest
from fairmark.marking.questions import Question
from fairmark.marking.saving import Entry, Score, entered, write_marks

FOR_A_PERSON = ("unreadable", "needs_review", "flagged", "override", "regrade")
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


@dataclass(frozen=True)
class Action:
    """A marker's request about one student's whole submission."""

    student: str
    marker: str
    seen: str  # the `student_version` that their page showed
    note: str = ""
    request: str = ""  # its id, as for `OpenAssignment.editing`


def student_version(opened: OpenAssignment, student: StudentMarks) -> str:
    """Differs once the work, a score, the flag or the adjustment is no longer what a marker was shown."""
    scores = [(each.scores, sorted(each.marked), each.flagged) for each in student.notebooks.values()]
    adjustment = student.adjustment, student.adjustment_reason
    shown = work_digest(opened, student.work_of), scores, student.concerns, adjustment
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:12]


def settle(opened: OpenAssignment, action: Action) -> None:
    """Accept the marks as they are shown, those from an earlier attempt included, and clear the flag."""
    with _editing(opened, action, action.note) as edit:
        if not (marks := _as_seen(opened, edit, action, "settling")):
            return
        if marks.has("unreadable") and marks.pending:
            raise FairmarkError("Give every question a score first: there is no run to take the others from.")
        owner = marks.work_of
        steps = [flag_step(opened, edit, owner)]
        for question, mark in _hand_marks(opened, edit, owner):
            if mark.look_again:
                kept = replace(mark, look_again=False)
                steps.append(write_marks(opened, edit, question, {owner: mark}, {owner: kept}))
        settling.settle(edit, owner, action.note)
        push_action(edit.store, opened.name, edit.who, {"what": "settling a submission", "steps": steps})


def flag(opened: OpenAssignment, action: Action) -> None:
    """It meets no conflict, as its note is added to any that is there."""
    owner = student_marks(opened, action.student).work_of
    with _editing(opened, action, action.note) as edit:
        step = flag_step(opened, edit, owner)
        step["left"] = settling.set_flag(edit, owner, action.note)
        push_action(edit.store, opened.name, edit.who, {"what": "the flag", "steps": [step]})


def regrade_requests(opened: OpenAssignment, student: str) -> list[regrades.Request]:
    """Their team's, oldest first."""
    with opened.gradebook.store.reading(regrades.SCHEMA) as store:
        return regrades.read_requests(store, opened.name, opened.team_of(student)[1] or [student])


def reply(opened: OpenAssignment, action: Action, request_id: str) -> None:
    """To a regrade request. The action's note is the reply. Any change of mark is an action of its own."""
    if not 0 < len(action.note) <= regrades.LONGEST_TEXT:
        raise FairmarkError(f"Write the student a reply, of {regrades.LONGEST_TEXT:,} characters at most.")
    with _editing(opened, action, action.note) as edit:
        requests = {str(each.id): each for each in regrade_requests(opened, action.student) if each.is_open}
        if request_id not in requests:
            raise FairmarkError("Not saved: that request has had a reply since you opened the page.")
        request = requests[request_id]
        regrades.save_reply(edit.store, request.id, action.note)
        edit.log(opened.owner(action.student), f"Replied about a regrade of `{request.cell}`: {action.note}")


def zero_the_rest(opened: OpenAssignment, action: Action) -> None:
    """Give 0 to each question that has no score, as for a file in which there is nothing to mark."""

    def is_unscored(question: Question, mark: HandMark) -> bool:
        return not question.dropped and mark.score is None and mark.automatic is None

    cause = action.note or "Given 0, with every question that had no score"
    _score_several(opened, action, cause, "the zeros", is_unscored, Score(0.0))


def use_the_tests(opened: OpenAssignment, action: Action) -> None:
    """Take away the earlier marks that hide a test's new score, and the earlier zeros of written answers."""

    def is_outdated(question: Question, mark: HandMark) -> bool:
        return mark.look_again and (mark.score == 0 if question.by_hand else mark.automatic is not None)

    cause = action.note or "The earlier mark was taken away, as the work or its test has changed"
    _score_several(opened, action, cause, "taking the earlier marks away", is_outdated, Score())


def adjust_total(opened: OpenAssignment, action: Action, points: float) -> None:
    """For this student alone, even in a team. The action's note is the reason."""
    check_adjustment(opened, points)
    if points and not action.note:
        raise FairmarkError("Give a reason for the adjustment. The student will see it.")
    with _editing(opened, action, action.note) as edit:
        if not (marks := _as_seen(opened, edit, action, f"an adjustment of {points:+g}")):
            return
        adjust(edit, action.student, points, action.note)
        step = {"student": action.student, "adjustment": [marks.adjustment, marks.adjustment_reason, points]}
        push_action(edit.store, opened.name, edit.who, {"what": "the adjustment", "steps": [step]})


def check_adjustment(opened: OpenAssignment, points: float) -> None:
    worth = sum(question.points for question in opened.questions if not question.dropped)
    if not abs(points) <= worth:
        raise FairmarkError(
            f"An adjustment of {points:g} is more than the {worth:g} points of {opened.name}."
        )


def _score_several(
    opened: OpenAssignment,
    action: Action,
    cause: str,
    what: str,
    applies: Callable[[Question, HandMark], bool],
    score: Score,
) -> None:
    with _editing(opened, action, cause) as edit:
        if not (marks := _as_seen(opened, edit, action, what)):
            return
        owner = marks.work_of
        steps = []
        for question, mark in _hand_marks(opened, edit, owner):
            if applies(question, mark):
                scored = entered(mark, Entry(score), question, question.first_rubric, edit.who)
                steps.append(write_marks(opened, edit, question, {owner: mark}, {owner: scored}))
        if steps:
            steps += clear_spent_flags(opened, edit, [owner])
            push_action(edit.store, opened.name, edit.who, {"what": what, "steps": steps})


def _editing(opened: OpenAssignment, action: Action, cause: str) -> AbstractContextManager[Edit]:
    students = {action.student, opened.owner(action.student)}
    return opened.editing(students, action.marker, cause, action.request)


def _as_seen(opened: OpenAssignment, edit: Edit, action: Action, what: str) -> StudentMarks | None:
    """None, and the edit is refused, if anything has changed since. Nothing can while `edit` is open."""
    marks = student_marks(opened, action.student)
    if student_version(opened, marks) == action.seen:
        return marks
    note = f", “{action.note}”" if action.note else ""
    edit.log(action.student, f"Not saved, after a conflict: {what}{note}")
    edit.refusal = FairmarkError(
        "Not saved: this student's work, marks, flag or adjustment changed after you opened the page. "
        "Look at it once more."
    )
    return None


def _hand_marks(opened: OpenAssignment, edit: Edit, student: str) -> Iterator[tuple[Question, HandMark]]:
    for question in opened.questions:
        for mark in read_hand_marks(edit.db, edit.store, opened.name, question.place, [student]).values():
            yield question, mark
