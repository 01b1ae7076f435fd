import zlib

import numpy as np
import pandas as pd
import pytest

from fairmark import Call, Exercise, Question, Wrong
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.responder import in_process
from fairmark.checks.values.show import show
from fairmark.judge.audit.exercises import audit_checks
from fairmark.judge.charge_once.blame import result_of
from fairmark.judge.charge_once.exercises import decide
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
    verdict, blame = decide(exercise, exercise._key(0), lambda: in_process(names))
    return result_of(verdict, blame), names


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
    assert "is a list of 1 item" in judge(exercises()[1], "norm = lambda x: [iter(x)]")[0].message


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


def remarks(exercise, tmp_path):
    graders = Graders(tmp_path, 0, {exercise.name: exercise}, [])
    findings = [step() for _, step in audit_checks(graders, exercise.name, in_process)]
    return "\n".join(line for finding in findings for line in [finding.summary, *finding.remarks])


def test_the_audit_says_when_it_cannot_read_the_reference(tmp_path):
    names = {}
    exec("def half(x): return x / 2", names)
    exercise = Exercise(names["half"])
    exercise.cases(points=1)(lambda rng: rng.normal())
    said = remarks(exercise, tmp_path)
    assert "The source of the reference cannot be read" in said
    assert "0 of 0" not in said


def test_the_audit_warns_of_what_a_guess_would_pass(tmp_path):
    exercise = Exercise(abs)
    exercise.cases(points=1)(lambda rng: rng.uniform(1, 2))
    assert "always returning its first argument passes “Check 1”" in remarks(exercise, tmp_path)
    assert "passes" not in remarks(exercises()[1], tmp_path)

    question = Question("facts")
    question.value("offset", 0.0, points=1)
    question.value("is_even", False, points=1, guessable=True)
    question.value("slope", 2.5, points=1)

    @question.holds(points=1)
    def skewed(sample):
        if not np.mean(sample) > np.median(sample):
            raise Wrong("It is not skewed.")

    assert [line.split(". ")[0] for line in remarks(question, tmp_path).split("\n") if "guess" in line] == [
        "a guess of `0` passes `offset`",
        "a guess of `[0.1, 0.1, 0.1]` passes skewed",
    ]


@pytest.mark.parametrize(
    ("options", "right", "passing", "failing"),
    [
        (["O(n)", "o(n)", "O(1)"], "O(n)", ["O(n)", " O(n) "], ["o(n)", "O(N)", "O(n"]),
        (["O(n)", "O(1)"], "O(n)", ["o(n)"], ["O(1)"]),
        (["5", ".5"], "5", ["5", 5, 5.0, "5.", "(5)"], [".5", 0.5]),
        (["5", ".5"], ".5", [".5", 0.5], ["5", 5]),
        (["5", "7"], "5", [5], [".5"]),
        ("abc", "b", ["B", "(b)", "b)", "b.", ["b"]], ["a", "ab", "", ["a", "b"]]),
        ("abc", {"a", "c"}, [["C", "a"], {"a", "c"}], ["a", ["a", "c", "d"]]),
    ],
)
def test_options_are_told_apart(options, right, passing, failing):
    question = Question("pick")
    question.choice("pick", right, options=options, points=1)
    scores = [judge(question, f"pick = {answer!r}")[0].score for answer in [*passing, *failing]]
    assert scores == [1] * len(passing) + [0] * len(failing)


def test_lambda_groups_get_different_inputs_and_named_ones_keep_theirs():
    def ordinary(rng):
        return rng.normal()

    exercise = Exercise(scale)
    for make in (lambda rng: rng.normal(), lambda rng: rng.normal(), ordinary):
        exercise.cases(points=1)(make)
    first, second, named = (group.cases[0].args[0] for group in exercise._key(0).groups)
    assert first != second
    assert named == np.random.default_rng([0, *map(zlib.crc32, (b"scale", b"ordinary", b"0"))]).normal()


def test_being_stopped_in_the_loop_probe_costs_what_a_loop_does():
    _, exercise = exercises()
    link = in_process({"norm": norm})

    def stopped_on_the_large_input(request, answer):
        if len(str(request)) > 700:
            raise Stopped("it ran for too long.")
        return link(request, answer)

    result = decide(exercise, exercise._key(0), lambda: stopped_on_the_large_input)[0].result()
    assert (result.score, result.mistakes) == (2, ["loop"])


def test_time_used_up_by_watching_for_a_library_costs_nothing():
    _, exercise = exercises()
    link = in_process({"norm": norm})

    def stopped_when_watched(request, answer):
        if request.get("forbid"):
            raise Stopped("it ran for too long.")
        return link(request, answer)

    assert decide(exercise, exercise._key(0), lambda: stopped_when_watched)[0].score == 4


@pytest.mark.parametrize(("body", "copies"), [("2 * abs(x).sum()", 1), ("2 * x.sum()", 1), ("x.max()", 2)])
def test_a_second_copy_is_made_only_to_show_the_students_own_words(body, copies):
    exercise, made = exercises()[1], []
    exercise._uses = []
    names = {"norm": eval(f"lambda x: {body}")}
    verdict, _ = decide(exercise, exercise._key(0), lambda: made.append(1) or in_process(names))
    assert (len(made), bool(verdict.example)) == (copies, not verdict.passed)


def test_tables_and_forbidden_built_ins():
    def cheapest(table):
        return table.sort_values("fare").head(2).reset_index(drop=True)

    exercise = Exercise(cheapest, order=False, forbid=["sorted", "DataFrame.nsmallest"])
    exercise.cases(points=1)(lambda rng: pd.DataFrame({"id": range(40), "fare": rng.permutation(500)[:40]}))
    verdicts = [
        judge(exercise, f"cheapest = lambda t: {body}")[0]
        for body in ["t[t.fare.rank() < 3][['fare', 'id']]", "t.nsmallest(2, 'fare')", "t.head(2)"]
    ]
    assert [(v.score, v.mistakes) for v in verdicts] == [(1, []), (0, ["library-call"]), (0, [])]
    assert len(eval(verdicts[2].example, {"cheapest": lambda table: table, "pd": pd})) <= 4

    question = Question("summary")
    question.value("fares", pd.DataFrame({"id": [1, 2], "fare": [7.5, 9.0]}), points=1)
    made = "import pandas as pd\nfares = pd.DataFrame({'fare': [7.5, 9], %r: [1, 2]})"
    assert [judge(question, made % name)[0].score for name in ("id", "ID")] == [1, None]


def test_a_form_may_use_only_what_students_have():
    def uses_pytest(sample):
        pytest.fail(sample)

    with pytest.raises(ValueError, match="uses pytest, which students do not have"):
        Question("q").form(uses_pytest)
