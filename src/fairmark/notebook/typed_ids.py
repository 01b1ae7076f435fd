"""Grade ids for cells that were marked up by typing. Marks hang on them, so they must outlast edits."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from nbformat import NotebookNode

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import Options, cells_named
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.places import FIRST_LINE, place

# A role, by the first of these flags that a cell's metadata sets.
_ROLES = {"solution": "answer", "task": "task", "grade": "test", "locked": "locked"}


@dataclass
class Typed:
    position: int
    role: str  # answer, test, task or locked
    options: Options


def has_metadata(cell: NotebookNode) -> bool:
    return bool(_role(cell))


def choose_ids(
    cells: list[NotebookNode], typed: list[Typed], released: list[NotebookNode], file: str
) -> list[str]:
    """The id that was typed, or else the cell's id in the last release, or else one made from its content."""
    names = {position: grade_id(cell) for position, cell in enumerate(cells) if has_metadata(cell)}
    roles = {position: _role(cells[position]) for position in names} | {
        each.position: each.role for each in typed
    }
    asked_for = {name for cell in cells for name in cells_named(cell.source)}
    for each in typed:
        own_id = cells[each.position].get("id")
        if name := each.options.id or (own_id if own_id in asked_for else ""):
            if name in names.values():
                first_line = cells[each.position].metadata.get(FIRST_LINE, 0)
                where = place(file, f"number {each.position + 1}", first_line, 0)
                raise FairmarkError(f"{where}: the id {name} is taken. Choose another.")
            names[each.position] = name

    def answer_above(position: int) -> str:
        answers = [p for p in range(position) if roles.get(p) == "answer" and cells[p].cell_type == "code"]
        return names[answers[-1]] if answers else "notebook"

    others = [each for each in typed if each.role != "test" and each.position not in names]
    _name(cells, {each.position: _stem(cells, each) for each in others}, roles, released, names)
    tests = [each.position for each in typed if each.position not in names]
    _name(cells, {position: f"test-{answer_above(position)}" for position in tests}, roles, released, names)
    return [names[each.position] for each in typed]


def _name(
    cells: list[NotebookNode],
    stems: dict[int, str],
    roles: dict[int, str],
    released: list[NotebookNode],
    names: dict[int, str],
) -> None:
    """Add to `names`. Content is trusted before a cell's own id, which some editors renumber."""
    earlier = {(_role(cell), grade_id(cell)) for cell in released}
    by_cell_id = {(_role(cell), cell.get("id")): grade_id(cell) for cell in released if cell.get("id")}
    counts = Counter(stems.values())
    was = {cell.id: grade_id(cell) for cell in released if "id" in cell}

    def renumbered() -> bool:
        return any(was.get(cells[position].get("id"), name) != name for position, name in names.items())

    for choices in (
        lambda p: [stems[p]] if counts[stems[p]] == 1 and (roles[p], stems[p]) in earlier else [],
        lambda p: [] if renumbered() else [by_cell_id.get((roles[p], cells[p].get("id")))],
        lambda p: (f"{stems[p]}-{n}" if n > 1 else stems[p] for n in range(1, len(cells) + 2)),
    ):
        for position in sorted(stems.keys() - names.keys()):
            taken = set(names.values())
            if name := next((name for name in choices(position) if name and name not in taken), ""):
                names[position] = name


def _role(cell: NotebookNode) -> str:
    marking = cell.metadata.get("nbgrader", {})
    return next((role for flag, role in _ROLES.items() if marking.get(flag)), "")


def _stem(cells: list[NotebookNode], typed: Typed) -> str:
    """The function that an answer defines, or its name that the next cell uses, or the question's words."""
    position, role, cell = typed.position, typed.role, cells[typed.position]
    if role == "answer" and cell.cell_type == "code":
        told = cell.source.partition("SOLUTION")[0]
        bound = code_text.names_bound(cell.source)
        below = (later.source for later in cells[position + 1 :] if later.cell_type == "code")
        for text in (" ".join(sorted(code_text.functions_defined(told), key=told.find)), next(below, "")):
            if name := next((word for word in re.findall(r"\w+", text) if word in bound), ""):
                return _slug(name) or role
    above = (other for other in reversed(cells[:position]) if other.cell_type == "markdown")
    question = next((other.source for other in above if "SOLUTION" not in other.source), "")
    # Students see an id, so it takes nothing from a solution or a mark scheme.
    text = (question if role == "answer" else cell.source).partition("BEGIN ")[0]
    return f"{'given' if role == 'locked' else role}-{_slug(text)}".rstrip("-")


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9_]+", text)[:4])[:40]
