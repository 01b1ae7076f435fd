"""`update` and `train`: one step of gradient descent, and many."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

import reference
from graders.common import Array, Cases, Pair, Rng, exercise, variants
from graders.gradient import gradient
from graders.inputs import dataset, mirrored, problem, signed
from graders.sigmoid import sigmoid
from graders.wrong_gradients import WRONG_GRADIENTS, Gradient

Step = Callable[[Array, float, Array, Array, float], Pair]

update = exercise(reference.update, uses=[sigmoid])
train = exercise(reference.train, uses=[gradient])


def _rate(rng: Rng) -> float:
    """Never a round number that a student might have typed in."""
    return int(rng.integers(11, 90)) / 100 + 0.003


@update.cases(points=1, draws=3)
def one_example(rng: Rng) -> tuple[object, ...]:
    """One example"""
    return *problem(rng, 2, 1), _rate(rng)


@update.cases(points=1, draws=2)
def weights_alone(rng: Rng) -> tuple[object, ...]:
    """Symmetric data, on which only the weights move"""
    return signed(rng, 0.2, 1, (2, 1)), 0.0, *mirrored(rng, 2, 3), _rate(rng)


@update.cases(points=1)
def in_the_plane(rng: Rng) -> Cases:
    """Several points in the plane"""
    for m in (2, 5, 9):
        yield *problem(rng, 2, m), _rate(rng)


@update.cases(points=1)
def any_size(rng: Rng) -> Cases:
    """Any number of features, as floats or integers"""
    for d, m, whole in [(1, 4, False), (6, 3, False), (3, 7, True), (4, 4, True)]:
        yield *problem(rng, d, m, whole=whole), _rate(rng)


@update.examples()
def update_examples(rng: Rng) -> Cases:
    yield *problem(rng, 2, 3, whole=True), 0.5
    yield *problem(rng, 3, 2), 0.2
    yield *problem(rng, 2, 1), 0.1


@train.cases(points=0.5)
def one_step(rng: Rng) -> Cases:
    """One step"""
    for d, m in [(2, 5), (4, 3)]:
        yield *dataset(rng, d, m), _rate(rng), 1


@train.cases(points=0.5, draws=2)
def symmetric(rng: Rng) -> tuple[object, ...]:
    """Symmetric data, on which only the weights move"""
    return *mirrored(rng, 3, 4), _rate(rng), 3


@train.cases(points=1)
def a_few_steps(rng: Rng) -> Cases:
    """A few steps, at several learning rates"""
    for d, m, steps in [(3, 7, 2), (6, 4, 3), (5, 5, 6)]:
        yield *dataset(rng, d, m), _rate(rng), steps


@train.cases(points=1)
def longer(rng: Rng) -> Cases:
    """Longer runs, on integers and on one example"""
    # Small rates: an unstable run would magnify rounding until two right answers differed.
    yield *dataset(rng, 2, 7, whole=True), _rate(rng) / 4, 25
    yield *dataset(rng, 3, 1), _rate(rng) / 4, 12


@train.examples()
def train_examples(rng: Rng) -> Cases:
    yield *dataset(rng, 2, 3, whole=True), 0.4, 1
    yield *dataset(rng, 2, 3), 0.3, 2
    yield *dataset(rng, 4, 3), 0.2, 5


def _step(slopes: Gradient = reference.gradient, rates: Callable[[float], Pair] = lambda r: (r, r)) -> Step:
    """A step with this gradient. `rates` turns the learning rate into one for w and one for b."""

    def step(w: Array, b: float, X: Array, Y: Array, eta: float) -> Pair:
        (dw, db), (for_w, for_b) = slopes(w, b, X, Y), rates(eta)
        return w - for_w * dw, b - for_b * db

    return step


def _at_rate(rate: float) -> Step:
    return _step(rates=lambda _: (rate, rate))


def _repeat(step: Step, X: Array, Y: Array, learning_rate: float, steps: int) -> Pair:
    w, b = np.zeros((len(X), 1)), 0.0
    for _ in range(steps):
        w, b = step(w, b, X, Y, learning_rate)
    return w, b


def _in_both(id: str, message: str, *wrong: Step) -> None:
    variants(update, id, message, *wrong)
    variants(train, id, message, *(partial(_repeat, step) for step in wrong))


def _weights_first(w: Array, b: float, X: Array, Y: Array, eta: float) -> Pair:
    w = reference.update(w, b, X, Y, eta)[0]
    return w, reference.update(w, b, X, Y, eta)[1]


def _example_by_example(w: Array, b: float, X: Array, Y: Array, eta: float, *, shared: bool) -> Pair:
    m = X.shape[1]
    for i in range(m):
        w, b = reference.update(w, b, X[:, [i]], Y[:, [i]], eta / m if shared else eta)
    return w, b


_TOO_SOON = "You move some numbers before all the slopes are known. Take every slope at the old w and b."

for _id, (_message, _wrong) in WRONG_GRADIENTS.items():
    variants(update, _id, _message, *map(_step, _wrong))
    # At zero weights most wrong gradients agree with each other, so `train` names only the divisors.
    if _id in ("summed", "divided-by-features"):
        variants(train, _id, _message, *(partial(_repeat, _step(slopes)) for slopes in _wrong))
_in_both(
    "ascent",
    "You step uphill, so the loss grows. The gradient points the way in which the loss rises fastest.",
    _step(rates=lambda r: (-r, -r)),
    _step(rates=lambda r: (r, -r)),
    _step(rates=lambda r: (-r, r)),
)
_in_both(
    "bias-not-updated",
    "The weights move, but the bias stays where it began. It has a slope too, and steps the same way.",
    _step(rates=lambda r: (r, 0)),
)
_in_both(
    "rate-hard-coded",
    "A step does not follow the learning rate that was passed in. Use the argument, for both w and b.",
    _step(rates=lambda r: (r, 1)),
    _step(rates=lambda r: (1, r)),
    *map(_at_rate, [1, 0.1, 0.01]),
)
# The self-check knows only fixed variants, so it gets the rates that the notebook and its readers use most.
for _typed in (0.5, 0.005, 0.001):
    variants(train, "rate-hard-coded", "", partial(_repeat, _at_rate(_typed)))
train.mistake("rate-hard-coded", constant=(1e-6, 100))(
    lambda X, Y, _, steps, constant: reference.train(X, Y, constant, steps)
)
update.mistake("rate-hard-coded", constant=(1e-6, 100))(
    lambda w, b, X, Y, _, constant: _at_rate(constant)(w, b, X, Y, 0)
)
_in_both(
    "never-moves",
    "You return w and b just as they began. Are the new values stored, and are they the ones returned?",
    _at_rate(0),
)
_in_both("moved-too-soon", _TOO_SOON, _weights_first)
variants(update, "moved-too-soon", "", *(partial(_example_by_example, shared=s) for s in (False, True)))
variants(
    train,
    "off-by-one",
    "You take one step too many or too few. Count the turns of your loop when `steps` is 1.",
    lambda X, Y, rate, steps: reference.train(X, Y, rate, steps - 1),
    lambda X, Y, rate, steps: reference.train(X, Y, rate, steps + 1),
)
variants(
    train,
    "one-step",
    "You end one step from the start, however many are asked for. Is the `return`, or the setting to zero, "
    "inside the loop?",
    lambda X, Y, rate, steps: reference.train(X, Y, rate, 1),
)
variants(
    train,
    "stale-gradient",
    "Every step follows the first gradient. The slopes change as w and b move, so each step needs new ones.",
    lambda X, Y, rate, steps: reference.train(X, Y, rate * steps, 1),
)


@update.alternative
def in_plain_python(w: Array, b: float, X: Array, Y: Array, eta: float) -> Pair:
    moved, bias = w.ravel().tolist(), b
    for x, y in zip(X.T, Y[0], strict=True):
        share = eta * (1 / (1 + math.exp(-b - sum(x * w[:, 0]))) - y) / Y.size
        moved, bias = [old - share * feature for old, feature in zip(moved, x, strict=True)], bias - share
    return moved, bias


@update.alternative
def with_a_row_of_ones(w: Array, b: float, X: Array, Y: Array, eta: float) -> Pair:
    theta, rows = np.append(w, b), np.vstack([X, np.ones(Y.shape)]).T
    theta = theta + eta * (Y[0] - reference.sigmoid(rows @ theta)) @ rows / len(rows)
    return theta[:-1], theta[-1:]


@update.alternative
def as_a_mean_of_steps(w: Array, b: float, X: Array, Y: Array, eta: float) -> list[Array]:
    each = [reference.update(w, b, X[:, [i]], Y[:, [i]], eta) for i in range(Y.size)]
    return [np.mean(part, axis=0) for part in zip(*each, strict=True)]


@train.alternative
def from_plain_steps(X: Array, Y: Array, learning_rate: float, steps: int) -> Pair:
    w, b = np.zeros(len(X)), 0.0
    for _ in range(steps):
        w, b = in_plain_python(np.reshape(w, (-1, 1)), b, X, Y, learning_rate)
    return w, b


@train.alternative
def recursively(X: Array, Y: Array, learning_rate: float, steps: int) -> Pair:
    w, b = recursively(X, Y, learning_rate, steps - 1) if steps > 1 else (np.zeros((len(X), 1)), 0)
    return reference.update(w, b, X, Y, learning_rate)


@train.alternative
def one_number_per_example(X: Array, Y: Array, learning_rate: float, steps: int) -> Pair:
    pulls = np.zeros(Y.shape)
    for _ in range(steps):
        pulls += learning_rate * (Y - reference.sigmoid(pulls @ (X.T @ X + 1))) / Y.size
    return X @ pulls.T, pulls.sum()
