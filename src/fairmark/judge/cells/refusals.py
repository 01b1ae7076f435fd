"""What a judged cell cannot do, because it runs in the judge and not in the student's notebook."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Sequence

from ...checks import forbidden
from ...checks.cells import flow
from ...checks.cells.key import CellKey
from ...checks.cells.options import AuthorError
from ...checks.cells.tools import TOOLS
from ...checks.show import shorten
from .looked_at import calls_in
from .patches import patched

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
# A query can change a database that the whole class is marked with, or write a file.
_RUN_QUERY = {"query", "sql", "read_sql", "read_sql_query", "execute", "executemany", "executescript"}
_UNPICKLERS = {"pickle", "dill", "cloudpickle", "joblib", "marshal", "subprocess"}
# What belongs to a process, by the pattern of the code that uses it. Any module or alias may come first.
_OF_THE_PROCESS = {
    r"getsource(lines)?\(|^(In|_ih)\[|^_i+$": "read the student's source",
    r"process_time\(": "measure the student's CPU time",
    r"tracemalloc\.": "measure the student's memory",
    r"settrace\(": "trace the student's code",
    r"setrecursionlimit\(\d{1,3}\)": "limit the student's recursion",
    r"^sys\.modules$": "see what the student has imported",
    r"get_ipython\(": "use the student's IPython shell",
    r"random\.get_?state\(": "see the state of the student's random numbers",
    r"(addHandler|assert(No)?Logs)\(": "see what the student's code logs",
    r"(run_until_complete|asyncio\.run)\(": "await the student's code",
    r"^doctest\.": "run the student's docstrings, since it has no sandbox",
    r"(may_share|shares)_memory\(|base is not ": "see where the student's arrays lie",
    r"[\w.]+\.(flags\.writeable$|setflags\()": "make the student's copy of an array read-only",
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
        if re.match("'(await|async|asynchronous)", error.msg):
            raise AuthorError(
                f"The judge cannot await the student's code. Test a result, {AS_BEFORE}.", line
            ) from None
        raise AuthorError(f"This is not valid Python ({error.msg}). Correct it.", line) from None
    return source


def require_possible(key: CellKey, by_id: bool, variables: Collection[str]) -> None:
    """Raises AuthorError for what would be unsafe in the judge, or would pass whatever the student did.

    `variables` are the names that the notebook's cells have set.
    """
    for name in forbidden.unknown(key.forbid):
        raise AuthorError(f"--forbid names `{name}`, which is no built-in, method or library. Correct it.", 1)
    own = flow.statements(key.source)
    earlier = [statement for source in key.prelude for statement in flow.statements(source)]
    mine = {id(node) for node in flow.nodes(own)}
    for call, function, arguments in calls_in([*earlier, *own]):
        *owners, name = ast.unparse(call.func).split(".")
        line = call.lineno if id(call) in mine else 0
        runs_code = name in _RUN_CODE or (_UNPICKLERS.intersection(owners) and "dump" not in name)
        is_theirs = not function.isdisjoint(key.students)
        if name in _RUN_QUERY and arguments.intersection(key.students) and not is_theirs:
            raise AuthorError(
                f"`{name}` would run a student's query outside the sandbox. Have the answer run it, and "
                f"compare its result, {AS_BEFORE}.",
                line,
            )
        if (
            name == "score"
            and is_theirs
            and "grader_file" in arguments
            and len(call.args) + len(call.keywords) > 1
        ):
            raise AuthorError(
                "`.score` would give the held-out labels to the student's code, and take its word for the "
                "result. Compare `.predict(...)` with the labels in this cell.",
                line,
            )
        if runs_code and arguments.intersection(key.students) and not is_theirs:
            raise AuthorError(
                f"`{name}` would run a student's text as code, outside the sandbox. Ask for a function, "
                f"use `ast.literal_eval`, {AS_BEFORE}.",
                line,
            )
    _require_own_process_unused(key, earlier, own, variables)
    has_code = any(not statement.is_code for statement in own)
    if key.points and not (key.students or by_id):
        raise AuthorError(
            f"It uses no name that an answer cell sets, so every student would pass. Use one, {AS_BEFORE}."
            if has_code
            else "It is worth points, but checks nothing. Add a check."
        )


def _require_own_process_unused(
    key: CellKey, earlier: Sequence[flow.Statement], own: Sequence[flow.Statement], variables: Collection[str]
) -> None:
    """The solution would pass such a test, and so would everyone, since it looks at the judge's process."""
    # An earlier test's other statements have been refused in their own cell.
    earlier = [statement for statement in earlier if statement.is_definition]
    sequence = [*earlier, *own]
    # A cell may use one of IPython's names, such as `In`, for a variable of its own.
    ipythons = {name for name in flow.needed(key.statements()) if name not in variables}
    for position, statement in enumerate(sequence):
        for node in ast.walk(statement.node):
            name = flow.root_name(node.left if isinstance(node, ast.Compare) else node)
            is_variable = (name == "In" or name.startswith("_i")) and name not in ipythons
            if (use := _use_of_process(node)) and not is_variable:
                line = getattr(node, "lineno", 0) if position >= len(earlier) else 0
                raise AuthorError(f"The judge cannot {use}. Test a result, {AS_BEFORE}.", line)
    for name, line in patched(own):
        if name not in (*key.pushed, *key.students):
            raise AuthorError(
                f"Replacing `{name}` would not reach the student's code. To rule it out, write "
                f"`%%judge --forbid {name}`, {AS_BEFORE}.",
                line,
            )


def _use_of_process(node: ast.AST) -> str:
    if not isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Name | ast.Compare):
        return ""
    text = ast.unparse(node)
    uses = (use for pattern, use in _OF_THE_PROCESS.items() if re.match(rf"(.*\.)?(?:{pattern})", text))
    return next(uses, "")


def require_exportable(statement: flow.Statement) -> None:
    if statement.reads & TOOLS.keys():
        names = ", ".join(f"`{name}`" for name in sorted(statement.binds))
        raise AuthorError(
            f"An ordinary cell below uses {names}, but this statement can run only in the judge. "
            "Rename the variable, or put `%%judge` above that cell too.",
            statement.node.lineno,
        )


def cannot_replay(key: CellKey, earlier: flow.Statement, name: str) -> AuthorError:
    own = flow.statements(key.source)
    line = next((each.node.lineno for each in own if each.reads & earlier.writes), 0)
    code = shorten(earlier.source.strip().splitlines()[0], 60)
    return AuthorError(
        f"It builds on `{code}` in an earlier judged cell. The judge would run that again here, when "
        f"`{name}` may have changed. If the present `{name}` will do, repeat the statement in this cell, "
        f"{AS_BEFORE}.",
        line,
    )
