"""Reading a class's marks as they stand, with whether each is final. It writes nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from fairmark.basics.errors import FairmarkError
from fairmark.checks.variants import is_own
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import Result, read_result
from fairmark.course.students import read_timestamp, student_ids
from fairmark.course.submission import Fingerprint, read_submission
from fairmark.gradebook import (
    decisions,
    excused,
    following,
    membership,
    pairing,
    records,
    regrades,
    settling,
    teams,
)
from fairmark.gradebook import tables as book
from fairmark.gradebook.basis import KEY_PARTS, changed_parts, from_text, in_words, read_basis
from fairmark.gradebook.blueprints import load_blueprints
from fairmark.gradebook.collected import COLLECTED_FILE, Collected
from fairmark.gradebook.deadlines import FreeDays
from fairmark.gradebook.doubts import doubts
from fairmark.gradebook.dropped import dropped_cells
from fairmark.gradebook.finality import Evidence, concerns, free_days_concern, how_to_price, regrade_concern
from fairmark.gradebook.grades_table import scores_of
from fairmark.gradebook.history import Mark
from fairmark.gradebook.late import LateRules, unused_settings
from fairmark.gradebook.store import narrowed
from fairmark.gradebook.student_marks import ClassMarks, Concern, NotebookMarks, StudentMarks
from fairmark.gradebook.students import own_ids

__all__ = ["COLLECTED_FILE", "ClassMarks", "Concern", "NotebookMarks", "StudentMarks", "load_marks"]


class NoMarks(FairmarkError):
    """The gradebook does not know the assignment."""


def load_marks(
    course: Course,
    assignment: str,
    students: Collection[str] | None = None,
    *,
    just_graded: Collection[str] = (),
) -> ClassMarks:
    """Everyone's marks, or only those of `students`, with late penalties by today's settings.

    Messages and mistakes stay on disk: get them a student at a time with `read_result`. The files of those
    in `just_graded` are not read again to see whether they are a new attempt.
    """
    course.require_assignment(assignment)
    if book.exists(course):
        with book.Gradebook(course) as gradebook:
            with gradebook.transaction() as db:
                known = book.find_assignment(db, assignment) is not None
            if known:
                return _Reader(gradebook, assignment, just_graded).read(students)
    raise NoMarks(f"{assignment} has no marks yet. Run `fairmark grade {assignment}`.")


class _Reader:
    def __init__(self, gradebook: book.Gradebook, assignment: str, just_graded: Collection[str]) -> None:
        self._just_graded = just_graded
        self._gradebook, self._course, self._assignment = gradebook, gradebook.course, assignment
        self._digests = Digests(self._course.state(assignment), save=False)
        with gradebook.transaction() as db:
            blueprints = load_blueprints(self._course, db, assignment)
        self._marks = ClassMarks(
            assignment, blueprints, [], dropped_cells(self._course, assignment, blueprints)
        )
        self._unconfirmed: set[tuple[str, str, str, float]] = set()  # hand marks, as SecondLooks
        self._unpriced: set[str] = set()  # late by the LMS's word, and nothing says how late
        self._rows: dict[tuple[str, str], Any] = {}  # of `book.work_rows`, by student and notebook
        self._repriced: dict[str, dict[tuple[str, str], tuple[float, float]]] = defaultdict(dict)

    def read(self, wanted: Collection[str] | None) -> ClassMarks:
        course, gradebook, assignment = self._course, self._gradebook, self._assignment
        with gradebook.store.reading(membership.SCHEMA) as store:
            all_teams = membership.all_teams(store)
        with gradebook.store.reading(excused.SCHEMA) as store:
            all_excused = excused.all_excused(store)
        team_members = all_teams[assignment]
        owners = teams.work_of(course, gradebook, assignment)
        authors = None if wanted is None else {owners.get(id, id) for id in wanted}
        self._read_store(authors)
        self._doubts = doubts(course, gradebook, assignment, authors)
        with gradebook.transaction() as db:
            people = {
                s.id: StudentMarks(
                    s.id, s.first_name or "", s.last_name or "", s.email or "", s.lms_user_id or ""
                )
                for s in db.execute(select(book.students))
            }
            self._rules = LateRules(course, db, assignment, team_members)
            self._read_work(db, people, authors)
            is_any_late = any(student.late for student in people.values())
            free = FreeDays.read(course, db, all_teams, all_excused) if is_any_late else None
        folders = {id: name for name, id in student_ids(course.submitters(assignment), list(people)).items()}
        people |= {id: StudentMarks(id) for id in folders.keys() - people.keys()}
        self._note_groups(people, owners)
        self._people = people
        self._team_mates = {id: members for members in team_members.values() for id in members}
        self._uncollected = set(self._collected.unfinished)
        for members in team_members.values():
            if self._uncollected.intersection(members):
                self._uncollected.update(members)
        for id, student in people.items():
            if owners.get(id, id) == id and (authors is None or id in authors):
                self._judge(student, folders.get(id))
        for request in self._regrades:
            if request.is_open and (author := people.get(owners.get(request.student, request.student))):
                author.concerns.append(regrade_concern(request))

        team_of = {member: team for team, members in team_members.items() for member in members}
        self._marks.warnings += unused_settings(course, assignment, [*people, *team_members])
        if self._unpriced:
            self._marks.warnings.append(how_to_price(assignment, sorted(self._unpriced)))
        chosen = people.keys() if wanted is None else people.keys() & wanted
        for id in sorted(chosen - course.excluded_students):
            student = people[id]
            if owners.get(id, id) != id:
                own = {key: getattr(student, key) for key in ("id", "first_name", "last_name", "email")}
                student = replace(people[owners[id]], lms_user_id=student.lms_user_id, **own)
            self._charge_lateness(student, free)
            student.team = team_of.get(id, "")
            student.adjustment, student.adjustment_reason = self._adjustments.get(id, teams.Adjustment())
            self._marks.students.append(student)
        return self._marks

    def _read_store(self, authors: Collection[str] | None) -> None:
        course, store, assignment = self._course, self._gradebook.store, self._assignment
        with store.reading(records.SCHEMA) as db:
            self._graded = records.read_graded(db, assignment, authors)
            self._due = records.read_due(db, assignment)
            checked = records.read_checked(db, assignment)
        with store.reading(settling.SCHEMA) as db:
            self._second_looks = settling.read_second_looks(db, assignment)
            self._flag_notes = settling.read_flag_notes(db, assignment)
        with store.reading(teams.ADJUSTMENTS) as db:
            self._adjustments = teams.read_adjustments(db, assignment)
        with store.reading(decisions.SCHEMA) as db:
            self._decided = decisions.read_decisions(db, assignment)
            self._groups = decisions.read_groups(db, assignment, authors)
        with store.reading(following.SCHEMA) as db:
            self._out_of = following.read_out_of(db, assignment)
        with store.reading(regrades.SCHEMA) as db:
            self._regrades = regrades.read_requests(db, assignment)
        if lost := pairing.lost_record(store, course, assignment):
            raise pairing.records_lost(course, f"{lost} is missing")
        self._collected = Collected(course, assignment)

        basis = read_basis(course, assignment, self._marks.blueprints, self._digests)
        self._parts = basis.parts
        self._source_edited = bool(basis.source and checked.source and basis.source != checked.source)
        if checked.refused and checked.refused == basis.key:
            self._parts = {k: v for k, v in basis.parts.items() if k not in KEY_PARTS} | checked.accepted
            edited = in_words(changed_parts(checked.accepted, checked.refused) or ["graders"])
            self._marks.warnings.append(
                f"An edit to {edited} was refused, as the solution fails it. The marks are from before it."
            )

    def _read_work(
        self, db: Connection, people: dict[str, StudentMarks], authors: Collection[str] | None
    ) -> None:
        rows = book.work_rows(db, self._assignment, authors)
        works = {row.id: NotebookMarks(flagged=bool(row.flagged)) for row in rows}
        owners = {row.id: row.student_id for row in rows}
        names = book.cell_names(db, self._assignment)
        points = self._marks.points
        for work, cell, automatic, by_hand, extra, unconfirmed in book.grade_rows(db, names, works):
            key, notebook = names[cell], works[work]
            if automatic is not None:
                notebook.automatic[key[1]] = automatic
            if key not in self._marks.dropped:
                notebook.scores[key[1]] = Mark(automatic, by_hand, extra).score
                if by_hand is not None:
                    notebook.marked.add(key[1])
                    if unconfirmed:
                        self._unconfirmed.add((owners[work], *key, by_hand))
                        if (then := self._out_of.get((owners[work], *key))) is not None:
                            self._repriced[owners[work]][key] = then, points[key]
                            self._marks.repriced.add(key[1])
        comment = book.comments.c
        query = select(comment.notebook_id, comment.cell_id, comment.manual_comment)
        query = query.where(comment.cell_id.in_(names), comment.manual_comment != "")
        for work, cell, text in db.execute(narrowed(query, comment.notebook_id, works)):
            if work in works:
                works[work].comments[names[cell][1]] = text
        for row in rows:
            student = people[row.student_id]
            student.notebooks[row.name] = works[row.id]
            student.submitted_at = row.timestamp
            student.due_at = self._rules.due_for(row)
            if self._rules.is_unpriced(row):
                self._unpriced.add(student.id)
            student.late = self._rules.is_late(row)
            self._rows[student.id, row.name] = row

    def _charge_lateness(self, student: StudentMarks, free: FreeDays | None) -> None:
        """Each member of a team spends their own free days, so their penalties may differ."""
        if student.late and free:
            student.free_days = free.spent(student.id).get(self._assignment, 0)
            if student.free_days and (unknown := free.unknown_before(student.id, self._assignment)):
                student.concerns = [*student.concerns, free_days_concern(unknown[0])]
        charged = {}
        for name, notebook in student.notebooks.items():
            penalty = self._rules.penalty(
                self._rows[student.work_of, name], notebook.earned, student.free_days
            )
            charged[name] = replace(notebook, late_penalty=penalty or 0.0)
        student.notebooks = charged

    def _note_groups(self, people: dict[str, StudentMarks], owners: dict[str, str]) -> None:
        """Those that still wait for a person."""
        for group in self._groups:
            name, cell, _ = group.key
            waiting = {}
            for id, undecided in group.members.items():
                notebook = people[id].notebooks.get(name) if id in people else None
                if notebook and owners.get(id, id) == id and notebook.scores.get(cell, 0) is None:
                    notebook.undecided.add(cell)
                    waiting[id] = undecided
            if waiting:
                self._marks.undecided.append(replace(group, members=waiting))

    def _judge(self, student: StudentMarks, folder: str | None) -> None:
        """Fill in the status and the concerns."""
        graded = self._course.autograded(student.id, self._assignment)
        stored = read_result(graded) if student.notebooks else None
        # A graded folder with no result.json is stock nbgrader's, and newer than our record.
        result = stored or (Result() if graded.is_dir() else self._graded.get(student.id))
        evidence = Evidence(
            uncollected=student.id in self._uncollected,
            ungraded=self._why_ungraded(student, folder, result) if folder else "",
            stale=self._why_stale(student, result or Result(), stored) if student.notebooks else "",
            unpriced=student.id in self._unpriced,
            has_folder=folder is not None,
            repriced=self._repriced.get(student.id, {}),
            flag_note=self._flag_notes.get(student.id),
            overrides=[
                look[1:3] for look in self._second_looks.get(student.id, []) if look in self._unconfirmed
            ],
            dropped=[cell for _, cell in self._marks.dropped],
        )
        if evidence.ungraded or evidence.uncollected:
            student.status = "ungraded"
        elif student.notebooks:
            student.status, student.notes = (result.status, result.notes) if result else ("graded", [])
        if not (student.submitted_at and student.due_at):
            student.late = student.late or self._collected.late(student.id)
        student.concerns = list(concerns(self._assignment, student, evidence))

    def _why_ungraded(self, student: StudentMarks, folder: str, result: Result | None) -> str:
        course, assignment = self._course, self._assignment
        if not student.notebooks:
            return "It has not been graded yet."
        if student.id in self._just_graded:
            return ""
        timestamp = read_timestamp(course, folder, assignment)
        if result is None and timestamp is None:
            return "Its graded folder is gone, so nothing says which attempt the marks are for."
        graded = Fingerprint.of(result).work  # stock nbgrader leaves none
        submitted = course.submitted(folder, assignment)
        if timestamp not in (None, student.submitted_at) or (
            graded and graded != read_submission(course, submitted).fingerprint(self._digests).work
        ):
            return "A new attempt has not been graded yet."
        return ""

    def _own_ids(self, id: str) -> list[str]:
        team = self._team_mates.get(id, [id])
        known = filter(None, map(self._people.get, team))
        return own_ids(
            {each.id: {"email": each.email, "lms_user_id": each.lms_user_id} for each in known}, team
        )

    def _why_stale(self, student: StudentMarks, result: Result, stored: Result | None) -> str:
        made_from = from_text(Fingerprint.of(result).setup)
        if changed := changed_parts(made_from, self._parts):
            return f"It was graded before a change to {in_words(changed)}."
        if self._source_edited:
            return "It was graded before a change to the tests in the source."
        for variant in result.variants.values():
            if is_own(variant.id, self._own_ids(student.id)) != variant.is_own:
                return "It was graded before a change to the student's team or details."
        if (doubt := self._doubts.get(student.id)) and doubt not in result.notes:
            return doubt  # `grade` will flag it, and a person can then settle that
        if cause := self._due.get(student.id):
            return f"It has yet to be graded again ({cause})."
        if stored and made_from:
            works = student.notebooks.items()
            if scores_of(stored, self._decided) != {
                (name, c): s for name, work in works for c, s in work.automatic.items()
            }:
                return "The gradebook's automatic scores are not those of its last run."
        return ""
