"""What a file or the gradebook says of one student."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field

from fairmark.basics.text import squashed, words

MAX_ID_BYTES = 100


@dataclass(slots=True)
class Person:
    id: str = ""  # in the gradebook; empty until the person is matched
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""  # the LMS's own number
    logins: list[str] = field(default_factory=list)  # usernames and student numbers
    participant: str = ""  # an LMS's number that holds for one assignment only

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        """For a list that the instructor reads."""
        key = self.id or next(iter(self.logins), "") or self.email or self.lms_user_id or self.participant
        named = key and self.name and squashed(key) != squashed(self.name)
        return f"{key} ({self.name})" if named else key or self.name

    def name_keys(self) -> set[str]:
        """Equal for `Ada King`, `King, Ada` and Canvas's `kingada`."""
        parts = words(self.name)[:12]
        return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}

    def suggest_id(self) -> str:
        """A name that is safe for a folder, a command line and a spreadsheet."""
        sources = [*self.logins, self.email.partition("@")[0], self.lms_user_id, self.name.replace(" ", "_")]
        for source in sources:
            printable = "".join(c if c.isprintable() else "_" for c in unicodedata.normalize("NFC", source))
            safe = re.sub(r'[/\\:*?"<>|]', "_", printable).lstrip(" .-=+@~_")
            if safe := safe.encode()[:MAX_ID_BYTES].decode(errors="ignore").rstrip(" ."):
                return safe
        return "student"


def split_name(name: str) -> tuple[str, str]:
    """First and last, from `Last, First` or `First Last`."""
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.rpartition(" ")
    return first.strip(), last.strip()
