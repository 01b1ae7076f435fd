"""Classic nbgrader assignments, and distinct synthetic submissions to them."""

from __future__ import annotations

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from benchmarks.measure import measure

# A name, a right answer, a wrong one, and two tests.
Task = tuple[str, str, str, str, str]

IMPORTS = """\
import numpy as np
import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression"""
DATA = """\
rng = np.random.default_rng(0)
X = rng.normal(size=(400, 20))
y = (X @ rng.normal(size=20) + 2 * rng.normal(size=400) > 0).astype(float)"""
TASKS: list[Task] = [
    ("sigmoid(z)", "1 / (1 + np.exp(-z))", "1 / (1 + np.exp(z))", "sigmoid(0) == 0.5", "sigmoid(9) > 0.99"),
    (
        "scores(w)",
        "X @ w",
        "X @ w + 1",
        "scores(np.ones(20)).shape == (400,)",
        "not scores(np.zeros(20)).any()",
    ),
    (
        "loss(p)",
        "-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))",
        "-np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))",
        "loss(0.3) > 0",
        "np.isclose(loss(0.5), np.log(2))",
    ),
    (
        "gradient(w)",
        "X.T @ (sigmoid(scores(w)) - y) / len(y)",
        "X.T @ (sigmoid(scores(w)) - y) / len(w)",
        "gradient(np.zeros(20)).shape == (20,)",
        "np.allclose(gradient(np.zeros(20)), X.T @ (0.5 - y) / 400)",
    ),
    (
        "step(w)",
        "w - 0.5 * gradient(w)",
        "w - 0.1 * gradient(w)",
        "step(np.zeros(20)).any()",
        "np.allclose(step(X[0]), X[0] - gradient(X[0]) / 2)",
    ),
    (
        "accuracy(p)",
        "np.mean((p > 0.5) == y)",
        "np.sum((p > 0.5) == y)",
        "accuracy(1 - y) == 0",
        "accuracy(y) == 1",
    ),
]
TRAIN = """\
w, losses = np.zeros(20), []
for _ in range(2500):
    w = step(w)
    losses.append(loss(sigmoid(scores(w))))"""
COMPARE = "LogisticRegression(C=1e6, fit_intercept=False).fit(X, y).score(X, y), accuracy(sigmoid(scores(w)))"
PLOT = 'plt.plot(losses)\nplt.xlabel("step")\nplt.ylabel("loss")\nplt.show()'
LIGHT: list[Task] = [
    (f"times_{n}(x)", f"{n} * x", f"{n} + x", f"times_{n}(0) == 0", f"times_{n}(7) == {7 * n}")
    for n in (2, 3, 4)
]

SALES_IMPORTS = "import numpy as np\nimport pandas as pd\nimport matplotlib.pyplot as plt"
SALES = """\
rng = np.random.default_rng(0)
rows = {rows}
raw = pd.DataFrame({{
    "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 730, rows), unit="D"),
    "shop": rng.integers(0, 40, rows),
    "units": rng.poisson(3, rows),
    "price": rng.gamma(4, 5, rows).round(2),
}})
raw.to_csv("sales.csv", index=False)
sales = pd.read_csv("sales.csv", parse_dates=["day"]).drop_duplicates().sort_values(["shop", "day"])
__import__("os").remove("sales.csv")
sales["revenue"] = sales["units"] * sales["price"]
sales["usual"] = sales.groupby("shop")["revenue"].transform(lambda r: r.rolling(50, min_periods=1).median())
sample = sales.sample(60_000, random_state=0)
del raw
sales.head()"""
SALES_PLOT = """\
sales.groupby("day")["revenue"].sum().plot(title="Revenue by day")
plt.show()"""
# With the table of sales, this comes to 500 MB.
IMAGES = "images = rng.standard_normal((140_000, 784), dtype=np.float32)"
SALES_TASKS: list[Task] = [
    (
        "by_shop(df)",
        "df.groupby('shop')['revenue'].sum()",
        "df.groupby('shop')['revenue'].mean()",
        "len(by_shop(sample)) == 40",
        "np.isclose(by_shop(sample).sum(), sample['revenue'].sum())",
    ),
    (
        "large(df)",
        "df[df['units'] > 5]",
        "df[df['units'] >= 5]",
        "len(large(sample)) < len(sample)",
        "large(sample)['units'].min() == 6",
    ),
    (
        "by_month(df)",
        "df.pivot_table('revenue', df['day'].dt.month, 'shop', 'sum')",
        "df.pivot_table('revenue', df['day'].dt.day, 'shop', 'sum')",
        "by_month(sample).shape[1] == 40",
        "len(by_month(sample)) == 12",
    ),
    (
        "dearest(df)",
        "df.nlargest(3, 'price')",
        "df.nsmallest(3, 'price')",
        "len(dearest(sample)) == 3",
        "dearest(sample)['price'].max() == sample['price'].max()",
    ),
]


def _marked(name: str, source: str, **marking: object) -> NotebookNode:
    flags = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
    return new_code_cell(source, metadata={"nbgrader": flags | marking})


def _exercises(tasks: list[Task]) -> list[NotebookNode]:
    cells = []
    for signature, right, _, visible, hidden in tasks:
        name = signature.partition("(")[0]
        answer = f"def {signature}:\n    ### BEGIN SOLUTION\n    return {right}\n    ### END SOLUTION"
        secret = f"### BEGIN HIDDEN TESTS\nassert {hidden}\n### END HIDDEN TESTS"
        cells += [
            new_markdown_cell(f"## Write `{signature}`"),
            _marked(name, answer, solution=True),
            _marked(f"{name}-visible", f"assert {visible}", grade=True, locked=True, points=1),
            _marked(
                f"{name}-hidden", f"# A hidden test of {name}\n{secret}", grade=True, locked=True, points=1
            ),
        ]
    return cells


def typical() -> list[NotebookNode]:
    """36 cells with 12 tests. It imports three libraries, computes for about 0.1 s and draws one plot."""
    cells = [new_markdown_cell("# Logistic regression"), _marked("imports", IMPORTS, locked=True)]
    cells += [new_markdown_cell("## The data"), _marked("data", DATA, locked=True), *_exercises(TASKS)]
    for title, code in (("Training", TRAIN), ("The loss", PLOT), ("Beside scikit-learn", COMPARE)):
        cells += [new_markdown_cell(f"## {title}"), new_code_cell(code)]
    return [*cells, new_markdown_cell("---"), new_markdown_cell("Hand in this notebook.")]


def slow_setup(rows: int = 200_000, *more: str) -> list[NotebookNode]:
    """About 0.7 s of pandas and a plot, all given, and then four short answers with eight tests."""
    given = [SALES_IMPORTS, SALES.format(rows=rows), *more, SALES_PLOT]
    cells = [_marked(f"given-{number}", source, locked=True) for number, source in enumerate(given)]
    return [new_markdown_cell("# Sales"), *cells, *_exercises(SALES_TASKS)]


def large_setup() -> list[NotebookNode]:
    """The same, but its opening cells take about 5 s and leave 500 MB of data."""
    return slow_setup(1_100_000, IMAGES)


def light() -> list[NotebookNode]:
    """12 cells with 6 tests, which import and compute nothing."""
    return _exercises(LIGHT)


def make_class(root: Path, cells: list[NotebookNode], tasks: list[Task], size: int) -> None:
    """Released by stock nbgrader, in a course with no fairmark settings. A fifth of the answers are wrong."""
    source = root / "source" / "hw" / "sheet.ipynb"
    source.parent.mkdir(parents=True)
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), source)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    measure(root, "nbgrader", "generate_assignment", "hw", alone=False)
    notebook = json.loads((root / "release" / "hw" / "sheet.ipynb").read_text())
    answers = [cell for cell in notebook["cells"] if cell["metadata"].get("nbgrader", {}).get("solution")]
    rng = random.Random(0)
    for number in range(size):
        for cell, (signature, right, wrong, _, _) in zip(answers, tasks, strict=True):
            chosen = wrong if rng.random() < 0.2 else right
            cell["source"] = f"def {signature}:\n    result_{number} = {chosen}\n    return result_{number}"
        folder = root / "submitted" / f"synthetic-{number:05}" / "hw"
        folder.mkdir(parents=True)
        (folder / "sheet.ipynb").write_text(json.dumps(notebook))


def scores(root: Path) -> dict[tuple[str, str], float]:
    query = """
        select student_id, base_cell.name, auto_score from grade
        join base_cell on base_cell.id = cell_id
        join submitted_notebook on submitted_notebook.id = grade.notebook_id
        join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
    """
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        return {(student, cell): score for student, cell, score in db.execute(query)}


def graded_cells(root: Path) -> list[dict[str, Any]]:
    """Every cell in every result.json of a course."""
    results = (json.loads(path.read_bytes()) for path in root.glob("autograded/*/*/result.json"))
    notebooks = (cells for result in results for cells in result["notebooks"].values())
    return [cell for cells in notebooks for cell in cells.values()]
