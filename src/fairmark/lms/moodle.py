"""Moodle.

In a download, {Full Name}_{participant}_assignsubmission_file is a folder, or stands before each file's name.
The participant's number holds for one assignment only, and a group's folder is named just as a student's is.
So it takes that assignment's grading worksheet to say whose each folder is, and when it came.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, tzinfo

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number, squashed, words
from fairmark.basics.times import day_comes_first, read_time
from fairmark.lms.archive import File, safe_name
from fairmark.lms.download import Attempt, CourseFacts, Known, Reading
from fairmark.lms.grid import Row
from fairmark.lms.headings import Headings, Titles, by_title
from fairmark.lms.people import Person, split_name
from fairmark.lms.record import Record
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing
from fairmark.lms.sheet import Column, Sheet
from fairmark.lms.teams import Members, team_name

NAME = "Moodle"
TELLTALE = "_assignsubmission_"

_PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)(?:\.0+)?")
# In each language that was checked, only a draft's status has brackets, as in "Entwurf (nicht abgegeben)",
# and only an extension has a time of day, which follows a colon.
_DRAFT = re.compile(r"\s*draft\b|[^\d(（]+[(（]\D+[)）]\s*$", re.IGNORECASE)
_EXTENSION = re.compile(r"(?i:extension granted until):?\s*(.*)|[^\d:：]+[:：]\s*(.*\d:\d\d.*)")
_TEAM_LIKE = re.compile(r"(team|group|gruppe|groupe|grupo|gruppo|groep|[eé]quipe|equipo)(?![^\W\d_])", re.I)
# For a translated worksheet whose date columns were deleted.
_PARTICIPANT_STEMS = ("partic", "partec", "teilnehmer", "deelnemer", "delta", "uczestnik")
_NAME = re.compile(
    r"(?P<sender>(?P<name>.*?)(?:_(?P<participant>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)


# The download.


def read(files: list[File], facts: CourseFacts) -> Reading | None:
    reading = _Reading(NAME)
    attempts: dict[str, Attempt] = {}
    for file in files:
        match = _NAME.fullmatch(file.path[0])
        path = (*filter(None, [match["file"]]), *file.path[1:]) if match else ()
        if not (match and path and safe_name(path[0])):
            reading.unmatched.append(file)
            continue
        # The students who are in no group share one folder, which has no number.
        number = match["participant"] or ""
        key = number or match["name"]
        if key not in attempts:
            first, last = split_name("" if match["name"] == "Participant" else match["name"])  # blind marking
            sender = Person(first_name=first, last_name=last, participant=number)
            folder = f"{match['sender']}_assignsubmission_file{'' if match['file'] is None else '_'}"
            attempts[key] = Attempt(sender, [], label=match["name"], feedback_folder=folder)
        attempts[key].files.append(file.at(*path))
    reading.attempts = list(attempts.values())
    return reading if attempts else None


class _Reading(Reading):
    _worksheet: _Worksheet | None = None  # the roster, if it is this assignment's worksheet
    _folder_ending = ""
    _group_folders: dict[Attempt, str]  # where the download has one folder for each group
    _of_no_group: list[Attempt]

    def identify(self, known: Known) -> None:
        # Newer Moodles end a folder's name with an underscore, and want it so when feedback comes back.
        has_underscore = self.attempts[0].feedback_folder.endswith("_")
        self._folder_ending = "_assignsubmission_file_" if has_underscore else "_assignsubmission_file"
        worksheet = None
        if isinstance(known.roster, MoodleSheet):
            worksheet = _Worksheet(known.roster, known.enrolled, known.timezone)
            known.teams.add_groups(NAME, worksheet.groups(self))

        super().identify(known)
        self._drop_copies_of_teams_work()
        self._of_no_group = [each for each in self.attempts if not each.sender.participant]
        self._group_folders = {
            each: self._group_folder(each)
            for each in self.attempts
            if known.teams.called(each.label) and each.team
        }
        _set_aside_unknown_groups(self, known.register, worksheet)
        if not self.attempts:
            raise FairmarkError(f"Nothing in {known.download} was collected. {self.notes[-1]}")

        anyone_is_known = any(attempt.sender.id or attempt.team for attempt in self.attempts)
        if worksheet and not anyone_is_known:
            known.teams.add_groups(NAME, {})
            self.notes.append(
                f"{worksheet.sheet.path} is another assignment's worksheet: its names are used, but not its "
                "times, extensions or groups."
            )
        else:
            self._worksheet = worksheet

    def team_names(self, attempt: Attempt, known: Known) -> list[str]:
        """Older Moodles repeat a team's files for each member, under {team}-{member}."""
        label = attempt.label
        if known.register.called(label):
            return []
        return [label, *(label[: cut.start()] for cut in re.finditer("-", label))]

    @property
    def uses_roster(self) -> bool:
        return self._worksheet is not None

    def describe(self, teams: Members) -> None:
        for attempt in self.attempts:
            if self._worksheet and attempt.sender.id:
                self._worksheet.describe(attempt, teams.get(attempt.team, [attempt.sender.id]))
        for attempt in self._of_no_group:
            if len(members := teams.get(attempt.team, [])) > 1:
                attempt.doubt = (
                    f"Moodle has one folder for all who are in no group ({', '.join(members)}), "
                    "and does not say whose work it is."
                )

    def remember_folders(self, record: Record) -> None:
        record.team_folders |= {attempt.team: folder for attempt, folder in self._group_folders.items()}

    def remember(self, record: Record, outdated: set[str]) -> list[str]:
        return self._worksheet.remember(record, self._folder_ending, outdated) if self._worksheet else []

    def handed_in(self) -> set[str]:
        return self._worksheet.handed_in() if self._worksheet else set()

    def _group_folder(self, attempt: Attempt) -> str:
        """Empty for those in no group, as Moodle takes feedback only by a number."""
        number = attempt.sender.participant
        return number and f"{_folder_name(attempt.label)}_{number}{self._folder_ending}"

    def _drop_copies_of_teams_work(self) -> None:
        seen = set()
        for attempt in list(self.attempts):
            work = attempt.team, frozenset((file.path, file.size) for file in attempt.files)
            if attempt.team and work in seen:
                self.attempts.remove(attempt)
            seen.add(work)


def _set_aside_unknown_groups(reading: Reading, register: Register, worksheet: _Worksheet | None) -> None:
    """Moodle names a group's folder as it does a student's, and a group's id may be a student's number.

    So a folder that seems to be a group's must neither become a student nor go to one by its number.
    """
    own = [attempt for attempt in reading.attempts if not attempt.team]
    named = {key for student in register.students.values() for key in student.name_keys()}
    strangers = [each for each in own if each.sender.name and squashed(each.sender.name) not in named]
    of_groups = [each for each in strangers if _TEAM_LIKE.match(each.label) or not each.sender.participant]
    some_teams = len(own) < len(reading.attempts)
    if worksheet:
        doubted = set(strangers if some_teams else of_groups)
        worksheet.identify([each for each in own if each not in doubted])
    if some_teams:
        of_groups = strangers
    elif len(strangers) == len(own) and not any(each.sender.id for each in own):
        # No folder fits anyone. Either all are groups' or all are new students'.
        unlike_the_class = bool(named) and not _may_be_a_newcomer(own, register, worksheet)
        if of_groups or unlike_the_class:
            of_groups = strangers
    if of_groups:
        labels = {attempt.sender.participant: attempt.label for attempt in of_groups}
        reading.attempts = [each for each in reading.attempts if each.sender.participant not in labels]
        reading.unmatched += [file for attempt in of_groups for file in attempt.files]
        reading.notes.append(
            f"No known student or team is called {', '.join(labels.values())}. Give this assignment's "
            "worksheet as --roster (for team work, with its Group column), or give --teams."
        )


def _may_be_a_newcomer(strangers: list[Attempt], register: Register, worksheet: _Worksheet | None) -> bool:
    """Whether there is just one folder, and its number is no known student's."""
    taken = {student.participant for student in register.students.values() if student.name}
    if worksheet:
        taken.update(worksheet.ids)
    return len(strangers) == 1 and strangers[0].sender.participant not in taken


# The worksheet, as a sheet to fill in.


class MoodleSheet(Sheet):
    system = NAME
    is_for_one_assignment = True
    refuses_high_marks = True
    names_feedback_folders = True
    upload_advice = (
        "Upload the marks to Moodle before the feedback zip. After the zip, Moodle skips the rows of any "
        "worksheet that was downloaded earlier: download it again, and fill that one in."
    )

    @classmethod
    def recognise(cls, titles: Titles, below: list[Row]) -> Headings | None:
        headings = by_title(titles)
        is_english = "participant" in headings.roles and headings.roles.keys() & {
            "grade",
            "maximum",
            "submitted",
        }
        roles = headings.roles if is_english else _translated_roles(titles.texts, headings.roles, below)
        if not roles:
            return None
        return Headings(roles, [column for column in headings.logins if column != roles["participant"]])

    def is_student(self, row: Row, person: Person) -> bool:
        match = _PARTICIPANT.fullmatch(self.cell(row, "participant"))
        if match:
            person.participant = match[2]
        return bool(match)

    def described(self, column: Column) -> Column:
        if self.takes_marks(column):
            maximums = (self.cell(row, "maximum") for row in self.body)
            column.maximum = next(filter(read_number, maximums), "")
        return column

    def takes_marks(self, column: Column) -> bool:
        return column.index == self.headings.roles.get("grade")

    def require_fillable(self) -> None:
        if "scale" in self.headings.roles:
            raise FairmarkError(
                f"{self.path} grades on a scale, not in points. Change the grade type in Moodle."
            )

    def why_locked(self, row: Row) -> str:
        """In most languages "no" begins with an n. In the others, the sheet is named in `fill_notes`."""
        return "locked in Moodle" if squashed(self.cell(row, "changeable")).startswith("n") else ""

    def fill_notes(self, filled: list[tuple[str, Row, float]]) -> list[str]:
        notes = []
        answers = defaultdict(list)
        for label, row, _ in filled:
            answers[self.cell(row, "changeable")].append(label)
        if len(answers) > 1:
            answer = min(answers, key=lambda each: len(answers[each]))
            title = self.header[self.headings.roles["changeable"]]
            notes.append(
                f"{title!r} is {answer!r} for {', '.join(answers[answer])}, and not for the others. "
                "Moodle skips the rows in which that column means no."
            )
        if zeros := [label for label, _, mark in filled if not mark]:
            notes.append(
                f"Some releases of Moodle skip a mark of 0. After the upload, check: {', '.join(zeros)}."
            )
        return notes

    def needed_for_upload(self) -> set[int]:
        """Moodle refuses a worksheet without `Last modified (grade)`."""
        titles = enumerate(self.header.values())
        needed = {index for index, title in titles if re.search(r"[(（]\D+[)）]$", title)}
        if "maximum" in self.headings.roles:
            needed.add(self.headings.roles["maximum"])
        return needed | self.headings.identifying


def _translated_roles(titles: list[str], roles: dict[str, int], below: list[Row]) -> dict[str, int] | None:
    """In any language: `Participant 7` comes first, and two titles read `Last modified (...)`."""
    bracketed = [
        column
        for column, title in enumerate(titles)
        if re.search(r"\(\D+\)$", unicodedata.normalize("NFKC", title))
    ]
    first = next((column for column, title in enumerate(titles) if title), 0)
    rows = [row for row in below if _PARTICIPANT.fullmatch(row[first])]
    # Neither a title above the header nor a student's own row is the header.
    if not rows or sum(map(bool, titles)) < 4 or _PARTICIPANT.fullmatch(titles[first]):
        return None
    found = {"participant": first} | {role: roles[role] for role in ("status", "team") if role in roles}
    if len(bracketed) >= 2:
        found["submitted"] = bracketed[-2]
    elif not squashed(rows[0][first]).startswith(_PARTICIPANT_STEMS):
        return None
    # Under blind marking, the column for names is the same in every row.
    fewest_names = min(len(rows), 2)
    for column in range(first + 1, found.get("submitted", len(titles))):
        values = {row[column] for row in rows}
        if any("@" in value for value in values):
            found.setdefault("email", column)
        elif column == first + 1 and len(values) >= fewest_names:
            found["name"] = column
        elif len(numbers := set(map(read_number, values))) == 1 and None not in numbers:
            found.update(grade=column - 1, maximum=column)
    if "grade" in found:
        grades = [row[found["grade"]] or "0" for row in rows]
        if None in map(read_number, grades):
            del found["grade"], found["maximum"]
    after_person = max(found.get(role, first) for role in ("name", "email")) + 1
    if after_person < found.get("grade", found.get("submitted", 0)):
        found.setdefault("status", after_person)
    # With overrides, the status is followed by three dates: opening, due and cut-off.
    due = found.get("status", len(titles)) + 2
    if due + 1 < found.get("grade", found.get("submitted", 0)):
        dates = [row[column] for row in rows for column in (due - 1, due, due + 1) if row[column].strip("-")]
        if dates and all(re.search(r"\d[:.]\d\d", date) for date in dates):
            found["due"] = due
    if "maximum" in found and found["maximum"] + 1 < found.get("submitted", 0):
        found["changeable"] = found["submitted"] - 1
    return found if found.keys() & {"submitted", "grade"} else None


# The worksheet, as an account of the download.


@dataclass
class Status:
    time: datetime | None  # naive UTC
    extended_to: datetime | None
    due: datetime | None  # the student's own, if anyone has an override
    late: bool
    draft: bool


def read_statuses(sheet: Sheet, zone: tzinfo) -> dict[int, Status]:
    """By line."""
    rows = [row for row, _ in sheet.students()]
    day_first = day_comes_first(
        sheet.cell(row, role) for row in rows for role in ("submitted", "status", "due")
    )

    def read(text: str, line: int, what: str) -> datetime:
        try:
            return read_time(text, zone, day_first)
        except ValueError as cause:
            raise FairmarkError(
                f"Line {line} of {sheet.path} has the {what} {text!r}, which {cause}. "
                "Write the times like 2027-01-15 23:59, or empty that column."
            ) from None

    statuses = {}
    for row in rows:
        time, status = sheet.cell(row, "submitted"), sheet.cell(row, "status")
        parts = re.split(r" -(?: |$)", status)
        until = next(filter(None, map(_EXTENSION.search, parts)), None)
        handed_in = extended_to = None
        if any(map(str.isdigit, time)):
            handed_in = read(time, row.line, "submission time")
        if until:
            extended_to = read(until[1] or until[2] or "", row.line, "extension")
        due = sheet.cell(row, "due")
        own_due = read(due, row.line, "due date") if any(map(str.isdigit, due)) else None
        is_late = re.search(r"\blate\b", status, re.IGNORECASE) is not None
        is_draft = _DRAFT.match(parts[0]) is not None
        statuses[row.line] = Status(handed_in, extended_to, own_due, is_late, is_draft)
    return statuses


class _Worksheet:
    def __init__(self, sheet: Sheet, enrolled: dict[str, Listing], zone: tzinfo) -> None:
        self.sheet, self._enrolled = sheet, enrolled
        statuses = read_statuses(sheet, zone)
        self._statuses = {id: statuses[listing.rows[0].line] for id, listing in enrolled.items()}
        self.ids = {listing.person.participant: id for id, listing in enrolled.items()}

    def groups(self, reading: Reading) -> Members:
        """From the Group column. In another language, that is the column that has the folders' names."""
        sheet, column = self.sheet, self.sheet.headings.roles.get("team")
        rows = {id: self._enrolled[id].rows[0] for id in sorted(self._enrolled)}
        if column is None:
            folders = {squashed(attempt.label) for attempt in reading.attempts} - {""}
            spare = set(range(len(sheet.header.cells))) - sheet.headings.identifying
            for candidate in sorted(spare - set(sheet.headings.roles.values())):
                values = {squashed(row[candidate]) for row in rows.values()}
                if folders and folders <= values and not folders & self._names():
                    column = candidate
        # Those in no group are one to Moodle, if the download has a folder of theirs.
        numberless = {squashed(each.label) for each in reading.attempts if not each.sender.participant}
        groups = defaultdict(list)
        for id, row in rows.items():
            groups[row[column] if squashed(row[column]) in numberless else team_name(row[column])].append(id)
        groups.pop("", None)
        return dict(groups)

    def identify(self, attempts: list[Attempt]) -> None:
        """Give each attempt the student who has its number, unless the name shows that it is not theirs."""
        names = self._names()
        numbered = [(each, id) for each in attempts if (id := self.ids.get(each.sender.participant))]
        agreeing = {id for each, id in numbered if self._is_called(id, each.sender.name)}
        for attempt, id in numbered:
            name = attempt.sender.name
            respelt = squashed(name) not in names and (
                agreeing or _alike(name, self._enrolled[id].person.name)
            )
            if id in agreeing or respelt:
                attempt.sender.id = id

    def describe(self, attempt: Attempt, ids: list[str]) -> None:
        """Fill in what the rows of its student, or of its team's members, say of an attempt."""
        if statuses := [self._statuses[id] for id in ids if id in self._statuses]:
            status = max(statuses, key=lambda status: status.time or datetime.min)
            attempt.time, attempt.late = status.time, status.late
            attempt.draft = status.draft if "status" in self.sheet.headings.roles else None

    def remember(self, record: Record, folder_ending: str, outdated: set[str]) -> list[str]:
        """Note everyone's feedback folder and extension, but for the `outdated`. Returns what to say."""
        notes = []
        for id, listing in self._enrolled.items():
            name = _folder_name(listing.person.name)
            record.moodle_folders[id] = f"{name}_{listing.person.participant}{folder_ending}"
            if id in outdated:
                continue
            if due := self._statuses[id].due:
                record.due_dates[id] = due.isoformat()
            elif "status" in self.sheet.headings.roles:  # the sheet is whole, and has no override now
                record.due_dates.pop(id, None)
            if "status" not in self.sheet.headings.roles:
                continue
            if until := self._statuses[id].extended_to:
                record.extensions[id] = until.isoformat()
            elif record.extensions.pop(id, None):
                notes.append(
                    f"{id} has no extension in {self.sheet.path}, so Moodle's earlier one is withdrawn."
                )
        return notes

    def handed_in(self) -> set[str]:
        return {id for id, status in self._statuses.items() if status.time}

    def _names(self) -> set[str]:
        return {key for listing in self._enrolled.values() for key in listing.person.name_keys()}

    def _is_called(self, id: str, name: str) -> bool:
        return squashed(name) in self._enrolled[id].person.name_keys()


def _alike(one: str, other: str) -> bool:
    """Whether two names may be one person's: hidden by blind marking, garbled, or with a part in common."""
    is_hidden = not one or not other
    may_be_garbled = not one.isascii() and not other.isascii()
    if is_hidden or may_be_garbled:
        return True
    in_common = set(words(one)) & set(words(other))
    return any(len(word) > 2 and word.isalpha() for word in in_common)


def _folder_name(name: str) -> str:
    """Moodle finds the participant's number after the first underscore, so the name may have none."""
    return re.sub(r'[/\\:*?"<>|]', "", name.replace("_", " ")).lstrip(".~ ") or "Participant"
