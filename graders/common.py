"""What every grader of a function shares: the course's rules, and short names for types."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fairmark import Exercise

Array = np.ndarray
Rng = np.random.Generator
Cases = Iterator[Any]
Pair = tuple[Any, Any]


ONE_SHAPE_ONLY = (
    "It counts the examples rightly for only one of the shapes (m,) and (1, m). For a row, `len(y)` and "
    "`y.shape[0]` are 1, and a flat array has no `y.shape[1]`. Count them in a way that suits both."
)


def exercise(reference: Callable[..., Any], **options: Any) -> Exercise:
    """An exercise that SciPy and scikit-learn may not do for the student. No input here is secret data."""
    options.setdefault("atol", 1e-9)  # as the notebooks promise
    return Exercise(reference, forbid=["scipy", "sklearn"], public_draws=True, **options)


def variants(target: Exercise, id: str, message: str, *wrong: Callable[..., Any]) -> None:
    """Name several ways of making one mistake."""
    for variant in wrong:
        target.mistake(id, message)(variant)
