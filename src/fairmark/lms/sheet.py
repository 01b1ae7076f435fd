"""A roster or a grade sheet. `Sheet` is a plain one, and each LMS has a subclass."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import squashed
from fairmark.lms.grid import Row
from fairmark.lms.headings import Headings, Titles, by_title, is_points_row
from fairmark.lms.people import Person, split_name

SURE_ENCODINGS = ("utf", "ascii")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_NOT_STUDENTS = {"pointspossible", "total", "totals", "sum", "average", "mean"}


@dataclass
class Column:
    index: int
    heading: str
    title: str  # without the number and the points that the LMS adds
    number: str = ""
    maximum: str = ""  # as the sheet spells it


@dataclass
class Sheet:
    system: ClassVar[str] = ""  # the LMS's name. Empty for a plain sheet
    is_for_one_assignment: ClassVar[bool] = False  # so its column for marks is right whatever its title
    refuses_high_marks: ClassVar[bool] = False  # the LMS skips a row whose mark is above the maximum
    takes_every_column: ClassVar[bool] = False  # so an old sheet would undo newer marks in the others
    names_feedback_folders: ClassVar[bool] = False  # the LMS takes feedback only under names that this gives
    feedback_in_folders: ClassVar[bool] = True  # False: the name is put before each file's own
    upload_advice: ClassVar[str] = ""

    path: Path
    rows: list[Row]  # every row, so that the file can be written back
    header: Row
    headings: Headings
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""
    workbook: bytes = b""  # the file, if it is .xlsx
    worksheet: str = ""
    other_worksheets: list[str] = field(default_factory=list)  # those that also list students
    remarks: dict[int, str] = field(default_factory=dict)  # by line; found by students()

    @property
    def body(self) -> list[Row]:
        return [row for row in self.rows if row.line > self.header.line]

    def cell(self, row: Row, role: str) -> str:
        return row[self.headings.roles.get(role)]

    def students(self) -> list[tuple[Row, Person]]:
        """The rows that stand for a student."""
        found = [(row, person) for row in self.body if (person := self._person(row))]
        if not found:
            raise FairmarkError(f"{self.path} lists no students under its header. Download it again.")
        return found

    def notes(self) -> list[str]:
        """What was passed over or assumed in reading it."""
        notes = [
            f"Line {n} of {self.path} is not taken for a student: {text}" for n, text in self.remarks.items()
        ]
        if self.other_worksheets:
            notes.append(
                f"Only the worksheet {self.worksheet!r} of {self.path} is read, "
                f"and not {', '.join(map(repr, self.other_worksheets))}."
            )
        if not self.encoding.startswith(SURE_ENCODINGS):
            values = (value for row in (*self.body, *self.rows) for value in row.values())
            sample = next((value for value in values if not value.isascii()), "")
            notes.append(
                f"{self.path} is not UTF-8, and was read as {self.encoding}. Check this name: {sample[:80]}. "
                "If it is garbled, save the sheet as CSV UTF-8 or .xlsx, and run this again."
            )
        return notes

    def to_bytes(self) -> bytes:
        return self.byte_order_mark + "".join(map(str, self.rows)).encode(self.encoding)

    def columns(self) -> list[Column]:
        """Those that do not say who a student is."""
        identifying = self.headings.identifying
        points = self.points_row()
        columns = []
        for index, heading in enumerate(self.header.values()):
            if heading and index not in identifying:
                maximum = points[index] if points else ""
                columns.append(self.described(Column(index, heading, heading, maximum=maximum)))
        return columns

    def rows_above_students(self) -> list[Row]:
        return list(takewhile(lambda row: not self.cell(row, "lms_user_id"), self.body[:10]))

    # What an LMS may override.

    @classmethod
    def recognise(cls, titles: Titles, below: list[Row]) -> Headings | None:
        """None unless this row is the header of such a sheet."""
        headings = by_title(titles)
        headings.take_participant_for_login()
        # A column headed Student holds ids if the names are elsewhere, and its first value has no space.
        student = titles.position.get("student")
        roles = headings.roles
        named_elsewhere = roles.get("name") != student or roles.keys() & {"first_name", "last_name"}
        if student is not None and named_elsewhere and not any(" " in row[student] for row in below[:1]):
            headings.roles = {role: column for role, column in roles.items() if column != student}
            headings.logins.append(student)
        return headings if headings.identifying else None

    def is_student(self, row: Row, person: Person) -> bool:
        """It may add to `person` what only this system knows."""
        identity = [row[column] for column in sorted(self.headings.identifying) if row[column]]
        if self._is_remark(identity):
            self.remarks[row.line] = identity[0]
            return False
        return True

    def points_row(self) -> Row | None:
        """The row that gives each column's maximum."""
        return next(filter(is_points_row, self.rows_above_students()), None)

    def described(self, column: Column) -> Column:
        """With its own title, its number and its maximum, where the heading or the sheet gives them."""
        return column

    def takes_marks(self, column: Column) -> bool:
        return True

    def require_fillable(self) -> None:
        """Raise FairmarkError if the sheet cannot take points at all."""

    def why_locked(self, row: Row) -> str:
        """Empty unless the LMS would refuse a new mark in this row."""
        return ""

    def fill_notes(self, filled: list[tuple[str, Row, float]]) -> list[str]:
        """What the LMS may not take of these rows, each with its student's label and its mark."""
        return []

    def needed_for_upload(self) -> set[int]:
        """The columns without which the LMS refuses the sheet."""
        return self.headings.identifying

    def _person(self, row: Row) -> Person | None:
        if all(row[column] in ("", self.header[column]) for column in self.headings.identifying):
            return None  # an empty row, or the header again
        if any(row[column] for column in range(len(self.header.cells), len(row.cells))):
            raise FairmarkError(
                f"Line {row.line} of {self.path} has more cells than the header. "
                f"Put quotes round any value that holds {row.separator!r}."
            )
        person = Person(
            first_name=self.cell(row, "first_name"),
            last_name=self.cell(row, "last_name"),
            email=email if "@" in (email := self.cell(row, "email")) else "",
            lms_user_id=self._id(row, self.headings.roles.get("lms_user_id")),
            logins=[login for column in self.headings.logins if (login := self._id(row, column))],
        )
        if not person.name:
            person.first_name, person.last_name = split_name(self.cell(row, "name"))
        return person if self.is_student(row, person) else None

    def _is_remark(self, identity: list[str]) -> bool:
        """A total or a note under the table."""
        alone = len(identity) == 1 < len(self.headings.identifying)
        sentence = alone and (" " in identity[0] or not identity[0][0].isalnum())
        return sentence or squashed(identity[0]) in _NOT_STUDENTS

    def _id(self, row: Row, column: int | None) -> str:
        if _ROUNDED_ID.fullmatch(row[column]):
            raise FairmarkError(
                f"Line {row.line} of {self.path} has the id {row[column]}, which a spreadsheet has rounded. "
                "Use the file as it was downloaded, or format that column as text."
            )
        return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", row[column])
