"""The marking pages of one assignment, and the app of `fairmark mark`, which has nothing else."""

from __future__ import annotations

from flask import Blueprint, Flask, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from fairmark.marking.assignment import Resent
from fairmark.web.app import explained, given_token, new_app, refusal
from fairmark.web.marking import form_views, overview_views, question_views, student_views
from fairmark.web.marking.context import Site

# An app's guard sets g.marker and g.site before any of these runs.
api = Blueprint("marking", __name__)
for views in (form_views, overview_views, question_views, student_views):
    api.register_blueprint(views.api)


@api.before_request
def refresh() -> None:
    g.site.opened.refresh()


@api.errorhandler(Resent)
def reply_again(resent: Resent) -> ResponseReturnValue:
    return resent.outcome


def create_app(site: Site) -> Flask:
    app = new_app()
    app.register_blueprint(api, url_prefix="/api")
    app.register_error_handler(Exception, lambda error: refusal(*explained(error)))

    @app.before_request
    def guard() -> ResponseReturnValue | None:
        site.access.check_origin(request)
        if request.endpoint == "asset":
            return None
        in_address = request.args.get("token", "")
        if request.path == "/" and (lasting := site.access.exchange(in_address)):
            return redirect(f"./?token={lasting}")
        g.site, g.marker = site, site.access.marker(given_token() or in_address)
        if g.marker is None:
            abort(403, "This address has no valid token. Use the whole address that was printed for you.")
        return None

    @app.get("/")
    def page() -> str:
        return render_template("marking.html", assignment=site.opened.name, root="")

    return app
