"""Tests that look at how a class is made. Each wrong answer differs from the solution only in that."""

import pytest

from tests.grading.judged.courses import lost
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

pytestmark = pytest.mark.thorough
GIVEN = "import abc, dataclasses, enum, inspect, sys\nfrom collections.abc import Hashable, Sequence"
BASE = "class Base:\n    def __str__(self):\n        return 'a'\n"
INDEXED = (
    "\n    def __getitem__(self, i):\n        raise IndexError\n    def __len__(self):\n        return 0"
)
# What follows `class C`, in the solution and in a wrong answer, and then the test.
CLASSES = {
    "abstract": (
        "(abc.ABC):\n    @abc.abstractmethod\n    def area(self): ...",
        "(abc.ABC):\n    def area(self): ...",
        "same_as_solution(inspect.isabstract(C))",
    ),
    "static": (
        ":\n    @staticmethod\n    def one(): ...",
        ":\n    def one(self=None): ...",
        "same_as_solution(isinstance(inspect.getattr_static(C, 'one'), staticmethod))",
    ),
    "slots": (":\n    __slots__ = ('x',)", ":\n    __slots__ = ('y',)", "same_as_solution(C().__slots__)"),
    "hashable": (":\n    __hash__ = None", ": ...", "same_as_solution(isinstance(C(), Hashable))"),
    "own-eq": (":\n    def __eq__(self, other): ...", ": ...", "assert C.__eq__ is not object.__eq__"),
    "has-a-length": (":" + INDEXED, ": ...", "assert hasattr(C, '__len__')"),
    "inherits": ("(Base): ...", "(Base):\n    def __init__(self): ...", "assert C.__init__ is Base.__init__"),
    "overrides": (
        "(Base):\n    def __str__(self): ...",
        "(Base): ...",
        "assert getattr(C, '__str__', None) is not Base.__str__",
    ),
    "parameters": (
        ":\n    def __init__(self, a, b=2): ...",
        ":\n    def __init__(self, a): ...",
        "same_as_solution(list(inspect.signature(C).parameters))",
    ),
    "bases": ("(Base): ...", ": ...", "assert C.__bases__ == (Base,) and C.__mro__[-1] is object"),
    "subclasses": ("(Base): ...", ": ...", "same_as_solution(len(Base.__subclasses__()))"),
    "an-enum": ("(enum.Enum):\n    A = 1", ":\n    A = 1", "same_as_solution(isinstance(C.A, enum.Enum))"),
    "a-dict": ("(dict): ...", ": ...", "same_as_solution(issubclass(C, dict))"),
    "a-sequence": ("(Sequence):" + INDEXED, ":" + INDEXED, "same_as_solution(issubclass(C, Sequence))"),
    "small": ("(list): ...", "(list):\n    __sizeof__ = lambda _: 9999", "assert sys.getsizeof(C()) < 999"),
}
# What each failed check is said to be of, where that is more than `C`.
LOOKED_AT = {
    "slots": "C().__slots__",
    "hashable": "C()",
    "own-eq": "C.__eq__",
    "inherits": "C.__init__",
    "overrides": "Base.__str__",
    "bases": "C.__bases__",
    "subclasses": "Base.__subclasses__()",
    "an-enum": "C.A",
    "small": "C()",
}
EXERCISES = {
    name: Exercise(
        f"{BASE}class C{right}",
        test,
        f"{BASE}class C{wrong}",
        f"A hidden check of `{LOOKED_AT.get(name, 'C')}` failed.",
    )
    for name, (right, wrong, test) in CLASSES.items()
} | {
    "has-a-default": Exercise(
        "@dataclasses.dataclass\nclass Row:\n    x: int = 1",
        "assert dataclasses.fields(Row)[0].default is not dataclasses.MISSING",
        "@dataclasses.dataclass\nclass Row:\n    x: int",
        "A hidden check of `Row` failed.",
    ),
    "forbidden-to-them-alone": Exercise(
        "class Coin:\n    def same(self, other):\n        return type(other) is Coin",
        "assert isinstance(Coin(), Hashable) and Coin().same(Coin())",
        "class Coin:\n    def same(self, other):\n        return isinstance(other, Coin)",
        "uses `isinstance`",
        options="--forbid isinstance",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("introspection"), GIVEN, EXERCISES)


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_fails(room, name):
    require_told(room, name, EXERCISES[name])


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}
