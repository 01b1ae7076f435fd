"""The people who mark: who they are, which answers each has open, and what each can undo."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, Connection, Float, Integer, Table, Text, delete, insert, select

from fairmark.gradebook.store import Schema

SCHEMA = Schema("markers", version=1)
# A page renews its claim while it is in view, so this is how long an abandoned answer is held.
CLAIM_SECONDS = 600
ACTIONS_KEPT = 500

_markers = Table(
    "marker",
    SCHEMA.tables,
    Column("name", Text, primary_key=True),
    Column("salt", Text, nullable=False),  # a token is made from this and a key that is not in the store
)
_claims = Table(
    "marker_claim",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "marker", "question")),
    Column("students", Text, nullable=False),  # JSON
    Column("until", Float, nullable=False),
)
_actions = Table(
    "marker_action",
    SCHEMA.tables,
    Column("id", Integer, primary_key=True),
    *(Column(name, Text, nullable=False, index=True) for name in ("assignment", "marker")),
    Column("action", Text, nullable=False),  # JSON, as marking/undo.py describes
)
_sheet_rows = Table(
    "marker_sheet_row",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "question", "student")),
    Column("score", Float),
    Column("comment", Text, nullable=False),
    Column("answer", Text, nullable=False),  # the `marked_thing` of the first sheet written, if any
)

SheetRows = dict[tuple[str, str], tuple[float | None, str, str]]  # question, student: score, comment, answer


def read_markers(store: Connection) -> dict[str, str]:
    """Each marker's salt, by name."""
    return {name: salt for name, salt in store.execute(select(_markers).order_by(_markers.c.name))}


def add_marker(store: Connection, name: str) -> None:
    store.execute(insert(_markers).prefix_with("OR IGNORE").values(name=name, salt=secrets.token_hex(16)))


def remove_marker(store: Connection, name: str) -> None:
    store.execute(delete(_markers).filter_by(name=name))
    store.execute(delete(_claims).where(_claims.c.marker.startswith(holder(name, ""), autoescape=True)))


def holder(marker: str, tab: str) -> str:
    """Who claims an answer. One marker's two tabs are kept off each other's answers, as two markers are."""
    return f"{marker}\n{tab}"


def claims_of_others(store: Connection, assignment: str, question: str, marker: str) -> dict[str, str]:
    """The marker who has each student's answer open. `marker` is a `holder`, here and in `claim`."""
    query = select(_claims).filter_by(assignment=assignment, question=question)
    rows = store.execute(query.where(_claims.c.marker != marker, _claims.c.until > time.time()))
    return {student: row.marker.partition("\n")[0] for row in rows for student in json.loads(row.students)}


def claim(store: Connection, assignment: str, question: str, marker: str, students: Collection[str]) -> None:
    """In place of whatever the marker had open in this question."""
    row = {"assignment": assignment, "marker": marker, "question": question}
    held = {"students": json.dumps(list(students)), "until": time.time() + CLAIM_SECONDS}
    store.execute(delete(_claims).where(_claims.c.until < time.time()))
    store.execute(insert(_claims).prefix_with("OR REPLACE"), row | held)


def push_action(store: Connection, assignment: str, marker: str, action: dict[str, Any]) -> None:
    mine = {"assignment": assignment, "marker": marker}
    store.execute(insert(_actions), {**mine, "action": json.dumps(action, default=str)})
    old = select(_actions.c.id).filter_by(**mine).order_by(_actions.c.id.desc()).offset(ACTIONS_KEPT)
    store.execute(delete(_actions).where(_actions.c.id.in_(old)))


def last_action(store: Connection, assignment: str, marker: str) -> tuple[int, dict[str, Any]] | None:
    query = select(_actions).filter_by(assignment=assignment, marker=marker).order_by(_actions.c.id.desc())
    row = store.execute(query.limit(1)).first()
    return (row.id, json.loads(row.action)) if row else None


def drop_action(store: Connection, id: int) -> bool:
    """False if it had gone already."""
    return bool(store.execute(delete(_actions).filter_by(id=id)).rowcount)


def read_sheet_rows(store: Connection, assignment: str) -> SheetRows:
    """What the last sheet, written or read, said of each answer."""
    rows = store.execute(select(_sheet_rows).filter_by(assignment=assignment))
    return {(row.question, row.student): (row.score, row.comment, row.answer) for row in rows}


def write_sheet_rows(store: Connection, assignment: str, rows: SheetRows) -> None:
    names = ("assignment", "question", "student", "score", "comment", "answer")
    if values := [dict(zip(names, (assignment, *key, *row), strict=True)) for key, row in rows.items()]:
        store.execute(insert(_sheet_rows).prefix_with("OR REPLACE"), values)
