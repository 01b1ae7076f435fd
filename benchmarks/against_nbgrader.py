"""Stock `nbgrader autograde` and `fairmark grade` on the same submissions, then our own assignments."""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.courses import TASKS, make_class, scores, typical
from benchmarks.measure import measure, prepare
from scripts.course_copy import ASSIGNMENTS, copy_course
from scripts.synthetic_class import CLASS, hand_in

WALL_TARGET, CPU_TARGET = 15, 10


def compare(folder: Path, size: int) -> None:
    stock, ours = folder / "stock", folder / "ours"
    make_class(stock, typical(), TASKS, size)
    shutil.copytree(stock, ours)
    mine = measure(ours, "fairmark", "grade", "hw")
    theirs = measure(stock, "nbgrader", "autograde", "hw")
    marks = scores(ours)
    differing = sum(marks.get(cell) != score for cell, score in scores(stock).items())
    print(f"{size} submissions; {differing} of {len(marks)} scores differ; {sum(marks.values()):g} points")
    for name, cost in (("nbgrader autograde", theirs), ("fairmark grade", mine)):
        print(f"{name:20} {cost.wall:7.1f} s wall {cost.cpu:7.1f} s CPU")
    wall, cpu = theirs.wall / mine.wall, theirs.cpu / mine.cpu
    print(f"Wall time: {wall:.1f} times less (target {WALL_TARGET})")
    print(f"CPU: {cpu:.1f} times less (target {CPU_TARGET})")


def own_course(root: Path, copies: int) -> None:
    copy_course(root)
    size = copies * len(CLASS)
    for assignment in ASSIGNMENTS:
        measure(root, "fairmark", "release", assignment)
        hand_in(root, assignment, copies)
        cost, pages = (measure(root, "fairmark", command, assignment) for command in ("grade", "feedback"))
        print(
            f"{assignment}, {size} submissions: grade {cost.wall:.1f} s wall, {cost.cpu:.1f} s CPU; "
            f"feedback {1000 * pages.wall / size:.0f} ms a page"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100)
    size = parser.parse_args().size
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), size)
        own_course(Path(folder, "own"), max(1, size // len(CLASS)))
