"""Why a lost mark may not be the student's own fault. Such a mark is held, and is not given as 0."""

from __future__ import annotations

import re
from pathlib import Path

from nbformat import NotebookNode

from fairmark.basics.files import Files
from fairmark.basics.text import decode, first_few
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE
from fairmark.grading import inert_selfcheck
from fairmark.judge.graders import PACKAGES
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.runner.policy import MIB
from fairmark.runner.session import CellRun

_CODE = (".py", ".txt", ".md")
_MOST_READ = 50
_IMPORT_FAILED = re.compile(r"\b(?:ModuleNotFoundError|ImportError)\b")
_NO_SUCH_CODE = re.compile(r"(?:No such file or directory: |File `)'([^']+\.(?:py|ipynb))'")  # open, and %run
_QUOTED = re.compile(r"'([^']+)'")
_MODULE = re.compile(r"""(?:No module named|optional dependency|' from|Import) ['"`]([\w.]+)""")


def failed_import(said: str, notebook: NotebookNode | None = None) -> str | None:
    """From how a cell failed, a sentence on the import that this machine could not make, if there was one.

    With `notebook`, the cell is a test. Its error may quote hidden values, so only the notebook's own words
    are repeated.
    """
    if missing := _NO_SUCH_CODE.search(said):
        return _not_handed_in(_if_written(missing[1], notebook) or "a file of code")
    if not _IMPORT_FAILED.search(said):
        return None
    found = _MODULE.search(said)
    module = found[1] if found else ""
    if module.partition(".")[0] in PACKAGES:
        return None  # the instructor's own, which no student may import
    what = _if_written(module, notebook) or "a package"
    return f"Its import of {what} failed on the grading machine, which may lack it or have another version."


def stopped_early(run: CellRun, blueprint: Blueprint) -> str | None:
    """For a cell that is not a test. A file that it could not find, the student may have had at home."""
    if run.raised != "FileNotFoundError":
        return failed_import(how_it_failed(run))
    name = _QUOTED.search(run.text)
    if not name:
        return _not_handed_in("a file")
    sources = [cell.source for cell in blueprint.cells] + [cell.source for cell in blueprint.solution]
    if any(name[1] in source for source in sources):
        return None  # the instructor's notebook uses that very path, so nobody had to hand it in
    return _not_handed_in(f"`{name[1]}`")


def _not_handed_in(what: str) -> str:
    return f"It needs {what}, which was not handed in."


def _if_written(name: str, notebook: NotebookNode | None) -> str:
    if notebook and not any(name in cell.source for cell in notebook.cells if not _is_test(cell)):
        return ""
    return name and f"`{name}`"


def may_be_an_answer(name: str) -> bool:
    """For a file beside the notebook. A proof can come as a photograph, a slide or anything but code."""
    return not name.lower().endswith((".ipynb", ".py"))


def how_it_failed(run: CellRun) -> str:
    return f"{run.raised}: {run.text}"


class OtherFiles:
    """What a student handed in beside the notebooks, and was not given."""

    def __init__(self, files: Files, given: Files) -> None:
        not_theirs = {TIMESTAMP_FILE, SECRET_FILE, *inert_selfcheck.FILES}
        given_names = {Path(name).name for name in given} | not_theirs
        self._files = {name: file for name, file in files.items() if Path(name).name not in given_names}

    def could_answer(self, answer: InstructorCell) -> str:
        """For an answer cell that is untouched: a sentence on the files that may hold the answer."""
        names: list[str] = []
        if answer.points is not None:  # a person marks it, so it may be on paper
            names += filter(may_be_an_answer, self._files)
        if answer.cell_type == "code":
            code = [name for name in self._files if name.lower().endswith(_CODE)]
            names += [name for name in code[:_MOST_READ] if self._has_code_for(name, answer)]
        if not names:
            return ""
        return f"An answer cell is untouched, and the answer may be in {first_few(sorted(set(names)), 3)}."

    def _has_code_for(self, name: str, answer: InstructorCell) -> bool:
        content = self._files[name]
        if isinstance(content, Path):
            with content.open("rb") as file:
                content = file.read(MIB)
        text = decode(content)[0]
        if "".join(answer.public.split()) in "".join(text.split()):
            return False  # an export of the notebook, with the same blank in it
        if not answer.answer_names:
            return name.lower().endswith(".py")
        names = "|".join(map(re.escape, answer.answer_names))
        return bool(re.search(rf"\b(?:def|class) +(?:{names})\b|\b(?:{names}) *=", text))


def _is_test(cell: NotebookNode) -> bool:
    marking = cell.metadata.get("nbgrader", {})
    return bool(marking.get("grade") and not marking.get("solution"))
