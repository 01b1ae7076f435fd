"""Which of a test's functions are sent to the student's process, and which stay in the judge."""

import pytest

from fairmark.checks.remote.portable_functions import is_formula
from tests.checks.notebook import run, student_with

NAMES = """
import math, os
import numpy as np
from math import sin
from numpy.random import rand
k, labels, calls = np.float64(2), np.array([0, 1]), []
def scaled(by):
    return lambda x, shift=1, *, power=2: by * x**power + shift
def square(x): return x * x
def solution(x): return x
def itself(x): return x and itself(x - 1)
def counter():
    n = 0
    def f(x):
        nonlocal n
        n += 1
    return f
def tally(x):
    global k
    k += 1
"""


def is_input(function):
    return function.__name__ != "solution"


@pytest.mark.parametrize(
    "source",
    [
        "lambda x: k * np.exp(-x) + math.pi * sin(x)",
        "lambda x: sum(square(x) / n for n in range(1, 4))",
        "scaled(3)",
    ],
)
def test_a_formula_gives_the_same_there_and_never_calls_back(source):
    function = eval(source, run(NAMES, {}))
    student = student_with("def at(f, x): return f(x), f.__code__.co_code", for_test=True, is_input=is_input)
    assert student.get("at")(function, 0.5) == (function(0.5), function.__code__.co_code)


@pytest.mark.parametrize(
    "source",
    [
        *("solution", "lambda x: solution(x)", "lambda x: (x == labels).mean()", "lambda x, y=labels: y"),
        *("lambda x: calls.append(x)", "counter()", "tally", "itself", "lambda x: print(x)"),
        *("lambda x: np.random.rand()", "lambda x: rand()", "lambda x: os.getcwd()", "lambda x: undefined"),
    ],
)
def test_a_function_with_a_secret_or_a_side_effect_stays_in_the_judge(source):
    assert not is_formula(eval(source, run(NAMES, {})), is_input)
