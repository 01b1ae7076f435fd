"""Running cells and answering the judge in an IPython shell of this process: ours, or a real kernel's."""

from __future__ import annotations

import linecache
from contextlib import suppress
from typing import Any

from fairmark.checks.observe import recording
from fairmark.checks.observe.where import describe_error
from fairmark.checks.replay import history

from ..channel import CellRequest, Message
from . import randomness
from .assert_watch import AssertWatch
from .connection import GraderConnection
from .judged_cells import CellRequests
from .student_python import adapt, answer_in

# These draw through a browser, so they would leave no picture in a graded notebook.
_LIVE_BACKENDS = ("notebook", "nbagg", "widget", "ipympl")


class InShell:
    _shell: Any
    _grader: GraderConnection

    def prepare(self, shared_memory: bool) -> None:
        enable = self._shell.enable_matplotlib

        def enable_matplotlib(gui: str | None = None) -> Any:
            return enable("inline" if gui in _LIVE_BACKENDS else gui)

        self._shell.enable_matplotlib = enable_matplotlib
        adapt(self._shell, shared_memory)
        self._judged = CellRequests(self._shell.user_ns)

    def run(self, cell: CellRequest) -> Message:
        self._judged.end_cell()
        source, secret, record = cell["source"], cell["secret"], cell["record"]
        cached = set(linecache.cache) if secret else set()
        randomness.next_cell()
        if record:
            recording.start_cell(record)
        running = None if secret else history.Running(source, record, self._shell.user_ns)
        watch, seen = AssertWatch(self._shell, cell["watch"]), {}
        try:
            with self._grader.students_turn():
                result = self._shell.run_cell(source, store_history=True)
                seen = {} if result.success else watch.seen()
            error = result.error_before_exec if result.error_in_exec is None else result.error_in_exec
        except BaseException as escaped:
            error = escaped
        watch.end()
        recording.end_cell()
        if running:
            running.end(error)
        described = {} if error is None else {**describe_error(error, self._shell.user_ns), "seen": seen}
        if secret:
            self._forget(set(linecache.cache) - cached)
        return described

    def _forget(self, files: set[str]) -> None:
        """Take a test's text out of the history, where a later cell could print it."""
        with suppress(Exception):
            inputs = self._shell.history_manager
            inputs.input_hist_raw[-1] = inputs.input_hist_parsed[-1] = inputs._i00 = ""
            inputs.db_input_cache.clear()
            self._shell.user_ns.pop(f"_i{len(inputs.input_hist_raw) - 1}", None)
            for name in files:
                del linecache.cache[name]

    def test(self, request: Message) -> None:
        report: Message = {}
        error: Message = {}
        try:
            with self._grader.students_turn():
                self._judged.carry_out(request["test"], report, self._grader.ask)
        except BaseException as escaped:
            error = describe_error(escaped, self._shell.user_ns)
        self._grader.reply({"report": report, "error": error, "done": request["id"]})

    def answer(self, opening: Message) -> None:
        self._judged.end_cell()
        answer_in(self._shell, self._grader, opening)
