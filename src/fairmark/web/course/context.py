"""What every view of the course needs."""

from __future__ import annotations

import threading
from datetime import UTC, datetime

from flask import current_app, g, request

from fairmark.gradebook.handins import Publication
from fairmark.marking.assignment import OpenAssignment
from fairmark.serving.check_queue import CheckQueue
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.receiving import Receiver
from fairmark.serving.standing import Standing
from fairmark.web.access import Access
from fairmark.web.course.hub import Hub
from fairmark.web.course.people import People, Person
from fairmark.web.listening import RECEIVED
from fairmark.web.main_thread import MainThread
from fairmark.web.marking.context import Site
from fairmark.web.marking.names import Names


class CourseSite:
    def __init__(self, live: LiveCourse, access: Access, checks: CheckQueue, hub: Hub | None) -> None:
        self.live, self.access, self.checks, self.hub = live, access, checks, hub
        self.people = People(live, access)
        self.receiver = Receiver(live)
        self.main_thread = MainThread()
        self._marking: dict[str, Site] = {}
        self._opening = threading.Lock()

    def marking(self, assignment: str) -> Site:
        """It is opened afresh when the course's settings have changed."""
        course = self.live.course
        with self._opening:
            site = self._marking.get(assignment)
            if site is None or site.opened.course is not course:
                course.require_assignment(assignment)
                opened = OpenAssignment(course, assignment)
                site = Site(opened, self.access, Names(opened), self.main_thread)
                self._marking[assignment] = site
        return site


def course_site() -> CourseSite:
    return current_app.extensions["fairmark"]


def visitor() -> Person:
    return g.person


def received() -> datetime:
    """When the request had come whole, however long it has waited since."""
    return datetime.fromisoformat(request.environ[RECEIVED])


def own_standing(assignment: str, publications: dict[str, Publication] | None = None) -> Standing:
    return Standing(course_site().live, visitor().name, assignment, received(), publications)


def shown_time(moment: datetime | None) -> str:
    """To the second, since a receipt may be a second either side of a deadline."""
    if moment is None:
        return ""
    local = moment.replace(tzinfo=UTC).astimezone(course_site().live.course.timezone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M:%S %Z}"


def full_name(students: dict[str, dict[str, str]], id: str) -> str:
    details = students.get(id, {})
    return f"{details.get('first_name', '')} {details.get('last_name', '')}".strip() or id
