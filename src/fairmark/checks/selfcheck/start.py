"""Setting up a release's self-check in a notebook."""

from __future__ import annotations

import json
from functools import cache

from ..exercises.key import PublicKey, load
from ..variants import own_number
from .checker import SelfCheck
from .judged_cells import CellChecks


def start(data: bytes) -> SelfCheck:
    """Make `%%judge` available. `data` is the content of selfcheck.json."""
    stored = json.loads(data)
    cells = CellChecks(stored.get("judged", []))
    cells.install()
    usual = load(stored)
    differing = stored.get("variants", [[]])  # for each variant, the keys that are not the first one's

    @cache
    def keys_of(number: int) -> dict[str, PublicKey]:
        own = load({**stored, "exercises": differing[number]})
        return {public.key.name: public for public in (*usual, *own)}

    return SelfCheck(lambda: keys_of(own_number(len(differing))), cells.headlines)
