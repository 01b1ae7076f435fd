"""Lets nbgrader's `generate_assignment`, `autograde` and `generate_feedback` do what our own commands do.

They, and the formgrader's buttons, then share one path with ours and cannot disagree with it.
"""

from __future__ import annotations

from fnmatch import fnmatch

from nbgrader.converters.base import NbGraderException

from fairmark.basics.errors import FairmarkError
from fairmark.batch.grade import Options, grade
from fairmark.batch.summary import changed_marks
from fairmark.bridge.csv_export import CsvExport
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.feedback.feedback import gets_a_page, remarks, write_current_pages
from fairmark.gradebook.marks import ClassMarks, load_marks
from fairmark.grading.preprocessors import call_hook
from fairmark.nbcompat.takeover import Takeover
from fairmark.release.release import NeedsForce, release

__all__ = ["CsvExport", "Feedback", "Grade", "Release"]


class _EachAssignment(Takeover):
    def run(self) -> None:
        directory = self.converter.coursedir
        try:
            course = Course(self.converter.config, directory)
            for assignment in _matching(course.assignments(), directory.assignment_id) or [
                directory.assignment_id
            ]:
                self._do(course, assignment)
        except (FairmarkError, OSError) as error:
            self.converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def _do(self, course: Course, assignment: str) -> None:
        raise NotImplementedError

    def _say(self, text: str) -> None:
        if text.strip():
            self.converter.log.info("%s", text.strip("\n"))


class Release(_EachAssignment):
    def _do(self, course: Course, assignment: str) -> None:
        try:
            release(course, assignment, force=self.converter.force, audit=True, say=self._say)
            self._say(f"Released {assignment} to {course.release(assignment)}")
        except NeedsForce as skipped:  # to nbgrader, that is no error
            self.converter.log.warning("%s", skipped)


class Grade(_EachAssignment):
    def applies(self) -> bool:
        # `nbgrader autograde --no-execute` runs nothing: it scores the outputs as they were handed in.
        return self.config.Execute.get("enabled", True)

    def _do(self, course: Course, assignment: str) -> None:
        folders = course.submitters(assignment)
        chosen = _matching(folders, course.directory.student_id)
        for student in [None] if chosen == folders else chosen:
            tally = grade(course, assignment, Options(student, force=self.converter.force, say=self._say))
            self._say(f"Graded {len(tally.graded)} for {assignment}; {len(tally.unchanged)} unchanged.")
            for line in changed_marks(tally, dry_run=False):
                self._say(line)
            for look in tally.second_looks:
                text = "%s: the score that a person set for %s stays, but its test has changed."
                self.converter.log.warning(text, look.student, look.cell)
            for id in tally.graded:
                if result := read_result(course.autograded(id, assignment)):
                    for note in result.notes:
                        self.converter.log.warning("%s (%s): %s", id, result.status, note)


class Feedback(_EachAssignment):
    def _do(self, course: Course, assignment: str) -> None:
        if assignment != course.directory.assignment_id and not course.submitters(assignment):
            return  # a pattern such as * also matches next week's assignment
        marks = load_marks(course, assignment)
        # The formgrader knows a team by the member who handed in.
        wanted = set(_matching([student.id for student in marks.students], course.directory.student_id))
        marks.students = [student for student in marks.students if wanted & {student.id, student.work_of}]
        self._call(self.converter.pre_convert_hook, course, marks)
        written = write_current_pages(course, marks)
        self._call(self.converter.post_convert_hook, course, marks)
        self._say(f"Wrote feedback on {assignment} for {len(written)} of the students.")
        for line in remarks(marks):
            self.converter.log.warning("%s", line)

    @staticmethod
    def _call(hook: object, course: Course, marks: ClassMarks) -> None:
        for student in filter(gets_a_page, marks.students) if hook else ():
            notebooks = course.autograded(student.work_of, marks.assignment).glob("*.ipynb")
            call_hook(course, hook, marks.assignment, student.id, notebooks)


def _matching(names: list[str], pattern: str) -> list[str]:
    """A name with brackets in it is still a name."""
    return [pattern] if pattern in names else [name for name in names if fnmatch(name, pattern)]
