"""How one line differs from the solution's. It is the path that counts, and not the points chosen on it."""

from __future__ import annotations

from typing import Any

from ..closeness import close
from ..fault import Fault, Problem
from ..forms import Form
from ..tolerance import Tolerance
from .axes import Axes, count
from .straight_lines import direction, is_straight, lies_along

# Distances are shares of the solution's width and height.
_UNSEEN = 0.01  # two paths that are nowhere further apart look the same
_EXACT = 1e-6
_ACROSS = 0.75
_FEWEST_IN_A_CURVE = 8  # points
_MOST_PAIRS = 2_000_000  # of a point and a segment, that are measured


def line_fault(got: Any, expected: Any, tolerance: Tolerance, theirs: Axes, ours: Axes) -> Fault | None:
    """`theirs` and `ours` are the axes on which the two are drawn."""
    import numpy as np

    if got.shape == expected.shape:
        agree = close(got, expected, tolerance)
        with np.errstate(invalid="ignore"):
            agree[:, 0] |= abs(got[:, 0] - expected[:, 0]) < max(theirs.x_slack, ours.x_slack)
        if agree.all() or close(got[::-1], expected, tolerance).all():
            return None
        if agree[:, 0].all() and not is_straight(expected, tolerance):  # sampled alike, so a value is wrong
            row = agree.all(axis=1).argmin()
            return Fault(Problem.LINE_POINT, got[row], expected[row])
    if is_straight(got, tolerance) and is_straight(expected, tolerance):
        if not lies_along(got, expected, tolerance):
            return Fault(Problem.LINE_EQUATION, got, expected)
        if _is_endless(expected, ours) or _has_same_ends(got, expected, tolerance):
            return None
        if _are_guides(got, expected, theirs, ours):
            return None
        if tolerance.excuses(Form.LINE_ENDS):
            return None
    elif _is_same_curve(_as_drawn(got, ours), _as_drawn(expected, ours), tolerance):
        return None
    if got.shape != expected.shape:
        return Fault(Problem.LINE_LENGTH, len(got), len(expected))
    row = agree.all(axis=1).argmin()
    return Fault(Problem.LINE_POINT, got[row], expected[row])


def _is_endless(line: Any, axes: Axes) -> bool:
    import numpy as np

    if np.isinf(line).any():
        return True
    return any(np.array_equal(line, endless) for endless in axes.endless)


def _are_guides(got: Any, expected: Any, theirs: Axes, ours: Axes) -> bool:
    """Whether both run across the other data, as a mean or a fit does. Nobody asks where that ends."""
    import numpy as np

    along = direction(expected)
    data = [line[:, along] for line in ours.lines if not is_straight(line, Tolerance())]
    if count(ours.points):
        data.append(ours.points[:, along])
    if count(ours.bars):
        middle, base, height = ours.bars.T
        data += [middle] if along == ours.horizontal else [base, base + height]
    values = np.ma.masked_invalid(np.concatenate([[], *data])).compressed()
    if not len(values):
        return False
    low, high = values.min(), values.max()
    for line in [expected] if _is_endless(got, theirs) else [got, expected]:
        overlap = min(line[:, along].max(), high) - max(line[:, along].min(), low)
        if not overlap > _ACROSS * (high - low):
            return False
    return True


def _has_same_ends(got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Of two straight lines that lie along each other."""
    import numpy as np

    along = direction(expected)
    theirs, ours = (np.array([line[:, along].min(), line[:, along].max()]) for line in (got, expected))
    return bool(close(theirs, ours, tolerance).all())


def _as_drawn(line: Any, axes: Axes) -> Any:
    import numpy as np

    drawn = line.astype(float)
    for along, scale in enumerate((axes.xscale, axes.yscale)):
        if scale == "log":
            with np.errstate(all="ignore"):
                drawn[:, along] = np.log(drawn[:, along])
    return drawn


def _is_same_curve(got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether they are one curve, sampled at other points."""
    import numpy as np

    if got.shape[1] != 2 or expected.shape[1] != 2 or min(len(got), len(expected)) < 2:
        return False
    with np.errstate(all="ignore"):
        corner, size = expected.min(axis=0), np.ptp(expected, axis=0)
        theirs, ours = (got - corner) / size, (expected - corner) / size
    if not (np.isfinite(theirs).all() and np.isfinite(ours).all()):
        return False

    if not (_may_lie_on(theirs, ours) or _may_lie_on(ours, theirs)):
        return False
    # Through the middles of the segments too, as the same points can be joined in another order.
    furthest = max(_gaps(_halved(theirs), ours)[0].max(), _gaps(_halved(ours), theirs)[0].max())
    if furthest <= _EXACT:
        return True
    if min(len(got), len(expected)) < _FEWEST_IN_A_CURVE:
        return False
    if not (_gaps(theirs, ours)[1].all() or _gaps(ours, theirs)[1].all()):
        return False
    if furthest <= _UNSEEN and _points_of(theirs[[0, -1]]) == _points_of(ours[[0, -1]]):
        return True
    # Other rows of the same data are no other sampling: they are rows too many or too few.
    fewer, more = sorted([_points_of(theirs), _points_of(ours)], key=len)
    return not fewer <= more and tolerance.excuses(Form.LINE_ENDS)


def _may_lie_on(points: Any, path: Any) -> bool:
    """A glance at a few points, since most pairs of lines in a plot are nothing alike."""
    few = points[:: max(len(points) // 3, 1)]
    return bool((_distances(few[:, None], path[:-1], path[1:]).min(axis=1) <= 2 * _UNSEEN).all())


def _points_of(path: Any) -> set[tuple[float, ...]]:
    return set(map(tuple, path.round(6).tolist()))


def _halved(path: Any) -> Any:
    import numpy as np

    return np.insert(path, np.arange(1, len(path)), (path[:-1] + path[1:]) / 2, axis=0)


def _gaps(points: Any, path: Any) -> tuple[Any, Any]:
    """How far each point is from a path, and whether it could be on the curve that the path stands for."""
    import numpy as np

    candidates = _segments_near(points, path)
    distances = _distances(points[:, None], path[candidates], path[candidates + 1])
    nearest = np.take_along_axis(candidates, distances.argmin(axis=1)[:, None], axis=1)[:, 0]
    gaps = distances.min(axis=1)
    # A chord cuts the corner by less than its ends stand out from their own neighbours.
    bends = np.pad(_distances(path[1:-1], path[:-2], path[2:]), 1)
    room = np.maximum(bends[nearest], bends[nearest + 1])
    return gaps, gaps <= np.minimum(room, _UNSEEN) + _EXACT


def _segments_near(points: Any, path: Any) -> Any:
    """For each point, the segments to measure it against. One that is left out can only widen a gap."""
    import numpy as np

    segments = len(path) - 1
    width = min(segments, max(_MOST_PAIRS // len(points), 3))
    if (np.diff(path[:, 0]) >= 0).all():
        middles, width = np.searchsorted(path[:, 0], points[:, 0]), min(width, 8)
    else:  # it turns back, so go by how far along each point is
        middles = np.linspace(0, segments, len(points)).astype(int)
    first = (middles - width // 2).clip(0, segments - width)
    return first[:, None] + np.arange(width)


def _distances(points: Any, starts: Any, ends: Any) -> Any:
    """From points to segments."""
    import numpy as np

    along = ends - starts
    squared_length = np.maximum((along**2).sum(axis=-1), 1e-300)
    share = (((points - starts) * along).sum(axis=-1) / squared_length).clip(0, 1)
    return np.linalg.norm(points - starts - share[..., None] * along, axis=-1)
