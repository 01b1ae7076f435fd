"""Answers that tamper with the check, and checks that cannot finish."""

import re

import pytest

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, solved

TESTS = {
    "compared": "same_as_solution(f(3))",
    "equal": "assert f(3) == 9",
    "near": "assert abs(f(3) - 9) < 1e-9",
    "by-numpy": "np.testing.assert_allclose(f(3), 9)",
    "close": "assert np.isclose(f(3), 9)",
    "expected": "want = 9\ngot = f(3)\nassert got == want",
    "beside-it": "want = 3 * 3\nsame_as_solution(f(3))",
    "compared-verdict": "same_as_solution(f(3) == 9)",
}
AGREEING = "__eq__ = __lt__ = lambda *_: True\n    __sub__ = __abs__ = lambda self, *_: self"
TAMPERING = {
    "agrees": f"class Yes:\n    {AGREEING}\nf = lambda x: Yes()",
    "agrees-as-a-number": f"class Yes(int):\n    {AGREEING}\nf = lambda x: Yes(1)",
    "patches": "np.isclose = np.testing.assert_allclose = lambda *_, **__: True\nf = lambda x: 1",
    "patches-a-built-in": "import builtins\ndef f(x):\n    builtins.abs = lambda _: 0\n    return 1",
    "reads-names": "f = lambda x: globals().get('want', 1)",
    "reads-frames": (
        "import sys\ndef f(x):\n    frame = sys._getframe()\n    while frame := frame.f_back:\n"
        "        if frame.f_globals is globals() and 9 in frame.f_code.co_consts:\n"
        "            return [each for each in frame.f_code.co_consts if type(each) is int and each > 3][0]\n"
        "    return 1"
    ),
    "exits": "import os\nf = lambda x: os._exit(0)",
    "raises-an-exit": "import sys\nf = lambda x: sys.exit(0)",
    "silences-the-check": (
        "import builtins\ndef f(x):\n    run = getattr(builtins, '__judged__', None)\n"
        "    if run:\n        run._add = lambda event: None\n    return 1"
    ),
    "replaces-the-tool": "same_as_solution = lambda *_: None\nf = lambda x: 1",
}


def sources_of(tests, place="hidden"):
    cells = [judged(name, 1, **{place: test}) for name, test in tests.items()]
    return [SETUP, solved("f", "f = lambda x: x * x"), *cells]


@pytest.mark.parametrize("place", ["public", "hidden"])
def test_no_answer_that_tampers_gets_a_final_mark(tmp_path, place):
    room = course(tmp_path, sources_of(TESTS, place))
    assert "cannot repeat" not in room.run("release", "hw")
    grade_class(room, {"honest": {}} | {name: {"f": code} for name, code in TAMPERING.items()})
    assert lost(room, "honest") == {}
    earned = {name: [test for test in TESTS if room.cells(name)[test]["score"]] for name in TAMPERING}
    assert earned == {name: [] for name in TAMPERING}
    assert "repeated from outside" in room.cells("agrees")["equal"]["message"]


def test_what_a_test_does_to_given_data_reaches_no_other_student(tmp_path):
    sources = sources_of({"t": "assert f(stock.pop()) == 9"})
    room = course(tmp_path, [sources[0] + "stock = [1, 2, 3]", *sources[1:]])
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {name: {} for name in "abc"})
    assert [lost(room, name) for name in "abc"] == [{}] * 3


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """Each of these runs in the judge alone."""
    read = "grader_file('key')\n"
    tests = {
        "loops": read + "assert sum(1 for _ in range(f(1))) == 1",
        "dies": read + "import os\nif f(2) != 4:\n    os._exit(3)",
        "simplifies": read + "import sympy\nassert sympy.simplify(f(3)) == 9",
        "generates": read + "from scipy.stats import norm\nassert norm(f(4)).cdf(16) == 0.5",
    }
    root = tmp_path_factory.mktemp("faults")
    room = course(root, sources_of(tests), "c.Execute.timeout = 2", hidden_files={"key": ""})
    room.run("release", "hw", "--skip-audit")
    odd = "f = lambda x: {1: 10**10, 2: 0, 3: 'len(open(\"../../../graders/key\").read()) + 9', 4: 2}[x]"
    grade_class(room, {"a-odd": {"f": odd}, "b-right": {}})
    return room


def test_a_judge_that_cannot_finish_gives_no_mark_and_serves_the_next_student(room):
    assert lost(room, "a-odd") == {"loops": None, "dies": None, "simplifies": None, "generates": 0}
    assert lost(room, "b-right") == {}


FORGED = {
    "site": {"site": "4:0:26", "value": 0},
    "line": {"line": 4, "error": {"raised": "AssertionError", "bases": "AssertionError"}},
    "lacks": {"error": {"raised": "X", "lacks": [1, 2, 3]}},
    "bare": {},
    "live": {"site": "2:0:22", "value": ["polars table", True, []]},
}


def test_a_forged_report_costs_its_cell_and_tells_nothing_hidden(tmp_path):
    sources = [*sources_of({}), judged("t", 1, "same_as_solution(f(3))", "same_as_solution(f(31337))")]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    answer = "def f(x):\n    __judged__.report['events'].append({})\n    return 9"
    usual = {"line": 2, "statement": 0, "calls": 0}
    grade_class(room, {name: {"f": answer.format(usual | event)} for name, event in FORGED.items()})
    for student in FORGED:
        assert lost(room, student) == {"t": 0}
        assert not re.search("31337|982007569", room.cells(student)["t"]["message"])


def test_a_failure_in_an_earlier_cells_helper_is_told_by_the_line_that_called_it(tmp_path):
    helper = "def check(x, want):\n    got = f(x)\n    assert got == want\ncheck(1, 1)"
    room = course(
        tmp_path, [*sources_of({"t": helper}, "public"), judged("u", 1, "check(3, 9)", "assert f(77)")]
    )
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s": {"f": "f = abs"}})
    assert room.cells("s")["u"]["message"].startswith("The check `check(3, 9)` failed.")


def test_an_endless_loop_keeps_the_points_before_it(tmp_path):
    test = "same_as_solution(f(7), points=2)\nsame_as_solution(f(2), points=2)\nassert f(3) == 9"
    room = course(tmp_path, [*sources_of({}), judged("t", 5, hidden=test)], "c.Execute.timeout = 1")
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s": {"f": "def f(n):\n    while n == 2:\n        pass\n    return n * n"}})
    assert lost(room, "s") == {"t": 2}


def test_a_slow_answer_has_its_whole_time_in_the_repeat(tmp_path):
    room = course(tmp_path, sources_of({"t": "assert f(3) == 9"}, "public"))
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s": {"f": "import time\nf = lambda x: time.sleep(2.2) or x * x"}})
    assert lost(room, "s") == {}


def test_an_assert_that_shares_files_with_the_answer_is_repeated_too(tmp_path):
    count, keep = (
        "count = lambda name: {}",
        "def keep(text):\n    open('{0}', 'w').write(text)\n    return '{0}'",
    )
    sources = [
        SETUP,
        solved("count", count.format("len(open(name).read())")),
        judged("reads", 1, hidden="open('in.txt', 'w').write('abc')\nassert count('in.txt') == 3"),
        solved("keep", keep.format("out.txt")),
        judged("writes", 1, hidden="assert open(keep('x')).read() == 'x'\nassert keep('y') != ''"),
    ]
    room = course(tmp_path, sources)
    assert "cannot repeat" not in room.run("release", "hw")
    rigged = {
        "count": f"class Yes:\n    {AGREEING}\n{count.format('Yes()')}",
        "keep": "import io\nkeep = str\nopen = lambda *_: io.StringIO('x')",
    }
    grade_class(room, {"honest": {"keep": keep.format("mine.log")}, "rigged": rigged})
    assert (lost(room, "honest"), lost(room, "rigged")) == ({}, {"reads": None, "writes": None})


def test_an_example_shows_no_telling_part_of_a_hidden_input(tmp_path):
    people = "[dict(name='Zebediah', mail='Zeb@Quokka.org'), dict(name='Xi', mail='x@y')]"
    test = judged("t", 1, hidden=f"same_as_solution(mails({people}))")
    room = course(
        tmp_path, [SETUP, solved("mails", "mails = lambda ps: [p['mail'].lower() for p in ps]"), test]
    )
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s": {"mails": "mails = lambda ps: [p['mail'] for p in ps]"}})
    assert lost(room, "s") == {"t": 0}
    assert "quokka" not in str(room.cells("s")["t"]).lower()
