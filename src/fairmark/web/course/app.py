"""The app of `fairmark serve`, with the one guard that says who may reach what."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, Flask, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from fairmark.serving.standing import Refused
from fairmark.web.app import explained, given_token, new_app, refusal
from fairmark.web.course import attempt_views, staff_views, student_views
from fairmark.web.course.context import CourseSite, course_site, full_name, received, shown_time, visitor
from fairmark.web.marking import pages as marking
from fairmark.web.marking.context import Data, argument

# These hold nothing of the course. A page is an empty frame, which its script fills.
public = Blueprint("public", __name__)
signed_in = Blueprint("signed_in", __name__)
students = Blueprint("students", __name__)
students.register_blueprint(student_views.api)
students.register_blueprint(attempt_views.api)


def create_app(site: CourseSite) -> Flask:
    app = new_app()
    app.extensions["fairmark"] = site
    app.register_blueprint(public)
    app.register_blueprint(signed_in, url_prefix="/api")
    app.register_blueprint(students, url_prefix="/api")
    app.register_blueprint(staff_views.api, url_prefix="/api/staff")
    app.register_blueprint(marking.api, url_prefix="/mark/<marked>/api")
    app.before_request(_guard)
    app.register_error_handler(Exception, _explain)
    return app


def _guard() -> None:
    """A route is the staff's unless it is named here, so a new one is shut to students until it is opened.

    Another site gains nothing by sending a request, as a browser never adds a token by itself.
    """
    if request.view_args is None:
        abort(404, "There is nothing at this address.")
    if request.endpoint == "asset" or public.name in request.blueprints:
        return
    person = g.person = course_site().people.with_token(given_token())
    if signed_in.name in request.blueprints:
        return
    if students.name in request.blueprints:
        if person.is_staff:
            raise Refused(403, "This needs a student's link, and yours is a marker's.")
        return
    if not person.is_staff:
        raise Refused(403, "This is for the staff.")
    if marking.api.name in request.blueprints:
        g.marker = person.name
        g.site = course_site().marking(request.view_args.pop("marked"))


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, Refused):
        return refusal(str(error), error.status, **error.details)
    message, status = explained(error)
    is_staff = "person" in g and visitor().is_staff
    if is_staff or isinstance(error, HTTPException):
        return refusal(message, status)
    # The cause could quote the source, or name another student.
    course_site().live.troubles.note(
        "A student's request", f"It failed on {shown_time(received())}. {message}"
    )
    return refusal("The server could not do this. Try again, and tell your instructor if it goes on.", 503)


@public.get("/")
def page() -> str:
    return render_template("course.html")


@public.get("/mark/<assignment>/")
def marking_page(assignment: str) -> str:
    return render_template("marking.html", assignment=assignment, root="../../")


@public.get("/api/sign-in")
def how_to_sign_in() -> Data:
    hub = course_site().hub
    return {"hub": hub and hub.sign_in_page}


@public.get("/oauth_callback")
def back_from_the_hub() -> Any:
    """The page checks that it began this sign-in, and only then sends the code."""
    return redirect(f"./#{request.query_string.decode('ascii', 'ignore')}")


@public.post("/api/sign-in")
def sign_in() -> Data:
    site = course_site()
    if site.hub is None:
        raise Refused(401, "Open your personal link to sign in.")
    return {"token": site.people.token_for(site.hub.user_with(argument("code", str)))}


@signed_in.get("/me")
def me() -> Data:
    live, person = course_site().live, visitor()
    students = {} if person.is_staff else live.term(live.publications()).students
    course = live.course.directory.course_id or live.course.root.name
    return {"name": full_name(students, person.name), "isStaff": person.is_staff, "course": course}
