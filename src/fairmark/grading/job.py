"""What there is to run for one submission, and what came of running it."""

from __future__ import annotations

from dataclasses import dataclass, field

from nbformat import NotebookNode

from fairmark.basics.files import Files
from fairmark.checks.results import CellResult
from fairmark.course.right_values import RightValues
from fairmark.grading.failed_assert import FailedCall
from fairmark.notebook.blueprint import Blueprint, grade_id
from fairmark.runner.session import CellRun


@dataclass
class Step:
    """One code cell."""

    position: int  # in the restored notebook
    source: str
    role: str  # as an InstructorCell's; plain for the student's own
    name: str = ""  # the grade id
    exercise: str | None = None  # in graders/, if that is what judges this cell
    judged: bool = False  # a `%%judge` cell


@dataclass
class Job:
    student: str
    place: str  # the working folder, relative to the course
    files: Files
    notebooks: dict[str, list[Step]]
    pictures: list[str] = field(default_factory=list)  # to bring back, if a notebook saves them


@dataclass
class NotebookRun:
    runs: dict[int, CellRun] = field(default_factory=dict)
    verdicts: dict[int, CellResult] = field(default_factory=dict)
    failed_calls: dict[int, FailedCall | None] = field(default_factory=dict)  # of classic tests
    caught_imports: dict[int, CellRun] = field(default_factory=dict)  # that failed in a cell, tried alone
    doubts: dict[str, str] = field(default_factory=dict)  # by test: why its failure on other data is held
    skipped: int = 0  # cells left out once the notebook was over its time
    failure: str = ""  # why these runs must not be scored
    afresh: str = ""  # why slow opening cells could not be shared with it
    faults: list[str] = field(default_factory=list)  # of the graders, for the instructor's eyes alone
    tracebacks: list[str] = field(default_factory=list)  # of those faults
    saved_files: dict[str, bytes] = field(default_factory=dict)
    given_values: dict[str, str] = field(default_factory=dict)  # those that follow from its variant
    ids_used: set[str] = field(default_factory=set)  # that `variant` was given as it ran
    right_values: RightValues = field(default_factory=dict)  # of its variant, for the staff alone


Runs = dict[str, NotebookRun]


def steps_of(blueprint: Blueprint, notebook: NotebookNode, skip_tag: str) -> list[Step]:
    steps = []
    for position, cell in enumerate(notebook.cells):
        if cell.cell_type != "code" or not cell.source.strip() or skip_tag in cell.metadata.get("tags", []):
            continue
        if original := blueprint.named.get(grade_id(cell)):
            step = Step(
                position, cell.source, original.role, original.name, original.exercise, original.judged
            )
        else:
            step = Step(position, cell.source, "plain")
        steps.append(step)
    return steps
