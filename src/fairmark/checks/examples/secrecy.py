"""Whether an input that the search has made may be shown, or would give away a scored one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .allowed import Allowed
from .case import Case

TYPEABLE = 60  # plain values; an input made from a scored one is not shown if it has more
_LARGEST_GUARDED = 20 * TYPEABLE  # plain values in a scored input that could be shown by accident
_TELLTALE = 6  # a part with more plain values than this gives a scored input away by itself


class _Guarded(NamedTuple):
    """Identities, as `Allowed.identity` gives them."""

    inputs: set[Any]
    parts: set[Any]


class Secrecy:
    """Guards the `secret` cases and their larger parts, except for what a `public` case shows anyway."""

    def __init__(self, allowed: Allowed, secret: Sequence[Case], public: Sequence[Case]) -> None:
        self._allowed = allowed
        self._secret = secret
        self._public = public

    def may_show(self, case: Case) -> bool:
        if self._allowed.survey(case).count > TYPEABLE:
            return False
        identity = self._allowed.identity(case)
        if identity in self._guarded.inputs:
            return False
        return self._guarded.parts.isdisjoint(_large_parts(identity))

    @cached_property
    def _guarded(self) -> _Guarded:
        """The scored inputs that are small enough to be shown by accident, and their larger parts."""
        public = self._identities(self._public, TYPEABLE)
        secret = self._identities(self._secret, _LARGEST_GUARDED) - public
        return _Guarded(secret, _all_large_parts(secret) - _all_large_parts(public))

    def _identities(self, cases: Sequence[Case], most_values: int) -> set[Any]:
        allowed = self._allowed
        return {allowed.identity(case) for case in cases if allowed.survey(case).count <= most_values}


def _all_large_parts(identities: Iterable[Any]) -> set[Any]:
    return {part for identity in identities for part in _large_parts(identity)}


def _large_parts(identity: Any) -> Iterator[Any]:
    """Of an input's identity: each argument, record or text in it that would give it away."""
    if not isinstance(identity, tuple | frozenset):
        return
    for part in identity:
        if _leaves(part) > _TELLTALE:
            yield part
            yield from _large_parts(part)


def _leaves(identity: Any) -> int:
    if isinstance(identity, tuple | frozenset):
        return sum(map(_leaves, identity))
    if isinstance(identity, str):
        return max(1, len(identity) // 2)
    return 1
