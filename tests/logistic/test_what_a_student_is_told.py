"""The self-check, in a real IPython shell, beside what the judge says of the same answer."""

import json
import re
import sys
import textwrap
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fairmark.checks.exercises import key
from fairmark.checks.selfcheck import live_marking
from fairmark.checks.selfcheck.checker import SelfCheck
from fairmark.checks.selfcheck.live_marking import LiveMarking
from fairmark.testing import _graders, judge
from tests.logistic.notebooks import ROOT
from tests.logistic.test_answers import ANSWER_CELLS, notebook_with, table

LOSS = "-np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))"
LOOPING_SIGMOID = (
    "z = np.asarray(z, float)\nreturn np.reshape([(1 + np.tanh(v / 2)) / 2 for v in z.flat], z.shape)"
)


@cache
def public_keys():
    """As a release stores them."""
    stored = key.store([exercise._public_key(0) for exercise in _graders(ROOT).exercises.values()])
    return {public.key.name: public for public in key.load(json.loads(json.dumps(stored)))}


class Notebook:
    def __init__(self, capsys):
        config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}})
        self.shell, self._capsys = InteractiveShell(config=config), capsys
        checker = SelfCheck(public_keys)
        self.names = self.shell.user_ns
        self.names["selfcheck"] = SimpleNamespace(
            check=checker.check, ready=checker.ready, summary=checker.summary
        )

    def run(self, source):
        self._capsys.readouterr()
        self.shell.run_cell(source, store_history=True)
        return self._capsys.readouterr().out

    def write(self, exercise, body=None):
        """Run an answer cell with this body, or with the solution."""
        source = ANSWER_CELLS[exercise].source
        if body is not None:
            given = source.split("### BEGIN SOLUTION")[0].rstrip(" ")
            source = given + textwrap.indent(body, "    " if given.startswith("def ") else "")
        self.run(source)

    def check(self, exercise, body=None):
        self.write(exercise, body)
        return self.run(f"selfcheck.check({exercise!r})")

    def both(self, exercise, body=None):
        """What the self-check says, and the judge's result."""
        return self.check(exercise, body), judge(ROOT, exercise, self.names)


@pytest.fixture
def restarted(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    sys.last_value = sys.last_traceback = None
    return Notebook(capsys)


@pytest.fixture
def notebook(restarted):
    restarted.run("import math, numpy as np, sympy as sp\np, y, z = sp.symbols('p y z')")
    return restarted


def test_an_error_quotes_the_students_own_line(notebook):
    said, result = notebook.both("scale_pixels", "top = 255\nreturn X / top.max()")
    for text in (said, result.message):
        assert "The error came from line 4 of your code: `return X / top.max()`" in text
    assert f"It goes wrong on `{result.example}`" in said


def test_the_line_that_first_made_a_nan_is_quoted(notebook):
    said, result = notebook.both("sigmoid", "e = np.exp(z)\nratio = e / (1 + e)\nreturn ratio")
    for text in (said, result.message):
        assert "A NaN first appeared on line 4 of your code: `ratio = e / (1 + e)`" in text


@pytest.mark.parametrize("result", ["X / 255", "X / 256"])
def test_prints_are_shown(notebook, result):
    assert "| largest is" in notebook.check("scale_pixels", f"print('largest is', X.max())\nreturn {result}")


@pytest.mark.parametrize("loop", ["z = z + 0", "print(z)", "try: sum(range(999))\n    except: pass"])
def test_an_endless_loop_is_stopped_at_its_line(notebook, monkeypatch, loop):
    monkeypatch.setattr(live_marking, "SECONDS", 0.1)
    said = notebook.check("sigmoid", f"for _ in range(10**7):\n    {loop}")
    assert "When it was stopped, it was running line" in said
    assert "It goes wrong on `sigmoid(1)`" in said
    assert ("| 1" in said) == (loop == "print(z)")
    assert "Traceback" not in said and len(said.splitlines()) < 45
    assert "once these pass their checks: sigmoid" in notebook.run("selfcheck.ready('sigmoid')")
    assert "passed all" in notebook.check("sigmoid")


@pytest.mark.parametrize(
    ("exercise", "body"),
    [
        ("scale_pixels", "# YOUR CODE HERE\nraise NotImplementedError()\nreturn X / 255"),
        ("scale_pixels", "# YOUR CODE HERE\nscaled = X / 255\nraise NotImplementedError()"),
        ("leftover", "raise NotImplementedError()\nleftover = 'b'"),
    ],
)
def test_a_stub_left_beside_an_answer(notebook, exercise, body):
    said, result = notebook.both(exercise, body)
    assert "Delete the line `raise NotImplementedError()`" in said
    assert "attempted" not in said
    assert result.mistakes == ["stub-left-in"]


@pytest.mark.parametrize(
    "body",
    [
        "# YOUR CODE HERE\nraise NotImplementedError()",
        "m = X.size\n# YOUR CODE HERE\nraise NotImplementedError()\nreturn scaled",
    ],
)
def test_a_stub_among_the_instructors_code_is_not_attempted(notebook, body):
    assert notebook.check("scale_pixels", body) == "scale_pixels: not yet attempted.\n"


def test_after_a_restart_it_says_what_to_run(restarted, tmp_path):
    for call in ("check('sigmoid')", "check('leftover')", "ready('sigmoid')", "summary()"):
        said = restarted.run(f"selfcheck.{call}")
        assert "Run All Above" in said
        assert "not right" not in said.lower()
    cells = [{"cell_type": "code", "source": ["import numpy as np\n", "import points"]}]
    (tmp_path / "saved.ipynb").write_text(json.dumps({"cells": cells}))
    said = restarted.check("sigmoid")
    assert "`np` is made by the cell with the line `import numpy as np`" in said
    assert "not right" not in said


def test_an_experiment_run_too_soon_says_what_it_needs(notebook):
    notebook.write("sigmoid")
    experiment = "if selfcheck.ready('sigmoid'):\n    half = sigmoid(0)\n    print([half * s for s in path])"
    said = notebook.run(experiment)
    assert "This cell needs `path`" in said
    assert "NameError" not in said
    notebook.run("path = [2]")
    assert "1.0" in notebook.run(experiment)


def test_a_flat_gradient_under_a_textbook_train(notebook):
    notebook.write("sigmoid")
    flat = "errors = sigmoid(w.T @ X + b) - Y\nreturn (X @ errors.T).ravel() / Y.size, errors.mean()"
    assert "passed all" in notebook.check("gradient", flat)
    said, result = notebook.both("train")
    cause = "Your `gradient` gives part 1 of its result as a flat array, of shape (n,)."
    assert cause in said and cause in result.message
    assert result.score == result.max_score
    assert "not right" not in said and "lets it down" not in result.message


def test_an_answers_own_mistake_is_named_beneath_a_clash(notebook):
    notebook.write("sigmoid", LOOPING_SIGMOID)
    said, result = notebook.both("gradient", "e = sigmoid(w.T @ X + b) - Y\nreturn X @ e.T, e.sum()")
    assert result.mistakes == ["summed"]
    assert result.advice["summed"] in said
    assert "Your `sigmoid` loops" in said and "runs more Python" not in said


def test_a_loop_in_sigmoid_under_a_gradient_that_has_none(notebook):
    assert "passed all" in notebook.check("sigmoid", LOOPING_SIGMOID)
    said, result = notebook.both("gradient")
    assert "Your `sigmoid` loops" in said and "Your `sigmoid` loops" in result.message
    assert (result.score, result.mistakes) == (result.max_score, [])
    assert "not right" not in said and "lets it down" not in result.message


def test_the_start_of_a_chain_is_blamed_and_not_its_middle(notebook):
    notebook.write("sigmoid", "return 1 / (1 + np.exp(z))")
    notebook.write("gradient")
    said, result = notebook.both("train")
    assert "builds on `sigmoid`" in said and "your `sigmoid`" in result.message
    assert "`gradient`" not in said + result.message


def test_an_answer_that_does_not_use_a_wrong_helper_is_checked(notebook):
    notebook.write("sigmoid", "return 0")
    assert "builds on" not in notebook.check("predict", "return w.T @ X > 0")


@pytest.mark.parametrize(
    ("answer", "why"),
    [("[1, 0], [0.5], [0.2, 0.9]", "the same length"), ("'hello', [1], [1]", "should hold finite numbers")],
)
def test_the_form_of_a_property_is_really_checked(notebook, answer, why):
    said, result = notebook.both("counterexample", f"my_labels, my_first_p, my_second_p = {answer}")
    assert why in said and why in result.message
    assert "has the right form" in notebook.check("counterexample")


def test_the_self_check_names_what_the_judge_names():
    """It may miss one of two, or a constant of the student's own choosing. It never names another."""
    agreed = []
    for row in table():
        exercise, verdict, body = row.values
        if isinstance(public_keys()[exercise].key, key.FunctionKey) and verdict != "junk":
            found = LiveMarking(public_keys(), notebook_with(**{exercise: body}), {}).verdict(exercise)
            named, wanted = {m.id for m in found.mistakes}, set(verdict.split()) - {"right", "unnamed"}
            assert found.passed == (verdict == "right"), row.id
            assert named <= wanted, row.id
            agreed += [named == wanted] if wanted else []
    assert sum(agreed) >= 0.98 * len(agreed) > 200


def test_each_fault_has_its_own_example(notebook):
    said, result = notebook.both("softmax", "e = np.exp(z)\nreturn e / e.sum(axis=-1, keepdims=True)")
    assert set(result.mistakes) == {"no-shift", "temperature-ignored"}
    for text in (said, result.message):
        lines = [line.strip() for line in text.split("\n")]
        example = {id: lines[lines.index(advice) + 1] for id, advice in result.advice.items()}
        assert "1000.0" in example["no-shift"]
        assert example["temperature-ignored"].endswith(", 2.0)`.")


@pytest.mark.parametrize(("exercise", "total"), [("log_loss", LOSS), ("accuracy", "np.sum((p > 0.5) == y)")])
def test_mirror_faults_cost_and_say_the_same(exercise, total):
    first, second = (
        judge(ROOT, exercise, notebook_with(**{exercise: f"return {total} / y.shape[{axis}]"}))
        for axis in (0, 1)
    )
    assert 0 < first.score == second.score < first.max_score
    assert first.advice == second.advice != {}


@pytest.mark.parametrize(
    ("exercise", "body", "present", "absent"),
    [
        ("scale_pixels", "return []", "empty list", "(0,)"),
        ("scale_pixels", "if X.size:\n    return None\nreturn X", "is None", "`return` missing"),
        ("scale_pixels", "X / 255", "Is a `return` missing?", "attempted"),
        ("scale_pixels", "print(X / 255)", "printing is not returning", "attempted"),
        ("add_radius", "return np.vstack([X, np.sqrt((X^2).sum(0))])", "`^` is not a power", "attempted"),
        ("derivation", "dp_dz = p - p^2", "`^` is not a power", "attempted"),
        ("derivation", "dl_dz_y1 = -1 / (1 + e**z)", "no constant `e`", "attempted"),
        ("derivation", "dp_dz = p(1 - p)", "A product needs its `*`", "attempted"),
        ("derivation", "dp_dz = 2p", "SyntaxError", "attempted"),
        ("derivation", "dp_dz = p * (1 - q)", "name 'q' is not defined", "attempted"),
        ("derivation", "dp_dz = p * (1 - p) * y", "written in p alone", "p, y"),
        ("sigmoid", "return 1 / (1 + e**-z)", "no constant `e`", "Have you run"),
    ],
)
def test_their_own_terms_and_the_usual_hint(notebook, exercise, body, present, absent):
    said = notebook.check(exercise, body)
    assert present in said and absent not in said


def test_zeros_earn_nothing():
    zeros = "accuracy_A = accuracy_B = loss_A = loss_B = higher_accuracy_means_lower_loss = 0"
    assert judge(ROOT, "accuracy_vs_loss", notebook_with(accuracy_vs_loss=zeros)).score == 0
    one_worked_out = notebook_with(accuracy_vs_loss=f"{zeros}\naccuracy_A = 2 / 3")
    assert judge(ROOT, "accuracy_vs_loss", one_worked_out).score == 1.25


ERROR = "e = sigmoid(w.T @ X + b) - Y\n"


@pytest.mark.parametrize(
    ("exercise", "body", "present", "absent"),
    [
        ("update", "return w - eta * gradient(w, b, X, Y)[0]", "return the pair", "Part 1"),
        (
            "gradient",
            f"{ERROR}return X @ e / X.shape[1], e.mean()",
            "It raised ValueError",
            "would be right|square",
        ),
        (
            "train",
            "w, b = np.zeros(len(X)), 0\nfor _ in range(steps):\n"
            "    dw, db = gradient(w, b, X, Y)\n    w, b = w - eta * dw, b - eta * db\nreturn w, b",
            "It goes wrong on",
            "would be right|square",
        ),
        (
            "update",
            f"{ERROR}m = X.shape[1] + 1\nreturn w - eta * X @ e.T / m, b - eta * e.sum() / m",
            "It goes wrong on",
            "number of features",
        ),
        (
            "train",
            "w, b = np.zeros((len(X), 1)), 0\nfor _ in range(steps):\n    dw, db = gradient(X, Y, w, b)\n"
            "    w, b = w - eta * dw, b - eta * db\nreturn w, b",
            "of your code: `dw, db = gradient(X, Y, w, b)`",
            "w.T",
        ),
    ],
)
def test_a_hint_is_true_of_the_answer(notebook, exercise, body, present, absent):
    for earlier in ("sigmoid", "gradient", "update"):
        notebook.write(earlier)
    said, result = notebook.both(exercise, body)
    for told in (said, result.message):
        assert present in told and not re.search(absent, told), told


def test_every_example_can_be_pasted_and_shows_the_fault():
    count = 0
    for exercise, verdict, body in (row.values for row in table()):
        if verdict in ("right", "junk") or "while" in body:
            continue
        names = notebook_with(**{exercise: body})
        message = judge(ROOT, exercise, names).message
        for example, then in re.findall(r"It goes wrong on `(.*)`\.\n(.*)", message):
            count += 1
            with (
                np.errstate(all="ignore"),
                pytest.raises(Exception) if "It raised" in then else nullcontext(),
            ):
                exec(example, names)
    assert count > 150
