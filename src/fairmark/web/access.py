"""Who may use the pages: each marker's token, and the checks that every request must pass.

There are no cookies, as a browser sends those of 127.0.0.1 to every port, and on behalf of other sites.
"""

from __future__ import annotations

import hmac
import ipaddress
import os
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Request, abort

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import secret_key
from fairmark.gradebook import markers
from fairmark.gradebook.history import OUTSIDE
from fairmark.gradebook.store import Store

LONGEST_NAME = 60
HEADERS = {
    # A student's HTML is sanitised. Were that to fail, this still lets it run nothing and fetch nothing.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the token can be in the page's address
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Access:
    def __init__(self, store: Store, host: str, owner: str, url: str = "") -> None:
        """`owner` started the server, and alone may add and remove markers. `url` is a proxy's address."""
        self.url = public_address(url) if url else ""
        self._store = store
        self.owner = self.invite(owner)
        # The key is apart from the store, which others may read or be sent. Each account has its own.
        self._key = secret_key(store.path.with_name(f"marking-{os.getuid()}.key"))
        self._one_time = {secrets.token_urlsafe(24): self.owner}
        self._names = {"localhost", host.lower(), urlsplit(self.url).hostname or "localhost"}
        self._shared = not is_loopback(host)
        if self._shared:
            self._names |= {socket.gethostname().lower(), socket.getfqdn().lower()}

    def invite(self, name: str) -> str:
        name = " ".join(name.split())
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or name == OUTSIDE:
            raise FairmarkError(f"A marker needs a name of 1 to {LONGEST_NAME} ordinary characters.")
        with self._store.writing(markers.SCHEMA) as db:
            markers.add_marker(db, name)
        return name

    def remove(self, name: str) -> None:
        if name == self.owner:
            raise FairmarkError("You started these pages, so you cannot be removed from them.")
        with self._store.writing(markers.SCHEMA) as db:
            markers.remove_marker(db, name)

    def tokens(self) -> dict[str, str]:
        """By marker. They outlast a restart, so an open page carries on."""
        with self._store.reading(markers.SCHEMA) as db:
            salts = markers.read_markers(db)
        return {
            name: hmac.new(self._key, salt.encode(), "sha256").hexdigest()[:40]
            for name, salt in salts.items()
        }

    def one_time_token(self) -> str:
        """For the browser's command line, which other users of the machine can read."""
        return next(iter(self._one_time))

    def exchange(self, one_time: str) -> str | None:
        return self.tokens().get(self._one_time.pop(one_time, ""))

    def check_origin(self, request: Request) -> None:
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            abort(
                403,
                "These pages do not answer to that name. Use the address that was printed when they started, "
                "or start them with your proxy's address as --url.",
            )
        site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        # Behind a proxy the Origin is not the Host, and then the browser's own word settles it.
        ours = (host, urlsplit(self.url).netloc or host)
        foreign = site not in (None, "none") or (
            origin is not None and origin.partition("://")[2] not in ours
        )
        following_a_link = request.method == "GET" and request.path == "/" and origin is None
        if foreign and site != "same-origin" and not following_a_link:
            abort(403, "This request came from another site, and was refused.")

    def marker(self, token: str) -> str | None:
        for name, own in self.tokens().items():
            if hmac.compare_digest(own.encode(), token.encode(errors="replace")):
                return name
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, so only our names and bare addresses pass.

        The port is not compared, as a tunnel may change it.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (
                name in self._names or ipaddress.ip_address(name).is_loopback or self._shared
            )
        except ValueError:
            return False


def public_address(url: str) -> str:
    """With one slash at its end."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}/"
    raise FairmarkError(f"--url {url} is not a web address. Give one like https://hub.example.org/marking/.")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
