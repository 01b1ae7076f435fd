"""Running a judged cell against the solution, to learn what each comparison expects."""

from __future__ import annotations

import ast
import copy
import json
import math
import numbers
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...checks import wire
from ...checks.cells.attempt import Attempt
from ...checks.cells.failure import CellNotRun, Failure
from ...checks.cells.key import CellKey, Comparison, SolutionCall
from ...checks.cells.options import AuthorError
from ...checks.cells.rewrite import is_comparison
from ...checks.cells.wording import outline
from ...checks.compare import Tolerance
from ...checks.handles import is_handle, remote_of
from ...checks.proxy import Handle, Link, outcome_of
from ...checks.shared_data import is_larger_than
from ...checks.show import shorten
from ...checks.values.plots import Plot
from ...checks.values.text import Printed
from .refusals import AS_BEFORE

RAISE = re.compile(r"(^|[:;])\s*(raise|assert)\b")  # in a line of code, as in `if n < 0: raise ValueError`
_MOST_CALLS = 200  # that are kept, to find examples from
_ADVICE = (
    "Correct that. If the cell passes in Jupyter, it relies on sharing a process with the answer: "
    f"test a result instead, {AS_BEFORE}."
)
_ONLY_CALLED = (
    "It passes an object such as a Mock or a database connection, which the answer can only call. Make it in "
    "a read-only cell, or pass an object of a class that this cell defines."
)
_NOTHING_DRAWN = (
    "The solution draws no data on a new figure here, so there is nothing to compare. Make a figure for each "
    "`plotted`, in the answer or in this cell."
)
_NOTHING_PRINTED = (
    "The solution's cell prints nothing, and a value on its last line does not count. Ask for `print` or "
    "`display`, or compare a variable."
)
_LARGEST_CALL = 200_000  # characters


class Recording(Attempt):
    """An attempt whose student is the solution. It fills in `key`."""

    def __init__(self, key: CellKey, link: Link, notebook: dict[str, Any], graders: Path | None) -> None:
        super().__init__(key, key.program(), link, notebook, graders, any_mixing=True)
        self.returning_data: set[str] = set()  # the functions that gave data, and never anything else
        self._returning_other: set[str] = set()
        self._figures = _figures()

    def finish(self, shares_files: bool) -> None:
        """Raises AuthorError unless the solution passed."""
        key = self.key
        if self.link.stopped:
            raise AuthorError(f"The solution was stopped: {self.link.stopped}", self.line)
        for failure in self.failures:
            raise _author_error(failure)
        for name in self.student.forbidden_used:
            raise AuthorError(
                f"The solution itself uses `{name}`. Rewrite it, or take that out of --forbid.", 1
            )
        plots = [each for each in key.comparisons if isinstance(each.value, Plot)]
        if plots and not any(each.value for each in plots):
            raise AuthorError(_NOTHING_DRAWN, plots[0].line)
        self.returning_data -= self._returning_other
        self._require_silence()
        # Of the instructor's values that the test might have changed, it turned out to change these.
        key.pushed = [name for name in key.pushed if name in self._variables.sent or name in key.withheld]
        if shares_files or key.sets_surroundings:
            # A result depends on more than the arguments, so the call alone would be a false example.
            for call in key.calls:
                call.value = None
        key.mixed = sorted(self.student.mixed)
        last = self.program.steps[-1].node if self.program.steps else None
        if isinstance(last, ast.Expr) and not is_comparison(last.value):
            value = self.last_value
            key.ends_in_score = (
                isinstance(value, numbers.Real) and not isinstance(value, bool) and value == key.points
            )

    def _require_silence(self) -> None:
        """Where a function that only ever prints is silent, the answer must be silent too."""
        by_call = defaultdict(list)
        for each in self.key.comparisons:
            by_call[outline(self.program.sites.get(each.site), self.key.students)].append(each)
        for comparisons in (found for call, found in by_call.items() if call):
            others = [each for each in comparisons if not (each.prints or each.raises)]
            if any(each.prints for each in comparisons) and all(each.value is None for each in others):
                for each in others:
                    each.value, each.prints = Printed(""), True

    def _compared(
        self,
        site: str,
        got: Any,
        data: Any,
        error: Exception | None,
        output: Printed,
        options: dict[str, Any],
    ) -> None:
        node = self.program.sites.get(site)
        line = node.lineno if node else self.line
        comparison = Comparison(site, line, hidden=self.hidden, **checked_options(options, line))
        drew, self._figures = _figures() - self._figures, _figures()
        if error:
            outcome = outcome_of(error)
            # Any other exception is more likely a slip than the point of the exercise.
            if not (outcome and outcome.where and RAISE.search(outcome.where.text)):
                raise error
            comparison.raises = outcome.raised
        elif _is_nothing(data) and output.strip():
            comparison.value, comparison.prints = output, True
        elif _is_nothing(data) and drew:
            raise AuthorError(
                "This draws and returns nothing. Write `same_as_solution(plotted(f, ...))`.", line
            )
        elif self.key.shares_figures and isinstance(data, Plot) and not data.axes:
            raise AuthorError(_NOTHING_DRAWN, line)
        elif isinstance(data, Printed) and not data.strip() and _is_of_a_cell(node):
            raise AuthorError(_NOTHING_PRINTED, line)
        else:
            comparison.value = frozen(data, outline(node, self.key.students), line)
        self.key.comparisons.append(comparison)
        if self._settled < len(self.calls) == len(self.key.calls) and got is self.calls[-1].outcome.value:
            self.key.calls[-1].compared = True

    def have_changed(self, *names: str) -> bool:
        return False

    def _call(self, site: str, name: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        keep = len(self.key.calls) < _MOST_CALLS and not any(isinstance(value, Handle) for value in args)
        arguments = _small_copy([list(args), kwargs]) if keep else None
        call = SolutionCall(site, name, None, self.hidden)
        if len(self.key.calls) < _MOST_CALLS:
            self.key.calls.append(call)  # even without its value, so that the later ones are counted rightly
        result = super()._call(site, name, function, *args, **kwargs)
        returns_data = result is not None and not isinstance(result, Handle)
        (self.returning_data if returns_data else self._returning_other).add(name)
        if arguments and returns_data and (kept := _small_copy([result])):
            call.value = [*arguments, *kept]
        return result


def _is_nothing(value: Any) -> bool:
    """None, or a list of several calls' None."""
    return value is None or (type(value) in (list, tuple) and bool(value) and all(map(_is_nothing, value)))


def _is_of_a_cell(node: ast.AST | None) -> bool:
    """Whether it is `printed("id")`."""
    return node is not None and bool(re.fullmatch(r"printed\('[^']*'\)", ast.unparse(node)))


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


def checked_options(options: dict[str, Any], line: int) -> dict[str, Any]:
    known = ("rtol", "atol", "order", "exact_type", "points", "title")
    for name, value in options.items():
        if name not in known:
            raise AuthorError(f"`same_as_solution` has no option `{name}`. It has {', '.join(known)}.", line)
        is_amount = isinstance(value, numbers.Real) and 0 <= float(value) < math.inf
        if name in ("rtol", "atol", "points") and value is not None and not is_amount:
            raise AuthorError(f"`{name}` must be a number that is not negative, not {value!r}.", line)
    given = {name: value for name, value in options.items() if value is not None}
    usual = Tolerance()
    rtol, atol = float(given.get("rtol", usual.rtol)), float(given.get("atol", usual.atol))
    tolerance = Tolerance(rtol, atol, bool(given.get("order", True)), bool(given.get("exact_type")))
    points = float(given["points"]) if "points" in given else None
    return {"tolerance": tolerance, "points": points, "title": str(given.get("title", ""))}


def frozen(value: Any, code: str, line: int) -> Any:
    """A copy, since the test may go on to change the value."""

    def refuse(thing: Any) -> Any:
        kind = thing.__name__ if isinstance(thing, type) else type(thing).__name__
        raise AuthorError(
            f"{f'`{code}`' if code else 'This'} gives an object of type {kind}, which cannot be compared as "
            f"a whole. {_how_to_compare(thing)}",
            line,
        )

    try:
        return wire.decode(wire.encode(value, refuse))
    except wire.WireError as error:
        raise AuthorError(f"The solution's value cannot be compared: {error}", line) from None


def _how_to_compare(thing: Any) -> str:
    cls = type(thing)
    library = remote_of(cls).module if is_handle(cls) else cls.__module__
    if library.startswith(("matplotlib", "seaborn")):
        return 'Compare what is drawn: `plotted(f, ...)` for a call, or `plotted("id")` for an answer cell.'
    if library.startswith("sympy"):
        return "Right answers take many forms, so compare values, as in `float(formula.subs(x, 2))`."
    if isinstance(thing, Iterator):
        return "Compare its items, with `list(...)`."
    return "Compare what it holds or does: an attribute, a method's result, `str(...)` or `list(...)`."


def _small_copy(value: list[Any]) -> list[Any] | None:
    items = [*value[0], *value[1].values()] if len(value) == 2 else value
    if any(is_larger_than(item, _LARGEST_CALL) for item in items):
        return None
    with suppress(wire.WireError, TypeError):  # `dict.keys()` crosses, but cannot be copied
        if len(json.dumps(wire.encode(value))) <= _LARGEST_CALL:
            return copy.deepcopy(value)
    return None


def _figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()


def _author_error(failure: Failure) -> AuthorError:
    error = failure.error
    if isinstance(error, AuthorError):
        return error
    text = shorten(" ".join(str(error).split()), 300).rstrip(".")
    described = f"{type(error).__name__}: {text}" if text else type(error).__name__
    outcome = outcome_of(error) if error else None
    if outcome and outcome.text.startswith("'function' object has no attribute"):
        return AuthorError(_ONLY_CALLED, failure.line)
    if outcome:
        place = f", at `{outcome.where.text.strip()}`" if outcome.where else ""
        return AuthorError(
            f"The solution raised {outcome.error}{place}. Correct it, or the test.", failure.line
        )
    if isinstance(error, CellNotRun):
        return AuthorError(
            f"No answer cell above has the id `{error}`. Give one that id, with `### BEGIN "
            f"SOLUTION --id {error}`, "
            "and write the id here as plain text.",
            failure.line,
        )
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        said = f" ({text})" if text else ""
        return AuthorError(f"The solution fails this check{said}. {_ADVICE}", failure.line)
    if isinstance(error, wire.WireError | FileNotFoundError):
        return AuthorError(f"{text[:1].upper()}{text[1:]}.", failure.line)
    return AuthorError(f"This line raised {described}. {_ADVICE}", failure.line)
