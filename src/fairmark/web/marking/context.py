"""What every view needs: the open assignment, the marker, and the request's checked arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from flask import abort, copy_current_request_context, g, request

from fairmark.gradebook import markers
from fairmark.gradebook.hand_marks import HandMark
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.questions import Question
from fairmark.web.access import Access
from fairmark.web.main_thread import MainThread
from fairmark.web.marking.names import Names

T = TypeVar("T")
Data = dict[str, Any]

_LONGEST_ID = 64


@dataclass
class Site:
    opened: OpenAssignment
    access: Access
    names: Names
    main_thread: MainThread = field(default_factory=MainThread)


def site() -> Site:
    return g.site


def rendered(work: Callable[[], T]) -> T:
    """Make HTML in the main thread, where its time is limited."""
    return site().main_thread.call(copy_current_request_context(work))


def marker() -> str:
    return g.marker


def holder() -> str:
    """This tab, as one that has answers open."""
    return markers.holder(marker(), request.headers.get("X-Tab", "")[:_LONGEST_ID])


def request_id() -> str:
    """The same each time that a page sends one change. Empty if it gave none."""
    id = argument("request", str, "")[:_LONGEST_ID]
    return id and f"{marker()}\n{id}"


def argument(name: str, kind: type[T], default: T | None = None, *, within: Any = None) -> T:
    """From the query or the JSON body, or from `within`, a part of that. Without a default it is required."""
    data = within if within is not None else request.args if request.method == "GET" else request.get_json()
    value = data.get(name) if hasattr(data, "get") else None
    value = default if value is None else value
    if kind is float and type(value) in (int, float):
        value = float(value) if abs(value) < 1e9 and math.isfinite(value) else None  # type: ignore[arg-type]
    if not isinstance(value, kind):
        abort(400, f"The request has no valid {name}.")
    # JSON can hold half a surrogate pair, which the database cannot.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value  # type: ignore[return-value]


def asked_question() -> Question:
    return site().opened.question(argument("question", str))


def asked_student() -> str:
    return site().names.student(argument("student", str))


def asked_students(name: str) -> list[str]:
    return [site().names.student(str(handle)) for handle in argument(name, list, [])]


def names_shown() -> bool:
    return request.headers.get("X-Show-Names") == "yes"


def person(student: str, *, team: bool = True) -> Data:
    names = site().names
    return {"id": names.handle(student), "label": names.label(student, shown=names_shown(), team=team)}


def discreet(text: str, student: str) -> str:
    return text if names_shown() else site().names.hidden_in(text, student)


def local_time(moment: datetime | None) -> str:
    return site().opened.course.local_time(moment) if moment else ""


def mark_data(mark: HandMark) -> Data:
    return {
        "score": mark.score,
        "comment": mark.comment,
        "ticked": mark.ticked,
        "typed": mark.typed,
        "adjustment": mark.adjustment,
        "who": mark.who,
        "when": local_time(mark.when),
        "lookAgain": mark.look_again,
        "automatic": mark.automatic,
        "extraCredit": mark.extra_credit,
    }
