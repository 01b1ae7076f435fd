"""An exercise reduced to data: inputs, right results and the results of each named mistake.

The judge and the self-check mark against the same kinds of key. A release stores public ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from . import wire
from .compare import Tolerance
from .proxy import Outcome

FORMAT = 1


@dataclass
class Mistake:
    id: str
    message: str


@dataclass
class MistakeWithConstant:
    """A mistake that takes a `constant` between two bounds. It is code, so never in a public key."""

    mistake: Mistake
    function: Callable[..., Any]
    low: float
    high: float


@dataclass
class Case:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    expected: Any = None
    raises: str = ""  # the class of exception that is expected instead
    # By position in the key's mistakes, for those that go wrong on this case.
    mistaken: dict[int, Outcome] = field(default_factory=dict)


@dataclass
class Group:
    title: str
    points: float
    cases: list[Case]
    spares: list[Case] = field(default_factory=list)  # like the cases but never scored, so safe to show


@dataclass
class FunctionKey:
    name: str
    groups: list[Group]
    examples: list[Case]
    mistakes: list[Mistake]
    tolerance: Tolerance
    costs: dict[str, float]  # by side condition, the share of the marks lost by breaking it
    forbid: list[str]
    growth: list[Case]  # a small and a large input, if loops are forbidden
    families: list[MistakeWithConstant] = field(default_factory=list)


@dataclass
class Part:
    """One scored step of a question."""

    kind: str  # value, choice, formula or property
    names: list[str]
    title: str
    points: float
    form: Any = None  # value: a description; choice: the options; formula: where it is evaluated
    expected: Any = None  # None in a public key, unless a formula
    tolerance: Tolerance = field(default_factory=Tolerance)
    mistaken: list[tuple[Mistake, Any]] = field(default_factory=list)
    check: Callable[..., None] | None = None  # never in a public key


@dataclass
class QuestionKey:
    name: str
    parts: list[Part]


@dataclass
class PublicKey:
    """What a release knows of an exercise."""

    key: FunctionKey | QuestionKey
    hidden: list[str]  # the titles of the hidden checks
    uses: list[str]


_KINDS = (Tolerance, Outcome, Mistake, Case, Group, FunctionKey, Part, QuestionKey, PublicKey)


def store(keys: list[PublicKey]) -> dict[str, Any]:
    def record(item: Any) -> Any:
        if not isinstance(item, _KINDS):
            raise wire.WireError(f"a {type(item).__name__} is not data")
        values = {f.name: wire.encode(getattr(item, f.name), record) for f in fields(item)}
        return [type(item).__name__, values]

    return {"format": FORMAT, "exercises": [wire.encode(key, record) for key in keys]}


def load(stored: dict[str, Any]) -> list[PublicKey]:
    kinds = {kind.__name__: kind for kind in _KINDS}

    def rebuild(record: Any) -> Any:
        return kinds[record[0]](**{name: wire.decode(tree, rebuild) for name, tree in record[1].items()})

    return [wire.decode(key, rebuild) for key in stored["exercises"]]
