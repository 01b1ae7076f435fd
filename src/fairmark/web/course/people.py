"""Whose a token is: a student's link, a marker's link, or a sign-in through JupyterHub."""

from __future__ import annotations

from typing import NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

from fairmark.basics.writing import secret_key
from fairmark.course.students import student_ids
from fairmark.lms.archive import safe_name
from fairmark.serving.links import Links
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.standing import Refused
from fairmark.web.access import Access
from fairmark.web.course.hub import HubUser

_HUB_SIGN_IN_SECONDS = 12 * 3600


class Person(NamedTuple):
    name: str  # a student's id, or a marker's name
    is_staff: bool


class People:
    def __init__(self, live: LiveCourse, access: Access) -> None:
        self._live, self._access = live, access
        self._links = Links(live.course, live.handins)
        self._signer = URLSafeTimedSerializer(secret_key(live.course.records / "hub.key"))

    def with_token(self, token: str) -> Person:
        person = self._find(token)
        if person is None:
            raise Refused(
                401, "You are not signed in. Open your personal link. If it is old, ask for a new one."
            )
        if not person.is_staff and person.name in self._live.course.excluded_students:
            raise Refused(403, "You are not a student of this course now. Ask your instructor.")
        return person

    def token_for(self, user: HubUser) -> str:
        """The staff are the Hub's admins, and the group that nbgrader gives the formgrader to."""
        live = self._live
        if user.is_admin or f"formgrade-{live.course.directory.course_id}" in user.groups:
            return self._signer.dumps(Person(user.name, True))
        known = list(live.term(live.publications()).students)
        student = student_ids([user.name], known)[user.name]
        if not safe_name(student):
            raise Refused(
                403, "Your name on the Hub cannot be a student's id. Ask your instructor for a link."
            )
        return self._signer.dumps(Person(student, False))

    def _find(self, token: str) -> Person | None:
        if not token.isascii():
            return None
        if student := self._links.student(token):
            return Person(student, False)
        try:
            return Person(*self._signer.loads(token, max_age=_HUB_SIGN_IN_SECONDS))
        except BadData:
            marker = self._access.marker(token)
        return Person(marker, True) if marker else None
