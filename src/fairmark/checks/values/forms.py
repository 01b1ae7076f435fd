"""The ways in which an answer can hold every right value, and still differ in what may have been asked."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple


class Form(Enum):
    """A marker's decisions are stored under these names. `wording.py` has the words for each."""

    ROW_ORDER = "row-order"
    TIED_ROWS = "tied-rows"
    ORDER = "order"

    SPARE_COLUMNS = "spare-columns"
    SPARE_TOTALS = "spare-totals"
    SPARE_VALUES = "spare-values"
    SPARE_LINES = "spare-lines"
    SPARE_DRAWING = "spare-drawing"
    MOSTLY_SPARE = "mostly-spare"

    NAMES = "names"
    LABELS = "labels"
    LAYOUT = "layout"

    AS_TEXT = "as-text"
    PUNCTUATION = "punctuation"
    IN_WORDS = "in-words"

    ROUNDED = "rounded"
    UNROUNDED = "unrounded"
    PERCENT = "percent"
    NEAR = "near"
    ONLY_IF_POSITIVE = "only-if-positive"

    LINE_ENDS = "line-ends"
    DIRECTION = "direction"
    SCALE = "scale"
    UNLABELLED = "unlabelled"


OF_ORDER = {Form.ROW_ORDER, Form.TIED_ROWS, Form.ORDER}

# Only a person can tell whether such an answer means what the solution does: a column called "total" may hold
# the mean. So a decision on one of these holds only for answers with the very value that was shown.
OF_MEANING = {
    Form.NAMES,
    Form.LABELS,
    Form.LAYOUT,
    Form.SPARE_VALUES,
    Form.AS_TEXT,
    Form.IN_WORDS,
    Form.PERCENT,
}

_FEW = 3  # spare things, however few are asked for


class OtherReading(NamedTuple):
    """Two values that stand for an answer and the solution's. If they agree, the answer is in these forms."""

    forms: list[Form]
    got: Any
    expected: Any
    is_lined_up: bool = False  # so that their items may not move, whatever the author says of order


class Leeway:
    """The forms that one comparison lets pass. `used` gathers those that it met."""

    def __init__(self, allowed: Iterable[Form]) -> None:
        self.allowed = set(allowed)
        self.used: set[Form] = set()

    def without(self, forms: set[Form]) -> Leeway:
        """For one part of the value. What it meets still counts as used here."""
        fewer = Leeway(self.allowed - forms)
        fewer.used = self.used
        return fewer

    def excuses(self, form: Form) -> bool:
        if form in self.allowed:
            self.used.add(form)
        return form in self.allowed


def forms_of_spare(form: Form, spare: int, wanted: int) -> list[Form]:
    """An answer that offers many things, so that one is right, must not share a decision with the others."""
    if spare > max(wanted, _FEW):
        return [form, Form.MOSTLY_SPARE]
    return [form]
