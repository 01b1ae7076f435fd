"""Each student's personal link. Its token is a salt from the store, and that salt signed with a key."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Sequence
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.workbook import sheet_bytes
from fairmark.basics.writing import replacing_file, secret_key
from fairmark.course.folder import Course
from fairmark.export.target import require_own_sheet
from fairmark.gradebook import handins
from fairmark.gradebook.store import Store
from fairmark.lms.archive import safe_name
from fairmark.lms.record import read_records
from fairmark.lms.register import Register
from fairmark.lms.roster import check_ids, listings
from fairmark.lms.sheet_file import read_sheet
from fairmark.pages.templating import counted

USUAL_PORT = 8750
_SIGNATURE = 32  # hexadecimal digits


class Links:
    def __init__(self, course: Course, store: Store) -> None:
        self._store = store
        course.records.mkdir(exist_ok=True)
        self._key = secret_key(course.records / "links.key", 0o660 if course.directory.groupshared else 0o600)

    def token(self, salt: str) -> str:
        return salt + hmac.new(self._key, salt.encode(), "sha256").hexdigest()[:_SIGNATURE]

    def student(self, token: str) -> str | None:
        salt = token[:-_SIGNATURE]
        if not hmac.compare_digest(self.token(salt).encode(), token.encode()):
            return None
        with self._store.reading(handins.SCHEMA) as db:
            return handins.student_with(db, salt)


def write_links(
    course: Course,
    target: Path,
    roster: Path | None,
    url: str,
    renew: Sequence[str],
    say: Callable[[str], None],
) -> None:
    """A student's link stays the same until it is renewed. `url` is empty for that of the last server."""
    require_own_sheet(target, "Give --to another name.")
    if roster and target.exists() and roster.exists() and target.samefile(roster):
        raise FairmarkError(
            f"--to and --roster are both {roster}. Give --to another name, to keep the roster."
        )
    register = Register(course, "", read_records(course))
    if roster:
        sheet = read_sheet(roster)
        notes = check_ids(sheet) + sheet.notes()
        register.enrol([listing.person for listing in listings(sheet)])
        for note in notes + register.notes:
            say(note)
    students = sorted(register.students.keys() - course.excluded_students)
    if not students:
        raise FairmarkError("The course has no students yet. Give a sheet of them as --roster.")
    if unfit := [id for id in students if not safe_name(id)]:
        raise FairmarkError(f"The id {unfit[0]!r} cannot be the name of a folder. Give that student another.")
    renewed = [_named(register, name) for name in renew]
    register.save()

    with handins.open_handins(course) as store, store.writing(handins.SCHEMA) as db:
        salts = handins.salts(db, {*students, *renewed}, renewed)
        address = url or handins.read_address(db) or f"http://127.0.0.1:{USUAL_PORT}/"
        handins.save_address(db, address)
        links = Links(course, store)
        # A browser sends nothing that follows the #, so the token is in no server's or proxy's log.
        rows = [[id, f"{address}#token={links.token(salts[id])}"] for id in students]
        with replacing_file(target, 0o600) as file:
            file.write(sheet_bytes(target, [["student", "link"], *rows]))
    say(f"Wrote {target}, with links to {address} for {counted(len(rows), 'student')}. Send each their own.")
    if renewed:
        say(f"The old link of {', '.join(renewed)} no longer works.")


def _named(register: Register, name: str) -> str:
    student = register.called(name)
    if student is None:
        raise FairmarkError(f"--renew {name} is not one student of this course. Give their id.")
    return student
