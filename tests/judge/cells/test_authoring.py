"""What an instructor is told by release, audit and grade."""

import re

import pytest

from tests.judge.cells.courses import SETUP, course, grade_class, judged, lost, run_cells, solved

HALF = solved(
    "half",
    "def half(x):\n    return x / 2\nclass Box:\n    keep = lambda _, m: m.send()\ntext = '1 + 1'\n"
    "import pylab\naxes, letters = lambda: pylab.gca(), lambda: (c for c in 'ab')",
)
# Each is the second line of its cell.
SLIPS = {
    "same_as_solution(half(None))": "line 2: The solution raised TypeError.*at `return x / 2`",
    "assert half(2) == 2": "line 2: The solution fails this check",
    "same_as_solution(hlaf(2), half)": "line 2: This line raised NameError",
    "same_as_solution(Box())": "line 2: `Box\\(\\)` gives an object of type Box.*Compare what it holds",
    "same_as_solution(Box)": "line 2: `Box` gives an object of type Box.*Compare what it holds",
    "same_as_solution(axes())": "line 2: .*type Axes.*Compare what is drawn: `plotted",
    "same_as_solution(letters())": "line 2: .*type generator.*Compare its items",
    "same_as_solution(half(2), tol=1)": "line 2: .*has no option `tol`",
    "same_as_solution(half(2), points=5)": "line 2: .*add up to 5, but the cell is worth 1",
    "same_as_solution(half(2)": "line 2: This is not valid Python",
    "%timeit half(2)": "line 2: A judged cell is plain Python",
    "assert eval(text) == 2": "line 2: `eval` would run a student's text",
    "class Crate(Box): pass": "line 2: A test cannot make `Crate` from a student's class",
    "assert not np.shares_memory(half(np.ones(2)), 0)": "line 2: The judge cannot see where",
    "np.divide = None; assert half(2)": "line 2: Replacing `np.divide` would not .*--forbid np.divide",
    "kept = sum; sum = None; assert half(2)": "line 2: Replacing `sum`",
    "from unittest.mock import patch; patch('math.sqrt').start(); half(2)": "line 2: Replacing `math.sqrt`",
    "from unittest.mock import patch\nwith patch('time.sleep') as s: half(2), s.assert_not_called()": (
        "line 3: Replacing `time.sleep`"
    ),
    "setattr(np, 'sort', None); assert half(2)": "line 2: Replacing `np.sort`",
    "assert half(2) and 'for' not in In[-2]": "line 2: The judge cannot read the student's source",
    "import sys; assert half(2) and 'scipy' not in sys.modules": "line 2: The judge cannot see what",
    "x = np.ones(2); x.flags.writeable = False; half(x)": "line 2: The judge cannot make .* read-only",
    "import time as t; t.process_time(); assert half(2)": "line 2: The judge cannot measure",
    "import IPython; assert half(2) and IPython.get_ipython()": "line 2: The judge cannot use",
    "import doctest; assert half(2) and not doctest.testmod().failed": "line 2: The judge cannot run the",
    "assert await half(2)": "line 2: The judge cannot await",
    "import asyncio; asyncio.run(half(2))": "line 2: The judge cannot await",
    "import random; s = random.getstate(); half(2); assert s == random.getstate()": "line 2: .* the state of",
    "import logging as g; g.root.addHandler(g.NullHandler()); half(2)": "line 2: .* code logs",
    "x = np.ones(2); assert half(x).base is not x": "line 2: The judge cannot see where",
    "import unittest as u; u.TestCase().assertLogs(); half(2)": "line 2: .* code logs",
    "import sqlite3; sqlite3.connect(':memory:').execute(text)": "line 2: `execute` would run a student's",
    "y = grader_file('key.csv').name; assert Box().score([1], y)": "line 2: `.score` would give the held-out",
    "import pylab as p; same_as_solution(plotted(lambda _: half(2), p.gca()))": (
        "line 2: .*draws no data on a new figure"
    ),
    "from unittest.mock import Mock; Box().keep(Mock())": "line 2: It passes an object such as a Mock",
    "assert np.pi > 3": "every student would pass",
    "same_as_solution(np.pi)": "every student would pass",
    "same_as_solution(printed('nowhere'))": "line 2: No answer cell above has the id `nowhere`",
    "half(len(grader_file('absent.csv').name))": "line 2: There is no `absent.csv`",
    "half(len(grader_file('key.csv').name))": "line 2: The public part.*between the hidden-test markers",
}


def test_release_names_every_cell_that_cannot_be_judged(tmp_path):
    tests = [judged(f"t{number}", 1, line) for number, line in enumerate(SLIPS)]
    tests.append(judged("typo", 1, "same_as_solution(half(2))", options="--forbid sortd"))
    room = course(tmp_path, [SETUP, HALF, *tests], hidden_files={"key.csv": "1"})
    *lines, typo = room.run("release", "hw", code=1).splitlines()
    for number, (line, expected) in enumerate(zip(lines, SLIPS.values(), strict=True)):
        assert f"sheet.ipynb, cell `t{number}`" in line and re.search(expected, line), line
    assert "--forbid names `sortd`" in typo
    assert not room.release.exists()


def test_a_missing_package_is_named(tmp_path):
    room = course(tmp_path, [SETUP, "import no_such_package\nx = 2", HALF, judged("t", 1, "assert half(x)")])
    assert "imports no_such_package, which is not installed" in room.refusal("release", "hw")


def test_the_audit_finds_luck_gifts_guesses_and_survivors(tmp_path):
    sources = [
        SETUP + "noise = np.random.rand(5)",
        solved("grade", "def grade(x):\n    return x + 1 if x >= 50 else 0"),
        judged("weak", 1, hidden="same_as_solution(grade(10))\nsame_as_solution(grade(20))"),
        judged("gift", 1, hidden="try:\n    grade('x')\nexcept Exception:\n    pass"),
        solved("mean", "mean = noise.mean()"),
        judged("luck", 1, hidden="same_as_solution(mean)"),
    ]
    output = course(tmp_path, sources).run("audit", "hw", code=1)
    assert re.search("The solution fails the cell luck .* Seed whatever is random", output)
    assert "An untouched notebook gets marks in the cell gift" in output
    assert "in weak: A guess passes lines 3, 4: always `0`" in output
    assert "survives: x >= 50 -> x > 50" in output
    assert "survives: x >= 50 -> x < 50" not in output and "survives: 0 -> 1" not in output


# Tests as existing courses write them, each with an answer that it must fail.
MOVED = {
    "calls-helper": (
        "def square(x):\n    return x * x\ndef norm(x):\n    return square(x) + 1",
        "kept = square\ndel square\ntry:\n    norm(1)\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('norm must use square')\nfinally:\n    square = kept",
        "def square(x):\n    return x * x\ndef norm(x):\n    return x * x + 1",
    ),
    "changes-global": (
        "stock = []\ndef add(x):\n    stock.append(x)",
        "add(4)\nassert stock == [4]",
        "stock = []\ndef add(x):\n    pass",
    ),
    "changes-given": ("table['b'] = 2", "assert table == {'a': 1, 'b': 2}", "table['b'] = 3"),
    "changes-argument": (
        "def grow(xs):\n    xs.append(1)",
        "xs = []\ngrow(xs)\nassert xs == [1]",
        "def grow(xs):\n    return xs + [1]",
    ),
    "seeded": (
        "def draw():\n    return np.random.rand()",
        "np.random.seed(0)\nassert round(draw(), 3) == 0.549",
        "def draw():\n    return np.random.randn()",
    ),
    "files": (
        "def shout(source, target):\n    with open(target, 'w') as f:\n        "
        "f.write(open(source).read().upper())",
        "with open('in.txt', 'w') as f:\n    f.write('hi')\nshout('in.txt', 'out.txt')\n"
        "assert open('out.txt').read() == 'HI'",
        "def shout(source, target):\n    pass",
    ),
    "redirected": (
        "def hello():\n    print('hello')",
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    hello()\n"
        "assert out.getvalue() == 'hello\\n'",
        "def hello():\n    return 'hello'",
    ),
    "given-class": (
        "def chain(n):\n    return Node(n, chain(n - 1)) if n else None",
        "assert isinstance(chain(2), Node) and chain(2).next.value == 1",
        "def chain(n):\n    return Node(n, Node(n, None))",
    ),
    "imports-for-it": (
        "def twin(x):\n    return copy(x)",
        "from copy import copy\nassert twin([1]) == [1]",
        "def twin(x):\n    return copy(x) * 2",
    ),
    "familiar-names": (
        "def first(rows):\n    return rows[0][0]",
        "max = None\nIn = np.eye(2)\nassert first(In) == In[0, 0] != max",
        "def first(rows):\n    return rows[0][1]",
    ),
    "in-globals": ("speed = 3", "assert 'speed' in globals()", "sped = 3"),
    "set-order": (
        "def lengths(words):\n    return {w: len(w) for w in words}",
        "found = lengths(['a', 'bb'])\nfor word in found:\n    same_as_solution(found[word])",
        "def lengths(words):\n    return {}",
    ),
    "derived": ("def cube(x):\n    return x**3", "assert eight == 8", "def cube(x):\n    return x * 3"),
    "score": (
        "def odd(x):\n    return x % 2",
        "(odd(1) == 1) / 2 + (odd(2) == 0) / 2",
        "def odd(x):\n    return 1",
    ),
}
GIVEN = """table = {'a': 1}
class Node:
    def __init__(self, value, next):
        self.value, self.next = value, next"""


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    sources = [SETUP + GIVEN]
    for name, (solution, test, _) in MOVED.items():
        given = ["eight = cube(2)"] if name == "derived" else []
        sources += [solved(name, solution), *given, judged(f"{name}-test", 1, hidden=test)]
    room = course(tmp_path_factory.mktemp("moved"), sources)
    room.run("release", "hw", "--skip-audit")
    backwards = {"set-order": "def lengths(words):\n    return {w: len(w) for w in words[::-1]}"}
    grade_class(room, {"right": backwards, "wrong": {name: wrong for name, (*_, wrong) in MOVED.items()}})
    return room


def test_tests_that_share_a_notebook_with_the_answer_still_tell_right_from_wrong(moved):
    assert lost(moved, "right") == {}
    assert lost(moved, "wrong") == {**{f"{name}-test": 0 for name in MOVED}, "score-test": 0.5}


def test_an_edited_solution_counts_only_if_it_passes(tmp_path):
    test = judged("t", 1, "assert rate(0) == 0", "same_as_solution(rate(10))")
    room = course(tmp_path, [SETUP, solved("rate", "def rate(x):\n    return x * 2"), test])
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s01": {"rate": "def rate(x):\n    return x * 3"}})
    for edit, said, scores in (("x + 3", "by the released tests", {"t": 0}), ("x * 3", "current source", {})):
        with room.editing_source() as notebook:
            notebook.cells[1].source = solved("rate", f"def rate(x):\n    return {edit}")
        assert said in room.grade()
        assert lost(room, "s01") == scores


def test_release_warns_of_checks_that_a_wrong_answer_would_pass(tmp_path):
    sources = [
        SETUP + "data = [3, 1]",
        solved("charge", "charge = 1.6e-19"),
        judged("tiny", 1, hidden="same_as_solution(charge)"),
        solved("ordered", "ordered = sorted(data)\ndef top(xs):\n    return max(xs)"),
        judged("blind", 1, hidden="same_as_solution(ordered)\nassert data == [3, 1]"),
        judged("sound", 1, hidden="same_as_solution(top(data))\nassert data == [3, 1]"),
    ]
    tiny, blind = re.findall("Warning: sheet.ipynb, (.*)", course(tmp_path, sources).run("release", "hw"))
    assert re.match("cell `tiny`: A guess passes .*`atol=0`", tiny)
    assert blind.startswith("cell `blind`: A check looks only at `data`")


BLIND = {
    "assert rows(1)\nassert 'spare' not in globals()": "Line 4 looks at nothing of the student's",
    "r = rows(2)\nr[0].extend([1, 2])\nassert r == [[1, 2], []]": "The change to `r` stays in the judge",
    "r = rows(len(grader_file('a').name) + 1)\nr[0].append(1)\nassert r == [[1], []]": "change to `r`",
    "r = rows(10_001)\nr[0].append(1)\nassert r[1] == []": "whether `r` shares .* 10,000 items",
    "assert tools['rows'](1) == rows(1) == [[]]": "A given cell makes `tools` from an answer",
    "t = {'y': len(grader_file('a').name)}\nassert count(t) == t['y']": "the whole table that holds `t.'y'.`",
    "import gc\nsame_as_solution(3 + len(gc.get_referents(rows)))": "Line 4 gives another value",
    "import os\nassert rows(1)\nassert os.environ['PATH']": "Line 5 looks at nothing",
    # These are sound.
    "for n in {2, 1}:\n    same_as_solution([n + 1, rows(n)])": "",
    "import os\nassert rows(1)\nassert not os.path.exists('a.tmp')": "",
    "t = {'y': grader_file('a').name}\nassert count(t['y']) == len(t['y'])": "",
    "r = rows(1)\nr.extend([[1], [2]])\nassert count(r) == 3": "",
    "assert 'rows' in globals()\nassert rows(In[0]) == [[]]": "",
    "calls = []\nrows(1, lambda: calls.append(1))\nassert len(calls) == 1": "",
}


def test_release_warns_of_what_the_judge_cannot_see(tmp_path):
    answer = "def rows(n, tell=int):\n    tell()\n    return [[] for _ in range(n)]\ncount = lambda r: len(r)"
    tests = [judged(f"t{number}", 1, hidden=test) for number, test in enumerate(BLIND)]
    sources = [SETUP + "In = [1]", solved("rows", answer), "tools = {'rows': rows}", *tests]
    output = course(tmp_path, sources, hidden_files={"a": ""}).run("release", "hw")
    for number, expected in enumerate(BLIND.values()):
        said = re.findall(f"cell `t{number}`: (.*)", output)
        assert len(said) == bool(expected) and re.search(expected, "".join(said)), (number, said)


def test_release_warns_of_an_order_that_is_by_chance(tmp_path):
    columns = {"town": list("abcab"), "n": [3, 1, 3, 2, 5], "id": [4, 1, 2, 9, 3]}
    sources = [SETUP + f"import pandas as pd\nt = pd.DataFrame({columns})"]
    for name, solution, options in (
        ("rows", "t.sort_values('n')", ""),
        ("counts", "t.town.value_counts()", ""),
        ("any_order", "t.town.value_counts()", ", order=False"),
        ("no_ties", "t.sort_values('id')", ""),
        ("two_keys", "t.sort_values(['n', 'id'])", ""),
        ("from_set", "list(set(t.town) - {'a'})", ""),
        ("sorted_set", "sorted(list(set(t.town)))", ""),
        ("alike", "t.n.sort_values()", ""),
        ("as_given", "t[['town', 'n']].iloc[[0, 3, 1]]", ""),
    ):
        test = judged(f"test-{name}", 1, hidden=f"same_as_solution({name}{options})")
        sources += [solved(name, f"{name} = {solution}"), test]
    output = course(tmp_path, sources).run("release", "hw")
    said = re.findall("cell `test-(.*)`: Line 3 .* (?:sorted by|takes them from) (.*?),", output)
    assert said == [("rows", "column 'n'"), ("counts", "their values"), ("from_set", "a set")]


def test_a_given_helper_that_reads_the_answers_source_is_refused_too(tmp_path):
    helper = "import inspect\ndef is_short():\n    return len(inspect.getsource(half)) < 99"
    room = course(tmp_path, [SETUP, HALF, helper, judged("t", 1, "assert is_short()")])
    assert "cell `t`: The judge cannot read the student's source" in room.run("release", "hw", code=1)


def test_a_slip_is_named_in_the_instructors_own_notebook_too(tmp_path):
    test = judged("t", 1, "assert type(Box()) is Box\nfor n in (1, 2):\n    same_as_solution(half(n), tol=1)")
    shown = run_cells(tmp_path, [SETUP, HALF, test], as_student=False)
    assert "Line 4: `same_as_solution` has no option `tol`" in shown[-1]
