"""Setting up a release's self-check in a notebook."""

from __future__ import annotations

import json

from ..exercises.key import load
from .checker import SelfCheck
from .judged_cells import CellChecks


def start(data: bytes) -> SelfCheck:
    """Make `%%judge` available. `data` is the content of selfcheck.json."""
    stored = json.loads(data)
    cells = CellChecks(stored.get("judged", []))
    cells.install()
    keys = {public.key.name: public for public in load(stored)}
    return SelfCheck(lambda: keys, cells.headlines)
