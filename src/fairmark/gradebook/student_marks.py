"""A class's marks as values. `load_marks` makes them."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from fairmark.gradebook.decisions import FormGroup
from fairmark.notebook.blueprint import Blueprint

_SMALLEST_CLASS = 3


class Concern(NamedTuple):
    """Something about a student's mark that a person should know."""

    # missing, ungraded, stale, unreadable, needs_review, flagged, late, pending, override or regrade
    kind: str
    reason: str  # for staff; `backticks` mark code
    notebook: str = ""
    cell: str = ""


@dataclass(slots=True)
class NotebookMarks:
    # By grade id, without dropped cells. A marker's score wins, and extra credit is added. None: not scored.
    scores: dict[str, float | None] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)  # a marker's, by the answer's or task's id
    marked: set[str] = field(default_factory=set)  # the cells that a person scored
    late_penalty: float = 0.0
    flagged: bool = False
    automatic: dict[str, float] = field(default_factory=dict)  # what grading gave, dropped cells included
    undecided: set[str] = field(default_factory=set)  # the cells that wait with a group, for their form

    @property
    def earned(self) -> float:
        return sum(score or 0 for score in self.scores.values())


@dataclass(slots=True)
class StudentMarks:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""
    # missing (nothing handed in), ungraded (handed in, not graded yet), or a status of result.json
    status: str = "missing"
    notes: list[str] = field(default_factory=list)
    submitted_at: datetime | None = None  # naive UTC, as in the gradebook
    due_at: datetime | None = None  # with any extension
    late: bool = False  # by the timestamp, or else by the LMS's word
    free_days: int = 0  # of their own free late days, those that went to this work
    notebooks: dict[str, NotebookMarks] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)  # the most pressing first
    team: str = ""
    work_of: str = ""  # whose submission and graded folder these marks are for: a team-mate's, or their own
    adjustment: float = 0.0  # to this student's total alone
    adjustment_reason: str = ""

    def __post_init__(self) -> None:
        self.work_of = self.work_of or self.id

    @property
    def pending(self) -> list[str]:
        """The cells that have no score yet."""
        return [name for n in self.notebooks.values() for name, score in n.scores.items() if score is None]

    @property
    def flagged(self) -> bool:
        return any(notebook.flagged for notebook in self.notebooks.values())

    @property
    def late_penalty(self) -> float:
        return sum(notebook.late_penalty for notebook in self.notebooks.values())

    @property
    def earned(self) -> float:
        """The marks so far, before any late penalty."""
        return sum(notebook.earned for notebook in self.notebooks.values()) + self.adjustment

    @property
    def total(self) -> float:
        """The marks so far, less the late penalty. Check `final` before using it."""
        return max(0.0, self.earned - self.late_penalty)

    @property
    def holds(self) -> list[Concern]:
        """The concerns that keep the mark from being final. The others are only pointed out."""
        return [concern for concern in self.concerns if concern.kind not in ("override", "regrade")]

    @property
    def final(self) -> bool:
        return not self.holds

    @property
    def why_not_final(self) -> str:
        return " ".join(concern.reason for concern in self.holds)

    @property
    def state(self) -> str:
        """One word for a sheet: graded, repaired or reviewed if the mark is final, or else what holds it."""
        if holds := self.holds:
            return "awaiting_marker" if holds[0].kind == "pending" else holds[0].kind
        return self.status if self.status in ("graded", "repaired") else "reviewed"

    def has(self, *kinds: str) -> bool:
        """Whether it has a concern of one of these kinds."""
        return any(concern.kind in kinds for concern in self.concerns)


@dataclass
class ClassMarks:
    assignment: str
    blueprints: list[Blueprint]
    students: list[StudentMarks]  # everyone in the gradebook or with a submission, by id
    dropped: set[tuple[str, str]] = field(default_factory=set)  # each a notebook and a grade id
    warnings: list[str] = field(default_factory=list)  # about the whole class, for whoever runs the command
    undecided: list[FormGroup] = field(default_factory=list)  # each with the members who wait for it
    repriced: set[str] = field(default_factory=set)  # grade ids whose points changed after they were marked

    @property
    def points(self) -> dict[tuple[str, str], float]:
        """What each cell that counts is worth, by notebook and grade id."""
        cells = {(each.name, name): worth for each in self.blueprints for name, worth in each.points.items()}
        return {key: worth for key, worth in cells.items() if key not in self.dropped}

    @property
    def max_score(self) -> float:
        return sum(self.points.values())

    def failed_by_all(self) -> list[str]:
        """Tests on which a whole class has 0, which may be the fault of the test or of a setting."""
        failed = []
        authors = [student for student in self.students if student.work_of == student.id]
        waiting = {(group.key.notebook, group.key.cell) for group in self.undecided}
        for blueprint in self.blueprints:
            works = [s.notebooks[blueprint.name] for s in authors if blueprint.name in s.notebooks]
            for test in (cell for cell in blueprint.cells if cell.role == "test" and cell.points):
                scores = [score for work in works if (score := work.scores.get(test.name)) is not None]
                may_yet_earn = (blueprint.name, test.name) in waiting
                if len(scores) >= _SMALLEST_CLASS and not any(scores) and not may_yet_earn:
                    failed.append(test.name)
        return failed
