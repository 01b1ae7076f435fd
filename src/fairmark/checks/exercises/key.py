"""An exercise reduced to data: inputs, right results and the results of each named mistake.

The judge and the self-check mark against the same kinds of key. A release stores public ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any

from ..examples.case import Case
from ..observe.outcome import Outcome
from ..values import wire
from ..values.tolerance import Tolerance

# 2: fields at their defaults are left out, and there are new ones. Version 1 loads as it is.
# 3: judged cells are stored as parts, and a question's value has its family.
# 4: a tolerance holds only what the author stated, and a comparison may have options.
FORMAT = 5
# Marks a field that is code or a secret, and so is never stored in a release.
_JUDGE_ONLY = {"stored": False}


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
class Group:
    title: str
    points: float
    cases: list[Case]
    spares: list[Case] = field(default_factory=list)  # like the cases but never scored, so safe to show
    # more of those, which the self-check is given
    public: list[Case] = field(default_factory=list, metadata=_JUDGE_ONLY)


def in_order_of_showing(examples: list[Case], draws: list[list[Case]]) -> list[Case]:
    """The author's examples, then the smallest draws. So the self-check and the judge show the same one."""
    drawn = [case for cases in draws for case in cases]
    return examples + sorted(drawn, key=lambda case: len(repr(case.args)))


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
    families: list[MistakeWithConstant] = field(default_factory=list, metadata=_JUDGE_ONLY)
    parameters: list[str] = field(default_factory=list)
    seed: int = field(default=0, metadata=_JUDGE_ONLY)
    reference: Callable[..., Any] | None = field(default=None, metadata=_JUDGE_ONLY)
    # the code of each of `mistakes`
    wrong: list[Callable[..., Any]] = field(default_factory=list, metadata=_JUDGE_ONLY)
    # an `Allowed`, made when the first wrong answer needs it
    allowed: Any = field(default=None, metadata=_JUDGE_ONLY)


@dataclass
class Part:
    """One scored step of a question."""

    kind: str  # value, choice, formula or property
    names: list[str]
    title: str
    points: float
    # value: a description; choice: the options; formula: where it is evaluated;
    # property: the source of each public check of its form
    form: Any = None
    expected: Any = None  # None in a public key, unless a formula
    tolerance: Tolerance = field(default_factory=Tolerance)
    mistaken: list[tuple[Mistake, Any]] = field(default_factory=list)
    family: str = ""  # of a value: see values/families.py
    check: Callable[..., None] | None = field(default=None, metadata=_JUDGE_ONLY)
    # it earns marks only beside a part that shows work
    guessable: bool = field(default=False, metadata=_JUDGE_ONLY)


@dataclass
class QuestionKey:
    name: str
    parts: list[Part]
    seed: int = field(default=0, metadata=_JUDGE_ONLY)


@dataclass
class PublicKey:
    """What a release knows of an exercise."""

    key: FunctionKey | QuestionKey
    hidden: list[str]  # the titles of the hidden checks
    uses: list[str]


_KINDS = (Tolerance, Outcome, Mistake, Case, Group, FunctionKey, Part, QuestionKey, PublicKey)


def store(keys: list[PublicKey]) -> dict[str, Any]:
    return {"format": FORMAT, "exercises": [wire.encode(key, _record) for key in keys]}


def _record(item: Any) -> list[Any]:
    """One of our dataclasses, as its class's name and its fields."""
    if not isinstance(item, _KINDS):
        raise wire.WireError(f"a {type(item).__name__} is not data")
    trees = {}
    for declared in fields(item):
        value = getattr(item, declared.name)
        if declared.metadata.get("stored", True) and not _is_default(value, declared):
            trees[declared.name] = wire.encode(value, _record)
    return [type(item).__name__, trees]


def _is_default(value: Any, declared: Field[Any]) -> bool:
    default = declared.default if declared.default_factory is MISSING else declared.default_factory()
    return type(value) is type(default) and value == default


def load(stored: dict[str, Any]) -> list[PublicKey]:
    if stored["format"] > FORMAT:
        raise ImportError("The self-check's files come from different releases. Download all of them again.")
    kinds = {kind.__name__: kind for kind in _KINDS}

    def rebuild(record: Any) -> Any:
        class_name, trees = record
        values = {name: wire.decode(tree, rebuild) for name, tree in trees.items()}
        if stored["format"] == 1 and class_name == "Case":
            values["foreseen"] = True
        if class_name == "Part" and values["kind"] == "value":
            values.setdefault("family", _family_described_as(values["form"]))
        return kinds[class_name](**values)

    return [wire.decode(key, rebuild) for key in stored["exercises"]]


# Formats 1 and 2 have only the description of a question's value. These are the words that they used.
_FAMILIES_BY_OPENING = {
    ("True or False",): "truth",
    ("a single number",): "number",
    ("an array", "a sparse"): "array",
    ("a list", "a tuple", "a deque", "a range", "a Series", "an Index"): "sequence",
    ("a dict",): "mapping",
    ("a set",): "set",
    ("a table",): "table",
}


def _family_described_as(description: str) -> str:
    for openings, family in _FAMILIES_BY_OPENING.items():
        if description.replace("an empty", "a").startswith(openings):
            return family
    return description
