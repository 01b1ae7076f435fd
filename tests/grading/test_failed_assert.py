"""A student is told what their code gave in a failed public assert, and watching changes no mark."""

import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import Classroom, check, marked

NOISY = "class Noisy:\n    def __repr__(self): told.append(1); return 'noisy'\ntold = []\n"
# The answer, the test, and what the message must hold.
TOLD = {
    "literal": ("def f(x): return x + 1", "assert f(3) == 6", "`f(3)` gave `4`."),
    "variable": ("f = [1, 2]", "assert len(f) == 3", "`f` is `[1, 2]`."),
    "loop": ("def f(x): return 1", "for n in (1, 5):\n    assert f(x=n) == n", "`f(x=5)` gave `1`."),
    "emptied": ("def f(xs): xs.clear()", "xs = [3, 1]\nassert f(xs) == 4", "`f([3, 1])` gave `None`."),
    "popped": ("def f(): return [1, 2]", "assert f().pop() == 1", "`f()` gave `[1, 2]`."),
    "first-call": ("n = [0]\ndef f(): n[0] += 1; return n[0]", "assert f() == 2", "`f()` gave `1`."),
    "helper": (
        "import numpy as np\ndef f(n): return np.arange(n)",
        "np.testing.assert_equal(f(2), [1, 2])",
        "`f(2)` gave `np.array([0, 1])`.",
    ),
    "long": ("def f(): return list(range(10**6))", "assert f() == []", "22, 23, ...]`."),
    "object": (f"{NOISY}def f(): return Noisy()", "assert f() == 1", "`f()` gave an object of type Noisy."),
    "prints": ("def f(): print(1)", "assert f() == 1", "printing is not returning"),
    "test-prints": ("def f(): pass", "print('trying')\nassert f() == 1", "Is a `return` missing?"),
    "blank-lines": ("def f(): return 0", "\n\nassert (\n    f()\n    == 1\n), 'no'", "`f()` gave `0`."),
}
# These pass under nbgrader.
UNDISTURBED = {
    "repr-not-called": ("", "assert not told"),
    "result-freed": (
        "freed = []\nclass Once:\n    def __del__(self): freed.append(1)\ndef f(): return Once()",
        "assert f()\nassert freed == [1]\nf()\nassert freed == [1, 1]",
    ),
    "built-ins-replaced": (
        "def f(xs): return xs[0]",
        "from unittest import mock\nxs = [1]\nwith mock.patch('builtins.len') as spy:\n"
        "    assert f(xs) == 1\nspy.assert_not_called()",
    ),
    "caught": (
        "def f(x): return x",
        "for n in (1, 2):\n    try:\n        assert f(n) == 2\n"
        "    except AssertionError:\n        assert n == 1",
    ),
    "variable-not-held": ("import numpy as np\nf = np.zeros(4)", "f.resize(8)\nassert len(f) == 8"),
    "called-later": ("def f(): return 1", "def later():\n    assert f() == 1\nassert f() == 1\nlater()"),
    "no-new-names": (
        "def f(): return 1",
        "before = dir()\nassert f() == 1\nassert {*dir()} <= {*before, 'before'}",
    ),
}
OTHERS = {
    "score": ("def f(): return 0.5", "f()"),
    "raises": ("def f(x): return 1 / x", "n = 0\nassert f(n) == 1"),
    "hidden": ("def f(x): return x", "assert f(1) == 1", "assert f(1) + f(4321) == 0"),
    "set-in-secret": ("def f(x): return x", "assert f(1) == 1", "secret = 4321"),
    "uses-secret": ("", "assert f(secret) == 0"),
}


@pytest.fixture(scope="module", params=["fork", "kernel"])
def cells(request, tmp_path_factory):
    cases = {**{name: case[:2] for name, case in TOLD.items()}, **UNDISTURBED, **OTHERS}
    source = []
    for name, (_, *test) in cases.items():
        stub = "### BEGIN SOLUTION\nf = None\n### END SOLUTION"
        source += [marked(new_code_cell, name, stub, solution=True), check(f"{name}-check", 1, *test)]
    folder = tmp_path_factory.mktemp("asserts")
    room = Classroom.classic(folder, f"c.Fairmark.runner = {request.param!r}", cells=source)
    room.hand_in("s01", room.filled({name: case[0] or "pass" for name, case in cases.items()}))
    room.grade()
    return {name.removesuffix("-check"): cell for name, cell in room.cells("s01").items()}


@pytest.mark.parametrize("name", TOLD)
def test_the_student_is_told_what_their_code_gave(cells, name):
    assert cells[name]["score"] == 0
    assert TOLD[name][2] in cells[name]["message"]


@pytest.mark.parametrize("name", UNDISTURBED)
def test_watching_changes_no_mark(cells, name):
    assert cells[name]["score"] == 1, cells[name]["message"]


def test_a_call_that_ends_the_cell_is_still_its_score(cells):
    assert cells["score"]["score"] == 0.5


def test_a_call_that_raises_is_shown_with_its_input(cells):
    assert cells["raises"]["example"] == "f(0)"


@pytest.mark.parametrize("name", ["hidden", "uses-secret"])
def test_nothing_hidden_is_shown(cells, name):
    assert cells[name]["score"] == 0
    assert "4321" not in str(cells[name]) and "gave" not in cells[name]["message"]
