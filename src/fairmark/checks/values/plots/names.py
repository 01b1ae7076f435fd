"""Reading which data each name on a plot stands for. A reader goes by colour, and so does this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .artists import finite_rows, floats, visible

_MOST_NAMES = 30
_SAME_COLOUR = 0.01


def legends_of(axes: Any, figure: Any) -> list[Any]:
    return [legend for legend in (axes.get_legend(), *figure.legends) if legend]


def named_data(axes: Any, figure: Any) -> dict[str, list[float]]:
    """For each name, a few numbers that tell its data from the others'."""
    named = {}
    entries: list[tuple[Any, Any]] = []
    for legend in legends_of(axes, figure):
        entries += zip(legend.get_texts(), legend.legend_handles, strict=False)
    drawn = list(_coloured_data(axes)) if entries else []
    for text, handle in entries[:_MOST_NAMES]:
        if summary := _summary_of(handle, drawn):
            named[text.get_text()] = summary
    for patch in axes.patches:
        if hasattr(patch, "theta2") and patch.get_label():
            named[patch.get_label()] = [round(float(patch.theta2 - patch.theta1), 2)]
    return {name.strip().casefold(): numbers for name, numbers in named.items()}


def _summary_of(handle: Any, drawn: list[tuple[Any, Any, Any]]) -> list[float]:
    """The mean of all that is drawn in the handle's colour."""
    import numpy as np

    colours = _colours(handle)
    if not len(colours):
        return []
    found = []
    for artist, their_colours, rows in drawn:
        matches = (abs(their_colours[:, :3] - colours[0, :3]) < _SAME_COLOUR).all(axis=1)
        if len(matches) in (1, len(rows)) and matches.any():
            found.append((artist, rows if len(matches) == 1 else rows[matches]))
    # Several lines may share a colour, and differ in their dashes or markers.
    labelled = [rows for artist, rows in found if artist.get_label() == handle.get_label()]
    parts = labelled or [rows for _, rows in found]
    if not parts:
        return []
    rows = finite_rows(np.concatenate([rows for rows in parts if rows.shape[1] == parts[0].shape[1]]))
    return rows.mean(axis=0).tolist() if len(rows) else []


def _colours(artist: Any) -> Any:
    """A row of red, green, blue and alpha for each."""
    import numpy as np
    from matplotlib.colors import to_rgba_array

    if hasattr(artist, "get_markerfacecolor"):
        has_stroke = artist.get_linestyle() not in ("None", "", " ")
        return to_rgba_array(artist.get_color() if has_stroke else artist.get_markerfacecolor())
    if getattr(artist, "get_array", lambda: None)() is not None:
        return artist.to_rgba(artist.get_array()).reshape(-1, 4)
    if hasattr(artist, "get_facecolor"):
        return to_rgba_array(artist.get_facecolor())
    return np.zeros((0, 4))


def _coloured_data(axes: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each artist, its colours, and its data, with a row for each point, bar, slice or pixel."""
    for artist in visible([*axes.lines, *axes.collections, *axes.patches, *axes.images]):
        rows = _rows_of(artist, axes)
        if rows is not None and len(rows):
            yield artist, _colours(artist), floats(rows)


def _rows_of(artist: Any, axes: Any) -> Any:
    if hasattr(artist, "get_xydata"):
        return artist.get_xydata()
    if hasattr(artist, "theta2"):
        return [[round(float(artist.theta2 - artist.theta1), 2)]]
    if hasattr(artist, "get_height"):  # where a bar stands in its group is a matter of style
        is_lying = any(getattr(bars, "orientation", "") == "horizontal" for bars in axes.containers)
        length = artist.get_width() if is_lying else artist.get_height()
        return [[length]] if length else None
    if hasattr(artist, "get_sizes") and type(artist).__name__ == "PathCollection":
        return artist.get_offsets()
    values = getattr(artist, "get_array", lambda: None)()
    if values is not None and values.ndim <= 2:
        return values.reshape(-1, 1)
    return None
