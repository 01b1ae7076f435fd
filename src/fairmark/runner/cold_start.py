"""When loading libraries ahead of a notebook would change what the notebook does."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SETS_VARIABLE = re.compile(
    r"environ\s*(\[[^\]\n]{1,200}\]\s*\+?=(?!=)|\.(update|setdefault|pop)\b|\|=)"
    r"|putenv|load_dotenv|^[ \t]*%(set_)?env[ \t]+\w+[ =]",
    re.MULTILINE,
)
# Matplotlib reads this from the working folder, once, when it is imported.
SETTINGS_FILE = "matplotlibrc"


def sets_variable(source: str) -> bool:
    """Many libraries read the environment only when they are imported."""
    return _SETS_VARIABLE.search(source) is not None


def replaces_library(files: Iterable[str], loaded: frozenset[str]) -> bool:
    """Whether one of the files beside a notebook configures a loaded library, or has its name."""
    for name in files:
        module = name.removesuffix("/__init__.py").removesuffix(".py")
        if (module != name and module in loaded) or (name == SETTINGS_FILE and "matplotlib" in loaded):
            return True
    return False
