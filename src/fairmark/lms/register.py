"""The course's students: those in the gradebook, and those that a download or a roster adds."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count

from fairmark.basics.text import squashed
from fairmark.course.folder import Course
from fairmark.course.students import folded, student_ids
from fairmark.gradebook.students import DETAILS, read_students, save_students
from fairmark.lms.matching import handles, has_login, match
from fairmark.lms.people import Person
from fairmark.lms.record import Record


class Register:
    def __init__(self, course: Course, assignment: str, records: dict[str, Record]) -> None:
        """`assignment` is empty where the students are wanted for the whole course."""
        self._course = course
        self._stored = read_students(course)
        self.students = {id: Person(id, **details) for id, details in self._stored.items()}  # type: ignore[arg-type]
        submitters = course.submitters(assignment) if assignment else []
        self.folders = {id: folder for folder, id in student_ids(submitters, list(self.students)).items()}
        for id in self.folders:
            self.students.setdefault(id, Person(id))
        for record in records.values():
            for id in record.logins.keys() & self.students.keys():
                self._learn(self.students[id], Person(logins=record.logins[id]), overwrite=False)
        record = records.get(assignment, Record())
        numbers = {id: folder.split("_")[1] for id, folder in record.moodle_folders.items()}
        numbers |= {id: each.participant for id, each in record.students.items() if each.participant}
        for id in numbers.keys() & self.students.keys():
            self.students[id].participant = numbers[id]
        self._taken = {folded(id) for id in self.students}
        self.notes: list[str] = []

    def find(self, people: Sequence[Person]) -> list[Person | None]:
        return match(people, self.students.values())

    def enrol(self, roster: Sequence[Person]) -> list[Person]:
        """Each row's student, new if need be. A roster's details replace the gradebook's."""
        found = self.find(roster)
        matched = {student.id for student in found if student}
        known_by_name_only = {
            key: student.id
            for student in self.students.values()
            if student.id not in matched and not _identified(student)
            for key in student.name_keys()
        }
        names = self._count_names(roster)
        students = []
        for person, student in zip(roster, found, strict=True):
            if student is None:
                student = self._numbered(person, names) or self._add(person)
                if namesake := known_by_name_only.get(squashed(person.name)):
                    self.notes.append(
                        f"{student.id} may be {namesake}, who was collected by name only. If so, "
                        "collect that assignment again with its own worksheet."
                    )
            self._learn(student, person, overwrite=True)
            students.append(student)
        return students

    def admit(self, senders: Sequence[Person], apart_from: set[str]) -> list[Person | None]:
        """Each sender's student, new if need be. None if a name alone fits several students."""
        names = self._count_names(senders)
        identified = {key for s in self.students.values() if _identified(s) for key in s.name_keys()}
        students = match(senders, [s for id, s in self.students.items() if id not in apart_from])
        for index, (person, student) in enumerate(zip(senders, students, strict=True)):
            name = squashed(person.name)
            if student is None and person.participant and name in identified:
                continue
            if student is None and (student := self._numbered(person, names)) and name:
                self.notes.append(
                    f"{student.id} shares a name with another student. "
                    "Give the LMS's grading worksheet as --roster, to tell them apart from week to week."
                )
            students[index] = student = student or self._add(person)
            self._learn(student, person, overwrite=False)
        return students

    def called(self, text: str) -> str | None:
        """The id of the one student whom a file's or a folder's name stands for."""
        ids = self.all_called(text)
        return ids[0] if len(ids) == 1 else None

    def all_called(self, text: str) -> list[str]:
        if text in self.students:
            return [text]
        by_id, by_handle, by_name = self._indexes
        key = folded(text)
        return by_id.get(key) or by_handle.get(key.lstrip("0")) or by_name.get(squashed(text), [])

    def logins(self) -> dict[str, list[str]]:
        return {id: student.logins for id, student in self.students.items() if student.logins}

    def save(self) -> None:
        now = {id: {key: getattr(s, key) for key in DETAILS} for id, s in self.students.items()}
        changed = {
            id: {key: value[:128] or None for key, value in details.items()}
            for id, details in now.items()
            if {key: value[:128] for key, value in details.items()} != self._stored.get(id)
        }
        if changed:
            save_students(self._course, changed)

    @cached_property
    def _indexes(self) -> list[dict[str, list[str]]]:
        indexes: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
        for id, student in self.students.items():
            for index, keys in zip(
                indexes, ({folded(id)}, handles(student), student.name_keys()), strict=True
            ):
                for key in keys:
                    index[key].append(id)
        return indexes

    def _count_names(self, people: Sequence[Person]) -> Counter[str]:
        return Counter(key for person in (*people, *self.students.values()) for key in person.name_keys())

    def _numbered(self, person: Person, names: Counter[str]) -> Person | None:
        """A stand-in for someone of whom the LMS gives only a number, and a shared name or none."""
        if not person.participant or person.email or person.logins or names[squashed(person.name)] == 1:
            return None
        numbered = Person(first_name=person.name[:40] or "participant", last_name=person.participant)
        return self.students.get(numbered.suggest_id()) or self._add(numbered)

    def _add(self, person: Person) -> Person:
        id = wanted = person.suggest_id()
        if folded(id) in self._taken:
            # A detail of the person's own keeps the id the same whatever the order of the rows.
            detail = Person(logins=[person.email.partition("@")[2], person.lms_user_id]).suggest_id()
            choices = (f"{wanted}_{detail[:20]}{number or ''}" for number in count())
            id = next(choice for choice in choices if folded(choice) not in self._taken)
        self._taken.add(folded(id))
        self.students[id] = Person(id)
        return self.students[id]

    def _learn(self, student: Person, person: Person, *, overwrite: bool) -> None:
        vars(self).pop("_indexes", None)
        if person.name and (overwrite or not student.name):
            student.first_name, student.last_name = person.first_name, person.last_name
        for key in ("email", "lms_user_id"):
            if getattr(person, key) and (overwrite or not getattr(student, key)):
                setattr(student, key, getattr(person, key))
        student.logins = sorted({*student.logins, *person.logins})


def _identified(student: Person) -> bool:
    return bool(student.email or student.lms_user_id) or has_login(student)
