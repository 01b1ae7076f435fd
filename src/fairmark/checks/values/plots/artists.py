"""What the readers of a figure share: picking out Matplotlib's artists, and copying their numbers."""

from __future__ import annotations

from typing import Any

from .tags import is_style


def visible(artists: Any) -> list[Any]:
    return [artist for artist in artists if artist.get_visible() and not is_style(artist)]


def floats(values: Any) -> Any:
    """A new array, with NaN for what is masked."""
    import numpy as np

    return np.ma.filled(np.ma.array(values, dtype=float, copy=True), np.nan)


def finite_rows(table: Any) -> Any:
    import numpy as np

    return table[np.isfinite(table).all(axis=1)]


def corners_of(vertices: Any) -> Any:
    """Each only once, and sorted."""
    import numpy as np

    return np.unique(floats(vertices), axis=0)
