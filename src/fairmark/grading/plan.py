"""An assignment of a course, made ready for grading."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from nbformat import from_dict
from nbgrader.preprocessors import Execute

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.course.submission import Submission, support_files
from fairmark.grading.bundle import Bundle, exercises_of
from fairmark.grading.environment import allowed_paths, code_of, make_policy, modules_to_preload
from fairmark.grading.job import Job, Step, steps_of
from fairmark.grading.preprocessors import CoursePreprocessors
from fairmark.grading.submission import Work
from fairmark.judge.graders import PACKAGES, Graders, load_graders
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.compiled import solutions

_POINTS_TOLERANCE = 1e-6


class Plan:
    """Gathers from the course folder the bundle that grades a submission anywhere."""

    def __init__(self, course: Course, assignment: str, blueprints: list[Blueprint], sandbox: bool) -> None:
        self.course = course
        self.assignment = assignment
        self.blueprints = blueprints
        self.preprocessors = CoursePreprocessors(course, assignment)
        execute = Execute(config=course.config)
        seed = course.settings.seed
        judged = exercises_of(blueprints)
        self.graders = load_graders(course.root, seed) if judged else Graders(course.root, seed, {}, [])
        for blueprint in blueprints:
            for original in blueprint.cells:
                self._check_points(original)
                self._check_variants(original, blueprint)

        kept = self.preprocessors.converter.exclude_overwriting.get(assignment, [])
        given = support_files(course, assignment)
        self.support = {name: path for name, path in given.items() if name not in kept}
        data = [path for path in allowed_paths(course) if course.root in path.parents]
        self.course_files = self._course_files(data)

        results = course.root / course.directory.autograded_directory
        kernels = {blueprint.name: _kernel_name(blueprint, execute) for blueprint in blueprints}
        authored = [authored_cells(course, assignment, blueprint.name) for blueprint in blueprints]
        code = [code_of(blueprint.cells) for blueprint in blueprints] + [code_of(cells) for cells in authored]
        self.bundle = Bundle(
            assignment=assignment,
            blueprints=blueprints,
            kernels=kernels,
            skip_tag=execute.skip_cells_with_tag,
            output_limits=self.preprocessors.output_limits,
            seed=seed,
            policy=replace(make_policy(course, execute.timeout, sandbox), results=str(results)),
            runner=course.settings.runner,
            kernel_arguments=list(execute.extra_arguments),
            preload=modules_to_preload(code, given),
            root=course.root,
            course_files=dict(self.course_files),
            data=[str(path.relative_to(course.root)) for path in data],
            support=dict(self.support),
            source_folder=os.path.relpath(course.source(assignment), course.root).replace("..", "_"),
            place=self._place("student"),
        )
        if any(authored):
            # A file that students are to replace with their own is the source's here.
            own: Files = {name: path for name, path in given.items() if name in kept}
            self.bundle.solution = Job("solution", self._place("solution"), own, self.solution_steps())

    def solution_steps(self) -> dict[str, list[Step]]:
        """The instructor's notebooks. Where source/ lacks one, it has no answers."""
        notebooks = {}
        for blueprint in self.blueprints:
            answers = solutions(authored_cells(self.course, self.assignment, blueprint.name))
            cells = []
            for cell in blueprint.cells:
                source = answers.get(cell.name, "") if cell.role == "answer" else cell.source
                cells.append({"cell_type": cell.cell_type, "source": source, "metadata": cell.metadata})
            notebooks[blueprint.name] = steps_of(blueprint, from_dict({"cells": cells}), self.bundle.skip_tag)
        return notebooks

    def work(self, student: str, submission: Submission, own_ids: list[str] | None = None) -> Work:
        files: Files = dict(submission.files)
        return Work(student, files, self._place(student), submission.skipped, submission.problem, own_ids)

    def _course_files(self, data: list[Path]) -> dict[str, Path]:
        """What grading reads from the course, apart from the assignment's own folder."""
        root = self.course.root
        paths = list(self.graders.files)
        if any(blueprint.solution for blueprint in self.blueprints):
            paths += _graders_folder(root)
        for top in data:
            paths += [path for path in (top, *top.rglob("*")) if path.is_file()]
        return {str(path.relative_to(root)): path for path in sorted(paths)}

    def _place(self, student: str) -> str:
        """Work runs where nbgrader would run it, so that a notebook's relative paths hold."""
        folder = Path(os.path.normpath(self.course.autograded(student, self.assignment)))
        top = self.course.root if self.course.root in folder.parents else folder.parents[1]
        return str(folder.relative_to(top))

    def _check_points(self, original: InstructorCell) -> None:
        if not original.exercise:
            return
        points = self.graders.find(original.exercise).points
        if abs(points - (original.points or 0)) > _POINTS_TOLERANCE:
            raise FairmarkError(
                f"The cell {original.name} is worth {original.points:g} points, but the grader of "
                f"{original.exercise} gives {points:g}. Make them agree, "
                f"then run `fairmark release {self.assignment} --force`."
            )

    def _check_variants(self, original: InstructorCell, blueprint: Blueprint) -> None:
        count = len(self.graders.variants_of(original.exercise)) if original.exercise else 1
        if blueprint.variant_count % count:
            raise FairmarkError(
                f"The grader of {original.exercise} has {count} variants, but {blueprint.name}.ipynb does "
                f"not call `variant(STUDENT, of={count})`. Make them agree."
            )


def _kernel_name(blueprint: Blueprint, execute: Execute) -> str:
    return execute.kernel_name or blueprint.kernelspec.get("name", "")


def _graders_folder(root: Path) -> list[Path]:
    """All that a judged cell may read by `grader_file`, or import."""
    paths = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return [path for path in paths if "__pycache__" not in path.parts]
