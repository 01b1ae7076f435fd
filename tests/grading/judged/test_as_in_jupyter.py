"""Ordinary tests, which share more with the answer than calls and data. Each does what it does in Jupyter."""

# ruff: noqa: E501
import re
from dataclasses import replace

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from fairmark.build.compile import compile_assignment
from fairmark.course.folder import Course
from fairmark.course.submission import Submission
from fairmark.grading.plan import Plan
from fairmark.grading.submission import grade_submission
from fairmark.runner.student_process import StudentProcess
from tests.grading.judged.courses import SETUP, THREAD, course, grade_class, judged, lost, run_cells, solved
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

GIVEN = """import asyncio, doctest, heapq, inspect, logging, math, os, queue, random, sqlite3, sys, time, unittest
from unittest import mock
import pandas as pd
from numpy.random import rand, seed
con = sqlite3.connect(':memory:')
con.executescript('create table t(n); insert into t values (1), (2)');"""
BOARD, SHARED_ROWS = "def board(n):\n    return [[] for _ in range(n)]", "def board(n):\n    return [[]] * n"
EXERCISES = {
    "a-query": Exercise(
        "query = 'select sum(n) as s from t'",
        "same_as_solution(pd.read_sql(query, con))",
        "query = 'select max(n) as s from t'", "The result differs in column 's'.",
        also_right="query = 'SELECT total(n) s FROM t'",
    ),
    "a-queue": Exercise(
        "def post(box):\n    box.put(1)",
        "box = queue.SimpleQueue()\npost(box)\nassert box.qsize() == 1",
        "def post(box):\n    pass", "A hidden check of `post(…)` failed.",
    ),
    "a-mock": Exercise(
        "def notify(mailer):\n    mailer.send('hi')",
        "mailer = mock.Mock()\nnotify(mailer)\nmailer.send.assert_called_once_with('hi')",
        "def notify(mailer):\n    mailer.send()", "A hidden check of `notify(…)` failed.",
    ),
    "without-map": Exercise(
        "def squares(xs):\n    return [x * x for x in xs]",
        "map = None\nassert squares([2]) == [4]",
        "def squares(xs):\n    return list(map(lambda x: x * x, xs))", "A hidden check of `squares(…)` raised TypeError.",
    ),
    "heap-rows": Exercise(BOARD, "b = board(3)\nheapq.heappush(b[0], 1)\nsame_as_solution(b)", SHARED_ROWS, "A hidden check of `board(…)` failed."),
    "slice-rows": Exercise(BOARD, "b = board(3)\nb[0][:] = [1]\nassert b == [[1], [], []]", SHARED_ROWS, "A hidden check of `board(…)` failed."),
    "many-rows": Exercise(BOARD, "b = board(10_001)\nb[0].extend([1])\nassert b[1] == []", SHARED_ROWS, "A hidden check of `board(…)` failed."),
    "sorts-the-given": Exercise(
        "low = min(raw)",
        "assert low == 1\nassert raw == [3, 1, 2]",
        "raw.sort()\nlow = raw[0]",
        "Your code changes `raw`",
        given="raw = [3, 1, 2]",
    ),
    "named-like-a-clock": Exercise(
        "def process_time(job):\n    return 2 * job",
        "same_as_solution(process_time(4))",
        "def process_time(job):\n    return job", "It goes wrong on `process_time(1)`.",
    ),
    "imported-seed": Exercise(
        "def draw():\n    return rand(2)",
        "seed(0)\nassert np.allclose(draw(), [0.5488135, 0.71518937])",
        "def draw():\n    return rand(2) / 2", "A hidden check of `draw()` failed.",
    ),
    "not-a-number": Exercise(
        "def model(x):\n    return x * 2",
        "assert len(model(pd.Series([1.0, 2.0]))) == 2",
        "def model(x):\n    return x[:1]", "A hidden check of `model(…)` failed.",
        also_right="def model(x):\n    return x * np.nan",
    ),
    "subclassed": Exercise(
        "class Tool:\n    def use(self):\n        return self.name()",
        "class Saw(Tool):\n    def name(self):\n        return 'saw'\nassert Saw().use() == 'saw'",
        "class Tool:\n    def use(self):\n        return 'tool'", "A hidden check of `Saw().use()` failed.",
    ),
    "evaluated": Exercise("sum_text = '1 + 1'", "assert eval(sum_text) == 2", "sum_text = '3'", "A hidden check of `sum_text` failed.", also_right="sum_text = '4 // 2'"),
    "shares-memory": Exercise(
        "def halves(x):\n    return x[::2].copy()",
        "x = np.ones(4)\nassert not np.shares_memory(halves(x), x) and halves(x).base is not x",
        "def halves(x):\n    return x[::2]", "A hidden check of `halves(…).base` failed.",
    ),
    "read-only": Exercise(
        "def scaled(x):\n    return x * 2",
        "x = np.ones(2)\nx.flags.writeable = False\nsame_as_solution(scaled(x))",
        "def scaled(x):\n    x *= 2\n    return x", "A hidden check of `scaled(…)` raised ValueError.", never_told=["would be right"],
    ),
    "patched-library": Exercise(
        "def root(x):\n    return x ** 0.5",
        "with mock.patch('math.sqrt') as sqrt:\n    root(4)\nsqrt.assert_not_called()",
        "def root(x):\n    return math.sqrt(x)", "A hidden check of `sqrt.assert_not_called` raised AssertionError.",
    ),
    "replaced-function": Exercise(
        "def ordered(xs):\n    return sorted(xs)",
        "kept, np.sort = np.sort, None\ntry:\n    assert ordered([2, 1]) == [1, 2]\nfinally:\n    np.sort = kept",
        "def ordered(xs):\n    return list(np.sort(xs))", "A hidden check of `ordered(…)` raised TypeError.",
    ),
    "its-source": Exercise(
        "def total(xs):\n    return sum(xs)",
        "assert 'for' not in inspect.getsource(total)",
        "def total(xs):\n    return sum(x for x in xs)", "A hidden check of `total` failed.",
    ),
    "its-imports": Exercise(
        "def hue():\n    return 0",
        "hue()\nassert 'wave' not in sys.modules",
        "def hue():\n    import wave\n    return 0", "A hidden check of `hue` failed.",
    ),
    "its-doctests": Exercise(
        "def inc(x):\n    '''\n    >>> inc(1)\n    2\n    '''\n    return x + 1",
        "(case,) = doctest.DocTestFinder().find(inc, globs={'inc': inc})\nassert not doctest.DocTestRunner().run(case).failed",
        "def inc(x):\n    '''\n    >>> inc(1)\n    2\n    '''\n    return x", "A hidden check of `inc` failed.",
    ),
    "awaited": Exercise(
        "async def later(x):\n    await asyncio.sleep(0)\n    return x",
        "assert await later(2) == 2",
        "async def later(x):\n    return -x", "A hidden check of `later(…)` failed.",
    ),
    "logged": Exercise(
        "def audit():\n    logging.getLogger('a').warning('late')",
        "with unittest.TestCase().assertLogs('a'):\n    audit()",
        "def audit():\n    print('late')", "A hidden check of `audit` failed.",
    ),
    "leaves-the-generator": Exercise(
        "def coin():\n    return random.Random(1).random()",
        "state = random.getstate()\ncoin()\nassert state == random.getstate()",
        "def coin():\n    random.seed(1)\n    return random.random()", "A hidden check of `coin` failed.",
    ),
    "environment": Exercise(
        "def mode():\n    return os.environ.get('MODE', 'slow')",
        "with mock.patch.dict(os.environ, MODE='fast'):\n    same_as_solution(mode())",
        "def mode():\n    return 'slow'", "A hidden check of `mode()` failed.",
    ),
    "through-a-given-table": Exercise(
        "def twice(x):\n    return 2 * x",
        "assert tools['twice'](2) == 4",
        "def twice(x):\n    return x", "A hidden check of `tools[…](…)` failed.",
        given_below="tools = {'twice': twice}",
    ),
    "a-huge-number": Exercise("big = math.factorial", "big(200)\nsame_as_solution(big(5))", "big = abs", "It goes wrong on `big(6)`."),
    "an-inherited-error": Exercise(
        "class Pile(list):\n    def pop(self):\n        raise IndexError",
        "pile = Pile()\nsame_as_solution(pile.pop())",
        "class Pile(list):\n    pop = list.clear", "A hidden check of `pile.pop()` should raise IndexError, but gave None.",
        also_right="class Pile(list):\n    pass",
    ),
    "a-name-in-a-query": Exercise(
        "def summed(t):\n    return t.a.sum()",
        "least = 3\npart = pd.DataFrame({'a': range(9)}).query('a > @least')\nsame_as_solution(summed(part.query('a > @least')))",
        "def summed(t):\n    return t.a.max()", "It goes wrong on `summed(pd.DataFrame({'a': [4, 5]}))`.",
        also_right="least = 5\npeek = lambda t: t.head(least)\nsummed = lambda t: sum(t.a)",
    ),
    "a-class-of-the-same-name": Exercise(
        "class Pet:\n    def kind(self):\n        return type(self).__name__",
        "class Dog(Pet):\n    pass\nsame_as_solution(Dog().kind())",
        "class Pet:\n    kind = lambda _: 'Pet'", "A hidden check of `Dog().kind()` failed.",
        also_right="class Pet:\n    kind = lambda self: type(self).__name__\nclass Dog(Pet): pass\ndemo = lambda: Dog()",
    ),
    "no-spare-name": Exercise(
        "kept_short = 1", "assert kept_short and 'spare' not in globals()", "spare = kept_short = 1", "A hidden check of `kept_short` failed."
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("ordinary"), GIVEN, EXERCISES)


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_fails(room, name):
    require_told(room, name, EXERCISES[name])


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}


def marked(root, sources, students, *settings, **files):
    room = course(root, sources, *settings, **files)
    room.run("release", "hw", "--skip-audit")
    grade_class(room, students)
    return room


def test_given_data_that_is_drawn_from_an_answer_is_the_students(tmp_path):
    sources = [
        SETUP,
        solved("sid", "SID = 1"),
        "### READ ONLY\ndata = np.random.default_rng(SID).random(9)",
        solved("m", "m = data.mean()"),
        judged("t", 1, hidden="assert np.isclose(m, data.mean())"),
    ]
    typed_in = "m = np.random.default_rng(1).random(9).mean()"
    room = marked(
        tmp_path, sources, {"right": {"sid": "SID = 7"}, "typed": {"sid": "SID = 7", "m": typed_in}}
    )
    assert (lost(room, "right"), lost(room, "typed")) == ({}, {"t": 0})


@pytest.mark.parametrize("place", ["public", "hidden"])
def test_what_one_tests_call_does_is_there_for_the_next(tmp_path, place):
    sources = [
        SETUP + "import pandas as pd\ntable = pd.DataFrame({'a': [1, 2]})",
        solved("first", "def first():\n    table['b'] = table.a * 2\n    return table.b.sum()"),
        judged("t1", 1, **{place: "assert first() == 6"}),
        solved("second", "def second():\n    return (table.a * 2).max()"),
        judged("t2", 1, "assert second() == 4") if place == "public" else judged("t2", 1, hidden="assert second() == table.b.max()"),
    ]  # fmt: skip
    room = marked(tmp_path, sources, {"s": {"second": "def second():\n    return table.b.max()"}})
    assert lost(room, "s") == {}


def test_no_mark_depends_on_a_classmate(tmp_path):
    clock = "import time\ndef seconds(f):\n    began = time.time()\n    f()\n    return time.time() - began\n"
    sources = [
        SETUP + "import stopwatch, time",
        solved("work", "def work():\n    return 1"),
        judged("t", 1, hidden="assert stopwatch.seconds(work) < 1"),
    ]
    slow = {"work": "def work():\n    time.sleep(1.1)\n    return 1"}
    room = marked(tmp_path, sources, {"a-quick": {}, "b-slow": slow}, support={"stopwatch.py": clock})
    assert (lost(room, "a-quick"), lost(room, "b-slow")) == ({}, {"t": 0})


def test_using_up_or_replacing_what_was_given_is_charged_once(tmp_path):
    sources = [SETUP + "tickets = iter(range(9))\ndef half(x):\n    return x / 2"]
    for name, code in {
        "a": "1",
        "b": "next(tickets)",
        "c": "next(tickets)",
        "d": "half(8)",
        "e": "half(6)",
    }.items():
        sources += [
            solved(name, f"{name} = {code}"),
            judged(f"t{name}", 1, hidden=f"same_as_solution({name})"),
        ]
    students = {
        "uses-up": {"a": "a = list(tickets)[1]"},
        "uses-up-wrongly": {"a": "a = list(tickets)[2]"},
        "replaces": {"a": "a = 1\ndef half(x):\n    return x"},
        "replaces-wrongly": {"a": "a = 2\ndef half(x):\n    return x"},
    }
    room = marked(tmp_path, sources, students)
    assert [list(lost(room, student)) for student in students] == [["tb"], ["ta"], ["td"], ["ta"]]


def test_missing_values_do_not_pass_by_being_skipped(tmp_path):
    test = "s, want = pd.Series([1.0, 2.0]), pd.Series([2.0, 4.0])\nassert (f(s) - want).abs().sum() < 1e-9"
    sources = [
        SETUP + "import pandas as pd",
        solved("f", "def f(s):\n    return 2 * s"),
        judged("t", 1, hidden=test),
    ]
    room = marked(tmp_path, sources, {"right": {}, "nan": {"f": "def f(s):\n    return s * np.nan"}})
    assert (lost(room, "right"), lost(room, "nan")) == ({}, {"t": None})


FORBIDDEN = {
    "late": "def f(rows):\n    for _ in range(200_000):\n        pass\n    return list(map(sorted, rows))",
    "untraced": "import sys\ndef f(rows):\n    sys.settrace(None)\n    sys.setprofile(None)\n    return list(map(sorted, rows))",
    "by-another-name": "order = sorted\ndef f(rows):\n    for _ in range(200_000):\n        pass\n    return list(map(order, rows))",
}


def test_what_is_forbidden_is_not_missed_in_a_long_or_unwatched_run(tmp_path):
    right = "def f(rows):\n    for _ in range({}):\n        pass\n    return [[min(r), max(r)] for r in rows]"
    test = judged("t", 1, hidden="same_as_solution(f([[2, 1]]))", options="--forbid sorted")
    students = {name: {"f": code} for name, code in (FORBIDDEN | {"slow": right.format(200_000)}).items()}
    room = marked(tmp_path, [SETUP, solved("f", right.format(1)), test], students)
    assert lost(room, "slow") == {}
    for student in FORBIDDEN:
        assert lost(room, student) in ({"t": 0}, {"t": None})


def test_a_students_own_names_do_not_spoil_a_test_and_are_not_spoilt_by_it(tmp_path):
    test = "xs = [1, 2]\nassert sum(plus(x) for x in xs) == len(xs) + 3"
    sources = [
        SETUP,
        solved("plus", "def plus(x):\n    return x + 1"),
        judged("t", 1, test),
        solved("n", "n = 1"),
    ]
    room = course(tmp_path, [*sources, judged("u", 1, "same_as_solution(n)")])
    room.run("release", "hw", "--skip-audit")
    notebook = room.filled({"plus": "sum, xs = 0, 1\ndef plus(x):\n    return x + xs", "n": "n = xs + sum"})
    notebook.cells.insert(1, new_code_cell("len = 5"))
    room.hand_in("s", notebook)
    room.grade()
    assert lost(room, "s") == {}
    shown = run_cells(room.release.parent, [cell.source for cell in notebook.cells])
    assert re.findall("^[tu]: (passed)", "".join(shown), re.MULTILINE) == ["passed"] * 2


def test_a_magic_runs_in_a_judged_cell(tmp_path):
    test = judged("t", 1, hidden="took = %timeit -q -o -n1 -r1 f()\nassert took.best < 5 and f() == 1")
    room = marked(
        tmp_path, [SETUP, solved("f", "f = lambda: 1"), test], {"right": {}, "wrong": {"f": "f = int"}}
    )
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})


def test_the_courses_seed_decides_a_tests_unseeded_inputs(tmp_path):
    sources = [SETUP, solved("f", "f = abs"), judged("t", 1, "same_as_solution(f(np.random.rand()))")]
    stored = []
    for number, seed in enumerate((1, 1, 2)):
        room = course(tmp_path / str(number), sources, f"c.Fairmark.seed = {seed}")
        room.run("release", "hw", "--skip-audit")
        stored.append((room.release.parent / "selfcheck.json").read_text())
    assert stored[0] == stored[1] != stored[2]


def test_public_and_hidden_lines_share_their_names(tmp_path):
    test = judged("t", 1, "def check(v):\n    same_as_solution(f(v))\nn = 1\ncheck(n)", "n += 4\ncheck(n)")
    sources = [SETUP, solved("f", "f = lambda x: x + 1"), f"{test}\ncheck(n * 2)"]
    students = {"right": {}, "wrong": {"f": "f = lambda x: x + 1 if x < 9 else 0"}}
    room = marked(tmp_path, sources, students)
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})
    assert (
        "t: passed"
        in run_cells(room.release.parent, [c.source for c in room.filled(students["wrong"]).cells])[-1]
    )


@pytest.mark.parametrize("whose", ["given", "student"])
def test_a_notebook_that_cannot_be_forked_runs_a_fixed_number_of_times(tmp_path, monkeypatch, whose):
    started, start = [], StudentProcess.__init__
    monkeypatch.setattr(StudentProcess, "__init__", lambda *a, **k: started.append(1) or start(*a, **k))

    def runs(cells):
        sources = [SETUP + (THREAD if whose == "given" else "")]
        for n in range(cells):
            sources += [
                solved(f"f{n}", f"f{n} = abs"),
                judged(f"t{n}", 1, f"f{n}(1)", f"assert f{n}(-2) == 2"),
            ]
        room = course(tmp_path / str(cells), sources)
        room.run("release", "hw", "--skip-audit")
        answers = {f"f{n}": f"f{n} = {'abs' if n % 2 else 'int'}" for n in range(cells)}
        notebook = room.filled(answers | {"f0": f"{THREAD}f0 = int"})
        started.clear()
        plan = Plan(
            opened := Course.open(room.root), "hw", [compile_assignment(opened, "hw")[0].blueprint], True
        )
        work = replace(
            plan.work("s", Submission()), files={"sheet.ipynb": nbformat.writes(notebook).encode()}
        )
        graded = grade_submission(plan.bundle, work)
        scores = [graded.result.notebooks["sheet"][f"t{n}"].score for n in range(cells)]
        assert scores == [n % 2 for n in range(cells)]
        return len(started)

    assert runs(3) == runs(9)


def test_an_answers_own_draws_do_not_move_a_tests_inputs(tmp_path):
    line = "class Line:\n    def fit(self):\n        self.w = 2 + 0 * {}\n    def at(self, x):\n        return self.w * x"
    test = "np.random.seed(0)\nm = Line()\nfor _ in range(2):\n    m.fit()\n    x = np.random.rand()\n    same_as_solution(m.at(x))"
    sources = [SETUP, solved("line", line.format(1)), judged("t", 1, hidden=test)]
    assert lost(marked(tmp_path, sources, {"s": {"line": line.format("np.random.randn()")}}), "s") == {}


def test_one_hidden_part_does_not_help_the_next(tmp_path):
    sources = [SETUP + "data = [5, 1, 9, 2, 7]"]
    for name, result in (("top", "max(xs)"), ("middle", "sorted(xs)[2]")):
        test = judged(f"{name}-test", 1, hidden=f"same_as_solution({name}(data))")
        sources += [solved(name, f"{name} = lambda xs: {result}"), test]
    answers = {"top": "top = lambda xs: xs.sort() or xs[-1]", "middle": "middle = lambda xs: xs[2]"}
    assert lost(marked(tmp_path, sources, {"s": answers}), "s") == {"middle-test": 0}


def test_a_missing_answer_does_not_pass_as_the_magic_of_its_name(tmp_path):
    sources = [
        solved("recall", "def recall(a):\n    return a"),
        "### TEST --id t --points 1\nrecall(1); assert recall(2)",
    ]
    room = marked(tmp_path, sources, {"right": {}, "missing": {"recall": "x = 1"}})
    assert (lost(room, "right"), lost(room, "missing")) == ({}, {"t": 0})


def test_a_message_may_name_what_a_hidden_line_calls(tmp_path):
    answer = "class Net:\n    training = False\n    def eval(self):\n        return self\nnetwork = Net()"
    sources = [
        SETUP,
        solved("network", answer),
        judged("t", 1, hidden="network.eval().training\nassert network"),
    ]
    room = marked(tmp_path, sources, {"s": {"network": answer.replace("return self", "return 1 / 0")}})
    told = room.cells("s")["t"]["message"]
    assert "A hidden check of `network.eval()` raised ZeroDivisionError" in told
