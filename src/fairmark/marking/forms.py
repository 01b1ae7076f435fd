"""Deciding, once for a whole group, what an answer in another form earns."""

from __future__ import annotations

from dataclasses import replace

from fairmark.basics import times
from fairmark.basics.errors import FairmarkError
from fairmark.checks.results import Shown
from fairmark.gradebook import decisions
from fairmark.gradebook.decisions import Decision, FormGroup, GroupKey
from fairmark.gradebook.grades_table import apply_decision
from fairmark.gradebook.history import Edit
from fairmark.gradebook.markers import push_action
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.questions import Question

ACCEPT, REFUSE = 1.0, 0.0


def form_groups(opened: OpenAssignment) -> list[FormGroup]:
    """In the order of the questions, with only the work that counts."""
    with opened.gradebook.store.reading(decisions.SCHEMA) as store:
        stored = decisions.read_groups(store, opened.name)
    groups = []
    for question in opened.questions:
        for group in stored:
            if group.key[:2] == question.place[:2] and not question.dropped:
                groups.append(replace(group, members=opened.counted(group.members)))
    return [group for group in groups if group.members]


def question_of(opened: OpenAssignment, group: FormGroup) -> Question:
    return next(question for question in opened.questions if question.place[:2] == group.key[:2])


def full_name(group: FormGroup) -> str:
    return f"{group.key.notebook}/{group.name}"


def find_group(opened: OpenAssignment, name: str) -> FormGroup:
    """By its name, or by its form or its test's id if that has only one. `notebook/` may come first."""
    groups = form_groups(opened)
    found = []
    for group in groups:
        by_form = f"{group.key.cell}:{'+'.join(group.key.forms)}"
        names = (group.name, by_form, group.key.cell, full_name(group), "/".join(group.key[:2]))
        if name.strip().casefold() in map(str.casefold, names):
            found.append(group)
    if len(found) == 1:
        return found[0]
    if found:
        raise FairmarkError(f"`{name}` could be {' or '.join(map(full_name, found))}. Say which.")
    known = ", ".join(group.name for group in groups) or "none"
    raise FairmarkError(f"{opened.name} has no group `{name}` now. Its groups are: {known}.")


def side_by_side(opened: OpenAssignment, group: FormGroup, student: str) -> list[Shown]:
    with opened.gradebook.store.reading(decisions.SCHEMA) as store:
        return decisions.read_side_by_side(store, opened.name, group.key, student)


def score_for(opened: OpenAssignment, group: FormGroup, share: float) -> float:
    """What the test gives to a member who is right in all else."""
    return round(question_of(opened, group).points - (1 - share) * group.at_stake, 6)


def share_for(opened: OpenAssignment, group: FormGroup, score: float) -> float:
    lowest, highest = score_for(opened, group, REFUSE), score_for(opened, group, ACCEPT)
    if not lowest <= score <= highest:
        raise FairmarkError(
            f"Give a score from {lowest:g}, which refuses it, to {highest:g}, which accepts it."
        )
    return (score - lowest) / (highest - lowest)


def outcome(opened: OpenAssignment, group: FormGroup, share: float | None) -> str:
    if share is None:
        return "waiting"
    if share in (ACCEPT, REFUSE):
        return "accepted" if share == ACCEPT else "refused"
    return f"given {round(score_for(opened, group, share), 2):g} of {question_of(opened, group).points:g}"


def decide(opened: OpenAssignment, group: FormGroup, share: float | None, marker: str) -> None:
    """None takes the decision back. It is refused if someone has decided since `group` was read."""
    seen = group.decision.share if group.decision else None
    cause = f"Another form ({group.key.form}): {outcome(opened, group, share)}"
    with opened.editing(None, marker, cause) as edit:
        if not change_decision(edit, group.key, seen, share):
            raise FairmarkError("Someone has just decided this group. Look at it once more.")
        step = {"question": question_of(opened, group).key, "decision": [group.key.form, seen, share]}
        push_action(edit.store, opened.name, marker, {"what": "the decision", "steps": [step]})


def change_decision(edit: Edit, key: GroupKey, old: float | None, new: float | None) -> bool:
    """False, with nothing changed, if the share is no longer the `old` one."""
    edit.gradebook.store.prepare(edit.store, decisions.SCHEMA)
    current = decisions.read_decisions(edit.store, edit.assignment).get(key)
    if (current.share if current else None) != old:
        return False
    now = times.now().replace(microsecond=0)
    apply_decision(edit, key, None if new is None else Decision(new, edit.who, now))
    return True
