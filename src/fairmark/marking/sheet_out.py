"""`fairmark mark --to`: a row for each mark that a person has given or must give."""

from __future__ import annotations

import hashlib
from pathlib import Path

from fairmark.gradebook import markers
from fairmark.gradebook.hand_marks import HandMark
from fairmark.gradebook.teams import ADJUSTMENTS, read_adjustments
from fairmark.marking.answers import GradedNotebook, Summary
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.progress import all_standings
from fairmark.marking.questions import Question
from fairmark.marking.sheet_file import COLUMNS, VERSION, write_sheet
from fairmark.pages.graded import read_cells
from fairmark.pages.templating import counted

LONGEST_ANSWER = 30_000  # Excel holds 32,767 characters in a cell


def adjustment_name(opened: OpenAssignment) -> str:
    """What the cell column holds in a row that adjusts one student's total."""
    taken = any("adjustment" in question.outline.blueprint.named for question in opened.questions)
    return "(adjustment)" if taken else "adjustment"


def score_in_sheet(question: Question, mark: HandMark, summary: Summary | None) -> float | None:
    """None where a person has yet to decide."""
    if mark.score is not None:
        return None if mark.look_again else mark.score
    # Stock nbgrader gives 0 to an untouched answer cell, even when the answer is in a new cell below it.
    return None if question.by_hand and summary and not summary.blank else mark.automatic


def marked_thing(question: Question, summary: Summary | None) -> str:
    """What a row's score is for: an answer's digest, and the points that it is out of."""
    return f"{summary.digest if summary else 'unreadable'}/{question.points:g}"


def version_of(marked: str) -> str:
    """`marked_thing` in short, and with a letter first, so that no spreadsheet takes it for a number."""
    return f"v{hashlib.sha256(marked.encode()).hexdigest()[:8]}"


def write_marks_sheet(opened: OpenAssignment, path: Path, *, answers: bool = False) -> str:
    """Returns what to tell the user."""
    rows: list[list[str | float | None]] = []
    written: markers.SheetRows = {}
    versions: list[str] = []  # of each row
    needs_versions = False
    with opened.gradebook.store.reading(markers.SCHEMA) as store:
        first = {key: row[2] for key, row in markers.read_sheet_rows(store, opened.name).items()}
    for standing in all_standings(opened):
        question = standing.question
        for student, mark in sorted(standing.marks.items()) if not question.dropped else []:
            if question.by_hand or mark.automatic is None or mark.score is not None or mark.comment:
                summary = standing.summaries.get(student)
                score = score_in_sheet(question, mark, summary)
                rows.append([student, question.name, score, mark.comment])
                if answers:
                    rows[-1] += [question.points, _answer(opened, question, student)]
                marked = marked_thing(question, summary)
                versions.append(version_of(marked))
                # Any older sheet may come back, so a row with no version is taken to be of the first.
                key = question.key, student
                at_first = first.get(key) or marked
                needs_versions |= at_first != marked
                written[key] = score, mark.comment, at_first
    header = [*COLUMNS, *(("out_of", "answer") if answers else ())]
    if needs_versions:
        header.append(VERSION)
        rows = [[*row, version] for row, version in zip(rows, versions, strict=True)]
    with opened.gradebook.store.reading(ADJUSTMENTS) as store:
        adjustments = sorted(read_adjustments(store, opened.name).items())
    excluded = opened.course.excluded_students
    rows += [[id, adjustment_name(opened), *each] for id, each in adjustments if id not in excluded]
    write_sheet(path, [header, *rows])
    with opened.gradebook.store.writing(markers.SCHEMA) as store:
        markers.write_sheet_rows(store, opened.name, written)
    empty = sum(row[2] is None for row in rows)
    message = f"Wrote {counted(len(rows), 'row')} to {path}, {empty:,} without a score."
    if opened.teams:
        message += " A team is listed once, under the member who handed in."
    if dropped := [question.name for question in opened.questions if question.dropped]:
        message += f" Dropped, and so left out: {', '.join(dropped)}."
    return message


def _answer(opened: OpenAssignment, question: Question, student: str) -> str:
    cells = read_cells(opened.course.autograded(student, opened.name), question.place.notebook)
    if cells is None:
        return "[There is no readable notebook.]"
    text = GradedNotebook(question.outline, cells).answer(question).text
    return text if len(text) <= LONGEST_ANSWER else f"{text[:LONGEST_ANSWER]} [The rest is in the notebook.]"
