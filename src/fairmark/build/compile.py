"""From source notebooks to a release, in memory, through the course's own nbgrader preprocessors."""

from __future__ import annotations

import re
from contextlib import chdir
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import SchemaTooOldError
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearMarkScheme,
    ClearSolutions,
    IncludeHeaderFooter,
    SaveCells,
)

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import cells_named, is_judged
from fairmark.checks.selfcheck.judged_cells import ANSWER_LINE
from fairmark.checks.source import magics
from fairmark.course.folder import QUIET, Course
from fairmark.course.nbgrader_steps import nbgrader_resources, preprocessor_classes
from fairmark.course.source import authored_cells, mark_up, notebook_paths, read_source
from fairmark.notebook import blanks, code_text, otter_markers
from fairmark.notebook.blueprint import (
    Blueprint,
    StoredCell,
    grade_id,
    instructor_cells,
    judged_exercise,
    solution_cells,
    with_tests,
)
from fairmark.notebook.compiled import Compiled
from fairmark.notebook.markup import ADDED_IMPORT
from fairmark.notebook.places import FIRST_LINE, Places

_BARE_RAISE = re.compile(r"^raise NotImplementedError\(\)\n?", re.MULTILINE)
_IMPORTS_SELFCHECK = re.compile(r"^import selfcheck\b", re.MULTILINE)
_SQL_MAGIC, _SQL_BLANK = re.compile(r"\s*%%sql\b.*\n"), "-- YOUR CODE HERE"
_GOES_ON = "raises-exception"
_KINDS = {"GradeCell": utils.is_grade, "SolutionCell": utils.is_solution, "TaskCell": utils.is_task}


def compile_assignment(course: Course, assignment: str) -> list[Compiled]:
    """Changes nothing on disk or in the gradebook."""
    return [_compile(course, assignment, path) for path in source_notebooks(course, assignment)]


def source_notebooks(course: Course, assignment: str) -> list[Path]:
    paths = list(notebook_paths(course, assignment).values())
    if not paths:
        source = course.source(assignment)
        raise FairmarkError(f"There is no notebook in {source}. Put the assignment's notebooks there.")
    return paths


def _compile(course: Course, assignment: str, path: Path) -> Compiled:
    converter = GenerateAssignment(coursedir=course.directory, config=course.config, log=QUIET)
    exporter = NotebookExporter(parent=converter, config=converter.config)
    stored_cells: dict[str, StoredCell] = {}

    def keep_cells(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        stored_cells.update(marked_cells(notebook))
        return notebook, resources

    def read_markers(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        mark_up(course, assignment, path, notebook.cells)
        for cell in notebook.cells:
            cell.metadata.pop(FIRST_LINE, None)
        return notebook, resources

    steps: list[Any] = list(preprocessor_classes(converter.preprocessors))
    steps.insert(steps.index(IncludeHeaderFooter) + 1 if IncludeHeaderFooter in steps else 0, read_markers)
    for step in steps:
        if step is SaveCells:  # the gradebook is written later, in one transaction
            exporter.register_preprocessor(keep_cells)
        elif step is ClearMarkScheme:  # its attachments are removed below, so it need not refuse them
            exporter.register_preprocessor(step(parent=exporter, check_attachment_leakage=False))
        elif isinstance(step, type) and issubclass(step, ClearSolutions):
            exporter.register_preprocessor(partial(_clear_solutions, step(parent=exporter)))
            exporter.register_preprocessor(_prepare_selfcheck)
        else:
            exporter.register_preprocessor(step)
        if isinstance(step, type) and issubclass(step, ClearHiddenTests):
            exporter.register_preprocessor(_import_where_used)
    exporter.register_preprocessor(_drop_unused_attachments)
    source = read_source(path)
    if any(map(otter_markers.opens_block, source.cells)):
        raise _still_otters(path, "a block of Otter's")
    try:
        with chdir(course.root):
            text, _ = exporter.from_notebook_node(source, nbgrader_resources(course, assignment, ".", path))
    except FairmarkError:
        raise
    except SchemaTooOldError as error:
        raise FairmarkError(f"{path} has old nbgrader metadata. Run `nbgrader update .` first.") from error
    except Exception as error:
        cause = " ".join(str(error.__context__ or error).split())[:300] or type(error).__name__
        raise FairmarkError(
            f"{path} cannot be released: {cause.rstrip('.')}. Correct the notebook."
        ) from error
    release = nbformat.reads(text, 4)
    for cell in release.cells:
        if cell.cell_type == "code" and (marker := otter_markers.marker_in(cell.source)):
            raise _still_otters(path, f"`{marker}`")
    authored = authored_cells(course, assignment, path.stem)
    originals = instructor_cells(course.config, release.cells, stored_cells, authored)
    kernelspec = source.metadata.get("kernelspec", {})
    solution = with_tests(solution_cells(course.config, authored), originals)
    first_lines = {grade_id(cell): cell.metadata.get(FIRST_LINE, 0) for cell in authored}
    blueprint = Blueprint(path.stem, originals, kernelspec, solution, Places(path.name, first_lines))
    if solution:
        _let_run_all_go_on(release)
    return Compiled(release, authored, stored_cells, blueprint)


def _still_otters(path: Path, marker: str) -> FairmarkError:
    return FairmarkError(
        f"{path} has {marker}, and students would get what Otter hides by that. Move an Otter master "
        "out of source/, and run `fairmark import NOTEBOOK --as ASSIGNMENT` on it. "
        "In any other notebook, reword the line."
    )


def _let_run_all_go_on(release: NotebookNode) -> None:
    """A cell that calls an unwritten answer raises. With this tag, Jupyter still runs the checks below."""
    code = [cell for cell in release.cells if cell.cell_type == "code"]
    for cell in dropwhile(lambda cell: not utils.is_solution(cell), code):
        tags = cell.metadata.get("tags", [])
        is_test = utils.is_grade(cell) and not utils.is_solution(cell)
        if not is_test and _GOES_ON not in tags:
            cell.metadata = nbformat.from_dict({**cell.metadata, "tags": [*tags, _GOES_ON]})


def is_marked(cell: NotebookNode) -> bool:
    return bool(grade_id(cell)) and (utils.is_locked(cell) or any(test(cell) for test in _KINDS.values()))


def marked_cells(notebook: NotebookNode) -> dict[str, StoredCell]:
    """As the gradebook would store them, by grade id."""
    return {grade_id(cell): _stored_cell(cell) for cell in notebook.cells if is_marked(cell)}


def _stored_cell(cell: NotebookNode) -> StoredCell:
    marking = cell.metadata.nbgrader
    kinds = frozenset(kind for kind, test in _KINDS.items() if test(cell))
    points = float(marking["points"]) if kinds - {"SolutionCell"} else None
    locked = bool(utils.is_locked(cell))
    return StoredCell(
        grade_id(cell), cell.cell_type, cell.source, locked, marking.get("checksum"), kinds, points
    )


def _clear_solutions(
    step: ClearSolutions, notebook: NotebookNode, resources: Any
) -> tuple[NotebookNode, Any]:
    begin, end = step.begin_solution_delimeter, step.end_solution_delimeter
    shaped = []
    for cell in filter(utils.is_solution, notebook.cells):
        had_regions = begin in cell.source
        cell.source = blanks.with_blanks(cell.source, begin, end)
        if had_regions and begin not in cell.source:  # nbgrader would take all of it for the solution
            shaped.append((cell, cell.source))
    # nbgrader gives every code cell the kernel's blank, which in an SQL cell would be a syntax error.
    answers = [cell for cell in notebook.cells if cell.cell_type == "code" and utils.is_solution(cell)]
    queries = [(cell, found[0]) for cell in answers if (found := _SQL_MAGIC.match(cell.source))]
    notebook, resources = step(notebook, resources)
    for cell, magic in queries:
        first, *others = map(re.escape, step.code_stub[resources["language"]].split("\n"))
        body = re.sub(r"\s*".join([first, *others]), _SQL_BLANK, cell.source.removeprefix(magic))
        cell.source = magic + body
    for cell, source in shaped:
        cell.source = source
    return notebook, resources


def _prepare_selfcheck(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    judged = any(judged_exercise(cell.source) or is_judged(cell.source) for cell in code)
    # A notebook that moved over by `%%judge` alone keeps its stubs, which students may already have.
    judged = judged and all(grade_id(cell) != ADDED_IMPORT for cell in code)
    watched = {name for cell in code if is_judged(cell.source) for name in cells_named(cell.source)}
    for cell in code:
        cell.source = code_text.for_students(cell.source)
        if judged and utils.is_solution(cell):  # so that Run All gets through an untouched notebook
            cell.source = _BARE_RAISE.sub("", cell.source)
        if grade_id(cell) in watched and not magics.has_cell_magic(cell.source):
            cell.source = f"{ANSWER_LINE.format(grade_id(cell))}\n{cell.source}"
    return notebook, resources


def _import_where_used(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
    """In the release alone, so that the gradebook's tests stay those of the source."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if any(_IMPORTS_SELFCHECK.search(cell.source) for cell in code):
        for cell in (cell for cell in code if not utils.is_solution(cell)):
            cell.source = code_text.importing_selfcheck(cell.source)
    return notebook, resources


def _drop_unused_attachments(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
    """An image in a solution or a mark scheme would otherwise stay in the file."""
    for cell in notebook.cells:
        for name in list(cell.get("attachments", ())):
            if not any(f"attachment:{spelling}" in cell.source for spelling in (name, quote(name))):
                del cell.attachments[name]
    return notebook, resources
