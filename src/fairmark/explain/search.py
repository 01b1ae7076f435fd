"""The search: every single edit, and then further edits to those that brought the answer nearer.

A `_Step` is a text that has been reached, with its untried edits, the likeliest first. They are tried a batch
at a time, on more probes at each stage. All meet the step's gates, a few probes that it fails. Those that may
help there meet the core probes, which measure progress. One that is right on these meets every probe, and
then the real tests. One that falls short becomes a new step in `_queue`, ranked by its promise. When the
student's own text has no edits left, the most promising step has the next batch, and so on. The search ends
at a repair that passes, or when it has used up its trials, its verifications or the copies that it may lose.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from fairmark.explain.edits import Editor
from fairmark.explain.probe_choice import ProbeChoice
from fairmark.explain.probes import RIGHT
from fairmark.explain.program import Edit
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost, Screen, Tried

MOST_TRIALS = 4500
MOST_EDITS = 3
_MOST_EDITS_IN_SEVERAL_FUNCTIONS = 5
_MOST_SINGLES = 2500
_MOST_LARGER = 600
_FEWEST_LARGER = 30
_BATCH = 120
_SMALLEST_BATCH = 6
_MOST_VERIFIED = 8
_MOST_VERIFIED_BLIND = 40  # where there is no probe to screen the edits
_MOST_LOSSES = 3  # of a copy
_COMMON = 1.3  # the highest cost of an edit that is followed up even if it seems to make things worse
_FAIRLY_COMMON = 2.0
_LIKELY = 3.0  # the highest cost of an edit that is believed with no fresh case to confirm it
_AS_LIKELY = 0.5  # how much more an edit may cost, and still be a rival to the first that passed


@dataclass
class _Step:
    """A text that the search has reached, and the edits that remain to be tried on it."""

    repair: Repair
    tried: Tried  # on the probes that measure progress, and any others that it is known to fail
    gates: list[int] = field(default_factory=list)  # the failing probes on which every edit is tried first
    edits: list[Edit] = field(default_factory=list)
    planned: bool = False  # the gates and edits are left until they are first needed


class _Queued(NamedTuple):
    rank: float  # the lowest goes first
    order: int  # breaks a tie, so that steps are never compared
    step: _Step


class Search:
    """`verify` runs the real tests on a cell's text. `tried` is the student's own text on every probe.

    `allowance` multiplies the trials that it may use.
    """

    def __init__(
        self,
        start: Repair,
        tried: Tried,
        editor: Editor,
        screen: Screen,
        verify: Callable[[str], bool],
        allowance: float = 1,
    ) -> None:
        self._start = _Step(start, tried)
        self._editor = editor
        self._screen = screen
        self._verify = verify
        self._allowance = allowance
        self._probes = ProbeChoice(screen.probes, tried)
        # Each function may have its own fault.
        further_functions = max(self._probes.functions_tested - 1, 0)
        self._most_edits = min(MOST_EDITS + further_functions, _MOST_EDITS_IN_SEVERAL_FUNCTIONS)
        self._ran = tried.lines_run()
        self._queue: list[_Queued] = []
        self._order = count()
        self._behaviours_seen = {self._behaviour(tried)}
        self._texts_seen = {start.program.text}
        self._verified = 0
        self._losses = 0

    def run(self) -> Repair | None:
        self._plan(self._start)
        if not self._probes.can_confirm or not self._start.gates:
            return self._unconfirmed(_LIKELY)
        repair = next(self._singles(), None)
        if repair is None:
            repair = self._from_the_queue()
        if repair is None:
            return None
        return self._shortened(repair)

    def run_briefly(self) -> Repair | None:
        """Only the likely single edits."""
        self._plan(self._start)
        if not self._start.gates:
            return None
        return self._unconfirmed(_FAIRLY_COMMON)

    def passes(self, repair: Repair) -> bool:
        """Whether it is small, and right on every probe and on the real tests."""
        tried = self._on_all(repair)
        return tried is not None and tried.all_right() and self._is_verified(repair, tried)

    def _may_go_on(self) -> bool:
        most_verified = _MOST_VERIFIED if self._probes.all else _MOST_VERIFIED_BLIND
        return (
            self._screen.spent < MOST_TRIALS * self._allowance
            and self._verified < most_verified
            and self._losses < _MOST_LOSSES
        )

    def _singles(self) -> Iterator[Repair]:
        while self._start.edits and self._may_go_on():
            yield from self._next_batch(self._start)

    def _from_the_queue(self) -> Repair | None:
        while self._queue and self._may_go_on():
            rank, _, step = heapq.heappop(self._queue)
            if not step.planned:
                self._plan(step)
            if repair := next(self._next_batch(step), None):
                return repair
            if step.edits:  # its less likely edits wait behind the likely edits of others
                self._push(step, rank + 0.05)
        return None

    def _unconfirmed(self, highest_cost: float) -> Repair | None:
        """A few tests alone are easy to pass by chance. Believe one likely edit, if no other line has one."""
        start = self._start
        likely = [edit for edit in start.edits if edit.cost <= highest_cost]
        start.edits = [edit for edit in likely if not edit.label.startswith("no guard")]
        repairs = self._singles()
        first = next(repairs, None)
        if first is None:
            return None
        highest_rival = first.cost + _AS_LIKELY
        start.edits = [edit for edit in start.edits if edit.cost <= highest_rival]
        for rival in repairs:
            if rival.cost > highest_rival:  # it was in the batch that had already begun
                break
            if rival.lines != first.lines:
                return None
        return first

    def _plan(self, step: _Step) -> None:
        """Choose the gates, and rank the edits. A line is less suspect the more often it is run rightly."""
        step.gates = self._probes.gates(step.tried)
        suspect_lines: set[int] = set()
        for number in step.gates:
            suspect_lines.update(step.tried.lines.get(number, ()))
        trust = _trust(step.tried)
        edits = self._editor.edits(step.repair.program, suspect_lines or None)
        edits.sort(key=lambda edit: edit.cost + 0.4 * trust.get(edit.line, 0.5))
        step.edits = edits[:_MOST_SINGLES]
        if not step.repair.edits or self._probes.functions_tested > 1:
            larger = self._editor.towards_right_answers(step.repair.program, suspect_lines or None)
            # They come after the likely slips, and before the long shots.
            likely = sum(edit.cost <= _LIKELY for edit in step.edits) if not step.repair.edits else _BATCH
            place = self._affordable(likely)
            step.edits[place:place] = larger[: max(self._affordable(_MOST_LARGER), _FEWEST_LARGER)]
        step.planned = True

    def _affordable(self, count: int) -> int:
        """Where trials are dear, fewer of each kind are made, so that every kind has its turn."""
        return max(round(count / self._screen.dearness), min(count, _SMALLEST_BATCH))

    def _next_batch(self, step: _Step) -> Iterator[Repair]:
        """The verified repairs that are one edit further. Those that only come nearer join the queue."""
        batch = step.edits[: self._affordable(_BATCH)]
        del step.edits[: len(batch)]
        for repair, tried in self._nearer(step, batch):
            if not tried.all_right():
                self._enqueue(repair, tried, step.tried)
                continue
            if not self._may_go_on():
                return
            on_all = self._on_all(repair)
            if on_all is None:
                return
            if on_all.all_right() and self._is_verified(repair, on_all):
                yield repair
            else:
                self._enqueue(repair, on_all, step.tried)

    def _nearer(self, step: _Step, edits: list[Edit]) -> Iterator[tuple[Repair, Tried]]:
        """The new texts whose edits get through the gates, with what each does on the core probes."""
        program = step.repair.program
        try:
            if step.gates:
                at_gates = zip(edits, self._screen.run(program, edits, step.gates), strict=True)
                edits = [edit for edit, tried in at_gates if _may_help(step, edit, tried)]
            if not edits:
                return
            numbers = list(dict.fromkeys([*step.gates, *self._probes.core]))
            results = self._screen.run(program, edits, numbers, detail=True)
        except CopyLost:
            self._losses += 1
            return
        for edit, tried in zip(edits, results, strict=True):
            repair = step.repair.then(edit)
            if repair.program.text not in self._texts_seen:
                self._texts_seen.add(repair.program.text)
                yield repair, tried

    def _enqueue(self, repair: Repair, tried: Tried, before: Tried) -> None:
        if len(repair.edits) >= self._most_edits or not self._probes.core:
            return
        promise = self._promise(repair, tried, before)
        behaviour = self._behaviour(tried)
        if behaviour in self._behaviours_seen:
            promise -= 0.15
        self._behaviours_seen.add(behaviour)
        self._push(_Step(repair, tried), -promise)

    def _push(self, step: _Step, rank: float) -> None:
        heapq.heappush(self._queue, _Queued(rank, next(self._order), step))

    def _promise(self, repair: Repair, tried: Tried, before: Tried) -> float:
        """`before` is what the text did without the repair's last edit."""
        core = self._probes.core
        score = sum(tried.scores[number] for number in core) / len(core)
        newly_wrong = [number for number in core if before.scores[number] >= RIGHT > tried.scores[number]]
        broken = len(newly_wrong) / len(core)
        # An edit that cuts most of the answer off can be right on many inputs, and leads nowhere.
        reached = min(len(tried.lines_run()) / max(len(self._ran), 1), 1)
        return 0.6 * score - 0.2 * broken + 0.4 * reached - 0.1 * repair.cost

    def _behaviour(self, tried: Tried) -> str:
        return repr([tried.outcomes.get(number) for number in self._probes.core])

    def _on_all(self, repair: Repair) -> Tried | None:
        """None if the copy is lost."""
        try:
            return self._screen.each(repair.program, self._probes.all)
        except CopyLost:
            self._losses += 1
            return None

    def _is_verified(self, repair: Repair, tried: Tried) -> bool:
        # Where no probe tells which lines run, all are taken to.
        ran_before = self._ran or None
        runs_now = tried.lines_run() or None
        if not repair.is_small(ran_before, runs_now):
            return False
        self._verified += 1
        return self._verify(repair.program.text)

    def _shortened(self, repair: Repair) -> Repair:
        """A line that did not need changing would be a wrong line."""
        if len(repair.edits) <= 1:
            return repair
        for index in range(len(repair.edits)):
            shorter = repair.without(index)
            if shorter and self.passes(shorter):
                return self._shortened(shorter)
        return repair


def _trust(tried: Tried) -> dict[int, float]:
    """For each line that ran, the share of the probes that ran it that came out right."""
    runs: Counter[int] = Counter()
    right_runs: Counter[int] = Counter()
    for number, lines in tried.lines.items():
        runs.update(lines)
        if tried.scores[number] >= RIGHT:
            right_runs.update(lines)
    return {line: right_runs[line] / runs[line] for line in runs}


def _may_help(step: _Step, edit: Edit, tried: Tried) -> bool:
    """`tried` is what the edit did on the step's gates."""
    before = step.tried
    if any(tried.scores[number] > before.scores[number] for number in step.gates):
        return True
    # Mending one slip can uncover another, which turns a wrong result into an error.
    changed = any(outcome != before.outcomes.get(number) for number, outcome in tried.outcomes.items())
    is_first_edit = not step.repair.edits
    return changed and edit.cost <= _COMMON and is_first_edit
