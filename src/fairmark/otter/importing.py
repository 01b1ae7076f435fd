"""`fairmark import`: the notebook and its files, written into source/."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_folder
from fairmark.course.folder import Course
from fairmark.notebook.blueprint import read_instructor_notebook
from fairmark.otter.convert import Conversion, Report
from fairmark.otter.master import Master, read_master, section

_USED = ("config_file", "files", "autograder_files", "seed", "generate", "tests")
_NEEDS_A_DECISION = {
    "requirements": "Install what `requirements` names, where you release and where you grade.",
    "environment": "Install what `environment` names, where you release and where you grade.",
    "student_files": "Students hand in the `student_files` beside their notebook.",
    "plugins": "Otter's plugins are not run. If one changed marks, as for lateness, set that up again.",
}
_CHANGES_MARKS = ("points", "points_possible", "score_threshold", "threshold")


def import_master(course: Course, path: Path, assignment: str) -> Report:
    """Nothing is written unless all of it can be."""
    if Path(assignment).name != assignment or assignment.startswith(".") or not assignment.strip():
        raise FairmarkError(f"{assignment!r} cannot name a folder. Give --as a plain name, such as hw1.")
    notebook = read_instructor_notebook(path)
    language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise FairmarkError(f"{path} is in {language}. Only Python notebooks can be imported.")
    master = read_master(notebook, path)
    report = _report_on_settings(master)
    given = _files(path, master.settings.get("files"))
    secret = _files(path, master.settings.get("autograder_files"))
    secret = {name: file for name, file in secret.items() if name not in given}
    held_out = {name: f"{assignment}/{name}" for name in secret}
    if secret:
        report.to_decide.append(
            f"{', '.join(secret)} went to graders/{assignment}/. Only a hidden test can read what is there, "
            "by `grader_file`."
        )
    source = _notebook(Conversion(master, held_out, report).cells())

    folder, graders = course.source(assignment), course.root / "graders" / assignment
    with course.locked(assignment):
        for target in (folder, graders) if secret else (folder,):
            if target.exists() and any(target.iterdir()):
                raise FairmarkError(f"{target} exists, and is never overwritten. Give --as another name.")
        with replacing_folder(folder) as new:
            _copy(given, new)
            (new / f"{path.stem}.ipynb").write_text(nbformat.v4.writes(source) + "\n", encoding="utf-8")
            _copy(secret, graders)
    return report


def _report_on_settings(master: Master) -> Report:
    settings, report = master.settings, Report()
    if settings.get("export_cell", True) is not False:
        report.dropped.append("the export cell, as students hand in the notebook itself")
    if master.ignored:
        report.dropped.append(f"the cells marked `# IGNORE` ({master.ignored})")
    report.to_decide += [
        f"Two questions had one name, so the later is now {name}." for name in master.renamed
    ]
    generate = section(settings, "generate")
    unused = [name for name in settings if name not in (*_USED, *_NEEDS_A_DECISION, "export_cell")]
    unused += [f"generate.{name}" for name in generate if name not in ("seed", *_CHANGES_MARKS)]
    if unused:
        report.dropped.append(f"the settings {', '.join(map(str, unused))}")
    report.to_decide += [advice for name, advice in _NEEDS_A_DECISION.items() if settings.get(name)]
    report.to_decide += [
        f"`generate.{name}` changed Otter's total. Here the total is the sum of the points."
        for name in _CHANGES_MARKS
        if generate.get(name) is not None
    ]
    return report


def _files(master: Path, listed: Any) -> dict[str, Path]:
    """By the name that the notebook has for each."""
    files = {}
    for name in listed if isinstance(listed, list) else filter(None, [listed]):
        path = master.parent / str(name)
        if Path(str(name)).is_absolute() or ".." in Path(str(name)).parts:
            raise FairmarkError(f"{master.name} lists {name}, which is outside its folder. Move it there.")
        if not path.exists():
            raise FairmarkError(f"{master.name} lists {name}, which is not beside it. Put it there.")
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and not file.samefile(master):
                files[file.relative_to(master.parent).as_posix()] = file
    return files


def _copy(files: dict[str, Path], folder: Path) -> None:
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)


def _notebook(cells: list[NotebookNode]) -> NotebookNode:
    """Cells keep their ids, by which work in Otter's release is recognised."""
    seen = set()
    for number, cell in enumerate(cells):
        if cell.get("id") in seen or not cell.get("id"):
            cell.id = f"imported-{number}"
        seen.add(cell.id)
        cell.metadata.pop("nbgrader", None)
    # The master's kernel is named after an environment of its author's.
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return nbformat.from_dict(
        {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    )
