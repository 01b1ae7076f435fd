"""A judge that cannot finish, and many threads that share one."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from fairmark.checks.answers import in_process
from fairmark.checks.proxy import Stopped
from fairmark.judge.cells.conversation import JudgeFailed
from fairmark.judge.cells.process import Setting, SolutionProcess
from fairmark.judge.cells.solution_cell import SolutionCell
from fairmark.judge.cells.solutions import Solutions

TESTS = {
    "pops": "%%judge\nsame_as_solution(size(stock.pop()))",
    "loops": "%%judge\nassert sum(1 for _ in range(size(1))) == 1",
    "dies": "%%judge\nimport os\nif size(1) != 1:\n    os._exit(3)",
    "forbids": "%%judge --forbid sorted\nassert size(1) == 1",
    "simplifies": "%%judge\nimport sympy\nassert sympy.simplify(size(1)) == 1",
    "generates": "%%judge\nfrom scipy.stats import norm\nassert norm(size(1)).cdf(1) == 0.5",
    "timed": "%%judge\nimport time\nassert size(1) == 1",
}


@pytest.fixture(scope="module")
def solutions(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    given = f"stock = [1, 2, 3]\nopen({str(root / 'runs')!r}, 'a').write('x')"
    sources = [("given", "", given), ("answer", "size", "def size(x):\n    return x")]
    sources += [("test", name, source) for name, source in TESTS.items()]
    cells = [SolutionCell(role, name, source, source, 1) for role, name, source in sources]
    seconds = 6  # a slow machine takes more than one to import SciPy
    setting = Setting(root, "source/hw", {}, [], 0, seconds, 512)
    with closing(SolutionProcess(setting, sys.executable, {}, cells, list(TESTS))) as process:
        yield Solutions({"hw": process.controls}, {"hw": process.log}, 240)
        assert (root / "runs").read_text() == "x"  # the notebook ran once


def mark(solutions, test, size):
    return solutions.mark("hw", test, lambda: in_process({"size": size}))


def canned(value):
    """A link on which `size` gives this value. Unlike a real one in this process, threads can use it."""
    replies = {
        "read": in_process({"size": abs})(
            {"op": "read", "name": "size", "owner": None, "as_data": False}, None
        )
    }
    return lambda: lambda request, _: replies.get(request["op"], {"value": value})


def test_what_a_test_does_to_the_instructors_objects_reaches_no_other_student(solutions):
    links = [canned(3 + number * 1e-12 if number % 2 else number + 10) for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        scores = list(threads.map(lambda connect: solutions.mark("hw", "pops", connect).score, links))
    assert scores == [0, 1] * 4


def test_a_value_that_keeps_the_test_busy_costs_that_cell_alone(solutions):
    verdict = mark(solutions, "loops", lambda _: 10**10)
    assert verdict.score == 0 and "stopped" in verdict.lines[0]
    assert mark(solutions, "loops", abs).passed


def test_a_judge_that_dies_gives_no_mark(solutions):
    with pytest.raises(JudgeFailed):
        mark(solutions, "dies", lambda _: 2)
    assert mark(solutions, "dies", abs).passed


def test_an_answers_text_is_not_run_by_a_library_in_the_judge(solutions, tmp_path):
    with pytest.raises(JudgeFailed, match="run text as code"):
        mark(solutions, "simplifies", lambda _: f"open({str(tmp_path / 'ran')!r}, 'w').write('x')")
    assert not (tmp_path / "ran").exists()
    assert [mark(solutions, "generates", size).score for size in (float, lambda _: 2)] == [1, 0]


def test_an_answer_that_is_slow_only_when_watched_keeps_its_marks(solutions):
    def connect():
        link = in_process({"size": abs})

        def slow_if_watched(request, on_call):
            if request["op"] == "call" and request.get("forbid"):
                raise Stopped("it ran for too long.")
            return link(request, on_call)

        return slow_if_watched

    assert solutions.mark("hw", "forbids", connect).passed


def test_a_verdict_is_not_reused_where_the_test_may_read_a_clock(solutions):
    assert solutions.about("hw", "pops").repeatable and not solutions.about("hw", "timed").repeatable
