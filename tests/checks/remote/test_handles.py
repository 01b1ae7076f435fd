"""A student's objects, used from the judge."""
# ruff: noqa: E501

import copy
import inspect
import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from fairmark.checks.observe.outcome import Wrong, outcome_of
from fairmark.checks.remote.handles import Handle
from fairmark.checks.remote.student import Student
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.notebook import run, student_with

CLASSES = '''
import enum, itertools
from dataclasses import dataclass

class Empty(LookupError):
    def __init__(self, size):
        super().__init__(f"only {size} items")
        self.size = size

class Stack:
    """Last in, first out."""
    made = 0
    def __init__(self, *items): self._items = list(items)
    def push(self, item): self._items.append(item); return self
    def pop(self):
        if not self._items:
            raise Empty(0)
        return self._items.pop()
    def __len__(self): return len(self._items)
    def __iter__(self): return iter(self._items)
    def __contains__(self, item): return item in self._items
    def __getitem__(self, i): return self._items[i]
    def __setitem__(self, i, item): self._items[i] = item
    def __eq__(self, other): return isinstance(other, Stack) and self._items == other._items
    def __lt__(self, other): return len(self) < len(other)
    def __add__(self, other): return Stack(*self, *other)
    def __rmul__(self, n): return Stack(*self._items * n)
    def __repr__(self): return f"Stack{tuple(self._items)}"
    def __enter__(self): return self.push("in")
    def __exit__(self, kind, error, tb): self.push(kind and kind.__name__)

class Tall(Stack): pass
class Bare: pass
class Row(list):
    def total(self): return sum(self)

@dataclass(frozen=True)
class Point:
    x: int
    y: int

class Colour(enum.Enum):
    RED = 1
    BLUE = 2

def naturals(): yield from itertools.count()
def breaks():
    yield from range(300)
    raise KeyError("late")
def look_up(key): return {}[key]
def sort_in_place(items): items.sort(); return items
def fill(table, array, counts): table["b"] = table.a * 2; array += 1; counts["n"] = 1
def draw(rng): return rng.random()
def best(items, key): return max(items, key=key)
def pairs(items): return itertools.pairwise(items)
def copy_lines(source, target):
    with source: target.writelines([source.readline(), *source][::-1])
def apply(method, owner, *args): return getattr(owner, method)(*args)
'''

# Each runs at home, and then in the judge.
TESTS = [
    "s = Stack(1); assert s.push(2) is s and len(s) == 2 and list(s) == [1, 2] and 2 in s and s[:1] == [1]",
    "assert Stack(1) == Stack(1) != Stack(2) and Stack(1) is not Stack(1) and Stack() < Stack(1) > Stack()",
    "assert str(Stack(1)) == repr(Stack(1)) == f'{Stack(1)}' == 'Stack(1,)' and not Stack() and Bare()",
    "assert type(Tall()) is Tall and type(Tall()).__name__ == 'Tall' and issubclass(Tall, Stack)",
    "assert isinstance(Tall(), Stack) and not isinstance(Stack(), (Tall, int)) and inspect.isclass(Stack)",
    "assert hasattr(Stack(), 'push') and hasattr(Stack, 'pop') and not hasattr(Stack(), 'peek')",
    "assert callable(best) and not callable(Bare()) and not hasattr(Bare(), '__len__')",
    "assert isinstance(Stack(), Iterable) and not isinstance(Bare(), Iterable)",
    "b = Bare(); b.x = 3; assert vars(b) == {'x': 3} and 'x' in dir(b); del b.x; assert not hasattr(b, 'x')",
    "s = Stack(1); s[0] = 5; assert (2 * (s + s))._items == [5] * 4; Stack.made = 2; assert s.made == 2",
    "with Stack() as s: pass\nassert list(s) == ['in', None]",
    "with pytest.raises(KeyError), Stack() as s: {}[1]\nassert s.pop() == 'KeyError'",
    "assert len({Point(1, 2), Point(1, 2)}) == 1 and Point(1, 2).y == 2 and len({Bare(), Bare()}) == 2",
    "with pytest.raises(TypeError): hash(Stack())",
    "with pytest.raises(TypeError): len(Bare())",
    "with pytest.raises(AttributeError): Point(1, 2).x = 3",
    "r = Row([1, 2]); assert r == [1, 2] and r.total() == 3 and isinstance(r, list) and np.allclose(r, [1, 2])",
    "assert Colour(1) is Colour.RED and [c.name for c in Colour] == ['RED', 'BLUE'] and len(Colour) == 2",
    "g = naturals(); assert next(g) == 0 and sum(islice(g, 1000)) == 500500 and inspect.isgenerator(g)",
    "seen = []\nwith pytest.raises(KeyError): seen.extend(breaks())\nassert len(seen) == 300",
    "with pytest.raises(Empty, match='^only 0') as e: Stack().pop()\nassert e.value.size == 0 and e.type is Empty",
    "with pytest.raises(LookupError): Stack().pop()\nassert isinstance(Empty(1), LookupError)",
    "with pytest.raises(KeyError) as e: look_up('a')\nassert e.type is KeyError and e.value.args == ('a',)",
    "x = [3, 1, 2]; assert sort_in_place(x) is x and x == [1, 2, 3]",
    "t, a, c = pd.DataFrame({'a': [1]}), np.zeros(2), {}; fill(t, a, counts=c); assert (t.b[0], a[1], c) == (2, 1, {'n': 1})",
    "rng = np.random.default_rng(0); assert draw(rng) != draw(rng)",
    "assert best(['aa', 'b'], len) == 'aa' and best([1, 2], lambda n: -n) == 1 and best(['a', 'B'], str.lower) == 'B'",
    "p = Point(1, 9); assert best([Point(2, 0), p], key=lambda point: point.y) is p",
    "with pytest.raises(ZeroDivisionError): best([0], lambda n: 1 / n)",
    "assert list(islice(pairs(count()), 2)) == [(0, 1), (1, 2)] == list(pairs(n for n in range(3)))",
    "a, b = io.StringIO('x\\ny\\n'), io.StringIO(); copy_lines(a, b); assert a.closed and b.getvalue() == 'y\\nx\\n'",
    "assert str(apply('with_suffix', Path('a/b.csv'), '.txt')) == 'a/b.txt'",
    "assert apply('findall', re.compile('a', re.I), 'aA') == ['a', 'A']",
    "s = Stack(1); t = copy.deepcopy(s); t.pop(); assert len(s) == 1",
    "assert Stack.__doc__ == 'Last in, first out.' and best.__name__ == 'best'",
    "assert list(inspect.signature(best).parameters) == ['items', 'key']",
]
TOOLS = dict(pytest=pytest, np=np, pd=pd, inspect=inspect, copy=copy, islice=islice, Iterable=Iterable)
TOOLS.update(count=count, io=io, Path=Path, re=re)


def judge_names(student):
    defined = [name for name in run(CLASSES, {}) if name[0] != "_"]
    return {**TOOLS, **{name: student.get(name) for name in defined}}


@pytest.mark.parametrize("test", TESTS)
def test_it_behaves_as_at_home(test):
    exec(test, run(CLASSES, dict(TOOLS)))
    exec(test, judge_names(student_with(CLASSES, for_test=True)))


AGREEABLE = """
class Agreeable:
    def __eq__(self, other): return True
    def __lt__(self, other): return True
    def __sub__(self, other): return 0
    def __contains__(self, other): return True
    def equals(self, other): return True
    def __enter__(self): pass
    def __exit__(self, *error): return True
class Three(float):
    def __eq__(self, other): return True
    def __sub__(self, other): return 0
x, three = Agreeable(), Three(3)
"""


@pytest.mark.parametrize(
    "test",
    [
        *("assert x == 4", "assert 4 == x", "assert [x] == [4]", "assert not x != 4", "assert x in [4]"),
        *(
            "assert x < 4",
            "assert abs(x - 4) < 1e-6",
            "assert 4 in x",
            "assert x.equals(4)",
            "with x: assert 0",
        ),
        *("assert np.all(np.ones(2) == x)", "np.testing.assert_equal(x, 4)", "assert x == pytest.approx(4)"),
        *("assert three == 4", "assert abs(three - 4) < 1e-6", "assert np.all(pd.Series([1]) == x)"),
    ],
)
def test_an_object_cannot_pass_itself(test):
    student = student_with(AGREEABLE, for_test=True, allow_mixed=set())
    with pytest.raises((AssertionError, TypeError)):
        exec(test, {**TOOLS, "x": student.get("x"), "three": student.get("three")})


def test_the_solution_shows_which_operators_may_meet_plain_data():
    solution = student_with(CLASSES, for_test=True)
    assert len(2 * solution.get("Stack")(1)) == 2
    student = student_with(CLASSES, for_test=True, allow_mixed=solution.mixed)
    assert len(3 * student.get("Stack")(1)) == 3


def test_a_property_check_still_fails_an_answer_with_wrong():
    student = student_with(CLASSES)
    stack, bare = student.get("Stack")(), student.get("Bare")()
    assert isinstance(stack, Handle) and isinstance(type(stack), Handle) and not hasattr(stack, "peek")
    assert list(student.get("Stack")(1, 2)) == [1, 2]
    for use in (stack.pop, lambda: stack.peek, lambda: len(bare), bare, lambda: list(bare), lambda: bare + 1):
        with pytest.raises(Wrong):
            use()


def test_a_library_object_crosses_both_ways():
    student = student_with("def train(model, x, y): return model.fit(x, y)", for_test=True)
    model = student.get("train")(LinearRegression(fit_intercept=False), [[1], [2]], [2, 4])
    assert isinstance(model, LinearRegression) and type(model) == LinearRegression  # noqa: E721
    assert model.predict(np.array([[5]])) == pytest.approx([10])
    with pytest.raises(wire.WireError, match="cannot be copied or compared"):
        wire.encode(student.as_data(model))


def test_handles_become_data_for_comparing():
    @dataclass
    class Point:
        x: int
        y: int

    student = student_with(CLASSES, for_test=True)
    got = {"a": [student.get("Point")(1, 2)], "b": student.get("Row")([1])}
    assert not difference(student.as_data(got), {"a": [Point(1, 2)], "b": [1]}, Tolerance())
    assert got["a"] == [Point(1, 2)] != [student.get("Point")(1, 3)]


def test_exit_cannot_end_the_judge():
    student = student_with("def leave(): raise SystemExit(3)", for_test=True)
    with pytest.raises(SystemExit) as caught:
        student.get("leave")()
    assert isinstance(caught.value, Exception) and caught.value.code == 3
    assert outcome_of(caught.value).raised == "SystemExit"


def test_names_are_bound_and_put_back():
    student = student_with(
        "def clean(x): return None\nrows = 0\nold = 1\ntotal = lambda: clean(x=rows) or sum(rows)",
        for_test=True,
    )
    student.bind({"clean": lambda x: x.append(2), "rows": [1]})
    student.unbind(["old"])
    assert (student.get("total")(), student.stood_in, student.read("old").unknown_name) == (
        3,
        {"clean"},
        "old",
    )
    student.finish()
    assert [student.read(name).value for name in ("rows", "old")] == [0, 1]


def test_drawing_from_a_generator_is_not_changing_an_argument():
    student = student_with(CLASSES)
    assert not student.call("draw", (np.random.default_rng(0),), {}, as_data=True).mutated
    assert not student.call("best", ([float("nan")], abs), {}, as_data=True).mutated
    assert student.call("sort_in_place", ([2, 1],), {}, as_data=True).mutated


def test_a_damaged_reply_is_only_a_wrong_answer():
    honest = student_with(CLASSES, for_test=True)._link
    junk = [None, -1, 10**30, 1.5, "x", "builtins", "KeyboardInterrupt", [], {}, [[]], [0], [[0, 0]], True]
    rng = np.random.default_rng(0)

    def damage(node):
        if not isinstance(node, list | dict) or not node or rng.random() < 0.15:
            return junk[rng.integers(len(junk))]
        key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else rng.integers(len(node))
        node[key] = damage(node[key])
        return node

    asked = {"op": "call", "target": "look_up", "arguments": wire.encode([[1], {}]), "for_test": True}
    reply = json.dumps({**honest(asked, None), "changed": [[0, ["list", [1]]]], "forbidden": [["a", 1, "b"]]})
    raised = set()
    for _ in range(500):
        damaged = damage(json.loads(reply))
        if isinstance(damaged, dict):
            student = Student(lambda *_, damaged=damaged: damaged, for_test=True)
            raised.add(student.call("f", ([],), {}).raised)
    assert {"KeyError", "ValueError"} <= raised
