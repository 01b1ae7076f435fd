"""What must hold before anything is packed."""

from __future__ import annotations

from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.build.audit import Audit
from fairmark.course.folder import Course
from fairmark.notebook.compiled import Compiled


def require_python(compiled: list[Compiled], platform: str) -> None:
    for blueprint in (each.blueprint for each in compiled):
        if blueprint.language.lower() != "python":
            raise FairmarkError(
                f"{blueprint.name}.ipynb is in {blueprint.language}, and only Python can be packed for "
                f"{platform}. Use `fairmark release` and `fairmark grade`."
            )


def require_audit(auditor: Audit) -> None:
    """The audit that a release must pass."""
    for _, finding in auditor.quick():
        if finding.problems:
            problems = " ".join(finding.problems[:3])
            raise FairmarkError(f"Not packed. {problems} Correct that; `fairmark audit` says more.")


def require_apart(course: Course, path: Path) -> None:
    """Inside these folders it would overwrite someone's notebook, or be released with the assignment."""
    for assignment in course.assignments():
        folders = [course.source(assignment), course.release(assignment)]
        folders += [course.submitted(student, assignment) for student in course.submitters(assignment)]
        for folder in folders:
            if path.resolve().is_relative_to(folder.resolve()):
                raise FairmarkError(
                    f"{path} is inside {folder}, which holds the course's own files. Give --to another place."
                )
    if path.is_dir():
        raise FairmarkError(f"{path} is a folder. Give --to the name of a file.")
