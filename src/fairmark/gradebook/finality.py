"""The one rule for whether a mark is final, and why not. Every command asks it, through `load_marks`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from fairmark.basics.text import first_few
from fairmark.gradebook.grades_table import STALE_MARKS
from fairmark.gradebook.regrades import Request
from fairmark.gradebook.student_marks import Concern, StudentMarks


@dataclass
class Evidence:
    """What is known of a submission besides its marks."""

    uncollected: bool = False  # `collect` was stopped before it had stored their latest attempt
    ungraded: str = ""  # why the marks are not those of the work that is handed in now
    stale: str = ""  # why they were not made from the course as it is now
    unpriced: bool = False  # the LMS calls it late, and nothing says what that costs
    has_folder: bool = True  # in submitted/
    # By notebook and cell, for marks that await another look: the points when it was given, and now.
    repriced: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    flag_note: str | None = None  # what a marker wrote, if one flagged it in our pages
    overrides: list[tuple[str, str]] = field(default_factory=list)  # cells whose test has changed since
    dropped: list[str] = field(default_factory=list)  # grade ids


def concerns(assignment: str, student: StudentMarks, evidence: Evidence) -> Iterator[Concern]:
    """The most pressing first. A mark is final if none of them holds it back."""
    if evidence.uncollected:
        advice = "Run it again and then grade, or go on with `grade --without-records`."
        yield Concern("ungraded", f"`fairmark collect` was stopped half-way, or lost its record. {advice}")
        return
    if student.status == "missing":
        yield Concern("missing", "Nothing was handed in.")
        return
    advice = f"Run `fairmark grade {assignment}`."
    if not evidence.has_folder:
        advice = (
            f"Its folder has left submitted/. Put it back, and run `fairmark grade {assignment}`. "
            "If they have left the course, name them in c.CourseDirectory.student_id_exclude."
        )
    if student.status == "ungraded":
        yield Concern("ungraded", f"{evidence.ungraded} {advice}")
        return
    if evidence.stale:
        yield Concern("stale", f"{evidence.stale} {advice}")
    yield from _needs_a_person(student, evidence)
    if evidence.unpriced:
        yield Concern("late", "The LMS calls it late, and nothing says how late. Set c.Fairmark.late_by.")
    for name, notebook in student.notebooks.items():
        for cell, score in notebook.scores.items():
            if cell in notebook.undecided:
                reason = f"`{cell}` has the right values in another form, and awaits a decision."
                yield Concern("pending", reason, name, cell)
            elif score is None:
                yield Concern("pending", f"`{cell}` awaits a marker.", name, cell)
    for (name, cell), (then, now) in evidence.repriced.items():
        reason = f"`{cell}` was marked out of {then:g}, and is now worth {now:g}. It awaits another look."
        yield Concern("pending", reason, name, cell)
    for name, cell in evidence.overrides:
        notebook = student.notebooks[name]
        automatic = notebook.automatic.get(cell)
        gives = "" if automatic is None else f", and now gives {round(automatic, 2):g}"
        reason = f"A person set `{cell}` to {round(notebook.scores[cell] or 0, 2):g}, which stays."
        yield Concern("override", f"{reason} Its test has changed since{gives}.", name, cell)


def regrade_concern(request: Request) -> Concern:
    reason = f"A regrade of `{request.cell}` is asked for: “{request.reason}”"
    return Concern("regrade", reason, request.notebook, request.cell)


def free_days_concern(other: str) -> Concern:
    advice = f"`fairmark grade {other}` says what to set."
    return Concern("late", f"It uses free late days, which {other} may have used first. {advice}")


def how_to_price(assignment: str, students: list[str]) -> str:
    return (
        f"The LMS calls the work of {first_few(students, 10)} late ({len(students)} in all), and nothing "
        f"says how late, so those marks are held. To count each as one day, add c.Fairmark.late_by = "
        f"{{{assignment!r}: 1}} to nbgrader_config.py. 0 forgives them, and "
        f"{{{assignment!r}: {{{students[0]!r}: '2027-01-16 09:00', '*': 1}}}} gives one student's time."
    )


def _needs_a_person(student: StudentMarks, evidence: Evidence) -> Iterator[Concern]:
    """Grading and markers share nbgrader's one flag. The result's status tells whose it is."""
    notes = " ".join(student.notes)
    by_marker = evidence.flag_note is not None
    if student.status == "unreadable":
        # Giving every cell a score by hand settles it, unless some of those were for another attempt.
        by_hand = all(each.marked >= each.scores.keys() for each in student.notebooks.values())
        if student.pending or (student.flagged and (not by_hand or STALE_MARKS in student.notes)):
            yield Concern("unreadable", notes)
    elif student.status == "needs_review" and student.flagged:
        if not _only_about(student.notes, evidence.dropped):
            yield Concern("needs_review", notes + _overruled_tests(student))
    else:
        by_marker = True
    if student.flagged and by_marker:
        yield Concern("flagged", f"A marker flagged it. {evidence.flag_note or ''}".strip())


def _overruled_tests(student: StudentMarks) -> str:
    """A sentence on what a new attempt would earn, but for the marks that were given to the old one."""
    by_hand = automatic = 0.0
    for notebook in student.notebooks.values():
        for cell in notebook.marked & notebook.automatic.keys():
            by_hand += notebook.scores[cell] or 0
            automatic += notebook.automatic[cell]
    if STALE_MARKS not in student.notes or by_hand == automatic:
        return ""
    return f" The tests now give {round(automatic, 2):g}, where those marks give {round(by_hand, 2):g}."


def _only_about(notes: list[str], dropped: list[str]) -> bool:
    """Whether the only trouble was that a test failed to give a score, and that test no longer counts."""
    openings = tuple(f"`{cell}` has no score" for cell in dropped)
    return bool(notes) and all(note.startswith(openings) for note in notes)
