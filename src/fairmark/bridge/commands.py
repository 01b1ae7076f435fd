"""Lets `nbgrader generate_assignment` and `nbgrader autograde` do what our own commands do.

nbgrader offers no setting for its loop over notebooks, but it builds the configured exporter just before
entering it. These exporters put our loop in its place. So both commands, and the formgrader's buttons,
share one path with ours and cannot disagree with it.
"""

from __future__ import annotations

from fnmatch import fnmatch
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException
from nbgrader.plugins import CsvExportPlugin

from fairmark.basics.errors import FairmarkError
from fairmark.batch.grade import Options, grade
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.gradebook.late import settle_penalties
from fairmark.gradebook.tables import Gradebook
from fairmark.release.release import NeedsForce, release


class _Takeover(NotebookExporter):
    def __init__(self, parent: Any, **kwargs: Any) -> None:
        super().__init__(parent=parent, **kwargs)
        self._converter = parent
        if self._applies():
            parent.convert_notebooks = self._convert

    def _applies(self) -> bool:
        return True

    def _convert(self) -> None:
        directory = self._converter.coursedir
        try:
            course = Course(self._converter.config, directory)
            known = course.assignments()
            wanted = directory.assignment_id
            for assignment in (
                [wanted] if wanted in known else [a for a in known if fnmatch(a, wanted)] or [wanted]
            ):
                self._do(course, assignment)
        except (FairmarkError, OSError) as error:
            self._converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def _do(self, course: Course, assignment: str) -> None:
        raise NotImplementedError

    def _say(self, text: str) -> None:
        self._converter.log.info("%s", text)


class Release(_Takeover):
    def _do(self, course: Course, assignment: str) -> None:
        try:
            release(course, assignment, force=self._converter.force, audit=True, say=self._say)
            self._say(f"Released {assignment} to {course.release(assignment)}")
        except NeedsForce as skipped:  # to nbgrader, that is no error
            self._converter.log.warning("%s", skipped)


class Grade(_Takeover):
    def _applies(self) -> bool:
        # `nbgrader autograde --no-execute` scores the outputs as they were handed in.
        return self.config.Execute.get("enabled", True)

    def _do(self, course: Course, assignment: str) -> None:
        wanted = course.directory.student_id
        folders = course.submitters(assignment)
        chosen = [wanted] if wanted in folders else [name for name in folders if fnmatch(name, wanted)]
        for student in [None] if chosen == folders else chosen:
            tally = grade(course, assignment, Options(student, force=self._converter.force, say=self._say))
            self._say(f"Graded {len(tally.graded)} for {assignment}; {len(tally.unchanged)} unchanged.")
            for id in tally.graded:
                if result := read_result(course.autograded(id, assignment)):
                    for note in result.notes:
                        self._converter.log.warning("%s (%s): %s", id, result.status, note)


class CsvExport(CsvExportPlugin):
    """nbgrader's CSV, with late penalties that take in any marking since the last batch."""

    def export(self, gradebook: Any) -> None:
        try:
            course = Course(self.config, self.parent.coursedir)
            with Gradebook(course) as ours:
                for assignment in course.assignments():
                    settle_penalties(course, ours, assignment, reset=False)
        except FairmarkError as error:
            self.parent.fail("%s", error)
        super().export(gradebook)
