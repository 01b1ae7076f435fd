"""The one writer of automatic scores. It never touches what a person entered."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, Table, bindparam, insert, select, update

from fairmark.course.results import Result
from fairmark.gradebook import tables as book

STALE_MARKS = "The work changed after a person had marked it. Those marks are kept, and need checking."
_FLAGGED = ("needs_review", "unreadable")

Scores = dict[tuple[str, str], float | None]  # by notebook and cell


@dataclass
class Entry:
    student: str
    timestamp: datetime | None
    result: Result
    unanswered: dict[str, set[str]]  # for each notebook that was graded
    previous: Result | None
    resubmitted: bool


def scores_of(result: Result) -> Scores:
    cells = ((notebook, name, c) for notebook, each in result.notebooks.items() for name, c in each.items())
    return {(notebook, name): cell.score for notebook, name, cell in cells if cell.score is not None}


class GradesTable:
    def __init__(self, db: Connection, assignment: str) -> None:
        self._assignment_id = book.find_assignment(db, assignment).id
        self._notebooks = [(row, book.cell_rows(db, row.id)) for row in book.notebook_rows(db, assignment)]

    def stored_scores(self, db: Connection) -> dict[str, int]:
        """For each student with a submission, `checksum` of their automatic scores."""
        names = {cell.id: (notebook.name, cell.name) for notebook, cells in self._notebooks for cell in cells}
        query = (
            select(book.submissions.c.student_id, book.grades.c.cell_id, book.grades.c.auto_score)
            .select_from(book.grades.join(book.submitted_notebooks).join(book.submissions))
            .where(book.grades.c.cell_id.in_(names))
        )
        sums: dict[str, int] = defaultdict(int)
        for student, cell, score in db.execute(query):
            sums[student] += checksum({} if score is None else {names[cell]: score})
        return dict(sums)

    def write(self, db: Connection, entry: Entry) -> None:
        """May add a note to the entry's result."""
        if not db.execute(select(book.students.c.id).filter_by(id=entry.student)).first():
            db.execute(insert(book.students).values(id=entry.student))
        submission = _row(db, book.submissions, assignment_id=self._assignment_id, student_id=entry.student)
        if entry.timestamp and entry.timestamp != submission.timestamp:
            db.execute(update(book.submissions).filter_by(id=submission.id).values(timestamp=entry.timestamp))
        works = [
            _row(db, book.submitted_notebooks, notebook_id=notebook.id, assignment_id=submission.id)
            for notebook, _ in self._notebooks
        ]
        for (notebook, cells), work in zip(self._notebooks, works, strict=True):
            self._write_notebook(db, entry, notebook.name, cells, work)
        if (flag := _flag(entry)) is None:
            return
        for (notebook, _), work in zip(self._notebooks, works, strict=True):
            # The formgrader cannot open an absent notebook, so nobody could clear its flag.
            flagged = flag and (notebook.name in entry.unanswered or not entry.unanswered)
            if flagged != work.flagged:
                db.execute(update(book.submitted_notebooks).filter_by(id=work.id).values(flagged=flagged))

    @staticmethod
    def _write_notebook(
        db: Connection, entry: Entry, name: str, cells: list[book.CellRow], work: Any
    ) -> None:
        results = entry.result.notebooks.get(name, {})
        graded = {cell.id: results.get(cell.name) for cell in cells if cell.takes_grade}
        old = _by_cell(db, book.grades, work.id, list(graded))
        grades = {}
        for id, result in graded.items():
            score = result.score if result else None
            needs_marker = score is None
            if id in old and old[id].manual_score is not None:
                needs_marker = old[id].needs_manual_grade or entry.resubmitted or old[id].auto_score != score
                still_stale = work.flagged and entry.previous and STALE_MARKS in entry.previous.notes
                if entry.resubmitted or still_stale:
                    entry.result.note(STALE_MARKS, "needs_review")
            grades[id] = {"auto_score": score, "needs_manual_grade": needs_marker}
        _save(db, book.grades, work.id, old, grades)

        blank = entry.unanswered.get(name, set())
        comments = {
            cell.id: {"auto_comment": "No response." if cell.name in blank else None}
            for cell in cells
            if cell.takes_comment
        }
        _save(db, book.comments, work.id, _by_cell(db, book.comments, work.id, list(comments)), comments)


def checksum(scores: Scores) -> int:
    """Within one process, tells whether two sets of scores are equal without keeping either."""
    return sum(map(hash, scores.items()))


def _flag(entry: Entry) -> bool | None:
    """None leaves the flag as it is: a marker may have set it, or cleared it for these very notes."""
    was_flagged = entry.previous is not None and entry.previous.status in _FLAGGED
    if entry.result.status not in _FLAGGED:
        return False if was_flagged else None
    seen = entry.previous and was_flagged and entry.previous.notes == entry.result.notes
    return None if seen and not entry.resubmitted else True


def _row(db: Connection, table: Table, **key: str) -> Any:
    query = select(table).filter_by(**key)
    if (row := db.execute(query).first()) is None:
        book.add_row(db, table, **key)
        row = db.execute(query).one()
    return row


def _by_cell(db: Connection, table: Table, work_id: str, cell_ids: list[str]) -> dict[str, Any]:
    # Naming the cells lets the database use nbgrader's only index, which begins with the cell.
    query = select(table).where(table.c.cell_id.in_(cell_ids), table.c.notebook_id == work_id)
    return {row.cell_id: row for row in db.execute(query)}


def _save(db: Connection, table: Table, work_id: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    added = [
        {"id": api.new_uuid(), "cell_id": cell, "notebook_id": work_id, **values}
        for cell, values in new.items()
        if cell not in old
    ]
    changed = [{"row": old[cell].id, **values} for cell, values in new.items() if cell in old]
    if added:
        db.execute(insert(table), added)
    if changed:
        db.execute(update(table).where(table.c.id == bindparam("row")), changed)
