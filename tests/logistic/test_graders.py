"""The graders' agreement with the notebooks."""

import pytest

from fairmark.testing import judge
from tests.logistic.notebooks import NOTEBOOKS, ROOT, cells

CHECKED = [
    (name, id.removesuffix("-check")) for name in NOTEBOOKS for id in cells(name) if id.endswith("-check")
]


@pytest.mark.parametrize(("assignment", "exercise"), CHECKED)
def test_the_notebooks_solution_earns_its_test_cells_points(assignment, exercise):
    names = {}
    exec("import numpy as np, sympy as sp", names)
    for id, cell in cells(assignment).items():
        if id == "symbols" or (cell.solution and cell.kind == "code"):
            exec(cell.source, names)
    result = judge(ROOT, exercise, names)
    assert (result.score, result.mistakes) == (cells(assignment)[f"{exercise}-check"].points, [])
    assert result.max_score == result.score
