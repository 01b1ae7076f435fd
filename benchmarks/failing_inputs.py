"""What it costs to find failing inputs and kinds of wrong: the synthetic class, graded with and without.

The two run side by side, so that a change in the machine's speed touches both alike.
"""

from __future__ import annotations

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.courses import graded_cells
from benchmarks.measure import measure, measure_together, prepare
from scripts.course_copy import copy_course
from scripts.synthetic_class import hand_in

# A module in graders/ is imported by whichever process judges, so it can switch the search off there.
SWITCH = "from fairmark.checks.exercises.marker import ExerciseMarker\nExerciseMarker.explain = {}\n"
TARGET = 0.05
SETTINGS = {"without": "lambda *_: None", "with": "ExerciseMarker.explain"}


def examples(root: Path) -> int:
    return sum(bool(cell.get("example")) for cell in graded_cells(root))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assignment", default="ps1")
    parser.add_argument("--copies", type=int, default=1, help="of the class of 12")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        copy_course(course := Path(folder, "course"))
        measure(course, "fairmark", "release", options.assignment, "--skip-audit")
        hand_in(course, options.assignment, options.copies)
        roots = [shutil.copytree(course, Path(folder, name)) for name in SETTINGS]
        for root, setting in zip(roots, SETTINGS.values(), strict=True):
            (root / "graders" / "switch.py").write_text(SWITCH.format(setting))
        added = []
        for _ in range(options.repeats):
            grade = ("fairmark", "grade", options.assignment, "--force", "--jobs", "1")
            without, with_them = (cost.cpu for cost in measure_together(roots, *grade))
            print(f"{without:.2f} s of CPU without, {with_them:.2f} s with")
            added.append(with_them / without - 1)
        shown = [examples(root) for root in roots]
    print(f"{shown[0]} failing inputs were shown without, and {shown[1]} with.")
    print(f"Failing inputs add {statistics.median(added):.1%} at the median (target {TARGET:.0%}).")


if __name__ == "__main__":
    main()
