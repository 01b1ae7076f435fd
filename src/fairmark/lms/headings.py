"""Which system a sheet came from, and what its columns hold."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field

from fairmark.basics.text import read_number, squashed
from fairmark.lms.grid import Row

CANVAS, MOODLE, BLACKBOARD, PLAIN = "Canvas", "Moodle", "Blackboard", "plain"

PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)(?:\.0+)?")
CANVAS_COLUMN = re.compile(r"(?P<title>.*?)\s*[(（](?P<number>\d+)[)）]")
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<points>[^\[\]]*)\])?\s*\|\s*(?P<number>\d+)")

# The best source of a student's id comes first.
_LOGINS = (
    "sisloginid username loginid login netid userid studentid id studentnumber idnumber sisuserid "
    "studentno studentnr studentnum idno matriculationnumber matricno registrationnumber regno rollnumber "
    "rollno matrikelnummer matrikelnr matrnr benutzername studentnummer numeroetudiant matricule matricola "
    "matricula 学号"
)
_ROLES = {
    "first_name": "firstname first givenname forename vorname prenom",
    "last_name": "lastname last surname familyname nachname",
    "name": "fullname name studentname student students member members 姓名",
    "email": "email emailaddress mail studentemail",
    "lms_user_id": "lmsuserid canvasid canvasuserid",
    "participant": "identifier",
    "grade": "grade",
    "maximum": "maximumgrade",
    "scale": "scale",
    "status": "status statut estado stato",
    "team": "team teamname group groupname teamid teamnumber teamno groupnumber gruppe groupe grupo",
    "changeable": "gradecanbechanged",
    "submitted": "lastmodifiedsubmission",
}
# For a translated worksheet whose date columns were deleted.
_PARTICIPANT_STEMS = ("partic", "partec", "teilnehmer", "deelnemer", "delta", "uczestnik")
_IDENTIFYING = {"first_name", "last_name", "name", "email", "lms_user_id", "participant"}


@dataclass
class Headings:
    system: str
    roles: dict[str, int]
    logins: list[int] = field(default_factory=list)

    @property
    def identifying(self) -> set[int]:
        return {*self.logins, *(column for role, column in self.roles.items() if role in _IDENTIFYING)}


def recognise(header: Row, below: list[Row]) -> Headings | None:
    """None if this row is not a header."""
    titles = header.values()
    position = {squashed(title): column for column, title in reversed(list(enumerate(titles)))}
    roles = {
        role: position[spelling]
        for role, spellings in _ROLES.items()
        for spelling in reversed(spellings.split())
        if spelling in position
    }
    logins = [position[spelling] for spelling in _LOGINS.split() if spelling in position]

    if moodle := _moodle(titles, roles, below):
        return Headings(MOODLE, moodle, [column for column in logins if column != moodle["participant"]])
    canvas_only = position.keys() & {"sisloginid", "sisuserid"} or (
        "section" in position and ("student" in position or any(map(CANVAS_COLUMN.fullmatch, titles)))
    )
    if "id" in position and (canvas_only or any(map(is_points_row, below[:3]))):
        logins.remove(position["id"])
        return Headings(CANVAS, {**roles, "lms_user_id": position["id"]}, logins)
    if "participant" in roles:
        logins.append(roles.pop("participant"))
    if any(BLACKBOARD_COLUMN.fullmatch(title) and "[" in title for title in titles):
        if not logins and len(titles) > 3:  # translated: the first three columns keep their order
            roles, logins = {"last_name": 0, "first_name": 1}, [2]
        return Headings(BLACKBOARD, roles, logins) if logins else None
    student = position.get("student")
    named_elsewhere = roles.get("name") != student or roles.keys() & {"first_name", "last_name"}
    if student is not None and named_elsewhere and not any(" " in row[student] for row in below[:1]):
        roles = {role: column for role, column in roles.items() if column != student}
        logins.append(student)
    headings = Headings(PLAIN, roles, logins)
    return headings if headings.identifying else None


def is_points_row(row: Row) -> bool:
    return any(squashed(value) == "pointspossible" for value in row.values())


def _moodle(titles: list[str], roles: dict[str, int], below: list[Row]) -> dict[str, int] | None:
    if "participant" in roles and roles.keys() & {"grade", "maximum", "submitted"}:
        return roles
    # In any language: `Participant 7` comes first, and two titles read `Last modified (...)`.
    bracketed = [
        column
        for column, title in enumerate(titles)
        if re.search(r"\(\D+\)$", unicodedata.normalize("NFKC", title))
    ]
    first = next((column for column, title in enumerate(titles) if title), 0)
    rows = [row for row in below if PARTICIPANT.fullmatch(row[first])]
    # Neither a title above the header nor a student's own row is the header.
    if not rows or sum(map(bool, titles)) < 4 or PARTICIPANT.fullmatch(titles[first]):
        return None
    found = {"participant": first} | {role: roles[role] for role in ("status", "team") if role in roles}
    if len(bracketed) >= 2:
        found["submitted"] = bracketed[-2]
    elif not squashed(rows[0][first]).startswith(_PARTICIPANT_STEMS):
        return None
    for column in range(first + 1, found.get("submitted", len(titles))):
        values = {row[column] for row in rows}
        if any("@" in value for value in values):
            found.setdefault("email", column)
        elif column == first + 1 and len(values) > (len(rows) > 1):  # blind marking has no names
            found["name"] = column
        elif len(numbers := set(map(read_number, values))) == 1 and None not in numbers:
            found.update(grade=column - 1, maximum=column)
    if "grade" in found and any(read_number(row[found["grade"]] or "0") is None for row in rows):
        del found["grade"], found["maximum"]
    after_person = max(found.get(role, first) for role in ("name", "email")) + 1
    if after_person < found.get("grade", found.get("submitted", 0)):
        found.setdefault("status", after_person)
    return found if found.keys() & {"submitted", "grade"} else None
