"""From an upload to its receipt."""

from __future__ import annotations

import secrets
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from fairmark.collect.unpack import Refusal, Unpacker
from fairmark.course.submission import read_submission
from fairmark.gradebook import handins
from fairmark.gradebook.handins import Upload
from fairmark.grading.restore.find import find_notebooks
from fairmark.lms.archive import Contents, File
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.notebook.notebook_file import StudentNotebook
from fairmark.pages.templating import counted
from fairmark.runner.policy import MIB
from fairmark.serving.keeping import Place, archive_path, write_archive
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.standing import Refused, Standing

LARGEST_UPLOAD_MB = 50
LARGEST_UNPACKED_MB = 200
MOST_A_MINUTE = 30
MOST_AT_ONCE = 12
# For one student and one assignment.
MOST_ATTEMPTS = 1_000
MOST_KEPT_MB = 2_000
_NAMES_KEPT = 20


class Receiver:
    def __init__(self, live: LiveCourse) -> None:
        self._live = live
        self._turns: dict[str, threading.Lock] = {}
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        self._under_way: Counter[str] = Counter()
        self._counting = threading.Lock()

    def finish_interrupted(self) -> None:
        """Swap in what a server that was killed had recorded."""
        live = self._live
        for assignment, deadlines in live.term(live.publications()).deadlines.items():
            with live.handins.reading(handins.SCHEMA) as db:
                latest = handins.latest_accepted(db, assignment)
            for upload in latest:
                place = Place(live.course, deadlines.folder(upload.student), assignment)
                place.swap_in(upload)
                place.tidy()

    @contextmanager
    def admitting(self, standing: Standing) -> Iterator[None]:
        """Around the reading and receiving of one upload."""
        if not standing.is_open:
            raise Refused(403, "The marks are published, so no more work is taken. Ask your instructor.")
        student, moment = standing.student, time.monotonic()
        with self._counting:
            recent = self._recent[student]
            while recent and recent[0] < moment - 60:
                recent.popleft()
            if len(recent) >= MOST_A_MINUTE:
                raise Refused(429, f"You can hand in {MOST_A_MINUTE} times a minute. Wait, and try again.")
            if self._under_way[student] >= MOST_AT_ONCE:
                raise Refused(429, "Your earlier uploads are still being stored. Wait for their receipts.")
            recent.append(moment)
            self._under_way[student] += 1
        try:
            yield
        finally:
            with self._counting:
                self._under_way[student] -= 1

    def receive(
        self, standing: Standing, sent: Contents, received: datetime, agreed: Collection[str] | None
    ) -> Upload:
        """When this returns, the attempt is on disk. It counts unless it has a `problem`.

        `agreed` are the warnings that the student has accepted. None is for a script, which cannot be asked.
        """
        course, assignment = standing.course, standing.assignment
        limit = min(LARGEST_UNPACKED_MB, course.settings.submission_mb)
        released = self._live.release(assignment).file_names
        place = Place(course, standing.deadlines.folder(standing.student), assignment)
        with self._turn(standing.student), Unpacker(limit, released, sent.refused) as unpacker:
            earlier = [each for each in standing.uploads() if each.student == standing.student]
            _require_room(earlier)
            try:
                files = unpacker.unpack(sent.files)
            except Refusal as refusal:
                raise Refused(413, f"{refusal}.") from None
            try:
                place.stage(files, received)
                problem, warnings = self._look_at(standing, place, received)
                if not problem and agreed is not None and warnings.keys() - set(agreed):
                    raise Refused(409, " ".join(warnings.values()), warnings=list(warnings))
                notes = [f"{each}." for each in sent.refused[:_NAMES_KEPT]]
                notes += [] if problem else warnings.values()
                upload = _describe(standing, files, received, problem, notes)
                self._keep(upload, files, place, earlier)
            finally:
                place.tidy()
        return upload

    def _turn(self, student: str) -> threading.Lock:
        return self._turns.setdefault(student, threading.Lock())

    def _look_at(self, standing: Standing, place: Place, received: datetime) -> tuple[str, dict[str, str]]:
        """Why the staged attempt cannot be read, and by kind, what the student may not intend."""
        blueprints = self._live.release(standing.assignment).blueprints
        submission = read_submission(standing.course, place.staged)
        found = find_notebooks(blueprints, submission.files)
        needed = [each.name for each in blueprints if each.points or len(blueprints) == 1]
        problems = dict.fromkeys(found[name].problem for name in needed or found if found[name].problem)
        warnings = {}
        if absent := [f"{name}.ipynb" for name in needed if found[name].notebook is None]:
            warnings["partial"] = f"It lacks {', '.join(absent)}, and only your last attempt counts."
        deadlines = standing.deadlines
        if work := deadlines.work(standing.student):
            if all(_is_blank(each, found[each.name].notebook) for each in blueprints):
                warnings["blank"] = (
                    "None of its answer cells is filled in, and it replaces your earlier work."
                )
            before, days = (
                deadlines.rules.lateness(work).days,
                deadlines.days_late(standing.student, received),
            )
            if days > before:
                old = f"{counted(before, 'day')} late" if before else "on time"
                warnings["late"] = f"It is {counted(days, 'day')} late, and replaces work that was {old}."
        return submission.problem or " ".join(problems), warnings

    def _keep(self, upload: Upload, files: list[File], place: Place, earlier: list[Upload]) -> None:
        accepted = [each for each in earlier if not each.problem]
        # Two uploads at once may reach this in either order.
        counts = not upload.problem and all(each.received < upload.received for each in accepted)
        write_archive(archive_path(self._live.course, upload.assignment, upload.id), files)
        if counts:
            place.make_ready(accepted)
        with self._live.handins.writing(handins.SCHEMA) as db:
            handins.add_upload(db, upload)
        if counts:
            place.swap_in(upload)


def _is_blank(blueprint: Blueprint, notebook: StudentNotebook | None) -> bool:
    if notebook is None:
        return True
    texts = {code_text.plain(cell.source) for cell in notebook.cells}
    return all(cell.texts & texts for cell in blueprint.cells if cell.role == "answer")


def _require_room(earlier: list[Upload]) -> None:
    if len(earlier) >= MOST_ATTEMPTS or sum(each.size for each in earlier) > MOST_KEPT_MB * MIB:
        raise Refused(
            429,
            f"An assignment takes {MOST_ATTEMPTS:,} attempts or {MOST_KEPT_MB:,} MB from each student, "
            "and you have reached that. Send your work to your instructor.",
        )


def _describe(
    standing: Standing, files: list[File], received: datetime, problem: str, notes: list[str]
) -> Upload:
    return Upload(
        id=secrets.token_hex(8),
        assignment=standing.assignment,
        student=standing.student,
        team=standing.team,
        received=received,
        files=["/".join(file.path) for file in files[:_NAMES_KEPT]],
        size=sum(file.size for file in files),
        problem=problem,
        notes=notes,
        report={} if problem else None,
    )
