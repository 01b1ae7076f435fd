"""Noticing a comparison that refuses other orders, where the solution got its own by chance.

Rows in another order wait for a person unless the author says otherwise, and `build/hash_order.py` finds the
order of a set of text. That leaves a stated `order=True`, and sets of numbers, whose order never changes.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from fairmark.checks.cells.key import CellKey
from fairmark.checks.source import flow
from fairmark.checks.values.handlers.table_faults import is_labelled, is_sorted


def order_warnings(key: CellKey, answers: Sequence[str]) -> Iterator[str]:
    """`answers` are the solution's cells that the test is about."""
    nodes = [node for source in answers for node in flow.nodes(flow.statements(source))]
    has_order_of_a_set = _has_order_of_a_set(nodes)
    for comparison in key.comparisons:
        is_list = type(comparison.value) in (list, tuple) and len(comparison.value) > 1
        if has_order_of_a_set and is_list and not comparison.tolerance.any_order:
            yield (
                f"Line {comparison.line} compares items in order, but the solution takes them from a set, "
                "which has none. Pass `order=False`, or ask for them sorted."
            )
            return
        if comparison.tolerance.order and _has_tied_rows(comparison.value):
            yield (
                f"Line {comparison.line} has `order=True`, and rows that tie in the column that they are "
                "sorted by. Unless the question says how to break ties, take it out: a person then decides."
            )
            return


def _has_order_of_a_set(nodes: list[ast.AST]) -> bool:
    """Whether the code makes a list of a set, and sorts nothing."""
    if any("sort" in _called(node) for node in nodes):
        return False
    return any(map(_lists_a_set, nodes))


def _called(node: ast.AST) -> str:
    """The name of the function or method, if this is a call."""
    if not isinstance(node, ast.Call):
        return ""
    if isinstance(node.func, ast.Attribute):
        return node.func.attr
    return getattr(node.func, "id", "")


def _lists_a_set(node: Any) -> bool:
    if isinstance(node, ast.ListComp):
        return _is_set(node.generators[0].iter)
    return _called(node) in ("list", "tuple") and any(map(_is_set, node.args))


def _is_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left)
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) in ("set", "union", "intersection")


def _has_tied_rows(value: Any) -> bool:
    """Whether a pandas table is in the order of some column, and no such column settles the order."""
    if not hasattr(value, "iloc"):
        return False
    if value.ndim == 1 and not is_labelled(value.index):  # its equal values are alike in any order
        return False
    columns = [value] if value.ndim == 1 else [column for _, column in value.items()]
    in_order = [column for column in columns if is_sorted(column)]
    with suppress(TypeError):  # a column of lists cannot be counted
        return bool(in_order) and not any(column.dropna().is_unique for column in in_order)
    return False
