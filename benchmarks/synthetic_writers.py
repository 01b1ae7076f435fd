"""Synthetic students who answer independently, and disguised copies of them.

Each answer is drawn from a small grammar with skewed choices, so that many students arrive at the same
code, as they do on short exercises. These are not real students, and real classes will differ.
"""

from __future__ import annotations

import ast
import json
import random
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

# [a|b] is a choice, the earlier being the likelier. $x is a variable that the student names.
EXERCISES = {
    "mean": """[    return sum(data) / len(data)|    $t = [0|0.0]
    [for $x in data:\n        $t += $x|for $i in range(len(data)):\n        $t = $t + data⟨$i⟩]
    return $t / [len(data)|float(len(data))]|    $n = len(data)\n    $t = sum(data)\n    return $t / $n]""",
    "largest": """[    $b = [data⟨0⟩|float("-inf")|data⟨-1⟩]
    for $x in [data|data⟨1:⟩]:
        [if $x > $b:\n            $b = $x|$b = $x if $x > $b else $b|if $x >= $b:\n            $b = $x]
    return $b|    return sorted(data)⟨-1⟩|    $s = sorted(data, reverse=True)\n    return $s⟨0⟩]""",
    "counts": """    $d = [{}|dict()]
    for $x in data:
        [$d⟨$x⟩ = $d.get($x, 0) + 1|\
if $x in $d:\n            $d⟨$x⟩ += 1\n        else:\n            $d⟨$x⟩ = 1|\
if $x not in [$d|$d.keys()]:\n            $d⟨$x⟩ = 0\n        $d⟨$x⟩ += 1|$d⟨$x⟩ = data.count($x)]
    return $d""",
    "unique": """    $r = [⟨⟩|list()]
[    for $x in data:\n        if [$x not in $r|not $x in $r|$r.count($x) == 0]:
            [$r.append($x)|$r += ⟨$x⟩]|    $s = set()\n    for $x in data:\n        [if $x in $s:
            continue\n        $s.add($x)\n        $r.append($x)|if $x not in $s:
            $s.add($x)\n            $r.append($x)]]
    return $r""",
    "median": """    $s = [sorted(data)|sorted(list(data))|sorted(data⟨:⟩)]
    $n = len([$s|data])
    $m = [$n // 2|int($n / 2)]
    if [$n % 2 == 1|$n % 2|$n % 2 != 0]:
        return $s⟨$m⟩
    [return|else:\n        return] [($s⟨$m - 1⟩ + $s⟨$m⟩) / 2|\
0.5 * ($s⟨$m⟩ + $s⟨$m - 1⟩)|sum($s⟨$m-1:$m+1⟩)/2]""",
    "variance": """    $m = [mean(data)|sum(data) / len(data)]
[    return sum([($x - $m) ** 2|($x - $m) * ($x - $m)|pow($x - $m, 2)] for $x in data) / (len(data) - 1)|\
    $t = 0\n    $n = len(data)\n    for $x in data:\n        [$t += ($x - $m) ** 2|$d = $x - $m
        $t += $d * $d]\n    return $t / [($n - 1)|$n]]""",
    "longest_run": """\
[|    if [not data|len(data) == 0|data == ⟨⟩]:\n        return 0\n]\
    $b = [1|0]\n    $t = 1
    for $i in range([1, len(data)|1, len(data), 1]):
        [if data⟨$i⟩ == data⟨$i - 1⟩:\n            $t += 1\n        else:\n            $t = 1|\
$t = $t + 1 if data⟨$i⟩ == data⟨$i - 1⟩ else 1]
        [$b = max($b, $t)|if $t > $b:\n            $b = $t]
    return $b""",
}
ESSAY = (
    "[The median|I think the median|Here the median|In my view the median] [is better|is the better summary|"
    "should be used|describes them best] [because|since|as] [the mean|the average] "
    "[is pulled up|is dragged|"
    "gets skewed|is inflated] by [outliers|a few large values|very rich people|the long tail]. "
    "[Most|Nearly all|"
    "The majority of] [people|households|workers] [earn|make|get] [less than that|much less|far below it]."
)
_NAMES = "a b c res out tmp val acc cur item num total best seen count result value idx k n s".split()  # noqa: SIM905
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_ESSAY_SHARE = 0.5  # of copiers, those who also keep the written answer


def _expand(grammar: str, rng: random.Random) -> str:
    def choose(choice: re.Match[str]) -> str:
        options = choice[1].split("|")
        return rng.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]

    while _CHOICE.search(grammar):
        grammar = _CHOICE.sub(choose, grammar)
    return grammar.replace("⟨", "[").replace("⟩", "]")


def own_answers(rng: random.Random) -> dict[str, str]:
    answers = {}
    for name, grammar in EXERCISES.items():
        names = dict(zip("txinbsdrm", rng.sample(_NAMES, 9), strict=True))
        body = _expand(grammar, rng)
        answers[name] = f"def {name}(data):\n" + re.sub(r"\$(\w)", lambda v, names=names: names[v[1]], body)  # type: ignore[misc]
    return {**answers, "essay": _expand(ESSAY, rng)}


def disguised(answers: dict[str, str], rng: random.Random) -> dict[str, str]:
    """Variables renamed, opening lines swapped, layout and comments redone, and one answer rewritten."""
    copy = own_answers(rng)
    for name in rng.sample(list(EXERCISES), len(EXERCISES) - 1):
        tree = ast.parse(answers[name])
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in _NAMES:
                node.id = f"my_{node.id[::-1]}"
        body = tree.body[0].body  # type: ignore[attr-defined]
        if len(body) > 2 and all(
            isinstance(s, ast.Assign) and "my_" not in ast.unparse(s.value) for s in body[:2]
        ):
            body[:2] = body[1::-1]
        lines = ast.unparse(tree).split("\n")
        copy[name] = "\n".join(
            line + rng.choice(["", "", "\n", f"  # step {n}"]) for n, line in enumerate(lines)
        )
    return {**copy, "essay": answers["essay"]} if rng.random() < _ESSAY_SHARE else copy


def write_source(root: Path) -> None:
    def marked(name: str, points: int = 0) -> dict[str, object]:
        flags = {
            "solution": True,
            "locked": False,
            "grade": bool(points),
            **({"points": points} if points else {}),
        }
        return {"nbgrader": {"schema_version": 3, "grade_id": name, **flags}}

    stub = "def {}(data):\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION"
    cells = [new_code_cell(stub.format(name), metadata=marked(name)) for name in EXERCISES]
    cells += [
        new_markdown_cell("Which summary suits incomes?"),
        new_markdown_cell("", metadata=marked("essay", 1)),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    (root / "source" / "hw").mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), root / "source/hw/sheet.ipynb")


def write_class(root: Path, students: int, copies: int, seed: int) -> set[frozenset[str]]:
    """Hand in a class for the released course in `root`. Returns the planted pairs."""
    rng = random.Random(seed)
    ids = [f"s{number:05}" for number in range(students)]
    work = {id: own_answers(rng) for id in ids}
    chosen = rng.sample(ids, 2 * copies)
    planted = list(zip(chosen[::2], chosen[1::2], strict=True))
    work |= {copier: disguised(work[author], rng) for author, copier in planted}
    notebook = json.loads((root / "release/hw/sheet.ipynb").read_text())
    for id, answers in work.items():
        for cell in notebook["cells"]:
            cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
        (folder := root / "submitted" / id / "hw").mkdir(parents=True)
        (folder / "sheet.ipynb").write_text(json.dumps(notebook))
    return set(map(frozenset, planted))
