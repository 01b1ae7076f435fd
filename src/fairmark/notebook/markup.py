"""Markers typed into a cell, turned into the metadata that nbgrader's toolbar would have set."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import takewhile

from nbformat import NotebookNode, from_dict
from nbgrader import utils
from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import MAGIC, AuthorError, Options, is_judged, read_options, split_cell
from fairmark.nbcompat.regions import public_text
from fairmark.notebook import blanks, code_text
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.places import FIRST_LINE, place
from fairmark.notebook.typed_ids import Typed, choose_ids, has_metadata
from fairmark.notebook.variants import Variants, asks_for_id, calls_variant, find_variants

ADDED_IMPORT = "fairmark-selfcheck"  # the id of the cell that a notebook gains if it lacks that import

# An existing notebook may well begin a cell with "### Task 2" or "# read only". So TASK and TEST count only
# before an option, and READ ONLY only in capitals.
_OPTION = r" +(?:--|—|–)(?i:points?|id)\b"
_MARKER = re.compile(
    rf"\A\s*(?:#+|<!--) *(?:(?P<scored>(?i:TASK|TEST))(?={_OPTION})"
    rf"|READ[ _-]?ONLY(?={_OPTION}|\s*?(?:-->|$)))"
    r"(?P<options>.*?)(?:-->)?[ \t\r]*$\n?",
    re.MULTILINE,
)

_MISPLACED = re.compile(r"^[ \t]*%%?judge\b", re.MULTILINE | re.IGNORECASE)
_ALL_HIDDEN = "\n# These checks are hidden. They run when your work is graded."


def apply_markup(
    config: Config, cells: list[NotebookNode], released: Callable[[], list[NotebookNode]], file: str
) -> None:
    """Change `cells` in place. A cell that is in the `released` notebook keeps the id that it has there."""
    solutions = ClearSolutions(config=config)
    begin = solutions.begin_solution_delimeter
    typed = []
    # A course that turns this off clears regions in cells that are no answers.
    regions_are_answers = solutions.enforce_metadata or any(is_judged(cell.source) for cell in cells)
    for position, cell in enumerate(cells):
        try:
            if cell.cell_type == "code" and not is_judged(cell.source):
                cell.source = blanks.written_out(cell.source, begin, solutions.end_solution_delimeter)
            if found := _read_markers(cell, begin, regions_are_answers):
                typed.append(Typed(position, *found))
            if cell.cell_type == "code" and is_judged(cell.source):
                _require_closed(config, cell.source)
        except AuthorError as error:
            which = f"`{grade_id(cell)}`" if grade_id(cell) else f"number {position + 1}"
            where = place(file, which, cell.metadata.get(FIRST_LINE, 0), error.line or 1)
            raise FairmarkError(f"{where}: {error}") from None
    for each, name in zip(typed, choose_ids(cells, typed, released() if typed else [], file), strict=True):
        _mark(cells[each.position], each.role, name, each.options.points)
    code = [cell for cell in cells if cell.cell_type == "code"]
    judged = [cell for cell in code if is_judged(cell.source)]
    _tell_apart(config, judged)
    try:
        variants = find_variants(cell.source for cell in code)
        if judged or variants:
            _require_import(cells, has_variants=bool(variants))
        if variants:
            _require_id_cell(config, code, variants)
    except AuthorError as error:
        raise FairmarkError(f"{file}: {error}") from None


def _require_id_cell(config: Config, code: list[NotebookNode], variants: Variants) -> None:
    name = variants.name
    calling = [cell for cell in code if calls_variant(cell.source)]
    for cell in calling:
        if utils.is_solution(cell) or not calls_variant(public_text(config, cell.source)):
            raise AuthorError("Call `variant` in a read-only cell that students see.")
    above = takewhile(lambda cell: cell is not calling[0], code)
    if not any(asks_for_id(cell.source, name) and not utils.is_locked(cell) for cell in above):
        raise AuthorError(
            f'Students need somewhere to type their id. Put `{name} = ""` in an ordinary cell of its own, '
            "above the one that calls `variant`."
        )
    public = [public_text(config, cell.source) for cell in code]
    tests = [split_cell(cell.source)[1] for cell in code if is_judged(cell.source)]
    if find_variants(public) != find_variants([*(cell.source for cell in code), *tests]):
        raise AuthorError("A test must call `variant` with an `of` that a read-only cell has too.")
    if not variants.typed_in(variants.filled_in(cell.source, "an id") for cell in code):
        raise AuthorError(f"Leave `{name}` as students type it. `variant` ignores letter case and spaces.")


def _read_markers(cell: NotebookNode, begin: str, regions_are_answers: bool) -> tuple[str, Options] | None:
    source, is_code = cell.source, cell.cell_type == "code"
    region = next(((n, line) for n, line in enumerate(source.split("\n"), 1) if begin in line), None)
    if is_code and is_judged(source):
        return _read_judged(cell, region[0] if region else 0)
    if is_code and (misplaced := _MISPLACED.search(source)):
        line = source.count("\n", 0, misplaced.end()) + 1
        raise AuthorError(f"`{MAGIC}`, spelt so, must be the cell's first line, above any comment.", line)
    if has_metadata(cell):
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
    after = region[1].partition(begin)[2].replace("-->", "").replace("*/", "")
    typed = re.search(r"(?:--|—|–)\w.*", after)
    options = read_options(typed[0] if typed else "", ("points", "id"), region[0])
    if not (typed or regions_are_answers):
        return None
    if not is_code and options.points is None:
        raise AuthorError(f"Say what this written answer is worth: `### {begin} --points N`.", region[0])
    return "answer", options


def _read_judged(cell: NotebookNode, solution_line: int) -> tuple[str, Options] | None:
    options, _ = split_cell(cell.source)
    marking = cell.metadata.get("nbgrader", {})
    if solution_line:
        raise AuthorError("A test cannot hold a solution. Put the answer in a cell above it.", solution_line)
    if not has_metadata(cell):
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


def _require_import(cells: list[NotebookNode], has_variants: bool) -> None:
    code = [position for position, cell in enumerate(cells) if cell.cell_type == "code"]
    # A cell may import it and go on to call `variant`.
    end = next(
        p + 1 for p in code if is_judged(cells[p].source) or (has_variants and calls_variant(cells[p].source))
    )
    above = (cells[p] for p in code if p < end and not is_judged(cells[p].source))
    importing = next((cell for cell in above if code_text.imports_selfcheck(cell.source)), None)
    if importing is None:
        importing = from_dict({"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None})
        importing.source = "from fairmark import selfcheck"
        if "id" in cells[0]:  # older formats allow none
            importing.id = ADDED_IMPORT
        cells.insert(code[0], importing)
        _mark(importing, "locked", ADDED_IMPORT, None)
    elif not has_metadata(importing):
        _mark(importing, "locked", "selfcheck-setup", None)
