"""Listening on a port, and saying where."""

from __future__ import annotations

import gc
import logging
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from typing import NoReturn

from waitress.server import create_server

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook.history import current_user
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.access import Access, is_loopback
from fairmark.web.app import LARGEST_REQUEST, create_app
from fairmark.web.marking.context import Site
from fairmark.web.marking.names import Names

log = logging.getLogger(__name__)

# The same port each time if it is free, so that an open page finds a restarted server.
USUAL_PORTS = (*range(8740, 8750), 0)
THREADS = 8


def open_site(opened: OpenAssignment, host: str, owner: str = "", url: str = "") -> Site:
    return Site(opened, Access(opened.gradebook.store, host, owner or current_user(), url), Names(opened))


def serve(
    site: Site,
    host: str,
    port: int | None,
    guests: Sequence[str],
    say: Callable[[str], None],
    *,
    browser: bool,
) -> NoReturn:
    """Until the process is interrupted. Every save is complete by itself, so there is nothing to finish."""
    guests = [site.access.invite(name) for name in guests]
    listener = _listen(host, port)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(site), sockets=[listener], threads=THREADS, max_request_body_size=LARGEST_REQUEST
    )
    threading.Thread(target=server.run, daemon=True).start()

    name = socket.getfqdn() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"{site.access.url or f'http://{name}:{listener.getsockname()[1]}/'}?token="
    tokens, owner = site.access.tokens(), site.access.owner
    lines = [f"Marking {site.opened.name} as {owner}. Open this address, and keep it to yourself:"]
    lines += [f"  {address}{tokens[owner]}"]
    lines += [f"For {guest}:\n  {address}{tokens[guest]}" for guest in guests if guest != owner]
    if not is_loopback(host):
        lines += [
            "Other machines can connect, and nothing is encrypted. Prefer an SSH tunnel on an open network."
        ]
    say("\n".join([*lines, "Marks are saved as they are made. Press Ctrl-C to stop."]))
    if browser:
        threading.Thread(
            target=webbrowser.open, args=[address + site.access.one_time_token()], daemon=True
        ).start()
    threading.Thread(target=_read_answers, args=[site.opened], daemon=True).start()
    site.main_thread.serve()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for each in USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server((host, each), family=family)
        except (OSError, UnicodeError, TypeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
    where = host if port is None else f"port {port} of {host}"
    raise FairmarkError(f"Cannot listen on {where} ({cause}). Give another --port or --host.")


def _read_answers(opened: OpenAssignment) -> None:
    """While the browser starts, so that the first page need not wait."""
    try:
        for question in opened.questions[:1]:
            opened.answers.summaries(question, opened.marks(question))
        gc.freeze()  # all this stays, and going over it at each collection would make a page pause
    except (FairmarkError, OSError) as error:
        log.info("Answers will be read when a page asks for them: %s", error)
