"""The words for each kind of fault. No other code makes a sentence of one, and none reads such a sentence.

Each problem has a detail, which quotes the values, and an outline, which must give away no hidden input or
right value. Either is a template or, where the words depend on the values, a function of the fault. A
template may use `got`, `expected` and the fault's facts. `{got:show}` passes one through `_STYLES["show"]`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import zip_longest
from string import Formatter
from typing import Any, NamedTuple

from .compare import OtherForm
from .fault import Fault, Problem, Step, Way
from .forms import OF_ORDER, Form
from .handlers.arrays import object_array
from .handlers.columns import are_missing
from .handlers.dates import Timelike
from .kind import kind_of
from .plots.straight_lines import equation
from .show import LONGEST, counted, describe, listed, shorten, show, with_article

RESULT = "The result"
NO_RETURN = "Is a `return` missing?"

Phrase = str | Callable[[Fault], str]


def sentence(fault: Fault, what: str = RESULT) -> str:
    """All that is known of the fault. `what` names the whole value."""
    return f"{_clause(fault, what)}."


def secret_sentence(fault: Fault, what: str = RESULT) -> str:
    """For a comparison on a hidden input. It quotes neither value, nor the way to the part that differs."""
    subject = f"Something in {_lower_first(what)}" if fault.place else what
    return f"{subject} {_outline(fault)}."


def form_phrase(forms: Collection[Form]) -> str:
    """It completes "3 students have", and gives away no value."""
    *first, last = (phrase for form, phrase in _FORMS.items() if form in forms)
    return f"{', '.join(first)} and {last}" if first else last


def form_sentences(other: OtherForm, what: str = RESULT, *, secret: bool = False) -> list[str]:
    """What differs in an answer whose values are right."""
    lines = [f"{what} has the right values in another form: {form_phrase(other.faults)}."]
    for form, fault in other.faults.items():
        if not secret and form not in OF_ORDER:
            lines.append(f"To match the solution: {_lower_first(sentence(fault, what))}")
    return list(dict.fromkeys(lines))


def has_outline(fault: Fault) -> bool:
    """Whether `secret_sentence` says more than that the value is not right."""
    return bool(fault.place) or _outline(fault) != _NOT_RIGHT


def states(fault: Fault, expected: Any) -> bool:
    """Whether `sentence` ends by giving this whole value as the right one."""
    if fault.place:
        return False
    if fault.problem is Problem.TYPE:
        return expected is None
    if fault.problem is Problem.TEXT:
        return not (_is_long(fault) or _differs_in_spaces(fault))
    return fault.problem is Problem.VALUE and show(fault.expected) == show(expected)


def _clause(fault: Fault, what: str) -> str:
    subject = what
    for step in fault.place:
        subject = _PLACES[step.way](step.which, subject)
    clause = f"{subject} {_detail(fault)}"
    if fault.problem is Problem.ITEM_ORDER:  # the first item that is out of place makes it plain
        return f"{clause}. {_clause(fault.facts['cause'], subject)}"
    return clause


def _detail(fault: Fault) -> str:
    return _filled(_WORDS[fault.problem].detail, fault)


def _outline(fault: Fault) -> str:
    return _filled(_WORDS[fault.problem].outline, fault)


def _filled(phrase: Phrase, fault: Fault) -> str:
    if callable(phrase):
        return phrase(fault)
    return _Styled().format(phrase, got=fault.got, expected=fault.expected, **fault.facts)


class _Styled(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _STYLES:
            return _STYLES[format_spec](value)
        return format(value, format_spec)


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


# How one value is written.


def _type_name(value: Any) -> str:
    cls = type(value)
    if cls.__module__ == "numpy":
        return f"a NumPy {cls.__name__}"
    return with_article(cls.__name__)


def _column(step: Step) -> str:
    if step.way is Way.COLUMN:
        return f"column {show(step.which)}"
    return "the index" if step.way is Way.INDEX else "its values"


def _cell(value: Any, other: Any = None) -> str:
    """A value in a table. Text is called that where the `other` value is none, as "1" looks much like 1."""
    if are_missing(object_array([value]))[0]:
        return "a missing value"
    kind = kind_of(value)
    if isinstance(kind, Timelike):
        measured, _ = kind.measure(value)
        if measured == "duration":
            return f"the duration {value}"
        if measured != "time":
            return f"the date {value}"
    if isinstance(value, str) and not isinstance(other, str | None):
        return f"the text {show(value)}"
    return show(value)


_STYLES: dict[str, Callable[[Any], str]] = {
    "show": show,
    "describe": describe,
    "listed": listed,
    "type": _type_name,
    "line": lambda text: repr(shorten(text)),
    "column": _column,
    "point": lambda row: show(tuple(row.tolist())),
    "points": lambda count: counted(count, "point"),
    "equation": equation,
    "span": lambda bar: f"{show(bar[1])} to {show(bar[1:].sum())}",
    "direction": lambda is_horizontal: "horizontal" if is_horizontal else "upright",
    "detail": _detail,
    "outline": _outline,
}

_PLACES: dict[Way, Callable[[Any, str], str]] = {
    Way.ITEM: lambda number, whole: f"Item {number} of {_lower_first(whole)}",
    Way.PART: lambda number, whole: f"Part {number} of {_lower_first(whole)}",
    Way.ENTRY: lambda key, whole: f"{whole}'s entry {show(key)}",
    Way.KEYS: lambda _, whole: f"{whole}'s list of keys",
    Way.FIELD: lambda name, whole: f"{whole}'s `{name}`",
}


# The phrases that depend on the values.


def _type_outline(fault: Fault) -> str:
    given = kind_of(fault.got).noun(fault.got)
    wanted = kind_of(fault.expected).noun(fault.expected)
    if given == wanted:
        return "has the wrong shape"
    return f"is {given}, but should be {wanted}"


def _plural(fault: Fault) -> str:
    return fault.facts.get("plural", f"{fault.facts['noun']}s")


def _count(fault: Fault) -> str:
    noun = fault.facts["noun"] if fault.got == 1 else _plural(fault)
    return f"has {fault.got:,} {noun}, but should have {fault.expected:,}"


def _count_outline(fault: Fault) -> str:
    amount = "few" if fault.got < fault.expected else "many"
    return f"has too {amount} {_plural(fault)}"


def _one_for_several(fault: Fault) -> str:
    count = len(fault.expected)
    whole = "the pair" if count == 2 else f"all {count}"
    return f"is one array, but should be {count} results: return {whole}, with commas between them"


def _the_columns(names: list[Any]) -> str:
    noun = "columns" if len(names) > 1 else "column"
    return f"the {noun} {listed(names)}"


def _columns(fault: Fault) -> str:
    clauses = []
    if fault.expected:
        clauses.append(f"lacks {_the_columns(fault.expected)}")
    if fault.got:
        clauses.append(f"should not have {_the_columns(fault.got)}")
    return ", and ".join(clauses)


def _columns_outline(fault: Fault) -> str:
    if fault.expected:
        return f"lacks {_the_columns(fault.expected)}"
    return "has a column too many"


def _cell_by_label(fault: Fault) -> str:
    return _cell_at(fault, show(fault.facts["row"]))


def _cell_by_number(fault: Fault) -> str:
    return _cell_at(fault, f"{fault.facts['row']} (counting from 0)")


def _cell_at(fault: Fault, row: str) -> str:
    given = _cell(fault.got, fault.expected)
    wanted = _cell(fault.expected, fault.got)
    return f"{_outline(fault)}: at row {row} it holds {given}, and should hold {wanted}"


def _rows(fault: Fault) -> str:
    columns = fault.facts["columns"]
    cells = [f"{_cell(value)} in {_column(step)}" for value, step in zip(fault.got, columns, strict=True)]
    given = listed(cells, str)
    wanted = listed(fault.expected, _cell)
    return f"{_outline(fault)}. Once sorted, one holds {given}, and should hold {wanted}"


def _is_long(fault: Fault) -> bool:
    return max(len(fault.got), len(fault.expected)) > LONGEST // 2


def _differs_in_spaces(fault: Fault) -> bool:
    return fault.got.split() == fault.expected.split()


def _text(fault: Fault) -> str:
    got, expected = fault.got, fault.expected
    if _is_long(fault):
        is_same = [one == other for one, other in zip_longest(got, expected)]
        position = is_same.index(False)
        near = slice(max(position - 20, 0), position + 40)
        return f"has {got[near]!r} near character {position + 1}, but should have {expected[near]!r}"
    contrast = f"is {str(got)!r}, but should be {str(expected)!r}"
    if _differs_in_spaces(fault):
        return f"{contrast} (look at the spaces)"
    return contrast


def _text_outline(fault: Fault) -> str:
    if _differs_in_spaces(fault):
        return "has the wrong spaces"
    if fault.got.casefold() == fault.expected.casefold():
        return "has the wrong letter case"
    return _NOT_RIGHT


def _line(fault: Fault) -> str:
    return f"{_outline(fault)}, which {_text(fault)}"


# The table.

_NOT_RIGHT = "is not right"
_WRONG_VALUES = "has the right shape, but not the right values"
_WRONG_LINE = "has a line that does not go through the right points"
_AT = "at {at} it holds {got:show}, and should hold {expected:show}"
_KEYS = "has the keys {got:show}, but should have {expected:show}"


class _Words(NamedTuple):
    detail: Phrase
    outline: Phrase = _NOT_RIGHT


def _open(phrase: str) -> _Words:
    """For a detail that gives nothing away."""
    return _Words(phrase, phrase)


_WORDS = {
    Problem.TYPE: _Words("is {got:describe}, but should be {expected:describe}", _type_outline),
    Problem.EXACT_TYPE: _Words("is {got:type}, but should be {expected:type}", "should be {expected:type}"),
    Problem.VALUE: _Words("is {got:show}, but should be {expected:show}"),
    Problem.COUNT: _Words(_count, _count_outline),
    Problem.NOT_AN_OPTION: _Words(
        "is {got:show}, but the options are {expected:listed}", "is not among the options {expected:listed}"
    ),
    Problem.CALL: _Words(_NOT_RIGHT),
    # Arrays.
    Problem.DTYPE: _Words(
        "has the dtype {got}, but should have {expected}", "should have the dtype {expected}"
    ),
    Problem.ARRAY_FIELDS: _Words("has the fields {got:show}, but should have {expected:show}"),
    Problem.NUMBERS: _Words(
        "has the right shape, but {wrong} of its {total} values differ: " + _AT, _WRONG_VALUES
    ),
    Problem.SORTED_NUMBERS: _Words(
        "has the right shape, but {wrong} of its {total} values differ once it is sorted: " + _AT,
        _WRONG_VALUES,
    ),
    Problem.SPARSE_ENTRY: _Words("has the right shape, but " + _AT),
    # Formulas.
    Problem.FORMULA: _Words(
        "is `{got:show}`, which is not equal to `{expected:show}`", "is not equal to the right expression"
    ),
    Problem.SYMBOLS: _Words(
        "holds {got:listed}, and should be written in {expected:listed} alone",
        "holds a symbol that it should not",
    ),
    # Lists and sets.
    Problem.ITEM_ORDER: _open("has the right items in the wrong order"),
    Problem.ONE_FOR_SEVERAL: _Words(_one_for_several, _one_for_several),
    Problem.MISSING_ITEM: _Words("lacks {expected:show}", "lacks an item"),
    Problem.TOO_FEW_OF_ITEM: _Words("has too few of {expected:show}", "lacks an item"),
    Problem.EXTRA_ITEM: _Words("holds {got:show}, but should not", "has an item too many"),
    # Dicts and records.
    Problem.TOO_FEW_KEYS: _Words(_KEYS, "lacks a key"),
    Problem.TOO_MANY_KEYS: _Words(_KEYS, "has a key too many"),
    Problem.MISSING_KEY: _Words("lacks the key {expected:show}", "lacks a key"),
    Problem.EXTRA_KEY: _Words("has the key {got:show}, but should not", "has a key too many"),
    Problem.KEY_TYPES: _Words("{cause:detail}. Its keys must have the right types"),
    Problem.FIELDS: _Words(
        "has the fields {got:listed}, but should have the fields {expected:listed}",
        "should have the fields {expected:listed}",
    ),
    Problem.NOT_A_DATACLASS: _open("should be a dataclass with the fields {expected:listed}"),
    # Dates and random generators.
    Problem.EXTRA_ZONE: _open("has a time zone, but should not"),
    Problem.MISSING_ZONE: _open("should have a time zone"),
    Problem.OTHER_DRAWS: _Words("would draw other numbers than it should"),
    # Tables.
    Problem.SERIES_NAME: _Words(
        "is named {got:show}, but should be named {expected:show}", "should be named {expected:show}"
    ),
    Problem.COLUMNS: _Words(_columns, _columns_outline),
    Problem.COLUMN_AS_INDEX: _open("has {expected:listed} as its index, but should have it as a column"),
    Problem.INDEX_AS_COLUMN: _open("has {expected:listed} as a column, but should have it as its index"),
    Problem.COLUMN_DTYPE: _Words(
        "has the dtype {got} in {column:column}, but should have {expected}",
        "should have the dtype {expected} in {column:column}",
    ),
    Problem.NO_INDEX: _open("has no index, but should have one"),
    Problem.INDEX_NAMES: _Words(
        "is indexed by {got:listed}, but should be indexed by {expected:listed}",
        "should be indexed by {expected:listed}",
    ),
    Problem.ROW_ORDER: _open("has the right rows, but in the wrong order"),
    Problem.ROWS: _Words(_rows, "does not have the right rows, in any order"),
    Problem.CELL_BY_LABEL: _Words(_cell_by_label, "differs in {column:column}"),
    Problem.CELL_BY_NUMBER: _Words(_cell_by_number, "differs in {column:column}"),
    # Text.
    Problem.TEXT: _Words(_text, _text_outline),
    Problem.LINE: _Words(_line, "differs on line {line}"),
    Problem.MISSING_LINE: _Words(
        "ends after line {last}, but line {line} should be {expected:line}", "has too few lines"
    ),
    Problem.EXTRA_LINE: _Words("should end before line {line}, which is {got:line}", "has too many lines"),
    Problem.NOTHING_PRINTED: _Words(
        "is empty: nothing was printed, but the first line should be {expected:line}",
        "is empty: nothing was printed",
    ),
    # Plots.
    Problem.NOTHING_DRAWN: _open("is empty: nothing was drawn"),
    Problem.IN_SUBPLOT: _Words("in subplot {number} {cause:detail}", "{cause:outline} in subplot {number}"),
    Problem.NONE_DRAWN: _open("has no {things}, but should have some"),
    Problem.LINE_EQUATION: _Words(
        "has a line along {got:equation}, which should be along {expected:equation}", _WRONG_LINE
    ),
    Problem.LINE_LENGTH: _Words(
        "has a line through {got:points}, which should go through {expected:,}", _WRONG_LINE
    ),
    Problem.LINE_POINT: _Words(
        "has a line through {got:point}, which should go through {expected:point}", _WRONG_LINE
    ),
    Problem.POINTS: _open("has {noun}s in the wrong places"),
    Problem.POINT: _Words(
        "has a {noun} at {got:point} where it should have one at {expected:point}",
        "has {noun}s in the wrong places",
    ),
    Problem.DIRECTION: _open("should have {expected:direction} {things}"),
    Problem.CATEGORY_ORDER: _open("has the right {things}, but in the wrong order"),
    Problem.PLACES: _Words(
        "has {things} in the wrong places: they stand at {got:show}, and should stand at {expected:show}",
        "has {things} in the wrong places",
    ),
    Problem.BAR: _Words(
        "has bar {number} going from {got:span}, but it should go from {expected:span}",
        "has bars of the wrong heights, or in the wrong order",
    ),
    Problem.BOX: _Words(
        "has the {part} of box {number} at {got:show}, but it should be at {expected:show}",
        "has boxes of the wrong values, or in the wrong order",
    ),
    Problem.IMAGE_SHAPE: _Words(
        "has an image of shape {got}, which should be {expected}", "has an image of the wrong shape"
    ),
    Problem.IMAGE: _open("has an image with the wrong values"),
    Problem.IMAGE_NAMES: _open("has an image whose rows or columns have one another's names"),
    Problem.SUBPLOT_ORDER: _open("has the right subplots, but in the wrong order"),
    Problem.SLICES: _open("has slices of the wrong sizes"),
    Problem.POLAR: _open("should not be on polar axes"),
    Problem.NOT_POLAR: _open("should be on polar axes"),
    Problem.SCALE: _open("should have a {expected} scale on its {axis} axis"),
    Problem.NO_AXIS_LABEL: _open("has no label on its {axis} axis"),
    Problem.NO_CATEGORY_NAMES: _open("has no names on its {things}"),
    Problem.AXES_SWAPPED: _Words(
        "has the label {got:show} on the wrong axis", "has a label on the wrong axis"
    ),
    Problem.NO_TITLE: _open("has no title"),
    Problem.NO_LEGEND: _open("has no legend"),
    Problem.NAMES_SWAPPED: _Words(
        "gives the name {got:show} to what should be named {expected:show}", "has names on the wrong data"
    ),
}

_FORMS = {
    Form.ROW_ORDER: "the same rows in another order",
    Form.TIED_ROWS: "tied rows in another order",
    Form.ORDER: "the same things in another order",
    Form.LAYOUT: "the same values laid out in another way",
    Form.NAMES: "other names for the columns or entries",
    Form.LABELS: "other labels for the rows (or none)",
    Form.AS_TEXT: "a value written as text (or the reverse)",
    Form.PUNCTUATION: "other spacing or punctuation",
    Form.IN_WORDS: "the right option among other words",
    Form.ROUNDED: "numbers with fewer digits",
    Form.UNROUNDED: "numbers with more digits",
    Form.PERCENT: "percentages for shares (or the reverse)",
    Form.NEAR: "numbers that may differ only by rounding error",
    Form.ONLY_IF_POSITIVE: "a formula that is equal only where its symbols are positive",
    Form.LINE_ENDS: "a line drawn through other points of the same path",
    Form.DIRECTION: "a plot turned on its side",
    Form.SCALE: "another scale on an axis",
    Form.UNLABELLED: "a missing label, title or legend",
    Form.SPARE_COLUMNS: "spare columns",
    Form.SPARE_TOTALS: "a spare row of totals",
    Form.SPARE_VALUES: "the right value among others",
    Form.SPARE_LINES: "spare printed lines",
    Form.SPARE_DRAWING: "something more drawn",
    Form.MOSTLY_SPARE: "more that is spare than was asked for",
}
