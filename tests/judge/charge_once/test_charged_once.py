"""Whose fault a failure is, when one answer uses another."""

import numpy as np
import pytest

from fairmark import Exercise, Question
from fairmark.checks.remote.responder import Responder
from fairmark.judge.charge_once.blame import result_of
from fairmark.judge.charge_once.exercises import decide


def double(x):
    return 2 * x


def course():
    helper = Exercise(double)
    helper.cases(points=1)(lambda rng: rng.uniform(1, 2, size=3))
    later = [Exercise(lambda x: double(x).sum(), name=name, uses=[helper]) for name in ("total", "again")]
    for exercise in later:
        exercise.cases(points=2)(lambda rng: -rng.uniform(1, 2, size=rng.integers(3, 9)))
    return helper, *later


def grade(exercises, *cells):
    """Each exercise is judged after its own cell has run."""
    names, causes, results = {"np": np}, {}, []
    for exercise, cell in zip(exercises, cells, strict=True):
        exec(cell, names)

        def connect(cell=cell):
            answers = Responder(names, lambda: exec(cell, names))
            return lambda request, ask_judge: answers(request, ask_judge)

        verdict, blame = decide(exercise, exercise._key(0), connect, causes=causes)
        results.append(result_of(verdict, blame))
    return results


USERS = "total = lambda x: double(x).sum()", "again = lambda x: sum(double(x))"


def test_a_helper_that_is_wrong_only_on_later_inputs_is_charged_once():
    helper, first, second = grade(course(), "double = lambda x: 2 * abs(x)", *USERS)
    assert (helper.score, first.score, second.score) == (1, 0, 2)
    assert "The fault lies in your `double`, which passed its own test" in first.message
    assert first.example.startswith("double(np.array([-")
    assert "charged only once" in second.message


def test_a_helper_that_lost_its_own_marks_costs_no_more():
    assert [result.score for result in grade(course(), "double = lambda x: 3 * x", *USERS)] == [0, 2, 2]


def questions():
    area = Question("area")
    area.value("side", 12.5, points=1)
    fence = Question("fence", uses=[area])
    fence.value("length", 50, points=2)
    return area, fence


@pytest.mark.parametrize(
    ("side", "length", "scores"),
    [
        ("12.5", "4 * side", [1, 2]),
        ("7", "4 * side", [0, 2]),
        ("7", "side", [0, 0]),
        ("12.5", "side", [1, 0]),
    ],
)
def test_a_question_may_use_another(side, length, scores):
    results = grade(questions(), f"side = {side}", f"length = {length}")
    assert [result.score for result in results] == scores
    assert "12.5" not in results[1].message or side == "12.5"


def test_a_function_may_use_a_question():
    fence = Exercise(lambda n: 12.5 * n, name="fence", uses=[area := questions()[0]])
    fence.cases(points=2)(lambda rng: int(rng.integers(2, 9)))
    assert [result.score for result in grade([area, fence], "side = 7", "fence = lambda n: side * n")] == [
        0,
        2,
    ]


def test_uses_takes_the_exercise_and_not_its_name():
    with pytest.raises(TypeError, match="itself, not 'area'"):
        Question("fence", uses=["area"])


def test_a_stub_that_only_later_inputs_reach_is_charged_once():
    helper = "def double(x):\n    if x.min() > 0:\n        return 2 * x\n    raise NotImplementedError"
    results = grade(course(), helper, *USERS)
    assert [result.score for result in results] == [1, 0, 2]
    assert "The fault lies in your `double`" in results[1].message
    assert "not-attempted" not in results[1].mistakes


def test_an_answer_that_is_typed_in_is_not_said_to_depend_on_another():
    assert "depends" not in grade(questions(), "side = 7", "length = 3")[1].message


def test_a_form_may_use_its_own_names_but_not_its_authors():
    def question_with(form):
        question = Question("q")
        question.holds(points=1)(lambda sample: None)
        question.form(form)

    def unpacks(sample):
        match sample:
            case [first, *rest]:
                return first, rest

    def borrows(sample):
        return (lambda pytest: pytest), pytest.approx(sample)

    question_with(unpacks)
    with pytest.raises(ValueError, match="uses pytest"):
        question_with(borrows)
