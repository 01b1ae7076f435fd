"""The rules that an answer can break while giving right results, and what a student is told of each."""

from __future__ import annotations

from .key import Mistake

MUTATES_INPUT = "mutates-input"
LIBRARY_CALL = "library-call"
LOOP = "loop"


def mutates_input(name: str) -> Mistake:
    return Mistake(
        MUTATES_INPUT,
        f"`{name}` changes an argument that belongs to its caller. Operators such as `-=`, and "
        "assignment to an element, work in place: build a new value instead.",
    )


def library_call(name: str, library: str) -> Mistake:
    return Mistake(
        LIBRARY_CALL, f"`{name}` has `{library}` do the work. The exercise is to write it yourself."
    )


def loop(name: str) -> Mistake:
    return Mistake(
        LOOP,
        f"`{name}` runs more Python as its input grows: a loop, a comprehension, or a helper "
        "such as `np.vectorize` that hides one. Work on whole arrays at once.",
    )
