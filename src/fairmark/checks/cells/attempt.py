"""One student's try at a judged cell: the reports of its parts, compared with the key.

A report comes from the student's process, so nothing in it is trusted. All that it can do is to offer values.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..observe.outcome import Outcome, Stopped, safe_text
from ..observe.recording import MOST_PRINTED
from ..remote.replies import forbidden_in, outcome_in
from ..remote.requests import Message
from ..results import Where
from ..source import flow
from ..values import wire
from ..values.compare import OtherForm, judge
from ..values.fault import Fault
from ..values.handlers.printed import Printed
from ..values.handlers.unsent import unsent
from .key import Call, CellKey, Comparison, numbered
from .rewrite import compared_at

# The most characters that are taken of each text in a report.
_LONGEST_SITE = 40
_LONGEST_NAME = 60
_LONGEST_REASON = 300
_LONGEST_LEFT_SIDE = 500


class MissingAttribute(NamedTuple):
    noun: str  # what sort of thing lacked it
    attribute: str


class Rerun(NamedTuple):
    """What came of one `rerun`."""

    number: int  # among the test's, from 0
    names: list[str]  # that it replaced
    error: Outcome | None  # the first that a line raised
    fingerprints: dict[str, Any]  # of the data that was made again
    is_reached: bool  # whether anything that the test uses is worked out from those names
    # Those that the answer uses, of what the replaced values were made from.
    files: list[str]
    variables: list[str]
    holders: list[str]  # those variables that may hold the whole of a replaced value
    drawing_cells: int  # as `_Route.drawing_cells` counts them
    recipe: str  # for a run from the top, if one was asked for


def reruns_in(report: Message) -> list[Rerun]:
    return [
        Rerun(
            number,
            names_listed(each["names"]),
            outcome_in(each["error"]) if each["error"] else None,
            dict(each["fingerprints"]),
            each["is_reached"] is True,
            names_listed(each["files"]),
            names_listed(each["variables"]),
            names_listed(each["holders"]),
            int(each["drawing_cells"]),
            str(each["recipe"]),
        )
        for number, each in enumerate(_listed(report.get("reruns")))
    ]


def names_listed(value: Any) -> list[str]:
    return [safe_text(name, _LONGEST_NAME) for name in _listed(value)]


@dataclass
class Failure:
    line: int
    hidden: bool  # a hidden input has been used by now, and the student's code could repeat it
    comparison: int | None = None  # its position in the key
    got: Any = None
    fault: Fault | None = None  # of that value
    error: Outcome | None = None
    is_theirs: bool = False  # the error came from the student's code, and not from the test's
    lacks: MissingAttribute | None = None
    left_side: str = ""  # the left operand, if an `assert` failed at a comparison
    call: Call | None = None  # the call that raised, or whose result this is
    extra: bool = False  # a comparison that ran more often than it did for the solution
    returned_unprinted: bool = False  # `printed` found silence, from a call that returned something
    is_public: bool = False  # though it is told as if it were hidden
    follows: bool = False  # from an earlier failure, so that it tells nothing new
    rerun: Rerun | None = None  # the one that it came after


class CellAttempt:
    """Matches the events of each report with the key's comparisons.

    An event names only its site, and a site in a loop is reached many times. So `_positions` lists the key's
    comparisons at each site, `_counts` says how many events have come from there, and the next event meets
    the next of those comparisons. It then goes in `passed` or in `failures`. An event with no site is a
    statement that raised. What that should have set goes in `_lost_names`, so that a later error over such a
    name is known to follow from it.
    """

    def __init__(self, key: CellKey) -> None:
        self.key = key
        self.failures: list[Failure] = []
        self.passed: set[int] = set()  # positions in the key
        self.other_forms: dict[int, tuple[OtherForm, Failure]] = {}  # those of them whose form is in doubt
        self.inexact: set[str] = set()  # variables that agree with the solution's, but not in every detail
        self.calls: list[Call] = []
        self.last_value: float | None = None
        self.forbidden: dict[str, Where | None] = {}
        self.doubts: list[str] = []  # forbidden names that may have been used unseen
        self.stopped: Stopped | None = None
        self.stopped_in: Call | None = None
        self.hidden = False  # whether a hidden part has been taken in
        self.reruns: list[Rerun] = []
        self.has_compared_as_given = False  # whether a comparison came before any of those

        self._positions = defaultdict(list)
        for position, comparison in enumerate(key.comparisons):
            self._positions[comparison.site].append(position)
        self._counts: Counter[str] = Counter()
        self._lost_names: set[str] = set()  # that a failed statement should have set
        self._goes_on = any(part.goes_on for part in key.parts)

    @property
    def is_over(self) -> bool:
        """Whether the rest of the cell could earn nothing."""
        if self.stopped:
            return True
        return bool(self.failures) and not self._goes_on

    @property
    def failed_rerun(self) -> Rerun | None:
        """The one after which it first failed, if all was well until then."""
        return self.failures[0].rerun if self.failures else None

    def take(self, report: Any, *, hidden: bool, stopped: Stopped | None = None) -> None:
        """Take in the next part's report."""
        self.hidden |= hidden
        if type(report) is not dict:
            report = {}
        earlier_sites = [site for site, _ in self.calls]
        new_sites = [safe_text(site, _LONGEST_SITE) for site in _listed(report.get("calls"))]
        self.calls = numbered(earlier_sites + new_sites)
        try:
            self.reruns = reruns_in(report) if hidden else []
            for event in _listed(report.get("events")):
                if not self.is_over:
                    self._take_event(event, len(earlier_sites))
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            stopped = stopped or Stopped("it interfered with the check.")
        self.take_findings(report)
        last = report.get("last")
        self.last_value = last if type(last) is float else None
        if stopped and not self.is_over:
            self.stopped = stopped
            if report.get("is_calling") and self.calls:
                self.stopped_in = self.calls[-1]

    def take_findings(self, report: Message) -> None:
        forbid = self.key.parts[0].forbid
        for name, where in forbidden_in(report, forbid):
            self.forbidden.setdefault(name, where)
        self.doubts += [name for name in forbid if name in _listed(report.get("doubts"))]

    def _take_event(self, event: Message, earlier_calls: int) -> None:
        line = event["line"] + 0  # raises unless it is a number
        failure = Failure(line, self.hidden)
        if self.reruns and event["reruns"]:
            failure.rerun = self.reruns[event["reruns"] - 1]
        else:
            self.has_compared_as_given |= "site" in event
        if event.get("is_of_call"):
            failure.call = self.calls[earlier_calls + event["calls"] - 1]
        if "site" not in event:
            self._take_failed_statement(event, failure)
            return
        if "error" in event:
            self._take_error(event["error"], failure)
        self._compare(event, failure)

    def _take_error(self, described: Message, failure: Failure) -> None:
        failure.error = outcome_in(described)
        failure.is_theirs = described.get("is_theirs") is True
        noun, attribute = described.get("lacks", ("", ""))
        if attribute:
            failure.lacks = MissingAttribute(
                safe_text(noun, _LONGEST_NAME), safe_text(attribute, _LONGEST_NAME)
            )
        failure.follows = failure.error.unknown_name in self._lost_names

    def _take_failed_statement(self, event: Message, failure: Failure) -> None:
        self._take_error(event["error"], failure)
        failure.left_side = safe_text(event.get("left"), _LONGEST_LEFT_SIDE)
        if "value" in event:
            # With a spare failure, so that an unreadable value does not replace the statement's own error.
            failure.got = _read(event, Failure(line=0, hidden=False))
        self._lost_names |= flow.statements(self.key.source)[event["statement"]].binds
        self.failures.append(failure)

    def _compare(self, event: Message, failure: Failure) -> None:
        site = event["site"]
        count = self._counts[site]
        self._counts[site] += 1
        positions = self._positions[site]
        if count >= len(positions) or self._is_withheld(positions[count]):
            failure.extra = True
            failure.follows = count > len(positions)
            self.failures.append(failure)
            return

        position = positions[count]
        expected = self.key.comparisons[position]
        if _is_the_same(event, expected):
            self.passed.add(position)
            return

        failure.comparison = position
        failure.line = expected.line
        failure.returned_unprinted = event.get("returned_unprinted") is True
        if expected.prints and not failure.error:
            failure.got = Printed(safe_text(event.get("printed"), 2 * MOST_PRINTED))
            failure.call = None
        elif not failure.error:
            failure.got = _read(event, failure)
        if not failure.error and not expected.raises:
            found = judge(failure.got, expected.value, expected.tolerance)
            if isinstance(found, OtherForm):
                self.other_forms[position] = found, failure
            else:
                failure.fault = found
        if failure.fault or not _ends_rightly(failure, expected):
            self.failures.append(failure)
            return
        self.passed.add(position)
        variable = getattr(compared_at(self.key.source).get(site), "id", "")
        if variable in self.key.students:
            self.inexact.add(variable)

    def _is_withheld(self, position: int) -> bool:
        """A public report never meets a hidden comparison, or its feedback would show what that expects."""
        return self.key.comparisons[position].hidden and not self.hidden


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
            raise wire.WireError(safe_text(event.get("unsendable"), _LONGEST_REASON))
        return wire.decode(event["value"], unsent, live=False)
    except wire.WireError as error:
        failure.error = Outcome(raised="ValueError", text=f"the result cannot be checked: {error}")
        failure.is_theirs = True
        return None


def _ends_rightly(failure: Failure, expected: Comparison) -> bool:
    """With a value or with an exception, as the solution does."""
    error = failure.error
    if error is None:
        return not expected.raises
    if not failure.is_theirs:
        return False
    if error.raised == "NotImplementedError" and expected.raises != "NotImplementedError":
        return False  # an unwritten answer, which must not pass for raising a RuntimeError
    return expected.raises in error.bases.split()
