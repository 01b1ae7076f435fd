"""Screening edits: having the copy try them on probes, and scoring what it reports."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fairmark.explain.probes import Outcome, Probe
from fairmark.explain.program import Edit, Program

# Sends a request to an `in_copy.Trials`. It raises `CopyLost` if that has ended.
Send = Callable[[str], str]

UNCHANGED = Edit(0, 0, "", 1, "", 0)
_MOST_STEPS = 300_000
_STEPS_IN_A_TRIAL, _BYTES_IN_A_TRIAL, _LIBRARY_CALLS_IN_A_TRIAL = 600, 3000, 1000


class CopyLost(Exception):
    """The copy died, ran out of time, or sent nonsense."""


def ask(send: Send, op: str, **request: Any) -> Any:
    try:
        return json.loads(send(json.dumps({"op": op, **request})))
    except (ValueError, TypeError, RecursionError) as error:
        raise CopyLost from error


@dataclass
class Tried:
    """What one program did, by the number of each probe. One that was not reached scores 0."""

    scores: dict[int, float]
    outcomes: dict[int, Outcome]
    steps: dict[int, int]
    lines: dict[int, set[int]]  # these two only if they were asked for
    last_line: dict[int, int]  # 0 if it was not in this cell


class Screen:
    """`prepare` sees to it that a copy is open, and says whether it is a new one.

    `spent` counts trials. One with long loops, large inputs or much work in a library counts as several.
    """

    def __init__(self, probes: list[Probe], send: Send, prepare: Callable[[], bool] = lambda: False) -> None:
        self.probes, self._send, self._prepare = probes, send, prepare
        self.spent = 0.0
        self._limits = [min(600 + 20 * probe.size, _MOST_STEPS // 10) for probe in probes]
        self._seconds = 0.1
        self._outcomes: list[Outcome] | None = None  # None until the copy has the probes
        self._scores: dict[tuple[int, int], float] = {}

    def measure(self, program: Program, numbers: Sequence[int]) -> Tried:
        """Try the student's own program, and allow each edit a few times the steps that it took."""
        tried = self.each(program, numbers)
        stopped = [number for number in numbers if "stopped" in tried.outcomes.get(number, ())]
        if stopped:
            # Is it endless, or only long?
            short, self._limits, self._seconds = self._limits, [_MOST_STEPS] * len(self.probes), 1
            smallest = min(stopped, key=lambda number: self.probes[number].size)
            if "stopped" not in self.each(program, [smallest]).outcomes.get(smallest, ["stopped"]):
                tried = self.each(program, numbers)
            else:
                self._seconds = 0.1
            self._limits = short
        for number, steps in tried.steps.items():
            if "stopped" not in tried.outcomes[number]:
                self._limits[number] = max(self._limits[number], 3 * steps)
        return tried

    def each(self, program: Program, numbers: Sequence[int]) -> Tried:
        """One program on all of the probes, even past one on which it has to be stopped."""
        whole = Tried(dict.fromkeys(numbers, 0.0), {}, {}, {}, {})
        for _ in range(8):
            if left := [number for number in numbers if number not in whole.outcomes]:
                (tried,) = self.run(program, [UNCHANGED], left, detail=True)
                for part in ("scores", "outcomes", "steps", "lines", "last_line"):
                    getattr(whole, part).update(getattr(tried, part))
                if not tried.outcomes:
                    break
        return whole

    def run(
        self, program: Program, edits: Sequence[Edit], numbers: Sequence[int], detail: bool = False
    ) -> list[Tried]:
        self.spent += len(edits) * (1 + sum(self.probes[n].size for n in numbers) / _BYTES_IN_A_TRIAL)
        try:
            if self._prepare() or self._outcomes is None:
                ask(self._send, "load", probes=[probe.request() for probe in self.probes])
                self._outcomes, self._scores = [], {}
            reply = ask(
                self._send,
                "try",
                text=program.text,
                edits=[(edit.start, edit.end, edit.new) for edit in edits],
                limits=[(number, self._limits[number]) for number in numbers],
                seconds=self._seconds,
                detail=detail,
            )
            self._outcomes += map(dict, reply["outcomes"])
            return [self._read(numbers, *trial) for _, trial in zip(edits, reply["trials"], strict=True)]
        except (CopyLost, TypeError, ValueError, LookupError) as error:
            self._outcomes = None
            raise CopyLost from error

    def _read(
        self, numbers: Sequence[int], seen: list[int], steps: list[int], calls: int, lines: Any = ()
    ) -> Tried:
        self.spent += max(int(calls), 0) / _LIBRARY_CALLS_IN_A_TRIAL
        assert self._outcomes is not None
        tried = Tried(dict.fromkeys(numbers, 0.0), {}, {}, {}, {})
        for number, (last, *ran) in zip(numbers, lines, strict=False):
            tried.lines[number], tried.last_line[number] = set(map(int, ran)), int(last)
        for number, outcome, count in zip(numbers, seen, steps, strict=False):
            if (number, outcome) not in self._scores:
                self._scores[number, outcome] = self.probes[number].score(self._outcomes[outcome])
            tried.scores[number] = self._scores[number, outcome]
            tried.outcomes[number] = self._outcomes[outcome]
            tried.steps[number] = count = min(max(int(count), 0), _MOST_STEPS)
            self.spent += count / _STEPS_IN_A_TRIAL
        return tried
