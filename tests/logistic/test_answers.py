"""The graders against synthetic answers, written as students write them.

answers/<exercise>.txt holds the bodies of answers, each under a line `--- VERDICT`. The verdict is `right`,
the ids of the mistakes to be named, `unnamed` (loses marks, with no name) or `junk` (earns nothing).
"""

import math
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import reference
from fairmark.testing import judge
from tests.logistic.notebooks import NOTEBOOKS, ROOT, cells

ANSWER_CELLS = {id: cell for name in NOTEBOOKS for id, cell in cells(name).items() if cell.solution}


def table():
    for path in sorted((Path(__file__).parent / "answers").glob("*.txt")):
        _, *pieces = re.split(r"^--- (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for number, (verdict, body) in enumerate(zip(pieces[::2], pieces[1::2], strict=True)):
            yield pytest.param(path.stem, verdict, body, id=f"{path.stem}-{number}-{verdict}")


def notebook_with(**bodies):
    """A notebook's names, with each body typed into its answer cell and the reference for the rest."""
    names = {"np": np, "sp": sp, "math": math, **{name: sp.Symbol(name) for name in "pyz"}}
    names |= {name: getattr(reference, name) for name in reference.__all__}
    for exercise, body in bodies.items():
        given = ANSWER_CELLS[exercise].source.split("### BEGIN SOLUTION")[0].rstrip(" ")
        exec(given + textwrap.indent(body, "    " if given.startswith("def ") else ""), names)
    return names


@pytest.mark.parametrize(("exercise", "verdict", "body"), list(table()))
def test_answer(exercise, verdict, body):
    result = judge(ROOT, exercise, notebook_with(**{exercise: body}))
    if verdict == "right":
        assert (result.score, result.mistakes) == (result.max_score, []), result.message
    elif verdict == "junk":
        assert result.score == 0, result.checks
    else:
        assert result.score < result.max_score
        assert set(result.mistakes) == set(verdict.split()) - {"unnamed"}, result.message


@pytest.mark.parametrize("exercise", ["update", "gradient", "train", "predict"])
def test_a_wrong_sigmoid_is_charged_once(exercise):
    names = notebook_with(sigmoid="return 1 / (1 + np.exp(z))")
    for solved in ("gradient", exercise):
        exec(ANSWER_CELLS[solved].source, names)
    result = judge(ROOT, exercise, names)
    assert result.score == result.max_score
    assert "charged only once" in result.message


@pytest.mark.parametrize(
    ("exercise", "body", "mistakes"),
    [
        ("sigmoid", "return 1 / (1 + np.exp(-z))", []),
        (
            "softmax",
            "e = np.exp((z - z.max(-1, keepdims=True)) / temperature)\nreturn e / e.sum(-1, keepdims=True)",
            [],
        ),
        (
            "sigmoid",
            "try:\n    return np.exp(z) / (1 + np.exp(z))\n"
            "except FloatingPointError:\n    return 0.5 + 0.5 * np.tanh(z / 2)",
            [],
        ),
        ("sigmoid", "return np.exp(z) / (1 + np.exp(z))", ["overflow"]),
        ("sigmoid", "return 1 / (1 + np.exp(z))", ["sign-flipped"]),
    ],
)
def test_numpy_set_to_raise_its_warnings_costs_nothing(exercise, body, mistakes):
    names = notebook_with(**{exercise: body})
    with np.errstate(all="raise"):
        result = judge(ROOT, exercise, names)
        assert np.geterr()["over"] == "raise"
    assert (result.score == result.max_score, result.mistakes) == (not mistakes, mistakes), result.message
