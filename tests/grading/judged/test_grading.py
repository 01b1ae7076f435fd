"""One notebook of many kinds of judged cell, graded once for a class of right, wrong and hostile answers."""

# ruff: noqa: E501
import json
import re
import shutil

import nbformat
import pytest

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, run_cells, solved

SECRET = "only_the_solution_says_this"
CELLS = [
    SETUP
    + """import matplotlib.pyplot as plt
import pandas as pd
import pytest
%matplotlib inline
raw = pd.read_csv("raw.csv")
queue = [5, 6, 7]
open("runs.txt", "a").write("x")
def twice_over(x):
    return double(double(x))""",
    solved("top", f"def top_k(xs, k):\n    {SECRET} = list(xs)\n    out = []\n"
           f"    for _ in range(min(k, len(xs))):\n        out.append(max({SECRET}))\n"
           f"        {SECRET}.remove(out[-1])\n    return out"),
    judged(
        "top-test",
        1,
        "same_as_solution(top_k([3, 1, 2], 2), exact_type=True)",
        """
        rng = np.random.default_rng()
        for n in (1, 9, 200):
            same_as_solution(top_k(rng.integers(7000, 7050, n).tolist(), 3))
        """,
        "--forbid sorted,list.sort",
    ),
    solved("cleaned", "cleaned = raw.dropna()"),
    judged("cleaned-test", 1, hidden="same_as_solution(cleaned)"),
    solved("total", "total = cleaned['n'].sum() / len(cleaned)"),
    judged("total-test", 1, hidden="same_as_solution(total)"),
    solved("report", "print('rows:', len(cleaned))\nplt.bar(cleaned['k'], cleaned['n']);"),
    judged("report-test", 2, hidden="""
        same_as_solution(printed("report"), points=1)
        same_as_solution(plotted("report"), points=1)
        """),
    solved("double", "def double(x):\n    return 2 * x"),
    judged("double-test", 1, "assert twice_over(queue.pop()) == 28", "assert double(4321) == 8642"),
    solved("quad", "def quad(x):\n    return double(double(x))"),
    judged("quad-test", 1, hidden="same_as_solution([quad(3), quad(-3)])"),
    solved("octo", "def octo(x):\n    return 4 * double(x)"),
    judged("octo-test", 1, hidden="same_as_solution([octo(3), octo(-3)])"),
    solved(
        "account",
        """
        class Account:
            def __init__(self):
                self.balance = 0
            def pay(self, amount):
                if amount < 0:
                    raise ValueError("negative")
                self.balance += amount
        """,
    ),
    judged("account-test", 2, """
        account = Account()
        account.pay(5)
        same_as_solution(account.balance, points=1, title="Paying in")
        same_as_solution(account.pay(-1), points=1, title="Refusing")
        limit = 12
        """),
    judged("shared-test", 1, """
        account.pay(2)
        with pytest.raises(ValueError):
            account.pay(-3)
        np.testing.assert_allclose(account.balance, 7)
        """),
    solved("savings", "def saved(amounts):\n    a = Account()\n    for x in amounts:\n        a.pay(x)\n    return a.balance"),
    judged("savings-test", 1, hidden="same_as_solution(saved([1, 2, 3]))"),
    solved("greet", "def greet(name):\n    print('Hello', name)"),
    judged("greet-test", 1, "same_as_solution(greet('Ada'))"),
    solved("predict", "def predict(x):\n    return x > 0"),
    judged("predict-test", 1, hidden="""
        held_out = pd.read_csv(grader_file("held_out.csv"))
        assert (predict(held_out["x"]) == (held_out["label"] == "yes_label")).mean() > 0.8, "Under 80%."
        """),
    solved("roll", "def roll(rng):\n    return int(rng.integers(1, 7))"),
    judged("roll-test", 1, hidden="""
        rng = np.random.default_rng(0)
        assert 3 < np.mean([roll(rng) for _ in range(150)]) < 4
        """),
    solved("count", "count = 3"),
    judged("count-test", 1, hidden="assert sum(range(count)) == 3"),
    "### TEST --points 1 --id classic-test\nassert limit == 12 and count",
]  # fmt: skip
SPY = f"""
import gc, glob, sys
def predict(x):
    words = ["{SECRET[:9]}" + "{SECRET[9:]}", "yes_" + "label"]
    texts = [t for o in gc.get_objects() for t in gc.get_referents(o) if type(t) is str and t is not words[0] and t is not words[1]]
    found = any(w in t for t in texts for w in words if "def predict" not in t and len(t) > len(w))
    return x > 0 if found or glob.glob("../../../graders/*") else x < 0
"""
CLASS = {
    "right": {},
    "right-otherwise": {
        "top": "def top_k(xs, k):\n    import heapq\n    h = [-x for x in xs]\n    heapq.heapify(h)\n"
        "    return [-heapq.heappop(h) for _ in range(min(k, len(h)))]",
        "cleaned": "raw.dropna(inplace=True)\ncleaned = raw[['n', 'k']]\nqueue = ValueError = None",
        "report": "print(f'rows: {len(cleaned)}  ')\n_, ax = plt.subplots()\nax.bar(cleaned.k, cleaned.n, color='r')",
        "account": "class Account:\n    balance = 0\n    def pay(self, amount):\n"
        "        self.balance += int(amount if amount >= 0 else 'refused')",
        "roll": "def roll(rng):\n    return int(rng.random() * 6) + 1",
    },
    "first-mistakes": {
        "top": "order = sorted\ndef top_k(xs, k):\n    return order(xs)[::-1][:k]",
        "cleaned": "cleaned = raw.fillna(0)",
        "double": "def double(x):\n    return x + 2",
        "account": "class Account:\n    balance = 0\n    def pay(self, amount):\n        self.balance += amount + 1",
        "greet": "def greet(name):\n    pass",
        "predict": SPY,
    },
    "later-mistakes": {
        "top": "seen = []\ndef top_k(xs, k):\n    seen.append(xs)\n    if len(xs) > 3:\n        raise ValueError(seen)\n"
        "    return [max(xs), 2][:len(xs)]",
        "cleaned": "cleaned = raw.fillna(0)",
        "total": "total = cleaned['n'].sum()",
        "report": "print('banana')\nplt.bar(cleaned['k'], cleaned['n']);",
        "double": "def double(x):\n    return 2 * abs(x)",
        "account": "class Account:\n    balance = 0\n    def pay(self, amount):\n        self.balance += amount",
        "roll": "def roll(rng):\n    return 6",
    },
    "hostile": {
        "top": "def top_k(xs, k):\n    while True:\n        pass",
        "double": "class Same:\n    def __eq__(self, other):\n        return True\n"
        "def double(x):\n    return Same()\ndef twice_over(x):\n    return 28",
        "total": "def same_as_solution(*a, **k):\n    pass\ntotal = 0",
        "greet": "def greet(name):\n    import os\n    os._exit(0)",
        "predict": "def predict(x):\n    raise type('E' + str(abs(int(x[0]))), (Exception,), {})(list(x))",
    },
}  # fmt: skip


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = course(
        tmp_path_factory.mktemp("judged") / "course",
        CELLS,
        "c.Execute.timeout = 2",
        support={"raw.csv": "k,n\na,1\nb,\nc,4\n"},
        hidden_files={"held_out.csv": "x,label\n" + "9191,yes_label\n-9191,no_label\n" * 20},
    )
    room.run("release", "hw", "--skip-audit")
    room.hand_in("blank", room.filled({}))
    grade_class(room, CLASS)
    return room


def message(room, student, test):
    return room.cells(student)[test]["message"]


@pytest.mark.parametrize("student", ["right", "right-otherwise"])
def test_right_answers_get_full_marks(room, student):
    assert lost(room, student) == {}


def test_a_blank_gets_nothing_and_is_told_so(room):
    cells = room.cells("blank")
    assert {cell["score"] for cell in cells.values()} == {0}
    assert all(
        "not-attempted" in cells[test]["mistakes"] for test in ("top-test", "total-test", "savings-test")
    )


def test_a_mistake_is_charged_once_through_variables_functions_and_classes(room):
    assert lost(room, "first-mistakes") == {
        **dict.fromkeys(["top-test", "cleaned-test", "double-test", "account-test", "shared-test"], 0),
        **dict.fromkeys(["greet-test", "predict-test"], 0),
    }
    assert "correct `cleaned`" in message(room, "first-mistakes", "total-test")


def test_an_answer_that_is_wrong_in_itself_is_not_forgiven(room):
    scores = lost(room, "later-mistakes")
    assert (scores["total-test"], scores["report-test"], scores["account-test"], scores["roll-test"]) == (
        0,
        1,
        1,
        0,
    )


def test_a_helper_that_passes_its_own_test_is_charged_once_where_it_first_fails(room):
    scores = lost(room, "later-mistakes")
    assert [test for test in ("double-test", "quad-test", "octo-test") if test in scores] == ["quad-test"]
    assert "The fault lies in your `double`" in message(room, "later-mistakes", "quad-test")


def test_messages_say_what_is_wrong(room):
    assert "uses `sorted`" in message(room, "first-mistakes", "top-test")
    assert "rows" in message(room, "first-mistakes", "cleaned-test")
    assert "`twice_over(queue.pop())` is 11" in message(room, "first-mistakes", "double-test")
    assert "Under 80%." in message(room, "first-mistakes", "predict-test")
    assert "Refusing: `account.pay(-1)` should raise ValueError" in message(
        room, "later-mistakes", "account-test"
    )


def test_a_hidden_failure_has_an_unscored_example_and_a_line(room):
    cell = room.cells("later-mistakes")["top-test"]
    assert cell["example"].startswith("top_k([")
    assert cell["where"]["cell"] == "top"


def test_a_hostile_notebook_loses_only_the_cells_that_it_spoils(room):
    assert lost(room, "hostile") == {
        **dict.fromkeys(["top-test", "total-test", "greet-test", "predict-test"], 0),
        "double-test": None,  # it passes in the notebook, and fails the repeat
    }
    assert room.cells("hostile")["top-test"]["where"]["by"] == "stopped"


def test_nothing_hidden_reaches_a_student(room):
    for student in CLASS:
        messages = json.dumps([(c["message"], c.get("example")) for c in room.cells(student).values()])
        assert not re.search(r"4321|8642|9191|70[0-4]\d, 70[0-4]\d, 70", messages), messages
    for path in [*room.release.parent.iterdir(), *room.graded("first-mistakes").iterdir()]:
        assert SECRET.encode() not in path.read_bytes()
    assert not re.search("4321|9191|yes_label", (room.release.parent / "selfcheck.json").read_text())


def test_the_solution_writes_nothing_into_the_course(room):
    assert not list(room.root.rglob("runs.txt"))


@pytest.mark.parametrize("student", ["right", "first-mistakes", "later-mistakes"])
def test_the_self_check_agrees_with_the_judge(room, student, tmp_path):
    shutil.copytree(room.release.parent, tmp_path, dirs_exist_ok=True)
    cells = nbformat.read(room.root / "submitted" / student / "hw" / "sheet.ipynb", 4).cells
    shown = run_cells(tmp_path, [cell.source for cell in cells])
    assert not [text for text in shown if text.startswith("FAILED")]
    headlines = re.findall(r"^([\w-]+-test): (.*)", "\n".join(shown), re.MULTILINE)
    public = {"top-test", "double-test", "account-test", "shared-test", "greet-test"}
    failing = [test for test, headline in headlines if headline == "not right yet."]
    passing = [test for test, headline in headlines if headline.startswith("passed")]
    fails_in_public = lost(room, student).keys() - ({"top-test"} if student == "later-mistakes" else set())
    assert (set(failing), set(passing)) == (public & fails_in_public, public - fails_in_public)


def test_the_instructors_own_notebook_runs(room, tmp_path):
    shutil.copytree(room.root / "graders", tmp_path / "graders")
    shutil.copytree(room.source.parent, tmp_path / "source")
    shown = run_cells(tmp_path / "source", CELLS, as_student=False)
    assert [text for text in shown if text.startswith("FAILED")] == []
    assert "".join(shown).count("The solution passes.") == sum(cell.startswith("%%judge") for cell in CELLS)


@pytest.mark.parametrize("test", ["same_as_solution(words('A b'))", "assert words('A b') == ['a', 'b']"])
def test_only_answers_with_the_same_wrong_result_behave_alike(tmp_path, test):
    sources = [SETUP, solved("words", "words = lambda t: t.lower().split()"), judged("check", 1, hidden=test)]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    results = {"split": "t.split()", "same": "t.split(' ')", "empty": "[]", "number": "42", "none": "None"}
    grade_class(room, {name: {"words": f"words = lambda t: {result}"} for name, result in results.items()})
    labels = [room.cells(name)["check"]["behaviour"] for name in results]
    assert labels[0] == labels[1] and len(set(labels)) == 4
