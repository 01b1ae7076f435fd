"""One conversation with a worker, in a fork of the notebook as it stood just above a judged cell.

The worker relays requests to the student's process. What we send, and what it sends back:

    {"connect": true}   {}                     a new throwaway copy of the student's process
    {"request": ...}    {"reply": ...}, {"stopped": text, "where": ...}, or {"call": ...} for a callback
    {"answer": ...}     the same               the callback's result
    {"result": ...}     nothing                the end; or {"fault": text}, if we ourselves failed
"""

from __future__ import annotations

import copy
import json
import os
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ...checks.cells import key as keys
from ...checks.cells.attempt import Attempt
from ...checks.cells.failure import JudgeFault
from ...checks.cells.mark import add_example, finish, solution_cases, verdict_of
from ...checks.compare import difference
from ...checks.explanation import calls_to, judged
from ...checks.folder import content_of
from ...checks.proxy import Link, Message, Stopped
from ...checks.results import Where
from ...checks.variations import fresh_cases
from ...checks.verdict import Verdict
from ...checks.wire import WireError
from .file_limits import only_known_files
from .files import SharedFiles, own_folder
from .forks import cpu_limit, limit_fork
from .guesses import guesses
from .prepare import Prepared, Walkthrough

_REFERENCE_SECONDS = 1  # for one call to the solution, on an input that we made up
_DISTURBED = "Your code makes, changes or removes a file that it should leave alone."


class CellJudge:
    def __init__(self, walkthrough: Walkthrough, prepared: Prepared) -> None:
        self._walkthrough, self._prepared = walkthrough, prepared
        self._brief, self._names = walkthrough.brief, walkthrough.notebook.names
        if not prepared.error:
            self._key = keys.load(prepared.stored)
            self._program = self._key.program()

    def converse(self, connection: Connection) -> None:
        self._connection = connection
        limit_fork(1.5 * self._brief.seconds, self._brief.memory_mb)
        with suppress(EOFError, ConnectionError, _WorkerGone):
            opening = self._exchange({"pid": os.getpid()})
            try:
                ending = {"result": self._result(opening)}
            except (Exception, JudgeFault) as error:
                ending = {"fault": repr(error), "traceback": traceback.format_exc()}
            connection.send_bytes(json.dumps(ending).encode())

    def _result(self, opening: Message) -> Any:
        prepared = self._prepared
        if prepared.error:
            return {"error": str(prepared.error), "line": prepared.error.line, **prepared.about}
        if opening["op"] == "mark":
            files = prepared.files
            with (
                own_folder(self._walkthrough.scratch, [*files.changed, *files.fetched])
                if files.needs_own_folder
                else nullcontext()
            ):
                return self._mark(opening)
        if opening["op"] == "guesses":
            return {"guesses": guesses(self._key)}
        return {"about": prepared.about, "public": prepared.public, "key": prepared.stored}[opening["op"]]

    def _mark(self, opening: Message) -> Message:
        key = self._key if opening["watch"] else replace(self._key, forbid=[])
        attempt = Attempt(key, self._program, self._connect(), self._names, self._brief.graders)
        generated, use = self._walkthrough.notebook.generated, self._prepared.files
        files = SharedFiles(use)
        try:
            with (
                generated.only_known(self._prepared.generated),
                only_known_files(use, self._brief.readable, ["."] if use.needs_own_folder else []),
                cpu_limit(self._brief.seconds),
            ):
                for action in opening["stand_ins"]:
                    self._prepare_copy(attempt, action)
                attempt.run([files])
        except Stopped as stopped:
            attempt.link.stopped = stopped
        files.clear_away(attempt.student)
        if attempt.may_be_slowed:
            return {"unwatched": True}
        attempt.watch_again(opening["own_cells"])
        verdict = verdict_of(attempt, secret=bool(opening["stand_ins"]))
        if files.disturbed and verdict.score:  # so it may have chosen what the test expects
            raise JudgeFault(
                "the answer changed a file that the test reads, and that the solution leaves alone"
            )
        verdict.details += [_DISTURBED] * files.disturbed
        if verdict.passed and opening["fresh"]:
            self._try_fresh(attempt, verdict, opening["fresh"])
        finish(attempt)
        # An input made from held-out data would give some of it away.
        if opening["explain"] and "grader_file" not in " ".join([key.source, *key.prelude]):
            with suppress(Stopped):
                add_example(verdict, attempt, self._connect, self._reference)
        return _plain(verdict)

    def _prepare_copy(self, attempt: Attempt, action: Message) -> None:
        if "run" in action:
            attempt.student.run(action["run"], record=action["record"])
        elif "draws" in action:
            self._walkthrough.random_states[action["draws"]].send(attempt.student)
        elif "file" in action:
            attempt.student.write_files({action["file"]: content_of(Path(action["file"]))})
        elif "given" in action:
            with suppress(WireError):  # it is too large, or holds something that is not data
                attempt.student.bind({action["given"]: self._names[action["given"]]})
        elif right := self._walkthrough.right.get(tuple(action["right"])):
            if not right.source:
                attempt.student.bind({action["right"][1]: right.value})
            elif not right.sets.intersection(action["spare"]):
                attempt.student.run(right.source)

    def _reference(self, name: str) -> Callable[..., Any] | None:
        """The solution's function, if it repeats itself: one with a memory would make false examples."""
        function = self._names[name]

        def bounded(*args: Any, **kwargs: Any) -> Any:
            with suppress(Stopped), cpu_limit(_REFERENCE_SECONDS):
                return function(*args, **kwargs)
            raise TimeoutError

        with suppress(Exception):
            cases = [case for _, case in solution_cases(self._key, name)][:3] * 2
            results = [bounded(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs)) for case in cases]
            if not any(
                difference(r, c.expected, self._key.tolerance) for r, c in zip(results, cases, strict=True)
            ):
                return bounded
        return None

    def _try_fresh(self, attempt: Attempt, verdict: Verdict, count: int) -> None:
        tolerance = self._key.tolerance
        for name in sorted({call.name for call in self._key.calls if call.compared}):
            known, reference = [case for _, case in solution_cases(self._key, name)], self._reference(name)
            if known and reference:
                run = calls_to(name, lambda: attempt.link)()
                try:
                    wrong = any(
                        judged(
                            case, run(case.args, case.kwargs), lambda a, b: difference(a, b, tolerance)
                        ).fault
                        for case in fresh_cases(known, reference, count)
                    )
                except Stopped:
                    wrong = True
                if wrong:
                    verdict.details.append(f"`{name}` goes wrong on a fresh input.")

    def _connect(self) -> Link:
        self._exchange({"connect": True})

        def link(request: Message, on_call: Callable[[Message], Message]) -> Message:
            message = self._exchange({"request": request})
            while "call" in message:
                message = self._exchange({"answer": on_call(message["call"])})
            if "stopped" in message:
                stopped = Stopped(message["stopped"])
                stopped.where = message["where"] and Where(**message["where"])
                raise stopped
            return message["reply"]

        return link

    def _exchange(self, message: Message) -> Message:
        data = json.dumps(message).encode()
        try:
            self._connection.send_bytes(data)
            return json.loads(self._connection.recv_bytes())
        except (EOFError, OSError):
            raise _WorkerGone from None


class _WorkerGone(BaseException):
    """No Exception, so that a test cannot catch it."""


def _plain(verdict: Verdict) -> Message:
    """Of the scored calls, only their errors go back, from which the usual hints are chosen."""
    errors = [[trial.outcome.raised, trial.outcome.text] for trial in verdict.trials if trial.fault][:20]
    plain = replace(verdict, details=list(map(str, verdict.details)), evidence={}, trials=[])
    return {**asdict(plain), "trials": errors}
