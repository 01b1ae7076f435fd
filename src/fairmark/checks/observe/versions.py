"""The libraries that a notebook uses. Under another major version, a right answer can give another result."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any


def versions_in(names: dict[str, Any]) -> dict[str, str]:
    """By the name of each library that the notebook has imported whole."""
    versions = {}
    for value in list(names.values()):
        if type(value) is ModuleType:
            library = value.__name__.partition(".")[0]
            if version := _version_of(library):
                versions[library] = version
    return dict(sorted(versions.items()))


def other_versions(learnt_with: dict[str, str]) -> list[str]:
    """A sentence on each library whose major version here is not the one that gave the expected results."""
    lines = []
    for library, theirs in learnt_with.items():
        ours = _version_of(library)
        major = theirs.partition(".")[0]
        if ours and ours.partition(".")[0] != major:
            lines.append(
                f"This check expects what {library} {theirs} gives, and you have {ours}, so a right answer "
                f"can fail here. Grading uses {theirs}. To match it, install {library} {major}, and restart."
            )
    return lines


def _version_of(library: str) -> str:
    if library in sys.stdlib_module_names:
        return ""
    version = getattr(sys.modules.get(library), "__dict__", {}).get("__version__")
    return str(version) if isinstance(version, str) else ""
