"""What a course's settings and source mean for the processes that run its notebooks."""

from __future__ import annotations

import os
from itertools import chain, takewhile
from pathlib import Path

from nbgrader.exchange.default import Exchange

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.course.source import authored_cells
from fairmark.judge.graders import PACKAGES
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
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


def allowed_paths(course: Course) -> list[Path]:
    paths = [Path(os.path.normpath(course.root / Path(p).expanduser())) for p in course.settings.allow_paths]
    for path in paths:
        if not path.exists():
            raise FairmarkError(f"c.Fairmark.allow_paths names {path}, which does not exist. Correct it.")
        if any(Path(secret) in (path, *path.parents) for secret in _secrets(course)) or path == course.root:
            raise FairmarkError(
                f"c.Fairmark.allow_paths names {path}, which holds solutions or students' work. "
                "Move the data to a folder of its own."
            )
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
    seconds = timeout if timeout and timeout > 0 else _NO_TIMEOUT
    return Policy(
        sandbox=sandbox and settings.sandbox,
        network=settings.allow_network,
        environment={name: os.environ[name] for name in settings.allow_env if name in os.environ},
        readable=list(map(str, allowed_paths(course))),
        secret=_secrets(course),
        private=[str(course.root)],
        cell_seconds=seconds,
        notebook_seconds=settings.notebook_timeout or max(10 * seconds, 60),
        memory_mb=settings.memory_mb,
        max_processes=settings.max_processes,
        file_size_mb=settings.file_size_mb,
        disk_mb=settings.disk_mb,
        output_mb=settings.output_mb,
    )


def modules_to_preload(
    course: Course, assignment: str, blueprints: list[Blueprint], support: dict[str, Path]
) -> list[str]:
    """The libraries that the instructor's own code imports, as far as loading them early changes nothing."""
    helpers = [path.read_text(errors="replace") for name, path in support.items() if name.endswith(".py")]
    if cold_start.SETTINGS_FILE in support or any(map(cold_start.sets_variable, helpers)):
        return []
    notebooks = [
        [original.source for original in b.cells if original.cell_type == "code"] for b in blueprints
    ]
    for blueprint in blueprints:
        authored = authored_cells(course, assignment, blueprint.name)
        notebooks.append([cell.source for cell in authored if cell.cell_type == "code"])
    sources = [*chain(*notebooks), *helpers]
    if setting := [cells for cells in notebooks if any(map(cold_start.sets_variable, cells))]:
        # Only what each of these notebooks imports before it sets a variable.
        early = [set(takewhile(lambda cell: not cold_start.sets_variable(cell), cells)) for cells in setting]
        sources = [source for source in sources if all(source in cells for cells in early)]
    local = {name.partition("/")[0].removesuffix(".py") for name in support}
    skipped = {*_NOT_PRELOADED, *local, *PACKAGES, "fairmark", "selfcheck"}
    modules = dict.fromkeys(module for source in sources for module in code_text.imports(source))
    if "numpy" in modules:
        used = (part for part in _LAZY_PARTS_OF_NUMPY if any(f".{part}" in source for source in sources))
        modules |= dict.fromkeys(f"numpy.{part}" for part in used)
    return [module for module in modules if module.partition(":")[0].partition(".")[0] not in skipped]


def opening_cells(blueprint: Blueprint, skip_tag: str) -> list[str]:
    """The code that every student is given before the first answer or test. It holds nothing hidden."""
    sources = []
    for cell in blueprint.cells:
        if cell.cell_type == "code" and cell.source.strip() and skip_tag not in cell.metadata.get("tags", []):
            is_exercise = cell.role == "test" or (
                cell.role == "answer" and not only_sets_constants(cell.source)
            )
            if is_exercise or cell.source.strip() != cell.public.strip():
                break
            sources.append(cell.source)
    while sources and only_sets_constants(sources[-1]):  # nothing is gained, and students change these
        sources.pop()
    return sources
