"""`fairmark similar` on synthetic classes: does it find planted copies, and how does its cost grow?"""

from __future__ import annotations

import argparse
import csv
import tempfile
from pathlib import Path

from benchmarks.measure import measure, prepare
from benchmarks.synthetic_writers import write_class, write_source


def trial(students: int, copies: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_source(root := Path(folder))
        measure(root, "fairmark", "release", "hw", "--skip-audit")
        planted = write_class(root, students, copies, seed)
        cost = measure(root, "fairmark", "similar", "hw", "--to", "pairs.csv")
        rows = csv.DictReader((root / "pairs.csv").read_text(encoding="utf-8-sig").splitlines())
        found = [frozenset((row["student"], row["other"])) in planted for row in rows]
    print(
        f"{students:>6} synthetic students, seed {seed}: {sum(found[:10])} of {copies} planted copies in the "
        f"top ten, {found.count(False)} other pairs listed; {cost.wall:.1f} s, {cost.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10000])
    options = parser.parse_args()
    prepare()
    for copies in (10, 0):
        for seed in range(options.seeds):
            trial(300, copies, seed)
    for size in options.sizes:
        trial(size, 10, 0)
