"""`fairmark mark --from`: every row is checked, and then all are saved together or none is."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number, write_number
from fairmark.course.students import folded, spellings
from fairmark.gradebook import markers
from fairmark.gradebook.hand_marks import HandMark, read_hand_marks
from fairmark.gradebook.history import Edit
from fairmark.gradebook.marks import load_marks
from fairmark.gradebook.students import read_students
from fairmark.gradebook.teams import ADJUSTMENTS, Adjustment, adjust, read_adjustments
from fairmark.marking.answers import Summary
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.attention import check_adjustment, to_settle
from fairmark.marking.flags import clear_spent_flags
from fairmark.marking.questions import Question
from fairmark.marking.saving import Entry, Score, entered, write_marks
from fairmark.marking.scores import SAME_SCORE, checked_score
from fairmark.marking.sheet_file import VERSION, read_sheet
from fairmark.marking.sheet_out import adjustment_name, marked_thing, score_in_sheet, version_of
from fairmark.pages.templating import counted

MOST_LISTED = 20
_OWN_SCORE = "A score apart from the team's for"


@dataclass
class Row:
    number: int
    student: str
    question: Question | None  # None for an adjustment
    score: float | None
    comment: str
    version: str  # empty if the sheet does not say which answer and points it is for


def read_marks_sheet(opened: OpenAssignment, path: Path, marker: str = "") -> list[str]:
    """Returns what to tell the user. An empty score or comment leaves the one that is there."""
    reading = _Reading(opened, path)
    rows = reading.parse()
    owners = {opened.owner(row.student) for row in rows}
    summaries = {student: opened.answers.of(student) for student in owners}  # before the lock is taken
    with opened.editing(owners, marker, f"Read from {path.name}") as edit:
        lines = reading.save(edit, rows, summaries)
    students = load_marks(opened.course, opened.name, owners).students
    if unsettled := [student.id for student in students if to_settle(opened, student)]:
        listed = ", ".join(unsettled[:MOST_LISTED])
        if len(unsettled) > MOST_LISTED:
            listed += " and more"
        lines.append(f"Still to be settled, in `fairmark mark {opened.name}`: {listed}")
    return lines


class _Reading:
    def __init__(self, opened: OpenAssignment, path: Path) -> None:
        self._opened, self._path = opened, path
        self._problems: list[tuple[int, str]] = []
        self._notes: list[tuple[int, str]] = []
        self._students = spellings(read_students(opened.course))
        self._numbers = defaultdict(list)  # a spreadsheet drops the zeros from the id 00123
        for id in (id for ids in self._students.values() for id in ids if id.isdigit()):
            self._numbers[id.lstrip("0")].append(id)
        self._cells: dict[str, list[Question]] = defaultdict(list)
        for question in opened.questions:
            self._cells[question.place.cell].append(question)
            self._cells[question.key].append(question)
        scored = set(self._cells)
        for question in opened.questions:  # an answer's own id stands for the tests that score it
            notebook, _, answer = question.place
            for name in {answer, f"{notebook}/{answer}"} - scored if answer else ():
                self._cells[name].append(question)

    def parse(self) -> list[Row]:
        rows = []
        for number, text in read_sheet(self._path):
            with self._checking(number):
                student, question = (
                    self._student(text["student"]),
                    self._question(text["cell"], text["score"]),
                )
                score = _score(text["score"], question)
                rows.append(Row(number, student, question, score, text["comment"], text[VERSION].lower()))
        return rows

    def save(self, edit: Edit, rows: list[Row], summaries: dict[str, dict[str, Summary]]) -> list[str]:
        opened = self._opened
        self._earlier = markers.read_sheet_rows(edit.store, opened.name)
        self._read: markers.SheetRows = {}
        self._comments: dict[tuple[str, str, str], Row] = {}
        self._apart: dict[str, list[tuple[Row, float]]] = defaultdict(list)
        # A team's own row comes first, so that its members' rows are compared with it.
        rows = sorted(rows, key=lambda row: opened.owner(row.student) != row.student)
        planned = []
        for question in opened.questions:
            own = [row for row in rows if row.question is question]
            before = read_hand_marks(edit.db, edit.store, opened.name, question.place) if own else {}
            planned.append((question, before, self._plan(edit, question, own, before, summaries)))
        adjustments = self._adjustments(edit, [row for row in rows if row.question is None])
        if self._problems:
            heading = f"Nothing was changed. Correct {self._path}, and run this again."
            raise FairmarkError("\n".join([heading, *_listed(self._problems)]))

        for question, before, after in planned:
            notebook, _, answer = question.place
            for student, mark in after.items():  # several tests share their answer's comment
                row = self._comments.get((student, notebook, answer))
                after[student] = replace(mark, comment=row.comment) if row else mark
            write_marks(opened, edit, question, before, after)
        clear_spent_flags(opened, edit, {student for _, _, after in planned for student in after})
        for student, adjustment in adjustments.items():
            adjust(edit, student, *adjustment)
        markers.write_sheet_rows(edit.store, opened.name, self._read)
        changed = sum(len(after) for _, _, after in planned) + len(adjustments)
        summary = (
            f"Read {counted(len(rows), 'row')} from {self._path}, and changed {counted(changed, 'mark')}."
        )
        return [summary, *_listed(self._notes)]

    def _plan(
        self,
        edit: Edit,
        question: Question,
        rows: list[Row],
        before: dict[str, HandMark],
        summaries: dict[str, dict[str, Summary]],
    ) -> dict[str, HandMark]:
        after: dict[str, HandMark] = {}
        scored: dict[str, Row] = {}
        for row in rows:
            with self._checking(row.number):
                owner = self._opened.owner(row.student)
                if row.score is None and not row.comment:
                    continue
                if owner not in before:
                    raise FairmarkError(f"{row.student} has no graded work for {self._opened.name}.")
                if row.score is not None and not _same(scored.setdefault(row.student, row).score, row.score):
                    raise FairmarkError(
                        f"Row {scored[row.student].number} gives the same answer another score."
                    )
                mark, summary = after.get(owner, before[owner]), summaries[owner].get(question.key)
                entry = self._entry(row, question, mark, summary)
                if entry != Entry():
                    after[owner] = entered(mark, entry, question, question.first_rubric, edit.who)
        return after

    def _entry(self, row: Row, question: Question, mark: HandMark, summary: Summary | None) -> Entry:
        """The parts of a row that are new. What it merely repeats from `--to` must not undo later work."""
        owner = self._opened.owner(row.student)
        now = score_in_sheet(question, mark, summary)
        score = None if _same(row.score, now) else row.score
        comment = None if row.comment in ("", mark.comment.replace("\r\n", "\n").strip()) else row.comment
        if score is not None:
            score = checked_score(score, question)
        old_score, old_comment, answer = self._earlier.get((question.key, owner), (None, "", ""))
        what = f"{question.name} of {row.student}"
        outdated = _why_outdated(row, answer, marked_thing(question, summary))
        if outdated and (score is not None or comment):
            advice = f"Write a new sheet with --to and mark that, keeping any `{VERSION}` column."
            self._note(row, f"Left out: {what} {outdated}. {advice}")
            return Entry()
        if row.student != owner and row.score is not None and now is not None:
            self._apart[row.student].append((row, row.score - now))
            score = None
        else:
            self._read[question.key, owner] = row.score, row.comment, answer
        if _same(score, old_score) or comment == old_comment:
            self._note(row, f"Left as it is: {what} has changed since this sheet was made.")
            score = None if _same(score, old_score) else score
            comment = None if comment == old_comment else comment
        if score is not None and mark.score is not None and not _same(score, mark.score):
            self._note(
                row, f"{what} was {write_number(mark.score)} ({mark.who}), and is now {write_number(score)}."
            )
        if (score is not None or comment) and question.dropped:
            self._note(row, f"{question.name} is dropped. Its mark is kept, and counts for nothing.")
        if comment:
            other = self._comments.setdefault(
                (owner, question.place.notebook, question.place.comment_cell), row
            )
            if other.comment != comment:
                raise FairmarkError(
                    f"Row {other.number} gives the same answer another comment. It can have one."
                )
        return Entry(None if score is None else Score(score), comment)

    def _adjustments(self, edit: Edit, rows: list[Row]) -> dict[str, Adjustment]:
        """Those that change: from rows of their own, and from a member's score that is not the team's."""
        edit.gradebook.store.prepare(edit.store, ADJUSTMENTS)
        stored = read_adjustments(edit.store, self._opened.name)
        wanted: dict[str, Adjustment] = {}
        for row in rows:
            with self._checking(row.number):
                if row.score is not None:
                    check_adjustment(self._opened, row.score)
                    if self._opened.owner(row.student) not in edit.before:
                        raise FairmarkError(f"{row.student} has no graded work for {self._opened.name}.")
                    adjustment = Adjustment(row.score, row.comment)
                    if wanted.setdefault(row.student, adjustment) != adjustment:
                        raise FairmarkError(f"An earlier row gives {row.student} another adjustment.")
        for student, differences in self._apart.items():
            cells = {row.question.name: points for row, points in differences if row.question}
            reason = f"{_OWN_SCORE} {', '.join(name for name in cells if not _same(cells[name], 0))}"
            row, old, points = (
                differences[0][0],
                wanted.get(student) or stored.get(student),
                sum(cells.values()),
            )
            # Only an adjustment that came from these same cells can be worked out afresh.
            same_cells = old and old.reason.startswith(_OWN_SCORE) and student not in wanted
            same_cells = (
                same_cells and old and set(old.reason[len(_OWN_SCORE) + 1 :].split(", ")) <= cells.keys()
            )
            if same_cells or not (old or _same(points, 0)):
                wanted[student] = Adjustment(round(points, 4), reason)
                self._note(
                    row, f"The team keeps its score. The total of {student} alone is adjusted by {points:+g}."
                )
            elif not _same(points, 0):
                name = adjustment_name(self._opened)
                message = f"{student} has an adjustment already. Give all of it in a row for `{name}`."
                self._problems.append((row.number, message))
        return {id: new for id, new in wanted.items() if _differs(new, stored.get(id, Adjustment()))}

    def _student(self, text: str) -> str:
        text = re.sub(r"\A'?(\d+)(?:[.,]0+)?\Z", r"\1", text) if folded(text) not in self._students else text
        found = (
            self._students.get(folded(text)) or (text.isdigit() and self._numbers.get(text.lstrip("0"))) or []
        )
        if text in found or len(found) == 1:
            return text if text in found else found[0]
        known = [id for ids in self._students.values() for id in ids]
        raise FairmarkError(f"There is no student {text!r}.{self._nearest(text, found or known)}")

    def _question(self, text: str, score: str) -> Question | None:
        if folded(text) == adjustment_name(self._opened):
            return None
        found = self._cells.get(text) or [
            question
            for name, each in self._cells.items()
            if folded(name) == folded(text)
            for question in each
        ]
        if not found:
            names = [question.name for question in self._opened.questions]
            raise FairmarkError(
                f"{self._opened.name} has no cell {text!r} to mark.{self._nearest(text, names)}"
            )
        # A comment alone needs only the answer, which all of its tests share.
        if len(found if score else {each.place[::2] for each in found}) > 1:
            raise FairmarkError(f"{text!r} could be {' or '.join(each.name for each in found)}. Say which.")
        return found[0]

    def _nearest(self, text: str, known: Collection[str]) -> str:
        close = difflib.get_close_matches(text[:200], known, n=1) if len(self._problems) < MOST_LISTED else []
        return f" Did you mean {close[0]}?" if close else ""

    def _note(self, row: Row, text: str) -> None:
        self._notes.append((row.number, text))

    @contextmanager
    def _checking(self, number: int) -> Iterator[None]:
        try:
            yield
        except FairmarkError as problem:
            self._problems.append((number, str(problem)))


def _why_outdated(row: Row, then: str, now: str) -> str:
    """Each is a `marked_thing`. `then` is that of the first sheet that was written, if one was."""
    if row.version:
        return "" if row.version == version_of(now) else "has a new attempt or other points"
    digest, _, out_of = then.partition("/")
    digest_now, _, points = now.partition("/")
    if digest not in ("", digest_now):
        return "has a new attempt"
    return "" if out_of in ("", points) else f"is now out of {points}"


def _score(text: str, question: Question | None) -> float | None:
    if not text:
        return None
    figure, _, out_of = text.replace("−", "-").removeprefix("+").partition("/")
    score = read_number(re.sub(r"\A(-?)(?=[.,]\d)", r"\g<1>0", figure))
    if score is None or (out_of and not (question and read_number(out_of) == question.points)):
        raise FairmarkError(f"The score {text[:40]!r} is not a number of points.")
    return score


def _same(a: float | None, b: float | None) -> bool:
    return a is not None and b is not None and abs(a - b) < SAME_SCORE


def _differs(new: Adjustment, old: Adjustment) -> bool:
    return not _same(new.points, old.points) or (bool(new.points) and new.reason != old.reason)


def _listed(lines: list[tuple[int, str]]) -> list[str]:
    more = [f"And {len(lines) - MOST_LISTED:,} more."] if len(lines) > MOST_LISTED else []
    return [f"Row {number}: {text}" for number, text in sorted(lines)[:MOST_LISTED]] + more
