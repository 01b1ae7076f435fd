"""Deciding whose public checks run next.

Every attempt starts in the quick lane, where its code has a few times what the solution takes. If that is not
enough it starts again in the slow lane, under the course's own limits. Each lane has its own workers, takes
the students in turn, and runs one attempt of each at a time. So endless loops hold up only other slow work.

One thread owns all of this state. The others send it events.
"""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Container
from functools import partial

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook import handins
from fairmark.gradebook.handins import Publication, Upload
from fairmark.gradebook.students import own_ids
from fairmark.serving.checker import NOT_CHECKED, Brief, Checker, Done, Ended, Ready, Report, Request
from fairmark.serving.keeping import archive_path
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.release_folder import Release

log = logging.getLogger(__name__)

_SPARE_SECONDS, _TIMES_THE_SOLUTION = 1.0, 3  # the quick lane's budget
_MOST_WARM = 3  # assignments that keep their workers while they have nothing to check
_MOST_DEATHS = 3  # of checkers that were running one attempt
_RETRY_SECONDS = 5
_OVERTAKEN = "It takes long to run, and you have handed in again since, so it was not checked."


class _Lane:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Upload]] = {}  # by student, in the order of their turns
        self.running: dict[str, tuple[Upload, Checker]] = {}  # by the attempt's id

    def add(self, upload: Upload) -> None:
        self.waiting.setdefault(upload.student, []).append(upload)

    def take(self, assignments: Container[str]) -> Upload | None:
        """The latest attempt at one of these assignments, of the first student who has none running."""
        busy = {upload.student for upload, _ in self.running.values()}
        for student, uploads in self.waiting.items():
            fitting = [upload for upload in uploads if upload.assignment in assignments]
            if fitting and student not in busy:
                latest = max(fitting, key=lambda upload: upload.received)
                uploads.remove(latest)
                del self.waiting[student]
                if uploads:
                    self.waiting[student] = uploads
                return latest
        return None

    def assignments(self) -> set[str]:
        running = {upload.assignment for upload, _ in self.running.values()}
        return running | {upload.assignment for uploads in self.waiting.values() for upload in uploads}


class CheckQueue:
    def __init__(self, live: LiveCourse, jobs: int | None, scheduler: str | None) -> None:
        self._live, self._jobs, self._scheduler = live, jobs, scheduler
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._quick, self._slow = _Lane(), _Lane()
        self._checkers: dict[str, Checker] = {}  # by assignment, as are the next three
        self._made_from: dict[str, object] = {}
        self._last_wanted: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        self._latest: dict[tuple[str, str], Upload] = {}  # by assignment and student
        self._deaths: Counter[str] = Counter()
        self._slow_ids: set[str] = set()
        self.length = 0  # how many students' first runs are waiting for a worker

    def start(self) -> None:
        with self._live.handins.reading(handins.SCHEMA) as db:
            for upload in handins.unchecked(db):
                self.add(upload)
        threading.Thread(target=self._run, daemon=True).start()

    def add(self, upload: Upload) -> None:
        self._events.put(partial(self._add, upload))

    def warm(self, assignment: str) -> None:
        """Someone may soon hand it in."""
        self._events.put(partial(self._want, assignment))

    def is_slow(self, id: str) -> bool:
        return id in self._slow_ids

    def _run(self) -> None:
        while True:
            try:
                self._dispatch()
                self._events.get(timeout=1)()
                while not self._events.empty():
                    self._events.get()()
            except queue.Empty:
                pass
            except Exception as error:
                log.error("The queue of public checks failed", exc_info=error)
                self._live.troubles.note("The public checks", str(error))
                time.sleep(1)

    def _add(self, upload: Upload) -> None:
        self._quick.add(upload)
        self._latest[upload.assignment, upload.student] = upload
        self._want(upload.assignment)

    def _want(self, assignment: str) -> None:
        self._last_wanted[assignment] = time.monotonic()

    def _dispatch(self) -> None:
        publications = self._live.publications()
        self._keep_checkers(publications)
        ready = {name: checker for name, checker in self._checkers.items() if checker.capacity}
        capacity = min((checker.capacity for checker in ready.values()), default=0)
        slow_places = max(capacity // 3, 1)
        quick_places = max(capacity - slow_places, 1)
        while len(self._quick.running) < quick_places and (upload := self._quick.take(ready)):
            budget = _SPARE_SECONDS + _TIMES_THE_SOLUTION * publications[upload.assignment].seconds
            self._send(self._quick, upload, budget)
        waiting = self._quick.waiting.values()
        self.length = sum(any(each.assignment in ready for each in uploads) for uploads in waiting)
        while len(self._slow.running) < slow_places and (upload := self._slow.take(ready)):
            if self._latest[upload.assignment, upload.student].received > upload.received:
                self._save(upload, {"notes": [_OVERTAKEN]})
            else:
                self._send(self._slow, upload, None)

    def _send(self, lane: _Lane, upload: Upload, budget: float | None) -> None:
        checker = self._checkers[upload.assignment]
        lane.running[upload.id] = upload, checker
        archive = archive_path(self._live.course, upload.assignment, upload.id)
        ids = own_ids(self._live.term(self._live.publications()).students, upload.team)
        checker.send(Request(upload.id, upload.student, ids, archive, budget))

    def _keep_checkers(self, publications: dict[str, Publication]) -> None:
        """One for each assignment that has work to check, and for the few that were wanted last."""
        for publication in publications.values():
            if not publication.marks:
                self._last_wanted.setdefault(publication.assignment, time.monotonic())
        recent = sorted(publications.keys() & self._last_wanted.keys(), key=self._last_wanted.__getitem__)
        wanted = {*recent[-_MOST_WARM:], *self._quick.assignments(), *self._slow.assignments()}
        made_from = {}
        for name in wanted & publications.keys():
            try:
                made_from[name] = self._live.release(name), publications[name].allowances
            except (FairmarkError, OSError):
                continue  # it is among the troubles
        for name in list(self._checkers):
            if self._made_from[name] != made_from.get(name):
                self._checkers.pop(name).stop()
        for name in made_from.keys() - self._checkers.keys():
            if time.monotonic() >= self._not_before.get(name, 0):
                self._start_checker(*made_from[name])

    def _start_checker(self, release: Release, allowances: list[str]) -> None:
        name = release.assignment
        try:
            bundle = release.bundle(allowances)
        except (FairmarkError, OSError) as error:
            self._try_later(name, str(error))
            return
        brief = Brief(bundle, self._jobs, self._scheduler, release.course.settings.cluster_wait)
        self._checkers[name] = Checker(brief, self._hear)
        self._made_from[name] = release, allowances

    def _try_later(self, assignment: str, why: str) -> None:
        self._not_before[assignment] = time.monotonic() + _RETRY_SECONDS
        self._live.troubles.note(f"The public checks of {assignment}", why)

    def _hear(self, checker: Checker, message: Ready | Done | Ended) -> None:
        if isinstance(message, Ready):
            self._events.put(partial(self._ready, checker, message.capacity))
        elif isinstance(message, Done):
            self._events.put(partial(self._done, *message))
        else:
            self._events.put(partial(self._ended, checker, message.why))

    def _ready(self, checker: Checker, capacity: int) -> None:
        checker.capacity = capacity
        self._live.troubles.note(f"The public checks of {checker.assignment}", "")

    def _done(self, id: str, report: Report | None) -> None:
        lane = self._quick if id in self._quick.running else self._slow
        upload, _ = lane.running.pop(id)
        if report is None:
            self._slow_ids.add(id)
            self._slow.add(upload)
        else:
            self._save(upload, report)

    def _ended(self, checker: Checker, why: str) -> None:
        name = checker.assignment
        checker.close()
        has_died = self._checkers.get(name) is checker
        if has_died:
            del self._checkers[name]
            self._try_later(name, why)
        for lane in (self._quick, self._slow):
            for upload in [upload for upload, runs_it in lane.running.values() if runs_it is checker]:
                del lane.running[upload.id]
                self._deaths[upload.id] += has_died
                if self._deaths[upload.id] < _MOST_DEATHS:
                    lane.add(upload)
                else:
                    self._save(upload, {"notes": [NOT_CHECKED]})

    def _save(self, upload: Upload, report: Report) -> None:
        try:
            with self._live.handins.writing(handins.SCHEMA) as db:
                handins.save_report(db, upload.id, report)
        except (FairmarkError, OSError):
            self._events.put(partial(self._save, upload, report))  # once the disk has room, say
            raise
        self._slow_ids.discard(upload.id)
        self._live.troubles.note("The public checks", "")
