"""Taking back a marker's last action, even after a restart.

An action is stored as {"what": words, "steps": [...]}, and each step is one of:

    {"question": key, "points": its worth, "marks": {student: [the HandMark before, its version after]}}
    {"question": key, "rubric": [before, after]}
    {"question": key, "decision": [a form's name, its share before, after]}
    {"student": id, "flagged": whether it was before, "note": a marker's on that flag, "work": its digest,
        "left": the marker's note after}
    {"student": id, "adjustment": [points before, reason before, points after]}
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook import markers
from fairmark.gradebook.decisions import GroupKey
from fairmark.gradebook.following import follow_rubric
from fairmark.gradebook.hand_marks import HandMark, read_hand_marks, write_hand_marks
from fairmark.gradebook.history import Edit
from fairmark.gradebook.rubrics import Rubric
from fairmark.gradebook.settling import restore_flag
from fairmark.gradebook.teams import adjust, adjustment_of
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.flags import flag_step
from fairmark.marking.forms import change_decision
from fairmark.marking.scores import version


@dataclass
class Undone:
    message: str
    question: str = ""  # where to look, if it concerns one
    student: str = ""


def undo(opened: OpenAssignment, marker: str) -> Undone:
    """What someone else has changed since is left as it is."""
    with opened.gradebook.store.reading(markers.SCHEMA) as store:
        last = markers.last_action(store, opened.name, marker)
    if last is None:
        return Undone("There is nothing to undo.")
    id, action = last
    keys = {question.key for question in opened.questions}
    steps = [step for step in action["steps"] if "student" in step or step["question"] in keys]
    students = [student for step in steps for student in step.get("marks") or [step.get("student", "")]]
    with opened.editing(None if "" in students else students, marker, f"Undid {action['what']}") as edit:
        if not markers.drop_action(edit.store, id):
            raise FairmarkError("That has just been undone in another window.")
        left = sum(_undo(opened, edit, step) for step in steps)
    if left >= len(students):
        message = f"Did not undo {action['what']}, as it has been changed since."
    else:
        message = f"Undid {action['what']}{f', apart from {left} changed since' if left else ''}."
    return Undone(message, steps[0].get("question", "") if steps else "", next(iter(students), ""))


def _has_changed(opened: OpenAssignment, edit: Edit, step: dict[str, Any]) -> bool:
    student = step["student"]
    if "adjustment" in step:
        return adjustment_of(edit, student).points != step["adjustment"][2]
    now = flag_step(opened, edit, student)
    if now["note"] != step.get("left", now["note"]):
        return True
    # Clearing a flag on other work than was flagged would settle what nobody has seen.
    return not step["flagged"] and step["work"] != now["work"]


def _undo(opened: OpenAssignment, edit: Edit, step: dict[str, Any]) -> int:
    """Returns how many things it left."""
    if "student" in step and _has_changed(opened, edit, step):
        return 1
    if "flagged" in step:
        restore_flag(edit, step["student"], step["flagged"], step["note"])
        return 0
    if "adjustment" in step:
        adjust(edit, step["student"], *step["adjustment"][:2])
        return 0
    question = opened.question(step["question"])
    if "decision" in step:
        form, earlier, later = step["decision"]
        return not change_decision(edit, GroupKey(*question.place[:2], form), later, earlier)
    rubric = opened.rubric(question, edit)
    if "rubric" in step:
        before, after = map(Rubric.from_data, step["rubric"])
        if rubric == after:
            follow_rubric(edit, question.place[:2], after, before)
        return rubric != after
    if step.get("points", question.points) != question.points:
        return len(step["marks"])
    summaries = opened.answers.summaries(question, step["marks"])
    restored = {}
    for student, now in read_hand_marks(
        edit.db, edit.store, opened.name, question.place, step["marks"]
    ).items():
        earlier, written = step["marks"][student]
        if version(now, question, summaries.get(student)) == written:
            mark = replace(_mark(earlier), automatic=now.automatic)
            restored[student] = mark.by_rubric(rubric, question.points)
    write_hand_marks(edit, question.place, restored)
    return len(step["marks"]) - len(restored)


def _mark(data: dict[str, Any]) -> HandMark:
    ticked = None if data["ticked"] is None else tuple(data["ticked"])
    when = data["when"] and datetime.fromisoformat(data["when"])
    return replace(HandMark(**data), ticked=ticked, when=when)
