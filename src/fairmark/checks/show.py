"""Values in a few words, for messages."""

from __future__ import annotations

from typing import Any

import numpy as np

_LONGEST = 240
_MOST_NUMBERS = 24


def shorten(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def describe(value: Any) -> str:
    """What kind of thing a value is."""
    if value is None:
        return "None"
    if isinstance(value, bool | np.bool_):
        return "True or False"
    if isinstance(value, int | float | complex | np.number):
        return "a single number"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a single number"
    if isinstance(value, list | tuple | set | dict):
        return f"a {type(value).__name__} of {len(value)} items"
    return "text" if isinstance(value, str) else repr(value) if hasattr(value, "_kind") else "bytes"


def show(value: Any) -> str:
    """A value as it could be typed, if it is small."""
    if isinstance(value, np.ndarray | np.generic):
        if value.size > _MOST_NUMBERS or not value.size:
            return f"<{value.dtype} array of shape {value.shape}>"
        return f"np.array({_literal(value.tolist())})" if value.ndim else show(value.item())
    return shorten(_literal(value))


def _literal(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.8g}"))
    if isinstance(value, int) and value.bit_length() > 256:
        return "<a huge integer>"
    if isinstance(value, np.ndarray | np.generic):
        return show(value)
    if isinstance(value, dict):
        return _listed("{}", [f"{_literal(k)}: {_literal(value[k])}" for k in list(value)[:25]])
    if isinstance(value, list | tuple | set):
        items = [_literal(item) for item in list(value)[:25]]
        if isinstance(value, tuple):
            return _listed("()", items) if len(items) != 1 else f"({items[0]},)"
        return _listed("[]", items) if isinstance(value, list) else _listed("{}", sorted(items))
    return repr(value[:_LONGEST] if isinstance(value, str | bytes) else value)


def _listed(brackets: str, items: list[str]) -> str:
    shown = items if len(items) <= _MOST_NUMBERS else [*items[:_MOST_NUMBERS], "..."]
    return shorten(brackets[0] + ", ".join(shown), 2 * _LONGEST) + brackets[1]


def show_call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in kwargs.items())]
    return f"{name}({', '.join(shown)})"
