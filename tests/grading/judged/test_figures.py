"""Tests that make a figure for the answer to draw on, or ask pyplot for the one that it drew."""

import pytest

from tests.grading.judged.courses import lost
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

pytestmark = pytest.mark.thorough
GIVEN = "import matplotlib.pyplot as plt\nimport pandas as pd"
EXERCISES = {
    "on-given-axes": Exercise(
        "def daily(ax, ys):\n    ax.plot(ys)\n    ax.set_xlabel('day')",
        "for ys in ([1, 2, 4], [4, 1, 5]):\n    fig, ax = plt.subplots()\n"
        "    same_as_solution(plotted(daily, ax, ys))",
        "def daily(ax, ys):\n    ax.plot(sorted(ys))\n    ax.set_xlabel('day')",
        "a line that does not go through the right points",
        also_right="def daily(ax, ys):\n    pd.Series(ys).plot(ax=ax)\n    plt.xlabel('Day')\n    plt.show()",
    ),
    "asserts": Exercise(
        "def line(ys, ax=None):\n    ax = ax or plt.gca()\n    ax.plot(ys)\n    return ax",
        "fig, (left, right) = plt.subplots(1, 2)\nassert line([1, 3], ax=left) is left and not right.lines\n"
        "np.testing.assert_allclose(left.lines[0].get_ydata(), [1, 3])\nplt.close(fig)",
        "def line(ys, ax=None):\n    plt.plot(ys)\n    return ax",
        "A hidden check of `line(…)` failed.",
    ),
    "current-axes": Exercise(
        "def bars(heights):\n    plt.bar(range(len(heights)), heights)",
        "from matplotlib.pyplot import gca\nbars([2, 5])\n"
        "assert [bar.get_height() for bar in gca().patches] == [2, 5]",
        "def bars(heights):\n    plt.plot(heights)",
        "A hidden check of `bars(…)` failed.",
    ),
    "left-open": Exercise(
        "def tidy():\n    plt.figure()\n    plt.close()",
        "before = plt.get_fignums()\ntidy()\nassert plt.get_fignums() == before",
        "def tidy():\n    plt.figure()",
        "A hidden check of `tidy` failed.",
    ),
    "current-figure": Exercise(
        "def two():\n    plt.subplot(121)\n    plt.subplot(122)",
        "fig = plt.figure()\ntwo()\nassert len(fig.axes) == 2",
        "def two():\n    plt.subplot(111)",
        "A hidden check of `two` failed.",
    ),
}
# This wrong answer passes in one notebook.
ONLY_SHOWN = Exercise(
    "def square(x):\n    return x * x",
    "x = np.arange(3)\nfig, ax = plt.subplots()\nax.plot(x, x**2)\nassert (square(x) == x**2).all()",
    "def square(x):\n    return plt.gca().lines[0].get_ydata()",
)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("figures"), GIVEN, EXERCISES | {"only-shown": ONLY_SHOWN})


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_is_told_why(room, name):
    require_told(room, name, EXERCISES[name])


def test_an_answer_that_reads_the_tests_plot_waits_for_a_person(room):
    assert lost(room, "wrong")["only-shown-test"] is None


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}
