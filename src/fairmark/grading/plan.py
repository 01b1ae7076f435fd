"""An assignment of a course, made ready for grading."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from nbgrader.preprocessors import Execute

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.course.folder import Course
from fairmark.course.submission import Submission, support_files
from fairmark.grading.bundle import Bundle, exercises_of
from fairmark.grading.environment import allowed_paths, make_policy, modules_to_preload
from fairmark.grading.preprocessors import CoursePreprocessors
from fairmark.grading.submission import Work
from fairmark.judge.graders import PACKAGES, Graders, load_graders
from fairmark.notebook.blueprint import Blueprint


class Plan:
    """Gathers from the course folder the bundle that grades a submission anywhere."""

    def __init__(self, course: Course, assignment: str, blueprints: list[Blueprint], sandbox: bool) -> None:
        self.course, self.assignment, self.blueprints = course, assignment, blueprints
        self.preprocessors = CoursePreprocessors(course, assignment)
        execute = Execute(config=course.config)
        seed = course.settings.seed
        judged = exercises_of(blueprints)
        self.graders = load_graders(course.root, seed) if judged else Graders(course.root, seed, {}, [])
        self._check_points()
        kept = self.preprocessors.converter.exclude_overwriting.get(assignment, [])
        given = support_files(course, assignment)
        self.support = {name: path for name, path in given.items() if name not in kept}
        data = [path for path in allowed_paths(course) if course.root in path.parents]
        hidden = _graders_folder(course.root) if any(each.solution for each in blueprints) else []
        paths = [
            *hidden,
            *self.graders.files,
            *(p for top in data for p in (top, *top.rglob("*")) if p.is_file()),
        ]
        # What grading reads from the course, apart from the assignment's own folder.
        self.course_files = {str(path.relative_to(course.root)): path for path in sorted(paths)}
        results = course.root / course.directory.autograded_directory
        self.bundle = Bundle(
            assignment=assignment,
            blueprints=blueprints,
            kernels={b.name: execute.kernel_name or b.kernelspec.get("name", "") for b in blueprints},
            skip_tag=execute.skip_cells_with_tag,
            output_limits=self.preprocessors.output_limits,
            seed=seed,
            policy=replace(make_policy(course, execute.timeout, sandbox), results=str(results)),
            runner=course.settings.runner,
            kernel_arguments=list(execute.extra_arguments),
            preload=modules_to_preload(course, assignment, blueprints, given),
            root=course.root,
            course_files=dict(self.course_files),
            data=[str(path.relative_to(course.root)) for path in data],
            support=dict(self.support),
            source_folder=os.path.relpath(course.source(assignment), course.root).replace("..", "_"),
            place=self._place("student"),
        )

    def work(self, student: str, submission: Submission) -> Work:
        files: Files = dict(submission.files)
        return Work(student, files, self._place(student), submission.skipped, submission.problem)

    def _place(self, student: str) -> str:
        """Work runs where nbgrader would run it, so that a notebook's relative paths hold."""
        folder = Path(os.path.normpath(self.course.autograded(student, self.assignment)))
        top = self.course.root if self.course.root in folder.parents else folder.parents[1]
        return str(folder.relative_to(top))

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


def _graders_folder(root: Path) -> list[Path]:
    """All that a judged cell may read by `grader_file`, or import."""
    paths = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
