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


Teams = dict[str, list[str]]  # each team's members, in order of id


def teams_in(store: Connection, assignment: str) -> Teams:
    return all_teams(store, assignment)[assignment]


def all_teams(store: Connection, assignment: str | None = None) -> defaultdict[str, Teams]:
    """By assignment: of that one, or else of every one."""
    query = select(members).order_by(members.c.student)
    if assignment is not None:
        query = query.filter_by(assignment=assignment)
    found: defaultdict[str, Teams] = defaultdict(dict)
    for row in store.execute(query):
        found[row.assignment].setdefault(row.team, []).append(row.student)
    return found
