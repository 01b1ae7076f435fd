"""A copy of this repository's course, to grade synthetic work in."""

from __future__ import annotations

import shutil
import subprocess
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
ASSIGNMENTS = ("ps1", "ps2")
FAIRMARK = str(Path(sysconfig.get_path("scripts"), "fairmark"))


def copy_course(root: Path) -> None:
    for name in ("source", "graders", "reference"):
        shutil.copytree(REPOSITORY / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY / "nbgrader_config.py", root)
    # Whatever the real course sets, the copy keeps to its own folder and its own gradebook.
    steps = ("source", "release", "submitted", "autograded", "feedback")
    lines = [f"c.CourseDirectory.{step}_directory = {step!r}" for step in steps]
    lines += [
        'c.CourseDirectory.root = __file__.rpartition("/")[0]',
        'c.CourseDirectory.db_url = "sqlite:///gradebook.db"',
    ]
    with (root / "nbgrader_config.py").open("a") as config:
        config.writelines(f"{line}\n" for line in lines)


def fairmark(root: Path, *arguments: str) -> None:
    print(f"\n$ fairmark {' '.join(arguments)}", flush=True)
    if code := subprocess.call([FAIRMARK, *arguments], cwd=root):
        raise SystemExit(code)
