"""What the student's process can import for itself, and so need not be sent."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from ..observe.watch import is_installed

_OUR_PACKAGE = __name__.split(".")[0]


def library_name(value: Any) -> tuple[str, str] | None:
    """The module and name under which the student's process can import the same thing."""
    if isinstance(value, ModuleType):
        module, name = value.__name__, ""
    elif callable(value):
        owner = getattr(value, "__objclass__", value)  # `str.lower` has no module of its own
        module = getattr(owner, "__module__", None) or "numpy"  # and nor has a ufunc
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "")
    else:
        return None
    home = sys.modules.get(module)
    if home is None or module.split(".")[0] in (_OUR_PACKAGE, "__main__"):
        return None
    if not (module in sys.builtin_module_names or is_installed(getattr(home, "__file__", None) or "")):
        return None
    found: Any = home
    for part in filter(None, name.split(".")):
        found = getattr(found, part, None)
    return (module, name) if found is value else None
