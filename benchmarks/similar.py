"""`fairmark similar`: does it find planted copies, and how does its cost grow?

    python -m benchmarks.similar [--programs FOLDER]

Without --programs the classes are synthetic. FOLDER is as for benchmarks/explain.py, which credits the data.
Each student then has one real program for each question in it, and a copy is both programs in disguise.
"""

from __future__ import annotations

import argparse
import csv
import tempfile
from pathlib import Path

from benchmarks import real_writers, synthetic_writers
from benchmarks.measure import measure, prepare


def trial(students: int, copies: int, seed: int, programs: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        if programs:
            planted = real_writers.write_course(root, programs, students, copies, seed)
        else:
            synthetic_writers.write_source(root)
            measure(root, "fairmark", "release", "hw", "--skip-audit")
            planted = synthetic_writers.write_class(root, students, copies, seed)
        cost = measure(root, "fairmark", "similar", "hw", "--to", "pairs.csv")
        rows = list(csv.DictReader((root / "pairs.csv").read_text(encoding="utf-8-sig").splitlines()))
    found = [frozenset((row["student"], row["other"])) in planted for row in rows]
    others = sum(
        not (hit or row["evidence"].startswith("Weaker")) for hit, row in zip(found, rows, strict=True)
    )
    print(
        f"{students:>6} students, seed {seed}: {sum(found[:10])} of {copies} planted copies in the "
        f"top ten, {others} other pairs stand out; {cost.wall:.1f} s, {cost.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10000])
    parser.add_argument("--programs", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    prepare()
    for copies in (10,) if options.programs else (10, 0):
        for seed in range(options.seeds):
            trial(300, copies, seed, options.programs)
    for size in [] if options.programs else options.sizes:
        trial(size, 10, 0)
