"""The one writer of automatic scores. It never changes a score or a comment that a person typed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, Table, bindparam, insert, select, update

from fairmark.course.results import Result
from fairmark.gradebook import decisions, following, records, settling
from fairmark.gradebook import tables as book
from fairmark.gradebook.decisions import Decision, Decisions, GroupKey, automatic_score
from fairmark.gradebook.history import Edit

STALE_MARKS = "The work changed after a person had marked it. Those marks are kept, and need checking."
SCHEMAS = (records.SCHEMA, settling.SCHEMA, decisions.SCHEMA)
_NEEDS_A_PERSON = ("needs_review", "unreadable")

Scores = dict[tuple[str, str], float | None]  # by notebook and cell


@dataclass
class Entry:
    """One submission that has just been graded."""

    student: str
    timestamp: datetime | None
    result: Result
    unanswered: dict[str, set[str]]  # for each notebook that was graded
    previous: Result | None
    # These two are asked only where a person has marked, as they may have to read the old graded notebook.
    resubmitted: Callable[[], bool]
    test_changed: Callable[[str, str], bool]  # from a notebook and a cell
    second_looks: list[settling.SecondLook] = field(default_factory=list)  # filled in by `write`


def scores_of(result: Result, decided: Decisions) -> Scores:
    """The automatic scores that the gradebook should hold for it."""
    scores: Scores = {}
    for notebook, cells in result.notebooks.items():
        for name, cell in cells.items():
            score = automatic_score(notebook, name, cell, decided)
            if score is not None:
                scores[notebook, name] = score
    return scores


def apply_decision(edit: Edit, key: GroupKey, decision: Decision | None) -> None:
    """Store it, and score all who have that form by it. None has them wait again."""
    decisions.write_decision(edit.store, edit.assignment, key, decision)
    groups = decisions.read_groups(edit.store, edit.assignment)
    members = next((group.members for group in groups if group.key == key), {})
    cells = [id for id, name in book.cell_names(edit.db, edit.assignment).items() if name == key[:2]]
    works = [work for work in book.work_rows(edit.db, edit.assignment, members) if work.name == key.notebook]
    grades = _Rows(edit.db, book.grades, cells, [work.id for work in works])
    for work, cell in product(works, cells):
        old = grades.old(cell, work.id)
        if old is None or work.student_id not in members:
            continue
        score = members[work.student_id].score(decision.share) if decision else None
        waits = score is None if old.manual_score is None else old.needs_manual_grade
        grades.put(cell, work.id, {"auto_score": score, "needs_manual_grade": waits})
    grades.save()
    following.follow_tests(edit, members)


def checksum(scores: Scores) -> int:
    """Within one process, tells whether two sets of scores are equal without keeping either."""
    return sum(map(hash, scores.items()))


class GradesTable:
    def __init__(self, db: Connection, assignment: str) -> None:
        self._assignment = assignment
        self._assignment_id = book.find_assignment(db, assignment).id
        self._notebooks = [(row, book.cell_rows(db, row.id)) for row in book.notebook_rows(db, assignment)]
        self._names = book.cell_names(db, assignment)

    def stored_scores(self, db: Connection) -> dict[str, int]:
        """For each student with a submission, `checksum` of their automatic scores."""
        owners = {row.id: row.student_id for row in book.work_rows(db, self._assignment, None)}
        sums = dict.fromkeys(owners.values(), 0)
        for work, cell, score, *_ in book.grade_rows(db, self._names, owners):
            sums[owners[work]] += checksum({} if score is None else {self._names[cell]: score})
        return sums

    def write(self, edit: Edit, entries: list[Entry]) -> None:
        """Store up to a few hundred submissions in a few statements. May add a note to an entry's result.

        `edit` must have been opened with SCHEMAS.
        """
        db = edit.db
        works = self._works(db, entries)
        ids = [work.id for work in works.values()]
        grades, comments = (
            _Rows(db, table, list(self._names), ids) for table in (book.grades, book.comments)
        )
        noted = settling.read_flag_notes(edit.store, self._assignment)
        flagged_by_marker = {
            student for (student, _), work in works.items() if work.flagged and student in noted
        }
        decided = decisions.read_decisions(edit.store, self._assignment)
        flags = []
        for entry in entries:
            scores = scores_of(entry.result, decided)
            for notebook, cells in self._notebooks:
                work, blank = works[entry.student, notebook.name], entry.unanswered.get(notebook.name, ())
                for cell in cells:
                    if cell.takes_grade:
                        score = scores.get((notebook.name, cell.name))
                        old = grades.old(cell.id, work.id)
                        grades.put(cell.id, work.id, _grade(edit, entry, work, cell, score, old))
                    if cell.takes_comment:
                        comments.put(
                            cell.id, work.id, {"auto_comment": "No response." if cell.name in blank else None}
                        )
            if (flag := _flag(entry)) is not None and entry.student not in flagged_by_marker:
                for notebook, _ in self._notebooks:
                    # The formgrader cannot open an absent notebook, so nobody could clear its flag there.
                    flagged = flag and (notebook.name in entry.unanswered or not entry.unanswered)
                    flags.append({"row": works[entry.student, notebook.name].id, "flagged": flagged})
        grades.save()
        comments.save()
        _update(db, book.submitted_notebooks, flags)
        _open_second_looks(edit, entries)
        results = {entry.student: entry.result for entry in entries}
        records.save_graded(edit.store, self._assignment, results)
        decisions.save_members(edit.store, self._assignment, results)

    def _works(self, db: Connection, entries: list[Entry]) -> dict[tuple[str, str], Any]:
        """The submitted notebooks' rows by student and notebook, made if need be."""
        students = {entry.student for entry in entries}
        known = set(db.scalars(select(book.students.c.id).where(book.students.c.id.in_(students))))
        _insert(db, book.students, [{"id": student} for student in students - known])
        query = select(book.submissions.c.student_id, book.submissions.c.id)
        query = query.filter_by(assignment_id=self._assignment_id).where(
            book.submissions.c.student_id.in_(students)
        )
        submissions = {student: id for student, id in db.execute(query)}
        added = {student: api.new_uuid() for student in students - submissions.keys()}
        rows = [{"id": id, "student_id": s, "assignment_id": self._assignment_id} for s, id in added.items()]
        _insert(db, book.submissions, rows)
        submissions |= added
        times = [{"row": submissions[e.student], "timestamp": e.timestamp} for e in entries if e.timestamp]
        _update(db, book.submissions, times)
        present = {(row.student_id, row.name) for row in book.work_rows(db, self._assignment, students)}
        rows = [
            {"id": api.new_uuid(), "notebook_id": notebook.id, "assignment_id": submissions[student]}
            for student in students
            for notebook, _ in self._notebooks
            if (student, notebook.name) not in present
        ]
        _insert(db, book.submitted_notebooks, rows)
        return {(row.student_id, row.name): row for row in book.work_rows(db, self._assignment, students)}


def _grade(
    edit: Edit, entry: Entry, work: Any, cell: book.CellRow, score: float | None, old: Any
) -> dict[str, Any]:
    if old is None or (old.manual_score is None and not old.extra_credit):
        return {"auto_score": score, "needs_manual_grade": score is None}
    resubmitted = entry.resubmitted()
    if resubmitted or (work.flagged and entry.previous and STALE_MARKS in entry.previous.notes):
        entry.result.note(STALE_MARKS, "needs_review")
    if old.manual_score is None:
        return {"auto_score": score, "needs_manual_grade": score is None}
    changed = old.auto_score != score or (score is not None and entry.test_changed(work.name, cell.name))
    if changed and not resubmitted:
        entry.second_looks.append(settling.SecondLook(entry.student, work.name, cell.name, old.manual_score))
    elif resubmitted:  # the flag now covers it
        settling.close_second_look(edit, entry.student, work.name, cell.name)
    if resubmitted or (changed and not old.needs_manual_grade):
        key = (work.name, cell.name)
        following.note_other_cause(edit, key, entry.student, was_held=old.needs_manual_grade)
    return {"auto_score": score, "needs_manual_grade": old.needs_manual_grade or resubmitted or changed}


def _open_second_looks(edit: Edit, entries: list[Entry]) -> None:
    """Each is for the score as it stands once a rubric has followed its test."""
    followed = following.follow_tests(edit, [entry.student for entry in entries])
    for entry in entries:
        for index, look in enumerate(entry.second_looks):
            if (score := followed.get(look[:3])) is not None:
                entry.second_looks[index] = look._replace(by_hand=score)
            settling.open_second_look(edit, entry.second_looks[index])


def _flag(entry: Entry) -> bool | None:
    """None leaves the flag as it is: a marker may have set it, or cleared it for these very notes."""
    was_flagged = entry.previous is not None and entry.previous.status in _NEEDS_A_PERSON
    if entry.result.status not in _NEEDS_A_PERSON:
        return False if was_flagged else None
    if entry.previous and was_flagged and not entry.resubmitted():
        return None if set(entry.result.notes) <= set(entry.previous.notes) else True
    return True


class _Rows:
    """Some submitted notebooks' grades, or their comments: read at once, and then saved at once."""

    def __init__(self, db: Connection, table: Table, cells: list[str], works: list[str]) -> None:
        self._db, self._table = db, table
        query = select(table).where(table.c.cell_id.in_(cells), table.c.notebook_id.in_(works))
        self._old = {(row.cell_id, row.notebook_id): row for row in db.execute(query)}
        self._rows: dict[bool, list[dict[str, Any]]] = defaultdict(list)  # by whether the row is new

    def old(self, cell: str, work: str) -> Any:
        return self._old.get((cell, work))

    def put(self, cell: str, work: str, values: dict[str, Any]) -> None:
        if (old := self.old(cell, work)) is None:
            self._rows[True].append({"id": api.new_uuid(), "cell_id": cell, "notebook_id": work, **values})
        elif any(getattr(old, column) != value for column, value in values.items()):
            self._rows[False].append({"row": old.id, **values})

    def save(self) -> None:
        _insert(self._db, self._table, self._rows[True])
        _update(self._db, self._table, self._rows[False])


def _insert(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        db.execute(insert(table), rows)


def _update(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Each has the id under "row"."""
    if rows:
        db.execute(update(table).where(table.c.id == bindparam("row")), rows)
