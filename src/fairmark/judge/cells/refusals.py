"""What a judged cell cannot do, because it runs in the judge and not in the student's notebook."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from ...checks import forbidden
from ...checks.cells import flow
from ...checks.cells.key import CellKey
from ...checks.cells.options import AuthorError
from ...checks.cells.tools import TOOLS
from .looked_at import calls_in

AS_BEFORE = "or take `%%judge` off this cell, which then runs as an ordinary test"
_HARMLESS_MAGIC = re.compile(r"^%matplotlib\b.*", re.MULTILINE)
# Each turns text or bytes into code that runs.
_RUN_CODE = {
    "eval",
    "exec",
    "sympify",
    "parse_expr",
    "system",
    "popen",
    "Popen",
    "import_module",
    "__import__",
}
_UNPICKLERS = {"pickle", "dill", "cloudpickle", "joblib", "marshal", "subprocess"}
_OF_THE_PROCESS = {
    "getsource": "read the student's source",
    "getsourcelines": "read the student's source",
    "process_time": "measure the student's CPU time",
    "tracemalloc": "measure the student's memory",
    "settrace": "trace the student's code",
    "shares_memory": "see where the student's arrays lie",
    "may_share_memory": "see where the student's arrays lie",
    "get_ipython": "use the student's IPython shell",
}


def python_of(body: str, transform: Callable[[str], str]) -> str:
    """`transform` turns IPython's syntax into Python."""
    source = _HARMLESS_MAGIC.sub("", body)
    try:
        compile(source, "<cell>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = error.lineno or 0
        if "get_ipython()" in transform((error.text or "").strip()):
            advice = f"A judged cell is plain Python. Move this line to a read-only cell above, {AS_BEFORE}."
            raise AuthorError(advice, line) from None
        raise AuthorError(f"This is not valid Python ({error.msg}). Correct it.", line) from None
    return source


def require_possible(key: CellKey, by_id: bool) -> None:
    """Raises AuthorError for what would be unsafe in the judge, or would pass whatever the student did."""
    for name in forbidden.unknown(key.forbid):
        raise AuthorError(f"--forbid names `{name}`, which is no built-in, method or library. Correct it.", 1)
    own = flow.statements(key.source)
    earlier = [statement for source in key.prelude for statement in flow.statements(source)]
    mine = {id(node) for statement in own for node in ast.walk(statement.node)}
    for call, function, arguments in calls_in([*earlier, *own]):
        *owners, name = ast.unparse(call.func).split(".")
        line = call.lineno if id(call) in mine else 0
        runs_code = name in _RUN_CODE or (_UNPICKLERS.intersection(owners) and "dump" not in name)
        if runs_code and arguments.intersection(key.students) and function.isdisjoint(key.students):
            raise AuthorError(
                f"`{name}` would run a student's text as code, outside the sandbox. Ask for a function, "
                f"use `ast.literal_eval`, {AS_BEFORE}.",
                line,
            )
        for word in _OF_THE_PROCESS.keys() & {name, *owners}:
            raise AuthorError(f"The judge cannot {_OF_THE_PROCESS[word]}. Test a result, {AS_BEFORE}.", line)
    has_code = any(not statement.is_code for statement in own)
    if key.points and not (key.students or by_id):
        raise AuthorError(
            f"It uses no name that an answer cell sets, so every student would pass. Use one, {AS_BEFORE}."
            if has_code
            else "It is worth points, but checks nothing. Add a check."
        )


def require_exportable(statement: flow.Statement) -> None:
    if statement.reads & TOOLS.keys():
        names = ", ".join(f"`{name}`" for name in sorted(statement.binds))
        raise AuthorError(
            f"An ordinary cell below uses {names}, but this statement can run only in the judge. "
            "Rename the variable, or put `%%judge` above that cell too.",
            statement.node.lineno,
        )
