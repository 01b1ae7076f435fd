"""Whether a value has the right form, told without the right value. The self-check has no more to go by."""

from __future__ import annotations

from typing import Any

from .compare import numeric
from .kind import ARRAY, NUMBER, SEQUENCE, TRUTH, kind_of


def family_of(value: Any) -> str:
    """A name that is shared by the values that can take one another's place."""
    return kind_of(value).family(value)


def fits(value: Any, family: str) -> bool:
    """Whether a value could agree with one of this family."""
    array = numeric(value)
    is_one_number = array is not None and array.size == 1
    if family == TRUTH:
        return array is not None and is_one_number and array.item() in (0, 1)
    if family == NUMBER and is_one_number:
        return True
    if family == ARRAY and array is not None:
        return True
    if family in (ARRAY, SEQUENCE):
        return family_of(value) in (ARRAY, SEQUENCE)
    return family_of(value) == family
