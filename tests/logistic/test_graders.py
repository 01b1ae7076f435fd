"""The graders' agreement with the notebooks."""

import pytest

from fairmark.testing import judge
from tests.logistic.notebooks import NOTEBOOKS, ROOT, cells

CHECKED = [
    (name, id.removesuffix("-check")) for name in NOTEBOOKS for id in cells(name) if id.endswith("-check")
]


@pytest.mark.parametrize(("assignment", "exercise"), CHECKED)
@pytest.mark.parametrize("number", [0, 7])
def test_the_notebooks_solution_earns_its_test_cells_points(assignment, exercise, number):
    names = {"STUDENT": "", "variant": lambda *_, of: number}
    exec("import numpy as np, sympy as sp", names)
    for id, cell in cells(assignment).items():
        if id in ("symbols", "your-predictions", "your-shape") or (cell.solution and cell.kind == "code"):
            exec(cell.source, names)
    result = judge(ROOT, exercise, names, variant=number)
    assert (result.score, result.mistakes) == (cells(assignment)[f"{exercise}-check"].points, [])
    assert result.max_score == result.score
