"""The one reader of a cell's code."""

import pytest

from fairmark.checks.source import flow, magics


@pytest.mark.parametrize(
    ("source", "bound", "read"),
    [
        ("a = b + 1", "a", "b"),
        ("%matplotlib inline\na = b", "a", "b get_ipython"),
        ("%time a = f(b)", "a", "b f"),
        ("%%time\na = f(b)", "a", "b f"),
        ("files = !ls\nn = len(files)", "files n", "files get_ipython len"),
        ("if a:\n    !pip install b\nc = (a\n  != 1)", "c", "a get_ipython"),
        ("%%sql\nSELECT n FROM t", "", "FROM SELECT get_ipython n sql t"),
        ("def f(x, y=d):\n    z = x + g\n    return [z for i in y]", "f", "d g"),
        ("import numpy as np, os.path\nfrom a import b as c", "c np os", ""),
        ("if c:\n    x = 1\nelse:\n    y = x", "x y", "c x"),
        ("def f(:", "", ""),
    ],
)
def test_the_names_that_a_cell_binds_and_reads(source, bound, read):
    assert sorted(flow.names_bound(source)) == bound.split()
    assert sorted(flow.names_read(source)) == read.split()


@pytest.mark.parametrize("transform", [magics.without_magics, magics.runnable])
def test_lines_keep_their_numbers(transform):
    tree = magics.parse_python(transform("\n\n%time a = 1\n!ls\nb = 2"))
    assert [statement.lineno for statement in tree.body] == [3, 4, 5]


@pytest.mark.parametrize("source", [" " * 150_000 + "(", "a " * 90_000, "(" * 100_000, "a" + ".b" * 90_000])
def test_a_huge_cell_is_given_up_on(source):
    assert flow.statements(source) == ()
