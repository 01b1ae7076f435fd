"""Keeps hidden tests, mark schemes and the server's paths out of what a student's code printed."""

from __future__ import annotations

import html
import json
import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

WITHHELD = "[hidden]"
# A shorter line, such as `else:`, could be anyone's. It is withheld only beside a longer one.
_DISTINCTIVE = 10
_PART = r"""[^\s/\\'"`<>:,;()\[\]{}|]+"""
_PATH = re.compile(rf"(?:file://|(?<![\w/<.+)\]}}…~*])~?)/(?:[^\W\d]|\.){_PART}(?:/{_PART})+/?|~/{_PART}")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


class Redactor:
    def __init__(self, secret_lines: Iterable[str], course_root: Path) -> None:
        self._secrets = {form for line in secret_lines for form in _printed_forms(line)}
        self._distinctive = [secret for secret in self._secrets if len(secret) >= _DISTINCTIVE]
        self._known_folders = _known_folders(course_root)

    def __call__(self, text: str) -> str:
        text = without_terminal_codes(text)
        if self.holds_secret(text):
            lines = [WITHHELD if self._is_secret(_squeezed(line)) else line for line in text.split("\n")]
            # A secret that was wrapped over several lines cannot be cut out neatly.
            text = WITHHELD if self.holds_secret(rest := "\n".join(lines)) else rest
        return self.without_paths(text)

    def holds_secret(self, text: str) -> bool:
        squeezed = _squeezed(text)
        return any(secret in squeezed for secret in self._distinctive)

    def without_paths(self, text: str) -> str:
        if "/" not in text:
            return text
        return _PATH.sub(_file_name, self._known_folders.sub(_file_name, text))

    def _is_secret(self, line: str) -> bool:
        return any(secret in line for secret in self._secrets)


def _squeezed(text: str) -> str:
    return "".join(text.split())


@lru_cache(maxsize=4096)
def _printed_forms(line: str) -> frozenset[str]:
    """As typed, inside a repr, inside JSON (the notebook's own file) and inside HTML."""
    forms = (line, repr(line)[1:-1], repr(line + '"')[1:-2], json.dumps(line)[1:-1])
    return frozenset(_squeezed(form) for form in (*forms, html.escape(line), html.escape(line, quote=False)))


@lru_cache(maxsize=8)
def _known_folders(course_root: Path) -> re.Pattern[str]:
    """These may have a space in them or a single part, which the general pattern would miss."""
    folders = {str(course_root), sys.prefix, sys.base_prefix, str(Path.home())} - {"/"}
    choices = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return re.compile(rf"(?<![\w<+])(?:{choices})(?!\w)(?:/{_PART})*")


def _file_name(path: re.Match[str]) -> str:
    """A file's name helps in reading a traceback. A folder's may be someone's login."""
    name = path[0].rpartition("/")[2]
    return f"…/{name}" if re.search(r"\w\.[A-Za-z]", name) else "…"
