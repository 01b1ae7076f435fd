"""Finding an assignment's column in a grade sheet."""

from __future__ import annotations

import re

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number, squashed, words
from fairmark.lms.sheet import Column, Sheet

_GENERIC_TITLES = {"grade", "mark", "marks", "score", "points", "total"}


def choose_column(sheet: Sheet, assignment: str, assignments: list[str], wanted: str | None) -> Column:
    """A column that may be for another of the course's `assignments` is never taken unasked."""
    columns = sheet.columns()
    sheet.require_fillable()
    for_marks = [column for column in columns if sheet.takes_marks(column)]
    if wanted is None:
        fitting = _guess(sheet, for_marks, assignment, [a for a in assignments if a != assignment])
    else:
        fitting = [column for column in columns if column.heading == wanted.strip()] or [
            column for column in columns if squashed(wanted) in _spellings(column)
        ]
    if len(fitting) == 1:
        return fitting[0]
    choices = "; ".join(repr(column.heading) for column in fitting or for_marks or columns)
    problem = f"{sheet.path} has {'more than one' if fitting else 'no'} column for {wanted or assignment!r}."
    if not choices:
        raise FairmarkError(f"{problem} Add the assignment in the LMS and download the sheet again.")
    if len({column.heading for column in fitting}) == 1:
        raise FairmarkError(f"{problem} They have the same heading, {fitting[0].heading!r}. Rename one.")
    raise FairmarkError(f"{problem} Choose with --column TITLE, from: {choices}.")


def is_named_for(column: Column, assignment: str) -> bool:
    return _mentions(column.title, assignment)


def _spellings(column: Column) -> set[str]:
    return {squashed(column.heading), squashed(column.title), column.number} - {""}


def _guess(sheet: Sheet, columns: list[Column], assignment: str, others: list[str]) -> list[Column]:
    if sheet.is_for_one_assignment:
        return columns
    if exact := [column for column in columns if _parts(column.title) == _parts(assignment)]:
        return exact
    # A title that mentions ps1_resit also mentions ps1, which must not rule it out.
    rivals = [other for other in others if not _mentions(assignment, other)]
    columns = [column for column in columns if not any(_mentions(column.title, other) for other in rivals)]
    if mentioning := [column for column in columns if _mentions(column.title, assignment)]:
        return mentioning
    # With another title, only a sheet's sole column is taken, and only if that overwrites no mark.
    lone = [c for c in sheet.columns() if c.number or squashed(c.title) in _GENERIC_TITLES]
    if len(lone) != 1 or lone[0] not in columns or _names_another(lone[0].title, assignment, others):
        return []
    return [] if any(read_number(row[lone[0].index]) is not None for row, _ in sheet.students()) else lone


def _names_another(title: str, assignment: str, others: list[str]) -> bool:
    """`ps1` and `Homework 2` are not ps10, whether or not the course has such assignments."""
    theirs, ours = ([part for part in _parts(name) if part.isdigit()] for name in (title, assignment))
    return theirs not in ([], ours) or any(_mentions(title, other) for other in others)


def _parts(name: str) -> list[str]:
    """Equal for `PS 01` and `ps1`, but not for `ps1.1` and `ps11`."""
    runs = re.findall(r"\d+|\D+", " ".join(words(name)))
    return [run.lstrip("0") or "0" if run.isdigit() else squashed(run) for run in runs if run.strip()]


def _mentions(title: str, assignment: str) -> bool:
    """`PS 1: Sums` mentions ps1, and `PS 10` does not."""
    parts, name = words(title)[:30], _parts(assignment)
    spans = (" ".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
    return all(part in squashed(title) for part in name) and any(_parts(span) == name for span in spans)
