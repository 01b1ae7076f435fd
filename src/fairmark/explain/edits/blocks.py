"""Slips in a block of statements: one that is extra, in the wrong place or missing."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from fairmark.explain.edits.scope import Block, Scope
from fairmark.explain.edits.values import plain_results
from fairmark.explain.program import LOOPS, Edit, last_line

_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
_MOST_DEDENTED = 3  # statements, from the end of a block


def block_edits(scope: Scope, other_names: list[str]) -> Iterator[Edit]:
    for block in scope.blocks:
        yield from _extra(scope, block)
        yield from _indented_too_far(scope, block)
        for first, second in pairwise(block.statements):
            yield from _not_indented_enough(scope, first, second)
            yield from _wrong_order(scope, first, second)
        yield from _belongs_before_the_loop(scope, block)
        yield from _missing_at_the_end(scope, block)
        if scope.is_function and not block.holders:
            yield from _missing_guards(scope, block.statements[0])
            yield from _missing_first_values(scope, block.statements[0], other_names)


def _extra(scope: Scope, block: Block) -> Iterator[Edit]:
    for node in block.statements:
        if isinstance(node, ast.Raise) and "NotImplementedError" in scope.program.source(node):
            yield scope.replace(node, "pass", "a leftover `raise NotImplementedError()`", 0.5)
        elif not isinstance(node, ast.Pass | ast.Assert | ast.Import | ast.ImportFrom):
            further_lines = last_line(node) - node.lineno
            yield scope.replace(node, "pass", "a statement too many", 1.9 + min(further_lines, 4) / 2)


def _indented_too_far(scope: Scope, block: Block) -> Iterator[Edit]:
    """The block's last few statements, moved out of each statement that ends where the block does."""
    end = last_line(block.statements[-1])
    outer = [holder for holder in block.holders if isinstance(holder, ast.stmt)]
    ending_here = [holder for holder in outer if last_line(holder) == end]
    for followers, node in enumerate(reversed(block.statements[-_MOST_DEDENTED:])):
        for rank, holder in enumerate(ending_here):
            lines = scope.moved(node.lineno, end, holder.lineno)
            cost = 1.1 + followers + rank / 4
            if node is block.statements[0]:  # a block may not be left empty
                lines.insert(0, f"{scope.program.indent(node.lineno)}pass")
                cost += 1
            yield scope.rewrite(node.lineno, end, lines, node.lineno, "a line indented too far", cost)


def _not_indented_enough(scope: Scope, first: ast.stmt, second: ast.stmt) -> Iterator[Edit]:
    """The second statement, moved into each of the nested blocks with which the first one ends."""
    start, end = second.lineno, last_line(second)
    inner = first
    cost = 1.6
    while body := _last_block(inner):
        inner = body[-1]
        cost += 0.2
        lines = scope.moved(start, end, inner.lineno)
        yield scope.rewrite(start, end, lines, start, "a line not indented far enough", cost)


def _last_block(node: ast.stmt) -> list[ast.stmt] | None:
    return getattr(node, "orelse", None) or getattr(node, "body", None)


def _wrong_order(scope: Scope, first: ast.stmt, second: ast.stmt) -> Iterator[Edit]:
    lines = scope.program.lines
    start, end = second.lineno, last_line(second)
    swapped = lines[start - 1 : end] + lines[first.lineno - 1 : start - 1]
    yield scope.rewrite(first.lineno, end, swapped, start, "two statements in the wrong order", 2.6)
    if isinstance(first, ast.Assign) and isinstance(second, LOOPS) and second.body[0].lineno > start:
        inside = second.body[0].lineno
        header = lines[start - 1 : inside - 1]
        assignment = scope.moved(first.lineno, start - 1, inside)
        label = "a line before a loop that belongs inside it"
        yield scope.rewrite(first.lineno, inside - 1, header + assignment, first.lineno, label, 2.4)


def _belongs_before_the_loop(scope: Scope, block: Block) -> Iterator[Edit]:
    """A first statement that belongs before the loop, as a starting value or a check of the input does."""
    loop = block.loop
    first, *rest = block.statements
    if loop and rest and isinstance(first, ast.Assign | ast.If):
        moved = scope.moved(first.lineno, last_line(first), loop.lineno)
        passed_over = scope.program.lines[loop.lineno - 1 : first.lineno - 1]
        label = "a line inside a loop that belongs before it"
        yield scope.rewrite(loop.lineno, last_line(first), moved + passed_over, first.lineno, label, 1.8)


def _missing_at_the_end(scope: Scope, block: Block) -> Iterator[Edit]:
    working = [node for node in block.statements if not isinstance(node, ast.Pass)]
    last = working[-1] if working else block.statements[0]
    if isinstance(last, _JUMPS):
        return
    if scope.is_function:
        yield from _missing_return(scope, block, last)
    if block.loop:
        yield scope.insert("after", last, "break", "a missing `break`", 1.8)
    if any(isinstance(holder, ast.While) for holder in block.holders):
        for name in scope.unsized:
            for sign in "+-":
                yield scope.insert("after", last, f"{name} {sign}= 1", "a counter that is not updated", 2.2)


def _missing_return(scope: Scope, block: Block, last: ast.stmt) -> Iterator[Edit]:
    if not block.holders:
        extra_cost = 0.0
    elif isinstance(last, LOOPS):
        extra_cost = 0.6
    else:
        extra_cost = 1.8
    for result in plain_results(scope):
        cost = result.cost + extra_cost
        yield scope.insert("after", last, f"return {result.text}", "a missing `return`", cost)


def _missing_guards(scope: Scope, first: ast.stmt) -> Iterator[Edit]:
    """What a function might do with each argument before its first statement."""
    collections = [name for name in scope.parameters if name in scope.sized]
    for name in collections:
        for result in ("0", "[]", "False", "True", "None", name, "()", "''"):
            guard = f"if len({name}) == 0:\n    return {result}"
            yield scope.insert("before", first, guard, "no guard for empty input", 2.1)
        for copied in (f"list({name})", f"{name}.copy()"):
            yield scope.insert("before", first, f"{name} = {copied}", "no copy of an argument", 2.3)
    others = [name for name in scope.parameters if name not in scope.sized]
    for name in others:
        for result in ("0", "1", "False"):
            guard = f"if {name} == 0:\n    return {result}"
            yield scope.insert("before", first, guard, "no guard for zero", 3)


def _missing_first_values(scope: Scope, first: ast.stmt, other_names: list[str]) -> Iterator[Edit]:
    """The value is added before the first statement, but the edit points at the variable's first use."""
    used = dict.fromkeys(node.id for node in scope.expressions if isinstance(node, ast.Name))
    for name in used:
        if name in scope.parameters or name in other_names or hasattr(builtins, name):
            continue
        for value in ("0", "[]", "()"):
            edit = scope.insert("before", first, f"{name} = {value}", "a variable with no first value", 2.3)
            yield replace(edit, line=scope.uses(name)[0].lineno)
