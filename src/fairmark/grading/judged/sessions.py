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
_SLACK, _LEAST_SECONDS = 2, 10


class SolutionSessions:
    def __init__(self, bundle: Bundle, launchers: Launchers, blueprint: Blueprint) -> None:
        self.bundle, self.blueprint, self._launchers = bundle, blueprint, launchers
        self.seconds = max(_SLACK * bundle.policy.cell_seconds, _LEAST_SECONDS)
        self._root = os.path.relpath(".", bundle.place)

    def judge(self, solution: Solution, session: Session | None = None) -> Judge:
        start = partial(self.start, as_judge=True)
        return Judge(solution, start, f"{self._root}/graders", self.seconds, session)

    def steps(self) -> list[Step]:
        """The instructor's notebook as a student would hand it in, up to its last judged cell."""
        cells, steps = self.blueprint.solution, []
        last = max(position for position, cell in enumerate(cells) if cell.judged)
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
        bundle, launchers, name = self.bundle, self._launchers, self.blueprint.name
        launcher = launchers.by_kernel[bundle.kernels[name]]
        opening = launchers.openings.get(name)
        files = {**self._other_notebooks(), **bundle.given_files, **(self._hidden_data() if as_judge else {})}
        launcher = replace(launcher, policy=replace(launcher.policy, cell_seconds=self.seconds))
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
        for other in (each for each in self.bundle.blueprints if each is not self.blueprint):
            cells = [v4.new_code_cell(cell.public) for cell in other.cells if cell.cell_type == "code"]
            files[f"{other.name}.ipynb"] = v4.writes(v4.new_notebook(cells=cells)).encode()
        return files
