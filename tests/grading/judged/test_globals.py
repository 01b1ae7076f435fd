"""Tests and answers that pass values through the notebook's variables, and not through arguments."""

import pytest

from tests.grading.judged.courses import lost
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

pytestmark = pytest.mark.thorough
GIVEN = "import heapq\nimport pandas as pd\nfrom unittest import mock"
EXERCISES = {
    # The test sets what the answer reads.
    "set-anew": Exercise(
        "def total():\n    return sum(prices)",
        "same_as_solution(total())\nprices = [5, 6, 7]\nsame_as_solution(total())",
        "def total():\n    return 3",
        "`total()`",
        given="prices = [1, 2]",
    ),
    "set-in-a-loop": Exercise(
        "def _times(x):\n    return x * RATE\ndef pay(hours):\n    return _times(hours)",
        "for RATE in (3, 4):\n    same_as_solution(pay(2), title=f'At {RATE}')",
        "def pay(hours):\n    return hours * 2",
        "At 3: A hidden check of `pay(…)` failed.",
        also_right="def pay(hours):\n    return RATE * hours",
        given="RATE = 2",
    ),
    "sets-theirs": Exercise(
        "LIMIT = 3\ndef capped(x):\n    return min(x, LIMIT)",
        "LIMIT = 5\nsame_as_solution(capped(9))",
        "LIMIT = 3\ndef capped(x):\n    return min(x, 3)",
        "A hidden check of `capped(…)` failed.",
    ),
    "sets-a-function": Exercise(
        "def greeting():\n    return 'morning' if hour() < 12 else 'afternoon'",
        "hour = lambda: 15\nsame_as_solution(greeting())",
        "def greeting():\n    return 'morning'",
        "A hidden check of `greeting()` failed.",
        given="def hour():\n    return 9",
    ),
    "patches-a-function": Exercise(
        "def is_late():\n    return minute() > 30",
        "with mock.patch('__main__.minute', return_value=45):\n    assert is_late()\nassert not is_late()",
        "def is_late():\n    return False",
        "A hidden check of `is_late()` failed.",
        given="def minute():\n    return 9",
    ),
    "set-in-place": Exercise(
        "def in_stock(item):\n    return stock.get(item, 0)",
        "stock['b'] = 4\nsame_as_solution(in_stock('b'))\nassert in_stock('b') == stock['b']",
        "def in_stock(item):\n    return {'a': 1}.get(item, 0)",
        "A hidden check of `in_stock(…)` failed.",
        given="stock = {'a': 1}",
    ),
    "set-for-a-method": Exercise(
        "class Till:\n    def due(self, x):\n        return x * (1 + TAX)",
        "till = Till()\nTAX = 0.5\nsame_as_solution(till.due(2))",
        "class Till:\n    def due(self, x):\n        return x * 1.25",
        "A hidden check of `till.due(…)` failed.",
        given="TAX = 0.25",
    ),
    "set-for-a-given-helper": Exercise(
        "def twice_scaled(x):\n    return 2 * scaled(x)",
        "SCALE = 10\nsame_as_solution(twice_scaled(1))",
        "def twice_scaled(x):\n    return 4 * x",
        "A hidden check of `twice_scaled(…)` failed.",
        given="SCALE = 2\ndef scaled(x):\n    return SCALE * x",
    ),
    "set-by-a-given-function": Exercise(
        "def fee(x):\n    return x * SHARE",
        "set_share(5)\nsame_as_solution(fee(2))",
        "def fee(x):\n    return x * 2",
        "A hidden check of `fee(…)` failed.",
        given="SHARE = 2\ndef set_share(x):\n    global SHARE\n    SHARE = x",
    ),
    "sets-an-attribute": Exercise(
        "def width():\n    return 2 * page.margin",
        "page.margin = 7\nsame_as_solution(width())",
        "def width():\n    return 2",
        "A hidden check of `width()` failed.",
        given="class Page:\n    margin = 1\npage = Page()",
    ),
    "patches-a-dict": Exercise(
        "def colour():\n    return theme['colour']",
        "with mock.patch.dict(theme, colour='red'):\n    assert colour() == 'red'\nassert colour() == 'blue'",
        "def colour():\n    return 'blue'",
        "A hidden check of `colour()` failed.",
        given="theme = {'colour': 'blue'}",
    ),
    "kept-as-a-default": Exercise(
        "def waiting():\n    return len(queue)",
        "queue.append('b')\nsame_as_solution(waiting())",
        "def waiting():\n    return 1",
        "A hidden check of `waiting()` failed.",
        also_right="def waiting(people=queue):\n    return len(people)",
        given="queue = ['a']",
    ),
    # The answer changes what the test reads.
    "changes-its-own": Exercise(
        "todo = []\ndef plan(priority):\n    heapq.heappush(todo, priority)",
        "plan(3)\nplan(1)\nsame_as_solution(sorted(todo))",
        "todo = []\ndef plan(priority):\n    pass",
        "The result has too few items.",
        also_right="todo = []\ndef plan(priority):\n    todo.append(priority)",
    ),
    "changes-by-a-second-name": Exercise(
        "def enrol(name):\n    names = register\n    names += [name]",
        "enrol('b')\nassert register == ['a', 'b']",
        "def enrol(name):\n    return register + [name]",
        "A hidden check of `enrol(…)` failed.",
        given="register = ['a']",
    ),
    "changes-an-array": Exercise(
        "def wipe():\n    grid.fill(0)",
        "wipe()\nsame_as_solution(grid)",
        "def wipe():\n    grid = np.zeros(2)",
        "The result has the right shape, but not the right values.",
        also_right="def wipe():\n    grid[:] = 0",
        given="grid = np.ones(2)",
    ),
    "changes-a-table": Exercise(
        "def tidy():\n    rows.dropna(inplace=True)",
        "tidy()\nassert len(rows) == 1",
        "def tidy():\n    rows.dropna()",
        "A hidden check of `tidy` failed.",
        given="rows = pd.DataFrame({'a': [1, None]})",
    ),
    # Only a wrong answer does.
    "spoils-its-own": Exercise(
        "CODES = {'a': 1}\ndef code(letter):\n    return CODES.get(letter, 0)",
        "same_as_solution(code('z'))\nsame_as_solution(CODES)",
        "CODES = {'a': 1}\ndef code(letter):\n    return CODES.setdefault(letter, 0)",
        "`CODES` has a key too many",
    ),
    "spoils-given": Exercise(
        "def in_order():\n    return sorted(original)",
        "same_as_solution(in_order())\nassert original == [3, 1, 2]",
        "def in_order():\n    original.sort()\n    return original",
        "Your code changes `original`",
        also_right="original = list(original)\ndef in_order():\n    return sorted(original)",
        given="original = [3, 1, 2]",
    ),
    "spoils-a-table": Exercise(
        "def doubled():\n    return (base.a * 2).tolist()",
        "before = base.copy()\nsame_as_solution(doubled())\npd.testing.assert_frame_equal(base, before)",
        "def doubled():\n    base['a'] *= 2\n    return base.a.tolist()",
        "Your code changes `base`",
        given="base = pd.DataFrame({'a': [1, 2]})",
    ),
}
# In these, what one plain notebook gives is not the whole story.
TELLING = {
    "passed-as-an-argument": Exercise(
        "def mean_of(values):\n    return sum(values) / len(values)",
        "marks = [4, 6]\nsame_as_solution(mean_of(marks))",
        "def mean_of(values):\n    return sum(marks) / len(marks)",
        given="marks = [1, 2]",
    ),
    "used-up-by-the-test": Exercise(
        "def negated(x):\n    return -x",
        "assert negated(stack.pop()) == -2\nassert stack == [1]",
        "def negated(x):\n    return x",
        also_right="stack = None\ndef negated(x):\n    return -x",
        given="stack = [1, 2]",
    ),
    "chooses-what-is-expected": Exercise(
        "def head():\n    return wanted[0]",
        "found = head()\nassert wanted[0] > 0\nassert found == wanted[0]",
        "def head():\n    wanted[0] = 9\n    return 9",
        given="wanted = [1]",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("globals"), GIVEN, EXERCISES | TELLING)


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_is_told_why(room, name):
    require_told(room, name, EXERCISES[name])


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}


def test_a_test_sets_a_global_for_the_answer_too(room):
    assert "passed-as-an-argument-test" not in lost(room, "wrong")


def test_an_input_whose_name_the_student_reuses_is_taken_as_it_was_given(room):
    assert "gives `stack` a new value" in room.cells("right")["used-up-by-the-test-test"]["message"]
    assert lost(room, "wrong")["used-up-by-the-test-test"] == 0


def test_an_answer_that_changes_what_is_expected_waits_for_a_person(room):
    assert lost(room, "wrong")["chooses-what-is-expected-test"] is None
