"""Short transactions on nbgrader's gradebook.

nbgrader's API commits row by row, so this works on its tables directly.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import Connection, Table, create_engine, insert, inspect, select
from sqlalchemy.exc import SQLAlchemyError

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook.store import Store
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

    def __init__(self, course: Course) -> None:
        url = course.directory.db_url
        self.store = Store(course)
        self.course_id = course.directory.course_id or "default_course"
        wait = {"timeout": course.settings.database_wait} if url.startswith("sqlite") else {}
        try:
            self._engine = create_engine(url, connect_args=wait)
        except (SQLAlchemyError, ImportError) as error:
            raise FairmarkError(f"c.CourseDirectory.db_url cannot be used ({error}). Correct it.") from error
        with self.transaction() as db:
            existing = set(inspect(db).get_table_names())
            if not existing:
                _stamp_version(db)
            if not existing >= _tables.keys():
                api.Base.metadata.create_all(db)

    def __enter__(self) -> Gradebook:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()
        self.store.close()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except SQLAlchemyError as error:
            raise FairmarkError(_explain(str(getattr(error, "orig", error)))) from error


def _stamp_version(db: Connection) -> None:
    """As nbgrader does, but without its `alembic` program, which is slow and may be off the PATH."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    MigrationContext.configure(db).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")


def _explain(cause: str) -> str:
    if "locked" in cause:
        return (
            "The gradebook is locked by another program, perhaps the formgrader. "
            "Close it and run again; finished work is kept."
        )
    if "no such" in cause:
        return f"The gradebook has an old schema ({cause}). Back it up, then run `nbgrader db upgrade`."
    return f"The gradebook cannot be used ({cause}). Check the file and the disk, then run again."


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
