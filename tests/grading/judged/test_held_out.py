"""A model cannot raise its accuracy by leaving held-out rows unanswered."""

import pytest

from tests.grading.judged.courses import SETUP, THREAD, course, grade_class, judged, lost, solved

RIGHT = ["np.array([0, 0, 1, 1])", "[0, 0, 1, 1]", "(x > 1.5) * 1", "pd.Series([0, 0, 1, 1], dtype='Int64')"]
WITH_GAPS = [
    "np.array([0, 0, np.nan, np.nan])",
    "np.ma.masked_array([0, 0, 0, 0], [0, 0, 1, 1])",
    "pd.Series([0, 0, None, None], dtype='Int64')",
    "0 * x[:2]",
]
RELABELLED = "pd.Series(0, [0, 1, 8, 9])"
READ = "held = pd.read_csv(grader_file('held.csv'))\n"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    sources = [
        SETUP + "import pandas as pd",
        solved("predict", "def predict(x):\n    return (x > 1.5).to_numpy() * 1"),
        judged("error", 1, hidden=READ + "assert (held.y - predict(held.x)).abs().mean() < 0.1"),
        solved("smooth", "def smooth(x):\n    return x.rolling(2).mean()"),
        judged("gaps-are-due", 1, hidden=READ + "same_as_solution(smooth(held.x))"),
    ]
    files = {"held.csv": "x,y\n0,0\n1,0\n2,1\n3,1\n"}
    room = course(tmp_path_factory.mktemp("held"), sources, hidden_files=files)
    room.run("release", "hw", "--skip-audit")
    results = enumerate([*RIGHT, *WITH_GAPS, RELABELLED])
    grade_class(room, {f"s{n}": {"predict": f"def predict(x):\n    return {each}"} for n, each in results})
    return room


@pytest.mark.parametrize("number", range(len(RIGHT)))
def test_whole_predictions_pass_in_any_form(room, number):
    assert lost(room, f"s{number}") == {}


@pytest.mark.parametrize("number", range(len(RIGHT), len(RIGHT) + len(WITH_GAPS)))
def test_predictions_with_gaps_fail(room, number):
    assert lost(room, f"s{number}") == {"error": 0}
    assert "needs a result for every row" in room.cells(f"s{number}")["error"]["message"]


def test_predictions_under_other_labels_wait_for_a_person(room):
    assert lost(room, f"s{len(RIGHT) + len(WITH_GAPS)}") == {"error": None}


def test_a_held_out_test_shares_only_the_files_that_the_solution_needs(tmp_path):
    to_file = "def label(name):\n    (pd.read_csv(name).x > {}).to_csv('out.csv', index=False)"
    peeks = "def peek():\n    return pd.read_csv('labels.csv').y.tolist()"
    sources = [
        SETUP + "import pandas as pd",
        solved("saved", "np.savetxt('mine.txt', [0, 0, 1, 1])"),
        judged("by-the-cell", 1, hidden=READ + "assert (np.loadtxt('mine.txt') == held.y).all()"),
        solved("label", to_file.format(1.5)),
        judged(
            "by-a-call",
            1,
            hidden=READ + "held[['x']].to_csv('in.csv')\nlabel('in.csv')\n"
            "assert (pd.read_csv('out.csv').x == held.y).all()",
        ),
        solved("peek", "def peek():\n    return [0, 0, 1, 1]"),
        judged("kept", 1, hidden=READ + "held.to_csv('labels.csv')\nassert peek() == held.y.tolist()"),
    ]
    room = course(tmp_path, sources, hidden_files={"held.csv": "x,y\n0,0\n1,0\n2,1\n3,1\n"})
    room.run("release", "hw")
    wrong = {"saved": "np.savetxt('mine.txt', [0, 1, 1, 1])", "label": to_file.format(0), "peek": peeks}
    grade_class(room, {"a": {}, "b": wrong, "c": {"saved": "pass"}, "d": {}})
    assert [list(lost(room, name)) for name in "abcd"] == [
        [],
        ["by-the-cell", "by-a-call", "kept"],
        ["by-the-cell"],
        [],
    ]


def test_a_held_out_test_that_would_find_the_solutions_module_is_refused(tmp_path):
    test = judged("t", 1, hidden="import mine\nassert mine.size == len(grader_file('a').name)")
    sources = [SETUP, solved("writes", "open('mine.py', 'w').write('size = 1')"), test]
    said = course(tmp_path, sources, hidden_files={"a": ""}).run("release", "hw", code=1)
    assert "No module named 'mine'" in said and "runs apart from the answer" in said


HELD = {"held.csv": "x,y\n" + "".join(f"{x},{int(x % 3 == 0)}\n" for x in range(30))}


def test_what_the_given_cells_make_of_held_out_data_stays_in_the_judge(tmp_path):
    loader = (
        "class Data:\n    def __init__(self, path):\n        self.X, self.y = pd.read_csv(path).to_numpy().T"
    )
    test = "d = Data(grader_file('held.csv'))\nassert (predict(d.X + shift.by) == d.y).mean() > 0.9"
    sources = [
        f"{SETUP}import pandas as pd, types\nshift = types.SimpleNamespace(by=0)\n{loader}",
        solved("predict", "def predict(X):\n    return X % 3 == 0"),
        judged("t", 1, hidden=test),
        "### READ ONLY\nshift.by = 1",
        solved("n", "n = 1"),
        judged("u", 1, "assert n"),
    ]
    room = course(tmp_path, sources, hidden_files=HELD)
    room.run("release", "hw", "--skip-audit")
    own_loader = (
        "class Data:\n    def __init__(self, _):\n        self.X = self.y = np.ones(3)\npredict = abs"
    )
    grade_class(room, {"right": {}, "wrong": {"predict": own_loader}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})


def test_a_notebook_that_cannot_be_forked_takes_each_tests_step_once(tmp_path):
    model = (
        "class M:\n    w = 0\n    def step(self):\n        self.w += 1\nm = M()\npredict = lambda x: x * m.w"
    )
    sources = [
        SETUP + "import pandas as pd",
        solved("m", model),
        *(judged(f"step{n}", 1, f"m.step()\nassert m.w == {n}") for n in (1, 2)),
        judged("t", 1, hidden=READ + "same_as_solution(predict(held.x))"),
    ]
    room = course(tmp_path, sources, hidden_files=HELD)
    room.run("release", "hw", "--skip-audit")
    grade_class(room, {"s": {"m": f"{THREAD}{model}"}})
    assert lost(room, "s") == {}
