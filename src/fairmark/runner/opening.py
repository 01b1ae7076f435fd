"""The instructor's opening cells once they have been run, and how far one student's notebook follows them."""

from __future__ import annotations

import ast
import copy
import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fairmark.runner.cells import CellRun
from fairmark.runner.channel import Message
from fairmark.runner.workspace import FileChanges, Workspace

if TYPE_CHECKING:
    from fairmark.runner.student_process import Launcher

# Running this much again for each student is worth a word to the instructor.
_COSTLY_SECONDS = 0.5
_LONGEST_SETTINGS = 2000
# With these, a cell could read a name without mentioning it.
_READS_ANY_NAME = {"globals", "vars", "locals", "dir", "eval", "exec", "who", "whos", "In", "__main__"}


@dataclass
class OpeningCell:
    source: str
    run: CellRun
    seconds: float
    output_bytes: float
    # What it and the cells before it looked for, relative to the working folder.
    looked: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    text: str = ""  # its own, and that of the assignment's modules imported so far


@dataclass
class Stage:
    """A fork server that has the first so many cells behind it."""

    cells: int
    launcher: Launcher
    changes: list[FileChanges]


@dataclass
class Opening:
    depth: int  # of the working folder below the scratch root
    given: set[str]  # the files that lay beside the notebook
    cells: list[OpeningCell] = field(default_factory=list)  # those that can be shared
    stages: list[Stage] = field(default_factory=list)
    obstacle: str = ""  # why the next cell cannot be
    unshared_seconds: float = 0  # of that cell and those after it


class OpeningFollower:
    """Gives a student the shared results for as long as their notebook would have come to the same."""

    def __init__(self, opening: Opening | None, workspace: Workspace) -> None:
        self._opening = opening if opening and opening.depth == workspace.depth else Opening(0, set())
        self._own_files = workspace.own_files(self._opening.given) if self._opening.cells else set()
        self._taken = 0
        self._following = True
        self._departure = ""
        self._edits: list[Message] = []

    def take(self, request: Message) -> OpeningCell | None:
        """The shared run of this cell, if that can stand for the student's. After one None, always None."""
        cells = self._opening.cells
        self._following &= self._taken < len(cells) and not request["secret"] and not request["record"]
        if self._following:
            cell = cells[self._taken]
            self._departure = self._own_file_noticed(cell) or self._edit(cell, request["source"])
            self._following = not self._departure
        if not self._following:
            return None
        self._taken += 1
        return copy.deepcopy(OpeningCell(cell.source, cell.run, cell.seconds, cell.output_bytes))

    def leave(self) -> tuple[Stage | None, list[Message]]:
        """The furthest stage that fits, and the student's own versions of cells within it."""
        self._following = False
        stage = next((each for each in reversed(self._opening.stages) if each.cells <= self._taken), None)
        return stage, [edit for edit in self._edits if stage and edit["cell"] < stage.cells]

    def why_afresh(self) -> str:
        """Empty unless opening cells that take long had to be run for this student."""
        opening, (stage, _) = self._opening, self.leave()
        missed = sum(cell.seconds for cell in opening.cells[stage.cells if stage else 0 :])
        if opening.unshared_seconds >= _COSTLY_SECONDS:
            return f"{opening.obstacle} (about {opening.unshared_seconds:.1f} s each)"
        if missed >= _COSTLY_SECONDS and self._departure:
            return f"{self._departure} (about {missed:.1f} s each)"
        return ""

    def _own_file_noticed(self, cell: OpeningCell) -> str:
        for path in self._own_files:
            parts = path.split("/")
            folders = ["/".join(parts[:end]) or "." for end in range(len(parts))]
            new_folders = [
                folder
                for folder in cell.looked.intersection(folders[1:])
                if not any(name.startswith(f"{folder}/") for name in self._opening.given)
            ]
            # A notebook is no module, but its stem may well be the name of one.
            modules = {*parts[:-1], parts[-1].partition(".")[0] if path.endswith((".py", ".so")) else ""}
            if not cell.listed.isdisjoint(folders):
                return f"{label(cell.source)} lists a folder that holds the student's own files"
            if (
                path in cell.looked
                or new_folders
                or modules & cell.imported
                or _mentions(cell.text, parts[-1])
            ):
                return f"{label(cell.source)} would have met a file of the student's own"
        return ""

    def _edit(self, cell: OpeningCell, source: str) -> str:
        """A cell such as `NAME = "..."` may differ, if no other opening cell uses what it sets."""
        if source == cell.source:
            return ""
        before, after = _names_set(cell.source), _names_set(source)
        if before is not None and after is not None:
            others = " ".join(other.text for other in self._opening.cells if other is not cell)
            if (before | after | _READS_ANY_NAME).isdisjoint(re.findall(r"\w+", others)):
                self._edits.append({"cell": self._taken, "source": source, "forget": sorted(before)})
                return ""
        return f"the student changed {label(cell.source)}, or added code above it"


def label(source: str) -> str:
    lines = [line.strip() for line in source.splitlines() if line.strip()]
    return f"the cell that begins `{lines[0][:40]}`"


def only_sets_constants(source: str) -> bool:
    return _names_set(source) is not None


def _names_set(source: str) -> set[str] | None:
    """None unless the cell does nothing but give plain names to literal values."""
    if len(source) > _LONGEST_SETTINGS or "\\" in source:  # a bad escape would show a warning
        return None
    names = set()
    try:
        for statement in ast.parse(source).body:
            if not isinstance(statement, ast.Assign):
                return None
            ast.literal_eval(statement.value)
            for target in statement.targets:
                if not isinstance(target, ast.Name) or target.id.startswith("_"):
                    return None
                names.add(target.id)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return names


def _mentions(text: str, name: str) -> bool:
    """For libraries that open files from C, where we cannot see it."""
    name = os.path.basename(name)
    return name in text and re.search(rf"""['"/]{re.escape(name)}['"]""", text) is not None
