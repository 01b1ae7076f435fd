"""The table of teams. It is apart from teams.py because late penalties need it too."""

from __future__ import annotations

from collections import defaultdict

from sqlalchemy import Column, Connection, Table, Text, select

from fairmark.gradebook.store import Schema

SCHEMA = Schema("teams", version=1)
members = Table(
    "team_member",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("team", Text, nullable=False),
)


def teams_in(store: Connection, assignment: str) -> dict[str, list[str]]:
    """Each team's members, in order of id."""
    teams = defaultdict(list)
    for row in store.execute(select(members).filter_by(assignment=assignment).order_by(members.c.student)):
        teams[row.team].append(row.student)
    return dict(teams)
