"""What a sheet's columns hold, as far as their titles say."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.basics.text import squashed
from fairmark.lms.grid import Row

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
    "due": "duedate",
    "changeable": "gradecanbechanged",
    "submitted": "lastmodifiedsubmission",
}
_IDENTIFYING = {"first_name", "last_name", "name", "email", "lms_user_id", "participant"}


@dataclass
class Headings:
    roles: dict[str, int]
    logins: list[int] = field(default_factory=list)

    def take_participant_for_login(self) -> None:
        """Outside a grading worksheet, a column headed Identifier holds ids."""
        if "participant" in self.roles:
            self.logins.append(self.roles.pop("participant"))

    @property
    def identifying(self) -> set[int]:
        return {*self.logins, *(column for role, column in self.roles.items() if role in _IDENTIFYING)}


class Titles:
    """A row that may be the header. It is read once, though every system is asked about it."""

    def __init__(self, header: Row) -> None:
        self.texts = header.values()
        # Each column by its title, without case, spaces or punctuation. Of repeated ones, the first counts.
        self.position: dict[str, int] = {}
        for column, text in enumerate(self.texts):
            self.position.setdefault(squashed(text), column)


def by_title(titles: Titles) -> Headings:
    """The columns whose titles are known."""
    position = titles.position
    roles = {}
    for role, spellings in _ROLES.items():
        known = [spelling for spelling in spellings.split() if spelling in position]
        if known:
            roles[role] = position[known[0]]
    logins = [position[spelling] for spelling in _LOGINS.split() if spelling in position]
    return Headings(roles, logins)


def is_points_row(row: Row) -> bool:
    return any(squashed(value) == "pointspossible" for value in row.values())
