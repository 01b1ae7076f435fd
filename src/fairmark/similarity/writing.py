"""What one student wrote, apart from all that the instructor gave them."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from fairmark.basics.text import decode, words
from fairmark.checks.variants import plain_id
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.course.submission import read_submission, support_files
from fairmark.grading.restore.find import find_notebooks
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.similarity.code_fingerprints import Code, Fingerprint, read_code, runs_of
from fairmark.similarity.ranking import Fingerprints

LONGEST = 500_000  # of a student's text, this many characters are compared
_WORDS_IN_A_RUN = 5
_LONGEST_MESSAGE = 240
_COMMENT = re.compile(r"#(.*)")
_DOCSTRING = re.compile(r"^[ \t]*(\"\"\"|''')(.*?)\1", re.MULTILINE | re.DOTALL)
_ADDRESS = re.compile(r"data:[\w/+;]+,[\w+/=]+")  # a pasted picture
# Jupyter's, VS Code's and Colab's ids are random. Other tools count, as in `cell-3` or `00000003`.
_RANDOM_ID = re.compile(r"(?!0000|.*cell|restored)[\w-]{8,}")


@dataclass
class Passage:
    """A cell, or a Python file."""

    label: str
    source: str
    is_code: bool
    code: list[Fingerprint]
    prose: list[Fingerprint]
    spelling: int = 0


def of_whole(answer: list[Fingerprint]) -> int:
    """One more fingerprint, which tells an equal answer from one that merely holds all of this one."""
    return hash(frozenset(each.value for each in answer))


@dataclass
class Writing:
    passages: list[Passage] = field(default_factory=list)
    cell_ids: dict[int, str] = field(default_factory=dict)  # of the cells that they added
    # By how they fail a test: that test's id, and what it said.
    wrong_results: dict[int, tuple[str, str]] = field(default_factory=dict)
    typed_ids: set[str] = field(default_factory=set)  # that chose their variants, as by `plain_id`

    def for_ranking(self) -> Fingerprints:
        answers = [kind for passage in self.passages for kind in (passage.code, passage.prose) if kind]
        whole = {of_whole(answer): {each.value for each in answer} for answer in answers}
        arrays = [np.array([value, *values], np.int64) for value, values in whole.items()]
        codes = [(of_whole(each.code), each.spelling) for each in self.passages if each.code]
        spellings = {hash(code): code[0] for code in codes}
        return Fingerprints(arrays, list(self.wrong_results), list(self.cell_ids), spellings)

    def fingerprints(self) -> set[int]:
        written = {each.value for passage in self.passages for each in (*passage.code, *passage.prose)}
        return {*written, *self.cell_ids, *self.wrong_results}


class WritingReader:
    def __init__(self, course: Course, assignment: str, blueprints: list[Blueprint]) -> None:
        self._course, self._assignment, self._blueprints = course, assignment, blueprints
        self._support = support_files(course, assignment)
        cells = [cell for blueprint in blueprints for cell in blueprint.cells]
        self._texts = {text for blueprint in blueprints for text in blueprint.texts}
        self._ids = {cell.cell_id for cell in cells}
        self._given: set[int] = set()
        given = [self._passage("", cell.public, cell.cell_type == "code") for cell in cells]
        given += [self._passage("", cell.public, False) for cell in cells]  # quoted in an answer
        self._given = Writing(given).fingerprints()

    def read(self, student: str, folder: str) -> Writing | None:
        """None if they handed in no notebook that can be read."""
        files = read_submission(self._course, self._course.submitted(folder, self._assignment)).files
        found = find_notebooks(self._blueprints, files)
        notebooks = [each.notebook for each in found.values() if each.notebook]
        if not notebooks:
            return None
        writing, room = Writing(), LONGEST
        for blueprint in self._blueprints:
            if blueprint.variants and (own := found[blueprint.name].notebook):
                code = (cell.source for cell in own.cells if cell.cell_type == "code")
                writing.typed_ids.add(plain_id(blueprint.variants.typed_in(code)))
        texts = []
        for notebook in notebooks:
            for number, cell in enumerate(notebook.cells, start=1):
                if code_text.plain(cell.source) not in self._texts:
                    texts.append((cell.tag or f"cell {number}", cell.source, cell.cell_type == "code"))
                if not cell.tag and cell.id not in self._ids and _RANDOM_ID.fullmatch(cell.id):
                    is_given = cell.source.strip() and code_text.plain(cell.source) in self._texts
                    writing.cell_ids |= {} if is_given else {hash(("id", cell.id)): cell.id}
        for name, path in files.items():
            if name.endswith(".py") and path.name not in ("selfcheck.py", *self._support):
                with path.open("rb") as file:
                    texts.append((name, decode(file.read(LONGEST))[0], True))
        for label, source, is_code in texts:
            source = _ADDRESS.sub("", source)[:room]
            room -= len(source)
            writing.passages.append(self._passage(label, source, is_code))
        writing.wrong_results = dict(self._wrong_results(student))
        return writing

    def _passage(self, label: str, source: str, is_code: bool) -> Passage:
        lines = _remarks(source) if is_code else enumerate(source.split("\n"), start=1)
        prose = runs_of([(word, number) for number, line in lines for word in words(line)], _WORDS_IN_A_RUN)
        code = read_code(source) if is_code else Code([])
        own = (
            [each for each in found if each.value not in self._given] for found in (code.fingerprints, prose)
        )
        return Passage(label, source, is_code, next(own), next(own), code.spelling)

    def _wrong_results(self, student: str) -> Iterator[tuple[int, tuple[str, str]]]:
        result = read_result(self._course.autograded(student, self._assignment))
        for notebook, cells in result.notebooks.items() if result else ():
            for name, cell in cells.items():
                if cell.behaviour and cell.score != cell.max_score:
                    said = textwrap.shorten(cell.message, _LONGEST_MESSAGE, placeholder="…")
                    yield hash((notebook, name, cell.behaviour)), (name, said)


def _remarks(source: str) -> list[tuple[int, str]]:
    """The lines of comments and docstrings, each with its number."""
    lines = enumerate(source.split("\n"), start=1)
    found = [(number, comment[1]) for number, line in lines if (comment := _COMMENT.search(line))]
    number, counted = 1, 0
    for docstring in _DOCSTRING.finditer(source):
        number, counted = number + source.count("\n", counted, docstring.start(2)), docstring.start(2)
        found += enumerate(docstring[2].split("\n"), start=number)
    return sorted(found)
