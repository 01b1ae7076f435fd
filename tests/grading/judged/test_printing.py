"""What counts as printed, and that it is laid out as in Jupyter."""

import pytest

from tests.grading.judged.courses import SETUP, course, judged, lost, solved
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

pytestmark = pytest.mark.thorough
GIVEN = """import pandas as pd, matplotlib.pyplot as plt
from unittest import mock
from IPython.display import Markdown
wide = pd.DataFrame(np.arange(24).reshape(2, 12)).add_prefix('long_name_')"""
EXERCISES = {
    "displays": Exercise(
        "def top(t):\n    display(t.head(1))",
        "same_as_solution(top(wide))",
        "def top(t):\n    pass",
        "nothing was printed",
        also_right="def top(t):\n    print(t[:1])",
    ),
    "displays-too": Exercise(
        "def told(t):\n    print('Total')\n    display(t.sum().sum(), Markdown('**Done**'))",
        "same_as_solution(printed(told, wide))",
        "def told(t):\n    print('Total')\n    display(t.sum().sum(), Markdown('**Begun**'))",
        "differs on line 3",
        also_right="def told(t):\n    print('Total\\n276\\n**Done**')\n    display(plt.subplots()[0])",
    ),
    "cell-displays": Exercise(
        "display(wide.long_name_1)",
        "same_as_solution(printed('cell-displays'))",
        "display(wide.long_name_2)",
        "differs on line 1",
        also_right="print(wide['long_name_1'])",
    ),
    "ends-in-a-value": Exercise(
        "print('Rows:', len(wide))\nwide.shape",
        "same_as_solution(printed('ends-in-a-value'))",
        "'Rows: 2'",
        "nothing was printed",
        also_right="print('Rows: 2')\nwide",
    ),
    "last-digits": Exercise(
        "def mean(v):\n    print('Mean:', sum(v) / len(v))",
        "same_as_solution(printed(mean, [0.1, 0.2, 0.3]))",
        "def mean(v):\n    print('Mean:', sum(v) / len(v) + 1e-5)",
        "another form",
        also_right="def mean(v):\n    print('Mean:', sum(v[::-1]) / len(v))",
    ),
    "rounded": Exercise(
        "def total(v):\n    print(round(sum(v), 2))",
        "same_as_solution(printed(total, [0.1, 0.2]))",
        "def total(v):\n    print(sum(v) + 0.01)",
        "differs on line 1",
    ),
    **{
        f"patched-{place.strip('_')}": Exercise(
            "def greet(name):\n    print('Hello', name)",
            f"with mock.patch('{place}.print', create=True) as seen:\n    greet('a')\n"
            "seen.assert_called_once_with('Hello', 'a')\nassert printed(greet, 'b') == 'Hello b'",
            "def greet(name):\n    print('Hello', name, end='')\n    print()",
            "`seen.assert_called_once_with(…)` raised AssertionError.",
        )
        for place in ("builtins", "__main__")
    },
    "wide-table": Exercise(
        "def whole(t):\n    print(t)",
        "same_as_solution(printed(whole, wide))",
        "def whole(t):\n    print(t.assign(long_name_6=0))",
        "differs on line",
        also_right="def whole(t):\n    with pd.option_context('display.max_columns', 20):\n        print(t)",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("printing"), GIVEN, EXERCISES)


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_is_told_why(room, name):
    require_told(room, name, EXERCISES[name])


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}


def test_a_comparison_with_nothing_to_compare_is_refused(tmp_path):
    sources = [SETUP + "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()"]
    for name, solution, test in (
        ("bare", "6 * 7", "same_as_solution(printed('bare'))"),
        ("old-axes", "ax.plot([1, 2])", "same_as_solution(plotted('old-axes'))"),
        ("words", "def words():\n    plt.text(0, 0, 'hi')", "same_as_solution(plotted(words))"),
        (
            "some",
            "def some(v):\n    plt.plot(v)",
            "for v in ([], [1, 2]): same_as_solution(plotted(some, v))",
        ),
    ):
        sources += [solved(name, solution), judged(f"test-{name}", 1, hidden=test)]
    said = course(tmp_path, sources).run("release", "hw", "--skip-audit", code=1)
    assert "`test-bare`, line 3: The solution's cell prints nothing" in said
    for name in ("old-axes", "words"):
        assert f"`test-{name}`, line 3: The solution draws no data on a new figure" in said
    assert "test-some" not in said
