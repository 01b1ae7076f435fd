"""`accuracy_vs_loss` and `counterexample`: the two measures can disagree."""

import math
from typing import Any

import numpy as np

import reference
from fairmark import Question, Wrong, as_array
from graders.accuracy import accuracy
from graders.common import Array
from graders.log_loss import log_loss

_A, _B, _ONES = [0.55, 0.55, 0.05], [0.45] * 3, [1] * 3
_LOSS_A, _LOSS_B = reference.log_loss(_A, _ONES), reference.log_loss(_B, _ONES)
_THREE_DECIMALS = 1e-3  # rounded or cut off

accuracy_vs_loss = Question("accuracy_vs_loss", uses=[accuracy, log_loss])
accuracy_vs_loss.value("accuracy_A", reference.accuracy(_A, _ONES), points=0.5, atol=_THREE_DECIMALS)
accuracy_vs_loss.value(
    "accuracy_B", reference.accuracy(_B, _ONES), points=0.25, atol=_THREE_DECIMALS, guessable=True
)
accuracy_vs_loss.value("loss_A", _LOSS_A, points=1, atol=_THREE_DECIMALS)
accuracy_vs_loss.value("loss_B", _LOSS_B, points=0.75, atol=_THREE_DECIMALS)
accuracy_vs_loss.value("higher_accuracy_means_lower_loss", False, points=0.5, guessable=True)

_BASE = "That loss uses another base for the logarithm. We use the natural one."
for _id, _message, _factor in [
    ("summed", "That is the total over the three examples. The loss is a mean.", 3),
    ("wrong-log-base", _BASE, 1 / math.log(2)),
    ("wrong-log-base", _BASE, 1 / math.log(10)),
    ("sign-dropped", "A loss is never negative: it is minus the logarithm of a probability.", -1),
]:
    accuracy_vs_loss.mistake(_id, _message, loss_A=_factor * _LOSS_A, loss_B=_factor * _LOSS_B)
for _percent in (200 / 3, 66.67, 66.66, 66.7, 66.6, 67, 66):
    accuracy_vs_loss.mistake("percent", "That is a percentage. Give a fraction.", accuracy_A=_percent)
accuracy_vs_loss.mistake("count", "That is how many are right. Give their share.", accuracy_A=2)
for _rough in ({"accuracy_A": 0.67, "loss_A": 1.4, "loss_B": 0.8}, {"accuracy_A": 0.66, "loss_A": 1.39}):
    accuracy_vs_loss.mistake("too-few-decimals", "That is close, but give three decimals.", **_rough)
accuracy_vs_loss.mistake(
    "measures-confused",
    "Compare your four numbers. Accuracy counts mistakes, while the loss also weighs how confident each was.",
    higher_accuracy_means_lower_loss=True,
)


@accuracy_vs_loss.alternative
def rounded() -> dict[str, Any]:
    return {"accuracy_A": 0.667, "accuracy_B": 0, "loss_A": 1.397, "loss_B": 0.799}


@accuracy_vs_loss.alternative
def cut_off() -> dict[str, Any]:
    return {"accuracy_A": 0.666, "loss_B": np.array([0.798]), "higher_accuracy_means_lower_loss": "no"}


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
