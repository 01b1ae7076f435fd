"""Blackboard.

In a download, each file is named {assignment}_{username}_attempt_{time}_{file name}, and each attempt has a
.txt receipt. The sheet has a column headed `Title [Total Pts: 10 Score] |123` for each assignment.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from fairmark.basics.text import decode
from fairmark.basics.times import to_utc
from fairmark.course.students import folded
from fairmark.lms.archive import DAMAGE, File, safe_name
from fairmark.lms.download import Attempt, CourseFacts, Reading
from fairmark.lms.grid import Row
from fairmark.lms.headings import Headings, Titles, by_title
from fairmark.lms.people import Person, split_name
from fairmark.lms.sheet import Column, Sheet

NAME = "Blackboard"
TELLTALE = r"_attempt_\d"

_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<points>[^\[\]]*)\])?\s*\|\s*(?P<number>\d+)")
_MAX_RECEIPT_BYTES = 2**20
_NAME = re.compile(r"(?P<prefix>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")


class BlackboardSheet(Sheet):
    system = NAME

    @classmethod
    def recognise(cls, titles: Titles, below: list[Row]) -> Headings | None:
        if not any(_COLUMN.fullmatch(title) and "[" in title for title in titles.texts):
            return None
        headings = by_title(titles)
        headings.take_participant_for_login()
        if headings.logins:
            return headings
        if len(titles.texts) > 3:  # translated: the first three columns keep their order
            return Headings({"last_name": 0, "first_name": 1}, [2])
        return None

    def described(self, column: Column) -> Column:
        match = _COLUMN.fullmatch(column.heading)
        if not match:
            return column
        points = re.search(r"\d[\d.,]*", match["points"] or "")
        maximum = points[0] if points else ""
        return Column(column.index, column.heading, match["title"], match["number"], maximum)

    def takes_marks(self, column: Column) -> bool:
        return bool(column.number)


@dataclass
class _Receipt:
    """Read by the shape of its lines, as their labels are translated."""

    sender: Person | None = None
    original_names: dict[str, str] = field(default_factory=dict)


def read(files: list[File], facts: CourseFacts) -> Reading | None:
    reading = Reading(NAME)
    uploads: dict[tuple[str, datetime], list[tuple[str, File]]] = defaultdict(list)
    receipts: dict[tuple[str, datetime], File] = {}
    for file in files:
        match = _NAME.fullmatch(file.path[0])
        if (
            not match
            or not (time := _time(match["time"], facts))
            or not safe_name(match["file"] or "receipt")
        ):
            reading.unmatched.append(file)
        elif match["file"]:
            uploads[match["prefix"], time].append((match["file"], file))
        else:
            receipts[match["prefix"], time] = file

    stated = {key: _read_receipt(file, key[0]) for key, file in receipts.items()}
    senders = {prefix: receipt.sender for (prefix, _), receipt in stated.items() if receipt.sender}
    attempts = sorted(uploads.keys() | receipts.keys())
    titles = {prefix[: -len(sender.logins[0])] for prefix, sender in senders.items()}
    shared = os.path.commonprefix([prefix for prefix, _ in attempts])  # noqa: RUF071 (names, not paths)
    for key in attempts:
        prefix, time = key
        if prefix not in senders:
            senders[prefix] = Person(logins=[username := _guess_username(prefix, titles, shared, facts)])
            reading.notes.append(
                f"{prefix} has no readable .txt receipt. Its username is taken as {username}."
            )
        originals = stated.get(key, _Receipt()).original_names
        own = [file.at(originals.get(file.path[0], name), *file.path[1:]) for name, file in uploads[key]]
        # With no file, the receipt holds whatever the student typed.
        reading.attempts.append(Attempt(senders[prefix], own or [receipts[key].at("receipt.txt")], time))
    return reading if reading.attempts else None


def _time(text: str, facts: CourseFacts) -> datetime | None:
    try:
        return to_utc(datetime.strptime(text, "%Y-%m-%d-%H-%M-%S"), facts.timezone)
    except (ValueError, OverflowError):
        return None


def _read_receipt(file: File, prefix: str) -> _Receipt:
    text = ""
    with suppress(*DAMAGE), file.open() as stream:
        text, _ = decode(stream.read(_MAX_RECEIPT_BYTES))
    values = [line.partition(":")[2].strip() for line in text.splitlines() if line.strip()]
    receipt = _Receipt()
    for value in values:
        name, _, username = value.removesuffix(")").rpartition("(")
        if value.endswith(")") and username and folded(prefix).endswith(f"_{folded(username.strip())}"):
            first, last = split_name(" ".join(name.split()))
            receipt.sender = Person(
                first_name=first, last_name=last, logins=[prefix[-len(username.strip()) :]]
            )
            break
    for original, stored in pairwise(values):
        if stored.startswith(f"{prefix}_attempt_") and safe_name(original):
            receipt.original_names[stored] = original
    return receipt


def _guess_username(prefix: str, titles: set[str], shared: str, facts: CourseFacts) -> str:
    endings = [prefix[cut.end() :] for cut in re.finditer("_(?=.)", prefix)]
    after_title = (ending for ending in endings if prefix.removesuffix(ending) in titles)
    known = (ending for ending in endings if facts.student_called(ending))
    after_shared = [ending for ending in endings if shared.startswith(prefix.removesuffix(ending))]
    return next(after_title, "") or next(known, "") or (after_shared or endings)[-1]
