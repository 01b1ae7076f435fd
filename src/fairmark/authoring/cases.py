"""Turning an author's functions into cases: seeded inputs, each with the reference's result."""

from __future__ import annotations

import copy
import inspect
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairmark.checks.examples.case import Case
from fairmark.checks.values import wire

Function = Callable[..., Any]


class Call:
    """A case that passes arguments by keyword.

    Parameters
    ----------
    *args, **kwargs
        What the student's function is called with.

    Example
    -------
    >>> @softmax.cases(points=1)
    ... def heated(rng):
    ...     return Call(rng.normal(size=4), temperature=2.0)
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs


@dataclass
class CaseSource:
    """One of the author's functions that makes cases."""

    make: Function
    label: str  # what its inputs are seeded by
    draws: int
    points: float = 0
    raises: type[Exception] | None = None

    def draw(self, rng: np.random.Generator, reference: Function, draws: int = 0) -> list[Case]:
        made = self.make(rng)
        if inspect.isgenerator(made):
            drawn = [as_case(each) for each in made]
        else:
            drawn = [as_case(made), *(as_case(self.make(rng)) for _ in range((draws or self.draws) - 1))]
        cases = list({identity(case): case for case in drawn}.values())
        if not cases:
            raise ValueError(f"{self.label} makes no case")
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for case in cases:
                self._expect(case, reference)
        return cases

    def _expect(self, case: Case, reference: Function) -> None:
        if self.raises is None:
            case.expected = run(reference, case)
            return
        try:
            run(reference, case)
        except self.raises:
            case.raises = self.raises.__name__
        else:
            raise ValueError(f"the reference does not raise {self.raises.__name__} on a case that should")


def label_for(make: Function, earlier: list[CaseSource]) -> str:
    """A function's name. Lambdas all have the same one, so each after the first is numbered."""
    name = getattr(make, "__name__", "<lambda>")
    others = sum(source.label.startswith("<lambda>") for source in earlier) if name == "<lambda>" else 0
    return f"{name} {others + 1}" if others else name


def seeded(seed: int, *labels: object) -> np.random.Generator:
    """A stream of its own for each use, so that adding a check changes no other check's inputs."""
    return np.random.default_rng([seed, *(zlib.crc32(str(label).encode()) for label in labels)])


def title_of(function: Function, number: int) -> str:
    """What students see a check called: its docstring, its name, or for a lambda its number."""
    name = getattr(function, "__name__", "<lambda>")
    if name == "<lambda>":
        return f"Check {number}"
    return " ".join((inspect.getdoc(function) or name.replace("_", " ")).split())


def as_case(made: Any) -> Case:
    if isinstance(made, Call):
        return Case(*as_sent((made.args, made.kwargs)))
    return Case(as_sent(made if isinstance(made, tuple) else (made,)), {})


def as_sent(value: Any) -> Any:
    """The value as the other process would receive it, so that both sides work on the same thing."""
    return wire.decode(wire.encode(value))


def identity(case: Case) -> str:
    return repr(wire.encode([case.args, case.kwargs]))


def run(function: Function, case: Case) -> Any:
    return as_sent(function(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs)))
