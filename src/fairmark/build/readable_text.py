"""A released file as a student could read it: archives unpacked, and exports turned back into text."""

from __future__ import annotations

import bz2
import gzip
import html
import io
import json
import logging
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from fairmark.basics.text import decode
from fairmark.build.tables import Row, read_rows
from fairmark.runner.policy import MIB

log = logging.getLogger(__name__)

LARGEST = 100 * MIB  # of each file, this much is read
MOST_UNPACKED = 2048 * MIB
DEEPEST = 5
_COMPRESSED = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_PUNCTUATION = str.maketrans(";\t", ",,", ' "')
_LINE_END = re.compile(r"<br\b[^<>]*>|</(?:p|div|pre|w:p|text:p)>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_HIGHLIGHTED = re.compile(r"\\PY\{[^{}]*\}\{((?:[^{}]|\{\})*)\}")
_TEX_NAMES = "bs us ob cb ca am lt gt sh pc dl hy sq dq ti"
_TEX_ESCAPES = dict(zip(_TEX_NAMES.split(), "\\_{}^&<>#%$-'\"~", strict=True))


class TooMuchToRead(Exception):
    """The message completes a sentence that begins with the file's name."""


@dataclass
class Reading:
    name: str
    data: bytes  # the first LARGEST bytes
    texts: list[str]

    @cached_property
    def rows(self) -> set[str]:
        """Its lines, without what differs when a table is saved again: spaces, quotes and the separator."""
        text = self.texts[0].translate(_PUNCTUATION) if self.texts else ""
        return set(text.splitlines()) - {""}

    @cached_property
    def table(self) -> list[Row]:
        return read_rows(self.texts[0]) if self.texts else []


def readings(name: str, content: Path | bytes) -> Iterator[Reading]:
    """The file itself, and each file that it holds."""
    room = MOST_UNPACKED

    def read(name: str, file: IO[bytes], depth: int) -> Iterator[Reading]:
        nonlocal room
        data = file.read(LARGEST)
        room -= len(data)
        if room < 0 or depth > DEEPEST:
            limits = f"{MOST_UNPACKED // MIB} MiB, or archives {DEEPEST} deep"
            raise TooMuchToRead(f"holds more than {limits}, which is too much to check for secrets")
        members = _members(data, file if depth == 0 else io.BytesIO(data))
        yield Reading(name, data, [] if members else _texts(name, data))
        try:
            for inner, member in members or ():
                yield from read(f"{inner} in {name}" if inner else name, member, depth + 1)
        except TooMuchToRead:
            raise
        except Exception as error:  # a student could not open it either
            log.info("%s could not be unpacked further: %r", name, error)

    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        yield from read(name, file, 0)


def _members(data: bytes, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]] | None:
    def in_zip() -> Iterator[tuple[str, IO[bytes]]]:
        archive = zipfile.ZipFile(file)
        for member in archive.infolist():
            if not member.flag_bits & 1:  # it has no password
                yield member.filename, archive.open(member)

    def in_tar() -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=file) as archive:
            for member in archive:
                if member.isfile() and (opened := archive.extractfile(member)):
                    yield member.name, opened

    file.seek(0)
    if data.startswith(b"PK\x03\x04"):
        return in_zip()
    opener = next((opener for magic, opener in _COMPRESSED.items() if data.startswith(magic)), None)
    if opener or data[257:262] == b"ustar":
        try:
            is_tar = tarfile.is_tarfile(file)
        except (EOFError, OSError, zlib.error):
            return None
        file.seek(0)
        return in_tar() if is_tar or not opener else iter([("", opener(file))])  # type: ignore[operator]
    return None


def _texts(name: str, data: bytes) -> list[str]:
    try:
        if data.startswith(b"%PDF"):
            from pypdf import PdfReader

            return ["\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)]
        text = decode(data)[0]
        if text.lstrip().startswith("{") and '"cells"' in text:
            return [text, *("".join(cell["source"]) for cell in json.loads(text)["cells"])]
    except Exception as error:
        log.info("%s could not be read as what it seems to be: %r", name, error)
        return [data.decode(errors="replace")]
    if "\\PY{" in text:  # a LaTeX export, with its code highlighted
        plain = _HIGHLIGHTED.sub(r"\1", text)
        return [re.sub(r"\\PYZ(\w\w)\{\}", lambda escape: _TEX_ESCAPES.get(escape[1], ""), plain)]
    if "</" in text:
        return [text, html.unescape(_TAG.sub("", _LINE_END.sub("\n", text)))]
    return [text]
