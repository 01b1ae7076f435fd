"""A class made of real students' programs, with disguised copies planted among them."""

from __future__ import annotations

import ast
import builtins
import json
import random
from contextlib import suppress
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.explain import solution_of
from benchmarks.measure import measure


def write_course(root: Path, programs: Path, students: int, copies: int, seed: int) -> set[frozenset[str]]:
    """Returns the planted pairs."""
    rng = random.Random(seed)
    questions = sorted(programs.glob("question_*"))
    _release(root, questions)
    ids = [f"s{number:05}" for number in range(students)]
    drawn = [rng.sample(_programs(question), students) for question in questions]
    work = {id: [each[number] for each in drawn] for number, id in enumerate(ids)}
    chosen = rng.sample(ids, 2 * copies)
    planted = list(zip(chosen[::2], chosen[1::2], strict=True))
    for author, copier in planted:
        work[copier] = [disguised(program, rng) for program in work[author]]
    notebook = json.loads((root / "release/hw/sheet.ipynb").read_text())
    for id, answers in work.items():
        for cell, answer in zip(notebook["cells"], answers, strict=True):
            cell["source"] = answer
        (folder := root / "submitted" / id / "hw").mkdir(parents=True)
        (folder / "sheet.ipynb").write_text(json.dumps(notebook))
    return set(map(frozenset, planted))


def disguised(program: str, rng: random.Random) -> str:
    """New names, comments and layout, and now and then a statement that changes nothing."""
    tree = ast.parse(program)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    kept = {*dir(builtins), *(function.name for function in functions)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in kept:
            node.id = f"my_{node.id[::-1]}"
        elif isinstance(node, ast.arg) and node.arg not in kept:
            node.arg = f"my_{node.arg[::-1]}"
    for function in functions:
        last = function.body[-1]
        if rng.random() < 0.5 and isinstance(last, ast.Return) and last.value:
            function.body[-1:] = ast.parse(f"answer = {ast.unparse(last.value)}\nreturn answer").body
        if rng.random() < 0.3:
            function.body.insert(
                0, ast.parse(rng.choice(["unused = 0", "debug = False", "steps = []"])).body[0]
            )
    lines = enumerate(ast.unparse(tree).split("\n"))
    return "\n".join(line + rng.choice(["", "", "\n", f"  # step {number}"]) for number, line in lines)


def _programs(question: Path) -> list[str]:
    found = []
    for path in sorted([*question.glob("code/correct/*.py"), *question.glob("code/wrong/*.py")]):
        with suppress(SyntaxError):
            ast.parse(text := path.read_text())
            found.append(text)
    return found


def _release(root: Path, questions: list[Path]) -> None:
    cells = []
    for question in questions:
        marking = {"schema_version": 3, "grade_id": question.name, "points": 1}
        marking |= {"solution": True, "grade": True, "locked": False}
        cells.append(new_code_cell(solution_of(question), metadata={"nbgrader": marking}))
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    (root / "source" / "hw").mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), root / "source/hw/sheet.ipynb")
    measure(root, "fairmark", "release", "hw", "--skip-audit")
