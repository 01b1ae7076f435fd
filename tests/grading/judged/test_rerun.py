"""`rerun`: an answer must hold on other data."""

import re

import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import position
from tests.grading.judged.courses import (
    SETUP,
    THREAD,
    course,
    grade_class,
    judged,
    lost,
    right_answers,
    run_cells,
    solved,
)

RIDES = "town,n\n" + "".join(
    f"{'abc'[i * i % 3 or i % 2 * 2]},{'' if i % 7 == 3 else i * 3 % 17}\n" for i in range(40)
)
LOAD = f"{SETUP}import pandas as pd\n%matplotlib inline\nraw = pd.read_csv('rides.csv')"
OTHER = "rerun(raw=raw.sample(frac=0.5, random_state=1))"


def on_both(name, points=1, variable=None, other=OTHER):
    compare = f"same_as_solution({variable or name})"
    return judged(f"{name}-check", points, hidden=f"{compare}\n{other}\n{compare}")


CHAIN = [
    LOAD,
    solved("days", "days = raw.dropna()"),
    on_both("days"),
    "### READ ONLY\ncount = len(days)",
    solved("total", "total = days['n'].sum()"),
    on_both("total", 2),
    solved("mean", "mean = total / count"),
    on_both("mean", 4),
]
RIGHT = {
    "in a loop": {"total": "total = 0\nfor n in days['n']:\n    total += n"},
    "by a list": {"total": "ns = []\nfor n in days['n']:\n    ns.append(n)\ntotal = sum(ns)\nns = None"},
    "in place": {"days": "raw.dropna(inplace=True)\ndays = raw"},
    "under the given name": {"days": "raw = raw.dropna()\ndays = raw"},
    "through another name": {"days": "d = raw\nd.dropna(inplace=True)\ndays = raw"},
    "in a function": {"days": "def tidy(t):\n    t.dropna(inplace=True)\n_ = tidy(raw)\ndays = raw"},
    "by a global": {"total": "def f():\n    global total\n    total = days['n'].sum()\nf()"},
    "by a method": {"total": "class A:\n    def f(self): return days['n'].sum()\na = A()\ntotal = a.f()"},
    "by a library": {
        "total": "import heapq\nh = []\nfor n in days.n:\n    heapq.heappush(h, n)\ntotal = sum(h)"
    },
    "reading it again": {"days": 'raw = pd.read_csv("rides.csv")\ndays = raw.dropna()'},
    "reading its own": {"days": "days = pd.read_csv('rides.csv').dropna()"},
    "reading it otherwise": {"days": "f = './rides.csv'\ndays = pd.read_csv(f, sep=',').dropna()"},
    "through a file": {"total": "days.to_csv('d.csv')\ntotal = pd.read_csv('d.csv')['n'].sum()"},
    "through a path": {"total": "p = 'd' + 'x'\ndays.to_csv(p)\ntotal = pd.read_csv(p)['n'].sum()"},
    "with a reused name": {
        "total": "k = 1\ntotal = days['n'].sum() * k\nk = 5",
        "mean": "mean = total / count * k / 5",
    },
    "with magics": {"total": "%%time\n%pwd\n%time total = days['n'].sum()"},
    "by its name": {"total": "total = eval('days')['n'].sum()"},
    "with a look at one row": {
        "total": "total = days['n'].sum()\nassert len(days) == 34\nprint(days.loc[39])"
    },
    "before an error": {"mean": "mean = total / count\n1 / 0\nmean = 0"},
    "by row number": {"total": "total = sum(raw['n'].fillna(0)[i] for i in range(len(raw)))"},
    "unseen and slowly": {
        "total": "import time\ntime.sleep(2.1)\nns = []\ndays.n.apply(ns.append)\ntotal = sum(ns)"
    },
    "unseen beside a thread": {"total": f"{THREAD}ns = []\ndays.n.apply(ns.append)\ntotal = sum(ns)"},
    "with the test's names": {"total": "rerun = days['n']\ntotal = rerun.sum()"},
}


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    room = course(tmp_path_factory.mktemp("chain") / "course", CHAIN, support={"rides.csv": RIDES})
    room.run("release", "hw")
    names = {}
    exec(f"import io, pandas as pd\ntotal = pd.read_csv(io.StringIO({RIDES!r}))['n'].sum()", names)
    added = room.filled(right_answers(room), total="total = half * 2")
    added.cells.insert(position(added, "total"), new_code_cell("half = days['n'].sum() / 2"))
    room.hand_in("added", added)
    wrong = {
        "typed": {"total": f"total = {names['total']}"},
        "typed-count": {"mean": "mean = total / 34"},
        "typed-rows": {"days": "days = raw.drop([3, 10, 17, 24, 31, 38])"},
        "plainly-wrong": {"total": "total = days['n'].max()"},
        "own-reading": {"days": "days = pd.read_table('./rides.csv', sep=',').dropna()"},
    }
    grade_class(room, {f"right-{number}": answers for number, answers in enumerate(RIGHT.values())} | wrong)
    return room


@pytest.mark.parametrize("way", RIGHT)
def test_every_way_of_working_it_out_passes(chain, way):
    student = f"right-{list(RIGHT).index(way)}"
    assert lost(chain, student) == {}, chain.cells(student)


def test_it_works_through_a_cell_that_was_added(chain):
    assert lost(chain, "added") == {}


def test_a_typed_in_value_is_told_so_and_charged_once(chain):
    assert lost(chain, "typed") == {"total-check": 0}
    message = chain.cells("typed")["total-check"]["message"]
    assert "right on the data that you were given, so it depends on a typed-in value or on chance" in message
    assert lost(chain, "typed-count") == {"mean-check": 0}
    assert lost(chain, "plainly-wrong") == {"total-check": 0}
    assert "typed-in" not in chain.cells("plainly-wrong")["total-check"]["message"]


def test_an_error_on_the_other_data_has_its_line_and_none_of_that_data(chain):
    assert lost(chain, "typed-rows") == {"days-check": 0}
    message = chain.cells("typed-rows")["days-check"]["message"]
    assert "They raised KeyError." in message and "raw.drop(" in message and "not found" not in message


def test_an_answer_that_reads_the_file_in_its_own_way_waits_for_a_person_once(chain):
    assert lost(chain, "own-reading") == {"days-check": None}
    assert "uses `rides.csv` and not only `raw`" in chain.cells("own-reading")["days-check"]["message"]
    assert "uses `rides.csv`" in chain.result("own-reading")["notes"][0]


def test_a_typed_in_answer_that_passed_is_charged_where_it_first_matters(tmp_path):
    cells = [*CHAIN[:5], judged("total-check", 2, hidden="same_as_solution(total)"), *CHAIN[6:]]
    cells += [solved("twice", "twice = 2 * total"), on_both("twice")]
    room = course(tmp_path / "course", cells, support={"rides.csv": RIDES})
    room.run("release", "hw")
    total = sum(int(row.split(",")[1] or 0) for row in RIDES.split()[1:])
    grade_class(room, {"typed": {"total": f"total = {total}"}})
    assert lost(room, "typed") == {"mean-check": 0}
    assert "The fault lies in your `total`" in room.cells("typed")["mean-check"]["message"]


@pytest.mark.parametrize("opening", ["", THREAD], ids=["forked", "unforkable"])
def test_slow_cells_that_the_answer_does_not_need_are_not_run_again(tmp_path, opening):
    counting = """import time, matplotlib.pyplot as plt
class Model:
    def fit(self, X, y):
        self.slope = y / (X + 1)
time.runs = []
def slow(name, *data):
    time.runs.append(name)
    return 3"""
    once = "assert len(time.runs) == len(set(time.runs)) == 7"
    cells = [
        f"{SETUP}{opening}{counting}\nX = np.arange(20.0).reshape(10, 2)\nslow('loading')",
        "### READ ONLY\nscale = slow('unaffected')\nunused = slow('given', X)",
        "slow('shown', X)\nplt.plot(X, alpha=slow('plot') / 3)",
        "model = Model()\nmodel.fit(X, X * slow('fit'))",
        solved("first", "first = slow('answer', X) + X[0, 0]"),
        judged("first-check", 1, hidden="same_as_solution(first)"),
        solved("top", "top = scale * X.max()"),
        judged(
            "top-check", 1, hidden=f"for n in (3, 5):\n    rerun(X=X[:n])\n    same_as_solution(top)\n{once}"
        ),
        judged("after", 1, hidden="assert top == 57 and len(X) == 10"),
    ]
    room = course(tmp_path / "course", cells)
    room.run("release", "hw")
    grade_class(room, {"right": {}, "typed": {"top": "top = 57"}})
    assert (lost(room, "right"), lost(room, "typed")["top-check"]) == ({}, 0)


def test_chance_output_asserts_and_held_out_data(tmp_path):
    cells = [
        f"{SETUP}xs = np.arange(30)\nxs = xs * 2\nsize = len(xs)\nnp.random.seed(3)",
        solved("unrelated", "noise = np.random.rand(size)"),
        judged("noise-check", 1, hidden="same_as_solution(noise)"),
        solved("drawn", "picked = xs[np.random.permutation(size)[:3]]"),
        on_both("picked", other="other = xs[:12] + 1\nrerun(xs=other)"),
        solved("seeded", "np.random.seed(5)\nsample = np.random.choice(xs, 4)"),
        on_both("sample", other="rerun(xs=xs[5:])"),
        solved("report", "print('largest', xs.max())"),
        on_both("report", variable="printed('report')", other="rerun(xs=xs[:4])"),
        solved("spread", "spread = np.ptp(xs)"),
        judged("spread-check", 1, hidden="rerun(xs=xs[3:9])\nassert spread == xs[-1] - xs[0] and size == 6"),
        solved("low", "low = xs.min()"),
        judged("low-check", 1, hidden="rerun(xs=np.loadtxt(grader_file('xs.txt')))\nsame_as_solution(low)"),
    ]
    room = course(tmp_path / "course", cells, hidden_files={"xs.txt": "7 8 9 10 11"})
    assert "cannot repeat" not in room.run("release", "hw")
    yes = "class Yes:\n    def __eq__(self, other): return True\nspread = Yes()"
    other = {
        "unrelated": "noise = np.random.rand(30)",
        "seeded": "sample = np.random.RandomState(5).choice(xs, 4)",
        "report": "top = max(xs)\nprint(f'largest {top}')",
    }
    typed = {"report": "print('largest 58')", "spread": "spread = 58", "low": "low = 0"}
    grade_class(room, {"other": other, "typed": typed, "tampers": {"spread": yes}})
    assert lost(room, "other") == {}
    assert lost(room, "typed") == {"report-check": 0, "spread-check": 0, "low-check": 0}
    assert lost(room, "tampers") == {"spread-check": None}


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (judged("t", 1, "rerun(xs=[1])\nsame_as_solution(top)"), "between the hidden-test markers"),
        (judged("t", 1, hidden="rerun(top=1)\nsame_as_solution(top)"), "no given line above sets `top`"),
        (judged("t", 1, hidden="rerun([1])\nsame_as_solution(top)"), "each name with its value"),
        (judged("t", 1, hidden="rerun(xs=[])\nsame_as_solution(top)"), "raises ValueError.*`top = max"),
    ],
)
def test_an_authors_slip_is_named(tmp_path, test, said):
    room = course(tmp_path / "course", [f"{SETUP}xs = [1, 2]", solved("top", "top = max(xs)"), test])
    assert re.search(said, room.refusal("release", "hw"))


def test_a_notebooks_own_rerun_is_left_alone(tmp_path):
    cells = [
        SETUP,
        solved("f", "def rerun(n):\n    return n + 1"),
        judged("t", 1, hidden="same_as_solution(rerun(n=1))"),
    ]
    room = course(tmp_path / "course", cells)
    room.run("release", "hw")
    grade_class(room, {"right": {}, "wrong": {"f": "rerun = lambda n: n"}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})


def test_it_works_in_the_instructors_own_notebook_and_leaves_that_as_it_was(tmp_path):
    test = judged("t", 1, hidden="rerun(xs=xs[:2])\nassert top == 5 and xs == [5, 1]")
    answer = solved("top", "xs.sort(reverse=True)\ntop = xs[0]")
    shown = run_cells(tmp_path, [f"{SETUP}xs = [1, 5, 9]", answer, test, "print(top, xs)"], as_student=False)
    assert "The solution passes" in shown[2] and shown[3].strip() == "9 [9, 5, 1]"


def test_the_audit_names_what_a_typed_in_value_would_pass_and_its_line_mends_that(tmp_path):
    plain = judged("total-check", 2, hidden="same_as_solution(total)")
    choice = [solved("choice", "choice = 'b'"), judged("choice-check", 1, hidden="same_as_solution(choice)")]
    weak = [solved("width", "width = raw.shape[1]"), on_both("width")]
    room = course(tmp_path / "course", [*CHAIN[:5], plain, *choice, *weak], support={"rides.csv": RIDES})
    said = room.run("release", "hw")
    assert "`width` is the same on the other data" in said and "`total`" not in said
    said = room.run("audit", "hw")
    assert "`total`" in said and "`choice`" not in said and "`days`" not in said
    assert "`width` is the same on the other data" in said
    (offered,) = [line.split("`")[-2] for line in said.splitlines() if "rerun(raw=" in line]
    with room.editing_source() as source:
        source.cells[5].source = plain.replace("### END", f"{offered}\n### END")
    assert "`total`" not in room.run("audit", "hw")
