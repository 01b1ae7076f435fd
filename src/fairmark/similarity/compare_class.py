"""From a class's submissions to the pairs that a teacher should look at. It changes nothing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from fairmark.course.folder import Course
from fairmark.course.students import student_ids
from fairmark.gradebook.marks import load_marks
from fairmark.similarity.evidence import Evidence, gather
from fairmark.similarity.ranking import ClassFingerprints
from fairmark.similarity.writing import Writing, WritingReader

MOST_PAIRS = 500
_RUNNERS_UP = 10


@dataclass
class Pair:
    student: str
    other: str
    score: float
    evidence: Evidence


@dataclass
class Comparison:
    assignment: str
    compared: int
    unreadable: list[str]
    pairs: list[Pair] = field(default_factory=list)  # strongest first


def compare_class(course: Course, assignment: str) -> Comparison:
    marks = load_marks(course, assignment)
    reader = WritingReader(course, assignment, marks.blueprints)
    known = student_ids(course.submitters(assignment), [student.id for student in marks.students])
    folders = {id: folder for folder, id in known.items()}

    # Only the fingerprints are kept, and the few who are in a pair are read again.
    ids, fingerprints, unreadable = [], [], []
    for id, folder in sorted(folders.items()):
        if writing := reader.read(id, folder):
            ids.append(id)
            fingerprints.append(writing.for_ranking())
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
    standing_out = sum(match.score > limit for match in matches)
    # Where some have shared their work, the next closest are worth a glance too.
    listed = matches[: min(standing_out + _RUNNERS_UP, MOST_PAIRS)] if standing_out else []
    comparison = Comparison(assignment, len(ids), unreadable)
    for match in (match for match in listed if match.score > limit / 2):
        evidence = gather(read(match.first), read(match.second), everyone)
        if match.score <= limit:
            evidence.sentences.insert(0, "Weaker: in a class of this size, chance could give this much.")
        comparison.pairs.append(Pair(ids[match.first], ids[match.second], match.score, evidence))
    return comparison
