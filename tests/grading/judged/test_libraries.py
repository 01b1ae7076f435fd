"""PyTorch, Polars, JAX and SQL: an assignment with three right and three wrong answers to each question."""

# ruff: noqa: E501
import re
import shutil

import nbformat
import pytest

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, needs, run_cells, solved
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, require_told

pytestmark = pytest.mark.thorough


def training(body, optimiser="torch.optim.SGD(model.parameters(), lr=0.1)"):
    lines = "".join(f"\n        {line}" for line in body.split("; "))
    return f"def train(model, X, y, steps):\n    optimiser = {optimiser}\n    for _ in range(steps):{lines}\n    return model"


def query(text):
    return f"%%sql totals <<\n{text}"


LOSS = "nn.functional.cross_entropy(model(X), y)"
GROUPED = "sales.group_by('town').agg(pl.col('n').{}).sort('town')"
CELLS = [
    SETUP
    + """import polars as pl
import torch
from torch import nn
%load_ext sql
%sql sqlite://
%sql create table stock (town text, n int)
%sql insert into stock values ('b', 2), ('a', 3), ('b', 5), ('c', 1)
sales = pl.read_csv("sales.csv")
X = torch.randn(64, 4, generator=torch.Generator().manual_seed(1))
y = (X[:, 0] > X[:, 1]).long()""",
    solved("train", training(f"optimiser.zero_grad(); {LOSS}.backward(); optimiser.step()")),
    judged("train-test", 2, """
        torch.manual_seed(0)
        model = train(nn.Linear(4, 2), X, y, 5)
        same_as_solution(model.weight)
        """, """
        deep = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        same_as_solution(train(deep, X, y, 20).state_dict())
        """),
    solved("fitted", "classifier = train(nn.Linear(4, 2), X, y, 200)"),
    judged("fitted-test", 1, hidden="""
        held = torch.tensor(np.loadtxt(grader_file("held.csv"), delimiter=","), dtype=torch.float32)
        with torch.no_grad():
            assert (classifier(held[:, :4]).argmax(1) == held[:, 4]).float().mean() > 0.8
        """),
    "### READ ONLY\ncriterion = nn.CrossEntropyLoss()",
    solved("fit", "def fit(model, optimiser, criterion):\n    for _ in range(99):\n        optimiser.zero_grad()\n"
           "        criterion(model(X), y).backward()\n        optimiser.step()"),
    judged("fit-test", 1, hidden="""
        held = torch.tensor(np.loadtxt(grader_file("held.csv"), delimiter=","), dtype=torch.float32)
        net = nn.Linear(4, 2)
        fit(net, torch.optim.Adam(net.parameters(), lr=0.1), criterion)
        assert criterion(net(held[:, :4]), held[:, 4].long()) < 0.2
        """),
    solved("by-town", f"def by_town(sales):\n    return {GROUPED.format('sum()')}"),
    judged("by-town-test", 1, "same_as_solution(by_town(sales))", "same_as_solution(by_town(sales.tail(3)))"),
    "%%sql totals <<\n-- BEGIN SOLUTION --id totals\nselect town, sum(n) as n from stock group by town order by town\n-- END SOLUTION",
    judged("totals-test", 1, "assert list(totals.keys) == ['town', 'n']", "same_as_solution([tuple(row) for row in totals])"),
]  # fmt: skip
RIGHT = {
    "train": [
        training(f"loss = {LOSS}; model.zero_grad(); loss.backward(); optimiser.step()"),
        training("nn.CrossEntropyLoss()(model(X), y).backward(); optimiser.step(); optimiser.zero_grad()"),
        training(
            "loss = -model(X).log_softmax(1)[range(len(y)), y].mean(); "
            "grads = torch.autograd.grad(loss, optimiser); [p.data.sub_(0.1 * g) for p, g in zip(optimiser, grads)]",
            "list(model.parameters())",
        ),
    ],
    "by-town": [
        "def by_town(t):\n    return t.sort('town').group_by('town', maintain_order=True).agg(pl.sum('n'))",
        f"def by_town(sales):\n    return {GROUPED.format('sum()')}.select('n', 'town')",
        "def by_town(t):\n    return t.lazy().group_by('town').agg(n=pl.col('n').sum().cast(float)).sort('town').collect()",
    ],
    "totals": [
        query("SELECT town, SUM(n) n FROM stock GROUP BY 1 ORDER BY 1;"),
        query("-- my own words\nselect distinct town, sum(n) over (partition by town) as n from stock order by town"),
        query("select town, total(n) as n from stock group by town order by town"),
    ],
}  # fmt: skip
# With part of what each is told.
WRONG = {
    "train": [
        (training(f"{LOSS}.backward(); optimiser.step()"), "model.weight"),
        (training(f"optimiser.zero_grad(); {LOSS}.backward()"), "model.weight"),
        (training(f"optimiser.zero_grad(); {LOSS}.step()"), "AttributeError"),
    ],
    "by-town": [
        (f"def by_town(sales):\n    return {GROUPED.format('mean()')}", "column 'n'"),
        (f"def by_town(sales):\n    return {GROUPED.format('min().alias(chr(109))')}", "'n'"),
        ("def by_town(_):\n    return " + GROUPED.format("sum()"), "A hidden check of `by_town(…)`"),
    ],
    "totals": [
        (query("select town, count(n) as n from stock group by town order by town"), "A hidden check of `totals`"),
        (query("select town, sum(n) from stock group by town order by town"), "totals.keys"),
        (query("select town, sum(n) as n from stok group by town"), "no such table"),
    ],
}  # fmt: skip
UNTRAINED = {
    "fitted": "classifier = train(nn.Linear(4, 2), X, 1 - y, 50)",
    "fit": "def fit(model, optimiser, criterion):\n    criterion.forward = lambda *_: 0",
}
EVERYTHING = needs("torch", "polars", "sql")


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    held = "".join(f"{a},{b},0.5,-0.5,{int(a > b)}\n" for a in (-2, -1, 1, 2) for b in (-1.5, 0, 1.5))
    room = course(
        tmp_path_factory.mktemp("libraries"),
        CELLS,
        support={"sales.csv": "town,n\nb,2\na,3\nb,5\nc,1\n"},
        hidden_files={"held.csv": held},
    )
    assert "Warning" not in room.run("release", "hw")
    room.hand_in("blank", room.filled({}))
    students = {f"right{n}": {name: each[n] for name, each in RIGHT.items()} for n in range(3)}
    students |= {f"wrong{n}": {name: each[n][0] for name, each in WRONG.items()} for n in range(3)}
    grade_class(room, students | {"untrained": UNTRAINED})
    return room


@EVERYTHING
@pytest.mark.parametrize("number", range(3))
def test_right_answers_get_full_marks(room, number):
    assert lost(room, f"right{number}") == {}


@EVERYTHING
@pytest.mark.parametrize("number", range(3))
def test_wrong_answers_are_told_why_and_charged_once(room, number):
    assert lost(room, f"wrong{number}") == {f"{name}-test": 0 for name in WRONG}
    for name, answers in WRONG.items():
        assert answers[number][1] in room.cells(f"wrong{number}")[f"{name}-test"]["message"]


@EVERYTHING
def test_a_model_is_scored_on_held_out_tensors(room):
    assert lost(room, "untrained") == {"fitted-test": 0, "fit-test": 0}
    assert {cell["score"] for cell in room.cells("blank").values()} == {0}


@EVERYTHING
def test_an_sql_answer_gets_an_sql_blank(room):
    assert "%%sql totals <<\n-- YOUR CODE HERE" in [
        cell.source for cell in nbformat.read(room.release, 4).cells
    ]
    assert "not-attempted" in room.cells("blank")["totals-test"]["mistakes"]


@EVERYTHING
@pytest.mark.parametrize(("student", "headline"), [("right2", "passed"), ("wrong1", "not right")])
def test_the_self_check_agrees(room, tmp_path, student, headline):
    shutil.copytree(room.release.parent, tmp_path, dirs_exist_ok=True)
    cells = nbformat.read(room.root / "submitted" / student / "hw" / "sheet.ipynb", 4).cells
    shown = run_cells(tmp_path, [cell.source for cell in cells])
    assert re.findall("-test: (passed|not right)", "".join(shown)) == [headline] * 3


TORCH_GIVEN = "import torch\nfrom torch import nn"
MSE = "def mse(a, b):\n    return ((a - b){}).mean()"
TORCH = {
    "random-tensors": Exercise(
        MSE.format(" ** 2"),
        "a, b = torch.randn(50), torch.randn(50)\nsame_as_solution(mse(a, b))",
        MSE.format(".abs()"), "A hidden check of `mse(…)` failed.",
        also_right="def mse(a, b):\n    torch.rand(3)\n    return nn.functional.mse_loss(a, b)",
    ),
    "asserted": Exercise(
        MSE.format(" ** 2"),
        "torch.manual_seed(0)\na, b = torch.randn(2, 9)\nassert torch.allclose(mse(a, b), (a - b).square().mean())",
        MSE.format(".abs()"), "A hidden check of `mse(…)` failed.",
    ),
    "torch-testing": Exercise(
        "def unit(v):\n    return v / v.norm()",
        "torch.testing.assert_close(unit(torch.tensor([3.0, 4.0])), torch.tensor([0.6, 0.8]))",
        "def unit(v):\n    return (v / v.norm()).double()", "A hidden check of `unit(…)` failed.",
    ),
    "with-gradients": Exercise(
        "def cube(x):\n    return (x ** 3).sum()",
        "x = torch.arange(3.0, requires_grad=True)\nout = cube(x)\nout.backward()\nsame_as_solution([out, x.grad])\nassert x.grad[1] == 3",
        "def cube(x):\n    return (x * x * x.detach()).sum()", "A hidden check of `cube(…)` failed.",
    ),
    **{
        dtype: Exercise(
            f"def ramp(n):\n    return torch.arange(n).to(torch.{dtype})",
            "same_as_solution(ramp(5))\nassert ramp(2)[1]",
            f"def ramp(n):\n    return torch.arange(1, n + 1).to(torch.{dtype})",
            "It goes wrong on `ramp(3)`.",
        )
        for dtype in ("bfloat16", "float16", "int8", "bool", "complex64")
    },
    "masked": Exercise(
        "def scores(q):\n    return (q @ q.T / 3).masked_fill(torch.ones(6, 6).triu().bool(), -1e9)",
        "same_as_solution(scores(torch.randn(6, 9)))",
        "def scores(q):\n    return (q @ q.T).masked_fill(torch.ones(6, 6).triu().bool(), -1e9)", "The result has the right shape, but not the right values.",
        also_right="def scores(q):\n    return (q / 3 @ q.T).masked_fill(torch.ones(6, 6).triu().bool(), -1e9)",
    ),
    "a-module": Exercise(
        "class Net(nn.Module):\n    def __init__(self):\n        super().__init__()\n        self.a = nn.Linear(3, 2)\n"
        "    def forward(self, x):\n        return self.a(x).relu()",
        "net = Net()\nassert isinstance(net, nn.Module) and sum(p.numel() for p in net.parameters()) == 8\n"
        "assert (net(torch.randn(40, 3)) >= 0).all()",
        "class Net(nn.Linear):\n    def __init__(self):\n        super().__init__(3, 2)", "A hidden check of `net(…)` failed.",
    ),
    "an-optimiser": Exercise(
        "def step(optimiser, loss):\n    optimiser.zero_grad()\n    loss.backward()\n    optimiser.step()",
        "w = torch.ones(2, requires_grad=True)\nadam = torch.optim.Adam([w], lr=0.1)\n"
        "for n in (1, 5, 2):\n    step(adam, (n * w * w).sum())\nsame_as_solution(w)",
        "def step(optimiser, loss):\n    loss.backward()\n    optimiser.step()", "The result has the right shape, but not the right values.",
    ),
}  # fmt: skip
TABLES_GIVEN = """import duckdb, jax, jax.numpy as jnp, polars as pl
numbers = pl.DataFrame({'a': [1.0, 2.0, None], 'b': [3, 4, 5]}).sort('b')
db = duckdb.connect()
db.execute('create table t as select * from range(5) as r(n)');"""
TABLES = {
    "column-names": Exercise(
        "def doubled(t):\n    return t * 2",
        "same_as_solution(doubled(numbers))",
        "def doubled(t):\n    return (t * 2).rename({'a': 'x', 'b': 'y'})",
        "another form: other names for the columns",
        also_right="def doubled(t):\n    return t.select(pl.col('b') * 2, pl.col('a') * 2)",
    ),
    "a-series": Exercise(
        "filled = numbers['a'].fill_null(0)",
        "same_as_solution(filled)\nassert filled.null_count() == 0",
        "filled = numbers['a']",
        "`filled` differs in its values.",
    ),
    "any-row-order": Exercise(
        "def large(t):\n    return t.filter(pl.col('b') > 3)",
        "same_as_solution(large(numbers), order=False)",
        "def large(t):\n    return t",
        "rows",
        also_right="def large(t):\n    return t.reverse().head(2)",
    ),
    "jax": Exercise(
        "slope = jax.grad(lambda x: jnp.sum(x ** 2))",
        "same_as_solution(slope(jnp.arange(3.0)))\nassert jnp.allclose(slope(jnp.ones(2)), 2)",
        "slope = jax.grad(lambda x: jnp.sum(x ** 3))",
        "The result has the right shape, but not the right values.",
        also_right="slope = lambda x: 2 * x",
    ),
    "duckdb": Exercise(
        "text = 'select sum(n) from t'",
        "db.execute('insert into t values (7)')\nsame_as_solution(db.execute(text).fetchall())",
        "text = 'select 10'",
        "A hidden check of `text` failed.",
        also_right="text = 'SELECT SUM(t.n) AS total FROM t'",
    ),
}
KINDS = [
    pytest.param(TORCH_GIVEN, TORCH, marks=needs("torch"), id="torch"),
    pytest.param(TABLES_GIVEN, TABLES, marks=needs("polars", "jax", "duckdb"), id="threads"),
]


@pytest.mark.parametrize(("given", "exercises"), KINDS)
def test_values_and_objects_of_each_library_are_judged(tmp_path, given, exercises):
    room = graded(tmp_path, given, exercises)
    assert lost(room, "right") == {}
    for name, each in exercises.items():
        require_told(room, name, each)


@pytest.mark.parametrize(("given", "exercises"), KINDS)
def test_and_checked_at_home(tmp_path, given, exercises):
    assert failed_at_home(tmp_path, given, exercises) == {"right": [], "wrong": list(exercises)}


@needs("torch")
def test_unseeded_training_repeats_for_a_student(tmp_path):
    shown = "import torch\nprint(torch.nn.Linear(3, 1).weight.sum().item())"
    room = course(tmp_path, [SETUP, solved("w", f"{shown}\nw = 1"), judged("t", 1, "same_as_solution(w)")])
    room.run("release", "hw", "--skip-audit")

    def printed(student):
        return nbformat.read(room.graded(student) / "sheet.ipynb", 4).cells[1].outputs[0].text

    grade_class(room, {"a": {}, "b": {}})
    first = printed("a")
    room.grade("--force")
    assert first == printed("a") != printed("b")


@needs("torch")
def test_a_tensor_that_may_differ_only_by_rounding_waits_for_a_person(tmp_path):
    logits = "torch.tensor([1000.0, 1001.0])"
    sources = [
        SETUP + "import torch",
        solved("soft", "soft = lambda z: z.softmax(-1)"),
        judged("usual", 1, hidden=f"same_as_solution(soft({logits}))"),
        judged("stated", 1, hidden=f"same_as_solution(soft({logits}), rtol=1e-6, atol=0)"),
    ]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    answers = {"rounded": "(z - z.logsumexp(-1)).exp()", "wrong": "(z / 1.01).softmax(-1)"}
    grade_class(room, {name: {"soft": f"soft = lambda z: {code}"} for name, code in answers.items()})
    assert lost(room, "rounded") == {"usual": None, "stated": 0}
    assert lost(room, "wrong") == {"usual": 0, "stated": 0}
