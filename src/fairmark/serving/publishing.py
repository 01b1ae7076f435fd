"""Showing an assignment or its marks to students, and taking them back."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.basics.text import first_few
from fairmark.basics.times import now
from fairmark.build.current_tests import current_blueprints
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.course.submission import support_files
from fairmark.gradebook import handins
from fairmark.gradebook import tables as book
from fairmark.gradebook.deadlines import read_deadlines
from fairmark.gradebook.handins import Publication
from fairmark.gradebook.marks import load_marks
from fairmark.gradebook.teams import read_teams, record_teams
from fairmark.grading.notebook_runner import start_runner
from fairmark.grading.public import PublicRun
from fairmark.grading.submission import Work
from fairmark.lms.record import read_records
from fairmark.lms.register import Register
from fairmark.lms.team_sheet import read_team_sheet
from fairmark.lms.teams import Teams
from fairmark.notebook.compiled import answered, solutions
from fairmark.pages.templating import counted
from fairmark.serving.release_folder import Release, allowances
from fairmark.serving.sandboxed import insisting
from fairmark.serving.standing import has_more_time

Say = Callable[[str], None]
_MOST_NAMED = 10


def publish(course: Course, assignment: str, say: Say) -> None:
    """Marks that are published stay so."""
    earlier = _publication(course, assignment)
    publication = _prepared(course, assignment, say)._replace(marks=bool(earlier and earlier.marks))
    due = read_deadlines(course, assignment).rules.due
    _save(course, publication)
    if publication.marks:
        say(f"Published {assignment} again. Its marks are still published, so it takes no more work.")
    elif due:
        say(f"Published {assignment}. It takes work, which is due {course.local_time(due)}.")
    else:
        say(f"Published {assignment}. It takes work, with no due date. c.Fairmark.due_dates sets one.")


def publish_marks(course: Course, assignment: str, say: Say) -> None:
    students = load_marks(course, assignment).students
    if all(student.has("missing") for student in students):
        raise FairmarkError(f"Nobody has handed in {assignment}, so it has no marks to publish.")
    publication = _publication(course, assignment) or _prepared(course, assignment, say)
    deadlines = read_deadlines(course, assignment)
    _save(course, publication._replace(marks=True))

    working = {student.id for student in students if has_more_time(deadlines, student.id, now())}
    done = [student for student in students if student.id not in working]
    final = counted(sum(student.final for student in done), "student")
    say(f"Published the marks of {assignment}: {final} can see a final mark. It takes no more work.")
    due = deadlines.rules.due
    if due and due > now():
        say(f"It is not due until {course.local_time(due)}. `--marks --withdraw` would open it again.")
    way_in = ". An extension would let them" if due else ""
    missing = [student.id for student in done if student.has("missing")]
    handed_in = [student for student in done if not student.has("missing")]
    lists = {
        "Not final, which they are told": [student.id for student in handed_in if not student.final],
        f"Nothing handed in{way_in}": missing,
        "Their extension is running, so they can hand in, and see no marks until it ends": sorted(working),
    }
    for heading, ids in lists.items():
        if ids:
            say(f"{heading}: {first_few(ids, _MOST_NAMED)}")


def withdraw(course: Course, assignment: str, say: Say, *, only_marks: bool) -> None:
    publication = _publication(course, assignment)
    if publication is None:
        say(f"{assignment} is not published.")
    elif only_marks:
        _save(course, publication._replace(marks=False))
        say(f"The marks of {assignment} are hidden, and it takes work again.")
    else:
        with handins.open_handins(course) as store, store.writing(handins.SCHEMA) as db:
            handins.remove_publication(db, assignment)
        say(f"{assignment} is hidden, with its marks. What was handed in is kept.")


def set_teams(course: Course, assignment: str, sheet: Path, say: Say) -> None:
    register = Register(course, assignment, read_records(course))
    with book.Gradebook(course) as gradebook:
        teams = Teams(read_teams(gradebook, assignment), read_team_sheet(sheet))
        teams.settle(register, has_roster=bool(register.students))
        register.save()
        record_teams(gradebook, assignment, teams.members)
    for line in [*teams.notes, f"{assignment} has {counted(len(teams.members), 'team')}."]:
        say(line)


def _publication(course: Course, assignment: str) -> Publication | None:
    with handins.open_handins(course) as store, store.reading(handins.SCHEMA) as db:
        return handins.read_publications(db).get(assignment)


def _save(course: Course, publication: Publication) -> None:
    with handins.open_handins(course) as store, store.writing(handins.SCHEMA) as db:
        handins.save_publication(db, publication)


class _Trial(NamedTuple):
    """How the solution fares in the public checks."""

    failed: list[str]
    errors: list[str]
    seconds: float

    def is_like(self, other: _Trial) -> bool:
        return self.failed == other.failed and len(self.errors) == len(other.errors)


def _prepared(course: Course, assignment: str, say: Say) -> Publication:
    """A student's code can print whatever it reaches. So it is allowed only what the solution needs."""
    release = Release(course, assignment)
    with book.Gradebook(course) as gradebook:
        with gradebook.transaction() as db:
            is_known = book.find_assignment(db, assignment) is not None
        if not is_known:
            with course.locked(assignment, say):
                current_blueprints(course, gradebook, assignment, say)
    needed = allowances(course)
    trial = _try_solution(release, needed)
    for allowance in allowances(course):
        fewer = [each for each in needed if each != allowance]
        if _try_solution(release, fewer).is_like(trial):
            needed = fewer
    if needed:
        say(f"The public checks need {', '.join(needed)}. Students' code can show them what is there.")
    if trial.failed:
        say(f"Warning: your solution fails the released check {', '.join(trial.failed)}. Release it again.")
    return Publication(assignment, False, needed, trial.seconds)


def _try_solution(release: Release, allowed: list[str]) -> _Trial:
    course, assignment = release.course, release.assignment
    # A file that students are to replace with their own is the source's here.
    files: Files = dict(support_files(course, assignment))
    for name, notebook in release.notebooks.items():
        answers = solutions(authored_cells(course, assignment, name))
        files[f"{name}.ipynb"] = json.dumps(answered(notebook, answers)).encode()
    bundle = release.bundle(allowed)
    with insisting(), start_runner(bundle) as runner:
        run = PublicRun(runner, Work("solution", files, bundle.place))
        failed = [check.cell for check in run.checks() if not check.passed]
    return _Trial(failed, run.errors, run.seconds)
