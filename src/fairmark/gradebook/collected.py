"""What `collect` learnt from the LMS that bears on marks. lms/record.py writes it."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook.receipts import Receipts

COLLECTED_FILE = "collected.json"  # in Course.state()


class Collected:
    def __init__(self, course: Course, assignment: str) -> None:
        path = course.state(assignment) / COLLECTED_FILE
        try:
            record = json.loads(path.read_bytes()) if path.exists() else {"students": {}}
            self._students: dict[str, dict[str, Any]] = record["students"]
            # Those whose attempt a `collect` had found, and was stopped before it had stored.
            self.unfinished: list[str] = [*record.get("unfinished", []), *record.get("staged", [])]
            self.due_dates = {id: datetime.fromisoformat(t) for id, t in record.get("due_dates", {}).items()}
            # Each is the student's new due date, in naive UTC.
            self.extensions = {
                id: datetime.fromisoformat(t) for id, t in record.get("extensions", {}).items()
            }
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise FairmarkError(
                f"{path} is damaged. Delete it, then collect the newest download again."
            ) from error
        receipts = Receipts(course, assignment) if self._students else None
        for student, collected in list(self._students.items()):
            received = receipts and receipts.in_place(student)
            if received and received.isoformat() != collected.get("time"):  # they have handed in since
                del self._students[student]

    def late(self, student: str) -> bool:
        return bool(self.get(student, "late"))

    def doubts(self) -> dict[str, str]:
        """By student, a sentence on why the work may not count as handed in, such as that it is a draft."""
        return {student: each["doubt"] for student, each in self._students.items() if each.get("doubt")}

    def get(self, student: str, key: str) -> Any:
        return self._students.get(student, {}).get(key)
