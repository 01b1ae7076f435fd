"""Authoring: an exercise whose answer is one or more variables."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairmark.authoring.exercise import Exercise, F, Function, named_mistake, seeded, title_of
from fairmark.checks.compare import Tolerance, chosen, numeric
from fairmark.checks.key import Mistake, Part, PublicKey, QuestionKey
from fairmark.checks.proxy import Wrong
from fairmark.checks.show import describe

_POINTS_PER_FORMULA = 8


def as_array(value: Any, name: str) -> np.ndarray:
    """For property checks: the student's value as an array of finite floats, or else `Wrong`."""
    array = numeric(value)
    if array is None or array.dtype.kind == "c" or not np.isfinite(array).all():
        raise Wrong(f"`{name}` should hold finite numbers and nothing else.")
    return array.astype(float)


class Question:
    """Values, choices, formulas and properties, each scored by itself."""

    def __init__(self, name: str, *, uses: Sequence[Exercise] = ()) -> None:
        self.name = name
        self._uses = list(uses)
        self._parts: list[Part] = []
        self._mistakes: list[tuple[Mistake, dict[str, Any]]] = []
        self._alternatives: list[Function] = []

    def value(
        self, variable: str, expected: Any, *, points: float, rtol: float = 1e-6, atol: float = 1e-9
    ) -> None:
        """The variable must equal `expected`."""
        self._add("value", variable, points, describe(expected), expected, Tolerance(rtol, atol))

    def choice(
        self, variable: str, right: str | Collection[str], *, options: Sequence[str], points: float
    ) -> None:
        """The variable must name the right option, or exactly the right ones."""
        if not chosen(right) <= chosen(list(options)):
            raise ValueError(f"the right choice for {variable} is not among its options")
        self._add("choice", variable, points, list(options), right, Tolerance())

    def formula(
        self,
        variable: str,
        expected: Function,
        *,
        at: Callable[[np.random.Generator], dict[str, float]],
        points: float,
        rtol: float = 1e-6,
        atol: float = 1e-9,
    ) -> None:
        """The variable is a SymPy expression, equal to `expected` at the symbols' values that `at` draws."""
        self._add("formula", variable, points, at, expected, Tolerance(rtol, atol))

    def holds(self, *, points: float) -> Callable[[F], F]:
        """The decorated function gets the variables that its parameters name, and raises `Wrong` or not."""

        def register(check: F) -> F:
            names = list(inspect.signature(check).parameters)
            self._parts.append(Part("property", names, title_of(check), points, check=check))
            return check

        return register

    def mistake(self, id: str, message: str = "", /, **answers: Any) -> None:
        """Name these wrong answers: a value, an option or a formula's function for each variable."""
        variables = {part.names[0] for part in self._parts if part.kind != "property"}
        if not answers or not set(answers) <= variables:
            raise ValueError(f"the mistake {id!r} must give a wrong answer for some of {sorted(variables)}")
        self._mistakes.append((named_mistake(id, message, [known for known, _ in self._mistakes]), answers))

    def alternative(self, solution: F) -> F:
        """A function that returns other right answers by variable, which the audit requires to pass."""
        self._alternatives.append(solution)
        return solution

    @property
    def points(self) -> float:
        return sum(part.points for part in self._parts)

    def _add(
        self, kind: str, variable: str, points: float, form: Any, expected: Any, tolerance: Tolerance
    ) -> None:
        self._parts.append(Part(kind, [variable], f"`{variable}`", points, form, expected, tolerance))

    def _key(self, seed: int, stream: str = "scored") -> QuestionKey:
        parts = []
        for part in self._parts:
            name = part.names[0]
            mistaken = [(mistake, answers[name]) for mistake, answers in self._mistakes if name in answers]
            if part.kind == "formula":
                rng = seeded(seed, self.name, name, stream)
                at = [part.form(rng) for _ in range(_POINTS_PER_FORMULA)]
                mistaken = [(mistake, _values(wrong, at)) for mistake, wrong in mistaken]
                part = replace(part, form=at, expected=_values(part.expected, at))
            parts.append(replace(part, mistaken=mistaken))
        return QuestionKey(self.name, parts)

    def _public_key(self, seed: int) -> PublicKey:
        parts = [
            part if part.kind == "formula" else replace(part, expected=None, mistaken=[], check=None)
            for part in self._key(seed, "public").parts
        ]
        titles = {"formula": "{} at other values of its symbols", "property": "{}"}
        hidden = [titles.get(part.kind, "Whether {} is right").format(part.title) for part in parts]
        return PublicKey(QuestionKey(self.name, parts), hidden, [used.name for used in self._uses])


def _values(formula: Function, at: list[dict[str, float]]) -> np.ndarray:
    symbols = inspect.signature(formula).parameters
    return np.array([formula(**{symbol: point[symbol] for symbol in symbols}) for point in at]) + 0.0
