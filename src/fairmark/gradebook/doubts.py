"""Reasons to doubt that the work in a folder is the work that counts. A person settles each."""

from __future__ import annotations

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book
from fairmark.gradebook.collected import Collected
from fairmark.gradebook.teams import choices


def doubts(course: Course, gradebook: book.Gradebook, assignment: str) -> dict[str, str]:
    """By student. `grade` notes it in their result, which holds the mark."""
    found = Collected(course, assignment).doubts()
    for choice in choices(course, gradebook, assignment):
        if choice.is_a_guess:
            advice = "If that is wrong, move its folder out of submitted/."
            found[choice.owner] = f"{found.get(choice.owner, '')} {choice.sentence()} {advice}".strip()
    return found
