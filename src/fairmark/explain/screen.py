"""Screening edits: having the copy try them on probes, and scoring what it reports."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairmark.explain.probes import RIGHT, Outcome, Probe
from fairmark.explain.program import Edit, Program

# Sends a request to an `in_copy.Trials`. It raises `CopyLost` if that has ended.
Send = Callable[[str], str]

UNCHANGED = Edit(0, 0, "", 1, "", 0)
_MOST_STEPS = 300_000
_SECONDS = 0.1  # for each probe
_SECONDS_FOR_LONG_CODE = 1
_MOST_REQUESTS = 8  # for one program, as each probe on which it is stopped ends a request
_TRIALS_TO_MEASURE = 200
_FEWEST_PROBES = 6
# How much of each counts as one more trial.
_STEPS_IN_A_TRIAL = 600
_BYTES_IN_A_TRIAL = 3000
_LIBRARY_CALLS_IN_A_TRIAL = 1000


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
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    steps: dict[int, int] = field(default_factory=dict)
    lines: dict[int, set[int]] = field(default_factory=dict)  # these two only if they were asked for
    last_line: dict[int, int] = field(default_factory=dict)  # 0 if it was not in this cell

    def all_right(self) -> bool:
        return all(score >= RIGHT for score in self.scores.values())

    def lines_run(self) -> set[int]:
        """On any of the probes."""
        return set().union(*self.lines.values())

    def update(self, other: Tried) -> None:
        self.scores.update(other.scores)
        self.outcomes.update(other.outcomes)
        self.steps.update(other.steps)
        self.lines.update(other.lines)
        self.last_line.update(other.last_line)


class Screen:
    """`prepare` sees to it that a copy is open, and says whether it is a new one.

    `spent` counts trials. One with long loops, large inputs or much work in a library counts as several.
    `dearness` is how many the student's own text counts as on one probe, and at least 1.
    """

    def __init__(self, probes: list[Probe], send: Send, prepare: Callable[[], bool] = lambda: False) -> None:
        self.probes = probes
        self.spent = 0.0
        self.dearness = 1.0
        self._send = send
        self._prepare = prepare
        self._step_limits = [min(600 + 20 * probe.size, _MOST_STEPS // 10) for probe in probes]
        self._seconds = _SECONDS
        # In the order in which the copy has numbered them. None until the copy has the probes.
        self._outcomes: list[Outcome] | None = None
        self._scores: dict[tuple[int, int], float] = {}  # by the numbers of a probe and an outcome

    def measure(self, program: Program, numbers: Sequence[int]) -> Tried:
        """Try the student's own program, and allow each edit a few times the steps that it took."""
        numbers = self._affordable(program, numbers)
        tried = self.each(program, numbers)
        stopped = [number for number in numbers if "stopped" in tried.outcomes.get(number, ())]
        if stopped:
            # Is it endless, or only long?
            usual_limits = self._step_limits
            self._step_limits = [_MOST_STEPS] * len(self.probes)
            self._seconds = _SECONDS_FOR_LONG_CODE
            smallest = min(stopped, key=lambda number: self.probes[number].size)
            if self._finishes(program, smallest):
                tried = self.each(program, numbers)
            else:
                self._seconds = _SECONDS
            self._step_limits = usual_limits
        for number, steps in tried.steps.items():
            if "stopped" not in tried.outcomes[number]:
                self._step_limits[number] = max(self._step_limits[number], 3 * steps)
        return tried

    def _affordable(self, program: Program, numbers: Sequence[int]) -> list[int]:
        """Of a slow program's probes, only the smallest few of each test and of the fresh ones."""
        smallest_first = sorted(numbers, key=lambda number: self.probes[number].size)
        if not numbers:
            return []
        before = self.spent
        self.each(program, smallest_first[:1])
        self.dearness = max(self.spent - before - 1, 1)
        most = max(_TRIALS_TO_MEASURE / self.dearness, _FEWEST_PROBES)
        counts: Counter[tuple[str, str]] = Counter()
        kept = []
        for number in smallest_first:
            probe = self.probes[number]
            counts[probe.test, probe.name] += 1
            if counts[probe.test, probe.name] <= most:
                kept.append(number)
        return sorted(kept)

    def _finishes(self, program: Program, number: int) -> bool:
        outcome = self.each(program, [number]).outcomes.get(number)
        return outcome is not None and "stopped" not in outcome

    def each(self, program: Program, numbers: Sequence[int]) -> Tried:
        """One program on all of the probes, even past one on which it has to be stopped."""
        whole = Tried(dict.fromkeys(numbers, 0.0))
        for _ in range(_MOST_REQUESTS):
            left = [number for number in numbers if number not in whole.outcomes]
            if not left:
                break
            (tried,) = self.run(program, [UNCHANGED], left, detail=True)
            whole.update(tried)
            if not tried.outcomes:
                break
        return whole

    def run(
        self, program: Program, edits: Sequence[Edit], numbers: Sequence[int], detail: bool = False
    ) -> list[Tried]:
        """Each edit on these probes, until one of them stops it. `detail` asks for the lines that ran."""
        size = sum(self.probes[number].size for number in numbers)
        self.spent += len(edits) * (1 + size / _BYTES_IN_A_TRIAL)
        try:
            if self._prepare() or self._outcomes is None:
                ask(self._send, "load", probes=[probe.request() for probe in self.probes])
                self._outcomes = []
                self._scores = {}
            changes = [(edit.start, edit.end, edit.new) for edit in edits]
            limits = [(number, self._step_limits[number]) for number in numbers]
            reply = ask(
                self._send,
                "try",
                text=program.text,
                edits=changes,
                limits=limits,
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
        """One trial, as `Trials` reports it. `seen` are the numbers of its outcomes."""
        self.spent += max(int(calls), 0) / _LIBRARY_CALLS_IN_A_TRIAL
        assert self._outcomes is not None
        tried = Tried(dict.fromkeys(numbers, 0.0))
        for number, (last, *ran) in zip(numbers, lines, strict=False):
            tried.lines[number] = set(map(int, ran))
            tried.last_line[number] = int(last)
        for number, outcome, count in zip(numbers, seen, steps, strict=False):
            if (number, outcome) not in self._scores:
                self._scores[number, outcome] = self.probes[number].score(self._outcomes[outcome])
            tried.scores[number] = self._scores[number, outcome]
            tried.outcomes[number] = self._outcomes[outcome]
            tried.steps[number] = min(max(int(count), 0), _MOST_STEPS)
            self.spent += tried.steps[number] / _STEPS_IN_A_TRIAL
        return tried
