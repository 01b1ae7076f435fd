import numpy as np
import pytest

from fairmark import Call, Exercise, Question, Wrong
from fairmark.checks.answers import in_process
from fairmark.checks.show import show
from fairmark.judge.audit import audit_checks
from fairmark.judge.decide import decide
from fairmark.judge.graders import Graders


def scale(x):
    return 2 * x


def norm(x):
    return np.abs(scale(x)).sum()


def exercises():
    first = Exercise(scale)
    first.cases(points=1)(lambda rng: rng.normal(size=3))
    second = Exercise(norm, uses=[first], forbid=["scipy"])

    @second.cases(points=3)
    def positive(rng):
        return rng.uniform(1, 2, size=3)

    @second.cases(points=1)
    def signed(rng):
        return rng.uniform(1, 2, size=3) * [1, -1, 1]

    second.no_loops(lambda rng, n: rng.normal(size=n))
    second.mistake("no-abs", "Signs cancel.")(lambda x: 2 * x.sum())
    second.mistake("mean", "That is a mean.")(lambda x: 2 * abs(x).mean())
    return first, second


def judge(exercise, source):
    names = {"np": np, "scale": scale}
    exec(source, names)
    verdict, remark = decide(exercise, exercise._key(0), lambda: in_process(names))
    return verdict.result(remark), names


@pytest.mark.parametrize(
    ("body", "score", "mistakes"),
    [
        ("print(x); return [np.linalg.norm(x + x, 1)]", 4, []),
        ("import fractions; return fractions.Fraction(2 * abs(x).sum())", 4, []),
        ("import scipy.special; return 2 * abs(x).sum()", 4, []),
        ("return np.dot(x, np.full(x.size, 2))", 3, ["no-abs"]),
        ("return np.average(abs(x + x))", 0, ["mean"]),
        ("return 2 * x.mean()", 0, ["mean"]),
        ("return 7", 0, []),
        ("raise NotImplementedError", 0, ["not-attempted"]),
        ("pass", 0, ["not-attempted"]),
        ("abs(x).sum()", 0, []),
        ("raise SystemExit", 0, []),
        ("x *= 2; return abs(x).sum()", 3, ["mutates-input"]),
        ("x *= 0; return 0", 0, ["mutates-input"]),
        ("return sum([abs(2 * v) for v in x])", 2, ["loop"]),
        ("return 2 * sum(map(abs, x))", 2, ["loop"]),
        ("return 2 * np.vectorize(abs)(x).sum()", 2, ["loop"]),
        ("import sys; sys.settrace(None); return sum(abs(2 * v) for v in x)", 2, ["loop"]),
        ("from scipy.linalg import norm as n; return 2 * n(x, 1)", 0, ["library-call"]),
        ("from scipy.special import cbrt; return 2 * cbrt(abs(x) ** 3).sum()", 0, ["library-call"]),
        ("return type('Equal', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})()", 0, []),
    ],
)
def test_scores_and_names(body, score, mistakes):
    result, _ = judge(exercises()[1], f"def norm(x): {body}")
    assert (result.score, result.mistakes) == (score, mistakes)


def test_the_example_shown_is_not_a_scored_case():
    _, exercise = exercises()
    result, _ = judge(exercise, "def norm(x): raise ValueError(repr(x.tolist()))")
    assert "It goes wrong on `norm(np.array([" in result.message
    for group in exercise._key(0).groups:
        assert all(show(abs(case.args[0][0]))[:7] not in result.message for case in group.cases)


def test_unnamed_answers_that_behave_alike_share_a_label():
    bodies = ["3 * abs(x).sum()", "np.abs(x * 3).sum()", "5 * abs(x).sum()"]
    first, same, other = (judge(exercises()[1], f"norm = lambda x: {body}")[0].behaviour for body in bodies)
    assert first == same != other


def test_a_mistake_is_charged_once_and_the_stand_in_dies():
    source = (
        "kept = []\nscale = lambda v: 3 * v\ndef norm(x): kept.append(scale); return abs(scale(v=x)).sum()"
    )
    result, names = judge(exercises()[1], source)
    assert result.score == 4
    assert "correct `scale`" in result.message
    assert names["scale"](1) == 3
    with pytest.raises(NameError, match="ended with its check"):
        names["kept"][-1](1)


def test_an_answers_own_mistake_is_named_beneath_an_earlier_one():
    result, _ = judge(exercises()[1], "scale = lambda x: 3 * x\nnorm = lambda x: scale(x).sum()")
    assert (result.score, result.mistakes) == (3, ["no-abs"])


def test_a_case_may_expect_an_exception():
    def first(items):
        return items[0]

    exercise = Exercise(first)
    exercise.cases(points=2)(lambda rng: rng.normal(size=2).tolist())
    exercise.cases(points=1, raises=LookupError)(lambda rng: [])
    exercise.mistake("silent", "An empty list has no first item.")(lambda items: next(iter(items), None))
    assert judge(exercise, "first = lambda items: items[:1].pop()")[0].score == 3
    assert judge(exercise, "first = lambda items: next(iter(items))")[0].score == 2
    assert judge(exercise, "first = lambda items: items[0] if items else None")[0].mistakes == ["silent"]


def test_a_mistake_with_a_constant_and_renamed_parameters():
    def shrink(x, rate=0.5):
        return x * np.exp(-rate), rate

    exercise = Exercise(shrink)
    exercise.cases(points=1)(lambda rng: Call(rng.normal(size=3), rate=rng.uniform()))
    exercise.cases(points=1)(lambda rng: (rng.normal(size=3), rng.uniform()))
    exercise.mistake("typed", "Use the argument.", constant=(0.01, 9))(
        lambda x, rate, constant: (shrink(x, constant)[0], rate)
    )
    assert judge(exercise, "shrink = lambda v, *, r=0.5: (v / np.exp(r), r)")[0].score == 2
    assert judge(exercise, "shrink = lambda x, r: (x / 3.7, r)")[0].mistakes == ["typed"]
    assert judge(exercise, "shrink = lambda x, r: (x / (3.7 + r), r)")[0].mistakes == []


def test_a_fitted_model_is_used_through_a_handle():
    question = Question("model")

    @question.holds(points=1)
    def fits(model):
        if abs(model.predict(np.array([[3.0]]))[0] - 6) > 1e-6 or model.coef_.shape != (1,):
            raise Wrong("It does not predict 6.", mistake="bad-fit")

    fit = "from sklearn.linear_model import LinearRegression as L\nmodel = L().fit([[0], [1]], [0, {}])"
    assert judge(question, fit.format(2))[0].score == 1
    assert judge(question, fit.format(5))[0].mistakes == ["bad-fit"]
    assert "raised AttributeError" in judge(question, "model = object()")[0].message


def test_a_handle_acts_as_a_container():
    question = Question("queue")

    @question.holds(points=1)
    def fills(queue):
        was_empty = not queue
        queue.append(5)
        if not (was_empty and len(queue) == 1 and 5 in queue and list(queue) == [queue[0]] == [5]):
            raise Wrong("It does not hold what was added.")

    assert judge(question, "import collections\nqueue = collections.deque()")[0].score == 1
    assert judge(question, "import collections\nqueue = collections.deque([1])")[0].score == 0
    assert "is a list of 1 items" in judge(exercises()[1], "norm = lambda x: [iter(x)]")[0].message


def audit(exercise, tmp_path):
    graders = Graders(tmp_path, 0, {exercise.name: exercise}, [])
    return [p for _, step in audit_checks(graders, exercise.name, in_process) for p in step().problems]


def test_the_audit_finds_weak_graders(tmp_path):
    def clamp(x):
        return x if x > 0 else 0

    exercise = Exercise(clamp)
    exercise.cases(points=1)(lambda rng: rng.uniform(2, 3))
    exercise.mistake("unclamped", "Negatives get through.")(lambda x: x)
    exercise.mistake("doubled", "Twice.")(lambda x: 2 * x)
    exercise.mistake("added", "Also twice.")(lambda x: x + x)
    exercise.alternative(lambda x: round(x, 1))
    exercise.equivalent("x >= 0", "both give 0 at 0")
    problems = "\n".join(audit(exercise, tmp_path))
    assert "fails with seed 0" in problems
    assert "unclamped (<lambda>) loses no marks" in problems
    assert "doubled (<lambda>) is not recognised" in problems
    assert "survives: 0 -> 1" in problems
    assert "x >= 0" not in problems


def test_the_audit_passes_sound_graders(tmp_path):
    assert audit(exercises()[1], tmp_path) == []
