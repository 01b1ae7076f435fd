"""Random terms of marking, edits and kills, against a simple model of the totals.

The model knows what each person did, and nothing of how it is stored. A mark may be held at any time. One
that is called final must be the model's, and a term must end with every mark final.
"""

import os
import random
from dataclasses import dataclass, field, replace

import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.server import open_site
from tests.classroom import Classroom, cell
from tests.killing import killed_at_commit
from tests.marking.marked_class import PROOF, RIGHT, TEST, Marker, cells

pytestmark = pytest.mark.thorough
STUDENTS = ("s1", "s2", "s3")
DOUBLES = {"right": RIGHT["double"], "on 2": "def double(x):\n    return x + 2", "never": "double = abs"}
SEEDS = int(os.environ.get("FAIRMARK_TERMS", 3))
STEPS = 45


@dataclass(frozen=True)
class Mark:
    typed: float | None
    ticked: frozenset | None
    adjustment: float
    out_of: float
    attempt: int


@dataclass
class Model:
    points: dict = field(default_factory=lambda: {PROOF: 3, TEST: 2})  # in the source
    strict: bool = True  # whether the test tries 7 as well as 2
    starts: dict = field(default_factory=lambda: {PROOF: "zero", TEST: "automatic"})
    items: dict = field(default_factory=lambda: {PROOF: {}, TEST: {}})  # points, by the item's id
    attempts: dict = field(default_factory=dict)  # by student: its number, and its `double`
    marks: dict = field(default_factory=dict)  # by student and question
    adjustments: dict = field(default_factory=dict)

    def total(self, student):
        """None if nobody can know it yet."""
        scores = [self.score(student, question) for question in (PROOF, TEST)]
        return None if None in scores else max(sum(scores) + self.adjustments.get(student, 0), 0)

    def score(self, student, question):
        number, double = self.attempts[student]
        points = self.points[question]
        passes = double == "right" or (double == "on 2" and not self.strict)
        automatic = points * passes if question == TEST else None
        mark = self.marks.get((student, question))
        if mark is None:
            return automatic
        if mark.attempt != number:
            return None
        start = {"zero": 0, "full": points, "automatic": automatic}[self.starts[question]]
        items = [self.items[question].get(id, 0) for id in mark.ticked or ()]
        total = (start if mark.typed is None else mark.typed) + sum(items) + mark.adjustment
        if mark.typed and mark.out_of != points:
            return None
        return min(max(total, 0), points)


class Term:
    def __init__(self, root, rng):
        self.rng, self.model = rng, Model()
        sheet = [each for each in cells() if each.get("id") != "id-sum"]
        self.room = Classroom.classic(root, "c.ClearMarkScheme.enforce_metadata = False", cells=sheet)
        for student in STUDENTS:
            self.resubmit(student)
        self.room.grade()
        items = self.as_marker(lambda ta: ta.open("s1")["rubric"]["items"])
        self.model.items[PROOF] = {item["id"]: item["points"] for item in items}
        self.finals = 0

    def as_marker(self, work):
        with OpenAssignment(Course.open(self.room.root), "hw") as opened:
            return work(Marker(open_site(opened, "127.0.0.1", "ta1"), "ta1"))

    def check(self):
        students = load_marks(Course.open(self.room.root), "hw").students
        final = {student.id: student.total for student in students if student.final}
        assert final == pytest.approx({student: self.model.total(student) for student in final})
        self.finals += len(final)
        return final

    def resubmit(self, student=None):
        student = student or self.rng.choice(STUDENTS)
        number = self.model.attempts.get(student, [0])[0] + 1
        double = self.rng.choice(list(DOUBLES))
        self.room.hand_in(
            student, self.room.filled({"double": DOUBLES[double], "proof": f"{student}, try {number}"})
        )
        self.model.attempts[student] = number, double

    def change_points(self):
        question = self.rng.choice([PROOF, TEST])
        points = self.rng.choice([3, 4, 6])
        with self.room.editing_source() as source:
            cell(source, question.partition("/")[2]).metadata.nbgrader.points = points
        if "less than the manual marks" in self.room.grade():  # refused, so the teacher puts it back
            with self.room.editing_source() as source:
                cell(source, question.partition("/")[2]).metadata.nbgrader.points = self.model.points[
                    question
                ]
        else:
            self.model.points[question] = points

    def change_test(self):
        self.model.strict = not self.model.strict
        with self.room.editing_source() as source:
            cell(source, "double-check").source = (
                "assert double(2) == 4" + " and double(7) == 14" * self.model.strict
            )

    def grade(self):
        self.room.grade(*self.rng.choice([[], [], ["--force"], ["--student", self.rng.choice(STUDENTS)]]))

    def killed_grade(self):
        killed_at_commit(self.rng.randint(1, 4), lambda: self.room.grade("--force", "--jobs", "1"))

    def killed_mark(self):
        """It is killed before its last commit, or not at all, and so is made whole or not made."""
        student, question, score, mark = self.choose_mark()

        def work(ta):
            ta.save(ta.open(student, question, alone=True), **score)

        if not killed_at_commit(self.rng.randint(3, 6), lambda: self.as_marker(work)):
            self.note_mark(student, question, mark)

    def mark(self, student=None, question=None):
        student, question, score, mark = self.choose_mark(student, question)
        self.as_marker(lambda ta: ta.save(ta.open(student, question, alone=True), **score))
        self.note_mark(student, question, mark)

    def choose_mark(self, student=None, question=None):
        rng, model = self.rng, self.model
        student, question = student or rng.choice(STUDENTS), question or rng.choice([PROOF, PROOF, TEST])
        typed = rng.choice([None, None, 0, 1, 2])
        ticked = [id for id in model.items[question] if rng.random() < 0.5]
        adjustment = rng.choice([0, 0, -0.5])
        if typed is not None and rng.random() < 0.6:
            ticked, adjustment = None, 0
        score = {"given": typed, "ticked": ticked, "adjustment": adjustment}
        return student, question, score, Mark(typed, ticked, adjustment, model.points[question], 0)

    def note_mark(self, student, question, mark):
        self.model.marks[student, question] = replace(mark, attempt=self.attempt_shown(student))

    def attempt_shown(self, student):
        """A marker reads the graded notebook, which may be behind the one that was handed in."""
        return int(cell(self.room.graded_notebook(student), "proof").source.split()[-1])

    def edit_rubric(self):
        rng, question = self.rng, self.rng.choice([PROOF, TEST])

        def work(ta):
            old = rng.choice([None, *ta.open("s1", question)["rubric"]["items"]])
            new = {"text": "An item", "points": rng.choice([-1, -0.5, 1, 2])}
            change = rng.choice([{"old": old, "new": new}, {"old": old, "new": new}, {"old": old or None}])
            if question == PROOF and rng.random() < 0.25:
                change = {"start": rng.choice(["zero", "full"])}
            ta.post("rubric", question=question, **change)
            return change

        def read(ta):
            return ta.open("s1", question)["rubric"]["items"]

        change, items = self.as_marker(work), self.model.items[question]
        self.model.starts[question] = change.get("start", self.model.starts[question])
        if change.get("old"):
            del items[change["old"]["id"]]
        if change.get("new"):  # only its id is taken from the product
            (id,) = {item["id"] for item in self.as_marker(read)} - items.keys()
            items[id] = change["new"]["points"]

    def adjust(self):
        student, points = self.rng.choice(STUDENTS), self.rng.choice([0, -1, 0.5])
        self.as_marker(lambda ta: ta.adjust(student, points, "A reason"))
        self.model.adjustments[student] = points

    def settle(self, student=None):
        """The marker looks at the work again, and keeps its marks."""
        student = student or self.rng.choice(STUDENTS)
        self.as_marker(lambda ta: ta.settle(student))
        for question in (PROOF, TEST):
            if mark := self.model.marks.get((student, question)):
                self.note_mark(student, question, replace(mark, out_of=self.model.points[question]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_final_total_differs_from_the_models(tmp_path, seed):
    term = Term(tmp_path / "course", rng := random.Random(seed))
    weights = {
        **{term.mark: 10, term.edit_rubric: 4, term.adjust: 1, term.settle: 2, term.resubmit: 2},
        **{
            term.change_points: 2,
            term.change_test: 1,
            term.grade: 3,
            term.killed_grade: 1,
            term.killed_mark: 2,
        },
    }
    for step in rng.choices(list(weights), list(weights.values()), k=STEPS):
        print(step.__name__, term.model)  # shown if it fails
        step()
        term.check()
    term.room.grade()
    for student in STUDENTS:
        if (student, PROOF) not in term.model.marks:
            term.mark(student, PROOF)
        term.settle(student)
    assert term.check().keys() == set(STUDENTS)
