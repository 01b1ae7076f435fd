"""Values as JSON trees: all that crosses between the judge and a student's process.

The handlers in `values` say how each kind of data travels. Any other object stays where it is, and is named
by a reference. Decoding runs no code and trusts nothing about its input.
"""

from __future__ import annotations

import base64
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .kind import kind_of, kind_with_tag

MAX_DEPTH = 64
MAX_ITEMS = 5_000_000
MAX_BYTES = 256 * 2**20

# These are JSON as they are. A list of them is checked in one pass, and counts as bytes rather than items.
_LEAVES = {type(None), bool, int, float, str}
_LEAF_BYTES = 16
_MOST_COLLISIONS = 20_000_000
_MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
FindObject = Callable[[Any], Any] | None
Classes = Mapping[str, Any] | None


class WireError(Exception):
    """A value cannot cross: it is too large, too deep, malformed, or not data. The text says what to do."""


class _Budget:
    """The items and bytes that one value may still take, and how deep in it the work has got."""

    def __init__(self) -> None:
        self._items = MAX_ITEMS
        self._size = MAX_BYTES
        self._depth = 0

    def spend(self, size: int = 0, items: int = 0) -> None:
        """Count bytes and items against the limits."""
        self._items -= items
        self._size -= size
        if self._items < 0 or self._size < 0:
            raise WireError(
                f"it is larger than {MAX_ITEMS:,} items or {MAX_BYTES >> 20} MiB. "
                "Check a part of it, or a summary"
            )

    def check(self, size: int) -> None:
        """Refuse now if this many bytes will not fit, without counting them."""
        self.spend(size)
        self._size += size

    def _descend(self) -> None:
        self.spend(items=1)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise WireError(f"it is nested more than {MAX_DEPTH} deep, or holds itself")


class Encoder(_Budget):
    """Encodes one value, within the limits.

    `name_object` gives the JSON that stands for an object that is not data. `keep` picks out objects to be
    named even though they are data. With `convert`, objects that stand for data are sent as that data.
    Without `states`, random generators are written without their state. `live` says that the reader is a
    running process, to which `name_object` can name a function.
    """

    def __init__(
        self,
        name_object: Callable[[Any], Any] | None = None,
        *,
        keep: Callable[[Any], bool] | None = None,
        convert: bool = False,
        states: bool = True,
        live: bool = False,
    ) -> None:
        super().__init__()
        self.name_object = name_object
        self.states = states
        self.live = live
        self._keep = keep
        self._convert = convert

    def one(self, value: Any) -> Any:
        self._descend()
        if self._convert:
            value = kind_of(value).normalise(value)
        if self._keep and self._keep(value):
            tree = self.reference(value)
        else:
            tree = kind_of(value).encode(value, self)
        self._depth -= 1
        return tree

    def each(self, values: Collection[Any]) -> list[Any]:
        self.spend(_LEAF_BYTES * len(values))
        items = list(values)
        types = set(map(type, items))
        are_leaves = types <= _LEAVES
        if are_leaves and int in types:  # a longer one is written as text
            are_leaves = not any(type(item) is int and item.bit_length() > 63 for item in items)
        if not are_leaves:
            return [self.one(item) for item in items]
        if str in types:
            texts = [item for item in items if type(item) is str]
            bytes_per_character = 1 if all(map(str.isascii, texts)) else 4
            self.spend(sum(map(len, texts)) * bytes_per_character)
        return items

    def raw(self, data: bytes) -> str:
        return base64.b64encode(data).decode()

    def reference(self, value: Any) -> Any:
        if self.name_object is None:
            raise WireError(not_data(value))
        return ["object", self.name_object(value)]


class Decoder(_Budget):
    """Decodes one tree, within the limits. A record is rebuilt as its namesake in `classes`, if that fits."""

    def __init__(self, find_object: FindObject = None, classes: Classes = None, live: bool = True) -> None:
        super().__init__()
        self.live = live  # whether a library may be imported in order to rebuild its value
        self._find_object = find_object
        self.classes = classes or {}
        self.seen: set[Any] = set()  # what a handler has checked once already

    def one(self, node: Any) -> Any:
        if type(node) in _LEAVES:
            self.spend(len(node) if type(node) is str else 0)
            return node
        self._descend()
        tag, *body = node
        if tag == "object" and self._find_object:
            value = self._find_object(body[0])
        else:
            value = kind_with_tag(tag).decode(tag, body, self)
        self._depth -= 1
        return value

    def each(self, nodes: Any) -> list[Any]:
        require(type(nodes) is list)
        self.spend(_LEAF_BYTES * len(nodes))
        if set(map(type, nodes)) <= _LEAVES:
            return list(nodes)
        return [self.one(node) for node in nodes]

    def keys(self, nodes: Any) -> list[Any]:
        """Like `each`, for a set or a dict: keys chosen to share a hash would take quadratic time."""
        keys = self.each(nodes)
        if len(keys) ** 2 > _MOST_COLLISIONS:
            shared = Counter(map(hash, keys)).values()
            if sum(count * count for count in shared) > _MOST_COLLISIONS:
                raise WireError("too many of its keys have the same hash")
        return keys

    def raw(self, text: str) -> bytes:
        self.spend(len(text) * 3 // 4)
        return base64.b64decode(text, validate=True)


def require(condition: object) -> None:
    """For decoders: refuse the tree unless this holds."""
    if not condition:
        raise WireError("it is malformed")


def not_data(value: Any) -> str:
    """Why an object cannot be sent or compared, and what its author can do instead."""
    name = type(value).__name__
    if name in ("generator", "map", "filter", "zip", "enumerate") or name.endswith("iterator"):
        advice = "Put `list(...)` round it"
    elif name in ("Figure", "Axes", "Line2D", "AxesImage", "PathCollection", "BarContainer"):
        advice = "Use `plotted(...)` to compare what is drawn"
    elif name.endswith("GroupBy") or name in ("Rolling", "Styler"):
        advice = "Use a table that is computed from it, such as its `.mean()`"
    elif name in ("function", "method"):
        advice = "Call it, and use its result"
    else:
        advice = "Use the numbers, text or tables in its attributes, or those that its methods return"
    return f"{kind_of(value).describe(value)} cannot be copied or compared as data. {advice}"


def encode(value: Any, name_object: Callable[[Any], Any] | None = None, **options: Any) -> Any:
    """The value as a JSON tree, or else `WireError`. The options are those of `Encoder`."""
    return Encoder(name_object, **options).one(value)


def decode(tree: Any, find_object: FindObject = None, classes: Classes = None, live: bool = True) -> Any:
    """The value that a tree holds, or else `WireError`."""
    if type(tree) in _LEAVES:
        return tree
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Decoder(find_object, classes, live).one(tree)
    except ImportError as error:
        raise WireError(f"it needs {error.name}, which is not installed here. Install it") from error
    except _MALFORMED as error:
        raise WireError("it is malformed") from error
