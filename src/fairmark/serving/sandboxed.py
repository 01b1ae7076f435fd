"""The server runs whatever anyone with a link sends it, so it has no way to do without the sandbox."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.grading.environment import make_policy
from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import ForkServers, Unconfined, new_scratch


def require_sandbox_setting(course: Course) -> None:
    if not course.settings.sandbox:
        raise FairmarkError(
            "`fairmark serve` does not run without the sandbox. "
            f"Take c.Fairmark.sandbox out of {CONFIG_FILE}."
        )


def require_sandbox(course: Course) -> None:
    """Try whether this machine has one."""
    interpreters = {"": find_interpreter("", "fresh")}
    with (
        insisting(),
        ForkServers(new_scratch(), interpreters, make_policy(course, None, True), []) as servers,
    ):
        servers.ready()


@contextmanager
def insisting() -> Iterator[None]:
    """The usual advice, to pass --no-sandbox, does not hold here."""
    try:
        yield
    except Unconfined as error:
        raise FairmarkError(
            f"`fairmark serve` does not run without the sandbox, and this machine has none: {error.cause}. "
            "Use Linux 5.13 or later."
        ) from None
