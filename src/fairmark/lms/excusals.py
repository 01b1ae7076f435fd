"""Learning from an LMS's sheet who is excused from what."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number, squashed
from fairmark.course.folder import Course
from fairmark.gradebook.excused import save_excused
from fairmark.lms.column import choose_column, is_named_for
from fairmark.lms.roster import Listing
from fairmark.lms.sheet import Sheet

_EXCUSED = {"ex", "excused", "exempt", "na"}


def is_excusal(text: str) -> bool:
    return squashed(text) in _EXCUSED


def note_excusals(course: Course, assignment: str, roster: Sheet, enrolled: Mapping[str, Listing]) -> None:
    """From the roster that `assignment` is collected with, which may have other assignments' columns too.

    A blank withdraws nothing, as a roster may be an old one. A mark does.
    """
    assignments = course.assignments()
    for name in assignments:
        with suppress(FairmarkError):  # it has no column, or several
            column = choose_column(roster, name, assignments, None)
            if name == assignment or is_named_for(column, name):
                texts = {id: listing.rows[0][column.index] for id, listing in enrolled.items()}
                stated = {
                    id: text
                    for id, text in texts.items()
                    if is_excusal(text) or read_number(text) is not None
                }
                save_excused(course, name, {id: is_excusal(text) for id, text in stated.items()})
