"""Where one student stands with one published assignment: what they may see, and what they may do."""

from __future__ import annotations

from datetime import datetime

from fairmark.feedback.feedback import gets_a_page
from fairmark.gradebook import handins, regrades
from fairmark.gradebook.deadlines import Deadlines
from fairmark.gradebook.handins import Publication, Upload
from fairmark.gradebook.marks import ClassMarks, StudentMarks, load_marks
from fairmark.gradebook.store import Store
from fairmark.marking.questions import Question, list_questions
from fairmark.serving.live_course import LiveCourse


class Refused(Exception):
    """The message is for the student. `status` is HTTP's."""

    def __init__(self, status: int, message: str, **details: object) -> None:
        super().__init__(message)
        self.status, self.details = status, details


def has_more_time(deadlines: Deadlines, student: str, at: datetime) -> bool:
    """Whether an extension of theirs is still running."""
    own, usual = deadlines.due(student), deadlines.rules.due
    return bool(own and usual and own > usual and not deadlines.days_late(student, at))


class Standing:
    """It lasts for one request, which came `at` that time."""

    def __init__(
        self,
        live: LiveCourse,
        student: str,
        assignment: str,
        at: datetime,
        publications: dict[str, Publication] | None = None,
    ) -> None:
        publications = publications or live.publications()
        self.term = live.term(publications)
        if assignment not in publications or assignment not in self.term.deadlines:
            raise Refused(404, "There is no such assignment, or it is not published now.")
        self.live, self.course = live, live.course
        self.student, self.assignment = student, assignment
        self.deadlines = self.term.deadlines[assignment]
        self.team = self.deadlines.team(student)
        self.has_marks_out = publications[assignment].marks
        # Nobody can both read the results of hidden tests and hand in again.
        self.is_open = not self.has_marks_out or has_more_time(self.deadlines, student, at)
        self._class_marks: ClassMarks | None = None

    def uploads(self) -> list[Upload]:
        """Their team's, oldest first."""
        with self.live.handins.reading(handins.SCHEMA) as db:
            return list(filter(self.may_see, handins.uploads_of(db, self.assignment, self.team)))

    def may_see(self, upload: Upload) -> bool:
        """Someone who changes teams does not bring their old team's work."""
        return self.student in upload.team or set(upload.team) <= set(self.team)

    def counting_time(self) -> datetime | None:
        """When the work that counts was handed in."""
        work = self.deadlines.work(self.student)
        return work.timestamp if work else None

    @property
    def class_marks(self) -> ClassMarks:
        """With this student alone. Python 3.11's `cached_property` would make all requests take turns."""
        if self._class_marks is None:
            self._class_marks = load_marks(self.course, self.assignment, [self.student])
        return self._class_marks

    @property
    def marks(self) -> StudentMarks | None:
        """None unless they may see them."""
        if self.is_open or self.live.has_faulty_deadlines(self.assignment):
            return None
        return next(filter(gets_a_page, self.class_marks.students), None)

    @property
    def total(self) -> float | None:
        marks = self.marks
        return round(marks.total, 4) if marks and marks.final else None

    def questions(self) -> dict[str, Question]:
        """Those that count, by key."""
        listed = list_questions(self.course, self.assignment, self.class_marks.blueprints)
        return {question.key: question for question in listed if not question.dropped}

    def requests(self) -> list[regrades.Request]:
        with Store(self.course) as store, store.reading(regrades.SCHEMA) as db:
            return regrades.read_requests(db, self.assignment, self.team)

    def ask_for_regrade(self, key: str, reason: str) -> None:
        if self.marks is None:
            raise Refused(409, "You can ask for a regrade once you have your marks.")
        question = self.questions().get(key)
        if question is None:
            raise Refused(422, "Choose the question that should be marked again.")
        if not 0 < len(reason) <= regrades.LONGEST_TEXT:
            raise Refused(422, f"Give a reason, of {regrades.LONGEST_TEXT:,} characters at most.")
        place = question.place[:2]
        with Store(self.course) as store, store.writing(regrades.SCHEMA) as db:
            for request in regrades.read_requests(db, self.assignment, self.team):
                if request.is_open and (request.notebook, request.cell) == place:
                    raise Refused(409, "A request about this question is still waiting for its reply.")
            regrades.add_request(db, self.assignment, self.student, *place, reason)
