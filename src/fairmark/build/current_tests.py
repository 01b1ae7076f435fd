"""Keeping the gradebook's tests in step with the source."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from nbgrader import utils
from nbgrader.preprocessors import InstantiateTests

from fairmark.basics.errors import FairmarkError
from fairmark.build.audit import Audit
from fairmark.build.compile import compile_assignment, is_marked
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells, notebook_paths
from fairmark.gradebook import records
from fairmark.gradebook import tables as book
from fairmark.gradebook.basis import changed_parts, in_words, read_basis, uses_graders
from fairmark.gradebook.blueprints import load_blueprints, solution_edited
from fairmark.gradebook.cells_table import read_assignment_cells, update_cells
from fairmark.judge.audit.exercises import Finding
from fairmark.notebook.blueprint import Blueprint, StoredCell, grade_id
from fairmark.notebook.code_text import for_students
from fairmark.notebook.compiled import Compiled
from fairmark.notebook.variants import find_variants


def current_blueprints(
    course: Course, gradebook: book.Gradebook, assignment: str, say: Callable[[str], None]
) -> list[Blueprint]:
    """The tests to grade by. An edit to the source, graders/ or reference/ counts if the solution passes it.

    The gradebook still has the tests from before an edit that fails, so grading goes on by those. Nothing
    keeps the earlier graders, so an edit to them that fails is an error.
    """
    with gradebook.transaction() as db:
        stored = read_assignment_cells(db, assignment)
    if not stored:
        compiled = compile_assignment(course, assignment)
        _check_key(course, gradebook, assignment, [each.blueprint for each in compiled], say)
        update_cells(gradebook.course, gradebook, assignment, compiled)
    elif (new_solution := solution_edited(gradebook.course, assignment)) or _tests_edited(
        course, assignment, stored
    ):
        try:
            compiled = compile_assignment(course, assignment)
            require_same_variants(compiled, stored)
            if new_solution or {each.blueprint.name: each.stored_cells for each in compiled} != stored:
                if problems := _problems(Audit(course, assignment, compiled).quick()):
                    raise FairmarkError(_in_brief(problems))
                update_cells(gradebook.course, gradebook, assignment, compiled)
                say(f"The source of {assignment} has changed since release. Grading by the current source.")
        except FairmarkError as error:
            say(f"The source of {assignment} has changed, but grading is by the released tests. {error}")
    with gradebook.transaction() as db:
        blueprints = load_blueprints(gradebook.course, db, assignment)
    _check_key(course, gradebook, assignment, blueprints, say)
    return blueprints


def require_same_variants(compiled: list[Compiled], stored: dict[str, dict[str, StoredCell]]) -> None:
    for each in compiled:
        cells = stored.get(each.blueprint.name, {}).values()
        released = find_variants(cell.source for cell in cells if cell.cell_type == "code")
        if released and released != each.blueprint.variants:
            raise FairmarkError(f"Students worked on {released.count} variants. Put `of` back as it was.")


def require_sound(auditor: Audit, advice: str) -> None:
    if problems := _problems(auditor.quick()):
        raise FairmarkError(f"Not released. {_in_brief(problems)} {advice}".strip())


def _problems(findings: Iterable[tuple[str, Finding]]) -> list[str]:
    """Those of the first finding that has any. The later ones are never worked out."""
    return next((finding.problems for _, finding in findings if finding.problems), [])


def _in_brief(problems: list[str]) -> str:
    more = f" ({len(problems) - 3} more: see `fairmark audit`.)" if problems[3:] else ""
    return " ".join(problems[:3]) + more


def _check_key(
    course: Course,
    gradebook: book.Gradebook,
    assignment: str,
    blueprints: list[Blueprint],
    say: Callable[[str], None],
) -> None:
    """Prove graders/ and reference/ unless they are as last accepted, and record what was looked at."""
    basis = read_basis(course, assignment, blueprints, Digests(course.state(assignment), save=False))
    with gradebook.store.reading(records.SCHEMA) as store:
        earlier = records.read_checked(store, assignment)
    edited = basis.key and basis.key != earlier.accepted
    problems = _key_problems(course, assignment, blueprints) if edited else []
    if problems:
        checked = records.Checked(basis.source, earlier.accepted, basis.key)
    else:
        checked = records.Checked(basis.source, basis.key or earlier.accepted)
    if checked != earlier:
        with gradebook.store.writing(records.SCHEMA) as store:
            records.save_checked(store, assignment, checked)
    folders = changed_parts(earlier.accepted, basis.key)
    if problems:
        cause = f"The edit to {in_words(folders)} is refused" if folders else "graders/ cannot be graded by"
        raise FairmarkError(
            f"{cause}, and no mark has changed. {_in_brief(problems)} "
            "The graders and the solution in the source must agree."
        )
    if folders:
        say(f"The solution passes after the edit to {in_words(folders)}. Grading by it.")


def _key_problems(course: Course, assignment: str, blueprints: list[Blueprint]) -> list[str]:
    """How the source's solution fares on the tests that will be graded by, where those use the graders."""
    by_name = {each.name: each for each in blueprints}
    try:
        compiled = [
            replace(each, blueprint=by_name[each.blueprint.name])
            for each in compile_assignment(course, assignment)
            if each.blueprint.name in by_name
        ]
        findings = Audit(course, assignment, compiled).quick()
        problems = _problems(pair for pair in findings if pair[0] == "the solution")
    except FairmarkError as error:
        return [str(error)]
    classic = tuple(
        f"The solution fails the cell {cell.name} of {each.name}.ipynb"
        for each in blueprints
        for cell in each.cells
        if cell.role == "test" and not uses_graders(cell)
    )
    return [problem for problem in problems if not problem.startswith(classic)]


def _tests_edited(course: Course, assignment: str, stored: dict[str, dict[str, StoredCell]]) -> bool:
    """A quick look, which spares compiling the source on every run."""
    autotest = InstantiateTests(config=course.config).autotest_delimiter
    for name, stored_cells in stored.items():
        cells = {grade_id(c): c for c in authored_cells(course, assignment, name) if is_marked(c)}
        for id, cell in cells.items():
            stored_cell = stored_cells.get(id)
            if stored_cell is None or (
                utils.is_grade(cell) and cell.metadata.nbgrader.get("points") != stored_cell.points
            ):
                return True
            if (
                stored_cell.locked
                and autotest not in cell.source
                and for_students(cell.source) != stored_cell.source
            ):
                return True
        # Cells that the source lacks may be a header given on nbgrader's command line, so go by age.
        if cells and stored_cells.keys() - cells.keys():
            source = notebook_paths(course, assignment)[name]
            if _modified(source) > _modified(course.release(assignment) / f"{name}.ipynb"):
                return True
    return False


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
