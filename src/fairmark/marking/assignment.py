"""An assignment that is open for marking. Marks are read afresh each time, as other programs change them."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.course.source import notebook_paths
from fairmark.gradebook import markers, requests, rubrics
from fairmark.gradebook import tables as book
from fairmark.gradebook.blueprints import load_blueprints
from fairmark.gradebook.fixes import Fix, read_fixes
from fairmark.gradebook.hand_marks import HandMark, questions_stamp, read_hand_marks
from fairmark.gradebook.history import Edit, changing_marks
from fairmark.gradebook.rubrics import Rubric
from fairmark.gradebook.teams import read_teams, work_of
from fairmark.marking.alike import Similarity
from fairmark.marking.answers import AnswerIndex, Summary
from fairmark.marking.questions import Question, list_questions

log = logging.getLogger(__name__)
T = TypeVar("T")

RECHECK_SECONDS = 2.0  # how long a changed test, team or fix can go unnoticed


class Resent(Exception):
    """This request has been carried out already, and its reply was lost."""

    def __init__(self, outcome: dict[str, Any]) -> None:
        self.outcome = outcome


class OpenAssignment:
    """Use as a context manager. Threads may share it, and it takes no lock that `grade` waits for."""

    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        no_marks = FairmarkError(f"{name} has no marks yet. Run `fairmark grade {name}`.")
        if not book.exists(course):
            raise no_marks
        self.gradebook = book.Gradebook(course)
        self._lock = threading.Lock()
        self._stamp: object = None
        self._similarities: dict[str, Similarity] = {}
        with self.gradebook.transaction() as db:
            if book.find_assignment(db, name) is None:
                raise no_marks
        self._load()

    def __enter__(self) -> OpenAssignment:
        return self

    def __exit__(self, *_: object) -> None:
        self.gradebook.__exit__()

    def refresh(self) -> None:
        """Take up changes to the questions and the teams."""
        with self._lock:
            if time.monotonic() - self._loaded > RECHECK_SECONDS:
                try:
                    self._load()
                except (FairmarkError, RuntimeError) as error:
                    log.info("The questions stay as they were, as the source may be half edited: %s", error)

    def _load(self) -> None:
        self._loaded = time.monotonic()
        self._fixes: list[Fix] | None = None
        source = notebook_paths(self.course, self.name).values()
        with self.gradebook.transaction() as db:
            stamp = questions_stamp(db, self.name), [path.stat().st_mtime_ns for path in source]
            blueprints = load_blueprints(self.course, db, self.name) if stamp != self._stamp else None
        if blueprints is not None:
            self.questions = list_questions(self.course, self.name, blueprints)
            self.answers = AnswerIndex(self.course, self.name, self.questions)
            self._stamp = stamp
        self.teams = read_teams(self.gradebook, self.name)
        self._work_of = work_of(self.course, self.gradebook, self.name)

    def question(self, key: str) -> Question:
        for question in self.questions:
            if question.key == key:
                return question
        raise FairmarkError(f"{self.name} has no question {key} now. Reload the page.")

    def owner(self, student: str) -> str:
        """The student whose submission counts for this one: another only in a team."""
        return self._work_of.get(student, student)

    def team_of(self, student: str) -> tuple[str, list[str]]:
        return next(((name, ids) for name, ids in self.teams.items() if student in ids), ("", []))

    def marks(self, question: Question, students: Collection[str] | None = None) -> dict[str, HandMark]:
        """Of those whose work has been graded. A team's work is there once."""
        with self.gradebook.store.reading(rubrics.SCHEMA) as store, self.gradebook.transaction() as db:
            return self.counted(read_hand_marks(db, store, self.name, question.place, students))

    def counted(self, marks: dict[str, T]) -> dict[str, T]:
        excluded = self.course.excluded_students
        return {id: mark for id, mark in marks.items() if self.owner(id) == id and id not in excluded}

    def rubric(self, question: Question, edit: Edit | None = None) -> Rubric:
        if edit:
            stored = rubrics.read_rubrics(edit.store, self.name)
        else:
            with self.gradebook.store.reading(rubrics.SCHEMA) as store:
                stored = rubrics.read_rubrics(store, self.name)
        return stored.get(question.place[:2]) or question.first_rubric

    def fixes(self, question: Question) -> dict[str, Fix]:
        """By student: the small change that `grade --explain` found would make a test pass."""
        if question.by_hand:
            return {}
        if (found := self._fixes) is None:
            found = self._fixes = read_fixes(self.course, self.name)
        return {fix.student: fix for fix in found if (fix.notebook, fix.test) == question.place[:2]}

    def similarity(self, question: Question, summaries: Mapping[str, Summary]) -> Similarity:
        found = self._similarities.get(question.key)
        if found is None or not found.covers(summaries):
            found = self._similarities[question.key] = Similarity(summaries, found)
        return found

    @contextmanager
    def editing(
        self, students: Collection[str] | None, marker: str, cause: str, request: str = ""
    ) -> Iterator[Edit]:
        """`request` is the id that a page gave this change. Raises Resent if it is known."""
        schemas = [rubrics.SCHEMA, markers.SCHEMA, requests.SCHEMA]
        with changing_marks(
            self.gradebook, self.name, students, who=marker, cause=cause, schemas=schemas
        ) as edit:
            if request and (outcome := requests.read_outcome(edit.store, request)) is not None:
                raise Resent(outcome)
            yield edit
            if request and not edit.refusal:
                requests.save_outcome(edit.store, request, edit.outcome)
