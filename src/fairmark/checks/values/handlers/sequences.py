"""Lists, tuples, deques and ranges. Any of them, or an array or a column, can take another's place."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any

from ..closeness import LARGEST_EXACT, close
from ..compare import difference, fingerprint, items_of, numeric, unmatched
from ..fault import Fault, Problem, Way
from ..forms import Form, OtherReading, forms_of_spare
from ..kind import NOT_DATA, SEQUENCE, TRUTH, Kind, kind_of, kind_of_class
from ..show import listed, show, sized
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder

LONG = 1000  # items in a run that is slow to go through one by one
_MOST_RESULTS = 4  # in a tuple. A longer one is a list in all but name


class List(Kind):
    types: tuple[str, ...] = ("builtins:list",)
    tags: tuple[str, ...] = ("list",)
    way = Way.ITEM

    def encode(self, value: Any, out: Encoder) -> Any:
        return [self.tags[0], out.each(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return source.each(body[0])

    def items(self, value: Any) -> Sequence[Any]:
        return value

    def numbers(self, value: Any) -> Any:
        import numpy as np

        items = self.items(value)
        array = _plain_array(items)
        if array is not None:
            return array
        arrays: list[Any] = []
        for item in items:
            array = numeric(item)
            arrays.append(array)
            if array is None or array.shape != arrays[0].shape:
                return None
        return np.array(arrays)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        given = items_of(got)
        if given is None:
            return Fault(Problem.TYPE, got, expected)
        wanted = self.items(expected)
        if not isinstance(kind_of(got), List):
            # An array is judged as an array, so that a column can stand for a vector.
            array = _plain_array(wanted)
            if array is not None and array.size and not _rounded(array) and numeric(got) is not None:
                return difference(got, array, tolerance)
        return items_difference(given, wanted, tolerance, self.way)

    def family(self, value: Any) -> str:
        return SEQUENCE

    def describe(self, value: Any) -> str:
        return sized(self.tags[0], len(value))

    def show(self, value: Any) -> str:
        return f"[{listed(value)}]"

    def update(self, value: Any, changed: Any) -> bool:
        value[:] = changed
        return True


class Tuple(List):
    types: tuple[str, ...] = ("builtins:tuple",)
    tags: tuple[str, ...] = ("tuple",)
    way = Way.PART

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return tuple(source.each(body[0]))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        # A tuple is several answers, each of which may take its own form.
        given = items_of(got)
        if given is None:
            return Fault(Problem.TYPE, got, expected)
        fault = items_difference(given, expected, tolerance, self.way)
        is_one_array = not isinstance(kind_of(got), List) and numeric(got) is not None
        if fault and is_one_array and len(expected) > 1 and not _are_alike_in_shape(expected):
            return Fault(Problem.ONE_FOR_SEVERAL, got, expected)
        return fault

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        if isinstance(got, tuple) and not isinstance(expected, tuple) and len(got) <= _MOST_RESULTS:
            yield from one_of(got, expected)

    def show(self, value: Any) -> str:
        comma = "," if len(value) == 1 else ""
        return f"({listed(value)}{comma})"

    def fingerprint(self, value: Any) -> Any:
        return [fingerprint(item) for item in value[:64]]

    def update(self, value: Any, changed: Any) -> bool:
        for item, new in zip(value, changed, strict=False):
            if kind_of(item) is kind_of(new):
                kind_of(item).update(item, new)
        return False


class Deque(List):
    types = ("collections:deque",)
    tags = ("deque",)
    imports = ("collections:deque",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["deque", out.each(value), value.maxlen]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return deque(source.each(body[0]), body[1])

    def items(self, value: Any) -> Sequence[Any]:
        return list(value)

    def show(self, value: Any) -> str:
        return f"deque([{listed(value)}])"

    def update(self, value: Any, changed: Any) -> bool:
        value.clear()
        value.extend(changed)
        return True


class Range(List):
    types = ("builtins:range",)
    tags = ("range",)

    def encode(self, value: Any, out: Encoder) -> Any:
        out.spend(16 * len(value[: 2**40]))
        return ["range", *out.each([value.start, value.stop, value.step])]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        value = range(*source.each(body))
        source.spend(16 * len(value))  # comparing it goes through every item
        return value

    def show(self, value: Any) -> str:
        return repr(value)

    def update(self, value: Any, changed: Any) -> bool:
        return False


def items_difference(
    given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance, way: Way = Way.ITEM
) -> Fault | None:
    """How two runs of items differ."""
    if len(given) != len(wanted):
        return Fault(Problem.COUNT, len(given), len(wanted), noun="item")
    # With order=False, several tables stay where they are, and it is their rows that may move.
    if tolerance.any_order and not _holds_tables(wanted):
        return members_difference(given, wanted, tolerance)
    fault = _first_wrong_item(given, wanted, tolerance, way)
    if fault and _looks_shuffled(given, wanted) and not any(unmatched(given, wanted, tolerance)):
        return Fault(Problem.ITEM_ORDER, cause=fault)
    return fault


def one_of(parts: Sequence[Any], expected: Any) -> Iterator[OtherReading]:
    """For an answer that is one record, such as a town and its count, where only one part was wanted."""
    kind = kind_of(expected)
    if kind is NOT_DATA or expected is None or kind.family(expected) == TRUTH:  # it would be there by chance
        return
    spare = len(parts) - 1
    forms = forms_of_spare(Form.SPARE_VALUES, spare, 1) if spare else [Form.LAYOUT]
    for part in parts:
        yield OtherReading(forms, part, expected)


def as_sets(got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
    """For a list of distinct items beside a set or a dict's keys, which have no order to be wrong."""
    is_set = isinstance(got, Set)
    if is_set == isinstance(expected, Set):
        return
    if is_set and tolerance.order:
        return
    theirs = got if is_set else items_of(got)
    ours = items_of(expected) if is_set else expected
    if theirs is None or ours is None or len(theirs) != len(ours):
        return
    try:
        given, wanted = set(theirs), set(ours)
    except TypeError:  # an item cannot be in a set
        return
    if len(wanted) == len(ours):
        yield OtherReading([Form.LAYOUT], given, wanted)


def _are_alike_in_shape(parts: Sequence[Any]) -> bool:
    """If not, the rows of one array were never meant for them."""
    return numeric(list(parts)) is not None


def _holds_tables(items: Sequence[Any]) -> bool:
    return any(kind_of(item).has_rows for item in items)


def _first_wrong_item(
    given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance, way: Way
) -> Fault | None:
    for position in suspects(given, wanted, tolerance):
        got, expected = given[position], wanted[position]
        # By itself [2.5] may stand for 2.5, but a list of such lists has another shape.
        if way is Way.ITEM and type(got) in (list, tuple) and type(expected) is float:
            return Fault(Problem.TYPE, got, expected).inside(way, position + 1)
        if fault := difference(got, expected, tolerance):
            return fault.inside(way, position + 1)
    return None


def _looks_shuffled(given: Sequence[Any], wanted: Sequence[Any]) -> bool:
    """A quick first test. Pairing off items at every level of a deep nest would take exponential time."""
    if len(wanted) > LONG:
        return False
    theirs = list(map(show, given))
    ours = list(map(show, wanted))
    return theirs != ours and sorted(theirs) == sorted(ours)


def members_difference(given: Any, wanted: Any, tolerance: Tolerance) -> Fault | None:
    """How two collections differ, whatever their order."""
    extra, missing = unmatched(given, wanted, tolerance)
    if missing:
        ordered = replace(tolerance, order=True)
        has_one = any(not difference(item, missing[0], ordered) for item in given)
        return Fault(Problem.TOO_FEW_OF_ITEM if has_one else Problem.MISSING_ITEM, expected=missing[0])
    if extra:
        return Fault(Problem.EXTRA_ITEM, extra[0])
    return None


def suspects(given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance) -> Sequence[int]:
    """The positions worth a closer look, found quickly in a long run of text or numbers."""
    everything = range(len(wanted))
    if tolerance.exact_type and list(map(type, given)) != list(map(type, wanted)):
        return everything
    types = {*map(type, given), *map(type, wanted)}
    if types <= {str, int, bool, type(None)}:
        return [position for position in everything if given[position] != wanted[position]]
    is_long = len(wanted) > LONG and not tolerance.exact_type
    if not (types <= {int, float, bool} or is_long):
        return everything
    ours, theirs = _plain_array(wanted), _plain_array(given)
    if ours is None or theirs is None or ours.shape != theirs.shape or _rounded(ours):
        return everything
    whole = int in set(map(type, wanted))
    wrong: Any = ~close(theirs, ours, tolerance, whole, alike=False)
    return wrong.reshape(len(ours), -1).any(1).nonzero()[0].tolist()


def _rounded(array: Any) -> bool:
    """Whether making this array may have rounded a large whole number."""
    return bool(array.dtype.kind == "f" and (abs(array) >= LARGEST_EXACT).any())


def _plain_array(items: Sequence[Any]) -> Any:
    """An array, if the items are a regular nest of lists, tuples, arrays and ordinary numbers."""
    import numpy as np

    level = items
    while len(level):
        types = set(map(type, level))
        nested = types & {list, tuple}
        if not all(kind_of_class(cls).plain_numbers for cls in types - nested):
            return None
        if not nested:
            break
        level = list(chain.from_iterable(item for item in level if type(item) in nested))
    try:
        array = np.asarray(items)
    except (ValueError, TypeError, OverflowError):
        return None
    return array if array.dtype.kind in "biufc" else None
