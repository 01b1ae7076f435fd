"""Judged cells that use what an earlier one set."""

import re

import pytest

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, solved

# The first answer, the first test, the cell between, the second test, and a wrong text for the cell between.
# In each, the second test could not fail if the first were run again.
SNAPSHOTS = {
    "left-alone": (
        "raw = [3, 1]",
        "kept = list(raw)",
        "low = min(raw)",
        "assert raw == kept",
        "low = raw.pop()",
    ),
    "set-anew": ("total = 3", "first = total", "total = 1 + 2", "assert total == first", "total = 4"),
    "rewritten": (
        "f = lambda x: x + x",
        "slow = f(4)",
        "f = lambda x: 2 * x",
        "assert f(4) == slow",
        "f = lambda x: x",
    ),
    "its-helper": (
        "h = lambda x: x\ng = lambda x: h(x) + 1",
        "was = g(1)",
        "h = lambda x: x * 1",
        "assert g(1) == was",
        "h = lambda x: x * 2",
    ),
    "by-a-helper-of-the-test": (
        "box = {'a': 1}",
        "def size():\n    return len(box)\nn = size()",
        "value = box['a']",
        "assert size() == n",
        "value = box.pop('a')",
    ),
    "by-a-helper-defined-below-its-caller": (
        "bag = [1]",
        "def outer():\n    return inner()\ndef inner():\n    return len(bag)\nheld = outer()",
        "item = bag[0]",
        "assert len(bag) == held",
        "item = bag.pop()",
    ),
    "by-a-call": (
        "log = [1]\ndef peek():\n    return log[-1]",
        "old = len(log)",
        "last = peek()",
        "assert len(log) == old",
        "last = log.pop()",
    ),
    "in-two-steps": (
        "xs = [2]",
        "ys = xs[:]\nzs = ys[:]",
        "top = max(xs)",
        "assert xs == zs",
        "top = xs.pop()",
    ),
}


def cells(name, answer, first, between, second):
    return [
        solved(f"{name}-1", answer),
        judged(f"{name}-first", 0, hidden=first),
        solved(f"{name}-2", between),
        judged(name, 1, hidden=second),
    ]


@pytest.mark.parametrize("is_public", [False, True])
def test_a_snapshot_is_taken_once_where_its_test_stands(tmp_path, is_public):
    sources = [cell for name, (*parts, _) in SNAPSHOTS.items() for cell in cells(name, *parts)]
    if is_public:
        sources = [re.sub("\n### .* HIDDEN TESTS", "", source) for source in sources]
    room = course(tmp_path, [SETUP, *sources])
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"right": {}, "wrong": {f"{name}-2": each[-1] for name, each in SNAPSHOTS.items()}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, dict.fromkeys(SNAPSHOTS, 0))


def test_a_hidden_part_builds_on_an_earlier_one(tmp_path):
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


def test_public_lines_may_rely_on_hidden_ones_as_under_nbgrader(tmp_path):
    sources = [
        SETUP,
        solved("push", "pile = []\ndef push(x):\n    pile.append(x)"),
        judged("first", 1, hidden="from math import isclose\npush(1)\nlimit = 2"),
        judged("by-an-import", 1, "assert isclose(1, 1) and push"),
        judged("by-an-effect", 1, "push(2)\nassert len(pile) == 2"),
        judged("by-a-variable", 1, "assert len(pile) == limit"),
        judged("by-its-body", 1, "for x in pile:", "assert x").replace("assert x", "    assert x"),
    ]
    room = course(tmp_path, sources)
    said = re.findall("cell `(.*)`: Its public lines need a hidden one", room.run("release", "hw"))
    assert said == ["by-an-effect", "by-a-variable", "by-its-body"]
    grade_class(room, {"right": {}, "wrong": {"push": "pile = [0]\npush = pile.append"}})
    assert (lost(room, "right"), list(lost(room, "wrong"))) == ({}, said)
