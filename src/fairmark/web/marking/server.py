"""Starting `fairmark mark`, and saying where it is."""

from __future__ import annotations

import gc
import logging
import threading
import webbrowser
from collections.abc import Callable, Sequence
from typing import NoReturn

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook.history import current_user
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.access import Access, is_loopback
from fairmark.web.app import LARGEST_REQUEST
from fairmark.web.listening import answer_in_background, listen, own_address
from fairmark.web.marking.context import Site
from fairmark.web.marking.names import Names
from fairmark.web.marking.pages import create_app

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
    listener = listen(host, USUAL_PORTS if port is None else [port])
    answer_in_background(create_app(site), listener, threads=THREADS, max_request_body_size=LARGEST_REQUEST)

    address = f"{site.access.url or own_address(host, listener)}?token="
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


def _read_answers(opened: OpenAssignment) -> None:
    """While the browser starts, so that the first page need not wait."""
    try:
        for question in opened.questions[:1]:
            opened.answers.summaries(question, opened.marks(question))
        gc.freeze()  # all this stays, and going over it at each collection would make a page pause
    except (FairmarkError, OSError) as error:
        log.info("Answers will be read when a page asks for them: %s", error)
