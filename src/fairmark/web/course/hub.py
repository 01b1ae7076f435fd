"""Signing in through JupyterHub, which starts a service with its details in the environment."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from fairmark.basics.errors import FairmarkError
from fairmark.serving.standing import Refused

_SECONDS = 20


class HubUser(NamedTuple):
    name: str
    is_admin: bool
    groups: list[str]


def is_a_service() -> bool:
    """A user's own server on a Hub has most of these variables too, but not this one."""
    return "JUPYTERHUB_SERVICE_NAME" in os.environ


class Hub:
    """The Hub gives a code only to those who may use the service, and says whose the code is."""

    def __init__(self) -> None:
        self.prefix = _variable("SERVICE_PREFIX")
        self.listen_at = _variable("SERVICE_URL")
        self._api = _variable("API_URL").rstrip("/")
        self._secret = _variable("API_TOKEN")
        self._client = {
            "client_id": _variable("CLIENT_ID"),
            "redirect_uri": os.environ.get("JUPYTERHUB_OAUTH_CALLBACK_URL") or f"{self.prefix}oauth_callback",
        }
        pages = os.environ.get("JUPYTERHUB_HOST", "") + os.environ.get("JUPYTERHUB_BASE_URL", "/")
        self.sign_in_page = f"{pages}hub/api/oauth2/authorize?response_type=code&{urlencode(self._client)}"

    def user_with(self, code: str) -> HubUser:
        form = {"grant_type": "authorization_code", "code": code, "client_secret": self._secret}
        token = self._ask("oauth2/token", self._secret, urlencode(form | self._client).encode())
        user = self._ask("user", token["access_token"])
        return HubUser(user["name"], bool(user.get("admin")), user.get("groups", []))

    def _ask(self, path: str, token: str, body: bytes | None = None) -> Any:
        request = Request(f"{self._api}/{path}", body, {"Authorization": f"token {token}"})
        try:
            # The Hub is beside us, and its secret is not for a web proxy.
            with build_opener(ProxyHandler({})).open(request, timeout=_SECONDS) as reply:
                return json.load(reply)
        except HTTPError:
            raise Refused(401, "JupyterHub did not accept that sign-in. Sign in again.") from None
        except OSError as error:
            raise FairmarkError(f"JupyterHub does not answer at {self._api} ({error}).") from error


def _variable(name: str) -> str:
    if value := os.environ.get(f"JUPYTERHUB_{name}"):
        return value
    raise FairmarkError(
        f"JupyterHub has not set JUPYTERHUB_{name}. Give the service a `url` and a `command` in its settings."
    )
