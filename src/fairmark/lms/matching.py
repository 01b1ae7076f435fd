"""Deciding which known student a row or a submission is."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from fairmark.basics.text import squashed
from fairmark.course.students import folded
from fairmark.lms.people import Person


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and folded(one).lstrip("0") != folded(other).lstrip("0")


def _same_account(person: Person, student: Person) -> bool:
    return not _differ(person.lms_user_id, student.lms_user_id)


def _same_address(person: Person, student: Person) -> bool:
    return _same_account(person, student) and not _differ(person.email, student.email)


def _same_name(person: Person, student: Person) -> bool:
    return _same_address(person, student) and not person.name_keys().isdisjoint(student.name_keys())


def _not_told_apart(person: Person, student: Person) -> bool:
    return _same_address(person, student) and not (person.logins and has_login(student))


def has_login(student: Person) -> bool:
    """False for an id that was made up from a name, an address or an LMS's number."""
    made_up = student.name_keys() | {squashed(student.email.partition("@")[0]), student.lms_user_id}
    id = squashed(student.id)
    return bool(student.logins) or not (id in made_up or id.rstrip("0123456789") in made_up - {""})


def _logins(person: Person) -> list[str]:
    return [person.id, *person.logins]


def handles(person: Person) -> set[str]:
    """All that may stand for a person, also after a spreadsheet has dropped leading zeros."""
    exact = {folded(handle) for handle in (*_logins(person), person.email, person.lms_user_id)}
    return {handle.lstrip("0") for handle in exact | {handle.partition("@")[0] for handle in exact}} - {""}


@dataclass(frozen=True)
class _Evidence:
    keys: Callable[[Person], Iterable[str]]
    allows: Callable[[Person, Person], bool] = _same_account


# From the surest to the weakest.
_EVIDENCE = (
    _Evidence(lambda person: [person.lms_user_id]),
    _Evidence(lambda person: [person.id] if person.id else person.logins[:1]),
    _Evidence(lambda person: [folded(person.email)]),
    _Evidence(lambda person: map(folded, _logins(person))),
    _Evidence(lambda person: [person.participant], _same_name),
    _Evidence(handles, _same_address),
    _Evidence(Person.name_keys, _not_told_apart),
    _Evidence(lambda person: [person.participant], _same_address),
)


def match(people: Sequence[Person], students: Collection[Person]) -> list[Person | None]:
    """Each of several different people's entry in `students`. Evidence that fits two is not used."""
    found: list[Person | None] = [None] * len(people)
    taken: set[str] = set()
    for evidence in _EVIDENCE:
        if all(found):
            break
        holders = defaultdict(list)
        for student in students:
            for key in set(evidence.keys(student)) if student.id not in taken else ():
                holders[key].append(student)
        keys = [set(evidence.keys(person)) - {""} for person in people]
        claims = Counter(key for own in keys for key in own)
        for index, person in enumerate(people):
            fitting = {
                student.id: student
                for key in keys[index]
                if not found[index] and claims[key] == 1
                for student in holders.get(key, ())
                if student.id not in taken and evidence.allows(person, student)
            }
            if len(fitting) == 1:
                id, found[index] = fitting.popitem()
                taken.add(id)
    return found
