"""The files of a folder or a zip, without the clutter and without those that are unsafe to copy."""

from __future__ import annotations

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode

MAX_DOWNLOAD_GB = 50
MAX_DOWNLOAD_FILES = 500_000
MAX_FOLDER_DEPTH = 40
MAX_NAME_BYTES = 240  # file systems allow 255, and a repeated name gains a number
MAX_PATH_BYTES = 2000

# What zipfile raises for a damaged archive.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)
_CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".ipynb_checkpoints", "__pycache__"}
_CLUTTER |= {".git", ".venv", ".virtual_documents"}


@dataclass(frozen=True)
class File:
    path: tuple[str, ...]  # where it is to go
    origin: str  # where it came from, for messages
    size: int
    modified: float
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def is_notebook(self) -> bool:
        return ".ipynb" in self.name.lower()

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    def at(self, *path: str) -> File:
        return replace(self, path=path)


@dataclass
class Contents:
    files: list[File] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # each a name and the reason

    def add(self, file: File, fault: str = "") -> None:
        if any(part.lower() in _CLUTTER or part.startswith("._") for part in file.path):
            return
        if fault := fault or _path_fault(file.path):
            self.refused.append(f"{file.origin[:300]}: {fault}")
        else:
            self.files.append(file)


@contextmanager
def open_download(path: Path) -> Iterator[Contents]:
    if path.is_dir():
        yield _within_limits(path, list_folder(path))
        return
    if not path.is_file():
        raise FairmarkError(f"{path} does not exist. Give the zip from the LMS, or a folder.")
    try:
        archive = zipfile.ZipFile(path)
    except PermissionError:
        raise
    except DAMAGE:
        raise FairmarkError(
            f"{path} is not a zip, or is cut short. Download it again, or unpack it and give the folder."
        ) from None
    with archive:
        yield _within_limits(path, list_zip(archive))


def list_zip(archive: zipfile.ZipFile, origin: str = "") -> Contents:
    contents = Contents()
    for member in archive.infolist():
        name = member.filename
        if not (name.isascii() or member.flag_bits & 0x800):  # macOS writes UTF-8 without saying so
            name, _ = decode(name.encode("cp437", "replace"), "cp437")
        name = name.replace("\\", "/")
        if name.endswith("/"):
            continue
        path = tuple(part for part in name.split("/") if part not in ("", "."))
        modified = int("".join(f"{part:02}" for part in member.date_time))
        file = File(path, origin + name, member.file_size, modified, partial(archive.open, member))
        contents.add(file, _member_fault(member, name))
    return contents


def list_folder(root: Path) -> Contents:
    contents = Contents()
    waiting: list[tuple[str, ...]] = [()]
    while waiting and len(contents.files) <= MAX_DOWNLOAD_FILES:
        parent = waiting.pop()
        folder = root.joinpath(*parent)
        try:
            listed = {name: (folder / name).lstat() for name in sorted(os.listdir(folder))}
        except OSError as error:
            contents.refused.append(f"{'/'.join(parent) or root}: it cannot be opened ({error.strerror})")
            continue
        for name, status in listed.items():
            path, place = (*parent, name), folder / name
            file = File(path, "/".join(path), status.st_size, status.st_mtime, partial(open_bytes, place))
            if not stat.S_ISDIR(status.st_mode):
                contents.add(file, _kind_fault(status.st_mode))
            elif len(path) > MAX_FOLDER_DEPTH:
                contents.add(file)
            elif name.lower() not in _CLUTTER:
                waiting.append(path)
    return contents


def open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def safe_name(name: str) -> bool:
    return name not in ("", ".") and not re.search(r"[/\\\0]", name) and not _path_fault((name,))


def _within_limits(path: Path, contents: Contents) -> Contents:
    if len(contents.files) > MAX_DOWNLOAD_FILES:
        raise FairmarkError(f"{path} holds over {MAX_DOWNLOAD_FILES:,} files. Collect it in parts.")
    if sum(file.size for file in contents.files) > MAX_DOWNLOAD_GB * 2**30:
        largest = max(contents.files, key=lambda file: file.size)
        raise FairmarkError(
            f"{path} unpacks to over {MAX_DOWNLOAD_GB} GB; its largest file is {largest.origin}. "
            "Collect it in parts."
        )
    return contents


def _member_fault(member: zipfile.ZipInfo, name: str) -> str:
    if re.match("/|[A-Za-z]:/", name):
        return "its path leaves the folder"
    if member.flag_bits & 0x1:
        return "it needs a password"
    # zipfile cannot bound the memory that the other methods take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is not compressed in the usual way (deflate)"
    return "it is a link" if stat.S_ISLNK(member.external_attr >> 16) else ""


def _kind_fault(mode: int) -> str:
    return (
        "" if stat.S_ISREG(mode) else "it is a link" if stat.S_ISLNK(mode) else "it is not an ordinary file"
    )


def _path_fault(path: tuple[str, ...]) -> str:
    if not path or ".." in path:
        return "its path leaves the folder"
    if any("\0" in part for part in path):
        return "no file can have its name"
    if len(path) > MAX_FOLDER_DEPTH:
        return f"it is over {MAX_FOLDER_DEPTH} folders deep"
    lengths = [len(os.fsencode(part)) for part in path]
    return "its name is too long" if max(lengths) > MAX_NAME_BYTES or sum(lengths) > MAX_PATH_BYTES else ""
