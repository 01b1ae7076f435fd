"""What the rest of fairmark asks of the solution's processes: above all, to mark one judged cell."""

from __future__ import annotations

import socket
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fairmark.basics.errors import FairmarkError
from fairmark.checks.diagnosis import Trial
from fairmark.checks.key import Case, Mistake
from fairmark.checks.proxy import Link, Message, Outcome, Stopped
from fairmark.checks.results import Check, Where
from fairmark.checks.verdict import Verdict
from fairmark.judge.cells.conversation import Conversation, JudgeFailed, Memory, NotRepeatable
from fairmark.judge.cells.process import last_words

Answer = tuple[str, str]  # an answer cell's grade id, and a name that it sets
_PACKAGE_NAMES = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "cv2": "opencv-python",
}


@dataclass
class About:
    """What grading needs to know of a judged cell."""

    students: list[str]  # the names that it reads from the student
    functions: list[str]  # those of them that can be called
    subjects: list[Answer]  # what it tests. The name is empty for what a cell printed, drew or wrote
    earlier_subjects: dict[str, list[Answer]]  # the same, of each test above it
    steps: dict[str, list[Answer]]  # for each test, what its subjects were made from in their own cell
    needs: dict[Answer, list[str]]  # the names that are read when a right answer is rebuilt from source
    recorded: list[str]  # the answer cells that it gives to `printed` and `plotted`
    exports: list[str]  # its statements that ordinary cells below it need
    settled: list[Answer]  # variables that a test above compared whole, so that passing it proves them right
    draws: list[str]  # the answer cells above it in which the solution drew seeded random numbers
    files: dict[str, str]  # those that the answer cells above it write, each with the last that does
    given_data: list[str]  # the variables that everyone is given, and that the solution leaves alone
    forbids: bool
    repeatable: bool
    warnings: list[str]  # of checks that cannot fail, or that could fail a right answer
    remarks: list[str]


@dataclass
class Solutions:
    """Worker processes and threads may share it."""

    controls: dict[str, dict[str, socket.socket]]  # by notebook and cell
    logs: dict[str, Path]
    patience: float  # seconds by the clock, which only a judge that hangs should ever reach
    _abouts: dict[tuple[str, str], About] = field(default_factory=dict)
    _memory: Memory = field(default_factory=Memory)

    def problems(self) -> list[str]:
        """What the instructor must correct, one sentence for each cell. It waits for the solution to run."""
        found = []
        for notebook, cell in (
            (notebook, cell) for notebook, cells in self.controls.items() for cell in cells
        ):
            try:
                self.about(notebook, cell)
            except FairmarkError as error:
                found.append(str(error))
        return list(dict.fromkeys(found))

    def about(self, notebook: str, cell: str) -> About:
        if (notebook, cell) not in self._abouts:
            told = self.ask(notebook, cell, "about")
            subjects = {test: [(a, name) for a, name in each] for test, each in told.pop("subjects").items()}
            told["settled"] = [(answer, name) for answer, name in told["settled"]]
            told["steps"] = {test: [(a, name) for a, name in each] for test, each in told["steps"].items()}
            told["needs"] = {(answer, name): names for answer, name, names in told["needs"]}
            self._abouts[notebook, cell] = About(
                **told, subjects=subjects.pop(cell), earlier_subjects=subjects
            )
        return self._abouts[notebook, cell]

    def ask(self, notebook: str, cell: str, what: str) -> Any:
        """`what` is about, key, public or guesses."""
        patience = self.patience * len(self.controls[notebook])
        try:
            with closing(Conversation(self.controls[notebook][cell], "", patience, None)) as conversation:
                result = conversation.exchange({"op": what})["result"]
        except JudgeFailed as failure:
            cause = last_words(self.logs[notebook]) or str(failure).split("\n")[0]
            raise FairmarkError(
                f"The solution in {notebook}.ipynb does not run to its end ({cause}). Run it in "
                "Jupyter to see why."
            ) from failure
        if package := result.get("missing_package"):
            raise FairmarkError(not_installed(notebook, package))
        if "error" in result:
            line = f", line {result['line']}" if result["line"] else ""
            raise FairmarkError(f"{notebook}.ipynb, cell `{cell}`{line}: {result['error']}")
        return result

    def mark(
        self,
        notebook: str,
        cell: str,
        connect: Callable[[], Link],
        *,
        explain: bool = False,
        fresh: int = 0,
        stand_ins: Sequence[Message] = (),
        own_cells: Sequence[str] = (),
    ) -> Verdict:
        """Raises JudgeFailed if the judge itself did. `connect` is called once, unless `explain` is set.

        `explain` looks for a small input that goes wrong. `fresh` tries that many new inputs as well.
        `stand_ins` is done to the student's process first. `own_cells` are run last, for --forbid to watch.
        """
        about = self.about(notebook, cell)
        opening = {
            "op": "mark",
            "watch": True,
            "explain": explain,
            "fresh": fresh,
            "stand_ins": stand_ins,
            "own_cells": own_cells,
        }
        while True:
            memory = self._memory if about.repeatable else None
            conversation = Conversation(
                self.controls[notebook][cell], f"{notebook}/{cell}", self.patience, memory
            )
            try:
                with closing(conversation):
                    result = _Relay(conversation, connect).until("result", opening)
            except NotRepeatable:
                about.repeatable = False
                continue
            if "unwatched" not in result:
                return _verdict(result)
            opening["watch"] = False


def not_installed(notebook: str, module: str) -> str:
    name = module.split(".")[0]
    return (
        f"{notebook}.ipynb imports {module}, which is not installed where its kernel runs. "
        f"Install it, perhaps with `pip install {_PACKAGE_NAMES.get(name, name)}`."
    )


class _Relay:
    """Passes the judge's requests to the student's process, and the replies back."""

    def __init__(self, conversation: Conversation, connect: Callable[[], Link]) -> None:
        self._conversation, self._connect = conversation, connect

    def until(self, ending: str, message: Message) -> Any:
        while ending not in (said := self._conversation.exchange(message)):
            if "connect" in said:
                self._link, message = self._connect(), {}
            elif "request" in said:
                message = self._forward(said["request"])
            else:
                raise JudgeFailed("it ran out of time while the student's code was calling it back")
        return said[ending]

    def _forward(self, request: Message) -> Message:
        try:
            reply = self._link(request, lambda call: self.until("answer", {"call": call}))
        except Stopped as stopped:
            return {"stopped": str(stopped), "where": stopped.where and asdict(stopped.where)}
        return {"reply": {name: value for name, value in reply.items() if name != "done"}}


def _verdict(told: Message) -> Verdict:
    verdict = Verdict(**told)
    verdict.checks = [Check(**check) for check in told["checks"]]
    verdict.mistakes = [Mistake(**mistake) for mistake in told["mistakes"]]
    errors = (Outcome(raised=raised, text=text) for raised, text in told["trials"])
    verdict.trials = [Trial(Case((), {}), outcome, "failed", 0) for outcome in errors]
    verdict.where = told["where"] and Where(**told["where"])
    return verdict
