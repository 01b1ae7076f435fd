"""Reading and writing what a person gave one question: the score, the comment, and how the score was made."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import Connection, Table, bindparam, insert, select, update

from fairmark.gradebook import tables as book
from fairmark.gradebook.history import OUTSIDE, Edit
from fairmark.gradebook.rubrics import Rubric, details, read_ticked, write_ticked

_MOST_NAMED = 500  # past this, reading the whole class is simpler than naming each student to the database


class Place(NamedTuple):
    """Where nbgrader keeps a question's marks. A test has no comment of its own, and uses its answer's."""

    notebook: str
    cell: str
    comment_cell: str  # empty for a test with no answer above it


@dataclass(slots=True)  # not frozen, which is slow: a whole class is read for each page
class HandMark:
    score: float | None = None
    comment: str = ""
    ticked: tuple[str, ...] | None = None  # ids of rubric items; None if the score was given directly
    adjustment: float = 0.0
    who: str = ""
    when: datetime | None = None  # naive UTC
    look_again: bool = False  # the work or its test has changed since the score was given
    automatic: float | None = None  # these two are read, and never written
    extra_credit: float | None = None
    typed: float | None = None  # the score to which `ticked` were added, if not the rubric's own start

    def added_up(self, rubric: Rubric, points: float) -> float:
        """Its start, its items and its adjustment, before the sum is kept within the points."""
        start = self.typed
        if start is None:
            start = {"zero": 0.0, "full": points, "automatic": self.automatic or 0.0}[rubric.start]
        items = [item.points for item in rubric.items if item.id in (self.ticked or ())]
        return round(math.fsum([start, self.adjustment, *items]), 6)

    def by_rubric(self, rubric: Rubric, points: float) -> HandMark:
        """With the score that its ticked items give now. A score that was given directly stays."""
        if self.ticked is None:
            return self
        return replace(self, score=min(max(self.added_up(rubric, points), 0.0), points))


def read_hand_marks(
    db: Connection, store: Connection, assignment: str, place: Place, students: Collection[str] | None = None
) -> dict[str, HandMark]:
    """A mark, perhaps an empty one, for each of `students` (None: anyone) whose work has been graded."""
    query = select(*details.c["student", "score", "ticked", "adjustment", "who", "when"]).filter_by(
        assignment=assignment, notebook=place.notebook, cell=place.cell
    )
    if students is not None and len(students) <= _MOST_NAMED:
        query = query.where(details.c.student.in_(students))
    ours = {student: rest for student, *rest in store.execute(query).all()}
    rows = _Rows(db, assignment, place, students)
    comments = dict(rows.of(book.comments, "manual_comment"))
    marks = {}
    columns = ("manual_score", "needs_manual_grade", "auto_score", "extra_credit")
    for student, score, unsettled, automatic, extra in rows.of(book.grades, *columns):
        written, ticked, adjustment, who, when = ours.get(student) or (None, None, 0.0, "", None)
        if written != score:
            ticked, adjustment, who, when = None, 0.0, "" if score is None else OUTSIDE, None
        ticked, typed = read_ticked(ticked)
        look_again = score is not None and bool(unsettled)
        comment = comments.get(student) or ""
        marks[student] = HandMark(
            score, comment, ticked, adjustment, who, when, look_again, automatic, extra, typed
        )
    return marks


def write_hand_marks(edit: Edit, place: Place, marks: dict[str, HandMark]) -> None:
    """Write to the columns that the formgrader writes to, and with the same meaning."""
    if not marks:
        return
    rows = _Rows(edit.db, edit.assignment, place, marks)
    grades = {
        student: {
            "manual_score": mark.score,
            "needs_manual_grade": mark.automatic is None if mark.score is None else mark.look_again,
        }
        for student, mark in marks.items()
    }
    rows.save(book.grades, grades)
    if place.comment_cell:
        rows.save(book.comments, {id: {"manual_comment": mark.comment or None} for id, mark in marks.items()})
    ours = [
        {
            **{"assignment": edit.assignment, "notebook": place.notebook, "cell": place.cell},
            **{"student": student, "score": mark.score, "adjustment": mark.adjustment},
            "ticked": write_ticked(mark.ticked, mark.typed),
            **{"who": mark.who, "when": mark.when},
        }
        for student, mark in marks.items()
    ]
    edit.store.execute(insert(details).prefix_with("OR REPLACE"), ours)


def questions_stamp(db: Connection, assignment: str) -> int:
    """Within one process, changes when an assignment's cells or their points do."""
    notebooks = book.notebook_rows(db, assignment)
    cells = [cell for notebook in notebooks for cell in book.cell_rows(db, notebook.id)]
    source = book.source_cells.c
    texts = db.scalars(select(source.source).where(source.notebook_id.in_([each.id for each in notebooks])))
    return hash((frozenset(cells), frozenset(texts)))


class _Rows:
    """One question's rows of nbgrader's grade and comment tables."""

    def __init__(
        self, db: Connection, assignment: str, place: Place, students: Collection[str] | None
    ) -> None:
        self._db = db
        notebook = next(
            (row for row in book.notebook_rows(db, assignment) if row.name == place.notebook), None
        )
        cells = book.cell_rows(db, notebook.id) if notebook else []
        self._cell_ids = {
            book.grades: next((c.id for c in cells if c.name == place.cell and c.takes_grade), ""),
            book.comments: next(
                (c.id for c in cells if c.name == place.comment_cell and c.takes_comment), ""
            ),
        }
        work, submissions = book.submitted_notebooks.c, book.submissions.c
        query = (
            select(work.id, submissions.student_id)
            .join(book.submissions, work.assignment_id == submissions.id)
            .where(work.notebook_id == (notebook and notebook.id))
            .where(submissions.assignment_id == (notebook and notebook.assignment_id))
        )
        self._few = students is not None and len(students) <= _MOST_NAMED
        found = db.execute(query.where(submissions.student_id.in_(students or ())) if self._few else query)
        wanted = None if students is None else set(students)
        self._owners = {id: student for id, student in found.all() if wanted is None or student in wanted}

    def of(self, table: Table, *columns: str) -> list[Any]:
        """Each row as its student's id, and then `columns`."""
        query = select(*table.c[("notebook_id", *columns)]).filter_by(cell_id=self._cell_ids[table])
        rows = self._db.execute(query.where(table.c.notebook_id.in_(self._owners)) if self._few else query)
        return [(self._owners[work], *rest) for work, *rest in rows.all() if work in self._owners]

    def save(self, table: Table, values: dict[str, Any]) -> None:
        existing = dict(self.of(table, "id"))
        if changed := [{"row": id, **values[student]} for student, id in existing.items()]:
            self._db.execute(update(table).where(table.c.id == bindparam("row")), changed)
        if added := [
            {"id": api.new_uuid(), "cell_id": self._cell_ids[table], "notebook_id": work, **values[student]}
            for work, student in self._owners.items()
            if student not in existing
        ]:
            self._db.execute(insert(table), added)
