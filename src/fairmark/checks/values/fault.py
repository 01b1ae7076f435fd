"""How a value differs from the expected one, as data. `wording.py` has the words for each kind of problem."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple


class Problem(Enum):
    """What is wrong. A comment gives the facts that such a fault has besides `got` and `expected`."""

    # Any value.
    TYPE = auto()  # or its shape
    EXACT_TYPE = auto()
    VALUE = auto()
    COUNT = auto()  # noun, and plural if that is irregular
    NOT_AN_OPTION = auto()  # `expected` has the options
    CALL = auto()  # there is no value to compare, as the call raised or was stopped. Or it should have raised

    # Arrays.
    DTYPE = auto()
    ARRAY_FIELDS = auto()
    NUMBERS = auto()  # at, wrong, total
    SORTED_NUMBERS = auto()  # at, wrong, total
    SPARSE_ENTRY = auto()  # at

    # Formulas.
    FORMULA = auto()
    SYMBOLS = auto()  # `got` has those that the solution lacks

    # Lists and sets.
    ITEM_ORDER = auto()  # cause
    ONE_FOR_SEVERAL = auto()
    MISSING_ITEM = auto()
    TOO_FEW_OF_ITEM = auto()
    EXTRA_ITEM = auto()

    # Dicts and records.
    TOO_FEW_KEYS = auto()
    TOO_MANY_KEYS = auto()
    MISSING_KEY = auto()
    EXTRA_KEY = auto()
    KEY_TYPES = auto()  # cause
    FIELDS = auto()
    NOT_A_DATACLASS = auto()

    # Dates and random generators.
    EXTRA_ZONE = auto()
    MISSING_ZONE = auto()
    OTHER_DRAWS = auto()

    # Tables. A `column` is a `Step`.
    SERIES_NAME = auto()
    COLUMNS = auto()  # `got` has the names that are extra, and `expected` those that are missing
    COLUMN_AS_INDEX = auto()
    INDEX_AS_COLUMN = auto()
    COLUMN_DTYPE = auto()  # column
    NO_INDEX = auto()
    INDEX_NAMES = auto()
    ROW_ORDER = auto()
    ROWS = auto()  # columns
    CELL_BY_LABEL = auto()  # column, row
    CELL_BY_NUMBER = auto()  # column, row

    # Text.
    TEXT = auto()
    LINE = auto()  # line
    MISSING_LINE = auto()  # line, last
    EXTRA_LINE = auto()  # line
    NOTHING_PRINTED = auto()

    # Plots. `things` is a plural, such as "bars".
    NOTHING_DRAWN = auto()
    IN_SUBPLOT = auto()  # number, cause
    NONE_DRAWN = auto()  # things
    LINE_EQUATION = auto()
    LINE_LENGTH = auto()
    LINE_POINT = auto()
    POINTS = auto()  # noun
    POINT = auto()  # noun
    DIRECTION = auto()  # things
    CATEGORY_ORDER = auto()  # things
    PLACES = auto()  # things
    BAR = auto()  # number
    BOX = auto()  # number, part
    IMAGE_SHAPE = auto()
    IMAGE = auto()
    IMAGE_NAMES = auto()
    SUBPLOT_ORDER = auto()
    SLICES = auto()
    POLAR = auto()
    NOT_POLAR = auto()
    SCALE = auto()  # axis
    NO_AXIS_LABEL = auto()  # axis
    NO_CATEGORY_NAMES = auto()  # things
    NO_TITLE = auto()
    NO_LEGEND = auto()
    NAMES_SWAPPED = auto()
    AXES_SWAPPED = auto()


class Way(Enum):
    """A way from a value to something in it."""

    ITEM = auto()  # of a list, counted from 1
    PART = auto()  # of a tuple, counted from 1
    ENTRY = auto()  # of a dict
    KEYS = auto()
    FIELD = auto()
    COLUMN = auto()
    INDEX = auto()
    VALUES = auto()  # of a series


class Step(NamedTuple):
    way: Way
    which: Any = None


class Fault:
    """`got` and `expected` are the two things that differ, and `place` leads to them from the whole value."""

    def __init__(self, problem: Problem, got: Any = None, expected: Any = None, **facts: Any) -> None:
        self.problem = problem
        self.got = got
        self.expected = expected
        self.facts = facts
        self.place: list[Step] = []

    def inside(self, way: Way, which: Any = None) -> Fault:
        """The same fault, as seen from the value that holds the faulty one."""
        outer = Fault(self.problem, self.got, self.expected, **self.facts)
        outer.place = [Step(way, which), *self.place]
        return outer

    def __repr__(self) -> str:
        return f"<Fault {self.problem.name} at {self.place}>"


def first(faults: Iterable[Fault | None]) -> Fault | None:
    """The first that is a fault. The others are not worked out."""
    return next(filter(None, faults), None)
