"""Stock `nbgrader autograde` and `fairmark grade` on the same submissions, and our own assignments.

The full comparison, which takes about 40 minutes, is `--size 100 --stock 100 --notebooks all`.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import courses, floor
from benchmarks.measure import Cost, at_once, measure, peak_memory_mb, prepare
from scripts.course_copy import ASSIGNMENTS, copy_course
from scripts.synthetic_class import CLASS, hand_in

# Each one's cells, its tasks, and how many times less CPU than nbgrader we aim for.
NOTEBOOKS = {
    "typical": (courses.typical, courses.TASKS, 18),
    "slow": (courses.slow_setup, courses.SALES_TASKS, 15),
    "large": (courses.large_setup, courses.SALES_TASKS, 15),
    "light": (courses.light, courses.LIGHT, None),
}
FLOOR_TARGET_MS, MEMORY_TARGET_MB, MEMORY_JOBS = 10, 1500, 8


def compare(folder: Path, name: str, size: int, stock_size: int) -> None:
    cells, tasks, target = NOTEBOOKS[name]
    fresh = folder / "fresh"
    courses.make_class(fresh, cells(), tasks, size)
    print(f"\n{name}: {size} submissions")
    mine = measure(ours := part_of(fresh, "ours", size), "fairmark", "grade", "hw")
    show("fairmark grade", mine)
    if stock_size:
        theirs = measure(stock := part_of(fresh, "stock", stock_size), "nbgrader", "autograde", "hw")
        if stock_size < size:
            theirs = scaled(theirs, measure(stock, "nbgrader", "--version"), size / stock_size)
        show("nbgrader autograde", theirs, f" (estimated from {stock_size})" if stock_size < size else "")
        marks, expected = courses.scores(ours), courses.scores(stock)
        differing = sum(marks.get(cell) != score for cell, score in expected.items())
        print(f"  {differing} of {len(expected)} scores differ; {sum(expected.values()):g} points")
        aim = f" (target {target})" if target else ""
        wall, cpu = theirs.wall / mine.wall, theirs.cpu / mine.cpu
        print(f"  Times less: {wall:.1f} in wall time, {cpu:.1f} in CPU{aim}")

    beside_floor(fresh, size)
    if name == "large":
        crowd = part_of(fresh, "memory", min(size, 4 * MEMORY_JOBS))
        peak = peak_memory_mb(crowd, "fairmark", "grade", "hw", "--jobs", str(MEMORY_JOBS))
        print(f"  Memory of {MEMORY_JOBS} jobs in all, by PSS: {peak:.0f} MB (target {MEMORY_TARGET_MB})")


def beside_floor(fresh: Path, size: int) -> None:
    """All at once, as the machine's speed can change by more than the distance that this measures."""
    whole, first, printed = at_once(
        partial(measure, part_of(fresh, "whole", size), "fairmark", "grade", "hw"),
        partial(measure, part_of(fresh, "one", 1), "fairmark", "grade", "hw"),
        partial(subprocess.check_output, [sys.executable, floor.__file__, fresh]),
    )
    each, least = 1000 * (whole.cpu - first.cpu) / (size - 1), 1000 * float(printed) / size
    print(
        f"  CPU: {first.cpu:.1f} s for the first submission, {each:.1f} ms for each further one; "
        f"the floor is {least:.1f} ms (target: within {FLOOR_TARGET_MS})"
    )


def part_of(course: Path, name: str, size: int) -> Path:
    """A copy of the course with its first so many submissions."""
    copy = shutil.copytree(course, course.with_name(name))
    for student in sorted((copy / "submitted").iterdir())[size:]:
        shutil.rmtree(student)
    return copy


def scaled(cost: Cost, start_up: Cost, factor: float) -> Cost:
    wall = start_up.wall + factor * (cost.wall - start_up.wall)
    return Cost(wall, start_up.cpu + factor * (cost.cpu - start_up.cpu), cost.peak_mb)


def show(name: str, cost: Cost, remark: str = "") -> None:
    print(f"  {name:20} {cost.wall:7.1f} s wall {cost.cpu:7.1f} s CPU{remark}", flush=True)


def own_assignment(root: Path, assignment: str, copies: int) -> None:
    copy_course(root)
    size = copies * len(CLASS)
    measure(root, "fairmark", "release", assignment)
    hand_in(root, assignment, copies)
    cost, pages = (measure(root, "fairmark", command, assignment) for command in ("grade", "feedback"))
    print(
        f"\n{assignment}, {size} submissions: grade {cost.wall:.1f} s wall, {cost.cpu:.1f} s CPU; "
        f"feedback {1000 * pages.wall / size:.0f} ms a page"
    )


if __name__ == "__main__":
    everything = [*NOTEBOOKS, *ASSIGNMENTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=30, help="submissions to each notebook; at least 2")
    parser.add_argument("--stock", type=int, default=2, help="how many of them nbgrader grades too")
    parser.add_argument("--notebooks", nargs="+", choices=[*everything, "all"], default=["typical", "slow"])
    options = parser.parse_args()
    if options.size < 2:
        parser.error("--size must be at least 2")
    prepare()
    for chosen in everything if "all" in options.notebooks else options.notebooks:
        with tempfile.TemporaryDirectory() as folder:
            if chosen in NOTEBOOKS:
                compare(Path(folder), chosen, options.size, min(options.stock, options.size))
            else:
                own_assignment(Path(folder, "own"), chosen, max(1, options.size // len(CLASS)))
