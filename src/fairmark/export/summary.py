"""What an export tells the person who ran it."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.gradebook.marks import ClassMarks, StudentMarks

SECOND_LOOK = "A score that a person set stays, but needs a second look"
_MOST_REASONS = 3


@dataclass
class ExportSummary:
    summary: str
    lists: dict[str, list[str]] = field(default_factory=dict)  # by heading
    notes: list[str] = field(default_factory=list)


def held_back(student: StudentMarks) -> str:
    """Why a mark is not final: the status, and its reasons."""
    if student.has("missing"):
        return student.state
    reasons = [concern.reason for concern in student.holds]
    more = [f"And {len(reasons) - _MOST_REASONS} more."] if reasons[_MOST_REASONS:] else []
    return " ".join([f"{student.state}.", *reasons[:_MOST_REASONS], *more])


def second_looks(marks: ClassMarks) -> list[str]:
    return [
        f"{student.id}: {concern.reason}"
        for student in marks.students
        for concern in student.concerns
        if concern.kind == "override"
    ]
