"""How the server's receipts stand to what is in submitted/, where other ways of handing in also put work."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime

from fairmark.course.folder import Course
from fairmark.course.students import read_timestamp, student_ids
from fairmark.gradebook.handins import latest_receipts
from fairmark.gradebook.membership import Teams


class Receipts:
    """Each student's latest, for one assignment."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._latest = latest_receipts(course, assignment)
        submitters = course.submitters(assignment) if self._latest else []
        self._folders = {id: folder for folder, id in student_ids(submitters, list(self._latest)).items()}

    def in_place(self, student: str) -> datetime | None:
        """The time on their receipt, if that is for the work in their folder."""
        receipt = self._latest.get(student)
        if receipt and self._time_in_folder(student) == receipt.received:
            return receipt.received
        return None

    def doubts(self, teams: Teams, wanted: Collection[str] | None) -> Iterator[tuple[str, str]]:
        """Each with the student whom it concerns. Those who are not `wanted` may be left out."""
        team_of = {member: members for members in teams.values() for member in members}
        for student, receipt in self._latest.items():
            when = self._course.local_time(receipt.received)
            now = team_of.get(student, [student])
            if not set(receipt.team) <= set(now):
                said = f"The work of {when} was handed in for a team that has since been changed."
                yield from ((member, said) for member in {*receipt.team, *now})
            if wanted is None or student in wanted:
                time = self._time_in_folder(student)
                if time is None or time < receipt.received:
                    yield student, f"The attempt that has a receipt of {when} is not the work in submitted/."

    def _time_in_folder(self, student: str) -> datetime | None:
        return read_timestamp(self._course, self._folders.get(student, student), self._assignment)
