"""Making the other data keep to what is true of the given data, as a right answer may rely on that.

    sales = pd.read_csv("sales.csv")
    sales["price"] = sales.price * 1.2
    sales["paid"] = sales.sold * sales.price

A given line that prepares `sales`, and that would leave it as it is if it ran again, states such a truth.
Here only the last line does. Such lines are run on the other data too.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from ..source import flow
from .given import RerunPlan
from .results import fingerprint_of
from .running import out_of_sight


class LikeGiven:
    """`as_given` makes a new copy of one of the plan's inputs, and `names` has the notebook's others."""

    def __init__(self, plan: RerunPlan, names: dict[str, Any], as_given: Callable[[str], Any]) -> None:
        self._plan = plan
        self._names = names
        self._as_given = as_given

    def made(self, name: str, value: Any) -> Any:
        if name not in self._plan.inputs:
            return value
        if name not in self._plan.truths:  # they are learnt from the solution's run
            preparing = self._plan.giving[name][1:]
            self._plan.truths[name] = [line for line in preparing if self._is_a_truth(name, line)]
        for line in self._plan.truths[name]:
            before = value
            value = self._after(line, name, before)
            if not _are_equal(value, before) and _are_equal(value, self._as_given(name)):
                raise ValueError(f"the given line `{line}` makes this `{name}` the given one again")
        return value

    def _is_a_truth(self, name: str, line: str) -> bool:
        given = self._as_given(name)
        after = self._after(line, name, given)
        return after is not given and _are_equal(after, given)

    def _after(self, line: str, name: str, value: Any) -> Any:
        """A copy with the line run on it. The value itself, if the line cannot be."""
        others = flow.names_read(line).intersection(self._plan.inputs) - {name}
        scope = self._names | {other: self._as_given(other) for other in others}
        try:
            scope[name] = copy.deepcopy(value)
            with out_of_sight():
                exec(line, scope)
            return scope[name]
        except Exception:
            return value


def _are_equal(one: Any, other: Any) -> bool:
    if type(one) is type(other) and hasattr(one, "equals"):  # a large table has no sure fingerprint
        return bool(one.equals(other))
    fingerprint = fingerprint_of(one)
    return bool(fingerprint) and fingerprint == fingerprint_of(other)
