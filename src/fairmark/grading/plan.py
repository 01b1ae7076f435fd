"""An assignment made ready for grading: from a student's files to a job, and from its runs to a result."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from fairmark.basics.errors import FairmarkError, NotScored
from fairmark.basics.files import Files
from fairmark.checks.results import CellResult
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE, Result
from fairmark.course.submission import Submission, support_files
from fairmark.grading import inert_selfcheck, scoring
from fairmark.grading.environment import allowed_paths, make_policy, modules_to_preload
from fairmark.grading.job import Job, NotebookRun, Runs, Setup, Step
from fairmark.grading.preprocessors import AFTER_RUN, BEFORE_RUN, CoursePreprocessors
from fairmark.grading.restore.find import Found, find_notebooks
from fairmark.grading.restore.own_files import own_files
from fairmark.grading.restore.rebuild import restore
from fairmark.judge.graders import Graders, load_graders
from fairmark.notebook.blueprint import Blueprint, grade_id
from fairmark.notebook.notebook_file import StudentNotebook
from fairmark.notebook.redaction import Redactor


@dataclass
class Prepared:
    """One submission between its restoring and its scoring."""

    student: str
    result: Result
    files: dict[str, Path] = field(default_factory=dict)
    notebooks: dict[str, NotebookNode] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # of the course's own code, for the instructor
    retry: bool = False  # the fault was not the submission's, so the next batch should try again


class Plan:
    def __init__(self, course: Course, assignment: str, blueprints: list[Blueprint], sandbox: bool) -> None:
        self.course, self.assignment, self.blueprints = course, assignment, blueprints
        self.preprocessors = CoursePreprocessors(course, assignment)
        self._execute = Execute(config=course.config)
        self.exercises = list(dict.fromkeys(s.exercise for b in blueprints for s in b.cells if s.exercise))
        seed = course.settings.seed
        self.graders = (
            load_graders(course.root, seed) if self.exercises else Graders(course.root, seed, {}, [])
        )
        self._check_points()
        self._redact = Redactor([line for b in blueprints for line in b.secret_lines], course.root)
        kept = self.preprocessors.converter.exclude_overwriting.get(assignment, [])
        given = support_files(course, assignment)
        self.support = {name: path for name, path in given.items() if name not in kept}
        allowed = allowed_paths(course)
        self.setup = Setup(
            root=course.root,
            exercises=self.exercises,
            seed=seed,
            policy=make_policy(course, self._execute.timeout, sandbox),
            kernels=sorted({self._kernel(blueprint) for blueprint in blueprints}),
            runner=course.settings.runner,
            kernel_arguments=list(self._execute.extra_arguments),
            preload=modules_to_preload(course, assignment, blueprints, given),
            support={**self.support, **(inert_selfcheck.INERT if self.exercises else {})},
            data=[str(path.relative_to(course.root)) for path in allowed if course.root in path.parents],
        )

    def course_files(self) -> dict[str, Path]:
        """What grading reads from the course, apart from the assignment's own folder."""
        data = [self.course.root / name for name in self.setup.data]
        paths = [*self.graders.files, *(p for top in data for p in (top, *top.rglob("*")) if p.is_file())]
        return {str(path.relative_to(self.course.root)): path for path in sorted(paths)}

    def digest(self, digests: Digests) -> str:
        """Of all that a score depends on, apart from the submission. It survives moving the course."""
        setup, settings = self.setup, self.course.settings
        limits = {k: v for k, v in asdict(setup.policy).items() if k not in ("readable", "secret", "private")}
        cells = [
            [
                b.name,
                self._kernel(b),
                [(s.role, s.name, s.source, s.points, s.metadata.get("tags")) for s in b.cells],
            ]
            for b in self.blueprints
        ]
        options = [setup.seed, setup.runner, setup.kernel_arguments, settings.allow_paths, limits]
        options += [
            self._execute.skip_cells_with_tag,
            self.preprocessors.describe(),
            metadata.version("fairmark"),
        ]
        return digests.of_all([*self.support.items(), *self.course_files().items()], [cells, options])

    def prepare(self, student: str, submission: Submission) -> Prepared:
        prepared = Prepared(student, Result())
        if submission.problem:
            prepared.result.note(submission.problem, "unreadable")
            return prepared
        if submission.skipped:
            names = ", ".join(submission.skipped[:5])
            prepared.result.note(
                f"Left out, as links to elsewhere or not ordinary files: {names}.", "repaired"
            )
        reserved = {RESULT_FILE, *self.setup.support, *(inert_selfcheck.FILES if self.exercises else ())}
        with _contained(prepared):
            found = find_notebooks(self.blueprints, submission.files)
            prepared.files = own_files(submission.files, found, reserved)
            for blueprint in self.blueprints:
                self._add_notebook(prepared, blueprint, found[blueprint.name])
        return prepared

    def prepare_synthetic(self, label: str, notebooks: dict[str, StudentNotebook]) -> Prepared:
        prepared = Prepared(label, Result())
        for blueprint in self.blueprints:
            self._add_notebook(prepared, blueprint, Found(notebook=notebooks[blueprint.name]))
        return prepared

    def job(self, prepared: Prepared) -> Job:
        folder = Path(os.path.normpath(self.course.autograded(prepared.student, self.assignment)))
        place = folder.relative_to(
            self.course.root if self.course.root in folder.parents else folder.parents[1]
        )
        notebooks = {
            b.name: (self._kernel(b), self._steps(b, prepared.notebooks[b.name]))
            for b in self.blueprints
            if b.name in prepared.notebooks
        }
        files: Files = dict(prepared.files)
        return Job(prepared.student, str(place), files, notebooks)

    def score(self, prepared: Prepared, runs: Runs) -> Prepared:
        prepared.faults += dict.fromkeys(fault for done in runs.values() for fault in done.faults)
        with _contained(prepared):
            for blueprint in self.blueprints:
                if blueprint.name in runs:
                    self._score_notebook(prepared, blueprint, runs[blueprint.name])
        return prepared

    def _score_notebook(self, prepared: Prepared, blueprint: Blueprint, done: NotebookRun) -> None:
        if done.failure:
            raise NotScored(done.failure)
        name, result = blueprint.name, prepared.result
        notebook = prepared.notebooks[name]
        scoring.attach_outputs(notebook, done.runs)
        processed = prepared.notebooks[name] = self.preprocessors.apply(
            AFTER_RUN, notebook, prepared.student, name
        )
        scoring.score_notebook(blueprint, notebook, processed, done.runs, done.verdicts, result, self._redact)
        if done.skipped:
            limit = self.setup.policy.notebook_seconds
            result.note(
                f"{name} ran past {limit:g} s, so {done.skipped} unmarked cells were not run.", "needs_review"
            )

    def _add_notebook(self, prepared: Prepared, blueprint: Blueprint, found: Found) -> None:
        result, name = prepared.result, blueprint.name
        if found.notebook is None and not blueprint.points and len(self.blueprints) > 1:
            return  # reading matter, which nobody need hand in
        if found.problem:
            result.note(found.problem, "unreadable")
        elif found.notebook is None:
            result.note(f"{name}.ipynb was not handed in, and scores 0.", "needs_review")
            missing = {
                cell: CellResult(0.0, points, message="Not handed in.")
                for cell, points in blueprint.points.items()
            }
            result.notebooks[name] = missing
        else:
            notebook, repairs = restore(blueprint, found.notebook)
            prefix = f"{name}: " if len(self.blueprints) > 1 else ""
            for repair in [*found.repairs, *repairs]:
                result.note(prefix + repair.text, "needs_review" if repair.guess else "repaired")
            prepared.notebooks[name] = self.preprocessors.apply(BEFORE_RUN, notebook, prepared.student, name)

    def _steps(self, blueprint: Blueprint, notebook: NotebookNode) -> list[Step]:
        steps = []
        for position, cell in enumerate(notebook.cells):
            skip = self._execute.skip_cells_with_tag in cell.metadata.get("tags", [])
            if cell.cell_type == "code" and cell.source.strip() and not skip:
                original = blueprint.named.get(grade_id(cell))
                role, exercise = (original.role, original.exercise) if original else ("plain", None)
                if_stopped = inert_selfcheck.skip_experiments(exercise) if exercise else ""
                steps.append(Step(position, cell.source, role, exercise, if_stopped))
        return steps

    def _kernel(self, blueprint: Blueprint) -> str:
        return self._execute.kernel_name or blueprint.kernelspec.get("name", "")

    def _check_points(self) -> None:
        for original in (original for blueprint in self.blueprints for original in blueprint.cells):
            if not original.exercise:
                continue
            points = self.graders.find(original.exercise).points
            if abs(points - (original.points or 0)) > 1e-6:
                raise FairmarkError(
                    f"The cell {original.name} is worth {original.points:g} points, but the grader of "
                    f"{original.exercise} gives {points:g}. Make them agree, "
                    f"then run `fairmark release {self.assignment} --force`."
                )


@contextmanager
def _contained(prepared: Prepared) -> Iterator[None]:
    """A failure on one submission leaves it without a score, and lets the batch go on."""
    try:
        yield
    except (FairmarkError, OSError):
        raise
    except Exception as error:
        known = isinstance(error, NotScored)
        cause = str(error) if known else f"The grader failed on it with {type(error).__name__}."
        if detail := error.__cause__ if known else error:
            prepared.faults.append(repr(detail))
        prepared.result, prepared.notebooks, prepared.retry = Result(), {}, True
        prepared.result.note(f"This submission has no score yet. {cause}", "needs_review")
