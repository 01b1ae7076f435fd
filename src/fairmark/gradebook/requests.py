"""The changes that pages have asked for, so that one which is sent again after a lost reply is made once."""

from __future__ import annotations

from typing import Any

from sqlalchemy import JSON, Column, Connection, Integer, Table, Text, delete, insert, select

from fairmark.gradebook.store import Schema

SCHEMA = Schema("requests", version=1)
_KEPT = 5000  # a page sends one change at a time, so only its last can come again

_requests = Table(
    "request_made",
    SCHEMA.tables,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("outcome", JSON, nullable=False),
)


def read_outcome(store: Connection, id: str) -> dict[str, Any] | None:
    """None if no such request has been carried out."""
    return store.scalar(select(_requests.c.outcome).filter_by(id=id))


def save_outcome(store: Connection, id: str, outcome: dict[str, Any]) -> None:
    number = store.execute(insert(_requests).values(id=id, outcome=outcome)).lastrowid
    store.execute(delete(_requests).where(_requests.c.number <= number - _KEPT))
