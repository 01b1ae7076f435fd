"""Assignments whose tests are written twice, as asserts and as `%%judge` cells, with a synthetic class."""

from __future__ import annotations

import random
from pathlib import Path

import nbformat

from benchmarks.measure import measure
from fairmark.notebook.compiled import answered

KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}

# The tests of the course that `fairmark init` writes, as a teacher would write them with asserts.
ASSERTS = {
    "tidy": """\
def right(table):
    table = table.dropna(subset="rides")
    return table.assign(weather=table["weather"].str.lower()).reset_index(drop=True)
pd.testing.assert_frame_equal(tidy(raw.head(6)).reset_index(drop=True), right(raw.head(6)))
pd.testing.assert_frame_equal(days.reset_index(drop=True), right(raw))""",
    "Rack": """\
assert Rack(3).park(5) == 2
rack = Rack(10)
assert [rack.park(n) for n in (4, 0, 9, 2)] == [0, 0, 3, 2]
assert len(rack) == 10""",
    "plot_rides": """\
for table in (days.head(4), days):
    plot_rides(table)
    axes = plt.gca()
    plt.close("all")
    np.testing.assert_allclose(axes.collections[0].get_offsets(), table[["temperature", "rides"]])
    assert axes.get_xlabel() and axes.get_ylabel()""",
    "report": """\
import contextlib, io
for table in (days.head(4), days):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        report(table)
    means = table.groupby("weather")["rides"].mean()
    assert text.getvalue().splitlines() == [f"{w}: {r:.1f} rides a day" for w, r in means.items()]""",
    "model": """\
assert len(model(np.array([10, 20]))) == 2
held_out = pd.read_csv("held_out.csv")
assert np.abs(model(held_out["temperature"].to_numpy()) - held_out["rides"].to_numpy()).mean() < 25""",
}
# For each answer: other right ways, and wrong ones. `{n}` differs between students, so few are wrong alike.
RIGHT = {
    "tidy": ["def tidy(t):\n    t = t[t.rides.notna()].copy()\n    t['weather'] = t.weather.map(str.lower)\n"
             "    return t.reset_index(drop=True)\ndays = tidy(raw)"],
    "plot_rides": ["def plot_rides(t):\n    _, ax = plt.subplots()\n    ax.scatter(t.temperature, t.rides)\n"
                   "    ax.set(xlabel='heat {n}', ylabel='rides')"],
    "model": ["model = np.poly1d(np.polyfit(days.temperature[{n}:], days.rides[{n}:], 2))"],
}  # fmt: skip
WRONG = {
    "tidy": ["def tidy(t):\n    return t.dropna()\ndays = tidy(raw)",
             "def tidy(t):\n    return t.fillna({n}).assign(weather=t.weather.str.lower())\n"
             "days = tidy(raw)"],
    "Rack": ["class Rack:\n    def __init__(self, n):\n        self.n = n\n    def park(self, n):\n"
             "        return max(0, n - self.n)\n    def __len__(self):\n        return {n} + 11"],
    "plot_rides": ["def plot_rides(t):\n    plt.scatter(t.rides, t.temperature)"],
    "report": ["def report(t):\n    for w, r in t.groupby('weather').rides.sum().items(): print(w, r)"],
    "model": ["model = np.poly1d(np.polyfit(days.temperature[{n}:], days.rides[{n}:], 1))"],
}  # fmt: skip

# Nine questions on the starter's data. For each variable: the solution, and a wrong answer.
VARIABLES = {
    "days": ("raw.dropna(subset='rides')", "raw.fillna({n})"),
    "total": ("days['rides'].sum()", "days['rides'][1:].sum()"),
    "warm": ("days[days['temperature'] > 20]", "days[days['temperature'] < {n}]"),
    "kinds": ("days['weather'].str.lower().value_counts()", "days['weather'].value_counts()"),
    "means": ("days.groupby('weather')['rides'].mean()", "days.groupby('weather')['rides'].sum()"),
    "busiest": ("days.nlargest(5, 'rides')", "days.nsmallest(5, 'rides')"),
    "link": ("days['rides'].corr(days['temperature'])", "days['rides'].cov(days['temperature'])"),
    "smooth": ("days['rides'].rolling(7).mean()", "days['rides'].rolling({n} + 8).mean()"),
    "summary": ("days[['temperature', 'rides']].describe()", "days[['rides']].describe()"),
}
# Six functions of a table `t`. For each: the solution's result, and a wrong one.
FUNCTIONS = {
    "complete": ("t.dropna(subset='rides')", "t.fillna({n})"),
    "warm": ("t[t['temperature'] > 12]", "t[t['temperature'] < {n} - 30]"),
    "kinds": ("t['weather'].str.lower().value_counts()", "t['weather'].str.upper().value_counts()"),
    "means": ("t.groupby('weather')['rides'].mean()", "t.groupby('weather')['rides'].sum()"),
    "busiest": ("t.nlargest(3, 'rides')", "t.nsmallest(3, 'rides')"),
    "link": ("t['rides'].corr(t['temperature'])", "t['rides'].cov(t['temperature'])"),
}
_SETUP = "### READ ONLY\nimport numpy as np, pandas as pd\nraw = pd.read_csv('rides.csv')"
_ASSERT_SAME = """
def assert_same(given, right):
    if isinstance(right, pd.DataFrame): pd.testing.assert_frame_equal(given, right)
    elif isinstance(right, pd.Series): pd.testing.assert_series_equal(given, right)
    else: assert np.isclose(given, right)"""


def starter(root: Path, size: int, wrong: float, judged: bool) -> None:
    """The first assignment of `fairmark init`: a table, a class, a plot, a report and a model."""
    measure(root.parent, "fairmark", "init", root.name)
    source = root / "source" / "ps1" / "bikes.ipynb"
    (right,) = root.glob("submitted/synthetic-right/ps1/*.ipynb")
    cells = nbformat.read(right, 4).cells
    solution = {
        c.metadata.nbgrader.grade_id: c.source
        for c in cells
        if c.metadata.get("nbgrader", {}).get("solution")
    }
    if not judged:
        notebook = nbformat.read(source, 4)
        tests = [cell for cell in notebook.cells if cell.source.startswith("%%judge")]
        for cell, (name, asserts) in zip(tests, ASSERTS.items(), strict=True):
            cell.source = f"### TEST --id test-{name} --points {cell.source.split()[2]}\n{asserts}"
        notebook.cells[1].source = notebook.cells[1].source.replace("from fairmark import selfcheck", "")
        nbformat.write(notebook, source)
        (root / "graders" / "held_out.csv").rename(source.with_name("held_out.csv"))
    choices = {name: ([solution[name], *RIGHT.get(name, [])], WRONG[name]) for name in ASSERTS}
    _hand_in(root, source, choices, size, wrong)


def variables(root: Path, size: int, wrong: float, judged: bool) -> None:
    """Each answer is a table, a series or a number."""
    measure(root.parent, "fairmark", "init", root.name)
    source = root / "source" / "ps1" / "bikes.ipynb"
    texts = [_SETUP + ("\nfrom fairmark import selfcheck" if judged else _ASSERT_SAME)]
    for name, (right, _) in VARIABLES.items():
        heading, test = (
            ("%%judge", f"same_as_solution({name})")
            if judged
            else ("### TEST", f"assert_same({name}, {right})")
        )
        texts.append(f"### BEGIN SOLUTION --id {name}\n{name} = {right}\n### END SOLUTION")
        texts.append(f"{heading} --points 1\n### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS")
    write_notebook(source, texts)
    choices = {name: ([f"{name} = {right}"], [f"{name} = {bad}"]) for name, (right, bad) in VARIABLES.items()}
    _hand_in(root, source, choices, size, wrong)


def functions(root: Path, size: int, wrong: float, judged: bool, keeps_asserts: bool = False) -> None:
    """Each answer is a function of a table, with a public check and a hidden one."""
    measure(root.parent, "fairmark", "init", root.name)
    source = root / "source" / "ps1" / "bikes.ipynb"
    texts, choices = [_SETUP + _ASSERT_SAME], {}
    for name, (right, bad) in FUNCTIONS.items():
        compares = judged and not keeps_asserts
        check = f"same_as_solution({name}(t))" if compares else f"assert_same({name}(t), {right})"
        hidden = f"### BEGIN HIDDEN TESTS\nt = raw.copy()\n{check}\n### END HIDDEN TESTS"
        solution, mistake = (f"def {name}(t):\n    return {result}" for result in (right, bad))
        texts.append(f"### BEGIN SOLUTION --id {name}\n{solution}\n### END SOLUTION")
        texts.append(f"{'%%judge' if judged else '### TEST'} --points 1\nt = raw.head(9)\n{check}\n{hidden}")
        choices[name] = [solution], [mistake]
    write_notebook(source, texts)
    _hand_in(root, source, choices, size, wrong)


def write_notebook(path: Path, texts: list[str]) -> None:
    cells = list(map(nbformat.v4.new_code_cell, texts))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)


def _hand_in(
    root: Path, source: Path, choices: dict[str, tuple[list[str], list[str]]], size: int, wrong: float
) -> None:
    """`choices` holds the right texts and the wrong ones of each answer."""
    (root / "submitted").rename(root / "examples")
    measure(root, "fairmark", "release", "ps1")
    release, chance = nbformat.read(root / "release" / "ps1" / source.name, 4), random.Random(0)
    for number in range(size):
        answers = {name: chance.choice(texts[chance.random() < wrong]) for name, texts in choices.items()}
        answers = {name: text.replace("{n}", str(chance.randrange(40))) for name, text in answers.items()}
        (folder := root / "submitted" / f"s{number:03}" / "ps1").mkdir(parents=True)
        nbformat.write(answered(release, answers), folder / source.name)
