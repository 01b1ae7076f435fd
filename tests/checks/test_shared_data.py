"""Containers that the judge and the student's process keep alike."""

import random

import numpy as np
import pytest

from fairmark.checks.answers import in_process
from fairmark.checks.cells import flow
from fairmark.checks.proxy import Student
from fairmark.judge.cells.aliasing import needs_shared_data
from tests.checks.notebook import run

ANSWERS = """
import copy
kept = []
def same(x): return x
def shallow(x): return list(x)
def deep(x): return copy.deepcopy(x)
def twice(x): return [x, x]
def inside(x): return [{"key": (x, 1)}]
def keep(x): kept.append(x); return list(kept)
def grow(x): x.append(len(kept)); return []
def grow_kept(x): kept and kept[0].append(0); return []
"""
FUNCTIONS = ["same", "shallow", "deep", "twice", "inside", "keep", "grow", "grow_kept"]


def play(seed, functions, after_change):
    """All that the test can see after each of some random steps."""
    rng, values, seen = random.Random(seed), [[1], [[2], [3]]], []
    for step in range(12):
        value = rng.choice(values)
        inner = [item for item in value if type(item) is list]
        if rng.random() < 0.5:
            values.append(functions[rng.choice(FUNCTIONS)](value))
        else:
            rng.choice([value, *inner]).insert(0, step)
            after_change()
        seen.append((repr(values), [one is other for one in values for other in values]))
    return seen


@pytest.mark.parametrize("seed", range(60))
def test_calls_and_changes_give_what_they_would_at_home(seed):
    student = Student(in_process(run(ANSWERS, {})), at_home=True, shares_data=True)
    functions = {name: student.get(name) for name in FUNCTIONS}
    assert play(seed, functions, student.send_changes) == play(seed, run(ANSWERS, {}), lambda: None)


def test_the_changes_of_a_test_are_taken_back():
    names = {"whole": (whole := np.zeros(2)), "part": whole[:1]}
    student = Student(in_process(names), at_home=True, shares_data=True)
    seen = student.get("whole")
    student.get("part")[0] = 5
    student.send_changes()
    assert seen[0] == whole[0] == 5
    student.finish()
    assert whole[0] == 0


@pytest.mark.parametrize(
    "shared",
    [3, [[1]], [[1, 5]], [[[], 1]], [[1, ["list", [["object", ["shared", 1]]]]]], [[2, ["list", []]]]],
)
def test_a_damaged_reply_is_only_a_wrong_answer(shared):
    reply = {"value": ["object", ["shared", 1]], "shared": shared}
    assert Student(lambda *_: reply, at_home=True, shares_data=True).read("x").raised == "ValueError"


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("b = f(2)\nfor i in range(2):\n    b[i][i] = i + 1", True),
        ("given = [1]\nbag = f(given)\ngiven.append(2)", True),
        ("f().items().clear()", True),
        ("assert len(set(map(id, f(2)))) == 2", True),
        ("results = []\nresults.append(f(1))\nassert f(1) is not None and type(f(2)) is list", False),
        ("x = np.ones(3)\nx[0] = 5\nsame_as_solution(f(x))", False),
        ("t = f()\nt.pop('a')\nt['right'] = [1, 2]", False),
        ("t = f()\nright = load()\nt.sort()\nt.extend(right)", False),
        ("t = f(read(grader_file('a.csv')))\nt[0] = 1", False),
    ],
)
def test_data_is_shared_only_where_that_is_needed_and_tells_no_secret(test, expected):
    assert needs_shared_data(flow.statements(test), {"f"}, needed=False) is expected
