"""From the solution's reports on a judged cell to what each comparison expects."""

from __future__ import annotations

import ast
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from fairmark.checks.cells.key import CellKey, Comparison, SolutionCall
from fairmark.checks.cells.options import AuthorError
from fairmark.checks.cells.rewrite import compared_at, is_comparison
from fairmark.checks.cells.wording import outline
from fairmark.checks.remote.replies import outcome_in
from fairmark.checks.remote.requests import Message
from fairmark.checks.source import flow
from fairmark.checks.values import wire
from fairmark.checks.values.handlers.plots import Plot
from fairmark.checks.values.handlers.text import Printed
from fairmark.checks.values.handlers.unsent import Unsent, unsent
from fairmark.checks.values.kind import kind_of
from fairmark.checks.values.record import Record
from fairmark.checks.values.show import shorten
from fairmark.checks.values.tolerance import Tolerance

_RAISE = re.compile(r"(^|[:;])\s*(raise|assert)\b")  # in a line of code, as in `if n < 0: raise ValueError`
_MOST_PARTS = 10_000  # of one value, that are looked at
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
    for name, *_ in report.get("forbidden", ()):
        raise AuthorError(f"The solution itself uses `{name}`. Rewrite it, or take that out of --forbid.", 1)
    for name in report.get("doubts", ()):
        raise AuthorError(
            f"The solution runs too long to be watched to its end, and mentions `{name}` on a line that was "
            "not seen. Use smaller inputs, or take that line out.",
            1,
        )
    # Only the first calls are kept, and the rest are there so that each is counted rightly.
    examples: list[Any] = [
        *report["examples"],
        *[["", None]] * (len(report["calls"]) - len(report["examples"])),
    ]
    named = zip(report["calls"], examples, strict=True)
    calls = [SolutionCall(site, name, tree, hidden) for site, (name, tree) in named]
    for event in report["events"]:
        if "site" not in event:
            raise _failure(event)
        key.comparisons.append(_comparison(key, event, hidden))
        if event.get("is_of_call"):
            calls[event["calls"] - 1].compared = True
    key.calls += calls

    last = flow.statements(key.source)[-1].node
    ends_in_value = isinstance(last, ast.Expr) and not is_comparison(last.value)
    key.ends_in_score = ends_in_value and report.get("last") == key.points


def finish(key: CellKey) -> None:
    """Once every part has been learnt."""
    plots = [each for each in key.comparisons if isinstance(each.value, Plot)]
    if plots and not any(each.value for each in plots):
        raise AuthorError(_NOTHING_DRAWN, plots[0].line)
    _require_silence(key)


def records_in(key: CellKey) -> dict[str, list[str]]:
    """The fields of each dataclass that the solution gave."""
    values = (each.value for each in key.comparisons if not each.tolerance.exact_type)
    records = (part for value in values for part in _parts(value) if isinstance(part, Record))
    return {type(record).__name__: list(vars(record)) for record in records}


def share_points(key: CellKey) -> None:
    """Settle whether a comparison's points count each time that it runs, or once."""
    pointed = [comparison for comparison in key.comparisons if comparison.points is not None]
    each_time = sum(comparison.points or 0 for comparison in pointed)
    once = sum({comparison.site: comparison.points or 0 for comparison in pointed}.values())
    if not pointed or math.isclose(each_time, key.points):
        return
    key.points_by_line = math.isclose(once, key.points) or each_time > key.points
    total = once if key.points_by_line else each_time
    has_others = len(pointed) < len(key.comparisons) or "assert" in key.source
    if not math.isclose(total, key.points) and (total > key.points or not has_others):
        raise AuthorError(
            f"Its comparisons' points add up to {each_time:g}, but the cell is worth {key.points:g}. "
            "Make them agree.",
            pointed[0].line,
        )


def _comparison(key: CellKey, event: Message, hidden: bool) -> Comparison:
    node, options = compared_at(key.source).get(event["site"]), event["options"]
    line = node.lineno if node else event["line"]
    if "slip" in options:
        raise AuthorError(options["slip"], line)
    comparison = Comparison(event["site"], line, hidden=hidden)
    comparison.points, comparison.title = options.get("points"), options.get("title", "")

    value = None
    if "error" in event:
        error = outcome_in(event["error"])
        # Any other exception is more likely a slip than the point of the exercise.
        if not (error.where and _RAISE.search(error.where.text)):
            raise _failure(event)
        comparison.raises = error.raised
    else:
        value = _value(event, outline(node, key.students), line)
        comparison.tree = event["value"]

    if not comparison.raises and _is_nothing(value) and event["printed"].strip():
        comparison.tree, comparison.prints = wire.encode(Printed(event["printed"])), True
    elif not comparison.raises and _is_nothing(value) and event["drew"]:
        raise AuthorError("This draws and returns nothing. Write `same_as_solution(plotted(f, ...))`.", line)
    elif isinstance(value, Printed) and not value.strip() and _is_of_a_cell(node):
        raise AuthorError(_NOTHING_PRINTED, line)

    stated = {name: options[name] for name in ("rtol", "atol", "order", "exact_type") if name in options}
    comparison.tolerance = replace(_usual_tolerance(value), **stated)
    is_stated = "rtol" in stated or "atol" in stated
    comparison.is_rough = not is_stated and comparison.tolerance.rtol > Tolerance().rtol
    return comparison


def _usual_tolerance(value: Any) -> Tolerance:
    usual = [kind_of(part).usual_tolerance(part) for part in _parts(value)]
    rtol, atol = max(each.rtol for each in usual), max(each.atol for each in usual)
    return Tolerance(rtol, atol if len(usual) == 1 else min(atol, rtol))  # one large part is not all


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
        raise AuthorError(
            f"{f'`{code}`' if code else 'This'} gives an object of type {type(thing).__name__}, which cannot "
            f"be compared as a whole. {_how_to_compare(thing)}",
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
        return "Right answers take many forms, so compare values, as in `float(formula.subs(x, 2))`."
    if "iterator" in kind_of(thing).noun(thing):
        return "Compare its items, with `list(...)`."
    return "Compare what it holds or does: an attribute, a method's result, `str(...)` or `list(...)`."


def _require_silence(key: CellKey) -> None:
    """Where a function that only ever prints is silent, the answer must be silent too."""
    by_call = defaultdict(list)
    for position, each in enumerate(key.comparisons):
        by_call[outline(compared_at(key.source).get(each.site), key.students)].append(position)
    for positions in (found for call, found in by_call.items() if call):
        group = {position: key.comparisons[position] for position in positions}
        others = {position: each for position, each in group.items() if not (each.prints or each.raises)}
        ever_prints = any(each.prints for each in group.values())
        if ever_prints and all(each.tree is None for each in others.values()):
            for position, each in others.items():
                key.comparisons[position] = replace(each, tree=wire.encode(Printed("")), prints=True)


def _is_nothing(value: Any) -> bool:
    """None, or a list of several calls' None."""
    return value is None or (type(value) in (list, tuple) and bool(value) and all(map(_is_nothing, value)))


def _is_of_a_cell(node: ast.AST | None) -> bool:
    """Whether it is `printed("id")`."""
    return node is not None and bool(re.fullmatch(r"printed\('[^']*'\)", ast.unparse(node)))


def _failure(event: Message) -> AuthorError:
    error, line = outcome_in(event["error"]), event["line"]
    text = shorten(" ".join(error.text.split()), 300).rstrip(".")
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
