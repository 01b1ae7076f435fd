"""What packing adds to a notebook, and how to take it out again when the notebook is handed in.

Students keep packed notebooks for a whole term. So if the cell's text ever changes, its old lines must stay
in `_OUR_LINES`.
"""

from __future__ import annotations

import base64
import re
from functools import reduce

from rapidfuzz import fuzz, process

# What to do with a different file of the same name, as the comment of an entry in the zip. With no comment,
# that file is renamed, so that nothing of the student's is lost.
KEEP, REPLACE = b"keep", b"replace"

_OPENING = '''\
# @title Run this cell first: it unpacks the files that this notebook needs {display-mode: "form"}
# Packed by fairmark, format 1. There is nothing to edit here, and nothing here is marked.
def _unpack_assignment(packed_text):
    import base64 as b64, importlib as importer, io as streams, pathlib as paths, zipfile as zips, zlib
    try:  # read all of the packed files before writing any
        packed_zip = zips.ZipFile(streams.BytesIO(b64.b64decode(packed_text.replace("packed:", ""))))
        packed_files = [(entry, packed_zip.read(entry)) for entry in packed_zip.infolist()]
    except Exception:  # the packed text has been edited
        raise ValueError("This cell is damaged. Copy it from a fresh download of the notebook.") from None
    for packed_entry, packed_bytes in packed_files:
        packed_path = paths.Path(packed_entry.filename)
        already_there = packed_path.read_bytes() if packed_path.is_file() else None
        if already_there == packed_bytes or (already_there is not None and packed_entry.comment == b"keep"):
            continue  # to the next packed file
        if already_there is not None and packed_entry.comment != b"replace":
            set_aside = packed_path.replace(f"{packed_path}.{zlib.crc32(already_there):08x}.old")
            print(f"A different {packed_path} was here. It is kept as {set_aside}.")
        packed_path.parent.mkdir(parents=True, exist_ok=True)
        packed_path.write_bytes(packed_bytes)
    importer.invalidate_caches()  # so that the unpacked modules can be imported at once
    print("Ready. If you are given a new runtime, run this cell again.")
_unpack_assignment("""'''
_CLOSING = '""")  # the end of the packed files'
_OUR_LINES = [line.strip() for line in [*_OPENING.split("\n"), _CLOSING]]
_UNMISTAKABLE = [line for line in _OUR_LINES if len(line) > 60 or line == _CLOSING]
# Every sign of packing holds one of these. Few cells do, so this spares the search for the rest.
_ANY_SIGN = ["pack", *(line for line in _UNMISTAKABLE if "pack" not in line)]

_LINE_LENGTH = 1000  # editors are slow on one huge line
_MOST_LINES = 50_000  # over three times what the largest packed cell has
_DATA = re.compile(r"packed:[A-Za-z0-9+/=]*")
_SURE_SIGN = re.compile(r"packed:[A-Za-z0-9+/=]{60}")
_DAMAGED_DATA = re.compile(r"\S*[A-Za-z0-9+/=]{60}.*")
_LEAST_LIKENESS = 85  # of 100, for a line to count as one of ours with a slip in it
_PICTURE = re.compile(r"data:image/[\w.+-]+;packed=((?:[0-9a-f]{2})+);base64,[A-Za-z0-9+/=]*")


def cell_source(archive: bytes) -> str:
    """Code that writes the files of this zip into the working folder."""
    text = base64.b64encode(archive).decode()
    lines = [f"packed:{text[start : start + _LINE_LENGTH]}" for start in range(0, len(text), _LINE_LENGTH)]
    return "\n".join([_OPENING, *lines, _CLOSING])


def picture_address(address: str, media_type: str, content: bytes) -> str:
    """An address that holds the picture itself, and remembers the one that it replaces."""
    return f"data:{media_type};packed={address.encode().hex()};base64,{base64.b64encode(content).decode()}"


def without_packing(source: str) -> str | None:
    """A cell's text as it would be had the notebook never been packed. None if there would be no such cell.

    It goes by the text alone, line by line, so it also finds a packed cell that was cut short, split,
    commented out or stripped of its metadata. Whatever a student added to that cell is returned.
    """
    if not any(sign in source for sign in _ANY_SIGN):
        return source
    source = _PICTURE.sub(lambda found: bytes.fromhex(found[1]).decode(errors="replace"), source)
    if not _SURE_SIGN.search(source) and not any(line in source for line in _UNMISTAKABLE):
        return source
    lines = source.split("\n")
    if len(lines) > _MOST_LINES:
        return source
    theirs = []
    for number, line in enumerate(lines):
        beside_data = any("packed:" in each for each in lines[max(number - 1, 0) : number + 2])
        if beside_data and _DAMAGED_DATA.fullmatch(line.strip()):
            continue
        rest = _without_our_text(line, last=number == len(lines) - 1 and _CLOSING not in source)
        if rest == line or rest.strip("# \t"):
            theirs.append(rest)
    return "\n".join(theirs).strip("\n") if any(map(str.strip, theirs)) else None


def _without_our_text(line: str, last: bool) -> str:
    text = line.strip("# \t")
    if _DATA.fullmatch(text):
        return ""
    if any(ours in line for ours in _OUR_LINES):
        return reduce(lambda rest, ours: rest.replace(ours, ""), _OUR_LINES, line)
    cut_short = last and any(whole.startswith(line) for whole in [*_OPENING.split("\n"), _CLOSING, "packed:"])
    mistyped = process.extractOne(text, _OUR_LINES, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
    return "" if cut_short or mistyped else line
