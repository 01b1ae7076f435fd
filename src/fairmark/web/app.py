"""What both apps share: the headers, the form of an error, and the scripts and styles."""

from __future__ import annotations

import logging

from flask import Flask, Response, jsonify, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from fairmark.basics.errors import FairmarkError
from fairmark.pages.templating import counted, number, template, with_code
from fairmark.web.access import HEADERS

log = logging.getLogger(__name__)

LARGEST_REQUEST = 4_000_000  # bytes; a save for a group of 10,000 students takes a tenth of it
_SHARED_STYLES = ("base.css", "feedback.css")


def new_app() -> Flask:
    """Its one route, `asset`, serves only the package's own files, and so needs no token."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.jinja_env.filters.update(number=number, counted=counted, with_code=with_code)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.get("/assets/<path:name>")
    def asset(name: str) -> Response:
        if name == "pages.css":
            styles = "\n".join(template(each).render() for each in _SHARED_STYLES)
            return Response(styles, mimetype="text/css")
        kind = "text/css" if name.endswith(".css") else "text/javascript"
        return send_from_directory("static", name, mimetype=kind)

    return app


def given_token() -> str:
    """The marking pages have a header of their own, as a proxy in front of them may use Authorization."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return request.headers.get("X-Marker-Token") or (token.strip() if scheme.lower() == "bearer" else "")


def explained(error: Exception) -> tuple[str, int]:
    """A message for the staff, and a status."""
    if isinstance(error, HTTPException):
        return error.description or "", error.code or 500
    if isinstance(error, FairmarkError | OSError):
        return str(error), 422
    log.error("%s failed", request.endpoint, exc_info=error)
    return f"fairmark failed here with {type(error).__name__}. Saved marks are safe.", 500


def refusal(message: str, status: int, **details: object) -> ResponseReturnValue:
    if "/api/" in request.path:
        return jsonify(error=message, **details), status
    return Response(f"{message}\n", status, mimetype="text/plain")
