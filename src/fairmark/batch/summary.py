"""What `grade` says when it has finished, a line at a time."""

from __future__ import annotations

from collections.abc import Iterator

from fairmark.basics.text import first_few
from fairmark.batch.grade import Tally
from fairmark.gradebook.marks import ClassMarks, StudentMarks

_MOST_ROWS = 40


def changed_marks(tally: Tally, *, dry_run: bool) -> Iterator[str]:
    """Every mark that was there before and is different now, with the cause."""
    changes = sorted(tally.changes, key=lambda change: change.student)
    several = len({change.notebook for change in changes}) > 1
    if changes:
        yield f"\nMarks that {'would change' if dry_run else 'changed'} ({len(changes)}):"
    for change in changes:
        cell = f"{change.notebook}/{change.cell}" if several else change.cell
        yield f"  {change.student}  {cell}: {_score(change.old)} -> {_score(change.new)}  ({change.cause})"
    if dry_run and tally.second_looks:  # a real run lists them with the class
        yield "\nScores that a person set would stay, and need a second look, as their test has changed:"
        for look in tally.second_looks:
            yield f"  {look.student}  {look.cell}: {_score(look.by_hand)}"
    if changes:
        yield ""


def slow_openings(tally: Tally) -> Iterator[str]:
    """Why the instructor's opening cells were not run just once, where that cost much."""
    for reason, count in tally.afresh.most_common(3):
        share = f"{count} of {len(tally.graded)} submissions"
        yield f"The opening cells were run again for {share}, because {reason}."


def excuses(tally: Tally) -> Iterator[str]:
    """How many submissions were held for what may not be the student's fault, and why."""
    if tally.excuses:
        yield "\nHeld, and not given 0. Put the cause right and grade again, or score them by hand:"
    for excuse, count in tally.excuses.most_common(_MOST_ROWS):
        yield f"  {count:,} submission{'' if count == 1 else 's'}: {excuse}"


def class_summary(marks: ClassMarks, handled: set[str]) -> Iterator[str]:
    """`handled` are the students whose folders the batch looked at."""
    students = [student for student in marks.students if student.work_of in handled]
    authors = [student for student in students if student.work_of == student.id]
    if 0 < len(students) <= _MOST_ROWS:
        width = max(len("student"), *(len(student.id) for student in students))
        yield f"\n{'student':{width}}  {'marks':>13}  status"
        for student in students:
            scored = any(s is not None for n in student.notebooks.values() for s in n.scores.values())
            total = _score(round(student.total, 2)) if scored and not student.has("unreadable") else "-"
            yield f"{student.id:{width}}  {f'{total} / {marks.max_score:g}':>13}  {_state(student)}"
    urgent = [student for student in authors if student.has("unreadable", "needs_review", "flagged")]
    noted = [s for s in authors if s.notes and s.status in ("graded", "repaired") and not s.has("flagged")]
    yield from _listed("Needs a person's attention", urgent, len(urgent))
    yield from _listed("Repaired or stopped; nothing need be done", noted, _MOST_ROWS)
    if looks := [(s.id, c.reason) for s in authors for c in s.concerns if c.kind == "override"]:
        yield "\nScores that a person set, which need a second look:"
        yield from (f"  {id}: {reason}" for id, reason in looks)
    if behind := [student.id for student in marks.students if student.has("stale", "ungraded")]:
        yield f"\nHeld back until they are graded again: {first_few(behind, _MOST_ROWS)}."
    if marks.repriced:
        yield (
            f"\nThe points have changed since these were marked: {', '.join(sorted(marks.repriced))}. "
            "Mark them again, or scale their rubric's items to the new points."
        )
    if marks.dropped:
        yield f"\nDropped, and counted for no one: {', '.join(sorted(cell for _, cell in marks.dropped))}."
    if marks.dropped or any(student.team or student.adjustment for student in marks.students):
        yield (
            "\nThe formgrader's totals know nothing of teams, adjustments or dropped questions. "
            f"Take totals from `fairmark export {marks.assignment}`."
        )
    if failed := marks.failed_by_all():
        yield (
            f"\nNobody earned a mark on: {', '.join(failed)}. See whether your solution does, with "
            f"`fairmark audit {marks.assignment}`. Files outside its folder need c.Fairmark.allow_paths."
        )
    yield from (f"\nWarning: {warning}" for warning in marks.warnings)
    if marks.undecided:
        yield "\nRight values in another form. Each group needs one decision:"
        yield from (f"  {group.name}: {group.sentence()}" for group in marks.undecided)
    if waiting := sum(student.has("pending") and not student.has("unreadable") for student in authors):
        yield f"\nAwaiting a marker: {waiting} of {len(authors)}."
    if waiting or urgent or looks:
        yield f"\nNext: fairmark mark {marks.assignment}"
    if marks.undecided:
        yield f"Or, for the groups, with no browser: fairmark decide {marks.assignment}"


def _score(score: float | None) -> str:
    return "no score" if score is None else f"{round(score, 4):g}"


def _state(student: StudentMarks) -> str:
    parts = [student.status]
    if student.has("flagged"):
        parts.append("flagged")
    waiting = sum(concern.kind == "pending" for concern in student.concerns)
    if waiting and student.status != "unreadable":
        parts.append(f"{waiting} to mark")
    if student.has("late"):
        parts.append("late, and held")
    elif student.late:
        parts.append(f"late (-{round(student.late_penalty, 2):g})" if student.late_penalty else "late")
    if student.team:
        parts.append(f"with {student.team}")
    return ", ".join(parts)


def _listed(title: str, students: list[StudentMarks], most: int) -> Iterator[str]:
    if students:
        yield f"\n{title}:"
    for student in students[:most]:
        yield f"  {student.id} ({student.status})"
        flags = [concern.reason for concern in student.concerns if concern.kind == "flagged"]
        yield from (f"    {line}" for line in (*flags, *student.notes))
    if len(students) > most:
        yield f"  and {len(students) - most} more, which `fairmark report` lists."
