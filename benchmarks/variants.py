"""The CPU of grading a class with 20 variants against one, and of a `rerun` in every test."""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path

import nbformat

from benchmarks.judged_courses import FUNCTIONS, VARIABLES, write_notebook
from benchmarks.measure import measure, measure_together, prepare
from fairmark.notebook.compiled import answered, with_id
from fairmark.notebook.variants import Variants

TARGET = 1.3
WRONG_SHARE = 0.2
_OPENING = [
    'STUDENT = ""',
    "### READ ONLY\nimport pandas as pd\nfrom fairmark import selfcheck\neveryday = pd.read_csv('rides.csv')",
    "### READ ONLY\nraw = everyday[variant(STUDENT, of={count}) :]",
]
_RERUN = "\nrerun(raw=raw.sample(frac=0.5, random_state=1))\n{check}"


def questions(kind: str) -> dict[str, tuple[str, str, str]]:
    """By name: the solution, a wrong answer, and the test."""
    if kind == "functions":
        return {
            name: (
                f"def {name}(t):\n    return {right}",
                f"def {name}(t):\n    return {wrong}",
                f"same_as_solution({name}(raw.head(9)))\n"
                f"### BEGIN HIDDEN TESTS\nsame_as_solution({name}(raw))",
            )
            for name, (right, wrong) in FUNCTIONS.items()
        }
    if kind == "numbers":
        test = "assert n{0} > 0\n### BEGIN HIDDEN TESTS\nsame_as_solution(n{0})"
        return {f"n{n}": (f"n{n} = {n} * len(raw)", f"n{n} = {{n}} + 1", test.format(n)) for n in (1, 2, 3)}
    hidden = "### BEGIN HIDDEN TESTS\n{check}" + (_RERUN if kind == "reruns" else "")
    return {
        name: (f"{name} = {right}", f"{name} = {wrong}", hidden.format(check=f"same_as_solution({name})"))
        for name, (right, wrong) in VARIABLES.items()
    }


def make_class(root: Path, kind: str, count: int, size: int) -> Path:
    measure(root.parent, "fairmark", "init", root.name)
    (root / "submitted").rename(root / "examples")
    asked = questions(kind)
    texts = [text.format(count=count) for text in _OPENING]
    for name, (right, _, test) in asked.items():
        texts.append(f"### BEGIN SOLUTION --id {name}\n{right}\n### END SOLUTION")
        texts.append(f"%%judge --points 1\n{test}\n### END HIDDEN TESTS")
    write_notebook(root / "source" / "ps1" / "bikes.ipynb", texts)
    measure(root, "fairmark", "release", "ps1", "--skip-audit")

    release, chance = nbformat.read(root / "release" / "ps1" / "bikes.ipynb", 4), random.Random(0)
    for student in (f"s{number:03}" for number in range(size)):
        answers = {name: each[chance.random() < WRONG_SHARE] for name, each in asked.items()}
        answers = {name: text.replace("{n}", str(chance.randrange(40))) for name, text in answers.items()}
        (folder := root / "submitted" / student / "ps1").mkdir(parents=True)
        notebook = with_id(answered(release, answers), Variants("STUDENT", count), student)
        nbformat.write(notebook, folder / "bikes.ipynb")
    return root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--kinds", nargs="+", default=["numbers", "variables", "functions", "reruns"])
    options = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        for kind in options.kinds:
            roots = [make_class(Path(folder, f"{kind}-{n}"), kind, n, options.size) for n in (1, 20)]
            costs = measure_together(roots, "fairmark", "grade", "ps1", "--jobs", "2")
            one, twenty = (cost.cpu for cost in costs)
            print(
                f"{kind}, {options.size} students: {one:.1f} s of CPU with one variant, and {twenty:.1f} s "
                f"with 20, which is {twenty / one:.2f} times as much (target {TARGET})",
                flush=True,
            )


if __name__ == "__main__":
    main()
