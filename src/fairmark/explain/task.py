"""What a worker is given in order to explain one submission, and what it hands back."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.basics.files import Files
from fairmark.checks.results import CellResult
from fairmark.explain.findings import Finding
from fairmark.explain.problems import Problem
from fairmark.explain.repair import Repair
from fairmark.grading.job import Job


@dataclass
class Task:
    job: Job  # without its files
    files: Files
    lost: dict[str, dict[str, CellResult]]  # by notebook and grade id, the tests that lost marks
    problems: list[Problem]
    solution: Job  # the instructor's own notebooks
    known: dict[str, Repair | None]  # by a problem's key, what the search of an equal answer gave
    # By notebook and grade id, classmates' answers that got full marks. Nothing of them may be shown.
    right_answers: dict[tuple[str, str], list[str]] = field(default_factory=dict)


@dataclass
class Explained:
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)  # by notebook and grade id
    searched: dict[str, Repair | None] = field(default_factory=dict)  # as `Task.known`
    fault: str = ""  # a traceback, if the search itself failed
