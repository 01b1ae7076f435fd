"""Handing in, and what became of an attempt."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial
from io import BytesIO

from flask import Blueprint, Response, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from fairmark.gradebook import handins
from fairmark.gradebook.handins import Upload
from fairmark.lms.archive import Contents, File
from fairmark.pages.templating import heading
from fairmark.runner.policy import MIB
from fairmark.serving.keeping import archive_path
from fairmark.serving.receiving import LARGEST_UPLOAD_MB
from fairmark.serving.standing import Refused, Standing
from fairmark.web.course.context import course_site, full_name, own_standing, received, shown_time
from fairmark.web.marking.context import Data

MOST_FILES = 1_000
_MOST_FIELDS = 10

api = Blueprint("attempts", __name__)


@api.post("/assignments/<assignment>/attempts")
def hand_in(assignment: str) -> ResponseReturnValue:
    site = course_site()
    standing = own_standing(assignment)
    with site.receiver.admitting(standing):
        sent = _sent_files()
        agreed = request.form.getlist("agreed") if "ask" in request.form else None
        upload = site.receiver.receive(standing, sent, received(), agreed)
    if upload.problem:
        raise Refused(422, f"{upload.problem} It does not count, and replaces nothing.", id=upload.id)
    site.checks.add(upload)
    return {"id": upload.id, "received": _iso(upload.received), "notes": upload.notes}, 201


@api.get("/attempts/<id>")
def describe(id: str) -> Data:
    site = course_site()
    standing, upload = _own_attempt(id)
    report = upload.report or {}
    titles = site.live.release(upload.assignment).titles

    def title(notebook: str, cell: str) -> str:
        return heading(titles.get((notebook, cell), f"`{cell}`"))

    return {
        **summary(standing, upload, standing.counting_time()),
        "checks": [
            {**check, "titleHtml": title(check["notebook"], check["cell"])}
            for check in report.get("checks", [])
        ],
        "blank": [{"cell": cell, "titleHtml": title(name, cell)} for name, cell in report.get("blank", [])],
        "errors": report.get("errors", []),
        "notes": [*upload.notes, *report.get("notes", [])],
        "total": standing.total,
        "queue": site.checks.length,
        "isSlow": site.checks.is_slow(id),
    }


@api.get("/attempts/<id>/files")
def download(id: str) -> Response:
    standing, upload = _own_attempt(id)
    path = archive_path(standing.course, upload.assignment, upload.id)
    return send_file(path, "application/zip", as_attachment=True, download_name=f"{upload.id}.zip")


def summary(standing: Standing, upload: Upload, counting_time: datetime | None) -> Data:
    return {
        **check_counts(upload),
        "id": upload.id,
        "received": _iso(upload.received),
        "time": shown_time(upload.received),
        "by": full_name(standing.term.students, upload.student),
        "files": upload.files,
        "problem": upload.problem,
        "counts": upload.received == counting_time,
        "daysLate": standing.deadlines.days_late(upload.student, upload.received),
    }


def check_counts(upload: Upload) -> Data:
    checks = (upload.report or {}).get("checks", [])
    return {
        "status": "waiting" if upload.report is None else "checked",
        "passed": sum(check["passed"] for check in checks),
        "checked": len(checks),
    }


def _own_attempt(id: str) -> tuple[Standing, Upload]:
    """Another's attempt is refused in the same words as one that does not exist."""
    live = course_site().live
    with live.handins.reading(handins.SCHEMA) as db:
        upload = handins.find_upload(db, id)
        publications = handins.read_publications(db)
    if upload and upload.assignment in publications:
        standing = own_standing(upload.assignment, publications)
        if standing.may_see(upload):
            return standing, upload
    raise Refused(404, "You have no such attempt.")


def _sent_files() -> Contents:
    request.max_content_length = LARGEST_UPLOAD_MB * MIB
    request.max_form_parts = MOST_FILES + _MOST_FIELDS
    try:
        parts = request.files.getlist("files")
    except RequestEntityTooLarge:
        raise Refused(
            413,
            f"An upload can have {LARGEST_UPLOAD_MB} MB and {MOST_FILES:,} files. Leave out the data that "
            "you were given, or clear the notebook's outputs.",
        ) from None
    if not parts:
        raise Refused(400, 'No file came. Send your work as multipart form data, in the field "files".')
    contents = Contents()
    for part in parts:
        name, data = part.filename or "", part.read()
        path = tuple(each for each in name.replace("\\", "/").split("/") if each not in ("", "."))
        contents.add(File(path or ("unnamed",), name, len(data), 0, partial(BytesIO, data)))
    return contents


def _iso(moment: datetime) -> str:
    return moment.replace(tzinfo=UTC).isoformat()
