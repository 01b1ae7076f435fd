"""Looking for solutions, hidden tests and mark schemes in what students are about to get."""

from __future__ import annotations

import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nbgrader import utils
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

from fairmark.authoring.exercise import Exercise
from fairmark.build.markers import find_marker
from fairmark.build.readable_text import Reading, TooMuchToRead, readings
from fairmark.build.tables import FEWEST_ROWS, SHARE_OF_ROWS, holds
from fairmark.checks.source import magics
from fairmark.course.folder import Course
from fairmark.grading.inert_selfcheck import CODE
from fairmark.judge.graders import Graders
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.compiled import Compiled

_SHORTEST_SECRET = 24  # anything shorter turns up by chance


def find_leaks(
    course: Course, compiled: list[Compiled], files: dict[str, Path | bytes], graders: Graders
) -> Iterator[str]:
    secrets: dict[str, str] = {}  # from squeezed text to what it is
    never_in_a_cell = set()
    for each in compiled:
        judged = {
            a.name for s in each.blueprint.cells if s.exercise and (a := each.blueprint.answer_for(s.name))
        }
        for cell in each.authored:
            name = grade_id(cell) or "a cell"
            for kind, region in _regions(course, cell.source, utils.is_solution(cell)):
                if region is None:
                    yield f"{name} has an END {kind.upper()} marker with no BEGIN before it. Add one."
                    continue
                secrets[_squeezed(region)] = f"the {kind} of {name}"
                # A classic notebook may well show, as an example, the lines that it later asks for.
                if kind == "mark scheme" or (
                    kind == "solution" and (name in judged or cell.cell_type != "code")
                ):
                    never_in_a_cell.add(_squeezed(region))
    secrets |= _grader_secrets(graders)
    secrets = {text: what for text, what in secrets.items() if len(text) >= _SHORTEST_SECRET}

    for each in compiled:
        for cell in each.release.cells:
            where = f"{each.blueprint.name}.ipynb, in {grade_id(cell) or 'an unmarked cell'},"
            yield from _scan(where, cell.source, {t: w for t, w in secrets.items() if t in never_in_a_cell})
    hidden = _hidden_data(course)
    for name, content in files.items():
        # Our own modules are the same in every release, and could match a short solution by chance.
        if name != CODE:
            yield from dict.fromkeys(_scan_file(name, content, secrets, hidden))


def _scan_file(
    name: str, content: Path | bytes, secrets: dict[str, str], hidden: dict[str, Reading]
) -> Iterator[str]:
    try:
        for reading in readings(name, content):
            for text in reading.texts:
                yield from _scan(reading.name, text, secrets)
            for path, original in hidden.items():
                if _is_copy(reading, original):
                    yield f"{reading.name} would be released, and is or holds a copy of {path}. Remove it."
    except TooMuchToRead as problem:
        yield f"{name} {problem}. Hand it out separately, and name it in c.Fairmark.allow_paths."


def _scan(where: str, text: str, secrets: dict[str, str]) -> Iterator[str]:
    if marker := find_marker(text):
        yield f"{where} would be released with the marker {marker!r} and the text that it guards."
    squeezed = _squeezed(text) if secrets else ""
    for secret, what in secrets.items():
        if secret in squeezed or json.dumps(secret)[1:-1] in squeezed:
            yield f"{where} would be released with {what} in it."


def _hidden_data(course: Course) -> dict[str, Reading]:
    """The files in graders/, whether or not an exercise there uses them."""
    paths = [path for path in sorted((course.root / "graders").rglob("*")) if path.is_file()]
    names = {str(path.relative_to(course.root)): path for path in paths if path.name != "__init__.py"}
    return {
        name: next(readings(name, path))
        for name, path in names.items()
        if "__pycache__" not in name and "/." not in name and path.read_bytes().strip()
    }


def _is_copy(released: Reading, hidden: Reading) -> bool:
    if released.data == hidden.data:
        return True
    theirs, secret = released.rows, hidden.rows
    if secret and secret == theirs:
        return True
    if len(secret) >= FEWEST_ROWS and len(secret & theirs) >= SHARE_OF_ROWS * len(secret):
        return True
    # Reading a large file as a table takes seconds, so that is done only if there is one to look for.
    is_data = not hidden.name.endswith(".py") and len(hidden.table) >= FEWEST_ROWS
    return is_data and holds(released.table, hidden.table)


def _regions(course: Course, source: str, is_answer: bool) -> Iterator[tuple[str, str | None]]:
    """Each secret region's kind and text. The text is None where a region ends that never began."""
    solution, tests, scheme = (
        c(config=course.config) for c in (ClearSolutions, ClearHiddenTests, ClearMarkScheme)
    )
    markers = {
        "solution": (solution.begin_solution_delimeter, solution.end_solution_delimeter),
        "hidden tests": (tests.begin_test_delimeter, tests.end_test_delimeter),
        "mark scheme": (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
    }
    whole = is_answer and solution.begin_solution_delimeter not in source
    if whole:
        yield "solution", source
    for kind, (begin, end) in markers.items():
        region: list[str] | None = None
        just_ended = False  # a doubled END marker guards nothing, and nbgrader drops it
        for line in [] if whole else source.split("\n"):
            if begin in line:
                region = []
            elif end in line:
                if region is not None or not just_ended:
                    yield kind, None if region is None else "\n".join(region)
                region, just_ended = None, True
            elif region is not None:
                region.append(line)
            elif line.strip():
                just_ended = False


def _grader_secrets(graders: Graders) -> dict[str, str]:
    secrets = {
        _squeezed(path.read_text(errors="replace")): str(path.relative_to(graders.root))
        for path in graders.files
        if path.suffix == ".py" and path.name != "__init__.py"
    }
    for exercise in graders.exercises.values():
        if isinstance(exercise, Exercise):
            with suppress(OSError, TypeError):
                source = inspect.getsource(exercise._reference)
                if tree := magics.parse(source):
                    body = getattr(tree.body[0], "body", tree.body)
                    first = body[min(len(body) - 1, bool(exercise._reference.__doc__))].lineno
                    secrets[_squeezed("\n".join(source.split("\n")[first - 1 :]))] = (
                        f"the reference {exercise.name}"
                    )
    return secrets


def _squeezed(text: str) -> str:
    return "".join(text.split())
