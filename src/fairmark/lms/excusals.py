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


def says_excused(cell: str) -> bool | None:
    """None for a blank, which withdraws nothing, as the sheet may be an old one. A mark does."""
    if is_excusal(cell):
        return True
    return None if read_number(cell) is None else False


def note_excusals(
    course: Course, assignment: str, roster: Sheet, enrolled: Mapping[str, Listing]
) -> list[str]:
    """From the roster that `assignment` is collected with, which may have other assignments' columns too.

    Returns what to tell the user.
    """
    assignments, notes = course.assignments(), []
    for name in assignments:
        with suppress(FairmarkError):  # it has no column, or several
            column = choose_column(roster, name, assignments, None)
            said = {id: says_excused(listing.rows[0][column.index]) for id, listing in enrolled.items()}
            stated = {id: excused for id, excused in said.items() if excused is not None}
            if is_named_for(column, name) or (name == assignment and roster.is_for_one_assignment):
                save_excused(course, name, stated)
            elif name == assignment and any(stated.values()):
                notes.append(
                    f"The roster excuses some students in a column that is not named for {name}. If it is "
                    f"{name}'s, they are excused once you run `fairmark export {name} --into` with it."
                )
    return notes
