"""A person's mark rests on the question's points, its rubric, and perhaps its test's score.

When one of those changes, the mark follows where that is certain. Otherwise it is held until a person has
looked again: a 3 that was typed out of 3 does not say what it would be out of 6.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Float, Table, Text, delete, insert, select, update

from fairmark.gradebook import rubrics
from fairmark.gradebook import tables as book
from fairmark.gradebook.hand_marks import HandMark, Place, read_hand_marks, write_hand_marks
from fairmark.gradebook.history import Change, Edit, changing_marks
from fairmark.gradebook.rubrics import Rubric
from fairmark.gradebook.store import Schema

SCHEMA = Schema("points", version=1)

Cell = tuple[str, str]  # a notebook and a grade id

_last_seen = Table(
    "points_last_seen",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "notebook", "cell")),
    Column("points", Float, nullable=False),
)
# A mark is held by its row here for as long as the grade's `needs_manual_grade` is set.
_out_of = Table(
    "marked_out_of",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "notebook", "cell", "student")),
    Column("points", Float, nullable=False),
    # The ids of the items that added up to those points, if the mark was made from them alone. Once the
    # same items add up to the new points, they have been rescaled, and the mark with them.
    Column("rescalable", Text),
    Column("other_cause", Boolean, nullable=False),  # it needs another look whatever the points are
)


def follow_points(edit: Edit) -> None:
    """Bring marks into line with any points that differ from those that we last saw."""
    for schema in (SCHEMA, rubrics.SCHEMA):
        edit.gradebook.store.prepare(edit.store, schema)
    seen = _read_last_seen(edit.store, edit.assignment)
    for cell, points in read_points(edit.db, edit.assignment).items():
        if seen.get(cell) == points:
            continue
        if cell in seen:
            _change_points(edit, cell, seen[cell], points)
        edit.store.execute(
            insert(_last_seen).prefix_with("OR REPLACE"), _key(edit, cell) | {"points": points}
        )


def notice_points(gradebook: book.Gradebook, assignment: str) -> list[Change]:
    """For points that another program has changed in the gradebook, as stock nbgrader does."""
    with gradebook.store.reading(SCHEMA) as store, gradebook.transaction() as db:
        seen = _read_last_seen(store, assignment)
        points = read_points(db, assignment)
    if points.items() <= seen.items():
        return []
    with changing_marks(gradebook, assignment, None, cause="", penalties="leave") as edit:
        follow_points(edit)
    return edit.changes


def follow_rubric(edit: Edit, cell: Cell, old: Rubric, new: Rubric) -> int:
    """Store the new rubric, and add up its marks again. Returns how many scores changed."""
    rubrics.write_rubric(edit.store, edit.assignment, *cell, new)
    points = read_points(edit.db, edit.assignment)[cell]
    before = _read_marks(edit, cell)
    after = {student: _followed(mark, new, points) for student, mark in before.items()}
    then, now = old.items_worth(points), new.items_worth(points)
    for student, held in _out_of_in(edit, cell).items():
        if then == now or held.rescalable is None or student not in after:
            continue
        # Its items have just come to add up to the points, or have just ceased to.
        if held.rescalable in (then, now) and _is_the_rubrics(after[student]):
            look_again = held.other_cause or held.rescalable != now
            after[student] = replace(after[student], look_again=look_again)
    _write_changed(edit, cell, before, after)
    return sum(after[student].score != mark.score for student, mark in before.items())


def follow_tests(edit: Edit, students: Collection[str]) -> dict[tuple[str, str, str], float | None]:
    """After automatic scores have changed. Returns each new score by student, notebook and cell."""
    edit.gradebook.store.prepare(edit.store, rubrics.SCHEMA)
    scores: dict[tuple[str, str, str], float | None] = {}
    for cell, rubric in rubrics.read_rubrics(edit.store, edit.assignment).items():
        if rubric.start != "automatic":
            continue
        points = read_points(edit.db, edit.assignment).get(cell, 0.0)
        before = _read_marks(edit, cell, students)
        after = {student: _followed(mark, rubric, points) for student, mark in before.items()}
        _write_changed(edit, cell, before, after)
        scores |= {(student, *cell): mark.score for student, mark in after.items()}
    return scores


def read_out_of(store: Connection, assignment: str) -> dict[tuple[str, str, str], float]:
    """What a question was worth when it was marked, by student, notebook and cell, if that has changed."""
    rows = store.execute(select(_out_of).filter_by(assignment=assignment))
    return {(row.student, row.notebook, row.cell): row.points for row in rows}


def note_other_cause(edit: Edit, cell: Cell, student: str, *, was_held: bool) -> None:
    """The work or its test has changed, so no change of points or of the rubric can settle this mark."""
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    change = update(_out_of).values(other_cause=True) if was_held else delete(_out_of)
    edit.store.execute(change.filter_by(student=student, **_key(edit, cell)))


def _change_points(edit: Edit, cell: Cell, old: float, new: float) -> None:
    rubric = rubrics.read_rubrics(edit.store, edit.assignment).get(cell, Rubric())
    earlier = _out_of_in(edit, cell)
    before = _read_marks(edit, cell)
    after, still_held = {}, []
    for student, mark in before.items():
        followed = _followed(mark, rubric, new)
        if mark.look_again and student in earlier:
            held = earlier[student]._asdict()
            is_certain = held["points"] == new
        else:
            rescalable = rubric.items_worth(old) if _is_the_rubrics(mark) else None
            held = {"points": old, "rescalable": rescalable, "other_cause": mark.look_again}
            is_certain = _is_certain(mark, followed, rubric)
        after[student] = replace(followed, look_again=held["other_cause"] or not is_certain)
        if not is_certain:
            still_held.append(held | _key(edit, cell) | {"student": student})
        if after[student] != mark:
            edit.causes[student] = f"`{cell[1]}` went from {old:g} to {new:g} points"
    _write_changed(edit, cell, before, after)
    edit.store.execute(delete(_out_of).filter_by(**_key(edit, cell)))
    if still_held:
        edit.store.execute(insert(_out_of), still_held)


def _is_certain(mark: HandMark, followed: HandMark, rubric: Rubric) -> bool:
    """Points that were given are out of the old maximum. Only 0, or a part taken off, keeps its meaning."""
    if mark.ticked is None:
        return not mark.score
    has_gains = any(item.points > 0 for item in rubric.items if item.id in mark.ticked)
    if has_gains or mark.typed or mark.adjustment:
        return False
    if mark.typed == 0 or rubric.start == "zero":
        return True
    return bool(mark.score and followed.score)  # a deduction that leaves 0 may have meant "nothing"


def _is_the_rubrics(mark: HandMark) -> bool:
    """Whether no number in it was typed for this student."""
    return mark.ticked is not None and mark.typed is None and not mark.adjustment


def _followed(mark: HandMark, rubric: Rubric, points: float) -> HandMark:
    if rubric.start == "automatic" and mark.automatic is None and mark.typed is None:
        return mark  # its test has lost its score for now, which is not a 0
    return mark.by_rubric(rubric, points)


def _read_marks(edit: Edit, cell: Cell, students: Collection[str] | None = None) -> dict[str, HandMark]:
    return read_hand_marks(edit.db, edit.store, edit.assignment, Place(*cell, ""), students)


def _write_changed(edit: Edit, cell: Cell, before: dict[str, HandMark], after: dict[str, HandMark]) -> None:
    changed = {student: mark for student, mark in after.items() if mark != before[student]}
    write_hand_marks(edit, Place(*cell, ""), changed)


def _out_of_in(edit: Edit, cell: Cell) -> dict[str, Any]:
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    rows = edit.store.execute(select(_out_of).filter_by(**_key(edit, cell)))
    return {row.student: row for row in rows}


def read_points(db: Connection, assignment: str) -> dict[Cell, float]:
    return {
        (notebook.name, row.name): row.max_score or 0.0
        for notebook in book.notebook_rows(db, assignment)
        for row in book.cell_rows(db, notebook.id)
        if row.takes_grade
    }


def _read_last_seen(store: Connection, assignment: str) -> dict[Cell, float]:
    rows = store.execute(select(_last_seen).filter_by(assignment=assignment))
    return {(row.notebook, row.cell): row.points for row in rows}


def _key(edit: Edit, cell: Cell) -> dict[str, str]:
    return {"assignment": edit.assignment, "notebook": cell[0], "cell": cell[1]}
