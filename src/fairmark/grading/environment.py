"""What a course's settings and source mean for the processes that run its notebooks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.exchange.default import Exchange

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.judge.graders import PACKAGES
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.variants import calls_variant
from fairmark.runner import cold_start
from fairmark.runner.opening import only_sets_constants
from fairmark.runner.policy import Policy

# They start threads or claim devices when imported, which a fork does not survive.
_NOT_PRELOADED = {
    "tensorflow",
    "keras",
    "jax",
    "flax",
    "grpc",
    "polars",
    "duckdb",
    "pyspark",
    "ray",
    "mpi4py",
}
_LAZY_PARTS_OF_NUMPY = ("random", "fft", "polynomial", "testing")  # it loads these only on first use
_NO_TIMEOUT = 3600
# A notebook's time, unless the course sets it: that of so many cells, and no less than so many seconds.
_CELLS_A_NOTEBOOK = 10
_LEAST_NOTEBOOK_SECONDS = 60


def allowed_paths(course: Course) -> list[Path]:
    paths = []
    for name in course.settings.allow_paths:
        path = Path(os.path.normpath(course.root / Path(name).expanduser()))
        if not path.exists():
            raise FairmarkError(f"c.Fairmark.allow_paths names {path}, which does not exist. Correct it.")
        is_secret = any(Path(secret) in (path, *path.parents) for secret in _secrets(course))
        if is_secret or path == course.root:
            raise FairmarkError(
                f"c.Fairmark.allow_paths names {path}, which holds solutions or students' work. "
                "Move the data to a folder of its own."
            )
        paths.append(path)
    return paths


def _secrets(course: Course) -> list[str]:
    directory = course.directory
    steps = ("source", "source_with_tests", "solution", "submitted", "autograded", "feedback")
    names = [*(getattr(directory, f"{step}_directory") for step in steps), *PACKAGES, CONFIG_FILE]
    names += ["submitted_earlier", "submitted_unmatched", "reports"]
    names += [".fairmark", ".git", directory.db_url.removeprefix("sqlite:///")]
    names.append(course.config.Exchange.get("root") or Exchange.root.default())
    return [str(course.root / name) for name in names]


def make_policy(course: Course, timeout: float | None, sandbox: bool) -> Policy:
    settings = course.settings
    seconds: float = _NO_TIMEOUT
    if timeout and timeout > 0:
        seconds = timeout
    notebook_seconds = settings.notebook_timeout or max(_CELLS_A_NOTEBOOK * seconds, _LEAST_NOTEBOOK_SECONDS)
    environment = {name: os.environ[name] for name in settings.allow_env if name in os.environ}
    return Policy(
        sandbox=sandbox and settings.sandbox,
        network=settings.allow_network,
        environment=environment,
        readable=list(map(str, allowed_paths(course))),
        secret=_secrets(course),
        private=[str(course.root)],
        cell_seconds=seconds,
        notebook_seconds=notebook_seconds,
        memory_mb=settings.memory_mb,
        max_processes=settings.max_processes,
        file_size_mb=settings.file_size_mb,
        disk_mb=settings.disk_mb,
        output_mb=settings.output_mb,
    )


def modules_to_preload(notebooks: list[list[str]], support: dict[str, Path]) -> list[str]:
    """The libraries that these code cells and files import, as far as loading them early changes nothing."""
    helpers = [path.read_text(errors="replace") for name, path in support.items() if name.endswith(".py")]
    if cold_start.SETTINGS_FILE in support or any(map(cold_start.sets_variable, helpers)):
        return []
    sources = [*chain(*notebooks), *helpers]
    for cells in notebooks:
        for position, cell in enumerate(cells):
            if cold_start.sets_variable(cell):
                # Only what this notebook imports before it sets a variable.
                early = set(cells[:position])
                sources = [source for source in sources if source in early]
                break
    local = {name.partition("/")[0].removesuffix(".py") for name in support}
    skipped = {*_NOT_PRELOADED, *local, *PACKAGES, "fairmark", "selfcheck"}
    return [module for module in _imported_by(sources) if _package_of(module) not in skipped]


def code_of(cells: Sequence[InstructorCell | NotebookNode]) -> list[str]:
    return [cell.source for cell in cells if cell.cell_type == "code"]


def _imported_by(sources: list[str]) -> list[str]:
    modules = [module for source in sources for module in code_text.imports(source)]
    if any("%matplotlib" in source for source in sources):  # which imports it
        modules.append("matplotlib.pyplot")
    if "numpy" in modules:
        for part in _LAZY_PARTS_OF_NUMPY:
            if any(f".{part}" in source for source in sources):
                modules.append(f"numpy.{part}")
    return list(dict.fromkeys(modules))


def _package_of(module: str) -> str:
    """`a`, for `a.b` or `a.b:name`."""
    return module.partition(":")[0].partition(".")[0]


def opening_cells(blueprint: Blueprint, skip_tag: str) -> list[str]:
    """The code that every student is given before the first answer or test. It holds nothing hidden."""
    sources = []
    for cell in blueprint.cells:
        if cell.cell_type != "code" or not cell.source.strip() or skip_tag in cell.metadata.get("tags", []):
            continue
        if _is_exercise(cell) or calls_variant(cell.source) or cell.source.strip() != cell.public.strip():
            break
        sources.append(cell.source)
    while sources and only_sets_constants(sources[-1]):  # nothing is gained, and students change these
        sources.pop()
    return sources


def _is_exercise(cell: InstructorCell) -> bool:
    if cell.role == "answer":
        return not only_sets_constants(cell.source)
    return cell.role == "test"
