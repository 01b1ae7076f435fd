"""Running a judged cell in the judge's process, with a student's names in place of the solution's.

The student's process is reached through the worker, which passes each request on. Data crosses as a copy, and
anything else stays there behind a handle. That is not faithful to one notebook, and need not be: the run
beside the answer gives the mark. This one is for held-out data, and to show up an answer that tampers.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairmark.checks.observe import chance
from fairmark.checks.observe.outcome import Stopped, outcome_of
from fairmark.checks.observe.where import TEST_FILE
from fairmark.checks.remote.arguments import sketch
from fairmark.checks.remote.requests import Link, Message, Respond
from fairmark.checks.remote.student import Student
from fairmark.checks.replay.given import RerunPlan
from fairmark.checks.replay.history import RanCell

from ...checks.cells.bench import Bench
from ...checks.cells.learning_run import LearningRun
from ...checks.cells.part import Part
from ...checks.cells.run import Run
from . import gaps
from .shared_files import SharedFiles


def run_outside(
    request: Message, names: dict[str, Any], cells: list[RanCell], ask_worker: Respond, report: Message
) -> None:
    """The report has `parts`, with one report for each, and what was seen of the answer's values.

    `cells` are those of the solution that lie above the test.
    """
    parts = [Part(**part) for part in request["parts"]]
    answer = _Answer(request, names, _link_through(ask_worker), follows_chance=bool(parts[0].chance))
    report["parts"] = []
    bench, graders = Bench(names), Path(request["graders"]).absolute()
    if str(graders.parent) not in sys.path:
        sys.path.append(str(graders.parent))
    try:
        answer.take_names()
        for source in request["prelude"]:
            with bench.running(Part("prelude", source, puts_back=False), _OutsideRun) as run:
                run.graders = graders if request["is_held_out"] else None
                answer.run(run)
        for part in parts:
            answer.is_held_out = request["is_held_out"] and part is parts[-1]
            with bench.running(part, _OutsideLearningRun if part.is_learning else _OutsideRun) as run:
                run.graders = graders if answer.is_held_out else None
                run.cells = cells
                report["parts"].append(run.report)
                answer.run(run)
    except Stopped:  # the worker knows why
        pass
    finally:
        bench.close()
    forbidden = answer.student.forbidden_used.items()
    report["forbidden"] = [[name, at.line, at.text] if at else [name, 0, ""] for name, at in forbidden]
    report["mixed"], report["gave_text"] = sorted(answer.student.mixed), answer.gave_text
    if answer.files:
        report["files"], report["test_wrote"] = sorted(answer.files.names), answer.files.test_wrote


def _link_through(ask_worker: Respond) -> Link:
    def link(request: Message, on_call: Respond) -> Message:
        message = ask_worker({"stand_in": None, "request": request})
        while "call" in message:  # the student's code is calling a function of the test's
            message = ask_worker({"answer": on_call(message["call"]), "done": message["id"]})
        if "stopped" in message:
            raise Stopped(message["stopped"])
        return message["reply"]

    return link


class _Answer:
    """The student's names, kept up to date around each request."""

    def __init__(self, request: Message, names: dict[str, Any], link: Link, follows_chance: bool) -> None:
        self._request, self._names = request, names
        self.names: list[str] = request["students"]
        self.student = Student(
            link,
            for_test=True,
            on_print=lambda text: sys.stdout.write(text),
            allow_mixed=request["allowed_mixed"],
            is_input=self._is_input,
            around=self._in_step,
            checked=self._checked,
            on_copy=self._note_copies,
        )
        if request["forbid"]:
            self.student.forbid(request["forbid"], given=request["may_use_forbidden"])
        self.is_held_out = self.gave_text = False
        self._follows_chance = follows_chance
        self._chance: dict[str, Any] = {}  # as the student's process was last told
        self._agreed: dict[str, tuple[Any, str]] = {}  # of the variables that both processes use
        self._copies: list[tuple[Any, Any, int]] = []  # made for the request in progress
        self.files: SharedFiles | None = None
        self._is_busy = True

    def take_names(self) -> None:
        if self._request["files"]:
            self.files = SharedFiles(self.student, **self._request["files"])
        for name in self._request["withheld"]:
            self._names.pop(name, None)
        self.fetch_all()

    def fetch_all(self) -> None:
        self._is_busy = True
        for name in self.names:
            self._fetch(name)
        self._agreed = {name: self._state(name) for name in self._request["pushed"]}
        self._is_busy = False

    def run(self, run: Any) -> None:
        run.answer, run.student = self, self.student
        run.execute()

    def _is_input(self, function: Any) -> bool:
        """Whether a test or a given cell defines it. The solution's functions are not among our names."""
        if not hasattr(function, "__code__") or hasattr(function, "__self__"):
            return False
        is_given = function.__module__ == "__main__" and self._names.get(function.__name__) is function
        return is_given or function.__code__.co_filename == TEST_FILE

    def _checked(self, value: Any, arguments: Sequence[Any]) -> Any:
        items = value[:100] if type(value) in (list, tuple) else [value]
        self.gave_text |= any(type(item) in (str, bytes) for item in items)
        if self.is_held_out:
            gaps.require_every_row(self.student, value, arguments)
            return value
        return gaps.made_to_count(self.student, value, arguments)

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        if self._is_busy:
            yield
            return
        self._is_busy = True
        try:
            self._send_changes()
            if self.files:
                self.files.before_request()
            yield
            self._follow_copies()
            if self.files:
                self.files.after_request()
            for name in self._request["pulled"]:
                self._fetch(name)
                self._agreed[name] = self._state(name)
        finally:
            self._is_busy = False

    def _note_copies(self, objects: list[Any], handles: list[Any]) -> None:
        pairs = zip(objects, handles, strict=True)
        self._copies = [(ours, theirs, self._fingerprint(theirs)) for ours, theirs in pairs]

    def _follow_copies(self) -> None:
        """Where the solution changes an object, as by training it, the test goes on with the copy."""
        copies, self._copies = self._copies, []
        for ours, theirs, before in copies:
            is_unchanged = before and before == self._fingerprint(theirs)
            if not is_unchanged and self.student.may_mix(f"changing a {type(ours).__name__}"):
                self._names.update({name: theirs for name, value in self._names.items() if value is ours})

    def _fingerprint(self, handle: Any) -> int:
        """Only the solution's word is taken for it. For a student, it is 0."""
        is_learning = self._request["allowed_mixed"] is None
        return self.student.apply("fingerprint", handle).value if is_learning else 0

    def _send_changes(self) -> None:
        """What the test has set for the answer to find: globals, and seeds."""
        for name in self._request["pushed"]:
            (was, content), (now, new_content) = self._agreed[name], self._state(name)
            self._agreed[name] = now, new_content
            if name not in self._names:
                self.student.unbind([name])
            elif now is not was or new_content != content:
                self.student.bind({name: now}, in_place=now is was)
        if self._follows_chance and (states := chance.states()) != self._chance:
            self.student.seed({name: now for name, now in states.items() if now != self._chance.get(name)})
            self._chance = states

    def _fetch(self, name: str) -> None:
        self._names.pop(name, None)
        # It costs nothing unless the test goes on to use the name.
        with suppress(NameError, ValueError):
            self._names[name] = self.student.get(name)

    def _state(self, name: str) -> tuple[Any, str]:
        value = self._names.get(name)
        return value, repr(sketch(value))


class _OutsideRun(Run):
    answer: _Answer
    student: Student

    def own_plan(self, plan: RerunPlan) -> RerunPlan:
        """The judge works out again what is given, and takes only the answers from the student."""
        wanted = [name for name in plan.wanted if name not in self.answer.names]
        # What was found afresh is a student's pickle, which must never be opened here.
        return replace(plan, wanted=wanted, cells=[], recipe_of=None, found_afresh={})

    def run_again(self, values: dict[str, Any]) -> Any:
        outcome = self.student.replay(self.part.rerun, values)
        super().run_again(values)
        self.answer.fetch_all()
        return outcome

    def encode(self, value: Any) -> Any:
        return super().encode(self.student.as_data(value))

    def describe(self, error: BaseException) -> Message:
        outcome = outcome_of(error)
        if outcome is None:
            return {**super().describe(error), "is_theirs": False, "trace": []}
        described = {name: getattr(outcome, name) for name in ("raised", "text", "bases", "unknown_name")}
        return {**described, "is_theirs": True, "trace": [[at.line, at.text] for at in outcome.trace]}

    def drawn_by(self, call: Callable[[], object]) -> Any:
        return self.student.plotted(call)

    def recorded(self, name: str, what: Any) -> Any:
        return self.student.recorded(name, what)


class _OutsideLearningRun(_OutsideRun, LearningRun):
    pass
