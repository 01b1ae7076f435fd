"""Running a part against the solution. Its report says what the students' reports need not."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ..observe.figures import open_figures
from ..observe.sequences import recording_lives
from ..observe.versions import versions_in
from ..remote.requests import Message
from ..source import flow
from ..values import wire
from ..values.compare import difference
from ..values.kind import NOT_DATA, is_larger_than, kind_of
from ..values.tolerance import Tolerance
from .run import Run

OPTIONS = ("rtol", "atol", "order", "exact_type", "options", "points", "title")
_MOST_EXAMPLES = 200  # calls that are kept, to find small failing inputs from
_LARGEST_EXAMPLE = 200_000  # characters
_MOST_SEARCHED = 50  # comparisons whose value is looked for among the test's variables
_LOOSE = Tolerance(rtol=1e-2, atol=1e-2)  # for that search


class LearningRun(Run):
    """The report gains:

    examples  for each call, its function's name and [args, kwargs, result], or None if that is not data
    lives     what the test did with objects of the answer's classes, as in observe/sequences.py
    versions  those of the libraries that the notebook has imported
    chance    the shared generators that were used
    """

    def execute(self) -> None:
        self.report["examples"] = []
        self._figures = open_figures()
        self.chance.look()
        try:
            with recording_lives(self.names, self.part.answers) as lives:
                self.report["lives"] = lives
                super().execute()
        finally:
            self.chance.look()
            self.report["versions"] = versions_in(self.names)
            self.report["chance"] = sorted(self.chance.used)

    def more_about(self, value: Any, options: dict[str, Any]) -> Message:
        earlier = self._figures
        self._figures = open_figures()
        return {
            "options": _plain_options(options),
            "drew": any(figure not in earlier for figure in self._figures),
            "is_in_sight": self._is_in_sight(value),
        }

    def call(self, site: str, name: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        examples = self.report["examples"]
        if len(examples) >= _MOST_EXAMPLES:
            return super().call(site, name, function, *args, **kwargs)
        example: list[Any] = [name, None]
        examples.append(example)
        arguments = _small_trees([list(args), kwargs], [*args, *kwargs.values()])
        result = super().call(site, name, function, *args, **kwargs)
        if arguments and result is not None:
            results = _small_trees([result], [result])
            if results:
                example[1] = ["list", [*arguments, *results]]  # a list, as it is on the wire
        return result

    def _is_in_sight(self, value: Any) -> bool:
        """Whether another of the test's variables holds the right value, where an answer could find it."""
        if len(self.report["events"]) >= _MOST_SEARCHED or kind_of(value) is NOT_DATA:
            return False
        own = flow.names_bound(self.part.source).union(self.part.borrowed)
        theirs = flow.made_from(flow.statements(self.part.source), self.part.answers)
        for name in self.names.keys() & (own - theirs):
            other = self.names[name]
            if kind_of(other) is not NOT_DATA:
                with suppress(Exception):  # such as for a list that holds objects
                    if not difference(other, value, _LOOSE):
                        return True
        return False


def _plain_options(options: dict[str, Any]) -> dict[str, Any]:
    """As JSON. A slip of the author's is under "slip"."""
    plain: dict[str, Any] = {}
    for name, value in options.items():
        if name not in OPTIONS:
            return {"slip": f"`same_as_solution` has no option `{name}`. It has {', '.join(OPTIONS)}."}
        if value is None:
            continue
        if name in ("order", "exact_type"):
            plain[name] = bool(value)
        elif name == "options":
            if not isinstance(value, Collection) or len(value) < 2:
                return {"slip": f'`options` must be a list, or letters such as "abcd", not {value!r}.'}
            plain[name] = [str(option) for option in value]
        elif name == "title":
            plain[name] = str(value)
        elif isinstance(value, numbers.Real) and 0 <= float(value) < math.inf:
            plain[name] = float(value)
        else:
            return {"slip": f"`{name}` must be a number that is not negative, not {value!r}."}
    return plain


def _small_trees(values: list[Any], parts: list[Any]) -> list[Any] | None:
    """The values on the wire, or None if they are too large or not data. `parts` are measured first."""
    if any(is_larger_than(part, _LARGEST_EXAMPLE) for part in parts):
        return None
    with suppress(wire.WireError):
        trees = [wire.encode(value) for value in values]
        if len(json.dumps(trees)) <= _LARGEST_EXAMPLE:
            return trees
    return None
