"""What it costs to find failing inputs and kinds of wrong: the synthetic class, graded with and without."""

from __future__ import annotations

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.measure import measure, prepare
from scripts.course_copy import copy_course
from scripts.synthetic_class import hand_in

# A module in graders/ is imported by whichever process judges, so it can switch the search off there.
SWITCH = "from fairmark.checks.attempts import Attempts\nAttempts.explain = {}\n"
SETTINGS = {"without": "lambda *_: None", "with": "Attempts.explain"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assignment", default="ps1")
    parser.add_argument("--copies", type=int, default=1, help="of the class of 12")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    prepare()
    seconds: dict[str, list[float]] = {name: [] for name in SETTINGS}
    with tempfile.TemporaryDirectory() as folder:
        copy_course(root := Path(folder))
        measure(root, "fairmark", "release", options.assignment, "--skip-audit")
        hand_in(root, options.assignment, options.copies)
        for _ in range(options.repeats):
            for name, setting in SETTINGS.items():
                (root / "graders" / "switch.py").write_text(SWITCH.format(setting))
                grade = ("fairmark", "grade", options.assignment, "--force", "--jobs", "1")
                seconds[name].append(measure(root, *grade).cpu)
    for name, each in seconds.items():
        print(f"{name}: {', '.join(f'{value:.2f}' for value in each)} s of CPU")
    without, with_them = map(statistics.median, seconds.values())
    print(f"Failing inputs add {with_them / without - 1:.1%}, by the medians.")


if __name__ == "__main__":
    main()
