"""Bringing the gradebook's cells up to date in place, so that marking survives a new release."""

from __future__ import annotations

import json
from typing import Any

from nbgrader import api
from sqlalchemy import ColumnElement, Connection, Table, delete, insert, or_, select, update

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import first_few
from fairmark.basics.writing import replacing_file
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.gradebook import records
from fairmark.gradebook import tables as book
from fairmark.gradebook.basis import read_basis
from fairmark.gradebook.blueprints import ADDED_FILE, read_added, save_solutions
from fairmark.gradebook.following import follow_points
from fairmark.gradebook.history import changing_marks
from fairmark.notebook.blueprint import StoredCell
from fairmark.notebook.compiled import Compiled

_TABLES = {"GradeCell": book.grade_cells, "SolutionCell": book.solution_cells, "TaskCell": book.task_cells}


def read_assignment_cells(db: Connection, assignment: str) -> dict[str, dict[str, StoredCell]]:
    return {row.name: book.read_stored_cells(db, row.id) for row in book.notebook_rows(db, assignment)}


def update_cells(
    course: Course, gradebook: book.Gradebook, assignment: str, compiled: list[Compiled]
) -> None:
    """Take up the source, graders/ and reference/. The caller has proved them, or been told not to.

    One transaction. It is refused whole if it would discard anyone's marking.
    """
    added = read_added(course, assignment)
    blueprints = [each.blueprint for each in compiled]
    basis = read_basis(course, assignment, blueprints, Digests(course.state(assignment), save=False))
    with changing_marks(
        gradebook, assignment, None, cause="its cell was removed", schemas=[records.SCHEMA], penalties="leave"
    ) as edit:
        db = edit.db
        follow_points(edit)
        assignment_id = _assignment_id(db, assignment, gradebook.course_id)
        stored = {row.name: row.id for row in book.notebook_rows(db, assignment)}
        earlier = read_assignment_cells(db, assignment)
        rows_before = [row for id in stored.values() for row in book.cell_rows(db, id)]
        for name in stored.keys() - {each.blueprint.name for each in compiled}:
            _update_notebook(db, stored[name], {})
            db.execute(delete(book.submitted_notebooks).filter_by(notebook_id=stored[name]))
            db.execute(delete(book.notebooks).filter_by(id=stored[name]))
        for each in compiled:
            name = each.blueprint.name
            if name in stored:
                added[name] = sorted(
                    {*added.get(name, []), *(each.stored_cells.keys() - earlier[name].keys())}
                )
            else:
                stored[name] = book.add_row(db, book.notebooks, name=name, assignment_id=assignment_id)
                for (id,) in db.execute(
                    select(book.submissions.c.id).filter_by(assignment_id=assignment_id)
                ).all():
                    book.add_row(db, book.submitted_notebooks, notebook_id=stored[name], assignment_id=id)
            kernelspec = json.dumps(each.blueprint.kernelspec)
            db.execute(update(book.notebooks).filter_by(id=stored[name]).values(kernelspec=kernelspec))
            _update_notebook(db, stored[name], each.stored_cells)
        follow_points(edit)
        _require_marks_within(db, rows_before, list(stored.values()))
        records.save_checked(edit.store, assignment, records.Checked(basis.source, basis.key))
        if _scored(earlier) != _scored({each.blueprint.name: each.stored_cells for each in compiled}):
            # Our own marks know which tests they were made from. Stock nbgrader's and older ones do not.
            unknown = edit.before.keys() - records.read_graded(edit.store, assignment, None).keys()
            records.add_due(edit.store, assignment, dict.fromkeys(unknown, "a change to the tests"))
    save_solutions(course, assignment, compiled)
    # Before anyone has handed in, a new cell is simply part of the assignment.
    if course.submitters(assignment):
        with replacing_file(course.state(assignment) / ADDED_FILE) as record:
            record.write(json.dumps(added).encode())


def _scored(notebooks: dict[str, dict[str, StoredCell]]) -> dict[tuple[str, str], object]:
    """What of the cells can change a score."""
    return {
        (notebook, cell.name): (cell.points, cell.source if cell.cell_type == "code" and cell.locked else "")
        for notebook, cells in notebooks.items()
        for cell in cells.values()
        if cell.points is not None or (cell.cell_type == "code" and cell.locked)
    }


def _assignment_id(db: Connection, assignment: str, course_id: str) -> str:
    if row := book.find_assignment(db, assignment):
        return row.id
    if not db.execute(select(book.courses).filter_by(id=course_id)).first():
        db.execute(insert(book.courses).values(id=course_id))
    return book.add_row(db, book.assignments, name=assignment, course_id=course_id)


def _update_notebook(db: Connection, notebook_id: str, stored_cells: dict[str, StoredCell]) -> None:
    rows = {(row.name, row.kind): row for row in book.cell_rows(db, notebook_id)}
    wanted = {
        (stored_cell.name, kind): stored_cell
        for stored_cell in stored_cells.values()
        for kind in stored_cell.kinds
    }
    for key in sorted(rows.keys() - wanted.keys()):
        _remove(db, rows[key])
    work = (
        db.execute(select(book.submitted_notebooks.c.id).filter_by(notebook_id=notebook_id)).scalars().all()
    )
    for (name, kind), stored_cell in wanted.items():
        values: dict[str, Any] = {"max_score": stored_cell.points, "cell_type": stored_cell.cell_type}
        if row := rows.get((name, kind)):
            if row.takes_grade:
                db.execute(update(_TABLES[kind]).filter_by(id=row.id).values(values))
            continue
        id = book.add_row(db, book.base_cells, name=name, notebook_id=notebook_id, type=kind)
        row = book.CellRow(id, name, kind, stored_cell.points)
        db.execute(insert(_TABLES[kind]).values(id=id, **(values if row.takes_grade else {})))
        for table, applies in ((book.grades, row.takes_grade), (book.comments, row.takes_comment)):
            if applies and work:
                db.execute(
                    insert(table), [{"id": api.new_uuid(), "cell_id": id, "notebook_id": w} for w in work]
                )
    db.execute(delete(book.source_cells).filter_by(notebook_id=notebook_id))
    for stored_cell in stored_cells.values():
        columns = {
            name: getattr(stored_cell, name) for name in ("name", "cell_type", "source", "locked", "checksum")
        }
        book.add_row(db, book.source_cells, notebook_id=notebook_id, **columns)


def _remove(db: Connection, row: book.CellRow) -> None:
    marking = {
        book.grades: or_(book.grades.c.manual_score.is_not(None), book.grades.c.extra_credit != 0),
        book.comments: book.comments.c.manual_comment != "",
    }
    for table, by_hand in marking.items():
        if who := _students_with(db, table, row, by_hand):
            raise FairmarkError(
                f"Removing the cell {row.name} would discard the manual marks or comments of {who}. "
                "Keep a cell of the same id and kind, or clear that marking first."
            )
        db.execute(delete(table).filter_by(cell_id=row.id))
    db.execute(delete(_TABLES[row.kind]).filter_by(id=row.id))
    db.execute(delete(book.base_cells).filter_by(id=row.id))


def _require_marks_within(db: Connection, rows_before: list[book.CellRow], notebooks: list[str]) -> None:
    points_before = {row.id: row.max_score or 0 for row in rows_before}
    for notebook in notebooks:
        for row in book.cell_rows(db, notebook):
            points = row.max_score or 0
            if points >= points_before.get(row.id, 0):
                continue
            if who := _students_with(db, book.grades, row, book.grades.c.manual_score > points):
                raise FairmarkError(
                    f"The cell {row.name} would be worth {points:g}, less than the manual marks of {who}. "
                    "Keep its points, or lower those marks first."
                )


def _students_with(db: Connection, table: Table, row: book.CellRow, condition: ColumnElement[bool]) -> str:
    """Those whose grade or comment on a cell meets the condition, in words. Empty if there are none."""
    query = (
        select(book.submissions.c.student_id)
        .select_from(table.join(book.submitted_notebooks).join(book.submissions))
        .where(table.c.cell_id == row.id, condition)
    )
    return first_few(sorted(db.execute(query).scalars()), 5)
