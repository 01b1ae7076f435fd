"""Reading a master notebook into its settings, its questions and the cells between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_raw_cell

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode
from fairmark.notebook.otter_markers import BLOCK, FENCE, as_id

_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_IGNORED_LINES = re.compile(
    r"^[ \t]*(?i:#\s*BEGIN\s*IGNORE)(?s:.*?)(?:# END IGNORE[ \t]*$\n?|\Z)|^.*# IGNORE[ \t]*$\n?", re.MULTILINE
)


@dataclass
class Question:
    settings: dict[str, Any]
    # Each with the block that it is in: question, prompt, solution or tests.
    cells: list[tuple[str, NotebookNode]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.settings["name"])

    def cells_in(self, block: str, cell_type: str) -> list[NotebookNode]:
        return [cell for where, cell in self.cells if where == block and cell.cell_type == cell_type]


@dataclass
class Master:
    settings: dict[str, Any] = field(default_factory=dict)
    parts: list[NotebookNode | Question] = field(default_factory=list)
    ignored: int = 0  # cells
    renamed: list[str] = field(default_factory=list)  # questions whose name was taken

    @property
    def questions(self) -> list[Question]:
        return [part for part in self.parts if isinstance(part, Question)]


def read_master(notebook: NotebookNode, path: Path) -> Master:
    master = Master()
    open_blocks: list[str] = []
    for number, cell in _unfenced(notebook.cells):
        where = f"{path.name}, cell number {number}"
        marker = BLOCK.match(cell.source) if cell.cell_type == "raw" else None
        if _IGNORED_CELL.match(cell.source):
            master.ignored += 1
        elif not marker:
            cell.source = _IGNORED_LINES.sub("", cell.source).rstrip("\n")
            if open_blocks:
                master.questions[-1].cells.append((open_blocks[-1], cell))
            else:
                master.parts.append(cell)
        elif not marker["block"]:
            settings = read_settings(cell.source, where)
            if file := settings.get("config_file"):
                text = decode((path.parent / str(file)).read_bytes())[0]
                master.settings |= read_settings(text, str(file))
            master.settings |= settings
        else:
            block = marker["block"].lower()
            _follow(open_blocks, block, begins=marker["verb"].lower() == "begin", where=where)
            if open_blocks == [block]:
                master.parts.append(_question(master, cell.source, where))
    if open_blocks:
        raise FairmarkError(
            f"{path.name} ends inside a block. Add a raw cell `# END {open_blocks[-1].upper()}`."
        )
    if not master.questions:
        raise FairmarkError(
            f"{path.name} has no raw cell `# BEGIN QUESTION`. Give the master notebook that you gave to "
            "`otter assign`, in the format of Otter 4 or later."
        )
    return master


def section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    """A group of settings, which may also be just `true`."""
    group = settings.get(name)
    return group if isinstance(group, dict) else {}


def read_settings(text: str, where: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())[:200]
        raise FairmarkError(f"{where} is not valid YAML ({cause}). Correct it.") from error
    if not isinstance(settings, dict):
        raise FairmarkError(f"{where} must have lines of the form `name: value`. Correct it.")
    return settings


def _unfenced(cells: list[NotebookNode]) -> Iterator[tuple[int, NotebookNode]]:
    """Where an editor has no raw cells, Otter takes fenced blocks of a Markdown cell for them."""
    for number, cell in enumerate(cells, start=1):
        pieces = FENCE.split(cell.source) if cell.cell_type == "markdown" else []
        if len(pieces) < 2:
            yield number, cell
            continue
        for position, text in enumerate(pieces):
            if position % 2:
                yield number, new_raw_cell(text)
            elif text.strip():
                yield number, new_markdown_cell(text, attachments=cell.get("attachments", {}))


def _follow(open_blocks: list[str], block: str, *, begins: bool, where: str) -> None:
    if begins and open_blocks == ([] if block == "question" else ["question"]):
        open_blocks.append(block)
    elif not begins and open_blocks[-1:] == [block]:
        open_blocks.pop()
    else:
        needed = f"# END {open_blocks[-1].upper()}" if open_blocks else "# BEGIN QUESTION"
        raise FairmarkError(f"{where} is out of place. Is a raw cell `{needed}` missing above it?")


def _question(master: Master, text: str, where: str) -> Question:
    question = Question(read_settings(text, where))
    if "name" not in question.settings:
        raise FairmarkError(f"{where} begins a question with no `name:`. Give it one.")
    while as_id(question.name) in (as_id(each.name) for each in master.questions):
        question.settings["name"] = f"{question.name}_again"
        master.renamed.append(question.name)
    return question
