"""Answers that have the right values in another form, and what a person has decided about each form.

A decision is a share of the marks that depend on the form. It belongs to the test and the form, and not to
any student, so it holds for late work and regrades. result.json never changes for it: the gradebook's
automatic score is made from the result and the decision together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import JSON, Column, Connection, DateTime, Float, Table, Text, delete, insert, select

from fairmark.checks.results import CellResult, Shown, Undecided
from fairmark.checks.values.forms import Form
from fairmark.checks.values.wording import form_phrase
from fairmark.course.results import Result
from fairmark.gradebook.store import Schema, narrowed

SCHEMA = Schema("decisions", version=1)

_members = Table(
    "other_form",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "student", "notebook", "cell")),
    Column("form", Text, nullable=False),
    Column("accepted", Float, nullable=False),
    Column("refused", Float, nullable=False),
    Column("side_by_side", JSON, nullable=False),
)
_decisions = Table(
    "form_decision",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "notebook", "cell", "form")),
    Column("share", Float, nullable=False),
    Column("who", Text, nullable=False),
    Column("when", DateTime, nullable=False),
)


class GroupKey(NamedTuple):
    notebook: str
    cell: str
    form: str  # `Undecided.name`

    @property
    def forms(self) -> list[str]:
        return Undecided.named(self.form, 0, 0).forms


class Decision(NamedTuple):
    share: float  # 1 accepts, and 0 refuses
    who: str
    when: datetime  # naive UTC


Decisions = Mapping[GroupKey, Decision]


@dataclass
class FormGroup:
    """All whose answers to one test have the same form."""

    key: GroupKey
    members: dict[str, Undecided]  # by student
    decision: Decision | None

    @property
    def name(self) -> str:
        """What to type for it."""
        return f"{self.key.cell}:{self.key.form}"

    @property
    def at_stake(self) -> float:
        """The most marks that depend on it."""
        return max((each.accepted - each.refused for each in self.members.values()), default=0.0)

    def sentence(self) -> str:
        count = len(self.members)
        who = "1 student has" if count == 1 else f"{count:,} students have"
        by_answer = defaultdict(list)
        for name in self.key.forms:
            form, _, answer = name.partition("@")
            by_answer[answer].append(Form(form))
        phrases = (form_phrase(forms) + (answer and f" in {answer}") for answer, forms in by_answer.items())
        return f"{who} {', and '.join(phrases)}"


def automatic_score(notebook: str, cell: str, result: CellResult, decisions: Decisions) -> float | None:
    if not result.undecided:
        return result.score
    decision = decisions.get(GroupKey(notebook, cell, result.undecided.name))
    return result.undecided.score(decision.share) if decision else None


def read_decisions(store: Connection, assignment: str) -> dict[GroupKey, Decision]:
    query = select(*_decisions.c[GroupKey._fields + Decision._fields]).filter_by(assignment=assignment)
    return {GroupKey(*row[:3]): Decision(*row[3:]) for row in store.execute(query)}


def write_decision(store: Connection, assignment: str, key: GroupKey, decision: Decision | None) -> None:
    place = {"assignment": assignment, **key._asdict()}
    store.execute(delete(_decisions).filter_by(**place))
    if decision:
        store.execute(insert(_decisions).values(**place, **decision._asdict()))


def read_groups(
    store: Connection, assignment: str, students: Collection[str] | None = None
) -> list[FormGroup]:
    """Without the values, which `read_side_by_side` has. It may include other students than those asked."""
    columns = _members.c[(*GroupKey._fields, "student", "accepted", "refused")]
    query = select(*columns).filter_by(assignment=assignment).order_by(_members.c.student)
    members: dict[GroupKey, dict[str, Undecided]] = defaultdict(dict)
    for row in store.execute(narrowed(query, _members.c.student, students)):
        undecided = Undecided.named(row.form, row.accepted, row.refused)
        members[GroupKey(*row[:3])][row.student] = undecided
    decisions = read_decisions(store, assignment)
    return [FormGroup(key, members[key], decisions.get(key)) for key in sorted(members)]


def read_side_by_side(store: Connection, assignment: str, key: GroupKey, student: str) -> list[Shown]:
    """The student's value, and then the solution's. Empty if they are not in the group."""
    query = select(_members.c.side_by_side).filter_by(assignment=assignment, student=student, **key._asdict())
    return [Shown(**side) for side in store.scalar(query) or []]


def save_members(store: Connection, assignment: str, results: Mapping[str, Result]) -> None:
    """`results` are by student, and have just been made."""
    theirs = _members.c.assignment == assignment, _members.c.student.in_(results)
    store.execute(delete(_members).where(*theirs))
    rows = []
    for student, result in results.items():
        for notebook, cell, undecided in result.undecided():
            rows.append(
                {
                    "student": student,
                    **GroupKey(notebook, cell, undecided.name)._asdict(),
                    "accepted": undecided.accepted,
                    "refused": undecided.refused,
                    "side_by_side": [asdict(side) for side in undecided.side_by_side or ()],
                }
            )
    if rows:
        store.execute(insert(_members).values(assignment=assignment), rows)
