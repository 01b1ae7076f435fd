"""Students' requests that a question be marked again, and the replies."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, DateTime, Integer, Table, Text, insert, select, update

from fairmark.basics.times import now
from fairmark.gradebook.store import Schema

SCHEMA = Schema("regrades", version=1)
LONGEST_TEXT = 2_000

_requests = Table(
    "regrade_request",
    SCHEMA.tables,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False, index=True),
    *(Column(name, Text, nullable=False) for name in ("student", "notebook", "cell", "reason")),
    Column("asked", DateTime, nullable=False),
    Column("reply", Text, nullable=False, default=""),
    Column("replied", DateTime),
)


class Request(NamedTuple):
    id: int
    student: str
    notebook: str
    cell: str
    reason: str
    asked: datetime
    reply: str
    replied: datetime | None

    @property
    def is_open(self) -> bool:
        return self.replied is None


def read_requests(store: Connection, assignment: str, students: list[str] | None = None) -> list[Request]:
    """Of these students, or else of all. Oldest first."""
    query = select(*_requests.c[Request._fields]).filter_by(assignment=assignment).order_by(_requests.c.id)
    if students is not None:
        query = query.where(_requests.c.student.in_(students))
    return [Request(*row) for row in store.execute(query)]


def add_request(
    store: Connection, assignment: str, student: str, notebook: str, cell: str, reason: str
) -> None:
    where = {"assignment": assignment, "student": student, "notebook": notebook, "cell": cell}
    store.execute(insert(_requests).values(reason=reason, asked=now(), **where))


def save_reply(store: Connection, id: int, reply: str) -> None:
    store.execute(update(_requests).filter_by(id=id).values(reply=reply, replied=now()))
