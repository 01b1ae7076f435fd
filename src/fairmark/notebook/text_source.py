"""Notebooks that are kept as text, in one of jupytext's formats."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from nbformat import NotebookNode, from_dict

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode
from fairmark.notebook.places import FIRST_LINE

ENDINGS = (".py", ".md", ".markdown", ".myst", ".mystnb", ".mnb", ".rmd", ".r", ".jl")

_HEADER = re.compile(
    r"\A(?:#.*\n)*?\s*(?:# )?---\s*\n(?:.*\n){0,200}?(?:# )?(?:jupyter|jupytext|kernelspec):"
)
_SCRIPT_CELL = re.compile(r"^# ?%%(?:\s|$)", re.MULTILINE)
_FENCED_CELL = re.compile(r"^```(?:python|\{code-cell\}|\{python)", re.MULTILINE)
_EXERCISE = re.compile(
    r"^[ \t#<!=-]*BEGIN (?:SOLUTION|HIDDEN TESTS)|^(?:# )?%%judge|### ?BLANK(?: --.*| *)$|\bnbgrader\"?[=:]",
    re.MULTILINE,
)
_PYTHON = {"name": "python3", "language": "python", "display_name": "Python 3"}


def is_text_notebook(path: Path) -> bool:
    """A script with cells may be a module that students need, so it must have an exercise or a twin."""
    if path.suffix.lower() not in ENDINGS:
        return False
    text = _text(path)
    is_script = path.suffix.lower() in (".py", ".r", ".jl")
    if _HEADER.match(text):
        return not is_script or path.with_suffix(".ipynb").exists() or bool(_EXERCISE.search(text))
    cells = _SCRIPT_CELL if is_script else _FENCED_CELL
    return bool(cells.search(text) and _EXERCISE.search(text))


def read_text_notebook(path: Path) -> NotebookNode:
    import jupytext  # slow, and most courses have no use for it

    text = _text(path)
    ending = path.suffix.lower().replace(".rmd", ".Rmd")
    try:
        notebook = jupytext.reads(text, fmt={"extension": ending})
    except Exception as error:  # jupytext lets the errors of YAML, JSON and nbformat through
        cause = " ".join(str(error).split())[:300]
        raise FairmarkError(f"jupytext cannot read {path} ({cause}). Correct it and run again.") from error
    notebook.metadata.setdefault("kernelspec", from_dict(_PYTHON))
    _number_cells(notebook.cells)
    _note_lines(notebook.cells, text.split("\n"))
    return notebook


def _text(path: Path) -> str:
    return decode(path.read_bytes())[0].replace("\r\n", "\n").replace("\r", "\n")


def _number_cells(cells: list[NotebookNode]) -> None:
    """Text has no cell ids. Exercises are counted apart, so that more prose does not change theirs."""
    counts: Counter[str] = Counter()
    for cell in cells:
        kind = f"{cell.cell_type}-marked" if _EXERCISE.search(cell.source) else cell.cell_type
        counts[kind] += 1
        cell.id = f"{kind}-{counts[kind]}"


def _note_lines(cells: list[NotebookNode], lines: list[str]) -> None:
    """A cell's lines are in the file in order, though perhaps as comments."""
    bare = [_bare(line) for line in lines]
    position = 0
    for cell in cells:
        own = [_bare(line) for line in cell.source.split("\n")]
        for start in range(position, len(bare)):
            if bare[start] == own[0] and bare[start : start + len(own)] == own:
                cell.metadata[FIRST_LINE] = start + 1
                position = start + len(own)
                break


def _bare(line: str) -> str:
    return line.lstrip("# \t").rstrip()
