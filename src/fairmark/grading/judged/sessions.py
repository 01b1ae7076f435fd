"""The processes in which the instructor's own notebook runs. They are confined as a student's are."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from nbformat import v4

from fairmark.basics.files import Files
from fairmark.grading.bundle import Bundle
from fairmark.grading.job import Step
from fairmark.grading.judged.judge import Judge
from fairmark.grading.judged.solution import Solution
from fairmark.judge.graders import PACKAGES
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, judged_exercise
from fairmark.runner.launcher import Launchers
from fairmark.runner.session import Session
from fairmark.runner.workspace import Workspace

# The solution is watched more closely than a student's answer, and the judge does more than run the test.
_SLACK = 2
_LEAST_SECONDS = 10


class SolutionSessions:
    def __init__(self, bundle: Bundle, launchers: Launchers, blueprint: Blueprint) -> None:
        self.bundle = bundle
        self.blueprint = blueprint
        self._launchers = launchers
        self.seconds = max(_SLACK * bundle.policy.cell_seconds, _LEAST_SECONDS)
        self._root = os.path.relpath(".", bundle.place)

    def judge(self, solution: Solution, session: Session | None = None) -> Judge:
        start = partial(self.start, as_judge=True)
        return Judge(solution, start, f"{self._root}/graders", self.seconds, session)

    def steps(self) -> list[Step]:
        """The instructor's notebook as a student would hand it in, up to its last judged cell."""
        cells = self.blueprint.solution
        last = max(position for position, cell in enumerate(cells) if cell.judged)
        steps = []
        for position, cell in enumerate(cells[: last + 1]):
            # Grading puts hidden lines back only in a cell that has a grade id.
            source = code_text.for_students(cell.source if cell.name else cell.public)
            role = "locked" if cell.role == "given" else cell.role
            exercise = judged_exercise(source) if role == "test" else None
            if source.strip():
                steps.append(Step(position, source, role, cell.name, exercise, cell.judged))
        return steps

    @contextmanager
    def start(self, *, as_judge: bool = False, seed: str = "the solution") -> Iterator[Session]:
        """Only a judge has the hidden data."""
        bundle = self.bundle
        launchers = self._launchers
        launcher = launchers.by_kernel[bundle.kernels[self.blueprint.name]]
        launcher = replace(launcher, policy=replace(launcher.policy, cell_seconds=self.seconds))
        opening = launchers.openings.get(self.blueprint.name)
        files = {**self._other_notebooks(), **bundle.given_files}
        if as_judge:
            files.update(self._hidden_data())
        with (
            Workspace(launchers.scratch, bundle.place, files, bundle.links) as workspace,
            Session(launcher, workspace, f"{seed} {bundle.seed}", opening) as session,
        ):
            yield session

    def _hidden_data(self) -> Files:
        files = self.bundle.course_files.items()
        return {f"{self._root}/{name}": file for name, file in files if Path(name).parts[0] in PACKAGES}

    def _other_notebooks(self) -> Files:
        """As students get them, for a cell such as `%run helper.ipynb`."""
        files: Files = {}
        for other in self.bundle.blueprints:
            if other.name == self.blueprint.name:
                continue
            cells = [v4.new_code_cell(cell.public) for cell in other.cells if cell.cell_type == "code"]
            files[f"{other.name}.ipynb"] = v4.writes(v4.new_notebook(cells=cells)).encode()
        return files
