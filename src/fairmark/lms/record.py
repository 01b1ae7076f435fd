"""What `collect` remembers of an assignment."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from urllib.parse import unquote

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.gradebook.marks import COLLECTED_FILE

FORMAT = 1
EARLIER = "submitted_earlier"
UNMATCHED = "submitted_unmatched"


@dataclass
class Collected:
    """The attempt that is in submitted/."""

    late: bool = False
    digest: str = ""
    time: str = ""  # as written to timestamp.txt
    upload: int = 0  # the LMS's number for it, where a later upload has a higher one
    source: str = ""  # the kind of download; file dates compare only within one kind
    modified: float = 0  # the date of its newest file: a last clue to order, never a submission time
    participant: str = ""
    moodle_folder: str = ""  # the feedback folder, in any LMS. The file's format fixes this name
    draft: bool = False
    guessed: bool = False  # the download had another attempt, and nothing said which was later
    whose: str = ""  # the download's `doubt` of whose work it is
    team: str = ""  # if the download named it after a team
    doubt: str = ""  # why its mark must wait for a person; gradebook/collected.py reads it
    earlier: list[str] = field(default_factory=list)  # digests of the attempts in submitted_earlier/

    @property
    def system(self) -> str:
        return self.source.partition(",")[0]


@dataclass
class Record:
    students: dict[str, Collected] = field(default_factory=dict)
    logins: dict[str, list[str]] = field(default_factory=dict)  # the gradebook has no column for these
    extensions: dict[str, str] = field(default_factory=dict)  # by student: the time that the LMS gave
    moodle_folders: dict[str, str] = field(default_factory=dict)  # feedback folders, for the whole roster
    refused: list[str] = field(default_factory=list)  # the students whose latest attempt was not collected
    staged: list[str] = field(default_factory=list)  # folders that `students` describes, not yet in place
    unfinished: list[str] = field(default_factory=list)  # students whose attempts are found, and not stored
    due_dates: dict[str, str] = field(default_factory=dict)  # by student, where the LMS gives each their own
    team_folders: dict[str, str] = field(default_factory=dict)  # for feedback, if the LMS goes by team

    def feedback_folder(self, student: str) -> str:
        """The name under which the LMS takes the student's feedback, if it is known."""
        return self.students.get(student, Collected()).moodle_folder or self.moodle_folders.get(student, "")


def read_records(course: Course) -> dict[str, Record]:
    """By assignment. Course.state() would make a folder, which a dry run must not."""
    paths = sorted(course.root.glob(f".fairmark/*/{COLLECTED_FILE}"))
    return {unquote(path.parent.name): _read(path) for path in paths}


def write_record(course: Course, assignment: str, record: Record) -> None:
    path = course.state(assignment) / COLLECTED_FILE
    data = json.dumps({"format": FORMAT, **asdict(record)}, indent=1, sort_keys=True).encode()
    if not path.exists() or path.read_bytes() != data:
        with replacing_file(path) as file:
            file.write(data)


def _read(path: Path) -> Record:
    names = {key.name for key in fields(Collected)}
    try:
        stored = json.loads(path.read_bytes())
        if stored.get("format", FORMAT) > FORMAT:
            raise FairmarkError(f"{path} was written by a newer fairmark. Upgrade fairmark to read it.")
        students = {
            id: Collected(**{key: value for key, value in entry.items() if key in names})
            for id, entry in stored["students"].items()
        }
        return Record(
            students, **{key.name: stored[key.name] for key in fields(Record)[1:] if key.name in stored}
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FairmarkError(
            f"{path} is damaged. Delete it, then collect the newest download again."
        ) from None
