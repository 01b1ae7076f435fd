"""Exercises of many kinds in one notebook, with other right answers, and wrong ones with their messages."""

# ruff: noqa: E501
import re

import pytest

from tests.grading.judged.courses import SETUP, course, judged, lost, run_cells, solved
from tests.grading.judged.exercises import Exercise, graded, require_told

pytestmark = pytest.mark.thorough
GIVEN = """import dataclasses, functools, json, re, sqlite3, sys, tempfile, warnings
from pathlib import Path
import pandas as pd
import pytest
from dataclasses import dataclass
from datetime import date
from scipy import optimize, stats
sales = pd.DataFrame({"town": ["b", "a", "c"], "n": [2, 3, 1]})
probes = [0]
def probe():
    probes[0] += 1
    return 7
def bump(x):
    return np.exp(-x * x)"""
TAG = "class Tag:\n    def __enter__(self):\n        return self\n    def __exit__(self, *error):\n        return "
POINT = "class Point:\n    def __init__(self, x, y):\n        self.x, self.y = x, y\n"
EXERCISES = {
    "renamed-import": Exercise(
        "def fact(n):\n    return n * fact(n - 1) if n else 1",
        "same_as_solution([fact(0), fact(5)])",
        "from math import factorial as fact",
        "uses `math.factorial`",
        options="--forbid math.factorial",
    ),
    "swallowing": Exercise(
        TAG + "False",
        "with pytest.raises(KeyError):\n    with Tag():\n        raise KeyError('a')",
        TAG + "True",
        "should raise KeyError, but raised nothing.",
    ),
    "test-result": Exercise(
        "def compare(a, b):\n    return stats.ttest_ind(a, b, equal_var=False)",
        "result = compare([1, 2, 9], [4, 5, 6, 7])\nsame_as_solution([result.pvalue, result.df])",
        "def compare(a, b):\n    return stats.ttest_ind(a, b)",
        "A hidden check of `result.pvalue` failed.",
    ),
    "minimum": Exercise(
        "best = optimize.minimize(lambda v: (v[0] - 3) ** 2, [0])",
        "assert best.success\nsame_as_solution(best.x, atol=1e-3)",
        "best = optimize.minimize(lambda v: (v[0] + 3) ** 2, [0])",
        "`best.x`",
        also_right="best = optimize.minimize(lambda v: (v[0] - 3) ** 2, [1], method='Nelder-Mead')",
    ),
    "record": Exercise(
        "@dataclass\nclass Point:\n    x: int\n    y: int\ndef corners(n):\n    return [Point(0, n), Point(n, 0)]",
        "same_as_solution(corners(4))",
        POINT + "def corners(n):\n    return [Point(0, n), Point(n, n)]",
        "Something in the result is not right.",
        also_right=POINT + "def corners(n):\n    return [Point(0, n), Point(n, 0)]",
    ),
    "any-order": Exercise(
        "towns = list(sales.town)",
        "same_as_solution(towns, order=False)",
        also_right="towns = sorted(sales.town)",
    ),
    "uses-any-order": Exercise(
        "first = towns[0].upper()", "same_as_solution(first)", "first = towns[0]", "`first`"
    ),
    "column-types": Exercise(
        "typed_sales = sales.astype({'town': 'category', 'n': 'Int64'})",
        "same_as_solution(typed_sales.dtypes)",
        "typed_sales = sales.astype({'town': 'string', 'n': 'Int64'})",
        "differs in its values",
        also_right="typed_sales = sales.convert_dtypes().assign(town=pd.Categorical(sales.town))",
    ),
    "dict-view": Exercise(
        "def names(d):\n    return d.keys()",
        "same_as_solution(names({'a': 1, 'b': 2}))",
        "def names(d):\n    return d.values()",
        "A hidden check of `names(…)` failed.",
        also_right="names = sorted",
    ),
    "raises-nothing": Exercise(
        "def parse(text):\n    return json.loads(text)",
        "with pytest.raises(ValueError):\n    parse('{')",
        "def parse(text):\n    return text",
        "A hidden check of `parse(…)` should raise ValueError, but raised nothing.",
    ),
    "raises-another": Exercise(
        "def pick(d):\n    return d['a']",
        "with pytest.raises(KeyError):\n    pick({})",
        "def pick(d):\n    return d[0:1]",
        "raised TypeError, but should raise KeyError.",
    ),
    "in-place": Exercise(
        "def turn(xs):\n    xs.reverse()",
        "items = [1, 2]\nturn(items)\nassert items == [2, 1]",
        "def turn(xs):\n    xs = xs[::-1]",
        "A hidden check of `turn(…)` failed.",
    ),
    "prints": Exercise(
        "def hail(name):\n    print('Hi', name)",
        "same_as_solution(printed(hail, 'Ada'))",
        "def hail(name):\n    return 'Hi ' + name",
        "returning is not printing",
    ),
    "uncalled": Exercise(
        "def loud(text):\n    return text.upper()",
        "same_as_solution(loud('ab'))",
        "def loud(text):\n    return text.upper",
        "a function that has not been called",
    ),
    "lazy": Exercise(
        "def texts(xs):\n    return [str(x) for x in xs]",
        "same_as_solution(texts([1, 2]))",
        "def texts(xs):\n    return map(str, xs)",
        "an iterator whose items have not been collected",
    ),
    "objects-for-a-series": Exercise(
        "def lengths(xs):\n    return pd.Series([len(x) for x in xs])",
        "same_as_solution(lengths(['a', 'bb']))",
        "def lengths(xs):\n    return [len for x in xs]",
        "A hidden check of `lengths(…)` failed.",
    ),
    "dates": Exercise(
        "def nights(start, end):\n    return (end - start).days",
        "for day in (3, 9):\n    same_as_solution(nights(date(2020, 1, 1), date(2020, 1, day)))",
        "def nights(start, end):\n    return (end - start).days + 1",
        "It goes wrong on `import datetime; nights(",
    ),
    "seeded": Exercise(
        "def noise(n):\n    return np.random.rand(n)",
        "for n in (4, 6):\n    np.random.seed(n)\n    same_as_solution(noise(n))",
        "def noise(n):\n    return np.random.randn(n)",
        "A hidden check of `noise(…)` failed.",
        never_told=["It goes wrong on"],  # the call alone, without the seed, would be a false example
    ),
    "many-calls": Exercise(
        "def area(f, n):\n    return f(np.arange(n) / n).mean()",
        "for k in (1, 2):\n    same_as_solution(area(lambda x: k * bump(x), 300_000))",
        "def area(f, n):\n    return f(0.5)",
        "A hidden check of `area(…)` failed.",
        also_right="def area(f, n):\n    return sum(f(i / n) for i in range(n)) / n",
    ),
    "decorator": Exercise(
        "def cached(f):\n    return functools.wraps(f)(functools.cache(f))",
        "@cached\ndef fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
        "same_as_solution(fib(100))\nassert fib.__name__ == 'fib'",
        "def cached(f):\n    g = functools.cache(f)\n    return lambda n: g(n)",
        "A hidden check of `fib.__name__` failed.",
        also_right="def cached(f):\n    known = {}\n    @functools.wraps(f)\n    def g(n):\n"
        "        if n not in known:\n            known[n] = f(n)\n        return known[n]\n    return g",
    ),
    "pattern": Exercise(
        "digits = re.compile('[0-9]+')",
        "assert digits.fullmatch('12')",
        "digits = '[0-9]+'",
        "met text, which has no `.fullmatch`.",
    ),
    "open-file": Exercise(
        "def sign(file):\n    file.write('me')",
        "with tempfile.TemporaryFile('w+') as f:\n    sign(f)\n    f.seek(0)\n    assert f.read(2) == 'me'",
        "def sign(file):\n    file.write('me')\n    file.seek(2**31)\n    file.write('!')\n    file.seek(0)",
        "A hidden check of `sign(…)`",  # a gap takes no room on disk, but counts against the judge's limit
        also_right="def sign(file):\n    print('me', file=file, flush=True)",
    ),
    "same-row": Exercise(
        "def board(n):\n    return [[0] * n for _ in range(n)]",
        "for n in (2, 3):\n    b = board(n)\n    b[0][0] = 1\n    same_as_solution(b)",
        "def board(n):\n    return [[0] * n] * n",
        "A hidden check of `board(…)` failed.",
    ),
    "shallow-copy": Exercise(
        "def clone(grid):\n    return [row[:] for row in grid]",
        "g = [[1], [2]]\nassert clone(g) == g and clone(g)[0] is not g[0]",
        "def clone(grid):\n    return grid[:]",
        "A hidden check of `clone(…)` failed.",
    ),
    "view": Exercise(
        "square = np.ones((2, 2))\ntop = square[0].copy()",
        "top[0] = 9\nassert square[0, 0] == 1",
        "square = np.ones((2, 2))\ntop = square[0]",
        "A hidden check of `square[…]` failed.",
    ),
    "after-view": Exercise("edge = top.sum()", "assert edge == 2"),
    "rows-in-place": Exercise(
        "def mirror(grid):\n    for row in grid:\n        row.reverse()",
        "g = [[1, 2]]\nrow = g[0]\nmirror(g)\nassert row == [2, 1]",
        "def mirror(grid):\n    grid[:] = [row[::-1] for row in grid]",
        "A hidden check of `mirror(…)` failed.",
    ),
    "typed": Exercise(
        "def ask():\n    return int(input('n? ')) + int(input('m? '))",
        "from unittest import mock\nwith mock.patch('builtins.input', side_effect=['4', '5']):\n"
        "    same_as_solution(ask())",
        "def ask():\n    return input() + input()",
        "is text, but should be a single number",
    ),
    "duck": Exercise(
        "def weight(things):\n    return sum(thing.mass() for thing in things)",
        "class Stone:\n    def mass(self):\n        return 7\nsame_as_solution(weight([Stone(), Stone()]))",
        "def weight(things):\n    return len(things)",
        "A hidden check of `weight(…)` failed.",
    ),
    "overflow": Exercise(
        "def squash(x):\n    return 0.5 * (1 + np.tanh(x / 2))",
        "with np.errstate(over='raise'):\n    assert squash(np.array([-1000.0])) == 0",
        "def squash(x):\n    return 1 / (1 + np.exp(-x))",
        "raised FloatingPointError",
    ),
    "no-warning": Exercise(
        "def share(x):\n    return x / x.sum() if x.any() else x",
        "with warnings.catch_warnings():\n    warnings.simplefilter('error')\n    share(np.zeros(2))",
        "def share(x):\n    return np.nan_to_num(x / x.sum())",
        "A hidden check of `share(…)` gave a RuntimeWarning.",
    ),
    "warning": Exercise(
        "def old():\n    warnings.warn('use new', DeprecationWarning)",
        "with pytest.warns(DeprecationWarning, match='new'):\n    old()",
        "def old():\n    print('use new')",
        "A hidden check of `old` failed.",
    ),
    "one-for-two": Exercise(
        "def ends(xs):\n    return min(xs), max(xs)",
        "low, high = ends([1, 2])\nsame_as_solution(high - low)",
        "def ends(xs):\n    return min(xs)",
        "did not get the right number of values",
    ),
    "refusing": Exercise(
        "def root(x):\n    if x < 0: raise ValueError\n    return x**0.5",
        "same_as_solution(root(-1))",
        "def root(x):\n    return x**0.5",
        "should raise ValueError",
    ),
    "given-subclass": Exercise(
        "class Shape:\n    def cost(self):\n        return 2 * self.area()",
        "assert Tile().cost() == 2",
        "class Shape:\n    def cost(self):\n        return 3 * self.area()",
        "A hidden check of `Tile().cost()` failed.",
        given_below="class Flat(Shape):\n    pass\nclass Tile(Flat):\n    def area(self):\n        return 1",
    ),
    "given-decorated": Exercise(
        "def doubling(f):\n    return lambda x: 2 * f(x)",
        "assert step(1) == 4",
        "def doubling(f):\n    return f(None)",
        "failed with TypeError",
        given_below="@doubling\ndef step(x):\n    return x + 1",
    ),
    "given-default": Exercise(
        "rate = 3",
        "assert priced() == 3",
        "rates = 3",
        "name 'rate' is not defined",
        given_below="def priced(x=rate):\n    return x",
    ),
    "given-result": Exercise(
        "def after(x):\n    return x + 1",
        "assert callable(after) and two == 2",
        "def after(x):\n    return x",
        "failed.",
        given_below="two = after(1)",
    ),
    "not-the-library": Exercise(
        "def arrange(xs):\n    return [min(xs), max(xs)]",
        "assert arrange is not sorted and arrange([2, 1]) == [1, 2]",
        "arrange = sorted",
        "failed.",
    ),
    "none-of-the-library": Exercise(
        "def middle(xs):\n    return sum(xs) / 2",
        "assert middle not in (np.mean, np.median) and middle([1, 3]) == 2",
        "middle = np.median",
        "failed.",
    ),
    "library-class": Exercise(
        "decoder = json.JSONDecoder()",
        "assert type(decoder) is json.JSONDecoder",
        "decoder = json.JSONEncoder()",
        "A hidden check of `decoder` failed.",
    ),
    "unittest": Exercise(
        "def succ(x):\n    return x + 1",
        "import unittest\nclass Tests(unittest.TestCase):\n    def test_one(self):\n        self.assertEqual(succ(1), 2)\n"
        "assert unittest.main(argv=[''], exit=False).result.wasSuccessful()",
        "def succ(x):\n    return x",
        "failed.",
    ),
    "pickling": Exercise(
        "import pickle\nclass Box:\n    pass\ndef packed():\n    return len(pickle.dumps(Box())) > 0",
        "assert packed() and Box",
    ),
    "stderr": Exercise(
        "import sys\ndef check(x):\n    if x < 0:\n        print('negative', file=sys.stderr)",
        "import contextlib, io\nwith contextlib.redirect_stderr(io.StringIO()) as said:\n    check(1), check(-1)\n"
        "same_as_solution(said.getvalue())",
        "import sys\ndef check(x):\n    print('negative', file=sys.stderr)",
        "failed.",
    ),
    "object-unchanged": Exercise(
        "def total(node):\n    return node.n + (total(node.next) if node.next else 0)",
        "class Node:\n    def __init__(self, n, next=None):\n        self.n, self.next = n, next\n"
        "    def get(self):\n        return self.n\n"
        "head = Node(1, Node(2))\nassert total(head) == 3\nassert head.next.get() == 2",
        "def total(node):\n    node.next.n += node.n\n    return node.next.n",
        "failed.",
        also_right="def total(node):\n    node.next.seen = True\n    return node.n + node.next.n",
    ),
    "does-without": Exercise(
        "def bell(x):\n    return np.exp(-x * x)",
        "del bump\nassert bell(0) == 1",
        "def bell(x):\n    return bump(x)",
        "raised NameError",
    ),
    "keeps-its-input": Exercise(
        "class Pile:\n    def __init__(self, xs):\n        self.xs = list(xs)\n    def take(self):\n        return self.xs.pop()",
        "cards = [1, 2]\nassert Pile(cards).take() == 2\nassert cards == [1, 2]",
        "class Pile:\n    def __init__(self, xs):\n        self.xs = xs\n    def take(self):\n        return self.xs.pop()",
        "failed.",
    ),
    "inner-input": Exercise(
        "def last(rows):\n    return rows[0][-1]",
        "row = [1, 2]\nassert last([row]) == 2 and row == [1, 2]",
        "def last(rows):\n    return rows[0].pop()",
        "failed.",
    ),
    "example-with-shared-input": Exercise(
        "def least(xs):\n    return min(xs)",
        "xs = [4, 1, 2]\nsame_as_solution(least(xs))\nassert xs == [4, 1, 2]",
        "def least(xs):\n    return xs[0]",
        "It goes wrong on `least(",
    ),
    "one-input-twice": Exercise(
        "def fold(a, b):\n    a[:] = a + b[::-1]",
        "x = np.arange(3)\nfold(x, x)\nsame_as_solution(x.sum())",
        "def fold(a, b):\n    for i in range(3):\n        a[i] += b[2 - i]",
        "failed.",
    ),
    "reshaped-input": Exercise(
        "def corner(a):\n    return a.reshape(2, 2)[1, 1]",
        "flat = np.ones(4)\nassert corner(flat) == 1\nassert flat.shape == (4,)",
        "def corner(a):\n    a.shape = 2, 2\n    return a[1, 1]",
        "failed.",
    ),
    "given-counter": Exercise(
        "def sounding():\n    return probe()\nsounding()",
        "probes[0] = 0\nassert sounding() == 7\nassert probes[0] <= 1",
        "def sounding():\n    return max(probe(), probe())",
        "failed.",
        also_right="def sounding():\n    return probe()\nsounding(), sounding()",
    ),
    "prints-to-a-kept-stream": Exercise(
        "import sys\ndef greet(name, file=sys.stdout):\n    print('Hi', name, file=file)",
        "same_as_solution(greet('Ada'))",
        "def greet(name):\n    pass",
        "nothing was printed",
        also_right="from sys import stdout\ndef greet(name):\n    stdout.write('Hi ' + name)",
    ),
    "reset-counter": Exercise(
        "ticks = 0\ndef tick():\n    global ticks\n    ticks += 1\n    return 1\ndef once():\n    return tick()",
        "ticks = 0\nassert once() == 1\nassert ticks <= 1",
        "ticks = 0\ndef tick():\n    global ticks\n    ticks += 1\n    return 1\ndef once():\n    return tick() * tick()",
        "failed.",
    ),
    "inherits": Exercise(
        "class Animal:\n    def legs(self):\n        return 4\nclass Cat(Animal):\n    purrs = True",
        "assert Cat().legs() == 4 and 'purrs' in vars(Cat)\nassert 'legs' not in Cat.__dict__",
        "class Animal:\n    pass\nclass Cat(Animal):\n    purrs = True\n    def legs(self):\n        return 4",
        "failed.",
    ),
    "asserting": Exercise(
        "def positive(x):\n    assert x > 0\n    return x",
        "same_as_solution(positive(-1))",
        "def positive(x):\n    return x",
        "should raise AssertionError",
    ),
    "prints-in-a-list": Exercise(
        "def echo(n):\n    print(n)",
        "same_as_solution([echo(1), echo(2)])",
        "def echo(n):\n    pass",
        "nothing was printed",
    ),
    "sometimes-silent": Exercise(
        "def count_up(n):\n    for i in range(n):\n        print(i)",
        "same_as_solution(count_up(0))\nsame_as_solution(count_up(1))",
        "def count_up(n):\n    print(0 if n else 'banana')",
        "What was printed",
    ),
    "recursion": Exercise(
        "def down(n):\n    return [n] + down(n - 1) if n else []",
        "same_as_solution(down(3))\nsame_as_solution(down(5))",
        "def single(n):\n    return [n]\ndef down(n):\n    head = single(n)\n    return head + down(n - 1)",
        "RecursionError",
    ),
    "grouped": Exercise(
        "def sizes(groups):\n    return groups.size().tolist()",
        "same_as_solution(sizes(sales.groupby(sales.n > 1)))",
        "def sizes(groups):\n    return [1, 1]",
        "A hidden check of `sizes(…)` failed.",
    ),
    "database": Exercise(
        "def stocked(db):\n    return db.execute('select count(*) from stock').fetchone()[0]",
        "same_as_solution(stocked(shop))",
        "def stocked(db):\n    return 0",
        "A hidden check of `stocked(…)` failed.",
        given="shop = sqlite3.connect(':memory:')\nshop.executescript('create table stock(a); insert into stock values (1)');",
    ),
    "exits": Exercise(
        "def give_up(n):\n    sys.exit(n)",
        "with pytest.raises(SystemExit) as ended:\n    give_up(2)\nassert ended.value.code == 2",
        "def give_up(n):\n    raise RuntimeError(n)",
        "should raise SystemExit",
    ),
    "exits-for-an-error": Exercise(
        "def refuse():\n    raise RuntimeError",
        "with pytest.raises(RuntimeError):\n    refuse()",
        "def refuse():\n    sys.exit()",
        "raised SystemExit",
    ),
    "raised-from": Exercise(
        "def whole(text):\n    try:\n        return int(text)\n    except ValueError as error:\n        raise KeyError(text) from error",
        "with pytest.raises(KeyError) as caught:\n    whole('x')\nassert isinstance(caught.value.__cause__, ValueError)",
        "def whole(text):\n    raise KeyError(text)",
        "A hidden check of `caught.value.__cause__` failed.",
    ),
    "annotated": Exercise(
        "def spelt(x: int) -> str:\n    return str(x)",
        "same_as_solution(spelt.__annotations__)",
        "def spelt(x):\n    return str(x)",
        "The result lacks a key.",
    ),
    "as-a-dict": Exercise(
        "@dataclass\nclass Seat:\n    row: int\n    taken: bool = False",
        "same_as_solution(dataclasses.asdict(Seat(1)))\nassert [f.name for f in dataclasses.fields(Seat)] == ['row', 'taken']",
        "@dataclass\nclass Seat:\n    row: int\n    taken: bool = True",
        "A hidden check of `Seat(…)` failed.",
    ),
    "path": Exercise(
        "def as_csv(name):\n    return Path(name).with_suffix('.csv')",
        "same_as_solution([as_csv('a/b.txt')])\nassert as_csv('c.txt') == Path('c.csv')\nassert isinstance(as_csv('c'), Path) and Path(as_csv('c')).stem == 'c'",
        "def as_csv(name):\n    return Path(name + '.csv')",
        "A hidden check of `as_csv(…)` failed.",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("exercises"), GIVEN, EXERCISES)


def test_other_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}
    assert "Your `towns` has the right values" in room.cells("right")["uses-any-order-test"]["message"]


@pytest.mark.parametrize("name", [name for name, each in EXERCISES.items() if each.wrong])
def test_a_wrong_answer_is_told_why(room, name):
    require_told(room, name, EXERCISES[name])


def test_endless_recursion_is_shown_at_the_line_that_recurs(room):
    assert "down(n - 1)" in room.cells("wrong")["recursion-test"]["where"]["text"]


def test_the_self_check_sees_shared_values_and_what_it_does_to_them_stays(tmp_path):
    chosen = {name: EXERCISES[name] for name in ("view", "same-row", "typed")}
    sources = [SETUP]
    for name, each in chosen.items():
        sources += [solved(name, each.solution), judged(f"{name}-test", 1, each.test)]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    for kind, headline, total in (("solution", "passed", "4.0"), ("wrong", "not right", "12.0")):
        cells = room.filled({name: getattr(each, kind) for name, each in chosen.items()}).cells
        *shown, last = run_cells(
            room.release.parent, [*(cell.source for cell in cells), "print(square.sum())"]
        )
        assert re.findall("-test: (passed|not right)", "".join(shown)) == [headline] * 3
        assert last.strip() == total


def test_the_self_check_says_that_grading_forgives_an_accepted_order(tmp_path):
    sources = [SETUP + GIVEN]
    for name in ("any-order", "uses-any-order"):
        sources += [solved(name, EXERCISES[name].solution), judged(f"{name}-test", 1, EXERCISES[name].test)]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    answers = {"any-order": "towns = sorted(sales.town)", "uses-any-order": "first = towns[0].upper()"}
    shown = run_cells(room.release.parent, [cell.source for cell in room.filled(answers).cells])
    assert "grading uses the solution's `towns`" in shown[-1]
