"""Blackboard: {assignment}_{username}_attempt_{time}_{file name}, with a .txt receipt for each attempt."""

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
from fairmark.collect.layouts.attempt import Attempt, CourseFacts, Reading
from fairmark.course.students import folded
from fairmark.lms.archive import DAMAGE, File, safe_name
from fairmark.lms.headings import BLACKBOARD
from fairmark.lms.people import Person, split_name

_MAX_RECEIPT_BYTES = 2**20
_NAME = re.compile(r"(?P<prefix>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")


@dataclass
class _Receipt:
    """Read by the shape of its lines, as their labels are translated."""

    sender: Person | None = None
    original_names: dict[str, str] = field(default_factory=dict)


def read(files: list[File], facts: CourseFacts) -> Reading:
    reading = Reading(BLACKBOARD)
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
    return reading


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
