"""All that grading needs to know of an assignment, as plain values that can be sent to another machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from nbgrader.preprocessors import LimitOutput

from fairmark.basics.files import Files, by_value, write_files
from fairmark.grading import inert_selfcheck
from fairmark.grading.environment import opening_cells
from fairmark.grading.job import Job
from fairmark.judge.graders import PACKAGES
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.notebook.redaction import Redactor
from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import ForkServers
from fairmark.runner.policy import Policy
from fairmark.runner.share_opening import OpeningPlan


@dataclass
class Bundle:
    assignment: str
    blueprints: list[Blueprint]
    kernels: dict[str, str]  # by notebook
    skip_tag: str  # cells with this tag are not run
    output_limits: dict[str, int] | None  # the settings of nbgrader's LimitOutput, if the course uses it
    seed: int
    policy: Policy
    runner: str
    kernel_arguments: list[str]
    preload: list[str]

    root: Path  # the folder in which `course_files` lie
    course_files: Files  # graders/, reference/ and the allowed data
    data: list[str]  # the allowed paths inside `root`, relative to it
    support: Files  # what lies beside each notebook when it runs
    source_folder: str  # where `support` lies below `root`, since a grader may read it from there
    place: str = "work"  # a working folder like each student's, in which shared opening cells run
    solution: Job | None = None  # the instructor's notebooks as a submission, if source/ has them
    # The ids that students are expected to have typed. Their variants are learnt before any worker starts.
    expected_ids: list[str] = field(default_factory=list)

    @cached_property
    def exercises(self) -> list[str]:
        """The names of the exercises in graders/ that the test cells ask for."""
        return exercises_of(self.blueprints)

    @property
    def has_judge(self) -> bool:
        """Whether any test is decided outside the student's process."""
        if self.exercises:
            return True
        return any(blueprint.solution for blueprint in self.blueprints)

    @cached_property
    def has_selfcheck(self) -> bool:
        """Whether notebooks get our `selfcheck` module. One may still import it when nothing is judged."""
        if self.has_judge:
            return True
        cells = (cell for each in self.blueprints for cell in each.cells if cell.cell_type == "code")
        is_imported = any(code_text.imports_selfcheck(cell.source) for cell in cells)
        return is_imported and inert_selfcheck.MODULE not in self.support

    @cached_property
    def redact(self) -> Redactor:
        return Redactor([line for blueprint in self.blueprints for line in blueprint.secret_lines], self.root)

    @cached_property
    def limit_output(self) -> LimitOutput | None:
        return None if self.output_limits is None else LimitOutput(**self.output_limits)

    @property
    def given_files(self) -> Files:
        files = dict(self.support)
        if self.has_selfcheck:
            files.update(inert_selfcheck.INERT)
        return files

    @property
    def links(self) -> dict[str, str]:
        return {name: str(self.root / name) for name in self.data}

    def blueprint(self, name: str) -> Blueprint:
        return next(blueprint for blueprint in self.blueprints if blueprint.name == name)

    def detached(self) -> Bundle:
        """A copy that holds its files' contents. Call `laid_out` on it before grading."""
        solution = self.solution and replace(self.solution, files=by_value(self.solution.files))
        course_files = by_value(self.course_files)
        return replace(self, course_files=course_files, support=by_value(self.support), solution=solution)

    def laid_out(self, root: Path) -> Bundle:
        """A copy whose files have been written into `root`."""
        source = root / self.source_folder
        write_files(root, self.course_files)
        write_files(source, self.support)
        data = [str(root / name) for name in self.data]
        packages = [str(root / package) for package in PACKAGES]
        policy = replace(
            self.policy,
            readable=[*self.policy.readable, *data],
            secret=[*self.policy.secret, *packages],
            private=[*self.policy.private, str(Path.cwd())],
            results="",
        )
        course_files: Files = {name: root / name for name in self.course_files}
        support: Files = {name: source / name for name in self.support}
        return replace(self, root=root, policy=policy, course_files=course_files, support=support)

    def start_fork_servers(self, scratch: Path, *, share: bool = True) -> ForkServers:
        """`share`: run the opening cells once for all students. It gains nothing for a single one."""
        interpreters = {
            name: find_interpreter(name, self.runner, self.kernel_arguments, self.has_selfcheck)
            for name in sorted(set(self.kernels.values()))
        }
        openings = self._openings() if share else {}
        return ForkServers(scratch, interpreters, self.policy, self.preload, openings)

    def _openings(self) -> dict[str, OpeningPlan]:
        openings = {}
        for blueprint in self.blueprints:
            if cells := opening_cells(blueprint, self.skip_tag):
                kernel = self.kernels[blueprint.name]
                openings[blueprint.name] = OpeningPlan(
                    kernel, cells, self.place, self.given_files, self.links
                )
        return openings


def exercises_of(blueprints: Sequence[Blueprint]) -> list[str]:
    names = [cell.exercise for blueprint in blueprints for cell in blueprint.cells if cell.exercise]
    return list(dict.fromkeys(names))
