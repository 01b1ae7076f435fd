"""A course's own additions to `nbgrader autograde`: preprocessors and hooks, each in its place."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Iterable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors as stock
from nbgrader.converters import Autograde
from traitlets.config import Configurable

from fairmark.basics.errors import FairmarkError, NotScored
from fairmark.course.folder import QUIET, Course
from fairmark.course.nbgrader_steps import nbgrader_resources, preprocessor_classes

# Their work is done by the restore step, the runner, the gradebook's writer and the late policy.
_REPLACED = (
    stock.ClearOutput,
    stock.DeduplicateIds,
    stock.OverwriteKernelspec,
    stock.OverwriteCells,
    stock.CheckCellMetadata,
    stock.AssignLatePenalties,
)
BEFORE_RUN, AFTER_RUN, AFTER_SAVE = range(3)
_PLAIN_TYPES = (str, int, float, list, dict)


class CoursePreprocessors:
    def __init__(self, course: Course, assignment: str) -> None:
        self._course = course
        self._assignment = assignment
        self.converter = Autograde(coursedir=course.directory, config=course.config, log=QUIET)
        self._stages = self._configured_stages()
        self._described = [step for stage in self._stages for step in stage]
        # nbgrader's own LimitOutput needs nothing of the course, so where it comes first a worker applies it.
        self.output_limits: dict[str, int] | None = None
        after_run = self._stages[AFTER_RUN]
        if after_run and type(after_run[0]) is stock.LimitOutput:
            limiter = after_run.pop(0)
            self.output_limits = {"max_lines": limiter.max_lines, "max_traceback": limiter.max_traceback}

    def _configured_stages(self) -> list[list[Any]]:
        """The enabled steps of each stage. nbgrader's Execute and SaveAutoGrades mark where a stage ends."""
        stages: list[list[Any]] = [[], [], []]
        configured = [*self.converter.sanitize_preprocessors, *self.converter.autograde_preprocessors]
        stage = BEFORE_RUN
        for step in preprocessor_classes(configured):
            if step is stock.Execute:
                stage = AFTER_RUN
            elif step is stock.SaveAutoGrades:
                stage = AFTER_SAVE
            elif isinstance(step, type) and issubclass(step, stock.Execute):
                raise FairmarkError(
                    f"{step.__name__} would run students' code outside the sandbox. Put nbgrader's own "
                    "Execute in c.Autograde.autograde_preprocessors, with your other steps around it."
                )
            elif step not in _REPLACED:
                made = step(parent=self.converter) if isinstance(step, type) else step
                if getattr(made, "enabled", True):
                    stages[stage].append(made)
        return stages

    @property
    def around_the_run(self) -> Callable[[int, NotebookNode, str, str], NotebookNode] | None:
        """`apply`, or None if there is nothing to apply just before or after a notebook runs."""
        if self.has(BEFORE_RUN) or self.has(AFTER_RUN):
            return self.apply
        return None

    def has(self, stage: int) -> bool:
        return bool(self._stages[stage])

    def apply(self, stage: int, notebook: NotebookNode, student: str, name: str) -> NotebookNode:
        path = self._course.autograded(student, self._assignment) / f"{name}.ipynb"
        resources = nbgrader_resources(self._course, self._assignment, student, path)
        for step in self._stages[stage]:
            try:
                with chdir(self._course.root):
                    notebook, resources = step(notebook, resources)
            except Exception as error:
                label = getattr(step, "__name__", type(step).__name__)
                raise NotScored(f"The course's preprocessor {label} failed.") from error
        return notebook

    def describe(self) -> list[Any]:
        """The preprocessors' settings and code, which scores depend on."""
        described = []
        for step in self._described:
            settings = step.trait_values(config=True) if isinstance(step, Configurable) else {}
            plain = {name: value for name, value in settings.items() if isinstance(value, _PLAIN_TYPES)}
            owner = step if inspect.isfunction(step) else type(step)
            source = ""
            with suppress(OSError, TypeError):
                source = Path(inspect.getfile(owner)).read_text(errors="replace")
            described.append([owner.__qualname__, sorted(plain.items()), source])
        return described


def call_hook(course: Course, hook: Any, assignment: str, student: str, notebooks: Iterable[Path]) -> None:
    if hook:
        try:
            with chdir(course.root):
                hook(assignment=assignment, student=student, notebooks=sorted(map(str, notebooks)))
        except Exception:  # nbgrader carries on after a hook's error too
            logging.getLogger(__name__).warning("A convert hook failed for %s", student, exc_info=True)
