"""Which of the notebook's variables change while a judged cell is recorded."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ...checks.proxy import Link, Message
from .notebook import Notebook


class ChangeWatch:
    def __init__(self, notebook: Notebook, names: Iterable[str]) -> None:
        self._notebook = notebook
        self._digests = {name: notebook.digest(name) for name in names}
        self.by_solution: set[str] = set()

    def since_last_look(self) -> set[str]:
        before = self._digests
        self._digests = {name: self._notebook.digest(name) for name in before.keys() - self.by_solution}
        return {name for name, digest in self._digests.items() if digest != before[name]}

    def watching(self, link: Link) -> Link:
        """Tells the solution's changes from the test's own. It is slow, as it looks around each request."""

        def watched(request: Message, on_call: Callable[[Message], Message]) -> Message:
            self.since_last_look()
            reply = link(request, on_call)
            self.by_solution |= self.since_last_look()
            return reply

        return watched
