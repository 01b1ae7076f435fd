"""The functions that an instructor calls in a `%%judge` cell."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..observe.figures import Drawing
from ..observe.recording import Capture, recorded
from ..observe.unattended import captured
from ..values.handlers.printed import Printed
from .rewrite import HOOK


class NoGraderFile(FileNotFoundError):
    pass


def _running() -> Any:
    """The `Run` of the judged cell that is running, if one is."""
    run = getattr(builtins, HOOK, None)
    return run if run and run.is_running else None


def _run(tool: str) -> Any:
    if run := _running():
        return run
    raise RuntimeError(f"`{tool}` works only in a cell that begins with %%judge")


def same_as_solution(
    value: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    order: bool | None = None,
    exact_type: bool = False,
    options: Sequence[Any] | None = None,
    points: float | None = None,
    title: str = "",
) -> None:
    """Require `value` to be what this same line gives for the notebook's solution.

    Parameters
    ----------
    value
        Any data: numbers, text, containers, arrays, tables, or what `printed` or `plotted` gave. If the
        solution prints and returns nothing, the printed text is compared. If it reaches a `raise` statement,
        the student's code must raise the same kind of exception.
    rtol, atol
        How far a number may be from the solution's. By default, that follows the solution's value.
    order
        False if items or rows may come in any order. True to refuse rows in another order, which otherwise
        wait for a person.
    exact_type
        True to refuse a tuple for a list, a float for an int, and any other form, such as a spare column.
    options
        Those of a multiple choice, as a list or a string of letters. The value names one or several.
    points
        This comparison's share of the cell's points. Without any, the cell is all or nothing.
    title
        What students are told that it checks.

    Examples
    --------
    >>> same_as_solution(top_k([3, 1, 2], 2))
    >>> same_as_solution(top_k([], 2), points=1, title="An empty list")
    """
    caller = sys._getframe(1)
    site = f"{caller.f_code.co_name}+{caller.f_lineno - caller.f_code.co_firstlineno}"
    stated = {"rtol": rtol, "atol": atol, "order": order, "exact_type": exact_type, "options": options}
    _run("same_as_solution").compare(site, lambda: value, False, points=points, title=title, **stated)


def printed(target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What a call printed, or what an answer cell printed when it ran.

    Parameters
    ----------
    target
        A function, or an answer cell's grade id.
    *args, **kwargs
        The function's arguments.

    Returns
    -------
    Text, which ignores space at the ends of lines when it is compared. What `display` shows is part of it.

    Examples
    --------
    >>> same_as_solution(printed(report, sales))
    >>> assert "Total" in printed("summary")
    """
    if _running():
        return _run("printed").printed(target, *args, **kwargs)
    if isinstance(target, str):
        return recorded(target, "printed")
    capture = Capture()
    with captured(capture, sys.stdout, shows_pictures=True):
        target(*args, **kwargs)
    return Printed(capture.take())


def plotted(target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What a call drew with Matplotlib, or what an answer cell drew when it ran.

    Parameters
    ----------
    target
        A function, or an answer cell's grade id.
    *args, **kwargs
        The function's arguments.

    Returns
    -------
    The plot as data: the lines, points, bars, images, scales and labels of each axes, without their style.

    Examples
    --------
    >>> same_as_solution(plotted(draw_sales, sales))
    >>> same_as_solution(plotted("histogram"))
    """
    if _running():
        return _run("plotted").plotted(target, *args, **kwargs)
    if isinstance(target, str):
        return recorded(target, "plotted")
    drawing = Drawing()
    try:
        target(*args, **kwargs)
    finally:
        plot = drawing.finish()
    return plot


def grader_file(name: str) -> Path:
    """The path of a file in the course's graders/ folder, which students never get.

    Parameters
    ----------
    name
        The file's path inside graders/. Use it only between the hidden-test markers.

    Examples
    --------
    >>> held_out = pd.read_csv(grader_file("held_out.csv"))
    """
    return _run("grader_file").grader_file(name)


def rerun(**values: Any) -> None:
    """Run the cells that lead to the answer again, with other values for some given names.

    The rest of the test then sees the new results. Each call starts afresh from the notebook as it was.

    Parameters
    ----------
    **values
        For each given name, the value to put in its place. In these, a given name has the value that
        students were given, whatever an answer has done to it. Use it only between the hidden-test markers.

    Examples
    --------
    >>> rerun(raw=raw.sample(frac=0.5, random_state=1))
    >>> same_as_solution(busiest)
    """
    _run("rerun").rerun(values)


TOOLS = {tool.__name__: tool for tool in (same_as_solution, printed, plotted, grader_file, rerun)}


def path_in(graders: Path | None, name: str) -> Path:
    if graders is None:
        raise NoGraderFile("`grader_file` reads hidden data, so it must be between the hidden-test markers")
    path = graders / name
    if ".." in Path(name).parts or not path.is_relative_to(graders) or not path.exists():
        raise NoGraderFile(f"there is no `{name}` in the course's graders/ folder. Put it there")
    return path
