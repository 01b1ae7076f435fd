"""`derivation`: the chain rule, step by step. Formulas are compared by value."""

from typing import Any

import numpy as np

from fairmark import Question
from graders.common import Rng
from graders.inputs import signed
from reference import sigmoid


def _an_example(rng: Rng) -> dict[str, float]:
    # Only real labels: -1 / (p + y - 1) is a right slope, though it differs at y = 0.3.
    return {"p": rng.uniform(0.05, 0.95), "y": int(rng.integers(2))}


def _a_probability(rng: Rng) -> dict[str, float]:
    return {"p": rng.uniform(0.05, 0.95)}


def _a_score(rng: Rng) -> dict[str, float]:
    return {"z": float(signed(rng, 0.1, 4)) + rng.uniform(0, 0.01)}


derivation = Question("derivation")
derivation.formula("dl_dp", lambda p, y: -y / p + (1 - y) / (1 - p), at=_an_example, points=1)
derivation.formula("dp_dz", lambda p: p * (1 - p), at=_a_probability, points=1)
derivation.formula("dl_dz", lambda p, y: p - y, at=_an_example, points=1)
derivation.formula("dl_dz_y1", lambda z: sigmoid(z) - 1, at=_a_score, points=1)

derivation.mistake(
    "sign-flipped",
    "That is minus the right slope. Ask whether it should rise or fall, then follow each minus sign.",
    dl_dp=lambda p, y: y / p - (1 - y) / (1 - p),
    dp_dz=lambda p: p * (p - 1),
    dl_dz=lambda p, y: y - p,
    dl_dz_y1=lambda z: 1 - sigmoid(z),
)
derivation.mistake(
    "inner-derivative-dropped",
    "A factor of the chain rule is missing. When one function is inside another, as 1 - p is inside the "
    "logarithm or p is inside the loss, multiply by the derivative of the inner one.",
    dl_dp=lambda p, y: -y / p - (1 - y) / (1 - p),
    dp_dz=lambda p: -(p**2),
    dl_dz=lambda p, y: -y * (1 - p) - (1 - y) * p,
    dl_dz_y1=lambda z: -1 / sigmoid(z),
)
derivation.mistake(
    "inner-derivative-dropped",
    dp_dz=lambda p: p**2,
    dl_dz=lambda p, y: -y / p + (1 - y) / (1 - p),
)
derivation.mistake(
    "one-term",
    "That holds for only one of the two labels. The loss has a term for each, and both depend on p.",
    dl_dp=lambda p, y: -y / p,
    dl_dz=lambda p, y: -y * (1 - p),
)
derivation.mistake("one-term", dl_dp=lambda p, y: (1 - y) / (1 - p), dl_dz=lambda p, y: (1 - y) * p)
derivation.mistake("one-term", dl_dp=lambda p: -1 / p, dl_dz=lambda p: p - 1)


@derivation.alternative
def rearranged() -> dict[str, Any]:
    return {
        "dl_dp": lambda p, y: (p - y) / (p - p**2),
        "dp_dz": lambda p: 0.25 - (p - 0.5) ** 2,
        "dl_dz": lambda p, y: (1 - y) * p - y * (1 - p),
        "dl_dz_y1": lambda z: np.tanh(z / 2) / 2 - 0.5,
    }


@derivation.alternative
def compact() -> dict[str, Any]:
    return {"dl_dp": lambda p, y: 1 / (1 - p - y), "dl_dz_y1": lambda z: -1 / (1 + np.exp(z))}
