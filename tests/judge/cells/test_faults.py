"""Answers that tamper with the check, and checks that cannot finish."""

import pytest

from tests.judge.cells.courses import SETUP, course, grade_class, judged, lost, solved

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
