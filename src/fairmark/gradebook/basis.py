"""What a mark was made from, apart from the student's work: a short digest of each part.

The parts are named one by one here, so that a new setting never makes old marks stale by accident. They are
read from files and settings alone: telling whether a mark is current runs none of the course's graders.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.course.submission import support_files
from fairmark.gradebook.grader_files import files_in, grader_files, without_litter
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id, solution_cells

Parts = dict[str, str]  # from a key of PARTS to its digest

PARTS = {
    "tests": "the tests",
    "solution": "the solution",
    "graders": "graders/",
    "reference": "reference/",
    "support": "the support files",
    "data": "the data in allow_paths",
    "settings": "the settings",
    # Only `grade` knows these two. They make a submission run again, but hold no mark back.
    "packages": "the installed packages",
    "run": "the notebook's text, other graders or the way that it is run",
}
# What judged tests take the right answers from. An edit to these counts only once the solution passes it.
KEY_PARTS = ("graders", "reference")
_SETTINGS = (
    *("seed", "allow_paths", "allow_env", "allow_network", "notebook_timeout", "memory_mb"),
    *("max_processes", "file_size_mb", "disk_mb", "output_mb"),
)
_DIGEST_LENGTH = 10


@dataclass
class Basis:
    """The course as it is now."""

    parts: Parts
    source: (
        str  # of the tests in source/, which may be ahead of the gradebook's. Empty if there is no source.
    )

    @property
    def key(self) -> Parts:
        return {name: digest for name, digest in self.parts.items() if name in KEY_PARTS}


def read_basis(course: Course, assignment: str, blueprints: list[Blueprint], digests: Digests) -> Basis:
    """A part that the assignment does not use is left out. Moving the course changes no digest."""

    def digest(files: Iterable[tuple[str, Path]] = (), more: object = None) -> str:
        return digests.of_all(files, more)[:_DIGEST_LENGTH]

    execute = Execute(config=course.config)
    options = [
        execute.timeout,
        execute.kernel_name,
        list(execute.extra_arguments),
        execute.skip_cells_with_tag,
    ]
    parts = {
        "tests": digest(more=[[each.name, each.kernelspec.get("name"), _tests(each)] for each in blueprints]),
        "settings": digest(more=[options, [getattr(course.settings, name) for name in _SETTINGS]]),
    }
    if data := [file for name in course.settings.allow_paths for file in files_in(course, name)]:
        parts["data"] = digest(data)
    authored = {each.name: authored_cells(course, assignment, each.name) for each in blueprints}
    if not any(authored.values()):  # a marker's copy of the course may lack source/ and graders/
        return Basis(parts, "")
    parts["support"] = digest(without_litter(support_files(course, assignment)))
    if solution := [cell.source for each in blueprints for cell in each.solution]:
        parts["solution"] = digest(more=solution)
    if judged := [cell for each in blueprints for cell in each.cells if uses_graders(cell)]:
        parts |= {folder: digest(files) for folder, files in grader_files(course, judged).items()}
    tests = [test for cells in authored.values() for cell in cells if (test := _authored_test(cell))]
    tests += [[cell.source] for cells in authored.values() for cell in solution_cells(course.config, cells)]
    return Basis(parts, digest(more=tests))


def uses_graders(cell: InstructorCell) -> bool:
    """Whether it is a test that the judge runs, and so may read graders/ and reference/."""
    return bool(cell.exercise) or cell.judged


def as_text(parts: Parts) -> str:
    """The first field of result.json's fingerprint."""
    return ",".join(f"{name}={digest}" for name, digest in sorted(parts.items()))


def from_text(text: str) -> Parts:
    """Empty for a mark whose parts are not known: stock nbgrader's, or an earlier fairmark's."""
    return dict(part.split("=", 1) for part in text.split(",") if "=" in part)


def changed_parts(then: Parts, now: Parts) -> list[str]:
    return [name for name in PARTS if name in then and name in now and then[name] != now[name]]


def in_words(names: Iterable[str]) -> str:
    *first, last = [PARTS[name] for name in names]
    return f"{', '.join(first)} and {last}" if first else last


def _tests(blueprint: Blueprint) -> list[object]:
    """Prose is left out, so that correcting a question's wording holds no mark back."""
    return [
        [
            cell.role,
            cell.name,
            cell.points,
            cell.cell_type == "code" and [cell.source, cell.metadata.get("tags")],
        ]
        for cell in blueprint.cells
        if cell.name and (cell.cell_type == "code" or cell.points is not None)
    ]


def _authored_test(cell: NotebookNode) -> list[object]:
    """What of a cell in source/ can change a score. Empty if nothing can."""
    marking = cell.metadata.get("nbgrader", {})
    fixed = (marking.get("grade") or marking.get("locked")) and not marking.get("solution")
    code = cell.source if fixed and cell.cell_type == "code" else ""
    scored = marking.get("grade") or marking.get("task")
    return [grade_id(cell), marking.get("points"), code] if code or scored else []
