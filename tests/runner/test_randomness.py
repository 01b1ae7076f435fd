"""Unseeded numbers repeat for a student, and differ between students."""

import pytest

from tests.runner.sessions import printed, sessions

DRAWS = [
    "random.random()",
    "random.Random().random()",
    "random.seed() or random.random()",
    "np.random.rand()",
    "np.random.default_rng().random()",
    "np.random.RandomState().rand()",
]
LIBRARY_DRAWS = [
    "pd.Series(range(999)).sample(5).tolist()",
    "sklearn.model_selection.train_test_split(range(999), test_size=5)[1]",
]


def draws(start, student, expressions=DRAWS, imports="import random, numpy as np"):
    with start(student) as session:
        session.run(imports)
        return [printed(session, f"print({each})") for each in expressions]


@pytest.fixture(scope="module")
def start():
    with sessions(preload=["numpy.random", "pandas", "sklearn.model_selection"]) as start:
        yield start


def test_they_repeat_for_one_student_and_differ_between_two(start):
    imports = "import random, numpy as np, pandas as pd, sklearn.model_selection"
    first, again, other = (draws(start, s, DRAWS + LIBRARY_DRAWS, imports) for s in ("s01", "s01", "s02"))
    assert first == again
    assert len({*first, *other}) == 2 * len(first)


@pytest.mark.parametrize("runner", ["fork", "kernel"])
def test_they_do_not_depend_on_how_or_when_numpy_was_loaded(start, runner):
    expressions = [*DRAWS, "set('abcdefghijklm')"]
    with sessions(runner) as other:
        assert draws(other, "s01", expressions) == draws(start, "s01", expressions)


def test_new_generators_differ_from_each_other_even_in_a_pool(start):
    with start() as session:
        session.run(
            "import multiprocessing, random, numpy as np\n"
            "def draw(_): return np.random.default_rng().random(), random.random()\n"
            "with multiprocessing.get_context('fork').Pool(2, maxtasksperchild=1) as pool:\n"
            "    drawn = pool.map(draw, range(3), 1) + [draw(0), draw(0)]"
        )
        assert printed(session, "print(len(set(sum(drawn, ()))))") == "10"


def test_a_seed_gives_what_it_gives_anywhere(start):
    seeded = ["random.seed(1) or random.random()", "np.random.default_rng(1).random()"]
    assert draws(start, "s01", seeded) == ["0.13436424411240122", "0.5118216247002567"]
