"""`accuracy_vs_loss` and `counterexample`: the two measures can disagree."""

import math
from typing import Any

import numpy as np

import reference
from fairmark import Question, Wrong, as_array, for_each_variant
from graders.accuracy import accuracy
from graders.common import Array
from graders.log_loss import log_loss

_ONES = [1] * 3
_THREE_DECIMALS = 1e-3  # rounded or cut off
_BASE = "That loss uses another base for the logarithm. We use the natural one."
_WRONG_FACTORS = [
    ("summed", "That is the total over the three examples. The loss is a mean.", 3),
    ("wrong-log-base", _BASE, 1 / math.log(2)),
    ("wrong-log-base", _BASE, 1 / math.log(10)),
    ("sign-dropped", "A loss is never negative: it is minus the logarithm of a probability.", -1),
]


def _cut_off(value: float, decimals: int) -> float:
    return math.floor(value * 10**decimals) / 10**decimals


@for_each_variant(of=12)
def accuracy_vs_loss(version: int) -> Question:
    # As in the notebook. The audit would fail if the two came to differ.
    p_A = np.array([550 + 10 * version, 550, 50 - 4 * version]) / 1000
    p_B = np.array([450 - 10 * version, 450, 450 - 5 * version]) / 1000
    accuracy_A, accuracy_B = reference.accuracy(p_A, _ONES), reference.accuracy(p_B, _ONES)
    loss_A, loss_B = reference.log_loss(p_A, _ONES), reference.log_loss(p_B, _ONES)

    question = Question("accuracy_vs_loss", uses=[accuracy, log_loss])
    question.value("accuracy_A", accuracy_A, points=0.5, atol=_THREE_DECIMALS)
    question.value("accuracy_B", accuracy_B, points=0.25, atol=_THREE_DECIMALS, guessable=True)
    question.value("loss_A", loss_A, points=1, atol=_THREE_DECIMALS)
    question.value("loss_B", loss_B, points=0.75, atol=_THREE_DECIMALS)
    question.value("higher_accuracy_means_lower_loss", False, points=0.5, guessable=True)

    for id, message, factor in _WRONG_FACTORS:
        question.mistake(id, message, loss_A=factor * loss_A, loss_B=factor * loss_B)
    for percent in (200 / 3, 66.67, 66.66, 66.7, 66.6, 67, 66):
        question.mistake("percent", "That is a percentage. Give a fraction.", accuracy_A=percent)
    question.mistake("count", "That is how many are right. Give their share.", accuracy_A=2)
    for name, right in {"accuracy_A": accuracy_A, "loss_A": loss_A, "loss_B": loss_B}.items():
        for rough in (round(right, 2), _cut_off(right, 2)):
            if abs(rough - right) > _THREE_DECIMALS:
                question.mistake(
                    "too-few-decimals", "That is close, but give three decimals.", **{name: rough}
                )
    question.mistake(
        "measures-confused",
        "Compare your four numbers. Accuracy counts mistakes, while the loss also weighs how confident each "
        "was.",
        higher_accuracy_means_lower_loss=True,
    )

    @question.alternative
    def rounded() -> dict[str, Any]:
        return {"accuracy_A": 0.667, "accuracy_B": 0, "loss_A": round(loss_A, 3), "loss_B": round(loss_B, 3)}

    @question.alternative
    def cut_off() -> dict[str, Any]:
        loss = np.array([_cut_off(loss_B, 3)])
        return {"accuracy_A": 0.666, "loss_B": loss, "higher_accuracy_means_lower_loss": "no"}

    return question


counterexample = Question("counterexample")


def _loss(p: Array, y: Array) -> float:
    """Unlike the exercise's formula, this is defined when a probability is exactly 0 or 1."""
    with np.errstate(divide="ignore"):
        return float(-np.log(np.where(y == 1, p, 1 - p)).mean())


@counterexample.form
def three_lists(my_labels: Any, my_first_p: Any, my_second_p: Any) -> None:
    y = as_array(my_labels, "my_labels").ravel()
    models = as_array(my_first_p, "my_first_p").ravel(), as_array(my_second_p, "my_second_p").ravel()
    if not y.size or any(p.size != y.size for p in models):
        raise Wrong("The three lists must have the same length, and not be empty.")
    if not np.isin(y, [0, 1]).all():
        raise Wrong("Every label must be 0 or 1.")
    if any(p.min() < 0 or p.max() > 1 for p in models):
        raise Wrong("Every probability must be between 0 and 1.")


@counterexample.holds(points=2)
def disagree(my_labels: Any, my_first_p: Any, my_second_p: Any) -> None:
    """The more accurate of your two models has the higher loss"""
    y, *models = (as_array(each, "your answer").ravel() for each in (my_labels, my_first_p, my_second_p))
    (worse, its_loss), (better, loss) = sorted((reference.accuracy(p, y), _loss(p, y)) for p in models)
    if better == worse:
        raise Wrong(f"Both models have accuracy {better:.3f}. One must be higher; a tie at 0.5 predicts 0.")
    if loss < its_loss or math.isclose(loss, its_loss, rel_tol=1e-12):
        raise Wrong(
            f"Your more accurate model has loss {loss:.3f}, which is not above the other's {its_loss:.3f}. "
            "Think about which kind of mistake the loss charges most for."
        )


@counterexample.alternative
def two_examples() -> dict[str, Any]:
    return {"my_labels": (0, 0), "my_first_p": (0.51, 0.51), "my_second_p": (0.5, 0.9)}


@counterexample.alternative
def certain_and_wrong() -> dict[str, Any]:
    return {"my_labels": np.array([[True, False]]), "my_first_p": [1, 1], "my_second_p": [0.4, 0.6]}
