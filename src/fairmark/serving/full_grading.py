"""Running `fairmark grade` behind the public checks, so that marks are ready when the deadline passes."""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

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
        self._batch: subprocess.Popen[str] | None = None
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        """A batch that is interrupted keeps what it has finished."""
        self._stopping.set()
        if batch := self._batch:
            batch.send_signal(signal.SIGINT)

    def _run(self) -> None:
        while not self._stopping.wait(1):
            try:
                for assignment, ids in self._due().items():
                    self._grade(assignment, ids)
            except Exception as error:
                log.error("Grading could not be started", exc_info=error)

    def _due(self) -> dict[str, list[str]]:
        """The attempts to grade now, by assignment."""
        live = self._live
        if self._checks.length or not live.has_usable_settings():
            return {}
        ids, times = defaultdict(list), defaultdict(list)
        with live.handins.reading(handins.SCHEMA) as db:
            for id, assignment, received in handins.ungraded(db):
                # One that has only just been recorded may not be in submitted/ yet.
                if now() - received > _PAUSE:
                    ids[assignment].append(id)
                times[assignment].append(received)
        return {
            assignment: ids[assignment]
            for assignment, received in times.items()
            if time.monotonic() >= self._not_before.get(assignment, 0)
            and (now() - max(received) > _PAUSE or now() - min(received) > _LONGEST_WAIT)
        }

    def _grade(self, assignment: str, ids: list[str]) -> None:
        command = [sys.executable, "-P", "-c", _GRADE, "grade", *self._flags, "--", assignment]
        quiet = subprocess.DEVNULL
        batch = self._batch = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True, errors="replace"
        )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, batch.pid, _NICENESS)
        said = batch.communicate()[1]
        if self._stopping.is_set():
            return
        trouble = ""
        if batch.returncode:
            trouble = said.rpartition("Error: ")[2].strip() or "`fairmark grade` was killed."
            self._not_before[assignment] = time.monotonic() + _RETRY_SECONDS
        else:
            with self._live.handins.writing(handins.SCHEMA) as db:
                handins.note_graded(db, ids)
        self._live.troubles.note(f"The grading of {assignment}", trouble)
