"""`%%judge` in the instructor's own notebook, where the answers are the solution and there is no judge."""

from __future__ import annotations

import linecache
import sys
import traceback
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from ...checks.answers import in_process
from ...checks.cells.attempt import LATEST_CELL, Attempt
from ...checks.cells.options import MAGIC, AuthorError, split_cell
from ...checks.cells.rewrite import FILE, HOOK, compile_for_author
from ...checks.cells.tools import judging, path_in
from ...checks.proxy import Student
from ...checks.running_shell import running_shell
from .record import RAISE, checked_options, frozen
from .refusals import python_of


def judge(line: str, cell: str) -> None:
    """Try this test on your own solution. `fairmark release` tries it as a student would meet it.

    %%judge [--points N] [--id NAME] [--forbid NAME,NAME...]

    The cell says what to try, with `same_as_solution(...)` or `assert`. The part outside
    `### BEGIN HIDDEN TESTS` and `### END HIDDEN TESTS` is the students' self-check.
    """
    from IPython.core.error import UsageError

    running = running_shell()
    names, trial = running.user_ns, _Trial(running.user_ns)
    try:
        source = python_of(split_cell(f"{MAGIC} {line}\n{cell}")[1], running.transform_cell)
        linecache.cache[FILE] = (len(source), None, source.splitlines(keepends=True), FILE)
        names[HOOK] = trial
        with judging(trial):
            exec(compile_for_author(source), names)
    except AuthorError as error:
        raise UsageError(f"Line {error.line or 1}: {error}") from None
    finally:
        names.pop(HOOK, None)
    compared = f" Students' answers will be compared with it {trial.count} times." if trial.count > 1 else ""
    print(f"The solution passes.{compared}")


class _Trial:
    ready = Attempt.ready

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self.count = 0

    @property
    def line(self) -> int:
        """That of the cell which is running now."""
        return next(
            (
                line
                for frame, line in traceback.walk_stack(sys._getframe())
                if frame.f_code.co_filename == FILE
            ),
            0,
        )

    @cached_property
    def _student(self) -> Student:
        return Student(in_process(self._names), at_home=True)

    def compare(self, site: str, evaluate: Callable[[], Any], **options: Any) -> None:
        checked_options(options, self.line)
        self.count += 1
        try:
            value = evaluate()
        except Exception as error:
            innermost = traceback.extract_tb(error.__traceback__)[-1]
            if RAISE.search(innermost.line or "") and "-packages" not in innermost.filename:
                return
            raise
        self._names[f"{HOOK}value"] = value
        try:
            frozen(self._student.as_data(self._student.get(f"{HOOK}value")), "", self.line)
        finally:
            del self._names[f"{HOOK}value"]

    def printed(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(self._student.cell_printed, target)
        return self._student.printed(target, *args, **kwargs)

    def plotted(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(self._student.cell_plotted, target)
        return self._student.plotted(target, *args, **kwargs)

    def _of_cell(self, read: Callable[[str], Any], name: str) -> Any:
        for candidate in (name, LATEST_CELL):
            try:
                return read(candidate)
            except LookupError:
                continue
        raise AuthorError(f"Run the answer cell `{name}` first.", self.line)

    def grader_file(self, name: str) -> Path:
        course = next(
            (folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / "graders").is_dir()), None
        )
        return path_in((course or Path.cwd()) / "graders", name)
