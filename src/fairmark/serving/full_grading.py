"""Running `fairmark grade` behind the public checks, so that marks are ready when the deadline passes."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import now
from fairmark.gradebook import handins
from fairmark.serving.check_queue import CheckQueue
from fairmark.serving.live_course import LiveCourse

log = logging.getLogger(__name__)

# A batch takes seconds to start, so it waits for a pause in the hand-ins, but not for ever.
_PAUSE, _LONGEST_WAIT = timedelta(seconds=3), timedelta(seconds=60)
_RETRY_SECONDS = 60
_NICENESS = 15
_GRADE = "from fairmark.cli.main import main; main()"


class FullGrading:
    def __init__(self, live: LiveCourse, checks: CheckQueue, jobs: int | None, scheduler: str | None) -> None:
        self._live, self._checks = live, checks
        self._flags = ["--course", str(live.folder)]
        self._flags += ["--jobs", str(jobs)] if jobs else []
        self._flags += ["--scheduler", scheduler] if scheduler else []
        self._not_before: dict[str, float] = {}
        self._threads: dict[str, threading.Thread] = {}  # by assignment, so that none waits for another
        self._batches: dict[str, subprocess.Popen[str]] = {}
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        """A batch that is interrupted keeps what it has finished."""
        self._stopping.set()
        for batch in list(self._batches.values()):
            batch.terminate()  # not SIGINT, which a program that was started with `&` ignores

    def _run(self) -> None:
        while not self._stopping.wait(1):
            try:
                for assignment, ids in self._due().items():
                    thread = threading.Thread(target=self._grade, args=[assignment, ids], daemon=True)
                    self._threads[assignment] = thread
                    thread.start()
            except Exception as error:
                log.error("Grading could not be started", exc_info=error)

    def _due(self) -> dict[str, list[str]]:
        """The attempts to grade now, by assignment."""
        live = self._live
        if not live.has_usable_settings():
            return {}
        running = {assignment for assignment, thread in self._threads.items() if thread.is_alive()}
        ids, times = defaultdict(list), defaultdict(list)
        with live.handins.reading(handins.SCHEMA) as db:
            for id, assignment, received in handins.ungraded(db):
                # One that has only just been recorded may not be in submitted/ yet.
                if now() - received > _PAUSE:
                    ids[assignment].append(id)
                times[assignment].append(received)
        due = {}
        for assignment, moments in times.items():
            is_free = assignment not in running and time.monotonic() >= self._not_before.get(assignment, 0)
            is_quiet = now() - max(moments) > _PAUSE and not self._checks.length
            if is_free and (is_quiet or now() - min(moments) > _LONGEST_WAIT):
                due[assignment] = ids[assignment]
        return due

    def _grade(self, assignment: str, ids: list[str]) -> None:
        command = [sys.executable, "-P", "-c", _GRADE, "grade", *self._flags, "--", assignment]
        quiet = subprocess.DEVNULL
        batch = self._batches[assignment] = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True, errors="replace"
        )
        if self._stopping.is_set():
            batch.terminate()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, batch.pid, _NICENESS)
        said = batch.communicate()[1]
        if self._stopping.is_set():
            return
        trouble = ""
        try:
            if batch.returncode:
                raise FairmarkError(said.rpartition("Error: ")[2].strip() or "`fairmark grade` was killed.")
            with self._live.handins.writing(handins.SCHEMA) as db:
                handins.note_graded(db, ids)
        except (FairmarkError, OSError) as error:
            trouble = str(error)
            self._not_before[assignment] = time.monotonic() + _RETRY_SECONDS
        self._live.troubles.note(f"The grading of {assignment}", trouble)
