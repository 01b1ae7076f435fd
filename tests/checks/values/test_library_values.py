"""Tensors and Polars tables, as they cross from one process and are compared in another."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fairmark.checks.values import wire
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.values.words import told
from tests.grading.judged.courses import needs

pytestmark = needs("torch", "polars")
# Made in a process of their own, since these libraries would leave threads in this one.
VALUES = {
    "transposed": "torch.arange(6.0).reshape(2, 3).T",
    "needs-gradient": "torch.arange(3.0, requires_grad=True) * 2",
    "conjugate": "torch.tensor([1 + 2j]).conj()",
    "sparse": "torch.eye(2).to_sparse()",
    "bfloat16": "torch.tensor([0.5, 3], dtype=torch.bfloat16)",
    "single": "torch.tensor(7)",
    "table": "pl.DataFrame({'n': [1, None], 's': ['a', None], 'd': [date(2020, 1, 1), None]})",
    "renamed": "pl.DataFrame({'m': [1, None], 's': ['a', None], 'd': [date(2020, 1, 1), None]})",
    "filled": "pl.DataFrame({'n': [1, 0], 's': ['a', None], 'd': [date(2020, 1, 1), None]})",
    "series": "pl.Series('n', [2**62 + 1, None])",
    "series-off-by-one": "pl.Series('n', [2**62, None])",
}


@pytest.fixture(scope="module")
def trees():
    script = (
        "import json, polars as pl, torch; from datetime import date\n"
        "from fairmark.checks.values import wire\n"
        f"print(json.dumps({{name: wire.encode(eval(code)) for name, code in {VALUES!r}.items()}}))"
    )
    return json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("transposed", [[0, 3], [1, 4], [2, 5]]),
        ("needs-gradient", [0, 2, 4]),
        ("conjugate", [1 - 2j]),
        ("sparse", np.eye(2)),
        ("bfloat16", [0.5, 3]),
        ("single", 7),
    ],
)
def test_a_tensor_is_its_numbers(trees, name, same):
    tensor = wire.decode(trees[name])
    assert not told(same, tensor, Tolerance()) and not told(tensor, np.array(same), Tolerance())
    assert told(np.array(same) + 1, tensor, Tolerance())


def test_a_polars_table_is_compared_as_a_pandas_one(trees):
    value = {name: wire.decode(tree) for name, tree in trees.items()}
    same = pd.DataFrame({"s": ["a", None], "d": pd.to_datetime(["2020-01-01", None]), "n": [1, None]})
    assert not told(same, value["table"], Tolerance())
    assert not told(value["table"], same, Tolerance())
    assert "lacks the column 'n'" in told(value["renamed"], value["table"], Tolerance())
    assert "column 'n'" in told(value["filled"], value["table"], Tolerance())
    assert told(value["series-off-by-one"], value["series"], Tolerance())


@pytest.mark.parametrize("name", ["transposed", "table", "series"])
def test_a_damaged_one_is_refused_or_can_be_compared(trees, name):
    right, refused = wire.decode(trees[name]), 0
    for position in range(1, len(trees[name])):
        for junk in (None, 3, "x", [], ["list", []], ["list", [1, 2]]):
            try:
                value = wire.decode([*trees[name][:position], junk, *trees[name][position + 1 :]])
            except wire.WireError:
                refused += 1
            else:
                assert isinstance(told(value, right, Tolerance()), str)
    assert refused
