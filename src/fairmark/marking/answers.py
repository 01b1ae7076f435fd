"""What each student wrote for each question, and a small summary of it that can be kept for a whole class."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE, Result, read_result
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE
from fairmark.grading.excuses import may_be_an_answer
from fairmark.marking.questions import Question, locate
from fairmark.notebook import code_text
from fairmark.pages.graded import GradedCell, read_cells
from fairmark.pages.outline import Outline, is_instructors

TEXT_COMPARED = 1500  # characters of an answer by which similar ones are found
_LINKED_PICTURE = re.compile(r"""(?:!\[[^\]\n]{0,200}\]\(|\bsrc=["']?+)(?!attachment:|data:|https?:)""")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


@dataclass
class Answer:
    """One student's work on one question."""

    cells: list[tuple[str, GradedCell]] = field(default_factory=list)  # as answer, added or elsewhere
    context: list[GradedCell] = field(default_factory=list)  # the instructor's cells, with this run's output
    untouched: bool = True  # the answer cell is empty or as it was handed out

    @property
    def text(self) -> str:
        written = [cell for role, cell in self.cells if role != "answer" or not self.untouched]
        return "\n\n".join(cell.source for cell in written)


@dataclass(frozen=True, slots=True)
class Summary:
    digest: str  # of what the student wrote
    whole: str  # of that with its outputs, pictures and files: equal for identical answers
    blank: bool
    text: str
    behaviour: str = ""
    has_right_values: bool = False  # if they are in another form, its group is where a marker sees it


class GradedNotebook:
    """A student's graded notebook, with each cell placed under its question."""

    def __init__(self, outline: Outline, cells: list[GradedCell]) -> None:
        located = locate(outline, [(cell.name, cell.source) for cell in cells])
        handed_out = {original.public.strip() for original in outline.blueprint.cells}
        self.cells = [
            (cell, section, original)
            for cell, (section, original) in zip(cells, located, strict=True)
            if original or not (is_instructors(cell) or _is_one_of(cell, handed_out))
        ]

    def answer(self, question: Question) -> Answer:
        answer, work = Answer(), question.work
        at = next((i for i, (_, _, original) in enumerate(self.cells) if work and original is work), None)
        if work and work.role == "answer" and at is not None:
            cell = self.cells[at][0]
            answer.untouched = not cell.attachments and code_text.plain(cell.source) in {"", *work.texts}
        elsewhere = self._elsewhere(at) if answer.untouched and question.by_hand else set()
        for index, (cell, section, original) in enumerate(self.cells):
            if original is None and section is question.section:
                answer.cells.append(("added", cell))
            elif original is None and index in elsewhere:
                answer.cells.append(("elsewhere", cell))
            elif original and index == at and original.role == "answer":
                answer.cells.append(("answer", cell))
            elif original and section is question.section and cell.outputs:
                answer.context.append(cell)
        return answer

    def _elsewhere(self, at: int | None) -> set[int]:
        """Where else to look when the answer cell is untouched: just above it, or under no question."""
        if at is None:
            return set(range(len(self.cells)))
        found = {index for index in range(at, len(self.cells)) if not self.cells[index][1].work}
        # A question's text that the student typed into no longer matches, and so falls in the section above.
        _, section, work = self.cells[at]
        for above in range(at - 1, -1, -1) if work and work.role == "answer" else ():
            _, its_section, original = self.cells[above]
            if original and (its_section is not section or original is section.originals[0]):
                break
            found.add(above)
        last = max(index for index, (_, _, original) in enumerate(self.cells) if original)
        return found | set(range(last, len(self.cells)))


def _is_one_of(cell: GradedCell, texts: set[str]) -> bool:
    return not cell.attachments and (not cell.source.strip() or cell.source.strip() in texts)


class AnswerIndex:
    """Summaries of a class's answers. A student's are read again when grading has replaced their folder."""

    def __init__(self, course: Course, assignment: str, questions: list[Question]) -> None:
        self._course, self._assignment, self._questions = course, assignment, questions
        self._outlines = {question.place.notebook: question.outline for question in questions}
        self._not_theirs = {TIMESTAMP_FILE, SECRET_FILE, RESULT_FILE}
        for folder in (course.source(assignment), course.release(assignment)):
            self._not_theirs |= set(_listing(folder))
        self._watched = [f"/{RESULT_FILE}", *(f"/{name}.ipynb" for name in self._outlines)]
        self._folders: dict[str, str] = {}
        self._read: dict[str, tuple[object, dict[str, Summary]]] = {}
        self._lock = threading.Lock()

    def summaries(
        self, question: Question, students: Iterable[str], *, recheck: bool = True
    ) -> dict[str, Summary]:
        """Of those students who have a graded notebook that can be read.

        Without `recheck`, a notebook that was read before is taken to be unchanged.
        """
        key, read = question.key, {} if recheck else self._read
        found = ((id, (id in read and read[id][1].get(key)) or self.of(id).get(key)) for id in students)
        return {student: summary for student, summary in found if summary}

    def documents(self, student: str) -> list[str]:
        """Files handed in beside the notebook that could hold an answer, such as a scan of a proof."""
        names = _listing(self._folder(student))
        return [name for name in names if may_be_an_answer(name) and name not in self._not_theirs]

    def _folder(self, student: str) -> str:
        if student not in self._folders:
            self._folders[student] = str(self._course.autograded(student, self._assignment))
        return self._folders[student]

    def of(self, student: str) -> dict[str, Summary]:
        """By the question's key."""
        folder = self._folder(student)
        stamp = [_stamp(folder + name) for name in self._watched]
        with self._lock:
            if student not in self._read or self._read[student][0] != stamp:
                self._read[student] = stamp, self._summarise(student, Path(folder))
            return self._read[student][1]

    def _summarise(self, student: str, folder: Path) -> dict[str, Summary]:
        result = read_result(folder) or Result()
        documents = [_file_digest(folder / name) for name in self.documents(student)]
        notebooks = {
            name: GradedNotebook(outline, cells)
            for name, outline in self._outlines.items()
            if (cells := read_cells(folder, name)) is not None
        }
        summaries = {}
        for question in self._questions:
            if (notebook := notebooks.get(question.place.notebook)) is None:
                continue
            verdict = result.notebooks.get(question.place.notebook, {}).get(question.place.cell)
            is_right = verdict is not None and verdict.has_right_values
            if question.by_hand:
                summary = _summary(student, notebook.answer(question), documents)
                variant = result.variants.get(question.place.notebook)
                if variant and not summary.blank:  # the same words can be right in one variant alone
                    summary = replace(summary, whole=_digest([summary.whole, variant.number]))
            elif question.work and not is_right:
                summary = _summary(
                    student, notebook.answer(question), [], str(verdict.behaviour) if verdict else ""
                )
            else:  # most code is right, and is never compared with anyone's
                summary = Summary("", student, False, "", has_right_values=is_right)
            summaries[question.key] = summary
        return summaries


def _summary(student: str, answer: Answer, documents: list[str], behaviour: str = "") -> Summary:
    text = answer.text
    digest = _digest([_tidied(text), [cell.attachments for _, cell in answer.cells], documents])
    outputs = [_output(each) for _, cell in answer.cells for each in cell.outputs]
    # The same words show different pictures if they link to each student's own file.
    whole = _digest([digest, outputs, student if _LINKED_PICTURE.search(text) else ""])
    blank = answer.untouched and not documents and all(role == "answer" for role, _ in answer.cells)
    return Summary(digest, whole, blank, text[:TEXT_COMPARED], behaviour)


def _tidied(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().split("\n") if line.strip()]


def _output(output: dict) -> object:
    plain = output["text"] + output["data"].get("text/plain", "") + str(output.get("evalue", ""))
    return _ADDRESS.sub("", plain), [data for kind, data in output["data"].items() if kind != "text/plain"]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _file_digest(path: Path) -> str:
    """It survives moving the course."""
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            return _digest([(each.name, _file_digest(each)) for each in sorted(path.iterdir())])
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return path.name


def _stamp(path: str) -> object:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_ino, info.st_size, info.st_mtime_ns


def _listing(folder: Path | str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
