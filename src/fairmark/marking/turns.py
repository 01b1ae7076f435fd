"""Which answer a marker gets next, and keeping markers off each other's answers."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook import markers, rubrics
from fairmark.gradebook.fixes import Fix
from fairmark.gradebook.hand_marks import HandMark, read_hand_marks
from fairmark.marking.alike import Group, group_answers
from fairmark.marking.answers import Summary
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.questions import Question
from fairmark.marking.scores import is_offered, is_waiting

FEWEST_TO_RESERVE = 3  # the last few answers go to whoever is free, and are not held in advance
SIMILAR_SHOWN = 2
LEAST_SIMILAR = 0.25
COMMENTS_OFFERED = 200


@dataclass
class Standing:
    """One question across the class, at one moment."""

    question: Question
    marks: dict[str, HandMark]  # of everyone whose work has been graded
    summaries: dict[str, Summary]  # of those whose notebook can be read
    fixes: dict[str, Fix] = field(default_factory=dict)
    held: dict[str, str] = field(default_factory=dict)  # the other marker who has each student's answer open

    def offered(self) -> dict[str, HandMark]:
        readable = {id: mark for id, mark in self.marks.items() if id in self.summaries}
        return {
            id: mark for id, mark in readable.items() if is_offered(self.question, mark, self.summaries[id])
        }

    def waiting(self) -> dict[str, HandMark]:
        return {id: mark for id, mark in self.offered().items() if is_waiting(self.question, mark)}

    def groups(self, marks: dict[str, HandMark]) -> list[Group]:
        if self.question.cell.role == "task" and all(each.blank for each in self.summaries.values()):
            # Nobody wrote under it, so it asks about something else, such as the style of the whole notebook.
            return [
                Group("single", [student])
                for student in sorted(marks, key=lambda id: zlib.crc32(id.encode()))
            ]
        return group_answers(self.summaries, marks, {id: fix.label for id, fix in self.fixes.items()})

    def comments(self) -> list[str]:
        """Those given so far, the commonest first."""
        counts = Counter(mark.comment for mark in self.marks.values() if mark.comment)
        return [comment for comment, _ in counts.most_common(COMMENTS_OFFERED)]


def read_standing(
    opened: OpenAssignment, question: Question, marker: str, *, recheck: bool = True
) -> Standing:
    marks = opened.marks(question)
    with opened.gradebook.store.reading(markers.SCHEMA) as store:
        held = markers.claims_of_others(store, opened.name, question.key, marker)
    summaries = opened.answers.summaries(question, marks, recheck=recheck)
    return Standing(question, marks, summaries, opened.fixes(question), held)


def take_next(
    opened: OpenAssignment,
    question: Question,
    marker: str,
    after: str = "",
    skipped: Collection[str] = (),
    still_open: Collection[str] = (),
) -> tuple[Standing, Group | None]:
    """Groups come first. Then comes the answer that is most like `after`, the one just marked.

    A page asks in advance, while the answers of `still_open` are being read, and then holds both.
    """
    skipped = {*skipped, *still_open}
    standing = read_standing(opened, question, marker, recheck=False)
    nearness = _nearness(opened, standing, after)
    with opened.gradebook.store.writing(markers.SCHEMA, rubrics.SCHEMA) as store:
        standing.held = markers.claims_of_others(store, opened.name, question.key, marker)
        while True:
            free = {
                id: m for id, m in standing.waiting().items() if id not in standing.held and id not in skipped
            }
            groups = standing.groups(free)
            group = max(groups, key=lambda each: _priority(each, nearness), default=None)
            if group is None or (still_open and len(groups) < FEWEST_TO_RESERVE):
                group = None
                break
            # Before we had the lock, another marker may have finished with it, or grading replaced it.
            answers = opened.answers.summaries(question, group.students)
            with opened.gradebook.transaction() as db:
                now = read_hand_marks(db, store, opened.name, question.place, group.students)
            before = ((standing.marks[id], standing.summaries[id]) for id in group.students)
            if list(before) == [(now.get(id), answers.get(id)) for id in group.students]:
                break
            for student in group.students:
                del standing.marks[student], standing.summaries[student]
            standing.marks |= now
            standing.summaries |= answers
        mine = [id for id in still_open if id not in standing.held] + (group.students if group else [])
        markers.claim(store, opened.name, question.key, marker, mine)
    return standing, group


def take(
    opened: OpenAssignment, question: Question, marker: str, student: str, *, alone: bool = False
) -> tuple[Standing, Group]:
    """A chosen student's answer, and after it those that are like it and have the same mark."""
    standing = read_standing(opened, question, marker)
    if student not in standing.marks:
        raise FairmarkError("That student has no graded work to mark.")
    marks = standing.offered()
    group = Group("single", [student])
    if student in marks and not alone:
        holder = standing.held.get(student)
        free = {id: mark for id, mark in marks.items() if standing.held.get(id) == holder}
        group = next(group for group in standing.groups(free) if student in group.students)
        group.students.sort(key=lambda id: id != student)
    hold(opened, question, marker, group.students)
    return standing, group


def hold(opened: OpenAssignment, question: Question, marker: str, students: Collection[str]) -> None:
    """Keep "next" from giving these answers to anyone else, and let go of the marker's others."""
    with opened.gradebook.store.writing(markers.SCHEMA) as store:
        held = markers.claims_of_others(store, opened.name, question.key, marker)
        markers.claim(store, opened.name, question.key, marker, [id for id in students if id not in held])


def similar_to(
    opened: OpenAssignment, standing: Standing, group: Group, still_open: Collection[str] = ()
) -> list[str]:
    """The students whose answers to show beside a group's: the nearest, and marked ones before others."""
    nearness = _nearness(opened, standing, group.students[0])
    inside, marks = set(group.students), standing.offered()
    near = [id for id in marks if id not in inside and nearness.get(id, 0) >= LEAST_SIMILAR]
    near.sort(
        key=lambda id: (is_waiting(standing.question, marks[id]) and id not in still_open, -nearness[id])
    )
    distinct: dict[str, str] = {}
    for student in near:
        distinct.setdefault(standing.summaries[student].digest, student)
    return list(distinct.values())[:SIMILAR_SHOWN]


def _nearness(opened: OpenAssignment, standing: Standing, student: str) -> dict[str, float]:
    if student not in standing.summaries:
        return {}
    cosines = opened.similarity(standing.question, standing.summaries).to(standing.summaries[student].digest)
    return {id: cosines[summary.digest] for id, summary in standing.summaries.items()}


def _priority(group: Group, nearness: dict[str, float]) -> tuple[bool, int, float]:
    return group.kind == "blank", len(group.students), nearness.get(group.students[0], 0.0)
