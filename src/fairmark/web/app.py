"""The Flask app: its guards, its errors, and the one page with its scripts and styles."""

from __future__ import annotations

import logging

from flask import Flask, Response, g, jsonify, redirect, render_template, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from fairmark.basics.errors import FairmarkError
from fairmark.marking.assignment import Resent
from fairmark.pages.templating import counted, number, template, with_code
from fairmark.web.access import HEADERS
from fairmark.web.marking import form_views, overview_views, question_views, student_views
from fairmark.web.marking.context import Site

log = logging.getLogger(__name__)

LARGEST_REQUEST = 4_000_000  # bytes; a save for a group of 10,000 students takes a tenth of it
_SHARED_STYLES = ("base.css", "feedback.css")


def create_app(site: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["fairmark"] = site
    app.jinja_env.filters.update(number=number, counted=counted, with_code=with_code)
    for views in (form_views, overview_views, question_views, student_views):
        app.register_blueprint(views.api, url_prefix="/api")

    @app.before_request
    def guard() -> ResponseReturnValue | None:
        site.access.check_origin(request)
        # Scripts and styles have the token in their folder's name, so that they can import each other.
        token = (request.view_args or {}).get("token") or request.args.get("token", "")
        if request.path == "/" and (lasting := site.access.exchange(token)):
            return redirect(f"./?token={lasting}")
        g.token = request.headers.get("X-Marker-Token", token)
        g.marker = site.access.marker(g.token)
        site.opened.refresh()
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(Resent)
    def reply_again(resent: Resent) -> ResponseReturnValue:
        return resent.outcome

    @app.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            message, status = error.description or "", error.code or 500
        elif isinstance(error, FairmarkError | OSError):
            message, status = str(error), 422
        else:
            log.error("%s failed", request.endpoint, exc_info=error)
            message, status = f"fairmark failed here with {type(error).__name__}. Saved marks are safe.", 500
        if request.path.startswith("/api/"):
            return jsonify(error=message), status
        return Response(f"{message}\n", status, mimetype="text/plain")

    @app.get("/")
    def page() -> str:
        return render_template("page.html", assignment=site.opened.name, marker=g.marker, token=g.token)

    @app.get("/assets/<token>/<name>")
    def asset(token: str, name: str) -> Response:
        if name == "pages.css":
            return Response(
                "\n".join(template(each).render() for each in _SHARED_STYLES), mimetype="text/css"
            )
        return send_from_directory(
            "static", name, mimetype="text/css" if name.endswith(".css") else "text/javascript"
        )

    return app
