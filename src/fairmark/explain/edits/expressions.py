"""Slips inside one expression: an operator, a name, a constant, a call too many or too few."""

from __future__ import annotations

import ast
import builtins
import difflib
from collections.abc import Iterator

from fairmark.explain.edits.scope import ATOM, COMPARISON, NOT, OPERATORS, SIGN, SUM, Scope, binding
from fairmark.explain.program import Edit

_COMPARISONS = {
    ast.Lt: ("<", "<=", ">", ">=", "==", "!="),
    ast.LtE: ("<=", "<", ">=", ">", "=="),
    ast.Gt: (">", ">=", "<", "<=", "==", "!="),
    ast.GtE: (">=", ">", "<=", "<", "=="),
    ast.Eq: ("==", "!=", "<=", ">=", "<", ">", "in"),
    ast.NotEq: ("!=", "==", "<", ">", "not in"),
    ast.In: ("in", "not in", "=="),
    ast.NotIn: ("not in", "in", "!="),
    ast.Is: ("is", "==", "is not"),
    ast.IsNot: ("is not", "!=", "is"),
}
MISTAKEN_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.Add, ast.Pow, ast.MatMult),
    ast.MatMult: (ast.Mult,),
    ast.Div: (ast.FloorDiv, ast.Mult, ast.Mod),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv, ast.Div),
    ast.Pow: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr, ast.And),
    ast.BitOr: (ast.BitAnd, ast.Or),
    ast.And: (ast.Or, ast.BitAnd),
    ast.Or: (ast.And, ast.BitOr),
}
# Functions and methods that are taken for one another.
_ALIKE = [
    group.split()
    for group in (
        "min max",
        "minimum maximum",
        "max maximum",
        "min minimum",
        "argmin argmax",
        "sum mean",
        "sum len",
        "mean median",
        "std var",
        "any all",
        "zeros ones",
        "log log2 log10",
        "floor ceil round",
        "int float round",
        "list tuple set",
        "sorted reversed",
        "sort reverse",
        "append extend add",
        "remove pop",
        "index count",
        "range enumerate",
        "keys values items",
        "lower upper",
        "loc iloc",
    )
]
_BUILTINS = [name for name in dir(builtins) if name.islower() and name[0] != "_"]
_METHODS = sorted({name for kind in (list, dict, set, str) for name in dir(kind) if name[0] != "_"})
# By role: what may be missing around an expression, and the cost of adding it.
_COLLECTING = [("list({})", 2), ("tuple({})", 2.5), ("sorted({})", 3), ("{}[::-1]", 2.5)]
_MISSING: dict[str, list[tuple[str, float]]] = {
    "range of a loop": [
        ("range({})", 1),
        ("range(len({}))", 1.5),
        ("enumerate({})", 2),
        ("{}[:]", 1.5),
        ("{}[::-1]", 2.5),
        ("{}[1:]", 2.5),
        ("{}[:-1]", 2.5),
        ("{}.items()", 3),
    ],
    "result": [*_COLLECTING, ("len({})", 3), ("[{}]", 3), ("{}[0]", 3), ("{}.T", 3), ("abs({})", 3)],
    "value": [*_COLLECTING, ("[{}]", 1.5), ("({},)", 2), ("len({})", 3), ("{}[0]", 3), ("{}.T", 3)],
    "term": [("[{}]", 1.5), ("({},)", 2), ("list({})", 3), ("len({})", 3), ("{}.T", 3), ("str({})", 3.5)],
    "argument": [("len({})", 2), ("[{}]", 3), ("{}[0]", 3.5), ("{}[1]", 3.5), ("{}.T", 3.5)],
    "compared value": [("len({})", 2.5), ("list({})", 2.5), ("{}[0]", 2.5), ("{}[1]", 2.5), ("abs({})", 3.5)],
    "object": [("list({})", 3.5)],
    "index": [("len({})", 3)],
}
_COUNTED = {"index": 1.5, "result": 1.5, "argument": 2, "compared value": 2.5, "value": 2.5}


def expression_edits(scope: Scope, other_names: list[str]) -> Iterator[Edit]:
    """`other_names` are the notebook's, which the answer may have been meant to use."""
    for node in scope.expressions:
        if isinstance(node, ast.Name):
            yield from _names(scope, node, other_names)
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) or isinstance(node, ast.Starred):
            continue
        for edits in (_operators, _constants, _functions, _calls, _shortened, _lengthened):
            yield from edits(scope, node)


def _operators(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Compare):
        operands = [scope.text(each, COMPARISON + 1) for each in (node.left, *node.comparators)]
        signs = [_COMPARISONS[type(op)][0] for op in node.ops]
        for at, op in enumerate(node.ops):
            old, *others = _COMPARISONS[type(op)]
            for rank, new in enumerate(others):
                changed = [*signs[:at], new, *signs[at + 1 :], ""]
                text = " ".join(part for pair in zip(operands, changed, strict=True) for part in pair).strip()
                yield scope.replace(node, text, f"`{old}` for `{new}`", 1 + rank / 5, COMPARISON)
        if len(operands) == 2 and signs[0] in ("in", "not in"):
            yield scope.replace(node, f" {signs[0]} ".join(operands[::-1]), _SWAPPED, 2, COMPARISON)
    elif isinstance(node, ast.BinOp | ast.BoolOp):
        parts = node.values if isinstance(node, ast.BoolOp) else [node.left, node.right]
        old, old_binds = OPERATORS[type(node.op)]
        for rank, other in enumerate(MISTAKEN_OPERATORS.get(type(node.op), ())):
            new, binds = OPERATORS[other]
            text = f" {new} ".join(scope.text(part, binds + bool(at)) for at, part in enumerate(parts))
            yield scope.replace(node, text, f"`{old}` for `{new}`", 1.2 + rank / 3, binds)
        text = f" {old} ".join(scope.text(part, old_binds + 1) for part in parts[::-1])
        yield scope.replace(node, text, _SWAPPED, 2, old_binds)
        if isinstance(node, ast.BinOp):
            yield from _regrouped(scope, node)
        else:
            yield from _compared_once(scope, node)


_SWAPPED = "two operands the wrong way round"


def _compared_once(scope: Scope, node: ast.BoolOp) -> Iterator[Edit]:
    """`c == "a" or "e"`, for `c == "a" or c == "e"`."""
    first, *rest = node.values
    if isinstance(first, ast.Compare) and all(isinstance(each, ast.Constant | ast.Name) for each in rest):
        start = f"{scope.text(first.left, COMPARISON + 1)} {_COMPARISONS[type(first.ops[0])][0]}"
        word, binds = OPERATORS[type(node.op)]
        text = f" {word} ".join([scope.text(first), *(f"{start} {scope.text(each)}" for each in rest)])
        yield scope.replace(node, text, f"`{word}` between values, not between comparisons", 1, binds)


def _regrouped(scope: Scope, node: ast.BinOp) -> Iterator[Edit]:
    """`a + b / c` for `(a + b) / c`, and the like."""
    sign, label = OPERATORS[type(node.op)][0], "brackets missing or misplaced"
    if isinstance(inner := node.left, ast.BinOp):
        a, b, c = (scope.text(each, SIGN) for each in (inner.left, inner.right, node.right))
        text = f"{a} {OPERATORS[type(inner.op)][0]} ({b} {sign} {c})"
        yield scope.replace(node, text, label, 2, binding(inner))
    if isinstance(inner := node.right, ast.BinOp):
        a, b, c = (scope.text(each, SIGN) for each in (node.left, inner.left, inner.right))
        text = f"({a} {sign} {b}) {OPERATORS[type(inner.op)][0]} {c}"
        yield scope.replace(node, text, label, 2, binding(inner))


def _names(scope: Scope, node: ast.Name, other_names: list[str]) -> Iterator[Edit]:
    unknown = node.id not in scope.variables and node.id not in other_names
    if scope.role(node) == "function":
        if node.id in other_names or not hasattr(builtins, node.id):
            for name in other_names:
                yield scope.replace(node, name, "a call of the wrong function", 1 if unknown else 2.5)
    elif not isinstance(scope.parent(node), ast.Attribute) or node.id not in other_names:
        stored = isinstance(node.ctx, ast.Store)
        for name in scope.variables:
            yield scope.replace(node, name, "a wrong name", 0.8 if unknown else 2.2 if stored else 1.8)
        for name in () if stored else other_names:
            yield scope.replace(node, name, "a wrong name", 1.5 if unknown else 3.5)


def _constants(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    old = scope.text(node)
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield scope.replace(node, str(not node.value), f"`{old}` for `{not node.value}`", 1.2)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float) and abs(node.value) < 1e15:
        for rank, new in enumerate(dict.fromkeys((node.value - 1, node.value + 1, 0, 1, -1, 2))):
            yield scope.replace(node, repr(new), f"`{old}` for `{new}`", 1.4 + rank / 4, SIGN)
    elif isinstance(node, ast.List | ast.Tuple):
        items = ", ".join(map(scope.text, node.elts))
        if isinstance(node, ast.Tuple):
            yield scope.replace(node, f"[{items}]", "a tuple for a list", 1.4)
        else:
            yield scope.replace(node, f"({items}{',' * (len(node.elts) == 1)})", "a list for a tuple", 1.6)
        if len(node.elts) == 2:
            swapped = ", ".join(map(scope.text, node.elts[::-1])).join("[]" if old[0] == "[" else "  ")
            yield scope.replace(node, swapped.strip(), "two items the wrong way round", 2)
    elif isinstance(node, ast.Dict) and not node.keys:
        yield scope.replace(node, "[]", "`{}` for `[]`", 1.6)
        yield scope.replace(node, "set()", "`{}` for `set()`", 1.6)

    parent = scope.parent(node)
    if isinstance(parent, ast.Return):
        for text, binds, cost in plain_results(scope):
            yield scope.replace(node, text, "a wrong value returned", cost + 0.5, binds)
    elif isinstance(parent, ast.Assign) and scope.name:
        for text in ("[]", "0", "()", "1", *(f"len({name})" for name in scope.sized[:2])):
            yield scope.replace(node, text, "a wrong starting value", 2.4)
    elif scope.role(node) == "index" and isinstance(node, ast.Constant | ast.Name):
        for text in scope.variables if isinstance(node, ast.Constant) else ("0", "-1"):
            yield scope.replace(node, text, "a wrong index", 2.6)


def plain_results(scope: Scope) -> Iterator[tuple[str, int, float]]:
    """The simple things that a function might return: each one's text, its binding and its cost."""
    for name in scope.variables:
        yield name, ATOM, 1.5
    for name in scope.sized:
        yield f"len({name})", ATOM, 1.5
    for text in ("0", "[]", "False", "True", "None", "()", "1", "-1", "''"):
        yield text, ATOM, 1.4
    for name in scope.variables:
        if name not in scope.sized:
            yield f"{name} + 1", SUM, 2.2


def _functions(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        old, owner = node.attr, f"{scope.text(node.value, ATOM)}."
        if scope.role(node) not in ("function", "object"):
            yield scope.replace(node, f"{scope.text(node)}()", "a method that is never called", 1.2)
    elif isinstance(node, ast.Name) and scope.role(node) == "function":
        old, owner = node.id, ""
    else:
        return
    usual = _METHODS if owner else _BUILTINS
    for new in [] if old in usual else difflib.get_close_matches(old, usual, 2, 0.75):
        yield scope.replace(node, owner + new, "a misspelt name", 0.9)
    for new in (name for group in _ALIKE if old in group for name in group):
        yield scope.replace(node, owner + new, f"`{old}` for `{new}`", 1.4)


def _calls(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        text = f"{scope.text(node.value, ATOM)}({scope.text(node.slice)})"
        yield scope.replace(node, text, "`[]` for `()`", 1.6)
    if not isinstance(node, ast.Call):
        return
    function = scope.text(node.func, ATOM)
    arguments = scope.arguments(node)

    def called(changed: list[str], label: str, cost: float) -> Edit:
        return scope.replace(node, f"{function}({', '.join(changed)})", label, cost)

    if len(arguments) == 1 and function in scope.variables:
        yield scope.replace(node, f"{function}[{arguments[0]}]", "`()` for `[]`", 1)
    for at in range(len(arguments)):
        yield called(arguments[:at] + arguments[at + 1 :], "an argument too many", 2.2)
    for at in range(len(node.args) - 1):
        swapped = [*arguments[:at], arguments[at + 1], arguments[at], *arguments[at + 2 :]]
        yield called(swapped, "two arguments the wrong way round", 1.8)
    for name in scope.variables if len(arguments) < 3 and not node.keywords else ():
        yield called([*arguments, name], "a missing argument", 3.6 if arguments else 2.4)
    if function == "range" and len(arguments) == 1:
        yield called(["1", *arguments], _OFF_BY_ONE, 2)
        yield called([f"{arguments[0]} - 1", "-1", "-1"], "a loop that runs the wrong way", 3)
    if function.endswith((".sort", "sorted")):
        yield called([*arguments, "reverse=True"], "a missing `reverse=True`", 1.6)


_OFF_BY_ONE = "a number that is off by one"


def _shortened(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    parts: list[ast.expr] = []
    label, cost = "a term too many", 2.0
    if isinstance(node, ast.BinOp):
        parts = [node.left, node.right]
        if getattr(node.right, "value", None) == 1 and binding(node) == SUM:
            yield scope.replace(node, scope.text(node.left), _OFF_BY_ONE, 1.2, binding(node.left))
    elif isinstance(node, ast.BoolOp):
        parts, label = node.values, "a condition too many"
    elif isinstance(node, ast.UnaryOp):
        parts, label, cost = [node.operand], "a wrong sign" if binding(node) == SIGN else _INVERTED, 1.4
    elif isinstance(node, ast.Call):
        parts, label = node.args[:1], "a call too many"
        parts += [node.func.value] if isinstance(node.func, ast.Attribute) else []
    elif isinstance(node, ast.Subscript):
        parts, label = [node.value, node.slice], "an index or slice too many"
    elif isinstance(node, ast.Attribute) and scope.role(node) != "function":
        parts, label = [node.value], f"a `.{node.attr}` too many"
    elif isinstance(node, ast.List | ast.Tuple) and len(node.elts) == 1:
        parts, label, cost = node.elts, "brackets too many", 1.6
    elif isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
        for at, op in enumerate(node.ops if len(node.ops) > 1 else ()):
            left, right = (scope.text(each, COMPARISON + 1) for each in operands[at : at + 2])
            text = f"{left} {_COMPARISONS[type(op)][0]} {right}"
            yield scope.replace(node, text, "a comparison too many", 1.8, COMPARISON)
        if len(node.ops) == 1 and scope.text(operands[1]) in ("[]", "()", "''", '""', "None", "False"):
            text = f"not {scope.text(node.left, NOT)}" if isinstance(node.ops[0], ast.Eq | ast.Is) else ""
            label = "a test for emptiness that misses some empty values"
            yield scope.replace(node, text or scope.text(node.left, NOT), label, 1.3, NOT)
    for part in parts:
        if not isinstance(part, ast.Slice | ast.Starred):
            yield scope.replace(node, scope.text(part), label, cost, binding(part))


_INVERTED = "a condition the wrong way round"


def _lengthened(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    role = scope.role(node)
    if role == "condition":
        yield scope.replace(node, f"not {scope.text(node, NOT)}", _INVERTED, 2, NOT)
    if isinstance(node, ast.Constant | ast.Compare | ast.BoolOp | ast.Slice | ast.Lambda | ast.Dict):
        return
    collection = scope.text(node) in scope.sized or isinstance(node, ast.List | ast.Tuple | ast.ListComp)
    if role in _COUNTED and not collection:
        for sign in "+-":
            yield scope.replace(node, f"{scope.text(node, SUM)} {sign} 1", _OFF_BY_ONE, _COUNTED[role], SUM)
    if role in ("result", "value", "argument", "term") and not collection:
        yield scope.replace(node, f"-{scope.text(node, SIGN)}", "a wrong sign", 2.8, SIGN)
    for name in scope.parameters if role in ("result", "range of a loop") else ():
        if name not in scope.sized:
            yield scope.replace(node, f"{scope.text(node, ATOM)}[:{name}]", "a missing slice", 2.6)
    for form, cost in _MISSING.get(role, ()):
        text = form.format(scope.text(node, ATOM) if form.startswith("{") else scope.text(node))
        yield scope.replace(node, text, f"a missing `{form.format('…').removeprefix('…')}`", cost)
    if isinstance(node, ast.Name) and node.id in scope.variables and role not in ("function", "index"):
        # An index in place of the item at that index, or a whole collection in place of one item.
        pairs = [(node.id, name) for name in scope.locals if name not in scope.sized] if collection else []
        for items, index in pairs or [(name, node.id) for name in scope.sized if not collection]:
            yield scope.replace(node, f"{items}[{index}]", "a missing index", 2.6)
