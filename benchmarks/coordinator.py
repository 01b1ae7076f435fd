"""The processor time that `grade` spends in its own process, which no number of workers can share.

Start-up is included.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.courses import LIGHT, light, make_class
from benchmarks.measure import measure, prepare

# `process_time` counts every thread of this process, and none of its children.
_TIMED = """
import pathlib, sys, time
from fairmark.cli.main import main
main(sys.argv[1:], standalone_mode=False)
pathlib.Path("seconds.txt").write_text(str(time.process_time()))
"""


def own_seconds(root: Path, *arguments: str) -> float:
    measure(root, sys.executable, "-c", _TIMED, *arguments)
    return float((root / "seconds.txt").read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="how many light submissions")
    size = parser.parse_args().size
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        make_class(Path(folder), light(), LIGHT, size)
        for name in ("first run", "unchanged"):
            seconds = own_seconds(Path(folder), "grade", "hw")
            print(f"{size} submissions, {name}: {seconds:.1f} s, {1000 * seconds / size:.2f} ms each")
