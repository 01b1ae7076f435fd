"""`%%judge` in the instructor's own notebook, where the answers are the solution and there is no judge."""

from __future__ import annotations

import linecache
from contextlib import closing
from pathlib import Path

from fairmark.checks.cells.bench import Bench
from fairmark.checks.cells.key import CellKey
from fairmark.checks.cells.options import MAGIC, AuthorError, Options, is_judged, split_cell
from fairmark.checks.cells.part import Part
from fairmark.checks.observe import chance
from fairmark.checks.observe.running_shell import running_shell
from fairmark.checks.observe.where import TEST_FILE
from fairmark.checks.replay.history import RanCell
from fairmark.checks.selfcheck.judged_cells import id_typed_in
from fairmark.checks.selfcheck.live_notebook import cells_completed
from fairmark.judge.solution.cell_text import CellText, python_of
from fairmark.judge.solution.learn import SolutionFails, learn
from fairmark.judge.solution.reruns import plan_reruns
from fairmark.judge.solution.solution_cell import SolutionCell


def judge(line: str, cell: str) -> None:
    """Try this test on your own solution. `fairmark release` tries it as a student would meet it.

    %%judge [--points N] [--id NAME] [--forbid NAME,NAME...]

    The cell says what to try, with `same_as_solution(...)` or `assert`. The part outside
    `### BEGIN HIDDEN TESTS` and `### END HIDDEN TESTS` is the students' self-check.
    """
    from IPython.core.error import UsageError

    error = None
    try:
        source = python_of(split_cell(f"{MAGIC} {line}\n{cell}")[1])
        part = Part(MAGIC, source, puts_back=False, is_learning=True, chance=chance.starting_points())
        above = _cells_run()
        part.rerun = plan_reruns(
            CellText(Options(), source, "", 0), [_as_written(each) for each in above], ()
        )
        with closing(Bench(running_shell().user_ns, is_live=True)) as bench, bench.running(part) as run:
            run.graders, run.cells = _graders(), above
            run.execute()
        print(run.output, end="")
        key = CellKey(MAGIC, 0, source, [])
        if source.strip():
            learn(key, run.report, hidden=False)
    except SolutionFails:
        error = run.last_error
    except AuthorError as slip:
        raise UsageError(f"Line {slip.line or 1}: {slip}") from None
    if error:
        linecache.cache[TEST_FILE] = (len(source), None, source.splitlines(keepends=True), TEST_FILE)
        raise error
    count = len(key.comparisons)
    if count > 1:
        print(f"The solution passes. Students' answers will be compared with it {count} times.")
    else:
        print("The solution passes.")


def _cells_run() -> list[RanCell]:
    """Each once, where it last ran. One that failed is left out."""
    cells = [RanCell(source, id_typed_in(source)) for source in cells_completed()]
    return list({cell.source: cell for cell in reversed(cells) if not is_judged(cell.source)}.values())[::-1]


def _as_written(cell: RanCell) -> SolutionCell:
    return SolutionCell("given", "", cell.source, cell.source)  # its markers say what is not given


def _graders() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "graders").is_dir():
            return folder / "graders"
    return Path("graders")
