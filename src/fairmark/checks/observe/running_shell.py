"""Finding IPython without importing it."""

from __future__ import annotations

import sys
from typing import Any


def running_shell() -> Any:
    """The notebook's IPython shell, or None outside one."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
