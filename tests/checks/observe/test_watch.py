"""Which of a student's lines ran, raised or used what is forbidden, and what they printed."""

import pytest

from fairmark.checks.cells.watch_again import watch_again
from fairmark.checks.observe.forbidden import unknown
from fairmark.checks.observe.where import describe_error, stopped_at
from tests.checks.notebook import run, student_with

LINES = """
import json
import numpy as np
def parse(text):
    return json.loads(text)
def outer(text):
    return parse(text)
def entropy(p):
    logs = np.log(p)
    terms = p * logs
    return -terms.sum()
def sign(x):
    if x < 0:
        return -1
    return None
def forgets(x):
    x + 1
def spins(x):
    for _ in range(10**6):
        try:
            x += 1
        except:
            pass
"""


def test_the_line_that_raised_is_the_students_innermost():
    outcome = student_with(LINES).call("outer", ("{",), {})
    assert [(where.line, where.text) for where in outcome.trace] == [
        (4, "return json.loads(text)"),
        (6, "return parse(text)"),
    ]
    assert (outcome.where.line, outcome.where.by) == (4, "raised")


def test_the_line_that_was_interrupted():
    with pytest.raises(KeyboardInterrupt) as caught:
        run("def f():\n    raise KeyboardInterrupt\nf()", {"__name__": "__main__"})
    assert stopped_at(caught.value).line == describe_error(caught.value)["where"]["line"] == 2


def test_the_line_where_a_nan_first_appeared():
    import numpy as np

    student = student_with(LINES)
    assert student.call("entropy", (np.array([0.0, 1]),), {}, find_nan=True).where.text == "terms = p * logs"
    for p in ([0.5, 0.5], [np.nan]):
        assert student.call("entropy", (np.array(p),), {}, find_nan=True).where is None


def test_the_lines_that_ran_and_how_a_call_ended():
    student = student_with(LINES)
    outcome = student.call("sign", (1,), {}, cover=True)
    assert [where.line for where in outcome.lines] == [12, 14]
    assert not outcome.no_return and student.call("forgets", (1,), {}).no_return


@pytest.mark.parametrize("most", [50, 51, 52])
def test_a_step_limit_outlasts_a_bare_except(most):
    outcome = student_with(LINES).call("spins", (1,), {}, max_steps=most)
    assert (outcome.raised, outcome.where.by) == ("Stopped", "stopped")


def test_prints_are_passed_on_or_dropped(capsys):
    source = "def report(n): print('total ', n, ' ')\ndef flood(): print('x' * 2_000_000)"
    student = student_with(source, for_test=True)
    said = []
    student_with(source, on_print=said.append).call("flood", (), {})
    assert said[0].endswith("[and 1,000,001 more characters]\n")
    student.call("report", (1,), {})
    assert not capsys.readouterr().out
    student_with(source, on_print=lambda text: print(text, end="")).call("report", (1,), {})
    assert capsys.readouterr().out == "total  1  \n"


FORBID = [
    "sorted",
    "list.sort",
    "np.sort",
    "DataFrame.sort_values",
    "heapq",
    "set",
    "statistics.median",
    "scipy",
]
IMPORTS = "import builtins, functools, json, operator\nimport numpy as np, pandas as pd"


def used(body, earlier=""):
    student = student_with(IMPORTS, earlier, f"def f(x):\n    {body}")
    student.forbid(FORBID, given=["provided"])
    outcome = student.call("f", ([2, 1],), {})
    assert not outcome.raised, outcome.error
    return list(student.forbidden_used)


@pytest.mark.parametrize(
    ("body", "earlier", "name"),
    [
        ("return sorted(x)", "", "sorted"),
        ("return s(x)", "s = sorted", "sorted"),
        ("return list(map(sorted, [x]))", "", "sorted"),
        ("return list(map(s, [x]))", "s = functools.partial(sorted)", "sorted"),
        ("return s(tuple(x))", "s = functools.cache(sorted)", "sorted"),
        ("return list(map(ways['a'], [x]))", "ways = {'a': sorted}", "sorted"),
        ("return getattr(builtins, 'sor' + ''.join('ted'))(x)", "", "sorted"),
        ("return list(map(getattr(builtins, 'sorted'), [x]))", "", "sorted"),
        ("return eval('sorted(x)')", "", "sorted"),
        ("return helper(x)", "def helper(x): return [sorted(x) for _ in x]", "sorted"),
        ("return sorted(x)", "def sorted(x): return builtins.sorted(x)", "sorted"),
        ("return each(['ba']).size", "each = np.vectorize(sorted, [object])", "sorted"),
        (
            "(t := Thread(target=lambda: sorted(x))).start(); t.join()",
            "from threading import Thread",
            "sorted",
        ),
        ("x[:].sort()", "", "list.sort"),
        ("list(map(list.sort, [x]))", "", "list.sort"),
        ("operator.methodcaller('sort')(x)", "", "list.sort"),
        ("return s(x)", "from numpy import sort as s", "np.sort"),
        ("return pd.DataFrame({'a': x}).sort_values('a')", "", "DataFrame.sort_values"),
        ("from heapq import heapify; heapify(x)", "", "heapq"),
        ("import statistics; return statistics.median(x)", "", "statistics.median"),
        ("return set(x)", "", "set"),
        ("return squash(x)", "from scipy.special import expit as squash", "scipy"),
    ],
)
def test_what_is_forbidden_is_seen_under_any_name(body, earlier, name):
    assert used(body, earlier) == [name]


@pytest.mark.parametrize(
    ("body", "earlier"),
    [
        ("return sorted(x)", "def sorted(x): return x"),
        ("sorted = [min(x)]; return sorted", ""),
        ("return Pile().sort()", "class Pile(list):\n    def sort(self): return 1"),
        ("return json.dumps({'b': 1, 'a': 2}, sort_keys=True), np.unique(x), np.median(x)", ""),
        ("return pd.DataFrame({'a': x}).nlargest(1, 'a'), pd.Series(x).sort_values()", ""),
        ("return provided(x)", "def provided(x): return [sorted(x) for _ in x]"),
        ("return isinstance(x, set), 'sorted'", ""),
        ("import scipy.special; return np.exp(x)", ""),
        ("if not x:\n        return sorted(x)", ""),
    ],
)
def test_no_false_alarm(body, earlier):
    assert used(body, earlier) == []


def test_a_cell_that_is_run_is_watched_too():
    cell = "def f(x: set): pass\nfor max in [1]: y = max\ntop = sorted([2, 1])"
    report = watch_again([cell], {"__name__": "__main__"}, ["sorted", "max", "set"], [])
    assert report["forbidden"] == [["sorted", 3, "top = sorted([2, 1])"]]


def test_a_name_that_stands_for_nothing_is_found():
    assert unknown([*FORBID, "sortd", "list.sorted", "np.linalg.inv"]) == ["sortd", "list.sorted"]


def test_a_call_after_a_long_loop_is_still_seen():
    assert used("for i in range(60_000):\n        abs(i)\n    x[:].sort()") == ["list.sort"]
