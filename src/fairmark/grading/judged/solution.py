"""What has been learnt from one notebook's solution, as plain values that workers can share."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from fairmark.checks.cells.attempt import Rerun
from fairmark.checks.cells.key import CellKey
from fairmark.checks.remote.requests import Message
from fairmark.checks.source import flow
from fairmark.grading.job import Step
from fairmark.judge.solution.origins import Answer
from fairmark.judge.solution.plan import Plan
from fairmark.notebook import code_text


@dataclass
class JudgedCell:
    plan: Plan
    key: CellKey
    public: CellKey  # for the self-check
    names: list[str]  # all that the cell may use
    generators: set[str] = field(default_factory=set)  # those of the names that it takes which are random
    # Of the names that it takes from above, just after it: in the notebook, and where its hidden part ran.
    fingerprints: dict[str, str] = field(default_factory=dict)
    fingerprints_after_hidden: dict[str, str] = field(default_factory=dict)
    given_before: dict[str, str] = field(default_factory=dict)  # of the given data, just above it
    reruns: list[Rerun] = field(default_factory=list)
    # The shared generators that the solution's run of it moved, and those that its public lines did.
    used_chance: set[str] = field(default_factory=set)
    public_chance: set[str] = field(default_factory=set)

    needs_repeat: bool = False  # an answer could sway the run beside it
    repeats: bool = False  # and the solution passes from outside, so every answer must
    mixed: list[str] = field(default_factory=list)  # the solution's operations between objects and plain data
    shares_files: bool = False  # with the judge's run of it
    files: list[str] = field(default_factory=list)  # those of the answer's that the run may read
    sends_files: bool = False  # the answer reads what that run writes

    @property
    def goes_outside(self) -> bool:
        return self.repeats or self.plan.is_held_out

    @property
    def is_only_repeated(self) -> bool:
        """The judge's run of it gives no mark."""
        return self.repeats and not self.plan.is_held_out


@dataclass
class Solution:
    steps: list[Step]
    recorded: set[str]  # the answer cells whose output a test asks for
    together: bool  # hidden parts run one after another in a second run, and not each in a copy
    given_files: list[str]  # beside the notebook
    cells: dict[str, JudgedCell] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # for the instructor to correct
    generated: set[str] = field(default_factory=set)  # digests of the code that the judge may run from text

    subjects: dict[str, set[Answer]] = field(default_factory=dict)  # of each test, judged or not
    sets: dict[str, frozenset[str]] = field(default_factory=dict)  # what each cell set or changed
    slow: set[str] = field(default_factory=set)  # the cells that are not worth running twice to save a fork
    written: dict[str, set[str]] = field(default_factory=dict)  # the files that each answer or test changed
    draws: dict[str, Message] = field(default_factory=dict)  # the generators, above each cell that draws

    @cached_property
    def shared(self) -> set[str]:
        """The names that pass from one of the instructor's cells to another."""
        names = set()
        for step in self.steps:
            source = self.cells[step.name].plan.text.source if step.judged else step.source
            names |= flow.needed(flow.statements(source))
        return names

    @cached_property
    def given_statements(self) -> set[str]:
        given = (step.source for step in self.steps if step.role == "locked")
        return {statement.source for source in given for statement in flow.statements(source)}


def label(step: Step) -> str:
    """By which a student's cell is matched with the instructor's."""
    return step.name or code_text.plain(step.source)
