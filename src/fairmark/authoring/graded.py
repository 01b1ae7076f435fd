"""What an `Exercise` and a `Question` share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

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

    def _key(self, seed: int) -> Key:
        raise NotImplementedError

    def _cached_key(self, seed: int) -> Key:
        if seed not in self._keys:
            self._keys[seed] = self._key(seed)
        return self._keys[seed]

    def _earlier(self) -> Iterator[Graded]:
        """All that it builds on, each after whatever that builds on in turn."""
        for used in self._uses:
            yield from used._earlier()
            yield used


def named_mistake(id: str, message: str, known: list[Mistake]) -> Mistake:
    message = message or next((mistake.message for mistake in known if mistake.id == id), "")
    if not message:
        raise ValueError(f"the mistake {id!r} needs a message the first time that it is named")
    return Mistake(id, message)
