"""Lists, dicts, sets, arrays and tables that both processes hold, and keep alike.

Data usually crosses as a copy, so a test could not see that the rows of `[[0] * n] * n` are one list. Here
each container crosses once and is then known by a number, and each message carries those that have changed.
The judge and the student's process use this in the same way.
"""

from __future__ import annotations

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

from . import wire
from .arguments import reflect, sketch
from .requests import Message, Tree
from .values import kind_of
from .values.arrays import Array
from .values.tables import Series, Table

_CONTAINERS = (list, dict, set, deque, bytearray, defaultdict, OrderedDict, Counter)
LARGEST = 10_000  # items. A larger container crosses as a copy
_MOST_WATCHED = 64  # the values that crossed last, with all that they hold


class Numbered:
    """Takes a container's place in a value that is being sent."""

    def __init__(self, number: int, value: Any) -> None:
        self.number, self.value = number, value
        self.as_last_sent = ""


class SharedData:
    """The two sides number their containers with opposite signs."""

    def __init__(self, sign: int, encode: Callable[[Any], Tree], decode: Callable[[Tree], Any]) -> None:
        self._sign, self._encode, self._decode = sign, encode, decode
        self._by_id: dict[int, Numbered] = {}
        self._by_number: dict[int, Numbered] = {}
        self._watched: dict[int, Numbered] = {}
        self._arriving: dict[int, Tree] | None = None
        self._before: dict[int, Any] = {}  # each container as it was until the other side changed it

    def numbered(self, value: Any) -> Any:
        """The value to send in its place. Send `changes` with it."""
        return self._replaced(value, self._watch)

    def contents(self, value: Any, note: Callable[[Numbered], object] = id) -> Any:
        """A container with those directly inside it numbered."""
        if type(value) not in _CONTAINERS or isinstance(value, set | bytearray):
            return value
        result = copy.copy(value)
        if isinstance(value, dict):
            for key, item in value.items():
                result[key] = self._replaced(item, note)
        else:
            result.clear()
            result.extend(self._replaced(item, note) for item in value)
        return result

    def changes(self) -> Message:
        """The part of a message that holds each watched container that is new, or has changed here."""
        waiting, seen, changed = list(self._watched.values()), set(), []
        while waiting:
            if (each := waiting.pop()).number not in seen:
                seen.add(each.number)
                contents = self.contents(each.value, waiting.append)
                if (now := repr(sketch(contents))) != each.as_last_sent:
                    changed.append([each.number, self._encode(contents)])
                    each.as_last_sent = now
        self._watched = dict(list(self._watched.items())[-_MOST_WATCHED:])
        return {"shared": changed} if changed else {}

    def take(self, changes: Any) -> None:
        """Repeat the other side's `changes`, which are not trusted."""
        try:
            self._arriving = dict(changes or ())
            for number in list(self._arriving):
                self.find(number)
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise wire.WireError("it is malformed, or holds itself") from error
        finally:
            self._arriving = None

    def find(self, number: int) -> Any:
        if self._arriving is None:
            self._watch(self._by_number[number])
        elif number in self._arriving:
            tree = self._arriving.pop(number)
            if each := self._by_number.get(number):
                if number not in self._before:
                    self._before[number] = copy.copy(each.value)
                reflect([each.value], [[0, tree]], self._decode)
            else:
                each = self._add(number, self._decode(tree))
                wire.require(_is_shared(each.value))
            each.as_last_sent = repr(sketch(self.contents(each.value)))
        return self._by_number[number].value

    def undo(self) -> None:
        """Take back the other side's changes."""
        for number, before in reversed(self._before.items()):
            kind_of(before).update(self._by_number[number].value, before)

    def _replaced(self, value: Any, note: Callable[[Numbered], object]) -> Any:
        if type(value) is tuple:
            return tuple(self._replaced(item, note) for item in value)
        if not (id(value) in self._by_id or _is_shared(value)):
            return value
        each = self._by_id.get(id(value)) or self._add(self._sign * (len(self._by_number) + 1), value)
        note(each)
        return each

    def _add(self, number: int, value: Any) -> Numbered:
        self._by_id[id(value)] = self._by_number[number] = each = Numbered(number, value)
        return each

    def _watch(self, each: Numbered) -> None:
        self._watched[each.number] = self._watched.pop(each.number, each)


def size_of(value: Any) -> int | None:
    """None unless it is a kind of container that can be shared."""
    if type(value) in _CONTAINERS:
        return len(value)
    return value.size if isinstance(kind_of(value), Array | Table | Series) else None


def is_larger_than(value: Any, items: int) -> bool:
    return (size_of(value) or 0) > items


def _is_shared(value: Any) -> bool:
    return (size := size_of(value)) is not None and size <= LARGEST
