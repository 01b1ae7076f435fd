"""Which numbers agree. What the author has not stated follows the solution's value.

A float may be off by a share of its size, which depends on how many digits it was computed with. One that the
solution gave whole or rounded must match to its last place as well. Near zero a share is no help, since a
result there may be a small quantity or only rounding noise, and `_is_noise` looks for signs of which.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from .forms import Form
from .tolerance import Tolerance

LARGEST_EXACT = 2**53  # above this, a float cannot hold every whole number
NEGLIGIBLE = 1e-9  # the most that rounding noise is taken to be, among doubles

_DOUBLE = 2.0**-52
_SINGLE = 2.0**-23
_DOUBLES_RTOL = 1e-6
_NEAR = 10  # times the tolerance: one more digit lost
_MOST_PLACES = 8  # that anyone rounds to
_CENTS = 2
_TYPED_DIGITS = 9  # as many as a constant of nature has
_LONGEST_AMOUNT = 13  # digits, as a time in milliseconds has
_EIGHTHS, _SURELY_EXACT = 8, 1024
_STATED_ALONE = 1e-6  # an `atol` this large is all that was meant, and no floor beside the usual share
_SAMPLE = 1000  # values that are enough to show how an array was computed
_NOISE_OF_ONE = (1e-21, 1e-14)  # what is left when numbers of about 1 should cancel


def close(given: Any, wanted: Any, tolerance: Tolerance, whole: bool = False, alike: bool = True) -> Any:
    """An array that says which numbers agree.

    `whole` says that the wanted ones are whole, though they are held as floats. `alike` says that they are
    all of one quantity, as in an array, so that the largest shows the size of the noise in the others.
    """
    import numpy as np

    given, wanted = np.broadcast_arrays(given, wanted)
    shape = wanted.shape
    given, wanted = given.ravel(), wanted.ravel()
    if wanted.dtype.kind == "b":
        tolerance = Tolerance()
    with np.errstate(all="ignore"):
        if whole or wanted.dtype.kind in "biu":
            agree = _close_to_whole(given, wanted, tolerance)
        else:
            agree = _close_to_floats(given, wanted, tolerance, alike)
        if not tolerance.states_a_distance and not agree.all():
            agree |= _excused_rounding(given, wanted, ~agree, tolerance)
        if not agree.all() and _is_excused_percentage(given, wanted, tolerance):
            agree[:] = True
    return agree.reshape(shape)


def is_within(gap: Fraction, wanted: Fraction, tolerance: Tolerance) -> bool:
    """For numbers of types that do not round."""
    if not tolerance.states_a_distance:
        return gap <= NEGLIGIBLE * min(abs(wanted) or 1, 1)
    return gap <= Fraction(tolerance.atol or 0) + Fraction(tolerance.rtol or 0) * abs(wanted)


def roughly(values: Any, tolerance: Tolerance) -> tuple[float, float]:
    """An `rtol` and an `atol` that are about right for these floats, to sort them by."""
    rtol = _usual_rtol(tolerance.epsilon or _epsilon(values)) if tolerance.rtol is None else tolerance.rtol
    atol = NEGLIGIBLE if tolerance.atol is None else tolerance.atol
    return rtol, atol


def places_of(*arrays: Any) -> int | None:
    """The fewest decimal places that all their floats are rounded to. None if they are not rounded."""
    import numpy as np

    sizes = [_sizes(array.ravel()) for array in arrays if array.dtype.kind == "f"]
    floats = np.concatenate([np.zeros(0), *sizes])
    for places in range(_MOST_PLACES + 1):
        if _is_rounded(floats, places).all():
            return places
    return None


def keeps_enough(places: int, size: float, has_digits: bool = True) -> bool:
    """Whether numbers up to this size keep two digits or two places, when rounded to so many."""
    return size >= 10 * 10.0**-places or (places >= _CENTS and has_digits)


def _widened(array: Any) -> Any:
    import numpy as np

    return array.astype(np.result_type(array, np.float64), copy=False)


def _close_to_whole(given: Any, wanted: Any, tolerance: Tolerance) -> Any:
    import numpy as np

    if given.dtype.kind in "biu" and wanted.dtype.kind in "biu" and not tolerance.states_a_distance:
        return given == wanted
    size = abs(_widened(wanted))
    atol = NEGLIGIBLE if tolerance.atol is None else tolerance.atol
    agree = np.isclose(_widened(given), _widened(wanted), tolerance.rtol or 0, atol, equal_nan=True)
    if wanted.dtype.kind in "iu" and given.dtype.kind != "c":
        # A float has lost the last digits of so large a number.
        for position in np.flatnonzero((size >= LARGEST_EXACT) & np.isfinite(given)):
            right = Fraction(wanted[position].item())
            gap = abs(Fraction(*given[position].item().as_integer_ratio()) - right)
            agree[position] = is_within(gap, right, tolerance)
    return agree


def _close_to_floats(given: Any, wanted: Any, tolerance: Tolerance, alike: bool) -> Any:
    import numpy as np

    agree = (given == wanted) | (np.isnan(given) & np.isnan(wanted))
    if agree.all():
        return agree
    epsilon = tolerance.epsilon or _epsilon(wanted)
    doubtful = np.flatnonzero(~agree & np.isfinite(given) & np.isfinite(wanted))
    theirs, ours = _widened(given[doubtful]), _widened(wanted[doubtful])
    gap = abs(theirs - ours)
    is_close = gap <= 1e-13 * abs(ours)
    if tolerance.rtol is not None or not is_close.all():  # most right answers are spared the rest
        is_close = gap <= _allowed(ours, wanted, tolerance, epsilon)

    if tolerance.atol is None:
        tiny = np.flatnonzero(~is_close & (gap <= max(NEGLIGIBLE, epsilon)))
        if tiny.size and not _are_small_quantities(theirs[tiny], ours[tiny]):
            is_close[tiny] = _is_noise(theirs[tiny], ours[tiny], tolerance.beside, epsilon)
            if alike:
                is_close[tiny] |= _is_dwarfed(theirs[tiny], ours[tiny], largest(wanted), epsilon)
            if not is_close[tiny].all() and tolerance.excuses(Form.NEAR):
                is_close[tiny] = True

    if tolerance.may_excuse(Form.NEAR) and not tolerance.states_a_distance:
        # An answer cannot widen this much further by giving fewer digits itself.
        perhaps = max(_epsilon(values, _EIGHTHS) for values in (given, wanted))
        coarser = max(epsilon, min(perhaps, _SINGLE))
        if coarser > _DOUBLE:
            near = ~is_close & (gap <= _NEAR * _allowed(ours, wanted, tolerance, coarser))
            if near.any() and tolerance.excuses(Form.NEAR):
                is_close |= near
    agree[doubtful] = is_close
    return agree


def _allowed(ours: Any, wanted: Any, tolerance: Tolerance, epsilon: float) -> Any:
    """How far off each of `ours` may be. They are some of `wanted`."""
    import numpy as np

    size = abs(ours)
    if tolerance.rtol is not None:
        allowed = tolerance.rtol * size
    elif epsilon > _DOUBLE:
        allowed = _usual_rtol(epsilon) * size
    elif (tolerance.atol or 0) >= _STATED_ALONE:
        allowed = 1e-12 * size
    else:
        allowed = np.minimum(_DOUBLES_RTOL * size, _half_the_last_place(ours, wanted))
    if tolerance.atol is not None:
        return allowed + tolerance.atol
    if epsilon > _DOUBLE:  # with so few digits, a small value carries the errors of its neighbours
        allowed = allowed + _usual_rtol(epsilon) * _typical(wanted)
    if epsilon > _DOUBLE and tolerance.rtol is None:
        is_whole = (size % 1 == 0) & (size * epsilon < 1 / 16)  # and not merely too large to have a fraction
        allowed = np.where(is_whole, np.minimum(allowed, 0.5), allowed)
    return allowed


def _usual_rtol(epsilon: float) -> float:
    """Right answers add in different orders, so the last three tenths of the digits may differ."""
    return max(epsilon**0.7, _DOUBLES_RTOL)


def _epsilon(values: Any, parts: int = _SURELY_EXACT) -> float:
    """The precision with which they were computed. `float(...)` and `.item()` hide it, but leave a trace.

    A whole number of `parts` leaves none, as the mean of 16 integers is such a number.
    """
    import numpy as np

    if values.dtype.kind not in "fc":
        return _DOUBLE
    epsilon = float(np.finfo(values.dtype).eps)
    if epsilon > _DOUBLE:
        return epsilon
    sample = values[np.isfinite(values)][:_SAMPLE].real
    with np.errstate(all="ignore"):
        fit_a_single = (sample.astype(np.float32) == sample).all()
    # Short numbers, such as 0.75 and 2.0**-30, fit one by their nature.
    needs_most_bits = np.frexp(sample)[0] * 2**12 % 1 != 0
    is_rounded = sample * parts % 1 == 0
    return _SINGLE if fit_a_single and (needs_most_bits & ~is_rounded).any() else _DOUBLE


def _sizes(values: Any) -> Any:
    import numpy as np

    sizes = abs(_widened(values))
    return sizes[np.isfinite(sizes) & (sizes > 0)]


def largest(values: Any) -> float:
    return float(_sizes(values).max(initial=0))


def _typical(values: Any) -> float:
    """Large values, such as a mask's, must not widen the tolerance for small ones beside them."""
    import numpy as np

    sizes = _sizes(values)
    if not sizes.size:
        return 0.0
    small = np.quantile(sizes, 0.01, method="lower")
    return float(min(sizes.mean(), max(1, 100 * small)))


def _is_rounded(values: Any, places: int) -> Any:
    """Apart from the errors that adding up rounded numbers leaves."""
    import numpy as np

    slack = np.minimum(2e-14 * abs(values), 1e-3 * 10.0**-places)
    return abs(values - values.round(places)) <= slack


def _half_the_last_place(ours: Any, wanted: Any) -> Any:
    """Infinite for a value that is not rounded. 45000.1 may be short for 45000.10, so cents always count."""
    import numpy as np

    size = abs(ours)
    sample = _sizes(wanted[:_SAMPLE])
    half = np.full(len(ours), np.inf)
    for places in range(_MOST_PLACES, -1, -1):
        # A long float looks rounded by chance, and so does one among very many.
        digits = _TYPED_DIGITS if places > _CENTS else _LONGEST_AMOUNT
        limit = 10.0 ** (digits - places)
        if (_is_rounded(sample, places) & (sample < limit)).sum() >= len(sample) / 100:
            half[_is_rounded(ours, places) & (size < limit)] = 0.5 * 10.0 ** -max(places, _CENTS)
    return np.maximum(half, 1e-12 * size)


def _are_small_quantities(theirs: Any, ours: Any) -> bool:
    """Whether they are plainly wrong, as noise is never as short as 3.2e-12."""
    import numpy as np

    size = abs(ours)
    digits = size / 10 ** (np.floor(np.log10(size)) - _TYPED_DIGITS + 1)
    is_short = abs(digits - digits.round()) < 1e-6
    is_far = abs(theirs - ours) > 1e-3 * size
    return bool((is_short & is_far).all())


def _is_noise(theirs: Any, ours: Any, beside: float, epsilon: float) -> Any:
    """Which of these negligible gaps are surely rounding noise."""
    gap, size = abs(theirs - ours), abs(ours)
    low, high = _NOISE_OF_ONE
    noise = ours == 0
    noise |= (theirs == 0) & (epsilon / 100 <= size) & (size <= high)
    noise |= (low * beside <= size) & (size + gap <= high * beside) & ~_are_of_a_size(theirs, ours)
    noise |= (gap <= 8 * epsilon) & (gap <= 1e-3 * size)  # as between `1 - cdf(x)` and `sf(x)`
    return noise


def _is_dwarfed(theirs: Any, ours: Any, size: float, epsilon: float) -> Any:
    """In an array whose largest number has this size. That may be noise itself."""
    if size <= NEGLIGIBLE and epsilon <= _DOUBLE and _is_left_by_cancelling(size):
        size = 1
    too_small_for_noise = abs(ours) < _NOISE_OF_ONE[0] * size
    return (abs(theirs - ours) <= NEGLIGIBLE * size) & ~(too_small_for_noise & _are_of_a_size(theirs, ours))


def _are_of_a_size(theirs: Any, ours: Any) -> Any:
    """As a tiny quantity and a wrong one would be, such as the p-values of two tests."""
    ratio = (theirs / ours).real
    return (ratio > 1e-3) & (ratio < 1e3)


def _is_left_by_cancelling(number: float) -> bool:
    """When nearly equal floats are subtracted, only a few bits remain. A mean divides those by a count."""
    fraction, _ = math.frexp(number)
    simple = Fraction(fraction).limit_denominator(100_000)
    return math.isclose(simple, fraction, rel_tol=2 * _DOUBLE)


def _is_excused_percentage(given: Any, wanted: Any, tolerance: Tolerance) -> bool:
    """Whether one side has shares, and the other has the same as percentages."""
    if not tolerance.may_excuse(Form.PERCENT):
        return False
    inner = tolerance.without(Form.PERCENT)
    for shares, factor in ((given, 100), (wanted, 0.01)):
        sizes = _sizes(shares)
        are_shares = (sizes < 1).any() and (sizes <= 1).all()
        if are_shares and close(_widened(given) * factor, wanted, inner).all():
            return tolerance.excuses(Form.PERCENT)
    return False


def _excused_rounding(given: Any, wanted: Any, wrong: Any, tolerance: Tolerance) -> Any:
    """Those of the `wrong` numbers that are excused, because one side is the other, rounded."""
    nothing = wrong & False
    if not tolerance.leeway or "b" in (given.dtype.kind, wanted.dtype.kind):
        return nothing
    theirs, ours = _widened(given[wrong]), _widened(wanted[wrong])
    size = largest(wanted)
    if _is_rounding_of(ours, theirs, size):
        return wrong if tolerance.excuses(Form.UNROUNDED) else nothing
    must_match = _is_rounded(ours, _CENTS).all() and not tolerance.is_drawn
    if not must_match and _is_rounding_of(theirs, ours, size, tolerance.places):
        return wrong if tolerance.excuses(Form.ROUNDED) else nothing
    return nothing


def _is_rounding_of(coarse: Any, fine: Any, size: float, elsewhere: int = 0) -> bool:
    """To enough digits that it is no lucky guess.

    `size` is that of the largest in the array. `elsewhere` is how many places the rest of the answer has.
    """
    gap = abs(coarse - fine)
    if size >= LARGEST_EXACT:
        return False
    for places in range(_MOST_PLACES + 1):
        unit = 10.0**-places
        if not (gap <= 0.5001 * unit).all():
            return False
        is_like_the_rest = elsewhere > 0 and places == elsewhere
        is_no_guess = is_like_the_rest or keeps_enough(places, size, coarse.any())
        if is_no_guess and _is_rounded(coarse, places).all():
            return True
    return False
