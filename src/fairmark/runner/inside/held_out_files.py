"""Files that pass between an answer and a test of held-out data, which has a folder of its own.

The test gets the student's copy of each file that the solution wrote, and of no other. The answer gets the
files that the test writes only if the solution cannot do without them.
"""

from __future__ import annotations

from ...checks import files
from ...checks.proxy import Student

_MOST_IDLE = 50  # requests without a file, after which learning stops looking for one


class HeldOutFiles:
    """With `is_learning`, the student is the solution, and whatever it writes is added to `names`."""

    def __init__(self, student: Student, names: list[str], sends: bool, is_learning: bool) -> None:
        self._student, self._sends, self._is_learning = student, sends, is_learning
        self.names = set(names)
        self.test_wrote = False
        self._idle = 0
        self._ours: files.Stamps = {}
        self._theirs = student.files()[0]
        self._fetch(self.names)

    def before_request(self) -> None:
        if self._is_off:
            return
        written = files.changed(self._ours, now := files.stamps())
        self._ours = now
        self.test_wrote |= bool(written)
        if written and self._sends:
            self._theirs = self._student.files(write=files.read(sorted(written)))[0]

    def after_request(self) -> None:
        if self._is_off:
            return
        self._idle += 1
        written = files.changed(self._theirs, now := self._student.files()[0])
        self._theirs = now
        if self._is_learning:
            self.names |= {name for name in written if not files.is_code(name)}
        if written & self.names:
            self._fetch(written & self.names)

    @property
    def _is_off(self) -> bool:
        return self._idle > _MOST_IDLE and not (self.names or self._sends)

    def _fetch(self, names: set[str]) -> None:
        files.write(self._student.files(read=sorted(names))[1])
        self._ours = files.stamps()
