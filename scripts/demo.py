"""Releases both assignments and grades a synthetic class, in a folder of its own."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from fairmark.nbcompat.quick_import import import_nbgrader
from scripts.course_copy import ASSIGNMENTS, FAIRMARK, copy_course, fairmark

MARKER = ".made-by-the-demo"


def main(root: Path) -> None:
    import_nbgrader()
    from scripts.synthetic_class import hand_in

    if root.exists():
        if not (root / MARKER).exists():
            raise SystemExit(f"{root} was not made by the demo, so it is left alone. Move it and run again.")
        shutil.rmtree(root)
    root.mkdir()
    (root / MARKER).touch()
    copy_course(root)
    for assignment in ASSIGNMENTS:
        fairmark(root, "release", assignment)
        hand_in(root, assignment)
        fairmark(root, "grade", assignment, "--explain")
        for command in ("feedback", "report", "publish"):
            fairmark(root, command, assignment)
    fairmark(root, "publish", "ps1", "--marks")
    fairmark(root, "links", "--to", "links.csv")
    print(f"\nEach synthetic student's feedback is in {root}/feedback/.")
    print("Open the class reports:", *(f"{root}/reports/{name}.html" for name in ASSIGNMENTS))
    print(f"To mark the written answers: {FAIRMARK} mark ps1 --course {root}")
    print(f"To be a student, run `make serve`, and open any link of {root}/links.csv.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
