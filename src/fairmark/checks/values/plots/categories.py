"""Reading the names along an axis that is marked with categories rather than with a scale."""

from __future__ import annotations

from typing import Any

_MOST_CATEGORIES = 1000
_NAMING_FORMATTERS = ("StrCategoryFormatter", "FixedFormatter", "FuncFormatter")
_NAMING_LOCATORS = ("StrCategoryLocator", "FixedLocator")


def is_categorical(axis: Any) -> bool:
    return type(axis.get_major_formatter()).__name__ == "StrCategoryFormatter"


def category_names(axis: Any) -> list[str]:
    """Of the categories at 0, 1, 2 and so on, if each has a name of its own."""
    last = max(axis.get_data_interval())
    if not 0 < last < _MOST_CATEGORIES:
        return []
    names = names_at(axis, range(round(last) + 1))
    if len(set(names)) < len(names):
        return []
    return [name.strip().casefold() for name in names]


def cell_names(axis: Any, count: int) -> list[str]:
    """Of an image's rows or columns, if each has a name of its own."""
    ticks = sorted(axis.get_majorticklocs())
    names = names_at(axis, ticks) if len(ticks) == count else []
    if len(set(names)) < count:
        return []
    return [name.strip().casefold() for name in names]


def names_at(axis: Any, places: Any) -> list[str]:
    """The name of the tick nearest to each place, if the axis is marked with names."""
    import numpy as np

    formatter = axis.get_major_formatter()
    if type(formatter).__name__ not in _NAMING_FORMATTERS:
        return []
    if type(axis.get_major_locator()).__name__ not in _NAMING_LOCATORS:
        return []
    ticks = np.asarray(axis.get_majorticklocs())
    if not len(ticks):
        return []
    names = formatter.format_ticks(ticks)
    return [str(names[abs(ticks - place).argmin()]) for place in places]
