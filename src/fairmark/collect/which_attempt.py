"""Whether an attempt in a download is newer than the one that submitted/ holds."""

from __future__ import annotations

from datetime import datetime

from fairmark.lms.download import Attempt
from fairmark.lms.record import Collected

NEW, REPLACED, UPDATED, UNCHANGED, OLDER = "new", "replaced", "updated", "unchanged", "older"


def decide(offered: Collected, held: Collected | None, attempt: Attempt, held_time: datetime | None) -> str:
    if held is None:
        return NEW
    same = offered.digest == held.digest
    if not same and held.team and attempt.team not in ("", held.team):  # the student has changed teams
        return REPLACED
    older_files = offered.source == held.source and offered.modified < held.modified
    if offered.upload and held.upload and offered.upload != held.upload:
        newer = offered.upload > held.upload
    elif (
        attempt.time and held_time and attempt.time != held_time and not (same and offered.time == held.time)
    ):
        # An LMS's times can come in a separate file, which may be newer than the zip.
        newer = attempt.time > held_time and not (older_files and offered.digest in held.earlier)
    elif same:
        relabelled = attempt.late not in (None, held.late) and not older_files
        return UPDATED if relabelled or (offered.time and not held.time) else UNCHANGED
    else:
        newer = offered.digest not in held.earlier and not older_files
    return OLDER if not newer else UPDATED if same else REPLACED


def decide_against_receipt(offered: Collected, held: Collected, attempt: Attempt, received: datetime) -> str:
    """Work that came through the server gives way only to other work that is known to be later."""
    if offered.digest == held.digest:
        return UNCHANGED
    return REPLACED if attempt.time and attempt.time > received else OLDER
