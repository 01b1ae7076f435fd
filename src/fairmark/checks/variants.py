"""Giving each student one of several versions of an assignment, by their id."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Collection

BLANK_ID = "Your id is blank. Type it in the cell that asks for it, and run the notebook again from there."

last_id: str | None = None  # that `variant` was given in this process


def variant(student: str | int, *, of: int) -> int:
    """Which version of the assignment a student has. Call it in a read-only cell.

    Parameters
    ----------
    student
        The variable in which students type their id. Letter case and spaces do not matter.
    of
        How many versions there are, written as a number.

    Returns
    -------
    A whole number from 0 to `of - 1`. A blank id gives 0.

    Examples
    --------
    >>> side = 20 + variant(STUDENT, of=12)
    """
    global last_id
    last_id = str(student)
    if not plain_id(last_id):
        print(BLANK_ID)
    return number_for(last_id, of)


def own_number(count: int) -> int:
    """The variant of the notebook in this process."""
    return number_for(last_id or "", count)


def plain_id(id: str) -> str:
    return "".join(unicodedata.normalize("NFKC", id).casefold().split())


def is_own(id: str, own_ids: Collection[str] | None) -> bool:
    return own_ids is None or (bool(plain_id(id)) and plain_id(id) in map(plain_id, own_ids))


def number_for(id: str, count: int) -> int:
    """Released notebooks depend on this, so it must never change."""
    plain = plain_id(id)
    digest = hashlib.sha256(plain.encode(errors="replace")).digest()
    return int.from_bytes(digest, "big") % count if plain else 0
