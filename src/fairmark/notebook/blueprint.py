"""The instructor's notebook as it stands now, which submissions are aligned with and graded by."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import Execute
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import is_judged
from fairmark.checks.variants import number_for
from fairmark.judge.solution.solution_cell import SolutionCell
from fairmark.nbcompat.regions import public_text
from fairmark.notebook import code_text
from fairmark.notebook.places import Places
from fairmark.notebook.variants import Variants, find_variants

_BLANK = re.compile(r"(\w+) *=(?=[\w =]*\.\.\.)")
_JUDGE_LINE = re.compile(r"""^selfcheck\.judge\(\s*["']([^"']+)["']\s*\)\s*(?:#.*)?$""", re.MULTILINE)


@dataclass
class InstructorCell:
    """One of the instructor's cells."""

    role: str  # answer, test, locked, task, or plain for a cell without a grade id
    cell_type: str
    source: str  # with hidden tests and mark schemes; for an answer, the stub
    public: str  # as students see it
    name: str = ""  # the grade id
    points: float | None = None
    cell_id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    authored: str = ""  # the text in source/, for cells other than answers
    added_later: bool = False

    @property
    def label(self) -> str:
        """How notes refer to it."""
        opening = self.public.strip().split("\n")[0][:40]
        return f"`{self.name}`" if self.name else f"cell that begins `{opening}`"

    @cached_property
    def texts(self) -> frozenset[str]:
        """Every wording of it that is the instructor's and not a student's."""
        released = code_text.importing_selfcheck(self.public)
        return frozenset(
            map(code_text.plain, [self.source, self.public, released, self.authored or self.source])
        )

    @cached_property
    def function_names(self) -> frozenset[str]:
        """The functions that an answer is to define, going by its stub."""
        is_code = self.role == "answer" and self.cell_type == "code"
        return frozenset(code_text.functions_defined(self.source) if is_code else ())

    @cached_property
    def answer_names(self) -> frozenset[str]:
        """Those functions, or else the variables that its stub sets."""
        is_code = self.role == "answer" and self.cell_type == "code"
        return self.function_names or (code_text.names_bound(self.source) if is_code else frozenset())

    @cached_property
    def blank_names(self) -> frozenset[str]:
        """The names that its stub leaves blank, and so would overwrite: functions, or `name = ...`."""
        return self.function_names or self.answer_names & set(_BLANK.findall(self.source))

    @property
    def exercise(self) -> str | None:
        """The exercise in graders/ that this test asks for."""
        return judged_exercise(self.source) if self.role == "test" else None

    @property
    def judged(self) -> bool:
        """Whether it is a `%%judge` cell."""
        return self.role == "test" and is_judged(self.source)

    @property
    def secret_lines(self) -> list[str]:
        """The stripped lines of hidden tests and mark schemes."""
        public = {line.strip() for line in self.public.splitlines()}
        return [text for line in self.source.splitlines() if (text := line.strip()) and text not in public]


@dataclass
class Blueprint:
    name: str
    cells: list[InstructorCell]
    kernelspec: dict[str, str]
    # The instructor's own code, answers and all. It is empty unless there is a `%%judge` cell.
    solution: list[SolutionCell] = field(default_factory=list)
    places: Places | None = None  # if it was compiled from the source just now

    def place(self, name: str, line: int = 0) -> str:
        """Where the instructor finds this line of the cell with this grade id."""
        return (self.places or Places(f"{self.name}.ipynb")).of(name, line)

    @cached_property
    def named(self) -> dict[str, InstructorCell]:
        return {original.name: original for original in self.cells if original.name}

    @cached_property
    def points(self) -> dict[str, float]:
        """Each graded cell's worth, in notebook order."""
        return {original.name: original.points for original in self.cells if original.points is not None}

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset({"", *(text for original in self.cells for text in original.texts)})

    @cached_property
    def secret_lines(self) -> list[str]:
        """The cells' secret lines, less those that students can read in another cell."""
        public = {line.strip() for original in self.cells for line in original.public.splitlines()}
        return [line for original in self.cells for line in original.secret_lines if line not in public]

    @cached_property
    def variants(self) -> Variants | None:
        return find_variants(cell.public for cell in self.cells if cell.cell_type == "code")

    @property
    def variant_count(self) -> int:
        return self.variants.count if self.variants else 1

    def variant_in(self, sources: Iterable[str]) -> int:
        """That of a notebook with these code cells."""
        return number_for(self.variants.typed_in(sources), self.variants.count) if self.variants else 0

    def of_variant(self, number: int) -> Blueprint:
        """With an id of that variant typed into its solution."""
        if not self.variants:
            return self
        fill_in = partial(self.variants.filled_in, id=self.variants.id_for(number))
        solution = [
            replace(cell, source=fill_in(cell.source), public=fill_in(cell.public)) for cell in self.solution
        ]
        return replace(self, solution=solution)

    @property
    def language(self) -> str:
        return self.kernelspec.get("language", "python")

    def answer_for(self, name: str) -> InstructorCell | None:
        """The answer that a graded cell scores: itself, or the nearest one above a test."""
        answer = None
        for original in self.cells:
            answer = original if original.role == "answer" else answer
            if original.name == name:
                return None if original.role == "task" else answer
        return None

    def unscored_beside(self, name: str) -> list[str]:
        """The answers next to a hand-marked one that nothing else scores, and so may be parts of it."""
        graded = [-1, *(index for index, each in enumerate(self.cells) if each.points is not None)]
        own = next(number for number, index in enumerate(graded) if number and self.cells[index].name == name)
        end = graded[own + 1] if graded[own + 1 :] else len(self.cells)
        if end < len(self.cells) and self.cells[end].role == "test":
            end = graded[own]
        beside = self.cells[graded[own - 1] + 1 : end]
        return [each.name for each in beside if each.role == "answer" and each.points is None]


def judged_exercise(source: str) -> str | None:
    """The exercise that a test cell names in `selfcheck.judge(...)`, if any."""
    match = _JUDGE_LINE.search(source)
    return match[1] if match else None


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def read_instructor_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.convert(nbformat.reader.reads(path.read_text(encoding="utf-8-sig")), 4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise FairmarkError(f"{path} is not a notebook ({error}). Restore it and run again.") from error


def instructor_cells(
    config: Config,
    layout: list[NotebookNode],
    stored_cells: dict[str, StoredCell],
    authored: list[NotebookNode],
) -> list[InstructorCell]:
    authored_text = {grade_id(cell): cell.source for cell in authored}
    cells = []
    for cell in layout:
        if stored_cell := stored_cells.get(grade_id(cell)):
            original = _named_cell(config, cell, stored_cell)
            original.authored = "" if original.role == "answer" else authored_text.get(original.name, "")
            cells.append(original)
        elif not any(cell.metadata.get("nbgrader", {}).get(key) for key in ("grade", "solution", "task")):
            text = public_text(config, cell.source)
            cells.append(InstructorCell("plain", cell.cell_type, text, text, cell_id=cell.get("id", "")))
    return cells


def solution_cells(config: Config, authored: list[NotebookNode]) -> list[SolutionCell]:
    """The code that the judge runs to learn the right answers. Empty if no cell is judged that way."""
    if not any(cell.cell_type == "code" and is_judged(cell.source) for cell in authored):
        return []
    skip_tag = Execute(config=config).skip_cells_with_tag
    cells = []
    for cell in authored:
        skipped = skip_tag in cell.metadata.get("tags", []) and not is_judged(cell.source)
        if cell.cell_type == "code" and not skipped:
            marking = cell.metadata.get("nbgrader", {})
            role = "answer" if marking.get("solution") else "test" if marking.get("grade") else "given"
            public = ""
            with suppress(RuntimeError):  # a region that is never closed, which compiling reports
                public = public_text(config, cell.source)
            cells.append(SolutionCell(role, grade_id(cell), cell.source, public, marking.get("points") or 0))
    return cells if any(cell.judged for cell in cells) else []


def with_tests(solution: list[SolutionCell], originals: list[InstructorCell]) -> list[SolutionCell]:
    """The solution with its tests as they are graded, after nbgrader's preprocessors have had them."""
    tests = {original.name: original for original in originals if original.role == "test"}
    return [
        replace(cell, source=test.source, public=test.public, points=test.points or 0)
        if (test := tests.get(cell.name))
        else cell
        for cell in solution
    ]


def _named_cell(config: Config, cell: NotebookNode, stored_cell: StoredCell) -> InstructorCell:
    kinds, points = stored_cell.kinds, stored_cell.points
    roles = {"SolutionCell": "answer", "TaskCell": "task", "GradeCell": "test"}
    role = next((role for kind, role in roles.items() if kind in kinds), "locked")
    marking = {
        "schema_version": 3,
        "grade_id": stored_cell.name,
        "grade": "GradeCell" in kinds,
        "solution": role == "answer",
        "task": role == "task",
        "locked": stored_cell.locked,
        "cell_type": stored_cell.cell_type,
        **({"checksum": stored_cell.checksum} if stored_cell.checksum else {}),
        **({} if points is None else {"points": points}),
    }
    return InstructorCell(
        role,
        stored_cell.cell_type,
        stored_cell.source,
        public_text(config, stored_cell.source),
        stored_cell.name,
        points,
        cell.get("id", ""),
        {**cell.metadata, "nbgrader": marking},
        {name: data for name, data in cell.get("attachments", {}).items() if name in stored_cell.source},
    )


@dataclass(frozen=True)
class StoredCell:
    """All that the gradebook knows of one of the instructor's cells."""

    name: str
    cell_type: str
    source: str
    locked: bool
    checksum: str | None
    kinds: frozenset[str]  # of its CellRows
    points: float | None
