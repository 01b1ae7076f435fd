"""What a notebook's text says of its variants: how many there are, and which id has been typed into it."""

from __future__ import annotations

import ast
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from fairmark.checks.cells.options import AuthorError
from fairmark.checks.source import flow
from fairmark.checks.variants import number_for

MOST_VARIANTS = 100
_LONGEST_ID = 200


@dataclass(frozen=True)
class Variants:
    name: str  # of the variable for the id
    count: int

    def typed_in(self, sources: Iterable[str]) -> str:
        """The id that these cells have when `variant` is first called. Empty unless it is written out."""
        typed = ""
        for statement in (statement for source in sources for statement in flow.statements(source)):
            if _calls(statement.node):
                break
            if self.name in statement.binds:
                literal = _literal(statement.node, self.name)
                typed = str(literal.value)[:_LONGEST_ID] if literal else ""
        return typed.encode(errors="replace").decode()

    def filled_in(self, source: str, id: str) -> str:
        """The cell with this id typed in, if it is the cell for that."""
        lines = source.split("\n")
        for statement in flow.statements(source) if self.name in source else ():
            literal = _literal(statement.node, self.name)
            if literal and literal.lineno == literal.end_lineno:
                line = lines[literal.lineno - 1].encode()
                before, after = line[: literal.col_offset].decode(), line[literal.end_col_offset :].decode()
                lines[literal.lineno - 1] = before + json.dumps(id, ensure_ascii=False) + after
        return "\n".join(lines)

    def id_for(self, number: int, stem: str = "solution") -> str:
        """One that has this variant, for running the solution."""
        ids = (f"{stem}-{attempt}" for attempt in count())
        return next(id for id in ids if number_for(id, self.count) == number)


def calls_variant(source: str) -> bool:
    return "variant" in source and any(_calls(statement.node) for statement in flow.statements(source))


def find_variants(sources: Iterable[str]) -> Variants | None:
    """Of a notebook's code cells. Several calls give as many variants as their results have combinations."""
    statements = [each for source in sources if "variant" in source for each in flow.statements(source)]
    calls = [call for statement in statements for call in _calls(statement.node)]
    if not calls or any(each.is_definition and "variant" in each.binds for each in statements):
        return None
    names, counts = set(), []
    for call in calls:
        (keyword,) = call.keywords
        number = getattr(keyword.value, "value", None)
        variables = [getattr(argument, "id", "") for argument in call.args]
        if len(variables) != 1 or not variables[0] or type(number) is not int or number < 1:
            raise AuthorError(
                f"`{ast.unparse(call)}` needs a variable and a plain number, as in `variant(STUDENT, of=12)`."
            )
        names.add(variables[0])
        counts.append(number)
    if len(names) > 1:
        raise AuthorError("Every call to `variant` in a notebook must be given the same variable.")
    if math.lcm(*counts) > MOST_VARIANTS:
        raise AuthorError(f"That makes {math.lcm(*counts):,} variants, and the most is {MOST_VARIANTS}.")
    return Variants(names.pop(), math.lcm(*counts))


def asks_for_id(source: str, name: str) -> bool:
    return any(_literal(statement.node, name) for statement in flow.statements(source))


def _calls(code: ast.AST) -> list[ast.Call]:
    return [node for node in ast.walk(code) if isinstance(node, ast.Call) and _is_to_variant(node)]


def _is_to_variant(call: ast.Call) -> bool:
    keywords = [keyword.arg for keyword in call.keywords]
    return keywords == ["of"] and ast.unparse(call.func).rpartition(".")[2] == "variant"


def _literal(statement: ast.stmt, name: str) -> ast.Constant | None:
    """The text or whole number that it gives to the name."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or flow.analyse(statement).binds != {name}:
        return None
    value = statement.value
    return value if isinstance(value, ast.Constant) and type(value.value) in (str, int) else None
