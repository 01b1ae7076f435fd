"""Starting `fairmark serve`, and saying where it is."""

from __future__ import annotations

import fcntl
import gc
import resource
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course
from fairmark.gradebook import handins
from fairmark.gradebook.history import current_user
from fairmark.gradebook.store import Store
from fairmark.runner.policy import MIB
from fairmark.serving.check_queue import CheckQueue
from fairmark.serving.full_grading import FullGrading
from fairmark.serving.links import USUAL_PORT
from fairmark.serving.live_course import LiveCourse
from fairmark.serving.receiving import LARGEST_UPLOAD_MB, MOST_AT_ONCE
from fairmark.serving.sandboxed import require_sandbox
from fairmark.web.access import Access, is_loopback
from fairmark.web.course.app import create_app
from fairmark.web.course.context import CourseSite
from fairmark.web.course.hub import Hub, is_a_service
from fairmark.web.listening import answer_in_background, listen, own_address

Say = Callable[[str], None]

_THREADS = 3 * MOST_AT_ONCE  # so that no student's uploads can take them all
_MOST_CONNECTIONS = 2_000
_FILES_A_CONNECTION = 4  # itself, and where its request and its reply are spooled, with one to spare
_IDLE_SECONDS = 30


class Options(NamedTuple):
    host: str | None
    port: int | None
    url: str
    jobs: int | None
    scheduler: str | None


def serve(folder: Path, course: Course, options: Options, say: Say) -> NoReturn:
    """Until the process is interrupted. What has a receipt is on disk, so there is nothing to finish."""
    live = LiveCourse(folder, course, say)
    if not options.scheduler:  # a cluster's workers try their own
        require_sandbox(course)
    hub = Hub() if is_a_service() else None
    usual = urlsplit(hub.listen_at if hub else "")
    host = options.host or usual.hostname or "127.0.0.1"
    port = usual.port or USUAL_PORT if options.port is None else options.port
    access = Access(Store(course), host, current_user(), options.url)

    with _alone(course):
        listener = listen(host, [port])
        prefix = hub.prefix if hub else urlsplit(access.url).path
        address = access.url or own_address(host, listener) + prefix.lstrip("/")
        _remember(live, address, is_given=bool(access.url))
        site = CourseSite(live, access, CheckQueue(live, options.jobs, options.scheduler), hub)
        site.receiver.finish_interrupted()
        site.checks.start()
        grading = FullGrading(live, site.checks, options.jobs, options.scheduler)
        grading.start()
        gc.freeze()
        answer_in_background(
            _under(prefix, create_app(site)),
            listener,
            threads=_THREADS,
            connection_limit=_room_for_connections(),
            channel_timeout=_IDLE_SECONDS,
            # Up to here the app refuses an upload, and says why.
            max_request_body_size=2 * LARGEST_UPLOAD_MB * MIB,
        )
        say("\n".join(_greeting(site, host, address)))
        try:
            site.main_thread.serve()
        finally:
            grading.stop()


@contextmanager
def _alone(course: Course) -> Iterator[None]:
    with (course.records / "serve.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FairmarkError(
                "`fairmark serve` is running for this course already. Stop that first."
            ) from None
        yield


def _remember(live: LiveCourse, address: str, *, is_given: bool) -> None:
    """For `fairmark links`. A public address stays until another is given."""
    with live.handins.writing(handins.SCHEMA) as db:
        earlier = urlsplit(handins.read_address(db)).hostname
        if is_given or not earlier or is_loopback(earlier):
            handins.save_address(db, address)


def _room_for_connections() -> int:
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(usual, _MOST_CONNECTIONS * _FILES_A_CONNECTION)
    allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
    return min(allowed // _FILES_A_CONNECTION, _MOST_CONNECTIONS)


def _under(prefix: str, app: WSGIApplication) -> WSGIApplication:
    """A proxy may pass its prefix on, or take it off. Every address in the pages is relative."""
    bare = unquote(prefix, "latin-1").rstrip("/")  # as WSGI has a path

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if bare and path == bare:
            start_response("302 Found", [("Location", prefix)])
            return []
        if path.startswith(f"{bare}/"):
            environ["PATH_INFO"] = path.removeprefix(bare)
        return app(environ, start_response)

    return answer


def _greeting(site: CourseSite, host: str, address: str) -> Iterator[str]:
    live, access = site.live, site.access
    yield f"Serving at {address}"
    if published := live.publications():
        yield f"Published: {', '.join(published)}."
    else:
        yield "Nothing is published yet. `fairmark publish ASSIGNMENT` shows one to students."
    link = f"{address}#token={access.tokens()[access.owner]}"
    file = live.course.records / "staff-link.txt"
    with replacing_file(file, 0o600) as kept:
        kept.write(f"{link}\n".encode())
    if sys.stdout.isatty():
        yield f"Your own link, which shows every student's work:\n  {link}"
    else:  # a service's output goes to a log
        yield f"Your own link, which shows every student's work, is in {file}"
    if not is_loopback(host):
        yield "Other machines can connect, and nothing is encrypted. Put a proxy with HTTPS in front."
    yield "Press Ctrl-C to stop."
