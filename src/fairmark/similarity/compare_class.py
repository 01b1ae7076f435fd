"""From a class's submissions to the pairs that a teacher should look at. It changes nothing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

from fairmark.basics.text import first_few
from fairmark.checks.variants import plain_id
from fairmark.course.folder import Course
from fairmark.course.students import student_ids
from fairmark.gradebook.marks import StudentMarks, load_marks
from fairmark.gradebook.students import own_ids
from fairmark.similarity.evidence import NOTHING_RARE, Evidence, gather
from fairmark.similarity.ranking import ClassFingerprints, Match
from fairmark.similarity.writing import Writing, WritingReader

MOST_PAIRS = 500
_WEAKER = "Weaker: in a class of this size, chance could give this much."
_MOST_IN_A_GROUP = 40  # that are named
_RUNNERS_UP = 10  # pairs or groups that are listed after those that stand out
_AS_CLOSE = 0.6  # a student joins a group with this share of the score of its closest pair


@dataclass
class Pair:
    student: str
    other: str
    score: float
    evidence: Evidence
    stands_out: bool
    group: list[str] = field(default_factory=list)  # if it is the closest pair of three or more: all of them


@dataclass
class Comparison:
    assignment: str
    compared: int
    unreadable: list[str]
    names: dict[str, str]  # by id: how to show each student
    # Strongest first. A group has only its closest pair here, so that it cannot crowd the others out.
    pairs: list[Pair] = field(default_factory=list)
    within_groups: list[Pair] = field(default_factory=list)


def compare_class(course: Course, assignment: str) -> Comparison:
    marks = load_marks(course, assignment)
    reader = WritingReader(course, assignment, marks.blueprints)
    known = student_ids(course.submitters(assignment), [student.id for student in marks.students])
    folders = {id: folder for folder, id in known.items()}

    # Only the fingerprints are kept, and the few who are in a pair are read again.
    ids, fingerprints, unreadable, typed_ids = [], [], [], {}
    for id, folder in sorted(folders.items()):
        if writing := reader.read(id, folder):
            ids.append(id)
            fingerprints.append(writing.for_ranking())
            typed_ids[id] = writing.typed_ids
        else:
            unreadable.append(id)

    @lru_cache(maxsize=64)
    def read(position: int) -> Writing:
        return reader.read(ids[position], folders[ids[position]]) or Writing()

    everyone = ClassFingerprints(fingerprints)
    team_of = {student.id: student.team for student in marks.students}
    members = defaultdict(list)
    for position, id in enumerate(ids):
        members[team_of.get(id) or position].append(position)
    matches = everyone.closest(lambda position: members[team_of.get(ids[position]) or position])
    limit = everyone.usual_limit(matches)
    names = {each.id: _shown(each) for each in marks.students}
    comparison = Comparison(assignment, len(ids), unreadable, {id: names.get(id, id) for id in ids})

    def pair(match: Match, group: list[int]) -> Pair:
        evidence = gather(read(match.first), read(match.second), everyone, ids, (match.first, match.second))
        if group:
            listed = first_few([ids[each] for each in group], _MOST_IN_A_GROUP)
            evidence.sentences.insert(
                0, f"The closest pair in a group of {len(group)} that are alike: {listed}."
            )
        if match.score <= limit:
            evidence.sentences.insert(0, _WEAKER)
        students = ids[match.first], ids[match.second]
        return Pair(*students, match.score, evidence, match.score > limit, [ids[each] for each in group])

    groups = _grouped(matches, everyone.by_chance)
    standing_out = sum(group[0].score > limit for group in groups)
    for closest, *others in groups[: min(standing_out + _RUNNERS_UP, MOST_PAIRS)]:
        students = {student for match in (closest, *others) for student in (match.first, match.second)}
        comparison.pairs.append(pair(closest, sorted(students) if others else []))
        room = MOST_PAIRS - len(comparison.within_groups)
        comparison.within_groups += [pair(match, []) for match in others[:room]]

    positions = {id: position for position, id in enumerate(ids)}
    for student, other in _borrowed_ids(typed_ids, marks.students)[:MOST_PAIRS]:
        both = {student, other}
        found = next((each for each in comparison.pairs if {each.student, each.other} == both), None)
        if found:
            comparison.pairs.remove(found)
        elif other in positions:
            found = pair(Match(positions[student], positions[other], limit), [])
        else:  # they have handed in nothing
            found = Pair(student, other, limit, Evidence(), True)
            comparison.names[other] = names[other]
        sentences = [each for each in found.evidence.sentences if each not in (_WEAKER, NOTHING_RARE)]
        found.evidence.sentences = [
            f"{student} worked on the variant of {other}, and typed that id.",
            *sentences,
        ]
        comparison.pairs.insert(0, replace(found, stands_out=True))
    return comparison


def _borrowed_ids(typed_ids: dict[str, set[str]], students: list[StudentMarks]) -> list[tuple[str, str]]:
    """Each student who typed a classmate's id, with that classmate."""
    details = {each.id: {"email": each.email, "lms_user_id": each.lms_user_id} for each in students}
    team_of = {each.id: each.team or each.id for each in students}
    owners = defaultdict(list)
    for id in details:
        for spelling in set(map(plain_id, own_ids(details, [id]))):
            owners[spelling].append(id)
    pairs = []
    for student, typed in typed_ids.items():
        for found in (owners[id] for id in sorted(typed) if id in owners):
            if all(team_of[other] != team_of.get(student) for other in found):
                pairs.append((student, found[0]))
    return pairs


def _grouped(matches: list[Match], by_chance: float) -> list[list[Match]]:
    """From the strongest match down, each joins a group that has one of its students, or starts its own."""
    groups: list[list[Match]] = []
    group_of: dict[int, list[Match]] = {}
    for match in matches:
        known = [group_of[student] for student in (match.first, match.second) if student in group_of]
        if not known:
            groups.append(group := [match])
        elif match.score >= max(_AS_CLOSE * known[0][0].score, by_chance):
            group = known[0]
            group.append(match)
            if known[-1] is not group:
                _merge(group_of, *sorted(known, key=lambda each: -each[0].score))
                continue
        else:
            if len(known) == 1 or known[0] is not known[1]:
                groups.append([match])
            continue
        group_of[match.first] = group_of[match.second] = group
    return [group for group in groups if group]


def _merge(group_of: dict[int, list[Match]], stronger: list[Match], weaker: list[Match]) -> None:
    for match in weaker:
        group_of[match.first] = group_of[match.second] = stronger
    stronger += weaker
    weaker.clear()


def _shown(student: StudentMarks) -> str:
    name = f"{student.first_name} {student.last_name}".strip()
    return f"{name} ({student.id})" if name else student.id
