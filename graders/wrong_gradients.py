"""Wrong gradients, which turn up in `update`, `gradient` and `train` alike."""

from collections.abc import Callable
from functools import partial

from graders.common import Array, Pair
from reference import sigmoid

Gradient = Callable[[Array, float, Array, Array], Pair]


def _divided(w: Array, b: float, X: Array, Y: Array, *, by: str) -> Pair:
    """`by` names the divisor of dw and that of db, each as 1, d or m."""
    sizes = {"1": 1, "d": X.shape[0], "m": X.shape[1]}
    errors = sigmoid(w.T @ X + b) - Y
    return X @ errors.T / sizes[by[0]], errors.sum() / sizes[by[1]]


def _from(p: Array, X: Array, Y: Array) -> Pair:
    return X @ (p - Y).T / X.shape[1], (p - Y).mean()


def _through_the_sigmoid_twice(w: Array, b: float, X: Array, Y: Array) -> Pair:
    p = sigmoid(w.T @ X + b)
    return _from(Y + (p - Y) * p * (1 - p), X, Y)


WRONG_GRADIENTS: dict[str, tuple[str, list[Gradient]]] = {
    "summed": (
        "A slope is added up over the examples, so it grows with their number. The loss is a mean, and so "
        "are both of its slopes. (Note that `len(Y)` is 1.)",
        [partial(_divided, by=by) for by in ("11", "1m", "m1")],
    ),
    "divided-by-features": (
        "You divide by the number of features. The mean is over the examples, which are the columns of X.",
        [partial(_divided, by=by) for by in ("dd", "dm", "md")],
    ),
    "no-sigmoid": (
        "You compare the raw score with the label. The score has to become a probability first.",
        [lambda w, b, X, Y: _from(w.T @ X + b, X, Y)],
    ),
    "bias-ignored": (
        "Your slopes are those of a model whose bias is 0. The bias is part of every score.",
        [lambda w, b, X, Y: _from(sigmoid(w.T @ X), X, Y)],
    ),
    "bias-outside": (
        "You add the bias to the probability. It belongs to the score, before the sigmoid.",
        [lambda w, b, X, Y: _from(sigmoid(w.T @ X) + b, X, Y)],
    ),
    "thresholded": (
        "You compare the 0 or 1 prediction with the label. The slope depends on the probability itself.",
        [lambda w, b, X, Y: _from(1.0 * (w.T @ X + b > 0), X, Y)],
    ),
    "extra-factor": (
        "You multiply by the slope of the sigmoid, but the slope of the loss in z already includes it.",
        [_through_the_sigmoid_twice],
    ),
}
