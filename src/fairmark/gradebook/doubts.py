"""Reasons to doubt that the work in a folder is the work that counts. A person settles each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book
from fairmark.gradebook.collected import Collected
from fairmark.gradebook.receipts import Receipts
from fairmark.gradebook.teams import choices, read_teams


def doubts(
    course: Course, gradebook: book.Gradebook, assignment: str, wanted: Collection[str] | None = None
) -> dict[str, str]:
    """By student, at least for the `wanted`. `grade` notes it in their result, which holds the mark."""
    found: dict[str, list[str]] = defaultdict(list)
    for student, doubt in Collected(course, assignment).doubts().items():
        found[student].append(doubt)
    for choice in choices(course, gradebook, assignment):
        if choice.is_a_guess:
            advice = "If that is wrong, move its folder out of submitted/."
            found[choice.owner].append(f"{choice.sentence()} {advice}")
    for student, doubt in Receipts(course, assignment).doubts(read_teams(gradebook, assignment), wanted):
        found[student].append(doubt)
    return {student: " ".join(sentences) for student, sentences in found.items()}
