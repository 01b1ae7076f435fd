"""Canvas.

In a download, each file is named {lastfirst}[_LATE]_{user id}_{attachment id}_{file name}. The sheet is the
whole gradebook: a column headed `Title (123)` for each assignment, and a row of maximums above the students.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePath

from fairmark.basics.text import read_number, squashed
from fairmark.lms.archive import File, safe_name
from fairmark.lms.download import Attempt, CourseFacts, Known, Reading
from fairmark.lms.grid import Row
from fairmark.lms.headings import Headings, Titles, by_title, is_points_row
from fairmark.lms.people import Person
from fairmark.lms.record import Record
from fairmark.lms.sheet import Column, Sheet

NAME = "Canvas"
TELLTALE = r"_\d+_\d+_"

_COLUMN = re.compile(r"(?P<title>.*?)\s*[(（](?P<number>\d+)[)）]")
_NEEDED_FOR_UPLOAD = {"section", "integrationid", "rootaccount"}
_TAIL = r"_(?:(?P<upload>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_NAMED = re.compile(rf"(?P<late>_LATE|_late)?_(?P<user>\d+){_TAIL}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]+){_TAIL}")
_REPEAT = re.compile(r"-(?:\d{1,3}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.[^.]+$)")


class CanvasSheet(Sheet):
    system = NAME
    takes_every_column = True
    names_feedback_folders = True
    feedback_in_folders = False

    @classmethod
    def recognise(cls, titles: Titles, below: list[Row]) -> Headings | None:
        position = titles.position
        if "id" not in position:
            return None
        has_sis_id = "sisloginid" in position or "sisuserid" in position
        has_students = "student" in position or any(map(_COLUMN.fullmatch, titles.texts))
        has_sections = "section" in position and has_students
        if not (has_sis_id or has_sections or any(map(is_points_row, below[:3]))):
            return None
        headings = by_title(titles)
        headings.logins.remove(position["id"])  # it is Canvas's own number
        headings.roles["lms_user_id"] = position["id"]
        return headings

    def is_student(self, row: Row, person: Person) -> bool:
        return person.lms_user_id[:1].isdigit() and squashed(person.name) != "teststudent"

    def points_row(self) -> Row | None:
        """In any language, the maximums are the numbers above the first student."""
        return next((row for row in self.rows_above_students() if any(map(read_number, row.values()))), None)

    def described(self, column: Column) -> Column:
        if match := _COLUMN.fullmatch(column.heading):
            column.title, column.number = match["title"], match["number"]
        return column

    def takes_marks(self, column: Column) -> bool:
        return bool(column.number)

    def needed_for_upload(self) -> set[int]:
        titles = enumerate(self.header.values())
        needed = {index for index, title in titles if squashed(title) in _NEEDED_FOR_UPLOAD}
        return needed | self.headings.identifying


class _Reading(Reading):
    def team_names(self, attempt: Attempt, known: Known) -> list[str]:
        """A team's file has the team's name, but the number of the member who uploaded it."""
        number = attempt.sender.lms_user_id
        if not number:
            return super().team_names(attempt, known)
        if known.register.called(number) or known.teams.lists(number):
            return []
        return [attempt.sender.name]

    def identify(self, known: Known) -> None:
        super().identify(known)
        self._team_files = {each: each.feedback_folder for each in self.attempts if each.team}

    def remember_folders(self, record: Record) -> None:
        for attempt in sorted(self._team_files, key=lambda each: each.upload):
            record.team_folders[attempt.team] = self._team_files[attempt]


@dataclass
class _Upload:
    name: str
    user: str
    number: int
    late: bool
    file: File
    listed: File  # under the name that it has in the download


def read(files: list[File], facts: CourseFacts) -> Reading | None:
    reading = _Reading(NAME)
    by_user = defaultdict(list)
    for file in files:
        if upload := _parse(file, facts):
            by_user[upload.user].append(upload)
        else:
            reading.unmatched.append(file)
    for user, uploads in by_user.items():
        if len({upload.name for upload in uploads}) > 1:  # not a user id then, but perhaps a year
            reading.unmatched += [upload.listed for upload in uploads]
            continue
        named = user.isdigit()
        sender = Person(last_name=uploads[0].name, lms_user_id=user) if named else Person(logins=[user])
        for group in _attempts(uploads, facts):
            files = [upload.file for upload in group]
            attempt = Attempt(sender, files, late=group[0].late, upload=group[0].number)
            if named and attempt.upload:  # Canvas goes by the first two numbers in a file's name
                attempt.feedback_folder = (
                    f"{group[0].name.replace('_', '').lstrip('.0123456789')}_{user}_{attempt.upload}"
                )
            reading.attempts.append(attempt)
    if not all(map(str.isdigit, by_user)):
        reading.notes.append(
            "Anonymous submissions match no sheet. To export marks, collect a named download."
        )
    # These names have no word of Canvas's own in them, so most of the work must fit them.
    strays = {file.path[0] for file in reading.unmatched if file.is_notebook or file.is_zip}
    if not reading.attempts or len(reading.attempts) < len(strays):
        return None
    return reading


def _parse(file: File, facts: CourseFacts) -> _Upload | None:
    name = file.path[0]
    cuts = [cut.start() for cut in re.finditer("_", name)]
    readings = [_ANONYMOUS.fullmatch(name), *(_NAMED.fullmatch(name, cut) for cut in cuts)]
    matches = [match for match in readings if match and safe_name(match["file"] or match["page"])]
    if not matches:
        return None
    match = matches[0]
    # A name may itself end in _2, so that the id is the next number. Known ids settle it, or else length.
    if len(matches) > 1 and matches[1].start() == match.end("user") and not match["late"]:
        first, second = (facts.student_called(reading["user"]) for reading in matches[:2])
        if not first and (second or len(match["user"]) <= 2 < len(matches[1]["user"])):
            match = matches[1]
    placed = file.at(match["file"] or match["page"], *file.path[1:])
    return _Upload(
        name[: match.start()], match["user"], int(match["upload"] or 0), bool(match["late"]), placed, file
    )


def _attempts(uploads: list[_Upload], facts: CourseFacts) -> list[list[_Upload]]:
    """The latest upload of each file, then those that it replaced. Each list starts with its newest."""
    names = {upload.file.path[0] for upload in uploads} | facts.released
    one_notebook = sum(name.endswith(".ipynb") for name in facts.released) <= 1
    newest: dict[str, int] = {}
    latest: list[_Upload] = []
    replaced: dict[int, list[_Upload]] = defaultdict(list)
    for upload in sorted(uploads, key=lambda upload: -upload.number):
        name, *rest = upload.file.path
        original = _REPEAT.sub("", name)
        # Canvas's -1 would break `import helper`, but the student's own data-1.csv must stay.
        kinds = (".py", ".zip", ".ipynb") if one_notebook else (".py",)
        repeated = original in names or PurePath(name).suffix in kinds
        if name not in facts.released and repeated and safe_name(original):
            name = original
        upload.file = upload.file.at(name, *rest)
        is_latest = newest.setdefault(name, upload.number) == upload.number
        (latest if is_latest else replaced[upload.number]).append(upload)
    return [latest, *replaced.values()]
