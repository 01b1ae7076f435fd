"""What every grader of a function shares: the course's rules, and short names for types."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fairmark import Exercise

Array = np.ndarray
Rng = np.random.Generator
Cases = Iterator[Any]
Pair = tuple[Any, Any]


def exercise(reference: Callable[..., Any], **options: Any) -> Exercise:
    """An exercise that SciPy and scikit-learn may not do for the student."""
    return Exercise(reference, forbid=["scipy", "sklearn"], **options)


def variants(target: Exercise, id: str, message: str, *wrong: Callable[..., Any]) -> None:
    """Name several ways of making one mistake."""
    for variant in wrong:
        target.mistake(id, message)(variant)
