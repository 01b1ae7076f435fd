"""Saving marks and changing rubrics, without overwriting what the marker has not seen."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fairmark.basics import times
from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import write_number
from fairmark.gradebook.following import follow_rubric, read_points
from fairmark.gradebook.hand_marks import HandMark, read_hand_marks, write_hand_marks
from fairmark.gradebook.history import Edit
from fairmark.gradebook.markers import push_action
from fairmark.gradebook.rubrics import STARTS, Item, Rubric, write_rubric
from fairmark.marking.assignment import OpenAssignment, Resent
from fairmark.marking.flags import clear_spent_flags
from fairmark.marking.questions import Question
from fairmark.marking.scores import checked_score, decision, version

LONGEST_COMMENT = 20_000
LONGEST_ITEM = 2_000
MOST_ITEMS = 100


@dataclass(frozen=True)
class Score:
    """A typed score, or rubric items with an adjustment, or those added to a typed score.

    With none of them, it takes the mark away.
    """

    given: float | None = None
    ticked: tuple[str, ...] | None = None
    adjustment: float = 0.0
    keeps_items: bool = False  # reach `given` by adjusting the items that the mark has


@dataclass(frozen=True)
class Entry:
    """What a marker entered. A part that is None stays as it was."""

    score: Score | None = None
    comment: str | None = None
    out_of: float | None = None  # the question's points, as the marker was shown them


class Conflict(Exception):
    """Nothing was saved, because these students' marks or answers changed after the marker saw them."""

    def __init__(self, students: list[str]) -> None:
        self.students = students


def save_marks(
    opened: OpenAssignment,
    question: Question,
    marker: str,
    seen: Mapping[str, str],
    entry: Entry,
    reason: str = "",
    request: str = "",
) -> dict[str, str]:
    """Give every student in `seen` the same mark. It holds the `version` of each that the marker saw.

    Returns the versions as this save left them, even if it is sent again after someone else's.
    """
    opened.answers.summaries(question, seen)  # any slow reading is done before the lock is taken
    try:
        with opened.editing(seen, marker, reason, request) as edit:
            _save(opened, edit, question, seen, entry)
    except Resent as resent:
        return resent.outcome
    return edit.outcome


def _save(
    opened: OpenAssignment, edit: Edit, question: Question, seen: Mapping[str, str], entry: Entry
) -> None:
    rubric = opened.rubric(question, edit)
    summaries = opened.answers.summaries(question, seen)
    before = opened.counted(read_hand_marks(edit.db, edit.store, opened.name, question.place, seen))
    if before.keys() != seen.keys():
        raise FairmarkError("This work is no longer in the gradebook, or no longer counts. Reload the page.")
    points = read_points(edit.db, opened.name)[question.place[:2]]
    stale = [id for id in seen if seen[id] != version(before[id], question, summaries.get(id))]
    saw_other_points = question.points != points or entry.out_of not in (points, None)
    if saw_other_points and (entry.score or stale):
        if entry.comment:
            typed = entry.comment[:LONGEST_COMMENT]
            for student in seen:
                edit.log(student, f"Not saved, as the points of {question.name} had changed: “{typed}”")
        edit.refusal = FairmarkError(f"{question.name} is now worth {points:g} points. Reload the page.")
        return
    after = {id: entered(mark, entry, question, rubric, edit.who) for id, mark in before.items()}
    if stale:
        for student in stale:
            edit.log(
                student, f"Not saved, after a conflict on {question.name}: {_told(entry, after[student])}"
            )
        edit.refusal = Conflict(stale)
        return
    edit.outcome = {id: version(mark, question, summaries.get(id)) for id, mark in after.items()}
    if changed := {id: mark for id, mark in after.items() if decision(mark) != decision(before[id])}:
        edit.cause = edit.cause or _cause(next(iter(changed.values())), rubric, len(seen))
        steps = [write_marks(opened, edit, question, before, changed)]
        steps += clear_spent_flags(opened, edit, changed)
        what = "the comment on" if entry.score is None else "the mark for"
        push_action(edit.store, opened.name, edit.who, {"what": f"{what} {question.name}", "steps": steps})


def entered(mark: HandMark, entry: Entry, question: Question, rubric: Rubric, marker: str) -> HandMark:
    """`mark` with the entry made. Raises FairmarkError for one that cannot be."""
    if entry.comment is not None:
        if len(entry.comment) > LONGEST_COMMENT:
            raise FairmarkError(f"A comment can have {LONGEST_COMMENT:,} characters at most. Shorten it.")
        if entry.comment.strip() and not question.place.comment_cell:
            raise FairmarkError(f"{question.name} has no answer above it, so it cannot have a comment.")
        mark = replace(mark, comment=entry.comment.strip())
    if (score := entry.score) is None:
        return mark
    now = times.now().replace(microsecond=0)
    mark = replace(mark, who=marker, when=now, look_again=False)
    given = None if score.given is None else checked_score(score.given, question)
    if score.keeps_items and mark.ticked and given is not None:
        if given == mark.score:
            return mark
        adjustment = mark.adjustment + given - mark.added_up(rubric, question.points)
        return replace(mark, adjustment=round(adjustment, 6)).by_rubric(rubric, question.points)
    if score.ticked is None:
        return replace(mark, score=given, typed=None, ticked=None, adjustment=0.0)
    # An item that has been deleted stays on the marks that had it, so that the deletion can be undone.
    if set(score.ticked) - {item.id for item in rubric.items} - set(mark.ticked or ()):
        raise FairmarkError("Another marker has just deleted that rubric item. Look at the rubric again.")
    if given is None and rubric.start == "automatic" and mark.automatic is None:
        given = 0.0  # the test has no score to start from
    ticked = tuple(sorted(set(score.ticked)))
    mark = replace(mark, typed=given, ticked=ticked, adjustment=score.adjustment + 0.0)
    return mark.by_rubric(rubric, question.points)


def write_marks(
    opened: OpenAssignment,
    edit: Edit,
    question: Question,
    before: Mapping[str, HandMark],
    after: dict[str, HandMark],
) -> dict[str, Any]:
    """Returns the step that undoes it."""
    if any(mark.ticked is not None for mark in after.values()):
        # From its first use, the rubric no longer follows the mark scheme in source/.
        write_rubric(edit.store, opened.name, *question.place[:2], opened.rubric(question, edit))
    write_hand_marks(edit, question.place, after)
    for student, mark in after.items():
        old = before[student]
        if old.look_again and not mark.look_again and old.score == mark.score:
            edit.log(student, f"Looked again at {question.name}, and kept its mark")
        if old.comment and not mark.comment.startswith(old.comment):
            edit.log(student, f"Changed the comment on {question.name}, which was: {old.comment}")
    summaries = opened.answers.summaries(question, after)
    marks = {id: [asdict(before[id]), version(m, question, summaries.get(id))] for id, m in after.items()}
    return {"question": question.key, "points": question.points, "marks": marks}


def change_item(
    opened: OpenAssignment, question: Question, marker: str, old: Item | None, new: Item | None
) -> int:
    """Add, change or delete a rubric item. Returns how many scores that changed."""
    if new:
        new = Item(old.id if old else secrets.token_hex(4), new.text.strip(), new.points + 0.0)
        if not 0 < len(new.text) <= LONGEST_ITEM:
            raise FairmarkError(f"A rubric item needs some text, of {LONGEST_ITEM:,} characters at most.")
        if abs(new.points) > question.points:
            raise FairmarkError(
                f"An item can add or deduct {question.points:g} at most, the question's points."
            )
    with opened.editing(None, marker, "") as edit:
        rubric = opened.rubric(question, edit)
        items = list(rubric.items)
        if old and old not in items:
            raise FairmarkError("Another marker has just changed that item. Look at it, and try again.")
        at = items.index(old) if old else len(items)
        items[at : at + 1] = [new] if new else []
        if len(items) > MOST_ITEMS:
            raise FairmarkError(f"A rubric can have {MOST_ITEMS} items at most. Delete one first.")
        change = " became ".join(f"“{item.text}” ({item.points:+g})" for item in (old, new) if item)
        edit.cause = f"The rubric changed: {change}{'' if new else ' was deleted'}"
        return _change_rubric(opened, edit, question, rubric, replace(rubric, items=tuple(items)))


def change_start(opened: OpenAssignment, question: Question, marker: str, start: str) -> int:
    """Returns how many scores that changed."""
    if start not in STARTS or (start == "automatic" and question.by_hand):
        raise FairmarkError(f"A rubric for {question.name} cannot start from {start!r}.")
    with opened.editing(None, marker, f"The rubric changed: it starts from the {start} score") as edit:
        rubric = opened.rubric(question, edit)
        return _change_rubric(opened, edit, question, rubric, replace(rubric, start=start))


def _change_rubric(opened: OpenAssignment, edit: Edit, question: Question, old: Rubric, new: Rubric) -> int:
    if old == new:
        return 0
    step = {"question": question.key, "rubric": [asdict(old), asdict(new)]}
    action = {"what": f"the change to the rubric of {question.name}", "steps": [step]}
    push_action(edit.store, opened.name, edit.who, action)
    return follow_rubric(edit, question.place[:2], old, new)


def _cause(mark: HandMark, rubric: Rubric, together: int) -> str:
    if mark.score is None:
        return "The mark was taken away"
    cause = f"Marked in a group of {together}" if together > 1 else "Marked"
    parts = [
        f"“{item.text[:60]}” ({item.points:+g})" for item in rubric.items if item.id in (mark.ticked or ())
    ]
    if mark.typed is not None:
        parts.insert(0, f"a typed {write_number(mark.typed)}")
    parts += [f"an adjustment ({mark.adjustment:+g})"] if mark.adjustment else []
    return f"{cause}: {', '.join(parts)}" if parts else cause


def _told(entry: Entry, mark: HandMark) -> str:
    """Only what this marker entered, and nothing of the other's that the mark still has."""
    parts = []
    if entry.score:
        parts.append("no score" if mark.score is None else write_number(mark.score))
    if entry.comment is not None:
        parts.append(f"“{mark.comment}”")
    return ", ".join(parts)
