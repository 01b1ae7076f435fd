"""Judged cells that use what an earlier one set."""

import re

import pytest

from tests.judge.cells.courses import SETUP, course, grade_class, judged, lost, solved

# The first answer, the first test, the cell between, the second test, and the name that may have changed.
# In each, the second test could not fail if the first were run again.
SNAPSHOTS = {
    "left-alone": ("raw = [3, 1]", "kept = list(raw)", "low = min(raw)", "assert raw == kept", "raw"),
    "set-anew": ("total = 3", "first = total", "total = 1 + 2", "assert total == first", "total"),
    "rewritten": ("f = lambda x: x + x", "slow = f(4)", "f = lambda x: 2 * x", "assert f(4) == slow", "f"),
    "its-helper": (
        "h = lambda x: x\ng = lambda x: h(x) + 1",
        "was = g(1)",
        "h = lambda x: x * 1",
        "assert g(1) == was",
        "h",
    ),
    "by-a-helper-of-the-test": (
        "box = {'a': 1}",
        "def size():\n    return len(box)\nn = size()",
        "value = box['a']",
        "assert size() == n",
        "box",
    ),
    "by-a-helper-defined-below-its-caller": (
        "bag = [1]",
        "def outer():\n    return inner()\ndef inner():\n    return len(bag)\nheld = outer()",
        "item = bag[0]",
        "assert len(bag) == held",
        "bag",
    ),
    "by-a-call": (
        "log = [1]\ndef peek():\n    return log[-1]",
        "old = len(log)",
        "last = peek()",
        "assert len(log) == old",
        "log",
    ),
    "in-two-steps": (
        "xs = [2]",
        "ys = xs[:]\nzs = ys[:]",
        "### READ ONLY\nxs.sort()",
        "assert xs == zs",
        "xs",
    ),
}


def cells(name, answer, first, between, second):
    return [
        solved(f"{name}-1", answer),
        judged(f"{name}-first", 0, hidden=first),
        between if between.startswith("###") else solved(f"{name}-2", between),
        judged(name, 1, hidden=second),
    ]


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    sources = [cell for name, (*parts, _) in SNAPSHOTS.items() for cell in cells(name, *parts)]
    return course(tmp_path_factory.mktemp("snapshots"), [SETUP, *sources]).run("release", "hw", code=1)


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshot_that_would_be_taken_again_is_refused(refusals, name):
    assert re.search(
        f"cell `{name}`.*It builds on .* when `{SNAPSHOTS[name][-1]}` may have changed", refusals
    )


def test_following_the_advice_catches_the_wrong_answer(tmp_path):
    *sources, _ = cells("t", *SNAPSHOTS["left-alone"][:4])
    room = course(tmp_path, [SETUP, *sources, "### TEST --points 1 --id t\n" + _hidden("assert raw == kept")])
    room.run("release", "hw")
    grade_class(room, {"right": {}, "wrong": {"t-2": "raw.sort()\nlow = raw[0]"}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})


def _hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


def test_what_cannot_have_changed_is_computed_again(tmp_path):
    answer = "rate = 2\nspare = [1]\ndef scale(x):\n    return x * rate"
    first = "x = np.sum(spare)\ny = scale(x) + rate"
    between = "import numpy as np\nmore = scale(1) + rate + 1"
    room = course(tmp_path, [SETUP, *cells("t", answer, first, between, "assert more == y + 1")])
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"right": {}, "wrong": {"t-2": "more = 4"}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})


def test_an_earlier_statement_that_saves_nothing_is_no_obstacle(tmp_path):
    first, again = "def show(x):\n    return len(x)\ngrid = [1, 2]", "def size():\n    return len(copy(grid))"
    sources = [
        *cells("t", first, "show(grid)", "n = len(grid)", "assert n == len(grid)"),
        *cells(
            "u", "size = lambda: 1", "print(size())", again, "from copy import copy\nprint()\nassert size()"
        ),
    ]
    assert "The solution passes" in course(tmp_path, [SETUP, *sources]).run("release", "hw")
