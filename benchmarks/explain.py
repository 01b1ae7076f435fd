"""How much `fairmark grade --explain` tells real students, and what it costs.

    python -m benchmarks.explain FOLDER [--sample N] [--classmates N] [--tests judged|classic]

FOLDER holds question_1, question_3 and so on, from data.zip in github.com/githubhuyang/refactory (LGPL-3.0).
These are programs that students at the National University of Singapore wrote, published with Hu, Ahmed,
Mechtaev, Leong and Roychoudhury, "Re-factoring based Program Repair applied to Programming Assignments",
ASE 2019. None of that data is in this repository.

Each question becomes an assignment of one answer and one test, in which all cases but the first are hidden.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.measure import measure, prepare
from fairmark.notebook import code_text

KINDS = ("judged", "classic")
TARGETS = {"failing input": 0.97, "line": 0.90, "verified edit": 0.70}


def _cell(name: str, source: str, **marking: object) -> nbformat.NotebookNode:
    flags = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
    return new_code_cell(source, metadata={"nbgrader": flags | marking})


def _test(question: Path, kind: str) -> str:
    lines = []
    for path in sorted((question / "ans").glob("input*")):
        call = path.read_text().strip()
        expected = path.with_name(path.name.replace("input", "output")).read_text().strip()
        judged = f"same_as_solution({call}, exact_type=True)"
        lines.append(judged if kind == "judged" else f"assert {call} == {expected}")
    opening = ["%%judge"] if kind == "judged" else []
    return "\n".join([*opening, lines[0], "### BEGIN HIDDEN TESTS", *lines[1:], "### END HIDDEN TESTS"])


def solution_of(question: Path) -> str:
    """Each function's body is to be written, as in the exercise that the students were set."""
    parts = []
    for statement in code_text.statements((question / "code/reference/reference.py").read_text()):
        header, _, body = statement.partition("\n")
        indent = body[: len(body) - len(body.lstrip())].lstrip("\n")
        marked = f"{header}\n{indent}### BEGIN SOLUTION\n{body}\n{indent}### END SOLUTION"
        parts.append(marked if header.startswith("def ") else statement)
    return "\n\n".join(parts)


def make_course(root: Path, question: Path, kind: str, programs: list[Path]) -> None:
    given = question / "code/global.py"
    setup = [
        "from fairmark import selfcheck" if kind == "judged" else "",
        given.read_text() if given.exists() else "",
    ]
    cells = [
        _cell("setup", "\n".join(setup).strip() or "# Nothing is given.", locked=True),
        _cell("answer", solution_of(question), solution=True),
        _cell("check", _test(question, kind), grade=True, locked=True, points=1),
    ]
    source = root / "source/hw/sheet.ipynb"
    source.parent.mkdir(parents=True)
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), source)
    # An endless loop would otherwise cost the plain batch, which is not what is measured, 30 s.
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.ExecutePreprocessor.timeout = 1\n")
    measure(root, "fairmark", "release", "hw", "--skip-audit")
    notebook = json.loads((root / "release/hw/sheet.ipynb").read_text())
    (answer,) = (cell for cell in notebook["cells"] if cell["metadata"].get("nbgrader", {}).get("solution"))
    for program in programs:
        answer["source"] = program.read_text()
        folder = root / "submitted" / program.stem / "hw"
        folder.mkdir(parents=True)
        (folder / "sheet.ipynb").write_text(json.dumps(notebook))


def _results(root: Path) -> dict[Path, dict]:
    paths = sorted(root.glob("autograded/*/hw/result.json"))
    return {path: json.loads(path.read_text())["notebooks"]["sheet"]["check"] for path in paths}


def run(
    root: Path, question: Path, kind: str, sample: int, classmates: int, seed: int, jobs: list[str]
) -> Counter[str]:
    programs = sorted((question / "code/wrong").glob("*.py"))
    right = sorted((question / "code/correct").glob("*.py"))
    chance = random.Random(seed)
    chosen = chance.sample(programs, min(sample or len(programs), len(programs)))
    make_course(root, question, kind, chosen + chance.sample(right, min(classmates, len(right))))
    measure(root, "fairmark", "grade", "hw", *jobs)
    before = _results(root)
    cost = measure(root, "fairmark", "grade", "hw", "--explain", *jobs)
    after = _results(root)
    if [cell["score"] for cell in before.values()] != [cell["score"] for cell in after.values()]:
        raise SystemExit("--explain changed a mark.")
    counts = Counter({"milliseconds": round(1000 * cost.cpu)})
    for cell in after.values():
        if cell["score"] is not None and cell["score"] < cell["max_score"]:
            by = cell.get("where", {}).get("by", "")
            found = {
                "wrong": 1,
                "failing input": "example" in cell,
                "line": by,
                "verified edit": by == "edit",
            }
            counts.update([*(name for name, value in found.items() if value), f"by {by}"])
    return counts


def _row(title: str, counts: Counter[str]) -> str:
    wrong = max(counts["wrong"], 1)
    shares = "".join(f"{counts[name] / wrong:>15.1%}" for name in TARGETS)
    ways = ", ".join(
        f"{name[3:]} {count}" for name, count in sorted(counts.items()) if name[:3] == "by " and name[3:]
    )
    return f"{title:<22}{counts['wrong']:>6}{shares}{counts['milliseconds'] / 1000 / wrong:>9.2f} s   {ways}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=30, help="wrong programs from each question; 0 for all")
    parser.add_argument("--classmates", type=int, default=100, help="right programs in each class")
    parser.add_argument("--seed", type=int, default=0, help="chooses the sample")
    parser.add_argument("--tests", choices=KINDS, help="only this kind of test")
    parser.add_argument("--jobs", help="passed to fairmark grade")
    parser.add_argument(
        "--keep", type=Path, help="build the courses in this new folder, and leave them there"
    )
    options = parser.parse_args()
    questions = sorted(path.parents[1] for path in options.folder.resolve().glob("**/code/wrong"))
    if not questions:
        parser.error(f"{options.folder} holds no question_N/code/wrong. Unpack data.zip there.")
    prepare()
    print(f"{'':<22}{'wrong':>6}{''.join(f'{name:>15}' for name in TARGETS)}{'CPU each':>11}   lines, by")
    print(f"{'target':<28}{''.join(f'{share:>15.0%}' for share in TARGETS.values())}{1:>9.2f} s")
    jobs = ["--jobs", options.jobs] if options.jobs else []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in [options.tests] if options.tests else KINDS:
            total: Counter[str] = Counter()
            for question in questions:
                root = (options.keep or Path(scratch)).resolve() / f"{question.name}-{kind}"
                counts = run(root, question, kind, options.sample, options.classmates, options.seed, jobs)
                print(_row(f"{question.name}, {kind}", counts), flush=True)
                total += counts
            print(_row(f"all, {kind}", total), flush=True)


if __name__ == "__main__":
    main()
