"""Looking for solutions, hidden tests and mark schemes in what students are about to get."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nbgrader import utils
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

from fairmark.authoring.exercise import Exercise
from fairmark.course.folder import Course
from fairmark.grading.inert_selfcheck import CODE
from fairmark.judge.graders import Graders
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.compiled import Compiled
from fairmark.runner.policy import MIB

# A marker that survives was misspelt or miscased, so its region has survived too.
_MARKER = re.compile(
    r"^[ \t\"]*(?:[#=%/*]|<!--)[ #=%/*-]*(begin|end)[ _-]*(solutions?|hidden[ _-]*tests?|mark[ _-]*scheme)"
    r"[ #=*>-]*(?:\\n)?[\",]*\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_SHORTEST_SECRET = 24  # anything shorter turns up by chance
_LARGEST_SCANNED = 20 * MIB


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
                    yield f"{name} has an END {kind.upper()} marker with no BEGIN before it."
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
    for name, content in files.items():
        if isinstance(content, Path) and content.stat().st_size <= _LARGEST_SCANNED:
            content = content.read_bytes()
        # Our own modules are the same in every release, and could match a short solution by chance.
        if isinstance(content, bytes) and name != CODE:
            yield from _scan(name, content.decode(errors="replace"), secrets)


def _scan(where: str, text: str, secrets: dict[str, str]) -> Iterator[str]:
    if marker := _MARKER.search(text):
        yield f"{where} would be released with the marker {marker[0].strip()!r} and the text that it guards."
    squeezed = _squeezed(text)
    for secret, what in secrets.items():
        if secret in squeezed or json.dumps(secret)[1:-1] in squeezed:
            yield f"{where} would be released with {what} in it."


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
        for line in [] if whole else source.split("\n"):
            if begin in line:
                region = []
            elif end in line:
                yield kind, None if region is None else "\n".join(region)
                region = None
            elif region is not None:
                region.append(line)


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
                if tree := code_text.parse(source):
                    body = getattr(tree.body[0], "body", tree.body)
                    first = body[min(len(body) - 1, bool(exercise._reference.__doc__))].lineno
                    secrets[_squeezed("\n".join(source.split("\n")[first - 1 :]))] = (
                        f"the reference {exercise.name}"
                    )
    return secrets


def _squeezed(text: str) -> str:
    return "".join(text.split())
