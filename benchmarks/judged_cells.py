"""The CPU of `%%judge` cells against the same tests as asserts, and how it grows with tables and cells."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nbformat

from benchmarks.courses import graded_cells
from benchmarks.judged_courses import functions, starter, variables, write_notebook
from benchmarks.measure import measure, prepare
from fairmark.notebook.compiled import answered

TARGET = 2
ASSIGNMENTS: dict[str, Callable[[Path, int, float, bool], None]] = {
    "functions": functions,
    "moved-over": partial(functions, keeps_asserts=True),
    "starter": starter,
    "variables": variables,
}


def points(root: Path) -> float:
    return sum(cell["score"] or 0 for cell in graded_cells(root))


def against_asserts(folder: Path, name: str, size: int, wrong: float) -> None:
    roots = [folder / f"{name}-{wrong}-asserts", folder / f"{name}-{wrong}-judged"]
    for root in roots:
        ASSIGNMENTS[name](root, size, wrong, root is roots[1])
    (asserts, each_asserted), (judged, each_judged) = (grading_cpu(root, size) for root in roots)
    print(
        f"{name}, {size} submissions, {wrong:.0%} of answers wrong: {asserts:.1f} s of CPU with asserts and "
        f"{judged:.1f} s judged. Each further one costs "
        f"{each_asserted * 1000:.0f} and {each_judged * 1000:.0f} ms, "
        f"{each_judged / each_asserted:.2f} times as much (target {TARGET}); "
        f"{points(roots[0]):g} and {points(roots[1]):g} points"
    )


def grading_cpu(root: Path, size: int) -> tuple[float, float]:
    """For the class, and for each submission after the first."""
    first = measure(root, "fairmark", "grade", "ps1", "--student", "s000").cpu
    everyone = measure(root, "fairmark", "grade", "ps1", "--force").cpu
    return everyone, (everyone - first) / (size - 1)


def stock_nbgrader(root: Path, size: int) -> None:
    functions(root, size, 0, judged=False)
    settings = root / "nbgrader_config.py"
    settings.write_text("c = get_config()\n")  # so that fairmark does not take the command over
    cpu = measure(root, "nbgrader", "autograde", "ps1").cpu - measure(root, "nbgrader", "--version").cpu
    print(f"functions, stock nbgrader: {1000 * cpu / size:.0f} ms of CPU for each")


def write_course(root: Path, sources: list[str]) -> None:
    (root / "source" / "hw").mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    write_notebook(root / "source/hw/a.ipynb", sources)


def large_table(root: Path, rows: int) -> float:
    """The CPU of grading one submission whose test compares a table that the answer returns."""
    sources = [
        "### READ ONLY\nimport numpy as np, pandas as pd\nfrom fairmark import selfcheck",
        "def total(t):\n    ### BEGIN SOLUTION\n    return t.assign(total=t.a + t.b)\n    ### END SOLUTION",
        f"%%judge --points 1\n### BEGIN HIDDEN TESTS\nn = np.arange({rows})\n"
        "table = "
        "pd.DataFrame({'a': n, 'b': n / 7, 'name': (n % 999).astype(str), 'day': n.astype('M8[s]')})\n"
        "same_as_solution(total(table))\n### END HIDDEN TESTS",
    ]
    write_course(root, sources)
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


def releasing_cpu(root: Path, cells: int) -> float:
    sources = ["### READ ONLY\nimport numpy as np\nfrom fairmark import selfcheck"]
    for n in range(cells):
        hidden = f"assert f{n}(2) == {n + 2}" if n % 2 else f"same_as_solution(f{n}(np.arange(3)))"
        sources.append(f"def f{n}(x):\n    ### BEGIN SOLUTION\n    return x + {n}\n    ### END SOLUTION")
        sources.append(
            f"%%judge --points 1\nsame_as_solution(f{n}(5))\n"
            f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        )
    write_course(root, sources)
    return measure(root, "fairmark", "release", "hw").cpu


def release_growth(folder: Path, cells: int) -> None:
    base = releasing_cpu(folder / "cells-2", 2)
    for count in (cells // 5, cells):
        cpu = releasing_cpu(folder / f"cells-{count}", count) - base
        print(f"release, {count} judged cells: {1000 * cpu / (count - 2):.0f} ms of CPU for each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="submissions; 0 leaves that part out")
    parser.add_argument("--assignments", nargs="+", choices=ASSIGNMENTS, default=list(ASSIGNMENTS))
    parser.add_argument("--wrong", type=float, nargs="+", default=[0, 0.2], help="shares of wrong answers")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves that part out")
    parser.add_argument("--cells", type=int, default=150, help="to release; 0 leaves that part out")
    parser.add_argument("--stock", type=int, default=10, help="submissions for nbgrader; 0 leaves it out")
    options = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.assignments if options.size else ():
            for wrong in options.wrong:
                against_asserts(Path(scratch), name, options.size, wrong)
        if options.stock:
            stock_nbgrader(Path(scratch) / "stock", options.stock)
        if options.rows:
            growth(Path(scratch), options.rows)
        if options.cells:
            release_growth(Path(scratch), options.cells)
