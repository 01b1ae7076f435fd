"""An assignment as it lies in release/. All that a student sees before the marks comes from this."""

from __future__ import annotations

import copy
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO

import nbformat

from fairmark.basics.errors import FairmarkError
from fairmark.build.compile import marked_cells
from fairmark.course.folder import Course
from fairmark.course.settings import Fairmark
from fairmark.grading.bundle import Bundle
from fairmark.grading.environment import code_of, modules_to_preload
from fairmark.grading.plan import Plan
from fairmark.grading.public import public_bundle, released_blueprint
from fairmark.lms.archive import list_folder
from fairmark.notebook.blueprint import Blueprint, instructor_cells, read_instructor_notebook
from fairmark.notebook.compiled import with_id
from fairmark.pack.colab import one_file_versions
from fairmark.pages.outline import Outline

_NETWORK = "the network"


class Release:
    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        self._folder = course.release(assignment)
        self._listing = _listing(self._folder)
        self.notebooks = {
            name.removesuffix(".ipynb"): read_instructor_notebook(self._folder / name)
            for name in self._listing
            if name.endswith(".ipynb") and "/" not in name and not name.startswith(".")
        }
        if not self.notebooks:
            raise FairmarkError(f"{assignment} has not been released. Run `fairmark release {assignment}`.")
        notebook_files = {f"{name}.ipynb" for name in self.notebooks}
        self._others = {name: self._folder / name for name in self._listing if name not in notebook_files}
        self._zip_of_others: IO[bytes] | None = None
        self._zipping = threading.Lock()

    @cached_property
    def file_names(self) -> set[str]:
        return {Path(name).name for name in self._listing}

    @cached_property
    def blueprints(self) -> list[Blueprint]:
        blueprints = []
        for name, notebook in self.notebooks.items():
            cells = instructor_cells(self.course.config, notebook.cells, marked_cells(notebook), [])
            kernelspec = dict(notebook.metadata.get("kernelspec", {}))
            blueprints.append(released_blueprint(Blueprint(name, cells, kernelspec)))
        return blueprints

    @cached_property
    def titles(self) -> dict[tuple[str, str], str]:
        """By notebook and grade id, the Markdown that says which exercise a cell belongs to."""
        titles = {}
        for blueprint in self.blueprints:
            for section in Outline(blueprint).sections:
                for cell in filter(None, (section.work, *section.graded)):
                    titles[blueprint.name, cell.name] = section.title
        return titles

    def is_current(self) -> bool:
        return self._listing == _listing(self._folder)

    def zipped(self, student: str) -> IO[bytes]:
        """A temporary file, with the student's id typed into each notebook that asks for it."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        with self._zipping:
            self._zip_of_others = self._zip_of_others or self._zip_others()
        with open(self._zip_of_others.name, "rb") as others:
            shutil.copyfileobj(others, file)
        with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
            for name in self.notebooks:
                content = (self._folder / f"{name}.ipynb").read_bytes()
                archive.writestr(f"{self.assignment}/{name}.ipynb", self.for_student(name, content, student))
        file.seek(0)
        return file

    def _zip_others(self) -> IO[bytes]:
        """Data is slow to compress, so that is done once."""
        file = tempfile.NamedTemporaryFile(prefix="fairmark-")  # noqa: SIM115
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, path in self._others.items():
                archive.write(path, f"{self.assignment}/{name}")
        file.flush()
        return file

    def for_student(self, name: str, notebook: bytes, student: str) -> bytes:
        variants = next(each.variants for each in self.blueprints if each.name == name)
        if not variants:
            return notebook
        filled = with_id(nbformat.v4.reads(notebook.decode("utf-8-sig")), variants, student)
        return f"{nbformat.v4.writes(filled)}\n".encode()

    @cached_property
    def one_file_versions(self) -> dict[str, bytes]:
        """By notebook. Empty if the assignment is not in Python, or has too much data for that."""
        if any(blueprint.language.lower() != "python" for blueprint in self.blueprints):
            return {}
        try:
            return one_file_versions(self.course, self.assignment, self.notebooks, dict(self._others))
        except FairmarkError:
            return {}

    def bundle(self, allowed: Collection[str]) -> Bundle:
        """For the public checks. `allowed` are those of the course's `allowances` that they get."""
        course = copy.copy(self.course)
        settings = course.settings
        course.settings = Fairmark(
            config=course.config,
            sandbox=True,
            allow_paths=[path for path in settings.allow_paths if _path(path) in allowed],
            allow_env=[name for name in settings.allow_env if _variable(name) in allowed],
            allow_network=settings.allow_network and _NETWORK in allowed,
        )
        plan = Plan(course, self.assignment, self.blueprints, sandbox=True)
        to_edit = plan.preprocessors.converter.exclude_overwriting.get(self.assignment, [])
        given = {name: path for name, path in self._others.items() if name not in to_edit}
        # What is loaded ahead can be seen, so it must not follow the solution's imports.
        preload = modules_to_preload([code_of(each.cells) for each in self.blueprints], given)
        return public_bundle(replace(plan.bundle, preload=preload), dict(given))


def allowances(course: Course) -> list[str]:
    """What the course lets a graded notebook reach besides its own folder, each in words."""
    settings = course.settings
    network = [_NETWORK] if settings.allow_network else []
    return [*map(_path, settings.allow_paths), *map(_variable, settings.allow_env), *network]


def _listing(folder: Path) -> dict[str, tuple[int, float]]:
    """Each file's size and date. No link is followed."""
    return {file.origin: (file.size, file.modified) for file in list_folder(folder).files}


def _path(path: str) -> str:
    return f"the path {path}"


def _variable(name: str) -> str:
    return f"the variable {name}"
