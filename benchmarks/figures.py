"""The CPU time from a move of a knob to the new picture, for each live figure in the course.

python -m benchmarks.figures [--moves N]
"""

from __future__ import annotations

import argparse
import contextlib
import io
import random
import statistics
import time
from typing import Any
from unittest import mock

from threadpoolctl import threadpool_limits

from scripts.course_copy import ASSIGNMENTS
from scripts.course_figures import beside_the_notebook, code_cells, run


def time_moves(controls: list[Any], trouble: Any, moves: int) -> list[float]:
    """Milliseconds for each of some random moves, through the real widgets."""
    rng, times = random.Random(0), []
    for _ in range(moves):
        control = rng.choice(controls)
        index = rng.choice([index for index in range(len(control.options)) if index != control.index])
        start = time.process_time()
        control.index = index
        times.append(1000 * (time.process_time() - start))
        if trouble.value:
            raise SystemExit(trouble.value)
    return times


def main(moves: int) -> None:
    import ipywidgets

    print(f"{'figure':<28}{'median ms':>10}{'slowest ms':>12}")
    made: list[Any] = []
    ipywidgets.Widget.on_widget_constructed(made.append)
    for assignment in ASSIGNMENTS:
        names: dict[str, Any] = {}
        with beside_the_notebook(assignment) as live, mock.patch.object(live, "display"):
            for marking, source in code_cells(assignment):
                made.clear()
                with contextlib.redirect_stdout(io.StringIO()):
                    run(source, names)
                if controls := [widget for widget in made if hasattr(widget, "options")]:
                    trouble = next(widget for widget in made if isinstance(widget, ipywidgets.Label))
                    times = time_moves(controls, trouble, moves)
                    name = f"{assignment} {marking['grade_id']}"
                    print(f"{name:<28}{statistics.median(times):>10.0f}{max(times):>12.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=100, help="for each figure")
    import sklearn.linear_model  # noqa: F401  (so that the limit below reaches its libraries)

    with threadpool_limits(1):  # idle threads that spin would count as CPU time
        main(parser.parse_args().moves)
