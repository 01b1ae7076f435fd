"""From the solution's reports on a judged cell to what each comparison expects.

`learn` adds each part's report to the cell's key: a `Comparison` for every `same_as_solution` that ran, with
the value, the exception or the printing that the solution gave, and the calls that were made to it. `finish`
and `share_points` then settle what depends on the whole cell.
"""

from __future__ import annotations

import ast
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from fairmark.checks.cells.attempt import reruns_in
from fairmark.checks.cells.key import CellKey, Comparison, SolutionCall
from fairmark.checks.cells.options import AuthorError
from fairmark.checks.cells.quoting import attributes, outline
from fairmark.checks.cells.rewrite import compared_at, is_comparison
from fairmark.checks.observe.sequences import MARK
from fairmark.checks.remote.replies import outcome_in
from fairmark.checks.remote.requests import Message
from fairmark.checks.source import flow
from fairmark.checks.values import wire
from fairmark.checks.values.choices import chosen
from fairmark.checks.values.handlers.plots import Plot
from fairmark.checks.values.handlers.printed import Printed
from fairmark.checks.values.handlers.unsent import Unsent, unsent
from fairmark.checks.values.kind import kind_of
from fairmark.checks.values.record import Record
from fairmark.checks.values.show import shorten, show
from fairmark.checks.values.tolerance import Tolerance

_RAISE = re.compile(r"(^|[:;])\s*(raise|assert)\b")  # in a line of code, as in `if n < 0: raise ValueError`
_STATED = ("rtol", "atol", "order", "exact_type", "options")
_MOST_PARTS = 10_000  # of one value, that are looked at
_ERROR_SHOWN = 300
_MOST_ATTRIBUTES = 8
_NOTHING_DRAWN = (
    "The solution draws no data on a new figure here, so there is nothing to compare. Make a figure for each "
    "`plotted`, in the answer or in this cell."
)
_NOTHING_PRINTED = (
    "The solution's cell prints nothing, and a value on its last line does not count. Ask for `print` or "
    "`display`, or compare a variable."
)


class SolutionFails(AuthorError):
    """The test raised. That may be the fault of what an earlier cell did, or left undone."""


def learn(key: CellKey, report: Message, hidden: bool) -> None:
    """Add one part's comparisons and calls to the key. Raises AuthorError unless the solution passed."""
    _require_nothing_forbidden(report)
    _require_clean_reruns(report)
    calls = _calls(report, hidden)
    for event in report["events"]:
        if "site" not in event:
            raise _failure(event)
        key.comparisons.append(_comparison(key, event, hidden))
        if event.get("is_of_call"):
            calls[event["calls"] - 1].compared = True
    key.calls += calls
    key.sequences += _sequences(report["lives"], attributes(key.source), hidden)
    key.versions = report["versions"]

    last = flow.statements(key.source)[-1].node
    ends_in_value = isinstance(last, ast.Expr) and not is_comparison(last.value)
    key.ends_in_score = ends_in_value and report.get("last") == key.points


def _require_nothing_forbidden(report: Message) -> None:
    if forbidden := report.get("forbidden"):
        name, *_ = forbidden[0]
        raise AuthorError(f"The solution itself uses `{name}`. Rewrite it, or take that out of --forbid.", 1)
    if doubts := report.get("doubts"):
        raise AuthorError(
            f"The solution runs too long to be watched to its end, and mentions `{doubts[0]}` on a line that "
            "was not seen. Use smaller inputs, or take that line out.",
            1,
        )


def _require_clean_reruns(report: Message) -> None:
    for rerun in reruns_in(report):
        if error := rerun.error:
            place = f", at `{error.where.text.strip()}`" if error.where else ""
            text = shorten(" ".join(error.text.split()), _ERROR_SHOWN).rstrip(".")
            raise AuthorError(
                f"On the other values of `rerun`, the notebook raises {error.raised}: {text}{place}. "
                "Correct that line, or give other values."
            )


def _calls(report: Message, hidden: bool) -> list[SolutionCall]:
    # Only the first calls are kept, and the rest are there so that each is counted rightly.
    sites = report["calls"]
    examples = list(report["examples"])
    while len(examples) < len(sites):
        examples.append(["", None])
    return [
        SolutionCall(site, name, tree, hidden) for site, (name, tree) in zip(sites, examples, strict=True)
    ]


def _sequences(lives: list[Any], named: set[str], hidden: bool) -> Iterator[SolutionCall]:
    """Each beginning of each object's life, alone and with each attribute that the test may read.

    They have no result yet, and only those to which the solution gives one are kept.
    """
    reads = [wire.encode((f".{name}", [])) for name in sorted(named)[:_MOST_ATTRIBUTES]]
    for name, arguments, uses in lives:
        for count in range(len(uses) + 1):
            endings = [[], *([read] for read in reads)]
            for played in filter(None, (uses[:count] + ending for ending in endings)):
                call = ["list", [["list", [arguments, ["list", played]]], wire.encode({}), None]]
                yield SolutionCall("", name + MARK, call, hidden)


def finish(key: CellKey) -> None:
    """Once every part has been learnt."""
    plots = [comparison for comparison in key.comparisons if isinstance(comparison.value, Plot)]
    draws_data = any(plot.value for plot in plots)
    if plots and not draws_data:
        raise AuthorError(_NOTHING_DRAWN, plots[0].line)
    _require_silence(key)


def records_in(key: CellKey) -> dict[str, list[str]]:
    """The fields of each dataclass that the solution gave."""
    fields = {}
    for comparison in key.comparisons:
        if comparison.tolerance.exact_type:
            continue
        for part in _parts(comparison.value):
            if isinstance(part, Record):
                fields[type(part).__name__] = list(vars(part))
    return fields


def share_points(key: CellKey) -> None:
    """Settle whether a comparison's points count each time that it runs, or once."""
    pointed = [comparison for comparison in key.comparisons if comparison.points is not None]
    each_run: list[float] = []
    by_site: dict[str, float] = {}
    for comparison in pointed:
        points = comparison.points or 0
        each_run.append(points)
        by_site[comparison.site] = points
    each_time = sum(each_run)
    once = sum(by_site.values())
    if not pointed or math.isclose(each_time, key.points):
        return
    key.points_by_line = math.isclose(once, key.points) or each_time > key.points
    total = once if key.points_by_line else each_time
    if math.isclose(total, key.points):
        return
    has_others = len(pointed) < len(key.comparisons) or "assert" in key.source
    if total > key.points or not has_others:
        raise AuthorError(
            f"Its comparisons' points add up to {each_time:g}, but the cell is worth {key.points:g}. "
            "Make them agree.",
            pointed[0].line,
        )


def _comparison(key: CellKey, event: Message, hidden: bool) -> Comparison:
    node = compared_at(key.source).get(event["site"])
    options = event["options"]
    line = node.lineno if node else event["line"]
    if "slip" in options:
        raise AuthorError(options["slip"], line)
    comparison = Comparison(event["site"], line, hidden=hidden)
    comparison.points = options.get("points")
    comparison.title = options.get("title", "")

    value = None
    if "error" in event:
        comparison.raises = _raised_on_purpose(event)
    else:
        value = _value(event, outline(node, key.students), line)
        comparison.tree = event["value"]

    gives_nothing = not comparison.raises and _is_nothing(value)
    if gives_nothing and event["printed"].strip():
        comparison.tree = wire.encode(Printed(event["printed"]))
        comparison.prints = True
    elif gives_nothing and event["drew"]:
        raise AuthorError("This draws and returns nothing. Write `same_as_solution(plotted(f, ...))`.", line)
    elif isinstance(value, Printed) and not value.strip() and _is_of_a_cell(node):
        raise AuthorError(_NOTHING_PRINTED, line)

    comparison.tolerance = Tolerance(**{name: options[name] for name in _STATED if name in options})
    if "options" in options and not chosen(value, options["options"]):
        raise AuthorError(f"The solution's choice, {show(value)}, is not among the `options`.", line)
    return comparison


def _raised_on_purpose(event: Message) -> str:
    """The exception's name. One that no `raise` or `assert` made is more likely a slip than the point."""
    error = outcome_in(event["error"])
    if error.where and _RAISE.search(error.where.text):
        return error.raised
    raise _failure(event)


def _parts(value: Any) -> Iterator[Any]:
    def walk(part: Any) -> Iterator[Any]:
        yield part
        if isinstance(part, list | tuple | dict | set | Record):
            for inner in kind_of(part).parts(part):
                yield from walk(inner)

    return islice(walk(value), _MOST_PARTS)


def _value(event: Message, code: str, line: int) -> Any:
    def refuse(reference: Any) -> Any:
        thing = unsent(reference)
        subject = f"`{code}`" if code else "This"
        raise AuthorError(
            f"{subject} gives an object of type {type(thing).__name__}, which cannot be compared as a whole. "
            f"{_how_to_compare(thing)}",
            line,
        )

    try:
        if "unsendable" in event:
            raise wire.WireError(event["unsendable"])
        return wire.decode(event["value"], refuse)
    except wire.WireError as error:
        raise AuthorError(f"The solution's value cannot be compared: {error}.", line) from None


def _how_to_compare(thing: Unsent) -> str:
    if thing.library.startswith(("matplotlib", "seaborn")):
        return 'Compare what is drawn: `plotted(f, ...)` for a call, or `plotted("id")` for an answer cell.'
    if thing.library.startswith("sympy"):
        return "Compare an expression that has a value, such as `equation.lhs - equation.rhs`."
    if thing.is_iterator:
        return "Compare its items, with `list(...)`."
    return "Compare what it holds or does: an attribute, a method's result, `str(...)` or `list(...)`."


def _require_silence(key: CellKey) -> None:
    """Where a function that only ever prints is silent, the answer must be silent too."""
    by_call: dict[str, dict[int, Comparison]] = defaultdict(dict)
    for position, comparison in enumerate(key.comparisons):
        if call := outline(compared_at(key.source).get(comparison.site), key.students):
            by_call[call][position] = comparison
    for group in by_call.values():
        if not _only_prints(group.values()):
            continue
        for position, comparison in group.items():
            if not comparison.prints and not comparison.raises:
                key.comparisons[position] = replace(comparison, tree=wire.encode(Printed("")), prints=True)


def _only_prints(comparisons: Collection[Comparison]) -> bool:
    """Whether some of these calls print, and none gives a value."""
    for comparison in comparisons:
        if not comparison.prints and not comparison.raises and comparison.tree is not None:
            return False
    return any(comparison.prints for comparison in comparisons)


def _is_nothing(value: Any) -> bool:
    """None, or a list of several calls' None."""
    if type(value) in (list, tuple):
        return bool(value) and all(map(_is_nothing, value))
    return value is None


def _is_of_a_cell(node: ast.AST | None) -> bool:
    """Whether it is `printed("id")`."""
    return node is not None and bool(re.fullmatch(r"printed\('[^']*'\)", ast.unparse(node)))


def _failure(event: Message) -> AuthorError:
    error = outcome_in(event["error"])
    line = event["line"]
    text = shorten(" ".join(error.text.split()), _ERROR_SHOWN).rstrip(".")
    described = f"{error.raised}: {text}" if text else error.raised
    if event["error"]["is_theirs"]:
        place = f", at `{error.where.text.strip()}`" if error.where else ""
        return SolutionFails(f"The solution raised {described}{place}. Correct it, or the test.", line)
    if error.raised == "CellNotRun":
        return AuthorError(
            f"No answer cell above has the id `{text}`. Give one that id, with "
            f"`### BEGIN SOLUTION --id {text}`, and write the id here as plain text.",
            line,
        )
    if "AssertionError" in error.bases.split() or error.raised == "Failed":
        said = f" ({text})" if text else ""
        return SolutionFails(f"The solution fails this check{said}. Correct it, or the test.", line)
    if error.raised in ("WireError", "NoGraderFile"):
        return AuthorError(f"{text[:1].upper()}{text[1:]}.", line)
    return SolutionFails(f"This line raised {described}. Correct that.", line)
