"""Rebuilds the committed release/ from the source."""

import shutil
import tempfile
from pathlib import Path

from scripts.course_copy import ASSIGNMENTS, REPOSITORY, copy_course, fairmark

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        copy_course(Path(folder))
        for assignment in ASSIGNMENTS:
            fairmark(Path(folder), "release", assignment)
            shutil.rmtree(REPOSITORY / "release" / assignment, ignore_errors=True)
            shutil.copytree(Path(folder, "release", assignment), REPOSITORY / "release" / assignment)
