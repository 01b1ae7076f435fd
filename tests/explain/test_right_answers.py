"""What `--explain` learns from right answers: edits towards them, and the first value that none computes."""

import json

import numpy as np
import pytest
from nbformat.v4 import new_code_cell

from fairmark.checks.values import wire
from fairmark.course.folder import Course
from fairmark.explain.first_value import FirstValue
from fairmark.explain.reference import LEAST_BUDGET, Reference
from fairmark.gradebook.fixes import read_fixes
from tests.classroom import Classroom, check, marked

LOSS = """\
def loss(w, X, y, penalty):
    errors = X @ w - y
    fit = np.mean(errors**2)
    size = penalty * np.sum(w[1:] ** 2)
    return fit + size, X.T @ errors"""
OWN_WAY = """\
def loss(weights, A, b, strength):
    n = len(b)
    guesses = A.dot(weights)
    gaps = guesses - b
    total = gaps.dot(gaps) / n
    total += strength * sum(each * each for each in weights[1:])
    slope = gaps.dot(A)
    return total, slope"""


def first_wrong_line(text, right=(LOSS,)):
    rng = np.random.default_rng(0)
    inputs = [(rng.normal(size=3), rng.normal(size=(rows, 3)), rng.normal(size=rows), 2.5) for rows in (3, 5)]
    probes = [{"kind": "call", "name": "loss", "arguments": wire.encode([each, {}])} for each in inputs]
    request = {"text": text, "right_answers": right, "probes": probes}
    return json.loads(FirstValue({"np": np})(json.dumps(request)))


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("weights[1:]", "weights", 6),
        ("guesses - b", "guesses + b", 4),
        ("A.dot(weights)", "A.dot(weights[::-1])", 3),
        ("gaps.dot(A)", "-gaps.dot(A)", 7),
        ("n = len(b)", "n = len(b)", None),
    ],
)
def test_the_first_wrong_value_is_found_however_the_answer_is_written(old, new, line):
    assert first_wrong_line(OWN_WAY.replace(old, new)) == line


def test_a_line_is_not_blamed_for_a_wrong_value_that_it_was_handed():
    wrong = OWN_WAY.replace("n = len(b)", "n = len(b) + 1")
    assert first_wrong_line(wrong) is None  # the solution has no count that could stand in for it
    assert first_wrong_line(wrong, [LOSS, OWN_WAY]) == 2


def test_a_line_is_not_blamed_for_being_in_the_wrong_branch():
    guarded = OWN_WAY.replace("    n = ", "    if strength > 0:\n        return 1.5, -weights\n    n = ")
    assert first_wrong_line(guarded) is None


def test_the_budget_grows_with_the_solutions_time_up_to_a_limit():
    reference = Reference(seconds={"quick": 0.0, "fit": 0.2, "train": 30})
    assert [LEAST_BUDGET * reference.allowance([name]) for name in ("quick", "fit", "train")] == [4, 24, 60]


COUNTING = """\
def runs(items):
    ### BEGIN SOLUTION
    return sum(1 for _ in itertools.groupby(items, key=lambda item: (item, type(item))))
    ### END SOLUTION"""
CLASSMATE = """\
def runs(items):
    zebra_count = 0
    for zebra_at, item in enumerate(items):
        if zebra_at == 0 or items[zebra_at - 1] != item:
            zebra_count += 1
    return zebra_count"""
STUDENT = """\
def runs(items):
    n = 0
    for i, x in enumerate(items):
        if len(set(items[i:])) > len(set(items[i + 1 :])):
            n += 1
    return n"""


def graded(root, **answers):
    hidden = "\n".join(f"same_as_solution(runs({each}))" for each in ([4, 7, 4, 4], [5, 5], [3, 8, 3, 8, 8]))
    cells = [
        marked(new_code_cell, "setup", "import itertools", locked=True),
        marked(new_code_cell, "runs", COUNTING, solution=True),
        check("runs-check", 1, "%%judge\nsame_as_solution(runs([1, 1, 2]))", hidden),
    ]
    room = Classroom.classic(root, cells=cells)
    for student, answer in answers.items():
        room.hand_in(student, room.filled({"runs": answer}))
    room.grade("--explain")
    return room


def test_a_classmates_answer_finds_a_line_and_nothing_of_it_reaches_the_student(tmp_path):
    room = graded(tmp_path / "class", wrong=STUDENT, right=CLASSMATE)
    assert room.cells("wrong")["runs-check"]["where"]["line"] == 4
    (fix,) = read_fixes(Course.open(room.root), "hw")
    assert "items[i - 1] != x" in fix.after  # the solution has nothing like it
    room.run("feedback", "hw")
    theirs = [*room.graded("wrong").iterdir(), *(room.root / "feedback/wrong/hw").iterdir()]
    for path in filter(lambda path: path.is_file(), theirs):
        assert "zebra" not in path.read_text()
        assert "i - 1" not in path.read_text()


def test_an_answer_that_no_small_edit_mends_gets_a_line_even_on_large_data(tmp_path):
    head, _, body = LOSS.partition("\n")
    solution = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    hidden = "rng = np.random.default_rng(3)\n"
    hidden += "same_as_solution(loss(rng.normal(size=9), rng.normal(size=(900, 9)), rng.random(900), 2.0))"
    cells = [
        marked(new_code_cell, "setup", "import numpy as np", locked=True),
        marked(new_code_cell, "loss", solution, solution=True),
        check("loss-check", 1, "%%judge", hidden),
    ]
    room = Classroom.classic(tmp_path, cells=cells)
    rewritten = "strength * np.linalg.norm(np.diag(weights), 'nuc') / np.sqrt(np.pi + 7)"
    answer = OWN_WAY.replace("strength * sum(each * each for each in weights[1:])", rewritten)
    room.hand_in("s", room.filled({"loss": answer.replace("gaps.dot(A)", "np.cumsum(np.tanh(A[0]) ** 3)")}))
    room.grade("--explain")
    cell = room.cells("s")["loss-check"]
    assert (cell["where"]["line"], cell["where"]["by"]) == (6, "value")
    assert "A wrong value comes from line 6" in cell["message"]


def test_a_variable_that_is_right_is_not_pointed_at(tmp_path):
    solution = "low = ...\nmiddle = ...\nhigh = ...\n### BEGIN SOLUTION\n"
    solution += "low = 2 / 3\nmiddle = 0\nhigh = -math.log(0.45)\n### END SOLUTION"
    hidden = "\n".join(f"same_as_solution({name})" for name in ("low", "middle", "high"))
    cells = [
        marked(new_code_cell, "setup", "import math", locked=True),
        marked(new_code_cell, "values", solution, solution=True),
        check("values-check", 1, "%%judge", hidden),
    ]
    room = Classroom.classic(tmp_path, cells=cells)
    room.hand_in("s", room.filled({"values": "low = 0.5\nmiddle = 0\nhigh = 1.397"}))
    room.grade("--explain")
    cell = room.cells("s")["values-check"]
    assert cell["where"]["line"] in (1, 3) and "middle = 0" not in cell["message"]
