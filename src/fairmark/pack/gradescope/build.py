"""Writing the zip that an instructor uploads to Gradescope."""

from __future__ import annotations

import copy
import json
import pickle
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.basics.writing import replacing_file
from fairmark.build.audit import Audit
from fairmark.build.compile import compile_assignment
from fairmark.build.current_tests import current_blueprints
from fairmark.course.folder import Course
from fairmark.course.submission import support_files
from fairmark.gradebook import decisions
from fairmark.gradebook.dropped import dropped_cells
from fairmark.gradebook.tables import Gradebook
from fairmark.grading.bundle import Bundle
from fairmark.grading.plan import Plan
from fairmark.notebook.compiled import Compiled, answered, solutions
from fairmark.pack.gradescope import contents as layout
from fairmark.pack.gradescope.contents import Contents
from fairmark.pack.gradescope.packages import package_files
from fairmark.pack.gradescope.plugins import preprocessors_of
from fairmark.pack.gradescope.results import no_score
from fairmark.pack.preflight import require_apart, require_audit, require_python
from fairmark.runner.interpreter import find_interpreter

# Of the container's memory, what the judge and the libraries that a notebook starts with are left.
GRADERS_MB = 384
_CONTAINERS_MB = (768, 1536, 3072, 6144)  # the sizes that Gradescope offers
_SECONDS_SPARE = 30  # for Gradescope's own harness
_SCRIPTS = ("setup.sh", "run_autograder")


def pack_for_gradescope(
    course: Course,
    assignment: str,
    to: Path,
    *,
    audit: bool,
    memory_mb: int,
    minutes: int,
    say: Callable[[str], None],
) -> Contents:
    """`memory_mb` and `minutes` are what Gradescope is set to allow one submission."""
    require_apart(course, to)
    compiled = compile_assignment(course, assignment)
    require_python(compiled, "Gradescope")
    auditor = (
        _audited(course, assignment, compiled, memory_mb) if audit else Audit(course, assignment, compiled)
    )
    with course.locked(assignment, say), Gradebook(course) as gradebook:
        plan = Plan(course, assignment, current_blueprints(course, gradebook, assignment, say), sandbox=True)
        with gradebook.store.reading(decisions.SCHEMA) as store:
            decided = decisions.read_decisions(store, assignment)

    config, plugins = preprocessors_of(plan)
    config["CourseDirectory"] = {"ignore": list(course.directory.ignore)}
    config["Fairmark"] = {"submission_mb": course.settings.submission_mb}
    dropped = sorted(dropped_cells(course, assignment, plan.blueprints))
    contents = Contents(_portable(plan.bundle, memory_mb), config, dropped, decided)

    given = support_files(course, assignment)
    solution: Files = {name: path for name, path in given.items() if name not in plan.bundle.support}
    for each in compiled:
        notebook = answered(each.release, solutions(each.authored))
        solution[f"{each.blueprint.name}.ipynb"] = json.dumps(notebook).encode()
    folders = {
        layout.COURSE: plan.bundle.course_files,
        layout.SUPPORT: plan.bundle.support,
        layout.SELFCHECK: {name: content for name, content in auditor.files.items() if name not in given},
        layout.SOLUTION: solution,
        layout.PLUGINS: plugins,
    }
    files = {f"{top}/{name}": content for top, inside in folders.items() for name, content in inside.items()}
    local = {name.partition("/")[0].removesuffix(".py") for inside in folders.values() for name in inside}
    files |= package_files(course.root, _code(compiled, files, config), local)
    files |= {name: Path(__file__).with_name(name) for name in _SCRIPTS}
    files |= {
        layout.CONTENTS_FILE: pickle.dumps(contents),
        "no_score.json": json.dumps(no_score("The autograder broke down before it finished.")).encode(),
        "seconds": f"{60 * minutes - _SECONDS_SPARE}\n".encode(),
    }
    _write_zip(to, files)
    return contents


def _audited(course: Course, assignment: str, compiled: list[Compiled], memory_mb: int) -> Audit:
    """The solution is run in the memory that it will have there. If it fails, more is tried, to say why."""
    first_failure: FairmarkError | None = None
    for container_mb in (memory_mb, *(size for size in _CONTAINERS_MB if size > memory_mb)):
        there = copy.copy(course)
        there.settings = copy.copy(course.settings)
        there.settings.memory_mb = min(course.settings.memory_mb, container_mb - GRADERS_MB)
        try:
            auditor = Audit(there, assignment, compiled)
            require_audit(auditor)
        except FairmarkError as error:
            first_failure = first_failure or error
            if there.settings.memory_mb == course.settings.memory_mb or "memory" not in str(error).lower():
                raise
            continue
        if not first_failure:
            return auditor
        raise FairmarkError(
            f"Not packed. The solution needs more memory than the {memory_mb - GRADERS_MB} MiB that a "
            f"notebook has in {memory_mb} MB. It passes in {container_mb} MB: set that in Gradescope, and "
            f"add --memory {container_mb}."
        )
    raise FairmarkError(f"Not packed. The solution needs more memory than Gradescope has. {first_failure}")


def _portable(bundle: Bundle, memory_mb: int) -> Bundle:
    """The bundle without its files, and with nothing that names this machine."""
    environment = dict(bundle.policy.environment)
    for kernel in set(bundle.kernels.values()):
        spec = find_interpreter(kernel, bundle.runner).spec
        if Path(spec["argv"][0]).parent != Path(sys.executable).parent:
            raise FairmarkError(
                f"The kernel {kernel!r} is another Python than fairmark's, so its packages cannot be pinned. "
                "Install fairmark in that Python, and pack with it."
            )
        environment |= spec["env"]
    if outside := set(bundle.policy.readable) - {str(bundle.root / name) for name in bundle.data}:
        raise FairmarkError(
            f"c.Fairmark.allow_paths names {min(outside)}, which Gradescope will not have. "
            "Move it into the course folder."
        )
    policy = replace(bundle.policy, readable=[], secret=[], private=[], results="", environment=environment)
    return replace(
        bundle,
        root=Path(),
        course_files={},
        support={},
        solution=None,
        kernels=dict.fromkeys(bundle.kernels, "python3"),
        policy=replace(policy, memory_mb=min(policy.memory_mb, memory_mb - GRADERS_MB)),
    ).detached()


def _code(compiled: list[Compiled], files: Files, config: dict) -> Iterator[str]:
    """All the Python that may run there."""
    yield from (cell.source for each in compiled for cell in each.authored if cell.cell_type == "code")
    for name, content in files.items():
        if name.endswith(".py") and isinstance(content, Path):
            yield content.read_text(errors="replace")
    yield from (f"import {name}" for steps in config.get("Autograde", {}).values() for name in steps)


def _write_zip(to: Path, files: Files) -> None:
    with replacing_file(to) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            if isinstance(content, bytes):
                archive.writestr(entry, content)
            else:
                entry.file_size = content.stat().st_size  # so that a huge file gets the format that it needs
                with content.open("rb") as source, archive.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
