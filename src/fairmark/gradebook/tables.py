"""Short transactions on nbgrader's gradebook.

nbgrader's API commits row by row, so this works on its tables directly.
"""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import Connection, Table, create_engine, func, insert, inspect, select
from sqlalchemy.exc import SQLAlchemyError

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.course.submission import Fingerprint
from fairmark.gradebook import pairing
from fairmark.gradebook.store import Schema, Store, narrowed
from fairmark.notebook.blueprint import StoredCell

_tables: dict[str, Table] = api.Base.metadata.tables
courses = _tables["course"]
assignments = _tables["assignment"]
notebooks = _tables["notebook"]
base_cells = _tables["base_cell"]
grade_cells = _tables["grade_cells"]
task_cells = _tables["task_cells"]
solution_cells = _tables["solution_cells"]
source_cells = _tables["source_cell"]
students = _tables["student"]
submissions = _tables["submitted_assignment"]
submitted_notebooks = _tables["submitted_notebook"]
grades = _tables["grade"]
comments = _tables["comment"]


@dataclass(frozen=True)
class CellRow:
    """A cell that takes a grade, a comment or (a task) both. A written answer has two such rows."""

    id: str
    name: str
    kind: str  # GradeCell, SolutionCell or TaskCell
    max_score: float | None

    @property
    def takes_grade(self) -> bool:
        return self.kind != "SolutionCell"

    @property
    def takes_comment(self) -> bool:
        return self.kind != "GradeCell"


class Gradebook:
    """Use as a context manager. Opening creates the database if the course has none."""

    def __init__(self, course: Course, *, without_records: bool = False) -> None:
        url = course.directory.db_url
        self.course, self.store = course, Store(course)
        self.course_id = course.directory.course_id or "default_course"
        wait = {"timeout": course.settings.database_wait} if url.startswith("sqlite") else {}
        try:
            self._engine = create_engine(url, connect_args=wait)
        except (SQLAlchemyError, ImportError) as error:
            raise FairmarkError(f"c.CourseDirectory.db_url cannot be used ({error}). Correct it.") from error
        self._both = _StoreAndGradebook(course, self._engine.url.database) if wait else None
        with self.transaction() as db:
            existing = set(inspect(db).get_table_names())
            if not existing:
                _stamp_version(db)
            if not existing >= _tables.keys():
                api.Base.metadata.create_all(db)
            if not without_records:
                self._require_records(db)

    def __enter__(self) -> Gradebook:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()
        self.store.close()
        if self._both:
            self._both.close()

    @contextmanager
    def writing(self, *schemas: Schema) -> Iterator[tuple[Connection, Connection]]:
        """A transaction on the gradebook, and one on the store. Both are committed, or neither.

        Only SQLite can promise that. A gradebook of another kind is committed just before the store.
        """
        if self._both is None:
            with self.store.writing(*schemas) as store, self.transaction() as db:
                yield db, store
            return
        with self._both.writing(*schemas) as both:
            self.store.prepare(both, pairing.SCHEMA)
            unchanged = both.exec_driver_sql("SELECT total_changes()").scalar()
            yield both, both
            if both.exec_driver_sql("SELECT total_changes()").scalar() != unchanged:
                pairing.count_change(both)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except SQLAlchemyError as error:
            raise FairmarkError(_explain(str(getattr(error, "orig", error)))) from error

    def _require_records(self, db: Connection) -> None:
        expected = pairing.changes_seen_by(db) if self._both and self._is_ours_alone(db) else 0
        has_store = self.store.path.exists()
        found = pairing.changes_in(self.store) if has_store else 0
        is_behind = found < expected
        if is_behind and db.execute(select(students).limit(1)).first() is None:
            pairing.count_from(db, found)  # nothing rests on what was lost
        elif is_behind and has_store:
            raise pairing.records_lost(self.course, f"{self.store.path} is older than the gradebook")
        elif not has_store and (is_behind or self._has_our_results(db)):
            raise pairing.records_lost(self.course, f"{self.store.path} is missing")

    def _is_ours_alone(self, db: Connection) -> bool:
        """Another course in the same file has a store of its own, and counts its changes there too."""
        others = select(assignments.c.id).where(assignments.c.course_id != self.course_id)
        return db.execute(others.limit(1)).first() is None

    def _has_our_results(self, db: Connection) -> bool:
        """Only a result that was made with a store names the parts that it was made from."""
        query = select(func.min(submissions.c.student_id), assignments.c.name).join(assignments)
        query = query.where(assignments.c.course_id == self.course_id)
        for student, assignment in db.execute(query.group_by(assignments.c.name)).all():
            if "=" in Fingerprint.of(read_result(self.course.autograded(student, assignment))).setup:
                return True
        return False


class _StoreAndGradebook(Store):
    """One connection to both files, which SQLite commits as one."""

    def __init__(self, course: Course, gradebook: str | None) -> None:
        super().__init__(course)
        self._gradebook = gradebook

    def _connect(self) -> sqlite3.Connection:
        connection = super()._connect()
        connection.execute("ATTACH ? AS gradebook", [self._gradebook])
        # A large change would lock the gradebook early, and deadlock with one who reads both files.
        connection.execute("PRAGMA cache_spill = OFF")
        return connection

    def _explain(self, cause: str) -> str:
        return _explain(cause, f"The gradebook or {self.path}")


def go_on_without_records(course: Course) -> None:
    """Take .fairmark/ as it is now, even if that is empty."""
    with (
        Gradebook(course, without_records=True) as gradebook,
        gradebook.writing(pairing.SCHEMA) as (_, store),
    ):
        pairing.start_again(store, course)


def exists(course: Course) -> bool:
    """Whether the course has a gradebook. Opening one that is not there would make it."""
    url = course.directory.db_url
    return not url.startswith("sqlite:///") or Path(url.removeprefix("sqlite:///")).exists()


def _stamp_version(db: Connection) -> None:
    """As nbgrader does, but without its `alembic` program, which is slow and may be off the PATH."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    MigrationContext.configure(db).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")


def _explain(cause: str, what: str = "The gradebook") -> str:
    if "locked" in cause:
        return (
            "The gradebook is locked by another program, perhaps the formgrader or another fairmark command. "
            "Close it and run again; finished work is kept."
        )
    if "no such" in cause:
        return f"The gradebook has an old schema ({cause}). Back it up, then run `nbgrader db upgrade`."
    return f"{what} cannot be used ({cause}). Check the file and the disk, then run again."


def find_assignment(db: Connection, name: str) -> Any:
    """The assignment's row, or None."""
    return db.execute(select(assignments).where(assignments.c.name == name)).first()


def notebook_rows(db: Connection, assignment: str) -> list[Any]:
    query = select(notebooks).join(assignments).where(assignments.c.name == assignment)
    return list(db.execute(query.order_by(notebooks.c.name)))


def cell_rows(db: Connection, notebook_id: str) -> list[CellRow]:
    query = (
        select(base_cells, grade_cells.c.max_score, task_cells.c.max_score.label("task_score"))
        .select_from(base_cells.outerjoin(grade_cells).outerjoin(task_cells))
        .where(base_cells.c.notebook_id == notebook_id)
    )
    return [
        CellRow(row.id, row.name, row.type, row.task_score if row.type == "TaskCell" else row.max_score)
        for row in db.execute(query)
    ]


def cell_names(db: Connection, assignment: str) -> dict[str, tuple[str, str]]:
    """From the id of each of an assignment's cell rows to its notebook and grade id."""
    query = select(base_cells.c.id, notebooks.c.name, base_cells.c.name).select_from(
        base_cells.join(notebooks).join(assignments)
    )
    return {
        id: (notebook, cell)
        for id, notebook, cell in db.execute(query.where(assignments.c.name == assignment))
    }


def work_rows(db: Connection, assignment: str, wanted: Collection[str] | None) -> list[Any]:
    """A row for each graded notebook of these students (None: of all).

    It has the columns of submitted_notebook, the notebook's `name`, and the submission's `student_id`,
    `timestamp` and `extension`.
    """
    if not (known := notebook_rows(db, assignment)):
        return []
    work, submission = submitted_notebooks.c, submissions.c
    # nbgrader's indexes begin with these two ids. Left to find them by a join, SQLite reads every row.
    query = (
        select(submitted_notebooks, notebooks.c.name, *submission["student_id", "timestamp", "extension"])
        .select_from(
            submissions.join(submitted_notebooks).join(notebooks, work.notebook_id == notebooks.c.id)
        )
        .where(submission.assignment_id == known[0].assignment_id)
        .where(work.notebook_id.in_([notebook.id for notebook in known]))
    )
    rows = db.execute(narrowed(query, submission.student_id, wanted))
    return [row for row in rows if wanted is None or row.student_id in wanted]


def grade_rows(db: Connection, cells: Collection[str], works: Collection[str]) -> Iterator[Any]:
    """For these cell rows and submitted notebooks: (notebook's id, cell's id, automatic score, score by
    hand, extra credit, needs_manual_grade)."""
    columns = ("notebook_id", "cell_id", "auto_score", "manual_score", "extra_credit", "needs_manual_grade")
    # Naming the cells lets the database use nbgrader's only index, which begins with the cell.
    query = select(*grades.c[columns]).where(grades.c.cell_id.in_(list(cells)))
    return (row for row in db.execute(narrowed(query, grades.c.notebook_id, works)) if row[0] in works)


def read_stored_cells(db: Connection, notebook_id: str) -> dict[str, StoredCell]:
    rows = defaultdict(list)
    for row in cell_rows(db, notebook_id):
        rows[row.name].append(row)
    stored_cells = {}
    for cell in db.execute(select(source_cells).filter_by(notebook_id=notebook_id)):
        kinds = frozenset(row.kind for row in rows[cell.name])
        points = next((row.max_score for row in rows[cell.name] if row.takes_grade), None)
        stored_cells[cell.name] = StoredCell(
            cell.name, cell.cell_type, cell.source, cell.locked, cell.checksum, kinds, points
        )
    return stored_cells


def add_row(db: Connection, table: Table, **values: Any) -> str:
    id = api.new_uuid()
    db.execute(insert(table).values(id=id, **values))
    return id
