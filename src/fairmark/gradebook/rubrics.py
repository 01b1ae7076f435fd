"""Rubrics, and which of their items each mark was made from.

The score itself is in nbgrader's tables. What is stored here describes it only while the two scores are
equal, so a mark that was changed in the formgrader wins.
"""

from __future__ import annotations

import json
import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, DateTime, Float, Table, Text, insert, select

from fairmark.gradebook import tables as book
from fairmark.gradebook.history import read_marks
from fairmark.gradebook.store import Schema

SCHEMA = Schema("rubrics", version=2)  # 2: items may be added to a typed score
STARTS = ("zero", "full", "automatic")

_rubrics = Table(
    "rubric",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "notebook", "cell")),
    Column("rubric", Text, nullable=False),  # JSON: {"start": ..., "items": [{"id", "text", "points"}, ...]}
)
details = Table(
    "hand_mark",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "notebook", "cell", "student")),
    Column("score", Float),  # as we wrote it to nbgrader's table
    Column("ticked", Text),  # see `write_ticked`
    Column("adjustment", Float, nullable=False),
    Column("who", Text, nullable=False),
    Column("when", DateTime),
)


@dataclass(frozen=True)
class Item:
    id: str
    text: str  # Markdown
    points: float  # negative for a deduction


@dataclass(frozen=True)
class Rubric:
    start: str = "zero"  # one of STARTS: the score to which the items are added
    items: tuple[Item, ...] = ()

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Rubric:
        return cls(data["start"], tuple(Item(**item) for item in data["items"]))

    def items_worth(self, points: float) -> str | None:
        """The ids of its items, if it starts from 0 and they add up to `points`."""
        gains = [item for item in self.items if item.points > 0]
        total = math.fsum(item.points for item in gains)
        if self.start != "zero" or not math.isclose(total, points, abs_tol=1e-4):
            return None
        return " ".join(sorted(item.id for item in gains))


class Applied(NamedTuple):
    """How a rubric arrived at one score, which was then kept between 0 and the cell's points."""

    start: str | float  # one of STARTS, or the score that the marker typed
    items: list[Item]
    adjustment: float


def write_ticked(ticked: tuple[str, ...] | None, typed: float | None) -> str | None:
    """Null for a plain score. Otherwise JSON: the items' ids, or {"typed": the start, "items": their ids}."""
    if ticked is None:
        return None
    return json.dumps(ticked if typed is None else {"typed": typed, "items": ticked})


def read_ticked(text: str | None) -> tuple[tuple[str, ...] | None, float | None]:
    if text is None:
        return None, None
    stored = json.loads(text)
    if isinstance(stored, list):
        return tuple(stored), None
    return tuple(stored["items"]), stored["typed"]


def read_rubrics(store: Connection, assignment: str) -> dict[tuple[str, str], Rubric]:
    """By notebook and cell."""
    rows = store.execute(select(_rubrics).filter_by(assignment=assignment))
    return {(row.notebook, row.cell): Rubric.from_data(json.loads(row.rubric)) for row in rows}


def write_rubric(store: Connection, assignment: str, notebook: str, cell: str, rubric: Rubric) -> None:
    row = {"assignment": assignment, "notebook": notebook, "cell": cell, "rubric": json.dumps(asdict(rubric))}
    store.execute(insert(_rubrics).prefix_with("OR REPLACE"), row)


def applied_items(gradebook: book.Gradebook, assignment: str) -> dict[str, dict[tuple[str, str], Applied]]:
    """By student, then by notebook and cell: each score that still stands as its rubric made it."""
    with gradebook.store.reading(SCHEMA) as store:
        rubrics = read_rubrics(store, assignment)
        query = select(details).filter_by(assignment=assignment).where(details.c.ticked.is_not(None))
        rows = store.execute(query).all()
    if not rows:
        return {}
    with gradebook.transaction() as db:
        marks = read_marks(db, assignment, None)
    applied: dict[str, dict[tuple[str, str], Applied]] = defaultdict(dict)
    for row in rows:
        key = (row.notebook, row.cell)
        ticked, typed = read_ticked(row.ticked)
        mark = marks.get(row.student, {}).get(key)
        if mark and mark.by_hand == row.score:
            items = [item for item in rubrics[key].items if item.id in (ticked or ())]
            start = rubrics[key].start if typed is None else typed
            applied[row.student][key] = Applied(start, items, row.adjustment)
    return dict(applied)
