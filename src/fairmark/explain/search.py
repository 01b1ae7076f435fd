"""The search: every single edit, and then further edits to those that brought the answer nearer."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count

from fairmark.explain.edits import Editor
from fairmark.explain.probes import RIGHT
from fairmark.explain.program import Edit
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost, Screen, Tried

MOST_TRIALS = 4500
MOST_EDITS = 3
_MOST_SINGLES = 2500
_BATCH = 120
_GATES = 3  # the failing probes on which every edit is tried first
_SCORED, _FRESH = 10, 4  # the probes by which progress is measured
_MOST_VERIFIED, _MOST_VERIFIED_BLIND, _MOST_LOSSES = 8, 40, 3
_COMMON = 1.3  # the highest cost of an edit that is followed up even if it seems to make things worse
_FAIRLY_COMMON = 2.0
_LIKELY = 3.0  # the highest cost of an edit that is believed with no fresh case to confirm it


@dataclass
class _Step:
    """A text that the search has reached, and the edits that remain to be tried on it."""

    repair: Repair
    tried: Tried  # on the probes that measure progress, and any others that it is known to fail
    gates: list[int] = field(default_factory=list)
    edits: list[Edit] | None = None  # None until they are first needed


class Search:
    """`verify` runs the real tests on a cell's text. `tried` is the student's own text on every probe."""

    def __init__(
        self, start: Repair, tried: Tried, editor: Editor, screen: Screen, verify: Callable[[str], bool]
    ) -> None:
        self._start, self._editor, self._screen, self._verify = _Step(start, tried), editor, screen, verify
        probes = screen.probes
        self._all = sorted(tried.scores, key=lambda n: (probes[n].kind == "test", probes[n].size))
        failing_first = sorted(self._all, key=lambda number: tried.scores[number] >= RIGHT)
        scored = [number for number in failing_first if probes[number].test and probes[number].kind != "test"]
        fresh = [number for number in self._all if not probes[number].test]
        functions = len({probes[number].name for number in scored})
        spread = {*_spread(scored, _SCORED + 4 * functions), *_spread(fresh, _FRESH)}
        self._core = [number for number in self._all if number in spread] or self._all
        self._most_edits = min(MOST_EDITS + max(functions - 1, 0), 5)  # each function may have its own fault
        self._confirmed = bool(fresh) or any(probes[number].kind == "read" for number in self._all)
        self._ran = set().union(*tried.lines.values())
        self._queue: list[tuple[float, int, _Step]] = []
        self._order = count()
        self._behaviours = {self._behaviour(tried)}
        self._texts = {start.program.text}
        self._verified = self._losses = 0

    def run(self) -> Repair | None:
        start = self._start
        self._plan(start)
        if not self._confirmed or not start.gates:
            return self._unconfirmed()
        found = next(self._singles(), None)
        while self._queue and not found and self._may_go_on():
            rank, _, step = heapq.heappop(self._queue)
            if step.edits is None:
                self._plan(step)
            found = next(self._next_batch(step), None)
            if step.edits:  # its less likely edits wait behind the likely edits of others
                heapq.heappush(self._queue, (rank + 0.05, next(self._order), step))
        return found and self._shortened(found)

    def run_briefly(self) -> Repair | None:
        """Only the likely single edits."""
        self._plan(self._start)
        return self._unconfirmed(_FAIRLY_COMMON) if self._start.gates else None

    def passes(self, repair: Repair) -> bool:
        """Whether it is small, and right on every probe and on the real tests."""
        tried = self._on_all(repair)
        return bool(tried and _all_right(tried) and self._is_verified(repair, tried))

    def _may_go_on(self) -> bool:
        most_verified = _MOST_VERIFIED if self._all else _MOST_VERIFIED_BLIND
        within = self._screen.spent < MOST_TRIALS and self._verified < most_verified
        return within and self._losses < _MOST_LOSSES

    def _singles(self) -> Iterator[Repair]:
        while self._start.edits and self._may_go_on():
            yield from self._next_batch(self._start)

    def _unconfirmed(self, highest_cost: float = _LIKELY) -> Repair | None:
        """A few tests alone are easy to pass by chance. Believe one likely edit, if no other line has one."""
        edits = self._start.edits or []
        edits[:] = [
            edit for edit in edits if edit.cost <= highest_cost and not edit.label.startswith("no guard")
        ]
        found: list[Repair] = []
        for repair in self._singles():
            if found and repair.cost > found[0].cost + 0.5:
                break
            if found and repair.lines != found[0].lines:
                return None
            found.append(repair)
            edits[:] = [edit for edit in edits if edit.cost <= found[0].cost + 0.5]
        return found[0] if found else None

    def _plan(self, step: _Step) -> None:
        """Choose the gates, and rank the edits. A line is less suspect the more often it is run rightly."""
        tried = step.tried
        step.gates = self._gates(tried)
        lines = set().union(*(tried.lines.get(number, ()) for number in step.gates))
        right: dict[int, list[bool]] = {}
        for number, run in tried.lines.items():
            for line in run:
                right.setdefault(line, []).append(tried.scores[number] >= RIGHT)
        trust = {line: sum(each) / len(each) for line, each in right.items()}
        edits = self._editor.edits(step.repair.program, lines or None)
        step.edits = sorted(edits, key=lambda e: e.cost + 0.4 * trust.get(e.line, 0.5))[:_MOST_SINGLES]

    def _gates(self, tried: Tried) -> list[int]:
        """Small failing probes, which between them fail in as many ways as can be."""
        probes = self._screen.probes
        numbers = [number for number in self._all if number in tried.scores]
        failing = [number for number in numbers if tried.scores[number] < RIGHT]
        quick = [number for number in failing if probes[number].kind != "test"]
        failing = quick or [number for number in numbers if tried.scores[number] == RIGHT] or failing
        ways: dict[object, list[int]] = {}
        for number in sorted(failing, key=lambda number: not probes[number].test):
            way = probes[number].name, tried.scores[number], frozenset(tried.lines.get(number, ()))
            ways.setdefault(way, []).append(number)
        chosen = [each[0] for each in ways.values()]
        return _spread(chosen, _GATES) if len(chosen) > 1 else _spread(next(iter(ways.values()), []), 2)

    def _next_batch(self, step: _Step) -> Iterator[Repair]:
        """The verified repairs that are one edit further. Those that only come nearer join the queue."""
        assert step.edits is not None
        edits, step.edits[:] = step.edits[:_BATCH], step.edits[_BATCH:]
        for further, tried in self._nearer(step, edits):
            if _all_right(tried):
                if not self._may_go_on() or not (on_all := self._on_all(further)):
                    return
                if _all_right(tried := on_all) and self._is_verified(further, tried):
                    yield further
                    continue
            self._enqueue(further, tried, step.tried)

    def _nearer(self, step: _Step, edits: list[Edit]) -> Iterator[tuple[Repair, Tried]]:
        program, before = step.repair.program, step.tried

        def may_help(edit: Edit, tried: Tried) -> bool:
            if any(tried.scores[number] > before.scores[number] for number in step.gates):
                return True
            # Mending one slip can uncover another, which turns a wrong result into an error.
            changed = any(outcome != before.outcomes.get(n) for n, outcome in tried.outcomes.items())
            return changed and edit.cost <= _COMMON and not step.repair.edits

        try:
            if step.gates:
                results = self._screen.run(program, edits, step.gates)
                edits = [edit for edit, tried in zip(edits, results, strict=True) if may_help(edit, tried)]
            numbers = list(dict.fromkeys([*step.gates, *self._core]))
            results = self._screen.run(program, edits, numbers, detail=True) if edits else []
        except CopyLost:
            self._losses += 1
            return
        for edit, tried in zip(edits, results, strict=True):
            further = step.repair.then(edit)
            if further.program.text not in self._texts:
                self._texts.add(further.program.text)
                yield further, tried

    def _enqueue(self, repair: Repair, tried: Tried, before: Tried) -> None:
        if len(repair.edits) >= self._most_edits or not self._core:
            return
        score = sum(tried.scores[number] for number in self._core) / len(self._core)
        broken = sum(before.scores[n] >= RIGHT > tried.scores[n] for n in self._core) / len(self._core)
        # An edit that cuts most of the answer off can be right on many inputs, and leads nowhere.
        reached = min(len(set().union(*tried.lines.values())) / max(len(self._ran), 1), 1)
        behaviour = self._behaviour(tried)
        promise = 0.6 * score - 0.2 * broken + 0.4 * reached - 0.1 * repair.cost
        promise -= 0.15 * (behaviour in self._behaviours)
        self._behaviours.add(behaviour)
        heapq.heappush(self._queue, (-promise, next(self._order), _Step(repair, tried)))

    def _behaviour(self, tried: Tried) -> str:
        return repr([tried.outcomes.get(number) for number in self._core])

    def _on_all(self, repair: Repair) -> Tried | None:
        try:
            return self._screen.each(repair.program, self._all)
        except CopyLost:
            self._losses += 1
            return None

    def _is_verified(self, repair: Repair, tried: Tried) -> bool:
        if not repair.is_small(self._ran or None, set().union(*tried.lines.values()) or None):
            return False
        self._verified += 1
        return self._verify(repair.program.text)

    def _shortened(self, repair: Repair) -> Repair:
        """A line that did not need changing would be a wrong line."""
        for index in range(len(repair.edits)) if len(repair.edits) > 1 else ():
            if (shorter := repair.without(index)) and self.passes(shorter):
                return self._shortened(shorter)
        return repair


def _all_right(tried: Tried) -> bool:
    return all(score >= RIGHT for score in tried.scores.values())


def _spread(items: list[int], most: int) -> list[int]:
    """At most so many of the items, evenly spaced from the first."""
    return items if len(items) <= most else [items[index * len(items) // most] for index in range(most)]
