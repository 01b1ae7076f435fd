"""Grading inside Gradescope's container. What this prints is shown to the staff alone."""

from __future__ import annotations

import json
import pickle
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files, remove_tree
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import QUIET, Course
from fairmark.course.submission import read_submission
from fairmark.gradebook.students import own_ids
from fairmark.grading.preprocessors import CoursePreprocessors
from fairmark.grading.public import PublicCheck
from fairmark.grading.submission import Graded, Grading, Work, grade_submission
from fairmark.pack.gradescope import contents as layout
from fairmark.pack.gradescope.contents import Contents
from fairmark.pack.gradescope.public import public_results
from fairmark.pack.gradescope.results import Json, no_score, results_json

_PUBLIC_CUT_SHORT = "Not all of the public checks could be run. That does not affect your mark."


class OutOfTime(BaseException):
    """run_autograder's time is up. It is no Exception, so that nothing on the way out catches it."""


class Autograder:
    """The unzipped bundle, with its course laid out in `folder`."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._source = root / "source"
        self.contents: Contents = pickle.loads((self._source / layout.CONTENTS_FILE).read_bytes())
        closed = [
            str(root / name) for name in ("source", "submission", "results", "submission_metadata.json")
        ]
        self.bundle = replace(
            self.contents.bundle,
            course_files=self.files(layout.COURSE),
            support=self.files(layout.SUPPORT),
            policy=replace(self.contents.bundle.policy, secret=closed),
        ).laid_out(folder)
        config = Config(self.contents.config)
        self._course = Course(config, CourseDirectory(config=config, root=str(folder), log=QUIET))
        sys.path.append(str(self._source / layout.PLUGINS))
        self.preprocess = CoursePreprocessors(self._course, self.bundle.assignment).around_the_run

    def files(self, name: str) -> Files:
        top = self._source / name
        return {path.relative_to(top).as_posix(): path for path in sorted(top.rglob("*")) if path.is_file()}

    def read(self, folder: Path) -> Work:
        found = read_submission(self._course, folder)
        return Work("student", dict(found.files), self.bundle.place, found.skipped, found.problem)

    def grade(self, work: Work) -> Graded:
        graded = grade_submission(self.bundle, work, preprocess=self.preprocess)
        print(*graded.faults, *graded.tracebacks, *graded.result.notes, sep="\n")
        return graded


@contextmanager
def _autograder(root: Path) -> Iterator[Autograder]:
    folder = Path(tempfile.mkdtemp(prefix="fairmark-")).resolve()
    try:
        folder.chmod(0o711)  # students' code may run as another user, who must reach the allowed data
        yield Autograder(root, folder)
    finally:
        remove_tree(folder)


def _own_ids(metadata: Path) -> list[str] | None:
    """Of those whom Gradescope says the work is by. An instructor's trial is by nobody."""
    users = json.loads(metadata.read_bytes()).get("users") if metadata.is_file() else None
    if not users:
        return None
    ids = []
    for user in users:
        number = str(user.get("sid") or "")
        ids += own_ids({number: {"email": user.get("email") or ""}}, [number])
    return ids


def _reports(autograder: Autograder, folder: Path) -> Iterator[Json]:
    """Ever fuller results, so that the marks are safe before the public checks begin."""
    work = replace(autograder.read(folder), own_ids=_own_ids(folder.with_name("submission_metadata.json")))
    graded = autograder.grade(work)
    if graded.retry:
        yield no_score("The autograder failed on this submission.")
        return
    restoring = Grading(autograder.bundle, work, autograder.preprocess)
    restoring.restore()
    repairs = restoring.finish().result.notes
    public: list[PublicCheck] = []
    yield results_json(autograder.contents, graded.result, [*repairs, _PUBLIC_CUT_SHORT], public)
    selfcheck = autograder.files(layout.SELFCHECK)
    for result in public_results(autograder.bundle, selfcheck, work, autograder.preprocess):
        public.append(result)
        yield results_json(autograder.contents, graded.result, [*repairs, _PUBLIC_CUT_SHORT], public)
    yield results_json(autograder.contents, graded.result, repairs, public)


def run(root: Path) -> int:
    """Grade ROOT/submission into ROOT/results. Returns 0 if it has a score."""
    began, written = time.monotonic(), {}

    def write(results: Json) -> Json:
        with replacing_file(root / "results" / "results.json") as file:
            file.write(json.dumps(results | {"execution_time": round(time.monotonic() - began)}).encode())
        return results

    def time_is_up(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGTERM, time_is_up)
    try:
        if not (root / "submission").is_dir():
            raise FairmarkError(f"There is no folder {root / 'submission'}.")
        with _autograder(root) as autograder:
            for results in _reports(autograder, root / "submission"):
                written = write(results)
    except OutOfTime:
        print("Gradescope's time was nearly up. Allow more there, and pack again with --minutes.")
        written = written or write(no_score("Grading ran out of time. Look for code that never ends."))
    except Exception:
        traceback.print_exc()
        written = written or write(no_score("The autograder failed, through no fault of your notebook."))
    return 0 if "score" in written else 1


def check_solution(root: Path) -> None:
    """Exits unless the solution gets full marks here."""
    with _autograder(root) as autograder:
        result = autograder.grade(autograder.read(root / "source" / layout.SOLUTION)).result
    points = autograder.contents.points(automatic=True)
    for notebook, name in points:
        cell = result.notebooks.get(notebook, {}).get(name)
        if cell is None or cell.score != cell.max_score:
            raise SystemExit(
                f"The solution fails {name} here. {cell.message if cell else ''}\nIf a package is missing, "
                "name it in the course's requirements.txt. If memory is short, see --memory. Then pack again."
            )
    print(f"The solution gets all {sum(points.values()):g} automatic points here.")
