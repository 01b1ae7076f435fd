"""Markers typed into a cell, turned into the metadata that nbgrader's toolbar would have set."""

from __future__ import annotations

import re
from dataclasses import dataclass

from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import MAGIC, AuthorError, Options, is_judged, read_options, split_cell
from fairmark.judge.cells.solution_cell import cells_named
from fairmark.nbcompat.regions import public_text
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import grade_id

ADDED_IMPORT = "fairmark-selfcheck"  # the id of the cell that a notebook gains if it lacks that import

# TASK and TEST count only with an option, since a notebook may well have such a heading.
_MARKER = re.compile(
    r"\A\s*(?:#+|<!--) *(?:(?P<scored>TASK|TEST)(?= +(?:--(?!>)|—|–))|READ[ _-]?ONLY(?= *(?:$|--|—|–)))"
    r"(?P<options>.*?)(?:-->)?[ \t]*$\n?",
    re.IGNORECASE | re.MULTILINE,
)
_ANY_IMPORT = re.compile(r"^(?:from fairmark )?import selfcheck\b", re.MULTILINE)
_MISPLACED = re.compile(r"^[ \t]*%%? ?judge\b", re.MULTILINE | re.IGNORECASE)
_ALL_HIDDEN = "\n# These checks are hidden. They run when your work is graded."


@dataclass
class _Typed:
    position: int
    role: str  # answer, test, task or locked
    options: Options


def apply_markup(config: Config, cells: list[NotebookNode], released: list[NotebookNode], file: str) -> None:
    """Change `cells` in place. A cell that is in the `released` notebook keeps the id that it has there."""
    solutions = ClearSolutions(config=config)
    typed = []
    for position, cell in enumerate(cells):
        try:
            if found := _read_markers(cell, solutions):
                typed.append(_Typed(position, *found))
            if cell.cell_type == "code" and is_judged(cell.source):
                _require_closed(config, cell.source)
        except AuthorError as error:
            which = f"`{grade_id(cell)}`" if grade_id(cell) else f"number {position + 1}"
            raise FairmarkError(f"{file}, cell {which}, line {error.line or 1}: {error}") from None
    for each, name in zip(typed, _choose_ids(cells, typed, released, file), strict=True):
        _mark(cells[each.position], each.role, name, each.options.points)
    if judged := [cell for cell in cells if cell.cell_type == "code" and is_judged(cell.source)]:
        _tell_apart(config, judged)
        _require_import(cells)


def _has_metadata(cell: NotebookNode) -> bool:
    marking = cell.metadata.get("nbgrader", {})
    return any(marking.get(key) for key in ("grade", "solution", "locked", "task"))


def _read_markers(cell: NotebookNode, solutions: ClearSolutions) -> tuple[str, Options] | None:
    source, is_code = cell.source, cell.cell_type == "code"
    begin = solutions.begin_solution_delimeter
    region = next(((n, line) for n, line in enumerate(source.split("\n"), 1) if begin in line), None)
    if is_code and is_judged(source):
        return _read_judged(cell, region[0] if region else 0)
    if is_code and (misplaced := _MISPLACED.search(source)):
        line = source.count("\n", 0, misplaced.end()) + 1
        raise AuthorError(f"`{MAGIC}`, spelt so, must be the cell's first line, above any comment.", line)
    if _has_metadata(cell):
        return None
    if marker := _MARKER.match(source):
        role = (marker["scored"] or "locked").lower()
        line = source.count("\n", 0, marker.start("options")) + 1
        options = read_options(marker["options"], ("id",) if role == "locked" else ("points", "id"), line)
        if role != "locked" and options.points is None:
            raise AuthorError(f"Say what this {role} is worth, with `--points N`.", line)
        if role == "test" and not is_code:
            raise AuthorError("A test must be a code cell. For work that a person marks, use TASK.", line)
        if region:
            raise AuthorError("Only an answer can hold a solution. Put it in a cell of its own.", region[0])
        cell.source = source[marker.end() :]
        return role, options
    if not region:
        return None
    after = region[1].partition(begin)[2].replace("-->", "")
    typed = re.search(r"(?:--|—|–)\w.*", after)
    options = read_options(typed[0] if typed else "", ("points", "id"), region[0])
    if not is_code and options.points is None:
        if not solutions.enforce_metadata:  # such a course clears regions that are no answers
            return None
        raise AuthorError(f"Say what this written answer is worth: `### {begin} --points N`.", region[0])
    return "answer", options


def _read_judged(cell: NotebookNode, solution_line: int) -> tuple[str, Options] | None:
    options, _ = split_cell(cell.source)
    marking = cell.metadata.get("nbgrader", {})
    if solution_line:
        raise AuthorError("A test cannot hold a solution. Put the answer in a cell above it.", solution_line)
    if not _has_metadata(cell):
        if options.points is None:
            raise AuthorError(f"Say what this test is worth: `{MAGIC} --points N`. N may be 0.", 1)
        return "test", options
    if not marking.get("grade") or marking.get("solution"):
        raise AuthorError(f"Only a test can begin with `{MAGIC}`. Make this cell an autograder test.", 1)
    return None


def _require_closed(config: Config, source: str) -> None:
    try:
        public_text(config, source)
    except RuntimeError:
        begins = [number for number, line in enumerate(source.split("\n"), start=1) if "BEGIN" in line]
        raise AuthorError(
            "Each BEGIN marker needs its END marker, before the next BEGIN.", *begins[-1:]
        ) from None


def _mark(cell: NotebookNode, role: str, name: str, points: float | None) -> None:
    marking = {
        "schema_version": 3,
        "grade_id": name,
        "grade": points is not None and role != "task",
        "solution": role == "answer",
        "task": role == "task",
        "locked": role != "answer",
        **({} if points is None else {"points": int(points) if points.is_integer() else points}),
    }
    cell.metadata["nbgrader"] = from_dict(marking)


def _choose_ids(
    cells: list[NotebookNode], typed: list[_Typed], released: list[NotebookNode], file: str
) -> list[str]:
    """The id that was typed, or else the cell's id in the last release, or else one made from its content."""
    taken = {grade_id(cell) for cell in cells if _has_metadata(cell)}
    names = {each.position: each.options.id for each in typed if each.options.id}
    for position, name in names.items():
        if name in taken:
            raise FairmarkError(
                f"{file}, cell number {position + 1}: the id {name} is taken. Choose another."
            )
        taken.add(name)
    earlier = {cell.get("id"): grade_id(cell) for cell in released if cell.get("id")}
    earlier |= {name: name for cell in cells for name in cells_named(cell.source)}
    for each in typed:
        name = earlier.get(cells[each.position].get("id"))
        if name and name not in taken and each.position not in names:
            names[each.position] = name
            taken.add(name)
    roles = {each.position: each.role for each in typed}
    answer = "notebook"
    for position, cell in enumerate(cells):
        if position in roles and position not in names:
            stem = f"test-{answer}" if roles[position] == "test" else _stem(cells, position, roles[position])
            numbered = (f"{stem}-{n}" if n > 1 else stem for n in range(1, len(cells) + 2))
            names[position] = next(name for name in numbered if name not in taken)
            taken.add(names[position])
        if roles.get(position) == "answer" or cell.metadata.get("nbgrader", {}).get("solution"):
            answer = (names.get(position) or grade_id(cell)) if cell.cell_type == "code" else answer
    return [names[each.position] for each in typed]


def _stem(cells: list[NotebookNode], position: int, role: str) -> str:
    """Students see an id, so it is made only of what they are told: never of a solution's own words."""
    cell = cells[position]
    if role == "answer" and cell.cell_type == "code":
        told = cell.source.partition("SOLUTION")[0]
        bound = code_text.names_bound(cell.source)
        tests = (later.source for later in cells[position + 1 :] if is_judged(later.source))
        for text in (" ".join(sorted(code_text.functions_defined(told), key=told.find)), next(tests, "")):
            if name := next((word for word in re.findall(r"\w+", text) if word in bound), ""):
                return _slug(name) or role
    above = (other for other in reversed(cells[:position]) if other.cell_type == "markdown")
    question = next((other.source for other in above if "SOLUTION" not in other.source), "")
    text = question if role == "answer" else cell.source
    return f"{'given' if role == 'locked' else role}-{_slug(re.split('BEGIN ', text)[0])}".rstrip("-")


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9_]+", text)[:4])[:40]


def _tell_apart(config: Config, judged: list[NotebookNode]) -> None:
    """The self-check knows a cell by its public text, and IPython refuses a cell magic with no body."""
    seen = set()
    for cell in judged:
        if not split_cell(public_text(config, cell.source))[1].strip():
            cell.source = cell.source.rstrip() + _ALL_HIDDEN
            continue
        public = code_text.plain(public_text(config, cell.source))
        if public in seen:
            cell.source = cell.source.replace(MAGIC, f"{MAGIC} --id {grade_id(cell)}", 1)
        seen.add(public)


def _require_import(cells: list[NotebookNode]) -> None:
    code = [position for position, cell in enumerate(cells) if cell.cell_type == "code"]
    first_test = next(position for position in code if is_judged(cells[position].source))
    importing = next((cells[p] for p in code if p < first_test and _ANY_IMPORT.search(cells[p].source)), None)
    if importing is None:
        importing = from_dict({"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None})
        importing.source = "from fairmark import selfcheck"
        if "id" in cells[0]:  # older formats allow none
            importing.id = ADDED_IMPORT
        cells.insert(code[0], importing)
        _mark(importing, "locked", ADDED_IMPORT, None)
    elif not _has_metadata(importing):
        _mark(importing, "locked", "selfcheck-setup", None)
