"""What an `Exercise` and a `Question` share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Self, TypeVar

from fairmark.authoring.cases import Function
from fairmark.checks.exercises.key import FunctionKey, Mistake, QuestionKey

F = TypeVar("F", bound=Function)
Key = TypeVar("Key", FunctionKey, QuestionKey)


class Graded(Generic[Key]):
    """Something in graders/ that an answer is marked against, and that a later one may build on."""

    def __init__(self, name: str, uses: Sequence[Graded]) -> None:
        for used in uses:
            if not isinstance(used, Graded):
                raise TypeError(f"uses= takes each earlier Exercise or Question itself, not {used!r}")
        self.name = name
        self._uses = list(uses)
        self._keys: dict[int, Key] = {}
        self._variants: list[Any] = [self]

    @property
    def points(self) -> float:
        raise NotImplementedError

    def _key(self, seed: int) -> Key:
        raise NotImplementedError

    def _cached_key(self, seed: int) -> Key:
        if seed not in self._keys:
            self._keys[seed] = self._key(seed)
        return self._keys[seed]

    def _variant(self, number: int) -> Self:
        return self._variants[number % len(self._variants)]

    def _earlier(self) -> Iterator[Graded]:
        """All that it builds on, each after whatever that builds on in turn."""
        for used in self._uses:
            yield from used._earlier()
            yield used


G = TypeVar("G", bound=Graded)


def for_each_variant(*, of: int) -> Callable[[Callable[[int], G]], G]:
    """Make a `Question` or an `Exercise` for each variant. A student is marked by that of their own.

    Parameters
    ----------
    of
        How many there are, as in the notebook's `variant(STUDENT, of=...)`.

    Examples
    --------
    >>> @for_each_variant(of=12)
    ... def pixels(number):
    ...     question = Question("pixels")
    ...     question.value("pixels", (20 + number) ** 2, points=1)
    ...     return question
    """

    def make_all(make: Callable[[int], G]) -> G:
        made = [make(number) for number in range(of)]
        if not all(isinstance(each, Graded) for each in made) or not made:
            raise TypeError(f"{make.__name__} must return a Question or an Exercise for each variant")
        if len({(each.name, each.points) for each in made}) > 1:
            raise ValueError(f"each variant of {made[0].name} must have the same name and points")
        for each in made:
            each._variants = made
        return made[0]

    return make_all


def named_mistake(id: str, message: str, known: list[Mistake]) -> Mistake:
    message = message or next((mistake.message for mistake in known if mistake.id == id), "")
    if not message:
        raise ValueError(f"the mistake {id!r} needs a message the first time that it is named")
    return Mistake(id, message)
