"""Code as fingerprints that survive renaming, comments, reformatting and reordering.

Each statement gives a few: its shape, its shape within the statement around it, and its shape together
with where its variables came from. None depends on the statement before or after it. Libraries that take
runs of tokens do, and so lose a short answer whose lines were reordered.
"""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from fairmark.checks.source import magics
from fairmark.similarity.padding import remove_padding

_BUILT_IN = frozenset(dir(builtins))
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NOT_SHAPE = {*_BLOCKS, "ctx", "annotation", "returns", "type_comment", "kind", "name"}
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_EITHER_WAY = (ast.Add, ast.Mult, ast.Eq, ast.NotEq)
_TOKEN = re.compile(r"#.*|([^\W\d]\w*)(\s*\()?|\d[\w.]*|\S")
_TOKENS_IN_A_RUN = 8


class Fingerprint(NamedTuple):
    value: int
    first_line: int  # from 1
    last_line: int


class Code(NamedTuple):
    fingerprints: list[Fingerprint]
    spelling: int = 0  # of the whole, as it is written but for its variables' names


def read_code(source: str) -> Code:
    tree = magics.parse(source)
    if not tree:
        return Code(_of_tokens(source))
    try:
        remove_padding(tree)
        shadowed = _assigned(tree)
        return Code(list(_of_block(tree.body, 0, {}, shadowed)), _spelling(tree, shadowed))
    except RecursionError:
        return Code(_of_tokens(source))


def _spelling(tree: ast.AST, shadowed: frozenset[str]) -> int:
    """Many students reach the same statements in a short answer. Fewer put them in just the same way."""
    numbers: dict[str, int] = {}
    parts: list[object] = []
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) if name in _BUILT_IN and name not in shadowed:
                parts.append(name)
            case ast.Name(id=name) | ast.arg(arg=name):
                parts.append(numbers.setdefault(name, len(numbers)))
            case ast.Expr() | ast.Constant():
                continue  # a docstring is compared as prose, and other constants with their statements
            case _:
                parts.append(type(node).__name__)
    return hash(tuple(parts))


def _assigned(tree: ast.AST) -> frozenset[str]:
    """The built-in names that this code uses as its own variables, as in `sum = 0`."""
    stored = (n for n in ast.walk(tree) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load))
    return _BUILT_IN.intersection(node.id for node in stored)


def _of_block(
    block: list[ast.stmt], around: int, origins: dict[str, int], shadowed: frozenset[str]
) -> Iterator[Fingerprint]:
    """`origins` holds, for each variable, the shape of the statement that first set it."""
    for statement in block:
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if is_text or isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom):
            continue
        names: list[str] = []
        shape = _shape(statement, names, shadowed)
        inner = dict(origins) if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) else origins
        sources = sorted(origins.get(name, 0) for name in names)
        for place, name in enumerate(dict.fromkeys(names)):
            inner.setdefault(name, hash((shape, 0 if inner is origins else place)))
        blocks = [getattr(statement, field, []) for field in _BLOCKS]
        first = getattr(statement, "lineno", None) or statement.pattern.lineno  # type: ignore[attr-defined]
        last = first if any(blocks) else statement.end_lineno or first
        for value in (shape, hash((shape, around, "within")), hash((shape, *sources, "from"))):
            yield Fingerprint(value, first, last)
        for each in blocks:
            yield from _of_block(each, shape, inner, shadowed)


def _shape(node: object, names: list[str], shadowed: frozenset[str]) -> int:
    """A hash of the node without its variables' names, which are added to `names`."""

    def of(part: object) -> int:
        return _shape(part, names, shadowed)

    def operation(operator: type, left: int, right: int) -> int:
        if operator in _MIRRORED:
            return hash((_MIRRORED[operator].__name__, right, left))
        return hash(
            (operator.__name__, *(sorted((left, right)) if operator in _EITHER_WAY else (left, right)))
        )

    match node:
        case ast.Name(id=name) if name in _BUILT_IN and name not in shadowed:
            return hash(name)
        case ast.Name(id=name) | ast.arg(arg=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
            names.append(name)
            return 0
        case ast.Constant(value=value):
            return hash(hex(value) if isinstance(value, int) else repr(value))
        case ast.AugAssign(target=target, op=operator, value=value):
            return hash(("=", of(target), operation(type(operator), of(target), of(value))))
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=value):
            return hash(("=", of(target), of(value)))
        case ast.BinOp(left=left, op=operator, right=right):
            return operation(type(operator), of(left), of(right))
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            return operation(type(comparison), of(left), of(right))
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return hash(("if", of(test), of(body), of(orelse)))
        case ast.Lambda(args=arguments, body=body):
            return hash(("lambda", of(arguments), of(body)))
        case ast.AST():
            parts = (of(value) for field, value in ast.iter_fields(node) if field not in _NOT_SHAPE)
            return hash((type(node).__name__, *parts))
        case list():
            return hash(tuple(map(of, node)))
    return hash(str(node))


def _of_tokens(source: str) -> list[Fingerprint]:
    """For another language, or code that does not parse: runs of tokens, with variables' names left out."""
    tokens = [
        ("name" if token[1] and not token[2] and not keyword.iskeyword(token[1]) else token[0], number)
        for number, line in enumerate(source.split("\n"), start=1)
        for token in _TOKEN.finditer(line)
        if not token[0].startswith("#")
    ]
    return runs_of(tokens, _TOKENS_IN_A_RUN)


def runs_of(tokens: list[tuple[str, int]], length: int) -> list[Fingerprint]:
    """One for each run of so many tokens. Each token comes with the number of its line."""
    texts = [text for text, _ in tokens]
    return [
        Fingerprint(
            hash(tuple(texts[start : start + length])), tokens[start][1], tokens[start + length - 1][1]
        )
        for start in range(len(tokens) - length + 1)
    ]
