"""Files that pass between an answer and the judge's run of a test, which has a folder of its own.

The test gets the student's copy of each file that the solution wrote. The answer gets the files that the test
writes only if the solution cannot do without them.
"""

from __future__ import annotations

from collections.abc import Iterable

from fairmark.checks.observe import files
from fairmark.checks.remote.student import Student

_MOST_IDLE = 50  # requests without a file, after which learning stops looking for one


class SharedFiles:
    """With `is_learning`, the student is the solution, and whatever it writes is added to `names`.

    With `takes_new`, so is any file that the judge lacks, as an answer may choose a name of its own.
    """

    def __init__(
        self, student: Student, names: list[str], sends: bool, is_learning: bool, takes_new: bool
    ) -> None:
        self._student, self._sends = student, sends
        self._is_learning, self._takes_new = is_learning, takes_new
        self.names = set(names)
        self.test_wrote = False
        self._idle = 0
        self._theirs = student.files()[0]
        self._fetch(self.names | self._new_among(self._theirs))

    def _fetch(self, names: set[str]) -> None:
        files.write(self._student.files(read=sorted(names))[1])
        self._ours: files.Stamps = files.stamps()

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
        if wanted := (written & self.names) | self._new_among(written):
            self._fetch(wanted)

    def _new_among(self, written: Iterable[str]) -> set[str]:
        new = set(filter(files.is_new_data, written)) if self._takes_new else set()
        self.names |= new
        return new

    @property
    def _is_off(self) -> bool:
        return self._idle > _MOST_IDLE and not (self.names or self._sends)
