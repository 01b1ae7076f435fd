"""The command for answers in another form: `decide`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import first_few
from fairmark.cli.common import assignment_argument, course_option, open_course, say

if TYPE_CHECKING:
    from fairmark.gradebook.decisions import FormGroup
    from fairmark.marking.assignment import OpenAssignment

_SHARES = {"accept": 1.0, "half": 0.5, "refuse": 0.0, "undo": None}
_WIDEST_SIDE = 60  # a wider value goes above the other, and not beside it
_MOST_NAMED = 12


@click.command()
@assignment_argument
@click.argument("name", metavar="[GROUP]", required=False)
@click.argument("verdict", metavar="[accept|refuse|SCORE|undo]", required=False)
@click.option("--student", metavar="ID", help="Show this member's value.")
@click.option(
    "--as", "marker", default="", metavar="NAME", help="Record the decision under this name, not your login."
)
@course_option
def decide(
    assignment: str,
    name: str | None,
    verdict: str | None,
    student: str | None,
    marker: str,
    folder: Path | None,
) -> None:
    """Decide what right values in another form earn, without a browser.

    With no GROUP, list the groups. With one, show a member's value beside the solution's. With a verdict too,
    apply it to the whole group, and to late work and regrades. SCORE gives part marks.
    """
    if student and verdict:
        raise FairmarkError(
            "A verdict is for the whole group, so leave out --student. "
            f"To give one student another score, use `fairmark mark {assignment}`."
        )
    course = open_course(folder, assignment)
    from fairmark.gradebook.history import current_user
    from fairmark.marking import forms
    from fairmark.marking.assignment import OpenAssignment

    with OpenAssignment(course, assignment) as opened:
        if name is None:
            say("\n".join(_listing(opened)))
            return
        group = forms.find_group(opened, name)
        if verdict is None:
            say("\n".join(_in_full(opened, group, student)))
            return
        share = _share(opened, group, verdict)
        forms.decide(opened, group, share, marker or current_user())
        say(f"{group.name}: {group.sentence()}: {forms.outcome(opened, group, share)}.")


def _share(opened: OpenAssignment, group: FormGroup, verdict: str) -> float | None:
    from fairmark.marking import forms

    if verdict.casefold() in _SHARES:
        return _SHARES[verdict.casefold()]
    try:
        score = float(verdict.replace(",", "."))
    except ValueError:
        raise FairmarkError(f"`{verdict}` is no verdict. Give accept, refuse, undo or a score.") from None
    return forms.share_for(opened, group, score)


def _headline(opened: OpenAssignment, group: FormGroup) -> str:
    from fairmark.marking import forms

    if not group.decision:
        return f"{group.name}: {group.sentence()} (waiting)"
    outcome = forms.outcome(opened, group, group.decision.share)
    return f"{group.name}: {group.sentence()} ({outcome} by {group.decision.who})"


def _listing(opened: OpenAssignment) -> Iterator[str]:
    from fairmark.marking import forms

    groups = forms.form_groups(opened)
    if not groups:
        yield f"No answer to {opened.name} has the right values in another form."
        return
    for group in groups:
        yield _headline(opened, group)
    yield f"\nTo see one: fairmark decide {opened.name} {groups[0].name}"


def _in_full(opened: OpenAssignment, group: FormGroup, student: str | None) -> Iterator[str]:
    from fairmark.marking import forms

    members = first_few(list(group.members), _MOST_NAMED)
    student = opened.owner(student) if student else next(iter(group.members))
    if student not in group.members:
        raise FairmarkError(f"{student} is not in this group, which has {members}.")
    yield _headline(opened, group)
    yield f"They are {members}.\n"
    sides = forms.side_by_side(opened, group, student)
    if sides:
        theirs, solution = sides
        yield from _beside(f"The solution\n{solution.text}", f"{student}\n{theirs.text}")
    lowest, highest = (forms.score_for(opened, group, share) for share in (forms.REFUSE, forms.ACCEPT))
    yield f"\nTo decide: fairmark decide {opened.name} {group.name} accept"
    yield f"Or refuse, undo, or a score from {lowest:g} to {highest:g}."


def _beside(left: str, right: str) -> Iterator[str]:
    """A student's text must not steer the terminal."""
    from fairmark.notebook.redaction import without_terminal_codes

    ours, theirs = (without_terminal_codes(text).expandtabs().splitlines() for text in (left, right))
    width = max(map(len, ours))
    if width > _WIDEST_SIDE:
        yield from (*ours, "", *theirs)
        return
    for one, other in zip_longest(ours, theirs, fillvalue=""):
        yield f"{one:{width}}  |  {other}".rstrip()


COMMANDS: list[click.Command] = [decide]
