"""One student's try at a judged cell: the reports of its parts, compared with the key.

A report comes from the student's process, so nothing in it is trusted. All that it can do is to offer values.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from ..observe.outcome import Outcome, Stopped, safe_text
from ..observe.recording import MOST_PRINTED
from ..remote.replies import forbidden_in, outcome_in
from ..remote.requests import Message
from ..results import Where
from ..source import flow
from ..values import wire
from ..values.compare import difference
from ..values.handlers.text import Printed
from ..values.handlers.unsent import unsent
from .key import Call, CellKey, Comparison, numbered
from .rewrite import compared_at

_NEAR = 10  # times the tolerance: one more digit lost


@dataclass
class Failure:
    line: int
    hidden: bool  # a hidden input has been used by now, and the student's code could repeat it
    comparison: int | None = None  # its position in the key
    got: Any = None
    error: Outcome | None = None
    is_theirs: bool = False  # the error came from the student's code, and not from the test's
    lacks: tuple[str, str] | None = None  # what sort of thing had no attribute, and that attribute
    left_side: str = ""  # the left operand, if an `assert` failed at a comparison
    call: Call | None = None  # the call that raised, or whose result this is
    extra: bool = False  # a comparison that ran more often than it did for the solution
    returned_unprinted: bool = False  # `printed` found silence, from a call that returned something
    follows: bool = False  # from an earlier failure, so that it tells nothing new


class CellAttempt:
    def __init__(self, key: CellKey) -> None:
        self.key = key
        self.failures: list[Failure] = []
        self.passed: set[int] = set()  # positions in the key
        self.other_forms: set[str] = set()  # variables that agree with the solution's, but are not the same
        self.calls: list[Call] = []
        self.last_value: float | None = None
        self.forbidden: dict[str, Where | None] = {}
        self.doubts: list[str] = []  # forbidden names that may have been used unseen
        self.stopped: Stopped | None = None
        self.stopped_in: Call | None = None
        self.hidden = False  # whether a hidden part has been taken in

        self._positions = defaultdict(list)
        for position, comparison in enumerate(key.comparisons):
            self._positions[comparison.site].append(position)
        self._counts: Counter[str] = Counter()
        self._lost_names: set[str] = set()  # that a failed statement should have set
        self._goes_on = any(part.goes_on for part in key.parts)

    @property
    def is_over(self) -> bool:
        """Whether the rest of the cell could earn nothing."""
        return bool(self.stopped or (self.failures and not self._goes_on))

    @property
    def may_be_rounding(self) -> bool:
        """Whether it failed, but only just, and only against a tolerance that nobody chose."""
        return bool(self.failures) and not self.stopped and all(map(self._is_near, self.failures))

    def _is_near(self, failure: Failure) -> bool:
        if failure.comparison is None or not (expected := self.key.comparisons[failure.comparison]).is_rough:
            return False
        usual = expected.tolerance
        wider = replace(usual, rtol=_NEAR * usual.rtol, atol=_NEAR * usual.atol)
        return not (failure.error or difference(failure.got, expected.value, wider))

    def take(self, report: Any, *, hidden: bool, stopped: Stopped | None = None) -> None:
        """Take in the next part's report."""
        self.hidden |= hidden
        report = report if type(report) is dict else {}
        earlier = [site for site, _ in self.calls]
        self.calls = numbered(earlier + [safe_text(site, 40) for site in _listed(report.get("calls"))])
        try:
            for event in _listed(report.get("events")):
                if not self.is_over:
                    self._take_event(event, len(earlier))
        except (AttributeError, LookupError, TypeError, ValueError):
            stopped = stopped or Stopped("it interfered with the check.")
        self.take_findings(report)
        last = report.get("last")
        self.last_value = last if type(last) is float else None
        if stopped and not self.is_over:
            self.stopped = stopped
            self.stopped_in = self.calls[-1] if report.get("is_calling") and self.calls else None

    def take_findings(self, report: Message) -> None:
        forbid = self.key.parts[0].forbid
        for name, where in forbidden_in(report, forbid):
            self.forbidden.setdefault(name, where)
        self.doubts += [name for name in forbid if name in _listed(report.get("doubts"))]

    def _take_event(self, event: Message, earlier_calls: int) -> None:
        failure = Failure(event["line"] + 0, self.hidden)
        if event.get("is_of_call"):
            failure.call = self.calls[earlier_calls + event["calls"] - 1]
        if "error" in event or "site" not in event:
            failure.error = outcome_in(event["error"])
            failure.is_theirs = event["error"].get("is_theirs") is True
            noun, attribute = event["error"].get("lacks", ("", ""))
            failure.lacks = (safe_text(noun, 60), safe_text(attribute, 60)) if attribute else None
            failure.follows = failure.error.unknown_name in self._lost_names
        if "site" in event:
            self._compare(event, failure)
            return
        failure.left_side = safe_text(event.get("left"), 500)
        if "value" in event:
            failure.got = _read(event, Failure(0, False))
        self._lost_names |= flow.statements(self.key.source)[event["statement"]].binds
        self.failures.append(failure)

    def _compare(self, event: Message, failure: Failure) -> None:
        site = event["site"]
        count = self._counts[site]
        self._counts[site] += 1
        positions = self._positions[site]
        # A public report never meets a hidden comparison, or its feedback would show what that expects.
        if count >= len(positions) or self.key.comparisons[positions[count]].hidden > self.hidden:
            failure.extra, failure.follows = True, count > len(positions)
            self.failures.append(failure)
            return

        position = positions[count]
        expected = self.key.comparisons[position]
        if _is_the_same(event, expected):
            self.passed.add(position)
            return

        failure.comparison, failure.line = position, expected.line
        failure.returned_unprinted = event.get("returned_unprinted") is True
        if expected.prints and not failure.error:
            failure.got, failure.call = Printed(safe_text(event.get("printed"), 2 * MOST_PRINTED)), None
        elif not failure.error:
            failure.got = _read(event, failure)
        if not _agrees(failure, expected):
            self.failures.append(failure)
            return
        self.passed.add(position)
        variable = getattr(compared_at(self.key.source).get(site), "id", "")
        if variable in self.key.students:
            self.other_forms.add(variable)


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _is_the_same(event: Message, expected: Comparison) -> bool:
    """In every detail, so that there is no need to decode it. But as JSON, True equals 1 and 1.0."""
    if expected.raises or expected.prints or expected.tolerance.exact_type:
        return False
    return "value" in event and "error" not in event and event["value"] == expected.tree


def _read(event: Message, failure: Failure) -> Any:
    """The event's value. If it has none that can be read, that becomes the failure's error."""
    try:
        if "value" not in event:
            raise wire.WireError(safe_text(event.get("unsendable"), 300))
        return wire.decode(event["value"], unsent, live=False)
    except wire.WireError as error:
        failure.error = Outcome(raised="ValueError", text=f"the result cannot be checked: {error}")
        failure.is_theirs = True
        return None


def _agrees(failure: Failure, expected: Comparison) -> bool:
    error = failure.error
    if not (error or expected.raises):
        return not difference(failure.got, expected.value, expected.tolerance)
    if not (error and failure.is_theirs):
        return False
    is_unwritten = error.raised == "NotImplementedError" != expected.raises
    return not is_unwritten and expected.raises in error.bases.split()
