"""The CPU of `%%judge` cells against the same tests as asserts, and how a large table's cost grows."""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from pathlib import Path

import nbformat

from benchmarks.measure import measure, prepare
from fairmark.notebook.compiled import answered

TARGET = 1.3
_KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}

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


def make_class(root: Path, size: int, wrong: float, judged: bool) -> None:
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
    (root / "submitted").rename(root / "examples")
    measure(root, "fairmark", "release", "ps1")
    release, chance = nbformat.read(root / "release" / "ps1" / source.name, 4), random.Random(0)
    for number in range(size):
        answers = {
            name: chance.choice(
                WRONG[name] if chance.random() < wrong else [solution[name], *RIGHT.get(name, [])]
            )
            for name in ASSERTS
        }
        answers = {name: text.replace("{n}", str(chance.randrange(40))) for name, text in answers.items()}
        (folder := root / "submitted" / f"s{number:03}" / "ps1").mkdir(parents=True)
        nbformat.write(answered(release, answers), folder / source.name)


def points(root: Path) -> float:
    results = (json.loads(path.read_bytes()) for path in root.glob("autograded/*/*/result.json"))
    notebooks = (cells for result in results for cells in result["notebooks"].values())
    return sum(cell["score"] or 0 for cells in notebooks for cell in cells.values())


def against_asserts(folder: Path, size: int, wrong: float) -> None:
    cpu = {}
    for name in ("asserts", "judged"):
        make_class(root := folder / name, size, wrong, name == "judged")
        cpu[name] = measure(root, "fairmark", "grade", "ps1").cpu
        print(f"{name:8} {cpu[name]:6.1f} s CPU, {points(root):g} points")
    print(
        f"{size} submissions, {wrong:.0%} of answers wrong: {cpu['judged'] / cpu['asserts']:.2f} "
        "times the CPU"
    )
    print(f"(target {TARGET})")


def large_table(root: Path, rows: int) -> float:
    """The CPU of grading one submission whose test sends a table to the student and compares what returns."""
    sources = [
        "### READ ONLY\nimport numpy as np, pandas as pd\nfrom fairmark import selfcheck",
        "def total(t):\n    ### BEGIN SOLUTION\n    return t.assign(total=t.a + t.b)\n    ### END SOLUTION",
        f"%%judge --points 1\n### BEGIN HIDDEN TESTS\nn = np.arange({rows})\n"
        "table = "
        "pd.DataFrame({'a': n, 'b': n / 7, 'name': (n % 999).astype(str), 'day': n.astype('M8[s]')})\n"
        "same_as_solution(total(table))\n### END HIDDEN TESTS",
    ]
    (root / "source" / "hw").mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    cells = list(map(nbformat.v4.new_code_cell, sources))
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL}), root / "source/hw/a.ipynb"
    )
    measure(root, "fairmark", "release", "hw", "--skip-audit")
    (root / "submitted" / "s01" / "hw").mkdir(parents=True)
    submission = answered(nbformat.read(root / "release/hw/a.ipynb", 4), {"total": sources[1]})
    nbformat.write(submission, root / "submitted/s01/hw/a.ipynb")
    cpu = measure(root, "fairmark", "grade", "hw").cpu
    if points(root) != 1:
        raise SystemExit(f"The table of {rows:,} rows did not pass.")
    return cpu


def growth(folder: Path, rows: int) -> None:
    base = large_table(folder / "empty", 10)
    for count in (rows // 4, rows):
        cpu = large_table(folder / str(count), count) - base
        print(f"{count:9,} rows: {cpu:5.1f} s CPU more than for 10 rows, {1e6 * cpu / count:.1f} µs a row")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="submissions; 0 leaves that part out")
    parser.add_argument("--wrong", type=float, default=0.2, help="the share of answers that are wrong")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves that part out")
    options = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as scratch:
        if options.size:
            against_asserts(Path(scratch), options.size, options.wrong)
        if options.rows:
            growth(Path(scratch), options.rows)
