"""Run as a script: whether each answer passes its test in one plain Python process, with no grader.

Each try has a fork and a folder of its own, a second of time and a limit of memory. The values that a test
gives to `same_as_solution` must be those that it gave for the first answer, which is the solution.
"""

import ast
import asyncio
import contextlib
import inspect
import io
import json
import linecache
import os
import pickle
import re
import resource
import signal
import sys
import tempfile
import types
from collections.abc import KeysView, ValuesView

from fairmark.checks.observe.figures import start_drawing
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.checks.values.handlers.printed import Printed
from fairmark.checks.values.tolerance import Tolerance

SAID = io.StringIO()


class Deferred(ast.NodeTransformer):
    """So that `same_as_solution` sees what its argument prints or raises."""

    def visit_Call(self, node):
        if getattr(node.func, "id", "") == "same_as_solution":
            node.args[0] = ast.Lambda(ast.arguments([], [], None, [], [], None, []), node.args[0])
        return node


def run(source, names):
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    tree = ast.fix_missing_locations(Deferred().visit(ast.parse(source)))
    result = eval(compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        asyncio.run(result)


def printed(function, *args):
    with contextlib.redirect_stdout(io.StringIO()) as said:
        function(*args)
    return Printed(said.getvalue())


def plotted(function, *args):
    drawing = start_drawing()
    function(*args)
    return drawing.finish(close=True)


def plain(value):
    if isinstance(value, list | KeysView | ValuesView):
        return [plain(item) for item in value]
    return vars(value) if type(value).__module__ == "__main__" else value


def values_of(exercise, answer, names):
    """What the test compared, or None if it raised."""
    seen = []

    def same_as_solution(evaluate, title="", **options):
        before = len(SAID.getvalue())
        try:
            value = plain(evaluate())
        except Exception as error:
            value = f"raised {type(error).__name__}"
        seen.append((wire.encode(value, lambda _: 0, convert=True), SAID.getvalue()[before:], options))

    names.update(same_as_solution=same_as_solution, printed=printed, plotted=plotted)
    for cell in (exercise["given"], answer, exercise["given_below"]):
        with contextlib.suppress(Exception):
            run(cell, names)
    try:
        run(exercise["test"], names)
    except BaseException:
        return None
    return seen


def in_a_fork(*arguments):
    """As `values_of`, but "unfinished" if it ran out of time or memory."""
    read, write = os.pipe()
    if not (pid := os.fork()):
        try:
            signal.setitimer(signal.ITIMER_PROF, 1)
            signal.alarm(20)
            resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**30, 2**30))
            os.chdir(tempfile.mkdtemp(dir="."))
            with os.fdopen(write, "wb") as pipe:
                pickle.dump(values_of(*arguments), pipe)
        finally:
            os._exit(0)
    os.close(write)
    with os.fdopen(read, "rb") as pipe:
        data = pipe.read()
    os.waitpid(pid, 0)
    return pickle.loads(data) if data else "unfinished"


def agrees(got, expected):
    if got is None or len(got) != len(expected):
        return False
    is_printing = any(said for _, said, _ in expected)
    for (tree, said, options), (right_tree, right_said, _) in zip(got, expected, strict=True):
        value, right = wire.decode(tree, str), wire.decode(right_tree)
        if is_printing and re.fullmatch(r"None|\[(None,? ?)+\]", repr(right)):
            value, right = Printed(said), Printed(right_said)
        if difference(value, right, Tolerance(**options)):
            return False
    return True


if __name__ == "__main__":
    told, verdicts = json.load(sys.stdin), {}
    script = sys.modules["__main__"]  # kept, since its functions are still in use
    notebook = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.stdout = SAID
    run(told["given"], vars(notebook))
    for name, exercise in told["exercises"].items():
        right, *others = (in_a_fork(exercise, answer, vars(notebook)) for answer in exercise["answers"])
        assert isinstance(right, list), f"the solution of {name} fails"
        verdicts[name] = [None if got == "unfinished" else agrees(got, right) for got in others]
    print(json.dumps(verdicts), file=sys.__stdout__)
