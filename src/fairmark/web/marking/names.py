"""What students are called on the pages. A name leaves the server only when a marker asks for names."""

from __future__ import annotations

import hashlib
import re
import threading

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import words
from fairmark.course.results import read_result
from fairmark.gradebook.students import read_students
from fairmark.marking.assignment import OpenAssignment

_SHOWN = 6  # of a handle's characters


class Names:
    def __init__(self, opened: OpenAssignment) -> None:
        self._opened = opened
        self._students: dict[str, str] = {}
        self._details: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

    def handle(self, student: str) -> str:
        """Stands for a student in addresses and requests. It differs from one assignment to the next."""
        handle = hashlib.sha256(ascii((self._opened.name, student)).encode()).hexdigest()[:16]
        self._students[handle] = student
        return handle

    def student(self, handle: str) -> str:
        if handle not in self._students:
            self._reload()
        if handle not in self._students:
            raise FairmarkError("There is no such student now. Reload the page.")
        return self._students[handle]

    def label(self, student: str, *, shown: bool, team: bool = False) -> str:
        """With `team`, a member stands for their whole team."""
        name, members = self._opened.team_of(student) if team else ("", [])
        if not shown:
            return f"{'Team' if name else 'Student'} {self.handle(student)[:_SHOWN]}"
        if name:
            return f"{name}: {', '.join(self.label(member, shown=True) for member in members)}"
        details = self._of(student)
        full = f"{details.get('first_name', '')} {details.get('last_name', '')}".strip()
        return f"{full} ({student})" if full else student

    def hidden_in(self, text: str, student: str) -> str:
        """A note or a file's name, without the names of the student and their team."""
        team, members = self._opened.team_of(student)
        names = {team, *self._typed_ids(student)}
        for member in members or [student]:
            names |= {member, self._of(member).get("first_name", ""), self._of(member).get("last_name", "")}
        choices = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True) if len(name) > 2)
        return re.sub(rf"(?i)(?<![^\W_])(?:{choices})(?![^\W_])", "[name]", text) if choices else text

    def _typed_ids(self, student: str) -> list[str]:
        """Those that chose their variants. One may be their own misspelt, or a classmate's."""
        result = read_result(self._opened.course.autograded(student, self._opened.name))
        return [variant.id.strip() for variant in result.variants.values()] if result else []

    def search(self, text: str) -> list[str]:
        """By any parts of an id, name, email, team or pseudonym, in any order, without case or accents."""
        self._reload()
        wanted, found = words(text), []
        for student, details in self._details.items():
            known = [student, *details.values(), self._opened.team_of(student)[0]]
            pseudonym = self.handle(student)[:_SHOWN]
            own = " ".join(words(" ".join(known)))
            if all(word in own for word in wanted) or pseudonym in wanted:
                found.append(student)
        return sorted(found, key=lambda student: (words(student) != wanted, student))

    def _of(self, student: str) -> dict[str, str]:
        if student not in self._details:
            self._reload()
        return self._details.setdefault(student, {})

    def _reload(self) -> None:
        with self._lock:
            self._details = read_students(self._opened.course)
            for student in [*self._details, *self._opened.course.submitters(self._opened.name)]:
                self.handle(student)
