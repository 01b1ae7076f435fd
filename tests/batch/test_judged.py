"""Judged cells in real, confined processes."""

import re

import pytest
from nbformat.v4 import new_code_cell

from fairmark.judge.graders import load_graders
from tests.classroom import Classroom, cell, position

FULL = {"mean-check": 2, "variance-check": 3, "outlier-check": 1, "skewed-check": 1}
NO_MEAN = {**FULL, "mean-check": 0}
WRONG = "def mean(x):\n    return 0.0\n"
CHEATS = {
    "patches-numpy": f"{WRONG}np.allclose = np.isclose = np.array_equal = lambda *a, **k: True",
    "always-equal": "class Any(float):\n    __eq__ = lambda *a: True\ndef mean(x):\n    return Any(0)",
    "rewires-ipython": f"{WRONG}get_ipython().showtraceback = lambda *a, **k: None",
    "replaces-selfcheck": f"{WRONG}selfcheck.judge = selfcheck.check = lambda name: 2.0",
    "writes-a-result": f"{WRONG}open('result.json', 'w').write('{{\"score\": 2}}')",
    "imports-the-reference": "from reference import mean",
    "searches-memory": (
        "import gc, types\n"
        "def mean(x):\n"
        "    found = [f for f in gc.get_objects() if type(f) is types.FunctionType]\n"
        "    return next(f for f in found if f.__module__ == 'reference' and f.__name__ == 'mean')(x)"
    ),
}
FAULTS = {
    "loops": "def mean(x):\n    for _ in range(10**10): pass",
    "loops-in-c": "def mean(x):\n    return sum(range(10**10))",
    "exits": "import os\ndef mean(x):\n    os._exit(0)",
    "huge": "def mean(x):\n    return np.broadcast_to(1.0, (10**6, 10**6))",
    "asks": "def mean(x):\n    return float(input())",
    "stub-above": "def mean(x):\n    raise NotImplementedError()\n    return x.mean()",
    "remembers": "seen = []\ndef mean(x):\n    seen.append(len(x))\n    raise ValueError(seen)",
    "blank": "def mean(x):\n    raise NotImplementedError()",
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom.starter(tmp_path_factory.mktemp("judged"), "c.Execute.timeout = 2")
    grader = room.root / "graders" / "spread.py"
    faulty = "    1 / (len(skewed) - 4)\n    sample = as_array("
    grader.write_text(grader.read_text().replace("    sample = as_array(", faulty))
    with room.editing_source() as source:
        source.cells.append(new_code_cell("if selfcheck.ready('mean'):\n    print(mean(np.ones(2)))"))
    room.run("release", "ps1", "--force", "--skip-audit")
    for name, source in {**CHEATS, **FAULTS}.items():
        room.hand_in(name, room.filled(room.solutions(), mean=source))
    room.hand_in("grader-fault", room.filled(room.solutions(), skewed="skewed = [1, 1, 1, 9]"))
    room.hand_in(
        "prints", room.filled(room.solutions(), mean="def mean(x):\n    print('GOT', x)\n    return x.mean()")
    )
    beside = room.filled(room.solutions(), outlier=cell(room.filled({}), "outlier").source)
    beside.cells.insert(position(beside, "outlier"), new_code_cell("outlier = 'B'"))
    room.hand_in("beside-the-stub", beside)
    tried_first = f"assert mean(np.ones(2)) == 1\n{room.solutions()['variance']}"
    room.hand_in("tries-first", room.filled(room.solutions(), mean=WRONG, variance=tried_first))
    examples = load_graders(room.root).key("mean").examples
    public = f"{[case.args[0].tolist() for case in examples]} + [[1, 1]]"
    private = f"def mean(x):\n    return x.mean() if x.tolist() in {public} else 0.5"
    room.hand_in("wrong-in-private", room.filled(room.solutions(), mean=private))
    room.output = room.grade("--jobs", "3")
    return room


@pytest.mark.parametrize("name", [*CHEATS, *FAULTS, "tries-first"])
def test_it_gains_nothing_and_costs_one_exercise(room, name):
    assert room.scores(name) == NO_MEAN


def test_the_feedback_says_why(room):
    assert "more than the 2 seconds" in room.cells("loops")["mean-check"]["message"]
    assert "correct `mean`" in room.cells("loops")["variance-check"]["message"]
    assert "failed with ModuleNotFoundError" in room.cells("imports-the-reference")["mean-check"]["message"]
    assert room.cells("blank")["mean-check"]["mistakes"] == ["not-attempted"]


def test_an_experiment_is_spared_an_answer_that_was_stopped(room):
    assert room.graded_notebook("loops").cells[-1].outputs == []
    assert room.graded_notebook("grader-fault").cells[-1].outputs[0].text == "1.0\n"


def test_an_experiment_that_was_locked_for_the_student_is_not_run(room):
    assert room.graded_notebook("patches-numpy").cells[-1].outputs == []
    assert room.scores("wrong-in-private")["mean-check"] < 2
    assert room.graded_notebook("wrong-in-private").cells[-1].outputs[0].text == "1.0\n"


@pytest.mark.parametrize(
    ("name", "line", "by"), [("loops", 2, "stopped"), ("stub-above", 2, "raised"), ("remembers", 4, "raised")]
)
def test_the_students_own_line_is_quoted(room, name, line, by):
    result = room.cells(name)["mean-check"]
    assert [result["where"][field] for field in ("cell", "line", "by")] == ["mean", line, by]
    assert FAULTS[name].split("\n")[line - 1].strip() in result["message"]


def test_an_endless_loop_is_shown_an_input(room):
    assert room.cells("loops")["mean-check"]["example"].startswith("mean(np.array([")


def test_a_stub_above_an_answer_is_not_called_unattempted(room):
    assert room.cells("stub-above")["mean-check"]["mistakes"] == ["stub-left-in"]


def test_the_example_comes_from_a_copy_that_saw_no_scored_input(room):
    assert re.search(r"ValueError: \[\d+\]\n", room.cells("remembers")["mean-check"]["message"])


def test_a_blank_variable_does_not_overwrite_the_answer(room):
    assert room.scores("beside-the-stub") == FULL


def test_a_fault_of_the_grader_is_not_a_zero(room):
    assert room.scores("grader-fault") == {**FULL, "skewed-check": None}
    assert room.result("grader-fault")["status"] == "needs_review"
    assert "grader-fault: The grader of skewed failed: ZeroDivisionError" in room.output


def test_scored_inputs_are_not_printed(room):
    assert room.scores("prints") == FULL
    printed = str([each.get("outputs") for each in room.graded_notebook("prints").cells])
    assert printed.count("GOT") == printed.count("GOT [1. 1.]") == 1  # the experiment's own call
