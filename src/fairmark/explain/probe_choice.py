"""Which of its probes a search uses for what, as it cannot afford all of them for every edit."""

from __future__ import annotations

from fairmark.explain.probes import RIGHT, Probe
from fairmark.explain.screen import Tried

_MOST_GATES = 3
_MOST_GATES_OF_ONE_WAY = 2  # where all of the failures are alike
# The probes by which progress is measured.
_SCORED = 10
_MORE_FOR_EACH_FUNCTION = 4
_FRESH = 4


class ProbeChoice:
    """Probes are named by their numbers. `tried` is the student's own text on every one.

    `all` has the quickest first: the smaller before the larger, and whole tests last. `core` are those by
    which progress is measured.
    """

    def __init__(self, probes: list[Probe], tried: Tried) -> None:
        self._probes = probes
        self.all = sorted(tried.scores, key=self._slowness)
        failing_first = sorted(self.all, key=lambda number: tried.scores[number] >= RIGHT)
        scored = [number for number in failing_first if self._is_scored_case(number)]
        fresh = [number for number in self.all if not probes[number].test]
        self.functions_tested = len({probes[number].name for number in scored})

        most_scored = _SCORED + _MORE_FOR_EACH_FUNCTION * self.functions_tested
        chosen = {*_spread(scored, most_scored), *_spread(fresh, _FRESH)}
        core = [number for number in self.all if number in chosen]
        self.core = core or self.all

        reads_a_variable = any(probes[number].kind == "read" for number in self.all)
        self.can_confirm = bool(fresh) or reads_a_variable  # that an edit does not pass by chance

    def gates(self, tried: Tried) -> list[int]:
        """Small failing probes, which between them fail in as many ways as can be."""
        scored_first = sorted(self._failing(tried), key=lambda number: not self._probes[number].test)
        by_way: dict[object, list[int]] = {}
        for number in scored_first:
            way = self._probes[number].name, tried.scores[number], frozenset(tried.lines.get(number, ()))
            by_way.setdefault(way, []).append(number)
        if len(by_way) <= 1:
            return _spread(scored_first, _MOST_GATES_OF_ONE_WAY)
        return _spread([numbers[0] for numbers in by_way.values()], _MOST_GATES)

    def _failing(self, tried: Tried) -> list[int]:
        """The cases that are wrong. Failing any, those that a test could object to, and then whole tests."""
        numbers = [number for number in self.all if number in tried.scores]
        wrong = [number for number in numbers if tried.scores[number] < RIGHT]
        wrong_cases = [number for number in wrong if self._probes[number].kind != "test"]
        inexact = [number for number in numbers if tried.scores[number] == RIGHT]
        return wrong_cases or inexact or wrong

    def _slowness(self, number: int) -> tuple[bool, int]:
        probe = self._probes[number]
        return probe.kind == "test", probe.size

    def _is_scored_case(self, number: int) -> bool:
        probe = self._probes[number]
        return bool(probe.test) and probe.kind != "test"


def _spread(items: list[int], most: int) -> list[int]:
    """At most so many of the items, evenly spaced from the first."""
    if len(items) <= most:
        return items
    return [items[index * len(items) // most] for index in range(most)]
