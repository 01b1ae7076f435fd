"""What an instructor is told by release, audit and grade."""

import re

import pytest

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, run_cells, solved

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
    "import asyncio; asyncio.run(half(2))": "line 2: .* cannot be called from a running event loop",
    "import pylab as p; same_as_solution(plotted(lambda _: half(2), p.gca()))": (
        "line 2: .*draws no data on a new figure"
    ),
    "same_as_solution(printed('nowhere'))": "line 2: No answer cell above has the id `nowhere`",
    "half(len(grader_file('key.csv').name))": "line 2: `grader_file` .* between the hidden-test markers",
}
# Each is the third line of its cell, and hidden.
HIDDEN_SLIPS = {
    "half(len(grader_file('absent.csv').name))": "line 3: There is no `absent.csv`",
    "y = grader_file('key.csv').name; assert Box().score([1], y)": "line 3: `.score` would give the held-out",
    "import sqlite3; sqlite3.connect(grader_file('key.csv')).execute(text)": "line 3: `execute` would run",
}


def test_release_names_every_cell_that_cannot_be_judged(tmp_path):
    tests = [judged(f"t{number}", 1, line) for number, line in enumerate(SLIPS)]
    tests += [judged(f"t{number}", 1, hidden=line) for number, line in enumerate(HIDDEN_SLIPS, len(SLIPS))]
    tests.append(judged("typo", 1, "same_as_solution(half(2))", options="--forbid sortd"))
    room = course(tmp_path, [SETUP, HALF, *tests], hidden_files={"key.csv": "1"})
    *lines, typo = room.run("release", "hw", code=1).splitlines()
    for number, (line, expected) in enumerate(zip(lines, (SLIPS | HIDDEN_SLIPS).values(), strict=True)):
        assert f"sheet.ipynb, cell `t{number}`" in line and re.search(expected, line), line
    assert "--forbid names `sortd`" in typo
    assert not room.release.exists()


def test_a_missing_package_is_named(tmp_path):
    room = course(tmp_path, [SETUP, "import no_such_package\nx = 2", HALF, judged("t", 1, "assert half(x)")])
    assert "imports no_such_package, which is neither beside it nor installed" in room.refusal(
        "release", "hw"
    )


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
    assert "a guess passes 1 of" in output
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


WEAK = {
    "same_as_solution(charge, atol=1e-9)": "A guess passes .*`atol=0`",
    "t = {'y': len(grader_file('a').name)}\nassert count(t) == t['y']": "the whole table that holds `t.'y'.`",
    "assert eval(text) == len(grader_file('a').name)": "may run a student's text as code",
    # These are sound.
    "same_as_solution(charge)": "",
    "t = {'y': grader_file('a').name}\nassert count(t['y']) == len(t['y'])": "",
    "for n in {2, 1}:\n    same_as_solution([n + 1, count([n])])": "",
}


def test_release_warns_of_checks_that_a_wrong_answer_would_pass(tmp_path):
    answer = solved("answer", "charge, text, count = 1.6e-19, '3 - 2', lambda r: len(r)")
    tests = [judged(f"t{number}", 1, hidden=test) for number, test in enumerate(WEAK)]
    sources = [SETUP, answer, *tests, judged("gift", 1, "assert np.pi > 3")]
    output = course(tmp_path, sources, hidden_files={"a": ""}).run("release", "hw")
    for number, expected in enumerate(WEAK.values()):
        said = re.findall(f"Warning: sheet.ipynb, cell `t{number}`: (.*)", output)
        assert len(said) == bool(expected) and re.search(expected, "".join(said)), (number, said)
    assert "Warning: An untouched notebook gets marks in the cell gift" in output


def test_release_warns_of_an_order_that_is_by_chance(tmp_path):
    columns = {"town": list("abcab"), "n": [3, 1, 3, 2, 5], "id": [4, 1, 2, 9, 3]}
    sources = [SETUP + f"import pandas as pd\nt = pd.DataFrame({columns})"]
    for name, solution, options in (
        ("rows", "t.sort_values('n')", ", order=True"),
        ("counts", "t.town.value_counts()", ", order=True"),
        ("waits", "t.town.value_counts()", ""),
        ("no_ties", "t.sort_values('id')", ", order=True"),
        ("from_set", "[n for n in set(t.n)]", ""),
        ("any_order", "list(set(t.n))", ", order=False"),
        ("sorted_set", "sorted(list(set(t.town)))", ""),
        ("alike", "t.n.sort_values()", ", order=True"),
    ):
        test = judged(f"test-{name}", 1, hidden=f"same_as_solution({name}{options})")
        sources += [solved(name, f"{name} = {solution}"), test]
    output = course(tmp_path, sources).run("release", "hw")
    said = re.findall("cell `test-(.*)`: Line 3 .* (that tie|from a set)", output)
    assert said == [("rows", "that tie"), ("counts", "that tie"), ("from_set", "from a set")]


def test_a_slip_is_named_in_the_instructors_own_notebook_too(tmp_path):
    test = judged("t", 1, "assert type(Box()) is Box\nfor n in (1, 2):\n    same_as_solution(half(n), tol=1)")
    shown = run_cells(tmp_path, [SETUP, HALF, test], as_student=False)
    assert "Line 4: `same_as_solution` has no option `tol`" in shown[-1]
